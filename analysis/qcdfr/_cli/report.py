from argparse import ArgumentParser, Namespace

from qcdfr._cli import flags
from qcdfr._report.selection import select
from qcdfr._views.formats import FORMATS, formatted


def configure(parser: ArgumentParser) -> None:
    flags.add_shared(parser, "folders")
    flags.add(parser, "--cap K|all", "the DFR after at most K iterations")
    flags.add_shared(parser, "where", "costs", "confidence")
    flags.add_format(parser, *FORMATS[1:])


def main(arguments: Namespace) -> None:
    print(formatted(select(**flags.given(arguments), any_cap=True), arguments.format))
