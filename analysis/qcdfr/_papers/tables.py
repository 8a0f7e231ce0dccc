"""An experiment's table: the paper's figures, ours, and the verdicts."""

from collections.abc import Iterator, Sequence

from qcdfr._papers.figures import Count
from qcdfr._papers.pairing import Pairing
from qcdfr._papers.verdicts import (
    DIFFERS,
    LEVEL,
    Verdict,
    judge_failures,
    judge_mean,
    mean_and_error,
    overdispersion,
)

Line = dict[str, str]
HEADINGS = ["task", "cap", "paper", "qcdfr", "DFR", "95 % interval", "binomial", "p", "verdict"]


def power(number: int) -> str:
    """100000000 as 1e8, where that loses nothing."""
    short = f"{number:.0e}".replace("e+0", "e").replace("e+", "e")
    return short if number >= 10**4 and float(short) == number else f"{number:,}"


def _rate(value: float) -> str:
    if value > 0.99:
        return f"{value:.8f}".rstrip("0").rstrip(".")
    return f"{value:.3g}" if value == 0 or value >= 0.01 else f"{value:.2e}".replace("e-0", "e-")


def _published(count: Count, trials: int) -> str:
    shown = f"{count.low:,}" + f" to {count.high:,}" * (count.high > count.low)
    return f"{shown} / {power(trials)}"


def _verdict(verdict: Verdict) -> Line:
    line = {"verdict": verdict.word}
    if verdict.p_value is not None:
        line["p"] = f"under {LEVEL}" if verdict.word == DIFFERS else f"{verdict.p_value:.2g}"
    return line


def _lines(pairing: Pairing) -> Iterator[Line]:
    result, figure = pairing.result, pairing.figure
    if figure.mean_iterations:
        mean, error = mean_and_error(result.counts())
        yield {
            "cap": str(result.task.max_iterations),
            "paper": f"mean {figure.mean_iterations}",
            "qcdfr": f"mean {mean:.3f} ± {error:.3f}",
        } | _verdict(judge_mean(mean, error, figure.mean_iterations))
    for cap, published in figure.failures.items():
        row = pairing.row(cap)
        counts = row.counts.failures, row.counts.trials, published, figure.trials
        yield {
            "cap": str(cap),
            "paper": _published(published, figure.trials),
            "qcdfr": f"{row.counts.failures:,} / {power(row.counts.trials)}",
            "DFR": _rate(row.dfr.value or 0),
            "95 % interval": f"{_rate(row.dfr.low)} to {_rate(row.dfr.high)}",
            "binomial": _rate(row.counts.upper_exact),
        } | _verdict(judge_failures(*counts, overdispersion(result, cap)))


def table_lines(pairings: Sequence[Pairing]) -> list[Line]:
    return [{"task": each.name} | line for each in pairings for line in _lines(each)]
