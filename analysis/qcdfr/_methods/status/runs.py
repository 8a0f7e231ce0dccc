"""Groups a folder's tasks into the runs that asked for them together."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from qcdfr._methods.status.speed import notes_by_task
from qcdfr._methods.status.totals import Totals
from qcdfr._runs.continuing import recorded_runs
from qcdfr._store.countfile import StoredTask
from qcdfr._store.notes import Note
from qcdfr._store.requests import Request
from qcdfr._store.results import result_for
from qcdfr._store.shards import WHOLE
from qcdfr._study.plugins import is_plugin


@dataclass(frozen=True, kw_only=True)
class Run:
    """One call of `run` or `estimate`, with all its shards."""

    task_ids: list[str]
    study: str
    seed: int
    first_trial: int | None  # None for an estimate
    notes: list[Note]  # the newest first
    answers_latest_request: Callable[[Note], bool]
    is_complete: bool | None  # by the stored results; None if only the notes can tell
    words: list[str] | None  # the command that goes on with it
    runs_code: bool = False  # that command runs the code of a user's decoder


def as_argument(path: Path) -> str:
    """A name that is not taken for a flag."""
    return f"./{path}" if str(path).startswith("-") else str(path)


def _piece(task_id: str, request: Request) -> tuple[str, str, int]:
    return task_id, request.study, request.first_trial


def _asks_for(wanted: dict[tuple[str, str, int], Request], note: Note) -> bool:
    asked = {_piece(task.id, task.request): task.request for task in note.tasks}
    # A run without shards that has left trials missing has not finished this request.
    return note.shard != WHOLE and all(
        key in asked and (asked[key].windows, asked[key].stop) == (request.windows, request.stop)
        for key, request in wanted.items()
    )


def counting_runs(tasks: Sequence[Totals], notes: Sequence[Note], folder: Path) -> list[Run]:
    stored = [each.stored for each in tasks if isinstance(each.stored, StoredTask)]
    unfinished = {each.stored.id for each in tasks if each.missing_trials}
    has_code = any(is_plugin(each.task.decoder) for each in stored)
    runs = []
    for asked in recorded_runs(stored):
        first_task, first = asked[0]
        wanted = {_piece(each.id, request): request for each, request in asked}
        words = ["qcdfr", "run", as_argument(folder), *(["--run-code"] if has_code else [])]
        # The other pieces may be running.
        if all(first.first_trial in each.pieces and len(each.pieces) > 1 for each in stored):
            words += ["--first-trial", str(first.first_trial)]
        run = Run(
            task_ids=[each.id for each, _ in asked],
            study=first.study,
            seed=first_task.task.seed,
            first_trial=first.first_trial,
            notes=[n for n in notes if any(_piece(t.id, t.request) in wanted for t in n.tasks)],
            answers_latest_request=partial(_asks_for, wanted),
            is_complete=not any(
                each.id in unfinished
                and (len(each.pieces) == 1 or result_for(request, each).missing_trials)
                for each, request in asked
            ),
            words=words,
            runs_code=has_code,
        )
        runs.append(run)
    return runs


def _has_arguments(arguments: list[str] | None, note: Note) -> bool:
    return note.arguments == arguments


def estimating_runs(tasks: Sequence[Totals], notes: Sequence[Note], folder: Path) -> list[Run]:
    """The tasks whose latest note is the same one were asked for together."""
    by_task, together = notes_by_task(notes), defaultdict(list)
    for each in tasks:
        if noted := by_task[each.stored.id]:
            together[id(noted[0][0])].append(each.stored)
    runs = []
    for stored in together.values():
        own = [note for note, _ in by_task[stored[0].id]]
        arguments = own[0].arguments
        run = Run(
            task_ids=[each.id for each in stored],
            study=stored[0].request.study,
            seed=stored[0].task.seed,
            first_trial=None,
            notes=own,
            answers_latest_request=partial(_has_arguments, arguments),
            is_complete=None,
            words=["qcdfr", "estimate", *arguments, f"--out={folder}"] if arguments else None,
            runs_code=any(is_plugin(each.task.decoder) for each in stored),
        )
        runs.append(run)
    return runs
