"""How much an estimate may spend, and when it may stop."""

import math
from dataclasses import dataclass

from qcdfr._base.errors import InputError, located
from qcdfr._base.reading import MAX_TRIALS, read_integer, read_seconds, shown
from qcdfr._stats.replicas import Mean

_DEFAULT_SECONDS = 1800
# In bits, the span of an interval that is precise enough: a share of the figure, within these ends.
_SPAN_SHARE, _NARROWEST_SPAN, _WIDEST_SPAN = 1 / 36, math.log2(1.5), 3


@dataclass(frozen=True)
class Budget:
    """Either decodings for each task, or seconds for all tasks together."""

    decodings: int | None = None
    seconds: float | None = None
    stops_when_precise: bool = False
    # The figures so far decide where the decodings go, as they do for a time.
    is_steered: bool = False

    @classmethod
    def read(cls, value: object) -> "Budget":
        if value is None:
            return cls(seconds=_DEFAULT_SECONDS, stops_when_precise=True)
        text = str(value).strip()
        with located("--budget"):
            if text.endswith("M"):
                raise InputError(f"{shown(value)} is ambiguous; write 10m for minutes, or 1e7")
            if ":" in text or text[-1:].isalpha():
                return cls(seconds=read_seconds(text))
            return cls(decodings=read_integer(value, 1, MAX_TRIALS))


def is_precise(mean: Mean, relative_error: float | None) -> bool:
    if not mean.low:
        return False
    if relative_error:
        return max(mean.high - mean.value, mean.value - mean.low) <= relative_error * mean.value
    span = min(max(-_SPAN_SHARE * math.log2(mean.value), _NARROWEST_SPAN), _WIDEST_SPAN)
    return math.log2(mean.high / mean.low) <= span
