"""The DFR over two settings."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import LogNorm
from matplotlib.patches import Patch, Rectangle

from qcdfr._base.errors import InputError
from qcdfr._base.text import percent, setting
from qcdfr._report.records import Row
from qcdfr._report.selection import identity_names, varies
from qcdfr._stats.rate import Rate
from qcdfr._views.plots.curves import Legend
from qcdfr._views.plots.figures import literal
from qcdfr._views.plots.look import label_in_log2
from qcdfr._views.plots.series import AXIS_TITLES, is_numeric
from qcdfr._views.style import Side, Style

_MOST_NUMBERED = 10
_MOST_TICKS = 12
_NO_FAILURES: dict[str, Any] = {"facecolor": "white", "edgecolor": "0.8", "hatch": "///"}


def _places(name: str, rows: Sequence[Row]) -> dict[str, int]:
    values = [row.by_name[name] for row in rows]
    ordered = sorted(values) if is_numeric(name, rows) else values
    return {text: at for at, text in enumerate(dict.fromkeys(map(setting, ordered)))}


def _cells(rows: Sequence[Row], x: str, y: str) -> dict[tuple[str, str], list[Row]]:
    cells: dict[tuple[str, str], list[Row]] = {}
    for row in rows:
        cells.setdefault((setting(row.by_name[x]), setting(row.by_name[y])), []).append(row)
    for cell in cells.values():
        if len(cell) > 1:
            names = (
                name for name in ["decoder", *identity_names(cell), "basis"] if varies(name, cell)
            )
            name = next(names, "task")
            raise InputError(
                f"{len(cell)} tasks fall in one cell of the heat map; "
                f"choose one, as with --where {name}={cell[0].by_name.get(name)}"
            )
    return cells


def heat_map(axes: Axes, rows: Sequence[Row], x: str, y: str, *, in_log2: bool) -> Legend:
    cells, columns, lines = _cells(rows, x, y), _places(x, rows), _places(y, rows)
    rates = np.full((len(lines), len(columns)), np.nan)
    measured = [row.dfr.value for row in rows if row.dfr.value] or [rows[0].dfr.upper]
    scale = LogNorm(min(min(measured), max(measured) / 10), max(measured))
    for (across, up), [row] in cells.items():
        column, line = columns[across], lines[up]
        if row.dfr.value:
            rates[line, column] = row.dfr.value
        else:
            axes.add_patch(Rectangle((column - 0.5, line - 0.5), 1, 1, **_NO_FAILURES))
        is_numbered = max(len(columns), len(lines)) <= _MOST_NUMBERED
        if is_numbered or row.is_sampled:
            text = _figure(row.dfr, in_log2=in_log2)
            text = text if is_numbered else ""
            if row.is_sampled and row.dfr.value:
                text = f"~{text}" if row.dfr.converged else f"~{text}?"
            elif row.imported:
                text += "*"
            dark = row.dfr.value and scale(row.dfr.value) < 0.6
            colour = "white" if dark else "black"
            size = 8 if len(columns) < 8 else 6
            axes.text(column, line, text, ha="center", va="center", color=colour, fontsize=size)
    edges = (np.arange(len(places) + 1) - 0.5 for places in (columns, lines))
    mesh = axes.pcolormesh(*edges, rates, norm=scale, cmap="viridis")
    bar = axes.figure.colorbar(mesh, ax=axes, label="DFR")
    if in_log2:
        label_in_log2(bar.ax.yaxis)
    axes.grid(visible=False)
    for axis, name, places in [(axes.xaxis, x, columns), (axes.yaxis, y, lines)]:
        shown = list(places)[:: -(-len(places) // _MOST_TICKS)]
        axis.set_ticks([places[text] for text in shown], list(map(literal, shown)))
        axis.set_label_text(literal(AXIS_TITLES.get(name, name)))
    legend: Legend = []
    if not all(row.dfr.value for row in rows):
        level = percent(rows[0].dfr.confidence)
        legend.append((Patch(**_NO_FAILURES), f"no failures: {level} upper limit"))
    for label in dict.fromkeys(row.label for row in rows if row.imported):
        legend.append((Patch(visible=False), f"* {label}"))
    if any(row.is_sampled and row.dfr.value for row in rows):
        legend.append((Patch(visible=False), "~ an estimate, with ? if it has not converged"))
    return legend


def _figure(dfr: Rate, *, in_log2: bool) -> str:
    """Without failures, it is the upper limit."""
    side: Side = None if dfr.value else "high"
    value, sign = dfr.value or dfr.upper, "" if dfr.value else "<"
    if in_log2:
        return sign + Style(rates="log2", digits=1).log2(math.log2(value), side)
    return sign + Style(digits=2).rate(value, side)
