"""Writes the page of tables, with a figure for each paper."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from qcdfr._base.files import make_folder, replace_file
from qcdfr._papers import verdicts
from qcdfr._papers.figures import Experiment, Paper, read_papers, study_names
from qcdfr._papers.pairing import Pairing, pairings
from qcdfr._papers.plots import paper_figure
from qcdfr._papers.tables import HEADINGS, Line, power, table_lines
from qcdfr._papers.timings import read_timings
from qcdfr._store.results import Result, read_results
from qcdfr._study.study import read_study
from qcdfr._views.plots.figures import save_figure
from qcdfr._views.tables import markdown_table
from qcdfr._views.templates import render

PAGE_FILE = "README.md"
_WORDS = [verdicts.AGREES, verdicts.DIFFERS, verdicts.TOO_FEW]


@dataclass(frozen=True)
class Section:
    experiment: Experiment
    pairings: list[Pairing]

    @cached_property
    def lines(self) -> list[Line]:
        return table_lines(self.pairings)

    @property
    def table(self) -> str:
        return _table(self.lines, HEADINGS, text=["task", "verdict"])


def _table(lines: Sequence[Line], headings: Sequence[str], *, text: Sequence[str]) -> str:
    columns = {heading: [line.get(heading, "") for line in lines] for heading in headings}
    return markdown_table({name: cells for name, cells in columns.items() if any(cells)}, left=text)


def _summary(papers: Sequence[tuple[Paper, list[Section]]]) -> str:
    lines = []
    for paper, sections in papers:
        for section in sections:
            tally = Counter(line["verdict"] for line in section.lines)
            names = {"paper": paper.title.partition(":")[0], "experiment": section.experiment.title}
            lines.append(names | {word: str(tally[word]) for word in _WORDS})
    return _table(lines, list(lines[0]), text=["paper", "experiment"])


def _sizes(results: Mapping[str, Result], timings: Any) -> str:
    studies = {name: read_study(name) for name in study_names()}
    run = [sorted({results[task.id].ranges.trials for task in s.tasks}) for s in studies.values()]
    columns = {
        "study": [f"`{name}`" for name in studies],
        "tasks": [str(len(study.tasks)) for study in studies.values()],
        "trials run, each": [" or ".join(map(power, each)) for each in run],
        "full size": [power(study.trials or 0) for study in studies.values()],
    }
    if timings:
        columns["core-hours at full size"] = [f"{timings['core_hours'][n]:g}" for n in studies]
    return markdown_table(columns, left=["study"])


def write_page(counts: Path, out: Path) -> None:
    results = {result.task.id: result for result in read_results([counts])}
    papers = [(p, [Section(e, pairings(e, results)) for e in p.experiments]) for p in read_papers()]
    timings = read_timings(counts)
    tables = {"summary": _summary(papers), "sizes": _sizes(results, timings)}
    make_folder(out)
    for paper, sections in papers:
        figure = paper_figure([(each.experiment, each.pairings) for each in sections])
        save_figure(figure, out / f"{paper.name}.png")
    page = render("papers.md", papers=papers, timings=timings, verdicts=verdicts, **tables)
    replace_file(out / PAGE_FILE, page)
