"""What an instance family adds to the average DFR, and the error floor that such shares sum to."""

import math
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from typing import TypeAlias

import numpy as np

from qcdfr._base.records import Columns, Record
from qcdfr._stats.rate import Rate
from qcdfr._study.task import Task
from qcdfr._theory.code import possible_overlaps
from qcdfr._theory.densities import (
    log_density,
    log_error_density,
    log_expected_words,
    share_rejected,
)
from qcdfr._theory.spectrum import distances

# An overlap is rare, and so is summed, if a uniform error has that overlap with fewer than this
# many near-codewords on average.
RARE = 0.01
# Gives a task's DFR with its interval at any confidence.
_DfrAt: TypeAlias = Callable[[float], Rate]


@dataclass(frozen=True)
class Share(Record):
    """An instance family's density among all instances, and that density times its DFR."""

    density: float
    log2_density: float
    rate: Rate = field(repr=False)
    keys_rejected: float | None = field(repr=False)  # the share of them, if the family is a filter

    def columns(self) -> Columns:
        rejected = {} if self.keys_rejected is None else {"keys_rejected": self.keys_rejected}
        return super().columns() | self.rate.named("share", "share_low", "share_high") | rejected


@dataclass(frozen=True)
class Floor(Record):
    """The sum of the shares of a sweep over the overlap with near-codewords."""

    rate: Rate
    overlaps: list[int]  # those that were summed
    rare_from: int
    is_lower_bound: bool  # the terms were not seen to fall on both sides of the largest

    def columns(self) -> Columns:
        return self.rate.named("floor", "floor_low", "floor_high") | {
            "floor_overlaps": self.overlaps,
            "floor_rare_from": self.rare_from,
            "floor_is_lower_bound": self.is_lower_bound,
        }


def multiplicity_of(task: Task) -> int | None:
    keys, errors = task.instances["keys"], task.instances["errors"]
    if keys["family"] != "fixed" or errors["family"] != "pairs":
        return None
    return int(np.sum(distances(keys["h"][0], task.code.r) == errors["distance"]))


def share_of(task: Task, dfr: Rate) -> Share | None:
    keys, errors = task.instances["keys"], task.instances["errors"]
    is_plain = keys["family"] in ("uniform", "fixed") and errors["family"] == "uniform"
    if is_plain or (logarithm := log_density(task.code, task.instances)) is None:
        return None
    density = math.exp(logarithm)
    return Share(
        density, logarithm / math.log(2), dfr.times(density), share_rejected(task.code, keys)
    )


def _rare_overlaps(task: Task) -> list[int]:
    """From the largest possible down to the first that is not rare."""
    name, rare = task.instances["errors"]["set"], []
    for overlap in reversed(possible_overlaps(task.code, name)):
        if log_expected_words(task.code, name, overlap) >= math.log(RARE):
            break
        rare.append(overlap)
    return rare[::-1]


def _peak_is_enclosed(terms: dict[int, Rate], largest_overlap: int) -> bool:
    """Whether the largest term has its neighbours, and the first and last lie plainly below it."""
    peak = max(terms, key=lambda overlap: terms[overlap].value or 0)
    has_neighbours = peak - 1 in terms and (peak + 1 in terms or peak == largest_overlap)
    ends = {min(terms), max(terms)} - {largest_overlap}
    return has_neighbours and all(terms[end].high < terms[peak].low for end in ends)


def _floor_of(task: Task, dfr_at: dict[int, _DfrAt], confidence: float) -> Floor | None:
    rare = _rare_overlaps(task)
    summed = [overlap for overlap in rare if overlap in dfr_at]
    if not summed:
        return None
    terms, not_run = {}, 0.0
    for overlap in rare:
        logarithm = log_error_density(task.code, task.instances["errors"] | {"overlap": overlap})
        density = math.exp(logarithm or 0.0)
        if overlap in dfr_at:
            # Bonferroni: all the intervals hold together.
            terms[overlap] = dfr_at[overlap](1 - (1 - confidence) / len(summed)).times(density)
        else:
            not_run += density
    estimate = sum(term.value or 0.0 for term in terms.values())
    low = sum(term.low for term in terms.values())
    high = min(sum(term.high for term in terms.values()) + not_run, 1.0)
    rate = Rate("estimate", "bonferroni", estimate, low, high, high, confidence)
    return Floor(rate, summed, rare[0], not _peak_is_enclosed(terms, rare[-1]))


def floors(
    measured: Sequence[tuple[Task, int | None, _DfrAt]], confidence: float
) -> list[Floor | None]:
    """For each task and cap: the sum over the sweep of overlaps that it belongs to, if any."""
    sweeps: dict[str, dict[int, int]] = defaultdict(dict)
    for index, (task, cap, _) in enumerate(measured):
        errors = task.instances["errors"]
        if errors["family"] == "near-codeword":
            rest = replace(task, instances=task.instances | {"errors": errors | {"overlap": 0}})
            sweeps[f"{rest.id} {cap}"][errors["overlap"]] = index
    found: dict[int, Floor | None] = {}
    for sweep in sweeps.values():
        if len(sweep) > 1:
            rates = {overlap: measured[index][2] for overlap, index in sweep.items()}
            floor = _floor_of(measured[next(iter(sweep.values()))][0], rates, confidence)
            found |= dict.fromkeys(sweep.values(), floor)
    return [found.get(index) for index in range(len(measured))]
