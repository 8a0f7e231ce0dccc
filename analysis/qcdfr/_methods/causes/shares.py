"""How an estimated DFR divides among the causes of failure."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace

from qcdfr._methods.causes.failures import FailingItems, explain_items
from qcdfr._report.kept_failures import kept_failures
from qcdfr._report.records import Row
from qcdfr._runs.resources import Resources
from qcdfr._store.estimates import StoredEstimates

# Starting the runner takes longer than explaining a small task, so tasks share it.
_TASKS_IN_A_JOB = 20


def _with_causes_in_one_job(rows: Sequence[Row]) -> Iterator[Row]:
    groups, kept_by_row = [], []
    for row in rows:
        assert isinstance(row.source, StoredEstimates)
        kept_by_row.append([each for each in kept_failures(row.source) if each.share])
        items = [each.item for each in kept_by_row[-1]]
        groups.append(FailingItems(row.source, row.source.label, items))
    causes = iter([each.cause for each in explain_items(groups, Resources(run_code=True))])
    for row, kept in zip(rows, kept_by_row, strict=True):
        assert row.estimate
        shares: dict[str, float] = defaultdict(float)
        for each in kept:
            shares[next(causes)] += each.share
        largest_first = dict(sorted(shares.items(), key=lambda item: -item[1]))
        yield replace(row, estimate=replace(row.estimate, causes=largest_first))


def with_causes(rows: Sequence[Row]) -> list[Row]:
    """The tasks must be of the user's own study, since their decoders' code is run."""
    batches = (rows[at : at + _TASKS_IN_A_JOB] for at in range(0, len(rows), _TASKS_IN_A_JOB))
    return [row for batch in batches for row in _with_causes_in_one_job(batch)]
