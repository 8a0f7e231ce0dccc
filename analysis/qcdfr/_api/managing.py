"""The Python interface to the commands that prepare runs and look after their results."""

from typing import Any

import pandas as pd

from qcdfr._api.arguments import public
from qcdfr._api.frames import Results, frame, frame_of_rows, stored_files
from qcdfr._base.files import Folder
from qcdfr._methods.estimate_plan import plan_estimate, refuse_flags_of_the_other_plan
from qcdfr._methods.merge import merge_folders
from qcdfr._methods.plan import plan_study
from qcdfr._methods.status.status import read_status
from qcdfr._methods.verify.verification import DEFAULT_MAX_TIME, verify_folders
from qcdfr._report.rows import read_sources, report_rows
from qcdfr._runs.resources import Resources
from qcdfr._study.presets import listed_presets
from qcdfr._study.study import StudySource, read_study


@public
def presets() -> dict[str, pd.DataFrame]:
    """Lists the named codes and decoders, which a study can give as its `preset`.

    Returns:
        The tables "codes" and "decoders", with the fields of `qcdfr presets --format json`.

    Example:
        >>> codes = qcdfr.presets()["codes"].set_index("name")
        >>> codes.loc["bike-l1", ["r", "d", "t"]].tolist()
        [12323, 71, 134]
    """
    return {group: pd.DataFrame(rows) for group, rows in listed_presets().items()}


@public
def plan(
    study: StudySource,
    *,
    out: Folder | None = None,
    trials: float | str | None = None,
    seed: int | None = None,
    first_trial: float | str | None = None,
    backend: str | None = None,
    budget: float | str | None = None,
    method: str | None = None,
    cap: int | None = None,
    quiet: bool = False,
) -> pd.DataFrame:
    """Predicts what a study will cost, and writes job.json into its results folder.

    With a `budget`, it prices `estimate` instead. For that it runs the pilots, and stores them.

    Args:
        study: A path, the name of a shipped study, or a dictionary shaped like a study file.
        out: The results folder. By default, results/NAME.
        trials: Replaces the study's number of trials for each task.
        seed: Replaces the study's seed.
        first_trial: The index of the first trial to run.
        backend: One of `info()["backends"]`, or "constant-time". By default, the fastest.
        budget: The decodings of an estimate, for each task.
        method: That estimate's only method. By default, it uses all.
        cap: Replaces each decoder's `max_iterations` in that estimate.
        quiet: Whether to show no progress.

    Returns:
        One row for each task. `core_hours` is the predicted time for its `missing_trials`, from a
        short run on one core of this machine, and for an estimate's `missing_replicas`.

    Example:
        >>> tasks = qcdfr.plan({"decoder": "qcbits-80"}, trials=1e8)
        >>> tasks[["decoder", "r", "missing_trials"]]
             decoder     r  missing_trials
        0  qcbits-80  4801       100000000
        >>> float(tasks.core_hours.sum()) > 0
        True
    """
    refuse_flags_of_the_other_plan(
        budget=budget, method=method, cap=cap, trials=trials, first_trial=first_trial
    )
    read, resources = read_study(study, trials=trials, seed=seed), Resources.read(backend=backend)
    if budget is None:
        return frame(plan_study(read, resources, out=out, first_trial=first_trial)[0])
    planned = plan_estimate(
        read, resources, budget=budget, method=method, cap=cap, out=out, quiet=quiet
    )
    return frame(planned.tasks)


@public
def status(folder: Folder) -> dict[str, Any]:
    """Tells how far the runs in a results folder are. It works while they run.

    Args:
        folder: A results folder.

    Returns:
        The fields of `qcdfr status --format json`, with its three lists as tables. `command`
        is the shell command that finishes what no running job will, or None.

    Example:
        >>> _ = qcdfr.run({"decoder": "error-floor-bgf"}, trials=512, shard="0/2", out="half")
        >>> found = qcdfr.status("half")
        >>> found["tasks"][["trials", "missing_trials"]]
           trials  missing_trials
        0     256             256
        >>> found["shards"].state.tolist(), found["command"]
        (['finished', 'not started'], 'qcdfr run half --shard 1/2')
    """
    found = read_status(folder)
    return found.columns() | {
        "tasks": frame(found.tasks),
        "shards": frame(found.shards),
        "planned": frame(found.planned),
    }


@public
def merge(
    *folders: Results, out: Folder, current: bool = False, run_code: bool = False
) -> pd.DataFrame:
    """Adds results to one folder, so that each trial is counted once.

    Args:
        *folders: Results folders, or DataFrames whose rows name the tasks to take.
        out: The folder that gets one new file. It keeps what it holds already.
        current: Whether to leave out the tasks that have left their study.
        run_code: Whether the code of a user's decoder in the results may be run.

    Returns:
        All that `out` then holds, with the columns of `load`.

    Example:
        >>> study = {"decoder": "error-floor-bgf", "trials": 1000}
        >>> _ = qcdfr.run(study, out="first", quiet=True)
        >>> _ = qcdfr.run(study, out="second", first_trial=1000, quiet=True)
        >>> qcdfr.merge("first", "second", out="both").trials.tolist()
        [2000]
    """
    merge_folders(stored_files(folders), out, current=current, run_code=run_code)
    return frame_of_rows(report_rows(read_sources([out])))


@public
def verify(
    *folders: Results,
    max_time: float | str = DEFAULT_MAX_TIME,
    seed: int | None = None,
    run_code: bool = False,
    threads: int | None = None,
    backend: str | None = None,
) -> pd.DataFrame:
    """Audits stored results by recomputing a sample of them. Wrong results raise `RunError`.

    Args:
        *folders: Results folders, or DataFrames whose rows name the tasks to audit.
        max_time: About how long to take, given in seconds or as "30m".
        seed: Chooses the sample. By default, it is random.
        run_code: Whether the code of a user's decoder in the results may be run.
        threads: The number of threads. By default, one for each CPU.
        backend: One of `info()["backends"]`, or "constant-time". By default, the fastest.

    Returns:
        One row for each task, with its stored `trials` or `replicas` and its `recorded_failures`,
        and how many of each were checked. `sample_seed` is the seed that was used.

    Example:
        >>> table = qcdfr.run({"decoder": "error-floor-bgf"}, trials=200, quiet=True)
        >>> qcdfr.verify(table)[["trials", "recomputed_trials"]]
           trials  recomputed_trials
        0     200                200
    """
    resources = Resources.read(threads=threads, backend=backend, run_code=run_code)
    done = verify_folders(stored_files(folders), resources, max_time=max_time, seed=seed)
    done.raise_problems()
    return pd.DataFrame(done.table())
