"""Picks report rows by their columns, and sorts them into named series."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, TypeAlias

from qcdfr._base.errors import InputError, located, suggestion
from qcdfr._base.files import Folder
from qcdfr._base.reading import MAX_TRIALS, read_integer, read_number
from qcdfr._base.text import setting
from qcdfr._report.costs import with_costs
from qcdfr._report.rows import Row, Source, read_sources, report_rows
from qcdfr._stats.bounds import DEFAULT_CONFIDENCE
from qcdfr._store.costs import Costs, read_costs

# By column: a value, or a list of values of which any will do.
Where: TypeAlias = Mapping[str, Any] | None


def column_named(wanted: str, rows: Sequence[Row]) -> str:
    """Takes any letter case, and `delta` for `threshold.delta`."""
    columns = list(dict.fromkeys(name for row in rows for name in row))
    plain = wanted.strip().lower().replace("-", "_")
    found = [name for name in columns if name == plain]
    found = found or [name for name in columns if name.endswith(f".{plain}")]
    if len(found) > 1:
        raise InputError(f"{wanted!r} could be {' or '.join(found)}")
    if not found:
        raise InputError(f"there is no column {wanted!r}; {suggestion(plain, columns)}")
    return found[0]


def _matches(value: Any, wanted: Any) -> bool:
    if isinstance(value, list):
        return str(value).replace(" ", "") == str(wanted).replace(" ", "")
    if isinstance(value, int | float) and not isinstance(value, bool):
        try:
            return read_number(value) == read_number(wanted)
        except InputError:
            return False
    return str(value).lower() == str(wanted).lower()


def matching(rows: Sequence[Row], where: Where) -> list[Row]:
    kept = list(rows)
    for name, wanted in (where or {}).items():
        column = column_named(name, rows)
        values = list(wanted) if isinstance(wanted, list | tuple | set | range) else [wanted]
        found = []
        for value in values:
            # Labels that differ only in letter case are still two labels.
            hits = [row for row in kept if row.get(column) == value]
            hits = hits or [row for row in kept if _matches(row.get(column), value)]
            if not hits:
                present = list(dict.fromkeys(setting(row.get(column)) for row in kept))
                raise InputError(
                    f"no task has {column} = {value}; found: {', '.join(present[:12])}"
                )
            found += hits
        chosen = set(map(id, found))
        kept = [row for row in kept if id(row) in chosen]
    if not kept:
        raise InputError("an empty list of values matches no task")
    return kept


@dataclass(frozen=True)
class Selection:
    rows: list[Row]
    sources: dict[str, Source]  # by task
    costs: Costs | None = None


def select(
    folders: Iterable[Folder],
    *,
    where: Where = None,
    cap: object = None,
    confidence: object = DEFAULT_CONFIDENCE,
    costs: Folder | None = None,
) -> Selection:
    sources = read_sources(folders)
    rows = report_rows(sources, cap=cap, confidence=confidence)
    by_task = dict(zip(dict.fromkeys(row["task"] for row in rows), sources, strict=True))
    with located("--where"):
        rows = matching(rows, where)
    by_task = {row["task"]: by_task[row["task"]] for row in rows}
    if costs is None:
        return Selection(rows, by_task)
    with located("--costs"):
        stored = read_costs(costs)
        return Selection(with_costs(rows, by_task, stored), by_task, stored)


def require_one_cap(cap: object) -> None:
    """Only a report has a use for `all`, or for 0."""
    if cap is not None:
        with located("--cap"):
            read_integer(cap, 1, MAX_TRIALS)


def identity_names(rows: Sequence[Row]) -> list[str]:
    """The columns that, with its label, say what a row measures."""
    settings = dict.fromkeys(name for row in rows for name in setting_names(row))
    settings.pop("max_iterations", None)  # `cap` says it
    return ["n0", "r", "d", "t", "cap", *settings]


def grouped(rows: Iterable[Row], names: Sequence[str]) -> list[list[Row]]:
    """Rows that agree in their label and in all of `names`."""
    groups: dict[str, list[Row]] = {}
    for row in rows:
        groups.setdefault(repr([label_of(row), *map(row.get, names)]), []).append(row)
    return list(groups.values())


def varies(name: str, rows: Iterable[Row]) -> bool:
    return len({repr(row.get(name)) for row in rows}) > 1


def short_names(rows: Sequence[Row], names: Sequence[str]) -> list[str]:
    """Names each row by what sets it apart: its label, its code, and settings within a label."""
    by_label = grouped(rows, [])
    telling = [
        name
        for name in names
        if (name in ("n0", "r", "d", "t") and varies(name, rows))
        or any(varies(name, group) for group in by_label)
    ]

    def name_of(row: Row) -> str:
        parts = [f"{name} = {setting(row[name])}" for name in telling if row.get(name) is not None]
        needs_label = len(by_label) > 1 or row["imported"] or not parts
        return ", ".join([label_of(row)] * needs_label + parts)

    return [name_of(row) for row in rows]


def setting_names(row: Row) -> list[str]:
    """A row's settings run from `kind` to `seed`."""
    names = list(row)
    return names[names.index("kind") : names.index("seed") + 1]


def label_of(row: Row) -> str:
    return f"{row['decoder']} (imported)" if row.get("imported") else str(row["decoder"])
