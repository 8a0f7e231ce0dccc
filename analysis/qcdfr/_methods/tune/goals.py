"""What a search minimises, and the loss by which a race therefore ranks its candidates."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np

from qcdfr._base.arrays import Array
from qcdfr._base.errors import InputError, located
from qcdfr._base.reading import read_target
from qcdfr._methods.tune.outcomes import Outcomes
from qcdfr._study.schema import read_name

OBJECTIVES = ["dfr", "cap", "iterations"]
# From outcomes and the weights of their trials: a loss for each trial and decoder.
Loss: TypeAlias = Callable[[Outcomes, Array], Array]

# With fewer failures than this, the slowest successes add to the loss too. Together they weigh as
# much as a few failures.
_ENOUGH_FAILURES = 30
_WEIGHT_OF_SLOW_SUCCESSES = 3
# A winner looks better on the trials that chose it, so the search aims below the target.
_AIMED_SHARE_OF_TARGET = 0.8


@dataclass(frozen=True)
class Goal:
    minimize: str
    target: float | None

    @classmethod
    def read(cls, minimize: object, target: object) -> "Goal":
        with located("--minimize"):
            name = read_name(minimize, OBJECTIVES)
        if name == "dfr" and target is not None:
            raise InputError("--target goes with --minimize cap or --minimize iterations")
        if name != "dfr" and target is None:
            raise InputError(f"--minimize {name} needs the DFR to stay under, as --target 1e-5")
        return cls(name, None if target is None else read_target(target))

    def allowed_failures(self, screened: int) -> float:
        """Two standard deviations below the aim; negative while too few trials could show it."""
        expected = _AIMED_SHARE_OF_TARGET * (self.target or 0) * screened
        return expected - 2 * math.sqrt(expected) - 1


def failures_by_cap(own: Outcomes, weights: Array, cap: int) -> Array:
    """For caps 0, 1, ..., cap, of the first decoder."""
    ending = np.bincount(np.minimum(own.iterations[:, 0], cap + 1), weights, cap + 2)
    return np.cumsum(ending[::-1])[::-1][1:]


def loss_for(goal: Goal, by_cap: Array, screened: int) -> Loss:
    """`by_cap` holds the failures of the decoder to beat."""
    cap, failures, allowed = len(by_cap) - 1, by_cap[-1], goal.allowed_failures(screened)

    def iterations(outcomes: Outcomes, weights: Array) -> Array:
        excess = np.maximum(weights @ outcomes.failed - allowed, 0)
        # Any excess costs more than all iterations could.
        return np.asarray(np.minimum(outcomes.iterations, cap) + (cap + 1) * np.ceil(excess))

    if goal.minimize == "iterations" and failures <= allowed:
        return iterations
    if failures > 0.9 * screened:
        # Where nearly every trial fails, only the residuals' weights tell candidates apart.
        return lambda outcomes, _: outcomes.failed * (1.0 + outcomes.effort)
    lower_cap = int(np.flatnonzero(by_cap >= _ENOUGH_FAILURES).max(initial=0))
    weight = _WEIGHT_OF_SLOW_SUCCESSES / max(by_cap[lower_cap], _ENOUGH_FAILURES)
    return lambda outcomes, _: np.where(
        outcomes.failed, 1.0, weight * (outcomes.iterations > lower_cap)
    )
