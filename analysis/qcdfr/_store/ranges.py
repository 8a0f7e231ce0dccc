"""One task's ranges of trials with their outcomes, combined so that no trial counts twice."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from qcdfr._base.arrays import Array
from qcdfr._base.grid import Span, cell_end

RECORDED_FAILURES = 10_000
COUNTED = ["successes", "miscorrected", "squares_drop", "keys_cleared"]
OUTCOME = np.dtype([(name, "<u8") for name in ["range", "iterations", *COUNTED]])


def sum_by(groups: Array, values: Array, length: int) -> Array:
    """Sums by index, in integers. np.bincount would round, since it uses floating point."""
    sums = np.zeros(length, np.uint64)
    np.add.at(sums, groups.astype(np.intp), values)
    return sums


@dataclass(frozen=True)
class Ranges:
    first: Array
    end: Array
    outcomes: Array  # by range, then iterations; `range` indexes `first` and `end`
    recorded: Array  # failing trials, sorted

    @classmethod
    def joined(cls, parts: Sequence["Ranges"]) -> "Ranges":
        outcomes = np.concatenate([part.outcomes for part in parts])
        offsets = np.cumsum([0] + [len(part.first) for part in parts[:-1]], dtype=np.uint64)
        outcomes["range"] += np.repeat(offsets, [len(part.outcomes) for part in parts])
        return cls(
            np.concatenate([part.first for part in parts]),
            np.concatenate([part.end for part in parts]),
            outcomes,
            np.unique(np.concatenate([part.recorded for part in parts])),
        )

    @property
    def spans(self) -> list[Span]:
        return list(zip(self.first.tolist(), self.end.tolist(), strict=True))

    @property
    def trials(self) -> int:
        return int((self.end - self.first).sum())

    def per_range(self, values: Array) -> Array:
        return sum_by(self.outcomes["range"], values, len(self.first))

    @property
    def failures(self) -> Array:
        """The failures in each range, at the decoder's own cap."""
        successes = self.per_range(self.outcomes["successes"]).astype(np.int64)
        return np.asarray(self.end - self.first - successes)

    @property
    def lists_its_failures(self) -> bool:
        return len(self.recorded) == min(int(self.failures.sum()), RECORDED_FAILURES)

    def holds(self, trials: Array) -> Array:
        """Needs sorted ranges without overlap."""
        begun = np.searchsorted(self.first, trials, side="right")
        return np.asarray(begun > np.searchsorted(self.end, trials, side="right"))

    def regrouped(self, group: Array, first: Array, end: Array) -> "Ranges":
        """Adds range i into new range `group[i]`, or drops it if that is negative."""
        target = group[self.outcomes["range"].astype(np.intp)]
        rows, target = self.outcomes[target >= 0], target[target >= 0]
        width = int(rows["iterations"].max(initial=0)) + 1
        keys, row_group = np.unique(
            target * width + rows["iterations"].astype(np.int64), return_inverse=True
        )
        outcomes = np.zeros(len(keys), OUTCOME)
        outcomes["range"], outcomes["iterations"] = np.divmod(keys, width)
        for name in COUNTED:
            outcomes[name] = sum_by(row_group, rows[name], len(keys))
        return Ranges(first, end, outcomes, self.recorded)

    def taken(self, indices: Array) -> "Ranges":
        """Those ranges, which must be in order and without overlap."""
        group = np.full(len(self.first), -1)
        group[indices] = np.arange(len(indices))
        kept = self.regrouped(group, self.first[indices], self.end[indices])
        recorded = self.recorded[kept.holds(self.recorded)][:RECORDED_FAILURES]
        return Ranges(kept.first, kept.end, kept.outcomes, recorded)

    def first_contradiction(self) -> Span | None:
        """A range that is stored twice, with different counts."""
        rows = self.outcomes
        weight = (rows["iterations"] + np.uint64(1)) * np.uint64(0x9E3779B97F4A7C15)
        weight ^= weight >> np.uint64(29)
        marks = np.stack([self.per_range(rows[name] * weight) for name in COUNTED], axis=1)
        order = np.lexsort((self.first, self.end))
        same_span = (np.diff(self.first[order]) == 0) & (np.diff(self.end[order]) == 0)
        differing = order[1:][same_span & np.diff(marks[order], axis=0).any(axis=1)]
        return self.spans[differing[0]] if len(differing) else None

    def without_overlap(self, windows: Sequence[Span] | None = None) -> "Ranges":
        """The ranges, inside `windows` if given, that cover most trials. None can be split."""
        inside = np.full(len(self.first), windows is None)
        for first, end in windows or []:
            inside |= (self.first >= first) & (self.end <= end)
        order = np.lexsort((self.first, self.end))
        order = order[inside[order]]
        is_new = np.diff(self.first[order], prepend=-1) | np.diff(self.end[order], prepend=-1)
        order = order[is_new != 0]
        if np.any(self.first[order][1:] < self.end[order][:-1]):
            order = order[_best_cover(self.first[order], self.end[order])]
        return self.taken(order)

    def coalesced(self, trials_per_key: int) -> "Ranges":
        """Joins adjacent ranges within a cell of the grid, unless one holds only part of a key."""
        joined: list[list[int]] = []
        group, limit = [], 0
        for first, end in self.spans:
            if joined and first == joined[-1][1] and end <= limit and end % trials_per_key == 0:
                joined[-1][1] = end
            else:
                joined.append([first, end])
                limit = cell_end(first, trials_per_key)
            group.append(len(joined) - 1)
        firsts, ends = np.array(joined, np.int64).reshape(-1, 2).T
        return self.regrouped(np.array(group, np.int64), firsts, ends)


def _best_cover(first: Array, end: Array) -> list[int]:
    """Weighted interval scheduling, on ranges sorted by their ends."""
    before = np.searchsorted(end, first, side="right").tolist()
    best = [0]
    for earlier, trials in zip(before, (end - first).tolist(), strict=True):
        best.append(max(best[-1], best[earlier] + trials))
    chosen, count = [], len(first)
    while count:
        if best[count] == best[count - 1]:
            count -= 1
        else:
            chosen.append(count - 1)
            count = before[count - 1]
    return chosen[::-1]
