"""The fields of an imported count: the names that people give them, and their values."""

import re
from dataclasses import replace
from typing import Any

from qcdfr._base.errors import InputError, located
from qcdfr._base.reading import MAX_TRIALS, read_integer, read_number
from qcdfr._store.imported.record import Imported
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
# In order of preference. Of two columns for one field, the other stays a plain setting.
OTHER_NAMES = {
    "trials": ["trials", "tests", "samples", "runs", "decodings", "total", "n"],
    "failures": ["failures", "fails", "failed", "failure", "decoding_failures", "k"],
    "r": ["r", "r_bits", "block_size", "block_length"],
    "d": ["d", "column_weight", "block_weight"],
    "t": ["t", "error_weight"],
    "n0": ["n0"],
    "cap": ["cap", "max_iterations", "max_iter", "iterations"],
    "trials_per_key": ["trials_per_key"],
    "label": ["decoder", "label", "name", "algorithm", "algo"],
}
# What qcdfr works out itself, uses for its own columns, or knows to be no setting.
_DERIVED = re.compile(
    r"(log2?_|log10_)?dfr(_.*)?|(failure_)?rate|ci_.*|upper(_.*)?|classic_method|confidence|task"
    r"|miscorrected|mean_iterations|histogram|complete|missing_trials|study|imported|source|kind"
    r"|seed|key_count|failing_keys|design_effect|stop\..*|max_iterations|decoder|multiplicity"
    r"|(log2_)?density|share(_low|_high)?|floor(_low|_high|_overlaps|_rare_from)?"
    r"|(uniform_)?cycles|cost_backend|cost_cpu|pareto"
    r"|notes?|remarks?|comments?|date|time|runtime|seconds"
)


def plain_name(heading: str) -> str:
    """`Number of Trials (N)` and `n_trials` both give `trials`."""
    name = re.sub(r"\s*[(\[].*[)\]]\s*$", "", heading.strip().lower()) or heading
    name = re.sub(r"[^\w.]+", "_", name).strip("_.")
    return re.sub(r"^(n|num|nb|no\.?|number)_(of_)?(?=\w{3})|(?<!^key)_count$", "", name)


def is_derived(name: str) -> bool:
    return bool(_DERIVED.fullmatch(name))


def one_line(text: str) -> str:
    return " ".join("".join(c if c.isprintable() else " " for c in text).split())


def read_field(name: str, value: Any) -> Any:
    with located(name):
        return read_integer(value, *LIMITS[name]) if name in LIMITS else one_line(str(value))


def setting_value(text: str) -> int | float | str:
    try:
        number = read_number(text)
    except InputError:
        return one_line(text)
    return int(number) if number == number.to_integral_value() else float(number)


def with_values(record: Imported, given: dict[str, Any]) -> Imported:
    """The record with what the user adds to it, by `--set`."""
    fields, settings = {}, dict(record.settings)
    for heading, value in given.items():
        name = plain_name(heading)
        field = next((key for key, names in OTHER_NAMES.items() if name in names), None)
        if field in ("trials", "failures") or (not field and is_derived(name)):
            raise InputError(f"{heading!r} cannot be set")
        if not field:
            settings[name] = setting_value(str(value))
            continue
        fields[field] = read_field(field, value)
        own = getattr(record, field)
        if field in ("r", "d", "t", "cap") and own not in (None, fields[field]):
            raise InputError(f"the file says {field} = {own}, not {fields[field]}")
    if record.cap is None and fields.get("cap", record.max_iterations) < record.max_iterations:
        raise InputError(f"the file has successes after {record.max_iterations} iterations")
    return replace(record, settings=settings, **fields)
