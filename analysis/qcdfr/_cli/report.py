from argparse import ArgumentParser, Namespace

from qcdfr._cli import flags
from qcdfr._views.formats import FORMATS, report_text


def configure(parser: ArgumentParser) -> None:
    flags.add_shared(parser, "folders")
    flags.add(parser, "--cap K|all", "the DFR after at most K iterations")
    flags.add_shared(parser, "where", "costs", "confidence")
    flags.add(parser, "--all", "also show the tasks that have left their study")
    flags.add_format(parser, *FORMATS[1:])


def main(arguments: Namespace) -> None:
    print(report_text(name=arguments.format, **flags.given(arguments)))
