"""Compares failure rates pair by pair, each with the strongest method that is valid for it."""

import itertools
import math
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cache

from scipy import special

from qcdfr._base import grid
from qcdfr._base.errors import InputError, located
from qcdfr._base.reading import read_confidence, shown
from qcdfr._base.records import Columns, Record
from qcdfr._base.text import percent, rate
from qcdfr._methods.pairs import FailingTrials, RerunNeededError, overlap, pair_counts
from qcdfr._report.records import Origin, Row
from qcdfr._report.rows import row_for
from qcdfr._report.selection import Where, matching, select, short_names
from qcdfr._runs.resources import Resources
from qcdfr._stats import ratios
from qcdfr._stats.bounds import read_counts
from qcdfr._stats.rate import Rate
from qcdfr._stats.ratios import PairCounts, Ratio
from qcdfr._store.imported.record import Imported
from qcdfr._store.results import Result

MAX_PAIRS = 300
BY_BOUNDS = "bounds"
# Roughly how many more standard errors wide a confidence sequence is than a fixed interval.
_SEQUENCE_EXTRA_SCORE = 1.8


@dataclass(frozen=True)
class PartDifference(Record):
    """One part of two estimates."""

    name: str
    dfr_a: float
    dfr_b: float
    is_settled: bool  # in both
    share: float  # of the difference between the sums; negative if it goes the other way
    is_examined: bool = field(repr=False)  # in both


def _differences_by_part(a: Row, b: Row) -> list[PartDifference]:
    """The part that makes the most difference comes first."""
    if not (a.estimate and b.estimate):
        return []
    own, theirs = ({part.name: part for part in each.parts} for each in (a.estimate, b.estimate))
    rates = {
        name: [side[name].mean.value if name in side else 0.0 for side in (own, theirs)]
        for name in own | theirs
    }
    if not (own and theirs and (total := sum(one - other for one, other in rates.values()))):
        return []
    parts = [
        PartDifference(
            name=name,
            dfr_a=one,
            dfr_b=other,
            is_settled=all(side[name].is_settled for side in (own, theirs) if name in side),
            share=(one - other) / total,
            is_examined=all(s[name].is_examined for s in (own, theirs) if name in s),
        )
        for name, (one, other) in rates.items()
    ]
    return sorted(parts, key=lambda part: -part.share)


@dataclass(frozen=True)
class Comparison(Record):
    """Rate a against rate b. The counts of a paired test are those of the common trials."""

    a: str
    b: str
    task_a: str
    task_b: str
    failures_a: int | None  # an estimate has no counts
    trials_a: int | None
    failures_b: int | None
    trials_b: int | None
    paired: bool
    both_failed: int | None
    method: str
    confidence: float
    ratio: float | None
    ratio_low: float
    ratio_high: float | None  # None stands for infinity
    p_value: float
    p_adjusted: float  # for all the pairs that were compared, by Holm's method
    different: bool
    trials_needed: int | None
    trials_needed_for: str | None
    rate_a: Rate = field(repr=False)  # the tasks' own, from all their trials
    rate_b: Rate = field(repr=False)
    # Whether the test used the approximate interval of a sampling estimate.
    is_approximate: bool = field(repr=False)
    parts: Sequence[PartDifference] = field(repr=False)  # if both are estimates

    @property
    def deciding_part(self) -> str | None:
        """Only where the parts tell the whole story, and the same one as the verdict."""
        if not (self.different and self.parts and all(each.is_examined for each in self.parts)):
            return None
        is_a_lower = self.ratio_high is not None and self.ratio_high < 1
        first = self.parts[0]
        return first.name if (first.dfr_a < first.dfr_b) == is_a_lower else None

    @property
    def has_estimate(self) -> bool:
        return not (self.rate_a.counts and self.rate_b.counts)

    @property
    def conclusion(self) -> str:
        if self.method == "none":
            name = self.b if _can_decide(self.rate_a) else self.a
            return (
                f"[{name}] has not converged, and its bounds do not tell them apart; "
                "give it a larger --budget."
            )
        if self.different:
            is_a = self.ratio_high is not None and self.ratio_high < 1
            if self.ratio is not None:
                is_a = self.ratio < 1
            better, worse = (self.a, self.b) if is_a else (self.b, self.a)
            fails = "is estimated to fail" if self.is_approximate else "fails"
            if self.method != BY_BOUNDS:
                return f"[{better}] {fails} less often than [{worse}]."
            return (
                f"[{better}] {fails} less often than [{worse}], as the bounds show; "
                "by how much is open until both have converged."
            )
        if self.has_estimate:
            return "Their intervals cannot tell them apart."
        if self.trials_needed is None:
            return (
                f"Neither failed, so no number of trials can be promised to tell them apart. "
                f"The rates are below {rate(self.rate_a.upper)} and {rate(self.rate_b.upper)}, "
                f"each at {percent(self.confidence)} confidence."
            )
        if self.trials_needed_for == "observed":
            condition = "if the rates are as observed"
        elif self.trials_needed_for == "interval-end":
            condition = "if the ratio is at the end of its interval"
        else:
            condition = "if one rate is half the other"
        needed = f"about {self.trials_needed:,} trials each would"
        return f"These counts cannot tell them apart; {needed}, {condition}."

    def columns(self) -> Columns:
        rates = {"a": self.rate_a.columns(), "b": self.rate_b.columns()}
        own = {f"{n}_{side}": rates[side][n] for n in ("basis", "dfr", "upper") for side in rates}
        if self.parts:
            own |= {"deciding_part": self.deciding_part, "parts": [e.columns() for e in self.parts]}
        return super().columns() | {"conclusion": self.conclusion} | own


def _can_decide(dfr: Rate) -> bool:
    return bool(dfr.counts or (dfr.converged and dfr.value))


def quotable_range(dfr: Rate) -> tuple[float, float]:
    """Of an estimate that has not converged, only the rigorous bounds count."""
    return (dfr.low, dfr.high) if _can_decide(dfr) else (dfr.at_least or 0.0, dfr.upper)


def read_fraction(given: object) -> tuple[int, int]:
    """Takes "7/1e8" or (7, 1e8), and returns the failures and the trials."""
    parts = list(given) if isinstance(given, tuple | list) else str(given).split("/")
    if len(parts) != 2:
        raise InputError(f"{shown(given)} is not FAILURES/TRIALS, such as 7/1e8")
    return read_counts(*parts)


class _PairTester:
    """Chooses and applies the test for a pair. It keeps what it reran, for later pairs."""

    def __init__(self, resources: Resources | None) -> None:
        self.resources = resources
        self.failing: dict[Row, FailingTrials] = {}
        self.dfr_at = cache(lambda row, level: row_for(row.source, row.cap, level).dfr)

    def _failing(self, row: Row, result: Result) -> FailingTrials:
        if row not in self.failing:
            self.failing[row] = FailingTrials(result, row.cap or 0, self.resources)
        return self.failing[row]

    def _separately(self, pair: Sequence[Row], alpha: float) -> Ratio:
        """Each rate's own interval at half of alpha: valid however the two depend on each other."""

        def interval(level: float) -> tuple[float, float]:
            ranges = (quotable_range(self.dfr_at(row, 1 - level / 2)) for row in pair)
            (top_low, top_high), (bottom_low, bottom_high) = ranges
            return top_low / bottom_high, top_high / bottom_low if bottom_low else math.inf

        return ratios.from_intervals("separate-intervals", interval, alpha)

    def _by_bounds(self, pair: Sequence[Row], alpha: float) -> Ratio:
        ratio = self._separately(pair, alpha)
        if ratio.low <= 1 <= ratio.high:
            return Ratio("none", 1.0, 0.0, math.inf)
        return replace(ratio, method=BY_BOUNDS)

    def test(self, a: Row, b: Row, alpha: float) -> tuple[Ratio, PairCounts | None]:
        if not (_can_decide(a.dfr) and _can_decide(b.dfr)):
            return self._by_bounds([a, b], alpha), None
        if a.is_estimate or b.is_estimate:
            return self._separately([a, b], alpha), None
        one, other = a.source, b.source
        fixed = a.dfr.method == b.dfr.method == "clopper-pearson"
        if (
            isinstance(one, Result)
            and isinstance(other, Result)
            and one.task.population == other.task.population
            and (common := overlap(one.ranges.spans, other.ranges.spans))
        ):
            # A paired test sees only the common trials, so they must be most of each task's.
            is_most = 2 * grid.size(common) > max(a.counts.trials, b.counts.trials)
            if is_most and one.task.trials_per_key == 1:
                with suppress(RerunNeededError):
                    counts = pair_counts(self._failing(a, one), self._failing(b, other), common)
                    method = ratios.paired if fixed else ratios.paired_sequential
                    return method(counts, alpha), counts
        elif fixed:
            first, second = ((row.counts.failures, row.counts.trials) for row in (a, b))
            return ratios.unpaired(first, second, alpha), None
        return self._separately([a, b], alpha), None


def _with_trials_needed(row: Comparison, pair: Sequence[Row], alpha: float) -> Comparison:
    """Adds an estimate of the trials that each side needs to show a difference."""
    assert row.trials_a
    assert row.trials_b
    rates = [(row.failures_a or 0) / row.trials_a, (row.failures_b or 0) / row.trials_b]
    basis, both = "observed", (row.both_failed or 0) / row.trials_a
    if rates[0] == rates[1]:
        ratio = max(row.ratio_low, 0.5)
        basis = "factor-2" if ratio == 0.5 else "interval-end"
        rates, both = [rates[0], rates[0] * ratio], both * ratio
    gap, score = abs(rates[0] - rates[1]), -float(special.ndtri(alpha / 2))
    if any("sequence" in each.dfr.method for each in pair):
        score += _SEQUENCE_EXTRA_SCORE
    variances = [each * (1 - each) for each in rates]
    if row.paired:
        null_spread = math.sqrt(sum(rates) - 2 * both)
        spread = math.sqrt(max(null_spread**2 - gap**2, 0))
    elif row.method == "fisher":
        null_spread = math.sqrt(sum(rates) * (1 - sum(rates) / 2))
        spread = math.sqrt(sum(variances))
    else:
        for side, each in enumerate(pair):
            variances[side] *= each.variance_factor
        null_spread, spread = sum(map(math.sqrt, variances)), math.sqrt(sum(variances))
        score = max(score, -float(special.ndtri(alpha / 4)))
    needed = ratios.trials_to_tell_apart(gap, null_spread, spread, score)
    # The present trials were too few, so ask for more even if the approximation does not.
    needed = max(needed, 1.5 * min(row.trials_a, row.trials_b))
    return replace(row, trials_needed=int(float(f"{needed:.1e}")), trials_needed_for=basis)


def _holm(p_values: Sequence[float]) -> list[float]:
    adjusted, worst = [0.0] * len(p_values), 0.0
    for rank, index in enumerate(sorted(range(len(p_values)), key=p_values.__getitem__)):
        worst = max(worst, min((len(p_values) - rank) * p_values[index], 1.0))
        adjusted[index] = worst
    return adjusted


def _comparison(
    names: dict[Row, str], a: Row, b: Row, ratio: Ratio, counts: PairCounts | None, adjusted: float
) -> Comparison:
    sides = [(row.by_name["failures"], row.by_name["trials"]) for row in (a, b)]
    top, bottom = a.dfr.value, b.dfr.value
    if counts:
        sides = [(counts.both + n, counts.trials) for n in (counts.only_first, counts.only_second)]
        top, bottom = (failures for failures, _ in sides)
    (failures_a, trials_a), (failures_b, trials_b) = sides
    return Comparison(
        a=names[a],
        b=names[b],
        task_a=a.task,
        task_b=b.task,
        failures_a=failures_a,
        trials_a=trials_a,
        failures_b=failures_b,
        trials_b=trials_b,
        paired=counts is not None,
        both_failed=counts.both if counts else None,
        method=ratio.method,
        confidence=a.dfr.confidence,
        ratio=(top or 0) / bottom if bottom and _can_decide(a.dfr) and _can_decide(b.dfr) else None,
        ratio_low=ratio.low,
        ratio_high=ratio.high if math.isfinite(ratio.high) else None,
        p_value=ratio.p_value,
        p_adjusted=adjusted,
        different=adjusted < 1 - a.dfr.confidence,
        trials_needed=None,
        trials_needed_for=None,
        rate_a=a.dfr,
        rate_b=b.dfr,
        is_approximate=any(row.is_sampled and _can_decide(row.dfr) for row in (a, b)),
        parts=_differences_by_part(a, b),
    )


def compare_rows(
    rows: Sequence[Row], *, baseline: Where = None, resources: Resources | None
) -> list[Comparison]:
    """Every pair, or every task against the baseline. Without `resources`, nothing is rerun."""
    rows = [row for row in rows if row.is_estimate or row.dfr.value is not None]
    if len(rows) < 2:
        raise InputError(f"a comparison needs two tasks with trials, and there is {len(rows)}")
    short = short_names(rows)
    names = {
        row: name if short.count(name) == 1 else f"{name}, task {row.task}"
        for row, name in zip(rows, short, strict=True)
    }
    pairs = list(itertools.islice(itertools.combinations(rows, 2), MAX_PAIRS + 1))
    if baseline:
        with located("--baseline"):
            base, *others = matching(rows, baseline)
            # A task's counts come before its estimate, and so are preferred.
            if any(row.task != base.task or not row.is_estimate for row in others):
                raise InputError(f"{len(others) + 1} tasks match; add settings until one does")
        pairs = [(row, base) for row in rows if row is not base]
    if len(pairs) > MAX_PAIRS:
        raise InputError(
            f"{len(rows):,} tasks give more than the limit of {MAX_PAIRS} pairs; "
            "choose some with --where, or one to hold the others against with --baseline"
        )
    alpha, tester = 1 - rows[0].dfr.confidence, _PairTester(resources)
    tests = [tester.test(a, b, alpha) for a, b in pairs]
    compared = []
    for pair, test, p in zip(pairs, tests, _holm([t.p_value for t, _ in tests]), strict=True):
        each = _comparison(names, *pair, *test, p)
        if (each.failures_a or each.failures_b) and not (each.different or each.has_estimate):
            each = _with_trials_needed(each, pair, alpha / len(pairs))
        compared.append(each)
    return compared


def comparisons(
    folders: Sequence[Origin],
    counts: Sequence[object] | None,
    where: Where,
    baseline: Where,
    cap: object,
    rerun: bool,
    threads: object,
    confidence: object,
    run_code: bool = False,
) -> list[Comparison]:
    """Compares the folders' tasks, or else plain counts."""
    if bool(folders) == bool(counts):
        raise InputError("give either result folders, or --counts such as 7/1e8 2/1e8")
    if counts and (where or cap is not None):
        raise InputError("--where and --cap are for result folders, not for --counts")
    rows = [] if counts else select(folders, where=where, cap=cap, confidence=confidence)
    for number, given in enumerate(counts or [], start=1):
        with located("--counts"):
            failures, trials = read_fraction(given)
        source = Imported(trials, failures, f"count {number}", id=str(number))
        rows.append(replace(row_for(source, None, read_confidence(confidence)), imported=False))
    resources = Resources.read(threads=threads, run_code=run_code) if rerun else None
    return compare_rows(rows, baseline=baseline, resources=resources)
