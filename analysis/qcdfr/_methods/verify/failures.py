"""Decodes stored failures again with the reference decoder, for as long as there is time."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from time import monotonic

from qcdfr._runs.launch import trace
from qcdfr._runs.resources import Resources
from qcdfr._study.schema import Settings
from qcdfr._study.task import Task

_MOST_GROWTH_OF_A_BATCH = 8


def still_failing(
    task: Task, failures: Sequence[Settings], seconds: float, resources: Resources
) -> Iterator[bool]:
    """One answer for the first failure, and for each further one that fits the time.

    A failure names its trial, and may give its instance, as the items of `trace` do.
    """
    reference = replace(resources, backend="reference")
    deadline, done, batch_size = monotonic() + seconds, 0, 1
    while batch := failures[done : done + batch_size]:
        started = monotonic()
        lines = list(trace([task], [failure | {"task": 0} for failure in batch], reference))
        yield from (line["residual_weight"] > 0 for line in lines)
        done, now = done + len(batch), monotonic()
        affordable = int(len(batch) * max(deadline - now, 0) / (now - started))
        batch_size = min(_MOST_GROWTH_OF_A_BATCH * batch_size, affordable)
