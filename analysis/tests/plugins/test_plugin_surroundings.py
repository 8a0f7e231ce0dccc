"""What lies around a user's decoder may change it, and then its results must stay apart."""

import shlex
import shutil
from pathlib import Path

import pytest
import qcdfr
from qcdfr._runs import behaviour
from running import completed, runner_command

pytestmark = pytest.mark.slow

STUDY = """\
trials = 100
code = { r = 211, d = 11, t = 8 }
decoder = { kind = "python", file = "mine.py", max_iterations = 10 }
"""
FROM_A_FILE = """\
GAP = int(open("gap.txt").read())

def step(state):
    counters = state.counters()
    state.flip(counters >= counters.max() - GAP)
"""
IN_C = """\
#include <qcdfr.h>
#ifndef GAP
#define GAP 1
#endif
void qc_step(qc_state *state) {
    qc_set *flips = qc_get_set(state, 0);
    qc_select(state, flips, qc_largest_counter(state) - GAP, NULL);
    qc_flip(state, flips);
}
"""
CHANGED = "no longer decodes as it did"


@pytest.fixture
def study(cli):
    Path("mine.py").write_text(FROM_A_FILE)
    Path("gap.txt").write_text("1")
    Path("mine.toml").write_text(STUDY)
    return "mine.toml"


def trials_in(folder):
    return qcdfr.load(folder).trials.tolist()


def test_no_command_adds_to_the_counts_of_another_behaviour(cli, study):
    cli("run", study, "--out", "a")
    Path("gap.txt").write_text("4")
    for command in [
        "run mine.toml --out a --trials 200",
        "run mine.toml --out a",
        "run a --run-code --trials 200",
        "plan mine.toml --out a",
        "estimate mine.toml --out a --budget 300",
        "replay a --trial 0 --run-code",
        "search r mine.toml --out a --target 0.9 --between 211 211",
    ]:
        refused = cli(*command.split())
        assert (refused.status, CHANGED in refused.err) == (2, True), command
    assert trials_in("a") == [100]

    cli("run", study, "--out", "b", "--first-trial", 256)
    for command in ["report a b", "merge a b --out both"]:
        assert "behaved differently" in cli(*command.split()).err
    Path("gap.txt").write_text("1")
    assert cli("run", study, "--out", "a", "--trials", 200).status == 0
    assert trials_in("a") == [200]


def test_an_estimate_is_not_extended_with_another_behaviour(cli, study):
    flags = ["--method", "subset", "--out", "a", "--quiet"]
    assert cli("estimate", study, "--budget", 200, *flags).status == 0
    Path("gap.txt").write_text("4")
    assert CHANGED in cli("estimate", study, "--budget", 400, *flags).err


def test_counts_without_a_stored_behaviour_are_decoded_again(cli, study, monkeypatch):
    with monkeypatch.context() as earlier:
        earlier.setattr(behaviour, "behaviours_in", lambda *_: {})
        cli("run", study, "--out", "a")
    shutil.copytree("a", "b")
    assert cli("run", study, "--out", "b", "--trials", 200).status == 0
    Path("gap.txt").write_text("4")
    assert CHANGED in cli("run", study, "--out", "a", "--trials", 200).err


def test_a_planned_job_refuses_a_decoder_that_has_changed_since(cli, study, tmp_path):
    cli("plan", study, "--out", "a")
    Path("gap.txt").write_text("4")
    status, error = completed(runner_command(Path("a/job.json").absolute()), tmp_path)
    assert (status, "where the job was written" in error) == (1, True)
    assert trials_in("a") == [0]


def test_a_compiler_flag_cannot_change_a_stored_decoder(cli, monkeypatch):
    Path("mine.c").write_text(IN_C)
    Path("c.toml").write_text(STUDY.replace("python", "c").replace(".py", ".c"))
    cli("run", "c.toml")
    printed = cli("report", "results/c", "--provenance").out.splitlines()[-2:]
    assert [cli(*shlex.split(line)[1:]).status for line in printed] == [0, 0]
    monkeypatch.setenv("CC", "cc -DGAP=3")
    assert CHANGED in cli("run", "c.toml", "--trials", 200).err


def test_a_black_box_is_told_apart_even_where_it_never_fails(cli, monkeypatch):
    source = """\
#include <qcdfr.h>
void qc_decode(qc_state *state, const uint32_t *key, const uint8_t *syndrome, uint8_t *error) {
    const qc_code *code = qc_get_code(state);
    for (int j = 0; j < code->n; j++) {
        int counter = 0;
        for (int i = 0; i < code->d; i++)
            counter += syndrome[(j + key[j / code->r * code->d + i]) % code->r];
        error[j] = counter >= THRESHOLD;
    }
}
"""
    study = {"code": {"r": 2003, "d": 11, "t": 1}, "trials": 50}
    study["decoder"] = {"kind": "black-box", "source": source}
    monkeypatch.setenv("CC", "cc -DTHRESHOLD=11")
    assert qcdfr.run(study, quiet=True).failures[0] == 0
    monkeypatch.setenv("CC", "cc -DTHRESHOLD=8")
    assert qcdfr.run(study, out="other", quiet=True).failures[0] == 0
    with pytest.raises(qcdfr.InputError, match=CHANGED):
        qcdfr.run(study, quiet=True)


def test_an_edited_helper_makes_a_new_task_and_helpers_of_one_name_stay_apart(cli):
    lazily = FROM_A_FILE.replace('GAP = int(open("gap.txt").read())', "").replace(
        "    counters =", "    from tools.gaps import GAP\n    counters ="
    )
    for gap in (1, 4):
        Path(f"{gap}/tools").mkdir(parents=True)
        Path(f"{gap}/tools/__init__.py").touch()
        Path(f"{gap}/tools/gaps.py").write_text("from values import GAP")
        Path(f"{gap}/values.py").write_text(f"GAP = {gap}")
        Path(f"{gap}/mine.py").write_text(lazily)
    Path("two.toml").write_text(STUDY.replace('"mine.py"', '["1/mine.py", "4/mine.py"]'))
    rows = qcdfr.run("two.toml", threads=1, quiet=True)
    threshold = {"rule": "max-delta", "delta": [1, 4]}
    built_in = {"code": {"r": 211, "d": 11, "t": 8}, "trials": 100}
    built_in["decoder"] = {"threshold": threshold, "max_iterations": 10}
    assert rows.failures.tolist() == qcdfr.run(built_in, quiet=True).failures.tolist()
    assert rows.task.nunique() == rows.failures.nunique() == 2
    shutil.rmtree("1")
    assert cli("verify", "results/two", "--run-code", "--max-time", 1).status == 0


def test_a_folder_is_meant_before_the_study_of_its_name(cli, study):
    cli("run", study, "--out", "mine")
    Path("mine.py").write_text('open("ran", "w")\n' + FROM_A_FILE)
    assert "--run-code" in cli("run", "mine").err
    for command in ["run mine --out other", "estimate mine", "plan mine"]:
        assert "whole name" in cli(*command.split()).err
    Path("mine/tuned.toml").write_text(STUDY.replace("mine.py", "../mine.py"))
    Path("preset.toml").write_text('trials = 1\ndecoder = { preset = "mine" }')
    assert "name that file itself" in cli("run", "preset.toml").err
    assert not Path("ran").exists()


def test_status_says_that_going_on_with_an_estimate_runs_code(cli, study):
    cli("estimate", study, "--budget", 1e9, "--method", "plain", "--max-time", "0.5s", "--quiet")
    assert "runs the code of a user's decoder" in cli("status", "results/mine").out


def test_status_gives_the_reason_why_a_run_has_failed(cli, study):
    crashing = "def step(state):\n    assert open('gap.txt').read() == '0', 'no luck'\n"
    Path("mine.py").write_text(crashing)
    assert cli("run", study).status == 1
    cli("estimate", study, "--budget", 100, "--quiet")
    shards = cli("status", "results/mine", "--format", "json").json["shards"]
    assert [(each["state"], "no luck" in each["reason"]) for each in shards] == [
        ("failed", True)
    ] * 2
    assert "has failed: decoder 'mine'" in cli("status", "results/mine").out
    Path("gap.txt").write_text("0")
    cli("run", study)
    assert "'mine' is finished" in cli("status", "results/mine").out


@pytest.mark.parametrize("sweep", ["files", "r"])
def test_too_much_code_is_refused_before_all_of_it_is_read(cli, sweep):
    Path("mine.py").write_text(FROM_A_FILE + "#" * 4_000_000)
    files = ["mine.py"] * 20 + ["missing.py"] if sweep == "files" else "mine.py"
    code = {"r": 211 if sweep == "files" else range(200, 9001), "d": 11, "t": 8}
    with pytest.raises(qcdfr.InputError, match="32 MiB"):
        qcdfr.run({"code": code, "decoder": {"kind": "python", "file": files}}, trials=1)
