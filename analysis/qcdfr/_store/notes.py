"""The notes that runs leave for `qcdfr status` (drivers/store/notes.h). No result needs one."""

import hashlib
import json
import os
import socket
import tempfile
import time
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path

from qcdfr._base.files import replace_file
from qcdfr._store.requests import Request
from qcdfr._store.shards import Shard

RUNNING, FINISHED, STOPPED, FAILED = "running", "finished", "stopped", "failed"
_PREFIX, _FAILURE_PREFIX = ".status-", ".failure-"
# Enough for a slow commit, for the caches of a network file system, and for clocks that differ.
_MISSED_NOTES, _MARGIN_SECONDS = 3, 60


@dataclass(frozen=True)
class TaskNote:
    id: str
    request: Request
    computed: int  # the trials, or for an estimate the decodings, of this process
    left: int | None = None  # trials
    seconds_worked: float = 0  # summed over threads
    # What all of the shard's own files hold: trials and failures, or only replicas.
    own: list[int] | None = None


@dataclass(frozen=True)
class Note:
    """One shard's latest word on one study."""

    shard: Shard
    state: str
    seconds: float  # since the process began
    interval: float  # until the next note
    threads: int
    own_files: int
    common_bytes: int
    tasks: list[TaskNote]
    host: str = field(default_factory=socket.gethostname)
    # Only estimates have these two. The arguments of `qcdfr estimate` repeat the run.
    seconds_left: float | None = None
    arguments: list[str] | None = None
    reason: str | None = None  # why it has failed
    age: float = 0  # in seconds, when it was read

    @property
    def is_running(self) -> bool:
        return self.state == RUNNING and self.age <= _MISSED_NOTES * self.interval + _MARGIN_SECONDS


def time_in(directory: Path) -> float:
    """By the clock that dates the folder's files, which on NFS is the server's and not ours."""
    try:
        with tempfile.TemporaryFile(dir=directory, prefix=".", suffix=".tmp") as probe:
            return os.fstat(probe.fileno()).st_mtime
    except OSError:  # another user's folder
        return time.time()


def _read_note(path: str, now: float) -> Note:
    with open(path, "rb") as file:  # noqa: PTH123 (there may be 10,000, and Path is slow)
        fields, written = json.load(file), os.fstat(file.fileno()).st_mtime
    index, count = fields["shard"]
    if not 0 <= index < count:
        raise ValueError
    tasks = [
        TaskNote(**task | {"request": Request.from_settings(task["request"])})
        for task in fields["tasks"]
    ]
    return Note(**fields | {"shard": (index, count), "tasks": tasks, "age": max(now - written, 0)})


def _with_failure(note: Note, path: Path) -> Note:
    """Any rank may leave its reason beside the note. The shard's next run removes it."""
    return replace(note, state=FAILED, reason=str(json.loads(path.read_bytes())["reason"]))


def read_notes(directory: Path) -> list[Note]:
    """The newest first. Notes are not synced, so a crash may leave one that cannot be read."""
    now, notes = time_in(directory), []
    with os.scandir(directory) as entries:
        paths = {entry.name: entry.path for entry in entries}
    for name in filter(lambda each: each.startswith(_PREFIX), paths):
        with suppress(OSError, ValueError, LookupError, TypeError):
            notes.append(_read_note(paths[name], now))
            if failure := paths.get(name.replace(_PREFIX, _FAILURE_PREFIX)):
                notes[-1] = _with_failure(notes[-1], Path(failure))
    return sorted(notes, key=lambda note: note.age)


def write_note(directory: Path, run: object, note: Note) -> None:
    """Replaces the shard's earlier note of the same `run`."""
    digest = hashlib.sha256(json.dumps(run).encode()).hexdigest()[:16]
    name = f"{_PREFIX}{digest}-{note.shard[0]}-of-{note.shard[1]}.json"
    tasks = [vars(task) | {"request": task.request.undated_settings} for task in note.tasks]
    with suppress(OSError):
        replace_file(directory / name, json.dumps(vars(note) | {"tasks": tasks}), raises=OSError)
