"""Runs the pilots, replicas and plain trials of a study's estimates, within a budget."""

import math
import os
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from pathlib import Path

from qcdfr._base.files import Folder, make_folder
from qcdfr._base.reading import MAX_TRIALS
from qcdfr._methods.rare.allocation import MOST_FAILURES, SUBSET, Allocation, allocate
from qcdfr._methods.rare.budget import Budget, is_precise
from qcdfr._report.estimates import DECISIVE_FAILURES, Estimate, figure_of
from qcdfr._report.evidence import Evidence, evidence_of
from qcdfr._runs.behaviour import with_behaviours
from qcdfr._runs.estimate_notes import EstimateNotes
from qcdfr._runs.estimate_requests import estimate_requests
from qcdfr._runs.estimate_trials import count_for_estimate
from qcdfr._runs.launch import Outcome
from qcdfr._runs.replicas import PilotRequest, ReplicaRequest, run_replicas
from qcdfr._runs.resources import Resources
from qcdfr._stats.bounds import DEFAULT_CONFIDENCE
from qcdfr._store.estimates import StoredEstimates, read_estimates, with_counts
from qcdfr._store.folders import count_files
from qcdfr._store.requests import Request
from qcdfr._store.results import read_results
from qcdfr._store.shards import WHOLE, is_one_of_many, part_for
from qcdfr._study.study import Study
from qcdfr._study.task import Task

# A budget in time is spent in rounds of decodings. They grow quickly until the pilots are done.
_FIRST_ROUND_DECODINGS, _SHORT_ROUND_DECODINGS = 20_000, 2_000_000
_GROWTH_OF_SHORT_ROUNDS, _GROWTH = 4, 1.4
# Shares of a budget in time: for the plain trials of any estimate, and for counting a rate.
_LEAST_PLAIN_TIME, _MOST_COUNTING_TIME = 1 / 400, 1 / 10


class StoppedError(Exception):
    """The time is up, or a signal came. All work so far is stored."""


@dataclass
class Estimation:
    study: Study
    folder: Path
    resources: Resources
    method: str | None
    quiet: bool
    deadline: float = math.inf  # on the monotonic clock
    notes: EstimateNotes | None = None
    stored: dict[str, StoredEstimates] = field(default_factory=dict)  # by task id
    stop_signal: int | None = None
    seconds_per_trial: float | None = None  # on one thread, over the tasks counted last
    rounds: dict[str, int] = field(default_factory=dict)  # by task id, the next round's decodings

    def __post_init__(self) -> None:
        self.study = with_behaviours(self.study, self.folder, self.resources)

    @cached_property
    def requests(self) -> dict[str, Request]:
        stored = read_estimates([part_for(self.resources.shard, make_folder(self.folder))])
        return estimate_requests(self.study, stored)

    def read_folder(self) -> None:
        shard, folder = self.resources.shard, make_folder(self.folder)
        part: Folder = part_for(shard, folder) if is_one_of_many(shard) else folder
        counted = read_results([part]) if count_files(part) else []
        self.stored = {each.id: each for each in with_counts(read_estimates([part]), counted)}

    def evidence(self, task: Task) -> list[Evidence]:
        return evidence_of(self.stored[task.id]) if task.id in self.stored else []

    def figure(self, task: Task) -> Estimate:
        return figure_of(self.evidence(task), DEFAULT_CONFIDENCE)

    def _run(self, stage: Callable[..., Outcome]) -> Outcome:
        seconds = self.deadline - time.monotonic()
        limit = None if math.isinf(seconds) else max(seconds, 0.01)
        outcome = stage(
            folder=self.folder,
            resources=replace(self.resources, max_seconds=limit),
            quiet=self.quiet,
            notes=self.notes,
        )
        if outcome.progress or not self.stored:
            self.read_folder()
        self.stop_signal = outcome.stop_signal
        if not outcome.finished or outcome.stop_signal:
            raise StoppedError
        return outcome

    def replica_requests(self, task: Task, allocation: Allocation) -> list[ReplicaRequest]:
        """The longest first, so that no thread is left with one of them at the end."""
        plans = {each.name: each.pilot.plan for each in self.evidence(task) if each.pilot}
        requests = []
        for name, counts in allocation.replicas.items():
            plan = plans[name]
            assert plan
            for length, count in counts.items():
                longer = {**plan, "length": length, "cost": plan["cost"] * length}
                own = longer if length > 1 else plan
                requests.append(
                    ReplicaRequest(task, name, own, range(count), self.requests[task.id])
                )
        return sorted(requests, key=lambda each: -each.plan["cost"])

    def run_pilots(
        self, tasks: Sequence[Task], allocation_of: Callable[[Task], Allocation]
    ) -> dict[str, Allocation]:
        """What one pilot does not need goes to the others. Returns the allocations, by task id."""
        tried: dict[str, Mapping[str, int]] = {}
        while True:
            allocations = {task.id: allocation_of(task) for task in tasks}
            requests = [
                PilotRequest(task, name, limit, self.requests[task.id])
                for task in tasks
                for name, limit in reversed(allocations[task.id].pilots.items())
                if allocations[task.id].pilots != tried.get(task.id)
            ]
            if not requests:
                return allocations
            tried = {task_id: each.pilots for task_id, each in allocations.items()}
            self._run(partial(run_replicas, requests))

    def _count(self, trials: Sequence[tuple[Task, int]], *, adaptive: bool) -> None:
        report = self._run(
            partial(count_for_estimate, trials, self.study, adaptive=adaptive)
        ).progress
        if report.get("computed"):
            self.seconds_per_trial = report["seconds_worked"] / report["computed"]

    def run_replicas(self, tasks: Sequence[Task], allocations: Mapping[str, Allocation]) -> None:
        requests = [r for task in tasks for r in self.replica_requests(task, allocations[task.id])]
        if requests:
            self._run(partial(run_replicas, requests))

    def _allocation(self, task: Task, decodings: int, *, is_steered: bool) -> Allocation:
        figure = self.figure(task) if is_steered else None
        return allocate(self.evidence(task), decodings, self.method, figure)

    def allocations_for(self, decodings: int, *, is_steered: bool = False) -> dict[str, Allocation]:
        """Runs the pilots that so many decodings for each task pay for."""
        self.read_folder()
        allocation_of = partial(self._allocation, decodings=decodings, is_steered=is_steered)
        return self.run_pilots(self.study.tasks, allocation_of)

    def spend_decodings(self, decodings: int, *, is_steered: bool) -> None:
        tasks = self.study.tasks
        allocations = self.allocations_for(decodings, is_steered=is_steered)
        self._count([(task, allocations[task.id].trials) for task in tasks], adaptive=is_steered)
        self.run_replicas(tasks, allocations)

    # ---- Budgets in time ----

    def _trials_in(self, seconds: float) -> float:
        """For each task, with all threads."""
        threads = (self.resources.threads or len(os.sched_getaffinity(0))) * self.resources.ranks
        return seconds * threads / len(self.study.tasks) / (self.seconds_per_trial or math.inf)

    def _trials_due(self, figure: Estimate, budget: Budget) -> int:
        """Before it stops, an estimate counts a while, and counts the rate if it can afford to."""
        assert budget.seconds
        if self.method or figure.is_counted:
            return 0
        to_count = DECISIVE_FAILURES / figure.mean.value if figure.mean.value else math.inf
        if to_count <= self._trials_in(_MOST_COUNTING_TIME * budget.seconds):
            return math.ceil(1.2 * to_count)
        return math.ceil(self._trials_in(_LEAST_PLAIN_TIME * budget.seconds))

    def _leading(self, figure: Estimate) -> list[Evidence]:
        """What the figure is to come from, unless that is a count."""
        left_out = [part.evidence for part in figure.parts if part.log2_size]
        evidence = (e.evidence for e in figure.methods.values() if e.evidence not in left_out)
        return [each for each in evidence if each.partition or each.name == self.method == SUBSET]

    def _is_finished(self, figure: Estimate, budget: Budget) -> bool:
        """Whether more time would be wasted on pilots and replicas."""
        goal = self.study.stop.relative_error if self.study.stop else None
        if not budget.stops_when_precise:
            return figure.is_counted and figure.effective_replicas >= MOST_FAILURES
        leading = self._leading(figure)
        if leading and not figure.mean.value:
            return all(each.is_pilot_finished and not each.pilot_rate for each in leading)
        return is_precise(figure.mean, goal) and (figure.converged or self.method is not None)

    def _next_round(self, decodings: float, figure: Estimate) -> float:
        if not (leading := self._leading(figure)):
            return 2 * decodings
        has_pilots = all(each.is_pilot_finished for each in leading)
        if not (figure.converged or (has_pilots and figure.mean.value)):
            return (
                _GROWTH_OF_SHORT_ROUNDS if decodings < _SHORT_ROUND_DECODINGS else 2
            ) * decodings
        return _GROWTH * max(decodings, figure.decodings)

    def spend_round(self, tasks: Sequence[Task]) -> dict[str, Estimate]:
        """Gives these tasks more work where their figures need it, and returns the new figures."""
        shards = (self.resources.shard or WHOLE)[1]

        def allocation_of(task: Task) -> Allocation:
            decodings = self.rounds.setdefault(task.id, _FIRST_ROUND_DECODINGS * shards)
            # A shard sees only some of the results, so those must not steer what all shards do.
            return self._allocation(task, decodings, is_steered=shards == 1)

        allocations = self.run_pilots(tasks, allocation_of)
        self._count([(task, allocations[task.id].trials) for task in tasks], adaptive=True)
        self.run_replicas(tasks, allocations)
        figures = {task.id: self.figure(task) for task in tasks}
        for task_id, figure in figures.items():
            decodings = self.rounds[task_id]
            grown = self._next_round(decodings, figure) if shards == 1 else 2 * decodings
            self.rounds[task_id] = min(math.ceil(grown), MAX_TRIALS)
        return figures

    def spend_time(self, budget: Budget) -> None:
        self.read_folder()
        tasks = self.study.tasks
        while tasks:
            figures = self.spend_round(tasks)
            done = [task for task in tasks if self._is_finished(figures[task.id], budget)]
            due = [(task, n) for task in done if (n := self._trials_due(figures[task.id], budget))]
            if due and (self.resources.shard or WHOLE) == WHOLE:
                self._count(due, adaptive=True)
                figures |= {task.id: self.figure(task) for task, _ in due}
            tasks = [task for task in tasks if not self._is_finished(figures[task.id], budget)]
