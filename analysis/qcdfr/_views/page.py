"""The report as one HTML page that needs no other file, no script and no network."""

import base64
import json
from collections.abc import Iterator, Sequence
from contextlib import suppress
from importlib.metadata import version

from qcdfr._base.errors import InputError
from qcdfr._base.text import percent
from qcdfr._methods.compare import compare_rows
from qcdfr._methods.params import block_sizes
from qcdfr._report.models import Modelled
from qcdfr._report.records import Row, Source, stored_records
from qcdfr._store.imported.record import Imported
from qcdfr._views.params import size_columns, size_notes
from qcdfr._views.plots.draw import default_axis, draw
from qcdfr._views.plots.figures import figure_of, image
from qcdfr._views.plots.series import MOST_SERIES, swept_settings
from qcdfr._views.tables import Sheet, Table
from qcdfr._views.templates import render

_MOST_COMPARED = 6
_MOST_SIZES = 50


def _plots(rows: Sequence[Row]) -> Iterator[tuple[str, str]]:
    """The caption and the base-64 SVG of each plot that suits the rows."""
    kinds = {"dfr": "Failure rate"} if default_axis(rows)[1] else {}
    measured = [row for row in rows if not row.model]
    if len(measured) <= MOST_SERIES and any(row.histogram is not None for row in rows):
        kinds |= {"cap": "Failure rate against the cap", "iterations": "Iterations"}
    if len(swept_settings(rows)) == 2:
        kinds["heatmap"] = "Failure rate over both settings"
    if rows[0].cost:
        kinds["pareto"] = "Failure rate against constant-time cycles"
    for kind, caption in kinds.items():
        # Not every study has every kind of plot.
        with suppress(InputError):
            axes = draw(rows if kind == "dfr" else measured, kind=kind)
            yield caption, base64.b64encode(image(figure_of(axes), "svg")).decode()


def _comparisons(rows: Sequence[Row]) -> Table:
    if not 2 <= sum(row.is_estimate or row.dfr.value is not None for row in rows) <= _MOST_COMPARED:
        return {}
    pairs = compare_rows(rows, resources=None)
    high = ["∞" if pair.ratio_high is None else f"{pair.ratio_high:.4g}" for pair in pairs]
    return {
        "first": [pair.a for pair in pairs],
        "second": [pair.b for pair in pairs],
        "ratio": ["-" if pair.ratio is None else f"{pair.ratio:.4g}" for pair in pairs],
        "interval": [f"[{p.ratio_low:.4g}, {end}]" for p, end in zip(pairs, high, strict=True)],
        "method": [pair.method for pair in pairs],
        "adjusted p": ["< 1e-10" if p.p_value < 1e-10 else f"{p.p_adjusted:.2g}" for p in pairs],
        "conclusion": [pair.conclusion for pair in pairs],
    }


def _described(value: object) -> str:
    if isinstance(value, dict):
        return ", ".join(f"{name}: {_described(each)}" for name, each in value.items())
    return "; ".join(map(_described, value)) if isinstance(value, list) else str(value)


def _origin(source: Source) -> tuple[str, list[str]]:
    """A source's settings, and what produced its counts."""
    if isinstance(source, Imported):
        origin = f"imported from {source.source} ({source.source_format})"
        return json.dumps(source.settings), [f"{origin}, text SHA-256 {source.source_sha256}"]
    if isinstance(source, Modelled):
        return json.dumps(source.task.settings), [f"the model {source.model}"]
    runs = [run for stored in stored_records(source) for run in stored.runs]
    return json.dumps(source.task.settings), list(dict.fromkeys(map(_described, runs)))


def _provenance(rows: Sequence[Row]) -> dict[str, Table]:
    origins = [_origin(row.source) for row in rows]
    runs = dict.fromkeys(run for _, its_runs in origins for run in its_runs)
    number = {run: str(at) for at, run in enumerate(runs, start=1)}
    tasks = {
        "task": [row.task for row in rows],
        "decoder": [row.label for row in rows],
        "runs": [", ".join(number[run] for run in its_runs) for _, its_runs in origins],
        "settings": [settings for settings, _ in origins],
    }
    return {"runs": {"run": list(number.values()), "made by": list(number)}, "tasks": tasks}


def as_html(rows: Sequence[Row], sheet: Sheet) -> str:
    # With every cap in the table, the other sections use each task's last.
    tasks = list({row.identity: row for row in rows}.values())
    values_of_r = sorted({row.r for row in rows if row.r})
    has_sizes = (
        len({(row.n0, row.d, row.t) for row in rows}) == 1 and 0 < len(values_of_r) <= _MOST_SIZES
    )
    sizes = block_sizes(values_of_r, n0=rows[0].n0, d=rows[0].d, t=rows[0].t) if has_sizes else []
    page = render(
        "report.html",
        title=", ".join(dict.fromkeys(row.study for row in rows)),
        left=["decoder", "method", *sheet.left],
        sheet=sheet,
        plots=dict(_plots(tasks)),
        comparisons=_comparisons([row for row in tasks if not row.model]),
        confidence=percent(rows[0].dfr.confidence),
        sizes=sizes and size_columns(sizes),
        size_notes=sizes and size_notes(sizes),
        version=version("qcdfr"),
        **_provenance(tasks),
    )
    # The page then reads the same in whatever encoding a shell saves it.
    return page.encode("ascii", "xmlcharrefreplace").decode()
