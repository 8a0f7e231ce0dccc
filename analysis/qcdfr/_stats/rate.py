"""A failure rate with its interval, and with the way in which it was obtained."""

from dataclasses import dataclass, replace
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
    # Of a sampling estimate. Its `upper` comes from its plain trials, and is 1 without any.
    converged: bool | None = None
    at_least: float | None = None  # holds at the confidence even if the estimate did not converge

    def times(self, factor: float) -> "Rate":
        return replace(
            self,
            value=self.value and factor * self.value,
            low=factor * self.low,
            high=factor * self.high,
            upper=factor * self.upper,
            at_least=self.at_least and factor * self.at_least,
        )

    def named(self, value: str, low: str, high: str) -> Columns:
        return {value: self.value, low: self.low, high: self.high}

    def columns(self) -> Columns:
        counts = self.counts
        if self.basis == "model":  # it has no interval
            return {"dfr": self.value, "basis": self.basis}
        return {
            "trials": None,
            "failures": None,
            "dfr": self.value,
            "confidence": self.confidence,
            "ci_low": self.low,
            "ci_high": self.high,
            "upper": self.upper if counts or self.upper < 1 else None,
            "upper_method": self.method if counts else None,
            **(counts.columns() if counts else {}),
            "basis": self.basis,
        } | ({} if counts else {"converged": self.converged, "at_least": self.at_least})
