import sys
from argparse import ArgumentParser, Namespace

from qcdfr._cli import EXIT_STOPPED, flags
from qcdfr._report.rows import report_rows
from qcdfr._runs.run import run_study
from qcdfr._views.dfr_table import as_table


def configure(parser: ArgumentParser) -> None:
    flags.add_shared(
        parser,
        "study",
        "out",
        "trials",
        "seed",
        "first-trial",
        "threads",
        "ranks",
        "backend",
        "quiet",
    )
    flags.add(parser, "--max-time T", "commit and exit 3 after T, such as 30m")
    flags.add(parser, "--shard I/N", "run only shard I of N, counted from 0")


def main(arguments: Namespace) -> int:
    results, outcome = run_study(**flags.to_run(arguments))
    if results:
        print(as_table(report_rows(results)))
    if outcome.finished:
        return 0
    print("qcdfr: stopped early, with the counts committed; run again to resume", file=sys.stderr)
    return EXIT_STOPPED
