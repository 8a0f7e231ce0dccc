"""A failure rate with its interval, and with the way in which it was obtained."""

from dataclasses import dataclass
from typing import Literal, TypeAlias

from qcdfr._base.records import Columns, Record

Basis: TypeAlias = Literal["count", "estimate", "extrapolation", "model"]


@dataclass(frozen=True)
class Clustering(Record):
    """How the failures are spread over the keys, where several trials share a key."""

    key_count: int
    failing_keys: int
    design_effect: float | None  # None if too few keys failed to estimate it
    upper_over_keys: float


@dataclass(frozen=True)
class Tally(Record):
    """The counts behind a rate, and the bounds that would hold if the trials were independent."""

    trials: int
    failures: int
    upper_exact: float
    upper_classic: float
    classic_method: str
    clustering: Clustering | None = None

    @property
    def design_effect(self) -> float | None:
        return self.clustering.design_effect if self.clustering else None


@dataclass(frozen=True)
class Rate(Record):
    basis: Basis
    method: str  # of the interval, such as "clopper-pearson"
    value: float | None  # None before the first trial
    low: float
    high: float
    upper: float  # the one-sided bound; `high` serves where a method has no tighter one
    confidence: float
    counts: Tally | None = None  # only a rate whose basis is "count" has them

    def named(self, value: str, low: str, high: str) -> Columns:
        return {value: self.value, low: self.low, high: self.high}

    def columns(self) -> Columns:
        return {
            "trials": None,
            "failures": None,
            "dfr": self.value,
            "confidence": self.confidence,
            "ci_low": self.low,
            "ci_high": self.high,
            "upper": self.upper,
            "upper_method": self.method,
        } | (self.counts.columns() if self.counts else {"basis": self.basis})
