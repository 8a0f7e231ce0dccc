"""What the tests of long runs share: studies, the bare runner, and their own child processes."""

import os
import signal
import subprocess
import sys
import time
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path

import pytest
import qcdfr
from qcdfr._runs.job import job_text
from qcdfr._runs.launch import trace
from qcdfr._runs.resources import Resources
from qcdfr._runs.run import orders_for
from qcdfr._store.countfile import write_countfile
from qcdfr._store.folders import read_folders
from qcdfr._store.results import read_results
from qcdfr._study.study import read_study

QCDFR = [sys.executable, "-m", "qcdfr"]
ENDLESS = 10**12
# Only a hung test waits this long.
PATIENCE_SECONDS = 120


def extended(study, text):
    """A copy of a study file with more tables."""
    path = study.with_name(f"extended-{len(list(study.parent.glob('*.toml')))}.toml")
    path.write_text(f"{study.read_text()}\n{text}\n")
    return path


def with_shared_keys(study, trials_per_key):
    return extended(study, f"[instances]\ntrials_per_key = {trials_per_key}")


def run(cli, study, out, *flags):
    done = cli("run", study, "--out", out, "--quiet", *flags)
    assert done.status == 0, done.err
    return done


def report(cli, *folders):
    return cli("report", *folders, "--format", "json").json


def everything_counted(*folders):
    """By task: the counts at every cap, and the recorded failures."""
    return {
        result.stored.id: (
            [result.counts(cap) for cap in range(result.task.max_iterations + 1)],
            result.ranges.recorded.tolist(),
        )
        for result in read_results(folders)
    }


def trials_stored(folder):
    if not any(Path(folder).glob("*.h5")):
        return 0
    return sum(result.ranges.trials for result in read_results([folder]))


def trials_computed(*folders):
    """Unlike trials_stored, this counts repeats."""
    return sum(stored.ranges.trials for stored in read_folders(folders))


def decoded_one_by_one(study, trials):
    """With the reference decoder, and without any of the counting code."""
    items = [{"task": 0, "trial": trial} for trial in trials]
    return list(trace(read_study(study).tasks, items, Resources(threads=1, backend="reference")))


def traced_instances(task, trials, backend=None):
    """The runner's lines for those trials, each with its key, error and noise."""
    items = [{"task": 0, "trial": trial} for trial in trials]
    return list(trace([task], items, Resources(backend=backend), instance=True))


def forged(source, folder, forge):
    """Copies one task's counts with valid checksums; `forge` changes the copy, or returns one."""
    [stored] = read_folders([source])
    stored = replace(stored, ranges=stored.ranges.without_overlap())
    Path(folder).mkdir(exist_ok=True)
    return write_countfile(Path(folder), [forge(stored) or stored])


def write_job(study, folder, trials):
    folder.mkdir(exist_ok=True)
    (folder / "job.json").write_text(job_text(orders_for(read_study(study, trials=trials))))
    return folder / "job.json"


def runner_command(job, **resources):
    """As a user starts it, without the events that are meant for Python."""
    return [word for word in Resources(**resources).command() if word != "--events"] + [job]


def array(indices, index):
    """Slurm's variables for one element of a job array."""
    values = {"ID": index, "MIN": min(indices), "MAX": max(indices), "COUNT": len(indices)}
    return {f"SLURM_ARRAY_TASK_{name}": str(value) for name, value in values.items()}


def wait_until(condition, pause=0.005):
    deadline = time.monotonic() + PATIENCE_SECONDS
    while not condition():
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(pause)


def family_of(process):
    """The living processes in the session of one that `started` began."""
    members = []
    for stat in Path("/proc").glob("[0-9]*/stat"):
        with suppress(OSError, ValueError):
            state, _, _, session, *_ = stat.read_text().rpartition(")")[2].split()
            if int(session) == process.pid and state != "Z":
                members.append(int(stat.parent.name))
    return members


def pid_of_rank(process, rank):
    def is_that_rank(pid):
        variables = Path(f"/proc/{pid}/environ").read_bytes().split(b"\0")
        return any(f"{name}_RANK={rank}".encode() in variables for name in ("PMIX", "PMI"))

    [pid] = filter(is_that_rank, family_of(process))
    return pid


def kill_family(process):
    process.kill()
    while members := family_of(process):
        for pid in members:
            with suppress(ProcessLookupError):
                os.kill(pid, signal.SIGKILL)


@contextmanager
def started(command, scratch, **variables):
    """A process that commits often, and that leaves nothing running or lying outside `scratch`."""
    environment = Resources(ranks=2).environment() | {
        "QCDFR_COMMIT_INTERVAL": "0.01",
        "OMPI_MCA_orte_tmpdir_base": str(scratch),
        "OMPI_MCA_btl_vader_backing_directory": str(scratch),
    }
    with subprocess.Popen(
        [str(word) for word in command],
        env=environment | variables,
        cwd=scratch,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        start_new_session=True,
    ) as process:
        try:
            yield process
        finally:
            kill_family(process)


def ending_of(process):
    output, _ = process.communicate(timeout=PATIENCE_SECONDS)
    return process.returncode, output


def completed(command, scratch, **variables):
    with started(command, scratch, **variables) as process:
        return ending_of(process)


def assert_resumes_exactly(cli, study, folder):
    """Finishes an endless run a little past what it holds, and compares it with a plain one."""
    trials = max(int(result.ranges.end.max(initial=0)) for result in read_results([folder])) + 1000
    run(cli, study, folder, "--trials", trials)
    run(cli, study, "uninterrupted", "--trials", trials)
    assert everything_counted(folder) == everything_counted("uninterrupted")
    assert trials_computed(folder) == trials_computed("uninterrupted")


# About one trial in a hundred fails, and a trial takes a microsecond or two.
TOY_STUDY = """\
trials = 5000

[code]
r = 211
d = 11
t = 8

[[decoder]]
name = "toy"
kind = "bitflip"
max_iterations = 8
threshold = { rule = "schedule", values = [9, 8, 7] }
"""
needs_mpi = pytest.mark.skipif(not qcdfr.info()["mpi"], reason="built without MPI")
