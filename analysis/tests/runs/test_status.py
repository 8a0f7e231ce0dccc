"""`status` agrees with `report`, tells the shards apart, and gives a command that works."""

import json
import os
import shutil
import subprocess
import time
from pathlib import Path

import pytest
import qcdfr
from qcdfr._methods.status import totals
from qcdfr._methods.status.speed import ending_times
from qcdfr._store.estimates import read_estimates
from running import (
    ENDLESS,
    extended,
    kill_family,
    report,
    run,
    runner_command,
    started,
    trials_stored,
    wait_until,
    write_job,
)

pytestmark = pytest.mark.slow

RELEASED = Path(__file__).parents[1] / "released/stored"
FIELDS = ["task", "trials", "failures", "missing_trials", "complete"]


def status(cli, folder):
    return cli("status", "--format", "json", "--", folder).json


def states(found):
    return [shard["state"] for shard in found["shards"]]


def assert_agrees_with_report(cli, folder):
    def picked(rows):
        return [[row[name] for name in FIELDS] for row in rows if row.get("current", True)]

    assert picked(status(cli, folder)["tasks"]) == picked(report(cli, folder))


def obey(cli, command):
    """A real shell splits the command, and this process runs what it calls."""
    script = f"qcdfr() {{ printf '%s\\0' \"$@\"; printf '\\1'; }}; {command}"
    for call in subprocess.check_output(["sh", "-c", script], text=True).split("\1")[:-1]:
        done = cli(*call.split("\0")[:-1], "--threads", 1)
        assert done.status == 0, done.err


@pytest.mark.parametrize("folder", ["it's $HOME; `x` *", "-f", "toy"])
def test_the_command_finishes_the_rest(cli, toy, folder):
    for index in (0, 2):
        run(cli, toy, f"./{folder}", "--shard", f"{index}/7")
    found = status(cli, folder)
    assert states(found) == ["finished", "not started", "finished", *["not started"] * 4]
    assert "not started  1,3-6" in cli("status", f"./{folder}").out
    obey(cli, found["command"])
    found = status(cli, folder)
    assert (found["complete"], found["command"], found["seconds_left"]) == (True, None, 0)
    assert trials_stored(folder) == 5000


def test_a_killed_shard_falls_silent(cli, toy, tmp_path):
    run(cli, toy, "out", "--shard", "0/2")
    job = write_job(toy, tmp_path / "out", ENDLESS)
    with started(runner_command(job, threads=1, shard=(1, 2)), tmp_path) as process:
        wait_until(lambda: status(cli, "out")["tasks"][0]["per_second"], pause=0.05)
        kill_family(process)
    found = status(cli, "out")
    # Shard 0 has finished only the earlier request.
    assert states(found) == ["stopped", "running"]
    assert found["command"] == "qcdfr run out --shard 0/2"
    [task] = found["tasks"]
    assert task["seconds_left"] == pytest.approx(3600 * task["core_hours_left"])
    assert 0.02 < task["seconds_left"] * task["per_second"] / task["missing_trials"] < 2
    assert_agrees_with_report(cli, "out")

    [note] = job.parent.glob(".status-*-1-of-2.json")
    os.utime(note, (0, time.time() - 3600))
    found = status(cli, "out")
    assert (states(found), found["seconds_left"]) == (["stopped", "silent"], None)
    assert "60.0 min ago" in cli("status", "out").out
    note.write_text("")
    assert states(status(cli, "out")) == ["stopped", "stopped"]


def test_the_command_for_one_piece_leaves_the_others(cli, toy):
    run(cli, toy, "out", "--trials", 512)
    run(cli, toy, "out", "--trials", 1024, "--first-trial", 2048, "--shard", "0/2")
    found = status(cli, "out")
    assert states(found) == ["finished", "finished", "not started"]
    assert found["command"] == "qcdfr run out --first-trial 2048 --shard 1/2"
    obey(cli, found["command"])
    assert trials_stored("out") == 512 + 1024


def test_tasks_end_as_the_runner_gives_them_turns():
    assert ending_times([3, 0, 1, 2]) == [6, 0, 3, 5]
    assert ending_times([1] * 16 + [0.5]) == [16] * 16 + [16.5]


def test_a_wrong_clock_here_silences_no_shard(cli, toy, monkeypatch):
    run(cli, toy, "out")
    [note] = Path("out").glob(".status-*")
    note.write_text(json.dumps(json.loads(note.read_text()) | {"state": "running"}))
    monkeypatch.setattr(time, "time", lambda: 4e9)
    assert states(status(cli, "out")) == ["running"]


def test_notes_stand_in_for_files_only_while_they_are_right(cli, toy, monkeypatch):
    monkeypatch.setattr(totals, "FEW_SHARDS", 1)
    run(cli, toy, "out", "--trials", 700)
    for index in range(3):
        run(cli, toy, "out", "--shard", f"{index}/4")
    assert_agrees_with_report(cli, "out")
    [path] = Path("out").glob("*-shard-1-*")
    intact, before = path.read_bytes(), status(cli, "out")["tasks"]
    path.write_text("spoilt")
    assert status(cli, "out")["tasks"] == before
    path.write_bytes(intact)

    for change in (
        lambda: run(cli, toy, "out", "--shard", "0/4", "--trials", 9000),
        lambda: run(cli, toy, "out", "--shard", "2/4", "--trials", 2000),
        path.unlink,
        lambda: run(cli, toy, "out", "--shard", "3/4", "--first-trial", 20_000),
        lambda: run(cli, toy, "out", "--shard", "3/4", "--seed", 2),
        lambda: run(cli, toy, "out", "--shard", "2/4", "--trials", 9000),
        lambda: cli("merge", "out", "--out", "out"),
    ):
        change()
        assert_agrees_with_report(cli, "out")


def test_a_task_that_its_rule_has_stopped_is_complete(cli, toy, monkeypatch):
    monkeypatch.setattr(totals, "FEW_SHARDS", 1)
    study = extended(toy, "[stop]\nfailures = 20")
    for index in range(3):
        run(cli, study, "out", "--shard", f"{index}/3")
        assert_agrees_with_report(cli, "out")
        assert status(cli, "out")["tasks"][0]["may_end_sooner"] == (index < 2)


def test_a_folder_of_the_release_has_counts_and_a_command(cli):
    shutil.copytree(RELEASED / "shard-0", "out")
    assert_agrees_with_report(cli, "out")
    found = qcdfr.status("out")
    assert (len(found["shards"]), found["command"]) == (0, "qcdfr run out")


@pytest.mark.parametrize("few_shards", [1, 32])
def test_an_estimate_has_replicas_shards_and_a_command(cli, toy, monkeypatch, few_shards):
    monkeypatch.setattr(totals, "FEW_SHARDS", few_shards)
    flags = ["--method", "subset", "--budget", 60_000, "--cap", 5, "--seed", 3, "--threads", 1]
    cli("estimate", toy, *flags, "--out", "whole")
    for index in (0, 2):
        cli("estimate", toy, *flags, "--out", "my out", "--shard", f"{index}/3")
    found = status(cli, "my out")
    assert states(found) == ["finished", "not started", "finished"]
    assert found["tasks"][0]["replicas"] == len(read_estimates(["my out"])[0].all_replicas) > 1
    assert "holds estimates" in cli("run", "my out").err
    obey(cli, found["command"])
    assert status(cli, "my out")["complete"]
    assert report(cli, "my out") == report(cli, "whole")
    cli("merge", "whole", "--out", "merged")
    assert "no fixed end" in cli("status", "merged").out


def test_what_holds_no_run_is_refused(cli, toy):
    Path("empty").mkdir()
    for folder, words in {
        "absent": "cannot read results",
        "empty": "holds no results",
        toy: "is a file",
        RELEASED / "imported": "only imported counts",
    }.items():
        done = cli("status", folder)
        assert (done.status, words in done.err) == (2, True), done.err
