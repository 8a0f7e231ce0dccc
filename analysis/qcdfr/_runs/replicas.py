"""Runs the pilots and replicas that a results folder lacks (drivers/modes/estimate.c)."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from qcdfr._base import grid
from qcdfr._base.files import make_folder
from qcdfr._runs.estimate_notes import EstimateNotes
from qcdfr._runs.estimate_requests import as_requested, has_new_request, share_requests, undated
from qcdfr._runs.job import Order, job_text
from qcdfr._runs.launch import Outcome, run_job
from qcdfr._runs.progress import RunnerDisplay, duration
from qcdfr._runs.resources import Resources, installed_samplers
from qcdfr._store.estimates import (
    SUBFOLDER,
    Plan,
    Series,
    SeriesKey,
    StoredEstimates,
    describe,
    read_estimates,
    series_key,
)
from qcdfr._store.requests import Request
from qcdfr._store.shards import WHOLE, part_for
from qcdfr._study.schema import Settings
from qcdfr._study.task import Task


@dataclass(frozen=True)
class PilotRequest:
    """The pilot gives up past `most_decodings`, and a later request for more goes on from there."""

    task: Task
    method: str
    most_decodings: int
    request: Request = field(default_factory=Request)

    @property
    def plan(self) -> None:
        return None

    @property
    def revision(self) -> int:
        return installed_samplers()[self.method]


@dataclass(frozen=True)
class ReplicaRequest:
    task: Task
    method: str
    plan: Plan
    indices: range  # with step 1
    request: Request = field(default_factory=Request)

    @property
    def revision(self) -> int:
        return installed_samplers()[self.method]


SeriesRequest = PilotRequest | ReplicaRequest


class _EstimateProgress(RunnerDisplay):
    def __init__(
        self,
        names: Sequence[str],
        max_seconds: float | None,
        notes: EstimateNotes | None,
        *,
        quiet: bool,
    ) -> None:
        super().__init__(" {elapsed}", longest_silence_seconds=300, quiet=quiet)
        self._names, self._max_seconds, self._notes = names, max_seconds, notes

    def update(self, report: Settings) -> None:
        if self._notes:
            self._notes.update(report)
        decodings, seconds = report["decodings"], report["seconds"]
        if not decodings:
            return
        left = report["decodings_left"] * seconds / decodings
        if self._max_seconds:
            left = min(left, max(self._max_seconds - seconds, 0))
        level = f"level {report['level']}"
        # A pilot does not know its number of levels, and may well end before its limit.
        level += f" of {report['level_count']}" if report["level_count"] else ""
        level += f", at 2^{round(report['log2_reached'])}" if report["log2_reached"] else ""
        at_most = "" if report["level_count"] else "at most "
        status = f"{self._names[report['series']]}: {level}, {at_most}{duration(left)} left"
        self.show(
            seconds, seconds + left, seconds, amount=f"{decodings:,} decodings", status=status
        )


def _missing_pilot(requests: Sequence[PilotRequest], stored: Series) -> Settings:
    """Every shard needs the pilot's plan, so every shard computes it."""
    most = max(request.most_decodings for request in requests)
    is_settled = any(not pilot.gave_up or pilot.decodings > most for pilot in stored.replicas)
    return {"cost": most, "offset": 0, "stride": 1, "windows": [] if is_settled else [(0, 1)]}


def _missing_replicas(
    requests: Sequence[ReplicaRequest], stored: Series, shard: tuple[int, int]
) -> Settings:
    """The runner's unit u is the shard's replica offset + u * stride."""
    offset, stride = shard

    def units(first: int, end: int) -> grid.Span:
        return -((offset - first) // stride), -((offset - end) // stride)

    spans = (units(request.indices.start, request.indices.stop) for request in requests)
    wanted = grid.union((first, end) for first, end in spans if first < end)
    done = grid.union(
        units(replica.index, replica.index + 1)
        for replica in stored.replicas
        if replica.index % stride == offset
    )
    windows = grid.difference(grid.union(wanted + done), done)
    plan = requests[0].plan
    units_of_shard = {"offset": offset, "stride": stride, "windows": windows}
    return {"plan": plan, "cost": plan["cost"]} | units_of_shard


def _missing_work(
    requests: Sequence[SeriesRequest], stored: Series, resources: Resources
) -> Settings:
    """One series of the job. The requests share their task, method and plan."""
    if pilots := [each for each in requests if isinstance(each, PilotRequest)]:
        work = _missing_pilot(pilots, stored)
    else:
        ranges = [each for each in requests if isinstance(each, ReplicaRequest)]
        work = _missing_replicas(ranges, stored, resources.shard or (0, 1))
    checkpoints = {
        each.index: {"seconds": each.seconds, "checkpoint": each.state}
        for each in stored.checkpoints
        if work["windows"]
    }
    return work | {"method": stored.method, "revision": stored.revision, "checkpoints": checkpoints}


def run_replicas(
    requests: Sequence[SeriesRequest],
    folder: Path,
    resources: Resources,
    *,
    quiet: bool = False,
    notes: EstimateNotes | None = None,
) -> Outcome:
    """Gives the series equal numbers of decodings in turn, each from its lowest missing index.

    A stop signal or the time limit makes the runner store checkpoints and end.
    """
    subfolder = make_folder(make_folder(folder) / SUBFOLDER)
    stored = {each.id: each for each in read_estimates([part_for(resources.shard, folder)])}
    grouped: dict[str, dict[SeriesKey, list[SeriesRequest]]] = defaultdict(
        lambda: defaultdict(list)
    )
    for wanted in requests:
        key = series_key(wanted.method, wanted.revision, wanted.plan)
        grouped[wanted.task.id][key].append(wanted)

    entries: list[StoredEstimates] = []
    work, names = [], []
    for task_id, by_series in grouped.items():
        firsts = [own[0] for own in by_series.values()]
        entry = as_requested(firsts[0].task, firsts[0].request, stored.get(task_id))
        series = [entry.series_of(first.method, first.revision, first.plan) for first in firsts]
        for own, each in zip(by_series.values(), series, strict=True):
            work.append(_missing_work(own, each, resources) | {"task": len(entries)})
            names.append(f"{entry.label} {each.method}{'' if each.plan else ' pilot'}".strip())
        entries.append(replace(entry, series=tuple(series)))
    is_renamed = has_new_request(entries, stored)
    if notes:
        stage = [(entry.id, each) for entry in entries for each in entry.series]
        notes.begin_replicas([*stored.values()], stage)
    if entries and (resources.shard or WHOLE) != WHOLE:
        share_requests(entries, stored, folder)
        # The other shards skip this one's files, so those must have no say in what is the latest.
        entries = [undated(entry) for entry in entries]
    if not is_renamed and not any(each["windows"] for each in work):
        return Outcome(finished=True)

    settings = {"about": describe(entries), "series": work}
    text = job_text([Order(each.task, each.request) for each in entries], estimate=settings)
    display = _EstimateProgress(names, resources.max_seconds, notes, quiet=quiet)
    return run_job(text, subfolder, resources, display)
