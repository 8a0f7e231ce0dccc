from argparse import ArgumentParser, Namespace

from qcdfr._cli import flags
from qcdfr._report.selection import select
from qcdfr._views.plots.draw import KINDS, draw
from qcdfr._views.plots.figures import figure_format, figure_of, save_figure


def configure(parser: ArgumentParser) -> None:
    flags.add_shared(parser, "folders")
    flags.add(parser, "--out FILE", ".png, .svg or .pdf (default: %(default)s)", default="dfr.png")
    parser.add_argument(
        "--kind", metavar="|".join(KINDS), help="default: dfr, or pareto with --costs"
    )
    flags.add(parser, "--x NAME", "any column of the report (default: the widest sweep)")
    flags.add(parser, "--y NAME", "the second setting of a heat map")
    flags.add(parser, "--title TEXT", "default: none")
    flags.add_shared(parser, "where", "costs", "cap", "confidence")


def main(arguments: Namespace) -> None:
    figure_format(arguments.out)
    rows = select(**flags.given(arguments, without="out kind x y title"))
    axes = draw(rows, kind=arguments.kind, x=arguments.x, y=arguments.y, title=arguments.title)
    save_figure(figure_of(axes), arguments.out)
    print(arguments.out)
