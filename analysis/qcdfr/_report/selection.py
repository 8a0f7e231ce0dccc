"""Picks report rows by their columns, and sorts them into named series."""

import re
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, Literal, TypeAlias, TypeVar

from qcdfr._base.errors import InputError, located, suggestion
from qcdfr._base.files import Folder
from qcdfr._base.reading import MAX_TRIALS, read_integer, read_number
from qcdfr._base.text import setting
from qcdfr._report.costs import with_costs
from qcdfr._report.records import Origin, Row, Subject
from qcdfr._report.rows import read_origins, rows_at_their_caps
from qcdfr._runs.progress import warn
from qcdfr._stats.bounds import DEFAULT_CONFIDENCE
from qcdfr._store.costs import read_costs
from qcdfr._store.imported.record import Imported

# By column: a value, or a list of values of which any will do.
Where: TypeAlias = Mapping[str, Any] | None
CODE = ["n0", "r", "d", "t"]
# The settings that decide which other settings there are, and what they mean.
CHOICES = ["kind", "threshold.rule", "ttl.rule", "keys.family", "errors.family"]
_Subject = TypeVar("_Subject", bound=Subject)


def column_named(wanted: str, rows: Sequence[Row]) -> str:
    return name_among(wanted, list({name: None for row in rows for name in row.by_name}))


def name_among(wanted: str, columns: Sequence[str]) -> str:
    """Takes any letter case, and `delta` for `threshold.delta`."""
    plain = wanted.strip().lower().replace("-", "_")
    # The settings of a user's decoder may have capitals, and differ in nothing else.
    found = [name for name in columns if name in (plain, wanted)][:1]
    found = found or [name for name in columns if f".{name.lower()}".endswith(f".{plain}")]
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
    if not isinstance(where, Mapping | None):
        raise InputError(f'give a dictionary such as {{"r": 12323}}, not {where!r}')
    kept = list(rows)
    for name, wanted in (where or {}).items():
        column = column_named(name, rows)
        values = list(wanted) if isinstance(wanted, list | tuple | set | range) else [wanted]
        found: set[Row] = set()
        for value in values:
            # Labels that differ only in letter case are still two labels.
            hits = [row for row in kept if row.by_name.get(column) == value]
            hits = hits or [row for row in kept if _matches(row.by_name.get(column), value)]
            if not hits:
                present = list(dict.fromkeys(setting(row.by_name.get(column)) for row in kept))
                raise InputError(
                    f"no task has {column} = {value}; found: {', '.join(present[:12])}"
                )
            found.update(hits)
        kept = [row for row in kept if row in found]
    if not kept:
        raise InputError("an empty list of values matches no task")
    return kept


def _have_left(tasks: int) -> str:
    return f"{tasks:,} stored {'task is' if tasks == 1 else 'tasks are'} no longer in the study"


def select(
    folders: Sequence[Origin],
    *,
    where: Where = None,
    cap: object = None,
    confidence: object = DEFAULT_CONFIDENCE,
    costs: Folder | None = None,
    any_cap: bool = False,
    earlier: Literal["keep", "warn", "hide"] = "warn",
) -> list[Row]:
    """The folders' rows that match `where`. Only with `any_cap` may there be several caps, or 0.

    `earlier` is for tasks that have left their study, unless `where` chooses by `current`.
    """
    if cap is not None and not any_cap:
        read_integer(cap, 1, MAX_TRIALS, "--cap")
    if "current" in map(str.lower, where or {}):
        earlier = "keep"
    loaded = read_origins(folders)
    shown = [each for each in loaded if isinstance(each.source, Imported) or each.source.current]
    if earlier == "hide" and (hidden := len(loaded) - len(shown)):
        warn(f"{_have_left(hidden)}; --all shows every stored task")
        loaded = shown
    rows = rows_at_their_caps(loaded, cap=cap, confidence=confidence)
    with located("--where"):
        rows = matching(rows, where)
    if earlier == "warn" and (included := sum(not row.current for row in rows)):
        warn(f"{_have_left(included)}; --where current=true uses only the others")
    with located("--costs"):
        return rows if costs is None else with_costs(rows, read_costs(costs))


def at_largest_caps(rows: Sequence[Row]) -> list[Row]:
    """For what derives the lower caps itself, since a task may have a row for each."""
    by_cap = sorted(rows, key=lambda row: row.cap or 0)
    largest = {row.identity: row for row in by_cap}
    return [row for row in rows if row is largest[row.identity]]


def setting_names(rows: Iterable[Subject]) -> list[str]:
    """All but max_iterations, which the cap stands for."""
    return list({name: 0 for row in rows for name in row.settings if name != "max_iterations"})


def identity_names(rows: Iterable[Subject]) -> list[str]:
    """The columns that, with its label, say what a row measures."""
    return ["n0", "r", "d", "t", "cap", *setting_names(rows)]


def grouped(rows: Iterable[_Subject], names: Sequence[str]) -> list[list[_Subject]]:
    """Groups of rows that agree in their label and in all of `names`."""
    groups: dict[str, list[_Subject]] = {}
    for row in rows:
        groups.setdefault(repr([row.label, *map(row.by_name.get, names)]), []).append(row)
    return list(groups.values())


def by_decoder(rows: Iterable[_Subject], names: Sequence[str] = ()) -> list[list[_Subject]]:
    """Like `grouped`, but a decoder's counts and estimates are together."""
    groups: dict[str, list[_Subject]] = {}
    for row in rows:
        key = repr([row.decoder, row.imported, *map(row.by_name.get, names)])
        groups.setdefault(key, []).append(row)
    return list(groups.values())


def varies(name: str, rows: Iterable[Subject]) -> bool:
    return len({repr(row.by_name.get(name)) for row in rows}) > 1


def follows_from_weights(name: str, rows: Sequence[Subject]) -> bool:
    """Whether a number changes only with d and t, as the default of `threshold.minimum` does."""
    if name.startswith(("keys.", "errors.")) or any(
        r.imported and name in r.settings for r in rows
    ):
        return False
    is_number = all(isinstance(row.settings.get(name, 0), int) for row in rows)
    is_constant = not any(varies(name, group) for group in by_decoder(rows, ["n0", "d", "t"]))
    return is_number and is_constant and any(name in row.settings for row in rows)


def brief_names(names: Sequence[str]) -> dict[str, str]:
    """`delta` for `threshold.delta`, wherever the last part alone is clear."""
    ends = {
        name: re.sub(r"^(threshold|ttl|keys|errors|settings)\.(?!.* )", "", name) for name in names
    }
    taken = [*ends.values(), "threshold", "errors"]
    return {name: end if taken.count(end) == 1 else name for name, end in ends.items()}


def _brief_part(name: str, brief: str, value: object) -> str:
    """The name of a family, rule or kind speaks for itself."""
    if name not in [*CHOICES, "variant", "update"]:
        return f"{brief} = {setting(value)}"
    return f"uniform {name.partition('.')[0]}" if value == "uniform" else str(value)


def _brief_parts(rows: Sequence[Subject], differing: Sequence[str]) -> dict[Subject, list[str]]:
    """Only what varies within the row's decoder, or for a rule's settings, within that rule."""
    if {"n0", "d", "t"} & set(differing):
        differing = [name for name in differing if not follows_from_weights(name, rows)]
    parts: dict[Subject, list[str]] = {row: [] for row in rows}
    decoders, alike = by_decoder(rows), by_decoder(rows, CHOICES)
    for name, brief in brief_names(differing).items():
        is_family = name.startswith(("keys.", "errors.")) and name != "keys.h"
        for group in decoders if is_family or name in [*CHOICES, "cap"] else alike:
            if name in CODE or varies(name, group):
                for row in group:
                    if (value := row.by_name.get(name)) is not None:
                        parts[row].append(_brief_part(name, brief, value))
    return parts


def short_names(
    rows: Sequence[Subject], names: Sequence[str] | None = None, *, brief: bool = False
) -> list[str]:
    """Names each row by its label and by those of `names` (by default, all) that set it apart.

    `brief` names are for plots, where there is little room.
    """
    labels, decoders = {row.label for row in rows}, by_decoder(rows)
    differing = [
        name
        for name in (identity_names(rows) if names is None else names)
        if (name in CODE and varies(name, rows)) or any(varies(name, group) for group in decoders)
    ]
    brief_parts = _brief_parts(rows, differing) if brief else {}

    def name_of(row: Subject) -> str:
        parts = [f"{n} = {setting(v)}" for n in differing if (v := row.by_name.get(n)) is not None]
        parts = brief_parts.get(row, parts)
        needs_label = len(labels) > 1 or row.label != row.decoder or not parts
        return ", ".join(([row.label] if needs_label else []) + parts)

    return [name_of(row) for row in rows]
