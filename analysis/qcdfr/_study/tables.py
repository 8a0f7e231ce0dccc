"""Threshold tables: trees of integer step functions, as engine/src/table.c reads them."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from enum import IntEnum
from typing import TypeAlias

LARGEST_THRESHOLD = 2**15 - 1


class Input(IntEnum):
    ITERATION = 0
    SYNDROME = 1
    INITIAL_SYNDROME = 2
    LARGEST_COUNTER = 3
    GUESS = 4
    RESIDUAL = 5
    STAGE = 6


@dataclass(frozen=True)
class Steps:
    """`outcomes[i]` holds from `starts[i]` until the next start. The first start is 0."""

    input: Input
    starts: tuple[int, ...]
    outcomes: tuple["Table", ...]


Table: TypeAlias = int | Steps


def steps(over: Input, pairs: Iterable[tuple[int, Table]]) -> Table:
    """From sorted (start, outcome) pairs. Of equal starts the last holds; the first becomes 0."""
    starts: list[int] = []
    outcomes: list[Table] = []
    for start, outcome in dict(pairs).items():
        if not outcomes or outcome != outcomes[-1]:
            starts.append(start if starts else 0)
            outcomes.append(outcome)
    return Steps(over, tuple(starts), tuple(outcomes)) if len(starts) > 1 else outcomes[0]


def monotone_steps(over: Input, function: Callable[[int], int], last: int) -> Table:
    """Tabulates a monotone function on 0..last, by bisection."""
    pairs: list[tuple[int, Table]] = [(0, function(0))]

    def search(low: int, at_low: int, high: int, at_high: int) -> None:
        if at_low == at_high:
            return
        if high == low + 1:
            pairs.append((high, at_high))
            return
        middle = (low + high) // 2
        at_middle = function(middle)
        search(low, at_low, middle, at_middle)
        search(middle, at_middle, high, at_high)

    search(0, function(0), last, function(last))
    return steps(over, pairs)


def mapped(table: Table, function: Callable[[int], Table]) -> Table:
    if not isinstance(table, Steps):
        return function(table)
    outcomes = (mapped(outcome, function) for outcome in table.outcomes)
    return steps(table.input, zip(table.starts, outcomes, strict=True))


def clamped(table: Table, minimum: int) -> Table:
    return mapped(table, lambda value: min(max(value, minimum), LARGEST_THRESHOLD))


def flattened(table: Table) -> tuple[int, ...]:
    """A node is: input, n, n starts, n outcomes. An outcome below 0 is minus another's offset."""
    nodes: list[int] = []
    offsets: dict[Steps, int] = {}

    def place(node: Steps) -> int:
        if node not in offsets:
            offsets[node] = len(nodes)
            nodes.extend([int(node.input), len(node.starts), *node.starts])
            first = len(nodes)
            nodes.extend(node.starts)
            for i, outcome in enumerate(node.outcomes):
                nodes[first + i] = -place(outcome) if isinstance(outcome, Steps) else outcome
        return offsets[node]

    place(table if isinstance(table, Steps) else Steps(Input.ITERATION, (0,), (table,)))
    return tuple(nodes)
