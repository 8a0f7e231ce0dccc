"""How fast tasks go and when they will end, from the notes of their runs."""

import heapq
from collections import defaultdict
from collections.abc import Sequence
from typing import TypeAlias

from qcdfr._store.notes import Note, TaskNote

# What each note says of one task.
Noted: TypeAlias = Sequence[tuple[Note, TaskNote]]
# As in drivers/schedule/queue.h.
_ACTIVE_TASKS = 16


def notes_by_task(notes: Sequence[Note]) -> dict[str, list[tuple[Note, TaskNote]]]:
    by_task = defaultdict(list)
    for note in notes:
        for task in note.tasks:
            by_task[task.id].append((note, task))
    return by_task


def per_second(noted: Noted) -> float | None:
    """The trials or decodings of the jobs that are working on the task."""
    rates = (
        task.computed / note.seconds
        for note, task in noted
        if note.is_running and note.seconds and task.left != 0
    )
    return sum(rates) or None


def seconds_per_trial(noted: Noted) -> float | None:
    """On one thread."""
    computed = sum(task.computed for _, task in noted)
    return sum(task.seconds_worked for _, task in noted) / computed if computed else None


def noted_seconds_left(noted: Noted) -> float | None:
    """What the running jobs themselves expect, as those of an estimate do."""
    times = (note.seconds_left for note, _ in noted if note.is_running)
    return max((seconds for seconds in times if seconds is not None), default=None)


def ending_times(work: Sequence[float]) -> list[float]:
    """When each task ends on one thread. A few take equal turns, and the next joins as one ends."""
    ends, now, given_to_each = [0.0] * len(work), 0.0, 0.0
    waiting = [index for index in reversed(range(len(work))) if work[index]]
    active: list[tuple[float, int]] = []
    while waiting or active:
        while waiting and len(active) < _ACTIVE_TASKS:
            index = waiting.pop()
            heapq.heappush(active, (given_to_each + work[index], index))
        now += (active[0][0] - given_to_each) * len(active)
        given_to_each, index = heapq.heappop(active)
        ends[index] = now
    return ends
