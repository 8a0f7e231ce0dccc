"""Audits stored results: the files, a sample of their ranges, and their recorded failures."""

import secrets
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from qcdfr._base.errors import InputError, RunError, located
from qcdfr._base.files import Folder
from qcdfr._base.grid import Span, cell_end, size
from qcdfr._base.reading import read_integer, read_seconds
from qcdfr._base.records import Columns
from qcdfr._methods.verify_estimates import EstimateAudit, verify_estimates
from qcdfr._methods.verify_failures import still_failing
from qcdfr._runs.recount import recount, runnable
from qcdfr._runs.resources import Resources, installation_info
from qcdfr._runs.timing import seconds_per_trial
from qcdfr._store.countfile import StoredTask
from qcdfr._store.estimates import estimate_files
from qcdfr._store.folders import read_folders
from qcdfr._store.imported.record import measured_folders
from qcdfr._store.ranges import RECORDED_FAILURES, Ranges
from qcdfr._study.study import MAX_SEED
from qcdfr._study.task import Task

DEFAULT_MAX_TIME = "20s"
_SHARE_FOR_RANGES = 0.7


@dataclass
class Audit:
    """What was checked of one task, and what was wrong."""

    stored: StoredTask
    task: Task
    ranges: Ranges
    recomputed: list[Span] = field(default_factory=list)
    too_long: int = 0  # ranges that alone would take more than the time allowed
    replayed: int = 0
    problems: list[str] = field(default_factory=list)


def _checked_file_contents(stored: StoredTask, resources: Resources) -> Audit:
    task = runnable(stored, resources)
    audit = Audit(stored, task, stored.ranges.without_overlap().coalesced(task.trials_per_key))
    if {name: tuple(table.tolist()) for name, table in stored.tables.items()} != task.tables:
        audit.problems.append("its stored threshold tables are not those of its rule")
    per_key = task.trials_per_key
    for first, end in stored.ranges.spans:
        is_whole_keys_or_within_one = end % per_key == 0 or end - first < per_key
        if first % per_key or end > cell_end(first, per_key) or not is_whole_keys_or_within_one:
            audit.problems.append(f"trials {first} to {end - 1} are no range that qcdfr writes")
            # Such a range has no counterpart among those computed afresh.
            audit.ranges = audit.ranges.taken(np.arange(0))
    return audit


def _sample_ranges(audit: Audit, affordable: float, random: np.random.Generator) -> None:
    spans = audit.ranges.spans
    audit.too_long = sum(end - first > affordable for first, end in spans)
    for index in random.permutation(len(spans)):
        first, end = spans[index]
        if end - first <= affordable:
            affordable -= end - first
            audit.recomputed.append((first, end))
    if spans and not audit.recomputed:
        audit.recomputed.append(min(spans, key=lambda span: span[1] - span[0]))
        audit.too_long -= 1
    audit.recomputed.sort()


def _compare_ranges(audit: Audit, fresh: Ranges) -> None:
    fresh = fresh.without_overlap().coalesced(audit.task.trials_per_key)
    claimed = audit.ranges.taken(np.searchsorted(audit.ranges.first, fresh.first))
    if span := Ranges.joined([claimed, fresh]).first_contradiction():
        audit.problems.append(f"trials {span[0]} to {span[1] - 1} give other counts than stored")
        return
    listed = audit.ranges.recorded
    last = listed[-1] if len(listed) == RECORDED_FAILURES else np.inf
    if not np.array_equal(claimed.recorded, fresh.recorded[fresh.recorded <= last]):
        audit.problems.append("its recorded failures are not the trials that fail")


def _replay_failures(
    audit: Audit, seconds: float, resources: Resources, random: np.random.Generator
) -> None:
    trials = random.permutation(audit.ranges.recorded).tolist()
    answers = still_failing(audit.task, [{"trial": trial} for trial in trials], seconds, resources)
    for trial, fails in zip(trials, answers, strict=False):
        audit.replayed += 1
        if not fails:
            audit.problems.append(f"trial {trial} is recorded as a failure, but decodes")


@dataclass(frozen=True)
class Verification:
    counts: list[Audit]
    estimates: list[EstimateAudit]
    seed: int  # that chose the sample

    def raise_problems(self) -> None:
        audits: list[Audit | EstimateAudit] = [*self.counts, *self.estimates]
        problems = [
            f"task {a.stored.id}: {problem}" for a in audits for problem in _first(a.problems)
        ]
        if problems:
            raise RunError("\n  ".join(["verification failed", *problems]))

    def table(self) -> list[Columns]:
        """For each task: what is stored, and how much of that was checked."""
        counts = [
            {"task": a.stored.id, "decoder": a.stored.requests[-1]["label"], "r": a.task.code.r}
            | {"trials": a.ranges.trials, "recomputed_trials": size(a.recomputed)}
            | {"recorded_failures": len(a.ranges.recorded), "replayed_failures": a.replayed}
            for a in self.counts
        ]
        estimates = [
            {"task": a.stored.id, "decoder": a.stored.label, "r": a.task.code.r}
            | {"replicas": len(a.replicas), "recomputed_replicas": a.recomputed}
            | {"recorded_failures": a.kept_failures, "replayed_failures": a.replayed}
            for a in self.estimates
        ]
        return [row | {"sample_seed": self.seed} for row in counts + estimates]


def verify_folders(
    folders: Sequence[Folder], resources: Resources, *, max_time: object, seed: object
) -> Verification:
    """Checks a sample that takes about `max_time`, shared evenly by counts and estimates."""
    with located("--max-time"):
        seconds = read_seconds(max_time)
    seed = secrets.randbits(32) if seed is None else read_integer(seed, 0, MAX_SEED, "--seed")
    measured, has_estimates = measured_folders(folders), any(map(estimate_files, folders))
    if not measured and not has_estimates:
        raise InputError("these counts are all imported, and only measured ones can be verified")
    seconds /= bool(measured) + has_estimates
    counts = _verify_counts(measured, resources, seconds, seed) if measured else []
    return Verification(counts, verify_estimates(folders, resources, seconds, seed), seed)


def _verify_counts(
    measured: Sequence[Folder], resources: Resources, seconds: float, seed: int
) -> list[Audit]:
    """The sample has at least one range and one failure of each task."""
    audits = [_checked_file_contents(stored, resources) for stored in read_folders(measured)]
    random = np.random.default_rng(seed)
    threads = resources.threads or installation_info()["cpus"]
    costs = seconds_per_trial([audit.task for audit in audits], resources.backend)
    for audit, (cost, _) in zip(audits, costs, strict=True):
        _sample_ranges(audit, _SHARE_FOR_RANGES * seconds * threads / len(audits) / cost, random)
    fresh = recount([(audit.task, audit.recomputed) for audit in audits], resources)
    with_failures = sum(len(audit.ranges.recorded) > 0 for audit in audits)
    for audit in audits:
        _compare_ranges(audit, fresh[audit.task.id].ranges)
        share = (1 - _SHARE_FOR_RANGES) * seconds / max(with_failures, 1)
        _replay_failures(audit, share, resources, random)
    return audits


def _first(problems: list[str], most: int = 5) -> list[str]:
    more = len(problems) - most
    return problems[:most] + [f"and {more:,} more problems"] * (more > 0)
