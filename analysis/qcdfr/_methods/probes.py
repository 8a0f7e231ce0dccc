"""Runs one task of a search, by counting or by estimating, only until it has a verdict."""

import math
import sys
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path

from qcdfr._base.files import Folder
from qcdfr._base.grid import checkpoints
from qcdfr._base.records import Columns, Record
from qcdfr._methods.rare.allocation import MOST_FAILURES
from qcdfr._methods.rare.budget import Budget
from qcdfr._methods.rare.estimate import estimate_study
from qcdfr._methods.steering import (
    Steering,
    least_rate,
    log2_aim,
    rough_rate,
    steering_folder,
    steering_task,
)
from qcdfr._methods.targets import (
    SUFFICIENT_VERDICTS,
    verdict_on,
    verdict_on_estimate,
    verdict_on_lower_bound,
)
from qcdfr._report.estimates import DECISIVE_FAILURES
from qcdfr._report.evidence import PLAIN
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
_GROWTH_OF_A_BUDGET, _FEWEST_LOOKS, _FEWEST_DECODINGS = 4, 3, 20_000
# What the ordinary estimates of a reading may cost: a share of the budget, and at most.
_READING_SHARE, _MOST_FOR_A_READING = 1 / 16, 3_000_000
# The shares of the budget after which a fresh estimate is looked at, and the least for a verdict.
_SHARES_OF_LOOKS, _LEAST_SHARE_FOR_A_VERDICT = (1 / 16, 1 / 8, 1 / 4, 3 / 8, 1 / 2, 3 / 4), 1 / 4
# A reading is clear of the aim by these bits, and this share of the target's.
_FEWEST_CLEAR_BITS, _CLEAR_SHARE = 1, 1 / 16
# So many times as far above the aim, one cause is enough.
_FAR = 3
# A bisection reads some 20 sizes at most, and any of them may be reported as a miss.
_CONFIDENCE_OF_A_MISS = 0.999


@dataclass(frozen=True)
class Probe(Record):
    """One task that a search ran."""

    row: Row
    verdict: str
    rests_on: str | None

    @property
    def suffices(self) -> bool:
        return self.verdict in SUFFICIENT_VERDICTS

    def columns(self) -> Columns:
        names = ["task", "r", "trials", "failures", "dfr", "ci_low", "ci_high", "confidence"]
        names += ["at_least", "converged", "decodings"] if self.row.is_estimate else []
        return {name: self.row.by_name[name] for name in names} | {
            "verdict": self.verdict,
            "rests_on": self.rests_on,
        }


@dataclass(frozen=True)
class Reading:
    """A rough figure, which may steer a search and decides nothing."""

    rate: float | None  # None if the budget did not pay for the pilots
    excess: float  # in bits, over what a verdict would need
    miss: Probe | None  # if its rigorous lower bound exceeds the target

    @property
    def description(self) -> str:
        return f"roughly 2^{math.log2(self.rate):.1f}" if self.rate else "no failure was found"


def _growing(budget: int) -> list[int]:
    """Budgets that lead up to this one. Each goes on from the work of the last."""
    budgets = [budget]
    while len(budgets) < _FEWEST_LOOKS or budgets[0] > _FEWEST_DECODINGS:
        budgets.insert(0, math.ceil(budgets[0] / _GROWTH_OF_A_BUDGET))
    return budgets


def _is_ready_for_a_verdict(row: Row, share_spent: float, target: float) -> bool:
    """The readings left a margin below the target. Half of it is for their own error."""
    assert row.estimate
    if row.estimate.is_counted:
        return row.estimate.effective_replicas >= MOST_FAILURES
    if share_spent < _LEAST_SHARE_FOR_A_VERDICT or not row.estimate.converged:
        return False
    upper_arm = math.log2(row.estimate.mean.high / row.estimate.mean.value)
    return upper_arm <= (math.log2(target) - log2_aim(target)) / 2


def search_folder(study: Study, out: Folder | None) -> Path:
    return Path(out or f"{study.default_folder}-search")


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

    def _estimated(
        self,
        task: Task,
        label: str,
        budget: Budget,
        confidence: float,
        folder: Path,
        method: str | None = None,
    ) -> Row:
        study = Study(self.study_name, None, None, [task], {task.id: label})
        [row], outcome = estimate_study(
            study,
            self.resources,
            budget=budget,
            method=method,
            out=folder,
            quiet=True,
            causes=False,
        )
        if not outcome.finished:
            raise KeyboardInterrupt
        return row_for(row.source, None, confidence)

    @property
    def _clear_bits(self) -> float:
        return _FEWEST_CLEAR_BITS - _CLEAR_SHARE * math.log2(self.target)

    def _reading(self, row: Row) -> Reading:
        assert row.estimate
        rate, high, aim = rough_rate(row.estimate), row.dfr.high, log2_aim(self.target)
        verdict, rests_on = verdict_on_lower_bound(row, self.target)
        miss = Probe(row, verdict, rests_on) if verdict == "misses" else None
        if row.dfr.upper <= self.target and not rate:
            return Reading(row.dfr.upper, math.log2(row.dfr.upper / self.target), None)
        if rate is None and least_rate(row.estimate) > 2 ** (aim + _FAR * self._clear_bits):
            rate = least_rate(row.estimate)
        if not rate:
            return Reading(rate, math.inf if rate is None else -math.inf, miss)
        # Fresh replicas at the whole budget will have a narrower interval than a converged reading.
        excess = math.log2(high / self.target) if row.dfr.converged else math.log2(rate) - aim
        return Reading(rate, excess, miss)

    def _looks(self, task: Task, label: str, budget: int) -> Iterator[Row]:
        """After more and more work. Ordinary estimates get a small share of the budget, or what a
        count needs. Where they do not converge, only the pilots and their checks go on."""
        folder = steering_folder(self.folder, task)
        enough = min(_READING_SHARE * budget, _MOST_FOR_A_READING)
        glance = (min(_FIRST_CHECK_TRIALS, budget), PLAIN)
        for decodings, method in [glance, *((each, None) for each in _growing(budget))]:
            row = self._estimated(
                task, label, Budget(decodings), _CONFIDENCE_OF_A_MISS, folder, method
            )
            yield row
            assert row.estimate
            is_countable = least_rate(row.estimate) * budget >= DECISIVE_FAILURES
            if decodings >= enough and (row.dfr.converged or not is_countable):
                break
        steering = Steering(self.folder, self.resources, self.study_name, label)
        if not row.dfr.converged and (tilts := steering.pilots(task, budget)):
            yield row_for(steering.stored(task), None, _CONFIDENCE_OF_A_MISS)
            steering.checking_replicas(task, tilts)
            yield row_for(steering.stored(task), None, _CONFIDENCE_OF_A_MISS)

    def read(self, task: Task, label: str, budget: int) -> Reading:
        """Stops once the task is clearly on one side of the aim."""
        for row in self._looks(steering_task(task), label, budget):
            reading = self._reading(row)
            if reading.rate is not None and abs(reading.excess) > self._clear_bits:
                break
        return reading

    def excess_shown(self, probe: Probe) -> float | None:
        """In bits above the aim, if no affordable work would bring it below the target."""
        dfr = probe.row.dfr
        rate = max(dfr.value or 0, dfr.at_least or 0)
        if probe.suffices or rate <= self.target / 2 or min(dfr.high, dfr.upper) <= self.target:
            return None
        return math.log2(rate) - log2_aim(self.target)

    def estimate(
        self, task: Task, label: str, budget: int, confidence: float, *, may_give_up: bool
    ) -> Probe:
        """Each look at an interval is a chance to be wrong. So it is judged once: when it has
        converged and is narrow, wherever it lies, or else at the whole budget."""
        for share in (*_SHARES_OF_LOOKS, 1):
            amount = Budget(math.ceil(share * budget), is_steered=True)
            row = self._estimated(task, label, amount, confidence, self.folder)
            if share == 1 or _is_ready_for_a_verdict(row, share, self.target):
                break
            probe = Probe(row, *verdict_on_lower_bound(row, self.target))
            is_hopeless = may_give_up and row.dfr.low > self.target / 2 and self.excess_shown(probe)
            if probe.verdict == "misses" or is_hopeless:
                return probe
        return Probe(row, *verdict_on_estimate(row, self.target))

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
