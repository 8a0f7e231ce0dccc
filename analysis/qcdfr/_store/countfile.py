"""Reads and writes one HDF5 file of counts. docs/format.md describes the layout."""

import json
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from qcdfr._base.arrays import Array
from qcdfr._store.hdf5 import FileFormat
from qcdfr._store.ranges import OUTCOME, Ranges
from qcdfr._store.requests import Request
from qcdfr._study.schema import Settings
from qcdfr._study.task import Task

_FORMAT = FileFormat("counts", "qcdfr_format", version=1)
_RANGE = np.dtype([("task", "<u8"), ("first", "<u8"), ("end", "<u8")])
_FAILURE = np.dtype([("task", "<u8"), ("trial", "<u8")])


@dataclass(frozen=True)
class StoredTask:
    id: str
    task: Task
    tables: dict[str, Array]
    tables_digest: str
    requests: list[Request]  # oldest first
    runs: list[Settings]  # provenance
    files: list[Path]
    ranges: Ranges
    # By study: the time of the last request that a later version of that study has withdrawn.
    withdrawn: dict[str, int] = field(default_factory=dict)

    @property
    def run_requests(self) -> list[Request]:
        """All but those of estimates, which plan nothing and which no run withdraws."""
        return [request for request in self.requests if not request.for_estimate]

    @property
    def standing_requests(self) -> list[Request]:
        """Those of the runs whose studies still hold this task, oldest first."""
        return [request for request in self.run_requests if request.stands(self.withdrawn)]

    @property
    def is_only_for_estimates(self) -> bool:
        return not self.run_requests

    @property
    def current(self) -> bool:
        """False once the task has left every study that ran it."""
        return bool(self.standing_requests) or self.is_only_for_estimates

    @property
    def request(self) -> Request:
        """The one that gives the task its study and label."""
        return (self.standing_requests or self.run_requests or self.requests)[-1]

    @property
    def pieces(self) -> dict[int, Request]:
        """By first trial, the latest standing request. It replaces earlier ones from that trial."""
        return {request.first_trial: request for request in self.standing_requests}


def _rows_of(column: Array, low: int, high: int) -> slice:
    return slice(*np.searchsorted(column, np.array([low, high], np.uint64)).tolist())


def _check(ranges: Ranges, task: Task) -> None:
    rows, sizes = ranges.outcomes, ranges.end - ranges.first
    stopped = ranges.per_range(rows["successes"] + rows["miscorrected"])
    if (
        np.any(sizes <= 0)
        or np.any(ranges.first[1:] < ranges.end[:-1])
        or np.any(stopped > sizes.astype(np.uint64))
        or np.any(rows["iterations"] > task.max_iterations)
        or not ranges.lists_its_failures
        or not ranges.holds(ranges.recorded).all()
    ):
        raise ValueError("its counts contradict each other")


def _parse(path: Path, data: dict[str, Array]) -> list[StoredTask]:
    about = json.loads(data["about"].tobytes())
    task_of_range, range_of_outcome, task_of_failure = (
        np.ascontiguousarray(data[name][column])
        for name, column in [("ranges", "task"), ("outcomes", "range"), ("failures", "task")]
    )
    stored = []
    for index, entry in enumerate(about["tasks"]):
        own = _rows_of(task_of_range, index, index + 1)
        outcomes = data["outcomes"][_rows_of(range_of_outcome, own.start, own.stop)].astype(OUTCOME)
        outcomes["range"] -= np.uint64(own.start)
        ranges = Ranges(
            data["ranges"]["first"][own].astype(np.int64),
            data["ranges"]["end"][own].astype(np.int64),
            outcomes,
            data["failures"]["trial"][_rows_of(task_of_failure, index, index + 1)].astype(np.int64),
        )
        task = Task.from_settings(entry["settings"])
        _check(ranges, task)
        tables = {name: data["tables"][at : at + n] for name, (at, n) in entry["tables"].items()}
        digest, requests = entry["tables_digest"], [*map(Request.from_settings, entry["requests"])]
        stored.append(
            StoredTask(entry["id"], task, tables, digest, requests, about["runs"], [path], ranges)
        )
    return stored


def read_countfile(path: Path) -> list[StoredTask]:
    return _FORMAT.read(path, _parse)


def _datasets(tasks: Sequence[StoredTask]) -> dict[str, Array]:
    entries, ranges, failures = [], [], []
    tables = [np.zeros(0, "<i4")]
    places: dict[bytes, list[int]] = {}
    table_length = 0
    for index, stored in enumerate(tasks):
        for table in stored.tables.values():
            if table.tobytes() not in places:
                places[table.tobytes()] = [table_length, len(table)]
                tables.append(table)
                table_length += len(table)
        entries.append(
            {
                "id": stored.id,
                "settings": stored.task.settings,
                "tables_digest": stored.tables_digest,
                "tables": {name: places[table.tobytes()] for name, table in stored.tables.items()},
                "requests": [request.settings for request in stored.requests],
            }
        )
        ranges += [(index, first, end) for first, end in stored.ranges.spans]
        failures += [(index, trial) for trial in stored.ranges.recorded.tolist()]
    runs = distinct([run for stored in tasks for run in stored.runs])
    return {
        "about": np.frombuffer(json.dumps({"runs": runs, "tasks": entries}).encode(), np.uint8),
        "ranges": np.array(ranges, _RANGE),
        "outcomes": Ranges.joined([stored.ranges for stored in tasks]).outcomes,
        "failures": np.array(failures, _FAILURE),
        "tables": np.concatenate(tables),
    }


def distinct(records: Sequence[Settings]) -> list[Settings]:
    return list({json.dumps(record, sort_keys=True): record for record in records}.values())


def write_countfile(folder: Path, tasks: Sequence[StoredTask]) -> Path:
    """Adds a new file to the folder, at once or not at all."""
    return _FORMAT.write(folder, _datasets(tasks))
