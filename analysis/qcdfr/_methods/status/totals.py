"""What a folder holds of each task. With many shards, their notes stand in for their files."""

from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

from qcdfr._base import grid
from qcdfr._base.files import Folder
from qcdfr._store.countfile import StoredTask
from qcdfr._store.estimates import StoredEstimates, read_estimates
from qcdfr._store.folders import read_folders
from qcdfr._store.notes import Note, TaskNote
from qcdfr._store.results import Result, result_of
from qcdfr._store.shards import FEW_SHARDS, PartOfFolder, Shard, common_bytes, shard_in_name

_Task = TypeVar("_Task")


@dataclass(frozen=True, kw_only=True)
class Totals:
    """Of one current task. None stands for what only the other basis has."""

    stored: StoredTask | StoredEstimates  # from the files that were read
    basis: str
    may_end_sooner: bool
    trials: int | None = None
    failures: int | None = None
    missing_trials: int | None = None
    replicas: int | None = None


def files_by_shard(files: Sequence[Path]) -> Counter[Shard]:
    return Counter(shard_in_name(file.name) for file in files)


def _many_shards(files: list[Path]) -> int | None:
    """The number of shards that wrote most of the files, if reading them all would be slow and
    other files say what the tasks are."""
    [(count, own_files)] = Counter(shard_in_name(file.name)[1] for file in files).most_common(1)
    return count if count > FEW_SHARDS and FEW_SHARDS < own_files < len(files) else None


def _without(folder: Path, is_left_out: Callable[[Shard], bool]) -> PartOfFolder:
    return PartOfFolder(folder, lambda name: not is_left_out(shard_in_name(name)))


def _read_beside_notes(
    folder: Path,
    files: list[Path],
    notes: Sequence[Note],
    read: Callable[[Folder], list[_Task]],
    sums_up: Callable[[Note, list[_Task], int], bool],
) -> tuple[list[_Task], list[Note]]:
    """The tasks in the files that had to be read, and the notes that stand in for the others.

    A note is used only if the files that its shard avoided overlapping are still the same, and if
    it `sums_up` what its shard's files, of which there are so many, hold of these tasks.
    """
    count = _many_shards(files)
    tasks = read(_without(folder, lambda shard: shard[1] == count))
    if not count or not tasks:
        return tasks, []
    own_files, common = files_by_shard(files), common_bytes(files, count)
    usable = {
        note.shard: note
        for note in reversed(notes)
        if (note.shard[1], note.common_bytes) == (count, common)
        and sums_up(note, tasks, own_files[note.shard])
    }
    if any(shard[1] == count and shard not in usable for shard in own_files):
        tasks = read(_without(folder, usable.__contains__))
    return tasks, [*usable.values()]


def _noted_sums(notes: Sequence[Note], column: int) -> dict[str, int]:
    """By task id, the sum of one of the numbers that the shards give for their own files."""
    sums: dict[str, int] = defaultdict(int)
    for note in notes:
        for task in note.tasks:
            sums[task.id] += task.own[column] if task.own else 0
    return sums


def _results_of_runs(folder: Folder) -> list[Result]:
    return [result_of(stored) for stored in read_folders([folder]) if stored.standing_requests]


def _adds_to(task: TaskNote | None, result: Result) -> bool:
    if not task or not task.own:
        return False
    return grid.size([*result.planned, *task.request.windows]) == grid.size(result.planned)


def read_counted(folder: Path, files: list[Path], notes: Sequence[Note]) -> list[Totals]:
    """Without the tasks whose trials only an estimate asked for."""
    is_running = any(note.is_running for note in notes)

    def sums_up(note: Note, results: list[Result], own_files: int) -> bool:
        tasks = {task.id: task for task in note.tasks}
        return note.own_files == own_files and all(
            # Only the files show where a stop rule has ended a task.
            (is_running or not result.stop) and _adds_to(tasks.get(result.stored.id), result)
            for result in results
        )

    results, used = _read_beside_notes(folder, files, notes, _results_of_runs, sums_up)
    trials, failures = _noted_sums(used, 0), _noted_sums(used, 1)
    return [
        Totals(
            stored=result.stored,
            basis="count",
            may_end_sooner=result.stop is not None,
            trials=result.ranges.trials + trials[result.stored.id],
            failures=result.counts().failures + failures[result.stored.id],
            missing_trials=max(result.missing_trials - trials[result.stored.id], 0),
        )
        for result in results
    ]


def _current_estimates(folder: Folder) -> list[StoredEstimates]:
    return [each for each in read_estimates([folder]) if each.current]


def read_estimated(folder: Path, files: list[Path], notes: Sequence[Note]) -> list[Totals]:
    """A shard's note counts all replicas whose index is its own."""

    def sums_up(note: Note, tasks: list[StoredEstimates], own_files: int) -> bool:
        is_about_all = {each.id for each in tasks} <= {task.id for task in note.tasks}
        return note.own_files <= own_files and is_about_all

    tasks, used = _read_beside_notes(folder, files, notes, _current_estimates, sums_up)
    noted, replicas = {note.shard[0] for note in used}, _noted_sums(used, 0)
    shards = used[0].shard[1] if used else 1
    return [
        Totals(
            stored=each,
            basis="estimate",
            may_end_sooner=True,
            replicas=replicas[each.id]
            + sum(r.index % shards not in noted for r in each.all_replicas),
        )
        for each in tasks
    ]
