"""Bisects for the smallest r that meets a target DFR, running each r only until it is decided."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial

from qcdfr._base.errors import InputError, located
from qcdfr._base.files import Folder
from qcdfr._base.reading import MAX_TRIALS, read_confidence, read_integer, read_target
from qcdfr._base.records import Columns, Record
from qcdfr._methods.bisection import SizeSearch, confidence_of_each
from qcdfr._methods.params import read_between
from qcdfr._methods.probes import Probe, Prober, search_folder
from qcdfr._methods.summaries import decoder_named, evidence, like_target
from qcdfr._methods.targets import least_trials
from qcdfr._report.records import Subject
from qcdfr._report.selection import identity_names, short_names
from qcdfr._runs.progress import warn_all
from qcdfr._runs.resources import Resources
from qcdfr._stats.bounds import is_ruled_out
from qcdfr._study.kinds import DECODER
from qcdfr._study.schema import Settings, without_defaults
from qcdfr._study.study import Study, as_written, read_study
from qcdfr._study.task import Task
from qcdfr._theory.block_sizes import admissible


@dataclass(frozen=True)
class SizeAnswer(Record):
    series: str
    target: float
    confidence: float
    r: int | None  # the smallest that meets the target, or for which an estimate supports it
    rests_on: str | None
    largest_r_that_misses: int | None
    trials: int
    probes: list[Probe]

    @property
    def summary(self) -> str:
        rows = [probe.row for probe in self.probes]
        row, goal = rows[0], like_target(self.target, self.target)
        name = decoder_named(row.decoder, self.series)
        subject = f"For the decoder {name} with d = {row.d}, t = {row.t}"
        subject += (
            f", n0 = {row.n0}" if row.n0 != 2 else ""
        ) + f" and at most {row.cap} iterations"
        if not self.r:
            finding = "has an estimate that supports" if row.is_estimate else "is shown to have"
            return f"{subject}, no r that was tried, up to {rows[-1].r}, {finding} a DFR of {goal}."
        found = next(probe for probe in self.probes if probe.row.r == self.r)
        missed = self.largest_r_that_misses
        return (
            f"{subject}, r = {self.r} is the smallest block size found for a DFR of {goal}: there "
            f"{evidence(found, self.target, self.confidence)}"
            + (f"; at r = {missed} the DFR is shown to exceed the target" if missed else "")
            + "."
        )

    def columns(self) -> Columns:
        probes = [probe.columns() for probe in self.probes]
        return super().columns() | {"probes": probes, "summary": self.summary}


def _at(task: Task, r: int) -> Settings:
    """The task as a study at another r. Defaults are left out, since they may depend on r."""
    population = as_written(task.population)
    decoder = without_defaults(DECODER, task.decoder, task.code)
    return population | {"code": population["code"] | {"r": r}, "decoder": decoder}


def _task_at(task: Task, r: int) -> Task:
    with located(f"at r = {r}"):
        return read_study(_at(task, r)).tasks[0]


def _answer(series: str, target: float, confidence: float, probes: list[Probe]) -> SizeAnswer:
    found = next((probe for probe in probes if probe.suffices), None)
    missed = (probe.row.r for probe in probes if probe.verdict == "misses" and probe.row.r)
    return SizeAnswer(
        series=series,
        target=target,
        confidence=confidence,
        r=found.row.r if found else None,
        rests_on=found.rests_on if found else None,
        largest_r_that_misses=max(missed, default=None),
        trials=sum(probe.row.counts.trials for probe in probes if not probe.row.is_estimate),
        probes=probes,
    )


def _most_trials(study: Study, target: float, confidence: float) -> int:
    """The study's trials, provided that so many without a failure would show the target."""
    least = least_trials(lambda trials: bool(is_ruled_out(target, 0, trials, confidence)))
    if least is None:
        raise InputError(
            f"--target: a DFR of {target:.3g} cannot be measured; "
            "search by estimates with --budget, or see `qcdfr extrapolate`"
        )
    least *= max(task.trials_per_key for task in study.tasks)
    if (study.trials or 0) < least:
        raise InputError(
            f"showing a DFR of {target:.3g} in this search takes at least {least:,} trials for one "
            f"r; allow more with --trials, such as --trials {20 * least:.0e}, or search by "
            "estimates with --budget"
        )
    return study.trials or least


def smallest_sizes(
    study: Study,
    resources: Resources,
    *,
    target: object,
    between: Sequence[object],
    step: object = 1,
    prime: bool = False,
    primitive: bool = False,
    budget: object = None,
    confidence: object,
    out: Folder | None = None,
    quiet: bool = False,
) -> list[SizeAnswer]:
    """One answer for each of the study's tasks that differ in more than r."""
    rate, level = read_target(target), read_confidence(confidence)
    stride = read_integer(step, 1, 2**20, "--step")
    sizes = list(admissible(read_between(between)[::stride], prime=prime, primitive=primitive))
    if not sizes:
        raise InputError("--between: no r there meets the conditions; widen it")
    if budget is None:
        most = _most_trials(study, rate, confidence_of_each(level, len(sizes)))
    else:
        most = read_integer(budget, 1, MAX_TRIALS, "--budget")
    prober = Prober(study.name, rate, search_folder(study, out), resources, quiet)

    def probes_for(task: Task) -> list[Probe]:
        label = study.labels[task.id]
        search = SizeSearch(prober, label, partial(_task_at, task), lambda at: f"r = {at.code.r}")
        return (search.by_counts if budget is None else search.by_estimates)(sizes, most, level)

    tasks = list({_task_at(task, sizes[0]).id: task for task in study.tasks}.values())
    warn_all(study.notes_on(lambda code: [replace(code, r=r) for r in (sizes[0], sizes[-1])]))
    rows = [Subject.of(task, study.labels[task.id]) for task in tasks]
    names = short_names(rows, [name for name in identity_names(rows) if name != "r"])
    named = zip(names, tasks, strict=True)
    return [_answer(name, rate, level, probes_for(task)) for name, task in named]
