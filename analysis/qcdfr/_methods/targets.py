"""What it takes for the upper bound to meet a target DFR: how many trials, and which cap."""

import bisect
from collections.abc import Callable

from qcdfr._base.errors import InputError, located
from qcdfr._base.reading import (
    MAX_TRIALS,
    read_confidence,
    read_integer,
    read_target,
)
from qcdfr._report.rows import Row, Source, row_for
from qcdfr._report.selection import Selection
from qcdfr._stats.bounds import clopper_pearson
from qcdfr._store.imported.record import Imported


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


def trials_row(target: object, failures: object, confidence: object) -> Row:
    rate, level = read_target(target), read_confidence(confidence)
    with located("--failures"):
        failed = read_integer(failures, 0, 10**12)
    trials = trials_for(rate, failed, level)
    if trials is None:
        raise InputError(
            f"showing a DFR of {rate:.3g} takes more than the limit of 2^62 trials; "
            "`qcdfr extrapolate` estimates what cannot be measured"
        )
    return {"target": rate, "failures": failed, "confidence": level, "trials": trials}


def verdict_on(row: Row, target: float) -> str:
    if row["upper"] <= target:
        return "meets"
    return "misses" if row["ci_low"] > target else "undecided"


def _smallest_cap(source: Source, own: Row, target: float) -> Row:
    # The rate cannot fall as the cap does. So going down from the largest cap, and stopping at
    # the first that misses the target, needs no allowance for the number of caps tried.
    best = own
    if own["upper"] <= target:
        for cap in sorted({max(int(i), 1) for i in own["histogram"] or {}}, reverse=True):
            row = row_for(source, cap, own["confidence"])
            if row["upper"] > target:
                break
            best = row
    met = best["upper"] <= target
    verdict = verdict_on(own, target)
    is_plain = own["upper_method"] == "clopper-pearson"
    could_meet = verdict == "undecided" and is_plain
    return {
        "target": target,
        "verdict": verdict,
        "smallest_cap": best["cap"] if met else None,
        "lower_caps_known": not isinstance(source, Imported) or source.histogram is not None,
        "trials_needed": (
            trials_for(target, own["failures"], own["confidence"]) if could_meet else None
        ),
    } | best


def cap_rows(selection: Selection, target: object) -> list[Row]:
    """Each task's row at its smallest cap, or at its own if none meets the target."""
    rate = read_target(target)
    return [_smallest_cap(selection.sources[row["task"]], row, rate) for row in selection.rows]
