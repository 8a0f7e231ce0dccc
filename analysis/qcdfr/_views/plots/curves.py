"""The DFR with its interval against one column."""

import itertools
import textwrap
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from typing import Any, Literal

from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator

from qcdfr._base.errors import InputError
from qcdfr._base.text import percent, setting
from qcdfr._methods.extrapolate import line_beyond
from qcdfr._report.records import Row
from qcdfr._report.selection import by_decoder, identity_names, short_names
from qcdfr._views.plots.figures import COLOURS, MARKERS, figure_of, literal
from qcdfr._views.plots.series import (
    Series,
    axis_title,
    by_origin,
    is_numeric,
    series_along,
    tied_to,
)

_INCHES_FOR_A_TICK = 0.61
_MOST_NAMED_TICKS = 40
# Of the width of the plot: how far apart the curves are drawn, so that no interval hides another.
_SIDEWAYS_SHIFT = 0.008
_LEAST_LOG2 = -900  # so that a float holds the rate, with a margin around it
Legend = list[tuple[Any, str]]
_ESTIMATE_STYLE = {"marker": "d", "markersize": 7, "markerfacecolor": "none", "linestyle": ":"}
_MODEL_STYLE = {"marker": "_", "markersize": 10, "markeredgewidth": 3, "linewidth": 3, "alpha": 0.4}
_UNCONVERGED_STYLE: dict[str, Any] = {"marker": "x", "markersize": 6, "linestyle": "none"}
_ARROW_LENGTH = 0.35  # as a share of its limit


def _style(number: int, row: Row) -> dict[str, Any]:
    colour = COLOURS[number % len(COLOURS)]
    style = {
        "color": colour,
        "marker": MARKERS[number % len(MARKERS)],
        "markersize": 4.5,
        "markerfacecolor": "white" if row.imported else colour,
        "linestyle": "--" if row.imported else "-",
        "linewidth": 1.1,
    }
    if row.is_estimate:
        return style | _ESTIMATE_STYLE | ({} if row.is_sampled else {"markerfacecolor": colour})
    return style | _MODEL_STYLE if row.model else style


def _is_doubtful(row: Row) -> bool:
    return bool(row.dfr.value) and row.dfr.converged is False


def _lower_limit(row: Row) -> float | None:
    """What is rigorous about an estimate. Of a count that has converged, the interval is."""
    return row.dfr.at_least if row.is_sampled or row.dfr.converged is False else None


def _ceiling(row: Row) -> float:
    return (row.dfr.value or row.dfr.upper) if row.dfr.converged is False else row.dfr.high


def _draw_limits(
    axes: Axes, points: Sequence[tuple[float, float]], colour: Any, side: Literal["lower", "upper"]
) -> None:
    """Each is a mark, with an arrow towards the side on which the DFR lies."""
    if points:
        limits = [limit for _, limit in points]
        length = _ARROW_LENGTH if side == "upper" else _ARROW_LENGTH / (1 - _ARROW_LENGTH)
        axes.errorbar(
            [x for x, _ in points],
            limits,
            yerr=[length * limit for limit in limits],
            lolims=side == "lower",
            uplims=side == "upper",
            fmt="_",
            color=colour,
            markersize=8,
            capsize=3 if side == "upper" else 1.5,  # a lower limit must not hide its estimate
            linewidth=1.1,
            label=f"{side} limits",
        )


def _draw_intervals(
    axes: Axes, points: Sequence[tuple[float, Row]], colour: Any, **style: Any
) -> None:
    if bars := [(x, row.dfr.low, row.dfr.high) for x, row in points]:
        axes.vlines(*zip(*bars, strict=True), color=colour, **style)


def draw_series(axes: Axes, series: Series, places: Sequence[float], number: int) -> Line2D:
    style = _style(number, series.rows[0])
    if not series.joined:
        style["linestyle"] = "none"
    points = sorted(zip(places, series.rows, strict=True), key=lambda point: point[0])
    at_least = [(x, limit) for x, row in points if (limit := _lower_limit(row))]
    _draw_limits(axes, at_least, style["color"], "lower")
    if doubtful := [(x, row) for x, row in points if _is_doubtful(row)]:
        crosses = [(x, row.dfr.value) for x, row in doubtful]
        axes.plot(*zip(*crosses, strict=True), color=style["color"], **_UNCONVERGED_STYLE)
        with_interval = [(x, row) for x, row in doubtful if row.dfr.low]
        _draw_intervals(axes, with_interval, style["color"], linewidth=2.5, alpha=0.3)
        points = [(x, row) for x, row in points if not _is_doubtful(row)]
    xs = [x for x, _ in points]
    # A gap, not a line, passes a point without failures.
    [line] = axes.plot(xs, [row.dfr.value or float("nan") for _, row in points], **style)
    line.set_label(literal(series.name))
    failed = [(x, row) for x, row in points if row.dfr.value and not row.model]
    _draw_intervals(axes, failed, style["color"], linewidth=1.1)
    at_most = [(x, row.dfr.upper) for x, row in points if not row.dfr.value]
    _draw_limits(axes, at_most, style["color"], "upper")
    return line


def _place_numbers(axes: Axes, values: Sequence[float]) -> bool:
    """Lays out a numeric axis, and says whether it is logarithmic."""
    distinct = sorted(set(values))
    if distinct[0] > 0 and distinct[-1] / distinct[0] > 1000:
        axes.set_xscale("log")
        return True
    axes.ticklabel_format(axis="x", useOffset=False)
    gaps = [b - a for a, b in itertools.pairwise(distinct)]
    most = axes.get_position().width * figure_of(axes).get_figwidth() / _INCHES_FOR_A_TICK
    if len(distinct) <= most and all(gap > sum(gaps) / (1.5 * most) for gap in gaps):
        axes.set_xticks(distinct)
    elif all(isinstance(value, int) for value in distinct):
        axes.xaxis.set_major_locator(MaxNLocator(min(int(most), 10), integer=True))
    return False


def _place_names(axes: Axes, names: Sequence[str]) -> None:
    if len(names) <= _MOST_NAMED_TICKS:
        few = len(names) <= 5
        labels = [literal(textwrap.fill(name, 80 // len(names) if few else 50)) for name in names]
        axes.set_xticks(range(len(names)), labels, rotation=0 if few else 90, fontsize=8)
    axes.set_xlim(-0.5, len(names) - 0.5)


def _spread(
    all_series: Sequence[Series], places: dict[Row, float], step: float, *, steep: bool
) -> dict[Row, float]:
    """Sets side by side the points that several series have at one place."""
    sharing: dict[float, dict[int, list[Row]]] = defaultdict(lambda: defaultdict(list))
    for number, series in enumerate(all_series):
        for row in series.rows:
            # A steep curve would move visibly, so there only the upper limits are shifted.
            if not (steep and row.dfr.value):
                sharing[places[row]][number].append(row)
    moved = dict(places)
    for place, by_series in sharing.items():
        gap = step * min(1.5, 6 / len(by_series))
        for rank, rows in enumerate(by_series.values()):
            moved |= {row: place + (rank - (len(by_series) - 1) / 2) * gap for row in rows}
    return moved


def _arrow(character: str) -> Line2D:
    marker = f"${character}$"
    return Line2D([], [], color="0.3", marker=marker, markersize=9, markeredgewidth=0.2, ls="none")


def finish_dfr_axis(axes: Axes, rows: Sequence[Row], quantity: str = "DFR") -> Legend:
    legend: Legend = []
    level = percent(rows[0].dfr.confidence)
    if not all(row.dfr.value for row in rows):
        legend.append((_arrow("\u21a7"), f"no failures: {level} upper limit"))
    if any(map(_is_doubtful, rows)):
        cross = Line2D([], [], color="0.3", **_UNCONVERGED_STYLE)
        legend.append((cross, "not converged, so perhaps too low"))
    if any(map(_lower_limit, rows)):
        legend.append((_arrow("\u21a5"), f"rigorous {level} lower limit"))
    low, high = axes.get_ylim()
    # At least a factor of 20, so that a small difference does not look like a large one.
    margin = max(20 * low / high, 1) ** 0.5
    axes.set_ylim(low / margin, min(high * margin, 1.5))
    is_modelled = all(row.model for row in rows)
    axes.set_ylabel(f"modelled {quantity}" if is_modelled else f"{quantity}, with {level} interval")
    return legend


def _colour_numbers(all_series: Sequence[Series], x: str) -> list[int]:
    """A curve of estimates, or a model, has the colour of the same decoder's counts."""
    firsts = [series.rows[0] for series in all_series]
    groups = by_decoder(firsts, [name for name in identity_names(firsts) if name != x])
    numbers = {row: number for number, group in enumerate(groups) for row in group}
    return [numbers[row] for row in firsts]


def _draw_extrapolation(axes: Axes, counted: Sequence[Row], end: int, colour: Any) -> Legend:
    if not (points := line_beyond(counted, end)):
        return []
    value, low, high = (
        [2.0 ** max(getattr(log2, name), _LEAST_LOG2) for log2 in points.values()]
        for name in ("value", "low", "high")
    )
    axes.fill_between(list(points), low, high, color=colour, alpha=0.12, linewidth=0)
    axes.plot(list(points), value, "-.", color=colour, linewidth=0.9, label="extrapolation")
    sample = Line2D([], [], color="0.3", linestyle="-.", linewidth=0.9)
    return [(sample, "extrapolated from counts")]


def _draw_levels(axes: Axes, levels: dict[Row, str], first_number: int) -> Legend:
    legend: Legend = []
    for number, (row, name) in enumerate(levels.items(), start=first_number):
        colour, dfr = COLOURS[number % len(COLOURS)], row.dfr
        style = "--" if row.dfr.value and not row.is_sampled else ":"
        if dfr.converged is False and (limit := _lower_limit(row)):
            height, remark = limit, ": not converged, lower limit"
        elif dfr.value:
            height, remark = dfr.value, ": not converged" if _is_doubtful(row) else ""
        else:
            height, remark = dfr.upper, ": upper limit"
        line = axes.axhline(height, color=colour, linestyle=style, linewidth=1.1)
        if dfr.value and dfr.converged is not False and not row.model:
            axes.axhspan(dfr.low, dfr.high, color=colour, alpha=0.12, linewidth=0)
        legend.append((line, name + remark))
    return legend


def dfr_curves(axes: Axes, rows: Sequence[Row], x: str, quantity: str = "DFR") -> Legend:
    """With x = "task", every row has a place of its own. A row without x is a horizontal line."""
    every, rows = rows, [row for row in rows if row.by_name.get(x) is not None]
    steep = False
    if x == "task":
        names = short_names(rows, brief=True)
        places: dict[Row, float] = {row: at for at, row in enumerate(rows)}
        _place_names(axes, names)
        all_series = by_origin(rows)
        width = 0.0
    elif is_numeric(x, rows):
        places = {row: row.by_name[x] for row in rows}
        is_log = _place_numbers(axes, list(places.values()))
        width = 0.0 if is_log else max(places.values()) - min(places.values())
        heights = [(row.model and row.dfr.value) or _ceiling(row) for row in rows]
        steep = max(heights) > 300 * min(heights)
        all_series = series_along(x, rows)
    else:
        # A long value is shown cut short, so its text cannot stand for it.
        shown = {repr(row.by_name[x]): setting(row.by_name[x]) for row in rows}
        order, names = {value: at for at, value in enumerate(shown)}, list(shown.values())
        places = {row: order[repr(row.by_name[x])] for row in rows}
        _place_names(axes, names)
        all_series = [Series(each.name, each.rows, joined=False) for each in series_along(x, rows)]
        width = 2.0 * len(names)
    axes.set_yscale("log")
    legend: Legend = []
    moved = _spread(all_series, places, width * _SIDEWAYS_SHIFT, steep=steep)
    estimated = [row.r or 0 for row in rows if row.is_estimate and (x, quantity) == ("r", "DFR")]
    numbers, extrapolated = _colour_numbers(all_series, x), []
    for number, series in zip(numbers, all_series, strict=True):
        repeats = len({places[row] for row in series.rows}) < len(series.rows)
        drawn = replace(series, joined=series.joined and not repeats)
        line = draw_series(axes, drawn, [moved[row] for row in series.rows], number)
        legend.append((line, series.name))
        if estimated and drawn.joined and not tied_to(x, series.rows):
            extrapolated += _draw_extrapolation(axes, series.rows, max(estimated), line.get_color())
    if len(rows) < len(every):
        names = short_names(every, [n for n in identity_names(every) if n != x], brief=True)
        levels = {row: name for row, name in zip(every, names, strict=True) if row not in places}
        legend += _draw_levels(axes, levels, max(numbers) + 1)
    axes.set_xlabel(literal(axis_title(x, rows)))
    return legend + extrapolated[:1] + finish_dfr_axis(axes, rows, quantity)


def plain_curves(axes: Axes, rows: Sequence[Row], x: str, y: str) -> Legend:
    """Of a result that has no interval, such as the mean number of iterations."""
    if not (is_numeric(x, rows) and is_numeric(y, rows)):
        raise InputError(f"a curve of {y} against {x} needs numbers in both")
    _place_numbers(axes, [row.by_name[x] for row in rows])
    heights = [row.by_name[y] for row in rows]
    if min(heights) > 0 and max(heights) > 100 * min(heights):
        axes.set_yscale("log")
    legend: Legend = []
    for number, series in enumerate(series_along(x, rows)):
        points = sorted((row.by_name[x], row.by_name[y]) for row in series.rows)
        style = _style(number, series.rows[0])
        if not series.joined:
            style["linestyle"] = "none"
        [line] = axes.plot(*zip(*points, strict=True), label=literal(series.name), **style)
        legend.append((line, series.name))
    axes.set_xlabel(literal(axis_title(x, rows)))
    axes.set_ylabel(literal(y))
    return legend
