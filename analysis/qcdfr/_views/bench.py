"""Costs for people: a table for each primitive, with a column for each back end."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import asdict

from qcdfr._base.records import Columns
from qcdfr._base.text import count, setting
from qcdfr._store.costs import Costs
from qcdfr._store.imported.values import one_line
from qcdfr._study.task import dotted
from qcdfr._views.tables import aligned

_CODE = ["n0", "r", "d", "t"]


def flat_rows(costs: Costs) -> list[Columns]:
    """Every measurement as a primitive and a variant."""
    decoders = [
        {"primitive": "decoder", "variant": cost.decoder, "n0": cost.n0, "r": cost.r, "d": cost.d}
        | {"backend": cost.backend, "cycles": cost.cycles(cap), "cap": cap}
        | dotted(cost.settings)
        for cost in costs.decoders
        for cap in (1, 5)
    ]
    return [row | {"cpu": costs.machine.cpu} for row in [*map(asdict, costs.primitives), *decoders]]


def _identity(rows: Sequence[Columns]) -> list[str]:
    """The code, the variant, and the settings that tell decoders of one label apart."""
    others = dict.fromkeys(name for row in rows for name in row)
    seen = defaultdict(set)
    for row in rows:
        for name in others.keys() - {"backend", "cycles", "cap", *_CODE}:
            seen[name, row["variant"], row["r"], row["d"]].add(repr(row.get(name)))
    differing = {name for (name, *_), values in seen.items() if len(values) > 1}
    code = [n for n in _CODE if n in others and (n != "n0" or any(r[n] != 2 for r in rows))]
    return [*code, "variant", *(name for name in others if name in differing or name == "cap")]


def _table(primitive: str, rows: Sequence[Columns]) -> str:
    names = _identity(rows)
    lines: dict[str, tuple[Columns, dict[str, int]]] = {}
    for row in rows:
        cycles = lines.setdefault(repr([*map(row.get, names)]), (row, {}))[1]
        cycles[row["backend"]] = row["cycles"]
    columns = {name: [setting(row.get(name)) for row, _ in lines.values()] for name in names}
    backends = list(dict.fromkeys(row["backend"] for row in rows))
    for backend in backends:
        columns[backend] = [count(cycles.get(backend)) for _, cycles in lines.values()]
    if "cap" not in names:
        first: dict[tuple[int, ...], int] = {}
        ratios = columns["time vs. first"] = []
        for row, cycles in lines.values():
            own = cycles.get(backends[-1])
            base = own and first.setdefault(tuple(row[name] for name in _CODE), own)
            ratios.append(f"{own / base:.2f}" if own and base else "-")
    headed = {primitive if name == "variant" else name: cells for name, cells in columns.items()}
    return aligned({one_line(h): [*map(one_line, c)] for h, c in headed.items()}, left=[primitive])


def as_tables(costs: Costs) -> str:
    by_primitive = defaultdict(list)
    for row in flat_rows(costs):
        by_primitive[row["primitive"]].append(row)
    cpu, clock, compiler = costs.machine.cpu, costs.machine.clock, costs.machine.compiler
    notes = [one_line(f"Cycles ({clock}) on {cpu}, compiled by {compiler}.")]
    if costs.primitives:
        notes.append("`time vs. first` compares a code's rows on the last back end.")
    return "\n\n".join([*(_table(*each) for each in by_primitive.items()), "\n".join(notes)])
