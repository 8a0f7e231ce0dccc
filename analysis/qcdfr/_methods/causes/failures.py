"""Explains each recorded failure."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import TypeAlias

import numpy as np

from qcdfr._base.errors import InputError, RunError
from qcdfr._base.reading import MAX_TRIALS, read_integer
from qcdfr._base.records import Record
from qcdfr._methods.causes import patterns
from qcdfr._methods.pairs import FailingTrials
from qcdfr._report.kept_failures import kept_failures
from qcdfr._report.records import Origin, Subject
from qcdfr._report.rows import read_origins
from qcdfr._report.selection import Where, select
from qcdfr._runs.launch import trace
from qcdfr._runs.progress import warn
from qcdfr._runs.recount import runnable
from qcdfr._runs.resources import Resources
from qcdfr._store.countfile import StoredTask
from qcdfr._store.estimates import StoredEstimates
from qcdfr._store.results import Result
from qcdfr._study.rules import MAX_ITERATIONS
from qcdfr._study.schema import Settings
from qcdfr._study.task import Task

# Decoding goes on past the cap, to see how it would end: twice as long, and at least this much.
_FEWEST_EXTRA_ITERATIONS = 40
# Backflip can change nothing for this many iterations until a flip expires. That is no fixed point.
_LONGEST_PAUSE = 16
# A residual lies inside a near-codeword if so many of its positions do, and such a share of them.
# Two or three positions often do by chance.
_FEWEST_INSIDE, _LEAST_SHARE_INSIDE = 4, 3 / 4

FailureSource: TypeAlias = Result | StoredEstimates


@dataclass(frozen=True)
class Instance(Record):
    """The supports of a key's blocks and of an error, as `qcdfr decode` reads them."""

    h: list[list[int]]
    e: list[int]
    noise: list[int] | None = None

    @classmethod
    def traced(cls, line: Settings, task: Task) -> "Instance":
        key = np.sort(np.reshape(line["key"], (task.code.n0, task.code.d)))
        return cls(key.tolist(), sorted(line["error"]), sorted(line["noise"]) or None)


@dataclass(frozen=True)
class Failure(Record):
    subject: Subject
    trial: int
    cause: str
    iterations: int
    residual_weight: int
    syndrome_weight: int
    ending: str  # what happens if decoding goes on past the cap
    period: int | None
    decodes_at: int | None
    absorbing: list[int] | None
    nearest_set: str
    nearest_overlap: int
    nearest_distance: int
    error_overlap: int
    largest_mu: int
    largest_nu: int
    largest_fourier: float
    instance: Instance
    share_of_estimate: float | None = None  # only a failure that an estimate found has one


def stored_of(source: FailureSource) -> StoredTask | StoredEstimates:
    return source.stored if isinstance(source, Result) else source


def choose_tasks(
    folders: Sequence[Origin], wanted: str | None, where: Where
) -> list[FailureSource]:
    """The folders' tasks that have the label `wanted`, or whose id begins with it."""
    found = select(folders, where=where) if where else read_origins(folders)
    sources = [each.source for each in found]
    own = [each for each in sources if isinstance(each, FailureSource)]
    results = list({id(stored_of(each)): each for each in own}.values())  # not once for each cap
    if not results:
        raise InputError("imported counts hold no keys or errors; name a folder that qcdfr filled")
    if wanted is None:
        return list(results)
    chosen = [each for each in results if each.label == wanted]
    chosen = chosen or [each for each in results if stored_of(each).id.startswith(wanted.lower())]
    if not chosen:
        known = ", ".join(f"{stored_of(each).id} ({each.label})" for each in results[:8])
        raise InputError(f"--task: no task has the id or the decoder name {wanted!r}; try {known}")
    return chosen


def _period(digests: list[int]) -> int | None:
    """The shortest period that holds for the last three cycles, and for longer than a pause."""
    for period in range(1, len(digests) // 3 + 1):
        span = max(2 * period, _LONGEST_PAUSE + 1)
        if digests[-1] == digests[-1 - period] and (
            digests[-span:] == digests[-span - period : -period]
        ):
            return period
    return None


def _ending(longer: Settings, task: Task) -> tuple[str, int | None, int | None]:
    period, decodes_at = None, None
    if longer["residual_weight"] == 0:
        ending, decodes_at = "decodes later", longer["iterations"]
    elif longer["syndrome_weight"] <= task.instances["syndrome_noise"]:
        ending = "wrong word"
    elif longer["iterations"] < task.max_iterations:
        ending = "gave up"
    else:
        period = _period([step["digest"] for step in longer["steps"]])
        ending = "unsettled" if not period else "fixed point" if period == 1 else "cycle"
    return ending, period, decodes_at


def _lies_inside_a_near_codeword(row: Failure) -> bool:
    needed = max(_FEWEST_INSIDE, _LEAST_SHARE_INSIDE * row.residual_weight)
    return row.nearest_set == "N" and row.nearest_overlap >= needed


def _cause(row: Failure, task: Task, *, is_gathered: bool) -> str:
    if row.syndrome_weight <= task.instances["syndrome_noise"]:
        return "miscorrection"
    if is_gathered:
        return "gathered"
    if row.ending == "decodes later":
        return "too few iterations"
    if row.residual_weight > 2 * max(task.code.t, task.code.d):
        return "divergence"
    if row.nearest_distance < row.residual_weight or _lies_inside_a_near_codeword(row):
        return f"near-codeword ({row.nearest_set})"
    return "absorbing set" if row.absorbing else "stall"


def _explain(
    subject: Subject, trial: int, task: Task, at_cap: Settings, longer: Settings
) -> Failure:
    instance, code = Instance.traced(at_cap, task), task.code
    key, residual = np.array(instance.h), np.array(at_cap["residual"], int)
    ending, period, decodes_at = _ending(longer, task)
    nearest_set, overlap, distance = patterns.nearest_near_codeword(residual, key, code)
    largest_mu, largest_nu = patterns.key_multiplicities(key, code.r)
    error = np.array(instance.e, int)
    largest_fourier, is_gathered = patterns.largest_coefficient(key, error, code)
    failure = Failure(
        subject=subject,
        trial=trial,
        cause="",
        iterations=at_cap["iterations"],
        residual_weight=at_cap["residual_weight"],
        syndrome_weight=at_cap["syndrome_weight"],
        ending=ending,
        period=period,
        decodes_at=decodes_at,
        absorbing=patterns.absorbing_set(residual, key, code),
        nearest_set=nearest_set,
        nearest_overlap=overlap,
        nearest_distance=distance,
        error_overlap=patterns.largest_overlaps(error, key, code)["N"][0],
        largest_mu=largest_mu,
        largest_nu=largest_nu,
        largest_fourier=largest_fourier,
        instance=instance,
    )
    return replace(failure, cause=_cause(failure, task, is_gathered=is_gathered))


def read_limit(limit: object) -> int | None:
    return None if limit is None else read_integer(limit, 1, MAX_TRIALS, "--limit")


def failing_trials(result: Result, limit: int | None, resources: Resources) -> list[int]:
    """The lowest `limit`, or else the recorded ones. Those past the record are found again."""
    ranges = result.ranges
    total, recorded = int(ranges.failures.sum()), len(ranges.recorded)
    if limit is None:
        if recorded < total:
            warn(
                f"task {result.stored.id}: these are the first {recorded:,} of its {total:,} "
                "failures; a larger --limit finds the others by running their trials again"
            )
        return list(ranges.recorded.tolist())
    if min(limit, total) <= recorded:
        return list(ranges.recorded[:limit].tolist())
    enough = ranges.spans[: np.searchsorted(np.cumsum(ranges.failures), limit) + 1]
    finder = FailingTrials(result, result.task.max_iterations, resources, "find more failures")
    return list(finder.within(enough)[:limit].tolist())


@dataclass(frozen=True)
class FailingItems:
    """An item is a trial's index, and for an instance that an estimate found, that instance."""

    stored: StoredTask | StoredEstimates
    label: str
    items: Sequence[Settings]


def _with_more_iterations(task: Task) -> Task:
    cap = task.max_iterations + max(task.max_iterations, _FEWEST_EXTRA_ITERATIONS)
    return replace(task, decoder=task.decoder | {"max_iterations": min(cap, MAX_ITERATIONS)})


def explain_items(groups: Sequence[FailingItems], resources: Resources) -> Iterator[Failure]:
    """In the order of the groups and their items."""
    if not (groups := [group for group in groups if group.items]):
        return
    tasks = [runnable(group.stored, resources) for group in groups]
    extended = list(map(_with_more_iterations, tasks))
    items = [item | {"task": at} for at, group in enumerate(groups) for item in group.items]
    at_caps = trace(tasks, items, resources, instance=True)
    longer_runs = trace(extended, items, resources, steps=True)
    for item, at_cap, longer in zip(items, at_caps, longer_runs, strict=True):
        at, trial = item["task"], item["trial"]
        if at_cap["residual_weight"] == 0:
            raise RunError(f"trial {trial} of task {tasks[at].id} decodes; run `qcdfr verify`")
        yield _explain(Subject.of(tasks[at], groups[at].label), trial, extended[at], at_cap, longer)


def explain_failures(
    source: FailureSource, limit: int | None, *, run_code: bool = False
) -> Iterator[Failure]:
    resources = Resources.read(run_code=run_code)
    if isinstance(source, Result):
        items = [{"trial": trial} for trial in failing_trials(source, limit, resources)]
        yield from explain_items([FailingItems(source.stored, source.label, items)], resources)
        return
    kept = kept_failures(source)[:limit]
    items = [each.item for each in kept]
    failures = explain_items([FailingItems(source, source.label, items)], resources)
    for failure, each in zip(failures, kept, strict=True):
        yield replace(failure, share_of_estimate=each.share)
