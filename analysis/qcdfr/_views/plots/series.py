"""Decides what a plot shows: its horizontal axis, and which rows form a curve."""

from collections.abc import Sequence
from dataclasses import dataclass

from qcdfr._report.records import Row
from qcdfr._report.selection import grouped, identity_names, short_names, varies

# More than this cannot be told apart in a legend.
MOST_SERIES = 16
AXIS_TITLES = {
    "r": "block size r",
    "d": "column weight d",
    "t": "error weight t",
    "n0": "blocks n0",
    "cap": "iteration cap",
    "multiplicity": "multiplicity of the pairs' distance in the key",
}


@dataclass(frozen=True)
class Series:
    name: str
    rows: list[Row]
    joined: bool = True


def is_numeric(name: str, rows: Sequence[Row]) -> bool:
    values = [row.by_name[name] for row in rows if row.by_name.get(name) is not None]
    return all(isinstance(value, int | float) and not isinstance(value, bool) for value in values)


def swept_settings(rows: Sequence[Row]) -> list[str]:
    """The numbers that every row has and a decoder's rows vary in; most values first."""
    names = [
        name
        for name in identity_names(rows)
        if name != "seed"
        and is_numeric(name, rows)
        and all(row.by_name.get(name) is not None for row in rows)
        and any(varies(name, group) for group in grouped(rows, []))
    ]
    return sorted(names, key=lambda name: -len({row.by_name[name] for row in rows}))


def _determines(name: str, x: str, rows: Sequence[Row]) -> bool:
    """Whether the derived column x follows from this setting, given the others."""
    others = [other for other in identity_names(rows) if other != name]
    return any(varies(x, group) for group in grouped(rows, others))


def series_along(x: str, rows: Sequence[Row]) -> list[Series]:
    names = identity_names(rows)
    if x not in names:
        # A curve runs along the setting that determines x: of several, the one with most values.
        causes = [name for name in names if varies(name, rows) and _determines(name, x, rows)]
        x = max(reversed(causes), key=lambda name: len(grouped(rows, [name])), default=x)
    names = [name for name in names if name != x]
    groups = grouped(rows, names)
    if len(groups) <= MOST_SERIES:
        titles = short_names([group[0] for group in groups], names)
        return [Series(title, group) for title, group in zip(titles, groups, strict=True)]
    groups = grouped(rows, [])
    if len(groups) > MOST_SERIES:
        return [Series(f"{len(groups):,} decoders", list(rows), joined=False)]
    return [Series(f"{group[0].label}, all settings", group, joined=False) for group in groups]
