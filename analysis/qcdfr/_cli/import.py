from argparse import ArgumentParser, Namespace

from qcdfr._cli import flags
from qcdfr._report.rows import report_rows
from qcdfr._store.imported.files import import_files
from qcdfr._views.dfr_table import as_table
from qcdfr._views.tables import as_json


def configure(parser: ArgumentParser) -> None:
    parser.add_argument(
        "files",
        metavar="FILE",
        nargs="+",
        help="the output of qcmdpc_decoder or rust_bike_decoder, or CSV with failures and trials",
    )
    parser.add_argument(
        "--out", metavar="DIR", default="results/imported", help="default: %(default)s"
    )
    parser.add_argument(
        "--set",
        metavar="NAME=VALUE",
        action="append",
        help="what the file does not say, such as d=71, decoder=BGF or trials_per_key=1e4",
    )
    parser.add_argument(
        "--ignore", metavar="COLUMN", action="append", help="a CSV column that is no setting"
    )
    flags.add_format(parser, "json")


def main(arguments: Namespace) -> None:
    values = {name: given[-1] for name, given in flags.named_values("--set", arguments.set).items()}
    records = import_files(
        arguments.files, arguments.out, values=values, ignore=arguments.ignore or []
    )
    print({"table": as_table, "json": as_json}[arguments.format](report_rows(records)))
