"""Shares the time among the tasks, and checks a random sample of each."""

import secrets
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from qcdfr._base.errors import InputError, RunError, located
from qcdfr._base.files import Folder
from qcdfr._base.reading import read_integer, read_seconds
from qcdfr._base.records import Columns
from qcdfr._methods.verify.audit import RANGES, Audit
from qcdfr._methods.verify.failures import still_failing
from qcdfr._methods.verify.ranges import audits_of_counts, recompute_ranges
from qcdfr._methods.verify.replicas import audits_of_estimates, recompute_replicas
from qcdfr._runs.resources import Resources, installation_info
from qcdfr._store.imported.record import measured_folders
from qcdfr._study.study import MAX_SEED

DEFAULT_MAX_TIME = "20s"
_SHARE_FOR_PIECES = 0.7
# The stored times of replicas may come from a much faster machine.
_OVERRUN_FACTOR, _START_UP_SECONDS = 3, 10
_MOST_PROBLEMS_SHOWN = 5


def _first(problems: list[str]) -> list[str]:
    more = len(problems) - _MOST_PROBLEMS_SHOWN
    return [*problems[:-more], f"and {more:,} more problems"] if more > 0 else problems


@dataclass(frozen=True)
class Verification:
    audits: list[Audit[Any]]  # those of counts first
    seed: int  # that chose the sample

    def raise_problems(self) -> None:
        problems = [
            f"task {a.stored.id}: {problem}" for a in self.audits for problem in _first(a.problems)
        ]
        if problems:
            raise RunError("\n  ".join(["verification failed", *problems]))

    def table(self) -> list[Columns]:
        """For each task: what is stored, and how much of that was checked."""
        return [audit.columns() | {"sample_seed": self.seed} for audit in self.audits]


def _draw_sample(
    audit: Audit[Any], seconds: float, threads: int, random: np.random.Generator
) -> None:
    """Threads share a range, and each count gets one. A replica must fit the time on one thread."""
    affordable = seconds * threads
    longest = affordable if audit.unit == RANGES else seconds
    audit.too_long = sum(piece.seconds > longest for piece in audit.pieces)
    for at in random.permutation(len(audit.pieces)):
        if audit.pieces[at].seconds <= min(longest, affordable):
            affordable -= audit.pieces[at].seconds
            audit.sample.append(audit.pieces[at])
    if audit.unit == RANGES and audit.pieces and not audit.sample:
        audit.sample.append(min(audit.pieces, key=lambda piece: piece.seconds))
        audit.too_long -= 1


def _replay_failures(
    audit: Audit[Any], seconds: float, resources: Resources, random: np.random.Generator
) -> None:
    failures = [audit.failures[at] for at in random.permutation(len(audit.failures))]
    answers = still_failing(audit.task, [each.item for each in failures], seconds, resources)
    for failure, fails in zip(failures, answers, strict=False):
        audit.replayed += 1
        if not fails:
            audit.problems.append(failure.problem_if_it_decodes)


def verify_folders(
    folders: Sequence[Folder], resources: Resources, *, max_time: object, seed: object
) -> Verification:
    """Checks a sample that takes about `max_time`, with at least one failure of each task."""
    with located("--max-time"):
        seconds = read_seconds(max_time)
    seed = secrets.randbits(32) if seed is None else read_integer(seed, 0, MAX_SEED, "--seed")
    measured = measured_folders(folders)
    counts = audits_of_counts(measured, resources) if measured else []
    estimates = audits_of_estimates(folders, resources)
    audits: list[Audit[Any]] = [*counts, *estimates]
    if not audits:
        raise InputError("these counts are all imported, and only measured ones can be verified")

    random = np.random.default_rng(seed)
    threads = resources.threads or installation_info()["cpus"]
    share = seconds / max(sum(bool(audit.pieces) for audit in audits), 1)
    for audit in audits:
        _draw_sample(audit, _SHARE_FOR_PIECES * share, threads, random)
    if counts:
        recompute_ranges(counts, resources)
    if estimates:
        limit = _OVERRUN_FACTOR * seconds + _START_UP_SECONDS
        recompute_replicas(estimates, replace(resources, max_seconds=limit))

    share = seconds / max(sum(bool(audit.failures) for audit in audits), 1)
    for audit in audits:
        _replay_failures(audit, (1 - _SHARE_FOR_PIECES) * share, resources, random)
    return Verification(audits, seed)
