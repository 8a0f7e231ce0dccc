"""Results keep a user's decoder, and the commands that analyse them run it only when asked to."""

import shutil
from pathlib import Path

import pytest
import qcdfr
from plugin_studies import EXAMPLES, LARGEST, TOY_CODE, max_delta
from qcdfr._study.study import read_study

EASIER_CODE = TOY_CODE | {"t": 8}
HYBRID = {"kind": "c", "file": EXAMPLES / "hybrid.c", "settings": {"single_flips": 3}}
# Each of the user's decoders, and the built-in one that it equals.
TWINS = {
    "python": (LARGEST | {"settings": {"gap": 1}}, max_delta(1)),
    "c": (HYBRID, {"kind": "bf-max-hybrid", "single_flips": 3}),
}


def id_of(decoder):
    return read_study({"code": EASIER_CODE, "decoder": decoder}).tasks[0].id


def test_an_id_covers_the_source_and_the_settings_but_not_the_place(tmp_path):
    copy = Path(shutil.copy(LARGEST["file"], tmp_path / "other.py"))
    decoder = LARGEST | {"settings": {"gap": 1}}
    assert id_of(decoder) == id_of(decoder | {"file": copy})
    copy.write_text(copy.read_text().replace(">=", ">"))
    changes = [{}, {"file": copy}, {"settings": {"gap": 2}}, {"settings": {"gap": 1.0}}]
    assert len({id_of(decoder | change) for change in changes}) == 4


def test_ids_do_not_change_between_versions():
    decoder = {"source": "x", "settings": {"gap": 1}}
    assert [id_of(decoder | {"kind": kind}) for kind in ("python", "c", "black-box")] == [
        "a14b48a16b82a8d2",
        "26481588b76b1260",
        "54765fa9a3d02620",
    ]


def test_reading_results_runs_no_code_and_other_commands_ask_first(cli, tmp_path):
    mark = tmp_path / "mark"
    source = f"open({str(mark)!r}, 'w').close()  # \x1b[8m\n{LARGEST['file'].read_text()}"
    decoder = {"kind": "python", "source": source, "settings": {"gap": [0, 1]}}
    qcdfr.run({"code": TOY_CODE, "decoder": decoder}, trials=200, out="out", threads=1, quiet=True)
    mark.unlink()
    for command in ["report out", "compare out", "merge out --out merged", "report merged"]:
        done = cli(*command.split())
        assert done.status == 0, done.err
        assert "counters" not in done.out
    assert cli("report", "merged", "--format", "code").out == source.replace("\x1b", "\\x1b")
    for command in ["failures out", "replay out --trial 1", "verify out", "compare out --cap 3"]:
        done = cli(*command.split())
        assert (done.status, "add --run-code" in done.err) == (2, True), command
    with pytest.raises(qcdfr.InputError, match="run_code=True"):
        qcdfr.failures("merged")
    assert not mark.exists()
    assert cli("replay", "merged", "--trial", 1, "--run-code").status == 0
    assert mark.exists()


@pytest.mark.slow
@pytest.mark.parametrize("kind", TWINS)
def test_the_analyses_find_what_they_find_for_the_built_in_twin(kind, tmp_path):
    names = ["own", "built-in"]
    decoders = [
        each | {"name": name, "max_iterations": 6}
        for name, each in zip(names, TWINS[kind], strict=True)
    ]
    study = {"code": TOY_CODE, "decoder": decoders}
    qcdfr.run(study, trials=200, out=tmp_path, threads=1, quiet=True)

    [pair] = qcdfr.compare(tmp_path, cap=2, run_code=True, threads=1).itertuples()
    assert pair.paired
    assert pair.both_failed == pair.failures_a == pair.failures_b > 0
    explained = qcdfr.failures(tmp_path, limit=3, run_code=True)
    replayed = qcdfr.replay(tmp_path, trial=explained.trial[0], run_code=True)
    for table in (explained, replayed.drop(columns="threshold")):
        own, built_in = (
            table[table.decoder == name].drop(columns=["task", "decoder"]).to_csv(index=False)
            for name in names
        )
        assert own == built_in
    audit = qcdfr.verify(tmp_path, max_time=0.1, threads=1, run_code=True)
    assert audit.recomputed_trials.all()


@pytest.mark.slow
@pytest.mark.parametrize(
    ("kind", "method", "budget"), [("python", "plain", 4096), ("c", "auto", 100_000)]
)
@pytest.mark.long
def test_an_estimate_agrees_with_the_counted_twin(kind, method, budget, tmp_path):
    own, built_in = (
        {"code": EASIER_CODE, "decoder": d | {"max_iterations": 4}} for d in TWINS[kind]
    )
    options = {"threads": 1, "quiet": True}
    [counted] = qcdfr.run(built_in, trials=1e5, out=tmp_path / "counted", **options).dfr
    table = qcdfr.estimate(own, method=method, budget=budget, out=tmp_path / "own", **options)
    assert table.dfr[0] == pytest.approx(counted, rel=0.3)
    with pytest.raises(qcdfr.InputError, match="run_code=True"):
        qcdfr.verify(tmp_path / "own")
    audit = qcdfr.verify(tmp_path / "own", max_time=0.1, threads=1, run_code=True)
    # An estimate by plain trials alone has no replica, and so no failure of one.
    assert audit[audit.replicas != 0].replayed_failures.all()


@pytest.mark.slow
@pytest.mark.parametrize("kind", ["c", "python", "black-box"])
@pytest.mark.long
def test_a_user_s_decoder_can_be_annealed(kind, tmp_path):
    black_box = {
        "kind": "black-box",
        "file": EXAMPLES / "black_box.c",
        "settings": {"gap": 1, "rounds": 2},
    }
    decoder = black_box if kind == "black-box" else TWINS[kind][0] | {"max_iterations": 2}
    study = {"code": {"r": 101, "d": 7, "t": 3}, "decoder": decoder}
    options = {"threads": 1, "quiet": True}
    [count] = qcdfr.run(study, trials=5000, out=tmp_path / "run", **options).itertuples()
    [row] = qcdfr.estimate(
        study, method="near-codeword", budget=60_000, out=tmp_path, **options
    ).itertuples()
    annealed = [part for part in row.parts if part["replicas"]]
    assert annealed
    assert all(0 < 2 ** part["log2_at_least"] < count.upper for part in annealed)
