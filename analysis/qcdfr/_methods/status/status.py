"""For each task its progress, speed and time left, and for each shard its state."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from qcdfr._base.errors import InputError
from qcdfr._base.files import Folder
from qcdfr._base.records import Columns, Record
from qcdfr._methods.status.plans import Planned, planned_counts, planned_estimates, resubmitting
from qcdfr._methods.status.runs import Run, counting_runs, estimating_runs
from qcdfr._methods.status.shards import ShardStatus, command_for, shards_of
from qcdfr._methods.status.speed import (
    ending_times,
    noted_seconds_left,
    notes_by_task,
    per_second,
    seconds_per_trial,
)
from qcdfr._methods.status.totals import Totals, files_by_shard, read_counted, read_estimated
from qcdfr._report.records import Subject
from qcdfr._store.estimates import SUBFOLDER, estimate_files
from qcdfr._store.folders import count_files, read_folders
from qcdfr._store.imported.record import imported_files
from qcdfr._store.notes import FINISHED, Note, read_notes, time_in


@dataclass(frozen=True)
class TaskStatus(Record):
    """None stands for what is not known, or for what the other basis has."""

    subject: Subject
    study: str
    basis: str  # "count" or "estimate"
    complete: bool | None
    trials: int | None
    failures: int | None
    dfr: float | None
    missing_trials: int | None
    replicas: int | None
    per_second: float | None  # the trials or decodings of the running jobs
    core_hours_left: float | None
    seconds_left: float | None
    may_end_sooner: bool  # a stop rule, or an estimate's precision, may end it before that

    def columns(self) -> Columns:
        return super().columns() | dict(self.subject.settings)


@dataclass(frozen=True)
class Status(Record):
    complete: bool | None
    seconds_left: float | None
    command: str | None
    tasks: list[TaskStatus]
    shards: list[ShardStatus]
    planned: list[Planned]
    runs_code: bool = field(repr=False)  # the command runs the code of a user's decoder


@dataclass
class _Findings:
    tasks: list[TaskStatus] = field(default_factory=list)
    shards: list[ShardStatus] = field(default_factory=list)
    commands: list[str] = field(default_factory=list)
    runs_code: bool = False


def _task_statuses(
    tasks: Sequence[Totals], notes: Sequence[Note], is_run_complete: Mapping[str, bool]
) -> list[TaskStatus]:
    by_task = notes_by_task(notes)
    noted = [by_task[each.stored.id] for each in tasks]
    # A task that has not begun is taken to cost what the others do.
    typical = seconds_per_trial([pair for own in noted for pair in own]) or 0
    work = [
        (each.missing_trials or 0) * (seconds_per_trial(own) or typical)
        for each, own in zip(tasks, noted, strict=True)
    ]
    threads = sum(note.threads for note in notes if note.is_running)
    rows = []
    for each, own, seconds, end in zip(tasks, noted, work, ending_times(work), strict=True):
        stored, missing = each.stored, each.missing_trials
        complete = is_run_complete.get(stored.id) if missing is None else not missing
        seconds_left = end / threads if end and threads else noted_seconds_left(own)
        rows.append(
            TaskStatus(
                subject=replace(Subject.of(stored.task, stored.request.label), task=stored.id),
                study=stored.request.study,
                basis=each.basis,
                complete=complete,
                trials=each.trials,
                failures=each.failures,
                dfr=(each.failures or 0) / each.trials if each.trials else None,
                missing_trials=missing,
                replicas=each.replicas,
                per_second=None if complete else per_second(own),
                core_hours_left=0 if missing == 0 else seconds / 3600 or None,
                seconds_left=0 if complete else seconds_left,
                may_end_sooner=each.may_end_sooner and complete is False,
            )
        )
    return rows


def _add_runs(
    found: _Findings,
    folder: Path,
    tasks: Sequence[Totals],
    runs: Sequence[Run],
    notes: Sequence[Note],
    files: Sequence[Path],
) -> None:
    own_files = files_by_shard(files)
    is_run_complete: dict[str, bool] = {}
    for run in runs:
        shards, is_complete = shards_of(run, own_files), run.is_complete
        if is_complete is None:
            is_complete = all(shard.state == FINISHED for shard in shards)
        is_run_complete |= dict.fromkeys(run.task_ids, is_complete)
        found.shards += shards
        if is_complete or not run.words:
            continue
        if command := resubmitting(folder, run, shards, tasks) or command_for(run.words, shards):
            found.commands.append(command)
            found.runs_code |= run.runs_code
    found.tasks += _task_statuses(tasks, notes, is_run_complete)


def _refuse_without_runs(folder: Path) -> None:
    if imported_files(folder):
        raise InputError(f"{folder} holds only imported counts; `qcdfr report DIR` shows them")
    read_folders([folder])


def read_status(given: Folder) -> Status:
    folder, found = Path(given), _Findings()
    if folder.is_file():
        raise InputError(f"{folder} is a file; name a results folder")
    counts, estimates = count_files(folder), estimate_files(folder)
    if not (counts or estimates or planned_counts(folder, [])):
        _refuse_without_runs(folder)
    totals: dict[Path, list[Totals]] = {}
    for directory, files, read_totals, runs_of in (
        (folder, counts, read_counted, counting_runs),
        (folder / SUBFOLDER, estimates, read_estimated, estimating_runs),
    ):
        if files:
            notes = read_notes(directory)
            tasks = totals[directory] = read_totals(folder, files, notes)
            _add_runs(found, folder, tasks, runs_of(tasks, notes, folder), notes, files)
    planned = planned_counts(folder, totals.get(folder, []))
    if estimates:
        planned += planned_estimates(folder, read_notes(folder / SUBFOLDER), time_in(folder))
    scripts = [each.command for each in planned if each.command]
    complete = {task.complete for task in found.tasks} | (
        {False} if scripts or not totals else set()
    )
    left = [task.seconds_left for task in found.tasks]
    return Status(
        complete=False if False in complete else None if None in complete else True,
        seconds_left=None if None in left or scripts else max(filter(None, left), default=0),
        command="; ".join(dict.fromkeys([*found.commands, *scripts])) or None,
        tasks=found.tasks,
        shards=found.shards,
        planned=planned,
        runs_code=found.runs_code,
    )
