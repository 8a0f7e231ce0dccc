"""Decodes the same trials with several decoders, which share the iterations that they agree on."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from qcdfr._base.arrays import Array
from qcdfr._base.errors import RunError
from qcdfr._runs.launch import race
from qcdfr._runs.resources import Resources
from qcdfr._study.schema import Settings
from qcdfr._study.task import Task

FAILED = 2**16 - 1
# The rules that hold a list with one entry for each iteration.
_BY_ITERATION = {"schedule": "values", "table": "breakpoints", "bike-flip": "offsets"}


@dataclass(frozen=True)
class Outcomes:
    """A row for each trial, and a column for each decoder."""

    iterations: Array  # FAILED for a failure
    effort: Array  # the sum of the residual's weight over the iterations, up to 2^16 - 1

    @property
    def failed(self) -> Array:
        return np.asarray(self.iterations == FAILED)

    def of(self, decoders: Array) -> "Outcomes":
        return Outcomes(self.iterations[:, decoders], self.effort[:, decoders])

    def followed_by(self, later: "Outcomes") -> "Outcomes":
        return Outcomes(
            np.vstack([self.iterations, later.iterations]), np.vstack([self.effort, later.effort])
        )


def _prefixes(task: Task) -> Iterator[str]:
    """For 1, 2, ... iterations, a text that is equal only where decoders act alike that long."""
    threshold = task.decoder.get("threshold", {})
    if listed := _BY_ITERATION.get(threshold.get("rule")):
        text = json.dumps(task.decoder | {"threshold": threshold | {listed: None}}, sort_keys=True)
        for entry in threshold.get(listed, [])[: task.max_iterations]:
            text += f" {entry}"
            yield text


def branches(tasks: Sequence[Task]) -> list[tuple[int, int]]:
    """For each task, the earlier one that it shares the most iterations with, and how many."""
    first_with: dict[str, int] = {}
    found = []
    for index, task in enumerate(tasks):
        branch = (0, 0)
        for shared, prefix in enumerate(_prefixes(task), start=1):
            if (parent := first_with.setdefault(prefix, index)) != index:
                branch = (parent, shared)
        found.append(branch)
    return found


def _named(trials: range | Array) -> Settings:
    if isinstance(trials, range):
        return {"first": trials.start}
    is_printed = trials.dtype.kind == "S"
    return {"given": trials.tobytes().decode()} if is_printed else {"listed": trials.tolist()}


def decode_all(
    tasks: Sequence[Task], trials: range | Array, folder: Path, resources: Resources
) -> Outcomes:
    """The tasks must share their population. The trials are a range with step 1, indices, or
    printed instances."""
    plan = {"branches": branches(tasks), "first": 0, "count": len(trials)} | _named(trials)
    printed = race(tasks, plan, folder, resources)
    if len(printed) != 4 * len(trials) * len(tasks):
        raise RunError("some of the runner's output was lost; run again to resume")
    numbers = np.frombuffer(printed, ">u2").astype(np.int32).reshape(len(trials), len(tasks), 2)
    return Outcomes(numbers[..., 0], numbers[..., 1])
