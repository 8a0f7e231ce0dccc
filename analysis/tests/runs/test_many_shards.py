"""A shard reads none of the other shards' files, and yet they add up to one run."""

import shutil
from dataclasses import replace
from pathlib import Path

import pytest
from qcdfr._store.countfile import read_countfile, write_countfile
from qcdfr._store.estimates import read_estimates
from qcdfr._store.results import read_results
from qcdfr._store.shards import FEW_SHARDS, shard_in_name
from running import (
    TOY_STUDY,
    completed,
    everything_counted,
    report,
    run,
    runner_command,
    trials_computed,
    with_shared_keys,
    write_job,
)

pytestmark = pytest.mark.slow

MANY = FEW_SHARDS + 1
ESTIMATE = ["--method", "subset", "--budget", 40_000, "--threads", 1, "--out", "out"]


def spoil_files_of(shard, folder):
    """Whatever reads one of them from now on ends with an error."""
    paths = [path for path in Path(folder).glob("*.h5") if shard_in_name(path.name) == shard]
    assert paths
    for path in paths:
        path.write_text("spoilt")


def test_a_shard_reads_no_file_of_the_others(cli, toy):
    run(cli, toy, "out", "--shard", f"0/{MANY}")
    spoil_files_of((0, MANY), "out")
    done = run(cli, toy, "out", "--shard", f"1/{MANY}")
    assert "only this shard's files" in done.err
    assert cli("run", "out", "--shard", f"2/{MANY}").status == 0
    for shard in (f"0/{MANY}", f"1/{MANY + 1}", "0/1"):
        assert "is damaged" in cli("run", toy, "--out", "out", "--shard", shard).err


def test_the_last_of_few_shards_prints_the_whole_table(cli, toy):
    tables = [run(cli, toy, "out", "--shard", f"{index}/2").out for index in range(2)]
    assert tables[-1] == run(cli, toy, "whole").out != tables[0]


@pytest.mark.parametrize(
    ("name", "is_read"),
    [
        ("a-shard-1-of-2-0.h5", False),
        ("a-shard-01-of-2-17.h5", False),
        ("a-shard-2-of-2-0.h5", True),
        ("a-shard-1-of-3-0.h5", True),
        ("a-shard-1-of-2.h5", True),
        ("a-shard-1-of-2-0 copy.h5", True),
        ("a-shard--1-of-2-0.h5", True),
        ("a-shard-b-shard-1-of-2-0.h5", True),
    ],
)
def test_the_runner_and_python_read_names_alike(toy, tmp_path, name, is_read):
    job = write_job(toy, tmp_path / "out", 10)
    (job.parent / name).write_text("spoilt")
    status, _ = completed(runner_command(job, threads=1, shard=(0, 2)), tmp_path)
    assert (status, shard_in_name(name) != (1, 2)) == (2 * is_read, is_read)


@pytest.mark.parametrize("per_key", [1, 7])
def test_shards_build_on_earlier_runs_and_repeat_no_trial(cli, toy, per_key):
    study = with_shared_keys(toy, per_key)
    run(cli, study, "whole")
    run(cli, study, "out", "--trials", 700)
    for shard in ("1/2", "0/3", "0/3", "1/3", "2/3"):
        run(cli, study, "out", "--shard", shard)
    assert everything_counted("out") == everything_counted("whole")
    assert trials_computed("out") == 5000


def test_shards_fit_around_ranges_that_overlap_their_own(cli, toy):
    run(cli, toy, "whole")
    run(cli, toy, "out", "--shard", "0/3")
    run(cli, toy, "other", "--shard", "1/4")
    shutil.copytree("other", "out", dirs_exist_ok=True)
    for index in range(3):
        run(cli, toy, "out", "--shard", f"{index}/3")
    assert everything_counted("out") == everything_counted("whole")


def test_shards_share_one_file_for_each_request(cli, toy):
    for index, trials in enumerate([300, 300, 600, 300, 600, 600]):
        run(cli, toy, "out", "--shard", f"{index}/6", "--trials", trials)
        assert read_results(["out"])[0].planned == [(0, trials)]
    assert len(list(Path("out").glob("request-*.h5"))) == 2


def test_an_edited_study_wins_over_a_shard_whose_clock_ran_ahead(cli, toy):
    run(cli, toy, "out", "--shard", "0/3")
    [shared] = Path("out").glob("request-*.h5")
    [stored] = read_countfile(shared)
    ahead = [replace(request, time_ns=request.time_ns + 10**15) for request in stored.requests]
    write_countfile(Path("out"), [replace(stored, requests=ahead)]).replace(shared)
    run(cli, toy, "out", "--shard", "1/3")
    for r, shard in ((223, "2/3"), (211, "2/3"), (223, "0/3")):
        toy.write_text(TOY_STUDY.replace("r = 211", f"r = {r}"))
        run(cli, toy, "out", "--shard", shard)
        assert [row["r"] for row in report(cli, "out") if row["current"]] == [r]


def test_a_shard_of_an_estimate_reads_only_the_pilots_of_the_others(cli, toy):
    assert cli("estimate", toy, *ESTIMATE, "--shard", f"0/{MANY}").status == 0
    spoil_files_of((0, MANY), "out/estimates")
    spoil_files_of((0, MANY), "out")
    shared = set(Path("out/estimates").glob("request-*.h5"))
    done = cli("estimate", toy, *ESTIMATE, "--shard", f"1/{MANY}")
    assert (done.status, "leaves out the other shards" in done.err) == (0, True)
    assert set(Path("out/estimates").glob("request-*.h5")) == shared
    [own] = read_estimates(Path("out/estimates").glob("*-shard-1-*.h5"))
    assert own.pilot("subset", 1) is None
    assert {replica.index % MANY for replica in own.all_replicas} == {1}


def test_shards_of_an_estimate_follow_an_edited_study(cli, toy):
    for index, r in enumerate((211, 223, 211)):
        toy.write_text(TOY_STUDY.replace("r = 211", f"r = {r}"))
        assert cli("estimate", toy, *ESTIMATE, "--shard", f"{index}/3").status == 0
        assert [row["r"] for row in report(cli, "out") if row["current"]] == [r]
