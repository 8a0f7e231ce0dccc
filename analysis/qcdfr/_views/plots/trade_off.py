"""The codes that a search found: the size of the public key against the cost of decoding."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from matplotlib.axes import Axes
from matplotlib.ticker import EngFormatter, MaxNLocator

from qcdfr._base.files import Folder
from qcdfr._methods.design.designs import Design
from qcdfr._methods.summaries import like_target
from qcdfr._views.plots.figures import COLOURS, figure_format, literal, new_figure, save_figure
from qcdfr._views.plots.look import Look

_OPEN = {"markerfacecolor": "white"}
_STYLES: dict[str, dict[str, Any]] = {
    "meets the target, by a count": {"marker": "o", "color": COLOURS[0]},
    "supported by a converged estimate": {"marker": "d", "color": COLOURS[0], "ms": 7, **_OPEN},
    "estimate not converged": {"marker": "x", "color": COLOURS[1]},
    "undecided": {"marker": "s", "color": COLOURS[1], **_OPEN},
    "above the target": {"marker": "v", "color": "0.2"},
    "beaten, by pilots only": {"marker": ".", "color": "0.55"},
}
_MEETS, _SUPPORTED, _NOT_CONVERGED, _UNDECIDED, _ABOVE, _BEATEN = _STYLES
_BY_VERDICT = {"meets": _MEETS, "supported": _SUPPORTED, "undecided": _UNDECIDED, "beaten": _BEATEN}
_USUAL_NAME = "trade-off.pdf"


def _standing(design: Design) -> str:
    if design.verdict == "undecided" and design.probe and design.probe.row.dfr.converged is False:
        return _NOT_CONVERGED
    return _BY_VERDICT.get(design.verdict, _ABOVE)


def _place(design: Design) -> tuple[int, int]:
    assert design.task
    return design.key_bytes, design.cycles.cycles if design.cycles else design.task.max_iterations


def _draw(axes: Axes, designs: Sequence[Design]) -> None:
    if len(front := [_place(each) for each in designs if each.pareto]) > 1:
        axes.step(*zip(*front, strict=True), where="post", color="0.8", linewidth=2, zorder=1)
    for standing, style in _STYLES.items():
        if places := [_place(each) for each in designs if _standing(each) == standing]:
            axes.plot(*zip(*places, strict=True), linestyle="none", label=standing, **style)
    axes.margins(0.15)
    middle = sum(axes.get_xlim()) / 2
    for design in designs:
        assert design.task
        code, is_left = design.task.code, design.key_bytes <= middle
        axes.annotate(
            literal(f"{design.series.name}\n({code.r}, {code.d}, {code.t})"),
            _place(design),
            (6 if is_left else -6, 3),
            textcoords="offset points",
            ha="left" if is_left else "right",
            fontsize=7,
        )
    axes.xaxis.set_major_locator(MaxNLocator(5, integer=True))
    axes.yaxis.set_major_locator(MaxNLocator(6, integer=True))
    axes.set_xlabel("public key, in bytes", fontsize=9)
    if cycles := designs[0].cycles:
        axes.yaxis.set_major_formatter(EngFormatter())
        axes.set_ylabel(f"constant-time cycles ({cycles.backend})", fontsize=9)
    else:
        axes.set_ylabel("iteration cap", fontsize=9)
    target, security = designs[0].target, designs[0].series.security
    goal = like_target(target, target)
    goal = f"$2^{{{goal[2:]}}}$" if goal.startswith("2^") else goal
    axes.set_title(f"{security}-bit security, DFR {goal}", fontsize=9)


def trade_off_file(plot: Folder | None, folder: Path) -> Path:
    """Checked before the search, so that a mistake stops no work."""
    path = Path(plot or folder / _USUAL_NAME)
    figure_format(path)
    return path


def save_trade_off(designs: Sequence[Design], path: Path, look: Look) -> bool:
    """Says whether there was a code to draw. If no decoder has cycles, the cap stands for them."""
    drawn = [each for each in designs if each.cycles] or [each for each in designs if each.task]
    if drawn:
        figure = new_figure(width=look.width, height=look.height + 0.4)
        _draw(figure.axes[0], drawn)
        columns = 1 + (look.width > 5)
        figure.legend(loc="outside lower center", ncols=columns, frameon=False, fontsize=8)
        save_figure(figure, path, is_named=path.name != _USUAL_NAME)
    return bool(drawn)
