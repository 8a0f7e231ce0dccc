"""Audits stored estimates: the files, a sample of their replicas, and their kept failures."""

import tempfile
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np

from qcdfr._base.files import Folder
from qcdfr._methods.verify_failures import still_failing
from qcdfr._runs.recount import runnable
from qcdfr._runs.replicas import PilotRequest, ReplicaRequest, Request, run_replicas
from qcdfr._runs.resources import Resources, installation_info, installed_samplers
from qcdfr._store.estimates import Replica, Series, StoredEstimates, read_estimates
from qcdfr._study.task import Task

_SHARE_FOR_REPLICAS = 0.7
# The stored times may come from a much faster machine.
_OVERRUN_FACTOR, _START_UP_SECONDS = 3, 10


@dataclass
class EstimateAudit:
    """What was checked of one task, and what was wrong. Pilots count as replicas."""

    stored: StoredEstimates
    task: Task
    replicas: list[tuple[Series, Replica]]
    recomputed: int = 0
    too_long: int = 0  # replicas that alone would take more than the time allowed
    replayed: int = 0
    problems: list[str] = field(default_factory=list)

    @property
    def kept_failures(self) -> int:
        return sum(len(replica.result.get("failures", ())) for _, replica in self.replicas)

    @property
    def of_other_revisions(self) -> int:
        return sum(not _is_installed(series) for series, _ in self.replicas)


def _is_installed(series: Series) -> bool:
    return installed_samplers().get(series.method) == series.revision


def _name(series: Series, replica: Replica) -> str:
    return f"{series.method} {f'replica {replica.index}' if series.plan else 'pilot'}"


def _sample(
    audit: EstimateAudit, seconds: float, threads: int, random: np.random.Generator
) -> list[tuple[Series, Replica]]:
    """One replica runs on one thread, so it must fit the time alone."""
    installed = [(series, replica) for series, replica in audit.replicas if _is_installed(series)]
    audit.too_long = sum(replica.seconds > seconds for _, replica in installed)
    affordable, chosen = seconds * threads, []
    for at in random.permutation(len(installed)):
        series, replica = installed[at]
        if replica.seconds <= min(seconds, affordable):
            affordable -= replica.seconds
            chosen.append((series, replica))
    return chosen


def _request(task: Task, series: Series, replica: Replica) -> Request:
    if series.plan is None:
        return PilotRequest(task, series.method, replica.decodings - replica.gave_up)
    return ReplicaRequest(task, series.method, series.plan, range(replica.index, replica.index + 1))


def _recompute(
    audit: EstimateAudit, chosen: Sequence[tuple[Series, Replica]], resources: Resources
) -> None:
    if not chosen:
        return
    with tempfile.TemporaryDirectory(prefix="qcdfr-") as folder:
        requests = [_request(audit.task, series, replica) for series, replica in chosen]
        if run_replicas(requests, Path(folder), resources, quiet=True).stop_signal:
            raise KeyboardInterrupt
        fresh = {
            (series.key, replica.index): replica.result
            for stored in read_estimates([folder])
            for series in stored.series
            for replica in series.replicas
        }
    for series, replica in chosen:
        if result := fresh.get((series.key, replica.index)):
            audit.recomputed += 1
            if result != replica.result:
                audit.problems.append(f"{_name(series, replica)} gives another result than stored")


def _replay_failures(
    audit: EstimateAudit, seconds: float, resources: Resources, random: np.random.Generator
) -> None:
    kept = [
        (_name(series, replica), instance)
        for series, replica in audit.replicas
        for instance in replica.result.get("failures", ())
    ]
    kept = [kept[at] for at in random.permutation(len(kept))]
    answers = still_failing(audit.task, [instance for _, instance in kept], seconds, resources)
    for (name, _), fails in zip(kept, answers, strict=False):
        audit.replayed += 1
        if not fails:
            audit.problems.append(f"{name} keeps a failure that decodes")


def verify_estimates(
    folders: Sequence[Folder], resources: Resources, seconds: float, seed: int
) -> list[EstimateAudit]:
    """Checks as much as about `seconds` allow, and at least one kept failure of each task."""
    audits = [
        EstimateAudit(
            stored, runnable(stored, resources), [(s, r) for s in stored.series for r in s.replicas]
        )
        for stored in read_estimates(folders)
    ]
    random = np.random.default_rng(seed)
    threads = resources.threads or installation_info()["cpus"]
    for audit in audits:
        share = seconds / len(audits)
        limited = replace(resources, max_seconds=_OVERRUN_FACTOR * share + _START_UP_SECONDS)
        _recompute(audit, _sample(audit, _SHARE_FOR_REPLICAS * share, threads, random), limited)
        _replay_failures(audit, (1 - _SHARE_FOR_REPLICAS) * share, resources, random)
    return audits
