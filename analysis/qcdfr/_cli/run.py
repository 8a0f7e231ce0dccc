"""Runs the trials that the results folder still lacks, and prints the table of `report`. In place
of a study, it takes a results folder and goes on with its tasks.
"""

import sys
from argparse import ArgumentParser, Namespace

from qcdfr._cli import EXIT_STOPPED, flags
from qcdfr._report.rows import report_rows
from qcdfr._runs.continuing import run_study_or_folder
from qcdfr._runs.resources import Resources
from qcdfr._views.dfr_table import as_table

_RESOURCES = ["threads", "ranks", "backend", "max_time", "shard", "run_code"]


def configure(parser: ArgumentParser) -> None:
    parser.add_argument(
        "study",
        metavar="STUDY",
        help="a study file, a shipped study's name, or a results folder to go on with",
    )
    flags.add_shared(
        parser, "out", "trials", "seed", "first-trial", "threads", "ranks", "backend", "quiet"
    )
    flags.add_shared(parser, "max-time", "shard")
    flags.add_shared(parser, "run-code")
    flags.add_format(parser)


def main(arguments: Namespace) -> int:
    given = flags.given(arguments)
    resources = Resources.read(**{name: given.pop(name) for name in _RESOURCES})
    results, outcome = run_study_or_folder(resources=resources, **given)
    if results:
        flags.show(arguments, report_rows(results), as_table)
    if outcome.finished:
        return 0
    print("qcdfr: stopped early, with the counts committed; run again to resume", file=sys.stderr)
    return EXIT_STOPPED
