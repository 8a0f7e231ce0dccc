"""Records as text: aligned tables, CSV and JSON."""

import csv
import io
import json
from collections.abc import Iterable, Sequence
from typing import Any

from qcdfr._report.rows import Row


def as_json(value: object) -> str:
    return json.dumps(value, indent=1, allow_nan=False)


def _csv_cell(value: Any) -> Any:
    if isinstance(value, bool | dict | list):
        return json.dumps(value)
    # A spreadsheet would run such a label as a formula.
    if isinstance(value, str) and value.lstrip().startswith(("=", "+", "-", "@")):
        return "'" + value
    return value


def as_csv(rows: Sequence[Row]) -> str:
    text = io.StringIO()
    columns = list(dict.fromkeys(key for row in rows for key in row))
    writer = csv.DictWriter(text, columns, lineterminator="\n")
    writer.writerow({name: _csv_cell(name) for name in columns})
    writer.writerows({key: _csv_cell(value) for key, value in row.items()} for row in rows)
    return text.getvalue().removesuffix("\n")


def aligned(columns: dict[str, list[str]], *, left: Iterable[str] = ()) -> str:
    """Columns by heading; all but those in `left` are aligned right."""
    padded = []
    for heading, cells in columns.items():
        width = max(map(len, [heading, *cells]))
        pad = str.ljust if heading in left else str.rjust
        padded.append([pad(cell, width) for cell in [heading, "-" * width, *cells]])
    return "\n".join("  ".join(line).rstrip() for line in zip(*padded, strict=True))


def as_pairs(pairs: dict[str, str]) -> str:
    width = max(map(len, pairs))
    return "\n".join(f"{name:<{width}}  {value}" for name, value in pairs.items())
