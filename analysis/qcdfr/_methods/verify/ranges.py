"""Checks the ranges of trials of stored counts."""

from collections.abc import Sequence

import numpy as np

from qcdfr._base.files import Folder
from qcdfr._base.grid import Span, cell_end
from qcdfr._methods.verify.audit import RANGES, Audit, Piece, StoredFailure
from qcdfr._runs.recount import recount, runnable
from qcdfr._runs.resources import Resources
from qcdfr._runs.timing import seconds_per_trial
from qcdfr._store.countfile import StoredTask
from qcdfr._store.folders import read_folders
from qcdfr._store.ranges import RECORDED_FAILURES, Ranges
from qcdfr._study.task import Task


def _as_a_run_writes(stored: StoredTask) -> Ranges:
    return stored.ranges.without_overlap().coalesced(stored.task.trials_per_key)


def _is_on_the_grid(span: Span, per_key: int) -> bool:
    first, end = span
    is_whole_keys_or_within_one = end % per_key == 0 or end - first < per_key
    return first % per_key == 0 and end <= cell_end(first, per_key) and is_whole_keys_or_within_one


def _audit(stored: StoredTask, task: Task, seconds_each: float) -> Audit[Span]:
    problems = []
    if {name: tuple(table.tolist()) for name, table in stored.tables.items()} != task.tables:
        problems.append("its stored threshold tables are not those of its rule")
    strays = [
        span for span in stored.ranges.spans if not _is_on_the_grid(span, task.trials_per_key)
    ]
    problems += [f"trials {a} to {b - 1} are no range that qcdfr writes" for a, b in strays]
    ranges = _as_a_run_writes(stored)
    if strays:  # they have no counterpart among those computed afresh
        ranges = ranges.taken(np.arange(0))
    return Audit(
        stored=stored,
        task=task,
        unit=RANGES,
        pieces=[
            Piece(content=(first, end), seconds=(end - first) * seconds_each, size=end - first)
            for first, end in ranges.spans
        ],
        failures=[
            StoredFailure({"trial": trial}, f"trial {trial} is recorded as a failure, but decodes")
            for trial in ranges.recorded.tolist()
        ],
        problems=problems,
    )


def audits_of_counts(folders: Sequence[Folder], resources: Resources) -> list[Audit[Span]]:
    stored = read_folders(folders)
    tasks = [runnable(each, resources) for each in stored]
    costs = seconds_per_trial(tasks, resources.backend)
    return [
        _audit(each, task, seconds)
        for each, task, (seconds, _) in zip(stored, tasks, costs, strict=True)
    ]


def _problem(stored: Ranges, fresh: Ranges) -> str | None:
    claimed = stored.taken(np.searchsorted(stored.first, fresh.first))
    if span := Ranges.joined([claimed, fresh]).first_contradiction():
        return f"trials {span[0]} to {span[1] - 1} give other counts than stored"
    last = stored.recorded[-1] if len(stored.recorded) == RECORDED_FAILURES else np.inf
    if not np.array_equal(claimed.recorded, fresh.recorded[fresh.recorded <= last]):
        return "its recorded failures are not the trials that fail"
    return None


def recompute_ranges(audits: Sequence[Audit[Span]], resources: Resources) -> None:
    wanted = [(each.task, sorted(piece.content for piece in each.sample)) for each in audits]
    fresh = recount(wanted, resources)
    for audit in audits:
        assert isinstance(audit.stored, StoredTask)
        audit.recomputed = audit.sample
        again = _as_a_run_writes(fresh[audit.task.id])
        if problem := _problem(_as_a_run_writes(audit.stored), again):
            audit.problems.append(problem)
