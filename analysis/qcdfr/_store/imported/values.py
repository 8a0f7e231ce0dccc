"""The values of an imported count's fields and settings."""

import unicodedata
from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any

from qcdfr._base.errors import InputError, located
from qcdfr._base.reading import MAX_TRIALS, read_integer, read_number
from qcdfr._store.imported.headings import KEY_COUNTS, field_named, is_result, plain_name
from qcdfr._store.imported.record import Imported, digest
from qcdfr._theory.code import MAX_BLOCK_SIZE, MAX_BLOCKS

LIMITS = {
    "trials": (1, MAX_TRIALS),
    "failures": (0, MAX_TRIALS),
    "n0": (2, MAX_BLOCKS),
    "r": (3, MAX_BLOCK_SIZE),
    "d": (1, MAX_BLOCK_SIZE),
    "t": (0, MAX_BLOCKS * MAX_BLOCK_SIZE),
    "cap": (1, 10**6),
    "trials_per_key": (1, MAX_TRIALS),
}
_MOST_LISTED = 6


def listed(items: Iterable[object], separator: str = ", ") -> str:
    """For a message: the first few items, and how many follow."""
    texts = list(map(str, items))
    more = f" and {len(texts) - _MOST_LISTED:,} more" if len(texts) > _MOST_LISTED else ""
    return separator.join(texts[:_MOST_LISTED]) + more


def one_line(text: str) -> str:
    composed = unicodedata.normalize("NFC", text)
    return " ".join("".join(c if c.isprintable() else " " for c in composed).split())


def read_field(name: str, value: Any) -> Any:
    with located(name):
        return read_integer(value, *LIMITS[name]) if name in LIMITS else one_line(str(value))


def setting_value(text: str) -> int | float | str:
    try:
        number = read_number(text)
    except InputError:
        return one_line(text)
    return int(number) if number == number.to_integral_value() else float(number)


def trials_per_key(trials: int, keys: object) -> int:
    with located("keys"):
        return -(-trials // read_integer(keys, 1, trials, high_is="the trials of all keys"))


def with_values(record: Imported, given: Mapping[str, Any]) -> Imported:
    """The record with what the user adds to it, by `--set`."""
    fields: dict[str, Any] = {}
    settings = dict(record.settings)
    for heading, value in given.items():
        name = plain_name(heading)
        field = field_named(name)
        if field in ("trials", "failures") or (not field and is_result(name)):
            raise InputError(f"{heading!r} cannot be set")
        if field:
            fields[field] = read_field(field, value)
            own = getattr(record, field)
            if field in ("r", "d", "t", "cap") and own not in (None, fields[field]):
                raise InputError(f"the file says {field} = {own}, not {fields[field]}")
        elif name == "seed":
            fields["run"] = digest(record.run, str(value))
        elif name.startswith("stop."):
            fields["sequential"] = True
        elif name in KEY_COUNTS and not isinstance(setting_value(str(value)), str):
            fields["trials_per_key"] = trials_per_key(record.trials, value)
        else:
            settings[name] = setting_value(str(value))
    if record.cap is None and fields.get("cap", record.max_iterations) < record.max_iterations:
        raise InputError(f"the file has successes after {record.max_iterations} iterations")
    return replace(record, settings=settings, **fields)
