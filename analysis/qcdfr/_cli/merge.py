from argparse import ArgumentParser, Namespace

from qcdfr._cli import flags
from qcdfr._methods.merge import merge_folders
from qcdfr._report.rows import read_sources, report_rows
from qcdfr._store.estimates import read_estimates
from qcdfr._views.dfr_table import as_table


def configure(parser: ArgumentParser) -> None:
    flags.add_shared(parser, "folders")
    flags.add(parser, "--out DIR", "gets one new file", required=True)


def main(arguments: Namespace) -> None:
    merge_folders(arguments.folders, arguments.out)
    if rows := report_rows(read_sources([arguments.out])):
        print(as_table(rows))
    if estimates := read_estimates([arguments.out]):
        replicas = sum(len(each.replicas) for stored in estimates for each in stored.series)
        print(f"The estimates in {arguments.out} hold {replicas:,} replicas and pilots.")
