"""Stored pilots and replicas of rare-event estimates. docs/format.md describes their files."""

import io
import json
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np

from qcdfr._base.arrays import Array
from qcdfr._base.errors import InputError
from qcdfr._base.files import Folder, make_folder
from qcdfr._store.countfile import distinct
from qcdfr._store.folders import is_wanted
from qcdfr._store.hdf5 import FileFormat
from qcdfr._store.requests import Request, check_same_behaviour, withdrawal_times
from qcdfr._store.results import Result
from qcdfr._store.shards import hdf5_files
from qcdfr._study.schema import Settings
from qcdfr._study.task import Task

SUBFOLDER = "estimates"
_FORMAT = FileFormat("estimates", "qcdfr_estimates_format", version=1)

Plan: TypeAlias = Mapping[str, Any]
SeriesKey: TypeAlias = tuple[str, int, str]


def series_key(method: str, revision: int, plan: Plan | None) -> SeriesKey:
    """With the task's id and an index, this identifies a replica."""
    return method, revision, json.dumps(plan, sort_keys=True)


@dataclass(frozen=True)
class Replica:
    index: int
    result: Mapping[str, Any]  # as docs/format.md describes it
    seconds: float

    @property
    def decodings(self) -> int:
        return int(self.result["decodings"])

    @property
    def dfr(self) -> float:
        """What it has found, over all classes of failure."""
        return float(sum(self.result.get("dfr", {}).values()))

    @property
    def gave_up(self) -> bool:
        """Only a pilot gives up, when it passes the most decodings that it was allowed."""
        return "gave_up" in self.result

    @property
    def plan(self) -> Plan | None:
        """What a pilot chose for the replicas to follow, unless it found that none are needed."""
        return self.result.get("plan")


@dataclass(frozen=True)
class Checkpoint:
    """How far an unfinished replica had got."""

    index: int
    decodings: int
    seconds: float
    state: Any  # only the runner reads it


@dataclass(frozen=True)
class Series:
    """The replicas of one method and plan. Without a plan, its replica 0 is the method's pilot."""

    method: str
    revision: int
    plan: Plan | None
    replicas: tuple[Replica, ...] = ()  # by rising index, each once
    checkpoints: tuple[Checkpoint, ...] = ()

    @property
    def length(self) -> int:
        """By how much its chains are longer than the pilot planned."""
        return int(self.plan.get("length", 1)) if self.plan else 1

    @cached_property
    def key(self) -> SeriesKey:
        return series_key(self.method, self.revision, self.plan)


@dataclass(frozen=True)
class StoredEstimates:
    """All that is stored for one task."""

    id: str
    task: Task
    tables_digest: str
    request: Request  # the latest
    series: tuple[Series, ...]
    runs: tuple[Settings, ...] = ()  # provenance
    files: tuple[Path, ...] = ()
    current: bool = True  # False once the task has left its study
    counted: Result | None = None  # its plain trials, once `with_counts` has added them

    @property
    def study(self) -> str:
        return self.request.study

    @property
    def label(self) -> str:
        return self.request.label

    @property
    def all_replicas(self) -> list[Replica]:
        """Those of every method and revision. Pilots are left out."""
        return [replica for series in self.series if series.plan for replica in series.replicas]

    def series_of(self, method: str, revision: int, plan: Plan | None) -> Series:
        """It is empty if nothing is stored."""
        wanted = Series(method, revision, plan)
        return next((each for each in self.series if each.key == wanted.key), wanted)

    def replicas(self, method: str, revision: int, plan: Plan) -> tuple[Replica, ...]:
        return self.series_of(method, revision, plan).replicas

    def pilot(self, method: str, revision: int) -> Replica | None:
        """The finished pilot, or else the attempt that got furthest before it gave up."""
        return next(iter(self.series_of(method, revision, None).replicas), None)


def estimate_files(folder: Folder) -> list[Path]:
    """Those of a results folder. One file in its subfolder of estimates stands for itself."""
    path = Path(folder)
    try:
        if path.is_file():
            return (
                [path] if path.suffix == ".h5" and path.absolute().parent.name == SUBFOLDER else []
            )
        subfolder = path / SUBFOLDER
        return hdf5_files(subfolder, folder) if subfolder.is_dir() else []
    except OSError as error:
        raise InputError(f"cannot read results from {path}: {error.strerror}") from None


def _parse(path: Path, data: Mapping[str, Array]) -> list[StoredEstimates]:
    about = json.loads(data["about"].tobytes())
    replicas: list[list[Replica]] = [[] for _ in about["series"]]
    checkpoints: list[list[Checkpoint]] = [[] for _ in about["series"]]
    for line in io.BytesIO(data["records"].tobytes()):
        record = json.loads(line)
        number, index, seconds = record["series"], record["index"], record["seconds"]
        if "result" in record:
            replicas[number].append(Replica(index, record["result"], seconds))
        else:
            saved = Checkpoint(index, record["decodings"], seconds, record["checkpoint"])
            checkpoints[number].append(saved)
    series: list[list[Series]] = [[] for _ in about["tasks"]]
    for entry, finished, unfinished in zip(about["series"], replicas, checkpoints, strict=True):
        read = Series(
            method=entry["method"],
            revision=entry["revision"],
            plan=entry["plan"],
            replicas=tuple(finished),
            checkpoints=tuple(unfinished),
        )
        series[entry["task"]].append(read)
    return [
        StoredEstimates(
            entry["id"],
            Task.from_settings(entry["settings"]),
            entry["tables_digest"],
            Request.from_settings(entry["request"]),
            tuple(own),
            tuple(about["runs"]),
            (path,),
        )
        for entry, own in zip(about["tasks"], series, strict=True)
    ]


def _each_replica_once(task_id: str, parts: Sequence[tuple[Path, Series]]) -> Series:
    kept: dict[int, tuple[Path, Replica]] = {}
    for path, series in parts:
        for replica in series.replicas:
            first_path, first = kept.setdefault(replica.index, (path, replica))
            if first.gave_up and (not replica.gave_up or replica.decodings > first.decodings):
                kept[replica.index] = path, replica
            elif not (first.gave_up or replica.gave_up) and first.result != replica.result:
                which = f"replica {replica.index}" if series.plan else "the pilot"
                raise InputError(
                    f"{first_path} and {path} disagree on {which} of task {task_id} "
                    f"({series.method}); `qcdfr verify` on each file shows which is wrong"
                )
    finished = {index for index, (_, replica) in kept.items() if not replica.gave_up}
    saved = sorted(
        (c for _, series in parts for c in series.checkpoints), key=lambda c: c.decodings
    )
    furthest = {each.index: each for each in saved if each.index not in finished}
    replicas = tuple(kept[index][1] for index in sorted(kept))
    return replace(parts[0][1], replicas=replicas, checkpoints=tuple(furthest.values()))


def check_same_tables(stored: StoredEstimates, digest: str, other: object) -> None:
    if stored.tables_digest != digest:
        raise InputError(
            f"{stored.files[0]} and {other} have different threshold tables for task {stored.id}, "
            "so their replicas cannot be combined; keep them in separate folders"
        )


def _combine(parts: Sequence[StoredEstimates]) -> StoredEstimates:
    by_key: dict[SeriesKey, list[tuple[Path, Series]]] = defaultdict(list)
    check_same_behaviour(parts[0].id, ((part.files[0], part.request) for part in parts))
    for part in parts:
        check_same_tables(parts[0], part.tables_digest, part.files[0])
        for series in part.series:
            by_key[series.key].append((part.files[0], series))
    return replace(
        max(parts, key=lambda part: part.request.time_ns),
        series=tuple(_each_replica_once(parts[0].id, by_key[key]) for key in sorted(by_key)),
        runs=tuple(distinct([run for part in parts for run in part.runs])),
        files=tuple(part.files[0] for part in parts),
    )


def read_estimates(folders: Iterable[Folder]) -> list[StoredEstimates]:
    """Every task that has estimates, in its study's order, with each replica once."""
    parts: dict[str, list[StoredEstimates]] = defaultdict(list)
    named_by: dict[Path, list[Folder]] = defaultdict(list)
    for folder in folders:
        for path in estimate_files(folder):
            named_by[path].append(folder)
    for path, its_folders in named_by.items():
        for stored in _FORMAT.read(path, _parse):
            if any(is_wanted(stored.id, folder) for folder in its_folders):
                parts[stored.id].append(stored)
    tasks = [_combine(each) for each in parts.values()]
    withdrawn = withdrawal_times(stored.request for stored in tasks)
    tasks = [replace(each, current=each.request.stands(withdrawn[each.id])) for each in tasks]
    return sorted(tasks, key=lambda stored: (stored.study, stored.request.position))


def with_counts(
    estimates: Iterable[StoredEstimates], results: Iterable[Result]
) -> list[StoredEstimates]:
    by_id = {result.stored.id: result for result in results}
    joined = [replace(stored, counted=by_id.get(stored.id)) for stored in estimates]
    for each in joined:
        if counts := each.counted and each.counted.stored:
            of_counts = [(counts.files[0], request) for request in counts.requests]
            check_same_behaviour(each.id, [(each.files[0], each.request), *of_counts])
    return joined


def describe(tasks: Sequence[StoredEstimates]) -> Settings:
    """The dataset `about` of a file that holds these tasks and their series, in this order."""
    return {
        "runs": distinct([run for stored in tasks for run in stored.runs]),
        "tasks": [
            {
                "id": stored.id,
                "settings": stored.task.settings,
                "tables_digest": stored.tables_digest,
                "request": stored.request.settings,
            }
            for stored in tasks
        ],
        "series": [
            {"task": number, "method": each.method, "revision": each.revision, "plan": each.plan}
            for number, stored in enumerate(tasks)
            for each in stored.series
        ],
    }


def write_estimates(
    folder: Folder, tasks: Sequence[StoredEstimates], name: str | None = None
) -> Path:
    """Adds a new file to the estimates of a results folder, at once or not at all."""
    records = io.BytesIO()

    def add(number: int, record: Replica | Checkpoint, **content: object) -> None:
        head = {"index": record.index, "decodings": record.decodings, "seconds": record.seconds}
        line = json.dumps({"series": number} | head | content, separators=(",", ":"))
        records.write(f"{line}\n".encode())

    for number, series in enumerate(each for stored in tasks for each in stored.series):
        for replica in series.replicas:
            add(number, replica, result=replica.result)
        for checkpoint in series.checkpoints:
            add(number, checkpoint, checkpoint=checkpoint.state)
    texts = {"about": json.dumps(describe(tasks)).encode(), "records": records.getvalue()}
    datasets = {key: np.frombuffer(text, np.uint8) for key, text in texts.items()}
    return _FORMAT.write(make_folder(Path(folder) / SUBFOLDER), datasets, name)
