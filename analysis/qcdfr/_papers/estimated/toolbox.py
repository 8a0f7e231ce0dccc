"""The page on which reading of Drucker and Gueron's decoder gives their Table 3."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from statistics import fmean

from qcdfr._base.files import replace_file
from qcdfr._base.text import count
from qcdfr._methods.rare.allocation import SUBSET
from qcdfr._papers.estimated.common import Work, estimated_rows, log2, with_interval
from qcdfr._papers.figures import Figure, read_papers
from qcdfr._papers.verdicts import judge_failures
from qcdfr._report.evidence import Evidence
from qcdfr._report.records import Row
from qcdfr._report.rows import report_rows
from qcdfr._report.selection import grouped
from qcdfr._runs.resources import Resources
from qcdfr._runs.run import run_study
from qcdfr._stats.bounds import DEFAULT_CONFIDENCE, counted_rate
from qcdfr._stats.rate import Rate
from qcdfr._stats.replicas import Mean, summed_means
from qcdfr._study.study import read_study
from qcdfr._views.tables import markdown_table
from qcdfr._views.templates import render

_CAP = 100
_OPEN_SETTINGS = ["attempt_iterations", "update", "threshold.delta"]
_BEST_STUDY = "toolbox-table-3-parallel"
# For each row. A task of two studies gets the number of the first.
_REPLICAS_BY_STUDY = {
    _BEST_STUDY: 6,
    "toolbox-table-3": 3,
    "toolbox-table-3-other-readings": 3,
    "toolbox-table-3-restarts": 1,
}
_COUNTED_ROW = {"r": 32749, "reduced_weight": 0}
_COUNTED_TRIALS = 100_000_000


def _printed(**where: int) -> list[Figure]:
    [table] = [e for paper in read_papers() for e in paper.experiments if e.title == "Table 3"]
    return [figure for figure in table.figures if where.items() <= figure.where.items()]


def _pooled(figures: Sequence[Figure]) -> Rate:
    failures = sum(figure.failures[_CAP].low for figure in figures)
    return counted_rate(failures, sum(figure.trials for figure in figures))


def _run_of(row: Row) -> Evidence:
    assert row.estimate
    return row.estimate.methods[SUBSET].evidence


def verdict(figures: Sequence[float], paper: Rate) -> str:
    """There is one only if all our figures lie on the same side of the paper's interval."""
    sides = {
        "too low" if each < paper.low else "too high" if each > paper.high else "**fits**"
        for each in figures
    }
    return sides.pop() if len(sides) == 1 else "undecided"


@dataclass(frozen=True)
class _Reading:
    rows: Sequence[Row]  # one for each r, with equally many replicas

    @cached_property
    def runs(self) -> list[Evidence]:
        return [_run_of(row) for row in self.rows]

    @property
    def mean(self) -> Mean:
        values = [value for run in self.runs for value in run.values(1)]
        return summed_means([values], DEFAULT_CONFIDENCE)

    @property
    def mean_of_pilots(self) -> float:
        return fmean(run.pilot_rate for run in self.runs)

    def cells(self, paper: Rate) -> dict[str, str]:
        settings = self.rows[0].settings
        return {
            "restart after": str(settings.get("attempt_iterations", "never")),
            "update": settings["update"],
            "`delta`": str(settings["threshold.delta"]),
            "replicas": str(len(self.runs[0].all_replicas)),
            **{f"r = {row.r}": log2(row.dfr.value) for row in self.rows},
            "mean": with_interval(self.mean),
            "pilots": log2(self.mean_of_pilots),
            "verdict": verdict([self.mean.value, self.mean_of_pilots], paper),
        }


def _figure_text(rate: Rate) -> str:
    low, high = log2(rate.low, "low"), log2(rate.high, "high")
    return f"{log2(rate.value)} [{low}, {high}]" if rate.value else f"below {high}"


def _section(rows: Sequence[Row], reduced_weight: int) -> dict[str, object]:
    own = [row for row in rows if row.settings["reduced_weight"] == reduced_weight]
    own.sort(key=lambda row: [row.by_name.get(name, 0) for name in [*_OPEN_SETTINGS, "r"]])
    paper = _pooled(_printed(reduced_weight=reduced_weight))
    lines = [_Reading(each).cells(paper) for each in grouped(own, _OPEN_SETTINGS)]
    columns = {heading: [line[heading] for line in lines] for heading in lines[0]}
    table = markdown_table(columns, left=["restart after", "update", "verdict"])
    return {"table": table, "paper_counts": paper.counts, "paper_rate": _figure_text(paper)}


def _counted_section(rows: Sequence[Row], folder: Path) -> dict[str, str]:
    study = read_study(_BEST_STUDY)
    [estimated] = [
        row
        for row in rows
        if row.task in study.labels and _COUNTED_ROW.items() <= row.by_name.items()
    ]
    tasks = [task for task in study.tasks if task.id == estimated.task]
    study = replace(study, tasks=tasks, trials=_COUNTED_TRIALS)
    [counted] = report_rows(run_study(study, Resources(), out=folder)[0])
    [figure] = _printed(**_COUNTED_ROW)
    ours, theirs = counted.dfr.counts, figure.failures[_CAP]
    assert ours and estimated.estimate
    columns = {
        "source": ["the paper, counted", "qcdfr, counted", "qcdfr, estimated"],
        "trials": [count(figure.trials), count(ours.trials), "-"],
        "failures": [str(theirs.low), str(ours.failures), "-"],
        "log2 DFR": [
            _figure_text(_pooled([figure])),
            _figure_text(counted.dfr),
            with_interval(estimated.estimate.mean),
        ],
    }
    judged = judge_failures(ours.failures, ours.trials, theirs, figure.trials, widening=1)
    return {"table": markdown_table(columns, left=["source"]), "verdict": judged.word}


def write_page(folder: Path) -> None:
    works: dict[str, Work] = {}
    for name, replicas in _REPLICAS_BY_STUDY.items():
        study = read_study(name)
        for task in study.tasks:
            works.setdefault(task.id, Work(study, task, replicas))
    rows = estimated_rows(list(works.values()), folder)
    page = render(
        "toolbox.md",
        full=_section(rows, 0),
        reduced=_section(rows, 5),
        counted=_counted_section(rows, folder),
        decodings=count(sum(row.estimate.decodings for row in rows if row.estimate)),
    )
    replace_file(folder / "README.md", page)
