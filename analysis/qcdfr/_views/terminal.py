"""Fits tables and notes to a terminal."""

import textwrap
from collections.abc import Collection, Iterable, Sequence

from qcdfr._report.selection import brief_names
from qcdfr._views.tables import Sheet, Table, aligned

# Fixed, so that a table is the same on a screen, in a log and in the manual.
WIDTH = 120
_GAP = 2
_OTHERS = "other settings"


def wrapped(notes: Iterable[str]) -> list[str]:
    return [textwrap.fill(note, WIDTH, break_on_hyphens=False) for note in notes]


def with_notes(text: str, notes: Sequence[str], commands: Sequence[str] = ()) -> str:
    return "\n".join([text, *wrapped(notes), *(f"  {command}" for command in commands)])


def as_plain(sheet: Sheet) -> str:
    table, notes = aligned(sheet.table, left=sheet.left), [*sheet.notes, *sheet.remarks]
    return with_notes(table + ("\n" if notes else ""), notes, sheet.commands)


def _width(table: Table) -> int:
    return sum(max(map(len, [heading, *cells])) + _GAP for heading, cells in table.items()) - _GAP


def _fits(table: Table) -> bool:
    return _width(table) <= WIDTH


def _compact(settings: Table, results: Table) -> Table:
    """With short headings, and with one column for the settings that only some rows have."""
    brief = brief_names([*settings, *results])
    settings = {brief[name]: cells for name, cells in settings.items()}
    rare = [name for name, cells in settings.items() if "-" in cells]
    listed = [
        ", ".join(f"{name} = {settings[name][at]}" for name in rare if settings[name][at] != "-")
        for at, _ in enumerate(settings["decoder"])
    ]
    gathered = {name: settings[name] for name in settings if name not in rare} | {_OTHERS: listed}
    return (
        gathered if _fits({_OTHERS: listed}) and _width(gathered) < _width(settings) else settings
    )


def _narrowed(table: Table, optional: Sequence[str]) -> Table:
    for unwanted in optional:
        if not _fits(table):
            table = {heading: cells for heading, cells in table.items() if heading != unwanted}
    return table


def _in_parts(numbers: Table, table: Table) -> list[Table]:
    parts = [numbers]
    for heading, cells in table.items():
        if parts[-1] is not numbers and not _fits({**parts[-1], heading: cells}):
            parts.append(numbers)
        parts[-1] = {**parts[-1], heading: cells}
    return parts


def fitted(
    settings: Table, results: Table, *, left: Collection[str], optional: Sequence[str] = ()
) -> tuple[str, list[str]]:
    """The text of a table, and those of the `optional` results that it leaves out.

    A table that is too wide gets compact settings, and then loses optional columns in their order.
    As a last resort, its settings stand above its results, and numbers match the lines.
    """
    if not _fits({**settings, **results}):
        settings = _compact(settings, results)
    parts = [_narrowed({**settings, **results}, optional)]
    if not _fits(parts[0]):
        numbers = {"#": [str(at) for at, _ in enumerate(settings["decoder"], start=1)]}
        narrow = _narrowed({**numbers, **results}, optional)
        parts = _in_parts(numbers, settings) + _in_parts(numbers, narrow)
    left_out = [heading for heading in results if not any(heading in part for part in parts)]
    return "\n\n".join(aligned(part, left=[*left, _OTHERS]) for part in parts), left_out
