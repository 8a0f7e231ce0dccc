"""Draws one plot of a selection, choosing whatever the caller left open."""

import textwrap
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from matplotlib.axes import Axes

from qcdfr._base.errors import InputError, located
from qcdfr._methods.models.predict import with_models
from qcdfr._report.costs import by_problem, with_costs
from qcdfr._report.records import Origin, Row
from qcdfr._report.rows import own_cap, row_for
from qcdfr._report.selection import (
    at_largest_caps,
    column_named,
    grouped,
    identity_names,
    select,
    varies,
)
from qcdfr._runs.progress import warn
from qcdfr._stats.bounds import counted_rate
from qcdfr._study.schema import read_name
from qcdfr._views.plots.curves import Legend, dfr_curves, plain_curves
from qcdfr._views.plots.figures import figure_of, literal, new_figure
from qcdfr._views.plots.heatmap import heat_map
from qcdfr._views.plots.iterations import iteration_histograms
from qcdfr._views.plots.look import Look, draw_target, label_in_log2
from qcdfr._views.plots.pareto import COSTS, pareto_plot
from qcdfr._views.plots.parts import parts_plot
from qcdfr._views.plots.series import MOST_SERIES, on_one_axis, swept_settings

KINDS = ["dfr", "cap", "iterations", "heatmap", "pareto", "parts"]
_CAPS_ALWAYS_DRAWN = 12
_CAPS_DRAWN_ONE_BY_ONE = 40
_MOST_LEVELS = 4
_LEGEND_CHARACTERS_AN_INCH = 14.1
_LEGEND_LINE_INCHES = 0.18
_CHARACTER_INCHES = 0.06
_USUAL_LOOK = Look()


def _rows_by_cap(rows: Sequence[Row]) -> list[Row]:
    """Up to the last cap at which any rate changes; of many, only those around a change."""
    last = max([1, *(i for row in rows for i in row.histogram or {})])
    by_cap = []
    for row in rows:
        if row.histogram is None:
            by_cap.append(row)
            continue
        end = min(max(last + 1, _CAPS_ALWAYS_DRAWN), row.cap or own_cap(row.source))
        caps = list(range(1, end + 1))
        if end > _CAPS_DRAWN_ONE_BY_ONE:
            changes = {i - before for i in row.histogram for before in (0, 1)}
            caps = sorted(cap for cap in changes | {1, end} if cap > 0)
        by_cap += [row_for(row.source, cap, row.dfr.confidence) for cap in caps]
    return with_costs(by_cap, rows[0].cost.file) if rows[0].cost else by_cap


def _pooled_by_multiplicity(rows: Sequence[Row]) -> list[Row]:
    """Adds up the distances of equal multiplicity, unless a stop rule chose their trials."""
    if any(row.dfr.method != "clopper-pearson" for row in rows):
        return list(rows)
    names = [name for name in identity_names(rows) if name != "errors.distance"]
    pooled = []
    for group in grouped(rows, [*names, "multiplicity"]):
        counts = sum(r.counts.failures for r in group), sum(r.counts.trials for r in group)
        pooled.append(replace(group[0], dfr=counted_rate(*counts, group[0].dfr.confidence)))
    return pooled


def _having(names: Sequence[str], rows: Sequence[Row]) -> list[Row]:
    kept = [row for row in rows if all(row.by_name.get(name) is not None for name in names)]
    if not kept:
        raise InputError(f"no task has a value for {' and '.join(names)}")
    return kept


def default_axis(rows: Sequence[Row]) -> tuple[Sequence[Row], str | None]:
    """The horizontal axis, and the rows with a column of that name. None stands for all caps."""
    if all(row.multiplicity is not None for row in rows) and varies("multiplicity", rows):
        return rows, "multiplicity"
    if swept := swept_settings(rows):
        return rows, swept[0]
    if joined := on_one_axis(rows):
        without = sum(row.by_name.get(joined[1]) is None for row in joined[0])
        if without <= min(_MOST_LEVELS, len(rows) / 2):
            return joined
    has_caps = all(row.histogram and row.cap for row in rows)
    if has_caps and len(rows) <= MOST_SERIES:
        return rows, None
    varied = [name for name in ["decoder", *identity_names(rows)] if varies(name, rows)]
    is_only = len(varied) == 1 and all(row.by_name.get(varied[0]) is not None for row in rows)
    return rows, varied[0] if is_only else "task"


def _has_a_place(row: Row) -> bool:
    """Trials without a failure have an upper limit to draw."""
    counts = row.dfr.counts or row.plain_trials
    return bool(row.dfr.value or (counts and counts.trials))


def _is_result(name: str, rows: Sequence[Row]) -> bool:
    return name not in ["task", "decoder", "study", "basis", "multiplicity", *identity_names(rows)]


def _curves(axes: Axes, rows: Sequence[Row], x: str, y: str | None) -> Legend:
    if y == "share":
        shares = [replace(row, dfr=row.share.rate) for row in rows if row.share]
        return dfr_curves(axes, shares, x, "share of the DFR")
    if y not in (None, "dfr"):
        return plain_curves(axes, _having([x, y], rows), x, y)
    return dfr_curves(axes, _pooled_by_multiplicity(rows) if x == "multiplicity" else rows, x)


def add_legend(axes: Axes, legend: Legend, *, own_figure: bool) -> None:
    if not legend:
        return
    handles = [handle for handle, _ in legend]
    characters = int(_LEGEND_CHARACTERS_AN_INCH * figure_of(axes).get_figwidth())
    names = [textwrap.fill(name, characters) for _, name in legend]
    labels = list(map(literal, names))
    if not own_figure:
        axes.legend(handles, labels, fontsize=8)
        return
    columns = min(max(characters // (max(map(len, names)) + 6), 1), 4)
    lines = -(-sum(name.count("\n") + 1 for name in names) // columns)
    figure = figure_of(axes)
    figure.legend(
        handles, labels, loc="outside lower center", ncols=columns, frameon=False, fontsize=8
    )
    upright = [tick.get_text() for tick in axes.get_xticklabels() if tick.get_rotation()]
    longest = max((len(line) for text in upright for line in text.split("\n")), default=0)
    below = _LEGEND_LINE_INCHES * lines + _CHARACTER_INCHES * longest
    figure.set_figheight(figure.get_figheight() + below)


def _column(flag: str, name: str | None, rows: Sequence[Row]) -> str | None:
    with located(flag):
        return None if name is None else column_named(name, rows)


def _heat_map_axes(rows: Sequence[Row], x: str | None, y: str | None) -> tuple[str, str]:
    spare = iter(name for name in swept_settings(rows) if name not in (x, y))
    x, y = x or next(spare, None), y or next(spare, None)
    if not x or not y or x == y:
        raise InputError("a heat map needs two different settings; name them with --x and --y")
    return x, y


def draw(
    rows: Sequence[Row],
    *,
    kind: str | None = None,
    x: str | None = None,
    y: str | None = None,
    title: str | None = None,
    look: Look = _USUAL_LOOK,
    axes: Axes | None = None,
) -> Axes:
    if unknown := sum(row.is_estimate and not _has_a_place(row) for row in rows):
        warn(
            f"estimates that have no value or bound at this cap are not drawn: {unknown:,}; "
            "run `qcdfr estimate` with that --cap, or with a larger --budget"
        )
    if unknown := sum(bool(row.model) and not row.dfr.value for row in rows):
        warn(f"models that give no DFR, or one below 2^-1074, are not drawn: {unknown:,}")
    rows = list(filter(_has_a_place, rows))
    if not rows:
        raise InputError("nothing has been counted or estimated yet, so there is nothing to plot")
    x, y = _column("--x", x, rows), _column("--y", y, rows)
    is_height = bool(y and _is_result(y, rows))
    with located("--kind"):
        usual = "pareto" if rows[0].cost and x in (None, *COSTS) else "dfr"
        chosen = read_name(kind or ("dfr" if is_height else "heatmap" if y else usual), KINDS)
    if chosen == "pareto" and not (rows[0].cost and x in (None, *COSTS)):
        raise InputError(f"--kind pareto needs --costs, and its --x is {' or '.join(COSTS)}")
    y_kinds = ["heatmap", "dfr", "cap"] if is_height else ["heatmap"]
    if (y and chosen not in y_kinds) or (x and chosen == "iterations"):
        raise InputError(f"--{'y' if y else 'x'} does not go with --kind {chosen}")
    if chosen not in ("dfr", "cap") and any(row.model for row in rows):
        raise InputError(f"models do not go with --kind {chosen}")
    if chosen == "cap" and x not in (None, "cap"):
        raise InputError("--x does not go with --kind cap")
    has_rate_axis = chosen in ("dfr", "cap", "pareto", "parts") and y in (None, "dfr", "share")
    if not has_rate_axis and (look.target or (look.rates and chosen != "heatmap")):
        raise InputError(f"--{'target' if look.target else 'rates'} needs an axis of failure rates")
    if chosen in ("iterations", "pareto"):
        rows = at_largest_caps(rows)
    if chosen == "cap" or "cap" in (x, y):
        rows, x = _rows_by_cap(at_largest_caps(rows)), x or ("cap" if chosen == "cap" else None)
    elif chosen == "parts":
        x = x or next(iter(swept_settings(rows)), "r")
        rows = _having([x], rows)
    elif chosen == "dfr" and x:
        rows = _having([x], rows)
    elif chosen == "dfr":
        rows, x = default_axis(_having([y], rows) if y else rows)
        if not x:
            rows, x = _rows_by_cap(rows), "cap"

    panel = axes or new_figure(width=look.width, height=look.height).axes[0]
    if chosen == "iterations":
        legend = iteration_histograms(panel, rows)
    elif chosen == "pareto":
        if not (groups := by_problem(_rows_by_cap(_having(["cycles"], rows)))):
            raise InputError("a Pareto front needs upper bounds, which estimates do not have")
        legend = pareto_plot(panel, groups, x or "cycles")
    elif chosen == "heatmap":
        x, y = _heat_map_axes(rows, x, y)
        legend = heat_map(panel, _having([x, y], rows), x, y, in_log2=look.rates == "log2")
    elif chosen == "parts":
        assert x
        legend = parts_plot(panel, rows, x)
    else:
        assert x
        legend = _curves(panel, _having(["cap"], rows) if x == "cap" else rows, x, y)
    if look.target:
        legend.append(draw_target(panel, look.target))
    is_deep = any(row.dfr.basis != "count" for row in rows)
    if has_rate_axis and (look.rates == "log2" or (is_deep and not look.rates)):
        label_in_log2(panel.yaxis)
    add_legend(panel, legend, own_figure=axes is None)
    if title:
        panel.set_title(literal(title.encode(errors="replace").decode()), fontsize=10)
    return panel


def draw_results(
    origins: Sequence[Origin], chosen: dict[str, Any], *, model: object = None, **how: Any
) -> Axes:
    """`chosen` selects rows as `select` does, and `how` is for `draw`."""
    rows = select(origins, **chosen, any_cap=True)
    if any(row.cap == 0 for row in rows):
        raise InputError("--cap: a plot needs at least 1")
    # Several caps are curves of their own, if the study has swept anything else.
    has_caps = chosen["cap"] is not None and len(own := at_largest_caps(rows)) < len(rows)
    if has_caps and how["kind"] in (None, "dfr") and not (how["x"] or chosen["costs"]):
        how["x"] = next((name for name in swept_settings(own) if name != "cap"), None)
    return draw(with_models(rows, model), **how)
