"""How an estimated DFR divides among the causes of failure."""

from collections import defaultdict
from dataclasses import replace

import numpy as np

from qcdfr._methods.causes.failures import explain_items
from qcdfr._report.estimates import Estimate, kept_failures
from qcdfr._report.records import Row
from qcdfr._runs.resources import Resources
from qcdfr._store.estimates import StoredEstimates

_EXPLAINED_IN_A_CLASS = 32


def _cause_shares(stored: StoredEstimates, estimate: Estimate) -> dict[str, float]:
    """The runner has weighed each class of failure; a sample of its failures divides it further."""
    kept, class_shares = kept_failures(stored), estimate.class_shares
    weights: dict[int, float] = defaultdict(float)
    evenly = (np.arange(_EXPLAINED_IN_A_CLASS) + 0.5) / _EXPLAINED_IN_A_CLASS
    for name, class_share in class_shares.items():
        running = np.cumsum([each.share * (each.failure_class == name) for each in kept])
        for index in np.searchsorted(running, evenly * running[-1]) if running[-1] else []:
            weights[int(index)] += class_share / _EXPLAINED_IN_A_CLASS
    shares: dict[str, float] = defaultdict(float)
    items = [kept[index].item for index in weights]
    failures = explain_items(stored, stored.label, items, Resources(run_code=True))
    for failure, weight in zip(failures, weights.values(), strict=True):
        shares[failure.cause] += weight
    total = sum(shares.values())
    return {cause: shares[cause] / total for cause in sorted(shares, key=lambda c: -shares[c])}


def with_causes(row: Row) -> Row:
    """The task must be one of the user's own study, since its decoder's code is run."""
    assert row.estimate
    assert isinstance(row.source, StoredEstimates)
    causes = _cause_shares(row.source, row.estimate)
    return replace(row, estimate=replace(row.estimate, causes=causes))
