"""Studies through the constant-time decoders."""

import pytest
import qcdfr
from qcdfr._store.results import read_results

CODE = {"r": 587, "d": 15, "t": [18, 26]}
AFFINE = {"rule": "affine", "intercept": 5.2, "slope": 0.026}
DECODERS = {
    "schedule": {"threshold": {"rule": "schedule", "values": [12, 11, 10, 9]}},
    "affine": {"threshold": AFFINE},
    "max-delta": {"threshold": {"rule": "max-delta", "delta": 1}, "attempt_iterations": 4},
    "toolbox": {
        "threshold": {"rule": "max-delta", "delta": 1},
        "update": "sequential",
        "reduced_weight": 1,
    },
    "bgf": {"kind": "black-gray", "threshold": AFFINE},
    "bike-flip": {"threshold": {"rule": "bike-flip", "delta": 1}},
    "offsets": {"threshold": {"rule": "bike-flip", "delta": 1, "offsets": [0.5, 0, 1, 0, -1]}},
    "estimate": {"threshold": {"rule": "syndrome", "errors": "estimate"}},
}


def test_counts_and_failing_trials_are_the_simulators(tmp_path):
    decoders = [{"name": name, "max_iterations": 12} | each for name, each in DECODERS.items()]
    study = {"trials": 400, "code": CODE, "decoder": decoders}
    found = {}
    for backend in (None, "constant-time"):
        out = tmp_path / str(backend)
        table = qcdfr.run(study, out=out, backend=backend, threads=2, quiet=True)
        stored = [each.stored for each in read_results([out])]
        found[backend] = (
            table[["task", "failures", "miscorrected", "histogram"]].to_dict("records"),
            [each.ranges.recorded.tolist() for each in stored],
        )
    assert found["constant-time"] == found[None]
    by_decoder = table.groupby("decoder")[["failures", "trials"]].sum()
    assert by_decoder.failures.between(1, by_decoder.trials - 1).all()
    assert {m["backend"] for each in stored for run in each.runs for m in run["machines"]} == {
        "constant-time"
    }


@pytest.mark.parametrize(
    ("code", "preset"),
    [({}, "bgf-l1"), ({}, "bike-flip-l5"), ({"r": 2**20, "d": 9, "t": 5000}, "qcbits-80")],
)
def test_full_sizes(code, preset, tmp_path):
    study = {"trials": 3, "decoder": [{"preset": preset}]} | ({"code": code} if code else {})
    if code:
        study["decoder"][0]["threshold"] = {"rule": "schedule", "values": [7]}
    tables = [
        qcdfr.run(study, out=tmp_path / str(backend), backend=backend, quiet=True)
        for backend in (None, "constant-time")
    ]
    assert tables[0].histogram[0] == tables[1].histogram[0] != {}


def test_it_is_never_the_default():
    assert "constant-time" not in [qcdfr.info()["default_backend"], *qcdfr.info()["backends"]]


@pytest.mark.parametrize(
    ("settings", "reason"),
    [
        ('kind = "bf-max"', "only the kinds bitflip and black-gray"),
        ('threshold = { rule = "syndrome", errors = "oracle" }', "needs the true error"),
        ('threshold = "gallager"\nrepair = "near-codeword"', "the repair has no constant-time"),
    ],
)
def test_other_decoders_are_refused_before_any_trial(cli, toy, tmp_path, settings, reason):
    toy.write_text(f'{toy.read_text()}\n[[decoder]]\nname = "second"\n{settings}\n')
    done = cli("run", toy, "--backend", "constant-time", "--out", "out")
    assert done.status == 2
    assert "'second'" in done.err
    assert reason in done.err
    assert not list(tmp_path.glob("out/*"))
