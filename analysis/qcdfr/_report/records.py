"""The rows of a report. What a row measures (its settings) is kept apart from its results."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Self, TypeAlias

from qcdfr._base.errors import InputError
from qcdfr._base.files import Folder
from qcdfr._base.records import Columns, Record
from qcdfr._report.estimates import Estimate
from qcdfr._report.models import Modelled
from qcdfr._report.shares import Floor, Share
from qcdfr._stats.rate import Rate, Tally
from qcdfr._store.costs import Costs
from qcdfr._store.countfile import StoredTask
from qcdfr._store.estimates import StoredEstimates
from qcdfr._store.imported.record import Imported
from qcdfr._store.results import Counts, Result
from qcdfr._study.task import Task, dotted, settings_of

Source: TypeAlias = Result | Imported | StoredEstimates | Modelled


def stored_records(source: Result | StoredEstimates) -> list[StoredTask | StoredEstimates]:
    """An estimate's plain trials are stored apart from its replicas."""
    if isinstance(source, Result):
        return [source.stored]
    return [source, source.counted.stored] if source.counted else [source]


@dataclass(frozen=True, eq=False)
class Loaded:
    """A row that was read earlier. The Python interface takes such rows in place of a folder."""

    source: Source
    cap: int | None


Origin: TypeAlias = Folder | Loaded


@dataclass(frozen=True, eq=False)
class Subject(Record):
    """What is measured. None stands for what the file of an imported count does not say."""

    task: str  # the id
    decoder: str
    n0: int
    r: int | None
    d: int | None
    t: int | None
    cap: int | None = field(repr=False)
    imported: bool = field(repr=False)
    settings: Mapping[str, Any] = field(
        repr=False
    )  # of the decoder and the instances, by dotted name

    @classmethod
    def of(cls, task: Task, label: str, **others: Any) -> Self:
        own: Columns = {"task": task.id, "cap": task.max_iterations, "settings": settings_of(task)}
        return cls(decoder=label, imported=False, **vars(task.code), **own | others)

    @property
    def label(self) -> str:
        return f"{self.decoder} (imported)" if self.imported else self.decoder

    @cached_property
    def by_name(self) -> Columns:
        """For columns that the user names, as in --where and --x."""
        return (own := self.columns()) | {"cap": self.cap, **self.settings} | own


@dataclass(frozen=True)
class Cost(Record):
    """Constant-time cycles. The columns are None if the cost file lacks the row's decoder."""

    file: Costs = field(repr=False)
    cycles: int | None  # at the cap
    uniform_cycles: int | None  # the mean, if decoding stops at success
    cost_backend: str | None
    cost_cpu: str | None
    pareto: bool | None


@dataclass(frozen=True, eq=False, kw_only=True)
class Row(Subject):
    """The DFR of one task at one cap."""

    source: Source = field(repr=False)
    study: str = field(repr=False)
    dfr: Rate
    histogram: Mapping[int, int] | None = None  # iterations -> successes
    last_cap: int | None = None  # if the row stands for all caps from `cap` to this one
    miscorrected: int | None = None
    missing_trials: int = 0
    current: bool = True  # False once the task has left its study
    multiplicity: int | None = None  # of the error pairs' distance, in a fixed key
    share: Share | None = None
    floor: Floor | None = None
    cost: Cost | None = None
    estimate: Estimate | None = None

    @property
    def is_estimate(self) -> bool:
        return self.dfr.basis == "estimate"

    @property
    def is_sampled(self) -> bool:
        """Whether it is an estimate whose figure is not just the count of its plain trials."""
        return self.is_estimate and not (self.estimate and self.estimate.is_counted)

    @property
    def model(self) -> Modelled | None:
        return self.source if isinstance(self.source, Modelled) else None

    @property
    def identity(self) -> object:
        """What the rows of one source share, whatever their caps."""
        return self.task, self.dfr.basis, self.model and self.model.variant

    @property
    def label(self) -> str:
        if self.model:
            return f"{self.decoder} ({self.model.model} model)"
        if self.is_estimate:
            return f"{self.decoder} ({'estimate' if self.is_sampled else 'plain trials'})"
        return super().label

    @property
    def counts(self) -> Tally:
        """For methods that cannot do without counts. The others read `dfr`."""
        if not self.dfr.counts:
            raise InputError(f"this needs counted trials, and {self.label!r} has none")
        return self.dfr.counts

    @property
    def plain_trials(self) -> Counts | None:
        """Those from which an estimate has its `upper`."""
        results = self.estimate.methods.values() if self.estimate else []
        counts = [each.evidence.counts for each in results if each.evidence.counts]
        return max(counts, key=lambda each: each.trials, default=None)

    @property
    def variance_factor(self) -> float:
        """The design effect; where too few keys failed to estimate it, its worst case."""
        return float(max(self.counts.design_effect or self.settings["trials_per_key"], 1))

    @property
    def mean_iterations(self) -> float | None:
        histogram = self.histogram or {}
        successes = sum(histogram.values())
        return sum(i * n for i, n in histogram.items()) / successes if successes else None

    def columns(self) -> Columns:
        histogram = (
            None if self.histogram is None else {str(i): n for i, n in self.histogram.items()}
        )
        results = {name: getattr(self, name) for name in ("task", "decoder", "n0", "r", "d", "t")}
        results |= {
            "cap": self.cap,
            **({} if self.last_cap is None else {"last_cap": self.last_cap}),
            **self.dfr.columns(),
            "miscorrected": self.miscorrected,
            "mean_iterations": self.mean_iterations,
            "histogram": histogram,
            "complete": not self.missing_trials,
            "missing_trials": self.missing_trials,
            "study": self.study,
            "imported": self.imported,
            "current": self.current,
            **({} if self.multiplicity is None else {"multiplicity": self.multiplicity}),
            **(self.share.columns() if self.share else {}),
        }
        stop = self.source.stop if isinstance(self.source, Result) else None
        # The results come first in order, and last in precedence: no setting can replace one.
        flat = {**results, **self.settings, **dotted(stop.settings if stop else {}, "stop.")}
        for part in filter(None, [self.floor, self.cost, self.estimate, self.model]):
            results |= part.columns()
        return flat | results
