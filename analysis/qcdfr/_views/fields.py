"""The table of any command's records, from the fields that its JSON and its DataFrame have."""

import math
import re
from collections.abc import Mapping, Sequence
from typing import Any

from qcdfr._base.errors import InputError, located
from qcdfr._base.records import Columns
from qcdfr._base.text import count, percent, setting
from qcdfr._report.evidence import PLAIN
from qcdfr._report.selection import name_among
from qcdfr._study.families import INSTANCES
from qcdfr._study.kinds import KINDS
from qcdfr._views.params import attack_model_notes
from qcdfr._views.style import Figures, Style, as_interval, as_number, side_of
from qcdfr._views.tables import Sheet

ESTIMATE_NOTE = (
    "An estimate comes from `qcdfr estimate`, and is neither a count nor an upper bound. "
    "Its interval is approximate; `at least` holds however badly its chains mixed."
)
PLAIN_TRIALS_NOTE = (
    "A figure from plain trials is a count that `qcdfr estimate` made, with an exact interval."
)
_RATE = re.compile(
    r"dfr(_[ab])?|ci_(low|high)|upper(_[ab]|_exact|_classic|_over_keys)?|at_least|target|density"
    r"|(share|floor)(_low|_high)?"
)
# These name something, and so get no commas between their thousands.
_NOT_COUNTS = re.compile(r"n0|[rdt]|r_(low|high)|largest_r.*|.*cap|seed|trial|.*\..*")
# Columns that join two fields.
_INTERVALS = {
    "interval": ("ci_low", "ci_high"),
    "log2_interval": ("log2_low", "log2_high"),
    "ratio_interval": ("ratio_low", "ratio_high"),
    "r_interval": ("r_low", "r_high"),
}
# The headings of the report's own table that are not the names of fields.
_ALSO_CALLED = {
    "classic": "upper_classic",
    "binomial": "upper_exact",
    "mean iter.": "mean_iterations",
    "missing": "missing_trials",
}
_HEADINGS = {"dfr": "DFR", "log2_dfr": "log2 DFR", "p_adjusted": "adjusted p"}
# The usual columns of a command's records, by the first of these fields that they have.
# A table of any other records has all fields that fit in a cell.
_USUAL_COLUMNS = {
    "best": "decoder cap r d t public_key_bytes cycles basis failures trials dfr interval verdict "
    "rests_on",
    "different": "a b ratio ratio_interval p_adjusted different",
    "extrapolated": "series r r_interval log2_dfr log2_interval floor refused",
    "probes": "series target r largest_r_that_misses rests_on",
    "smallest_cap": "decoder r d t verdict smallest_cap cap trials failures upper at_least "
    "rests_on kept",
    "model_is": "decoder r d t cap model model_is trials failures log2_dfr interval upper "
    "at_least syndrome_mean syndrome_deviation",
    "ci_low": "decoder r d t cap trials failures dfr interval upper at_least ratio ratio_interval "
    "kept",
    "two_is_primitive": "r prime two_is_primitive public_key_bits fake_bits message_attack_bits "
    "key_attack_bits",
    "cause": "decoder r d t trial iterations residual_weight syndrome_weight cause ending",
    "right_flips": "decoder r d t iteration threshold right_flips wrong_flips syndrome_weight "
    "residual_weight",
}
_SETTINGS = {"kind", "seed", *INSTANCES, *(name for kind in KINDS.values() for name in kind.fields)}


def is_real(name: str) -> bool:
    """Whether a field holds real numbers, even where all of them happen to be whole."""
    return bool(_RATE.fullmatch(name) or re.search("^log2_|^ratio|^p_|attack_bits$|^mean_", name))


def _names_in(records: Sequence[Columns]) -> list[str]:
    return list({name: None for record in records for name in record})


def _with_logarithms(record: Columns) -> Columns:
    """Counts have no fields for logarithms, and yet a table may show them."""
    rates = {"log2_dfr": "dfr", "log2_low": "ci_low", "log2_high": "ci_high"}
    if record.get("basis") == "model":
        return record
    return {
        name: math.log2(record[of]) if record[of] else None
        for name, of in rates.items()
        if of in record
    } | record


def _differing_settings(records: Sequence[Columns]) -> list[str]:
    """Those that tell apart the records of one label, code and cap."""
    firsts: dict[str, Columns] = {}
    differing = set()
    for record in records:
        first = firsts.setdefault(repr([*map(record.get, ["decoder", *"rdt", "cap"])]), record)
        differing |= {name for name in first | record if first.get(name) != record.get(name)}
    return [n for n in _names_in(records) if n in differing and (n in _SETTINGS or "." in n)]


def _usual_columns(records: Sequence[Columns]) -> list[str]:
    present = _names_in(records)
    filled = [name for name in present if any(each.get(name) is not None for each in records)]
    telling = next((name for name in _USUAL_COLUMNS if name in present), None)
    if not telling:
        return [n for n in filled if not any(isinstance(r.get(n), list | dict) for r in records)]
    names = [n for n in _USUAL_COLUMNS[telling].split() if _INTERVALS.get(n, [n])[0] in filled]
    after_code = names.index("t") + 1 if "t" in names else 0
    return [*names[:after_code], *_differing_settings(records), *names[after_code:]]


def _is_from_plain_trials(record: Columns) -> bool:
    return record.get("basis") == "estimate" and str(record.get("method")).startswith(PLAIN)


def _needed_labels(records: Sequence[Columns], names: Sequence[str]) -> list[str]:
    """The columns without which a figure could be taken for more than it is."""
    if not any(_RATE.fullmatch(n) or n in _INTERVALS or n.startswith("log2_") for n in names):
        return []
    needed = [
        name
        for name in ("basis", "basis_a", "basis_b", "model")
        if len({record.get(name) for record in records}) > 1
    ]
    if len(set(map(_is_from_plain_trials, records))) > 1:
        needed.append("method")
    has_interval = {"interval", "log2_interval"} & set(names)
    if not has_interval and any(record.get("converged") is False for record in records):
        needed.append("converged")
    if len({bool(r.get("imported")) for r in records}) > 1 and not {"decoder", "series"} & {*names}:
        needed.append("imported")
    if "floor" in names and any(record.get("floor_is_lower_bound") for record in records):
        needed.append("floor_is_lower_bound")
    return [name for name in needed if name not in names]


def _chosen_fields(
    records: Sequence[Columns], wanted: Mapping[str, str | None], others: Sequence[str]
) -> dict[str, str | None]:
    known, chosen = [*_names_in(records), *others], dict[str, str | None]()
    for name, heading in wanted.items():
        meant = name if name in known else _ALSO_CALLED.get(name.lower(), name.replace(" ", "_"))
        if (found := name_among(meant, known)) in chosen:
            raise InputError(f"{found!r} is named twice")
        chosen[found] = heading
    return chosen | dict.fromkeys(_needed_labels(records, list(chosen)))


def _by_heading(headings: Mapping[str, str]) -> dict[str, str]:
    names: dict[str, str] = {}
    for name, heading in headings.items():
        if names.setdefault(heading, name) != name:
            raise InputError(f"{names[heading]} and {name} both have the heading {heading!r}")
    return names


def chosen_records(records: Sequence[Columns], style: Style) -> list[Columns]:
    """For CSV and JSON: with only the chosen fields, each under its heading."""
    if not style.columns or not records:
        return list(records)
    records = list(map(_with_logarithms, records))
    with located("--columns"):
        chosen = _chosen_fields(records, style.columns, [])
        if "share" in chosen and any(record.get("share") == 0 for record in records):
            chosen.setdefault("share_high", None)
        names = _by_heading({name: heading or name for name, heading in chosen.items()})
    return [{heading: record.get(name) for heading, name in names.items()} for record in records]


def _number(name: str, value: Any, style: Style) -> Figures:
    if _RATE.fullmatch(name):
        return style.rate(value, side_of(name))
    if name.startswith("log2_"):
        return style.log2(value, side_of(name))
    if name.endswith("_bits"):
        return Figures(f"{value:.1f}")
    if name in ("p_value", "p_adjusted") and value < 1e-10:
        return Figures("<1e-10")
    return as_number(value, side_of(name))


def _interval(name: str, record: Columns, style: Style) -> str:
    low, high = _INTERVALS[name]
    if record.get("converged") is False:
        return "not converged"
    if record.get(low) is None and record.get(high) is None:
        return "-"
    least = "-inf" if name.startswith("log2") else "0"
    ends = ["inf" if record.get(end) is None else _cell(end, record, style) for end in (low, high)]
    return as_interval(least if record.get(low) is None else ends[0], ends[1])


def _cell(name: str, record: Columns, style: Style) -> str:
    if name in _INTERVALS and name not in record:
        return _interval(name, record, style)
    value = record.get(name)
    if name == "decoder" and record.get("imported"):
        return f"{value} (imported)"
    if name == "share" and value == 0:  # nothing failed, so only its upper end is known
        return Figures(f"<{style.rate(record['share_high'], 'high')}")
    if name == "cap" and record.get("last_cap") not in (None, value):
        return f"{value} to {record['last_cap']}"
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, float) and "." not in name:
        return _number(name, value, style)
    if isinstance(value, int) and not _NOT_COUNTS.fullmatch(name):
        return count(value)
    return " ".join(value.split()) if isinstance(value, str) else setting(value)


def _notes(records: Sequence[Columns]) -> list[str]:
    def values(*names: str) -> list[Any]:
        return [value for each in records for name in names if (value := each.get(name))]

    notes = [f"At {percent(level)} confidence." for level in dict.fromkeys(values("confidence"))]
    sampled = [each for each in records if not _is_from_plain_trials(each)]
    bases = ("basis", "basis_a", "basis_b", "rests_on")
    if any(each.get(name) == "estimate" for each in sampled for name in bases):
        notes.append(ESTIMATE_NOTE)
    if len(sampled) < len(records):
        notes.append(PLAIN_TRIALS_NOTE)
    return [*notes, *dict.fromkeys(values("caveat", "assumptions"))]


def _remarks(records: Sequence[Columns]) -> list[str]:
    """These may hold users' text."""
    summaries = [each["summary"] for each in records if each.get("summary")]
    warnings = [warning for each in records for warning in each.get("warnings") or ()]
    return list(dict.fromkeys([*summaries, *warnings]))


def sheet_of_fields(records: Sequence[Columns], style: Style) -> Sheet:
    if not records:
        raise InputError("there are no rows to make a table of")
    wanted = style.columns or dict.fromkeys(_usual_columns(records))
    records = list(map(_with_logarithms, records))
    present = _names_in(records)
    usual = _HEADINGS | ({"log2_dfr": "extrapolated log2 DFR"} if "extrapolated" in present else {})
    with located("--columns"):
        intervals = [name for name, (low, _) in _INTERVALS.items() if low in present]
        names = _by_heading(
            {
                name: heading or usual.get(name) or name.replace("_", " ")
                for name, heading in _chosen_fields(records, wanted, intervals).items()
            }
        )
    return Sheet(
        {heading: [_cell(name, r, style) for r in records] for heading, name in names.items()},
        [h for h, name in names.items() if any(isinstance(r.get(name), str) for r in records)],
        _notes(records) + attack_model_notes(records, names.values()),
        _remarks(records),
    )
