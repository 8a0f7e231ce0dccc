"""Finds the least that it takes to reach a target DFR (docs/searching.md)."""

import sys
from argparse import ArgumentParser, Namespace

from qcdfr._base.text import count, percent, rate, setting
from qcdfr._cli import flags
from qcdfr._methods.design.answer import answer_rows
from qcdfr._methods.design.search import DEFAULT_BUDGET, search_codes
from qcdfr._methods.probes import search_folder
from qcdfr._methods.r_search import SizeAnswer, smallest_sizes
from qcdfr._methods.targets import fewest_trials, smallest_caps
from qcdfr._report.selection import select
from qcdfr._views.dfr_table import identity_columns, interval
from qcdfr._views.formats import formatted_records
from qcdfr._views.style import Style
from qcdfr._views.tables import aligned
from qcdfr._views.terminal import fitted, wrapped


def configure(parser: ArgumentParser) -> None:
    goals = parser.add_subparsers(metavar="cap|trials|r|code", required=True)

    def add(name: str, summary: str, search: object) -> ArgumentParser:
        goal = goals.add_parser(name, help=summary, allow_abbrev=False)
        flags.describe(goal, search)
        flags.add(goal, "--target P", "the DFR to reach, such as 1e-7 or 2^-20", required=True)
        flags.add_shared(goal, "confidence")
        flags.add_format(goal)
        goal.set_defaults(search=search)
        return goal

    cap = add("cap", "the smallest cap whose upper bound meets the target", _search_cap)
    flags.add_shared(cap, "folders", "where")

    trials = add("trials", "the trials that it takes to show the target", _search_trials)
    flags.add(trials, "--failures K", "the failures to allow for (default: 0)", default=0)

    size = add("r", "run a study's decoders to find the smallest r that meets it", _search_r)
    flags.add_shared(size, "study")
    flags.add(size, "--between A B", "the range of r, in place of the study's", required=True)
    flags.add(size, "--step S", "try only A, A + S and so on (default: 1)", default=1)
    flags.add_shared(size, "prime", "primitive")
    flags.add(size, "--trials N", "the most trials for one r (default: the study's)")
    flags.add(size, "--budget N", "search by estimates, and judge an r with at most N decodings")
    flags.add_shared(size, "seed")
    flags.add(size, "--out DIR", "the results folder (default: results/NAME-search)")
    flags.add_shared(size, "threads", "ranks", "backend", "quiet")

    code = add("code", "find the secure (r, d, t) that reach it at the least cost", _search_code)
    flags.add_shared(code, "study")
    flags.add(
        code,
        "--security BITS",
        "log2 of the least cost of an attack, from 32 to 256",
        required=True,
    )
    meaning = "the most trials or decodings for one code (default: %(default).0e)"
    flags.add(code, "--budget N", meaning, default=DEFAULT_BUDGET)
    flags.add(code, "--out DIR", "the results folder (default: results/NAME-search)")
    flags.add(code, "--plot FILE", "the plot (default: trade-off.pdf in that folder)")
    flags.add(code, "--width LENGTH", "the plot's width (default: 6.4in)")
    flags.add_shared(code, "seed", "threads", "ranks", "backend", "quiet")


def _search_cap(arguments: Namespace) -> tuple[object, str]:
    """Finds the `smallest_cap` at which each stored task meets the target, with its `verdict`
    and what that `rests_on`. It goes down from the largest cap, so that trying many costs no
    confidence.
    """
    rows = smallest_caps(
        select(**flags.given(arguments, without="search target")), arguments.target
    )
    settings = identity_columns([each.row for each in rows])
    found = [each.row.by_name for each in rows]
    columns = {
        "target": [each.verdict for each in rows],
        "smallest cap": [setting(each.smallest_cap) for each in rows],
        "trials": [count(each["trials"]) for each in found],
        "failures": [count(each["failures"]) for each in found],
        "upper": [rate(each["upper"]) for each in found],
    }
    notes = [
        f"For a DFR of at most {rows[0].target:.3g}, at {percent(rows[0].row.dfr.confidence)} "
        "confidence. The counts are at the smallest cap, or else at the decoder's own."
    ]
    if any(row.trials_needed for row in rows):
        columns["trials needed"] = [count(row.trials_needed) for row in rows]
        notes.append("`trials needed` would show the target if no more of them failed.")
    if any(each.row.imported and not each.lower_caps_known for each in rows):
        notes.append("Imported counts without a histogram say nothing of lower caps.")
    if any(each.row.is_estimate for each in rows):
        columns["rests on"] = [setting(each.rests_on) for each in rows]
        settings["cap"] = [setting(each.row.cap) for each in rows]
        del columns["trials"], columns["failures"]
        columns["interval"] = [interval(each.row.dfr) for each in rows]
        columns["at least"] = [rate(each.row.dfr.at_least) for each in rows]
        notes.append(
            "An estimate is no upper bound, and holds for its own cap only. It `meets` a target "
            "only by the count of its plain trials, and `misses` one that lies below that count "
            "or below its lower bound, `at least`. Otherwise its interval can only make the "
            "target `supported` or `doubtful`, and does so only if it has converged."
        )
    table, _ = fitted(settings, columns, left=["decoder", "target", "rests on"])
    return rows, "\n".join([table, "", *wrapped(notes)])


def _search_trials(arguments: Namespace) -> tuple[object, str]:
    """Gives the fewest independent trials whose one-sided bound is at most the target."""
    row = fewest_trials(arguments.target, arguments.failures, arguments.confidence)
    return row, (
        f"{row.trials:,} independent trials, of which at most {row.failures:,} fail, show a "
        f"DFR of at most {row.target:.3g} at {percent(row.confidence)} confidence."
    )


def _estimated_paragraph(row: SizeAnswer) -> str:
    probes = row.probes
    columns = {
        "r": [str(probe.row.r) for probe in probes],
        "decodings": [count(probe.row.by_name["decodings"]) for probe in probes],
        "DFR": [rate(probe.row.dfr.value) for probe in probes],
        "interval": [interval(probe.row.dfr) for probe in probes],
        "at least": [rate(probe.row.dfr.at_least) for probe in probes],
        "upper": [rate(probe.row.by_name["upper"]) for probe in probes],
        "target": [probe.verdict for probe in probes],
    }
    found = f"r = {row.r} is the smallest" if row.r else f"there is no r up to {probes[-1].row.r}"
    claim = (
        f"whose plain trials show a DFR of at most {row.target:.3g}."
        if row.rests_on == "count"
        else f"for which an estimate supports a DFR of {row.target:.3g}. An estimate is no upper "
        "bound, so it cannot show that the target is met."
    )
    lines = [f"{row.series}: {found} {claim}"]
    if not row.r and probes[-1].verdict == "undecided":
        lines.append("No larger r was tried, since this budget would leave it undecided too.")
    if any(probe.verdict == "undecided" for probe in probes):
        lines.append("An undecided r may do too; a larger --budget would go on from here.")
    elif row.r:
        lines.append("Rough readings chose that r with a margin, so a smaller one may do too.")
    return "\n".join([aligned(columns, left=["target"]), *wrapped(lines)])


def _counted_paragraph(row: SizeAnswer) -> str:
    probes = row.probes
    columns = {
        "r": [str(probe.row.r) for probe in probes],
        "trials": [count(probe.row.counts.trials) for probe in probes],
        "failures": [count(probe.row.counts.failures) for probe in probes],
        "interval": [interval(probe.row.dfr) for probe in probes],
        "target": [probe.verdict for probe in probes],
    }
    goal = f"shown to meet a DFR of {row.target:.3g}, at {percent(row.confidence)} confidence"
    lines = [
        f"{row.series}: r = {row.r} is the smallest {goal}."
        if row.r
        else f"{row.series}: no r up to {probes[-1].row.r} is {goal}."
    ]
    if any(probe.verdict == "undecided" for probe in probes):
        lines.append("An undecided r may meet it too; more --trials would go on from here.")
    elif row.largest_r_that_misses is None:
        lines.append("That is the lowest r of the range, so a smaller one may meet it too.")
    return "\n".join([aligned(columns, left=["target"]), *lines])


def _search_r(arguments: Namespace) -> tuple[object, str]:
    """Finds the smallest `r` that reaches the target, for each decoder. The other fields are
    `largest_r_that_misses`, the `probes`, and a `summary` to quote.
    """
    rows = smallest_sizes(**flags.to_run(arguments, without="search"))
    note = "Bisection assumes that the DFR falls as r grows; only the listed r were run."
    paragraph = _counted_paragraph if arguments.budget is None else _estimated_paragraph
    summaries = wrapped(row.summary for row in rows)
    return rows, "\n\n".join([*map(paragraph, rows), note, *summaries])


def _search_code(arguments: Namespace) -> tuple[object, str]:
    """Finds secure codes that reach the target, and ranks them by `public_key_bytes` and
    constant-time `cycles`. Each has its `series`, the attacks' costs, a `verdict`, and
    whether it is `pareto` or the `best`. The `summary` is a sentence to quote.
    """
    # matplotlib takes longer to import than the other searches take in all.
    from qcdfr._views.plots.look import Look
    from qcdfr._views.plots.trade_off import save_trade_off, trade_off_file

    given = flags.to_run(arguments, without="search plot width")
    path = trade_off_file(arguments.plot, search_folder(given["study"], arguments.out))
    look = Look.read(width=arguments.width)
    designs = search_codes(**given)
    if save_trade_off(designs, path, look) and not arguments.quiet:
        print(f"qcdfr: the plot is {path}", file=sys.stderr)
    rows = answer_rows(designs)
    has_estimates = any(row["basis"] == "estimate" for row in rows)
    return rows, formatted_records(
        rows, Style(rates="log2", digits=1) if has_estimates else Style()
    )


def main(arguments: Namespace) -> None:
    answer, text = arguments.search(arguments)
    flags.show(arguments, answer, lambda _: text)
