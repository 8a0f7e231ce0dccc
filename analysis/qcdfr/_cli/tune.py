"""Searches for better thresholds for a study with one task, and tests the winner on fresh
trials (docs/searching.md#tuning-a-decoder). The rows are those of `report`. The winner's
comes last, and also has the fields of `compare` and, with a target, of `search cap`.
"""

import sys
from argparse import ArgumentParser, Namespace

from qcdfr._cli import EXIT_STOPPED, flags
from qcdfr._cli.compare import as_paragraph
from qcdfr._methods.targets import CapAnswer
from qcdfr._methods.tune.candidates import RULES
from qcdfr._methods.tune.goals import OBJECTIVES
from qcdfr._methods.tune.tuning import DEFAULT_BUDGET, PLOT_FILE, Tuning, tune_study
from qcdfr._runs.progress import duration
from qcdfr._study.tuned import TUNED_FILE
from qcdfr._views import tune as view
from qcdfr._views.dfr_table import as_table


def configure(parser: ArgumentParser) -> None:
    flags.add_shared(parser, "study")
    flags.add(
        parser,
        "--budget B",
        "the search's time, or its decodings from 25,000 up (default: %(default)s)",
        default=DEFAULT_BUDGET,
    )
    flags.add(
        parser, "--rule R", f"the thresholds' form: {', '.join(RULES)} (default: the study's)"
    )
    parser.add_argument(
        "--minimize",
        metavar="|".join(OBJECTIVES),
        default="dfr",
        help="the goal (default: %(default)s)",
    )
    flags.add(parser, "--target P", "the DFR that the goals cap and iterations must keep")
    flags.add(parser, "--trials N", "the fresh trials for each decoder (default: the study's)")
    flags.add_shared(parser, "seed")
    flags.add(parser, "--out DIR", "the results folder (default: results/NAME-tune)")
    flags.add_shared(parser, "threads", "ranks", "backend", "quiet")
    flags.add_format(parser)


def _verdict(row: CapAnswer) -> str:
    target = f"a DFR of {row.target:.3g}"
    said = {
        "meets": f"meets {target} from cap {row.smallest_cap} on",
        "misses": f"misses {target}",
        "undecided": f"is not shown to meet {target}, nor to miss it; more --trials may tell",
    }
    return f"[{row.row.decoder}] {said[row.verdict]}."


def _as_text(tuning: Tuning) -> str:
    search = tuning.search
    added = search.extra_errors
    harder = f"Failures were too rare to guide it, so it raised t by {added} while it searched.\n"
    parts = [
        f"The search took {search.decodings:,} decodings in {duration(search.seconds)}.\n"
        f"{(harder if added else '')}On trials that it never saw:",
        as_table(tuning.rows),
        as_paragraph(tuning.comparison, 1)
        if tuning.comparison
        else "It found nothing better than the study's decoder; a larger --budget goes on.",
        "\n".join(map(_verdict, tuning.caps)),
        f"study  {tuning.folder / TUNED_FILE}\nplot   {tuning.folder / PLOT_FILE}",
    ]
    return "\n\n".join(filter(None, parts))


def main(arguments: Namespace) -> int:
    try:
        tuning = tune_study(**flags.to_run(arguments))
        view.save_plot(tuning)
    except KeyboardInterrupt:
        print("qcdfr: stopped early, with the work saved; run again to resume", file=sys.stderr)
        return EXIT_STOPPED
    flags.show(arguments, tuning.table(), lambda _: _as_text(tuning))
    return 0
