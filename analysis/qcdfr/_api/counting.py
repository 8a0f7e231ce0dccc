"""The Python interface: the commands, with DataFrames in place of printed tables."""

import signal
from typing import Any

import pandas as pd

from qcdfr._api.arguments import public
from qcdfr._api.frames import Results, frame, frame_of_rows, origins, records_of, remember
from qcdfr._base.files import Folder
from qcdfr._methods.causes.failures import choose_tasks, explain_failures, read_limit, stored_of
from qcdfr._methods.causes.replay import replay_trial
from qcdfr._methods.decode import decode_instances
from qcdfr._report.rows import report_rows
from qcdfr._report.selection import Where, select
from qcdfr._runs.continuing import run_study_or_folder
from qcdfr._runs.resources import Resources, installation_info
from qcdfr._stats.bounds import DEFAULT_CONFIDENCE, given_rate
from qcdfr._study.given_instances import InstanceSource
from qcdfr._study.study import StudySource, read_study


@public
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
    run_code: bool = False,
) -> pd.DataFrame:
    """Runs the trials of a study that its results folder still lacks.

    An interrupt stores the counts so far before it is raised, and the same call then resumes.

    Args:
        study: A path, the name of a shipped study, or a dictionary shaped like a study file. A
            results folder goes on with the tasks that it holds.
        out: The results folder. By default, results/NAME.
        trials: Replaces the study's number of trials for each task.
        seed: Replaces the study's seed.
        threads: The threads of each rank. By default, one for each CPU.
        ranks: The number of MPI ranks. By default, MPI is not used.
        backend: One of `info()["backends"]`, or "constant-time". By default, the fastest.
        max_time: Stops after this long, given in seconds or as "30m". The column `complete` is then
            False.
        shard: Runs only shard I of N, given as "I/N" or (I, N), with I counted from 0.
        first_trial: The index of the first trial to run.
        quiet: Whether to show no progress.
        run_code: Whether the code of a user's decoder in a results folder may be run.

    Returns:
        One row for each task, with the columns of `load`.

    Example:
        >>> table = qcdfr.run("quickstart", trials=100, quiet=True)
        >>> table[["r", "reduced_weight", "trials", "failures"]].head(2)
               r  reduced_weight  trials  failures
        0  32719               0     100         0
        1  32719               5     100         0
    """
    resources = Resources.read(
        threads=threads,
        ranks=ranks,
        backend=backend,
        max_time=max_time,
        shard=shard,
        run_code=run_code,
    )
    results, outcome = run_study_or_folder(
        study, resources, out=out, trials=trials, seed=seed, first_trial=first_trial, quiet=quiet
    )
    if outcome.stop_signal:
        signal.raise_signal(outcome.stop_signal)
    return frame_of_rows(report_rows(results))


@public
def load(
    *folders: Results,
    where: Where = None,
    cap: int | str | None = None,
    confidence: float = DEFAULT_CONFIDENCE,
    costs: Folder | None = None,
) -> pd.DataFrame:
    """Reads stored results as a table.

    Args:
        *folders: Results folders, or DataFrames such as `load` returns.
        where: Keeps only the rows with these values, such as `{"r": 12323}`. A list allows any of
            its values.
        cap: Gives the DFR after at most this many iterations, or with "all" a row for every cap. By
            default, the decoder's own cap.
        confidence: The confidence level of every interval and bound.
        costs: A cost file of `qcdfr bench`, whose cycles are added to the rows.

    Returns:
        One row for each task and cap, with the fields of `qcdfr report --format json`.

    Example:
        >>> _ = qcdfr.run("quickstart", trials=100, quiet=True)
        >>> table = qcdfr.load("results/quickstart", where={"r": 32749}, cap=15)
        >>> table[["reduced_weight", "failures", "upper"]]
           reduced_weight  failures     upper
        0               0         0  0.029513
        1               5         0  0.029513
    """
    chosen: dict[str, Any] = {"where": where, "cap": cap, "confidence": confidence, "costs": costs}
    rows = select(origins(folders, models=True), **chosen, any_cap=True, earlier="keep")
    return frame_of_rows(rows)


@public
def bounds(
    failures: float | str, trials: float | str, confidence: float = DEFAULT_CONFIDENCE
) -> dict[str, Any]:
    """Bounds the DFR, given a number of failures in independent trials.

    Args:
        failures: The number of trials that failed.
        trials: The number of all trials.
        confidence: The confidence level of every interval and bound.

    Returns:
        The fields of `qcdfr bounds --format json`. The bound to quote is `upper`.

    Example:
        >>> f"{qcdfr.bounds(0, 1e8)['upper']:.3e}"
        '2.996e-08'
    """
    return given_rate(failures, trials, confidence).columns()


@public
def decode(
    study: StudySource, instances: InstanceSource | pd.DataFrame, *, backend: str | None = None
) -> pd.DataFrame:
    """Decodes your own keys and errors with each of a study's decoders.

    Args:
        study: A path, the name of a shipped study, or a dictionary shaped like a study file.
        instances: A JSON Lines file, or dictionaries `{"h": [[...], [...]], "e": [...]}` that list
            the positions of the ones in the key's blocks and in the error. A DataFrame with these
            columns will do, such as `failures` returns.
        backend: One of `info()["backends"]`, or "constant-time". By default, the fastest.

    Returns:
        One row for each instance and decoder. `residual` lists the positions that are still wrong.

    Example:
        >>> decoder = {"max_iterations": 5, "threshold": {"rule": "schedule", "values": [3]}}
        >>> study = {"code": {"r": 13, "d": 3, "t": 1}, "decoder": decoder}
        >>> qcdfr.decode(study, [{"h": [[0, 1, 4], [0, 2, 7]], "e": [5]}])
           decoder  success  iterations residual
        0  bitflip     True           1       []
    """
    given = records_of(instances) if isinstance(instances, pd.DataFrame) else instances
    table = frame(decode_instances(read_study(study), given, Resources.read(backend=backend)))
    return (
        table
        if len(table)
        else pd.DataFrame(columns=["decoder", "success", "iterations", "residual"])
    )


@public
def failures(
    *folders: Results,
    task: str | None = None,
    where: Where = None,
    limit: int | None = None,
    run_code: bool = False,
) -> pd.DataFrame:
    """Decodes each recorded failure again, and explains it.

    Args:
        *folders: Results folders, or DataFrames such as `load` returns.
        task: A decoder's name, or the start of a task id. By default, every task.
        where: Keeps only the tasks that have these values, as in `{"r": 12323}`.
        limit: Explains this many failures of each task. By default, the 10,000 that are recorded,
            with a warning if there are more; the others are found by running their trials again.
        run_code: Whether the code of a user's decoder in the results may be run.

    Returns:
        One row for each failure, with the fields of `qcdfr failures --format json`.

    Example:
        >>> decoder = {"max_iterations": 8, "threshold": {"rule": "schedule", "values": [9, 8, 7]}}
        >>> study = {"code": {"r": 211, "d": 11, "t": 8}, "decoder": decoder, "trials": 1000}
        >>> _ = qcdfr.run(study, out="results/toy", quiet=True)
        >>> qcdfr.failures("results/toy", limit=2)[["trial", "cause", "residual_weight"]]
           trial  cause  residual_weight
        0     62  stall                6
        1    147  stall                2
    """
    results, most = choose_tasks(origins(folders), task, where), read_limit(limit)
    remember((stored_of(result).id, result) for result in results)
    return frame(
        row for result in results for row in explain_failures(result, most, run_code=run_code)
    )


@public
def replay(
    *folders: Results,
    trial: int,
    task: str | None = None,
    where: Where = None,
    decoder: StudySource | None = None,
    run_code: bool = False,
) -> pd.DataFrame:
    """Shows one trial of stored tasks, iteration by iteration.

    Args:
        *folders: Results folders, or DataFrames such as `load` returns.
        trial: The index of the trial.
        task: A decoder's name, or the start of a task id. By default, every task.
        where: Keeps only the tasks that have these values, as in `{"r": 12323}`.
        decoder: A decoder preset, or a study, whose decoders also decode the trial.
        run_code: Whether the code of a user's decoder in the results may be run.

    Returns:
        One row for each task and iteration. Iteration 0 is the start.

    Example:
        >>> decoder = {"max_iterations": 8, "threshold": {"rule": "schedule", "values": [9, 8, 7]}}
        >>> study = {"code": {"r": 211, "d": 11, "t": 8}, "decoder": decoder, "trials": 1000}
        >>> _ = qcdfr.run(study, out="results/toy", quiet=True)
        >>> qcdfr.replay("results/toy", trial=0).residual_weight.tolist()
        [8, 6, 4, 2, 0]
    """
    replays = replay_trial(
        origins(folders), trial=trial, task=task, where=where, decoder=decoder, run_code=run_code
    )
    return frame(step for each in replays for step in each.steps)


@public
def info() -> dict[str, Any]:
    """Describes this installation.

    Returns:
        Its version, MPI and HDF5, and the `backends` that this CPU can run.

    Example:
        >>> "portable" in qcdfr.info()["backends"]
        True
    """
    return installation_info()
