"""The state of each shard of a run, and the shell command that runs those that are idle."""

import shlex
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from qcdfr._base import grid
from qcdfr._base.records import Record
from qcdfr._methods.status.runs import Run
from qcdfr._store.notes import FAILED, FINISHED, RUNNING, STOPPED, Note
from qcdfr._store.shards import Shard

SILENT, NOT_STARTED = "silent", "not started"
STATES = [RUNNING, FINISHED, STOPPED, FAILED, SILENT, NOT_STARTED]


@dataclass(frozen=True)
class ShardStatus(Record):
    study: str
    seed: int
    first_trial: int | None  # None for an estimate
    shard: int
    shard_count: int
    state: str
    host: str | None
    seconds_since_note: float | None
    reason: str | None  # why it has failed


def shards_of(run: Run, own_files: Counter[Shard]) -> list[ShardStatus]:
    """Of several numbers of shards, this shows those that are running, or else the latest."""

    def state_of(shard: Shard, note: Note | None) -> str:
        if note and note.is_running:
            return RUNNING
        if run.is_complete:  # whichever run computed the rest
            return FINISHED
        if not note:
            return STOPPED if shard[1] > 1 and own_files[shard] else NOT_STARTED
        if note.state == FAILED:
            return FAILED
        if note.state == RUNNING:
            return SILENT
        is_valid = note.own_files <= own_files[shard] and run.answers_latest_request(note)
        return FINISHED if note.state == FINISHED and is_valid else STOPPED

    def status_of(shard: Shard, note: Note | None) -> ShardStatus:
        return ShardStatus(
            study=run.study,
            seed=run.seed,
            first_trial=run.first_trial,
            shard=shard[0],
            shard_count=shard[1],
            state=(state := state_of(shard, note)),
            host=note.host if note else None,
            seconds_since_note=note.age if note else None,
            reason=note.reason if note and state == FAILED else None,
        )

    latest = {note.shard: note for note in reversed(run.notes)}
    shown = [note for note in run.notes if note.is_running] or run.notes[:1]
    shards = [(i, count) for count in sorted({n.shard[1] for n in shown}) for i in range(count)]
    return [status_of(shard, latest.get(shard)) for shard in shards]


def index_spans(indices: Iterable[int]) -> list[grid.Span]:
    return grid.union((index, index + 1) for index in indices)


def array_indices(shards: Sequence[ShardStatus]) -> str:
    """As Slurm's --array takes them."""
    spans = index_spans(each.shard for each in shards)
    return ",".join(f"{first}-{end - 1}" if end - first > 1 else str(first) for first, end in spans)


def idle_shards(shards: Sequence[ShardStatus]) -> list[ShardStatus]:
    """None is idle while several numbers of shards are running, which repeat each other's work."""
    if len({each.shard_count for each in shards}) > 1:
        return []
    return [each for each in shards if each.state not in (RUNNING, FINISHED)]


def command_for(words: Sequence[str], shards: Sequence[ShardStatus]) -> str | None:
    """For a POSIX shell: runs `words` for the shards that have work left and are not running."""
    command = shlex.join(words)
    if all(each.state == FINISHED for each in shards):
        return command
    if not (idle := [each.shard for each in idle_shards(shards)]):
        return None
    count = shards[0].shard_count
    if count == 1:
        return command
    if len(idle) == 1:
        return f"{command} --shard {idle[0]}/{count}"
    listed = " ".join(
        f"$(seq {first} {end - 1})" if end - first > 3 else " ".join(map(str, range(first, end)))
        for first, end in index_spans(idle)
    )
    return f"for i in {listed}; do {command} --shard $i/{count}; done"
