"""Tail probabilities and quantiles of functions of two Beta variables, by quadrature."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, cached_property

import numpy as np
from scipy import optimize, special

from qcdfr._base.arrays import Array
from qcdfr._stats.bounds import beta_mass, beta_quantiles

# The grid of normal scores reaches this far, so smaller probabilities are not resolved.
SMALLEST_PROBABILITY = 1e-15
_LAST_SCORE = 9.0
_LOG_LIMIT = 700.0


@cache
def _scores(nodes: int) -> tuple[Array, Array]:
    scores = np.linspace(-_LAST_SCORE, _LAST_SCORE, nodes)
    weights = np.exp(-(scores**2) / 2)
    return scores, weights / weights.sum()


@dataclass(frozen=True)
class Beta:
    """With a = 0 it is the constant 0, and with b = 0 the constant 1."""

    a: float
    b: float
    nodes: int = 721

    @property
    def log_variance(self) -> float:
        if not self.a or not self.b:
            return 0.0
        return float(special.polygamma(1, self.a) - special.polygamma(1, self.a + self.b))

    @cached_property
    def values(self) -> Array:
        scores, _ = _scores(self.nodes)
        if not self.a or not self.b:
            return np.full(self.nodes, float(self.a > 0))
        tails = special.ndtr(-np.abs(scores))
        lower = beta_quantiles(self.a, self.b, tails[scores < 0], upper=False)
        upper = beta_quantiles(self.a, self.b, tails[scores >= 0], upper=True)
        return np.concatenate([lower, upper])

    def mean_of(self, at_values: Array) -> float:
        return float(at_values @ _scores(self.nodes)[1])

    def below(self, x: Array) -> Array:
        if not self.a or not self.b:
            return np.asarray(x >= float(self.a > 0), float)
        return beta_mass(self.a, self.b, np.clip(x, 0, 1))


def chance_below(limit: float, u: float, x: Beta, v: float, y: Beta) -> float:
    """P[u ln X - v ln Y <= limit], for independent X and Y and positive u and v."""

    def power(logarithm: Array) -> Array:
        return np.asarray(np.exp(np.minimum(logarithm, 1.0)))

    def logs(variable: Beta) -> Array:
        return np.asarray(np.log(np.maximum(variable.values, 1e-300)))

    # Averaging over the narrower of the two keeps the integrand smooth.
    if v**2 * y.log_variance <= u**2 * x.log_variance:
        return y.mean_of(x.below(power((limit + v * logs(y)) / u)))
    return x.mean_of(1 - y.below(power((u * logs(x) - limit) / v)))


def solve(rising: Callable[[float], float], level: float, *, near: float = 0.0) -> float:
    """Where a rising function reaches a level; infinite if it is on one side throughout."""
    reach, limit = 1.0, _LOG_LIMIT + 1000 * abs(near)
    while rising(near - reach) > level or rising(near + reach) < level:
        reach *= 4
        if reach > 4 * limit:
            return -math.inf if rising(near) > level else math.inf
    return float(
        optimize.brentq(lambda x: rising(x) - level, near - reach, near + reach, xtol=1e-9)
    )
