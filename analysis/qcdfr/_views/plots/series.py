"""Decides what a plot shows: its horizontal axis, and which rows form a curve."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from qcdfr._report.records import Row
from qcdfr._report.selection import (
    CHOICES,
    CODE,
    by_decoder,
    follows_from_weights,
    grouped,
    identity_names,
    short_names,
    varies,
)

# More than this cannot be told apart in a legend.
MOST_SERIES = 16
AXIS_TITLES = {
    "r": "block size r",
    "d": "column weight d",
    "t": "error weight t",
    "n0": "blocks n0",
    "cap": "iteration cap",
    "errors.overlap": "overlap with a near-codeword",
    "errors.distance": "distance of the pairs",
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


def _most_values(name: str, rows: Sequence[Row]) -> int:
    """Among the rows of one decoder. A setting that differs only between rules is not swept."""
    groups = by_decoder(rows, [] if name in CODE else CHOICES)
    return max(len({row.by_name.get(name) for row in group} - {None}) for group in groups)


def tied_to(x: str, rows: Sequence[Row]) -> list[str]:
    """The columns that change in step with x, so that they do not split its curves.

    These are the rest of the code, if each of its values has one x, and what follows from it.
    """
    if x not in CODE:
        return []
    sizes = {len(grouped(rows, names)) for names in ([x], CODE)}
    tied = [n for n in CODE if n != x and len(sizes) == 1 and {len(grouped(rows, [n]))} == sizes]
    changes = [name for name in identity_names(rows) if _changes(name, rows)]
    return [n for n in changes if n in tied or follows_from_weights(n, rows)]


def _changes(name: str, rows: Sequence[Row]) -> bool:
    return any(varies(name, group) for group in by_decoder(rows))


def swept_settings(rows: Sequence[Row], *, in_every_row: bool = True) -> list[str]:
    """The numbers that a decoder's rows vary in of their own accord; most values first."""
    names = [
        name
        for name in identity_names(rows)
        if name != "seed"
        and is_numeric(name, rows)
        and _most_values(name, rows) > 1
        and not (in_every_row and any(row.by_name.get(name) is None for row in rows))
        and not follows_from_weights(name, rows)
    ]
    names.sort(key=lambda name: -_most_values(name, rows))
    tied = tied_to(names[0], rows) if names else []
    return [name for name in names if name not in tied]


def on_one_axis(rows: Sequence[Row]) -> tuple[list[Row], str] | None:
    """Joins sweeps that exclude each other, such as f and m of two families, into one setting."""
    names: list[str] = []
    for name in swept_settings(rows, in_every_row=False):
        is_like = not names or name.rpartition(".")[0] == names[0].rpartition(".")[0]
        if is_like and not any(name in r.settings and set(names) & set(r.settings) for r in rows):
            names.append(name)
    if len(names) < 2:
        return (list(rows), names[0]) if names else None
    joined = " or ".join(names)

    def renamed(row: Row) -> Row:
        return replace(
            row, settings={joined if n in names else n: v for n, v in row.settings.items()}
        )

    return list(map(renamed, rows)), joined


def axis_title(x: str, rows: Sequence[Row]) -> str:
    tied = [name for name in tied_to(x, rows) if name in AXIS_TITLES]
    return AXIS_TITLES.get(x, x) + (f" (changing with {' and '.join(tied)})" if tied else "")


def _determines(name: str, x: str, rows: Sequence[Row]) -> bool:
    """Whether the derived column x follows from this setting, given the others."""
    others = [other for other in identity_names(rows) if other != name]
    return any(varies(x, group) for group in grouped(rows, others))


def by_origin(rows: Sequence[Row], remark: str = "") -> list[Series]:
    """Points that are not joined, and are told apart only by how they were obtained."""
    parts: dict[str, list[Row]] = {}
    for row in rows:
        origin = "imported" if row.imported else "measured"
        if row.is_estimate:
            origin = "estimated" if row.is_sampled else "plain trials"
        origin = f"{row.model.model} model" if row.model else origin
        parts.setdefault(origin, []).append(row)
    return [Series(origin + remark, part, joined=False) for origin, part in parts.items()]


def series_along(x: str, rows: Sequence[Row]) -> list[Series]:
    names = identity_names(rows)
    if x not in names:
        # A curve runs along the setting that determines x: of several, the one with most values.
        causes = [name for name in names if varies(name, rows) and _determines(name, x, rows)]
        x = max(reversed(causes), key=lambda name: len(grouped(rows, [name])), default=x)
    along = [x, *tied_to(x, rows)]
    names = [name for name in names if name not in along]
    groups = grouped(rows, names)
    if len(groups) <= MOST_SERIES:
        titles = short_names([group[0] for group in groups], names, brief=True)
        return [Series(title, group) for title, group in zip(titles, groups, strict=True)]
    groups = grouped(rows, [])
    if len(groups) > MOST_SERIES:
        return by_origin(rows, f" ({len(groups):,} decoders)")
    return [Series(f"{group[0].label}, all settings", group, joined=False) for group in groups]
