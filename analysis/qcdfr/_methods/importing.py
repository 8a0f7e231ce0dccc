"""Imports the counts of other programs."""

from collections.abc import Mapping, Sequence
from typing import Any

from qcdfr._base.files import Folder
from qcdfr._report.records import Row
from qcdfr._report.rows import report_rows
from qcdfr._runs.progress import warn_all
from qcdfr._store.imported.files import import_files
from qcdfr._store.imported.table import Layout


def import_rows(
    files: Sequence[Folder],
    out: Folder,
    *,
    settings: Mapping[str, Any] | None,
    ignore: Sequence[str] | None,
    columns: Sequence[str] | None,
) -> list[Row]:
    """Warns of everything in the files that was skipped or guessed."""
    layout = Layout(
        columns.split(",")
        if isinstance(columns, str)
        else list(() if columns is None else columns),
        [ignore] if isinstance(ignore, str) else list(() if ignore is None else ignore),
    )
    notes: list[str] = []
    points = import_files(files, out, values=settings or {}, layout=layout, notes=notes)
    warn_all(notes)
    return report_rows(points)
