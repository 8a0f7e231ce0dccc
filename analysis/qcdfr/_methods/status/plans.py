"""The work that `qcdfr plan` has written into a folder, and that no run has begun."""

import json
import re
import shlex
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from qcdfr._base import grid
from qcdfr._base.records import Record
from qcdfr._methods.status.runs import as_argument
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


def _submitting(script: Path) -> str:
    return shlex.join(["sbatch", as_argument(script)])


def planned_counts(folder: Path, tasks: Sequence[Totals]) -> list[Planned]:
    script, job = folder / "job.sbatch", folder / "job.json"
    # No result depends on these files, and the user may have edited or deleted them.
    with suppress(OSError, ValueError, LookupError, TypeError):
        if script.is_file():
            named = re.findall(r"job(?:-\w+)?\.json", script.read_text())
            if missing := _missing_trials(folder / named[0], tasks):
                return [Planned(str(script), missing, _submitting(script))]
        if missing := _missing_trials(job, tasks):
            return [Planned(str(job), missing, None)]
    return []


def planned_estimates(folder: Path, notes: Sequence[Note], now: float) -> list[Planned]:
    script = folder / "estimate.sbatch"
    if not script.is_file() or any(note.age < now - script.stat().st_mtime for note in notes):
        return []
    return [Planned(str(script), None, _submitting(script))]
