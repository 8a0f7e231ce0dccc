from argparse import ArgumentParser, Namespace

from qcdfr._cli import flags
from qcdfr._report.selection import select
from qcdfr._views.formats import FORMATS, formatted


def configure(parser: ArgumentParser) -> None:
    flags.add_folders(parser)
    parser.add_argument("--cap", metavar="K|all", help="the DFR after at most K iterations")
    flags.add_where(parser)
    flags.add_costs(parser)
    flags.add_confidence(parser)
    flags.add_format(parser, *FORMATS[1:])


def main(arguments: Namespace) -> None:
    print(formatted(select(**flags.given(arguments), any_cap=True), arguments.format))
