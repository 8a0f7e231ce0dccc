"""The failing instances behind an estimate, and the share of it that each stands for."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from qcdfr._report.estimates import figure_of
from qcdfr._report.evidence import Evidence, evidence_of
from qcdfr._stats.bounds import DEFAULT_CONFIDENCE
from qcdfr._store.estimates import StoredEstimates
from qcdfr._study.schema import Settings

# Explaining a failure takes time, so at most this many stand for the whole estimate.
_MOST_WITH_A_SHARE = 100


@dataclass(frozen=True)
class KeptFailure:
    item: Settings  # `trial`, and unless it is a plain trial, `key`, `error` and `noise`
    share: float


def _weighted_items(
    evidence: Evidence, stored: StoredEstimates
) -> Iterator[tuple[Settings, float]]:
    if stored.counted and not evidence.pilot:
        recorded = stored.counted.ranges.recorded[:_MOST_WITH_A_SHARE]
        yield from (({"trial": int(trial)}, 1.0) for trial in recorded)
    for length, weight in evidence.weights.items():
        for replica in evidence.replicas[length]:
            failures = replica.result["failures"]
            for failure in failures:
                item = {name: failure[name] for name in ("trial", "key", "error", "noise")}
                yield item, weight * replica.dfr / len(failures)


def _as_shares(weights: list[float]) -> list[float]:
    """Too many are thinned by systematic sampling, which keeps each one's expected share."""
    total = sum(weights)
    if np.count_nonzero(weights) <= _MOST_WITH_A_SHARE:
        return [weight / total if weight else 0.0 for weight in weights]
    marks = (np.arange(_MOST_WITH_A_SHARE) + 0.5) / _MOST_WITH_A_SHARE * total
    hits = np.bincount(np.searchsorted(np.cumsum(weights), marks), minlength=len(weights))
    return list((hits / _MOST_WITH_A_SHARE).tolist())


def kept_failures(stored: StoredEstimates) -> list[KeptFailure]:
    """One for each trial index, with the largest share first. The shares add up to 1, if the
    estimate has a figure."""
    evidence = evidence_of(stored)
    rests_on = figure_of(evidence, DEFAULT_CONFIDENCE).rests_on
    items: dict[int, Settings] = {}
    weights: dict[int, float] = {}
    for each in evidence:
        for item, weight in _weighted_items(each, stored):
            # Failures with one index descend from one instance, and the first stands for all.
            trial = items.setdefault(item["trial"], item)["trial"]
            weights[trial] = weights.get(trial, 0.0) + (weight if each in rests_on else 0.0)
    kept = map(KeptFailure, items.values(), _as_shares([*weights.values()]))
    return sorted(kept, key=lambda each: -each.share)
