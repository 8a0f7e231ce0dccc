"""Compares failure rates pair by pair, each with the strongest method that is valid for it."""

import itertools
import math
from collections.abc import Sequence
from contextlib import suppress
from functools import cache

from scipy import special

from qcdfr._base.errors import InputError, located
from qcdfr._base.reading import read_confidence, shown
from qcdfr._methods.pairs import FailingTrials, RerunNeededError, overlap, pair_counts
from qcdfr._report.rows import Row, bounds_row, row_for
from qcdfr._report.selection import Selection, Where, identity_names, matching, short_names
from qcdfr._runs.resources import Resources
from qcdfr._stats import ratios
from qcdfr._stats.ratios import PairCounts, Ratio
from qcdfr._store.imported.record import Imported
from qcdfr._store.results import Result

MAX_PAIRS = 300
# Roughly how many more standard errors wide a confidence sequence is than a fixed interval.
_SEQUENCE_EXTRA_SCORE = 1.8


def read_counts(given: object) -> tuple[int, int]:
    """Takes "7/1e8" or (7, 1e8)."""
    parts = list(given) if isinstance(given, tuple | list) else str(given).split("/")
    if len(parts) != 2:
        raise InputError(f"{shown(given)} is not FAILURES/TRIALS, such as 7/1e8")
    row = bounds_row(parts[0], parts[1], 0.5)
    return row["failures"], row["trials"]


def selection_of_counts(counts: Sequence[object], confidence: object) -> Selection:
    sources = {}
    for number, given in enumerate(counts, start=1):
        with located("--counts"):
            failures, trials = read_counts(given)
        sources[str(number)] = Imported(trials, failures, f"count {number}", id=str(number))
    level = read_confidence(confidence)
    rows = [row_for(each, None, level) | {"imported": False} for each in sources.values()]
    return Selection(rows, dict(sources))


class _Judge:
    """Chooses and applies the method for a pair, and keeps what it reran for the next."""

    def __init__(self, selection: Selection, resources: Resources | None) -> None:
        self.sources, self.resources = selection.sources, resources
        self.failing: dict[tuple[str, int], FailingTrials] = {}
        self.bounds = cache(lambda task, cap, level: row_for(self.sources[task], cap, level))

    def _failing(self, row: Row, result: Result) -> FailingTrials:
        key = row["task"], row["cap"]
        if key not in self.failing:
            self.failing[key] = FailingTrials(result, row["cap"], self.resources)
        return self.failing[key]

    def _separately(self, pair: Sequence[Row], alpha: float) -> Ratio:
        """Each rate's own interval at half of alpha: valid however the two depend on each other."""

        def interval(level: float) -> tuple[float, float]:
            top, bottom = (self.bounds(row["task"], row["cap"], 1 - level / 2) for row in pair)
            high = top["ci_high"] / bottom["ci_low"] if bottom["ci_low"] else math.inf
            return top["ci_low"] / bottom["ci_high"], high

        return ratios.from_intervals("separate-intervals", interval, alpha)

    def test(self, a: Row, b: Row, alpha: float) -> tuple[Ratio, PairCounts | None]:
        one, other = self.sources[a["task"]], self.sources[b["task"]]
        fixed = a["upper_method"] == b["upper_method"] == "clopper-pearson"
        if (
            isinstance(one, Result)
            and isinstance(other, Result)
            and one.task.population == other.task.population
            and (common := overlap(one.ranges.spans, other.ranges.spans))
        ):
            if one.task.trials_per_key == 1:
                with suppress(RerunNeededError):
                    counts = pair_counts(self._failing(a, one), self._failing(b, other), common)
                    method = ratios.paired if fixed else ratios.paired_sequential
                    return method(counts, alpha), counts
        elif fixed:
            first, second = ((row["failures"], row["trials"]) for row in (a, b))
            return ratios.unpaired(first, second, alpha), None
        return self._separately([a, b], alpha), None


def _trials_needed(row: Row, pair: Sequence[Row], alpha: float) -> tuple[int | None, str]:
    """An estimate for each side, and the difference that it is for."""
    rates = [row[f"failures_{side}"] / row[f"trials_{side}"] for side in "ab"]
    basis, both = "observed", (row["both_failed"] or 0) / row["trials_a"]
    if rates[0] == rates[1]:
        rate = rates[0] or min(each["upper"] for each in pair)
        ratio = max(row["ratio_low"], 0.5)
        basis = "factor-2" if ratio == 0.5 else "interval-end"
        rates, both = [rate, rate * ratio], both * ratio
    gap, score = abs(rates[0] - rates[1]), -float(special.ndtri(alpha / 2))
    if any("sequence" in each["upper_method"] for each in pair):
        score += _SEQUENCE_EXTRA_SCORE
    variances = [rate * (1 - rate) for rate in rates]
    if row["paired"]:
        null_spread = math.sqrt(sum(rates) - 2 * both)
        spread = math.sqrt(max(null_spread**2 - gap**2, 0))
    elif row["method"] == "fisher":
        null_spread = math.sqrt(sum(rates) * (1 - sum(rates) / 2))
        spread = math.sqrt(sum(variances))
    else:
        for side, each in enumerate(pair):
            variances[side] *= max(each.get("design_effect") or each["trials_per_key"], 1)
        null_spread, spread = sum(map(math.sqrt, variances)), math.sqrt(sum(variances))
        score = max(score, -float(special.ndtri(alpha / 4)))
    needed = ratios.trials_to_tell_apart(gap, null_spread, spread, score)
    # What is there has not sufficed, whatever the approximation says.
    needed = max(needed, 1.5 * min(row["trials_a"], row["trials_b"]))
    return int(float(f"{needed:.1e}")), basis


def _holm(p_values: Sequence[float]) -> list[float]:
    adjusted, worst = [0.0] * len(p_values), 0.0
    for rank, index in enumerate(sorted(range(len(p_values)), key=p_values.__getitem__)):
        worst = max(worst, min((len(p_values) - rank) * p_values[index], 1.0))
        adjusted[index] = worst
    return adjusted


def _pair_row(a: Row, b: Row, ratio: Ratio, counts: PairCounts | None) -> Row:
    sides = [(row["failures"], row["trials"]) for row in (a, b)]
    if counts:
        alone = counts.only_first, counts.only_second
        sides = [(counts.both + failures, counts.trials) for failures in alone]
    (failures_a, trials_a), (failures_b, trials_b) = sides
    return {
        "task_a": a["task"],
        "task_b": b["task"],
        "failures_a": failures_a,
        "trials_a": trials_a,
        "failures_b": failures_b,
        "trials_b": trials_b,
        "paired": counts is not None,
        "both_failed": counts and counts.both,
        "method": ratio.method,
        "confidence": a["confidence"],
        "ratio": failures_a * trials_b / (failures_b * trials_a) if failures_b else None,
        "ratio_low": ratio.low,
        "ratio_high": ratio.high if math.isfinite(ratio.high) else None,
        "p_value": ratio.p_value,
    }


def _conclusion(row: Row) -> str:
    if row["different"]:
        is_a = row["failures_a"] * row["trials_b"] < row["failures_b"] * row["trials_a"]
        better, worse = (row["a"], row["b"]) if is_a else (row["b"], row["a"])
        return f"[{better}] fails less often than [{worse}]."
    if row["trials_needed_for"] == "observed":
        condition = "if the rates are as observed"
    elif row["trials_needed_for"] == "interval-end":
        condition = "if the ratio is at the end of its interval"
    elif row["failures_a"]:
        condition = "if one rate is half the other"
    else:
        condition = "if one rate is at its upper bound and the other half that"
    return (
        f"These counts cannot tell them apart; about {row['trials_needed']:,} trials each would, "
        f"{condition}."
    )


def compare_rows(
    selection: Selection, *, baseline: Where = None, resources: Resources | None
) -> list[Row]:
    """Every pair, or every task against the baseline. Without `resources`, nothing is rerun."""
    rows = [row for row in selection.rows if row["trials"]]
    if len(rows) < 2:
        raise InputError(f"a comparison needs two tasks with trials, and there is {len(rows)}")
    names = short_names(rows, identity_names(rows))
    name_of = {
        row["task"]: name if names.count(name) == 1 else f"{name}, task {row['task']}"
        for row, name in zip(rows, names, strict=True)
    }
    pairs = list(itertools.islice(itertools.combinations(rows, 2), MAX_PAIRS + 1))
    if baseline:
        with located("--baseline"):
            base, *others = matching(rows, baseline)
            if others:
                raise InputError(f"{len(others) + 1} tasks match; add settings until one does")
        pairs = [(row, base) for row in rows if row is not base]
    if len(pairs) > MAX_PAIRS:
        raise InputError(
            f"{len(rows):,} tasks give more than the limit of {MAX_PAIRS} pairs; "
            "choose some with --where, or one to hold the others against with --baseline"
        )
    alpha, judge = 1 - rows[0]["confidence"], _Judge(selection, resources)
    compared: list[Row] = [
        {"a": name_of[a["task"]], "b": name_of[b["task"]]}
        | _pair_row(a, b, *judge.test(a, b, alpha))
        for a, b in pairs
    ]
    adjusted = _holm([row["p_value"] for row in compared])
    for row, pair, p_value in zip(compared, pairs, adjusted, strict=True):
        different = p_value < alpha
        needed, basis = (None, None) if different else _trials_needed(row, pair, alpha / len(pairs))
        row |= {"p_adjusted": p_value, "different": different}
        row |= {"trials_needed": needed, "trials_needed_for": basis}
        row["conclusion"] = _conclusion(row)
    return compared
