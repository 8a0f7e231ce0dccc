"""Bisects for the smallest r that meets a target DFR, running each r only until it is decided."""

import bisect
import math
import sys
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from qcdfr._base.errors import InputError, located
from qcdfr._base.files import Folder
from qcdfr._base.grid import checkpoints
from qcdfr._base.reading import read_confidence, read_integer, read_target
from qcdfr._methods.params import read_between
from qcdfr._methods.targets import least_trials, verdict_on
from qcdfr._report.rows import Row, identity_of, row_for
from qcdfr._report.selection import identity_names, short_names
from qcdfr._runs.job import make_order
from qcdfr._runs.launch import count
from qcdfr._runs.resources import Resources
from qcdfr._stats.bounds import is_ruled_out
from qcdfr._store.countfile import StoredTask, read_countfile
from qcdfr._store.folders import count_files, read_folders
from qcdfr._store.results import result_of
from qcdfr._study.kinds import DECODER
from qcdfr._study.schema import Settings, without_defaults
from qcdfr._study.stop import StopRule
from qcdfr._study.study import Study, read_study
from qcdfr._study.task import Task, settings_of
from qcdfr._theory.block_sizes import admissible

_FIRST_LOOK = 1024
_PROBE_FIELDS = ["task", "r", "trials", "failures", "dfr", "ci_low", "ci_high", "confidence"]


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
    ceiling: int
    folder: Path
    resources: Resources
    quiet: bool
    tasks_in: dict[Path, set[str]] = field(default_factory=dict)

    def _stored(self, task: Task) -> StoredTask:
        """Every look adds a file, so only those of this task are read again."""
        files = count_files(self.folder)
        for file in set(files) - set(self.tasks_in):
            self.tasks_in[file] = {stored.id for stored in read_countfile(file)}
        own = read_folders(file for file in files if task.id in self.tasks_in[file])
        return next(stored for stored in own if stored.id == task.id)

    def _looks(self, trials_per_key: int) -> Iterator[int]:
        """Few while only a clear miss can be seen, and closer once the target is in reach."""
        wanted = float(_FIRST_LOOK)
        for trials in checkpoints(self.ceiling, trials_per_key):
            if trials >= wanted or trials == self.ceiling:
                yield trials
                wanted = trials * (4 if trials * self.target < 2 else 1.5)

    def _probe(self, task: Task, label: str) -> Row:
        # This rule never stops a run early. It tells reports that the failures chose the trials.
        stop = StopRule(failures=self.ceiling)
        for trials in self._looks(task.trials_per_key):
            order = make_order(task, [(0, trials)], study=self.study.name, label=label, stop=stop)
            if not count([order], self.folder, self.resources, quiet=True).finished:
                raise KeyboardInterrupt
            row = row_for(result_of(self._stored(task), order.request), None, self.confidence)
            if (verdict := verdict_on(row, self.target)) != "undecided":
                break
        if not self.quiet:
            counts = f"{row['failures']:,} of {row['trials']:,} trials failed"
            print(f"qcdfr: r = {task.code.r}: {verdict}, {counts}", file=sys.stderr)
        return {name: row[name] for name in _PROBE_FIELDS} | {"verdict": verdict}

    def run(self, task: Task) -> Row:
        probes = []

        def meets(r: int) -> bool:
            probes.append(self._probe(_task_at(task, r), self.study.labels[task.id]))
            return bool(probes[-1]["verdict"] == "meets")

        at = bisect.bisect_left(self.sizes, True, key=meets)
        missing = [probe["r"] for probe in probes if probe["verdict"] == "misses"]
        return {
            "r": self.sizes[at] if at < len(self.sizes) else None,
            "largest_r_that_misses": max(missing, default=None),
            "trials": sum(probe["trials"] for probe in probes),
            "probes": sorted(probes, key=lambda probe: probe["r"]),
        }


def _check_reach(study: Study, target: float, confidence: float) -> int:
    """The ceiling, if that many trials without a failure would show the target."""
    least = least_trials(lambda trials: bool(is_ruled_out(target, 0, trials, confidence)))
    if least is None:
        raise InputError(
            f"--target: a DFR of {target:.3g} cannot be measured; see `qcdfr extrapolate`"
        )
    least *= max(task.trials_per_key for task in study.tasks)
    if (study.trials or 0) < least:
        raise InputError(
            f"showing a DFR of {target:.3g} in this search takes at least {least:,} trials for one "
            f"r; allow more with --trials, such as --trials {20 * least:.0e}"
        )
    return study.trials or least


def smallest_r_rows(
    study: Study,
    resources: Resources,
    *,
    target: object,
    between: Sequence[object],
    step: object = 1,
    prime: bool = False,
    primitive: bool = False,
    confidence: object,
    out: Folder | None = None,
    quiet: bool = False,
) -> list[Row]:
    """One answer for each of the study's tasks that differ in more than r."""
    rate, level = read_target(target), read_confidence(confidence)
    with located("--step"):
        stride = read_integer(step, 1, 2**20)
    sizes = list(admissible(read_between(between)[::stride], prime=prime, primitive=primitive))
    if not sizes:
        raise InputError("--between: no r there meets the conditions; widen it")
    each = 1 - (1 - level) / math.ceil(math.log2(len(sizes) + 1))
    folder = Path(out or f"{study.default_folder}-search")
    search = _Search(
        study, sizes, rate, each, _check_reach(study, rate, each), folder, resources, quiet
    )
    tasks = list({_task_at(task, sizes[0]).id: task for task in study.tasks}.values())
    rows = [
        identity_of(task.id, study.labels[task.id], task)
        | {"cap": task.max_iterations, "imported": False}
        | settings_of(task)
        for task in tasks
    ]
    names = short_names(rows, [name for name in identity_names(rows) if name != "r"])
    return [
        {"series": name, "target": rate, "confidence": level} | search.run(task)
        for name, task in zip(names, tasks, strict=True)
    ]
