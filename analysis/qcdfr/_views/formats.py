"""The formats of a report."""

from collections.abc import Callable, Sequence
from typing import Any

from qcdfr._base.errors import located
from qcdfr._report.records import Origin, Row
from qcdfr._report.selection import select
from qcdfr._study.schema import read_name
from qcdfr._views.decoder_code import as_code
from qcdfr._views.dfr_table import as_table
from qcdfr._views.markup import as_latex, as_markdown
from qcdfr._views.tables import as_csv, as_json

_WRITERS: dict[str, Callable[[Sequence[Row]], str]] = {
    "table": as_table,
    "csv": as_csv,
    "json": as_json,
    "markdown": as_markdown,
    "latex": as_latex,
    "code": as_code,
}
FORMATS = [*_WRITERS, "html"]


def formatted(rows: Sequence[Row], name: str) -> str:
    if name != "html":
        return _WRITERS[name](rows)
    # matplotlib takes longer to import than the other formats take in all.
    from qcdfr._views.page import as_html

    return as_html(rows)


def report_text(folders: Sequence[Origin], name: object, *, all: bool, **chosen: Any) -> str:
    """Tables for people show the studies as they are now. CSV, JSON and code hold every task."""
    with located("format"):
        name = read_name(name, FORMATS)
    keeps_all = all or name in ("csv", "json", "code")
    rows = select(folders, **chosen, any_cap=True, earlier="keep" if keeps_all else "hide")
    return formatted(rows, name)
