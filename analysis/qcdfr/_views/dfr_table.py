"""Lays report rows out for people: which columns to show, and the notes under them."""

import math
from collections.abc import Callable, Sequence

from qcdfr._base.text import count, percent, setting
from qcdfr._report.records import Row, Subject
from qcdfr._report.rows import own_cap
from qcdfr._report.selection import by_decoder, grouped, setting_names, varies
from qcdfr._report.shares import RARE, Floor, Share
from qcdfr._stats.bounds import FEWEST_FAILING_KEYS
from qcdfr._stats.rate import Rate
from qcdfr._store.imported.record import Imported
from qcdfr._store.results import Result
from qcdfr._study.kinds import DECODER
from qcdfr._study.schema import without_defaults
from qcdfr._study.task import dotted
from qcdfr._views.estimates import headings
from qcdfr._views.fields import ESTIMATE_NOTE, PLAIN_TRIALS_NOTE
from qcdfr._views.models import MODEL_TEXT_COLUMNS, model_columns, model_notes
from qcdfr._views.style import USUAL, Figures, Style, as_interval
from qcdfr._views.terminal import fitted, wrapped

TEXT_COLUMNS = ["decoder", "method", *MODEL_TEXT_COLUMNS]
# The settings of other programs that an instance family states in our terms.
_RESTATED_AS = {
    **dict.fromkeys(["weak", "weak_p", "key_filter"], "keys.family"),
    **dict.fromkeys(["error_floor", "error_floor_p"], "errors.family"),
}
# In the order in which a table that is too wide for a terminal loses them.
_OPTIONAL = ["classic", "binomial", "design effect", "mean iter.", "uniform", "log2 density"]


def _differing_settings(rows: Sequence[Subject]) -> list[str]:
    """The settings that differ between rows of one label and code."""
    pairs = [(row, group[0]) for group in by_decoder(rows, ["n0", "r", "d", "t"]) for row in group]
    names = setting_names(rows)
    return [n for n in names if any(a.settings.get(n) != b.settings.get(n) for a, b in pairs)]


def _imported_settings(rows: Sequence[Subject]) -> list[str]:
    """No study says what imported rows measure, so their family and all that varies are shown."""
    imported = [row for row in rows if row.imported]
    by_label = grouped(imported, [])
    return [
        name
        for name in setting_names(imported)
        if any(varies(name, group) for group in by_label)
        or (
            name.startswith(("keys.", "errors."))
            and any(row.settings.get(name, "uniform") != "uniform" for row in imported)
        )
    ]


def identity_columns(rows: Sequence[Subject]) -> dict[str, list[str]]:
    settings = dict.fromkeys([*_imported_settings(rows), *_differing_settings(rows)])
    names = (["n0"] if any(row.n0 != 2 for row in rows) else []) + ["r", "d", "t"]
    names += [name for name in settings if _RESTATED_AS.get(name) not in settings]
    columns = {name: [setting(row.by_name.get(name)) for row in rows] for name in names}
    return {"decoder": [row.label for row in rows]} | columns


def interval(dfr: Rate, style: Style = USUAL) -> str:
    if dfr.basis == "model":
        return "-"
    if dfr.converged is False:
        return "not converged"
    return as_interval(style.rate(dfr.low, "low"), style.rate(dfr.high, "high"))


def _decimal(value: float | None) -> str:
    return "-" if value is None else f"{value:.2f}"


def _log2(row: Row) -> float | None:
    if row.model:
        return row.model.prediction.log2_dfr
    return math.log2(row.dfr.value) if row.dfr.value else None


def _share(share: Share | None, style: Style) -> str:
    if not share or not (share.rate.value or share.rate.counts):
        return "-"
    limit = Figures(f"<{style.rate(share.rate.high, 'high')}")
    return style.rate(share.rate.value) if share.rate.value else limit


def _caps(row: Row) -> str:
    return setting(row.cap) if row.last_cap in (None, row.cap) else f"{row.cap} to {row.last_cap}"


def _setting_columns(rows: Sequence[Row]) -> dict[str, list[str]]:
    columns = identity_columns(rows)
    if not all(row.current for row in rows):
        columns["current"] = ["yes" if row.current else "no" for row in rows]
    return columns | {"cap": list(map(_caps, rows))}


def _result_columns(rows: Sequence[Row], style: Style) -> dict[str, list[str]]:
    def limit(value: float | None) -> str:
        return style.rate(value, "high")

    if all(row.model for row in rows):
        return model_columns(rows, style)
    counts, costs = [row.dfr.counts for row in rows], [row.cost for row in rows if row.cost]
    columns = {}
    behind = [None if row.is_sampled else row.dfr.counts or row.plain_trials for row in rows]
    if any(behind):
        columns["trials"] = [count(each.trials if each else None) for each in behind]
        if any(row.missing_trials for row in rows):
            columns["missing"] = [count(row.missing_trials) for row in rows]
        columns["failures"] = [count(each.failures if each else None) for each in behind]
    if any(row.miscorrected for row in rows):
        columns["miscorrected"] = [count(row.miscorrected) for row in rows]
    columns["DFR"] = [style.rate(row.dfr.value) for row in rows]
    if not all(counts) and style.rates != "log2":
        columns["log2 DFR"] = [_decimal(_log2(row)) for row in rows]
    columns["interval"] = [interval(row.dfr, style) for row in rows]
    if any(row.is_estimate for row in rows):
        columns["at least"] = [style.rate(row.dfr.at_least, "low") for row in rows]
    if any(uppers := [row.by_name.get("upper") for row in rows]):
        columns["upper"] = list(map(limit, uppers))
    if any(counts):
        if any(row.dfr.counts and row.dfr.method != "clopper-pearson" for row in rows):
            columns["method"] = [row.dfr.method if row.dfr.counts else "-" for row in rows]
            columns["binomial"] = [limit(each.upper_exact if each else None) for each in counts]
        effects = [each.design_effect if each else None for each in counts]
        if any(effect is not None for effect in effects):
            columns["design effect"] = list(map(_decimal, effects))
        columns["classic"] = [limit(each.upper_classic if each else None) for each in counts]
        columns["mean iter."] = [_decimal(row.mean_iterations) for row in rows]
    if costs:
        columns["cycles"] = [count(cost.cycles) for cost in costs]
        columns["uniform"] = [count(cost.uniform_cycles) for cost in costs]
        columns["Pareto"] = [{True: "yes", False: "no", None: "-"}[cost.pareto] for cost in costs]
    if any(row.multiplicity is not None for row in rows):
        columns["multiplicity"] = [setting(row.multiplicity) for row in rows]
    elif any(row.share for row in rows):
        columns["log2 density"] = [
            _decimal(r.share.log2_density if r.share else None) for r in rows
        ]
        columns["share"] = [_share(row.share, style) for row in rows]
    return columns


def dfr_columns(rows: Sequence[Row], style: Style) -> dict[str, list[str]]:
    return _setting_columns(rows) | _result_columns(rows, style)


def _floor_figures(floor: Floor, style: Style) -> str:
    value = style.rate(floor.rate.value)
    if floor.is_lower_bound:
        return f"only a lower bound, at least {style.rate(floor.rate.low, 'low')} (sum {value})"
    return f"{value} in {interval(floor.rate, style)}"


def _floor_notes(rows: Sequence[Row], style: Style, escaped: Callable[[str], str]) -> list[str]:
    # Every row of a sweep carries its floor; the row of the smallest summed overlap reports it.
    sums = {
        r: r.floor for r in rows if r.floor and r.floor.overlaps[0] == r.settings["errors.overlap"]
    }
    differing = [name for name in _differing_settings(list(sums)) if name != "errors.set"]
    notes = [
        f"Error-floor estimate for {escaped(row.decoder)} at ({row.r}, {row.d}, {row.t}), "
        + "".join(escaped(f"{name} {setting(row.settings.get(name))}, ") for name in differing)
        + f"cap {row.cap}, set {row.settings['errors.set']}: {_floor_figures(floor, style)}, "
        f"from overlaps {', '.join(map(str, floor.overlaps))}; "
        f"overlaps are rare from {floor.rare_from}."
        for row, floor in sums.items()
    ]
    assumptions = (
        f"It sums the shares of the rare overlaps (K p < {RARE}); smaller ones describe ordinary "
        "errors. It is an estimate: an error near several words counts for each, and other causes "
        "of failure are left out. Rare overlaps that were not run count as certain failures in "
        "the upper end."
    )
    if any(floor.is_lower_bound for floor in sums.values()):
        assumptions += (
            " Where the shares are not seen to fall on both sides of the largest, the overlaps "
            "outside the sum may add many orders of magnitude."
        )
    return [*notes, assumptions] if notes else []


def _is_above_its_target(row: Row) -> bool:
    rule = row.source.stop if isinstance(row.source, Result) else None
    return bool(rule and rule.below and row.dfr.low > rule.below)


def _method_notes(rows: Sequence[Row], left_out: Sequence[str]) -> list[str]:
    methods = {row.dfr.method for row in rows if row.dfr.counts}
    notes = [f"At {percent(rows[0].dfr.confidence)} confidence."]
    if methods and "classic" in left_out:
        notes[0] += " Quote `upper`."
    elif methods:
        notes[0] += " Quote `upper`; `classic` is the Rule of Three, chi-square or Gaussian bound."
    if methods - {"clopper-pearson"} and "binomial" not in left_out:
        which = "`binomial` assumes" if "classic" in left_out else "`binomial` and `classic` assume"
        notes.append(f"{which} a fixed number of trials, and no clustering.")
    return notes


def _estimate_notes(rows: Sequence[Row], escaped: Callable[[str], str]) -> list[str]:
    estimated = {row: row.estimate for row in rows if row.estimate}
    unconverged = [row for row in estimated if not row.dfr.converged]
    below_own_cap = [row for row in estimated if row.cap != own_cap(row.source)]
    notes = []
    if any(row.is_sampled for row in rows):
        notes.append(ESTIMATE_NOTE)
    if any(not row.is_sampled for row in estimated):
        notes.append(PLAIN_TRIALS_NOTE)
    if any(row.is_sampled and row.plain_trials for row in estimated):
        notes.append("The `upper` of an estimate comes from its plain trials, and is rigorous.")
    if unconverged:
        remedy = "; a larger --budget continues it" if {*unconverged} - {*below_own_cap} else ""
        notes.append(
            f"Of an estimate that has not converged, quote only `at least` and `upper`{remedy}."
        )
    if below_own_cap:
        notes.append(
            "Below the cap at which it was run, an estimate has only its plain trials to go by; "
            "`qcdfr estimate --cap K` estimates the DFR at cap K."
        )
    for heading, estimate in zip(headings([*estimated]), estimated.values(), strict=True):
        if estimate.refuted:
            winner = "the count" if estimate.is_counted else "other evidence"
            losers = " and ".join(estimate.refuted)
            notes.append(f"For {escaped(heading)}, {winner} refutes the result of {losers}.")
    return notes


def dfr_notes(
    rows: Sequence[Row], left_out: Sequence[str], style: Style, escaped: Callable[[str], str] = str
) -> list[str]:
    """`left_out` names the columns that the table does not show. `escaped` is for users' text."""
    notes = [] if all(row.model for row in rows) else _method_notes(rows, left_out)
    notes += _estimate_notes(rows, escaped) + model_notes(rows)
    if any(row.dfr.method == "over-keys" and not row.imported for row in rows):
        notes.append(
            f"over-keys: fewer than {FEWEST_FAILING_KEYS} keys failed, too few to estimate how "
            "failures cluster, so `upper` bounds the share of keys that fail at all."
        )
    if any(row.share and row.multiplicity is None for row in rows):
        notes.append(
            "`share` is density times DFR: what the family adds to the average DFR. The densities "
            "of weak, gathering, filtered and near-codeword families are estimates."
        )
    notes += _floor_notes(rows, style, escaped)
    if any(row.cost and row.cost.cycles is not None for row in rows):
        notes.append(
            "`cycles` is the cost of decoding in constant time at the cap, and `uniform` the mean "
            "when it stops early. `Pareto`: no row beats this one in both `cycles` and `upper`."
        )
    if any(row.cost and row.last_cap not in (None, row.cap) for row in rows):
        notes.append("The cycles of a row with several caps are those of its first.")
    if any(row.settings.get("threshold.errors") == "oracle" for row in rows):
        notes.append(
            "An oracle threshold uses the true number of errors, which no real decoder knows."
        )
    if any(row.missing_trials for row in rows):
        notes.append(
            "Incomplete: the `missing` trials were asked for, and are not in these counts."
        )
    if not all(row.current for row in rows):
        notes.append("A task that is not `current` has left its study; its counts are kept.")
    if any(map(_is_above_its_target, rows)):
        notes.append("Where the interval lies above the target `below`, that rule cannot be met.")
    if any(row.imported for row in rows):
        notes.append(
            "Imported counts come from another program, which may count iterations otherwise. "
            "Their trials are taken as independent and fixed in number, unless the file says not."
        )
    pooled = {r.task: r.source.runs for r in rows if isinstance(r.source, Imported)}
    if several := [runs for runs in pooled.values() if runs > 1]:
        notes.append(
            f"Imported runs of the same point are added up: {sum(several):,} runs give "
            f"{len(several):,} of these counts."
        )
    return notes


def _shared_instances(rows: Sequence[Row]) -> dict[str, str]:
    """The instance settings that all rows share, where they are not the plain ones."""
    plain = {"trials_per_key": 1, "syndrome_noise": 0, "keys.h": rows[0].settings.get("keys.h")}
    return {
        name: setting(value)
        for name, value in rows[0].settings.items()
        if (name in plain or name.startswith(("keys.", "errors.")))
        and value != plain.get(name, "uniform")
        and all(row.settings.get(name) == value for row in rows)
    }


def _always_default(rows: Sequence[Row]) -> set[str]:
    """Decoder settings that no row chose. They follow from the kind, the rule and the code."""
    known, chosen = set[str](), set[str]()
    for source in {row.task: row.source for row in rows}.values():
        if isinstance(source, Imported):
            chosen.update(source.settings)
        else:
            task = source.task
            known.update(dotted(task.decoder))
            chosen.update(dotted(without_defaults(DECODER, task.decoder, task.code)))
    return known - chosen


def as_table(rows: Sequence[Row], style: Style = USUAL) -> str:
    """For a terminal. What all rows share is said once, below the table."""
    settings, results = _setting_columns(rows), _result_columns(rows, style)
    shared = {
        name: cells[0]
        for name, cells in (settings | results).items()
        if (name in settings or name == "method") and name != "decoder" and len(set(cells)) == 1
    }
    unwanted = {*shared, *_always_default(rows)}
    settings, results = ({n: t[n] for n in t if n not in unwanted} for t in (settings, results))
    table, left_out = fitted(settings, results, left=TEXT_COLUMNS, optional=_OPTIONAL)
    known = [f"{n} = {v}" for n, v in (shared | _shared_instances(rows)).items() if v != "-"]
    notes = ([f"For every row: {', '.join(known)}."] if known else []) + dfr_notes(
        rows, left_out, style
    )
    if left_out:
        notes.append(
            f"For lack of room, `{'`, `'.join(left_out)}` can be seen only in other formats."
        )
    return "\n".join([table, "", *wrapped(notes)])
