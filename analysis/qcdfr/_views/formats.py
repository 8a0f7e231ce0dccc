"""The formats of a report."""

from collections.abc import Callable, Sequence

from qcdfr._base.errors import located
from qcdfr._report.records import Row
from qcdfr._study.schema import read_name
from qcdfr._views.dfr_table import as_table
from qcdfr._views.markup import as_latex, as_markdown
from qcdfr._views.tables import as_csv, as_json

_WRITERS: dict[str, Callable[[Sequence[Row]], str]] = {
    "table": as_table,
    "csv": as_csv,
    "json": as_json,
    "markdown": as_markdown,
    "latex": as_latex,
}
FORMATS = [*_WRITERS, "html"]


def formatted(rows: Sequence[Row], name: object) -> str:
    with located("format"):
        name = read_name(name, FORMATS)
    if name != "html":
        return _WRITERS[name](rows)
    # matplotlib takes longer to import than the other formats take in all.
    from qcdfr._views.page import as_html

    return as_html(rows)
