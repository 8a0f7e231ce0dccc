"""The page on the failure rates of BIKE's decoders at level 1."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from qcdfr._base.files import replace_file
from qcdfr._base.text import count
from qcdfr._methods.causes.shares import with_causes
from qcdfr._papers.estimated.common import Work, estimated_rows, log2, with_interval
from qcdfr._report.estimates import Estimate
from qcdfr._report.records import Row
from qcdfr._report.replicas import SUBSET
from qcdfr._report.rows import report_rows
from qcdfr._runs.resources import Resources
from qcdfr._runs.run import run_study
from qcdfr._study.study import Study, read_study
from qcdfr._views.plots.draw import draw
from qcdfr._views.plots.figures import new_figure, save_figure
from qcdfr._views.tables import markdown_table
from qcdfr._views.templates import render

_TARGET = 2.0**-128
_LEVEL_1 = read_study("bike-level-1")
# The replicas of each of that study's tasks. A task without any is left off the page.
_HEADLINE = [Work(_LEVEL_1, [4, 0, 0, 0])]
_COUNTED_SIZES, _TRIALS = [9601, 9701, 9801, 9901, 10001], 200_000
_REPLICAS_BY_SIZE = {10101: 16, 10253: 12, 10501: 8, 11003: 4, 11597: 2}


def _at_sizes(rows: Sequence[Row], sizes: Sequence[int]) -> Study:
    shown = [task for task in _LEVEL_1.tasks if task.id in {row.task for row in rows}]
    pairs = [(task, replace(task, code=replace(task.code, r=r))) for task in shown for r in sizes]
    labels = {resized.id: _LEVEL_1.labels[task.id] for task, resized in pairs}
    return Study("bike-curve", _TRIALS, None, [resized for _, resized in pairs], labels)


def _name(row: Row) -> str:
    return f"{row.decoder}, cap {row.cap}"


def _estimates(rows: Sequence[Row]) -> list[Estimate]:
    return [row.estimate for row in rows if row.estimate]


def _causes(estimate: Estimate) -> str:
    shares = (estimate.causes or {}).items()
    return ", ".join(f"{cause} {100 * share:.0f} %" for cause, share in shares if share >= 0.01)


def _headline_table(rows: Sequence[Row]) -> str:
    estimates = _estimates(rows)
    columns = {
        "decoder": [f"`{row.decoder}`" for row in rows],
        "cap": [str(row.cap) for row in rows],
        "log2 DFR, estimated": [with_interval(each.mean) for each in estimates],
        "at least": [log2(each.at_least) for each in estimates],
        "replicas": [str(each.methods[SUBSET].replicas) for each in estimates],
        "converged": ["yes" if each.converged else "no" for each in estimates],
        "causes": [_causes(each) for each in estimates],
    }
    return markdown_table(columns, left=["decoder", "converged", "causes"])


def _save_curves(headline: Sequence[Row], others: Sequence[Row], path: Path) -> None:
    figure = new_figure(len(headline), height=4 * len(headline))
    for axes, last in zip(figure.axes, headline, strict=True):
        own = [row for row in others if _name(row) == _name(last)]
        draw([*own, last], x="r", title=_name(last), axes=axes)
        axes.axhline(_TARGET, color="0.3", linewidth=0.8, linestyle=":")
        axes.set_ylim(2.0**-150, 2.0**4)
    save_figure(figure, path)


def write_page(folder: Path) -> None:
    headline = [with_causes(row) for row in estimated_rows(_HEADLINE, folder)]
    on_the_way = [Work(_at_sizes(headline, [r]), [n]) for r, n in _REPLICAS_BY_SIZE.items()]
    curve = estimated_rows(on_the_way, folder)
    study = _at_sizes(headline, _COUNTED_SIZES)
    counted = report_rows(run_study(study, Resources(), out=folder)[0])
    _save_curves(headline, [*counted, *curve], folder / "curves.png")
    page = render(
        "bike.md",
        headline=_headline_table(headline),
        task=headline[0].task,
        refuted=[_name(row) for row in headline if (row.dfr.at_least or 0) > _TARGET],
        decodings=count(sum(each.decodings for each in _estimates([*headline, *curve]))),
    )
    replace_file(folder / "README.md", page)
