"""Which pilots and replicas a number of decodings pays for. It does not depend on the machine."""

import math
from collections.abc import Mapping
from dataclasses import dataclass

from qcdfr._base.errors import InputError, located
from qcdfr._base.reading import MAX_TRIALS, read_integer, read_seconds, shown
from qcdfr._report.replicas import OVERLAP_LADDER, PLAIN, SUBSET, T_LADDER, MethodRun, dfr_of
from qcdfr._study.task import Task

_DEFAULT_SECONDS = 600
# More would not change the figure.
_MOST_REPLICAS = 4096
_MOST_PLAIN_FAILURES = 10_000
# A ladder's pilot may use this share of the budget.
LADDER_PILOT_SHARE = 0.1
_WEIGHTS = {PLAIN: 4, SUBSET: 4, OVERLAP_LADDER: 2, T_LADDER: 1}


@dataclass(frozen=True)
class Budget:
    """Either decodings for each task, or seconds for all tasks together."""

    decodings: int | None = None
    seconds: float | None = None
    stops_when_precise: bool = False

    @classmethod
    def read(cls, value: object) -> "Budget":
        if value is None:
            return cls(seconds=_DEFAULT_SECONDS, stops_when_precise=True)
        text = str(value).strip()
        with located("--budget"):
            if text.endswith("M"):
                raise InputError(f"{shown(value)} is ambiguous; write 10m for minutes, or 1e7")
            if ":" in text or text[-1:].isalpha():
                return cls(seconds=read_seconds(text))
            return cls(decodings=read_integer(value, 1, MAX_TRIALS))


def ladders_for(task: Task) -> list[str]:
    """Only a uniform error stays in its family when a position is added or removed. A gathered one
    leaves it when a position moves into a near-codeword."""
    family = task.instances["errors"]["family"]
    return [T_LADDER] * (family == "uniform") + [OVERLAP_LADDER] * (family != "gathered")


def methods_for(task: Task, subset: MethodRun) -> list[str]:
    """The default methods, once the pilot of subset simulation has finished."""
    # A replica has a relative variance near 1, as has plain sampling with one expected failure.
    if dfr_of(subset.pilot) * subset.pilot.result["plan"]["cost"] >= 1:
        return [PLAIN]
    return [SUBSET, *ladders_for(task)]


def most_replicas(run: MethodRun, runs: Mapping[str, MethodRun]) -> int:
    if run.name in (T_LADDER, OVERLAP_LADDER) and not dfr_of(run.pilot):
        return 0  # its plan ends where the pilot died out
    if run.name != PLAIN:
        return _MOST_REPLICAS
    guess = max(dfr_of(each.pilot) for each in runs.values() if each.pilot.plan)
    expected_failures = guess * run.pilot.result["plan"]["cost"]
    return math.ceil(_MOST_PLAIN_FAILURES / expected_failures) if guess else MAX_TRIALS


def replica_counts(
    names: list[str], runs: Mapping[str, MethodRun], decodings: int
) -> dict[str, int]:
    """Shares out what the pilots have left. What one method cannot use goes to the next."""
    left = decodings - sum(runs[name].pilot.decodings for name in {SUBSET, *names} & set(runs))
    planned = [runs[name] for name in names if name in runs and runs[name].pilot.plan]
    planned.sort(key=lambda run: _WEIGHTS[run.name])
    counts = {}
    for position, run in enumerate(planned):
        share = (
            max(left, 0) * _WEIGHTS[run.name] // sum(_WEIGHTS[r.name] for r in planned[position:])
        )
        cost = run.pilot.result["plan"]["cost"]
        counts[run.name] = min(share // cost, most_replicas(run, runs))
        left -= counts[run.name] * cost
    return counts
