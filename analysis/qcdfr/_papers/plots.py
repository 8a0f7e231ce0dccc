"""A paper's figure: our curves, with the published rates on them."""

import itertools
from collections.abc import Mapping, Sequence

from qcdfr._papers.figures import Experiment
from qcdfr._papers.pairing import Pairing
from qcdfr._report.records import Row
from qcdfr._report.selection import column_named
from qcdfr._views.plots.curves import dfr_curves
from qcdfr._views.plots.figures import Axes, Figure, literal, new_figure


def _caps(pairing: Pairing, x: str) -> Sequence[int]:
    last = max(pairing.figure.failures)
    return range(1, last + 1) if x == "cap" else [last]


def _published_name(where: Mapping[str, object], row: Row, x: str) -> str:
    apart = [f"{key} = {value}" for key, value in where.items() if column_named(key, [row]) != x]
    return ", ".join(["the paper", *apart])


def _panel(axes: Axes, experiment: Experiment, pairings: Sequence[Pairing]) -> None:
    x = experiment.plot_against
    rows = [(each.figure, each.row(cap)) for each in pairings for cap in _caps(each, x)]
    legend = dfr_curves(axes, [row for _, row in rows], x)
    # A lone curve is labelled after the paper's decoder, and would pass for the paper's own.
    if len(labels := {row.decoder for _, row in rows}) == 1:
        legend = [(mark, "qcdfr" if name in labels else name) for mark, name in legend]
    published: dict[str, set[tuple[float, float]]] = {}
    for figure, row in rows:
        # A logarithmic axis has no place for a count of 0.
        if (count := figure.failures.get(row.cap or 0)) and count.low:
            rate = (count.low + count.high) / 2 / figure.trials
            published.setdefault(_published_name(figure.where, row, x), set()).add(
                (row.by_name[x], rate)
            )
    for (name, points), marker in zip(sorted(published.items()), itertools.cycle("x+12")):
        places, rates = zip(*sorted(points), strict=True)
        [marks] = axes.plot(places, rates, f"k{marker}", markersize=7, markeredgewidth=1, zorder=3)
        legend.append((marks, name))
        low, high = axes.get_ylim()
        axes.set_ylim(min(low, min(rates) / 2), high)
    axes.legend([mark for mark, _ in legend], [literal(name) for _, name in legend], fontsize=7)
    axes.set_title(literal(experiment.title), fontsize=10)


def paper_figure(experiments: Sequence[tuple[Experiment, Sequence[Pairing]]]) -> Figure:
    columns = min(len(experiments), 2)
    rows = -(-len(experiments) // columns)
    figure = new_figure(rows, columns, width=3 + 3.4 * columns, height=3.6 * rows)
    for axes, (experiment, pairings) in zip(figure.axes, experiments, strict=False):
        _panel(axes, experiment, pairings)
    for unused in figure.axes[len(experiments) :]:
        unused.remove()
    return figure
