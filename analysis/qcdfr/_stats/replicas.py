"""What independent, nonnegative and heavy-tailed estimates say about their common mean."""

import bisect
import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar

import numpy as np
from numpy.typing import ArrayLike
from scipy import special

# The shares of its wealth that the bettor of `lower_bound` stakes; it splits its money among them.
_STAKES = 0.999 * 0.5 ** np.arange(8)
# The bound is sought among these many values of its logarithm, this far apart.
_GRID, _STEP = 2**20, 2**-13


@dataclass(frozen=True)
class Mean:
    value: float
    low: float  # 0 if the replicas are too few to say
    high: float  # and 1
    effective_count: float  # that many equal replicas would spread the mean as evenly

    UNKNOWN: ClassVar["Mean"]

    @property
    def has_interval(self) -> bool:
        return self.low > 0 or self.high < 1


Mean.UNKNOWN = Mean(0.0, 0.0, 1.0, 0.0)


def summed_means(series: Sequence[ArrayLike], confidence: float) -> Mean:
    """The sum of the means of independent series of replicas, with an approximate interval."""
    parts = [np.asarray(each, float) / np.size(each) for each in series]
    value = float(sum(part.sum() for part in parts))
    if not value:
        return Mean.UNKNOWN
    parts = [part / value for part in parts]  # their squares could underflow
    effective = 1 / float(sum(np.sum(part**2) for part in parts))
    largest = float(max(part.max() for part in parts))
    if any(len(part) == 1 and part[0] > 1 / 2 for part in parts):
        return Mean(value, 0.0, 1.0, effective)
    # A lone replica may be off by its own size, and equal ones may yet be joined by a zero.
    variances = (len(part) * part.var(ddof=1) if len(part) > 1 else part[0] ** 2 for part in parts)
    error = max(math.sqrt(sum(variances)), largest / 2)
    skew = float(sum(np.sum((part - part.mean()) ** 3) for part in parts)) / error**3
    quantile = float(special.stdtrit(max(effective - 1, 1), (1 + confidence) / 2))
    factor = math.exp(min(quantile * error, 700))
    # A sample that lacks the rare large replicas has both a low mean and a low variance. Hall's
    # transformation (1992) lengthens the upper arm by what the sample's skewness shows of that.
    arm = 3 / skew * (1 - math.cbrt(1 - skew * (quantile + skew / 6))) if skew > 1e-6 else quantile
    # That is still too short for heavy tails, so the sample may also lack one more of its largest.
    high = max(factor, 1 + arm * error) + largest
    return Mean(value, value / factor, min(value * high, 1.0), effective)


def lower_bound(indices: ArrayLike, values: ArrayLike, confidence: float) -> float:
    """A bound that holds for any law of the replicas, and whenever their number was chosen.

    A bettor stakes on each replica in turn that it exceeds m. If the mean is at most m, his wealth
    ever grows 1 / (1 - confidence)-fold with probability at most 1 - confidence (Ville's
    inequality). The bound is the largest m at which it does. A missing index counts as a zero.
    """
    largest = float(np.max(values, initial=0))
    if not largest:
        return 0.0
    shares = np.asarray(values, float)[:, None] / largest
    missing_before = (np.asarray(indices) - np.arange(len(shares)))[:, None]

    def log_surplus(log_bound: float) -> float:
        gains = np.log1p(_STAKES * (shares * math.exp(-log_bound) - 1))
        wealth = gains.cumsum(axis=0) + missing_before * np.log1p(-_STAKES)
        best = special.logsumexp(wealth, axis=1, b=1 / len(_STAKES)).max()
        return float(best) + math.log1p(-confidence)

    # SciPy's root finders would add a quarter of a second to the start of every report.
    steps = bisect.bisect_left(range(_GRID), True, key=lambda i: log_surplus(-i * _STEP) > 0)
    return largest * math.exp(-steps * _STEP) if steps < _GRID else 0.0
