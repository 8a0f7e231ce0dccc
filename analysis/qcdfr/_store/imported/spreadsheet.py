"""Reads counts from the rows of a CSV file, as people and spreadsheets save it."""

import itertools
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

from qcdfr._base.errors import InputError, located
from qcdfr._store.imported.cells import Notation, failures_from_percent, is_blank
from qcdfr._store.imported.headings import plain_name
from qcdfr._store.imported.record import Imported, digest
from qcdfr._store.imported.table import Columns, Layout, Line, Table, find_table, read_columns
from qcdfr._store.imported.values import LIMITS, listed, one_line, read_field, trials_per_key

_SUMMARY = re.compile(
    r"(.* )?((sub)?totals?|sum|summe|gesamt|all|overall|combined|average|mean)\b.*", re.IGNORECASE
)


@dataclass(frozen=True)
class _Row:
    line: Line
    section: str  # the last title or remark above it
    record: Imported


def _remark(cells: list[str]) -> str | None:
    """The text of a row that holds no counts, which is empty for a blank row or a rule."""
    filled = [cell for cell in cells if cell]
    if not "".join(filled).strip("-:="):
        return ""
    # A row that did not split may be data with another delimiter.
    has_counts = re.search(r"[,;\t|]\s*\d+\s*[,;\t|]\s*\d", filled[0])
    is_text = len(filled) == 1 and not re.match(r"\d", filled[0]) and not has_counts
    is_comment = re.match(r"#(\s|$)", filled[0])
    return one_line(" ".join(filled).lstrip("#")) if is_text or is_comment else None


def _number(name: str, cell: str, columns: Columns, notation: Notation) -> Any:
    with located(name):
        if name in columns.scales:
            text = str(notation.fraction(cell) * columns.scales[name])
        else:
            text = (notation.count if name in ("trials", "failures") else notation.parameter)(cell)
    return read_field(name, text)


def _counts(cells: list[str], columns: Columns, notation: Notation) -> tuple[int, int]:
    trials, failures = cells[columns.fields["trials"]], cells[columns.fields["failures"]]
    for name, cell in [("trials", trials), ("failures", failures)]:
        if is_blank(cell):
            raise InputError(f"{name} is empty; fill it in, or delete the row")
    total = _number("trials", trials, columns, notation)
    if not columns.is_percent:
        return total, _number("failures", failures, columns, notation)
    with located("failures"):
        return total, failures_from_percent(notation.fraction(failures.rstrip("% ")), total)


def _record(cells: list[str], columns: Columns, notation: Notation, words: set[str]) -> Imported:
    """`words` names the settings whose values are words, among which None and NA are two."""
    trials, failures = _counts(cells, columns, notation)
    fields: dict[str, Any] = {}
    for name, at in columns.fields.items():
        if name == "label":
            # Our own CSV guards a label from spreadsheets with an apostrophe.
            fields[name] = one_line(re.sub(r"^'(?=[=+@-])", "", cells[at]))
        elif name not in ("trials", "failures") and not is_blank(cells[at]):
            fields[name] = _number(name, cells[at], columns, notation)
    if columns.keys is not None and not is_blank(cells[columns.keys]):
        fields["trials_per_key"] = trials_per_key(trials, notation.count(cells[columns.keys]))
    settings = {
        name: notation.setting(cells[at])
        for name, at in columns.settings.items()
        if cells[at] and (name in words or not is_blank(cells[at]))
    }
    sequential = any(not is_blank(cells[at]) for at in columns.stop_rule)
    return Imported(
        trials, failures, settings=settings, sequential=sequential, source_format="csv", **fields
    )


def _lines_of_counts(table: Table, notes: list[str]) -> list[tuple[Line, str]]:
    """Each with as many cells as there are headings, and with the last remark above it."""
    titles = [one_line(" ".join(line.cells).lstrip("#")) for line in table.above]
    section = next(filter(None, reversed(titles)), "")
    width, lines, remarks = len(table.header), [], []
    for line in table.below:
        remark = "" if line.cells == table.header else _remark(line.cells)
        if remark:
            section = remark
            remarks.append(line.number)
        elif remark is None:
            if any(line.cells[width:]):
                raise InputError(
                    f"line {line.number}: has {len(line.cells)} cells under {width} headings; "
                    f"put quotes around a value that holds {table.notation.delimiter!r}"
                )
            lines.append((Line(line.number, (line.cells + [""] * width)[:width]), section))
    if remarks:
        notes.append(f"skipped as remarks: line {listed(remarks)}")
    return lines


def _is_summary(cells: list[str], columns: Columns) -> bool:
    """Whether a word such as Total stands where a number belongs, or in no column that is read."""
    texts = {columns.fields.get("label"), *columns.settings.values()}
    first = next(at for at, cell in enumerate(cells) if cell)
    numbers = [at for name, at in columns.fields.items() if name in LIMITS]
    has_r = "r" not in columns.fields or not is_blank(cells[columns.fields["r"]])
    places = [*numbers, *([first] if first not in texts or not has_r else [])]
    return any(_SUMMARY.fullmatch(cells[at]) for at in places)


def _without_totals(rows: list[_Row], columns: Columns, skipped: list[int]) -> list[_Row]:
    """Leaves out a row that looks like a total, if it is the sum of rows next to it."""
    naming = [at for name, at in columns.fields.items() if name in ("label", "r")]
    naming += [*columns.settings.values(), *columns.jobs, *filter(None, [columns.seed])]
    all_trials = sum(row.record.trials for row in rows)
    all_failures = sum(row.record.failures for row in rows)
    kept: list[_Row] = []
    # The running sums after each kept row, and how many rows are in them.
    trials, failures, rows_in = 0, 0, {(0, 0): 0}
    for row in rows:
        cells, own = row.line.cells, (row.record.trials, row.record.failures)
        is_named = any(_SUMMARY.fullmatch(cell) for cell in cells)
        has_gap = bool(kept) and any(kept[-1].line.cells[at] and not cells[at] for at in naming)
        summed = len(kept) - rows_in.get((trials - own[0], failures - own[1]), len(kept))
        if (2 * own[0], 2 * own[1]) == (all_trials, all_failures):
            summed = len(rows) - 1
        # A blank label above a new r is a merged cell, whatever the counts are.
        is_new_r = row.record.r and kept and row.record.r != kept[-1].record.r
        if (is_named and summed) or (has_gap and summed > 1 and not is_new_r):
            skipped.append(row.line.number)
            continue
        kept.append(row)
        trials, failures = trials + own[0], failures + own[1]
        rows_in[trials, failures] = len(kept)
    return kept


def _with_labels(rows: list[_Row], name: str, notes: list[str]) -> list[_Row]:
    """A blank label is a merged cell, unless that would add its row to another."""
    points = {row.record.point for row in rows}
    labelled, above, guesses = [], "", []
    for row in rows:
        record = row.record
        above = record.label or above
        if not record.label:
            record = replace(record, label=above)
            if not above or record.point in points:
                record = replace(record, label=f"{name}, line {row.line.number}")
            points.add(record.point)
            guesses.append(f"line {row.line.number} is labelled {record.label!r}")
        labelled.append(replace(row, record=record))
    if guesses:
        notes.append(f"some labels are blank, so {listed(guesses)}")
    return labelled


def _check_blanks(rows: Sequence[_Row], columns: Columns, notes: list[str]) -> None:
    """Refuses to add up rows that differ if their blank cells are merged with those above."""
    places = {name: at for name, at in columns.fields.items() if name != "label"} | columns.settings
    above: dict[str, str] = {}
    first: dict[str, tuple[int, dict[str, str]]] = {}
    blank: dict[str, int] = {}
    for row in rows:
        filled = {name: row.line.cells[at] for name, at in places.items() if row.line.cells[at]}
        implied = {name: cell for name, cell in above.items() if name not in filled}
        number, others = first.setdefault(row.record.point, (row.line.number, implied))
        if differing := [
            name for name in implied if others.get(name, implied[name]) != implied[name]
        ]:
            raise InputError(
                f"lines {number} and {row.line.number} leave {differing[0]} blank below different "
                "values, so they may not be the same point; fill it in"
            )
        blank = dict.fromkeys(implied, row.line.number) | blank
        above |= filled
    notes += [
        f"{name} is blank from line {number} on in some rows; it is not copied from the row above"
        for name, number in blank.items()
    ]


def _with_sections(rows: list[_Row], notes: list[str]) -> list[_Row]:
    """Keeps the rows of one point apart if they stand under different titles."""
    sections: dict[str, str] = {}
    if all(sections.setdefault(row.record.point, row.section) == row.section for row in rows):
        return rows
    notes.append(
        "rows of one point stand under different titles, which are kept as the setting "
        "`section`; --ignore section adds such rows up"
    )
    return [
        replace(
            row, record=replace(row.record, settings={"section": row.section} | row.record.settings)
        )
        for row in rows
    ]


def _refuse_running_totals(rows: Sequence[_Row]) -> None:
    """Adding them up would count the first trials many times."""
    by_point: dict[str, list[_Row]] = {}
    for row in rows:
        by_point.setdefault(row.record.point, []).append(row)
    for own in by_point.values():
        pairs = itertools.pairwise(row.record for row in own)
        if len(own) > 2 and all(a.trials < b.trials and a.failures <= b.failures for a, b in pairs):
            raise InputError(
                f"lines {listed(row.line.number for row in own)} have one point and growing "
                "counts, so they may be running totals. Add a column `seed`, with one value for "
                "the rows of one run, or with different values for separate runs"
            )


def _with_runs(rows: Sequence[_Row], columns: Columns, notation: Notation) -> list[Imported]:
    """A run is known by its seed. Without one, only equal counts in another file are the same."""
    records, seen = [], Counter[str]()
    for row in rows:
        cells, record = row.line.cells, row.record
        run = digest([notation.setting(cells[at]) for at in columns.jobs])
        if columns.seed is not None and not is_blank(cells[columns.seed]):
            run = digest(run, cells[columns.seed])
        else:
            run = digest(run, record.trials, record.failures)
            seen[run + record.point] += 1
            run = digest(run, seen[run + record.point])
        records.append(replace(record, run=run))
    return records


def read_csv(text: str, name: str, layout: Layout, notes: list[str]) -> list[Imported]:
    """`name` is the file's, for rows whose label cannot be told."""
    table = find_table(text, layout)
    columns, notation = read_columns(table, layout.ignore, notes), table.notation
    lines = _lines_of_counts(table, notes)
    totals = [line.number for line, _ in lines if _is_summary(line.cells, columns)]
    lines = [(line, section) for line, section in lines if not _is_summary(line.cells, columns)]
    if columns.is_own:
        at = columns.fields["trials"]
        if uncounted := [line.number for line, _ in lines if line.cells[at] in ("", "0")]:
            notes.append(f"skipped, because they count no trials: line {listed(uncounted)}")
        lines = [(line, section) for line, section in lines if line.cells[at] not in ("", "0")]
    words = {
        setting
        for setting, at in columns.settings.items()
        for line, _ in lines
        if line.cells[at][:1].isalpha() and not is_blank(line.cells[at])
    }
    is_headed_n = plain_name(table.header[columns.fields["trials"]]) == "n"
    rows = []
    for line, section in lines:
        with located(f"line {line.number}"):
            record = _record(line.cells, columns, notation, words)
            if is_headed_n and record.trials == record.n0 * (record.r or 0):
                raise InputError("n is the code's length here; head the trials' column `trials`")
        rows.append(_Row(line, section, record))
    if not columns.is_own:
        rows = _without_totals(rows, columns, totals)
        if any(row.record.label for row in rows):
            rows = _with_labels(rows, name, notes)
        _check_blanks(rows, columns, notes)
    if totals:
        notes.append(f"skipped as totals: line {listed(sorted(totals))}")
    if "section" not in map(plain_name, layout.ignore):
        rows = _with_sections(rows, notes)
    if columns.seed is None and not columns.jobs:
        _refuse_running_totals(rows)
    return _with_runs(rows, columns, notation)
