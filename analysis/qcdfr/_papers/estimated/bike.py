"""The page on the failure rates of BIKE's decoders at level 1."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from qcdfr._base.files import make_folder, replace_file
from qcdfr._base.text import count
from qcdfr._methods.causes.shares import with_causes
from qcdfr._methods.rare.estimate import estimate_study
from qcdfr._papers.estimated.common import Work, estimated_rows, log2, with_interval
from qcdfr._report.estimates import Estimate
from qcdfr._report.parts import Part
from qcdfr._report.records import Row
from qcdfr._report.rows import report_rows
from qcdfr._runs.resources import Resources
from qcdfr._runs.run import run_study
from qcdfr._store.estimates import read_estimates, with_counts
from qcdfr._store.folders import count_files
from qcdfr._store.results import read_results
from qcdfr._study.study import Study, read_study
from qcdfr._study.task import Task
from qcdfr._views.plots.draw import draw
from qcdfr._views.plots.figures import new_figure, save_figure
from qcdfr._views.plots.look import Look
from qcdfr._views.tables import markdown_table
from qcdfr._views.templates import render

_TARGET = 2.0**-128
_REFUTING_BOUND = 2.0**-127.9  # the first that the table shows as above the target
_LEVEL_1, _DELTA_4 = read_study("bike-level-1"), read_study("bike-level-1-delta-4")


@dataclass(frozen=True)
class _Curve:
    """What the page spends on the way to r = 12323, for one decoder."""

    trials: int  # at each counted size
    replicas_by_size: dict[int, int]
    counted_sizes: Sequence[int] = (9601, 9701, 9801, 9901, 10001)


_FEW_SIZES = {10253: 4, 10501: 2, 11003: 2}
# For each task of the study in turn.
_CURVES = [
    _Curve(200_000, {10101: 16, 10253: 12, 10501: 8, 11003: 4, 11597: 2}),
    _Curve(50_000, _FEW_SIZES),
    _Curve(50_000, {11003: 2}, counted_sizes=(10201, 10301, 10401, 10501, 10601)),
    _Curve(50_000, _FEW_SIZES),
]


def _at_sizes(task: Task, sizes: Sequence[int], trials: int | None = None) -> Study:
    tasks = [replace(task, code=replace(task.code, r=r)) for r in sizes]
    labels = {each.id: _LEVEL_1.labels[task.id] for each in tasks}
    # A name of its own, so that the run of one decoder does not withdraw the others.
    name = f"{_LEVEL_1.labels[task.id]}-cap-{task.max_iterations}-curve"
    return Study(name, trials, None, tasks, labels)


def _stored_row(task: Task, folder: Path) -> Row | None:
    stored = with_counts(
        read_estimates([folder]), read_results([folder]) if count_files(folder) else []
    )
    rows = report_rows([each for each in stored if each.id == task.id])
    return next((row for row in rows if row.estimate and row.estimate.parts), None)


def _headline_row(study: Study, task: Task, folder: Path) -> Row:
    """The default estimate of this task alone, unless the folder has it."""
    if row := _stored_row(task, make_folder(folder)):
        return with_causes([row])[0]
    alone = replace(study, name=f"{study.name}-{task.id}", tasks=[task])
    [row], _ = estimate_study(alone, Resources(), out=folder)
    return row


def _curve_rows(task: Task, curve: _Curve, folder: Path) -> list[Row]:
    sizes = curve.counted_sizes
    study = _at_sizes(task, [*sizes, *curve.replicas_by_size], curve.trials)
    counted, estimated = study.tasks[: len(sizes)], study.tasks[len(sizes) :]
    results, _ = run_study(replace(study, tasks=counted), Resources(), out=folder)
    works = [Work(study, each, curve.replicas_by_size[each.code.r]) for each in estimated]
    return [*report_rows(results), *estimated_rows(works, folder)]


def _name(row: Row) -> str:
    delta = f", delta {row.settings['threshold.delta']}" if row.decoder == "bike-flip-l1" else ""
    return f"{row.decoder}, cap {row.cap}{delta}"


def _estimates(rows: Sequence[Row]) -> list[Estimate]:
    return [row.estimate for row in rows if row.estimate]


def _causes(estimate: Estimate) -> str:
    shares = (estimate.causes or {}).items()
    return ", ".join(f"{cause} {100 * share:.0f} %" for cause, share in shares if share >= 0.01)


def _headline_table(rows: Sequence[Row]) -> str:
    estimates = _estimates(rows)
    columns = {
        "decoder": list(map(_name, rows)),
        "log2 DFR, estimated": [with_interval(each.mean) for each in estimates],
        "at least": [log2(each.at_least, "low") for each in estimates],
        "converged": ["yes" if each.converged else "no" for each in estimates],
        "how the failures end": list(map(_causes, estimates)),
    }
    return markdown_table(columns, left=["decoder", "converged", "how the failures end"])


def _part_cell(part: Part) -> str:
    if part.log2_reached:
        return f"none to {log2(2**part.log2_reached)}"
    if not part.mean.value:
        return "?"
    figure = log2(part.mean.value)
    return {"converged": f"**{figure}**", "negligible": figure}.get(part.state, f"{figure} ?")


def _parts_table(rows: Sequence[Row]) -> str:
    cells = [{part.name: _part_cell(part) for part in each.parts} for each in _estimates(rows)]
    columns = {name: [own[name] for own in cells] for name in cells[0]}
    return markdown_table({"decoder": list(map(_name, rows))} | columns, left=["decoder"])


def _save_curves(curves: Sequence[Sequence[Row]], path: Path) -> None:
    figure = new_figure(2, 2, width=9, height=7)
    for axes, rows in zip(figure.axes, curves, strict=True):
        draw(rows, x="r", title=_name(rows[-1]), look=Look(target=_TARGET), axes=axes)
        axes.set_ylim(2.0**-170, 2.0**4)
        axes.set_yticks([2.0**-power for power in range(0, 170, 32)])
    save_figure(figure, path)


def write_page(folder: Path) -> None:
    rows = [_headline_row(_LEVEL_1, task, folder) for task in _LEVEL_1.tasks]
    curves = [
        [*_curve_rows(task, curve, folder), row]
        for task, curve, row in zip(_LEVEL_1.tasks, _CURVES, rows, strict=True)
    ]
    _save_curves(curves, folder / "curves.png")
    others = [_headline_row(_DELTA_4, task, folder) for task in _DELTA_4.tasks]
    estimates = _estimates([*others, *(row for curve in curves for row in curve)])
    rows += others
    page = render(
        "bike.md",
        headline=_headline_table(rows),
        parts=_parts_table(rows),
        task=rows[0].task,
        refuted=[_name(row) for row in rows if (row.dfr.at_least or 0) > _REFUTING_BOUND],
        decodings=count(sum(each.decodings for each in estimates)),
    )
    replace_file(folder / "README.md", page)
