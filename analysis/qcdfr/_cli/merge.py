"""Writes the results of several folders into new files. A trial that is stored twice counts
once.
"""

from argparse import ArgumentParser, Namespace

from qcdfr._cli import flags
from qcdfr._methods.merge import merge_folders
from qcdfr._report.rows import read_sources, report_rows
from qcdfr._views.dfr_table import as_table


def configure(parser: ArgumentParser) -> None:
    flags.add_shared(parser, "folders")
    flags.add(parser, "--out DIR", "the folder for the new files", required=True)
    flags.add(parser, "--current", "leave out the tasks that have left their study")
    flags.add_shared(parser, "run-code")


def main(arguments: Namespace) -> None:
    merge_folders(**flags.given(arguments))
    print(as_table(report_rows(read_sources([arguments.out]))))
