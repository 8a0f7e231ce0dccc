"""Whether our counts and a paper's can come from one decoder."""

import math
from dataclasses import dataclass

from scipy import special

from qcdfr._papers.figures import Count
from qcdfr._stats import ratios
from qcdfr._stats.bounds import FEWEST_FAILING_KEYS, design_effect
from qcdfr._store.results import Counts, Result

AGREES, DIFFERS, TOO_FEW = "agrees", "differs", "too few trials to tell"
# Low enough that a page of a hundred rows seldom has a false alarm.
LEVEL = 0.001
CLOSE_ENOUGH_RATIO = 2
_ALPHA = 0.05
# Fewer may lack the rare weak keys that the other side drew, and so understate its variance.
FEWEST_KEYS = 500


@dataclass(frozen=True)
class Verdict:
    word: str
    p_value: float | None = None


def overdispersion(result: Result, cap: int) -> float | None:
    """The variance over the binomial one; None if too few keys were run to estimate it."""
    if result.task.trials_per_key == 1:
        return 1.0
    if result.ranges.trials < FEWEST_KEYS * result.task.trials_per_key:
        return None
    # Where too few keys fail, the nearest cap with enough of them stands in.
    caps = sorted(range(1, result.task.max_iterations + 1), key=lambda other: abs(other - cap))
    for counts in map(result.counts, caps):
        assert counts.by_key
        if min(counts.by_key.failing_keys, counts.trials - counts.failures) >= FEWEST_FAILING_KEYS:
            return max(design_effect(counts.failures, counts.trials, counts.by_key), 1.0)
    return None


def judge_failures(
    failures: int, trials: int, published: Count, published_trials: int, widening: float | None
) -> Verdict:
    """The paper shared its keys as we do, so `widening` applies to both sides."""
    if widening is None:
        return Verdict(TOO_FEW)
    theirs = min(max(failures * published_trials / trials, published.low), published.high)
    sides = [(float(failures), trials), (theirs, published_trials)]
    # Any two rates near 1 have a ratio near 1, so there the successes are compared.
    if 2 * theirs > published_trials:
        sides = [(total - count, total) for count, total in sides]
    ours, paper = ((count / widening, total / widening) for count, total in sides)
    ratio = ratios.unpaired(ours, paper, _ALPHA)
    if ratio.p_value < LEVEL:
        return Verdict(DIFFERS, ratio.p_value)
    is_close = ratio.low >= 1 / CLOSE_ENOUGH_RATIO and ratio.high <= CLOSE_ENOUGH_RATIO
    return Verdict(AGREES if is_close or trials >= published_trials else TOO_FEW, ratio.p_value)


def mean_and_error(counts: Counts) -> tuple[float, float]:
    """Of the successes' iterations, with the standard error for independent trials."""
    successes = counts.trials - counts.failures
    if successes < 2:
        return math.nan, math.inf
    mean = sum(i * n for i, n in counts.histogram.items()) / successes
    squares = sum((i - mean) ** 2 * n for i, n in counts.histogram.items())
    return mean, math.sqrt(squares / (successes - 1) / successes)


def judge_mean(mean: float, error: float, rounded: int) -> Verdict:
    outside = abs(mean - rounded) - 0.5
    margin = -float(special.ndtri(LEVEL / 2)) * error
    return Verdict(DIFFERS if outside > margin else AGREES if -outside >= margin else TOO_FEW)
