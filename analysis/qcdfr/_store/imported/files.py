"""Imports files into a results folder."""

import hashlib
import unicodedata
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from qcdfr._base.errors import InputError, located
from qcdfr._base.files import Folder, make_folder
from qcdfr._base.reading import read_text
from qcdfr._store.imported.headings import plain_name
from qcdfr._store.imported.json_reports import read_reports, with_error_families
from qcdfr._store.imported.pooling import (
    added_up,
    by_point,
    each_run_once,
    groups_of,
    with_common_cap,
)
from qcdfr._store.imported.qcmdpc import is_qcmdpc_output, read_qcmdpc
from qcdfr._store.imported.record import (
    Imported,
    add_imported,
    digest,
    imported_files,
    read_imported,
    write_imported,
)
from qcdfr._store.imported.sinter import is_sinter_output, read_sinter
from qcdfr._store.imported.spreadsheet import read_csv
from qcdfr._store.imported.table import Layout
from qcdfr._store.imported.values import listed, one_line, with_values
from qcdfr._study.given_instances import is_json

_MAX_BYTES = 2**30
# The subfolder for counts that an import has replaced.
_REPLACED = "replaced"


def _parse(text: str, name: str, layout: Layout, notes: list[str]) -> list[Imported]:
    if not text.strip():
        return []
    if is_json(text):
        return read_reports(text)
    if is_sinter_output(text):
        return read_sinter(text)
    if is_qcmdpc_output(text):
        return read_qcmdpc(text, notes)
    return read_csv(text, name, layout, notes)


def _doubtful_values(records: Sequence[Imported]) -> list[str]:
    """Warns of values that set a row apart from its series, probably by accident."""
    columns: dict[str, dict[Any, None]] = defaultdict(dict)
    for record in records:
        for name, value in [("decoder", record.label), *record.settings.items()]:
            columns[name][value] = None
    notes = []
    for name, values in columns.items():
        spellings: dict[str, str] = {}
        for word in (value for value in values if isinstance(value, str)):
            plain = unicodedata.normalize("NFKC", word).casefold().rstrip(".")
            if (other := spellings.setdefault(plain, word)) != word:
                notes.append(f"{name}: {other!r} and {word!r} look alike, but are kept apart")
        if spellings and records[0].source_format == "csv" and set(map(type, values)) != {str}:
            texts = listed(map(repr, spellings.values()))
            notes.append(f"{name}: has numbers, but also {texts}, which is kept as text")
    return notes


def _read_file(
    path: Path, values: Mapping[str, Any], layout: Layout, notes: list[str]
) -> list[Imported]:
    text, own_notes = read_text(path, max_bytes=_MAX_BYTES), list[str]()
    name, stem = one_line(path.name), one_line(path.stem)
    with located(path):
        parsed = _parse(text, stem, layout, own_notes)
        if not parsed:
            raise InputError("it holds no counts")
        with located("--set"):
            records = [with_values(record, values) for record in parsed]
    if len({each.point for each in records}) < len({each.point for each in parsed}):
        own_notes.append("--set replaces what told some counts apart, so they are now added up")
    own_notes += _doubtful_values(records)
    notes += [f"{path}: {note}" for note in own_notes]
    # Of the text as read: a pipe cannot be read twice.
    checksum = hashlib.sha256(text.encode()).hexdigest()
    origin: dict[str, Any] = {
        "source": name,
        "source_sha256": checksum,
        "count_columns": layout.of_counts,
    }
    origin["given_values"] = digest({plain_name(key): str(each) for key, each in values.items()})
    return [replace(each, label=each.label or stem, **origin) for each in records]


def _code_of(record: Imported) -> str:
    return digest(record.source_format, record.n0, record.r, record.d, record.t)


def _is_row_replaced(old: Imported, of_its_code: Sequence[Imported], new: Imported) -> bool:
    """A table is replaced whole, so that a corrected row leaves no stale one. But other columns of
    it are another table, and so is another file under the same name that gets other values."""
    is_set_alike = old.given_values in ("", new.given_values)
    if is_set_alike and any(old.point == each.point for each in of_its_code):
        return True
    if old.source_sha256 != new.source_sha256:
        return is_set_alike and old.count_columns in ("", new.count_columns)
    return old.count_columns == new.count_columns


def _is_replaced(old: Imported, of_its_code: Sequence[Imported], new: Imported) -> bool:
    """Whether a count goes when the file that it came from is imported again, as `new` was."""
    if old.source_format == "csv":
        return _is_row_replaced(old, of_its_code, new)
    if old.source_sha256 == new.source_sha256:
        return True
    if not old.run:
        return any(old.settings.items() <= each.settings.items() for each in of_its_code)
    return any(
        (old.run, old.settings) == (each.run, each.settings) and old.trials <= each.trials
        for each in of_its_code
    )


def _store(path: Path, records: list[Imported], folder: Path, notes: list[str]) -> None:
    target = folder / f"imported-{digest(str(path.resolve()))}.json"
    by_code, checksum = groups_of(records, _code_of), records[0].source_sha256
    still_there = {(each.run, each.point, each.trials, each.failures) for each in records}
    counts = {(each.trials, each.failures) for each in records}
    kept, gone = [], []
    for old in read_imported(target) if target.exists() else []:
        is_relabelled = old.source_sha256 == checksum and (old.trials, old.failures) in counts
        is_there = (old.run, old.point, old.trials, old.failures) in still_there
        is_replaced = _is_replaced(old, by_code.get(_code_of(old), []), records[0])
        if not (is_replaced or (is_relabelled and not old.count_columns)):
            kept.append(old)
        elif not (is_relabelled or is_there) and (old.source_format == "csv" or not old.run):
            gone.append(old)
    if gone:
        add_imported(make_folder(folder / _REPLACED) / target.name, gone)
        notes.append(
            f"{path} has changed since it was imported, or is read otherwise, so these counts have "
            f"moved to {folder / _REPLACED}: {listed(gone, '; ')}"
        )
    write_imported(target, kept + records)


def _pooling_notes(of_one_point: Sequence[Imported]) -> list[str]:
    counted = {run.run: run for run in each_run_once(of_one_point)}
    return [
        f"{each.source}: {each} is taken for a copy or a part of a run in "
        f"{counted[each.run].source}, and is not added to it; if it is a separate job, give it a "
        "`seed` of its own, in a column or with --set"
        for each in of_one_point
        if each is not counted[each.run]
    ]


def import_files(
    files: Sequence[Folder],
    out: Folder,
    *,
    values: Mapping[str, Any],
    layout: Layout,
    notes: list[str],
) -> list[Imported]:
    """The folder's totals at the files' points. Nothing is written unless all can be read."""
    if not files:
        raise InputError("name at least one file to import")
    read = {path: _read_file(path, values, layout, notes) for path in map(Path, files)}
    records = [each for its_records in read.values() for each in its_records]
    records = with_common_cap(with_error_families(records, notes), lambda each: each.source_format)
    folder, remaining = make_folder(out), iter(records)
    for path, its_records in read.items():
        _store(path, [next(remaining) for _ in its_records], folder, notes)
    stored = [each for file in imported_files(folder) for each in read_imported(file) if each.run]
    place = {each.point_at_any_cap: at for at, each in reversed(list(enumerate(records)))}
    new = {(each.run, each.source_sha256) for each in records}
    touched = [
        runs
        for runs in by_point(stored).values()
        if runs[0].point_at_any_cap in place
        and any((each.run, each.source_sha256) in new for each in runs)
    ]
    touched.sort(key=lambda runs: place[runs[0].point_at_any_cap])
    notes += [note for runs in touched for note in _pooling_notes(runs)]
    return list(map(added_up, touched))
