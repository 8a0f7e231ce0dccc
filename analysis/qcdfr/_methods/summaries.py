"""What the sentences that end a search have in common. They are written to be quoted."""

import math
from decimal import ROUND_CEILING, ROUND_FLOOR, ROUND_HALF_EVEN, Context, Decimal

from qcdfr._base.text import percent
from qcdfr._methods.probes import Probe


def like_target(rate: float, target: float, rounding: str = ROUND_HALF_EVEN) -> str:
    """As a power of two if the target is one."""
    if not math.log2(target).is_integer():
        return f"{float(Context(3, rounding).create_decimal(repr(rate))):.3g}"
    place = Decimal(1 if rate == target else "0.1")
    return f"2^{Decimal(math.log2(rate)).quantize(place, rounding)}"


def decoder_named(label: str, short_name: str) -> str:
    """A short name leaves out a label that all its study's decoders share."""
    return short_name if short_name.startswith(label) else f"{label} ({short_name})"


def _estimated(probe: Probe, target: float) -> str:
    dfr, estimate = probe.row.dfr, probe.row.estimate
    assert estimate
    assert dfr.value
    goal, value = like_target(target, target), like_target(dfr.value, target)
    support = f"{math.floor(10 * estimate.effective_replicas) / 10:,g} effective replicas"
    if not dfr.converged:
        return (
            f"its DFR is estimated at {value}, but that estimate has not converged ({support}) and "
            f"is more likely too low than too high, so it does not yet support a DFR of {goal}"
        )
    low, high = (
        like_target(dfr.low, target, ROUND_FLOOR),
        like_target(dfr.high, target, ROUND_CEILING),
    )
    conclusion = (
        f"which supports a DFR of at most {goal}; it has examined the causes "
        f"{', '.join(part.name for part in estimate.parts)}, and is no proof, since another "
        "cause would be missing from it"
        if probe.suffices
        else f"which does not yet support a DFR of {goal}"
    )
    return (
        f"its DFR is {value} by a converged estimate ({support}, approximate "
        f"{percent(round(dfr.confidence, 3))} interval [{low}, {high}]), {conclusion}"
    )


def evidence(probe: Probe, target: float, confidence: float) -> str:
    """A clause on what the verdict rests on, for a probe whose rate is at most the target."""
    if probe.row.is_sampled and probe.verdict != "meets":
        return _estimated(probe, target)
    counts = probe.row.plain_trials or probe.row.counts
    shows = "shows" if probe.suffices else "is too few to show"
    return (
        f"it failed in {counts.failures:,} of {counts.trials:,} trials, which {shows} a DFR of at "
        f"most {like_target(target, target)} at {percent(confidence)} confidence"
    )
