"""Report rows, and the records of any other command, in each format."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from qcdfr._base.errors import InputError, located
from qcdfr._base.records import Columns
from qcdfr._methods.models.predict import with_models
from qcdfr._report.records import Origin, Row
from qcdfr._report.rows import with_caps_collapsed
from qcdfr._report.selection import select
from qcdfr._study.schema import read_name
from qcdfr._views.decoder_code import as_code
from qcdfr._views.dfr_table import TEXT_COLUMNS, as_table, dfr_columns, dfr_notes
from qcdfr._views.fields import chosen_records, sheet_of_fields
from qcdfr._views.markup import as_latex, as_markdown, markdown_text
from qcdfr._views.params import attack_model_notes, with_attack_costs
from qcdfr._views.provenance import provenance_notes, remaking_commands
from qcdfr._views.style import FORMATS_FOR_PEOPLE, Style
from qcdfr._views.tables import Sheet, as_csv, as_json
from qcdfr._views.terminal import as_plain, with_notes

FORMATS_OF_RECORDS = ["table", "csv", "json", "markdown", "latex"]
FORMATS = [*FORMATS_OF_RECORDS, "code", "html"]
_SHEET_WRITERS = {"table": as_plain, "markdown": as_markdown, "latex": as_latex}


def read_format(given: object, known: Sequence[str]) -> str:
    with located("format"):
        return read_name(given, known)


def formatted_records(records: Sequence[Columns], style: Style) -> str:
    if style.format in _SHEET_WRITERS:
        return _SHEET_WRITERS[style.format](sheet_of_fields(records, style))
    return (as_csv if style.format == "csv" else as_json)(chosen_records(records, style))


def _fields(rows: Sequence[Row], style: Style) -> list[Columns]:
    return with_attack_costs([row.columns() for row in rows], style.columns)


def _sheet_of_rows(rows: Sequence[Row], style: Style) -> Sheet:
    on_attacks = []
    if not style.columns:
        sheet, left_out = Sheet(dfr_columns(rows, style), TEXT_COLUMNS), []
    else:
        sheet = sheet_of_fields(fields := _fields(rows, style), style)
        on_attacks = attack_model_notes(fields, style.columns)
        left_out = ["classic", "binomial"]
    escaped = markdown_text if style.format == "markdown" else str
    return replace(sheet, notes=dfr_notes(rows, left_out, style, escaped) + on_attacks)


def formatted(
    rows: Sequence[Row], style: Style, provenance: Sequence[str] = (), commands: Sequence[str] = ()
) -> str:
    if style.format == "code":
        return as_code(rows)
    if style.format not in FORMATS_FOR_PEOPLE:
        return formatted_records(_fields(rows, style), style)
    if style.format == "table" and not style.columns:
        return with_notes(as_table(rows, style), provenance, commands)
    sheet = replace(_sheet_of_rows(rows, style), remarks=provenance, commands=commands)
    if style.format != "html":
        return _SHEET_WRITERS[style.format](sheet)
    # matplotlib takes longer to import than the other formats take in all.
    from qcdfr._views.page import as_html

    return as_html(rows, sheet)


def report_text(
    folders: Sequence[Origin],
    style: Style,
    *,
    all: bool,
    collapse_caps: bool,
    provenance: bool,
    model: object = None,
    **chosen: Any,
) -> str:
    """Tables for people show the studies as they are now. CSV, JSON and code hold every task."""
    is_for_people = style.format in FORMATS_FOR_PEOPLE
    if provenance and not is_for_people:
        raise InputError(f"--provenance does not go with the format {style.format}")
    earlier: Any = "hide" if is_for_people and not all else "keep"
    rows = select(folders, **chosen, any_cap=True, earlier=earlier)
    if collapse_caps:
        rows = with_caps_collapsed(rows)
    rows = with_models(rows, model)
    if not provenance:
        return formatted(rows, style)
    options = chosen | {"all": all, "collapse_caps": collapse_caps, "model": model}
    commands = remaking_commands(folders, options, style)
    return formatted(rows, style, provenance_notes(rows), commands)
