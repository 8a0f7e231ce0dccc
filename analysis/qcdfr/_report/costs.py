"""Adds constant-time cycles to report rows, and marks their Pareto front."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

from qcdfr._base.errors import InputError
from qcdfr._report.records import Cost, Row
from qcdfr._store.costs import Costs, DecoderCost, cost_key
from qcdfr._store.imported.record import Imported
from qcdfr._store.results import Result
from qcdfr._study.task import Task


def _iterations_done(task: Task, cap: int) -> int:
    """A decoder that restarts may use up its attempts before it reaches the cap."""
    engine = task.engine_decoder
    period, attempts = engine.get("attempt_iterations"), engine.get("attempts")
    if isinstance(period, int) and isinstance(attempts, int) and period:
        return min(cap, period * attempts)
    return cap


def _cost(row: Row, task: Task, measured: DecoderCost, file: Costs) -> Cost:
    cycles, mean = measured.cycles(_iterations_done(task, row.cap or 0)), None
    if (counts := row.dfr.counts) and counts.trials:
        spent = sum(n * measured.cycles(i) for i, n in (row.histogram or {}).items())
        mean = round((spent + counts.failures * cycles) / counts.trials)
    return Cost(
        file, cycles, mean, measured.backend, file.machine.cpu, pareto=False if counts else None
    )


def by_problem(rows: Sequence[Row]) -> list[list[Row]]:
    """Groups the rows that have a cost by n0, d, t and instances. Each group has its own front."""
    groups = defaultdict(list)
    for row in rows:
        if row.cost and row.cost.cycles is not None and isinstance(row.source, Result):
            groups[row.n0, row.d, row.t, repr(row.source.task.instances)].append(row)
    return list(groups.values())


def front(rows: Sequence[Row], cost: str) -> list[Row]:
    """By rising cost, the rows that no other beats in both cost and upper bound. The bound, unlike
    the DFR itself, does not favour a row for having had few trials."""
    best: list[Row] = []
    decoding = [row for row in rows if row.dfr.value is not None and row.dfr.value < 1]
    for row in sorted(decoding, key=lambda row: (row.by_name[cost], row.dfr.upper)):
        if not best or row.dfr.upper < best[-1].dfr.upper:
            best.append(row)
    return best


def with_costs(rows: Sequence[Row], file: Costs) -> list[Row]:
    """Where the file has a decoder on several back ends, the cheapest counts."""
    by_key = {each.key: each for each in sorted(file.decoders, key=lambda each: -each.cycles_at_5)}
    tasks = {row.task: row.source.task for row in rows if not isinstance(row.source, Imported)}
    found = {name: by_key[key] for name, task in tasks.items() if (key := cost_key(task)) in by_key}
    if not found:
        raise InputError(
            "the file has no decoder of these results; `qcdfr bench DIR` measures them"
        )
    unknown = Cost(file, None, None, None, None, None)
    costs = [
        _cost(r, tasks[r.task], found[r.task], file) if r.task in found else unknown for r in rows
    ]
    joined = {replace(row, cost=cost): cost for row, cost in zip(rows, costs, strict=True)}
    best = {row for group in by_problem(list(joined)) for row in front(group, "cycles")}
    return [replace(r, cost=replace(c, pareto=True)) if r in best else r for r, c in joined.items()]
