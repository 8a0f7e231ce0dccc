from argparse import ArgumentParser, Namespace

from qcdfr._base.text import percent, rate
from qcdfr._cli import flags
from qcdfr._report.rows import bounds_row
from qcdfr._views.tables import as_json, as_pairs


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("failures", metavar="FAILURES")
    parser.add_argument("trials", metavar="TRIALS")
    flags.add_confidence(parser)
    flags.add_format(parser, "json")


def main(arguments: Namespace) -> None:
    row = bounds_row(arguments.failures, arguments.trials, arguments.confidence)
    lines = {
        "failures": f"{row['failures']:,} in {row['trials']:,} trials",
        "DFR": rate(row["dfr"]),
        "confidence": percent(row["confidence"]),
        "interval": f"[{rate(row['ci_low'])}, {rate(row['ci_high'])}] (Clopper-Pearson)",
        "upper": f"{rate(row['upper'])} (one-sided Clopper-Pearson; quote this)",
        "classic": f"{rate(row['upper_classic'])} ({row['classic_method']})",
    }
    print(as_json(row) if arguments.format == "json" else as_pairs(lines))
