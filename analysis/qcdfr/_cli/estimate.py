"""Estimates each task's DFR cause by cause (docs/estimates.md). One that has not converged is
no error, so a script should read `converged`. It has the fields of `report`, and these:

- `log2_dfr`, `log2_low`, `log2_high`, `log2_at_least`: the figure, its interval and its
  rigorous lower bound.
- `converged`, `advice`, `budget_needed`: whether to trust it, and otherwise what to do.
- `method`, `refuted`: the method behind the figure, and those that other evidence rules out.
- `effective_replicas`, `decodings`: what it rests on, and what it took.
- `parts`: each part's figures, with its `name`, `meaning`, `state` and `share`. If nothing
  failed, `log2_reached` is the depth searched. If its region is too small to matter, `log2_size`
  is that region's share of all instances.
- `methods`: each method's figures, with `replicas`, `pilot_finished` and `floor_only`. A tilt's
  `log2_by_rung` goes by the value of its sign, and `plain` has `trials` and `failures`.
- `causes`: the share of each cause of failure.
"""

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
        "run only annealing, subset, plain, or one tilt such as near-codeword (default: all)",
    )
    flags.add(parser, "--cap K", "the cap, in place of each decoder's max_iterations")
    flags.add_shared(parser, "out", "seed", "threads", "ranks", "backend", "quiet")
    flags.add_shared(parser, "max-time", "shard")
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
