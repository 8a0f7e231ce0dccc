"""What a search may change, and so which candidates it tries."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass

import numpy as np

from qcdfr._base.errors import InputError
from qcdfr._methods.steering import steering_task
from qcdfr._methods.tune.candidates import rule_to_tune, starting_points, task_for, with_cap
from qcdfr._methods.tune.moves import Move, neighbours
from qcdfr._methods.tune.ranges import Range, inside_ranges, joint_moves, range_moves, read_ranges
from qcdfr._study.schema import Settings
from qcdfr._study.task import Task

# For each round of a race: how many other candidates are left, and the divisor of its trials.
ROUNDS = [(96, 16), (24, 4), (6, 1)]


def _with_full_lists(decoder: Settings, start: Task) -> Settings:
    """An entry for each of the start's iterations, so that a range keeps its places at any cap."""
    if "threshold" not in decoder:
        return decoder
    return decoder | {"threshold": with_cap(decoder, start.max_iterations)["threshold"]}


@dataclass(frozen=True)
class Scope:
    start: Task
    rule: str | None
    ranges: Sequence[Range] = ()  # that the user gave
    moves_rule: bool = True  # otherwise nothing moves but those ranges

    @classmethod
    def read(cls, start: Task, rule: object, vary: object) -> "Scope":
        if vary and rule is None:
            ranges = read_ranges(vary, start, _with_full_lists(start.decoder, start))
            return cls(start, None, ranges, moves_rule=False)
        name = rule_to_tune(start.decoder, rule)
        own = starting_points(start, name)[0]
        # The rule's own moves look after its numbers, whose places change with the cap.
        ranges = read_ranges(vary, start, own)
        if any(each.place[0] == "threshold" for each in ranges):
            raise InputError("--vary: --rule already moves the numbers of the threshold")
        return cls(start, name, ranges)

    def task_for(self, candidate: Settings) -> Task:
        return task_for(candidate, steering_task(self.start))

    def at_cap(self, decoder: Settings, cap: int) -> Settings:
        return with_cap(decoder, cap) if self.moves_rule else decoder | {"max_iterations": cap}

    def starting_points(self, decoder: Settings) -> list[Settings]:
        found = [_with_full_lists(decoder, self.start)]
        if self.moves_rule:
            found = starting_points(self.task_for(decoder), self.rule)
        return [inside_ranges(each, self.ranges) for each in found]

    def _moves(self, leader: Settings) -> list[Move]:
        of_rule = neighbours(leader, self.start.code) if self.moves_rule else ()
        return [
            *((is_basic, inside_ranges(moved, self.ranges)) for is_basic, moved in of_rule),
            *range_moves(leader, self.ranges),
            *joint_moves(leader, self.ranges),
        ]

    def candidates(
        self, leader: Settings, rivals: Sequence[Settings], random: np.random.Generator
    ) -> list[tuple[Settings, Task]]:
        """The leader, its rivals, the basic moves, and other moves at random; no two alike."""
        moves = self._moves(leader)
        shuffled = [moves[i] for i in random.permutation(len(moves))]
        shuffled.sort(key=lambda move: not move[0])
        candidates: dict[str, tuple[Settings, Task]] = {}
        for candidate in [leader, *rivals, *(move for _, move in shuffled)]:
            with suppress(InputError):
                task = self.task_for(candidate)
                candidates.setdefault(behaviour_key(task), (candidate, task))
            if len(candidates) > ROUNDS[0][0]:
                break
        return list(candidates.values())


def behaviour_key(task: Task) -> str:
    """Equal for decoders that differ only in how their settings are written."""
    return repr([task.engine_decoder, task.decoder.get("settings")])
