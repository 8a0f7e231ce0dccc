"""Tests whether the rates of each pair of tasks differ, for up to 300 pairs
(docs/statistics.md#comparing-two-rates).

- `a`, `b`, `task_a`, `task_b`, `basis_a`, `basis_b`, `dfr_a`, `dfr_b`, `upper_a`, `upper_b`:
  the two tasks.
- `method`, `paired`, `failures_a`, `trials_a`, `failures_b`, `trials_b`, `both_failed`: the
  test, and the counts that it used.
- `ratio`, `ratio_low`, `ratio_high`, `confidence`: a's rate over b's. An empty value is
  infinite or undefined.
- `p_value`, `p_adjusted`, `different`, `conclusion`: the verdict follows Holm's adjustment for
  all pairs. Values below 10^-10 are upper limits.
- `trials_needed`, `trials_needed_for`: the trials that have an 80 % chance to show a
  difference, and the ratio assumed.
- `parts`, `deciding_part`: for two estimates, each part's rates with its `share` of the
  difference, and the part with the largest.
"""

from argparse import ArgumentParser, Namespace

from qcdfr._base.text import percent, rate
from qcdfr._cli import flags
from qcdfr._methods.compare import BY_BOUNDS, Comparison, comparisons, quotable_range
from qcdfr._stats.rate import Rate
from qcdfr._stats.ratios import POWER
from qcdfr._views.style import USUAL, Style, as_interval
from qcdfr._views.tables import aligned

_METHODS = {
    "fisher": "unpaired, Fisher's exact test",
    "mcnemar": "paired, McNemar's exact test",
    "paired-sequence": "paired, by confidence sequences for a stop rule",
    "separate-intervals": "from each rate's own interval, which is cautious",
    BY_BOUNDS: "from the rigorous bounds of what has not converged",
}


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("folders", metavar="DIR", nargs="*", help="a results folder")
    flags.add(parser, "--counts K/N", "plain counts, such as 7/1e8", nargs="+", action="extend")
    flags.add_shared(parser, "where")
    meaning = "compare every task with this one (default: every pair)"
    flags.add(parser, "--baseline NAME=VALUE", meaning)
    flags.add_shared(parser, "cap")
    flags.add(parser, "--no-rerun", "use a weaker test rather than decode again")
    flags.add_shared(parser, "run-code", "threads", "confidence")
    flags.add_format(parser)


def _range(dfr: Rate) -> str:
    low, high = quotable_range(dfr)
    return as_interval(USUAL.rate(low, "low"), USUAL.rate(high, "high"))


def _by_part(row: Comparison) -> list[str]:
    if not (parts := [part for part in row.parts if part.dfr_a or part.dfr_b]):
        return []
    power = Style(rates="log2", digits=1).rate
    columns: dict[str, list[str]] = {
        "part": [part.name for part in parts],
        "first": [power(part.dfr_a or None) for part in parts],
        "second": [power(part.dfr_b or None) for part in parts],
        "": ["" if part.is_settled else "not converged" for part in parts],
    }
    lines = [line.rstrip() for line in aligned(columns, left=["part", ""]).splitlines()]
    deciding = (
        [f"The part {row.deciding_part} makes the most difference."] if row.deciding_part else []
    )
    return [*deciding, lines[0], *lines[2:]]


def as_paragraph(row: Comparison, pairs: int) -> str:
    if row.method == "none":
        return "\n  ".join([f"[{row.a}] against [{row.b}]", row.conclusion, *_by_part(row)])
    if row.method == BY_BOUNDS:
        compared = f"rates     within {_range(row.rate_a)} against {_range(row.rate_b)}"
    elif row.has_estimate:
        compared = f"rates     {rate(row.rate_a.value)} against {rate(row.rate_b.value)}"
    else:
        compared = f"failures  {row.failures_a:,} in {row.trials_a:,} against "
        compared += f"{row.failures_b:,} in {row.trials_b:,}"
    shared = f" common trials; {row.both_failed:,} failed by both" if row.paired else ""
    # Close to 1, three digits would hide which side of it an end lies on.
    digits = 6 if 0.99 < row.ratio_low < 1.01 or 0.99 < (row.ratio_high or 0) < 1.01 else 3
    missing = "infinite" if row.failures_a and row.failures_b == 0 else "undefined"
    if row.method == BY_BOUNDS:
        missing = "unknown"
    ratio = missing if row.ratio is None else f"{row.ratio:.{digits}g}"
    high = "infinity" if row.ratio_high is None else f"{row.ratio_high:.{digits}g}"
    low = f"{row.ratio_low:.{digits}g}"
    p_value = "p < 1e-10" if row.p_value < 1e-10 else f"p = {row.p_value:.2g}"
    if pairs > 1 and row.p_value >= 1e-10:
        p_value += f", adjusted {row.p_adjusted:.2g}"
    return "\n  ".join(
        [
            f"[{row.a}] against [{row.b}]",
            compared + shared,
            f"ratio     {ratio}, {percent(row.confidence)} interval [{low}, {high}]",
            f"test      {p_value} ({_METHODS[row.method]})",
            row.conclusion,
            *_by_part(row),
        ]
    )


def _as_text(rows: list[Comparison]) -> str:
    notes = []
    if len(rows) > 1:
        notes.append(
            f"Conclusions allow for all {len(rows)} comparisons (Holm); the intervals do not."
        )
    if any(row.is_approximate and row.method != "none" for row in rows):
        notes.append("The interval of an estimate is approximate, and so is a test that uses it.")
    if any(row.trials_needed for row in rows):
        notes.append(f"Numbers of trials are estimates, for a chance of {percent(POWER)}.")
    return "\n\n".join(
        filter(None, [*(as_paragraph(r, len(rows)) for r in rows), "\n".join(notes)])
    )


def main(arguments: Namespace) -> None:
    given = flags.given(arguments, without="no_rerun")
    flags.show(arguments, comparisons(**given, rerun=not arguments.no_rerun), _as_text)
