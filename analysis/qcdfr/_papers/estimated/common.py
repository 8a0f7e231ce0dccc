"""What a page of estimates needs: its stored work, and figures as text."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import cycle
from pathlib import Path

from qcdfr._report.records import Row
from qcdfr._report.replicas import SUBSET
from qcdfr._report.rows import report_rows
from qcdfr._runs.replicas import PilotRequest, ReplicaRequest, Request, run_replicas
from qcdfr._runs.resources import Resources
from qcdfr._stats.replicas import Mean
from qcdfr._store.estimates import read_estimates
from qcdfr._study.study import Study

_PILOT_LIMIT = 10**8  # in decodings


@dataclass(frozen=True)
class Work:
    study: Study
    replicas: Sequence[int]  # for each task in turn, or one number for all
    method: str = SUBSET


def _run(requests: Sequence[Request], folder: Path) -> None:
    if not run_replicas(requests, folder, Resources()).finished:
        raise SystemExit("stopped early, with the work committed; run again to resume")


def estimated_rows(works: Sequence[Work], folder: Path) -> list[Row]:
    """Runs what the folder lacks. Each task has one row, in the order of the works."""
    wanted = [
        (task, work.method, count, (work.study.name, work.study.labels[task.id], position))
        for work in works
        for position, (task, count) in enumerate(zip(work.study.tasks, cycle(work.replicas)))
        if count
    ]
    _run(
        [PilotRequest(task, method, _PILOT_LIMIT, *names) for task, method, _, names in wanted],
        folder,
    )
    stored = {each.id: each for each in read_estimates([folder])}
    requests = [
        ReplicaRequest(task, method, pilot.plan, range(count), *names)
        for task, method, count, names in wanted
        if (pilot := stored[task.id].pilot(method)) and pilot.plan
    ]
    _run(requests, folder)
    stored = {each.id: each for each in read_estimates([folder])}
    return report_rows(list({task.id: stored[task.id] for task, *_ in wanted}.values()))


def log2(rate: float | None) -> str:
    return f"{math.log2(rate):.1f}".replace("-", "\N{MINUS SIGN}") if rate else "none"


def with_interval(mean: Mean) -> str:
    if not mean.low or mean.high == 1:
        return log2(mean.value)
    return f"{log2(mean.value)} [{log2(mean.low)}, {log2(mean.high)}]"
