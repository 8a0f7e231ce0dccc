"""The rows that a search for a code returns, with its conclusion in words."""

import math
from collections.abc import Sequence

from qcdfr._base.records import Columns
from qcdfr._methods.design.designs import Design
from qcdfr._methods.summaries import evidence, like_target


def _summary(designs: Sequence[Design]) -> str:
    target, security = designs[0].target, designs[0].series.security
    best = next((each for each in designs if each.best), None)
    if not best:
        return (
            f"The search found no code with {security}-bit security whose DFR is counted or "
            f"estimated at {like_target(target, target)} or less."
        )
    assert best.probe
    row, attacks = best.probe.row, best.attacks
    cheapest = math.floor(10 * min(attacks.known.values())) / 10
    blocks = f" with n0 = {row.n0}" if row.n0 != 2 else ""
    return (
        f"The code (r, d, t) = ({row.r}, {row.d}, {row.t}){blocks} has a public key of "
        f"{best.key_bytes:,} bytes and {security}-bit security, as the cheaper of the attacks on "
        f"the message and on the key costs 2^{cheapest} ({attacks.attack_model}); with the decoder "
        f"{best.series.description} and at most {row.cap} iterations, "
        f"{evidence(best.probe, target, best.confidence)}."
    )


def _warnings(designs: Sequence[Design]) -> list[str]:
    verdicts = {each.verdict for each in designs}
    applies = {
        "An undecided code needs a larger budget, which goes on from the stored work.": (
            "undecided" in verdicts
        ),
        "A beaten code was not judged, because its pilots show that another code is as good in "
        "both key size and cycles.": "beaten" in verdicts,
        "Where no code was found, the pilots did not come near the target at any r that they "
        "tried; try a higher cap or another decoder.": "not found" in verdicts,
    }
    return [warning for warning, is_due in applies.items() if is_due]


def answer_rows(designs: Sequence[Design]) -> list[Columns]:
    """Every row carries the conclusion, so that any table of them prints it."""
    conclusion = {"summary": _summary(designs), "warnings": _warnings(designs)}
    return [each.columns() | conclusion for each in designs]
