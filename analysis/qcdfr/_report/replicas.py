"""What the stored replicas of one rare-event method say. docs/estimates.md explains the methods."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from qcdfr._stats.bounds import clopper_pearson
from qcdfr._stats.replicas import Mean, lower_bound, summed_means
from qcdfr._store.estimates import Replica, StoredEstimates

PLAIN, SUBSET, T_LADDER, OVERLAP_LADDER = METHODS = "plain", "subset", "t-ladder", "overlap-ladder"
# The runner sorts failures into these classes by their residual (drivers/rare/particle.h).
NEAR_CODEWORD, *_ = CLASSES = "near_codeword", "diverged", "other"


def dfr_of(replica: Replica, classes: Collection[str] = CLASSES) -> float:
    return float(sum(replica.result["dfr"][name] for name in classes))


@dataclass(frozen=True)
class MethodRun:
    """One method's pilot, and the replicas that followed its plan."""

    name: str
    pilot: Replica
    replicas: Sequence[Replica]
    stored_count: int  # of replicas; a few may not be counted yet
    decodings: int
    is_floor: bool  # it estimates only the failures that end on a near-codeword

    def values(self, classes: Collection[str] = CLASSES) -> list[float]:
        return [dfr_of(replica, classes) for replica in self.replicas]

    def mean(self, confidence: float, classes: Collection[str] = CLASSES) -> Mean:
        if self.name != PLAIN or not self.replicas:
            return summed_means([self.values(classes)], confidence)
        trials = sum(replica.decodings for replica in self.replicas)
        failures = round(sum(self.values(classes)) * self.replicas[0].decodings)
        interval = clopper_pearson(failures, trials, confidence)
        return Mean(failures / trials, interval.low, interval.high, failures)

    def at_least(self, confidence: float) -> float:
        return lower_bound([each.index for each in self.replicas], self.values(), confidence)

    @property
    def rungs(self) -> dict[int, float]:
        """A ladder's DFR at each error weight or overlap; for the floor, what each overlap adds."""
        if self.name not in (T_LADDER, OVERLAP_LADDER) or not self.replicas:
            return {}
        plan: Mapping[str, Any] = self.pilot.result["plan"]
        terms = [replica.result["terms"] for replica in self.replicas]
        return {
            plan["top_rung"] - level: sum(sum(each[level : level + 1]) for each in terms)
            / len(terms)
            for level in range(len(plan["levels"]))
        }


def _without_early_finishers(replicas: Sequence[Replica]) -> list[Replica]:
    """A replica that dies out overtakes the others, so a run cut short holds too many of those."""
    kept = list(replicas)
    while kept and kept[-1].index >= len(kept) and not dfr_of(kept[-1]):
        kept.pop()
    return kept


def method_runs(stored: StoredEstimates) -> dict[str, MethodRun]:
    """By name, the methods whose pilot has run, whether or not it finished."""
    runs = {}
    for name in METHODS:
        if pilot := stored.pilot(name, 1):
            replicas = stored.replicas(name, 1, pilot.plan) if pilot.plan else ()
            decodings = sum(each.decodings for each in (pilot, *replicas))
            is_pinned = stored.task.instances["errors"]["family"] == "near-codeword"
            counted = replicas if name == PLAIN else _without_early_finishers(replicas)
            is_floor = name == OVERLAP_LADDER and not is_pinned
            runs[name] = MethodRun(name, pilot, counted, len(replicas), decodings, is_floor)
    return runs
