"""What is stored about a task's DFR, as records that declare what each can show."""

import math
import statistics
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Literal, TypeAlias

from qcdfr._stats.bounds import counted_rate
from qcdfr._stats.rate import Rate
from qcdfr._stats.replicas import Mean, lower_bound, summed_means
from qcdfr._store.estimates import Replica, Series, StoredEstimates
from qcdfr._store.results import Counts

PLAIN = "plain"
# The one region that the output has a field for, `floor_only`.
_FLOOR_REGION = "near-codeword"
_SIZE_MARGIN_BITS = 8

# The mean of a `lower bound` is never too high, and may be too low.
Kind: TypeAlias = Literal["exact", "unbiased", "lower bound"]


@dataclass(frozen=True)
class Region:
    """A set of instances. The regions of one partition are disjoint, and hold all instances."""

    name: str
    meaning: str
    methods: tuple[str, ...]  # those that estimate its failures
    log2_size: int | None = None  # about its share of all instances, where a model gives that

    def is_too_small_beside(self, dfr: float) -> bool:
        """Whether it cannot matter, even if all of it fails and its size is a few bits off."""
        return self.log2_size is not None and 2.0 ** (self.log2_size + _SIZE_MARGIN_BITS) < dfr


@dataclass(frozen=True, kw_only=True, eq=False)
class Evidence:
    """What one method has found."""

    name: str
    kind: Kind
    revision: int = 0
    partition: tuple[Region, ...] = ()  # empty if the method covers every failure
    region: Region | None = None  # the one that it covers; None if it does not apply
    pilot: Replica | None = None
    # By the length of their chains. A method without a choice of length has only 1.
    replicas: Mapping[int, Sequence[Replica]] = field(default_factory=dict)
    counts: Counts | None = None  # of exact evidence
    is_sequential: bool = False  # the failures had a say in the number of trials
    floor_only: bool = False
    rungs: Mapping[int, float] = field(default_factory=dict)  # what each overlap or the like adds

    @property
    def all_replicas(self) -> list[Replica]:
        return [replica for group in self.replicas.values() for replica in group]

    @property
    def _runs(self) -> list[Replica]:
        return [self.pilot, *self.all_replicas] if self.pilot else self.all_replicas

    @property
    def decodings(self) -> int:
        if self.counts and not self.pilot:
            return self.counts.trials
        return sum(each.decodings for each in self._runs)

    @property
    def seconds(self) -> float:
        return sum(each.seconds for each in self._runs)

    @property
    def is_pilot_finished(self) -> bool:
        return not (self.pilot and self.pilot.gave_up)

    @property
    def pilot_rate(self) -> float:
        """A rough reading that errs low. It may steer work, and is no part of any figure."""
        return self.pilot.dfr if self.pilot else 0.0

    @property
    def replica_cost(self) -> int | None:
        """In decodings, at length 1. None unless the pilot has left a plan."""
        return self.pilot.plan["cost"] if self.pilot and self.pilot.plan else None

    def values(self, length: int) -> list[float]:
        return [replica.dfr for replica in self.replicas.get(length, ())]

    @cached_property
    def weights(self) -> dict[int, float]:
        """By length, the weight of one replica in the mean. It grows with the work behind it."""
        total = sum(length * len(group) for length, group in self.replicas.items())
        return {length: length / total for length in self.replicas}

    @cached_property
    def weighted_series(self) -> list[list[float]]:
        """Their means add up to this evidence's."""
        return [
            [weight * len(self.replicas[length]) * value for value in self.values(length)]
            for length, weight in self.weights.items()
        ]

    def counted(self, confidence: float) -> Rate | None:
        if not (counts := self.counts):
            return None
        return counted_rate(
            counts.failures,
            counts.trials,
            confidence,
            by_key=counts.by_key,
            sequential=self.is_sequential,
        )

    def mean(self, confidence: float) -> Mean:
        if not (rate := self.counted(confidence)):
            return summed_means(self.weighted_series, confidence)
        assert rate.counts
        effective = rate.counts.failures / max(rate.counts.design_effect or 1, 1)
        if (by_key := rate.counts.clustering) and not by_key.design_effect:
            effective = by_key.failing_keys
        return Mean(rate.value or 0.0, rate.low, rate.high, effective)

    def at_least(self, confidence: float) -> float:
        """The best of one bound for each length, each of which holds at this confidence."""
        if rate := self.counted(2 * confidence - 1):
            return rate.low
        return max(
            (
                lower_bound([each.index for each in group], self.values(length), confidence)
                for length, group in self.replicas.items()
            ),
            default=0.0,
        )

    def two_longest(self, fewest_replicas: int) -> tuple[list[float], list[float]] | None:
        """The values at the two greatest lengths with that many replicas, the shorter first."""
        lengths = sorted(n for n, group in self.replicas.items() if len(group) >= fewest_replicas)
        return (self.values(lengths[-2]), self.values(lengths[-1])) if len(lengths) > 1 else None

    def is_noisy_at(self, length: int) -> bool:
        """Whether longer chains would do better than more replicas of this length."""
        values = self.values(length)
        if len(values) < 4 or not all(values):
            return len(values) >= 4
        return statistics.variance(map(math.log, values)) > 1.5


def _mean_terms(evidence: Evidence) -> dict[int, float]:
    terms: dict[int, float] = defaultdict(float)
    for length, weight in evidence.weights.items():
        for replica in evidence.replicas[length]:
            for value, rate in replica.result["terms"].items():
                terms[int(value)] += weight * rate
    return dict(sorted(terms.items(), reverse=True))


def _of_tilt(evidence: Evidence, pilot: Replica) -> Evidence:
    partition = tuple(
        Region(each["name"], each["meaning"], tuple(each["tilts"]), each.get("log2_size"))
        for each in pilot.result["regions"]
    )
    region = next((each for each in partition if each.name == pilot.result["region"]), None)
    return replace(
        evidence,
        partition=partition,
        region=region,
        floor_only=pilot.result["region"] == _FLOOR_REGION,
        rungs=_mean_terms(evidence),
    )


def _of_retired_method(evidence: Evidence, stored: StoredEstimates) -> Evidence:
    """Revision 1 had two ladders and its own plain sampling, whose replicas declare nothing."""
    replicas = evidence.all_replicas
    if evidence.name == PLAIN:
        trials = sum(each.decodings for each in replicas)
        failures = sum(round(each.dfr * each.decodings) for each in replicas)
        counts = Counts(trials, failures, miscorrected=0, histogram={}, by_key=None)
        return replace(evidence, kind="exact", counts=counts if trials else None)
    plan = evidence.pilot.plan if evidence.pilot and replicas else None
    rungs = {
        plan["top_rung"] - level: statistics.fmean(
            sum(each.result["terms"][level : level + 1]) for each in replicas
        )
        for level in range(len(plan["levels"]) if plan else 0)
        if plan
    }
    is_pinned = stored.task.instances["errors"]["family"] == "near-codeword"
    is_floor = evidence.name == "overlap-ladder" and not is_pinned
    return replace(evidence, kind="lower bound", floor_only=is_floor, rungs=rungs)


def _of_replicas(stored: StoredEstimates) -> Iterator[Evidence]:
    by_method: dict[tuple[str, int], list[Series]] = defaultdict(list)
    for series in stored.series:
        if series.replicas:
            by_method[series.method, series.revision].append(series)
    for (name, revision), all_series in by_method.items():
        if not (pilot := stored.pilot(name, revision)):
            continue
        planned = [each for each in all_series if each.plan]
        evidence = Evidence(
            name=name,
            kind="unbiased",
            revision=revision,
            pilot=pilot,
            replicas={each.length: each.replicas for each in planned},
        )
        if "regions" in pilot.result:
            yield _of_tilt(evidence, pilot)
        elif revision == 1 and name in (PLAIN, "t-ladder", "overlap-ladder"):
            yield _of_retired_method(evidence, stored)
        else:
            yield evidence


def evidence_of(stored: StoredEstimates, cap: int | None = None) -> list[Evidence]:
    """The latest revisions first. At a lower cap than the task's, only counts are still exact."""
    found = sorted(_of_replicas(stored), key=lambda each: -each.revision)
    if cap is not None and cap < stored.task.max_iterations:
        found = []
    if (result := stored.counted) and result.ranges.trials:
        counts, is_sequential = result.counts(cap), result.is_sequential
        found.insert(
            0, Evidence(name=PLAIN, kind="exact", counts=counts, is_sequential=is_sequential)
        )
    names = [each.name for each in found]
    return [
        each
        if names.index(each.name) == at
        else replace(each, name=f"{each.name} (revision {each.revision})")
        for at, each in enumerate(found)
    ]
