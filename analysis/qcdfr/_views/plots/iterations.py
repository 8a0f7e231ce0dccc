"""Histograms of the iterations that trials took."""

from collections.abc import Sequence

from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from qcdfr._base.errors import InputError
from qcdfr._report.records import Row
from qcdfr._report.selection import short_names
from qcdfr._views.plots.curves import Legend
from qcdfr._views.plots.figures import COLOURS, literal
from qcdfr._views.plots.series import MOST_SERIES


def iteration_histograms(axes: Axes, rows: Sequence[Row]) -> Legend:
    rows = [row for row in rows if row.histogram is not None]
    if not rows:
        raise InputError("none of these results has a histogram of iterations")
    if len(rows) > MOST_SERIES:
        raise InputError(
            f"{len(rows):,} histograms are more than the {MOST_SERIES} that fit; "
            "choose some with --where"
        )
    seen = [i for row in rows for i in row.histogram or {}] or [0]
    first, last = min(seen), max(seen)
    failed_at = last + max(2, round((last - first) / 7))
    width = 0.84 / len(rows)
    legend: Legend = []
    names = short_names(rows, brief=True)
    axes.set_yscale("log")
    for number, (row, name) in enumerate(zip(rows, names, strict=True)):
        counts = {**(row.histogram or {}), failed_at: row.counts.failures}
        bars = axes.bar(
            [i + (number - (len(rows) - 1) / 2) * width for i in counts],
            [n / row.counts.trials for n in counts.values()],
            width,
            color=COLOURS[number % len(COLOURS)],
            hatch=["", "////", "...."][number // len(COLOURS)],
            edgecolor="white" if number >= len(COLOURS) else "none",
            linewidth=0,
            label=literal(name),
        )
        legend.append((bars, name))
    ticks = MaxNLocator(integer=True).tick_values(first, max(last, first + 1))
    shown = [int(tick) for tick in ticks if first <= tick <= last]
    axes.set_xticks([*shown, failed_at], [*map(str, shown), "failed"])
    axes.set_ylim(0.5 / max(row.counts.trials for row in rows), 1.5)
    axes.set_xlabel("iterations")
    axes.set_ylabel("share of trials")
    return legend
