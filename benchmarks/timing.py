"""Times whole processes by their CPU time."""

import os
import resource
import statistics
import subprocess
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from qcdfr._methods.rare.allocation import SUBSET
from qcdfr._runs.job import Order, job_text
from qcdfr._runs.replicas import PilotRequest, run_replicas
from qcdfr._runs.resources import Resources
from qcdfr._runs.timing import seconds_per_trial
from qcdfr._store.estimates import read_estimates
from qcdfr._store.requests import Request
from qcdfr._store.results import read_results
from qcdfr._study.study import read_study
from qcdfr._study.task import Task

ROOT = Path(__file__).resolve().parents[1]


def cpu_seconds_and_output(command: Sequence[str | Path]) -> tuple[float, str]:
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        assert process.stdout
        output = process.stdout.read()
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise SystemExit(f"{command[0]} failed:\n{output}")
    return usage.ru_utime + usage.ru_stime, output


def task_of(study: dict[str, Any]) -> Task:
    [task] = read_study(study).tasks
    return task


@dataclass(frozen=True)
class Timing:
    per_trial: float
    per_iteration: float
    failure_rate: float
    histogram: dict[int, int]  # the successes, by their iterations


def time_runner(task: Task, trials: int, backend: str | None, runner: str | None = None) -> Timing:
    """One thread, with all that a real run does: start-up, sampling, rechecks and commits.

    `runner` is another build of qcdfr-runner, which takes the place of this one.
    """
    own_runner, *flags = Resources(threads=1, backend=backend).command()
    with tempfile.TemporaryDirectory(prefix="qcdfr-") as folder:
        job = Path(folder, "job.json")
        job.write_text(job_text([Order(task, Request(windows=((0, trials),)))]))
        seconds, _ = cpu_seconds_and_output([runner or own_runner, *flags, job])
        counts = read_results([folder])[0].counts()
    iterations = sum(i * count for i, count in counts.histogram.items())
    iterations += counts.failures * task.max_iterations
    return Timing(
        seconds / trials, seconds / iterations, counts.failures / trials, dict(counts.histogram)
    )


def time_moves(task: Task, decodings: int, backend: str | None) -> float:
    """The CPU time for each decoding of a subset simulation's pilot, which stops after so many."""
    with tempfile.TemporaryDirectory(prefix="qcdfr-") as folder:
        before = resource.getrusage(resource.RUSAGE_CHILDREN)
        pilot = PilotRequest(task, SUBSET, decodings)
        run_replicas([pilot], Path(folder), Resources(threads=1, backend=backend), quiet=True)
        after = resource.getrusage(resource.RUSAGE_CHILDREN)
        stored = read_estimates([folder])[0].pilot(SUBSET, pilot.revision)
    assert stored
    return (after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime) / stored.decodings


def trials_in(seconds: float, task: Task, backend: str | None) -> int:
    """About as many trials as take that much CPU time."""

    def whole_keys(each: float) -> int:
        return max(round(seconds / each / task.trials_per_key), 1) * task.trials_per_key

    # The first guess is by the clock. On a busy machine it is so low that start-up would dominate.
    [(each, _)] = seconds_per_trial([task], backend)
    for _ in range(2):
        each = time_runner(task, whole_keys(each), backend).per_trial
    return whole_keys(each)


def spread(ratios: Sequence[float]) -> str:
    return f"{statistics.median(ratios):.2f} ({min(ratios):.2f} to {max(ratios):.2f})"


def built(target: str) -> Path:
    """Builds a C benchmark in build/."""
    build = str(ROOT / "build")
    for command in (["-S", str(ROOT), "-B", build], ["--build", build, "-t", target]):
        subprocess.run(["cmake", *command], check=True, stdout=subprocess.DEVNULL)
    return next(path for path in (ROOT / "build").rglob(target) if path.is_file())
