"""Explains each recorded failure."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from qcdfr._base.errors import InputError, RunError, located
from qcdfr._base.reading import read_integer
from qcdfr._methods.causes import patterns
from qcdfr._report.rows import Row, identity_of
from qcdfr._runs.launch import trace
from qcdfr._runs.recount import runnable
from qcdfr._runs.resources import Resources
from qcdfr._store.ranges import RECORDED_FAILURES
from qcdfr._store.results import Result
from qcdfr._study.rules import MAX_ITERATIONS
from qcdfr._study.schema import Settings
from qcdfr._study.task import Task

# Decoding goes on past the cap, to see how it would end: twice as long, and at least this much.
_FEWEST_EXTRA_ITERATIONS = 40
# Backflip can rest this long before a flip expires, which is no fixed point.
_LONGEST_PAUSE = 16


def choose_tasks(results: Sequence[Result], wanted: str | None) -> list[Result]:
    """Those with that label, or whose id begins so."""
    if wanted is None:
        return list(results)
    chosen = [each for each in results if each.label == wanted]
    chosen = chosen or [each for each in results if each.stored.id.startswith(wanted.lower())]
    if not chosen:
        known = ", ".join(f"{each.stored.id} ({each.label})" for each in results[:8])
        raise InputError(f"--task: no task has the id or the decoder name {wanted!r}; try {known}")
    return chosen


def instance_of(line: Settings, task: Task) -> Row:
    """A traced instance, as `decode` reads it."""
    key = np.sort(np.reshape(line["key"], (task.code.n0, task.code.d)))
    noise = {"noise": sorted(line["noise"])} if line["noise"] else {}
    return {"h": key.tolist(), "e": sorted(line["error"])} | noise


def _period(digests: list[int]) -> int | None:
    """The shortest period that holds for the last three laps, and for longer than a pause."""
    for period in range(1, len(digests) // 3 + 1):
        span = max(2 * period, _LONGEST_PAUSE + 1)
        if digests[-1] == digests[-1 - period] and (
            digests[-span:] == digests[-span - period : -period]
        ):
            return period
    return None


def _ending(longer: Settings, task: Task) -> Row:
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
    return {"ending": ending, "period": period, "decodes_at": decodes_at}


def _cause(row: Row, task: Task) -> str:
    if row["syndrome_weight"] <= task.instances["syndrome_noise"]:
        return "miscorrection"
    if row["ending"] == "decodes later":
        return "too few iterations"
    if row["residual_weight"] > 2 * max(task.code.t, task.code.d):
        return "divergence"
    if row["nearest_distance"] < row["residual_weight"]:
        return f"near-codeword ({row['nearest_set']})"
    return "absorbing set" if row["absorbing"] else "stall"


def _explain(at_cap: Settings, task: Task, ending: Row) -> Row:
    instance = instance_of(at_cap, task)
    key, residual = np.array(instance["h"]), np.array(at_cap["residual"], int)
    row = {name: at_cap[name] for name in ("iterations", "residual_weight", "syndrome_weight")}
    row |= ending | {"absorbing": patterns.absorbing_set(residual, key, task.code)}
    row |= patterns.nearest_near_codeword(residual, key, task.code)
    row["error_overlap"] = patterns.largest_overlaps(np.array(instance["e"], int), key, task.code)[
        "N"
    ][0]
    row |= patterns.key_multiplicities(key, task.code.r)
    return {"cause": _cause(row, task)} | row | instance


def read_limit(limit: object) -> int:
    with located("--limit"):
        return RECORDED_FAILURES if limit is None else read_integer(limit, 1, RECORDED_FAILURES)


def explain_failures(result: Result, limit: int) -> Iterator[Row]:
    trials = result.ranges.recorded[:limit].tolist()
    if not trials:
        return
    task = runnable(result.stored)
    cap = task.max_iterations + max(task.max_iterations, _FEWEST_EXTRA_ITERATIONS)
    patient = replace(task, decoder=task.decoder | {"max_iterations": min(cap, MAX_ITERATIONS)})
    items = [{"task": 0, "trial": trial} for trial in trials]
    at_caps = trace([task], items, Resources(), instance=True)
    longer_runs = trace([patient], items, Resources(), steps=True)
    for trial, at_cap, longer in zip(trials, at_caps, longer_runs, strict=True):
        if at_cap["residual_weight"] == 0:
            raise RunError(f"trial {trial} of task {task.id} decodes; run `qcdfr verify`")
        identity = identity_of(task.id, result.label, task) | {"trial": trial}
        yield identity | _explain(at_cap, task, _ending(longer, patient))
