"""The fixed-point tables of belief propagation (engine/src/beliefs.c)."""

import math

from qcdfr._theory.code import Code

RATIO_UNITS = 256  # in a log-likelihood ratio of 1
_PHI_UNITS = 65536
_SATURATION = 4095
_FINE, _COARSE_STEP = 8192, 128


def _phi(x: float) -> float:
    """Its own inverse; a check adds these up in place of multiplying tanh."""
    return -math.log(math.tanh(x / 2))


def belief_tables(code: Code, scale: float) -> dict[str, tuple[int, ...]]:
    # Zero has no finite phi, so it is read as half a unit.
    to_phi = (_PHI_UNITS * _phi(max(i, 0.5) / RATIO_UNITS) for i in range(_SATURATION + 1))
    sums = [max(i, 0.5) for i in range(_FINE)] + [(i + 0.5) * _COARSE_STEP for i in range(_FINE)]
    odds = RATIO_UNITS * math.log(max(code.n - code.t, 1e-9) / max(code.t, 1e-9))
    return {
        "prior": (round(min(max(odds, -_SATURATION), _SATURATION)),),
        "to_phi": tuple(map(round, to_phi)),
        "from_phi": tuple(round(scale * RATIO_UNITS * _phi(x / _PHI_UNITS)) for x in sums),
    }
