"""The batch scripts, with Slurm imitated by its variables. scripts/check-cluster has a real one."""

import os
import shlex
import shutil
import sys
from pathlib import Path

import pytest
import qcdfr
from qcdfr._base.errors import InputError
from qcdfr._base.reading import read_seconds
from running import (
    ENDLESS,
    array,
    completed,
    everything_counted,
    needs_mpi,
    run,
    runner_command,
    trials_computed,
    write_job,
)

BASH = shutil.which("bash")
STUDY_SBATCH = Path(qcdfr.info()["workflows"], "study.sbatch")


@pytest.fixture
def flags_given(tmp_path):
    """Runs study.sbatch with a qcdfr that prints its arguments."""
    (tmp_path / "qcdfr").symlink_to(shutil.which("echo"))
    return lambda **slurm: completed([BASH, STUDY_SBATCH], tmp_path, PATH=str(tmp_path), **slurm)


@pytest.mark.parametrize(
    ("indices", "variables", "shards"),
    [
        ([0, 1, 2], {}, ["0/3", "1/3", "2/3"]),
        ([1, 2, 3], {}, ["1/3", "2/3", "0/3"]),
        ([1], {}, ["0/1"]),
        ([3, 10], {"SHARDS": "10"}, ["3/10", "0/10"]),
    ],
)
def test_an_array_counts_from_0_or_1(flags_given, indices, variables, shards):
    lines = [flags_given(**array(indices, index), **variables)[1] for index in indices]
    assert [line.split()[-1] for line in lines] == shards


@pytest.mark.parametrize(
    ("indices", "shards"),
    [([3, 7], ""), ([0, 2], ""), ([2, 3], ""), ([0, 1, 2], "2"), ([1, 11], "10"), ([0], "ten")],
)
def test_an_array_that_would_skip_or_repeat_a_shard_is_refused(flags_given, indices, shards):
    status, output = flags_given(**array(indices, indices[0]), SHARDS=shards)
    assert status == 2
    assert "SHARDS=" in output


@pytest.mark.slow
def test_study_sbatch_runs_an_element_as_a_shard(cli, toy, tmp_path):
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    command = [BASH, STUDY_SBATCH, toy, "--out", "my results"]
    status, output = completed(command, tmp_path, PATH=path, **array([1, 2, 3], 3))
    assert status == 0, output
    run(cli, toy, "plain", "--shard", "0/3")
    assert everything_counted("my results") == everything_counted("plain")


def test_a_planned_script_needs_only_bash_whatever_the_names(cli, toy, tmp_path):
    study = toy.rename(tmp_path / "a study' --x.toml")
    out = tmp_path / "it's $(touch injected)\n"
    flags = ["--sbatch", "--shards", 3, "--threads", 2, "--time", "1-02:03:04", "--format", "json"]
    script = Path(cli("plan", study, "--out", out, *flags).json["sbatch"])
    directives = [line[8:] for line in script.read_text().splitlines() if line[:8] == "#SBATCH "]
    assert {"--array=0-2", "--cpus-per-task=2", "--time=1-02:04:00"} < set(directives)
    assert not [each for each in directives if " " in each]
    for indices in ([1], [0, 2]):  # as when only some elements are submitted
        for index in indices:
            status, output = completed([BASH, script], out, PATH="", **array(indices, index))
            assert status == 0, output
    run(cli, study, "plain")
    assert everything_counted(out) == everything_counted("plain")
    assert trials_computed(out) == 5000


@needs_mpi
@pytest.mark.slow
def test_a_planned_script_starts_its_ranks_with_the_launcher(cli, toy, tmp_path):
    assert cli("plan", toy, "--out", "out", "--sbatch", "--ranks", 2).status == 0
    launcher = shlex.join(["env", "A=two words", runner_command("", ranks=2)[0]])
    slurm = {"SLURM_NTASKS": "2", "QCDFR_MPIEXEC": launcher}
    status, output = completed([BASH, "out/job.sbatch"], tmp_path, **slurm)
    assert status == 0, output
    run(cli, toy, "plain")
    assert everything_counted("out") == everything_counted("plain")


def test_plan_keeps_an_edited_script_and_warns_of_a_short_limit(cli, toy):
    Path("out").mkdir()
    Path("out/job.sbatch").write_text("edited")
    done = cli("plan", toy, "--out", "out", "--sbatch", "--trials", 1e15)
    assert Path("out/job.1.sbatch").read_text() == "edited"
    assert "past its time limit" in done.err
    assert done.out.endswith("sbatch out/job.sbatch\n")


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("--shards 3", "needs --sbatch"),
        ("--sbatch --shards 0", "--shards: must be from 1"),
        ("--sbatch --time 90", "write 90m"),
        ("--sbatch --time 1:30", "at least 3m"),
    ],
)
def test_plan_refuses_a_bad_allocation_before_it_writes(cli, toy, flags, message):
    done = cli("plan", toy, "--out", "out", *flags.split())
    assert done.status == 2
    assert message in done.err
    assert not Path("out").exists()


TIMES = {"90": 90, "5:30": 330, "4:05:30": 14730, "2-3": 183600, "0-1:30": 5400, "1-0:0:1": 86401}


@pytest.mark.parametrize("text", TIMES)
def test_times_are_read_as_slurm_writes_them(toy, tmp_path, text):
    assert read_seconds(text) == TIMES[text]
    command = runner_command(write_job(toy, tmp_path, 10))
    assert completed([*command, "--max-time", text], tmp_path)[0] == 0


@pytest.mark.parametrize("text", ["1-", "-1", "1-2-3", "1:2:3:4", "1-2:3:4:5", "1::2", "0-00:00"])
def test_what_is_no_time_is_refused(toy, tmp_path, text):
    with pytest.raises(InputError, match="is no duration"):
        read_seconds(text)
    command = runner_command(write_job(toy, tmp_path, 10))
    assert "is no duration" in completed([*command, "--max-time", text], tmp_path)[1]


@pytest.mark.slow
def test_the_runner_stops_at_a_time_as_slurm_writes_it(toy, tmp_path):
    command = runner_command(write_job(toy, tmp_path, ENDLESS), threads=1)
    assert completed([*command, "--max-time", "0-00:00:01"], tmp_path)[0] == 3
