"""The work that steers a search. It has a seed and a folder of its own, so that the trials and
replicas which judge the search's answer are fresh."""

import hashlib
import math
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from qcdfr._methods.rare.allocation import Allocation, allocate
from qcdfr._methods.rare.estimation import Estimation, StoppedError
from qcdfr._report.estimates import ANNEALING, Estimate
from qcdfr._report.evidence import Evidence
from qcdfr._runs.resources import Resources
from qcdfr._store.estimates import Replica, StoredEstimates
from qcdfr._study.study import Study
from qcdfr._study.task import Task

_STEERING = "steering"
# A pilot may be too low by this share of its bits.
_SHARE_A_PILOT_MAY_MISS = 1 / 5
# What the replicas that check the pilots may cost beside them, and their greatest length.
_CHECKING_SHARE, _LONGEST_CHECK = 0.6, 16


def search_seed(seed: int) -> int:
    return int.from_bytes(hashlib.sha256(f"qcdfr tune {seed}".encode()).digest()[:8]) >> 1


def steering_task(task: Task) -> Task:
    """A new key for each trial has the same mean DFR as shared keys, with less variance."""
    instances = task.instances | {"trials_per_key": 1}
    return Task(search_seed(task.seed), task.code, instances, task.decoder)


def steering_folder(folder: Path, task: Task) -> Path:
    """One for each task, since every stage of an estimate reads its whole folder."""
    return folder / _STEERING / task.id


def log2_aim(target: float) -> float:
    """A rough figure must be this low for a fresh estimate to support the target. The upper arm of
    an interval and what a pilot typically misses both grow with the depth."""
    return 1.03 * math.log2(target) - 1.25


def _tilts_of(estimate: Estimate) -> list[Evidence] | None:
    """None unless every cause has been examined."""
    tilts = [each.evidence for each in estimate.methods.values() if each.evidence.partition]
    return tilts if tilts and all(each.is_pilot_finished for each in tilts) else None


def rough_rate(estimate: Estimate) -> float | None:
    """A pilot and a few replicas both err low, so the higher speaks for each cause."""
    if estimate.converged:
        return estimate.mean.value
    if not (tilts := _tilts_of(estimate)):
        return None
    by_tilt = (max(each.pilot_rate, estimate.methods[each.name].mean.value) for each in tilts)
    return max(sum(by_tilt), estimate.mean.value)


def least_rate(estimate: Estimate) -> float:
    """The highest figure so far, even if some causes have not been examined."""
    return max([estimate.mean.value, *(e.evidence.pilot_rate for e in estimate.methods.values())])


def cost_of_pilots(tilts: Sequence[Evidence]) -> int:
    return sum(each.pilot.decodings for each in tilts if each.pilot)


def _lengths_to_check(tilts: Sequence[Evidence]) -> dict[str, int]:
    lowest = sum(each.pilot_rate for each in tilts) ** (1 / (1 - _SHARE_A_PILOT_MAY_MISS))
    costs = {e.name: e.replica_cost for e in tilts if e.replica_cost and e.pilot_rate >= lowest}
    decodings = _CHECKING_SHARE * cost_of_pilots(tilts)
    lengths = {name: int(decodings / len(costs) / cost) for name, cost in costs.items()}
    return {name: min(length, _LONGEST_CHECK) for name, length in lengths.items() if length}


@dataclass(frozen=True)
class Steering:
    """Runs pilots and replicas of the tilts, or reads them from the folder."""

    folder: Path
    resources: Resources
    study_name: str = _STEERING
    label: str = "candidate"
    deadline: float = math.inf  # on the monotonic clock

    @contextmanager
    def _work_on(self, task: Task) -> Iterator[Estimation]:
        study = Study(self.study_name, None, None, [task], {task.id: self.label})
        folder = steering_folder(self.folder, task)
        work = Estimation(study, folder, self.resources, ANNEALING, True, self.deadline)
        work.read_folder()
        with suppress(StoppedError):
            yield work
        if work.stop_signal:
            raise KeyboardInterrupt

    def stored(self, task: Task) -> StoredEstimates:
        with self._work_on(task) as work:
            pass
        return work.stored[task.id]

    def pilots(self, task: Task, decodings: int) -> list[Evidence] | None:
        """None if the time or the decodings do not suffice."""
        with self._work_on(task) as work:
            work.run_pilots([task], lambda _: allocate(work.evidence(task), decodings, ANNEALING))
        return _tilts_of(work.figure(task)) if task.id in work.stored else None

    def checking_replicas(self, task: Task, tilts: Sequence[Evidence]) -> dict[str, Replica] | None:
        """One for each cause that may be the largest. None if the time does not suffice."""
        lengths = _lengths_to_check(tilts)
        wanted = Allocation(replicas={name: {length: 1} for name, length in lengths.items()})
        with self._work_on(task) as work:
            work.run_replicas([task], {task.id: wanted})
            stored = {each.name: each.replicas for each in work.evidence(task)}
            return {name: stored[name][length][0] for name, length in lengths.items()}
        return None
