"""Adds other programs' counts to a folder (docs/importing.md)."""

from argparse import ArgumentParser, Namespace

from qcdfr._cli import flags
from qcdfr._methods.importing import import_rows
from qcdfr._views.dfr_table import as_table


def configure(parser: ArgumentParser) -> None:
    parser.add_argument(
        "files",
        metavar="FILE",
        nargs="+",
        help="CSV, or the output of sinter, qcmdpc_decoder, rust_bike_decoder or BIKE-error-floor",
    )
    flags.add(
        parser, "--out DIR", "the results folder (default: %(default)s)", default="results/imported"
    )
    meaning = "what the file does not say, such as d=71, decoder=BGF or trials_per_key=1e4"
    flags.add(parser, "--set NAME=VALUE", meaning)
    flags.add(parser, "--ignore COLUMN", "drop a column of CSV", action="append")
    flags.add(parser, "--columns NAMES", "names for the columns of CSV, as in r,trials,failures,_")
    flags.add_json(parser)


def main(arguments: Namespace) -> None:
    values = {name: given[-1] for name, given in (arguments.set or {}).items()}
    layout = {"ignore": arguments.ignore, "columns": arguments.columns}
    rows = import_rows(arguments.files, arguments.out, settings=values, **layout)
    flags.show(arguments, rows, as_table)
