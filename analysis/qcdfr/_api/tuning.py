"""The Python interface to `qcdfr tune`."""

from collections.abc import Mapping, Sequence

import pandas as pd

from qcdfr._api.arguments import public
from qcdfr._api.frames import remember
from qcdfr._base.files import Folder
from qcdfr._methods.tune.tuning import DEFAULT_BUDGET, tune_study
from qcdfr._runs.resources import Resources
from qcdfr._study.study import StudySource, read_study
from qcdfr._views import tune as view


@public
def tune(
    study: StudySource,
    *,
    budget: float | str = DEFAULT_BUDGET,
    rule: str | None = None,
    vary: Mapping[str, tuple[float, float]] | Sequence[str] | None = None,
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
    """Searches for a better decoder than the study's, and judges both on fresh work.

    Args:
        study: A path, the name of a shipped study, or a dictionary shaped like a study file.
        budget: The length of the search: a time such as "10m", or a number of trials.
        rule: The threshold rule to search in. By default, the study's.
        vary: The numbers to tune in place of the usual ones, as in {"gap": (1, 8)}.
        minimize: "dfr", "cap" or "iterations".
        target: The DFR to stay under, when minimising "cap" or "iterations".
        trials: The number of fresh trials. By default, the study's.
        seed: Replaces the study's seed.
        out: The folder that gets the counts, a plot, and the better decoder as tuned.toml. By
            default, results/NAME-tune.
        threads: The threads of each rank. By default, one for each CPU.
        ranks: The number of MPI ranks. By default, MPI is not used.
        backend: One of `info()["backends"]`, or "constant-time". By default, the fastest.
        quiet: Whether to show no progress.

    Returns:
        A row for the study's decoder, and one for the winner if that is another decoder. The
        winner's row has the `ratio` of its DFR to the first row's. It is `kept` only if it is
        shown to be better.

    Example:
        >>> decoder = {"max_iterations": 8, "threshold": {"rule": "schedule", "values": [9, 8, 7]}}
        >>> study = {"code": {"r": 211, "d": 11, "t": 8}, "decoder": decoder, "trials": 1000}
        >>> qcdfr.tune(study, budget=1e5, quiet=True)[["decoder", "failures"]]
           decoder  failures
        0  bitflip        10
        1    tuned         6
    """
    tuning = tune_study(
        read_study(study, trials=trials, seed=seed),
        Resources.read(threads=threads, ranks=ranks, backend=backend),
        budget=budget,
        rule=rule,
        vary=vary,
        minimize=minimize,
        target=target,
        out=out,
        quiet=quiet,
    )
    view.save_plot(tuning)
    remember((row.task, row.source) for row in tuning.rows)
    return pd.DataFrame(tuning.table())
