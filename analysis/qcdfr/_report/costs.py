"""Adds constant-time cycles to report rows, and marks their Pareto front."""

from collections import defaultdict
from collections.abc import Mapping, Sequence

from qcdfr._base.errors import InputError
from qcdfr._report.rows import Row, Source
from qcdfr._store.costs import Costs, DecoderCost, cost_key
from qcdfr._store.results import Result
from qcdfr._study.task import Task

_UNKNOWN: Row = dict.fromkeys(["cycles", "uniform_cycles", "cost_backend", "cost_cpu", "pareto"])


def _iterations_done(task: Task, cap: int) -> int:
    """Restarts may run out before the cap."""
    engine = task.engine_decoder
    period, attempts = engine.get("attempt_iterations"), engine.get("attempts")
    if isinstance(period, int) and isinstance(attempts, int) and period:
        return min(cap, period * attempts)
    return cap


def _fields(row: Row, task: Task, cost: DecoderCost) -> Row:
    last = _iterations_done(task, row["cap"])
    spent = row["failures"] * cost.cycles(last)
    spent += sum(n * cost.cycles(int(i)) for i, n in row["histogram"].items())
    return {
        "cycles": cost.cycles(last),
        "uniform_cycles": round(spent / row["trials"]) if row["trials"] else None,
        "cost_backend": cost.backend,
        "pareto": False,
    }


def rivals(rows: Sequence[Row], sources: Mapping[str, Source]) -> list[list[Row]]:
    """The rows with a cost, grouped by the problem that they solve: all but r and the decoder."""
    groups = defaultdict(list)
    for row in rows:
        source = sources[row["task"]]
        if row["cycles"] is not None and isinstance(source, Result):
            groups[row["n0"], row["d"], row["t"], repr(source.task.instances)].append(row)
    return list(groups.values())


def front(rows: Sequence[Row], cost: str) -> list[Row]:
    """By rising cost, the rows that no other beats in both cost and upper bound. The bound, unlike
    the DFR itself, does not favour a row for having had few trials."""
    best: list[Row] = []
    decoding = [row for row in rows if row["failures"] < row["trials"]]
    for row in sorted(decoding, key=lambda row: (row[cost], row["upper"])):
        if not best or row["upper"] < best[-1]["upper"]:
            best.append(row)
    return best


def with_costs(rows: Sequence[Row], sources: Mapping[str, Source], costs: Costs) -> list[Row]:
    """Of several back ends, each task takes its cheapest."""
    dearest_first = sorted(costs.decoders, key=lambda cost: -cost.cycles_at_5)
    by_key = {cost.key: cost for cost in dearest_first}
    tasks = {name: each.task for name, each in sources.items() if isinstance(each, Result)}
    by_task = {name: by_key.get(cost_key(task)) for name, task in tasks.items()}
    if not any(by_task.values()):
        raise InputError(
            "the file has no decoder of these results; `qcdfr bench DIR` measures them"
        )
    joined = [row | _UNKNOWN for row in rows]
    for row in joined:
        if cost := by_task.get(row["task"]):
            row |= _fields(row, tasks[row["task"]], cost) | {"cost_cpu": costs.machine.cpu}
    for group in rivals(joined, sources):
        for row in front(group, "cycles"):
            row["pareto"] = True
    return joined
