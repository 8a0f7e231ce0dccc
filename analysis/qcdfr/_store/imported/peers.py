"""Reads the output of qcmdpc_decoder and of rust_bike_decoder."""

import json
import re
from collections.abc import Iterator
from typing import Any

from qcdfr._base.errors import InputError, located
from qcdfr._store.imported.record import Imported
from qcdfr._store.imported.values import read_field, setting_value

_DEFINE = re.compile(r"-D(\w+)=(\S+)")
_HEADER = re.compile(r"^\s*-D\w+=.*", re.MULTILINE)
_COUNTS = re.compile(r"(\d{1,19})((?:\s+\d{1,9}:\d{1,19})*)(?:\s+>(\d{1,9}):(\d{1,19}))?")
_CODE_DEFINES = {"INDEX": "n0", "BLOCK_LENGTH": "r", "BLOCK_WEIGHT": "d", "ERROR_WEIGHT": "t"}
_RUST_FIELDS = {"r": "r", "d": "d", "t": "t", "iterations": "cap"}
_RUST_COUNTS = {"num_trials": "trials", "num_failures": "failures"}
_RUST_SETTINGS = [
    "gray_threshold_diff",
    "bf_threshold_min",
    "bf_masked_threshold",
    "key_filter",
    "fixed_key",
]


def is_qcmdpc_output(text: str) -> bool:
    return bool(_HEADER.search(text))


def _qcmdpc_run(header: str, line: str) -> Imported:
    counts = _COUNTS.fullmatch(line)
    if not counts:
        raise InputError("this is no line of the form `N i:count ... >cap:failures`")
    defines = dict(_DEFINE.findall(header))
    if missing := [name for name in _CODE_DEFINES if name not in defines]:
        raise InputError(f"the header above it lacks -D{missing[0]}")
    code = {name: read_field(name, defines.pop(key)) for key, name in _CODE_DEFINES.items()}
    items = (item.split(":") for item in counts[2].split())
    return Imported(
        trials=int(counts[1]),
        failures=int(counts[4] or 0),
        label=f"qcmdpc_decoder {defines.pop('ALGO', '')}".strip(),
        cap=int(counts[3]) if counts[3] else None,
        histogram={str(int(iterations)): int(count) for iterations, count in items},
        settings={name.lower(): setting_value(value) for name, value in defines.items()},
        **code,
    )


def read_qcmdpc(text: str) -> list[Imported]:
    """One count for each header: its lines are cumulative, so only the last is read."""
    last_lines: dict[tuple[int, str], tuple[int, str]] = {}
    header = None
    for number, line in enumerate(map(str.strip, text.split("\n")), start=1):
        line = line.removeprefix("^C")  # copied from a terminal
        if _HEADER.match(line):
            header = (number, line)
        elif header and re.match(r"\d+\s+>?\d|\d+$", line):
            last_lines[header] = (number, line)
    records = []
    for (_, defines), (number, line) in last_lines.items():
        with located(f"line {number}"):
            records.append(_qcmdpc_run(defines, line))
    return records


def _json_objects(text: str) -> Iterator[Any]:
    decoder, blank, at = json.JSONDecoder(), re.compile(r"\s*"), 0
    while (at := blank.match(text, at).end()) < len(text):  # type: ignore[union-attr]
        try:
            value, at = decoder.raw_decode(text, at)
        except (ValueError, RecursionError) as error:
            raise InputError(f"not valid JSON ({error}); is it cut short?") from None
        yield from value if isinstance(value, list) else [value]


def _rust_run(run: Any) -> Imported:
    wanted = _RUST_COUNTS | _RUST_FIELDS
    if missing := [key for key in wanted if not isinstance(run, dict) or key not in run]:
        raise InputError(f"{missing[0]!r} is missing, so this is not rust_bike_decoder's output")
    settings = {
        name: value if isinstance(value, int | str) else json.dumps(value, separators=(",", ":"))
        for name in _RUST_SETTINGS
        if (value := run.get(name)) is not None
    }
    # Only the listed failures reveal that the errors were not uniform.
    listed = run.get("decoding_failures")
    for failure in listed if isinstance(listed, list) else []:
        if isinstance(failure, dict) and isinstance(failure.get("e_source"), dict):
            settings["errors.family"] = "near-codeword"
    fields = {name: read_field(name, run[key]) for key, name in wanted.items()}
    return Imported(label="rust_bike_decoder", settings=settings, **fields)


def read_rust(text: str) -> list[Imported]:
    """One count for each seed and setting: its objects are cumulative, so the largest counts."""
    runs: dict[str, Imported] = {}
    for number, run in enumerate(_json_objects(text), start=1):
        with located(f"object {number}"):
            record = _rust_run(run)
        key = json.dumps([run.get(name) for name in ["seed", *_RUST_FIELDS, *_RUST_SETTINGS]])
        if key not in runs or record.trials >= runs[key].trials:
            runs[key] = record
    return list(runs.values())
