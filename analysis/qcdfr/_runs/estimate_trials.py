"""Counts the plain trials that are one stage of an estimate."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from qcdfr._base import grid
from qcdfr._base.files import make_folder
from qcdfr._runs.estimate_notes import EstimateNotes
from qcdfr._runs.estimate_requests import (
    as_requested,
    estimate_requests,
    has_new_request,
    share_requests,
)
from qcdfr._runs.job import Order, job_text
from qcdfr._runs.launch import Outcome, run_job
from qcdfr._runs.progress import RunProgress
from qcdfr._runs.resources import Resources
from qcdfr._store.estimates import read_estimates
from qcdfr._store.folders import count_files, read_folders
from qcdfr._store.results import result_of
from qcdfr._store.shards import WHOLE, Shard, part_for
from qcdfr._study.schema import Settings
from qcdfr._study.study import Study
from qcdfr._study.task import Task


class _NotedProgress(RunProgress):
    def __init__(self, notes: EstimateNotes | None, *, quiet: bool) -> None:
        super().__init__(quiet=quiet)
        self._notes = notes

    def update(self, report: Settings) -> None:
        if self._notes:
            self._notes.update(report)
        super().update(report)


def done_and_missing(
    trials_by_task: Sequence[tuple[Task, int]], folder: Path, shard: Shard
) -> tuple[dict[str, int], dict[str, int]]:
    """By task id, how many of the shard's part of the trials a report counts, and how many not."""
    part = part_for(shard, folder)
    stored = {each.id: each for each in (read_folders([part]) if count_files(part) else [])}
    done, missing = {}, {}
    for task, trials in trials_by_task:
        counted = result_of(stored[task.id]).ranges.spans if task.id in stored else []
        wanted = grid.share_of_trials(trials, task.trials_per_key, shard)
        missing[task.id] = grid.size(wanted + counted) - grid.size(counted)
        done[task.id] = grid.size(wanted) - missing[task.id]
    return done, missing


def count_for_estimate(
    trials_by_task: Sequence[tuple[Task, int]],
    study: Study,
    folder: Path,
    resources: Resources,
    *,
    adaptive: bool,
    quiet: bool = False,
    notes: EstimateNotes | None = None,
) -> Outcome:
    """Brings each of these tasks of the study to the trials 0 to n - 1.

    `adaptive` says that earlier results chose n. The study's tasks are stored as estimates too,
    even if none ever gets a replica.
    """
    shard = resources.shard or WHOLE
    stored = {each.id: each for each in read_estimates([part_for(shard, make_folder(folder))])}
    requests = estimate_requests(study, [*stored.values()])
    entries = [as_requested(task, requests[task.id], stored.get(task.id)) for task in study.tasks]
    if has_new_request(entries, stored):
        share_requests(entries, stored, folder)

    done, missing = done_and_missing(trials_by_task, folder, shard)
    if notes:
        notes.begin_trials([*stored.values()], done=done, missing=missing)
    orders = []
    for task, trials in trials_by_task:
        if missing[task.id]:
            request = replace(
                requests[task.id],
                withdraws={},
                windows=((0, trials),),
                for_estimate=True,
                adaptive=adaptive,
            )
            orders.append(Order(task, request))
    if not orders:
        return Outcome(finished=True)
    return run_job(job_text(orders), folder, resources, _NotedProgress(notes, quiet=quiet))
