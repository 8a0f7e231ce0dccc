"""What there is to check of one task, what was checked, and what was wrong."""

from dataclasses import dataclass, field
from typing import Generic, TypeVar

from qcdfr._base.records import Columns
from qcdfr._store.countfile import StoredTask
from qcdfr._store.estimates import StoredEstimates
from qcdfr._study.schema import Settings
from qcdfr._study.task import Task

RANGES, REPLICAS = "ranges", "replicas"

_Content = TypeVar("_Content")


@dataclass(frozen=True)
class Piece(Generic[_Content]):
    """The least that can be computed afresh: a range of trials, a pilot or a replica."""

    content: _Content
    seconds: float  # on one thread
    size: int = 1  # the trials of a range
    is_pilot: bool = False


@dataclass(frozen=True)
class StoredFailure:
    item: Settings  # its trial, and perhaps its instance
    problem_if_it_decodes: str


@dataclass(kw_only=True)
class Audit(Generic[_Content]):
    stored: StoredTask | StoredEstimates
    task: Task
    unit: str  # what its pieces are
    pieces: list[Piece[_Content]]
    failures: list[StoredFailure]
    of_other_revisions: int = 0  # further replicas, which this installation cannot compute
    problems: list[str] = field(default_factory=list)

    sample: list[Piece[_Content]] = field(default_factory=list)
    too_long: int = 0  # pieces that alone would take more than the time allowed
    recomputed: list[Piece[_Content]] = field(default_factory=list)
    replayed: int = 0

    @property
    def piece_count(self) -> int:
        return len(self.pieces) + self.of_other_revisions

    @property
    def size(self) -> int:
        """The trials or the replicas."""
        return sum(piece.size for piece in self.pieces) + self.of_other_revisions

    @property
    def recomputed_size(self) -> int:
        return sum(piece.size for piece in self.recomputed)

    def columns(self) -> Columns:
        name = "trials" if self.unit == RANGES else "replicas"
        return {
            "task": self.stored.id,
            "decoder": self.stored.request.label,
            "r": self.task.code.r,
            name: self.size,
            f"recomputed_{name}": self.recomputed_size,
            "recorded_failures": len(self.failures),
            "replayed_failures": self.replayed,
        }
