"""Writes the page of the papers' tables. The last step of papers.smk: COUNTS OUT [--time]."""

import json
import sys
import tempfile
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import pandas as pd
import qcdfr
import verdicts
from page_parts import PAGE_FILE, Line, markdown_table, shipped_study, task_ids, write_page
from pairing import Pairing, pairings
from plots import paper_figure
from published import Experiment, Paper, read_papers, study_names
from tables import HEADINGS, power, table_lines

_WORDS = [verdicts.AGREES, verdicts.DIFFERS, verdicts.TOO_FEW]
# It is stored beside the counts, so that a redrawn page does not change.
_TIMINGS_FILE = "core-hours.json"


@dataclass(frozen=True)
class Section:
    experiment: Experiment
    pairings: list[Pairing]

    @cached_property
    def lines(self) -> list[Line]:
        return table_lines(self.pairings)

    @property
    def table(self) -> str:
        return markdown_table(self.lines, HEADINGS, text=["task", "verdict"])


def _summary(papers: Sequence[tuple[Paper, list[Section]]]) -> str:
    lines = []
    for paper, sections in papers:
        for section in sections:
            tally = Counter(line["verdict"] for line in section.lines)
            names = {"paper": paper.title.partition(":")[0], "experiment": section.experiment.title}
            lines.append(names | {word: str(tally[word]) for word in _WORDS})
    return markdown_table(lines, list(lines[0]), text=["paper", "experiment"])


def _sizes(by_cap: pd.DataFrame, timings: Any) -> str:
    lines = [
        {
            "study": f"`{name}`",
            "tasks": str(len(task_ids(name))),
            "trials run, each": " or ".join(
                map(power, sorted(set(by_cap[by_cap["task"].isin(task_ids(name))]["trials"])))
            ),
            "full size": power(int(shipped_study(name)["trials"])),
            "core-hours at full size": f"{timings['core_hours'][name]:g}" if timings else "",
        }
        for name in study_names()
    ]
    return markdown_table(lines, list(lines[0]), text=["study"])


def _core_hours(study: str) -> float:
    with tempfile.TemporaryDirectory() as folder:
        return float(f"{qcdfr.plan(study, out=folder, quiet=True)['core_hours'].sum():.2g}")


def write_timings(counts: Path) -> None:
    info, hours = qcdfr.info(), {name: _core_hours(name) for name in study_names()}
    timings = {"cpu": info["cpu"], "backend": info["default_backend"], "core_hours": hours}
    (counts / _TIMINGS_FILE).write_text(json.dumps(timings, indent=1) + "\n")


def save_figure(sections: Sequence[Section], path: Path) -> None:
    paper_figure([(each.experiment, each.pairings) for each in sections]).savefig(path)


def write_papers_page(counts: Path, out: Path) -> None:
    by_cap = qcdfr.load(counts, cap="all")
    papers = [(p, [Section(e, pairings(e, by_cap)) for e in p.experiments]) for p in read_papers()]
    file = counts / _TIMINGS_FILE
    timings = json.loads(file.read_text()) if file.exists() else None
    tables = {"summary": _summary(papers), "sizes": _sizes(by_cap, timings)}
    out.mkdir(parents=True, exist_ok=True)
    for paper, sections in papers:
        save_figure(sections, out / f"{paper.name}.png")
    write_page(out, "papers.md", papers=papers, timings=timings, verdicts=verdicts, **tables)


def main() -> None:
    counts, out = map(Path, sys.argv[1:3])
    try:
        if "--time" in sys.argv[3:]:
            write_timings(counts)
        write_papers_page(counts, out)
    except qcdfr.InputError as error:
        sys.exit(f"qcdfr: error: {error}")
    print(out / PAGE_FILE)


if __name__ == "__main__":
    main()
