"""The work that steers a search. It has a seed and a folder of its own, so that the trials and
replicas which judge the search's answer are fresh."""

import hashlib
import math
from dataclasses import dataclass
from pathlib import Path

from qcdfr._methods.rare.allocation import allocate
from qcdfr._methods.rare.estimation import Estimation, StoppedError
from qcdfr._report.estimates import ANNEALING, Estimate
from qcdfr._report.evidence import Evidence
from qcdfr._runs.resources import Resources
from qcdfr._study.study import Study
from qcdfr._study.task import Task

STEERING_FOLDER = "steering"


def search_seed(seed: int) -> int:
    return int.from_bytes(hashlib.sha256(f"qcdfr tune {seed}".encode()).digest()[:8]) >> 1


def steering_task(task: Task) -> Task:
    """A new key for each trial has the same mean DFR as shared keys, with less variance."""
    instances = task.instances | {"trials_per_key": 1}
    return Task(search_seed(task.seed), task.code, instances, task.decoder)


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


@dataclass(frozen=True)
class Pilots:
    """Runs the pilots of all tilts, or reads them from the folder."""

    folder: Path
    resources: Resources
    deadline: float = math.inf  # on the monotonic clock

    def of(self, task: Task, decodings: int) -> list[Evidence] | None:
        """None if the time or the decodings do not suffice."""
        study = Study(STEERING_FOLDER, None, None, [task], {task.id: "candidate"})
        folder = self.folder / STEERING_FOLDER
        work = Estimation(study, folder, self.resources, ANNEALING, True, self.deadline)
        work.read_folder()
        try:
            work.run_pilots([task], lambda _: allocate(work.evidence(task), decodings, ANNEALING))
        except StoppedError:
            if work.stop_signal:
                raise KeyboardInterrupt from None
        return _tilts_of(work.figure(task)) if task.id in work.stored else None
