"""Gathers the files of result folders by task."""

from collections import defaultdict
from collections.abc import Collection, Iterable
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from qcdfr._base.errors import InputError
from qcdfr._base.files import Folder
from qcdfr._store.countfile import StoredTask, distinct, read_countfile
from qcdfr._store.ranges import Ranges
from qcdfr._store.requests import check_same_behaviour, withdrawal_times
from qcdfr._store.shards import hdf5_files


@dataclass(frozen=True)
class TasksInFile:
    """A file of counts or estimates, of which only these tasks are read."""

    path: Path
    tasks: Collection[str]

    def __fspath__(self) -> str:
        return str(self.path)


def is_wanted(task: str, folder: Folder) -> bool:
    return not isinstance(folder, TasksInFile) or task in folder.tasks


def count_files(folder: Folder) -> list[Path]:
    """The files of a folder; one file stands for itself."""
    path = Path(folder)
    try:
        if path.suffix == ".h5" and path.is_file():
            return [path]
        return hdf5_files(path, folder)
    except OSError as error:
        raise InputError(f"cannot read results from {path}: {error.strerror}") from None


def _combine(parts: list[StoredTask]) -> StoredTask:
    first = parts[0]
    for part in parts:
        if part.tables_digest != first.tables_digest:
            raise InputError(
                f"{first.files[0]} and {part.files[0]} hold task {first.id} with different "
                "threshold tables, so their counts cannot be added; keep them apart"
            )
    check_same_behaviour(first.id, ((p.files[0], each) for p in parts for each in p.requests))
    ranges = Ranges.joined([part.ranges for part in parts])
    if span := ranges.first_contradiction():
        files = ", ".join(str(part.files[0]) for part in parts if span in part.ranges.spans)
        raise InputError(
            f"{files} disagree on trials {span[0]} to {span[1] - 1} of task {first.id}; "
            "`qcdfr verify` on each file shows which is wrong"
        )
    requests = sorted((r for part in parts for r in part.requests), key=lambda r: r.time_ns)
    # Of equal requests, such as those of a thousand shards, the latest is enough.
    latest = {repr(r.undated_settings): r for r in requests}
    return replace(
        first,
        requests=sorted(latest.values(), key=lambda request: request.time_ns),
        runs=distinct([run for part in parts for run in part.runs]),
        files=[file for part in parts for file in part.files],
        ranges=ranges,
    )


def _place(stored: StoredTask) -> tuple[bool, int, str, int]:
    """The runs come in their order. Each stage of an estimate may ask for only some tasks."""
    if stored.is_only_for_estimates:
        return True, 0, stored.request.study, stored.request.position
    latest = stored.run_requests[-1]
    return False, latest.time_ns, "", latest.position


def _in_order(tasks: list[StoredTask]) -> list[StoredTask]:
    withdrawn = withdrawal_times(request for stored in tasks for request in stored.requests)
    tasks = [replace(stored, withdrawn=withdrawn[stored.id]) for stored in tasks]
    return sorted(tasks, key=_place)


def read_folders(folders: Iterable[Folder]) -> list[StoredTask]:
    """Every task, in its study's order, with all its ranges: these may still overlap."""
    parts: dict[str, list[StoredTask]] = defaultdict(list)
    for folder in folders:
        files = count_files(folder)
        if not files:
            inner = next(Path(folder).glob("*/[!.]*.h5"), None)
            hint = (
                f"name the folders inside, such as {inner.parent}" if inner else "run a study first"
            )
            raise InputError(f"{folder} holds no results (.h5 files); {hint}")
        for file in files:
            for stored in read_countfile(file):
                if is_wanted(stored.id, folder):
                    parts[stored.id].append(stored)
    if not parts:
        raise InputError("name at least one results folder")
    return _in_order([_combine(each) for each in parts.values()])


def read_requests(folder: Folder) -> list[StoredTask]:
    """The same tasks without their ranges, in memory that does not grow with the files."""
    tasks: dict[str, StoredTask] = {}
    for file in count_files(folder):
        for stored in read_countfile(file):
            own = replace(stored, ranges=stored.ranges.taken(np.zeros(0, int)), runs=[])
            both = _combine([tasks[own.id], own] if own.id in tasks else [own])
            tasks[own.id] = replace(both, files=both.files[:1])
    return _in_order(list(tasks.values()))
