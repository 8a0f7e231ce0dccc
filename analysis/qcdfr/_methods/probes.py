"""Runs one task of a search, by counting or by estimating, only until it has a verdict."""

import math
import sys
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path

from qcdfr._base.files import Folder
from qcdfr._base.grid import checkpoints
from qcdfr._base.records import Columns, Record
from qcdfr._methods.rare.estimate import estimate_study
from qcdfr._methods.targets import verdict_on, verdict_on_estimate, verdict_on_lower_bound
from qcdfr._report.records import Row
from qcdfr._report.rows import row_for
from qcdfr._runs.behaviour import behaviours_in
from qcdfr._runs.job import Order
from qcdfr._runs.launch import count
from qcdfr._runs.resources import Resources
from qcdfr._store.countfile import StoredTask, read_countfile
from qcdfr._store.folders import count_files, read_folders
from qcdfr._store.requests import Request
from qcdfr._store.results import result_for
from qcdfr._study.stop import StopRule
from qcdfr._study.study import Study
from qcdfr._study.task import Task

_FIRST_CHECK_TRIALS = 1024
# The shares of its budget at which an estimate may be given up.
_EARLY_SHARES = (1 / 16, 1 / 4)


@dataclass(frozen=True)
class Probe(Record):
    """One task that a search ran."""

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


def search_folder(study: Study, out: Folder | None) -> Path:
    return Path(out or f"{study.default_folder}-search")


def confidence_of_each(confidence: float, size_count: int) -> float:
    """So that the verdicts on all the sizes that a bisection visits hold together."""
    return 1 - (1 - confidence) / math.ceil(math.log2(size_count + 1))


@dataclass(frozen=True)
class Prober:
    study_name: str
    target: float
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

    def _checks(self, most_trials: int, trials_per_key: int) -> Iterator[int]:
        """Trial counts at which to judge: closer together once they could show the target."""
        wanted = float(_FIRST_CHECK_TRIALS)
        for trials in checkpoints(most_trials, trials_per_key):
            if trials >= wanted or trials == most_trials:
                yield trials
                wanted = trials * (4 if trials * self.target < 2 else 1.5)

    def count(self, task: Task, label: str, most_trials: int, confidence: float) -> Probe:
        # This rule never stops a run early. It tells reports that the failures chose the trials.
        stop = StopRule(failures=most_trials)
        behaviour = behaviours_in([(label, task)], self.folder, self.resources).get(task.id, "")
        asked = Request(study=self.study_name, label=label, behaviour=behaviour, stop=stop)
        for trials in self._checks(most_trials, task.trials_per_key):
            request = replace(asked, windows=((0, trials),))
            outcome = count([Order(task, request)], self.folder, self.resources, quiet=True)
            if not outcome.finished or outcome.stop_signal:
                raise KeyboardInterrupt
            row = row_for(result_for(request, self._stored(task)), None, confidence)
            if (verdict := verdict_on(row.dfr, self.target)) != "undecided":
                break
        return Probe(row, verdict, None if verdict == "undecided" else "count")

    def _estimated(self, task: Task, label: str, budget: float, confidence: float) -> Row:
        study = Study(self.study_name, None, None, [task], {task.id: label})
        [row], outcome = estimate_study(
            study,
            self.resources,
            budget=math.ceil(budget),
            out=self.folder,
            quiet=self.quiet,
            causes=False,
        )
        if not outcome.finished:
            raise KeyboardInterrupt
        return row_for(row.source, None, confidence)

    def estimate(
        self,
        task: Task,
        label: str,
        budget: float,
        confidence: float,
        *,
        is_hopeless: Callable[[Probe], bool] | None = None,
    ) -> Probe:
        """An interval is judged once, at the whole budget: each look is a chance to be wrong."""
        for share in _EARLY_SHARES:
            row = self._estimated(task, label, share * budget, confidence)
            verdict, rests_on = verdict_on_lower_bound(row, self.target)
            probe = Probe(row, verdict, rests_on)
            if verdict == "misses" or (is_hopeless and is_hopeless(probe)):
                return probe
        row = self._estimated(task, label, budget, confidence)
        verdict, rests_on = verdict_on_estimate(row, self.target)
        return Probe(row, verdict, rests_on)

    def tell(self, message: str) -> None:
        if not self.quiet:
            print(f"qcdfr: {message}", file=sys.stderr)

    def tell_verdict(self, name: str, probe: Probe) -> None:
        row = probe.row
        evidence = (
            f"from {row.by_name['decodings']:,} decodings"
            if row.is_estimate
            else f"{row.counts.failures:,} of {row.counts.trials:,} trials failed"
        )
        self.tell(f"{name}: {probe.verdict}, {evidence}")
