"""Finds the table in a CSV file, and works out what each of its columns holds."""

import csv
import io
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from decimal import Decimal

from qcdfr._base.errors import InputError, located
from qcdfr._base.reading import shown
from qcdfr._store.imported.cells import Notation, is_blank
from qcdfr._store.imported.headings import (
    JOB_NAMES,
    KEY_COUNTS,
    OTHER_NAMES,
    field_named,
    is_percent,
    is_result,
    name_and_unit,
    plain_name,
    scale_of,
)
from qcdfr._store.imported.record import digest
from qcdfr._store.imported.values import LIMITS, listed

_DELIMITERS = ",;\t|"
# These are settings where they stand above words or whole numbers, and not above rates.
_BOUNDS_OR_SETTINGS = ["upper", "lower", "bound", "classic", "binomial", "interval"]
_RATE = r"[\[(<]|-\d|\d+[.,]\d|\d+[eE]-|2\^"
# Where a count came from, in qcdfr's own CSV.
_OWN_ORIGIN = ["task", "study"]


@dataclass(frozen=True)
class Layout:
    """What the user says about the columns."""

    columns: Sequence[str] = ()  # in place of the file's headings
    ignore: Sequence[str] = ()

    @property
    def of_counts(self) -> str:
        """A digest of what it says about the columns of the trials and the failures."""

        def is_count(heading: str) -> bool:
            return field_named(plain_name(heading)) in ("trials", "failures")

        named = [(at, plain_name(each)) for at, each in enumerate(self.columns) if is_count(each)]
        return digest(named, sorted(map(plain_name, filter(is_count, self.ignore))))


@dataclass(frozen=True)
class Line:
    number: int
    cells: list[str]


@dataclass(frozen=True)
class Table:
    notation: Notation
    header: list[str]
    above: list[Line]
    below: list[Line]


@dataclass(frozen=True)
class Columns:
    """The places of the columns that are read."""

    fields: dict[str, int]
    scales: dict[str, Decimal]  # of the fields that have a unit
    is_percent: bool  # the failures are a percentage of the trials
    settings: dict[str, int]
    seed: int | None
    keys: int | None  # the number of keys
    jobs: list[int]
    stop_rule: list[int]
    is_own: bool  # qcdfr wrote the file, so a blank setting is one that does not apply


def _splits(text: str, delimiters: str) -> Iterator[tuple[str, list[Line]]]:
    for delimiter in delimiters:
        reader = csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True)
        try:
            lines = [Line(reader.line_num, [cell.strip() for cell in cells]) for cells in reader]
        except csv.Error:
            continue
        yield delimiter, lines


def _field_places(names: Sequence[str]) -> dict[str, int]:
    """Empty unless the names include the trials and the failures."""
    places = {}
    for field, known in OTHER_NAMES.items():
        if name := next((name for name in known if name in names), None):
            places[field] = names.index(name)
    return places if {"trials", "failures"} <= places.keys() else {}


def _table_with_names(text: str, columns: list[str]) -> Table:
    if not (places := _field_places(list(map(plain_name, columns)))):
        raise InputError("--columns: name one column `failures`, and one `trials`")
    counts = [places["trials"], places["failures"]]
    for delimiter, lines in _splits(text, _DELIMITERS + " "):
        for at, line in enumerate(lines):
            cells = line.cells
            if len(cells) >= len(columns) and any(re.match(r"'?\d", cells[i]) for i in counts):
                # A short row of counts must be refused, and not be taken for a title.
                numbers = [sum(cell.isdigit() for cell in each.cells) for each in lines[:at]]
                start = next((i for i, count in enumerate(numbers) if count > 1), at)
                return Table(Notation.of(text, delimiter), columns, lines[:start], lines[start:])
    raise InputError(f"--columns: found no row of counts with {len(columns)} cells")


def find_table(text: str, layout: Layout) -> Table:
    if layout.columns:
        return _table_with_names(text, list(layout.columns))
    for delimiter, lines in _splits(text, _DELIMITERS):
        for at, line in enumerate(lines):
            if _field_places(list(map(plain_name, line.cells))):
                return Table(Notation.of(text, delimiter), line.cells, lines[:at], lines[at + 1 :])
    first = text.strip().partition("\n")[0]
    raise InputError(
        "found no header row with the columns `failures` and `trials`, and this is no output of "
        f"a known program. Its first line is {shown(first)}; name its columns in order, as in "
        "--columns decoder,r,trials,failures,_ where _ skips one"
    )


def _names_and_units(table: Table, ignore: Sequence[str]) -> tuple[list[str], list[str]]:
    """The name of a column that is not read is empty."""
    headings = list(map(name_and_unit, table.header))
    for name in ignore:
        if plain_name(name) not in [*dict(headings), "section"]:
            raise InputError(f"--ignore: there is no column {name!r}")
    skipped = set(map(plain_name, ignore))
    counted = {name for name, unit in headings if not is_percent(unit)}
    has_failures = not counted.isdisjoint(OTHER_NAMES["failures"])
    names = [
        ""
        if name in skipped
        or (is_percent(unit) and has_failures and name in OTHER_NAMES["failures"])
        else name
        for name, unit in headings
    ]
    read = [name for name in names if name and (field_named(name) or not is_result(name))]
    if twice := [name for name in read if read.count(name) > 1]:
        raise InputError(f"two columns are headed {twice[0]!r}; rename one")
    return names, [unit for _, unit in headings]


def _scales(
    table: Table, fields: dict[str, int], units: list[str], notes: list[str]
) -> dict[str, Decimal]:
    scales = {}
    for field, at in fields.items():
        if field in LIMITS and not (field == "failures" and is_percent(units[at])):
            with located(f"column {table.header[at]!r}"):
                scale = scale_of(units[at], field)
            if scale is None:
                notes.append(f"the column {table.header[at]!r} is read as plain numbers")
            elif scale != 1:
                scales[field] = scale
    return scales


def read_columns(table: Table, ignore: Sequence[str], notes: list[str]) -> Columns:
    names, units = _names_and_units(table, ignore)
    if not (fields := _field_places(names)):
        raise InputError("--ignore: the failures and the trials are needed")
    others = {name: at for at, name in enumerate(names) if name and at not in fields.values()}

    def holds(name: str, pattern: str) -> bool:
        """Whether any cell of the column, outside a repeated header, starts like this."""
        rows = [line.cells for line in table.below if line.cells != table.header]
        cells = [row[others[name]] for row in rows if others[name] < len(row)]
        return any(re.match(pattern, cell) for cell in cells if not is_blank(cell))

    def is_skipped(name: str) -> bool:
        if name in _BOUNDS_OR_SETTINGS and not is_own:
            return holds(name, _RATE) or not holds(name, "[^0]")
        return is_result(name) or (is_own and name in _OWN_ORIGIN)

    is_own = "upper_method" in others
    seed = others.pop("seed", None)
    keys = [others.pop(name) for name in KEY_COUNTS if name in others and holds(name, r"\d")]
    jobs = [others.pop(name) for name in list(others) if JOB_NAMES.fullmatch(name)]
    stop_rule = [others.pop(name) for name in list(others) if name.startswith("stop.")]
    results = list(filter(is_skipped, others))
    if results and not is_own:
        skipped = listed(repr(table.header[others[name]]) for name in results)
        notes.append(f"skipped as results or remarks, and not kept as settings: {skipped}")
    return Columns(
        fields,
        _scales(table, fields, units, notes),
        is_percent(units[fields["failures"]]),
        {name: at for name, at in others.items() if name not in results},
        seed,
        keys[0] if keys and "trials_per_key" not in fields else None,
        jobs,
        stop_rule,
        is_own,
    )
