"""The public function for failure rates that are too small to sample."""

import signal

import pandas as pd

from qcdfr._api.arguments import public
from qcdfr._api.frames import frame_of_rows
from qcdfr._base.files import Folder
from qcdfr._methods.rare.estimate import estimate_study
from qcdfr._runs.resources import Resources
from qcdfr._study.study import StudySource, read_study


@public
def estimate(
    study: StudySource,
    *,
    budget: float | str | None = None,
    method: str | None = None,
    cap: int | None = None,
    out: Folder | None = None,
    seed: int | None = None,
    threads: int | None = None,
    ranks: int | None = None,
    backend: str | None = None,
    max_time: float | str | None = None,
    shard: str | tuple[int, int] | None = None,
    quiet: bool = False,
) -> pd.DataFrame:
    """Estimates the DFR of each of a study's tasks, cause by cause.

    The work is stored, and a later call with a larger budget adds to it. An estimate is no upper
    bound: only `at_least` and `upper` are rigorous. Where `converged` is False, `advice` says what
    to do.

    Args:
        study: A path, the name of a shipped study, or a dictionary shaped like a study file.
        budget: A number of decodings for each task, or a time for all tasks, such as "10m". By
            default, up to 30 minutes, until the estimates are precise.
        method: Only "annealing", "subset", "plain", or one tilt such as "near-codeword". By
            default, all of them.
        cap: Replaces each decoder's `max_iterations`.
        out: The results folder. By default, results/NAME.
        seed: Replaces the study's seed.
        threads: The threads of each rank. By default, one for each CPU.
        ranks: The number of MPI ranks. By default, MPI is not used.
        backend: One of `info()["backends"]`. By default, the fastest.
        max_time: Stops after this long, given in seconds or as "30m".
        shard: Runs only shard I of N, given as "I/N" or (I, N), with I counted from 0.
        quiet: Whether to show no progress.

    Returns:
        One row for each task, with the fields of `qcdfr estimate --format json`.

    Example:
        >>> study = {"code": {"r": 10051, "d": 71, "t": 134}, "decoder": "bgf-l1"}
        >>> table = qcdfr.estimate(study, budget=1e5, method="subset", quiet=True)
        >>> table[["log2_dfr", "log2_at_least", "converged"]].round()
           log2_dfr  log2_at_least  converged
        0     -15.0          -19.0      False
    """
    resources = Resources.read(
        threads=threads, ranks=ranks, backend=backend, max_time=max_time, shard=shard
    )
    rows, outcome = estimate_study(
        read_study(study, seed=seed),
        resources,
        budget=budget,
        method=method,
        cap=cap,
        out=out,
        quiet=quiet,
    )
    if outcome.stop_signal:
        signal.raise_signal(outcome.stop_signal)
    return frame_of_rows(rows)
