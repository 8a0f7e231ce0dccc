"""What a study will cost, from a short measurement."""

from pathlib import Path

from qcdfr._base import grid
from qcdfr._base.files import make_folder, replace_file
from qcdfr._report.rows import Row, identity_of
from qcdfr._runs.job import job_text
from qcdfr._runs.progress import warn_all
from qcdfr._runs.resources import Resources
from qcdfr._runs.run import orders_for, stored_results
from qcdfr._runs.timing import seconds_per_trial
from qcdfr._study.study import Study
from qcdfr._study.task import settings_of


def plan_study(
    study: Study, folder: Path, resources: Resources, first_trial: object
) -> tuple[list[Row], Path]:
    """A row for each task, and the job file, which is written into the folder."""
    orders = orders_for(study, first_trial)
    warn_all(study.notes)
    stored = stored_results(orders, folder)
    job = make_folder(folder) / "job.json"
    replace_file(job, job_text(orders))

    rows = []
    costs = seconds_per_trial(study.tasks, resources.backend)
    for order, (seconds, measured) in zip(orders, costs, strict=True):
        task, trials = order.task, grid.size(order.windows)
        missing = stored[task.id].missing_trials if task.id in stored else trials
        rows.append(
            identity_of(task.id, study.labels[task.id], task)
            | {"trials": trials, "missing_trials": missing, "seconds_per_trial": seconds}
            | {"measured": measured, "core_hours": missing * seconds / 3600}
            | settings_of(task)
        )
    return rows, job
