from argparse import ArgumentParser, Namespace

from qcdfr._cli import flags
from qcdfr._report.selection import select
from qcdfr._views.plots.draw import KINDS, draw
from qcdfr._views.plots.figures import figure_format, figure_of, save_figure


def configure(parser: ArgumentParser) -> None:
    flags.add_folders(parser)
    parser.add_argument(
        "--out", metavar="FILE", default="dfr.png", help=".png, .svg or .pdf (default: %(default)s)"
    )
    parser.add_argument(
        "--kind", metavar="|".join(KINDS), help="default: dfr, or pareto with --costs"
    )
    parser.add_argument(
        "--x", metavar="NAME", help="any column of the report (default: the widest sweep)"
    )
    parser.add_argument("--y", metavar="NAME", help="the second setting of a heat map")
    parser.add_argument("--title", metavar="TEXT", help="default: none")
    flags.add_where(parser)
    flags.add_costs(parser)
    flags.add_cap(parser)
    flags.add_confidence(parser)


def main(arguments: Namespace) -> None:
    figure_format(arguments.out)
    rows = select(**flags.given(arguments, without="out kind x y title"))
    axes = draw(rows, kind=arguments.kind, x=arguments.x, y=arguments.y, title=arguments.title)
    save_figure(figure_of(axes), arguments.out)
    print(arguments.out)
