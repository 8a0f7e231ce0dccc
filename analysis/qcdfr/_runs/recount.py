"""Computes given trials of stored tasks afresh."""

import tempfile
from collections.abc import Sequence
from pathlib import Path

from qcdfr._base.errors import InputError
from qcdfr._base.grid import Span
from qcdfr._runs.behaviour import checked_behaviours, has_evidence
from qcdfr._runs.job import Order
from qcdfr._runs.launch import count
from qcdfr._runs.resources import Resources
from qcdfr._store.countfile import StoredTask
from qcdfr._store.estimates import StoredEstimates
from qcdfr._store.folders import read_folders
from qcdfr._store.requests import Request
from qcdfr._study.plugins import is_plugin
from qcdfr._study.study import reread_task
from qcdfr._study.task import Task, digest_of_tables


def runnable(stored: StoredTask | StoredEstimates, resources: Resources) -> Task:
    """The task, if this installation computes for it what the stored one did.

    Every stored task passes through here on its way to the runner, so its code cannot run unasked.
    """
    where = f"{stored.files[0]}: task {stored.id}"
    try:
        task = reread_task(stored.task)
    except InputError as error:
        raise InputError(f"{where} cannot be run by this version of qcdfr: {error}") from None
    if task.id != stored.id:
        raise InputError(
            f"{where} does not match its settings: the file was edited, "
            "or comes from another revision of the decoder"
        )
    if digest_of_tables(task.tables) != stored.tables_digest:
        raise InputError(f"{where} has other threshold tables than this installation computes")
    if is_plugin(task.decoder) and not resources.run_code:
        raise InputError(
            f"{where} holds the code of its own decoder, and this would run that code with your "
            "rights. `qcdfr report DIR --format code` shows it; if you trust it, add --run-code"
        )
    if is_plugin(task.decoder) and has_evidence(stored):
        checked_behaviours([(stored.request.label, task)], {task.id: [stored]}, resources)
    return task


def recount(
    wanted: Sequence[tuple[Task, Sequence[Span]]], resources: Resources
) -> dict[str, StoredTask]:
    """By task id. It holds less than was wanted only if the resources' time ran out."""
    with tempfile.TemporaryDirectory(prefix="qcdfr-") as folder:
        orders = [Order(task, Request(windows=tuple(windows))) for task, windows in wanted]
        if count(orders, Path(folder), resources).stop_signal:
            raise KeyboardInterrupt
        return {stored.id: stored for stored in read_folders([folder])}
