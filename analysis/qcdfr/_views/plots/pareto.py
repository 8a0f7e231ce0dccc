"""The DFR against constant-time cycles: a curve over the cap for each task, and the front."""

from collections.abc import Sequence
from typing import Any

from matplotlib.axes import Axes
from matplotlib.ticker import EngFormatter, LogLocator, NullFormatter

from qcdfr._report.costs import front
from qcdfr._report.records import Row
from qcdfr._views.plots.curves import Legend, draw_series, finish_dfr_axis
from qcdfr._views.plots.figures import literal
from qcdfr._views.plots.series import series_along

COSTS = {"cycles": "cycles at a fixed cap", "uniform_cycles": "mean cycles, stopping early"}
_WIDEST_LINEAR_RANGE = 8
_CAP_LABEL: dict[str, Any] = {"textcoords": "offset points", "ha": "right", "va": "top", "size": 8}


def _worth_drawing(row: Row) -> bool:
    """A cap that decodes nothing more than the one below it only costs more."""
    return row.cap in (row.histogram or {})


def _draw_front(axes: Axes, best: Sequence[Row], x: str, end: float) -> Legend:
    xs, limits = [row.by_name[x] for row in best], [row.dfr.upper for row in best]
    [line] = axes.step(
        [*xs, end], [*limits, limits[-1]], where="post", color="0.75", linewidth=4, zorder=1
    )
    axes.plot(xs, limits, "o", color="0.2", markersize=10, fillstyle="none", markeredgewidth=0.7)
    for row in best:
        place = row.by_name[x], row.dfr.upper
        axes.annotate(str(row.cap), place, (-7, -4), **_CAP_LABEL)
    return [(line, "front of the upper bounds, with caps")]


def pareto_plot(axes: Axes, groups: Sequence[Sequence[Row]], x: str) -> Legend:
    """Each group, whose rows cover every cap, has a front of its own."""
    every = [row for group in groups for row in group]
    rows = [row for row in every if _worth_drawing(row)] or every
    axes.set_yscale("log")
    legend: Legend = []
    for number, series in enumerate(series_along("cap", rows)):
        costs = [row.by_name[x] for row in series.rows]
        line = draw_series(axes, series, costs, number)
        legend.append((line, series.name))
        if series.joined:
            # Dots lead on to the upper limit at which a curve ends.
            heights = [row.dfr.value or row.dfr.upper for row in series.rows]
            axes.plot(costs, heights, ":", color=line.get_color(), linewidth=0.8)
    least, most = min(row.by_name[x] for row in rows), max(row.by_name[x] for row in rows)
    fronts = [best for group in groups if (best := front(group, x))]
    legend += [entry for best in fronts for entry in _draw_front(axes, best, x, most)][:1]
    if most > _WIDEST_LINEAR_RANGE * least:
        axes.set_xscale("log")
        axes.xaxis.set_major_locator(LogLocator(subs=(1, 2, 5)))
        axes.xaxis.set_minor_formatter(NullFormatter())
    axes.xaxis.set_major_formatter(EngFormatter())
    backends = ", ".join(dict.fromkeys(row.by_name["cost_backend"] for row in rows))
    axes.set_xlabel(
        literal(f"constant-time {COSTS[x]}\n({rows[0].by_name['cost_cpu']}, {backends})")
    )
    return legend + finish_dfr_axis(axes, rows)
