"""Predicts the `core_hours` of each task's `missing_trials` from a short run, and writes
`job.json` for the runner. Above 120 tasks, times marked `~` are scaled from a similar task.
With `--budget`, it stores an estimate's pilots and prices its `missing_replicas` instead.
"""

import shlex
from argparse import ArgumentParser, Namespace
from collections.abc import Sequence

from qcdfr._base.errors import InputError
from qcdfr._base.installed import find_runner
from qcdfr._cli import flags
from qcdfr._methods.estimate_plan import (
    plan_estimate,
    refuse_flags_of_the_other_plan,
    write_estimate_sbatch,
)
from qcdfr._methods.plan import PlannedTask, plan_study, write_sbatch
from qcdfr._runs.resources import runner_path
from qcdfr._runs.sbatch import Allocation
from qcdfr._views.dfr_table import identity_columns
from qcdfr._views.tables import Table, as_json
from qcdfr._views.terminal import fitted, wrapped

_OF_THE_SCRIPT = "shards ranks threads time"


def configure(parser: ArgumentParser) -> None:
    flags.add_shared(parser, "study", "out", "trials", "seed", "first-trial", "backend")
    flags.add(
        parser, "--budget N", "plan an estimate with N decodings a task; this runs its pilots"
    )
    flags.add(parser, "--method M", "the estimate's only method (default: all)")
    flags.add(parser, "--cap K", "the estimate's cap, in place of each decoder's max_iterations")
    flags.add_shared(parser, "quiet")
    flags.add_json(parser)
    flags.add(parser, "--sbatch", "also write a Slurm script: job.sbatch, or estimate.sbatch")
    flags.add(parser, "--shards N", "the script's jobs, as an array (default: 1)")
    flags.add(parser, "--ranks N", "the nodes of each job, with one MPI rank each (default: 1)")
    flags.add(parser, "--threads N", "the CPUs on each node (default: 16)")
    flags.add(parser, "--time T", "each job's time limit, such as 1-12:00:00 (default: 4h)")


def _read_allocation(arguments: Namespace) -> Allocation | None:
    values = {name: getattr(arguments, name) for name in _OF_THE_SCRIPT.split()}
    if arguments.sbatch:
        return Allocation.read(**values)
    if given := [name for name, value in values.items() if value is not None]:
        raise InputError(f"--{given[0]} describes the Slurm script, so it needs --sbatch")
    return None


def _print_costs(rows: Sequence[PlannedTask], first_columns: Table, total: str) -> None:
    subjects = [row.subject for row in rows]
    settings = {"task": [each.task for each in subjects]} | identity_columns(subjects)
    if len({each.cap for each in subjects}) > 1:
        settings["cap"] = [str(each.cap) for each in subjects]
    columns = {
        **first_columns,
        "trials": [f"{row.trials:,}" for row in rows],
        "missing": [f"{row.missing_trials:,}" for row in rows],
        "us/trial": [f"{'' if r.measured else '~'}{1e6 * r.seconds_per_trial:,.1f}" for r in rows],
        "core-hours": [f"{row.core_hours:,.3f}" for row in rows],
    }
    print(fitted(settings, columns, left=["task", "decoder"])[0], end="\n\n")
    print(f"{len(rows)} {'tasks' if len(rows) > 1 else 'task'}, {total}")
    if not all(row.measured for row in rows):
        print("~ marks a time scaled from a task with a like decoder.")


def _plan_estimate(arguments: Namespace, allocation: Allocation | None) -> None:
    plan = plan_estimate(**flags.to_run(arguments, without=f"first_trial {_OF_THE_SCRIPT} sbatch"))
    rows, script = plan.tasks, allocation and write_estimate_sbatch(plan, allocation)
    hours = sum(row.core_hours for row in rows)
    command = shlex.join(["qcdfr", "estimate", *plan.flags, "--", arguments.study])
    if arguments.format == "json":
        to_run = {"command": command, "sbatch": script and str(script)}
        print(as_json({"core_hours": hours, **to_run, "tasks": rows}))
        return
    replicas = {
        "replicas": [f"{row.replicas:,}" for row in rows],
        "missing replicas": [f"{row.missing_replicas:,}" for row in rows],
    }
    _print_costs(rows, replicas, f"about {hours:,.3f} core-hours, from short runs.")
    if decodings := sum(row.pilot_decodings for row in rows):
        note = (
            f"The pilots have been run, with {decodings:,} decodings. They are stored in "
            f"{plan.folder}, and the estimate goes on from them."
        )
        print(*wrapped([note]), sep="\n")
    if script:
        print("To run it, on nodes that have this Python and the study file at the same paths:")
        print("  " + shlex.join(["sbatch", str(script)]))
    else:
        print(f"To run it:\n  {command}")


def _plan_count(arguments: Namespace, allocation: Allocation | None) -> None:
    given = flags.to_run(arguments, without=f"budget method cap quiet {_OF_THE_SCRIPT} sbatch")
    (rows, job), stop = plan_study(**given), given["study"].stop
    hours = sum(row.core_hours for row in rows)
    script = allocation and write_sbatch(
        given["study"], job, allocation, backend=given["resources"].backend, core_hours=hours
    )
    runner, mpi_runner = runner_path(mpi=False), find_runner(mpi=True)
    if arguments.format == "json":
        runners = {"runner": str(runner), "mpi_runner": mpi_runner and str(mpi_runner)}
        files = {"job": str(job), "sbatch": script and str(script)}
        print(as_json({"core_hours": hours, **files, **runners, "tasks": rows}))
        return
    total = (
        f"{'at most ' if stop else ''}about {hours:,.3f} core-hours: an estimate, from a short run "
        "on one core of this machine."
    )
    _print_costs(rows, {}, total)
    print("To run it without Python:")
    if script:
        print("  " + shlex.join(["sbatch", str(script)]))
        return
    print("  " + shlex.join([str(runner), str(job)]))
    if mpi_runner:
        print("  " + shlex.join(["srun", "--mpi=pmix", str(mpi_runner), str(job)]))


def main(arguments: Namespace) -> None:
    names = ["budget", "method", "cap", "trials", "first_trial"]
    refuse_flags_of_the_other_plan(**{name: getattr(arguments, name) for name in names})
    plan = _plan_count if arguments.budget is None else _plan_estimate
    plan(arguments, _read_allocation(arguments))
