"""The one bisection in r, by which `search r` and `search code` find the smallest block size."""

import bisect
import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

from qcdfr._base.errors import InputError
from qcdfr._methods.probes import Probe, Prober, Reading
from qcdfr._study.task import Task

# Each verdict is a chance to be wrong, so they share the confidence.
_MOST_VERDICTS = 3
# A size is near enough to the smallest if it lies this share of the target's bits below the aim.
_NEAR_ENOUGH = 1 / 48
# A curve bends, so a size that is interpolated keeps this share of the gap to either end.
_LEAST_STEP = 1 / 8


def smallest_size(
    sizes: Sequence[int],
    excess_at: Callable[[int], float],
    known: dict[int, float],
    near_enough: float = 0,
) -> int | None:
    """The first size whose excess is not positive, if that falls as r grows. An infinite excess
    gives only its sign. What is found is added to `known`."""
    while True:
        good = min((r for r in known if known[r] <= 0), default=sizes[-1] + 1)
        bad = max((r for r in known if r < good), default=0)
        first, end = bisect.bisect_right(sizes, bad), bisect.bisect_left(sizes, good)
        above, below = known.get(bad, math.inf), known.get(good, -math.inf)
        if first >= end or -below < near_enough:
            return sizes[end] if end < len(sizes) else None
        share = above / (above - below) if math.isfinite(above - below) else 1 / 2
        r = sizes[first + int(min(max(share, _LEAST_STEP), 1 - _LEAST_STEP) * (end - first))]
        known[r] = excess_at(r)


def confidence_of_each(confidence: float, size_count: int) -> float:
    """So that the verdicts on all the sizes that a bisection by counts visits hold together."""
    return 1 - (1 - confidence) / math.ceil(math.log2(size_count + 1))


@dataclass(frozen=True)
class SizeSearch:
    """For one decoder. Its methods return the probes by rising r."""

    prober: Prober
    label: str
    task_at: Callable[[int], Task]
    name_of: Callable[[Task], str]
    readings: dict[int, Reading] = field(default_factory=dict)

    def by_counts(self, sizes: Sequence[int], most_trials: int, confidence: float) -> list[Probe]:
        probes, level = {}, confidence_of_each(confidence, len(sizes))

        def excess_at(r: int) -> float:
            task = self.task_at(r)
            probe = probes[r] = self.prober.count(task, self.label, most_trials, level)
            self.prober.tell_verdict(self.name_of(task), probe)
            return -math.inf if probe.suffices else math.inf

        smallest_size(sizes, excess_at, {})
        return [probes[r] for r in sorted(probes)]

    def excess_at(self, r: int, budget: int) -> float:
        """In bits, how far a rough reading lies above what a verdict would need."""
        if r not in self.readings:
            task = self.task_at(r)
            self.readings[r] = self.prober.read(task, self.label, budget)
            if self.readings[r].rate is None:
                raise InputError(
                    f"--budget: it does not pay for the pilots of {self.name_of(task)}; "
                    "give more, and the search goes on from there"
                )
            self.prober.tell(f"{self.name_of(task)}: {self.readings[r].description}")
        return self.readings[r].excess

    def locate(
        self, sizes: Sequence[int], budget: int, too_small: dict[int, float] | None = None
    ) -> int | None:
        """By rough readings alone. `too_small` holds the excess that verdicts have shown."""
        known = {r: each.excess for r, each in self.readings.items()} | (too_small or {})
        known = {r: known[r] for r in known if r >= max(too_small or [0])}
        near_enough = -_NEAR_ENOUGH * math.log2(self.prober.target)
        return smallest_size(sizes, lambda r: self.excess_at(r, budget), known, near_enough)

    def by_estimates(self, sizes: Sequence[int], budget: int, confidence: float) -> list[Probe]:
        """Readings choose a size, and fresh replicas judge it. If it misses, a larger follows."""
        level = 1 - (1 - confidence) / _MOST_VERDICTS
        probes: dict[int, Probe] = {}
        too_small: dict[int, float] = {}
        while len(probes) < _MOST_VERDICTS and sizes[-1] not in probes:
            r = (len(sizes) > 1 and self.locate(sizes, budget, too_small)) or sizes[-1]
            task, is_last = self.task_at(r), len(probes) + 1 == _MOST_VERDICTS or r == sizes[-1]
            probe = probes[r] = self.prober.estimate(
                task, self.label, budget, level, may_give_up=not is_last
            )
            self.prober.tell_verdict(self.name_of(task), probe)
            if not (excess := self.prober.excess_shown(probe)):
                break
            too_small[r] = excess
        # A lower bound holds however its task was chosen, so the readings' own count too.
        misses = {
            r: each.miss for r, each in self.readings.items() if each.miss and r < min(probes)
        }
        return [probe for _, probe in sorted((misses | probes).items())]
