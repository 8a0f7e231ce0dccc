"""Finds which of their common trials two decoders both fail, rerunning only what it must."""

from dataclasses import dataclass, field, replace

import numpy as np

from qcdfr._base import grid
from qcdfr._base.arrays import Array
from qcdfr._base.errors import RunError
from qcdfr._base.grid import Span
from qcdfr._runs.progress import warn
from qcdfr._runs.recount import recount, runnable
from qcdfr._runs.resources import Resources
from qcdfr._stats.ratios import PairCounts
from qcdfr._store.ranges import RECORDED_FAILURES
from qcdfr._store.results import Result

_ANNOUNCED_FROM_TRIALS = 100_000


class RerunNeededError(Exception):
    """The recorded failures do not suffice, and rerunning was forbidden."""


def overlap(one: list[Span], other: list[Span]) -> list[Span]:
    one, other = grid.union(one), grid.union(other)
    common, i, j = [], 0, 0
    while i < len(one) and j < len(other):
        first, end = max(one[i][0], other[j][0]), min(one[i][1], other[j][1])
        if first < end:
            common.append((first, end))
        i, j = (i + 1, j) if one[i][1] <= other[j][1] else (i, j + 1)
    return common


def _inside(trials: Array, spans: list[Span]) -> Array:
    edges = np.array(grid.union(spans), np.int64).ravel()
    return np.asarray(np.searchsorted(edges, trials, side="right") % 2 == 1)


@dataclass
class FailingTrials:
    """The trials that one task fails at one cap. Without `resources`, nothing is rerun."""

    result: Result
    cap: int
    resources: Resources | None
    purpose: str = "pair its failures; --no-rerun gives a weaker test at once"
    _unknown: list[Span] = field(init=False)
    _known: Array = field(init=False)
    _by_range: Array = field(init=False)

    def __post_init__(self) -> None:
        ranges = self.result.ranges
        rows = ranges.outcomes
        successes = ranges.per_range(rows["successes"] * (rows["iterations"] <= self.cap))
        self._by_range = ranges.end - ranges.first - successes.astype(np.int64)
        listed = np.diff(np.searchsorted(ranges.recorded, [ranges.first, ranges.end]), axis=0)[0]
        # A recorded failure fails at every cap. So if a range records as many failures as it has at
        # this cap, those are all of them.
        short = listed < self._by_range
        self._unknown = grid.union(span for span, s in zip(ranges.spans, short, strict=True) if s)
        self._known = ranges.recorded

    def _rerun(self, spans: list[Span]) -> None:
        if not self.resources:
            raise RerunNeededError
        task = runnable(self.result.stored, self.resources)
        task = replace(task, decoder=task.decoder | {"max_iterations": self.cap})
        if (total := grid.size(spans)) >= _ANNOUNCED_FROM_TRIALS:
            warn(f"rerunning {total:,} trials of {self.result.label!r} to {self.purpose}")
        # A run records only so many failures, so it goes in batches that should have fewer.
        rate = int(self._by_range.sum()) / self.result.ranges.trials
        batch = max(int(0.9 * RECORDED_FAILURES / rate), RECORDED_FAILURES)
        found, left = [self._known], spans
        while left:
            end = left[-1][1] if grid.size(left) <= batch else left[0][0] + batch
            windows = overlap(left, [(0, end)])
            failed = recount([(task, windows)], self.resources)[task.id].ranges.recorded
            found.append(failed[:RECORDED_FAILURES])
            if len(failed) >= RECORDED_FAILURES:
                end = int(found[-1][-1]) + 1
            left = overlap(left, [(end, left[-1][1])])
        self._known = np.unique(np.concatenate(found))
        self._unknown = grid.difference(self._unknown, spans)

    def within(self, spans: list[Span]) -> Array:
        if missing := overlap(self._unknown, spans):
            self._rerun(missing)
        return np.asarray(self._known[_inside(self._known, spans)])

    def count(self, spans: list[Span]) -> int:
        """From the stored counts, but for ranges that the spans cut."""
        ranges = self.result.ranges
        starts, ends = np.array(spans, np.int64).T
        at = np.maximum(np.searchsorted(starts, ranges.first, side="right") - 1, 0)
        whole = (starts[at] <= ranges.first) & (ranges.end <= ends[at])
        cut = [span for span, is_whole in zip(ranges.spans, whole, strict=True) if not is_whole]
        return int(self._by_range[whole].sum()) + len(self.within(overlap(cut, spans)))


def pair_counts(first: FailingTrials, second: FailingTrials, common: list[Span]) -> PairCounts:
    totals = first.count(common), second.count(common)
    rarer, other = (first, second) if totals[0] <= totals[1] else (second, first)
    failed = rarer.within(common)
    if len(failed) != min(totals):
        raise RunError("rerunning gives other failures than were stored; run `qcdfr verify`")
    few = len(failed) <= RECORDED_FAILURES
    also = other.within([(trial, trial + 1) for trial in failed.tolist()] if few else common)
    both = len(np.intersect1d(failed, also))
    return PairCounts(grid.size(common), both, totals[0] - both, totals[1] - both)
