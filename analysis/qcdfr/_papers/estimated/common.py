"""What a page of estimates needs: its stored work, and figures as text."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from qcdfr._methods.rare.allocation import SUBSET
from qcdfr._report.records import Row
from qcdfr._report.rows import report_rows
from qcdfr._runs.replicas import PilotRequest, ReplicaRequest, SeriesRequest, run_replicas
from qcdfr._runs.resources import Resources, installed_samplers
from qcdfr._stats.replicas import Mean
from qcdfr._store.estimates import read_estimates
from qcdfr._store.requests import Request, requests_of
from qcdfr._study.study import Study
from qcdfr._study.task import Task
from qcdfr._views.style import Side, Style

_PILOT_DECODINGS = 10**8


@dataclass(frozen=True)
class Work:
    """Replicas of subset simulation."""

    study: Study
    task: Task
    replicas: int

    @property
    def request(self) -> Request:
        return requests_of(self.study)[self.task.id]


def _run(requests: Sequence[SeriesRequest], folder: Path) -> None:
    outcome = run_replicas(requests, folder, Resources())
    if not outcome.finished or outcome.stop_signal:
        raise SystemExit("stopped early, with the work committed; run again to resume")


def estimated_rows(works: Sequence[Work], folder: Path) -> list[Row]:
    """Runs what the folder lacks. Each task has one row, in the order of the works."""
    _run([PilotRequest(w.task, SUBSET, _PILOT_DECODINGS, w.request) for w in works], folder)
    stored = {each.id: each for each in read_estimates([folder])}
    revision = installed_samplers()[SUBSET]
    requests = [
        ReplicaRequest(work.task, SUBSET, pilot.plan, range(work.replicas), work.request)
        for work in works
        if (pilot := stored[work.task.id].pilot(SUBSET, revision)) and pilot.plan
    ]
    _run(requests, folder)
    stored = {each.id: each for each in read_estimates([folder])}
    return report_rows(list({work.task.id: stored[work.task.id] for work in works}.values()))


def log2(rate: float | None, side: Side = None) -> str:
    text = Style(rates="log2", digits=1).log2(math.log2(rate), side) if rate else "none"
    return text.replace("-", "\N{MINUS SIGN}")


def with_interval(mean: Mean) -> str:
    if not mean.low or mean.high == 1:
        return log2(mean.value)
    return f"{log2(mean.value)} [{log2(mean.low, 'low')}, {log2(mean.high, 'high')}]"
