import sys
from argparse import ArgumentParser, Namespace

from qcdfr._cli import EXIT_STOPPED, flags
from qcdfr._methods.rare.estimate import estimate_study
from qcdfr._runs.progress import warn_all
from qcdfr._views.estimates import as_estimates, headings
from qcdfr._views.style import USUAL


def configure(parser: ArgumentParser) -> None:
    flags.add_shared(parser, "study")
    flags.add(
        parser,
        "--budget B",
        "a time for all tasks, such as 10m, or decodings for each, such as 2e6 "
        "(default: up to 30 minutes, until the estimates are precise)",
    )
    flags.add(
        parser,
        "--method M",
        "only annealing, subset, plain, or one tilt such as near-codeword (default: all)",
    )
    flags.add(parser, "--cap K", "in place of each decoder's max_iterations")
    flags.add_shared(parser, "out", "seed", "threads", "ranks", "backend", "quiet")
    flags.add(parser, "--max-time T", "commit and exit 3 after T, such as 30m")
    flags.add(parser, "--shard I/N", "run only shard I of N, counted from 0")
    flags.add_format(parser)


def main(arguments: Namespace) -> int:
    rows, outcome = estimate_study(**flags.to_run(arguments))
    flags.show(arguments, rows, as_estimates)
    if arguments.style != USUAL:
        advice = zip(
            headings(rows), (row.estimate and row.estimate.advice for row in rows), strict=True
        )
        warn_all([f"{heading}: {text}" for heading, text in advice if text])
    if outcome.finished:
        return 0
    print("qcdfr: stopped early, with the work committed; run again to resume", file=sys.stderr)
    return EXIT_STOPPED
