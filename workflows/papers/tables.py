"""An experiment's table: the paper's figures, ours, and the verdicts."""

from collections.abc import Iterator, Sequence

from page_parts import Line
from pairing import Pairing
from published import Count
from verdicts import (
    DIFFERS,
    LEVEL,
    Verdict,
    judge_failures,
    judge_mean,
    mean_and_error,
    overdispersion,
)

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
    shown = f"{count.low:,} to {count.high:,}" if count.high > count.low else f"{count.low:,}"
    return f"{shown} / {power(trials)}"


def _verdict(verdict: Verdict) -> dict[str, str]:
    line = {"verdict": verdict.word}
    if verdict.p_value is not None:
        line["p"] = f"under {LEVEL}" if verdict.word == DIFFERS else f"{verdict.p_value:.2g}"
    return line


def _lines(pairing: Pairing) -> Iterator[dict[str, str]]:
    rows, figure = pairing.rows, pairing.figure
    if figure.mean_iterations:
        mean, error = mean_and_error(rows[-1])
        yield {
            "cap": str(rows[-1]["cap"]),
            "paper": f"mean {figure.mean_iterations}",
            "qcdfr": f"mean {mean:.3f} ± {error:.3f}",
        } | _verdict(judge_mean(mean, error, figure.mean_iterations))
    for cap, published in figure.failures.items():
        row = rows[min(cap, len(rows)) - 1]
        counts = row["failures"], row["trials"], published, figure.trials
        yield {
            "cap": str(cap),
            "paper": _published(published, figure.trials),
            "qcdfr": f"{row['failures']:,} / {power(row['trials'])}",
            "DFR": _rate(row["dfr"]),
            "95 % interval": f"{_rate(row['ci_low'])} to {_rate(row['ci_high'])}",
            "binomial": _rate(row["upper_exact"]),
        } | _verdict(judge_failures(*counts, overdispersion(rows, cap)))


def table_lines(pairings: Sequence[Pairing]) -> list[Line]:
    return [{"task": each.name} | line for each in pairings for line in _lines(each)]
