"""The Python interface to `qcdfr tune`."""

import pandas as pd

from qcdfr._base.files import Folder
from qcdfr._methods.tune.tuning import DEFAULT_BUDGET, tune_study
from qcdfr._runs.resources import Resources
from qcdfr._study.study import StudySource, read_study
from qcdfr._views import tune as view


def tune(
    study: StudySource,
    *,
    budget: float | str = DEFAULT_BUDGET,
    rule: str | None = None,
    minimize: str = "dfr",
    target: float | str | None = None,
    trials: float | str | None = None,
    seed: int | None = None,
    out: Folder | None = None,
    threads: int | None = None,
    ranks: int | None = None,
    backend: str | None = None,
    quiet: bool = False,
) -> pd.DataFrame:
    """Searches for a better decoder than the study's, and measures both on fresh trials.

    The arguments are the flags of `qcdfr tune`; a `budget` without a unit is a number of trials.
    The last row is the winner's, and `out` gets its study file and a plot.

    >>> qcdfr.tune("start-qcbits-128", budget="5m", trials=1e6)[["decoder", "dfr", "ratio"]]
    """
    tuning = tune_study(
        read_study(study, trials=trials, seed=seed),
        Resources.read(threads=threads, ranks=ranks, backend=backend),
        budget=budget,
        rule=rule,
        minimize=minimize,
        target=target,
        out=out,
        quiet=quiet,
    )
    view.save_plot(tuning)
    return pd.DataFrame(tuning.table())
