"""Tests of two failure rates, each with the interval for their ratio that agrees with it."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy import special

from qcdfr._stats.beta import SMALLEST_PROBABILITY, Beta, chance_below, solve

POWER = 0.8
# The integrand of the paired interval is nearly a step when one decoder never fails alone.
_PAIRED_NODES = 2881


@dataclass(frozen=True)
class Ratio:
    """The first rate over the second."""

    method: str
    p_value: float
    low: float
    high: float


@dataclass(frozen=True)
class PairCounts:
    """Of the same trials: those that both decoders fail, and those that only one does."""

    trials: int
    both: int
    only_first: int
    only_second: int


_Tail = Callable[[float], float]


def _from_tails(method: str, forward: _Tail | None, backward: _Tail | None, alpha: float) -> Ratio:
    """A tail is the one-sided p-value of a log ratio; None if its numerator never failed."""
    tails = (forward, backward)
    low, inverse = (math.exp(solve(tail, alpha / 2)) if tail else 0.0 for tail in tails)
    p_value = 2 * min(tail(0.0) if tail else 1.0 for tail in tails)
    high = 1 / inverse if inverse else math.inf
    return Ratio(method, min(max(p_value, SMALLEST_PROBABILITY), 1.0), low, high)


def unpaired(first: tuple[float, float], second: tuple[float, float], alpha: float) -> Ratio:
    """Of (failures, trials): Fisher's central test, and the melded Clopper-Pearson interval."""

    def tail(top: tuple[float, float], bottom: tuple[float, float]) -> _Tail | None:
        least = Beta(top[0], top[1] - top[0] + 1)
        most = Beta(bottom[0] + 1, bottom[1] - bottom[0])
        return (lambda limit: chance_below(limit, 1, least, 1, most)) if top[0] else None

    return _from_tails("fisher", tail(first, second), tail(second, first), alpha)


# Among trials that either decoder fails, let `split` be the share that only one fails, and `lean`
# the first decoder's share of those. The ratio depends on nothing else.
def _paired_ratio(split: float, lean: float) -> float:
    return (1 - split * (1 - lean)) / (1 - split * lean) if split * lean < 1 else math.inf


def paired(counts: PairCounts, alpha: float) -> Ratio:
    """McNemar's exact test, and the interval melded from those of `split` and `lean`."""
    discordant = counts.only_first + counts.only_second
    least_split = Beta(discordant, counts.both + 1, _PAIRED_NODES)
    most_split = Beta(discordant + 1, counts.both, _PAIRED_NODES)

    def tail(top: int, bottom: int) -> _Tail | None:
        lean = Beta(top, bottom + 1)

        def chance(limit: float) -> float:
            split = least_split if limit > 0 else most_split
            shares = np.maximum(split.values, 1e-300)
            return split.mean_of(lean.below(0.5 + math.tanh(limit / 2) * (1 / shares - 0.5)))

        return chance if top + counts.both else None

    one, other = counts.only_first, counts.only_second
    return _from_tails("mcnemar", tail(one, other), tail(other, one), alpha)


def from_intervals(
    method: str, interval: Callable[[float], tuple[float, float]], alpha: float
) -> Ratio:
    """Adds the p-value: the least alpha at which the interval leaves out 1."""
    rejected, kept = 0.0, math.log(1e-12)
    for _ in range(16):
        middle = (rejected + kept) / 2
        low, high = interval(math.exp(middle))
        rejected, kept = (rejected, middle) if low <= 1 <= high else (middle, kept)
    low, high = interval(alpha)
    return Ratio(method=method, p_value=math.exp(rejected), low=low, high=high)


def _lowest_share(hits: int, total: int, alpha: float) -> float:
    """The lower end of a confidence sequence whose mixture, being uniform, favours no side."""
    if not hits:
        return 0.0
    mixture = float(special.betaln(hits + 1, total - hits + 1))

    def fit(logarithm: float) -> float:
        logarithm = min(logarithm, math.log(hits / total))
        return hits * logarithm + float(special.xlog1py(total - hits, -math.exp(logarithm)))

    return math.exp(solve(fit, mixture + math.log(alpha)))


def paired_sequential(counts: PairCounts, alpha: float) -> Ratio:
    """Valid wherever a stop rule ended the common trials."""
    discordant = counts.only_first + counts.only_second

    def ends(hits: int, others: int, level: float) -> tuple[float, float]:
        total = hits + others
        return _lowest_share(hits, total, level), 1 - _lowest_share(others, total, level)

    def interval(level: float) -> tuple[float, float]:
        corners = [
            _paired_ratio(split, lean)
            for split in ends(discordant, counts.both, level / 2)
            for lean in ends(counts.only_first, counts.only_second, level / 2)
        ]
        return min(corners), max(corners)

    return from_intervals("paired-sequence", interval, alpha)


def trials_to_tell_apart(gap: float, null_spread: float, spread: float, score: float) -> float:
    """The normal approximation with a continuity correction; spreads are those of one trial."""
    plain = ((score * null_spread + float(special.ndtri(POWER)) * spread) / gap) ** 2
    return plain + 2 / gap
