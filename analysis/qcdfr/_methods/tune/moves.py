"""The neighbours of a candidate. Some may be out of range; `task_for` refuses those."""

import itertools
from collections.abc import Iterator
from typing import Any, TypeAlias

from qcdfr._methods.tune.candidates import analytic_line, expected_syndrome_weight
from qcdfr._methods.tune.ranges import declared_ranges, range_moves
from qcdfr._study.kinds import DECODER
from qcdfr._study.lifetimes import TTL
from qcdfr._study.rules import THRESHOLD
from qcdfr._study.schema import Settings
from qcdfr._theory.code import Code

# Whether the move is a basic one, which every race tries, and where it leads.
Move: TypeAlias = tuple[bool, Any]

_SIGNS = (1, -1)


def _blocks(length: int) -> Iterator[range]:
    return itertools.starmap(range, itertools.combinations(range(length + 1), 2))


def _with_entry_dropped_or_repeated(entries: list[Any]) -> Iterator[Move]:
    """Skips an entry, or holds it for one more iteration."""
    for i in range(len(entries) - 1):
        yield False, entries[:i] + entries[i + 1 :] + entries[-1:]
        yield False, entries[: i + 1] + entries[i:-1]


def _schedule_moves(values: list[int], code: Code) -> Iterator[Move]:
    def changed(by: dict[int, int]) -> list[int]:
        return [min(max(v + by.get(i, 0), 1), code.d + 1) for i, v in enumerate(values)]

    for sign in _SIGNS:
        for block in _blocks(len(values)):
            yield len(block) == 1, changed(dict.fromkeys(block, sign))
        for i in range(len(values)):
            yield False, changed({i: 2 * sign})
            yield False, changed({i: sign, i + 1: -sign})
            yield False, changed({i: sign, i + 2: -sign})
    yield from _with_entry_dropped_or_repeated(values)


def _line_steps(code: Code) -> Iterator[tuple[bool, tuple[float, float]]]:
    """Changes of intercept and slope: shifts, and tilts about weights that decoding passes."""
    start = expected_syndrome_weight(code)
    for sign, size in itertools.product(_SIGNS, (0.25, 0.5, 1, 2)):
        yield size in (0.5, 1), (sign * size, 0)
        for pivot in (start, 0.75 * start):
            slope = 4 * sign * size / start
            yield False, (-slope * pivot, slope)


def _stepped(line: list[float], step: tuple[float, float]) -> list[float]:
    return [round(line[0] + step[0], 4), round(line[1] + step[1], 9)]


def _lines_moves(lines: list[list[float]], code: Code) -> Iterator[Move]:
    for (basic, step), block in itertools.product(_line_steps(code), _blocks(len(lines))):
        if len(block) == 1 or block.stop == len(lines) or not step[1]:
            moved = [_stepped(each, step) if i in block else each for i, each in enumerate(lines)]
            yield basic and len(block) == 1, moved
    yield from _with_entry_dropped_or_repeated(lines)


def _offset_moves(offsets: list[float]) -> Iterator[Move]:
    for sign, size, block in itertools.product(_SIGNS, (0.25, 0.5, 1), _blocks(len(offsets))):
        if len(block) <= 2 or block.stop == len(offsets):
            moved = [each + sign * size * (i in block) for i, each in enumerate(offsets)]
            yield size > 0.25 if len(block) == 1 else size == 1 and len(block) > 2, moved
    for step, i in itertools.product((0.5, -0.5), range(len(offsets) - 1)):
        yield False, [*offsets[:i], offsets[i] + step, offsets[i + 1] - step, *offsets[i + 2 :]]
    # Errors in a row lower each other's counters in steps of 2, so a smaller move may do nothing.
    for step, first in itertools.product((-2, 2), range(1, len(offsets))):
        yield True, offsets[:first] + [each + step for each in offsets[first:]]


def _bike_flip_moves(threshold: Settings, code: Code) -> Iterator[Move]:
    """Those of the offsets, and of the line in S with the least thresholds kept where they are."""
    offsets = threshold["offsets"]
    for basic, moved in _offset_moves(offsets):
        yield basic, threshold | {"offsets": moved}
    for rise in (0.5, -0.5, 1, -1, 2, -2):
        kept = [round(each - rise * max(1 - i / 3, 0), 4) for i, each in enumerate(offsets)]
        yield True, threshold | {"intercept": threshold["intercept"] + rise, "offsets": kept}


def _threshold_moves(threshold: Settings, code: Code) -> Iterator[Move]:
    yield from range_moves(threshold, declared_ranges(THRESHOLD, threshold, code))
    if "values" in threshold:
        for basic, values in _schedule_moves(threshold["values"], code):
            yield basic, threshold | {"values": values}
    if "lines" in threshold:
        for basic, lines in _lines_moves(threshold["lines"], code):
            yield basic, threshold | {"lines": lines}
    if "offsets" in threshold:
        threshold = dict(zip(["intercept", "slope"], analytic_line(code), strict=True)) | threshold
        yield from _bike_flip_moves(threshold, code)
    if "slope" in threshold:
        for basic, step in _line_steps(code):
            intercept, slope = _stepped([threshold["intercept"], threshold["slope"]], step)
            yield basic, threshold | {"intercept": intercept, "slope": slope}


def _ttl_moves(ttl: Settings, code: Code) -> Iterator[Move]:
    yield from range_moves(ttl, declared_ranges(TTL, ttl, code))
    if ttl["rule"] == "affine":
        for rise, tilt in itertools.product((0, 0.2, -0.2, 0.5, -0.5), (0, 0.05, -0.05, 0.2, -0.2)):
            intercept, slope = _stepped([ttl["intercept"], ttl["slope"]], (rise, tilt))
            yield not (rise and tilt), ttl | {"intercept": intercept, "slope": slope}
        return
    for block, factor in itertools.product(_blocks(len(ttl["alphas"])), (2, 1 / 2, 8, 1 / 8)):
        alphas = [a * factor if i in block else a for i, a in enumerate(ttl["alphas"])]
        yield len(block) == 1 and factor in (2, 1 / 2), ttl | {"alphas": alphas}


def neighbours(decoder: Settings, code: Code) -> Iterator[Move]:
    yield from range_moves(decoder, declared_ranges(DECODER, decoder, code))
    if "ttl" in decoder:
        for basic, ttl in _ttl_moves(decoder["ttl"], code):
            yield basic, decoder | {"ttl": ttl}
    if decoder.get("ttl", {}).get("rule") != "alpha":
        for basic, threshold in _threshold_moves(decoder["threshold"], code):
            yield basic, decoder | {"threshold": threshold}
