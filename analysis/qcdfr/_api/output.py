"""The Python interface to tables and plots."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, TypeAlias

import pandas as pd

from qcdfr._api.arguments import public
from qcdfr._api.frames import Results, fields_of, origins
from qcdfr._base.errors import InputError
from qcdfr._base.files import Folder
from qcdfr._report.selection import Where
from qcdfr._stats.bounds import DEFAULT_CONFIDENCE
from qcdfr._views.formats import (
    FORMATS,
    FORMATS_OF_RECORDS,
    formatted_records,
    read_format,
    report_text,
)
from qcdfr._views.style import Style

if TYPE_CHECKING:
    from qcdfr._views.plots.figures import Axes

_Columns: TypeAlias = str | Sequence[str] | Mapping[str, str] | None
_Caps: TypeAlias = int | Sequence[int] | str | None


@public
def plot(
    *folders: Results,
    kind: str | None = None,
    x: str | None = None,
    y: str | None = None,
    title: str | None = None,
    where: Where = None,
    cap: _Caps = None,
    confidence: float = DEFAULT_CONFIDENCE,
    costs: Folder | None = None,
    rates: str | None = None,
    target: float | str | None = None,
    width: str | None = None,
    model: bool | str = False,
    ax: "Axes | None" = None,
) -> "Axes":
    """Draws stored results.

    Args:
        *folders: Results folders, or DataFrames such as `load` returns.
        kind: "dfr", "cap", "iterations", "heatmap", "pareto" or "parts". By default "dfr", or
            "pareto" if `costs` is given.
        x: The column of `load` for the horizontal axis. By default, the widest sweep.
        y: The second setting of a heat map.
        title: The title of the plot.
        where: Keeps only the rows with these values, such as `{"r": 12323}`. A list allows any of
            its values.
        cap: Gives the DFR after at most this many iterations. A list or "all" gives a curve for
            each cap. By default, the decoder's own cap.
        confidence: The confidence level of every interval and bound.
        costs: A cost file of `qcdfr bench`, whose cycles are added to the rows.
        rates: "ten" or "log2", for the axis of rates. By default "ten", if all rates are counts.
        target: Draws a line at this DFR, such as "2^-128".
        width: That of a new figure, such as "8.5cm", "3.3in" or "241pt".
        model: True adds the analytic models of each task, and a name such as "arpin" only that one.
        ax: The axes to draw on. By default, those of a new figure.

    Returns:
        The matplotlib axes.

    Example:
        >>> _ = qcdfr.run("quickstart", trials=100, quiet=True)
        >>> axes = qcdfr.plot("results/quickstart", kind="cap")
        >>> axes.figure.savefig("cap.pdf")
        >>> axes.get_xlabel()
        'iteration cap'
    """
    from qcdfr._views.plots.draw import draw_results
    from qcdfr._views.plots.look import Look

    if ax is not None and width is not None:
        raise InputError("`width` is for a new figure, so it does not go with `ax`")
    chosen = {"where": where, "cap": cap, "confidence": confidence, "costs": costs}
    how = {"kind": kind, "x": x, "y": y, "title": title, "look": Look.read(rates, target, width)}
    return draw_results(origins(folders, models=True), chosen, **how, model=model, axes=ax)


@public
def report(
    *folders: Results,
    format: str = "table",
    where: Where = None,
    cap: _Caps = None,
    confidence: float = DEFAULT_CONFIDENCE,
    costs: Folder | None = None,
    all: bool = False,
    columns: _Columns = None,
    rates: str | None = None,
    digits: int | None = None,
    collapse_caps: bool = False,
    provenance: bool = False,
    model: bool | str = False,
) -> str:
    r"""Writes the table of stored results as text.

    Args:
        *folders: Results folders, or DataFrames such as `load` returns.
        format: "table", "csv", "json", "markdown", "latex", "html", or "code" for the source of
            users' decoders.
        where: Keeps only the rows with these values, such as `{"r": 12323}`. A list allows any of
            its values.
        cap: Gives the DFR after at most this many iterations. A list or "all" gives a row for each
            cap. By default, the decoder's own cap.
        confidence: The confidence level of every interval and bound.
        costs: A cost file of `qcdfr bench`, whose cycles are added to the rows.
        all: Also shows the tasks that have left their study, as "csv" and "json" always do.
        columns: The fields to show, such as `["r", "upper=bound"]` or `{"r": "block size"}`.
        rates: "ten" or "log2", for rates as powers of ten or of two.
        digits: The significant digits of a rate, or with "log2" the decimals of its exponent.
        collapse_caps: Whether a task's caps that have equal counts share one row.
        provenance: Whether the notes name the version, seeds and commands that remake the table.
        model: True adds the analytic models of each task, and a name such as "arpin" only that one.

    Returns:
        What `qcdfr report` prints.

    Example:
        >>> _ = qcdfr.run("quickstart", trials=100, quiet=True)
        >>> qcdfr.report("results/quickstart", format="latex").splitlines()[-1]
        '\\end{tabular}'
    """
    style = Style.read(read_format(format, FORMATS), columns, rates, digits)
    chosen = {"where": where, "cap": cap, "confidence": confidence, "costs": costs}
    return report_text(
        origins(folders, models=True),
        style,
        all=all,
        collapse_caps=collapse_caps,
        provenance=provenance,
        model=model,
        **chosen,
    )


@public
def table(
    rows: pd.DataFrame,
    *,
    format: str = "table",
    columns: _Columns = None,
    rates: str | None = None,
    digits: int | None = None,
) -> str:
    """Writes what any function has returned as text, as its command would with the same flags.

    Args:
        rows: A DataFrame, such as `compare`, `params` or `search_cap` returns.
        format: "table", "csv", "json", "markdown" or "latex".
        columns: The fields to show, such as `["r", "upper=bound"]` or `{"r": "block size"}`.
        rates: "ten" or "log2", for rates as powers of ten or of two.
        digits: The significant digits of a rate, or with "log2" the decimals of its exponent.

    Returns:
        The table, with its notes.

    Example:
        >>> rows = qcdfr.params(12323, 24659)
        >>> print(qcdfr.table(rows, format="markdown", columns=["r", "public_key_bits=key"]))
        |     r |    key |
        | ----: | -----: |
        | 12323 | 12,323 |
        | 24659 | 24,659 |
    """
    style = Style.read(read_format(format, FORMATS_OF_RECORDS), columns, rates, digits)
    return formatted_records(fields_of(rows), style)
