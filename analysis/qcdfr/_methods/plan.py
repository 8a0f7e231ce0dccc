"""What a study will cost, from a short measurement, and the files that run it without Python."""

import math
from dataclasses import dataclass
from pathlib import Path

from qcdfr._base import grid
from qcdfr._base.files import Folder, make_folder, replace_keeping_earlier
from qcdfr._base.records import Columns, Record
from qcdfr._report.records import Subject
from qcdfr._runs.behaviour import with_behaviours
from qcdfr._runs.job import lasting_copy, write_job
from qcdfr._runs.progress import duration, warn, warn_all
from qcdfr._runs.resources import Resources
from qcdfr._runs.run import orders_for, stored_results
from qcdfr._runs.sbatch import Allocation, count_script
from qcdfr._runs.timing import seconds_per_trial
from qcdfr._study.study import Study


@dataclass(frozen=True)
class PlannedTask(Record):
    subject: Subject
    trials: int
    missing_trials: int
    seconds_per_trial: float
    measured: bool  # or else the time is scaled from a task with a like decoder
    core_hours: float

    def columns(self) -> Columns:
        return super().columns() | dict(self.subject.settings)


def plan_study(
    study: Study, resources: Resources, *, out: Folder | None, first_trial: object
) -> tuple[list[PlannedTask], Path]:
    """The cost of each task, and the job file, which is written into the results folder."""
    folder = Path(out or study.default_folder)
    orders = orders_for(with_behaviours(study, folder, resources), first_trial, folder)
    warn_all(study.notes)
    stored = stored_results(orders, folder)
    job = make_folder(folder) / "job.json"
    write_job(job, orders)

    rows = []
    costs = seconds_per_trial(study.tasks, resources.backend)
    for order, (seconds, measured) in zip(orders, costs, strict=True):
        task, trials = order.task, grid.size(order.request.windows)
        missing = stored[task.id].missing_trials if task.id in stored else trials
        subject = Subject.of(task, study.labels[task.id])
        rows.append(
            PlannedTask(subject, trials, missing, seconds, measured, missing * seconds / 3600)
        )
    return rows, job


def write_script(
    script: Path, text: str, allocation: Allocation, *, core_hours: float, may_end_sooner: bool
) -> None:
    """The user may have edited an earlier script, so that stays."""
    if kept := replace_keeping_earlier(script, text):
        warn(f"{script} was different; it is now {kept}")
    seconds = 3600 * core_hours / allocation.cores
    if seconds > allocation.working_seconds:
        enough = math.ceil(allocation.shards * seconds / allocation.working_seconds)
        needs = "may need" if may_end_sooner else "needs"
        warn(
            f"each job {needs} about {duration(seconds)}, which is past its time limit; "
            f"submit it again when it stops, or give --shards {enough} or more"
        )


def write_sbatch(
    study: Study, job: Path, allocation: Allocation, *, backend: str | None, core_hours: float
) -> Path:
    """Writes job.sbatch beside the job. It runs a copy, which no later plan replaces."""
    script, text = (
        job.with_suffix(".sbatch"),
        count_script(lasting_copy(job), study.name, allocation, backend),
    )
    write_script(script, text, allocation, core_hours=core_hours, may_end_sooner=bool(study.stop))
    if any(task.decoder["kind"] == "python" for task in study.tasks):
        warn("a decoder is written in Python, so the nodes need this Python, at the same path")
    return script
