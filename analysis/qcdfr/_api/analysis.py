"""The Python interface to the analysis commands. docs/commands.md describes their fields."""

import os
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

import pandas as pd

from qcdfr._api.frames import frame
from qcdfr._base.files import Folder
from qcdfr._methods.compare import comparisons
from qcdfr._methods.extrapolate import extrapolations
from qcdfr._methods.params import block_sizes
from qcdfr._methods.r_search import smallest_sizes
from qcdfr._methods.targets import fewest_trials, smallest_caps
from qcdfr._report.rows import report_rows
from qcdfr._report.selection import Where, select
from qcdfr._runs.resources import Resources
from qcdfr._stats.bounds import DEFAULT_CONFIDENCE
from qcdfr._store.imported.files import import_files
from qcdfr._study.study import StudySource, read_study
from qcdfr._views.formats import formatted

if TYPE_CHECKING:
    from qcdfr._views.plots.figures import Axes


def params(
    *r: int,
    near: int | None = None,
    between: tuple[int, int] | None = None,
    prime: bool = False,
    primitive: bool = False,
    n0: int = 2,
    d: int | None = None,
    t: int | None = None,
    security: int = 128,
) -> pd.DataFrame:
    """The algebraic conditions and the costs of block sizes, one row for each.

    >>> qcdfr.params(32719, 32749, d=137, t=264)[["r", "two_is_primitive", "fake_bits"]]
    """
    conditions: dict[str, Any] = {"prime": prime, "primitive": primitive, "security": security}
    return frame(block_sizes(r, near=near, between=between, n0=n0, d=d, t=t, **conditions))


def compare(
    *folders: Folder,
    counts: Sequence[str | tuple[float, float]] = (),
    where: Where = None,
    baseline: Where = None,
    cap: int | None = None,
    rerun: bool = True,
    threads: int | None = None,
    confidence: float = DEFAULT_CONFIDENCE,
) -> pd.DataFrame:
    """Tests each pair of tasks, or of plain (failures, trials), for a difference in DFR.

    >>> qcdfr.compare(counts=[(7, 1e8), (2, 1e8)]).conclusion[0]
    """
    chosen: dict[str, Any] = {
        "where": where,
        "cap": cap,
        "baseline": baseline,
        "confidence": confidence,
    }
    return frame(comparisons(folders, counts=counts, rerun=rerun, threads=threads, **chosen))


def extrapolate(
    *folders: Folder,
    points: Sequence[str | tuple[int, float, float]] = (),
    to: int | None = None,
    target: float | str | None = None,
    where: Where = None,
    cap: int | None = None,
    confidence: float = DEFAULT_CONFIDENCE,
) -> pd.DataFrame:
    """The DFR at r = `to`, or else the r for `target` (2^-128). Neither is a measurement.

    >>> qcdfr.extrapolate(points=[(10037, 66391, 3747161784), (10253, 5, 1445221866)], to=12323)
    """
    chosen: dict[str, Any] = {"where": where, "cap": cap, "confidence": confidence}
    return frame(extrapolations(folders, points=points, to=to, target=target, **chosen))


def search_cap(
    *folders: Folder,
    target: float | str,
    where: Where = None,
    confidence: float = DEFAULT_CONFIDENCE,
) -> pd.DataFrame:
    """For each task, the `smallest_cap` whose upper bound is at most the target."""
    return frame(smallest_caps(select(folders, where=where, confidence=confidence), target))


def search_trials(
    target: float | str, *, failures: int = 0, confidence: float = DEFAULT_CONFIDENCE
) -> int:
    """The fewest independent trials that show the target, if at most `failures` of them fail.

    >>> qcdfr.search_trials(1e-3)
    2995
    """
    return fewest_trials(target, failures, confidence).trials


def search_r(
    study: StudySource,
    *,
    target: float | str,
    between: tuple[int, int],
    step: int = 1,
    prime: bool = False,
    primitive: bool = False,
    trials: float | str | None = None,
    seed: int | None = None,
    out: Folder | None = None,
    threads: int | None = None,
    ranks: int | None = None,
    backend: str | None = None,
    quiet: bool = False,
    confidence: float = DEFAULT_CONFIDENCE,
) -> pd.DataFrame:
    """Runs a study's decoders to find, for each, the smallest `r` shown to meet the target."""
    answers = smallest_sizes(
        read_study(study, trials=trials, seed=seed),
        Resources.read(threads=threads, ranks=ranks, backend=backend),
        target=target,
        between=between,
        step=step,
        prime=prime,
        primitive=primitive,
        confidence=confidence,
        out=out,
        quiet=quiet,
    )
    return frame(answers)


def plot(
    *folders: Folder,
    kind: str | None = None,
    x: str | None = None,
    y: str | None = None,
    title: str | None = None,
    where: Where = None,
    cap: int | None = None,
    confidence: float = DEFAULT_CONFIDENCE,
    costs: Folder | None = None,
    ax: "Axes | None" = None,
) -> "Axes":
    """Draws onto `ax`, or else onto a new figure, and returns the axes.

    `kind` is "dfr", "cap", "iterations", "heatmap" or "pareto"; `x` and `y` are columns of `load`.

    >>> qcdfr.plot("results/quickstart", kind="cap").figure.savefig("cap.pdf")
    """
    from qcdfr._views.plots.draw import draw

    rows = select(folders, where=where, cap=cap, confidence=confidence, costs=costs)
    return draw(rows, kind=kind, x=x, y=y, title=title, axes=ax)


def report(
    *folders: Folder,
    format: str = "table",
    where: Where = None,
    cap: int | str | None = None,
    confidence: float = DEFAULT_CONFIDENCE,
    costs: Folder | None = None,
) -> str:
    """The text of `qcdfr report`: "table", "csv", "json", "markdown", "latex" or "html"."""
    rows = select(folders, where=where, cap=cap, confidence=confidence, costs=costs, any_cap=True)
    return formatted(rows, format)


def import_counts(
    *files: str | os.PathLike[str],
    out: Folder = "results/imported",
    settings: Mapping[str, Any] | None = None,
    ignore: Sequence[str] = (),
) -> pd.DataFrame:
    """Adds other programs' counts to a folder. `settings` says what the files do not.

    >>> qcdfr.import_counts("bgf.csv", settings={"decoder": "BGF", "d": 71, "t": 134})
    """
    columns = [ignore] if isinstance(ignore, str) else ignore
    return frame(report_rows(import_files(files, out, values=settings, ignore=columns)))
