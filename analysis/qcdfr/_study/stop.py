"""The [stop] rules. Like thresholds, they reach the runner as integers."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from qcdfr._base.arrays import Array
from qcdfr._base.errors import InputError, located
from qcdfr._base.grid import checkpoints
from qcdfr._base.reading import MAX_TRIALS, read_integer, read_probability
from qcdfr._stats.bounds import DEFAULT_CONFIDENCE, is_ruled_out
from qcdfr._study.schema import Settings, read_table

_KEYS = ["failures", "relative_error", "below"]


@dataclass(frozen=True)
class StopRule:
    """A task stops at the first checkpoint that meets any of these."""

    failures: int | None = None
    relative_error: float | None = None
    below: float | None = None
    # Whether it also stops once the DFR is shown to be above `below`. Version 0.1.0 went on.
    gives_up: bool = False

    @property
    def settings(self) -> Settings:
        return {key: value for key in _KEYS if (value := getattr(self, key)) is not None}

    def check_fits(self, trials_per_key: int) -> None:
        if trials_per_key > 1 and (self.relative_error or self.below):
            raise InputError(
                "relative_error and below need independent trials; "
                "with trials_per_key > 1, stop on `failures`"
            )

    def limits(self, trials: int, trials_per_key: int) -> list[tuple[int, int, int]]:
        """(trials, low, high) for each checkpoint: go on while low <= failures < high."""
        return _limits(self, trials, trials_per_key)


def _least_failures(holds: Callable[[Array], Array], trials: Array) -> Array:
    """The least k at which a monotone condition holds, or trials + 1."""
    low, high = np.zeros_like(trials), trials + 1
    while np.any(low < high):
        middle = low + (high - low) // 2
        met = holds(np.minimum(middle, trials)) | (middle > trials)
        low, high = np.where(met, low, middle + 1), np.where(met, middle, high)
    return low


@lru_cache(maxsize=64)
def _limits(rule: StopRule, ceiling: int, trials_per_key: int) -> list[tuple[int, int, int]]:
    trials = np.array(checkpoints(ceiling, trials_per_key), np.int64)

    def excludes(rate: Array | float, failures: Array) -> Array:
        return is_ruled_out(np.minimum(rate, 1.0), failures, trials, DEFAULT_CONFIDENCE)

    stop_below, stop_from = np.zeros_like(trials), trials + 1
    if rule.failures:
        stop_from = np.minimum(stop_from, rule.failures)
    if error := rule.relative_error:

        def is_precise(failures: Array) -> Array:
            low, high = failures / trials * (1 - error), failures / trials * (1 + error)
            return excludes(low, failures) & (excludes(high, failures) | (high >= 1))

        stop_from = np.minimum(stop_from, _least_failures(is_precise, trials))
    if below := rule.below:
        stop_below = _least_failures(lambda k: (k / trials >= below) | ~excludes(below, k), trials)
        if rule.gives_up:
            above = _least_failures(lambda k: (k / trials > below) & excludes(below, k), trials)
            stop_from = np.minimum(stop_from, above)
    return list(zip(trials.tolist(), stop_below.tolist(), stop_from.tolist(), strict=True))


def read_stop_rule(table: object) -> StopRule:
    given = read_table(table, _KEYS)
    if not given:
        raise InputError("give failures, relative_error or below")
    for key, value in given.items():
        with located(key):
            is_count = key == "failures"
            given[key] = read_integer(value, 1, MAX_TRIALS) if is_count else read_probability(value)
    # Beside another key, `below` only spares the tasks that fail too rarely to meet that key.
    return StopRule(**given, gives_up=list(given) == ["below"])
