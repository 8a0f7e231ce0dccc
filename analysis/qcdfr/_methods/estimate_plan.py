"""What an estimate will cost, from its pilots, and the script that runs it under Slurm."""

from dataclasses import dataclass
from pathlib import Path

from qcdfr._base.errors import InputError
from qcdfr._base.files import Folder
from qcdfr._methods.plan import PlannedTask, write_script
from qcdfr._methods.rare.allocation import read_method
from qcdfr._methods.rare.budget import Budget
from qcdfr._methods.rare.estimate import estimable
from qcdfr._methods.rare.estimation import Estimation, StoppedError
from qcdfr._report.records import Subject
from qcdfr._runs.estimate_trials import done_and_missing
from qcdfr._runs.replicas import ReplicaRequest
from qcdfr._runs.resources import Resources
from qcdfr._runs.sbatch import Allocation, estimate_script
from qcdfr._runs.timing import seconds_per_trial
from qcdfr._store.estimates import StoredEstimates
from qcdfr._store.shards import WHOLE
from qcdfr._study.study import Study


@dataclass(frozen=True)
class PlannedEstimate(PlannedTask):
    """Its trials are the plain ones, and its core-hours include the missing replicas."""

    budget: int
    pilot_decodings: int  # stored already
    replicas: int
    missing_replicas: int


@dataclass(frozen=True)
class EstimatePlan:
    tasks: list[PlannedEstimate]
    study: Study  # as its file has it
    folder: Path
    flags: list[str]  # of the `qcdfr estimate` that does the work


def _missing_replicas(request: ReplicaRequest, stored: StoredEstimates) -> int:
    done = stored.replicas(request.method, request.revision, request.plan)
    return len(request.indices) - sum(each.index in request.indices for each in done)


def _seconds_per_replica(request: ReplicaRequest, stored: StoredEstimates) -> float:
    pilot = stored.pilot(request.method, request.revision)
    assert pilot
    return float(request.plan["cost"] * pilot.seconds / pilot.decodings)


def _pilot_decodings(stored: StoredEstimates) -> int:
    return sum(each.decodings for own in stored.series if not own.plan for each in own.replicas)


def refuse_flags_of_the_other_plan(
    *, budget: object, method: object, cap: object, trials: object, first_trial: object
) -> None:
    if budget is None:
        unwanted, why = {"--method": method, "--cap": cap}, "an estimate, so it needs --budget"
    else:
        unwanted = {"--trials": trials, "--first-trial": first_trial}
        why = "a count, so it does not go with --budget"
    if given := [flag for flag, value in unwanted.items() if value is not None]:
        raise InputError(f"{given[0]} describes {why}")


def plan_estimate(
    study: Study,
    resources: Resources,
    *,
    budget: object,
    method: object,
    cap: object,
    out: Folder | None,
    quiet: bool,
) -> EstimatePlan:
    """Runs and stores the pilots, since they decide what the rest of the budget buys."""
    if not (decodings := Budget.read(budget).decodings):
        raise InputError(
            "--budget: a time buys different work on each machine, so give `plan` a number of "
            "decodings for each task, such as 1e9"
        )
    only, capped = read_method(method), estimable(study, cap)
    folder = Path(out or study.default_folder)
    work = Estimation(study=capped, folder=folder, resources=resources, method=only, quiet=quiet)
    try:
        allocations = work.allocations_for(decodings)
    except StoppedError:
        raise KeyboardInterrupt from None
    trials = [(task, allocations[task.id].trials) for task in capped.tasks]
    _, missing_trials = done_and_missing(trials, folder, WHOLE)

    rows = []
    costs = seconds_per_trial(capped.tasks, resources.backend)
    for task, (seconds_each, measured) in zip(capped.tasks, costs, strict=True):
        stored = work.stored.get(task.id)
        seconds, replicas, missing_replicas = missing_trials[task.id] * seconds_each, 0, 0
        for request in work.replica_requests(task, allocations[task.id]):
            assert stored
            missing = _missing_replicas(request, stored)
            replicas += len(request.indices)
            missing_replicas += missing
            seconds += missing * _seconds_per_replica(request, stored)
        row = PlannedEstimate(
            subject=Subject.of(task, capped.labels[task.id]),
            trials=allocations[task.id].trials,
            missing_trials=missing_trials[task.id],
            seconds_per_trial=seconds_each,
            measured=measured,
            core_hours=seconds / 3600,
            budget=decodings,
            pilot_decodings=_pilot_decodings(stored) if stored else 0,
            replicas=replicas,
            missing_replicas=missing_replicas,
        )
        rows.append(row)
    given = {
        "--budget": decodings,
        "--method": only,
        "--cap": cap,
        "--seed": study.tasks[0].seed,
        "--backend": resources.backend,
        "--out": folder.absolute(),
    }
    flags = [f"{flag}={value}" for flag, value in given.items() if value is not None]
    return EstimatePlan(tasks=rows, study=study, folder=folder, flags=flags)


def write_estimate_sbatch(plan: EstimatePlan, allocation: Allocation) -> Path:
    """It has a name of its own, so that a count can be planned in the same folder."""
    script = plan.folder / "estimate.sbatch"
    text = estimate_script(plan.study, plan.flags, allocation)
    hours = sum(task.core_hours for task in plan.tasks)
    write_script(script, text, allocation, core_hours=hours, may_end_sooner=False)
    return script
