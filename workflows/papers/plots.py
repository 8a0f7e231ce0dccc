"""A paper's figure: our curves, with the published rates on them."""

import itertools
from collections.abc import Sequence

import matplotlib.figure
import pandas as pd
import qcdfr
from matplotlib.axes import Axes
from pairing import Pairing
from published import Experiment


def _rows_to_draw(pairing: Pairing, x: str) -> pd.DataFrame:
    last, rows = max(pairing.figure.failures), pairing.by_cap
    return rows[rows["cap"] <= last] if x == "cap" else rows[rows["cap"] == last]


def _published_points(pairings: Sequence[Pairing], x: str) -> dict[str, set[tuple[float, float]]]:
    points: dict[str, set[tuple[float, float]]] = {}
    for each in pairings:
        figure = each.figure
        apart = [f"{k} = {value}" for k, value in figure.where.items() if k != x.split(".")[-1]]
        for row in _rows_to_draw(each, x).to_dict("records"):
            # A logarithmic axis has no place for a count of 0.
            if (count := figure.failures.get(row["cap"])) and count.low:
                rate = (count.low + count.high) / 2 / figure.trials
                points.setdefault(", ".join(["the paper", *apart]), set()).add((row[x], rate))
    return points


def _panel(axes: Axes, experiment: Experiment, pairings: Sequence[Pairing]) -> None:
    x = experiment.plot_against
    rows = pd.concat([_rows_to_draw(each, x) for each in pairings])
    # A lone curve is labelled after the paper's decoder, and would pass for the paper's own.
    if rows["decoder"].nunique() == 1:
        rows = rows.assign(decoder="qcdfr")
    qcdfr.plot(rows, x=x, kind="dfr", ax=axes)
    legend = axes.get_legend()
    marks = [each for each in legend.legend_handles if each] if legend else []
    names = [text.get_text() for text in legend.get_texts()] if legend else []
    published = sorted(_published_points(pairings, x).items())
    for (name, points), marker in zip(published, itertools.cycle("x+12")):
        places, rates = zip(*sorted(points), strict=True)
        marks += axes.plot(places, rates, f"k{marker}", markersize=7, markeredgewidth=1, zorder=3)
        names.append(name)
        low, high = axes.get_ylim()
        axes.set_ylim(min(low, min(rates) / 2), high)
    axes.legend(marks, names, fontsize=7, loc="upper center", bbox_to_anchor=(0.5, -0.2))
    axes.set_title(experiment.title, fontsize=10)


def paper_figure(
    experiments: Sequence[tuple[Experiment, Sequence[Pairing]]],
) -> matplotlib.figure.Figure:
    columns = min(len(experiments), 2)
    rows = -(-len(experiments) // columns)
    size = 3 + 3.4 * columns, 4.4 * rows
    figure = matplotlib.figure.Figure(size, dpi=150, layout="constrained")
    for number, (experiment, pairings) in enumerate(experiments, 1):
        _panel(figure.add_subplot(rows, columns, number), experiment, pairings)
    return figure
