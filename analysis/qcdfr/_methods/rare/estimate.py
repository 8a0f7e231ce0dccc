"""Runs the pilots and replicas of a study's estimates, within a budget."""

import math
import os
import time
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path

from qcdfr._base.errors import InputError, located
from qcdfr._base.files import Folder, make_folder
from qcdfr._base.reading import MAX_TRIALS, read_integer
from qcdfr._methods.causes.shares import with_causes
from qcdfr._methods.rare import budget as budgets
from qcdfr._methods.rare.budget import Budget
from qcdfr._report.estimates import estimate_of
from qcdfr._report.records import Row
from qcdfr._report.replicas import (
    METHODS,
    OVERLAP_LADDER,
    PLAIN,
    SUBSET,
    T_LADDER,
    MethodRun,
    method_runs,
)
from qcdfr._report.rows import report_rows
from qcdfr._runs.estimate_notes import EstimateNotes
from qcdfr._runs.estimate_requests import estimate_requests
from qcdfr._runs.launch import Outcome
from qcdfr._runs.progress import warn, warn_all
from qcdfr._runs.replicas import PilotRequest, ReplicaRequest, SeriesRequest, run_replicas
from qcdfr._runs.resources import Resources
from qcdfr._stats.bounds import DEFAULT_CONFIDENCE
from qcdfr._store.estimates import StoredEstimates, read_estimates
from qcdfr._store.notes import FINISHED, STOPPED
from qcdfr._store.requests import Request
from qcdfr._store.shards import WHOLE, is_one_of_many, part_for
from qcdfr._study.rules import MAX_ITERATIONS
from qcdfr._study.schema import read_name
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
# A thread holds about a thousand instances, and this keeps them within 130 MB.
_MOST_POSITIONS = 30_000
# A budget in time is spent in rounds of decodings, each this many times the one before.
_GROWTH = 4
_FIRST_ROUND_DECODINGS = 100_000
# Without a budget, a task is finished once its interval spans less than this factor.
_PRECISE_ENOUGH = 1.5


def _check_task(task: Task, method: str | None) -> None:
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
    if method == T_LADDER and method not in budgets.ladders_for(task):
        family = task.instances["errors"]["family"]
        raise InputError(f"--method: {method} needs uniform errors, not the family {family!r}")
    if method == OVERLAP_LADDER and method not in budgets.ladders_for(task):
        raise InputError(f"--method: {method} cannot pin a near-codeword in gathered errors")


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


class _StoppedError(Exception):
    """The time is up, or a signal came. All work so far is stored."""


@dataclass
class _Estimation:
    study: Study
    folder: Path
    resources: Resources
    method: str | None
    quiet: bool
    deadline: float  # on the monotonic clock
    notes: EstimateNotes
    stored: dict[str, StoredEstimates] = field(default_factory=dict)  # by task id
    stop_signal: int | None = None

    @property
    def first_method(self) -> str:
        return self.method or SUBSET

    @cached_property
    def requests(self) -> dict[str, Request]:
        stored = read_estimates([part_for(self.resources.shard, make_folder(self.folder))])
        return estimate_requests(self.study, stored)

    def read_folder(self) -> None:
        shard = self.resources.shard
        part = part_for(shard, self.folder) if is_one_of_many(shard) else self.folder
        self.stored = {each.id: each for each in read_estimates([part])}

    def runs_of(self, task: Task) -> dict[str, MethodRun]:
        return method_runs(self.stored[task.id]) if task.id in self.stored else {}

    def replica_cost(self, task: Task) -> int | None:
        """That of the first method, once its pilot has finished."""
        run = self.runs_of(task).get(self.first_method)
        return run.pilot.plan["cost"] if run and run.pilot.plan else None

    def methods_of(self, task: Task) -> list[str]:
        if self.method or not self.replica_cost(task):
            return [self.first_method]
        return budgets.methods_for(task, self.runs_of(task)[SUBSET])

    def _pilot(self, task: Task, method: str, decodings: float) -> SeriesRequest:
        return PilotRequest(task, method, math.ceil(decodings), self.requests[task.id])

    def _replicas(self, task: Task, methods: list[str], decodings: int) -> list[SeriesRequest]:
        runs = self.runs_of(task)
        return [
            ReplicaRequest(
                task, name, runs[name].pilot.result["plan"], range(count), self.requests[task.id]
            )
            for name, count in budgets.replica_counts(methods, runs, decodings).items()
        ]

    def _run(self, requests: Sequence[SeriesRequest]) -> None:
        seconds = self.deadline - time.monotonic()
        resources = replace(
            self.resources, max_seconds=None if math.isinf(seconds) else max(seconds, 0.01)
        )
        outcome = run_replicas(
            requests,
            self.folder,
            resources,
            quiet=self.quiet,
            notes=self.notes,
        )
        if outcome.progress or not self.stored:
            self.read_folder()
        self.stop_signal = outcome.stop_signal
        if not outcome.finished or outcome.stop_signal:
            raise _StoppedError

    def spend(self, budget: Sequence[tuple[Task, int]]) -> None:
        """Brings each task to what its number of decodings pays for."""
        self._run([self._pilot(task, self.first_method, decodings) for task, decodings in budget])
        requests: list[SeriesRequest] = []
        for task, decodings in budget:
            methods = self.methods_of(task)
            share = 1 if methods == [PLAIN] else budgets.LADDER_PILOT_SHARE
            others = [name for name in methods if name != self.first_method]
            requests += [self._pilot(task, name, share * decodings) for name in others]
            # A pilot runs on one thread. These replicas, which are due anyway, occupy the others.
            requests += self._replicas(task, methods[:1], decodings // 3)
        self._run(requests)
        self._run([r for task, n in budget for r in self._replicas(task, self.methods_of(task), n)])

    def is_finished(self, task: Task, budget: Budget) -> bool:
        """Whether more time would be wasted on it."""
        if not self.replica_cost(task):
            return False
        runs = self.runs_of(task)
        own = runs.get(self.methods_of(task)[0])
        shards = self.resources.shard[1] if self.resources.shard else 1
        if (
            own
            and own.pilot.plan
            and own.stored_count >= budgets.most_replicas(own, runs) // shards
        ):
            return True
        if not budget.stops_when_precise:
            return False
        estimate = estimate_of(self.stored[task.id], DEFAULT_CONFIDENCE)
        is_precise = estimate.mean.high < _PRECISE_ENOUGH * estimate.mean.low
        return is_precise and (estimate.converged or self.method is not None)

    def spend_time(self, budget: Budget) -> None:
        resources, tasks = self.resources, self.study.tasks
        threads = (resources.threads or len(os.sched_getaffinity(0))) * resources.ranks
        # The first round should already have a replica for every thread of every shard.
        scale = 2 * math.ceil(threads * (resources.shard or (0, 1))[1] / len(tasks))
        while tasks:
            costs = [max(self.replica_cost(task) or 0, _FIRST_ROUND_DECODINGS) for task in tasks]
            self.spend([(t, min(scale * c, MAX_TRIALS)) for t, c in zip(tasks, costs, strict=True)])
            tasks = [task for task in tasks if not self.is_finished(task, budget)]
            scale *= _GROWTH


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
    amount = Budget.read(budget)
    with located("--method"):
        name = read_name("auto" if method is None else method, ["auto", *METHODS])
    study = study if cap is None else _with_cap(study, cap)
    for task in study.tasks:
        _check_task(task, name)
    warn_all(study.notes)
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
    only = None if name == "auto" else name
    work = _Estimation(study, folder, resources, only, quiet, deadline, notes)
    finished = True
    try:
        with notes.stopping_on_exceptions():
            if amount.decodings:
                work.spend([(task, amount.decodings) for task in study.tasks])
            else:
                work.spend_time(amount)
    except _StoppedError:
        finished = not work.stop_signal and own_seconds <= limit
    notes.write(FINISHED if finished else STOPPED)
    if is_one_of_many(resources.shard):
        warn(f"the table leaves out the other shards; `qcdfr report` uses all in {folder}")
    rows = report_rows([work.stored[task.id] for task in study.tasks if task.id in work.stored])
    if causes and not work.stop_signal:
        rows = [with_causes(row) for row in rows]
    return rows, Outcome(finished, work.stop_signal)
