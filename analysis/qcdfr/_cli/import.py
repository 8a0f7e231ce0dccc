from argparse import ArgumentParser, Namespace

from qcdfr._cli import flags
from qcdfr._report.rows import report_rows
from qcdfr._store.imported.files import import_files
from qcdfr._views.dfr_table import as_table


def configure(parser: ArgumentParser) -> None:
    parser.add_argument(
        "files",
        metavar="FILE",
        nargs="+",
        help="the output of qcmdpc_decoder or rust_bike_decoder, or CSV with failures and trials",
    )
    flags.add(parser, "--out DIR", "default: %(default)s", default="results/imported")
    meaning = "what the file does not say, such as d=71, decoder=BGF or trials_per_key=1e4"
    flags.add(parser, "--set NAME=VALUE", meaning)
    flags.add(parser, "--ignore COLUMN", "a CSV column that is no setting", action="append")
    flags.add_format(parser, "json")


def main(arguments: Namespace) -> None:
    values = {name: given[-1] for name, given in (arguments.set or {}).items()}
    records = import_files(
        arguments.files, arguments.out, values=values, ignore=arguments.ignore or []
    )
    flags.show(arguments, report_rows(records), as_table)
