"""Bisects for the smallest r that meets a target DFR, running each r only until it is decided."""

import bisect
import math
import sys
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from qcdfr._base.errors import InputError, located
from qcdfr._base.files import Folder
from qcdfr._base.grid import checkpoints
from qcdfr._base.reading import MAX_TRIALS, read_confidence, read_integer, read_target
from qcdfr._base.records import Columns, Record
from qcdfr._methods.params import read_between
from qcdfr._methods.rare.estimate import estimate_study
from qcdfr._methods.targets import least_trials, verdict_on, verdict_on_estimate
from qcdfr._report.records import Row, Subject
from qcdfr._report.rows import row_for
from qcdfr._report.selection import identity_names, short_names
from qcdfr._runs.job import make_order
from qcdfr._runs.launch import count
from qcdfr._runs.progress import warn_all
from qcdfr._runs.resources import Resources
from qcdfr._stats.bounds import is_ruled_out
from qcdfr._store.countfile import StoredTask, read_countfile
from qcdfr._store.folders import count_files, read_folders
from qcdfr._store.results import result_for
from qcdfr._study.kinds import DECODER
from qcdfr._study.schema import Settings, without_defaults
from qcdfr._study.stop import StopRule
from qcdfr._study.study import Study, read_study
from qcdfr._study.task import Task
from qcdfr._theory.block_sizes import admissible

_FIRST_CHECK_TRIALS = 1024
# An estimate is judged at these shares of its budget.
_BUDGET_SHARES = (1 / 16, 1 / 4, 1)
_FAR_BELOW = 1 / 8


@dataclass(frozen=True)
class Probe(Record):
    """One r that the search ran."""

    row: Row
    verdict: str
    rests_on: str | None

    @property
    def suffices(self) -> bool:
        return self.verdict in ("meets", "supported")

    def columns(self) -> Columns:
        names = ["task", "r", "trials", "failures", "dfr", "ci_low", "ci_high", "confidence"]
        names += ["at_least", "converged", "decodings"] if self.row.is_estimate else []
        return {name: self.row.by_name[name] for name in names} | {
            "verdict": self.verdict,
            "rests_on": self.rests_on,
        }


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

    def columns(self) -> Columns:
        return super().columns() | {"probes": [probe.columns() for probe in self.probes]}


def _at(task: Task, r: int) -> Settings:
    """The task as a study at another r. Defaults are left out, since they may depend on r."""
    population = task.population
    decoder = without_defaults(DECODER, task.decoder, task.code)
    return population | {"code": population["code"] | {"r": r}, "decoder": decoder}


def _task_at(task: Task, r: int) -> Task:
    with located(f"at r = {r}"):
        return read_study(_at(task, r)).tasks[0]


@dataclass(frozen=True)
class _Search:
    study: Study
    sizes: Sequence[int]
    target: float
    confidence: float  # of each r, so that all that are visited hold together
    most_work: int  # trials for one r, or decodings if it is estimated
    estimates: bool
    folder: Path
    resources: Resources
    quiet: bool
    tasks_in: dict[Path, set[str]] = field(default_factory=dict)

    def _stored(self, task: Task) -> StoredTask:
        """Every check adds a file, so only those of this task are read again."""
        files = count_files(self.folder)
        for file in set(files) - set(self.tasks_in):
            self.tasks_in[file] = {stored.id for stored in read_countfile(file)}
        own = read_folders(file for file in files if task.id in self.tasks_in[file])
        return next(stored for stored in own if stored.id == task.id)

    def _checks(self, trials_per_key: int) -> Iterator[int]:
        """Trial counts at which to judge an r: closer together once they could show the target."""
        wanted = float(_FIRST_CHECK_TRIALS)
        for trials in checkpoints(self.most_work, trials_per_key):
            if trials >= wanted or trials == self.most_work:
                yield trials
                wanted = trials * (4 if trials * self.target < 2 else 1.5)

    def _count(self, task: Task, label: str) -> Probe:
        # This rule never stops a run early. It tells reports that the failures chose the trials.
        stop = StopRule(failures=self.most_work)
        for trials in self._checks(task.trials_per_key):
            order = make_order(task, [(0, trials)], study=self.study.name, label=label, stop=stop)
            if not count([order], self.folder, self.resources, quiet=True).finished:
                raise KeyboardInterrupt
            row = row_for(result_for(order.request, self._stored(task)), None, self.confidence)
            if (verdict := verdict_on(row.dfr, self.target)) != "undecided":
                break
        self._tell(task, verdict, f"{row.counts.failures:,} of {row.counts.trials:,} trials failed")
        return Probe(row, verdict, None if verdict == "undecided" else "count")

    def _estimate(self, task: Task, label: str) -> Probe:
        study = Study(self.study.name, None, None, [task], {task.id: label})
        for share in _BUDGET_SHARES:
            budget = math.ceil(share * self.most_work)
            [row], outcome = estimate_study(
                study, self.resources, budget=budget, out=self.folder, quiet=self.quiet
            )
            if not outcome.finished:
                raise KeyboardInterrupt
            row = row_for(row.source, None, self.confidence)
            probe = Probe(row, *verdict_on_estimate(row.dfr, self.target))
            if probe.verdict != "undecided":
                break
        self._tell(task, probe.verdict, f"from {row.by_name['decodings']:,} decodings")
        return probe

    def _tell(self, task: Task, verdict: str, evidence: str) -> None:
        if not self.quiet:
            print(f"qcdfr: r = {task.code.r}: {verdict}, {evidence}", file=sys.stderr)

    def run(self, task: Task, series: str, confidence: float) -> SizeAnswer:
        probes: dict[int, Probe] = {}

        def goes_lower(r: int) -> bool:
            work = self._estimate if self.estimates else self._count
            probe = probes[r] = work(_task_at(task, r), self.study.labels[task.id])
            # The budget does not settle a rate far below the target, and a larger r is no easier.
            is_far_below = self.estimates and (probe.row.dfr.value or 0) < self.target * _FAR_BELOW
            return probe.suffices or (probe.verdict == "undecided" and is_far_below)

        bisect.bisect_left(self.sizes, True, key=goes_lower)
        smallest = min((r for r in probes if probes[r].suffices), default=None)
        rests_on = probes[smallest].rests_on if smallest else None
        missed = max((r for r in probes if probes[r].verdict == "misses"), default=None)
        trials = 0 if self.estimates else sum(each.row.counts.trials for each in probes.values())
        in_order = [probes[r] for r in sorted(probes)]
        return SizeAnswer(
            series, self.target, confidence, smallest, rests_on, missed, trials, in_order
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
    each = 1 - (1 - level) / math.ceil(math.log2(len(sizes) + 1))
    folder = Path(out or f"{study.default_folder}-search")
    estimates = budget is not None
    most = (
        read_integer(budget, 1, MAX_TRIALS, "--budget")
        if estimates
        else _most_trials(study, rate, each)
    )
    search = _Search(study, sizes, rate, each, most, estimates, folder, resources, quiet)
    tasks = list({_task_at(task, sizes[0]).id: task for task in study.tasks}.values())
    warn_all(study.notes_on(lambda code: [replace(code, r=r) for r in (sizes[0], sizes[-1])]))
    rows = [Subject.of(task, study.labels[task.id]) for task in tasks]
    names = short_names(rows, [name for name in identity_names(rows) if name != "r"])
    return [search.run(task, name, level) for name, task in zip(names, tasks, strict=True)]
