from argparse import ArgumentParser, Namespace

from qcdfr._base.errors import InputError
from qcdfr._base.text import percent
from qcdfr._cli import flags
from qcdfr._methods.compare import compare_rows, selection_of_counts
from qcdfr._report.rows import Row
from qcdfr._report.selection import require_one_cap, select
from qcdfr._runs.resources import Resources
from qcdfr._stats.ratios import POWER
from qcdfr._views.tables import as_csv, as_json

_METHODS = {
    "fisher": "unpaired, Fisher's exact test",
    "mcnemar": "paired, McNemar's exact test",
    "paired-sequence": "paired, by confidence sequences for a stop rule",
    "separate-intervals": "from each rate's own interval, which is cautious",
}


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("folders", metavar="DIR", nargs="*", help="a results folder")
    parser.add_argument(
        "--counts", metavar="K/N", nargs="+", action="extend", help="plain counts, such as 7/1e8"
    )
    flags.add_where(parser)
    parser.add_argument(
        "--baseline",
        metavar="NAME=VALUE",
        action="append",
        help="compare every task with this one (default: every pair)",
    )
    flags.add_cap(parser)
    parser.add_argument(
        "--no-rerun", action="store_true", help="use a weaker test rather than decode again"
    )
    flags.add_threads(parser)
    flags.add_confidence(parser)
    flags.add_format(parser, "csv", "json")


def as_paragraph(row: Row, pairs: int) -> str:
    counts = [f"{row[f'failures_{side}']:,} in {row[f'trials_{side}']:,}" for side in "ab"]
    shared = f" common trials; {row['both_failed']:,} failed by both" if row["paired"] else ""
    # Close to 1, three digits would hide which side of it an end lies on.
    digits = 6 if 0.99 < row["ratio_low"] < 1.01 or 0.99 < (row["ratio_high"] or 0) < 1.01 else 3
    ratio, low, high = (
        missing if row[name] is None else f"{row[name]:.{digits}g}"
        for name, missing in [("ratio", "undefined"), ("ratio_low", ""), ("ratio_high", "infinity")]
    )
    p_value = "p < 1e-10" if row["p_value"] < 1e-10 else f"p = {row['p_value']:.2g}"
    if pairs > 1 and row["p_value"] >= 1e-10:
        p_value += f", adjusted {row['p_adjusted']:.2g}"
    return "\n  ".join(
        [
            f"[{row['a']}] against [{row['b']}]",
            f"failures  {counts[0]} against {counts[1]}{shared}",
            f"ratio     {ratio}, {percent(row['confidence'])} interval [{low}, {high}]",
            f"test      {p_value} ({_METHODS[row['method']]})",
            row["conclusion"],
        ]
    )


def _as_text(rows: list[Row]) -> str:
    notes = []
    if len(rows) > 1:
        notes.append(
            f"Conclusions allow for all {len(rows)} comparisons (Holm); the intervals do not."
        )
    if not all(row["different"] for row in rows):
        notes.append(f"Numbers of trials are estimates, for a chance of {percent(POWER)}.")
    return "\n\n".join(
        filter(None, [*(as_paragraph(r, len(rows)) for r in rows), "\n".join(notes)])
    )


def main(arguments: Namespace) -> None:
    if bool(arguments.folders) == bool(arguments.counts):
        raise InputError("give either result folders, or --counts such as 7/1e8 2/1e8")
    require_one_cap(arguments.cap)
    if not arguments.counts:
        selection = select(
            arguments.folders,
            where=flags.where(arguments),
            cap=arguments.cap,
            confidence=arguments.confidence,
        )
    elif arguments.where or arguments.cap:
        raise InputError("--where and --cap are for result folders, not for --counts")
    else:
        selection = selection_of_counts(arguments.counts, arguments.confidence)
    rows = compare_rows(
        selection,
        baseline=flags.named_values("--baseline", arguments.baseline),
        resources=None if arguments.no_rerun else Resources.read(threads=arguments.threads),
    )
    print({"table": _as_text, "csv": as_csv, "json": as_json}[arguments.format](rows))
