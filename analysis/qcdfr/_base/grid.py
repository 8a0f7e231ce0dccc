"""The grid of trial indices (drivers/store/coverage.c has its twin), and sets of trials."""

from collections.abc import Iterable
from typing import TypeAlias

# Trials first, ..., end - 1.
Span: TypeAlias = tuple[int, int]

_SMALLEST_CELL_TRIALS = 256
_CELLS_PER_DOUBLING = 64


def cell_end(trial: int, trials_per_key: int) -> int:
    key = trial // trials_per_key
    most_keys = max(_SMALLEST_CELL_TRIALS // trials_per_key, key // _CELLS_PER_DOUBLING, 1)
    keys = 1 << (most_keys.bit_length() - 1)
    return (key // keys + 1) * keys * trials_per_key


def share_of_trials(trials: int, trials_per_key: int, shard: tuple[int, int]) -> list[Span]:
    """The part of the trials 0 to `trials` - 1 that shard I of N owns."""
    index, count = shard
    if count == 1:
        return [(0, trials)] if trials else []
    spans, first = [], 0
    while first < trials:
        end = cell_end(first, trials_per_key)
        keys, part = (end - first) // trials_per_key, (index + first // (end - first)) % count
        low, high = (first + keys * each // count * trials_per_key for each in (part, part + 1))
        if low < min(high, trials):
            spans.append((low, min(high, trials)))
        first = end
    return spans


def checkpoints(trials: int, trials_per_key: int) -> list[int]:
    """The ends of all cells, and last `trials` itself."""
    ends = [0]
    while ends[-1] < trials:
        ends.append(min(cell_end(ends[-1], trials_per_key), trials))
    return ends[1:]


def union(spans: Iterable[Span]) -> list[Span]:
    joined: list[Span] = []
    for first, end in sorted(spans):
        if joined and first <= joined[-1][1]:
            joined[-1] = (joined[-1][0], max(joined[-1][1], end))
        else:
            joined.append((first, end))
    return joined


def size(spans: Iterable[Span]) -> int:
    """The number of trials in any of the spans."""
    return sum(end - first for first, end in union(spans))


def difference(spans: list[Span], removed: list[Span]) -> list[Span]:
    """Both must be unions, and `removed` must lie within `spans`."""
    edges = sorted(edge for span in spans + removed for edge in span)
    return [(first, end) for first, end in zip(edges[::2], edges[1::2], strict=True) if first < end]
