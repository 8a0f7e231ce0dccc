"""Reads the CSV that sinter, the sampler of Stim, writes. Its rows for one task add up."""

import csv
import io
import json
from collections import Counter
from dataclasses import replace

from qcdfr._base.errors import InputError, located
from qcdfr._store.imported.record import Imported, digest
from qcdfr._store.imported.values import one_line, read_field, with_values

_HEADINGS = {"shots", "errors", "discards", "decoder", "strong_id", "json_metadata"}


def is_sinter_output(text: str) -> bool:
    return {each.strip() for each in text.lstrip().partition("\n")[0].split(",")} >= _HEADINGS


def _values_in(metadata: str) -> dict[str, object]:
    try:
        values = json.loads(metadata or "null")
    except ValueError:
        raise InputError("json_metadata: is not JSON") from None
    return values if isinstance(values, dict) else {} if values is None else {"metadata": values}


def _record(rows: list[dict[str, str]]) -> Imported:
    shots, errors, discards = (
        sum(read_field("failures", row[name]) for row in rows)
        for name in ("shots", "errors", "discards")
    )
    first = rows[0]
    record = Imported(
        trials=shots - discards,
        failures=errors,
        label=one_line(first["decoder"]),
        source_format="sinter",
        # A file only grows, and separate runs of one task differ in their times.
        run=digest([first.get(name) for name in ("strong_id", "shots", "errors", "seconds")]),
    )
    return with_values(record, _values_in(first["json_metadata"]))


def read_sinter(text: str) -> list[Imported]:
    by_task: dict[str, list[dict[str, str]]] = {}
    for row in csv.DictReader(io.StringIO(text.lstrip()), skipinitialspace=True, restval=""):
        # Files that were joined repeat the headings.
        if row["shots"] not in ("", "shots"):
            by_task.setdefault(row["strong_id"], []).append(row)
    records = {}
    for task, rows in by_task.items():
        with located(f"strong_id {task}"):
            records[task] = _record(rows)
    # Tasks may differ in what their metadata leaves out.
    tasks_at = Counter(record.point for record in records.values())
    return [
        replace(each, settings=each.settings | {"strong_id": task})
        if tasks_at[each.point] > 1
        else each
        for task, each in records.items()
    ]
