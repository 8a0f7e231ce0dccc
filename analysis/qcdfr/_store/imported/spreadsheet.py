"""Reads counts from CSV, as people and spreadsheets save it."""

import csv
import io
import re
import unicodedata
from typing import Any

from qcdfr._base.errors import InputError, located
from qcdfr._store.imported.record import Imported
from qcdfr._store.imported.values import (
    LIMITS,
    OTHER_NAMES,
    is_derived,
    plain_name,
    read_field,
    setting_value,
)

_DELIMITERS = ",;\t|"
_BLANKS = {"", "-", "na", "n/a", "#n/a", "nan", "null", "none"}
_TOTAL = re.compile(r"(grand |sub)?totals?:?|sum:?", re.IGNORECASE)
_GROUPED = re.compile(r"[1-9]\d{0,2}([.,' ])\d{3}(?:\1\d{3})*(?:(?!\1)[.,]0+)?")


def _columns(cells: list[str]) -> dict[str, int]:
    """The place of each known field, and then of every other heading."""
    names = [plain_name(cell) for cell in cells]
    places = {}
    for field, known in OTHER_NAMES.items():
        if name := next((name for name in known if name in names), None):
            places[field] = names.index(name)
    if not {"trials", "failures"} <= places.keys():
        return {}
    if twice := next((name for name in names if name and names.count(name) > 1), None):
        raise InputError(f"two columns are headed {twice!r}; rename one")
    others = {name: at for at, name in enumerate(names) if name and at not in places.values()}
    return others | places


def _find_table(text: str) -> tuple[str, list[str], list[tuple[int, list[str]]]]:
    """The delimiter, the header and the numbered rows below it."""
    for delimiter in _DELIMITERS:
        reader = csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True)
        try:
            rows = [(reader.line_num, [cell.strip() for cell in cells]) for cells in reader]
        except csv.Error:
            continue
        for at, (_, cells) in enumerate(rows):
            if _columns(cells):
                return delimiter, cells, rows[at + 1 :]
    raise InputError(
        "found no header row with the columns `failures` and `trials`, "
        "and this is not the output of qcmdpc_decoder or rust_bike_decoder"
    )


def _unclear_marks(text: str, delimiter: str) -> str:
    """The marks that may be decimal points here. Twice in one number, a mark is not."""
    marks = "." if delimiter == "," else ".,"
    millions = r"(?<![\d{0}])[1-9]\d{{0,2}}(\{0}\d{{3}}){{2}}"
    return "".join(mark for mark in marks if not re.search(millions.format(mark), text))


def _number(cell: str, delimiter: str, unclear: str, *, whole: bool) -> str:
    """Rewrites thousands separators and decimal commas."""
    cell = unicodedata.normalize("NFKC", re.sub("(?<=10)(?=[⁰¹²³⁴-⁹])", "^", cell))
    cell = cell.replace("\u2019", "'").replace("\u00d7", "x").removeprefix("'")
    if grouped := _GROUPED.fullmatch(cell):
        mark, groups = grouped[1], re.split(r"\D", cell)
        may_be_decimal = len(groups) == 2 and mark in unclear
        if may_be_decimal and whole and (groups[1] == "000" or delimiter == ","):
            raise InputError(
                f"{cell!r} could be a decimal or hold a thousands separator; write it without one"
            )
        if whole or not may_be_decimal:
            return "".join(re.findall(rf"^\d+|(?<={re.escape(mark)})\d+", cell))
    return cell.replace(",", ".") if re.fullmatch(r"-?\d+,\d+([eE][+-]?\d+)?", cell) else cell


def _record(cells: dict[str, str], delimiter: str, unclear: str) -> Imported:
    fields: dict[str, Any] = {}
    settings = {}
    for name, cell in cells.items():
        if cell.lower() in _BLANKS:
            if name in ("trials", "failures"):
                raise InputError(f"{name} is empty; fill it in, or delete the row")
        elif name in OTHER_NAMES:
            with located(name):
                text = _number(cell, delimiter, unclear, whole=True) if name in LIMITS else cell
            # Our own CSV guards a label from spreadsheets with an apostrophe.
            fields[name] = read_field(name, re.sub(r"^'(?=[=+@-])", "", text))
        elif name.startswith("stop."):
            fields["sequential"] = True
        elif not is_derived(name):
            value = setting_value(_number(cell, delimiter, unclear, whole=False))
            settings[name] = setting_value(cell) if isinstance(value, str) else value
    return Imported(settings=settings, **fields)


def read_csv(text: str, ignored: list[str]) -> list[Imported]:
    delimiter, header, rows = _find_table(text)
    names = [plain_name(cell) for cell in header]
    for name in ignored:
        if plain_name(name) not in names:
            raise InputError(f"--ignore: there is no column {name!r}")
    skipped = set(map(plain_name, ignored))
    places = _columns(["" if name in skipped else name for name in names])
    if not places:
        raise InputError("--ignore: the failures and the trials are needed")
    records, unclear = [], _unclear_marks(text, delimiter)
    for number, cells in rows:
        filled = [cell for cell in cells if cell]
        is_remark = len(filled) == 1 and not re.match(r"\d", filled[0]) and not _has_counts(cells)
        if not filled or is_remark or cells == header:
            continue
        is_rule = not "".join(filled).strip("-:=")
        if is_rule or filled[0].startswith("# ") or _TOTAL.fullmatch(filled[0]):
            continue
        with located(f"line {number}"):
            if any(cells[len(header) :]):
                raise InputError(
                    f"has {len(cells)} cells under {len(header)} headings; "
                    f"put quotes around a value that holds {delimiter!r}"
                )
            cells += [""] * len(header)
            record = _record({name: cells[at] for name, at in places.items()}, delimiter, unclear)
            if names[places["trials"]] == "n" and record.trials == record.n0 * (record.r or 0):
                raise InputError("n is the code's length here; head the trials' column `trials`")
            records.append(record)
    return records


def _has_counts(cells: list[str]) -> bool:
    """Whether a row that did not split is data with another delimiter, and so no remark."""
    return bool(re.search(r"[,;\t|]\s*\d+\s*[,;\t|]\s*\d", "".join(cells)))
