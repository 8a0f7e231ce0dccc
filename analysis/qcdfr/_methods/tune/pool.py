"""A few hard trials, weighted so that they stand in for all that were screened.

This is priority sampling. A trial's `share` is the part of its batch that was at least as hard, and
its key is that times a uniform number. Given the key k that comes next, the trials with the lowest
keys were each kept with probability min(1, k / share). So every prefix of the pool gives unbiased
totals, for any decoder.
"""

from dataclasses import dataclass, field

import numpy as np

from qcdfr._base.arrays import Array
from qcdfr._methods.tune.outcomes import Outcomes

LARGEST_SAMPLE = 2**17


def _share_at_least(values: Array) -> Array:
    at_least = np.cumsum(np.bincount(values)[::-1])[::-1]
    return np.asarray(at_least[values] / len(values))


@dataclass(frozen=True)
class Pool:
    screened: int = 0  # trials 0, 1, ..., screened - 1
    trials: Array = field(default_factory=lambda: np.zeros(0, np.int64))
    shares: Array = field(default_factory=lambda: np.zeros(0))
    keys: Array = field(default_factory=lambda: np.zeros(0))  # rising

    def extended(self, outcomes: Outcomes, random: np.random.Generator) -> "Pool":
        """With the next trials, as one decoder found them."""
        # A trial is hard if it takes many iterations, or if its residual stays heavy (its effort).
        shares = np.minimum(
            _share_at_least(outcomes.iterations[:, 0]), _share_at_least(outcomes.effort[:, 0])
        )
        screened = self.screened + len(shares)
        keys = np.concatenate([self.keys, shares * (1 - random.random(len(shares)))])
        kept = np.arange(len(keys))
        if len(keys) > LARGEST_SAMPLE + 1:
            kept = np.flatnonzero(keys <= np.partition(keys, LARGEST_SAMPLE)[LARGEST_SAMPLE])
        kept = kept[np.argsort(keys[kept], kind="stable")]
        trials = np.concatenate([self.trials, np.arange(self.screened, screened)])
        return Pool(screened, trials[kept], np.concatenate([self.shares, shares])[kept], keys[kept])

    def weights(self, size: int) -> Array:
        """How many screened trials each of the first `size` stands for."""
        if size >= self.screened:
            return np.ones(self.screened)
        return np.asarray(np.maximum(self.shares[:size] / self.keys[size], 1))
