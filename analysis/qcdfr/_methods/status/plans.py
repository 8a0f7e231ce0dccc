"""The work that `qcdfr plan` has written into a folder, and the scripts that run it."""

import json
import re
import shlex
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from qcdfr._base import grid
from qcdfr._base.records import Record
from qcdfr._methods.status.runs import Run, as_argument
from qcdfr._methods.status.shards import ShardStatus, array_indices, idle_shards
from qcdfr._methods.status.totals import Totals
from qcdfr._store.countfile import StoredTask
from qcdfr._store.notes import Note
from qcdfr._store.requests import Request


@dataclass(frozen=True)
class Planned(Record):
    file: str
    missing_trials: int | None  # at most; None for an estimate
    command: str | None  # None for a job without a script, which may only have been priced


def _missing_trials(job: Path, tasks: Sequence[Totals]) -> int:
    """0 once a run has begun on the job, since its own request then says what is missing."""
    by_id, missing = {each.stored.id: each for each in tasks}, 0
    for entry in json.loads(job.read_bytes())["tasks"]:
        planned, own = Request.from_settings(entry["request"]), by_id.get(entry["id"])
        asked = own.stored.run_requests if own and isinstance(own.stored, StoredTask) else []
        if not any((each.windows, each.stop) == (planned.windows, planned.stop) for each in asked):
            done = (own.trials or 0) if own and not planned.first_trial else 0
            missing += max(grid.size(planned.windows) - done, 0)
    return missing


def _job_of(script: Path) -> Path:
    return script.with_name(re.findall(r"job(?:-\w+)?\.json", script.read_text())[0])


def _submitting(script: Path, *flags: str) -> str:
    return shlex.join(["sbatch", *flags, as_argument(script)])


def _does_the_work_of(script: Path, run: Run, tasks: Sequence[Totals]) -> bool:
    if run.first_trial is None:
        flags = [word for word in run.words or () if re.match("--(seed|budget|method|cap)=", word)]
        return set(flags) == set(
            re.findall(r"--(?:seed|budget|method|cap)=[\w-]+", script.read_text())
        )
    latest = {each.stored.id: each.stored.request for each in tasks}
    planned = {
        entry["id"]: Request.from_settings(entry["request"])
        for entry in json.loads(_job_of(script).read_bytes())["tasks"]
    }
    return set(planned) == set(run.task_ids) and all(
        (each.windows, each.stop) == (latest[task].windows, latest[task].stop)
        for task, each in planned.items()
    )


def resubmitting(
    folder: Path, run: Run, shards: Sequence[ShardStatus], tasks: Sequence[Totals]
) -> str | None:
    """The command for a run's idle shards, if the folder has the script that was planned for it."""
    script = folder / ("estimate.sbatch" if run.first_trial is None else "job.sbatch")
    with suppress(OSError, ValueError, LookupError, TypeError):
        count = int([*re.findall(r"(?m)^SHARDS=\$\{SHARDS:-(\d+)", script.read_text()), 1][0])
        idle = idle_shards(shards)
        if idle and idle[0].shard_count == count and _does_the_work_of(script, run, tasks):
            return _submitting(script, *([f"--array={array_indices(idle)}"] if count > 1 else []))
    return None


def planned_counts(folder: Path, tasks: Sequence[Totals]) -> list[Planned]:
    script, job = folder / "job.sbatch", folder / "job.json"
    # No result depends on these files, and the user may have edited or deleted them.
    with suppress(OSError, ValueError, LookupError, TypeError):
        if script.is_file() and (missing := _missing_trials(_job_of(script), tasks)):
            return [Planned(str(script), missing, _submitting(script))]
        if missing := _missing_trials(job, tasks):
            return [Planned(str(job), missing, None)]
    return []


def planned_estimates(folder: Path, notes: Sequence[Note], now: float) -> list[Planned]:
    script = folder / "estimate.sbatch"
    if not script.is_file() or any(note.age < now - script.stat().st_mtime for note in notes):
        return []
    return [Planned(str(script), None, _submitting(script))]
