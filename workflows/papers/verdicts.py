"""Whether our counts and a paper's can come from one decoder."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import qcdfr
from page_parts import Row
from published import Count
from scipy import special

AGREES, DIFFERS, TOO_FEW = "agrees", "differs", "too few trials to tell"
# Low enough that a page of a hundred rows seldom has a false alarm.
LEVEL = 0.001
CLOSE_ENOUGH_RATIO = 2
_FEWEST_FAILING_KEYS = 10
# Fewer may lack the rare weak keys that the other side drew, and so understate its variance.
FEWEST_KEYS = 500


@dataclass(frozen=True)
class Verdict:
    word: str
    p_value: float | None = None


def overdispersion(by_cap: Sequence[Row], cap: int) -> float | None:
    """The variance over the binomial one; None if too few keys were run to measure it."""
    if by_cap[0]["trials_per_key"] == 1:
        return 1.0
    if by_cap[0]["key_count"] < FEWEST_KEYS:
        return None
    # Where too few keys fail, the nearest cap with enough of them stands in.
    for row in sorted(by_cap, key=lambda row: abs(row["cap"] - cap)):
        if min(row["failing_keys"], row["trials"] - row["failures"]) >= _FEWEST_FAILING_KEYS:
            return max(float(row["design_effect"]), 1.0)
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
    effective = [f"{round(count / widening)}/{round(total / widening)}" for count, total in sides]
    [test] = qcdfr.compare(counts=effective).to_dict("records")
    if test["p_value"] < LEVEL:
        return Verdict(DIFFERS, test["p_value"])
    low, high = test["ratio_low"], test["ratio_high"] or math.inf
    is_close = low >= 1 / CLOSE_ENOUGH_RATIO and high <= CLOSE_ENOUGH_RATIO
    return Verdict(AGREES if is_close or trials >= published_trials else TOO_FEW, test["p_value"])


def mean_and_error(row: Row) -> tuple[float, float]:
    """Of the successes' iterations, with the standard error for independent trials."""
    successes, mean = row["trials"] - row["failures"], row["mean_iterations"]
    if successes < 2:
        return math.nan, math.inf
    squares = sum((int(i) - mean) ** 2 * n for i, n in row["histogram"].items())
    return mean, math.sqrt(squares / (successes - 1) / successes)


def judge_mean(mean: float, error: float, rounded: int) -> Verdict:
    outside = abs(mean - rounded) - 0.5
    margin = -float(special.ndtri(LEVEL / 2)) * error
    return Verdict(DIFFERS if outside > margin else AGREES if -outside >= margin else TOO_FEW)
