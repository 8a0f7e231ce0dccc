"""The plain trials of an estimate are counts like any other, but they are no run of their own."""

import math
from pathlib import Path

import pytest
from qcdfr._base import grid
from qcdfr._runs.estimate_notes import EstimateNotes
from qcdfr._runs.estimate_trials import count_for_estimate
from qcdfr._runs.resources import Resources
from qcdfr._store.estimates import read_estimates
from qcdfr._store.folders import read_folders
from qcdfr._store.notes import FINISHED, STOPPED, read_notes
from qcdfr._store.results import read_results
from qcdfr._store.shards import WHOLE
from qcdfr._study.study import read_study
from running import (
    ENDLESS,
    TOY_STUDY,
    everything_counted,
    extended,
    needs_mpi,
    report,
    run,
    trials_computed,
    with_shared_keys,
)

pytestmark = pytest.mark.slow


def count(path, trials, *, adaptive=False, **given):
    """An estimate that has only this stage."""
    study, resources = read_study(path), Resources(**{"threads": 1} | given)
    notes = EstimateNotes(
        study=study,
        folder=Path("out"),
        shard=resources.shard or WHOLE,
        flags=[f"--budget={trials}"],
        decodings=trials,
        deadline=math.inf,
    )
    wanted = [(task, trials) for task in study.tasks]
    outcome = count_for_estimate(
        wanted, study, Path("out"), resources, adaptive=adaptive, quiet=True, notes=notes
    )
    notes.write(FINISHED if outcome.finished else STOPPED)
    return outcome


def status(cli):
    return cli("status", "out", "--format", "json").json


def result_in(folder):
    [result] = read_results([folder])
    return result


@pytest.mark.parametrize("ranks", [1, pytest.param(2, marks=needs_mpi)])
def test_the_trials_are_those_of_a_run_and_none_is_repeated(cli, toy, ranks):
    run(cli, toy, "whole")
    assert count(toy, 1000, ranks=ranks).progress["computed"] == 1000
    assert count(toy, 5000, ranks=ranks).progress["computed"] == 4000
    assert everything_counted("out") == everything_counted("whole")
    files = set(Path("out").rglob("*.h5"))
    for trials in (0, 777, 5000):
        outcome = count(toy, trials, ranks=ranks)
        assert (outcome.finished, outcome.progress) == (True, {})
    assert set(Path("out").rglob("*.h5")) == files


@pytest.mark.parametrize("per_key", [1, 7, 300])
def test_each_shard_knows_its_own_part(cli, toy, per_key):
    study = with_shared_keys(toy, per_key)
    run(cli, study, "whole", "--trials", 40_001)
    for index in range(3):
        own = grid.size(grid.share_of_trials(40_001, per_key, (index, 3)))
        assert count(study, 40_001, shard=(index, 3)).progress["computed"] == own
        assert not count(study, 40_001, shard=(index, 3)).progress
    assert everything_counted("out") == everything_counted("whole")
    assert trials_computed("out") == 40_001


def test_an_estimate_whose_time_ended_is_one_estimate_with_nothing_missing(cli, toy):
    assert not count(toy, ENDLESS, max_seconds=0.05, shard=(1, 2)).finished
    assert all(row["complete"] and not row["missing_trials"] for row in report(cli, "out"))
    found = status(cli)
    assert [(task["basis"], task["complete"]) for task in found["tasks"]] == [("estimate", False)]
    assert [shard["state"] for shard in found["shards"]] == ["not started", "stopped"]
    assert f"qcdfr estimate {toy} --seed=1 --budget={ENDLESS} --out=out" in found["command"]
    assert "qcdfr run" not in found["command"]
    assert "holds estimates and no run" in cli("run", "out").err
    [note] = read_notes(Path("out/estimates"))
    assert note.tasks[0].computed == result_in("out").ranges.trials > 0
    assert note.seconds_left > 1000


def test_a_finished_estimate_leaves_nothing_to_run(cli, toy):
    count(toy, 1000)
    found = status(cli)
    assert (found["complete"], found["command"], len(found["tasks"])) == (True, None, 1)
    assert cli("verify", "out", "--threads", 1).status == 0


def test_what_a_run_has_planned_stays(cli, toy):
    run(cli, toy, "out", "--shard", "0/2")
    notes = {path: path.read_bytes() for path in Path("out").glob(".status-*")}
    count(toy, 1024, shard=(0, 2))
    count(toy, 8192, shard=(0, 2))
    assert {path: path.read_bytes() for path in Path("out").glob(".status-*")} == notes
    count(toy, 1024)
    found, result = status(cli), result_in("out")
    assert result.planned == [(0, 5000)]
    assert found["tasks"][0]["missing_trials"] == result.missing_trials > 0
    assert [task["basis"] for task in found["tasks"]] == ["count", "estimate"]
    assert found["command"] == "qcdfr run out --shard 1/2"
    assert cli("run", "out", "--shard", "1/2").status == 0
    assert status(cli)["complete"]


def test_runs_and_estimates_withdraw_only_their_own_tasks(cli, toy):
    def current(tasks):
        return {each.task.code.r: each.current for each in tasks}

    for r, command in ((211, "run"), (223, "estimate"), (227, "estimate"), (229, "run")):
        toy.write_text(TOY_STUDY.replace("r = 211", f"r = {r}"))
        if command == "run":
            run(cli, toy, "out")
        else:
            count(toy, 100)
            assert current(read_results(["out"]))[211]
    assert current(read_results(["out"])) == {211: False, 229: True, 223: True, 227: True}
    assert current(read_estimates(["out"])) == {223: False, 227: True}
    assert cli("merge", "out", "--current", "--out", "merged").status == 0
    merged = {each.task.code.r: each.is_only_for_estimates for each in read_folders(["merged"])}
    assert merged == {229: False, 227: True}


def test_an_adaptive_number_of_trials_gets_the_interval_of_a_stopped_count(cli, toy):
    def method():
        return next(row for row in report(cli, "out") if row["basis"] == "count")["upper_method"]

    run(cli, toy, "out", "--trials", 1000)
    count(toy, 2000)
    assert method() == "clopper-pearson"
    count(toy, 3000, adaptive=True)
    assert method() == "confidence-sequence"
    run(cli, toy, "out", "--trials", 2500)
    assert method() == "confidence-sequence"
    run(cli, toy, "out", "--trials", 3000)
    assert method() == "clopper-pearson"


def test_trials_past_the_stop_of_a_run_count_once_an_estimate_asks_for_them(cli, toy):
    study = extended(toy, "[stop]\nfailures = 5")
    run(cli, study, "out")
    assert result_in("out").ranges.trials < 4096
    count(study, 4096, adaptive=True)
    result = result_in("out")
    assert (result.ranges.trials, result.missing_trials, result.is_sequential) == (4096, 0, True)
