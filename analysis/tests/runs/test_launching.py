"""Threads, ranks and launchers: none changes a count, and a wrong set-up is named."""

import os
import re
import shlex
import subprocess
from pathlib import Path

import pytest
import qcdfr
from qcdfr._runs import launch
from qcdfr._runs import run as run_module
from qcdfr._runs.job import Order, job_text
from qcdfr._store.folders import read_folders
from qcdfr._store.requests import Request
from qcdfr._store.results import read_results
from qcdfr._study.study import read_study
from running import (
    ENDLESS,
    PATIENCE_SECONDS,
    QCDFR,
    completed,
    decoded_one_by_one,
    ending_of,
    everything_counted,
    needs_mpi,
    report,
    run,
    runner_command,
    started,
    trials_computed,
    trials_stored,
    wait_until,
    write_job,
)

pytestmark = pytest.mark.slow


@needs_mpi
def test_32_oversubscribed_ranks_give_the_same_counts(cli, toy):
    run(cli, toy, "one", "--trials", 200_000, "--threads", 1)
    run(cli, toy, "many", "--trials", 200_000, "--ranks", 32, "--threads", 1)
    assert read_folders(["many"])[0].runs[0]["ranks"] == 32
    assert everything_counted("many") == everything_counted("one")


def test_more_threads_than_cpus_bring_a_warning(cli, toy):
    cpus = qcdfr.info()["cpus"]
    assert "warning" not in run(cli, toy, "fitting", "--threads", cpus).err
    assert f"{cpus + 1} threads on {cpus} CPU" in run(cli, toy, "over", "--threads", cpus + 1).err
    assert everything_counted("over") == everything_counted("fitting")


@needs_mpi
def test_ranks_that_share_cpus_share_them_in_the_warning_too(cli, toy):
    done = run(cli, toy, "out", "--ranks", 2, "--threads", max(qcdfr.info()["cpus"], 2))
    assert done.err.count("lower --threads") == 1


@pytest.mark.parametrize("variable", ["OMPI_COMM_WORLD_SIZE", "PMI_SIZE", "SLURM_STEP_NUM_TASKS"])
def test_separate_one_rank_jobs_are_refused_unless_sharded(cli, toy, monkeypatch, variable):
    monkeypatch.setenv(variable, "4")
    done = cli("run", toy, "--out", "out")
    assert done.status == 2
    assert f"4 separate one-rank jobs were started ({variable}" in done.err
    assert trials_stored("out") == 0
    run(cli, toy, "out", "--shard", "1/4")


@pytest.mark.parametrize(
    ("size", "rank"), [("SLURM_STEP_NUM_TASKS", "SLURM_PROCID"), ("PMI_SIZE", "PMI_RANK")]
)
def test_an_interactive_shell_is_one_copy_but_its_sruns_are_not(cli, toy, monkeypatch, size, rank):
    monkeypatch.setenv("SLURM_PTY_PORT", "40000")
    monkeypatch.setenv(size, "8")
    monkeypatch.setenv(rank, "1")
    assert "8 separate one-rank jobs" in cli("run", toy, "--out", "out").err
    monkeypatch.setenv(rank, "0")
    run(cli, toy, "out")
    assert trials_stored("out") == 5000


def preloaded(folder, compiler, source):
    """The variable that puts these functions before those of the runner's libraries."""
    command = [compiler, "-shared", "-fPIC", "-xc", "-", "-o", folder / "preloaded.so"]
    subprocess.run(command, input=source, text=True, check=True)
    return f"LD_PRELOAD={folder / 'preloaded.so'}"


def test_the_runner_writes_and_resumes_where_locks_fail(toy, tmp_path):
    source = "#include <errno.h>\nint flock(int file, int how) { errno = ENOLCK; return -1; }"
    variables = [preloaded(tmp_path, "cc", source), "HDF5_USE_FILE_LOCKING=TRUE"]
    for trials in (1000, 2000):
        job = write_job(toy, tmp_path / "out", trials)
        status, output = completed(["env", *variables, *runner_command(job)], tmp_path)
        assert status == 0, output
    assert trials_stored(job.parent) == trials_computed(job.parent) == 2000


UNBUFFERED_MPI = """
#include <mpi.h>
int MPI_Send(const void *data, int count, MPI_Datatype type, int to, int tag, MPI_Comm all) {
    return PMPI_Ssend(data, count, type, to, tag, all);
}
int MPI_Isend(const void *data, int count, MPI_Datatype type, int to, int tag, MPI_Comm all,
              MPI_Request *request) {
    return PMPI_Issend(data, count, type, to, tag, all, request);
}
"""


@needs_mpi
def test_ranks_finish_with_an_mpi_that_buffers_nothing(cli, toy, tmp_path):
    command = runner_command(write_job(toy, tmp_path / "out", 5000), ranks=2, threads=3)
    command[3:3] = ["env", preloaded(tmp_path, "mpicc", UNBUFFERED_MPI)]
    status, output = completed(command, tmp_path)
    assert status == 0, output
    run(cli, toy, "plain")
    assert everything_counted("out") == everything_counted("plain")


@pytest.mark.skipif(qcdfr.info()["cpus"] < 2, reason="binding to the only CPU changes nothing")
@pytest.mark.parametrize(
    "binding", [{"OMP_PROC_BIND": "true"}, {"OMP_PLACES": "threads"}, {"GOMP_CPU_AFFINITY": "0"}]
)
def test_openmp_binds_no_thread(toy, tmp_path, binding):
    job = write_job(toy, tmp_path / "out", ENDLESS)
    with started(runner_command(job, threads=2), tmp_path, **binding) as process:
        threads = Path(f"/proc/{process.pid}/task")
        wait_until(lambda: len(list(threads.iterdir())) >= 3 and trials_stored(job.parent))
        for thread in threads.iterdir():
            assert os.sched_getaffinity(int(thread.name)) == os.sched_getaffinity(0)


@needs_mpi
def test_mpiexec_on_the_runner_without_mpi_is_refused(toy, tmp_path):
    job = write_job(toy, tmp_path, 1000)
    status, output = completed([*runner_command(job, ranks=2)[:3], *runner_command(job)], tmp_path)
    assert status == 2
    assert "2 separate one-rank jobs" in output


@needs_mpi
def test_a_launcher_that_leaves_no_trace_is_noticed_even_with_a_shard(toy, tmp_path):
    launcher = shlex.join(["sh", "-c", 'shift 2; exec "$@"', "sh"])
    command = [*QCDFR, "run", toy, "--ranks", 2, "--shard", "0/2"]
    status, output = completed(command, tmp_path, QCDFR_MPIEXEC=launcher)
    assert status == 2
    assert "2 ranks were asked for, but this process is one of 1" in output


@needs_mpi
@pytest.mark.parametrize(
    ("event", "status"), [('{"error":"rank 1 is lost","status":1}', 1), ('{"finished":3}', 3)]
)
def test_a_launcher_that_hangs_after_its_ranks_is_ended(cli, toy, monkeypatch, event, status):
    script = f"trap '' TERM; echo '{event}'; sleep {PATIENCE_SECONDS}; touch outlived"
    monkeypatch.setenv("QCDFR_MPIEXEC", shlex.join(["sh", "-c", script]))
    monkeypatch.setattr(launch, "_LAUNCHER_PATIENCE_SECONDS", 0.1)
    assert cli("run", toy, "--out", "out", "--ranks", 2).status == status
    assert not Path("outlived").exists()


def test_two_runs_at_once_count_each_trial_once(cli, toy, tmp_path):
    command = [*QCDFR, "run", toy, "--out", "out", "--trials", 300_000, "--threads", 1]
    with started(command, tmp_path) as first, started(command, tmp_path) as second:
        assert [ending_of(first)[0], ending_of(second)[0]] == [0, 0]
    run(cli, toy, "alone", "--trials", 300_000)
    assert report(cli, "out") == report(cli, "alone")
    assert everything_counted("out") == everything_counted("alone")


def test_a_run_completes_though_another_extends_the_range_it_built_on(cli, toy, monkeypatch):
    run(cli, toy, "out", "--trials", 100, "--threads", 1)
    run(cli, toy, "later", "--trials", 200, "--threads", 1)
    run(cli, toy, "alone")
    commits = [(read_folders(["later"])[0].files[0], read_folders(["out"])[0].files[0])]
    count = run_module.count

    def count_while_the_other_commits(*arguments, **options):
        outcome = count(*arguments, **options)
        if commits:
            Path.replace(*commits.pop())
        return outcome

    monkeypatch.setattr(run_module, "count", count_while_the_other_commits)
    run(cli, toy, "out")
    assert everything_counted("out") == everything_counted("alone")


@pytest.mark.long
def test_a_run_that_fills_a_file_goes_on_in_another(cli, tmp_path):
    # Nearly every trial fails, so each task lists 10,000 failures, and 20 tasks fill a file.
    study, job = tmp_path / "failing.toml", tmp_path / "out" / "job.json"
    study.write_text(
        "code = { r = { from = 11, to = 34, step = 1 }, d = 3, t = 4 }\n"
        '[[decoder]]\nkind = "bitflip"\nmax_iterations = 1\n'
        'threshold = { rule = "schedule", values = [2] }'
    )
    tasks = read_study(study).tasks
    job.parent.mkdir()
    ends = [12_000] * 8 + [ENDLESS] * 16
    job.write_text(
        job_text([Order(t, Request(windows=((0, n),))) for t, n in zip(tasks, ends, strict=True)])
    )
    with started(runner_command(job, threads=2), tmp_path) as process:
        wait_until(lambda: any(job.parent.glob("*-1.h5")))
        process.terminate()
        status, output = ending_of(process)
    assert status == 3
    done = int(re.findall(r"(\d+) trials done", output)[-1])
    assert trials_stored("out") == trials_computed("out") == done
    for stored in read_folders(job.parent.glob("*-1.h5")):
        first, end = stored.ranges.spans[0]
        lines = decoded_one_by_one(stored.task.settings, range(first, min(end, first + 50)))
        failing = [first + i for i, line in enumerate(lines) if line["residual_weight"]]
        assert stored.ranges.recorded[: len(failing)].tolist() == failing
    run(cli, study, "plain", "--trials", 12_000)
    for rotated, plain in zip(read_results(["out"])[:8], read_results(["plain"])[:8], strict=True):
        assert rotated.counts() == plain.counts()
        assert rotated.ranges.recorded.tolist() == plain.ranges.recorded.tolist()


def test_plan_writes_a_job_for_the_bare_runner(cli, toy):
    run(cli, toy, "out", "--trials", 2000)
    plan = cli("plan", toy, "--out", "out", "--format", "json").json
    [task] = plan["tasks"]
    assert (task["trials"], task["missing_trials"]) == (5000, 3000)
    assert plan["core_hours"] == pytest.approx(3000 * task["seconds_per_trial"] / 3600)
    assert plan["core_hours"] > 0
    subprocess.run([plan["runner"], plan["job"]], check=True, capture_output=True)
    run(cli, toy, "plain")
    assert report(cli, "out") == report(cli, "plain")
