"""Figures in one style, fit for a paper. No pyplot, so no window and no global state."""

import io
import os
from pathlib import Path
from typing import Any, cast

import matplotlib as mpl
from matplotlib.axes import Axes as Axes
from matplotlib.figure import Figure as Figure

from qcdfr._base.errors import InputError
from qcdfr._base.files import make_folder, replace_file, replace_keeping_earlier
from qcdfr._runs.progress import warn

# Okabe and Ito's colours, which colour-blind readers can tell apart; the markers serve in grey.
COLOURS = ["#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000", "#8C8C8C"]
MARKERS = ["o", "s", "D", "^", "P", "X", "*", "p", "h"]
_MAKER = "qcdfr, with Matplotlib"
# Without dates, the same counts give the same file.
_METADATA: dict[str, dict[str, Any]] = {
    "png": {"Software": _MAKER},
    "svg": {"Date": None, "Creator": _MAKER},
    "pdf": {"CreationDate": None, "Creator": _MAKER},
}
# Publishers refuse Type 3 fonts, which are matplotlib's default.
_SAVE_STYLE: dict[Any, Any] = {"pdf.fonttype": 42, "svg.hashsalt": "qcdfr"}


def literal(text: object) -> str:
    """Text that matplotlib shows as it is, and does not read as a formula."""
    return str(text).replace("$", r"\$")


def style_axes(axes: Axes) -> None:
    axes.set_prop_cycle(color=COLOURS)
    axes.grid(color="0.9", linewidth=0.6)
    axes.set_axisbelow(True)
    axes.spines[["top", "right"]].set_visible(False)
    axes.tick_params(labelsize=9)


def new_figure(
    rows: int = 1, columns: int = 1, *, width: float = 6.4, height: float = 4.0
) -> Figure:
    """A figure, measured in inches, whose panels are `figure.axes`."""
    figure = Figure(figsize=(width, height), layout="constrained")
    for axes in figure.subplots(rows, columns, squeeze=False).flat:
        style_axes(axes)
    return figure


def figure_of(axes: Axes) -> Figure:
    return cast(Figure, axes.figure)


def figure_format(path: str | os.PathLike[str]) -> str:
    suffix = Path(path).suffix.lower().removeprefix(".")
    if suffix not in _METADATA:
        raise InputError(f"{path}: the name of a plot must end in .png, .svg or .pdf")
    return suffix


def image(figure: Figure, suffix: str) -> bytes:
    with mpl.rc_context(_SAVE_STYLE), io.BytesIO() as file:
        figure.savefig(file, format=suffix, dpi=200, metadata=_METADATA[suffix])
        return file.getvalue()


def save_figure(figure: Figure, path: str | os.PathLike[str], *, is_named: bool = True) -> None:
    """Under a name that the user did not choose, only an earlier plot of ours is replaced."""
    content = image(figure, figure_format(path))
    make_folder(Path(path).parent)
    if is_named or not Path(path).is_file() or _MAKER.encode() in Path(path).read_bytes():
        replace_file(Path(path), content)
    elif kept := replace_keeping_earlier(Path(path), content):
        warn(f"{path} was another file; it is now {kept}")
