"""The answers of a search for a code, and which of them are best."""

import math
from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace

from qcdfr._base.records import Columns, Record
from qcdfr._methods.design.candidates import Series
from qcdfr._methods.design.cycles import Cycles
from qcdfr._methods.params import AttackCosts, attack_costs, public_key_bytes
from qcdfr._methods.probes import Probe
from qcdfr._report.parts import log2_of
from qcdfr._study.task import Task, settings_of

_OF_THE_CODE = "r d t cap public_key_bytes task message_attack_bits key_attack_bits attack_model"
_OF_THE_RATE = (
    "basis dfr ci_low ci_high upper at_least trials failures decodings converged effective_replicas"
)


@dataclass(frozen=True)
class Design(Record):
    """A decoder on a secure code, with what is known of its DFR."""

    series: Series
    target: float
    confidence: float
    task: Task | None = None  # None if the pilots found no code
    cycles: Cycles | None = None
    probe: Probe | None = None  # None if another design beats it, so that it was not judged
    pareto: bool = False
    best: bool = False

    @property
    def verdict(self) -> str:
        return self.probe.verdict if self.probe else "beaten" if self.task else "not found"

    @property
    def rests_on(self) -> str | None:
        return self.probe.rests_on if self.probe else "pilots"

    @property
    def suffices(self) -> bool:
        return bool(self.probe and self.probe.suffices)

    @property
    def is_plausible(self) -> bool:
        """Whether its rate lies below the target, even if the interval does not yet."""
        value = self.probe.row.dfr.value if self.probe else None
        return self.suffices or (value is not None and value <= self.target)

    @property
    def key_bytes(self) -> int:
        assert self.task
        return public_key_bytes(self.task.code.n0, self.task.code.r)

    @property
    def attacks(self) -> AttackCosts:
        assert self.task
        return attack_costs(**asdict(self.task.code))

    @property
    def costs(self) -> tuple[float, float]:
        """Without a constant-time form, a decoder competes in key size alone."""
        return self.key_bytes, self.cycles.cycles if self.cycles else math.inf

    def is_no_dearer_than(self, other: "Design") -> bool:
        return all(own <= its for own, its in zip(self.costs, other.costs, strict=True))

    def _code_columns(self) -> Columns:
        if not self.task:
            return dict.fromkeys(_OF_THE_CODE.split())
        return asdict(self.task.code) | {
            "cap": self.task.max_iterations,
            "public_key_bytes": self.key_bytes,
            "task": self.task.id,
            **self.attacks.columns(),
        }

    def columns(self) -> Columns:
        series, cycles = self.series, self.cycles
        rate = self.probe.row.by_name if self.probe else {}
        results = {
            "series": series.name,
            "decoder": series.label,
            "n0": series.n0,
            **self._code_columns(),
            "cycles": cycles and cycles.cycles,
            "cost_cpu": cycles and cycles.cpu,
            "cost_backend": cycles and cycles.backend,
            "security": series.security,
            "target": self.target,
            "confidence": self.confidence,
            "verdict": self.verdict,
            "rests_on": self.rests_on,
            "pareto": self.pareto,
            "best": self.best,
            "log2_dfr": log2_of(rate.get("dfr")),
            **{name: rate.get(name) for name in _OF_THE_RATE.split()},
        }
        return results | (settings_of(self.task) if self.task else {}) | results


def ranked(designs: Sequence[Design]) -> list[Design]:
    """By rising key size, with the Pareto front marked. The best has the smallest key of those
    that suffice, or else of those that are plausible."""
    found = sorted((each for each in designs if each.task), key=lambda each: each.costs)
    plausible = [each for each in found if each.is_plausible]
    best = min(plausible, key=lambda each: not each.suffices, default=None)

    def is_on_front(at: int, design: Design) -> bool:
        rivals = [e for e in plausible[:at] if e.suffices or not design.suffices]
        return not any(each.is_no_dearer_than(design) for each in rivals)

    front = [each for at, each in enumerate(plausible) if is_on_front(at, each)]
    marked = [replace(each, pareto=each in front, best=each is best) for each in found]
    return marked + [each for each in designs if not each.task]
