"""Goes on with the runs that a results folder records, without their study files."""

import os
import time
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TypeAlias

from qcdfr._base import grid
from qcdfr._base.errors import InputError
from qcdfr._base.files import Folder
from qcdfr._base.installed import shipped_studies
from qcdfr._base.reading import MAX_TRIALS, read_integer
from qcdfr._runs.job import Order
from qcdfr._runs.launch import Outcome
from qcdfr._runs.progress import warn
from qcdfr._runs.recount import runnable
from qcdfr._runs.resources import Resources
from qcdfr._runs.run import read_first_trial, run_orders, run_study, time_limited, window_of
from qcdfr._store.countfile import StoredTask
from qcdfr._store.estimates import estimate_files
from qcdfr._store.folders import count_files, read_folders, read_requests
from qcdfr._store.requests import Request
from qcdfr._store.results import Result, result_of
from qcdfr._store.shards import part_for
from qcdfr._study.plugins import is_plugin
from qcdfr._study.study import StudySource, read_study

# The tasks that one command asked for, each with its request.
RecordedRun: TypeAlias = list[tuple[StoredTask, Request]]


def recorded_runs(tasks: Sequence[StoredTask]) -> list[RecordedRun]:
    """The runs that decide which trials are missing, oldest first."""
    runs: dict[tuple[int, str, int], RecordedRun] = defaultdict(list)
    for stored in tasks:
        for request in stored.pieces.values():
            runs[request.time_ns, request.study, stored.task.seed].append((stored, request))
    return [sorted(runs[key], key=lambda asked: asked[1].position) for key in sorted(runs)]


def _orders(
    run: RecordedRun, resources: Resources, trials: int | None, first_trial: object
) -> list[Order]:
    """The flags apply to a task's piece from `first_trial`, or else to its lowest piece."""
    orders = []
    for stored, request in run:
        windows, rule = request.windows, request.stop
        first = (
            request.first_trial if first_trial is None else read_first_trial(first_trial, 1, None)
        )
        start = window_of(stored.task, first, 1)[0]
        is_stored = first_trial is not None and start in stored.pieces
        if request.first_trial == (start if is_stored else min(stored.pieces)):
            if trials or start != request.first_trial:
                count = trials or grid.size(windows)
                windows = (window_of(stored.task, read_first_trial(first, count, rule), count),)
        elif first_trial is not None:
            continue
        orders.append(Order(runnable(stored, resources), replace(request, windows=windows)))
    return orders


def _run_folder(
    folder: Path, resources: Resources, trials: object, first_trial: object, *, quiet: bool
) -> tuple[list[Result], Outcome]:
    count = None if trials is None else read_integer(trials, 1, MAX_TRIALS, "--trials")
    part = part_for(resources.shard, folder)
    tasks = read_requests(part if count_files(part) else folder)
    if all(stored.is_only_for_estimates for stored in tasks):
        raise InputError(
            f"{folder} holds estimates and no run; `qcdfr status DIR` shows how to go on"
        )
    if any(is_plugin(stored.task.decoder) for stored in tasks):
        tasks = read_folders([part if count_files(part) else folder])  # with the trials to check
    runs = recorded_runs(tasks)
    jobs = list(filter(None, (_orders(run, resources, count, first_trial) for run in runs)))
    if not jobs:
        raise InputError(f"every task in {folder} has left its study; name a study file")
    started = time.monotonic()
    results: dict[str, Result] = {}
    for orders in jobs:
        own, outcome = run_orders(orders, folder, time_limited(resources, started), quiet=quiet)
        # A task that was run in several pieces gets one row for them all.
        results |= {r.stored.id: result_of(r.stored) if r.stored.id in results else r for r in own}
        if outcome.stop_signal or not outcome.finished:
            outcome = replace(outcome, finished=outcome.finished and orders is jobs[-1])
            break
    return list(results.values()), outcome


def _also_names_a_study(folder: str) -> bool:
    return not folder.endswith(os.sep) and (
        Path(f"{Path(folder)}.toml").is_file()
        or folder.lower().removesuffix(".toml") in shipped_studies()
    )


def _results_folder(source: StudySource, out: Folder | None) -> Path | None:
    """A folder is never run into another, so with `out` a study of its name is meant."""
    if isinstance(source, Mapping) or not os.path.isdir(source):  # noqa: PTH112 (never raises)
        return None
    folder, name = Path(source), os.fspath(source)
    if not (count_files(folder) or estimate_files(folder)) or (out and _also_names_a_study(name)):
        return None
    if _also_names_a_study(name):
        warn(f"{name} is taken as a results folder; for the study, write {Path(name)}.toml")
    return folder


def run_study_or_folder(
    study: StudySource,
    resources: Resources,
    *,
    out: Folder | None = None,
    trials: object = None,
    seed: object = None,
    first_trial: object = None,
    quiet: bool = False,
) -> tuple[list[Result], Outcome]:
    folder = _results_folder(study, out)
    if not folder:
        read = read_study(study, trials=trials, seed=seed)
        return run_study(read, resources, out=out, first_trial=first_trial, quiet=quiet)
    if seed is not None:
        raise InputError(f"--seed: the tasks in {folder} keep their seeds; name the study file")
    if out and Path(out).resolve() != folder.resolve():
        raise InputError(
            f"--out: {folder} is extended where it is; to keep it as it is, copy it first"
        )
    return _run_folder(folder, resources, trials, first_trial, quiet=quiet)
