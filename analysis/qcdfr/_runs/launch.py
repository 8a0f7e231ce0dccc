"""Starts the runner on a job, follows its events, and passes signals on to it."""

import ctypes
import json
import os
import secrets
import signal
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

from qcdfr._base.errors import InputError, RunError
from qcdfr._base.files import make_folder
from qcdfr._runs.job import Order, job_text
from qcdfr._runs.progress import RunnerDisplay, RunProgress
from qcdfr._runs.resources import Resources
from qcdfr._runs.signals import handling_stop_signals
from qcdfr._store.requests import Request
from qcdfr._study.schema import Settings
from qcdfr._study.task import Task

_BAD_INPUT = 2
_LAUNCHER_PATIENCE_SECONDS = 15
_PR_SET_PDEATHSIG = 1


class _RunnerDiedError(RunError):
    pass


@contextmanager
def _job_file(text: str, folder: Path) -> Iterator[Path]:
    path = folder / f".job-{secrets.token_hex(8)}.json"
    try:
        path.write_text(text)
    except OSError as error:
        if path.exists():
            path.unlink()
        raise InputError(
            f"cannot write to {folder}: {error.strerror}; choose another --out"
        ) from None
    try:
        yield path
    finally:
        path.unlink(missing_ok=True)


def _end_with_parent() -> Callable[[], object] | None:
    if sys.platform != "linux":
        return None
    prctl = ctypes.CDLL(None).prctl
    return lambda: prctl(_PR_SET_PDEATHSIG, int(signal.SIGTERM))


def _end_launcher(process: subprocess.Popen[bytes]) -> None:
    """mpiexec would wait for ever for a host that has been cut off."""
    try:
        process.wait(_LAUNCHER_PATIENCE_SECONDS)
    except subprocess.TimeoutExpired:
        os.killpg(process.pid, signal.SIGKILL)


def _explain_death(status: int, resources: Resources, output: str) -> str:
    lines = [line for line in output.splitlines() if line.strip("- ")]
    if resources.ranks > 1:
        what = f"an MPI rank was lost, or MPI did not start (the launcher's status is {status})"
    else:
        what = f"the runner was killed by signal {-status}" if status < 0 else "the runner failed"
    return "\n  ".join(
        [f"{what}. Committed results are intact; run again to resume.", *lines[-12:]]
    )


@contextmanager
def _started(
    text: str, folder: Path, resources: Resources
) -> Iterator[tuple[subprocess.Popen[bytes], Iterator[Settings]]]:
    """The runner and its events. An error event, or an end without `finished`, raises."""

    def events() -> Iterator[Settings]:
        assert process.stdout
        for line in process.stdout:
            if not (line.startswith(b'{"') and line.endswith(b"}\n")):
                errors.write(line)
                continue
            event = json.loads(line)
            if "error" in event:
                raise (InputError if event["status"] == _BAD_INPUT else RunError)(event["error"])
            yield event
            if "finished" in event:
                return
        status = process.wait()
        errors.seek(0)
        output = errors.read().decode(errors="replace")
        raise _RunnerDiedError(_explain_death(status, resources, output))

    command = resources.command()
    with (
        _job_file(text, make_folder(folder)) as job,
        tempfile.TemporaryFile("a+b", buffering=0) as errors,
        subprocess.Popen(
            [*command, "--", job],
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            # What a user's decoder prints is shown, but not amid a launcher's own messages.
            stderr=errors if resources.ranks > 1 else None,
            env=resources.environment(),
            preexec_fn=_end_with_parent(),
            # Ctrl-C must not reach mpiexec, which would kill the ranks before they commit.
            process_group=0 if resources.ranks > 1 else None,
        ) as process,
    ):
        try:
            yield process, events()
        except BaseException:
            process.terminate()
            raise
        finally:
            if resources.ranks > 1:
                _end_launcher(process)


@dataclass
class Outcome:
    finished: bool = False
    stop_signal: int | None = None
    progress: Settings = field(default_factory=dict)  # the runner's last report


def count(
    orders: Sequence[Order], folder: Path, resources: Resources, *, quiet: bool = True
) -> Outcome:
    """Runs what the folder lacks. A stop signal makes the runner commit and end."""
    return run_job(job_text(orders), folder, resources, RunProgress(quiet=quiet))


def run_job(text: str, folder: Path, resources: Resources, progress: RunnerDisplay) -> Outcome:
    """Runs a job in a mode that stores its results in the folder."""
    outcome = Outcome()

    def pass_signal_on() -> None:
        # Until its first report, the runner may have no handler yet. mpiexec forwards SIGUSR1.
        if outcome.stop_signal and outcome.progress:
            process.send_signal(signal.SIGUSR1)

    def on_signal(number: int, frame: object) -> None:
        outcome.stop_signal = number
        pass_signal_on()

    with (
        handling_stop_signals(on_signal),
        _started(text, folder, resources) as (process, events),
        progress,
    ):
        try:
            for event in events:
                if "warning" in event:
                    progress.warn(event["warning"])
                if "progress" in event:
                    is_first, outcome.progress = not outcome.progress, event["progress"]
                    if is_first:
                        pass_signal_on()
                    progress.update(outcome.progress)
                outcome.finished |= event.get("finished") == 0
        except _RunnerDiedError:
            # A scheduler signals mpiexec too, which then ends the ranks once they have committed.
            if not outcome.stop_signal:
                raise
    return outcome


def trace(
    tasks: Sequence[Task],
    items: Sequence[Settings],
    resources: Resources,
    *,
    instance: bool = False,
    steps: bool = False,
    step_residuals: bool = False,
    labels: Sequence[str] = (),
) -> Iterator[Settings]:
    """Decodes items {task: index, trial, and optionally key, error, noise}, in order."""
    detail = {"instance": instance, "steps": steps, "step_residuals": step_residuals}
    named = zip(tasks, labels or [""] * len(tasks), strict=True)
    orders = [Order(task, Request(label=label)) for task, label in named]
    text = job_text(orders, trace={"items": items} | detail)
    with (
        tempfile.TemporaryDirectory(prefix="qcdfr-") as folder,
        _started(text, Path(folder), resources) as (_, events),
    ):
        yield from (event["trace"] for event in events if "trace" in event)


def race(tasks: Sequence[Task], plan: Settings, folder: Path, resources: Resources) -> bytes:
    """The outcomes of drivers/modes/race.c. MPI's rank 0 must be able to read the folder."""
    text = job_text([Order(task) for task in tasks], race=plan)
    with _started(text, folder, resources) as (_, events):
        return b"".join(bytes.fromhex(event.get("outcomes", "")) for event in events)


def tilt(
    tasks: Sequence[Task], climbs: Sequence[Settings], folder: Path, resources: Resources
) -> list[Settings]:
    """What drivers/modes/tilt.c prints for each climb."""
    text = job_text([Order(task) for task in tasks], tilt={"climbs": climbs})
    with _started(text, folder, resources) as (_, events):
        return [event for event in events if "instances" in event]
