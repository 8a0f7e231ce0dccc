"""Whether the fresh figures show that a search's winner is better than the user's decoder."""

import math
from collections.abc import Sequence

import numpy as np

from qcdfr._methods.compare import Comparison
from qcdfr._methods.targets import CapAnswer, histogram_of
from qcdfr._methods.tune.goals import Goal
from qcdfr._report.records import Row

# An estimate that has not converged errs low. It is allowed so many bits, or this share of its own.
_FEWEST_BITS_ALLOWED, _SHARE_ALLOWED = 4, 1 / 16
_STANDARD_ERRORS = 2


def is_far_below(row: Row, rate: float | None) -> bool:
    """Whether an estimate lies below that rate by more than it may yet rise."""
    estimate = row.estimate
    if not (estimate and estimate.mean.low and estimate.parts):
        return False
    if not all(part.is_examined for part in estimate.parts):
        return False
    high = math.log2(estimate.mean.high)
    allowed = max(_FEWEST_BITS_ALLOWED, -_SHARE_ALLOWED * high)
    return 2 ** (high + allowed) < (rate or 0)


def _fails_less(start: Row, winner: Row, comparison: Comparison) -> bool:
    is_lower = comparison.ratio_high is not None and comparison.ratio_high < 1
    return (comparison.different and is_lower) or is_far_below(winner, start.dfr.at_least)


def _iterations(row: Row) -> tuple[float, float]:
    """Their mean over the plain trials that decode, and its variance."""
    histogram = histogram_of(row) or {0: 1}
    values, trials = np.array(list(histogram)), np.array(list(histogram.values()))
    mean = np.average(values, weights=trials)
    return float(mean), float(np.average((values - mean) ** 2, weights=trials) / trials.sum())


def is_shown_better(
    goal: Goal, rows: Sequence[Row], comparison: Comparison, caps: Sequence[CapAnswer]
) -> bool:
    """`rows` and `caps` are those of the start, and then of the winner."""
    start, winner = rows
    suffice = [each.suffices or is_far_below(each.row, each.target) for each in caps]
    start_suffices, winner_suffices = suffice or [False, False]
    if not start_suffices:
        misses = bool(caps) and caps[0].verdict in ("misses", "doubtful")
        is_cheaper = goal.minimize == "cap" and (winner.cap or 0) < (start.cap or 0)
        is_safe = winner_suffices and (misses or is_cheaper)
        return is_safe or _fails_less(start, winner, comparison)
    if not winner_suffices:
        return False
    if goal.minimize == "cap":
        return (caps[1].row.cap or 0) < (caps[0].row.cap or 0)
    (before, one), (after, other) = _iterations(start), _iterations(winner)
    return before - after > _STANDARD_ERRORS * math.sqrt(one + other)
