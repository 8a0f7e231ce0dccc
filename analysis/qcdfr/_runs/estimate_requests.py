"""Keeps the requests of an estimate, which say what its tasks are called and which are current."""

import hashlib
import json
import time
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from qcdfr._store.estimates import (
    SUBFOLDER,
    StoredEstimates,
    check_same_tables,
    describe,
    write_estimates,
)
from qcdfr._store.requests import Request, requests_of
from qcdfr._store.shards import REQUEST_PREFIX
from qcdfr._study.study import Study
from qcdfr._study.task import Task, digest_of_tables


def _without_cap(task: Task) -> str:
    return replace(task, decoder=task.decoder | {"max_iterations": 1}).id


def estimate_requests(study: Study, stored: Sequence[StoredEstimates]) -> dict[str, Request]:
    """By task id. An estimate at another cap is one of the same study, since --cap makes those."""
    others = [each for each in stored if each.id not in study.labels]
    held = {_without_cap(task) for task in study.tasks} if others else set()
    left = [each for each in others if _without_cap(each.task) not in held]
    return requests_of(study, [(each.id, each.task, each.request) for each in left])


def as_requested(task: Task, request: Request, stored: StoredEstimates | None) -> StoredEstimates:
    """The task under this request, with the series that are stored for it."""
    digest, now_ns = digest_of_tables(task.tables), time.time_ns()
    if stored:
        check_same_tables(stored, digest, "this installation")
        # This request must be the latest, even if another machine's clock ran ahead.
        now_ns = max(now_ns, stored.request.time_ns + 1)
    return StoredEstimates(
        id=task.id,
        task=task,
        tables_digest=digest,
        request=replace(request, time_ns=now_ns),
        series=stored.series if stored else (),
    )


def undated(entry: StoredEstimates) -> StoredEstimates:
    return replace(entry, request=replace(entry.request, time_ns=0))


def has_new_request(
    entries: Sequence[StoredEstimates], stored: Mapping[str, StoredEstimates]
) -> bool:
    def is_stored(entry: StoredEstimates) -> bool:
        known = stored.get(entry.id)
        return bool(known and known.current and undated(known).request == undated(entry).request)

    return not all(map(is_stored, entries))


def share_requests(
    entries: Sequence[StoredEstimates], stored: Mapping[str, StoredEstimates], folder: Path
) -> None:
    """Stores the requests and the settled pilots in a file that all shards read.

    Shards that have the same to say choose the same name, so such files stay few.
    """
    shared = []
    for entry in entries:
        series = stored[entry.id].series if entry.id in stored else ()
        pilots = [s for s in series if not s.plan and any(not each.gave_up for each in s.replicas)]
        shared.append(replace(entry, series=tuple(pilots)))
    content = json.dumps(describe([undated(entry) for entry in shared]), sort_keys=True)
    name = f"{REQUEST_PREFIX}{hashlib.sha256(content.encode()).hexdigest()[:16]}.h5"
    if has_new_request(entries, stored) or not (folder / SUBFOLDER / name).exists():
        write_estimates(folder, shared, name)
