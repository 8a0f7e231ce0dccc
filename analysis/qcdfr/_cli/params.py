from argparse import ArgumentParser, Namespace

from qcdfr._cli import flags
from qcdfr._methods.params import BlockSize, block_sizes
from qcdfr._views.params import size_columns, size_notes
from qcdfr._views.tables import aligned


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("listed", metavar="R", nargs="*", help="a block size")
    parser.add_argument("--near", metavar="R", help="R, and the five primes on each side of it")
    parser.add_argument("--between", metavar=("A", "B"), nargs=2, help="the primes from A to B")
    flags.add_conditions_on_r(parser)
    parser.add_argument("--n0", default=2, help="the number of blocks (default: 2)")
    parser.add_argument("-d", "--d", help="the column weight, for the number of fake bits")
    parser.add_argument("-t", "--t", help="the error weight, for a rough cost of an attack")
    parser.add_argument(
        "--security", metavar="BITS", default=128, help="for the fake bits (default: 128)"
    )
    flags.add_format(parser, "csv", "json")


def _as_table(rows: list[BlockSize]) -> str:
    if not rows:
        return "No such r."
    return "\n".join([aligned(size_columns(rows)), "", *size_notes(rows)])


def main(arguments: Namespace) -> None:
    flags.show(arguments, block_sizes(**flags.given(arguments)), _as_table)
