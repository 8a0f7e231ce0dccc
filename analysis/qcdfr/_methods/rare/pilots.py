"""Pilots of subset simulation alone, as quick and rough readings of a DFR."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from qcdfr._methods.rare.allocation import SUBSET
from qcdfr._runs.behaviour import behaviours_in
from qcdfr._runs.replicas import PilotRequest, run_replicas
from qcdfr._runs.resources import Resources
from qcdfr._store.estimates import Replica, read_estimates, write_estimates
from qcdfr._store.requests import Request
from qcdfr._study.task import Task

_FIRST_ROUND_DECODINGS = 200_000


@dataclass(frozen=True)
class Reading:
    """A pilot has no interval and errs low, so this may guide a search but decides nothing."""

    log2_dfr: float  # of an unfinished pilot, the depth that it had reached
    finished: bool


def _reading(pilot: Replica | None) -> Reading:
    assert pilot
    if pilot.gave_up:
        return Reading(pilot.result["log2_reached"], finished=False)
    return Reading(math.log2(pilot.dfr) if pilot.dfr else -math.inf, finished=True)


def read_by_pilots(
    labelled: Sequence[tuple[str, Task]],
    study_name: str,
    folder: Path,
    resources: Resources,
    *,
    most_decodings: int,
    log2_deepest: float,
) -> list[Reading]:
    """Work grows steeply with depth, so the pilots run in rounds, and none goes on once it has
    passed `log2_deepest`."""
    readings: dict[str, Reading] = {}
    behaviours = behaviours_in(labelled, folder, resources)
    going, decodings = list(labelled), 0
    while going and decodings < most_decodings:
        decodings = min(max(decodings * 3 // 2, _FIRST_ROUND_DECODINGS), most_decodings)
        requests = [
            PilotRequest(
                t,
                SUBSET,
                decodings,
                Request(study=study_name, label=label, behaviour=behaviours.get(t.id, "")),
            )
            for label, t in going
        ]
        outcome = run_replicas(requests, folder, resources, quiet=True)
        if not outcome.finished or outcome.stop_signal:
            raise KeyboardInterrupt
        stored = {each.id: each for each in read_estimates([folder])}
        readings |= {task.id: _reading(stored[task.id].pilot(SUBSET, 1)) for _, task in going}
        going = [
            (label, task)
            for label, task in going
            if not readings[task.id].finished and readings[task.id].log2_dfr > log2_deepest
        ]
    return [readings[task.id] for _, task in labelled]


def copy_pilot(task: Task, source: Path, destination: Path) -> None:
    """So that an estimate in `destination` does not compute it again."""
    pilots = [each for each in read_estimates([source]) if each.id == task.id]
    if pilots and all(each.id != task.id for each in read_estimates([destination])):
        write_estimates(destination, pilots)
