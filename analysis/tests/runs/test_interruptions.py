"""However a run ends, what it committed is intact and the rest can be resumed."""

import os
import random
import resource
import signal
import subprocess
import sys
import time
from contextlib import suppress

import pytest
from qcdfr._base import grid
from qcdfr._store.results import read_results
from running import (
    ENDLESS,
    QCDFR,
    assert_resumes_exactly,
    completed,
    ending_of,
    family_of,
    kill_family,
    needs_mpi,
    pid_of_rank,
    report,
    run,
    runner_command,
    started,
    trials_stored,
    wait_until,
    with_shared_keys,
    write_job,
)

pytestmark = [
    pytest.mark.slow,
    pytest.mark.skipif(sys.platform != "linux", reason="finds its children in /proc"),
]
threads_and_mpi = pytest.mark.parametrize(
    "ranks", [pytest.param(1, id="threads"), pytest.param(2, id="mpi", marks=needs_mpi)]
)


def endless_run(study, *flags):
    """On the slowest back end, so that what it computes is quick to check."""
    flags = ["--trials", ENDLESS, "--threads", 1, "--backend", "reference", *flags]
    return [*QCDFR, "run", study, "--out", "out", *flags]


def wait_for_counts(folder, beyond=0):
    wait_until(lambda: trials_stored(folder) > beyond, pause=0.02)


def wait_for_a_write(folder, leftovers):
    wait_until(lambda: set(folder.glob("*.tmp")) - leftovers, pause=0)


@threads_and_mpi
@pytest.mark.long
def test_twenty_kills_change_no_count(cli, toy, tmp_path, ranks):
    study, out = with_shared_keys(toy, 7), tmp_path / "out"
    command = runner_command(
        write_job(study, out, ENDLESS), threads=2 // ranks, ranks=ranks, backend="reference"
    )
    moments, stored, spans = random.Random(ranks), 0, []
    for kill in range(20):
        # Listed before the start, since a runner uses one name for all its writes.
        leftovers = set(out.glob("*.tmp"))
        with started(command, tmp_path) as process:
            # The random delay counts from the start, from a write, or from new counts.
            if kill % 4 in (2, 3):
                wait_for_counts(out, beyond=stored)
            if kill % 4 in (1, 3):
                wait_for_a_write(out, leftovers)
            time.sleep(moments.uniform(0, 0.001 if kill % 2 else 0.06))
            assert process.poll() is None
            kill_family(process)
        # Reading refuses a damaged file, and every trial that was committed must still be there.
        results = read_results([out]) if any(out.glob("*.h5")) else []
        before, spans = spans, [span for result in results for span in result.ranges.spans]
        assert grid.union(before + spans) == grid.union(spans)
        stored = grid.size(spans)
    assert stored > 0
    assert_resumes_exactly(cli, study, out)


@threads_and_mpi
@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGUSR1])
def test_a_signal_commits_and_exits_3(cli, toy, tmp_path, ranks, number):
    with started(endless_run(toy, "--ranks", ranks), tmp_path) as process:
        wait_for_counts(tmp_path / "out")
        # A terminal sends Ctrl-C to the whole group.
        (os.killpg if number == signal.SIGINT else os.kill)(process.pid, number)
        status, output = ending_of(process)
    assert status == 3, output
    assert "run again to resume" in output
    assert_resumes_exactly(cli, toy, "out")


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGUSR1])
def test_the_bare_runner_commits_on_a_signal_without_waiting_for_its_timer(toy, tmp_path, number):
    command = [*runner_command(write_job(toy, tmp_path, ENDLESS), threads=1), "--events"]
    with started(command, tmp_path, QCDFR_COMMIT_INTERVAL="1d") as process:
        while '"computed":0,' in process.stdout.readline():
            pass
        assert trials_stored(tmp_path) == 0
        process.send_signal(number)
        assert '{"finished":3}' in ending_of(process)[1]
    assert trials_stored(tmp_path) > 0


@needs_mpi
def test_a_scheduler_may_send_sigterm_to_the_launcher_and_the_ranks_too(cli, toy, tmp_path):
    with started(endless_run(toy, "--ranks", 2), tmp_path) as process:
        wait_for_counts(tmp_path / "out")
        for pid in sorted(family_of(process), key=lambda pid: pid != process.pid):
            with suppress(ProcessLookupError):
                os.kill(pid, signal.SIGTERM)
        status, output = ending_of(process)
    assert status == 3, output
    assert_resumes_exactly(cli, toy, "out")


@needs_mpi
def test_a_signal_to_any_one_rank_stops_them_all(cli, toy, tmp_path):
    job = write_job(toy, tmp_path / "out", ENDLESS)
    with started(runner_command(job, threads=1, ranks=2), tmp_path) as process:
        wait_for_counts(job.parent)
        os.kill(pid_of_rank(process, 1), signal.SIGTERM)
        assert ending_of(process)[0] == 3
    assert_resumes_exactly(cli, toy, "out")


@threads_and_mpi
def test_max_time_exits_3_and_the_report_says_incomplete(cli, toy, ranks):
    flags = ["--trials", ENDLESS, "--ranks", ranks, "--threads", 1, "--max-time", "0.5s"]
    done = cli("run", toy, "--out", "out", *flags)
    assert done.status == 3, done.err
    assert "Incomplete" in done.out
    [row] = report(cli, "out")
    assert not row["complete"]
    assert row["trials"] + row["missing_trials"] == ENDLESS
    assert_resumes_exactly(cli, toy, "out")


def test_a_write_that_fails_in_mid_run_damages_nothing(cli, toy, tmp_path):
    job = write_job(toy, tmp_path / "out", ENDLESS)
    with started(runner_command(job, threads=1), tmp_path) as process:
        wait_for_counts(job.parent)
        resource.prlimit(process.pid, resource.RLIMIT_FSIZE, (2000, 2000))
        status, output = ending_of(process)
    assert status == 1
    assert f"cannot write to {job.parent}: File too large" in output
    assert not list(job.parent.glob("*.tmp"))
    assert trials_stored("out") > 0
    assert_resumes_exactly(cli, toy, "out")


def test_a_full_disk_is_named_and_damages_nothing(cli, toy, tmp_path):
    private = ["unshare", "--map-root-user", "--mount", "sh", "-c"]
    mount = "mount -t tmpfs -o size=256k tmpfs disk"
    (tmp_path / "disk").mkdir()
    if subprocess.run(["env", *private, mount], capture_output=True).returncode:
        pytest.skip("cannot mount a small disk in a namespace")
    run(cli, toy, "before")
    job = write_job(toy, tmp_path / "before", ENDLESS)
    # Room for a file without counts, but not for long for two with counts.
    script = f"""{mount} && cp before/* disk && head -c 12000 /dev/zero >disk/room
        cat /dev/zero >disk/filler; rm disk/room
        "$@"; status=$?; mkdir out; cp disk/*.h5* out; exit $status"""
    command = runner_command(f"disk/{job.name}", threads=1)
    status, output = completed([*private, script, "sh", *command], tmp_path)
    assert status == 1
    assert "cannot write to disk: No space left on device" in output
    [earlier] = job.parent.glob("*.h5")
    assert (tmp_path / "out" / earlier.name).read_bytes() == earlier.read_bytes()
    assert not list(tmp_path.glob("out/*.tmp"))
    assert_resumes_exactly(cli, toy, "out")


@needs_mpi
@pytest.mark.parametrize(
    ("rank", "number", "message"),
    [
        (0, signal.SIGKILL, "an MPI rank was lost"),
        (1, signal.SIGKILL, "an MPI rank was lost"),
        (1, signal.SIGSTOP, "rank 1 has been silent"),
    ],
)
@pytest.mark.long
def test_a_lost_rank_is_an_error_that_damages_nothing(cli, toy, tmp_path, rank, number, message):
    timeout = "2s" if number == signal.SIGSTOP else ""
    with started(endless_run(toy, "--ranks", 2), tmp_path, QCDFR_RANK_TIMEOUT=timeout) as process:
        wait_for_counts(tmp_path / "out")
        os.kill(pid_of_rank(process, rank), number)
        status, output = ending_of(process)
    assert status == 1
    assert message in output
    assert "Traceback" not in output
    assert_resumes_exactly(cli, toy, "out")
