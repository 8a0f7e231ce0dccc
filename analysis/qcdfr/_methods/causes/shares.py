"""How an estimated DFR divides among the causes of failure."""

from collections import defaultdict
from dataclasses import replace

from qcdfr._methods.causes.failures import explain_items
from qcdfr._report.kept_failures import kept_failures
from qcdfr._report.records import Row
from qcdfr._runs.resources import Resources
from qcdfr._store.estimates import StoredEstimates


def with_causes(row: Row) -> Row:
    """The task must be one of the user's own study, since its decoder's code is run."""
    stored = row.source
    assert row.estimate
    assert isinstance(stored, StoredEstimates)
    kept = [each for each in kept_failures(stored) if each.share]
    items = [each.item for each in kept]
    shares: dict[str, float] = defaultdict(float)
    failures = explain_items(stored, stored.label, items, Resources(run_code=True))
    for failure, each in zip(failures, kept, strict=True):
        shares[failure.cause] += each.share
    causes = dict(sorted(shares.items(), key=lambda item: -item[1]))
    return replace(row, estimate=replace(row.estimate, causes=causes))
