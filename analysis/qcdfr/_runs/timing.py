"""How long a trial takes, from a short run."""

import tempfile
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from qcdfr._base.reading import MAX_TRIALS
from qcdfr._runs.job import Order
from qcdfr._runs.launch import count
from qcdfr._runs.resources import Resources
from qcdfr._store.requests import Request
from qcdfr._study.task import Task, settings_of

_SECONDS_IN_ALL = 6
_MOST_SECONDS_EACH = 0.25
_LEAST_SECONDS_EACH = 0.05
_MOST_MEASURED = 120
# A time limit includes the start of a Python process and the first rechecks of a user's decoder.
_SECONDS_TO_START = {"python": 0.75, "c": 0.1, "black-box": 0.1}
# Enough to make the cost of drawing a key negligible, and few enough to finish one key in time.
_MOST_TRIALS_PER_KEY = 100


def _measure(task: Task, backend: str | None, seconds: float) -> float:
    per_key = min(task.trials_per_key, _MOST_TRIALS_PER_KEY)
    task = replace(task, instances=task.instances | {"trials_per_key": per_key})
    # A shard of its own tells the runner that copies started by a launcher are meant.
    resources = Resources(threads=1, backend=backend, shard=(0, 1))
    seconds += _SECONDS_TO_START.get(task.decoder["kind"], 0)
    for trials, limit in ((MAX_TRIALS, seconds), (1, None)):
        with tempfile.TemporaryDirectory(prefix="qcdfr-") as folder:
            orders = [Order(task, Request(windows=((0, trials),)))]
            outcome = count(orders, Path(folder), replace(resources, max_seconds=limit))
        if outcome.stop_signal:
            raise KeyboardInterrupt
        if outcome.progress["computed"]:
            break
    return float(outcome.progress["seconds_worked"] / outcome.progress["computed"])


def _all_but_code(task: Task) -> object:
    return task.decoder, task.instances


def _all_but_numbers(task: Task) -> object:
    """The kind, rule, families and other named choices, and the cap to within a factor of two."""
    names = [value for value in settings_of(task).values() if isinstance(value, str)]
    return names, task.max_iterations.bit_length(), task.trials_per_key.bit_length()


def _like_tasks(tasks: Sequence[Task]) -> list[list[int]]:
    """Indices of tasks that may be scaled from each other, as alike as the study's size allows."""
    for likeness in (_all_but_code, _all_but_numbers):
        groups = defaultdict(list)
        for index, task in enumerate(tasks):
            groups[repr(likeness(task))].append(index)
        if len(groups) <= _MOST_MEASURED:
            break
    return list(groups.values())


def seconds_per_trial(tasks: Sequence[Task], backend: str | None) -> list[tuple[float, bool]]:
    """On one core, and whether measured. In a large study most are scaled from a like task."""
    stride, groups = -(-len(tasks) // _MOST_MEASURED), _like_tasks(tasks)
    measurements = sum(len(group[::stride]) for group in groups)
    seconds = min(max(_SECONDS_IN_ALL / measurements, _LEAST_SECONDS_EACH), _MOST_SECONDS_EACH)
    costs = {}
    for group in groups:
        for place, index in enumerate(group):
            work = tasks[index].code.n * tasks[index].code.d
            if is_measured := place % stride == 0:
                seconds_per_work = _measure(tasks[index], backend, seconds) / work
            costs[index] = seconds_per_work * work, is_measured
    return [costs[index] for index in range(len(tasks))]
