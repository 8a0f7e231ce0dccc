"""The plot of `qcdfr tune`."""

from qcdfr._methods.tune.tuning import PLOT_FILE, Tuning


def save_plot(tuning: Tuning) -> None:
    """An estimate holds for one cap, so it has no such curve."""
    if tuning.search.is_deep:
        return
    from qcdfr._views.plots.draw import draw
    from qcdfr._views.plots.figures import figure_of, save_figure

    save_figure(figure_of(draw(tuning.rows, kind="cap")), tuning.folder / PLOT_FILE, is_named=False)
