"""The numbers of a decoder that a search moves within a range: those that their kind or rule
declares, or those that the user names."""

import itertools
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import reduce
from typing import Any, TypeAlias

from qcdfr._base.errors import InputError, located, suggestion
from qcdfr._base.reading import read_real, shown
from qcdfr._methods.tune.candidates import LINES, task_for
from qcdfr._study.schema import Choice, Settings, as_list
from qcdfr._study.task import Task
from qcdfr._theory.code import Code

# Keys and indices that lead from a decoder's settings to one number.
Place: TypeAlias = tuple[str | int, ...]

_USUAL_STEPS = (1, 2, 4)
_HALVINGS_OF_A_REAL_RANGE = 7


def _with_value(settings: Any, place: Place, value: float) -> Any:
    if not place:
        return value
    copy = settings.copy()
    copy[place[0]] = _with_value(settings[place[0]], place[1:], value)
    return copy


@dataclass(frozen=True)
class Range:
    place: Place
    low: float
    high: float
    steps: Sequence[float]  # rising

    def moved(self, decoder: Settings, step: float) -> Settings:
        value: Any = decoder
        for key in self.place:
            value = value[key]
        inside = min(max(value + step, self.low), self.high)
        plain = inside if isinstance(inside, int) else float(f"{inside:.9g}")
        return dict(_with_value(decoder, self.place, plain))


def declared_ranges(choice: Choice[Any], settings: Settings, code: Code) -> list[Range]:
    """Of one table of settings, without the tables inside it."""
    name = settings[choice.tag]
    fields = choice.options["table" if name == LINES else name].fields
    return [
        Range((key,), *field.tuned_range(code), _USUAL_STEPS)
        for key, field in fields.items()
        if key in settings and not isinstance(field, Choice) and field.tuned_range
    ]


def _numbers(value: Any, place: Place = ()) -> Iterator[tuple[Place, float]]:
    if isinstance(value, dict | list):
        for key, inner in value.items() if isinstance(value, dict) else enumerate(value):
            yield from _numbers(inner, (*place, key))
    elif isinstance(value, int | float) and not isinstance(value, bool):
        yield place, value


def _name_of(place: Place) -> str:
    return ".".join(key for key in place if isinstance(key, str))


def _full_name(given: str, decoder: Settings) -> str:
    """The last part of a name is enough if it has one meaning."""
    names = {_name_of(place) for place, _ in _numbers(decoder)} - {"max_iterations"}
    if given in ("cap", "max_iterations"):
        raise InputError("more iterations never fail more often; use --minimize cap")
    matching = sorted(name for name in names if name.endswith(f".{given}"))
    if given in names or len(matching) == 1:
        return given if given in names else matching[0]
    if matching:
        raise InputError(f"{given} may be {' or '.join(matching)}")
    hint = suggestion(given, sorted(names)) if names else "give it a value in the study"
    raise InputError(f"the decoder has no number named {shown(given)}; {hint}")


def _range(place: Place, value: float, low: float, high: float) -> Range:
    if isinstance(value, int) and low.is_integer() and high.is_integer():
        steps = [2**power for power in range(int(high - low).bit_length())]
        return Range(place, int(low), int(high), steps)
    halvings = range(_HALVINGS_OF_A_REAL_RANGE, 0, -1)
    return Range(place, low, high, [(high - low) / 2**count for count in halvings])


def _read_one(given: object, task: Task, decoder: Settings) -> list[Range]:
    if not (parts := re.fullmatch(r"\s*([\w.-]+)\s*=([^:]+):([^:]+)", str(given))):
        raise InputError(f"{shown(given)} is not NAME=LOW:HIGH, such as gray_gap=1:6")
    name = _full_name(parts[1].replace("-", "_"), decoder)
    with located(name):
        low, high = read_real(parts[2]), read_real(parts[3])
        if low >= high:
            raise InputError(f"the low end {low:g} must lie below the high end {high:g}")
    own = [_range(at, value, low, high) for at, value in _numbers(decoder) if _name_of(at) == name]
    # Refuses now what a study could not hold: either end, or the finest step.
    for step in (float("-inf"), own[0].steps[0], float("inf")):
        task_for(own[0].moved(decoder, step), task)
    return own


def read_ranges(given: object, task: Task, decoder: Settings) -> list[Range]:
    """Takes texts NAME=LOW:HIGH, or a dictionary of pairs. A list gets the range for each entry."""
    if isinstance(given, dict):
        given = [f"{name}={':'.join(map(str, as_list(ends)))}" for name, ends in given.items()]
    with located("--vary"):
        ranges = [each for one in as_list(given or []) for each in _read_one(one, task, decoder)]
        if len({each.place for each in ranges}) < len(ranges):
            raise InputError("a setting is given twice")
    return ranges


def inside_ranges(decoder: Settings, ranges: Sequence[Range]) -> Settings:
    return reduce(lambda moved, each: each.moved(moved, 0), ranges, decoder)


def range_moves(settings: Settings, ranges: Sequence[Range]) -> Iterator[tuple[bool, Settings]]:
    for each, sign in itertools.product(ranges, (1, -1)):
        for step in each.steps:
            yield step == each.steps[0], each.moved(settings, sign * step)


def joint_moves(settings: Settings, ranges: Sequence[Range]) -> Iterator[tuple[bool, Settings]]:
    """Two numbers at once, since one may help only if another follows."""
    for one, other in itertools.combinations(ranges, 2):
        steps = zip(one.steps[::2], other.steps[::2], strict=False)
        for (first, second), a, b in itertools.product(steps, (1, -1), (1, -1)):
            yield False, other.moved(one.moved(settings, a * first), b * second)
