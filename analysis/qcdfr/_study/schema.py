"""Declares settings, and expands a user's table, with its sweeps, into checked combinations."""

import itertools
import math
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from typing import Any, Generic, TypeAlias, TypeVar

import numpy as np

from qcdfr._base.errors import InputError, located, suggestion
from qcdfr._base.reading import MAX_TRIALS, read_integer, read_number, read_real, refuse_list, shown
from qcdfr._theory.code import Code

MAX_TASKS = 10_000
REQUIRED: Any = object()

Settings: TypeAlias = dict[str, Any]
Built = TypeVar("Built")


@dataclass(frozen=True)
class Field:
    """One setting. A default of None leaves it out; a callable one is given the code."""

    read: Callable[[Any, Code], Any]
    default: Any = REQUIRED
    # How deeply lists nest in one value. A list that is deeper sweeps.
    depth: int = 0
    # For a value that sweeps in a way of its own: gives the values to read.
    sweep: Callable[[Any], list[Any]] | None = None
    # What a study gets by leaving it out, if not the default. Ids go on leaving out the default.
    when_omitted: Any = None
    # Gives the ends of a whole number that `qcdfr tune` changes unasked.
    tuned_range: Callable[[Code], tuple[int, int]] | None = None


@dataclass(frozen=True)
class Option(Generic[Built]):
    """A rule, kind or family. Both functions take the code, and the settings as keywords."""

    fields: "Fields"
    build: Callable[..., Built]
    # Raises InputError if the settings do not fit together. It is apart from `build`, which can be
    # slow, so that a whole study is checked before any table is built.
    check: Callable[..., None] | None = None


@dataclass(frozen=True)
class Choice(Generic[Built]):
    """A table whose `tag` entry, such as `rule`, decides what else it may hold."""

    tag: str
    options: Mapping[str, Option[Built]]
    default: Any = REQUIRED
    default_option: str | None = None

    def _chosen(self, settings: Settings) -> tuple[Option[Built], Settings]:
        rest = {key: value for key, value in settings.items() if key != self.tag}
        return self.options[settings[self.tag]], rest

    def check(self, settings: Settings, code: Code) -> None:
        option, rest = self._chosen(settings)
        if option.check:
            option.check(code, **rest)
        for key, field in option.fields.items():
            if isinstance(field, Choice):
                with located(key):
                    field.check(rest[key], code)

    def build(self, settings: Settings, code: Code) -> Built:
        self.check(settings, code)
        option, rest = self._chosen(settings)
        return option.build(code, **rest)


Fields: TypeAlias = Mapping[str, Field | Choice[Any]]
_Limit: TypeAlias = int | Callable[[Code], int]


def integer(
    low: _Limit,
    high: _Limit,
    default: Any = REQUIRED,
    *,
    high_is: str = "",
    smallest_usual: int = 1,
    is_tuned: bool = False,
) -> Field:
    def ends(code: Code) -> tuple[int, int]:
        first, last = (limit(code) if callable(limit) else limit for limit in (low, high))
        return first, last

    def read(value: Any, code: Code) -> int:
        refuse_list(value, smallest_usual, "[{}]")
        return read_integer(value, *ends(code), high_is=high_is)

    return Field(read, default, tuned_range=ends if is_tuned else None)


def real(default: Any = REQUIRED, *, positive: bool = False) -> Field:
    def read(value: Any, code: Code) -> float:
        number = read_real(value) + 0.0  # -0.0 and 0.0 must hash alike
        if positive and number <= 0:
            raise InputError(f"must be positive, not {shown(value)}")
        return number

    return Field(read, default)


def one_of(*names: str, default: Any = REQUIRED) -> Field:
    return Field(lambda value, code: read_name(value, names), default)


def name_or_none(name: str, when_omitted: str | None = None) -> Field:
    """A setting that is left out unless it has this name. A sweep can ask for that as "none"."""
    return Field(
        lambda value, code: {name: name}.get(read_name(value, ["none", name])),
        None,
        when_omitted=when_omitted,
    )


def list_of(item: Field, default: Any = REQUIRED, *, longest: int) -> Field:
    def read(value: Any, code: Code) -> list[Any]:
        values = as_list(value)
        if not 1 <= len(values) <= longest:
            raise InputError(f"needs from 1 to {longest} values, not {len(values)}")
        return [item.read(each, code) for each in values]

    return Field(read, default, item.depth + 1)


def plain_name(name: object) -> str:
    return str(name).strip().lower().replace("-", "_").replace(" ", "_")


def read_name(value: object, names: Iterable[str]) -> str:
    by_plain = {plain_name(name): name for name in names}
    if plain_name(value) not in by_plain:
        hint = suggestion(str(value).lower(), by_plain.values())
        raise InputError(f"unknown name {shown(value)}; {hint}")
    return by_plain[plain_name(value)]


def read_table(table: object, known: Iterable[str] | None = None, *, option: str = "") -> Settings:
    """The table with its keys in their usual spelling, all of them `known`."""
    if not isinstance(table, Mapping):
        raise InputError(f"must be a table, not {shown(table)}")
    read: Settings = {}
    for written, value in table.items():
        key = plain_name(written)
        if key in read:
            raise InputError(f"{key!r} is given twice")
        if known is not None and key not in known:
            hint = suggestion(key, known) if known else "it has no settings"
            raise InputError(f"unknown key {shown(written)}{option and f' for {option}'}; {hint}")
        read[key] = value
    return read


def is_list(value: object) -> bool:
    return isinstance(value, list | tuple | range) or np.ndim(value) > 0  # type: ignore[arg-type]


def as_list(value: Any) -> list[Any]:
    return list(value) if is_list(value) else [value]


def _depth(value: Any) -> int:
    return 1 + _depth(next(iter(value), None)) if is_list(value) else 0


def check_sweep_size(count: int) -> None:
    if count > MAX_TASKS:
        raise InputError(f"the sweeps give more than the limit of {MAX_TASKS:,} tasks a study")


def _read_range(table: Mapping[str, Any]) -> list[Any]:
    ends = {"step": 1} | read_table(table, ["from", "to", "step"])
    if len(ends) < 3:
        raise InputError("a range needs both ends: { from = 1, to = 9, step = 2 }")
    first, last, step = (read_number(ends[key]) for key in ("from", "to", "step"))
    if not first.as_tuple().exponent and step == step.to_integral_value():
        with located("step"):  # 1.000 may be a thousand
            read_integer(ends["step"], -MAX_TRIALS, MAX_TRIALS)
    if step == 0 or (last - first) / step < 0:
        raise InputError(f"steps of {step} never lead from {first} to {last}")
    count = int((last - first) / step) + 1
    check_sweep_size(count)
    return [first + i * step for i in range(count)]


def swept_values(value: Any, depth: int = 0) -> list[Any]:
    if isinstance(value, Mapping) and depth == 0:
        return _read_range(value)
    if isinstance(value, range) and depth == 0:
        check_sweep_size(len(value[: MAX_TASKS + 1]))
    values = as_list(value) if _depth(value) > depth else [value]
    if not values:
        raise InputError("an empty list sweeps over nothing; give at least one value")
    check_sweep_size(len(values))
    return values


def default_of(field: Field | Choice[Any], code: Code) -> Any:
    return field.default(code) if callable(field.default) else field.default


def _expand_field(field: Field | Choice[Any], value: Any, code: Code) -> list[Any]:
    if isinstance(field, Choice):
        return expand_choice(field, value, code)
    values = field.sweep(value) if field.sweep else swept_values(value, field.depth)
    return [field.read(each, code) for each in values]


def expand(fields: Fields, table: object, code: Code, *, option: str = "") -> list[Settings]:
    """Every combination that the table sweeps, with defaults filled in."""
    given = read_table(table, fields, option=option)
    columns = {}
    for key, field in fields.items():
        value = given.get(key)
        if value is None:
            value = getattr(field, "when_omitted", None) or default_of(field, code)
        if value is REQUIRED:
            raise InputError(f"{key!r} is missing{option and f'; {option} needs it'}")
        if value is not None:
            with located(key):
                columns[key] = _expand_field(field, value, code)
    check_sweep_size(math.prod(len(values) for values in columns.values()))
    return [
        {key: value for key, value in zip(columns, row, strict=True) if value is not None}
        for row in itertools.product(*columns.values())
    ]


def expand_choice(choice: Choice[Any], value: Any, code: Code) -> list[Settings]:
    combinations: list[Settings] = []
    for each in swept_values(value) if is_list(value) else [value]:
        table = {choice.tag: each} if isinstance(each, str) else read_table(each)
        tags = table.pop(choice.tag, choice.default_option)
        if tags is None:
            raise InputError(f"{choice.tag!r} is missing; use one of: {', '.join(choice.options)}")
        with located(choice.tag):
            names = [read_name(tag, choice.options) for tag in swept_values(tags)]
        for name in names:
            expanded = expand(
                choice.options[name].fields, table, code, option=f"{choice.tag} {name!r}"
            )
            combinations += [{choice.tag: name} | settings for settings in expanded]
            check_sweep_size(len(combinations))
    return combinations


def without_defaults(fields: Fields | Choice[Any], settings: Settings, code: Code) -> Settings:
    """What a task's id hashes, so that a new option changes no old id."""
    kept = {}
    if isinstance(fields, Choice):
        kept[fields.tag] = settings[fields.tag]
        fields = fields.options[settings[fields.tag]].fields
    for key, field in fields.items():
        if key not in settings:
            continue
        default, value = default_of(field, code), settings[key]
        if isinstance(field, Field):
            if value != default:
                kept[key] = value
        elif default is REQUIRED or [value] != expand_choice(field, default, code):
            kept[key] = without_defaults(field, value, code)
    return kept
