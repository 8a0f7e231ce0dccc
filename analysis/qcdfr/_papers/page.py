"""Writes the page of tables, with a figure for each paper."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from qcdfr._base.files import make_folder
from qcdfr._papers import verdicts
from qcdfr._papers.figures import Experiment, Paper, read_papers
from qcdfr._papers.pairing import Pairing, pairings
from qcdfr._papers.plots import paper_figure
from qcdfr._papers.tables import HEADINGS, Line, power, table_lines
from qcdfr._papers.timings import read_timings
from qcdfr._store.results import Result, read_results
from qcdfr._study.study import read_study
from qcdfr._views.markup import markdown_table
from qcdfr._views.plots.figures import save_figure

PAGE_FILE = "README.md"
_WORDS = [verdicts.AGREES, verdicts.DIFFERS, verdicts.TOO_FEW]
_KEY = f"""\
## Reading the tables

A row gives failures / trials for a decoder that stops at the cap. No count is scaled. The interval
allows for trials that share a key, and is very wide where fewer than 10 such keys fail. `binomial`
is the one-sided 95 % bound for independent trials, as papers usually give it.

p is from Fisher's two-sided test, of the successes where most trials fail. Where keys are shared,
both sides' counts are first divided by the design effect that ours show, which takes
{verdicts.FEWEST_KEYS} keys or more.

- **{verdicts.DIFFERS}**: p is under {verdicts.LEVEL}.
- **{verdicts.AGREES}**: it is not, and either the two rates are within a factor of \
{verdicts.CLOSE_ENOUGH_RATIO} with 95 % confidence, or qcdfr ran at least the paper's trials.
- **{verdicts.TOO_FEW}**: neither.

A mean, shown with its standard error, agrees if it rounds to the paper's. The rows of one task
count the same trials, so they are not independent."""


@dataclass(frozen=True)
class Section:
    experiment: Experiment
    pairings: list[Pairing]
    lines: list[Line]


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


def _sizes(papers: Sequence[Paper], results: Mapping[str, Result], counts: Path) -> Iterator[str]:
    timings, lines = read_timings(counts), []
    for name in (name for paper in papers for each in paper.experiments for name in each.studies):
        study = read_study(name)
        assert study.trials
        run = sorted({results[task.id].ranges.trials for task in study.tasks})
        lines.append(
            {
                "study": f"`{name}`",
                "tasks": str(len(study.tasks)),
                "trials run, each": " or ".join(map(power, run)),
                "full size": power(study.trials),
                "core-hours at full size": f"{timings['core_hours'][name]:g}" if timings else "",
            }
        )
    yield "## Trials run"
    yield _table(lines, list(lines[0]), text=["study"])
    if timings:
        yield (
            "Core-hours are **estimates**, from a quarter of a second of each task on "
            f"{timings['cpu']} with the `{timings['backend']}` back end."
        )


def _chapter(paper: Paper, sections: Sequence[Section]) -> Iterator[str]:
    yield f"## {paper.title}"
    yield f"Source: {paper.source}."
    yield f"![The DFR of each experiment, ours and the paper's]({paper.name}.png)"
    for section in sections:
        yield f"### {section.experiment.title}"
        yield section.experiment.note
        yield _table(section.lines, HEADINGS, text=["task", "verdict"])
    if paper.errors:
        yield "### Errors in the paper"
        yield "\n".join(
            f"- {error.text}" + f" (`{error.command}`)" * bool(error.command)
            for error in paper.errors
        )


def _section(experiment: Experiment, results: Mapping[str, Result]) -> Section:
    paired = pairings(experiment, results)
    return Section(experiment, paired, table_lines(paired))


def write_page(counts: Path, out: Path) -> None:
    results = {result.task.id: result for result in read_results([counts])}
    papers = [
        (paper, [_section(each, results) for each in paper.experiments]) for paper in read_papers()
    ]
    parts = [
        "# Published DFR figures, measured again",
        "Written by `workflows/papers.smk` from stored counts. The number of rows by verdict:",
        _summary(papers),
        _KEY,
        *_sizes([paper for paper, _ in papers], results, counts),
    ]
    make_folder(out)
    for paper, sections in papers:
        parts += _chapter(paper, sections)
        figure = paper_figure([(each.experiment, each.pairings) for each in sections])
        save_figure(figure, out / f"{paper.name}.png")
    (out / PAGE_FILE).write_text("\n\n".join(filter(None, parts)) + "\n", encoding="utf-8")
