"""Searches for a better decoder than that of a study with one task, and judges the winner on
fresh work (docs/searching.md#tuning-a-decoder). The rows are those of `report`, and `kept` marks
the one in tuned.toml. The winner's comes last, and also has the fields of `compare` and, with a
target, of `search cap`.
"""

import sys
from argparse import ArgumentParser, Namespace

from qcdfr._cli import EXIT_STOPPED, flags
from qcdfr._cli.compare import as_paragraph
from qcdfr._methods.summaries import like_target
from qcdfr._methods.targets import CapAnswer
from qcdfr._methods.tune.candidates import RULES
from qcdfr._methods.tune.goals import OBJECTIVES
from qcdfr._methods.tune.judging import is_far_below
from qcdfr._methods.tune.tuning import CANDIDATE_FILE, DEFAULT_BUDGET, PLOT_FILE, Tuning, tune_study
from qcdfr._runs.progress import duration
from qcdfr._study.tuned import TUNED_FILE
from qcdfr._views import tune as view
from qcdfr._views.dfr_table import as_table
from qcdfr._views.estimates import as_estimates
from qcdfr._views.terminal import wrapped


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
    flags.add(
        parser,
        "--vary NAME=LOW:HIGH",
        "tune this number within that range, in place of the usual ones; repeatable",
        action="append",
    )
    parser.add_argument(
        "--minimize",
        metavar="|".join(OBJECTIVES),
        default="dfr",
        help="the goal (default: %(default)s)",
    )
    flags.add(parser, "--target P", "the DFR that the goals cap and iterations must keep")
    flags.add(
        parser,
        "--trials N",
        "the fresh trials for each, if they are counted (default: the study's)",
    )
    flags.add_shared(parser, "seed")
    flags.add(parser, "--out DIR", "the results folder (default: results/NAME-tune)")
    flags.add_shared(parser, "threads", "ranks", "backend", "quiet")
    flags.add_format(parser)


def _verdict(row: CapAnswer) -> str:
    target = f"a DFR of {like_target(row.target, row.target)}"
    more = "a larger --budget" if row.row.is_estimate else "more --trials"
    said = {
        "meets": f"meets {target} from cap {row.smallest_cap} on",
        "misses": f"misses {target}",
        "supported": f"has an estimate that supports {target}, which is no proof",
        "doubtful": f"has an estimate above {target}",
        "undecided": f"is not shown to meet {target}, nor to miss it; {more} may tell",
    }
    return f"[{row.row.decoder}] {said[row.verdict]}."


def _decision(tuning: Tuning) -> str:
    if not tuning.comparison:
        is_stuck = tuning.search.depth and tuning.search.depth.is_at_optimum
        more = "another --seed and --out may" if is_stuck else "a larger --budget goes on"
        return f"It found nothing better, so the study's decoder is kept; {more}."
    start, winner = tuning.rows
    if not tuning.is_improved:
        more = "A larger --budget" if winner.is_estimate else "More --trials or a larger --budget"
        return (
            f"[{winner.decoder}] is not shown to be better, so the study's decoder is kept. "
            f"{more} may tell; the other is in {tuning.folder / CANDIDATE_FILE}."
        )
    if winner.dfr.converged is False:
        limit = "the target" if tuning.caps else f"the rigorous lower bound of [{start.decoder}]"
        is_target_met = not tuning.caps or is_far_below(winner, tuning.caps[1].target)
        reason = f", but lies far below {limit}" if is_target_met else ""
        return f"[{winner.decoder}] is kept. Its estimate has not converged{reason}."
    return f"[{winner.decoder}] is kept."


def _as_text(tuning: Tuning) -> str:
    search = tuning.search
    fresh = (
        "Failures were too rare to count, so hard instances steered it. On fresh replicas:"
        if search.is_deep
        else "On trials that it never saw:"
    )
    if search.depth and not search.is_deep:
        fresh = f"Failures were too rare to go on; hard instances need a larger --budget.\n{fresh}"
    plot = "" if search.is_deep else f"\nplot   {tuning.folder / PLOT_FILE}"
    parts = [
        f"The search took {search.decodings:,} decodings in {duration(search.seconds)}.\n{fresh}",
        as_estimates(tuning.rows) if search.is_deep else as_table(tuning.rows),
        as_paragraph(tuning.comparison, 1) if tuning.comparison else "",
        "\n".join(wrapped([*map(_verdict, tuning.caps), _decision(tuning)])),
        f"study  {tuning.folder / TUNED_FILE}{plot}",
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
