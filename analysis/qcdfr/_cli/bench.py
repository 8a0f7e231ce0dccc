"""Measures the cycles of constant-time code (docs/constant-time.md). Run it on an idle machine."""

from argparse import ArgumentParser, Namespace

from qcdfr._base.errors import InputError
from qcdfr._cli import flags
from qcdfr._methods.bench import measure_and_store
from qcdfr._store.costs import as_text, read_costs
from qcdfr._views.bench import as_tables, flat_rows
from qcdfr._views.style import Style


def configure(parser: ArgumentParser) -> None:
    parser.add_argument(
        "source",
        metavar="STUDY|DIR",
        nargs="?",
        help="a study or a results folder, whose codes and decoders are timed",
    )
    parser.add_argument(
        "-r", "--r", metavar="R,...", help="block sizes, in place of a study (default: 32749)"
    )
    parser.add_argument("-d", "--d", help="the column weight (default: a preset's, or 137)")
    parser.add_argument("-t", "--t", help="the error weight (default: a preset's, or 264)")
    flags.add(
        parser, "--backend B,...", "portable, avx2 or avx512 (default: all that this CPU can run)"
    )
    flags.add(parser, "--only GROUP,...", "the groups to measure, such as decoder (default: all)")
    flags.add(parser, "--out FILE", "the cost file (default: results/costs/NAME.json)")
    flags.add(parser, "--show FILE", "print a cost file, and measure nothing")
    flags.add_format(parser)


def main(arguments: Namespace) -> None:
    given = flags.given(arguments, without="show")
    if arguments.show and any(given.values()):
        raise InputError("--show measures nothing, so it goes only with --format")
    costs, path = (
        (read_costs(arguments.show), None) if arguments.show else measure_and_store(**given)
    )
    if arguments.style == Style("json"):
        print(as_text(costs))
    else:
        stored = f"\nStored in {path}." if path else ""
        flags.show(arguments, flat_rows(costs), lambda _: as_tables(costs) + stored)
