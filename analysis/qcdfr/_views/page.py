"""The report as one HTML page that needs no other file, no script and no network."""

import base64
import io
import json
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from html import escape
from importlib.metadata import version

from qcdfr._base.errors import InputError
from qcdfr._base.text import percent
from qcdfr._methods.compare import compare_rows
from qcdfr._methods.params import block_size_rows
from qcdfr._report.rows import Source
from qcdfr._report.selection import Selection, label_of
from qcdfr._store.imported.record import Imported
from qcdfr._views.dfr_table import dfr_columns, dfr_notes
from qcdfr._views.markup import TEXT_COLUMNS, with_code
from qcdfr._views.params import size_columns, size_notes
from qcdfr._views.plots.draw import default_x, draw
from qcdfr._views.plots.figures import figure_of, write_figure
from qcdfr._views.plots.series import MOST_SERIES, swept_settings

_MOST_COMPARED = 6
_MOST_SIZES = 50
_STYLE = """
body { font: 15px/1.5 system-ui, sans-serif; color: #1b1f23; background: white;
       max-width: 80rem; margin: 2rem auto; padding: 0 1rem; }
h1 { font-size: 1.6rem; overflow-wrap: anywhere; }
h2 { font-size: 1.15rem; margin-top: 2.2rem; }
.wide { overflow-x: auto; }
table { border-collapse: collapse; font-size: 0.88rem; font-variant-numeric: tabular-nums;
        border-block: 2px solid; }
th, td { padding: 0.25rem 0.6rem; text-align: right; white-space: nowrap; vertical-align: top; }
th { border-bottom: 1px solid; }
tbody tr:nth-child(even) { background: #f4f6f8; }
.text { text-align: left; }
.prose { text-align: left; white-space: normal; min-width: 12rem; overflow-wrap: anywhere; }
p, figcaption { font-size: 0.88rem; color: #444; }
.plots { display: grid; gap: 1.5rem;
         grid-template-columns: repeat(auto-fill, minmax(min(30rem, 100%), 1fr)); }
figure { margin: 0; }
img { width: 100%; }
"""


def _table(columns: dict[str, list[str]], *, prose: Sequence[str] = ()) -> str:
    def line(tag: str, cells: Sequence[str]) -> str:
        tags = (
            f"<{tag}{kind}>{escape(cell)}</{tag}>" for kind, cell in zip(kinds, cells, strict=True)
        )
        return f"<tr>{''.join(tags)}</tr>\n"

    kinds = [
        ' class="prose"' if name in prose else ' class="text"' if name in TEXT_COLUMNS else ""
        for name in columns
    ]
    body = "".join(line("td", cells) for cells in zip(*columns.values(), strict=True))
    head = line("th", list(columns))
    return f'<div class="wide"><table>\n<thead>{head}</thead>\n<tbody>{body}</tbody></table></div>'


def _notes(notes: Sequence[str]) -> str:
    return "\n".join(f"<p>{with_code(note, escape, '<code>%s</code>')}</p>" for note in notes)


def _figures(selection: Selection) -> Iterator[str]:
    rows = selection.rows
    kinds = {"dfr": "Failure rate"} if default_x(rows) else {}
    if len(rows) <= MOST_SERIES and any(row["histogram"] is not None for row in rows):
        kinds |= {"cap": "Failure rate against the cap", "iterations": "Iterations"}
    if len(swept_settings(rows)) == 2:
        kinds["heatmap"] = "Failure rate over both settings"
    if selection.costs:
        kinds["pareto"] = "Failure rate against constant-time cycles"
    for kind, caption in kinds.items():
        # Not every study has every kind of plot.
        with suppress(InputError):
            image = io.BytesIO()
            write_figure(figure_of(draw(selection, kind=kind)), image, "svg")
            address = f"data:image/svg+xml;base64,{base64.b64encode(image.getvalue()).decode()}"
            yield (
                f'<figure><figcaption>{caption}</figcaption><img alt="{caption}" src="{address}">'
                "</figure>"
            )


def _comparisons(selection: Selection) -> list[str]:
    if not 2 <= sum(row["trials"] > 0 for row in selection.rows) <= _MOST_COMPARED:
        return []
    rows = compare_rows(selection, resources=None)
    high = ["∞" if row["ratio_high"] is None else f"{row['ratio_high']:.4g}" for row in rows]
    columns = {
        "first": [row["a"] for row in rows],
        "second": [row["b"] for row in rows],
        "ratio": ["-" if row["ratio"] is None else f"{row['ratio']:.4g}" for row in rows],
        "interval": [f"[{r['ratio_low']:.4g}, {end}]" for r, end in zip(rows, high, strict=True)],
        "method": [row["method"] for row in rows],
        "adjusted p": [
            "< 1e-10" if row["p_value"] < 1e-10 else f"{row['p_adjusted']:.2g}" for row in rows
        ],
        "conclusion": [row["conclusion"] for row in rows],
    }
    note = (
        f"Each {percent(rows[0]['confidence'])} interval is for its own pair; the conclusions "
        "allow for all of them. Numbers of trials are estimates. Unlike `qcdfr compare`, this page "
        "reruns nothing, and so may use a weaker test."
    )
    table = _table(columns, prose=["first", "second", "conclusion"])
    return ["<h2>Comparisons</h2>", table, _notes([note])]


def _block_sizes(selection: Selection) -> list[str]:
    codes = {(row["n0"], row["d"], row["t"]) for row in selection.rows}
    sizes = sorted({row["r"] for row in selection.rows if row["r"]})
    if len(codes) > 1 or not 1 <= len(sizes) <= _MOST_SIZES:
        return []
    [(n0, _, t)] = codes
    rows = block_size_rows(sizes, n0=n0, t=t)
    return ["<h2>Block sizes</h2>", _table(size_columns(rows)), _notes(size_notes(rows))]


def _described(value: object) -> str:
    if isinstance(value, dict):
        return ", ".join(f"{name}: {_described(each)}" for name, each in value.items())
    return "; ".join(map(_described, value)) if isinstance(value, list) else str(value)


def _origin(source: Source) -> tuple[str, list[str]]:
    """A source's settings, and what produced its counts."""
    if isinstance(source, Imported):
        origin = f"imported from {source.source} ({source.source_format})"
        return json.dumps(source.settings), [f"{origin}, text SHA-256 {source.source_sha256}"]
    return json.dumps(source.task.settings), list(map(_described, source.stored.runs))


def _provenance(selection: Selection) -> list[str]:
    origins = [_origin(selection.sources[row["task"]]) for row in selection.rows]
    runs = dict.fromkeys(run for _, its_runs in origins for run in its_runs)
    number = {run: str(at) for at, run in enumerate(runs, start=1)}
    tasks = {
        "task": [row["task"] for row in selection.rows],
        "decoder": [label_of(row) for row in selection.rows],
        "runs": [", ".join(number[run] for run in its_runs) for _, its_runs in origins],
        "settings": [settings for settings, _ in origins],
    }
    return [
        "<h2>Provenance</h2>",
        _table({"run": list(number.values()), "made by": list(number)}, prose=["made by"]),
        "<br>",
        _table(tasks, prose=["runs", "settings"]),
        _notes([f"This page was written by qcdfr {version('qcdfr')}."]),
    ]


def as_html(selection: Selection) -> str:
    rows = selection.rows
    title = escape(", ".join(dict.fromkeys(row["study"] for row in rows)))
    # With every cap in the table, the other sections use each task's last.
    tasks = replace(selection, rows=list({row["task"]: row for row in rows}.values()))
    figures = list(_figures(tasks))
    page = "\n".join(
        [
            '<!DOCTYPE html>\n<html lang="en">\n<head>\n<meta charset="utf-8">',
            '<meta name="viewport" content="width=device-width, initial-scale=1">',
            f"<title>DFR report: {title}</title>\n<style>{_STYLE}</style>\n</head>\n<body>",
            f"<h1>{title}</h1>\n<h2>Decoding failure rates</h2>",
            _table(dfr_columns(rows)),
            _notes(dfr_notes(rows)),
            *(["<h2>Plots</h2>", '<div class="plots">', *figures, "</div>"] if figures else []),
            *_comparisons(tasks),
            *_block_sizes(tasks),
            *_provenance(tasks),
            "</body>\n</html>",
        ]
    )
    # The page then reads the same in whatever encoding a shell saves it.
    return page.encode("ascii", "xmlcharrefreplace").decode()
