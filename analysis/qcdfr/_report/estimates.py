"""Turns all evidence on a task into one figure, and judges whether to trust it."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from qcdfr._base.records import Columns, Record
from qcdfr._report.evidence import Evidence
from qcdfr._report.parts import (
    FEWEST_EFFECTIVE_REPLICAS,
    Part,
    exceeds,
    log2_columns,
    log2_of,
    parts_of,
)
from qcdfr._stats.bounds import DEFAULT_CONFIDENCE
from qcdfr._stats.rate import Rate
from qcdfr._stats.replicas import Mean, summed_means

ANNEALING = "annealing"
# With this many failures, a count is the figure, however precise the parts are.
DECISIVE_FAILURES = 100
# Each series of replicas has a lower bound, and at least this many share the risk of a wrong one.
_FEWEST_BOUNDS = 32
# One replica can be a few times too high by chance, so it must be higher still to outrank several.
_DISCOUNT_OF_A_LONE_REPLICA = 8


@dataclass(frozen=True)
class MethodResult(Record):
    """What one method has found on its own."""

    evidence: Evidence = field(repr=False)
    mean: Mean = field(repr=False)

    def columns(self) -> Columns:
        evidence, counts = self.evidence, self.evidence.counts
        rungs = {str(rung): log2_of(value) for rung, value in evidence.rungs.items()}
        return log2_columns(self.mean) | {
            "floor_only": evidence.floor_only,
            "pilot_finished": evidence.is_pilot_finished,
            "replicas": len(evidence.all_replicas),
            "effective_replicas": self.mean.effective_count,
            "decodings": evidence.decodings,
            **({"log2_by_rung": rungs} if rungs else {}),
            **({"trials": counts.trials, "failures": counts.failures} if counts else {}),
        }


@dataclass(frozen=True)
class _Candidate:
    """One figure for the whole DFR: the sum of the parts, or a method that needs no others."""

    name: str
    evidence: Sequence[Evidence]
    is_settled: bool
    is_partial: bool  # it leaves some failures out, so it does not claim to reach the others

    @property
    def is_exact(self) -> bool:
        return any(each.kind == "exact" for each in self.evidence)

    def mean(self, confidence: float = DEFAULT_CONFIDENCE) -> Mean:
        if self.is_exact:
            return self.evidence[0].mean(confidence)
        return summed_means([s for each in self.evidence for s in each.weighted_series], confidence)

    @property
    def has_converged(self) -> bool:
        return self.is_settled and self.mean().effective_count >= FEWEST_EFFECTIVE_REPLICAS

    def refutes(self, other: "_Candidate") -> bool:
        """Sampling errs low, so only a count can show that a figure is too high."""
        own, theirs = self.mean(), other.mean()
        if self.is_exact:
            return own.low > theirs.high or own.high < theirs.low
        return not other.is_exact and exceeds(own, theirs)


@dataclass(frozen=True, kw_only=True)
class Estimate(Record):
    mean: Mean = field(repr=False)
    confidence: float = field(repr=False)
    at_least: float = field(repr=False)  # holds at the confidence, however badly the chains mix
    upper: float = field(repr=False)  # from plain trials; 1 without any
    method: str = field(repr=False)
    rests_on: Sequence[Evidence] = field(repr=False)
    parts: Sequence[Part] = field(repr=False)
    methods: Mapping[str, MethodResult] = field(repr=False)
    converged: bool
    advice: str | None  # why it has not converged, and what to do
    refuted: list[str]  # the methods whose figure a count or a higher figure rules out
    effective_replicas: float
    decodings: int
    budget_needed: int | None  # about so many decodings in all, if that can be said
    causes: Mapping[str, float] | None = None  # the share of each, once failures are explained

    @property
    def rate(self) -> Rate:
        return Rate(
            basis="estimate",
            method=self.method,
            value=self.mean.value or None,
            low=self.mean.low,
            high=self.mean.high,
            upper=self.upper,
            confidence=self.confidence,
            converged=self.converged,
            at_least=self.at_least,
        )

    @property
    def is_counted(self) -> bool:
        return any(each.kind == "exact" for each in self.rests_on)

    @property
    def is_partial(self) -> bool:
        """Whether the figure is a sum that lacks some parts."""
        return self.method == ANNEALING and not all(each.is_examined for each in self.parts)

    @property
    def seconds_per_decoding(self) -> float | None:
        """On the machines that computed its pilots and replicas."""
        timed = [each.evidence for each in self.methods.values() if each.evidence.pilot]
        decodings = sum(each.decodings for each in timed)
        return sum(each.seconds for each in timed) / decodings if decodings else None

    def columns(self) -> Columns:
        return {
            **log2_columns(self.mean),
            "log2_at_least": log2_of(self.at_least),
            **super().columns(),
            "method": self.method,
            "methods": {name: result.columns() for name, result in self.methods.items()},
            "parts": [part.columns() for part in self.parts],
        }


def _candidates(evidence: Sequence[Evidence], parts: Sequence[Part]) -> list[_Candidate]:
    summed = [part.evidence for part in parts if part.evidence]
    of_parts = _Candidate(
        ANNEALING,
        summed,
        is_settled=all(part.is_settled for part in parts),
        is_partial=not all(part.is_examined for part in parts),
    )
    others = [
        _Candidate(
            each.name,
            [each],
            is_settled=each.kind == "exact",
            is_partial=each.floor_only or bool(each.partition),
        )
        for each in evidence
        if each not in summed
    ]
    return [of_parts, *others]


def _choose(candidates: Sequence[_Candidate]) -> tuple[_Candidate | None, list[_Candidate]]:
    """The figure to give, and the candidates that are refuted."""
    found = [each for each in candidates if each.mean().value]
    refuted = [each for each in found if any(other.refutes(each) for other in candidates)]
    standing = [each for each in found if each not in refuted or each.is_exact]

    def rank(candidate: _Candidate) -> tuple[bool, bool, float]:
        mean = candidate.mean()
        if candidate.has_converged:
            is_decisive = candidate.is_exact and mean.effective_count >= DECISIVE_FAILURES
            return True, is_decisive, mean.low / mean.high
        # A count of a few failures is mostly chance, and a sampler's figure is mostly too low.
        discount = 1 if mean.has_interval else _DISCOUNT_OF_A_LONE_REPLICA
        return False, not candidate.is_exact, mean.value / discount

    best = max(standing, key=rank, default=None)
    if best and not (best.is_exact or best.has_converged):
        # A wide interval can meet that of a count which rules out the figure in its middle.
        value = best.mean().value
        counts = (each for each in standing if each.is_exact)
        best = next(
            (c for c in counts if value < c.mean().low or any(map(c.refutes, refuted))), best
        )
    return best, [each for each in refuted if each is not best]


def _round_up(number: float) -> int:
    """To one digit."""
    unit = 10 ** math.floor(math.log10(number))
    return int(math.ceil(number / unit) * unit)


def _diagnose(
    best: _Candidate | None, parts: Sequence[Part], decodings: int
) -> tuple[str, float | None]:
    """Why the figure has not converged, and about how many decodings in all would mend that."""
    unsettled = [part for part in parts if not part.is_settled]
    # Plain trials and checks take their share of any budget.
    needed = decodings + 1.5 * sum(part.shortfall for part in unsettled)
    if best and best.is_exact:
        failures = best.mean().effective_count
        why = (
            f"The count rests on {failures:.0f} of the {FEWEST_EFFECTIVE_REPLICAS} failures needed."
        )
        return why, 2 * decodings * FEWEST_EFFECTIVE_REPLICAS / max(failures, 1)
    if not parts or any(not part.evidence for part in unsettled):
        return "Not every cause of failure has been examined.", None
    if unsettled:
        names = ", ".join(part.name for part in unsettled)
        return f"The budget was too small to settle these parts: {names}.", needed
    if not best and any(part.mean.value for part in parts):
        return "The count lies below the sum of the parts.", 4 * decodings
    if not best:
        return "Nothing has failed, which does not show that nothing can.", None
    if best.name != ANNEALING:
        return f"The result of {best.name} lies above the sum of the parts.", 4 * decodings
    effective = best.mean().effective_count
    why = f"The sum has {effective:.3g} effective replicas, and needs {FEWEST_EFFECTIVE_REPLICAS}."
    return why, 1.5 * decodings * FEWEST_EFFECTIVE_REPLICAS / effective


def _advice(
    best: _Candidate | None, parts: Sequence[Part], decodings: int
) -> tuple[str, int | None]:
    why, needed = _diagnose(best, parts, decodings)
    if needed:
        budget = _round_up(needed)
        shown = f"{budget:.4g}".replace("e+0", "e").replace("e+", "e")
        return f"{why} It needs a --budget of about {shown}; the stored work is kept.", budget
    if parts and all(part.is_settled for part in parts):
        return f"{why} No tilt leads to a failure, so more work can only lower `upper`.", None
    return f"{why} Run `qcdfr estimate` without --method; the stored work is kept.", None


def figure_of(evidence: Sequence[Evidence], confidence: float) -> Estimate:
    """It reads what each piece of evidence declares, and never a method's name."""
    evidence = [each for each in evidence if each.region or not each.partition]
    bound_count = sum(max(len(each.replicas), 1) for each in evidence)
    each_level = 1 - (1 - confidence) / max(bound_count, _FEWEST_BOUNDS)
    bounds = {each: each.at_least(each_level) for each in evidence}
    parts = parts_of(evidence, bounds, confidence)
    best, refuted = _choose(_candidates(evidence, parts))
    mean = best.mean(confidence) if best else Mean.UNKNOWN
    converged = bool(best and best.has_converged)
    decodings = sum(each.decodings for each in evidence)
    advice, budget_needed = (None, None) if converged else _advice(best, parts, decodings)
    counts = (each.counted(confidence) for each in sorted(evidence, key=lambda e: -e.decodings))
    longest_count = next(filter(None, counts), None)
    return Estimate(
        mean=mean,
        confidence=confidence,
        at_least=max([sum(part.at_least for part in parts), *bounds.values()]),
        upper=longest_count.upper if longest_count else 1.0,
        method=best.name if best else "none",
        rests_on=best.evidence if best else (),
        parts=parts,
        methods={each.name: MethodResult(each, each.mean(confidence)) for each in evidence},
        converged=converged,
        advice=advice,
        refuted=[e.name for e in refuted if not (e.is_partial and e.mean().value < mean.value)],
        effective_replicas=mean.effective_count,
        decodings=decodings,
        budget_needed=budget_needed,
    )
