"""Reads the papers' figures, from one TOML file for each paper in figures/.

A file has a `title`, a `source`, and these tables:

- `[[experiment]]` has a `title`, its `studies` and its `figures`, or in their place `figures_of`,
  the title of another experiment. A `note` and `plot_against`, a field of the report, are optional.
- An entry of `figures` has `trials`, and `where` to pick tasks. It then has `failures` by cap, or
  the `successes` after 1, 2, ... iterations, and optionally `mean_iterations`. A count in quotes
  was printed with few digits; `unfinished` then gives the trials that the histogram leaves out.
- `[[error]]` has the `text` of an error in the paper. A test checks that its optional `command`
  `prints` the given patterns.
"""

import tomllib
from dataclasses import dataclass
from decimal import Decimal
from pathlib import Path
from typing import Any


@dataclass(frozen=True)
class Count:
    """A count that was printed with few digits is a range."""

    low: int
    high: int


@dataclass(frozen=True)
class Figure:
    where: dict[str, Any]  # picks the tasks that it is about
    trials: int
    failures: dict[int, Count]  # by cap
    mean_iterations: int | None  # rounded


@dataclass(frozen=True)
class Experiment:
    title: str
    note: str
    studies: list[str]
    plot_against: str
    figures: list[Figure]


@dataclass(frozen=True)
class Erratum:
    text: str
    command: str = ""
    prints: tuple[str, ...] = ()  # patterns in the command's output


@dataclass(frozen=True)
class Paper:
    name: str
    title: str
    source: str
    experiments: list[Experiment]
    errors: list[Erratum]


def _count(printed: int | str) -> Count:
    if isinstance(printed, int):
        return Count(printed, printed)
    # The digits that are left may have been rounded, or cut.
    value = Decimal(printed)
    last_digit = 10 ** int(value.as_tuple().exponent)
    return Count(int(value) - last_digit // 2, int(value) + last_digit - 1)


def failures_by_cap(
    trials: int, successes: list[int | str], unfinished: int | None
) -> dict[int, Count]:
    """From the first cap with a success. Both ends of a histogram narrow a rounded count down."""
    counts = list(map(_count, successes))
    rest = trials - sum(each.low for each in counts) if unfinished is None else unfinished
    failures = {}
    for cap in range(1, len(counts) + 1):
        before, after = counts[:cap], counts[cap:]
        low = max(trials - sum(c.high for c in before), rest + sum(c.low for c in after))
        high = min(trials - sum(c.low for c in before), rest + sum(c.high for c in after))
        if low < trials:
            failures[cap] = Count(low, high)
    return failures


def _figure(entry: dict[str, Any]) -> Figure:
    trials = entry["trials"]
    if "successes" in entry:
        failures = failures_by_cap(trials, entry["successes"], entry.get("unfinished"))
    else:
        failures = {int(cap): _count(count) for cap, count in entry["failures"].items()}
    return Figure(entry.get("where", {}), trials, failures, entry.get("mean_iterations"))


def _paper(path: Path) -> Paper:
    document = tomllib.loads(path.read_text(encoding="utf-8"))
    by_title = {entry["title"]: entry for entry in document["experiment"]}
    experiments = []
    for title, entry in by_title.items():
        figures = list(map(_figure, by_title[entry.get("figures_of", title)]["figures"]))
        note, x = entry.get("note", ""), entry.get("plot_against", "cap")
        experiments.append(Experiment(title, note, entry["studies"], x, figures))
    errors = [Erratum(**entry) for entry in document.get("error", [])]
    # The number in a file's name only orders the papers.
    name = path.stem.partition("-")[2]
    return Paper(name, document["title"], document["source"], experiments, errors)


def read_papers() -> list[Paper]:
    return list(map(_paper, sorted(Path(__file__).parent.glob("figures/*.toml"))))


def study_names() -> list[str]:
    return [name for paper in read_papers() for each in paper.experiments for name in each.studies]
