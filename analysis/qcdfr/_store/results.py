"""What the stored ranges say of a task: which trials count, and the counts at each cap."""

import itertools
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
from qcdfr._store.requests import Request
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
    planned: list[grid.Span]  # the trials that are asked for now
    stop: StopRule | None  # a rule that had a say in the number of trials
    adaptive: bool = False  # an estimate chose the number of trials from earlier results

    @property
    def is_sequential(self) -> bool:
        """Whether its interval must hold at any number of trials."""
        return self.stop is not None or self.adaptive

    @property
    def task(self) -> Task:
        return self.stored.task

    @property
    def current(self) -> bool:
        return self.stored.current

    @cached_property
    def missing_trials(self) -> int:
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


def _wanted_by(request: Request, stored: StoredTask) -> list[grid.Span]:
    """The request's trials, up to the first checkpoint that meets its stop rule."""
    windows, rule = list(request.windows), request.stop
    if not rule:
        return windows
    ranges = stored.ranges.without_overlap(windows)
    checkpoints = rule.limits(windows[-1][1], stored.task.trials_per_key)
    limits = {point: (below, start) for point, below, start in checkpoints}
    covered = failures = 0
    for (first, end), more in zip(ranges.spans, ranges.failures, strict=True):
        if first != covered:
            break
        covered, failures = end, failures + int(more)
        if end in limits and not limits[end][0] <= failures < limits[end][1]:
            return [(0, end)]
    return windows


def _covers(spans: list[grid.Span], others: list[grid.Span]) -> bool:
    return grid.size(spans + others) == grid.size(spans)


def result_for(request: Request, stored: StoredTask) -> Result:
    """The answer to one request, whatever else is stored."""
    wanted = _wanted_by(request, stored)
    ranges = stored.ranges.without_overlap(wanted)
    return Result(
        stored=stored,
        study=request.study,
        label=request.label,
        ranges=ranges,
        planned=wanted,
        stop=request.stop,
        adaptive=request.adaptive,
    )


def result_of(stored: StoredTask) -> Result:
    """Every trial that some request wanted. Only those past all stop points are left out."""
    without_rule = [each for each in stored.requests if not each.stop]
    fixed = [span for each in without_rule if not each.adaptive for span in each.windows]
    adaptive = [span for each in without_rule if each.adaptive for span in each.windows]
    # Of the requests with one rule, that with the most trials wants all that the others want.
    by_size = sorted(stored.requests, key=lambda request: request.windows)
    longest = {each.stop: each for each in by_size if each.stop}
    reach = {rule: _wanted_by(each, stored) for rule, each in longest.items()}
    wanted = grid.union(itertools.chain(fixed, adaptive, *reach.values()))
    ranges = stored.ranges.without_overlap(wanted if reach else None)
    pieces = stored.pieces.values()
    planned = grid.union(span for each in pieces for span in _wanted_by(each, stored))

    # The number of trials was fixed only if finished runs of a fixed number hold all that a rule
    # or an estimate chose, and all that the latest request could have chosen.
    latest, last_trial = stored.request, int(ranges.end.max(initial=0))
    ends = [(rule, min(spans[-1][1], last_trial)) for rule, spans in reach.items()]
    if latest.stop:
        ends.append((latest.stop, latest.end_trial))
    finished = [span for span in fixed if (reach or adaptive) and _covers(ranges.spans, [span])]
    return Result(
        stored=stored,
        study=latest.study,
        label=latest.label,
        ranges=ranges,
        planned=planned,
        stop=next(
            (rule for rule, end in reversed(ends) if not _covers(finished, [(0, end)])), None
        ),
        adaptive=any(not _covers(finished, [(0, min(end, last_trial))]) for _, end in adaptive),
    )


def read_results(folders: Iterable[Folder]) -> list[Result]:
    return [result_of(stored) for stored in read_folders(folders)]
