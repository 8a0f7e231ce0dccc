"""Hard instances of each cause of failure, and the rates that they predict for other decoders.

A tilt that was fitted to one decoder, the anchor, makes a few per cent of instances fail. Suppose
that an instance fails if a normal margin is negative, and that the tilt and a change of decoder
both shift that margin. The share of tilted instances that a candidate fails then shows its shift,
and so its untilted rate. This model only steers a search, and is no part of any figure.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from scipy import special

from qcdfr._base.arrays import Array
from qcdfr._runs.launch import tilt
from qcdfr._runs.resources import Resources
from qcdfr._store.estimates import Plan
from qcdfr._study.schema import Settings
from qcdfr._study.task import Task

_CHAINS, _DIGITS_OF_A_POSITION = 16, 8
_CLIMBS, _FEWEST_ROUNDS = 8, 4


@dataclass(frozen=True)
class Cause:
    """What the pilot of one tilt has found for an anchor."""

    anchor: Task
    tilt: str
    plan: Plan
    log2_rate: float

    def predicted(self, anchor_failures: float, failures: Array, instances: int) -> Array:
        """The log2 rates of decoders that fail so many of the instances."""
        shift = special.ndtri((failures + 0.5) / (instances + 1))
        shift -= special.ndtri((anchor_failures + 0.5) / (instances + 1))
        margin = special.ndtri_exp(min(self.log2_rate, -1) * math.log(2))
        return np.asarray(special.log_ndtr(margin + shift) / math.log(2))


def _climbs(cause: Cause, size: int, random: np.random.Generator) -> list[Settings]:
    """The bands get climbs in proportion to the effort that the plan gives them."""
    bands = [band for band in cause.plan["bands"] for _ in range(band["effort"])]
    count = min(max(size // (_CHAINS * _FEWEST_ROUNDS), 1), _CLIMBS)
    places = (np.arange(count) + random.random()) * len(bands) / count
    rounds = math.ceil(size / (_CHAINS * count))
    return [
        {"tilt": cause.tilt, "band": bands[int(place)], "rounds": rounds}
        | {"seed": int(random.integers(2**62))}
        for place in places
    ]


def draw_hard_instances(
    wanted: Sequence[tuple[Cause, int]],
    random: np.random.Generator,
    folder: Path,
    resources: Resources,
) -> tuple[list[Array], int]:
    """About so many printed instances of each cause, shuffled, and their cost in decodings."""
    if not wanted:
        return [], 0
    anchors = [cause.anchor for cause, _ in wanted]
    code, climbs = anchors[0].code, [_climbs(cause, size, random) for cause, size in wanted]
    positions = code.n0 * code.d + code.t + anchors[0].instances["syndrome_noise"]
    listed = [each | {"task": at} for at, own in enumerate(climbs) for each in own]
    lines = tilt(anchors, listed, folder, resources)
    texts = (line["instances"] for line in lines)
    printed = ("".join(next(texts) for _ in own).encode() for own in climbs)
    row = f"S{positions * _DIGITS_OF_A_POSITION}"
    sets = [random.permutation(np.frombuffer(each, row)) for each in printed]
    return sets, sum(line["decodings"] for line in lines)
