"""Estimates as text: for each task its figure, its parts, its checks and what to quote."""

from collections.abc import Sequence
from textwrap import fill

from qcdfr._base.text import count, percent, setting
from qcdfr._report.estimates import Estimate, MethodResult
from qcdfr._report.parts import Part
from qcdfr._report.records import Row
from qcdfr._report.selection import grouped, setting_names, varies
from qcdfr._runs.progress import duration
from qcdfr._stats.bounds import DEFAULT_CONFIDENCE
from qcdfr._stats.replicas import Mean
from qcdfr._views.style import Side, Style
from qcdfr._views.tables import aligned

_WIDTH = 100


def _power(rate: float, side: Side = None) -> str:
    return Style(rates="log2").rate(rate or None, side)


def _interval(mean: Mean) -> str:
    if not mean.has_interval:
        return "-"
    return f"[{_power(mean.low, 'low') if mean.low else 0}, {_power(mean.high, 'high')}]"


def _state(part: Part) -> str:
    if part.log2_size:
        return f"negligible, as it holds 2^{part.log2_size} of all instances"
    if not part.log2_reached:
        return part.state
    return f"no failure down to 2^{round(part.log2_reached)}"


def _parts_table(parts: Sequence[Part]) -> str:
    columns = {
        "part": [part.name for part in parts],
        "DFR": [_power(part.mean.value) for part in parts],
        "interval": [_interval(part.mean) for part in parts],
        "at least": [_power(part.at_least, "low") for part in parts],
        "replicas": [count(part.columns()["replicas"]) for part in parts],
        "state": list(map(_state, parts)),
    }
    return "\n".join(map(str.rstrip, aligned(columns, left=["part", "state"]).splitlines()))


def _finding(result: MethodResult) -> str:
    evidence, mean = result.evidence, result.mean
    if counts := evidence.counts:
        return f"{counts.failures:,} of {counts.trials:,} trials failed"
    if not evidence.is_pilot_finished:
        return "no result, as its pilot needs a larger budget"
    if not (replicas := len(evidence.all_replicas)):
        return "no result, as the budget paid for no replica"
    figure = (
        f"{_power(mean.value)} {_interval(mean)}".removesuffix(" -") if mean.value else "no failure"
    )
    scope = ", for near-codeword failures only" if evidence.floor_only else ""
    return f"{figure} from {replicas:,} {'replica' if replicas == 1 else 'replicas'}{scope}"


def _checks(estimate: Estimate) -> list[str]:
    in_parts = [part.evidence for part in estimate.parts]
    others = {n: each for n, each in estimate.methods.items() if each.evidence not in in_parts}
    return [f"{name}: {_finding(result)}." for name, result in others.items()]


def _share(share: float) -> str:
    return f"{100 * share:.0f} %" if share >= 0.01 else _power(share)


def _headline(estimate: Estimate) -> list[str]:
    mean, lines = estimate.mean, []
    if mean.value and estimate.is_partial:
        lines.append(f"The parts examined so far add up to {_power(mean.value)}, NOT converged.")
    elif mean.value:
        interval = f" in {_interval(mean)}" if mean.low else ""
        verdict = "converged" if estimate.converged else "NOT converged"
        how = "Counted" if estimate.is_counted else "Estimated"
        lines.append(f"{how} DFR: {_power(mean.value)}{interval}, {verdict}.")
    if estimate.refuted:
        winner = "The count" if estimate.is_counted else "Other evidence"
        lines.append(f"{winner} refutes the result of {' and '.join(estimate.refuted)}.")
    if estimate.causes:
        causes = (f"{cause} {_share(share)}" for cause, share in estimate.causes.items())
        lines.append(f"Causes: {', '.join(causes)}.")
    return lines


def _advice(estimate: Estimate) -> list[str]:
    if not estimate.advice:
        return []
    if not (estimate.budget_needed and (pace := estimate.seconds_per_decoding)):
        return [estimate.advice]
    more = duration(pace * (estimate.budget_needed - estimate.decodings))
    return [f"{estimate.advice} That is about {more} more on one core."]


def _quote(estimate: Estimate) -> str:
    mean = estimate.mean
    bounds = [f"at least {_power(estimate.at_least, 'low')}"] if estimate.at_least else []
    if estimate.upper < 1:
        bounds.append(f"at most {_power(estimate.upper, 'high')}")
    rigorous = " and ".join(bounds)
    if not estimate.converged:
        return (
            f"Quote only that the DFR is {rigorous}."
            if bounds
            else "There is nothing to quote yet."
        )
    figure = f"{_power(mean.value)} {_interval(mean)}"
    if estimate.is_counted:
        return f"Quote a counted DFR of {figure}."
    return f"Quote an estimated DFR of {figure}, which is {rigorous}."


def _filter(row: Row) -> list[str]:
    if not row.share or (rejected := row.share.keys_rejected) is None:
        return []
    how_many = f"about {_share(rejected)}" if rejected else "hardly any"
    return [f"The filter rejects {how_many} of all keys, and this DFR is that of the others."]


def _section(heading: str, row: Row) -> str:
    assert row.estimate
    estimate = row.estimate

    def paragraph(lines: Sequence[str]) -> str:
        return "\n".join(fill(line, _WIDTH) for line in lines)

    blocks = [
        paragraph([heading, *_headline(estimate), *_filter(row)]),
        _parts_table(estimate.parts) if estimate.parts else "",
        paragraph(_checks(estimate)),
        paragraph([*_advice(estimate), _quote(estimate)]),
    ]
    return "\n\n".join(filter(None, blocks))


def headings(rows: Sequence[Row]) -> list[str]:
    differing = {
        alike[0].decoder: [name for name in setting_names(alike) if varies(name, alike)]
        for alike in grouped(rows, ["decoder"])
    }

    def heading(row: Row) -> str:
        own = "".join(f", {n} = {setting(row.settings.get(n))}" for n in differing[row.decoder])
        return f"{row.decoder} at ({row.r}, {row.d}, {row.t}), cap {row.cap}{own}"

    return [heading(row) for row in rows]


def as_estimates(rows: Sequence[Row]) -> str:
    named = zip(headings(rows), rows, strict=True)
    sections = [_section(heading, row) for heading, row in named if row.estimate]
    note = (
        f"All at {percent(DEFAULT_CONFIDENCE)} confidence. Estimates are not upper bounds: a cause "
        'of failure that nothing led to is missing from them. Only "at least" and "at most" are '
        "rigorous."
    )
    return "\n\n".join([fill(note, _WIDTH), *sections])
