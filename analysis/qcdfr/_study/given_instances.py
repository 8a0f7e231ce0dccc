"""Reads keys and errors that the user supplies."""

import json
import os
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeAlias

from qcdfr._base.errors import InputError, located
from qcdfr._base.reading import MAX_TRIALS, read_integer, read_text, shown
from qcdfr._study.schema import Settings, as_list, read_table
from qcdfr._theory.code import Code

InstanceSource: TypeAlias = str | os.PathLike[str] | Iterable[Mapping[str, Any]]
_RUST_SAVE = re.compile(r'^\{"r":\d+,"d":.*"num_trials":', re.MULTILINE)
_SEPARATORS = re.compile(r"[\s,\[\]]*")


@dataclass(frozen=True)
class GivenInstances:
    items: list[Settings]  # as the runner takes them
    reports: list[Settings]  # of the programs that recorded them as failures
    notes: list[str]


def is_json(text: str) -> bool:
    return text.lstrip("[ \t\n").startswith("{") or bool(_RUST_SAVE.search(text))


def json_objects(text: str) -> Iterator[tuple[str, Any]]:
    """The objects of JSON Lines, a JSON array or several documents, each with its line."""
    if _RUST_SAVE.search(text):
        # A job's log has the messages of rust_bike_decoder and of Slurm between the saves.
        text = re.sub(r"^ *[A-Za-z].*", "", text, flags=re.MULTILINE)
    decoder = json.JSONDecoder()
    line, counted, at = 1, 0, 0
    while (at := _SEPARATORS.match(text, at).end()) < len(text):  # type: ignore[union-attr]
        line, counted = line + text.count("\n", counted, at), at
        try:
            value, at = decoder.raw_decode(text, at)
        except (ValueError, RecursionError) as error:
            raise InputError(f"line {line}: not valid JSON ({error}); is it cut short?") from None
        yield f"line {line}", value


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


def in_own_terms(record: Any) -> Settings:
    """Takes the names that rust_bike_decoder and the BIKE-error-floor data use, too."""
    given = read_table(record)
    if "h0" in given and "h1" in given:
        given.setdefault("h", [given["h0"], given["h1"]])
    for name in ("e_supp", "e_in"):
        if name in given:
            given.setdefault("e", given[name])
    return given


def listed_failures(report: Settings) -> list[Any]:
    """BIKE-error-floor's reports on near-codewords have one list for each overlap."""
    return [each for group in as_list(report["decoding_failures"]) for each in as_list(group)]


def _check_code(given: Settings, code: Code) -> None:
    for name in ("n0", "r", "d", "t"):
        if given.get(name, getattr(code, name)) != getattr(code, name):
            raise InputError(
                f"has {name} = {shown(given[name])}, but the study {getattr(code, name)}"
            )


def _is_report(record: Any) -> bool:
    return isinstance(record, dict) and not {"decoding_failures", "dfrs"}.isdisjoint(record)


def _failures_of(
    reports: list[tuple[str, Settings]], code: Code, given: GivenInstances
) -> list[tuple[str, Any]]:
    """Each failure once: the saves of rust_bike_decoder repeat those of the saves before them."""
    failures: dict[str, tuple[str, Any]] = {}
    refusals = []
    for where, report in reports:
        try:
            with located(where):
                _check_code(report, code)
        except InputError as error:
            refusals.append(error)
            continue
        given.reports.append(report)
        listed = listed_failures(report) if "decoding_failures" in report else []
        seen = Counter[str]()
        for number, failure in enumerate(listed, start=1):
            seen[text := json.dumps(failure)] += 1
            failures[f"{text} {seen[text]}"] = f"{where}, failure {number}", failure
    if refusals and not given.reports:
        raise refusals[-1]
    given.notes.extend(f"{error}, so its failures are left out" for error in refusals[-1:])
    return list(failures.values())


def _instance_records(path: Path, code: Code, given: GivenInstances) -> list[tuple[str, Any]]:
    text = read_text(path)
    with located(path):
        records = [(f"{path}, {where}", record) for where, record in json_objects(text)]
    reports = [each for each in records if _is_report(each[1])]
    found = [each for each in records if not _is_report(each[1])]
    found += _failures_of(reports, code, given)
    if not found:
        raise InputError(
            f"{path} holds no instances" + (": it lists no failures" if reports else "")
        )
    return found


def _read_instance(record: Any, code: Code, noise: int, default_trial: int) -> Settings:
    given = in_own_terms(record)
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


def read_instances(source: InstanceSource, code: Code, noise: int) -> GivenInstances:
    given = GivenInstances([], [], [])
    if isinstance(source, str | os.PathLike):
        records: Iterable[tuple[str, Any]] = _instance_records(Path(source), code, given)
    else:
        listed = [source] if isinstance(source, Mapping) else source
        records = ((f"instance {index}", record) for index, record in enumerate(listed))
    for where, record in records:
        with located(where):
            given.items.append(_read_instance(record, code, noise, len(given.items)))
    return given
