"""Checks the pilots and replicas of stored estimates."""

import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import TypeAlias

from qcdfr._base.files import Folder
from qcdfr._methods.verify.audit import REPLICAS, Audit, Piece, StoredFailure
from qcdfr._runs.recount import runnable
from qcdfr._runs.replicas import PilotRequest, ReplicaRequest, SeriesRequest, run_replicas
from qcdfr._runs.resources import Resources, installed_samplers
from qcdfr._store.estimates import Replica, Series, StoredEstimates, read_estimates
from qcdfr._study.task import Task

InSeries: TypeAlias = tuple[Series, Replica]


def _name(series: Series, replica: Replica) -> str:
    return f"{series.method} {f'replica {replica.index}' if series.plan else 'pilot'}"


def _audit(stored: StoredEstimates, resources: Resources) -> Audit[InSeries]:
    replicas = [(series, replica) for series in stored.series for replica in series.replicas]
    pieces = [
        Piece(content=(series, replica), seconds=replica.seconds, is_pilot=not series.plan)
        for series, replica in replicas
        if installed_samplers().get(series.method) == series.revision
    ]
    return Audit(
        stored=stored,
        task=runnable(stored, resources),
        unit=REPLICAS,
        pieces=pieces,
        failures=[
            StoredFailure(instance, f"{_name(series, replica)} keeps a failure that decodes")
            for series, replica in replicas
            for instance in replica.result.get("failures", ())
        ],
        of_other_revisions=len(replicas) - len(pieces),
    )


def audits_of_estimates(folders: Sequence[Folder], resources: Resources) -> list[Audit[InSeries]]:
    return [_audit(stored, resources) for stored in read_estimates(folders)]


def _request(task: Task, series: Series, replica: Replica) -> SeriesRequest:
    if series.plan is None:
        return PilotRequest(task, series.method, replica.decodings - replica.gave_up)
    return ReplicaRequest(task, series.method, series.plan, range(replica.index, replica.index + 1))


def recompute_replicas(audits: Sequence[Audit[InSeries]], resources: Resources) -> None:
    """Those that the resources' time limit cuts short stay unchecked."""
    requests = [_request(each.task, *piece.content) for each in audits for piece in each.sample]
    with tempfile.TemporaryDirectory(prefix="qcdfr-") as folder:
        if run_replicas(requests, Path(folder), resources, quiet=True).stop_signal:
            raise KeyboardInterrupt
        fresh = {
            (stored.id, series.key, replica.index): replica.result
            for stored in read_estimates([folder])
            for series in stored.series
            for replica in series.replicas
        }
    for audit in audits:
        for piece in audit.sample:
            series, replica = piece.content
            if result := fresh.get((audit.task.id, series.key, replica.index)):
                audit.recomputed.append(piece)
                if result != replica.result:
                    name = _name(series, replica)
                    audit.problems.append(f"{name} gives another result than stored")
