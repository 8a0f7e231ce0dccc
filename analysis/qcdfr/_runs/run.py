"""Runs a study."""

import time
from dataclasses import replace
from pathlib import Path

from qcdfr._base.errors import InputError
from qcdfr._base.files import Folder
from qcdfr._base.grid import Span
from qcdfr._base.reading import MAX_TRIALS, read_integer
from qcdfr._runs.behaviour import with_behaviours
from qcdfr._runs.job import Order
from qcdfr._runs.launch import Outcome, count
from qcdfr._runs.progress import warn, warn_all
from qcdfr._runs.resources import Resources
from qcdfr._store.folders import count_files, read_folders, read_requests
from qcdfr._store.requests import requests_of
from qcdfr._store.results import Result, result_for, result_of
from qcdfr._store.shards import WHOLE, Shard, is_one_of_many, only_files_of, part_for
from qcdfr._study.stop import StopRule
from qcdfr._study.study import Study
from qcdfr._study.task import Task

_MOST_PASSES = 5
_SHORTEST_PASS_SECONDS = 0.1


def read_first_trial(value: object, trials: int, stop: StopRule | None) -> int:
    first = read_integer(
        value or 0, 0, MAX_TRIALS - trials, "--first-trial", high_is="2^62 less the trials"
    )
    if first and stop:
        raise InputError("[stop] needs all trials from 0, so it cannot go with --first-trial")
    return first


def window_of(task: Task, first: int, trials: int) -> Span:
    """A key's trials are counted together, so a run starts where its first key does."""
    return first - first % task.trials_per_key, first + trials


def orders_for(
    study: Study, first_trial: object = None, folder: Folder | None = None
) -> list[Order]:
    """The first withdraws the folder's tasks that have left the study."""
    if study.trials is None:
        raise InputError(f"{study.name}: 'trials' is missing; add trials = 1e6, or give --trials")
    first = read_first_trial(first_trial, study.trials, study.stop)
    stored = read_requests(folder) if folder and Path(folder).is_dir() else []
    others = [each for each in stored if each.id not in study.labels]
    requests = requests_of(
        study, [(each.id, each.task, request) for each in others for request in each.run_requests]
    )
    orders = []
    for task in study.tasks:
        windows = (window_of(task, first, study.trials),)
        orders.append(Order(task, replace(requests[task.id], windows=windows, stop=study.stop)))
    return orders


def stored_results(orders: list[Order], folder: Folder) -> dict[str, Result]:
    """By task id: what the folder holds of exactly the trials ordered."""
    tasks = read_folders([folder]) if Path(folder).is_dir() and count_files(folder) else []
    stored = {each.id: each for each in tasks}
    return {
        order.task.id: result_for(order.request, stored[order.task.id])
        for order in orders
        if order.task.id in stored
    }


def time_limited(resources: Resources, started: float) -> Resources:
    """With what is left of their time limit, which began at `started` on the monotonic clock."""
    if not resources.max_seconds:
        return resources
    left = resources.max_seconds - (time.monotonic() - started)
    return replace(resources, max_seconds=max(left, _SHORTEST_PASS_SECONDS))


def _results_of_shard(orders: list[Order], folder: Path, shard: Shard) -> list[Result]:
    if not is_one_of_many(shard):
        return list(stored_results(orders, folder).values())
    warn(f"the table counts only this shard's files; `qcdfr report` counts all in {folder}")
    return list(stored_results(orders, only_files_of(shard, folder)).values())


def run_orders(
    orders: list[Order], folder: Path, resources: Resources, *, quiet: bool
) -> tuple[list[Result], Outcome]:
    started, shard, own = time.monotonic(), resources.shard or WHOLE, resources
    # Another run in the folder may have extended a stored range that this one built on. The two
    # then overlap in part, and what only the shorter holds must be computed again.
    for _ in range(_MOST_PASSES):
        outcome = count(orders, folder, own, quiet=quiet)
        results = _results_of_shard(orders, folder, shard)
        if not (outcome.finished and shard == WHOLE and any(r.missing_trials for r in results)):
            break
        outcome.finished = False
        if outcome.stop_signal:
            break
        own = time_limited(resources, started)
    if not quiet and any(result_of(r.stored).ranges.trials > r.ranges.trials for r in results):
        warn(f"{folder} holds more trials than this run asked for; `qcdfr report` counts them all")
    return results, outcome


def run_study(
    study: Study,
    resources: Resources,
    *,
    out: Folder | None = None,
    first_trial: object = None,
    quiet: bool = False,
) -> tuple[list[Result], Outcome]:
    folder = Path(out or study.default_folder)
    study = with_behaviours(study, folder, resources)
    orders = orders_for(study, first_trial, part_for(resources.shard, folder))
    warn_all(study.notes)
    return run_orders(orders, folder, resources, quiet=quiet)
