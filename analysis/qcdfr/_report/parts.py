"""The parts of a DFR, one for each region, and whether each is settled."""

import math
import statistics
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Literal, TypeAlias

from qcdfr._base.records import Columns, Record
from qcdfr._report.evidence import Evidence, Region
from qcdfr._stats.bounds import DEFAULT_CONFIDENCE
from qcdfr._stats.replicas import Mean, summed_means

FEWEST_EFFECTIVE_REPLICAS = 12
# A part with less than this share of the total needs fewer in proportion, but not below the second.
_MAJOR_SHARE, _FEWEST_OF_A_MINOR_PART = 0.4, 4
_NEGLIGIBLE_SHARE = 1 / 16
# In bits, how much higher the longest chains may be: a share of the figure, within these ends.
_RISE_SHARE, _LEAST_RISE, _MOST_RISE = 1 / 36, 1, 3
# Where the shortest chains die out, far longer ones have raised a figure by this share of its bits,
# even after two lengths had agreed.
_RISE_SHARE_AFTER_DYING_OUT = 1 / 12
# Of two tilts for one region, one that has converged speaks even if it is lower by this factor.
_ADVANTAGE_OF_CONVERGING = 1.4
# One figure refutes another if it lies above the other's interval by more than this factor.
_MATERIAL_FACTOR = 1.25

State: TypeAlias = Literal["converged", "negligible", "not converged", "no failure", "not examined"]


def log2_of(rate: float | None) -> float | None:
    return math.log2(rate) if rate else None


def log2_columns(mean: Mean) -> Columns:
    high = math.log2(mean.high) if mean.has_interval else None
    return {"log2_dfr": log2_of(mean.value), "log2_low": log2_of(mean.low), "log2_high": high}


def exceeds(higher: Mean, lower: Mean) -> bool:
    """Markov's inequality speaks even for a single replica."""
    least = max(higher.low, (1 - DEFAULT_CONFIDENCE) * higher.value)
    return least > _MATERIAL_FACTOR * lower.high


@dataclass(frozen=True, kw_only=True)
class Part(Record):
    """The probability that an instance lies in one region and fails."""

    name: str
    meaning: str
    state: State
    method: str | None = field(default=None, repr=False)
    mean: Mean = field(default=Mean.UNKNOWN, repr=False)
    at_least: float = field(default=0.0, repr=False)
    share: float = 0.0  # of the sum of the parts
    log2_reached: float | None = field(default=None, repr=False)  # where nothing has failed
    log2_size: int | None = None  # of its region, if that alone makes it negligible
    evidence: Evidence | None = field(default=None, repr=False)
    # About how many more decodings would settle it.
    shortfall: float = field(default=0.0, repr=False)
    # It has enough effective replicas, so only longer chains can settle it.
    needs_longer_chains: bool = field(default=False, repr=False)

    @property
    def is_examined(self) -> bool:
        return self.state != "not examined"

    @property
    def is_settled(self) -> bool:
        return self.state in ("converged", "negligible", "no failure")

    def columns(self) -> Columns:
        return super().columns() | {
            "method": self.method,
            **log2_columns(self.mean),
            "log2_at_least": log2_of(self.at_least),
            "log2_reached": self.log2_reached,
            "replicas": len(self.evidence.all_replicas) if self.evidence else 0,
            "effective_replicas": self.mean.effective_count,
        }


def _dies_out(evidence: Evidence) -> bool:
    """Whether most of its shortest chains find nothing."""
    return bool(evidence.replicas) and not statistics.median(
        evidence.values(min(evidence.replicas))
    )


def _is_negligible(evidence: Evidence, total: float) -> bool:
    """Whether it would be so even if still longer chains raised it as much again."""
    if not (lengths := evidence.two_longest(fewest_replicas=2)):
        return False
    short, long = lengths
    means = [statistics.fmean(evidence.values(length)) for length in evidence.replicas]
    level = max(*means, evidence.pilot_rate)
    rise = statistics.median(long) / (statistics.median(short) or evidence.pilot_rate)
    if not statistics.median(short) and any(long):
        # Short chains die out, so what the longer ones lack of the pilot is likely to come too.
        rise = max(rise, level / statistics.median(filter(None, long)))
    least_rise = level ** -(_RISE_SHARE_AFTER_DYING_OUT if _dies_out(evidence) else _RISE_SHARE)
    return level * max(rise, least_rise) < _NEGLIGIBLE_SHARE * total


def _has_stopped_rising(evidence: Evidence) -> bool:
    """Short chains are typically low, and can look precise."""
    if not (lengths := evidence.two_longest(fewest_replicas=3)):
        return False
    short, long = (summed_means([each], DEFAULT_CONFIDENCE) for each in lengths)
    if not long.value:
        return False
    # The interval of a few noisy replicas holds any rise, so the means must agree too.
    bits = min(max(-_RISE_SHARE * math.log2(long.value), _LEAST_RISE), _MOST_RISE)
    return long.low <= short.high and long.value <= 2**bits * short.value


def _judged(evidence: Evidence, region: Region, total: float) -> Part:
    part = Part(
        name=region.name,
        meaning=region.meaning,
        state="not examined",
        method=evidence.name,
        evidence=evidence,
    )
    assert evidence.pilot
    if not evidence.is_pilot_finished:
        return replace(part, shortfall=10 * evidence.decodings)
    if not (cost := evidence.replica_cost):
        return replace(part, state="no failure", log2_reached=evidence.pilot.result["log2_reached"])
    mean = evidence.mean(DEFAULT_CONFIDENCE)
    # Chains that die out give no safe share either.
    share = mean.value / total if total and not _dies_out(evidence) else 1
    wanted = max(FEWEST_EFFECTIVE_REPLICAS * min(share / _MAJOR_SHARE, 1), _FEWEST_OF_A_MINOR_PART)
    if mean.effective_count >= wanted and _has_stopped_rising(evidence):
        return replace(part, state="converged")
    if _is_negligible(evidence, total):
        return replace(part, state="negligible")
    spent = sum(each.decodings for each in evidence.all_replicas)
    # Longer chains waste less, so the work grows more slowly than the effective replicas must.
    growth = min(max(wanted / max(mean.effective_count, 1), 2), 6)
    return replace(
        part,
        state="not converged" if evidence.replicas else "not examined",
        shortfall=max(spent * growth, 8 * wanted * cost) - spent,
        needs_longer_chains=mean.effective_count >= wanted,
    )


def _part_of(region: Region, evidence: Sequence[Evidence], total: float) -> Part:
    """Where several tilts lead to one region, the highest speaks, since tilts err low."""
    rivals = [_judged(each, region, total) for each in evidence]
    missing = Part(name=region.name, meaning=region.meaning, state="not examined")
    means = {each.name: each.mean(DEFAULT_CONFIDENCE) for each in evidence}

    def rank(part: Part) -> float:
        value = means[part.method or ""].value
        return _ADVANTAGE_OF_CONVERGING * value if part.state == "converged" else value

    best = max(rivals, key=rank, default=missing)
    if not best.is_settled and region.is_too_small_beside(total):
        return replace(best, state="negligible", log2_size=region.log2_size)
    waiting = [each for each in rivals if not each.is_examined]
    if best.is_settled and (waiting or len(rivals) < len(region.methods)):
        shortfall = sum(each.shortfall for each in waiting)
        return replace(best, state="not converged", shortfall=shortfall)
    return best


def parts_of(
    evidence: Sequence[Evidence], bounds: Mapping[Evidence, float], confidence: float
) -> list[Part]:
    """In the partition of the latest revision. `bounds` holds each method's lower bound.

    States are judged at the default confidence, so that they do not depend on a report's.
    """
    tilts = [each for each in evidence if each.partition]
    # An earlier revision can get no more work, so it must not keep a part from settling.
    latest = [
        e for e in tilts if (e.revision, e.partition) == (tilts[0].revision, tilts[0].partition)
    ]
    partition = latest[0].partition if latest else ()
    by_region = {region: [e for e in latest if e.region == region] for region in partition}
    total = sum(
        max((each.mean(DEFAULT_CONFIDENCE).value for each in own), default=0)
        for own in by_region.values()
    )
    parts = []
    for region, own in by_region.items():
        part = _part_of(region, own, total)
        mean = part.evidence.mean(confidence) if part.evidence else Mean.UNKNOWN
        at_least = max((bounds[each] for each in own), default=0.0)
        parts.append(replace(part, mean=mean, at_least=at_least))
    total = sum(part.mean.value for part in parts)
    return [replace(part, share=part.mean.value / total if total else 0.0) for part in parts]
