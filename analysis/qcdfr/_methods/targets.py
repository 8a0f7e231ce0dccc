"""What it takes for the upper bound to meet a target DFR: how many trials, and which cap."""

import bisect
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

from qcdfr._base.errors import InputError
from qcdfr._base.reading import MAX_TRIALS, read_confidence, read_integer, read_target
from qcdfr._base.records import Record
from qcdfr._report.records import Row
from qcdfr._report.rows import row_for
from qcdfr._stats.bounds import clopper_pearson
from qcdfr._stats.rate import Rate
from qcdfr._store.estimates import StoredEstimates

# What a verdict can rest on, the strongest first. A lower bound holds at a higher confidence than
# a count's interval.
_GROUNDS = ["lower bound", "count", "estimate", None]
SUFFICIENT_VERDICTS = ("meets", "supported")


@dataclass(frozen=True)
class TrialsAnswer(Record):
    target: float
    failures: int
    confidence: float
    trials: int


@dataclass(frozen=True)
class CapAnswer(Record):
    target: float
    verdict: str
    rests_on: str | None  # what decided the verdict
    smallest_cap: int | None
    lower_caps_known: bool
    trials_needed: int | None
    row: Row  # at the smallest cap, or at the decoder's own if none meets the target

    @property
    def suffices(self) -> bool:
        return self.verdict in SUFFICIENT_VERDICTS


def least_trials(meets: Callable[[int], bool], *, above: int = 0) -> int | None:
    """The least number that meets a monotone condition, if a task may have that many."""
    trials = above + 1
    while not meets(trials):
        if trials >= MAX_TRIALS:
            return None
        trials = min(2 * trials, MAX_TRIALS)
    return bisect.bisect_left(range(trials), True, lo=max(trials // 2, above + 1), key=meets)


def trials_for(target: float, failures: int, confidence: float) -> int | None:
    return least_trials(
        lambda trials: clopper_pearson(failures, trials, confidence).upper <= target, above=failures
    )


def fewest_trials(target: object, failures: object, confidence: object) -> TrialsAnswer:
    rate, level = read_target(target), read_confidence(confidence)
    failed = read_integer(failures, 0, 10**12, "--failures")
    trials = trials_for(rate, failed, level)
    if trials is None:
        raise InputError(
            f"showing a DFR of {rate:.3g} takes more than the limit of 2^62 trials; "
            "`qcdfr estimate` and `qcdfr extrapolate` reach rates that cannot be counted"
        )
    return TrialsAnswer(rate, failed, level, trials)


def verdict_on(dfr: Rate, target: float) -> str:
    return "meets" if dfr.upper <= target else "misses" if dfr.low > target else "undecided"


def verdict_on_lower_bound(row: Row, target: float) -> tuple[str, str | None]:
    """The only verdict that holds however often a growing estimate is looked at."""
    return ("misses", "lower bound") if (row.dfr.at_least or 0) > target else ("undecided", None)


def verdict_on_estimate(row: Row, target: float) -> tuple[str, str | None]:
    """Only its plain trials can show that an estimate meets a target."""
    dfr, estimate = row.dfr, row.estimate
    assert estimate
    if any(each.evidence.counts and each.mean.low > target for each in estimate.methods.values()):
        return "misses", "count"
    if (dfr.at_least or 0) > target:
        return verdict_on_lower_bound(row, target)
    if dfr.upper <= target:
        return "meets", "count"
    if row.is_sampled and dfr.converged and not dfr.low <= target < dfr.high:
        return "supported" if dfr.high <= target else "doubtful", "estimate"
    return "undecided", None


def histogram_of(row: Row) -> Mapping[int, int] | None:
    if isinstance(row.source, StoredEstimates) and row.source.counted:
        return row.source.counted.counts(row.cap).histogram
    return row.histogram


def _smallest_cap(own: Row, target: float) -> CapAnswer:
    if own.is_estimate:
        verdict, rests_on = verdict_on_estimate(own, target)
    else:
        verdict = verdict_on(own.dfr, target)
        rests_on = None if verdict == "undecided" else "count"
    # The rate cannot fall as the cap does. So going down from the largest cap, and stopping at
    # the first that misses the target, needs no allowance for the number of caps tried.
    best, histogram, level = own, histogram_of(own), own.dfr.confidence
    if verdict == "meets":
        for cap in sorted({max(i, 1) for i in histogram or {}}, reverse=True):
            row = row_for(own.source, cap, level)
            if row.dfr.upper > target:
                break
            best = row
    could_meet = verdict == "undecided" and own.dfr.method == "clopper-pearson"
    return CapAnswer(
        target=target,
        verdict=verdict,
        rests_on=rests_on,
        smallest_cap=best.cap if verdict == "meets" else None,
        lower_caps_known=histogram is not None,
        trials_needed=trials_for(target, own.counts.failures, level) if could_meet else None,
        row=best,
    )


def smallest_caps(rows: Sequence[Row], target: object) -> list[CapAnswer]:
    """A task that has both a count and an estimate gets the answer with the stronger ground."""
    rate = read_target(target)
    by_task: dict[object, list[CapAnswer]] = defaultdict(list)
    for row in rows:
        by_task[row.task, row.imported, row.cap].append(_smallest_cap(row, rate))
    return [
        min(answers, key=lambda each: (_GROUNDS.index(each.rests_on), each.row.is_estimate))
        for answers in by_task.values()
    ]
