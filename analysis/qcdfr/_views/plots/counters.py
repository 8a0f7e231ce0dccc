"""Plots the counters of a replayed trial, at positions in error and at the others."""

from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from qcdfr._base.errors import InputError
from qcdfr._methods.causes.patterns import all_counters, syndrome_of
from qcdfr._methods.causes.replay import Replay
from qcdfr._views.plots.figures import COLOURS, literal, new_figure

_MOST_ROWS, _MOST_PANELS = 8, 4


def _draw_state(axes: Axes, replay: Replay, done: int) -> None:
    code, key = replay.task.code, np.array(replay.instance.h)
    residual = np.array(replay.states[done]["residual"], int)
    syndrome = syndrome_of(residual, key, code.r)
    syndrome[replay.instance.noise or []] ^= 1
    counters = all_counters(syndrome, key)
    edges = np.arange(code.d + 2) - 0.5
    for values, label, colour in [
        (np.delete(counters, residual), "not in error", COLOURS[0]),
        (counters[residual], "in error", COLOURS[1]),
    ]:
        heights = np.bincount(values, minlength=code.d + 1)
        axes.stairs(heights, edges, fill=True, alpha=0.65, color=colour, label=label)
    is_last = done == len(replay.states) - 1
    if not is_last and (threshold := replay.states[done + 1]["threshold"]):
        axes.axvline(threshold - 0.5, color="black", linestyle="--", linewidth=1, label="threshold")
    when = "at the end" if is_last else f"before iteration {done + 1}"
    axes.set_title(f"{when}: {len(residual)} in error", fontsize=9)
    axes.set(ylim=(0.6, 2 * code.n), yscale="log", xlabel="counter")
    axes.xaxis.set_major_locator(MaxNLocator(integer=True, nbins=6))


def counter_figure(replays: Sequence[Replay]) -> Figure:
    """A row for each replay, with its first state, its last, and some between."""
    if len(replays) > _MOST_ROWS:
        raise InputError(f"--plot has room for {_MOST_ROWS} tasks; choose among them with --task")
    # After a success there is nothing left to draw.
    lengths = [max(len(each.states) - (each.outcome == "success"), 1) for each in replays]
    columns = min(max(lengths), _MOST_PANELS)
    rows = len(replays)
    figure = new_figure(rows, columns, width=1 + 2.6 * columns, height=0.4 + 2.3 * rows)
    for row, (replay, length) in enumerate(zip(replays, lengths, strict=True)):
        panels = figure.axes[row * columns : (row + 1) * columns]
        shown = np.linspace(0, length - 1, min(length, columns)).round().astype(int).tolist()
        for axes, done in zip(panels, shown, strict=False):
            _draw_state(axes, replay, done)
        for axes in panels[len(shown) :]:
            axes.set_visible(False)
        panels[0].set_ylabel(f"{literal(replay.label)}, r = {replay.task.code.r}\npositions")
    handles, labels = figure.axes[0].get_legend_handles_labels()
    figure.legend(handles, labels, loc="outside upper center", ncols=3, frameon=False)
    return figure
