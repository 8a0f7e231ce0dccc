"""How long a trial takes, from a short run."""

import tempfile
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from qcdfr._base.reading import MAX_TRIALS
from qcdfr._runs.job import make_order
from qcdfr._runs.launch import count
from qcdfr._runs.resources import Resources
from qcdfr._study.task import Task

_SECONDS_EACH = 0.25
_MOST_MEASURED = 24
# Enough to make the cost of drawing a key negligible, and few enough to finish one key in time.
_MOST_TRIALS_PER_KEY = 100


def _measure(task: Task, backend: str | None) -> float:
    per_key = min(task.trials_per_key, _MOST_TRIALS_PER_KEY)
    task = replace(task, instances=task.instances | {"trials_per_key": per_key})
    # A shard of its own tells the runner that copies started by a launcher are meant.
    resources = Resources(threads=1, backend=backend, max_seconds=_SECONDS_EACH, shard=(0, 1))
    for trials, limit in ((MAX_TRIALS, _SECONDS_EACH), (1, None)):
        with tempfile.TemporaryDirectory(prefix="qcdfr-") as folder:
            orders = [make_order(task, [(0, trials)])]
            outcome = count(orders, Path(folder), replace(resources, max_seconds=limit))
        if outcome.stop_signal:
            raise KeyboardInterrupt
        if outcome.progress["computed"]:
            break
    return float(outcome.progress["seconds_worked"] / outcome.progress["computed"])


def seconds_per_trial(tasks: Sequence[Task], backend: str | None) -> list[tuple[float, bool]]:
    """On one core, and whether measured. In a large study most are scaled from a neighbour."""
    stride = -(-len(tasks) // _MOST_MEASURED)
    costs = []
    for index, task in enumerate(tasks):
        work = task.code.n * task.code.d
        if index % stride == 0:
            seconds_per_work = _measure(task, backend) / work
        costs.append((seconds_per_work * work, index % stride == 0))
    return costs
