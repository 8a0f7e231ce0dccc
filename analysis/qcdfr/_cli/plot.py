"""Draws the DFR with its intervals. The kind `cap` shows every cap, `iterations` their
histogram, `heatmap` two settings, `pareto` constant-time cycles, and `parts` the parts of one
decoder's estimates. A point without failures is an arrow down from `upper`. An estimate is a
diamond, or until it converges a cross with a pale interval, and an arrow up from `at_least`.
Imported counts have open markers, and a model is a pale line.
"""

from argparse import ArgumentParser, Namespace

from qcdfr._cli import flags
from qcdfr._views.plots.draw import KINDS, draw_results
from qcdfr._views.plots.figures import figure_format, figure_of, save_figure
from qcdfr._views.plots.look import Look
from qcdfr._views.style import RATES


def configure(parser: ArgumentParser) -> None:
    flags.add_shared(parser, "folders")
    flags.add(parser, "--out FILE", "a .png, .svg or .pdf file (default: dfr.png)")
    parser.add_argument(
        "--kind",
        metavar="|".join(KINDS),
        help="what to draw (default: dfr, or pareto with --costs)",
    )
    flags.add(parser, "--x NAME", "any field of the report (default: the widest sweep)")
    flags.add(
        parser, "--y NAME", "a second setting for a heat map, or a result such as mean_iterations"
    )
    flags.add(parser, "--title TEXT", "a title")
    flags.add(parser, "--cap K,...|all", "draw a curve for each of these caps")
    flags.add(parser, f"--rates {'|'.join(RATES)}", "the axis (default: ten, if all are counts)")
    flags.add(parser, "--target P", "draw a line at this DFR, such as 2^-128")
    flags.add(
        parser, "--width LENGTH", "the figure's width, such as 8.5cm or 241pt (default: 6.4in)"
    )
    flags.add_shared(parser, "where", "model", "costs", "confidence")


def main(arguments: Namespace) -> None:
    path = "dfr.png" if arguments.out is None else arguments.out
    figure_format(path)
    look = Look.read(arguments.rates, arguments.target, arguments.width)
    how = {name: getattr(arguments, name) for name in ("kind", "x", "y", "title", "model")}
    chosen = {name: getattr(arguments, name) for name in ("where", "cap", "confidence", "costs")}
    axes = draw_results(arguments.folders, chosen, look=look, **how)
    save_figure(figure_of(axes), path, is_named=arguments.out is not None)
    print(path)
