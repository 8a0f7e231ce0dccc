"""Makes sure that a user's decoder still does what it did for the results that are stored.

A task's id covers the decoder's code, but no list could cover all else that may change it, such as
data files, packages and compiler flags. A *behaviour* says how it decodes the first few trials.
"""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TypeAlias

import numpy as np

from qcdfr._base.errors import InputError, RunError
from qcdfr._runs.launch import trace
from qcdfr._runs.resources import Resources
from qcdfr._store.countfile import StoredTask
from qcdfr._store.estimates import StoredEstimates, read_estimates
from qcdfr._store.folders import count_files, read_folders
from qcdfr._store.shards import part_for
from qcdfr._study.plugins import is_plugin
from qcdfr._study.schema import Settings
from qcdfr._study.study import Study
from qcdfr._study.task import Task

Stored: TypeAlias = StoredTask | StoredEstimates

# A behaviour begins with four hexadecimal digits for each, which drivers/trial/recheck.c reads too.
_TRIALS = 16
_MOST_FAILURES, _MOST_FIRST_TRIALS = 32, 128


@dataclass(frozen=True)
class _Known:
    item: Settings  # as `trace` takes it
    fails: bool
    file: Path


def _recorded_behaviour(stored: Stored) -> str:
    requests = stored.requests if isinstance(stored, StoredTask) else [stored.request]
    return max(request.behaviour for request in requests)


def _known_outcomes(stored: Stored) -> list[_Known]:
    """A change that is too slight for the first trials is likeliest to show in the failures."""
    file = stored.files[0]
    if isinstance(stored, StoredEstimates):
        kept = [each for replica in stored.all_replicas for each in replica.result["failures"]]
        return [_Known(each, fails=True, file=file) for each in kept[:_MOST_FAILURES]]
    ranges = stored.ranges
    trials = set(ranges.recorded[:_MOST_FAILURES].tolist())
    if ranges.trials and not _recorded_behaviour(stored):
        trials.update(range(*min(ranges.spans))[:_MOST_FIRST_TRIALS])
    return [_Known({"trial": i}, bool(np.isin(i, ranges.recorded)), file) for i in sorted(trials)]


def _telling_items(task: Task) -> list[Settings]:
    """A black box that succeeds shows nothing else, so it also gets a key on which it fails."""
    items: list[Settings] = [{"trial": trial} for trial in range(_TRIALS)]
    if task.decoder["kind"] != "black-box":
        return items
    code, noise = task.code, list(range(task.instances["syndrome_noise"]))
    key = [*range(code.d)] * code.n0
    errors = ([(i * code.n // code.t + n) % code.n for i in range(code.t)] for n in range(2))
    return items + [{"trial": 0, "key": key, "error": each, "noise": noise} for each in errors]


def _changed(task: Task, label: str, file: Path) -> InputError:
    return InputError(
        f"decoder {label!r} (task {task.id}) no longer decodes as it did for {file}. Something "
        "besides its code has changed, such as a data file, a package or a compiler flag, or it is "
        "not deterministic. Undo that, or start a new task: choose another --out, or edit its code"
    )


def checked_behaviours(
    labelled: Sequence[tuple[str, Task]],
    stored: Mapping[str, Sequence[Stored]],
    resources: Resources,
) -> dict[str, str]:
    """The behaviour of each of these users' decoders. Both mappings go by task id."""
    known = [
        [outcome for each in stored.get(task.id, ()) for outcome in _known_outcomes(each)]
        for _, task in labelled
    ]
    telling = [_telling_items(task) for _, task in labelled]
    items = [
        item | {"task": number}
        for number, own in enumerate(known)
        for item in [*telling[number], *(each.item for each in own)]
    ]
    # A shard of its own tells the runner that copies started by a launcher are meant.
    here = Resources(threads=resources.threads if resources.ranks == 1 else None, shard=(0, 1))
    labels, tasks = zip(*labelled, strict=True)
    lines = iter(list(trace(tasks, items, here, labels=labels)))
    behaviours = {}
    for (label, task), first_items, own in zip(labelled, telling, known, strict=True):
        behaviour = "".join(f"{next(lines)['path'] >> 16:04x}" for _ in first_items)
        for each in stored.get(task.id, ()):
            if _recorded_behaviour(each) not in ("", behaviour):
                raise _changed(task, label, each.files[0])
        for outcome in own:
            if bool(next(lines)["residual_weight"]) != outcome.fails:
                raise _changed(task, label, outcome.file)
        behaviours[task.id] = behaviour
    return behaviours


def has_evidence(stored: Stored) -> bool:
    return bool(_recorded_behaviour(stored) or _known_outcomes(stored))


def behaviours_in(
    labelled: Sequence[tuple[str, Task]], folder: Path, resources: Resources
) -> dict[str, str]:
    """Refuses a decoder that no longer gives the folder's results. Built-in ones get no entry."""
    if not (labelled := [each for each in labelled if is_plugin(each[1].decoder)]):
        return {}
    part, stored = part_for(resources.shard, folder), defaultdict[str, list[Stored]](list)
    counted = read_folders([part]) if folder.is_dir() and count_files(part) else []
    found: list[Stored] = [*counted, *read_estimates([part])]
    for each in found:
        stored[each.id].append(each)
    try:
        return checked_behaviours(labelled, stored, resources)
    except RunError:
        if any(has_evidence(each) for _, task in labelled for each in stored[task.id]):
            raise
        # The run meets the fault too, and stores its task, which `replay` and `status` need.
        return {}


def with_behaviours(study: Study, folder: Path, resources: Resources) -> Study:
    labelled = [(study.labels[task.id], task) for task in study.tasks]
    return replace(study, behaviours=behaviours_in(labelled, folder, resources))
