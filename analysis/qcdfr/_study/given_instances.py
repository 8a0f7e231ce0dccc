"""Reads keys and errors that the user supplies."""

import json
import os
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any, TypeAlias

from qcdfr._base.errors import InputError, located
from qcdfr._base.reading import MAX_TRIALS, read_integer, read_text, shown
from qcdfr._study.schema import Settings, as_list, read_table
from qcdfr._theory.code import Code

InstanceSource: TypeAlias = str | os.PathLike[str] | Iterable[Mapping[str, Any]]
_SEPARATORS = re.compile(r"[\s,\[\]]*")


def json_objects(path: Path) -> Iterator[tuple[str, Any]]:
    """The objects of JSON Lines, a JSON array or several documents, each with its line."""
    text, decoder = read_text(path), json.JSONDecoder()
    line, counted, at = 1, 0, 0
    while (at := _SEPARATORS.match(text, at).end()) < len(text):  # type: ignore[union-attr]
        line, counted = line + text.count("\n", counted, at), at
        try:
            value, at = decoder.raw_decode(text, at)
        except (ValueError, RecursionError) as error:
            raise InputError(f"{path}, line {line}: not valid JSON: {error}") from None
        yield f"{path}, line {line}", value


def read_support(value: Any, weight: int, weight_is: str, length: int) -> list[int]:
    indices = [
        index if type(index) is int and 0 <= index < length else read_integer(index, 0, length - 1)
        for index in as_list(value)
    ]
    if len(set(indices)) < len(indices):
        raise InputError(f"index {Counter(indices).most_common(1)[0][0]} is repeated")
    if len(indices) != weight:
        raise InputError(f"has weight {len(indices)}, but {weight_is} = {weight}")
    return sorted(indices)


def read_key(value: Any, code: Code) -> list[list[int]]:
    blocks = as_list(value)
    if len(blocks) != code.n0:
        raise InputError(f"needs n0 = {code.n0} lists of indices, not {shown(value)}")
    key = []
    for number, block in enumerate(blocks):
        with located(f"block {number}"):
            key.append(read_support(block, code.d, "d", code.r))
    return key


def _in_own_terms(record: Any) -> Settings:
    """Takes the names that rust_bike_decoder and the BIKE-error-floor data use, too."""
    given = read_table(record)
    if "h0" in given and "h1" in given:
        given.setdefault("h", [given["h0"], given["h1"]])
    for name in ("e_supp", "e_in"):
        if name in given:
            given.setdefault("e", given[name])
    return given


def read_key_file(path: Path) -> Any:
    """The supports in a file: JSON with `h` (or `h0` and `h1`), or a line for each block."""
    text = read_text(path)
    if "{" not in text:
        blocks = re.findall(r"\[([^][]*)\]", text) or text.splitlines()
        return [re.findall(r"[^\s,;]+", block) for block in blocks if block.strip(" \t,;")]
    keys = [_in_own_terms(record).get("h") for _, record in json_objects(path)]
    if not keys or keys[0] is None or any(key != keys[0] for key in keys):
        raise InputError(f'{path} must hold one key, as {{"h": [[...], [...]]}}')
    return keys[0]


def _check_code(given: Settings, code: Code) -> None:
    for name in ("n0", "r", "d", "t"):
        if given.get(name, getattr(code, name)) != getattr(code, name):
            raise InputError(
                f"has {name} = {shown(given[name])}, but the study {getattr(code, name)}"
            )


def _instance_records(path: Path, code: Code) -> Iterator[tuple[str, Any]]:
    records = list(json_objects(path))
    if (
        not records
        or not isinstance(records[-1][1], dict)
        or "decoding_failures" not in records[-1][1]
    ):
        yield from records
        return
    # rust_bike_decoder's reports are cumulative, so the last has all the failures.
    where, report = records[-1]
    with located(where):
        _check_code(report, code)
    for number, failure in enumerate(as_list(report["decoding_failures"]), start=1):
        yield f"{where}, failure {number}", failure


def _read_instance(record: Any, code: Code, noise: int, default_trial: int) -> Settings:
    given = _in_own_terms(record)
    _check_code(given, code)
    for key in ["h", "e", *(["noise"] if noise else [])]:
        if key not in given:
            raise InputError(f'{key!r} is missing; write {{"h": [[...], [...]], "e": [...]}}')
    with located("h"):
        instance: Settings = {"key": [i for block in read_key(given["h"], code) for i in block]}
    with located("e"):
        instance["error"] = read_support(given["e"], code.t, "t", code.n)
    with located("noise"):
        instance["noise"] = read_support(given.get("noise", []), noise, "syndrome_noise", code.r)
    instance["trial"] = read_integer(given.get("trial", default_trial), 0, MAX_TRIALS, "trial")
    return instance


def read_instances(source: InstanceSource, code: Code, noise: int) -> list[Settings]:
    """Checks them all, and returns them as the runner takes them."""
    if isinstance(source, str | os.PathLike):
        records: Iterable[tuple[str, Any]] = _instance_records(Path(source), code)
    else:
        listed = [source] if isinstance(source, Mapping) else source
        records = ((f"instance {index}", record) for index, record in enumerate(listed))
    instances: list[Settings] = []
    for where, record in records:
        with located(where):
            instances.append(_read_instance(record, code, noise, len(instances)))
    return instances
