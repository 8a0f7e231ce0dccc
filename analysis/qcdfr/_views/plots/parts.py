"""How the parts of one decoder's estimates take over from each other along an axis."""

from collections.abc import Sequence
from dataclasses import replace

from matplotlib.axes import Axes

from qcdfr._base.errors import InputError
from qcdfr._report.parts import Part
from qcdfr._report.records import Row
from qcdfr._report.selection import by_decoder, identity_names
from qcdfr._views.plots.curves import Legend, dfr_curves, draw_series, finish_dfr_axis
from qcdfr._views.plots.series import Series, is_numeric, tied_to


def _row_of(part: Part, row: Row) -> Row:
    mean = part.mean
    figure = replace(
        row.dfr, value=mean.value, low=mean.low, high=mean.high, at_least=part.at_least
    )
    return replace(row, dfr=replace(figure, converged=part.state == "converged"))


def _bulk_first(parts: Sequence[Part]) -> list[Part]:
    return [*parts[-1:], *parts[:-1]]


def parts_plot(axes: Axes, rows: Sequence[Row], x: str) -> Legend:
    """The whole DFR as in any plot, and below it each part that has a figure."""
    if not is_numeric(x, rows):
        raise InputError(f"--kind parts needs a number on its axis, such as --x r, not {x}")
    along = [x, *tied_to(x, rows)]
    if len(by_decoder(rows, [name for name in identity_names(rows) if name not in along])) > 1:
        raise InputError(f"--kind parts draws one decoder along {x}; choose it with --where")
    by_part: dict[str, list[Row]] = {}
    for row in rows:
        for part in _bulk_first(row.estimate.parts if row.estimate else ()):
            # A part without a figure takes its colour too, so that decoders' plots look alike.
            own = by_part.setdefault(part.name, [])
            if part.mean.value:
                own.append(_row_of(part, row))
    if not any(by_part.values()):
        raise InputError("--kind parts needs estimates with parts; run `qcdfr estimate` first")
    totals = dfr_curves(axes, rows, x)
    axes.autoscale(axis="y")
    legend: Legend = []
    for number, (name, own) in enumerate(by_part.items(), start=1):
        if not own:
            continue
        line = draw_series(axes, Series(name, own), [row.by_name[x] for row in own], number)
        line.set(marker="s", markersize=3.5, markerfacecolor=line.get_color(), linestyle="--")
        # Points that have not converged stand alone, and the eye needs to follow the part.
        path = sorted((row.by_name[x], row.dfr.value) for row in own)
        axes.plot(*zip(*path, strict=True), color=line.get_color(), linewidth=0.7, alpha=0.4)
        legend.append((line, f"part {name}"))
    marks = finish_dfr_axis(axes, [*rows, *(row for own in by_part.values() for row in own)])
    names = {name for _, name in marks}
    return [entry for entry in totals if entry[1] not in names] + legend + marks
