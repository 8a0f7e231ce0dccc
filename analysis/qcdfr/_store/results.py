"""What the stored ranges say of a task: which trials count, and the counts at each cap."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from qcdfr._base import grid
from qcdfr._base.arrays import Array
from qcdfr._base.files import Folder
from qcdfr._stats.bounds import KeyCounts
from qcdfr._store.countfile import StoredTask
from qcdfr._store.folders import read_folders
from qcdfr._store.ranges import COUNTED, Ranges, sum_by
from qcdfr._study.schema import Settings
from qcdfr._study.stop import StopRule
from qcdfr._study.task import Task


@dataclass(frozen=True)
class Counts:
    trials: int
    failures: int
    miscorrected: int
    histogram: dict[int, int]  # iterations -> successes
    by_key: KeyCounts | None  # only where trials share keys


@dataclass(frozen=True)
class Result:
    stored: StoredTask
    study: str
    label: str
    ranges: Ranges  # in order, and without overlap
    planned: list[grid.Span]
    stop: StopRule | None
    stopped_by_rule: bool

    @property
    def task(self) -> Task:
        return self.stored.task

    @cached_property
    def missing_trials(self) -> int:
        if self.stopped_by_rule:
            return 0
        return grid.size(self.planned + self.ranges.spans) - self.ranges.trials

    @cached_property
    def _by_iterations(self) -> dict[str, Array]:
        rows, length = self.ranges.outcomes, self.task.max_iterations + 1
        return {name: sum_by(rows["iterations"], rows[name], length) for name in COUNTED}

    def _by_key(self, cap: int) -> KeyCounts:
        size, ranges = self.task.trials_per_key, self.ranges
        rows = ranges.outcomes
        sizes = ranges.end - ranges.first
        partial = np.flatnonzero(sizes % size)
        successes = ranges.per_range(rows["successes"] * (rows["iterations"] <= cap))
        # Part of a key is always a range of its own.
        parts = [(int(sizes[i]), int(sizes[i]) - int(successes[i])) for i in partial]
        whole_keys = int((sizes // size).sum())
        keys = whole_keys + len(parts)
        size_squares = whole_keys * size**2 + sum(trials**2 for trials, _ in parts)
        failures = ranges.trials - int(successes.sum())
        drop, cleared = (int(self._by_iterations[name][: cap + 1].sum()) for name in COUNTED[2:])
        return KeyCounts(
            keys=keys,
            failing_keys=keys - cleared,
            size_squares=size_squares,
            size_times_failures=size * failures - sum((size - n) * failed for n, failed in parts),
            failure_squares=(size_squares - drop) % 2**64,  # stored sums wrap at 2^64
        )

    def counts(self, cap: int | None = None) -> Counts:
        """As if the decoder had stopped after `cap` iterations; by default, its own cap."""
        cap = self.task.max_iterations if cap is None else cap
        successes = self._by_iterations["successes"][: cap + 1]
        return Counts(
            trials=self.ranges.trials,
            failures=self.ranges.trials - int(successes.sum()),
            miscorrected=int(self._by_iterations["miscorrected"][: cap + 1].sum()),
            histogram={int(i): int(successes[i]) for i in np.flatnonzero(successes)},
            by_key=self._by_key(cap) if self.task.trials_per_key > 1 else None,
        )


def _ranges_until_stop(ranges: Ranges, stop: StopRule, trials: int, per_key: int) -> int | None:
    """How many ranges lie before the first checkpoint that meets the rule."""
    limits = {point: (below, start) for point, below, start in stop.limits(trials, per_key)}
    covered = failures = 0
    for index, ((first, end), more) in enumerate(zip(ranges.spans, ranges.failures, strict=True)):
        if first != covered:
            break
        covered, failures = end, failures + int(more)
        if end in limits and not limits[end][0] <= failures < limits[end][1]:
            return index + 1
    return None


def _windows(requests: Iterable[Settings]) -> list[grid.Span]:
    return grid.union((first, end) for request in requests for first, end in request["windows"])


def result_of(stored: StoredTask, request: Settings | None = None) -> Result:
    """The answer to one request, or by default to all that were stored."""
    latest = request or stored.requests[-1]
    stop = StopRule(**latest["stop"]) if latest["stop"] else None
    fixed = [each for each in stored.requests if not each["stop"]]
    planned = _windows([latest] if request or stop else fixed)
    # The length of a run with a stop rule depends on its failures, so adding its trials to those of
    # another request would bias the rate.
    only_planned = request or len(fixed) < len(stored.requests)
    ranges = stored.ranges.without_overlap(planned if only_planned else None)
    kept = stop and _ranges_until_stop(ranges, stop, planned[-1][1], stored.task.trials_per_key)
    if kept:
        ranges = ranges.taken(np.arange(kept))
    return Result(stored, latest["study"], latest["label"], ranges, planned, stop, bool(kept))


def read_results(folders: Iterable[Folder]) -> list[Result]:
    return [result_of(stored) for stored in read_folders(folders)]
