"""Gives the bounds for any count of independent trials."""

from argparse import ArgumentParser, Namespace

from qcdfr._base.text import percent, rate
from qcdfr._cli import flags
from qcdfr._stats.bounds import given_rate
from qcdfr._views.tables import as_pairs


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("failures", metavar="FAILURES")
    parser.add_argument("trials", metavar="TRIALS")
    flags.add_shared(parser, "confidence")
    flags.add_format(parser)


def main(arguments: Namespace) -> None:
    dfr = given_rate(**flags.given(arguments))
    assert dfr.counts
    lines = {
        "failures": f"{dfr.counts.failures:,} in {dfr.counts.trials:,} trials",
        "DFR": rate(dfr.value),
        "confidence": percent(dfr.confidence),
        "interval": f"[{rate(dfr.low)}, {rate(dfr.high)}] (Clopper-Pearson)",
        "upper": f"{rate(dfr.upper)} (one-sided Clopper-Pearson; quote this)",
        "classic": f"{rate(dfr.counts.upper_classic)} ({dfr.counts.classic_method})",
    }
    flags.show(arguments, dfr, lambda _: as_pairs(lines))
