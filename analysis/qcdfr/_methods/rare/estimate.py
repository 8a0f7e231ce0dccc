"""Estimates the DFR of each of a study's tasks."""

import math
import time
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from qcdfr._base.errors import InputError, located
from qcdfr._base.files import Folder
from qcdfr._base.reading import read_integer
from qcdfr._methods.causes.shares import with_causes
from qcdfr._methods.rare.allocation import LADDERS, read_method
from qcdfr._methods.rare.budget import Budget
from qcdfr._methods.rare.estimation import Estimation, StoppedError
from qcdfr._report.records import Row
from qcdfr._report.rows import report_rows
from qcdfr._runs.estimate_notes import EstimateNotes
from qcdfr._runs.launch import Outcome
from qcdfr._runs.progress import warn, warn_all
from qcdfr._runs.resources import Resources
from qcdfr._store.notes import FINISHED, STOPPED
from qcdfr._store.shards import WHOLE, is_one_of_many
from qcdfr._study.rules import MAX_ITERATIONS
from qcdfr._study.study import Study, reread_task
from qcdfr._study.task import Task

# The families whose law the moves of drivers/rare keep.
_FAMILIES = {
    "keys": [
        "uniform",
        "fixed",
        "filtered",
        "weak-1",
        "weak-2",
        "weak-3",
        "gathering",
        "ledacrypt",
    ],
    "errors": ["uniform", "split", "near-codeword", "gathered"],
}
# These keep a thread within 200 MB. Subset simulation holds about a thousand instances, and
# annealing lists the errors of each check.
_MOST_POSITIONS, _MOST_EDGES = 30_000, 4_000_000


def _check_task(task: Task) -> None:
    for part, families in _FAMILIES.items():
        if (name := task.instances[part]["family"]) not in families:
            raise InputError(
                f"{part}: an estimate cannot sample the family {name!r}, because its moves would "
                "not keep that family's law; count its failures with `qcdfr run`"
            )
    positions = task.code.n0 * task.code.d + task.code.t + task.instances["syndrome_noise"]
    if positions > _MOST_POSITIONS:
        raise InputError(
            f"an estimate needs n0*d + t + syndrome_noise <= {_MOST_POSITIONS:,}, not {positions:,}"
        )
    if (edges := task.code.t * task.code.d) > _MOST_EDGES:
        raise InputError(f"an estimate needs t*d <= {_MOST_EDGES:,}, not {edges:,}")


def is_estimable(task: Task) -> bool:
    with suppress(InputError):
        _check_task(task)
        return True
    return False


def _with_cap(study: Study, cap: object) -> Study:
    iterations = read_integer(cap, 1, MAX_ITERATIONS, "--cap")
    tasks: dict[str, Task] = {}
    labels: dict[str, str] = {}
    for task in study.tasks:
        with located("--cap"):
            capped = reread_task(
                replace(task, decoder=task.decoder | {"max_iterations": iterations})
            )
        tasks[capped.id] = capped
        labels.setdefault(capped.id, study.labels[task.id])
    return replace(study, tasks=list(tasks.values()), labels=labels)


def estimable(study: Study, cap: object = None) -> Study:
    """The study at that cap. Tasks that cannot be estimated are refused."""
    study = study if cap is None else _with_cap(study, cap)
    for task in study.tasks:
        _check_task(task)
    warn_all(study.notes)
    return study


def _warn_of_unused_rule(study: Study, budget: Budget) -> None:
    used = {"relative_error"} if budget.stops_when_precise else set()
    if study.stop and (unused := [key for key in study.stop.settings if key not in used]):
        warn(
            f"[stop]: this estimate ignores {' and '.join(unused)}. An estimate stops only on "
            "relative_error, and only without --budget"
        )


def _with_ladder(row: Row, ladder: str) -> Row:
    """Lists the tilt that gave most of the figure under the name that was asked for, too."""
    assert row.estimate
    estimate = row.estimate
    largest = max(
        (part for part in estimate.parts if part.method), key=lambda part: part.share, default=None
    )
    name = LADDERS[ladder] if LADDERS[ladder] in estimate.methods else largest and largest.method
    if not name:
        return row
    return replace(
        row,
        estimate=replace(estimate, methods={**estimate.methods, ladder: estimate.methods[name]}),
    )


def estimate_study(
    study: Study,
    resources: Resources,
    *,
    budget: object = None,
    method: object = None,
    cap: object = None,
    out: Folder | None = None,
    quiet: bool = False,
    causes: bool = True,
) -> tuple[list[Row], Outcome]:
    """The outcome is finished unless a signal or the resources' time limit cut the budget short."""
    amount, budget = (budget, None) if isinstance(budget, Budget) else (Budget.read(budget), budget)
    only, study = read_method(method), estimable(study, cap)
    _warn_of_unused_rule(study, amount)
    own_seconds, limit = amount.seconds or math.inf, resources.max_seconds or math.inf
    folder, deadline = Path(out or study.default_folder), time.monotonic() + min(own_seconds, limit)
    given = {"--budget": budget, "--method": method, "--cap": cap}
    flags = [f"{flag}={value}" for flag, value in given.items() if value is not None]
    notes = EstimateNotes(
        study,
        folder,
        resources.shard or WHOLE,
        flags,
        amount.decodings,
        time.monotonic() + own_seconds,
    )
    work = Estimation(study, folder, resources, only, quiet, deadline, notes)
    finished = True
    try:
        with notes.stopping_on_exceptions():
            if amount.decodings:
                work.spend_decodings(amount.decodings, is_steered=amount.is_steered)
            else:
                work.spend_time(amount)
    except StoppedError:
        finished = not work.stop_signal and own_seconds <= limit
    notes.write(FINISHED if finished else STOPPED)
    if is_one_of_many(resources.shard):
        warn(f"the table leaves out the other shards; `qcdfr report` uses all in {folder}")
    rows = report_rows([work.stored[task.id] for task in study.tasks if task.id in work.stored])
    if (ladder := str(method).lower()) in LADDERS:
        rows = [_with_ladder(row, ladder) for row in rows]
    if causes and not work.stop_signal:
        rows = with_causes(rows)
    return rows, Outcome(finished, work.stop_signal)
