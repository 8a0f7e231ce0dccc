"""The Python interface: the commands, with DataFrames in place of printed tables."""

import signal
from typing import Any

import pandas as pd

from qcdfr._api.frames import frame
from qcdfr._base.files import Folder
from qcdfr._methods.causes.failures import choose_tasks, explain_failures, read_limit
from qcdfr._methods.causes.replay import replay_trial
from qcdfr._methods.decode import decode_instances
from qcdfr._report.rows import report_rows
from qcdfr._report.selection import Where, select
from qcdfr._runs.resources import Resources, installation_info
from qcdfr._runs.run import run_study
from qcdfr._stats.bounds import DEFAULT_CONFIDENCE, given_rate
from qcdfr._study.given_instances import InstanceSource
from qcdfr._study.study import StudySource, read_study


def run(
    study: StudySource,
    *,
    out: Folder | None = None,
    trials: float | str | None = None,
    seed: int | None = None,
    threads: int | None = None,
    ranks: int | None = None,
    backend: str | None = None,
    max_time: float | str | None = None,
    shard: str | tuple[int, int] | None = None,
    first_trial: float | str | None = None,
    quiet: bool = False,
) -> pd.DataFrame:
    """Runs what `out` still lacks of a study, and returns its table, one row for each task.

    `study` is a path, the name of a shipped study, or a dictionary shaped like a study file. The
    other arguments are the flags of `qcdfr run`. After `max_time`, the column `complete` is False;
    an interrupt commits the counts before it is raised.

    >>> qcdfr.run("quickstart", trials=1000)[["r", "reduced_weight", "failures", "upper"]]
    """
    resources = Resources.read(
        threads=threads, ranks=ranks, backend=backend, max_time=max_time, shard=shard
    )
    results, outcome = run_study(
        read_study(study, trials=trials, seed=seed),
        resources,
        out=out,
        first_trial=first_trial,
        quiet=quiet,
    )
    if outcome.stop_signal:
        signal.raise_signal(outcome.stop_signal)
    return frame(report_rows(results))


def load(
    *folders: Folder,
    where: Where = None,
    cap: int | str | None = None,
    confidence: float = DEFAULT_CONFIDENCE,
    costs: Folder | None = None,
) -> pd.DataFrame:
    """The table of stored results, with the fields of `qcdfr report --format json`.

    >>> qcdfr.load("results/quickstart", cap="all").plot(x="cap", y="upper", logy=True)
    """
    return frame(
        select(folders, where=where, cap=cap, confidence=confidence, costs=costs, any_cap=True)
    )


def bounds(
    failures: float | str, trials: float | str, confidence: float = DEFAULT_CONFIDENCE
) -> dict[str, Any]:
    """The bounds for a number of failures in independent trials.

    >>> qcdfr.bounds(0, 1e8)["upper_classic"]
    3e-08
    """
    return given_rate(failures, trials, confidence).columns()


def decode(
    study: StudySource, instances: InstanceSource, *, backend: str | None = None
) -> pd.DataFrame:
    """Decodes given instances with each of a study's decoders, one row for each pair.

    `instances` is a file, or dictionaries {"h": [[...], [...]], "e": [...]} of supports.
    """
    table = frame(decode_instances(read_study(study), instances, Resources.read(backend=backend)))
    return (
        table
        if len(table)
        else pd.DataFrame(columns=["decoder", "success", "iterations", "residual"])
    )


def failures(*folders: Folder, task: str | None = None, limit: int | None = None) -> pd.DataFrame:
    """Explains each recorded failure: the rows of `qcdfr failures --format json`.

    >>> qcdfr.failures("results/error-floor").value_counts("cause")
    """
    results, most = choose_tasks(folders, task), read_limit(limit)
    return frame(row for result in results for row in explain_failures(result, most))


def replay(
    *folders: Folder, trial: int, task: str | None = None, decoder: StudySource | None = None
) -> pd.DataFrame:
    """One trial of the stored tasks, a row for each iteration; also under another `decoder`."""
    replays = replay_trial(folders, trial=trial, task=task, decoder=decoder)
    return frame(step for each in replays for step in each.steps)


def info() -> dict[str, Any]:
    """The version, MPI and HDF5 of this installation, and the `backends` that this CPU can run."""
    return installation_info()
