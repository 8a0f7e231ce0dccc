"""The formats of a report."""

from qcdfr._base.errors import located
from qcdfr._report.selection import Selection
from qcdfr._study.schema import read_name
from qcdfr._views.dfr_table import as_table
from qcdfr._views.markup import as_latex, as_markdown
from qcdfr._views.tables import as_csv, as_json

_WRITERS = {
    "table": as_table,
    "csv": as_csv,
    "json": as_json,
    "markdown": as_markdown,
    "latex": as_latex,
}
FORMATS = [*_WRITERS, "html"]


def formatted(selection: Selection, name: object) -> str:
    with located("format"):
        name = read_name(name, FORMATS)
    if name != "html":
        return _WRITERS[name](selection.rows)
    # matplotlib takes longer to import than the other formats take in all.
    from qcdfr._views.page import as_html

    return as_html(selection)
