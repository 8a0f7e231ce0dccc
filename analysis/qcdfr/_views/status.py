"""The text of `qcdfr status`."""

import itertools
from collections.abc import Callable, Sequence

from qcdfr._methods.status.plans import Planned
from qcdfr._methods.status.shards import SILENT, STATES, ShardStatus, array_indices
from qcdfr._methods.status.status import Status, TaskStatus
from qcdfr._runs.progress import duration
from qcdfr._store.notes import FAILED, RUNNING
from qcdfr._views.dfr_table import identity_columns
from qcdfr._views.terminal import fitted, wrapped

_MOST_HOSTS, _MOST_REASONS = 5, 3


def _cell(value: float | None, form: Callable[[float], str] = "{:,}".format) -> str:
    return "-" if value is None else form(value)


def _speed(value: float) -> str:
    return f"{value:,.0f}" if value >= 100 else f"{value:.3g}"


def _left(task: TaskStatus, value: float | None, form: Callable[[float], str]) -> str:
    return ("<= " if task.may_end_sooner and value is not None else "") + _cell(value, form)


_COLUMNS_BY_BASIS: dict[str, dict[str, Callable[[TaskStatus], str]]] = {
    "count": {
        "trials": lambda task: _cell(task.trials),
        "missing": lambda task: _left(task, task.missing_trials, "{:,}".format),
        "failures": lambda task: _cell(task.failures),
        "DFR": lambda task: _cell(task.dfr, "{:.2e}".format),
        "trials/s": lambda task: _cell(task.per_second, _speed),
        "core-h left": lambda task: _left(task, task.core_hours_left, "{:,.2f}".format),
    },
    "estimate": {
        "replicas": lambda task: _cell(task.replicas),
        "decodings/s": lambda task: _cell(task.per_second, _speed),
    },
}


def _table(tasks: Sequence[TaskStatus]) -> str:
    """The tasks have one basis."""
    subjects = [task.subject for task in tasks]
    settings = identity_columns(subjects)
    if len({each.cap for each in subjects}) > 1:
        settings["cap"] = [str(each.cap) for each in subjects]
    cells = _COLUMNS_BY_BASIS[tasks[0].basis]
    columns = {heading: [cell(task) for task in tasks] for heading, cell in cells.items()}
    times = ["done" if t.complete else _left(t, t.seconds_left, duration) for t in tasks]
    return fitted(settings, columns | {"time left": times}, left=["decoder"])[0]


def _last_heard(shards: Sequence[ShardStatus]) -> str:
    hosts = ", ".join(sorted({str(each.host) for each in shards})[: _MOST_HOSTS + 1])
    where = f" on {hosts}" if hosts.count(", ") < _MOST_HOSTS else ""
    return f"last heard{where} {duration(min(each.seconds_since_note or 0 for each in shards))} ago"


def _run(shards: Sequence[ShardStatus], *, shows_seed: bool) -> str:
    first = shards[0]
    name = f"{'The estimate' if first.first_trial is None else 'The run'} of {first.study!r}"
    name += f" with seed {first.seed}" if shows_seed else ""
    name += f" from trial {first.first_trial:,}" if first.first_trial else ""
    reasons = list(dict.fromkeys(each.reason for each in shards if each.reason))[:_MOST_REASONS]
    if first.shard_count == 1 and first.state == FAILED:
        return "\n".join(wrapped([f"{name} has failed: {first.reason}"]))
    if first.shard_count == 1:
        detail = f" ({_last_heard(shards)})" if first.state == SILENT else ""
        return f"{name} is {first.state}{detail}."
    lines = [f"{name} has {first.shard_count:,} shards:"]
    for state in STATES:
        if own := [each for each in shards if each.state == state]:
            detail = f" ({_last_heard(own)})" if state == SILENT else ""
            lines.append(f"  {len(own):>7,} {state:<11}  {array_indices(own)}{detail}")
    return "\n".join([*lines, *wrapped([f"A shard has failed: {each}" for each in reasons])])


def _planned(planned: Planned) -> str:
    if (trials := planned.missing_trials) is None:
        return f"{planned.file} plans an estimate, and no job has begun on it."
    return f"{planned.file} plans {trials:,} more trials, and no job has begun on them."


def _advice(status: Status) -> list[str]:
    notes = []
    if any(task.trials for task in status.tasks):
        notes.append("The DFR is failures over trials. Quote the bounds of `qcdfr report`.")
    if any(task.seconds_left or task.core_hours_left for task in status.tasks):
        notes.append(
            "Times are predictions, from the speed so far and the jobs that are running now."
        )
    if status.complete and not status.planned:
        notes.append("Nothing is left to run.")
    if any(task.basis == "estimate" and task.complete is not False for task in status.tasks):
        notes.append(
            "`qcdfr report` says whether an estimate has converged. It has no fixed end: "
            "`qcdfr estimate` with a larger --budget adds to it."
        )
    if any(task.complete is False for task in status.tasks) and not status.command:
        is_running = any(each.state == RUNNING for each in status.shards)
        notes.append(
            "The running jobs will finish the rest." if is_running else "Repeat the call to finish."
        )
    if status.runs_code:
        notes.append("The command below runs the code of a user's decoder, with your rights.")
    if status.command:
        notes.append("To finish the rest, unless its jobs are still in a queue:")
    return wrapped(notes) + ([f"  {status.command}"] if status.command else [])


def as_status(status: Status) -> str:
    parts = [
        _table(tasks)
        for basis in _COLUMNS_BY_BASIS
        if (tasks := [task for task in status.tasks if task.basis == basis])
    ]
    shows_seed = len({each.seed for each in status.shards}) > 1
    # Each run lists its shards from 0.
    starts = [at for at, each in enumerate(status.shards) if not each.shard]
    runs = [
        _run(status.shards[first:end], shows_seed=shows_seed)
        for first, end in itertools.pairwise([*starts, len(status.shards)])
    ]
    runs += wrapped([_planned(each) for each in status.planned])
    return "\n\n".join(filter(None, [*parts, "\n".join(runs), "\n".join(_advice(status))]))
