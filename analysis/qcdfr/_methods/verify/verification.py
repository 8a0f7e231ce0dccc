"""Shares the time among the tasks, and checks a random sample of each."""

import secrets
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, TypeVar

import numpy as np

from qcdfr._base.errors import InputError, RunError, located
from qcdfr._base.files import Folder
from qcdfr._base.reading import read_integer, read_seconds
from qcdfr._base.records import Columns
from qcdfr._methods.verify.audit import Audit, Piece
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

_Item = TypeVar("_Item")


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


def _shuffled(items: Sequence[_Item], random: np.random.Generator) -> list[_Item]:
    return [items[at] for at in random.permutation(len(items))]


def _draw_ranges(audit: Audit[Any], core_seconds: float, random: np.random.Generator) -> None:
    """Threads share a range, and each count gets one."""
    audit.too_long = sum(piece.seconds > core_seconds for piece in audit.pieces)
    for piece in _shuffled(audit.pieces, random):
        if piece.seconds <= core_seconds:
            core_seconds -= piece.seconds
            audit.sample.append(piece)
    if audit.pieces and not audit.sample:
        audit.sample.append(min(audit.pieces, key=lambda piece: piece.seconds))
        audit.too_long -= 1


def _draw_replicas(
    audits: Sequence[Audit[Any]], core_seconds: float, longest: float, random: np.random.Generator
) -> None:
    """A replica takes one thread, and often more than one task's share of the time. So the tasks
    pool their shares and take turns. The first piece is no pilot, and is drawn in any case."""
    turns: list[tuple[int, Audit[Any], Piece[Any]]] = []
    for audit in _shuffled(audits, random):
        short = [piece for piece in audit.pieces if piece.seconds <= longest]
        audit.too_long = len(audit.pieces) - len(short)
        turns += [(turn, audit, piece) for turn, piece in enumerate(_shuffled(short, random))]
    turns.sort(key=lambda each: each[0])
    first = next((piece for _, _, piece in turns if not piece.is_pilot), None)
    for _, audit, piece in sorted(turns, key=lambda each: each[2] is not first):
        if piece is first or piece.seconds <= core_seconds:
            core_seconds = max(core_seconds - piece.seconds, 0)
            audit.sample.append(piece)


def _replay_failures(
    audit: Audit[Any], seconds: float, resources: Resources, random: np.random.Generator
) -> None:
    failures = _shuffled(audit.failures, random)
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
    for_pieces = _SHARE_FOR_PIECES * seconds
    share = for_pieces * threads / max(sum(bool(audit.pieces) for audit in audits), 1)
    for audit in counts:
        _draw_ranges(audit, share, random)
    _draw_replicas(estimates, share * sum(bool(e.pieces) for e in estimates), for_pieces, random)
    if counts:
        recompute_ranges(counts, resources)
    if estimates:
        limit = _OVERRUN_FACTOR * seconds + _START_UP_SECONDS
        recompute_replicas(estimates, replace(resources, max_seconds=limit))

    share = seconds / max(sum(bool(audit.failures) for audit in audits), 1)
    for audit in audits:
        _replay_failures(audit, (1 - _SHARE_FOR_PIECES) * share, resources, random)
    return Verification(audits, seed)
