"""Finds, from rough readings alone, the codes on which a study's decoders should reach a DFR."""

import math
from collections.abc import Callable
from dataclasses import asdict, dataclass, replace

from qcdfr._base.errors import InputError, located
from qcdfr._methods.bisection import SizeSearch
from qcdfr._methods.design.secure_codes import (
    first_size,
    lightest_code,
    primitive_below,
    primitive_from,
    usable_sizes,
)
from qcdfr._methods.summaries import decoder_named
from qcdfr._report.records import Subject
from qcdfr._report.selection import identity_names, short_names
from qcdfr._study.kinds import DECODER
from qcdfr._study.schema import Settings, without_defaults
from qcdfr._study.study import Study, read_study
from qcdfr._study.task import Task, dotted
from qcdfr._theory.block_sizes import admissible

_SHORTEST_STEP, _FIRST_STEP, _LONGEST_STEP = 1.02, 1.05, 1.3
_MOST_ADDED_TO_D = 16
_CLEARLY_DEEPER = 1  # in bits
_THRESHOLDS_AS_NUMBERS = [
    *(f"threshold.{name}" for name in ("intercept", "values", "breakpoints")),
    "first_threshold",
    "masked_threshold",
]


@dataclass(frozen=True)
class Series:
    """One of the study's decoders, on the lightest secure code at each r."""

    name: str  # sets it apart from the study's others
    description: str  # the same, for a sentence that names the code and the cap itself
    label: str
    settings: Settings  # a study without its code
    n0: int
    security: int
    added_to_d: int = 0

    def size_from(self, r: float) -> int:
        sizes = usable_sizes(self.n0, self.security)
        return primitive_from(min(max(math.ceil(r), sizes.start), sizes.stop))

    def task_at(self, r: int) -> Task:
        code = lightest_code(self.n0, r, self.security)
        code = replace(code, d=code.d + self.added_to_d)
        with located(f"at (r, d, t) = ({r}, {code.d}, {code.t})"):
            return read_study(self.settings | {"code": asdict(code)}).tasks[0]


@dataclass(frozen=True)
class Candidate:
    series: Series
    search: SizeSearch  # with its readings
    r: int | None  # None if no reading reached the aim

    def sizes_for_verdict(self) -> list[int]:
        """Above the largest that is shown to miss the target, and well past `r`."""
        assert self.r
        missed = [r for r, each in self.search.readings.items() if each.miss and r < self.r]
        lowest = max(missed, default=min(self.search.readings))
        return _sizes_between(lowest, self.series.size_from(_LONGEST_STEP * self.r))


def _without_code(task: Task) -> Settings:
    """Defaults that follow from the code are left out. Those that exist only at BIKE's d are kept:
    the next even d has the same majority, and none of them."""
    code = replace(task.code, d=task.code.d + task.code.d % 2)
    decoder = without_defaults(DECODER, task.decoder, code)
    if fixed := [name for name in _THRESHOLDS_AS_NUMBERS if name in dotted(decoder)]:
        raise InputError(
            f"`{fixed[0]}` is a number that suits one code; this search needs thresholds that "
            'follow from the code, such as threshold = "syndrome"'
        )
    families = task.instances["keys"]["family"], task.instances["errors"]["family"]
    if families != ("uniform", "uniform") or task.instances["syndrome_noise"]:
        raise InputError("the attack costs hold for uniform keys and errors without syndrome noise")
    return {"seed": task.seed, "decoder": decoder}


def series_of(study: Study, security: int) -> list[Series]:
    """Tasks that differ only in r, d and t make one series."""
    distinct: dict[str, tuple[Task, Settings]] = {}
    for task in study.tasks:
        with located(f"decoder {study.labels[task.id]!r}"):
            settings = _without_code(task)
        distinct.setdefault(repr([task.code.n0, settings]), (task, settings))
    rows = [Subject.of(task, study.labels[task.id]) for task, _ in distinct.values()]
    differing = [name for name in identity_names(rows) if name not in ("r", "d", "t")]
    names = short_names(rows, differing, brief=True)
    details = short_names(rows, [n for n in differing if n not in ("n0", "cap")], brief=True)
    descriptions = map(decoder_named, (row.decoder for row in rows), details)
    return [
        Series(name, description, study.labels[task.id], settings, task.code.n0, security)
        for name, description, (task, settings) in zip(
            names, descriptions, distinct.values(), strict=True
        )
    ]


def _sizes_between(low: int, high: int) -> list[int]:
    return list(admissible(range(low, high + 1), prime=True, primitive=True))


def _step_to_aim(last: tuple[int, float], latest: tuple[int, float]) -> float:
    """The factor on r at which a line through two pairs of r and excess reaches the aim. Readings
    far below the aim are the dearest, and a waterfall only grows steeper."""
    (before, was), (r, excess) = last, latest
    if not 0 < excess < was < math.inf:
        return math.inf
    return max(1 + (1 - before / r) * excess / (was - excess), _SHORTEST_STEP)


def _locate(series: Series, search: SizeSearch, start: int, budget: int) -> Candidate:
    """Steps away from `start` until the aim lies between two sizes, and then bisects."""

    def is_enough(r: int) -> bool:
        return search.excess_at(r, budget) <= 0

    last, r, step, goes_down = start, start, _FIRST_STEP, is_enough(start)
    while is_enough(r) == goes_down:
        ends = ((size, search.excess_at(size, budget)) for size in (last, r))
        up = r * min(step, _step_to_aim(*ends))
        last, r = r, series.size_from(primitive_below(r) / step if goes_down else up)
        step = min(step * _FIRST_STEP, _LONGEST_STEP)
        if r == last:
            break
    sizes = _sizes_between(min(search.readings), max(search.readings))
    return Candidate(series, search, search.locate(sizes, budget))


def find_candidates(
    series: Series, search_for: Callable[[Series], SizeSearch], budget: int
) -> list[Candidate]:
    """A larger d raises the DFR in the waterfall, and lowers it in the error floor. One reading at
    the r that the last d needs shows which of the two holds."""
    start = first_size(series.n0, series.security)
    found = [_locate(series, search_for(series), start, budget)]
    for added in range(2, _MOST_ADDED_TO_D + 1, 2):
        last, heavier = found[-1], replace(series, added_to_d=added)
        readings, search = last.search.readings, search_for(heavier)
        r = last.r or min(readings, key=lambda size: (readings[size].excess, -size))
        if (
            search.excess_at(r, budget) > readings[r].excess - _CLEARLY_DEEPER
            or not readings[r].rate
        ):
            break
        found.append(_locate(heavier, search, r, budget))
        if last.r and (found[-1].r or math.inf) >= last.r:
            del found[-1]
            break
    return [each for each in found if each.r] or found[:1]
