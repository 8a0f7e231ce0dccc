"""Imports files into a results folder."""

import hashlib
import json
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from qcdfr._base.errors import InputError, located
from qcdfr._base.files import Folder, make_folder
from qcdfr._base.reading import read_text
from qcdfr._store.imported.peers import is_qcmdpc_output, read_qcmdpc, read_rust
from qcdfr._store.imported.record import Imported, read_imported, write_imported
from qcdfr._store.imported.spreadsheet import read_csv
from qcdfr._store.imported.values import one_line, with_values

_MAX_BYTES = 2**30


def _digest(value: object) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:16]


def _parse(text: str, ignored: list[str]) -> tuple[str, list[Imported]]:
    if text.lstrip("[ \t\n").startswith("{"):
        return "rust_bike_decoder", read_rust(text)
    if is_qcmdpc_output(text):
        return "qcmdpc_decoder", read_qcmdpc(text)
    return "csv", read_csv(text, ignored)


def _read_file(path: Path, values: dict[str, Any], ignored: list[str]) -> list[Imported]:
    text = read_text(path, max_bytes=_MAX_BYTES)
    with located(path):
        source_format, parsed = _parse(text, ignored)
        if not parsed:
            raise InputError("it holds no counts")
        with located("--set"):
            records = [with_values(record, values) for record in parsed]
    # Of the text as read: a pipe cannot be read twice.
    checksum = hashlib.sha256(text.encode()).hexdigest()
    return [
        replace(
            record,
            label=record.label or one_line(path.stem),
            source=one_line(path.name),
            source_format=source_format,
            source_sha256=checksum,
        )
        for record in records
    ]


def _with_common_cap(record: Imported, caps: set[int]) -> Imported:
    """A run without failures names no cap, and has none at any cap that its successes fit."""
    if record.cap is None and record.histogram and len(caps) == 1:
        [cap] = caps
        if not record.failures and record.max_iterations <= cap:
            return replace(record, cap=cap)
    return record


def _run_of(record: Imported) -> str:
    """What tells one program's runs apart when each is written to the same file in turn."""
    return _digest([record.source_format, record.n0, record.r, record.d, record.t, record.settings])


def _store(path: Path, records: list[Imported], folder: Path) -> list[Imported]:
    origin = _digest(str(path.resolve()))
    seen: Counter[str] = Counter()
    named = []
    for record in records:
        seen[run := _run_of(record)] += 1
        named.append(replace(record, id=f"imported-{_digest([origin, run, seen[run]])}"))
    target = folder / f"imported-{origin}.json"
    earlier = read_imported(target) if target.exists() else []
    # A table is replaced whole, so that a corrected row leaves no stale one.
    kept = [old for old in earlier if old.source_format != "csv" and _run_of(old) not in seen]
    write_imported(target, kept + named)
    return named


def import_files(
    files: Sequence[Folder],
    out: Folder,
    *,
    values: Mapping[str, Any] | None = None,
    ignore: Sequence[str] = (),
) -> list[Imported]:
    """Nothing is written unless every file can be read."""
    if not files:
        raise InputError("name at least one file to import")
    read = {path: _read_file(path, dict(values or {}), list(ignore)) for path in map(Path, files)}
    caps = {
        each.cap for records in read.values() for each in records if each.cap and each.histogram
    }
    folder = make_folder(out)
    return [
        record
        for path, records in read.items()
        for record in _store(path, [_with_common_cap(each, caps) for each in records], folder)
    ]
