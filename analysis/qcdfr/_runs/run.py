"""Runs a study."""

import time
from dataclasses import replace
from pathlib import Path

from qcdfr._base.errors import InputError
from qcdfr._base.files import Folder
from qcdfr._base.reading import MAX_TRIALS, read_integer
from qcdfr._runs.job import Order, make_order
from qcdfr._runs.launch import Outcome, count
from qcdfr._runs.progress import warn, warn_all
from qcdfr._runs.resources import Resources
from qcdfr._store.countfile import StoredTask
from qcdfr._store.folders import count_files, read_folders
from qcdfr._store.results import Result, result_for, result_of
from qcdfr._store.withdrawals import withdrawal
from qcdfr._study.study import Study

_MOST_PASSES = 5
_SHORTEST_PASS_SECONDS = 0.1


def orders_for(study: Study, first_trial: object = None) -> list[Order]:
    if study.trials is None:
        raise InputError(f"{study.name}: 'trials' is missing; add trials = 1e6, or give --trials")
    first = read_integer(
        first_trial or 0,
        0,
        MAX_TRIALS - study.trials,
        "--first-trial",
        high_is="2^62 less the trials",
    )
    if first and study.stop:
        raise InputError("[stop] needs all trials from 0, so it cannot go with --first-trial")
    return [
        make_order(
            task,
            # A key's trials are counted together, so a run starts where its first key does.
            [(first - first % task.trials_per_key, first + study.trials)],
            study=study.name,
            label=study.labels[task.id],
            position=position,
            stop=study.stop,
        )
        for position, task in enumerate(study.tasks)
    ]


def _stored_tasks(folder: Path) -> list[StoredTask]:
    return read_folders([folder]) if folder.is_dir() and count_files(folder) else []


def with_withdrawals(orders: list[Order], study: Study, folder: Path) -> list[Order]:
    """Makes the first request name the folder's tasks that have left the study."""
    others = [each for each in _stored_tasks(folder) if each.id not in study.labels]
    asked = [(each.id, each.task, request) for each in others for request in each.requests]
    return [replace(orders[0], request=orders[0].request | withdrawal(study, asked)), *orders[1:]]


def stored_results(orders: list[Order], folder: Path) -> dict[str, Result]:
    """By task id: what the folder holds of exactly the trials ordered."""
    stored = {each.id: each for each in _stored_tasks(folder)}
    return {
        order.task.id: result_for(order.request, stored[order.task.id])
        for order in orders
        if order.task.id in stored
    }


def run_study(
    study: Study,
    resources: Resources,
    *,
    out: Folder | None = None,
    first_trial: object = None,
    quiet: bool = False,
) -> tuple[list[Result], Outcome]:
    orders = orders_for(study, first_trial)
    if study.stop and resources.shard and resources.shard[1] > 1:
        raise InputError("[stop] needs all trials in order, so it cannot go with --shard")
    warn_all(study.notes)
    folder = Path(out or study.default_folder)
    orders = with_withdrawals(orders, study, folder)
    started = time.monotonic()
    limit, is_whole = resources.max_seconds, not resources.shard or resources.shard[1] == 1
    # Another run in the folder may have extended a stored range that this one built on. The two
    # then overlap in part, and what only the shorter holds must be computed again.
    for _ in range(_MOST_PASSES):
        outcome = count(orders, folder, resources, quiet=quiet)
        results = list(stored_results(orders, folder).values())
        if not (outcome.finished and is_whole and any(each.missing_trials for each in results)):
            break
        outcome.finished = False
        if outcome.stop_signal:
            break
        if limit:
            left = limit - (time.monotonic() - started)
            resources = replace(resources, max_seconds=max(left, _SHORTEST_PASS_SECONDS))
    if not quiet and any(result_of(r.stored).ranges.trials > r.ranges.trials for r in results):
        warn(f"{folder} holds more trials than this run asked for; `qcdfr report` counts them all")
    return results, outcome
