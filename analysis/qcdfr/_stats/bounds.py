"""Confidence bounds on a failure rate."""

import math
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import lru_cache, partial

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy import special

from qcdfr._base.reading import MAX_TRIALS, read_confidence, read_integer
from qcdfr._stats.rate import Clustering, Rate, Tally

DEFAULT_CONFIDENCE = 0.95
# With fewer, the spread of failures between keys cannot be estimated.
FEWEST_FAILING_KEYS = 10
_CHI_SQUARE_BELOW = 20
# The confidence sequence mixes over rates drawn from Beta(this, 1). So small a shape spreads the
# weight over many orders of magnitude.
_MIXTURE_SHAPE = 0.05


@dataclass(frozen=True)
class KeyCounts:
    """Sums over keys, of each key's number of trials (size) and of failures."""

    keys: int
    failing_keys: int
    size_squares: int
    size_times_failures: int
    failure_squares: int


@dataclass(frozen=True)
class Interval:
    low: float
    high: float
    upper: float  # one-sided


def beta_mass(a: float, b: float, x: ArrayLike, *, upper: bool = False) -> NDArray[np.float64]:
    """The mass of Beta(a, b) below x, or above it."""
    mass = np.asarray((special.betaincc if upper else special.betainc)(a, b, x))
    if not np.isnan(mass).any():
        return mass
    # SciPy gives up near the mean once a and b are about 10^16. The law is then normal to 10^-8.
    mean = a / (a + b)
    score = (np.asarray(x) - mean) / math.sqrt(mean * (1 - mean) / (a + b))
    return np.where(np.isnan(mass), special.ndtr(-score if upper else score), mass)


def beta_quantiles(a: float, b: float, tails: ArrayLike, *, upper: bool) -> NDArray[np.float64]:
    """The points of Beta(a, b) that have the masses `tails` above them, or below them."""
    mass = partial(beta_mass, upper=upper)
    wanted = np.atleast_1d(np.asarray(tails, float))
    points = np.asarray((special.betainccinv if upper else special.betaincinv)(a, b, wanted))
    # SciPy's inverse can be far off, as for a = 1000 and b >= 10^8. The function itself is sound.
    wrong = ~(abs(mass(a, b, points) - wanted) <= 1e-7 * wanted)
    if wrong.any():
        low, high = np.full(wrong.sum(), 1e-300), np.ones(wrong.sum())
        for _ in range(64):
            middle = np.sqrt(low) * np.sqrt(high)
            too_low = (mass(a, b, middle) > wanted[wrong]) == upper
            low, high = np.where(too_low, middle, low), np.where(too_low, high, middle)
        points[wrong] = high if upper else low
    return points


def _upper_limit(failures: float, trials: float, tail: float) -> float:
    if failures >= trials:
        return 1.0
    return float(beta_quantiles(failures + 1, trials - failures, tail, upper=True)[0])


def clopper_pearson(failures: float, trials: float, confidence: float) -> Interval:
    alpha = 1 - confidence
    low = 0.0
    if failures:
        [low] = beta_quantiles(failures, trials - failures + 1, alpha / 2, upper=False)
    high, upper = (_upper_limit(failures, trials, tail) for tail in (alpha / 2, alpha))
    return Interval(low=float(low), high=high, upper=upper)


def classic_bound(failures: int, trials: int, confidence: float) -> tuple[float, str]:
    """Drucker and Gueron's Appendix D."""
    alpha = 1 - confidence
    if not trials:
        return 1.0, "rule-of-three"
    if failures == 0:
        three = 3 if confidence == DEFAULT_CONFIDENCE else -math.log(alpha)
        return min(three / trials, 1.0), "rule-of-three"
    if failures < _CHI_SQUARE_BELOW:
        return min(float(special.chdtri(2 * failures, alpha / 2)) / (2 * trials), 1.0), "chi-square"
    rate = failures / trials
    spread = -float(special.ndtri(alpha / 2)) * math.sqrt(rate * (1 - rate) / trials)
    return min(rate + spread, 1.0), "gaussian"


def is_ruled_out(
    rate: ArrayLike, failures: ArrayLike, trials: ArrayLike, confidence: float
) -> NDArray[np.bool_]:
    """Whether the beta-binomial mixture martingale excludes a rate; valid at any stopping time."""
    k, n, p = (np.asarray(value, float) for value in (failures, trials, rate))
    mixture = special.betaln(k + _MIXTURE_SHAPE, n - k + 1) + math.log(_MIXTURE_SHAPE)
    likelihood = special.xlogy(k, p) + special.xlog1py(n - k, -p)
    return np.asarray(mixture - likelihood >= -math.log1p(-confidence))


def confidence_sequence(failures: float, trials: float, confidence: float) -> Interval:
    def edge(outside: float) -> float:
        if not is_ruled_out(outside, failures, trials, confidence):
            return float(round(outside))
        inside = max(failures / trials, tiny)
        for _ in range(64):
            middle = math.sqrt(inside) * math.sqrt(outside)
            if is_ruled_out(middle, failures, trials, confidence):
                outside = middle
            else:
                inside = middle
        return outside

    tiny = 1e-300
    high = edge(1.0)
    return Interval(edge(tiny), high, high)


def design_effect(failures: int, trials: int, by_key: KeyCounts) -> float:
    """The variance of the rate between keys, over the binomial variance."""
    if failures in (0, trials):
        return trials / by_key.keys
    rate = Fraction(failures, trials)
    squares = (
        by_key.failure_squares
        - 2 * rate * by_key.size_times_failures
        + rate**2 * by_key.size_squares
    )
    return float(squares * by_key.keys / (by_key.keys - 1) / (trials * rate * (1 - rate)))


# With a row for every cap, thousands of rows can have the same counts.
@lru_cache(maxsize=1024)
def counted_rate(
    failures: int,
    trials: int,
    confidence: float = DEFAULT_CONFIDENCE,
    *,
    by_key: KeyCounts | None = None,
    sequential: bool = False,
) -> Rate:
    """The rate of counted failures. `sequential` means that a stop rule chose `trials`."""
    method = confidence_sequence if sequential else clopper_pearson
    name = "confidence-sequence" if sequential else "clopper-pearson"
    interval = method(failures, trials, confidence)
    clustering = None
    if by_key and trials:
        # A key that fails at all fails in at least one of its trials, and in at most all.
        over_keys = method(by_key.failing_keys, by_key.keys, confidence)
        effect = None
        if by_key.failing_keys < FEWEST_FAILING_KEYS:
            name = "over-keys"
            low = over_keys.low * by_key.keys / trials
            interval = Interval(low, over_keys.high, over_keys.upper)
        else:
            name = "cluster-robust-sequence" if sequential else "cluster-robust"
            effect = design_effect(failures, trials, by_key)
            # Korn and Graubard: shrink the counts by the design effect, and for its uncertainty.
            tail = (1 - confidence) / 2
            student = special.stdtrit(by_key.failing_keys - 1, tail) / special.ndtri(tail)
            shrink = max(effect, 1.0) * float(student) ** 2
            interval = method(failures / shrink, trials / shrink, confidence)
        clustering = Clustering(by_key.keys, by_key.failing_keys, effect, over_keys.upper)
    exact = _upper_limit(failures, trials, 1 - confidence)
    classic, classic_method = classic_bound(failures, trials, confidence)
    counts = Tally(
        trials=trials,
        failures=failures,
        upper_exact=exact,
        upper_classic=classic,
        classic_method=classic_method,
        clustering=clustering,
    )
    value = failures / trials if trials else None
    return Rate(
        "count", name, value, interval.low, interval.high, interval.upper, confidence, counts
    )


def _hoeffding_limit(total: float, count: float, tail: float) -> float:
    """On the common mean of so many independent values between 0 and 1 that have this sum."""
    low, high = (mean := total / count), 1.0
    for _ in range(100):
        middle = (low + high) / 2
        divergence = special.rel_entr(mean, middle) + special.rel_entr(1 - mean, 1 - middle)
        low, high = (low, middle) if count * divergence > -math.log(tail) else (middle, high)
    return high


def rate_from_totals(
    failures: int, trials: int, trials_per_key: int, confidence: float, sequential: bool
) -> Rate:
    """For totals that do not say how many keys failed. The keys' own rates are independent."""
    rate = counted_rate(failures, trials, confidence, sequential=sequential)
    if trials_per_key == 1:
        return rate
    method = confidence_sequence if sequential else clopper_pearson
    keys = -(-trials // trials_per_key)
    low = method(-(-failures // trials_per_key), keys, confidence).low * keys / trials
    in_keys, alpha = (failures / trials_per_key, trials / trials_per_key), 1 - confidence
    if sequential:  # its martingale is convex in each value, so that it serves them too
        high = upper = confidence_sequence(*in_keys, confidence).high
    else:
        high, upper = (_hoeffding_limit(*in_keys, tail) for tail in (alpha / 2, alpha))
    return replace(rate, method="over-keys", low=low, high=high, upper=upper)


def read_counts(failures: object, trials: object) -> tuple[int, int]:
    total = read_integer(trials, 1, MAX_TRIALS, "trials")
    return (read_integer(failures, 0, total, "failures", high_is="the trials"), total)


def given_rate(failures: object, trials: object, confidence: object) -> Rate:
    """The rate of counts that the user typed."""
    return counted_rate(*read_counts(failures, trials), read_confidence(confidence))
