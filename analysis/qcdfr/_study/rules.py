"""Threshold rules. Each is one function from a code and its settings to a table."""

import itertools
import math
import numbers
from collections import ChainMap
from collections.abc import Callable, Sequence
from dataclasses import replace
from fractions import Fraction
from functools import partial
from typing import Any

import numpy as np

from qcdfr._base.errors import InputError
from qcdfr._base.reading import read_integer
from qcdfr._study import models
from qcdfr._study.schema import (
    REQUIRED,
    Choice,
    Field,
    Option,
    as_list,
    integer,
    list_of,
    one_of,
    real,
)
from qcdfr._study.tables import (
    LARGEST_THRESHOLD,
    Input,
    Table,
    clamped,
    mapped,
    monotone_steps,
    steps,
)
from qcdfr._theory.code import MAX_BLOCK_SIZE, MAX_COLUMN_WEIGHT, Code

_MOST_TABLE_ROWS = 2**20
_MOST_OFFSETS = 32
MAX_ITERATIONS = 10_000
RULES: dict[str, Option[Table]] = {}
THRESHOLD = Choice("rule", RULES)
_Rule = Callable[..., Table]


def rule(
    name: str,
    *,
    default_minimum: Any = None,
    check: Callable[..., None] | None = None,
    **fields: Field,
) -> Callable[[_Rule], _Rule]:
    """Registers a rule, and gives it the lower clamp `minimum`: by default, a majority of d."""

    def register(function: _Rule) -> _Rule:
        def build(code: Code, *, minimum: int, **settings: Any) -> Table:
            return clamped(function(code, **settings), minimum)

        default = default_minimum or (lambda code: code.majority)
        # A schedule's own values say all that its minimum could.
        minimum = integer(0, LARGEST_THRESHOLD, default, is_tuned=name != "schedule")
        RULES[name] = Option(fields | {"minimum": minimum}, build, check)
        return function

    return register


def by_column_weight(at_71: float, at_103: float, at_137: float) -> Callable[[Code], Any]:
    """A default that is published for BIKE's three column weights, and required at others."""
    return lambda code: {71: at_71, 103: at_103, 137: at_137}.get(code.d, REQUIRED)


def as_written(number: float) -> Fraction:
    """The decimal that the user wrote, so that no rounding error can move a breakpoint."""
    return Fraction(repr(number))


def line(over: Input, last: int, intercept: Fraction, slope: Fraction, rounding: str) -> Table:
    scale = math.lcm(intercept.denominator, slope.denominator)
    offset = int(intercept * scale) + (scale - 1 if rounding == "ceil" else 0)
    rise = int(slope * scale)
    return monotone_steps(
        over, lambda x: min(max((offset + rise * x) // scale, 0), LARGEST_THRESHOLD), last
    )


@rule(
    "schedule",
    default_minimum=1,
    values=list_of(integer(0, LARGEST_THRESHOLD), longest=MAX_ITERATIONS),
)
def schedule(code: Code, *, values: list[int]) -> Table:
    return steps(Input.ITERATION, enumerate(values, start=1))


@rule("max-delta", default_minimum=1, delta=integer(0, MAX_COLUMN_WEIGHT, is_tuned=True))
def max_delta(code: Code, *, delta: int) -> Table:
    return steps(Input.LARGEST_COUNTER, ((c, c - delta) for c in range(code.d + 1)))


@rule("affine", intercept=real(), slope=real(), rounding=one_of("floor", "ceil", default="floor"))
def affine(code: Code, *, intercept: float, slope: float, rounding: str) -> Table:
    return line(Input.SYNDROME, code.r, as_written(intercept), as_written(slope), rounding)


def _needs_errors(code: Code, **_: Any) -> None:
    if not 0 < 2 * code.t < code.n:
        raise InputError("this rule models errors of weight t between 0 and n/2")


@rule("gallager", check=_needs_errors)
def gallager(code: Code) -> Table:
    return steps(Input.ITERATION, enumerate(models.gallager_schedule(code, MAX_ITERATIONS), 1))


def check_table_size(entries: int, what: str) -> None:
    if entries > _MOST_TABLE_ROWS:
        raise InputError(f"{what} = {entries:,} is above the limit of 2^20 for this rule's table")


def _check_syndrome(code: Code, *, form: str, errors: str, **_: Any) -> None:
    if form == "arpin":
        if errors != "initial":
            raise InputError("the arpin form always assumes t errors; leave `errors` out")
        _needs_errors(code)
    elif errors == "estimate":
        check_table_size(code.t * code.d, "t * d")
    elif form == "vasseur-2019" and errors == "oracle":
        raise InputError('the form vasseur-2019 has no oracle; use errors = "estimate"')
    elif errors == "oracle":
        check_table_size(code.n, "n0 * r")


@rule(
    "syndrome",
    check=_check_syndrome,
    form=one_of("vasseur", "vasseur-2019", "arpin", default="vasseur"),
    errors=one_of("initial", "estimate", "oracle", default="initial"),
)
def syndrome(code: Code, *, form: str, errors: str) -> Table:
    if form == "arpin":
        return models.arpin_table(code)
    rows_for = partial(models.vasseur_rows, code, of_2019=form == "vasseur-2019")
    if errors == "initial":
        return rows_for([code.t])[0]
    if errors == "estimate":
        return models.by_guess(code, rows_for(models.errors_left_by_guess(code)))
    return steps(Input.RESIDUAL, enumerate(rows_for(list(range(code.n + 1)))))


def _bike_flip_line(
    code: Code, intercept: float | None, slope: float | None
) -> tuple[Fraction, Fraction]:
    if intercept is not None and slope is not None:
        return as_written(intercept), as_written(slope)
    if intercept is None and slope is None and (derived := models.bike_flip_line(code)):
        return derived
    raise InputError("give both intercept and slope, or neither where they can be derived")


def _check_bike_flip(code: Code, **settings: Any) -> None:
    _bike_flip_line(code, settings.get("intercept"), settings.get("slope"))


def _read_offsets(value: Any, code: Code) -> list[float] | None:
    """Without the entries that change nothing, so that equal decoders have equal ids."""
    offsets = list_of(real(), longest=_MOST_OFFSETS).read(value, code)
    while len(offsets) > 1 and offsets[-1] == offsets[-2]:
        offsets.pop()
    return offsets if any(offsets) else None


@rule(
    "bike-flip",
    check=_check_bike_flip,
    intercept=real(None),
    slope=real(None),
    delta=integer(0, MAX_COLUMN_WEIGHT, by_column_weight(3, 5, 6), is_tuned=True),
    offsets=Field(_read_offsets, None, depth=1),
    rounding=one_of("ceil", "floor", default="ceil"),
)
def bike_flip(
    code: Code,
    *,
    delta: int,
    rounding: str,
    intercept: float | None = None,
    slope: float | None = None,
    offsets: Sequence[float] = (0,),
) -> Table:
    base, rise = _bike_flip_line(code, intercept, slope)
    current = line(Input.SYNDROME, code.r, base, rise, rounding)
    stages = []
    for done in range(max(len(offsets), 4)):
        share, offset = Fraction(max(3 - done, 0), 3), offsets[min(done, len(offsets) - 1)]
        start = share * base + (1 - share) * code.majority + delta + as_written(offset)
        least = line(Input.INITIAL_SYNDROME, code.r, start, share * rise, rounding)
        stages.append(mapped(least, lambda value: clamped(current, value)))
    return steps(Input.ITERATION, enumerate(stages, start=1))


def _read_breakpoints(value: Any, code: Code) -> list[list[list[int]]]:
    """A list for each iteration of [S, T] pairs, without the pairs that change nothing."""
    iterations = as_list(value)
    if not iterations or all(np.isscalar(entry) for entry in as_list(iterations[0])):
        iterations = [iterations]
    read = []
    for listed in iterations[:MAX_ITERATIONS]:
        pairs = [as_list(pair) for pair in as_list(listed)]
        if not pairs or any(len(pair) != 2 for pair in pairs):
            raise InputError("needs pairs [S, T], as in [[0, 36], [3400, 37]]; or a list of those")
        pairs = [
            [read_integer(s, 0, MAX_BLOCK_SIZE), read_integer(t, 0, LARGEST_THRESHOLD)]
            for s, t in pairs
        ]
        if pairs[0][0] != 0 or any(a[0] >= b[0] for a, b in itertools.pairwise(pairs)):
            raise InputError("the syndrome weights must start at 0, and rise")
        read.append([p for i, p in enumerate(pairs) if i == 0 or p[1] != pairs[i - 1][1]])
    while len(read) > 1 and read[-1] == read[-2]:
        read.pop()
    return read


@rule("table", breakpoints=Field(_read_breakpoints, depth=3))
def table(code: Code, *, breakpoints: list[list[list[int]]]) -> Table:
    rows = (steps(Input.SYNDROME, ((s, t) for s, t in pairs)) for pairs in breakpoints)
    return steps(Input.ITERATION, enumerate(rows, start=1))


def tabulate(function: Callable[[int, int], Any], code: Code, iterations: int) -> list[Any]:
    """The breakpoints of T = function(iteration, S). A counter is whole, so T is rounded up."""
    tabulated = []
    for iteration in range(1, iterations + 1):
        pairs: list[list[int]] = []
        # S = 0 ends the decoding, so the function is not asked about it.
        for weight in range(1, code.r + 1):
            value = function(iteration, weight)
            if not isinstance(value, numbers.Real) or math.isnan(value):
                raise InputError(f"the function gives {value!r} at ({iteration}, {weight})")
            whole = math.ceil(min(max(float(value), 0), LARGEST_THRESHOLD))
            if not pairs or whole != pairs[-1][1]:
                pairs.append([weight if pairs else 0, whole])
        tabulated.append(pairs)
    return tabulated


def threshold_with(name: str, *, default: Any = REQUIRED, **defaults: Any) -> Choice[Table]:
    """THRESHOLD, for a kind that gives one rule other defaults."""
    usual = RULES[name]
    fields = {key: replace(usual.fields[key], default=value) for key, value in defaults.items()}
    own = {name: replace(usual, fields={**usual.fields, **fields})}
    return Choice("rule", ChainMap(own, RULES), default)
