"""The search where failures are too rare to count.

It alternates two steps. In a descent, races on hard instances lead from the leader to a challenger.
The instances hold only the causes that are known, so the challenger then gets pilots and replicas
of its own. If those confirm the gain, it leads, and the next instances are its own. The causes of
the one that lost join the next races.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import TypeAlias

import numpy as np

from qcdfr._base.arrays import Array
from qcdfr._methods.steering import Steering, cost_of_pilots, log2_aim
from qcdfr._methods.tune.hard import Cause, draw_hard_instances
from qcdfr._methods.tune.outcomes import FAILED
from qcdfr._methods.tune.scope import ROUNDS, behaviour_key
from qcdfr._methods.tune.stage import Stage
from qcdfr._methods.tune.state import Depth, Rated
from qcdfr._report.evidence import Evidence
from qcdfr._study.schema import Settings
from qcdfr._study.task import Task

# By how many bits a cause may lie below the total, and its number of instances then.
_SET_SIZES = [(8, 4096), (24, 1024), (math.inf, 256)]
_SIZE_FOR_A_LOSER, _PLAIN_TRIALS = 2048, 2048
_MOST_LOSERS, _BITS_OF_A_LOSING_CAUSE = 4, 4
_MOST_RACES = 8
# Roughly, to draw an instance and to decode it in all races of a descent.
_DECODINGS_OF_AN_INSTANCE = 200
# In bits: the gain at which a descent ends, at least and at most; and the least gain of one race.
_LEAST_REACH, _MOST_REACH, _LEAST_GAIN = 2, 24, 0.05
# Neighbouring instances of a chain are alike, so one standard error would be too little.
_STANDARD_ERRORS_TO_WIN = 1.5
# In bits, how far a prediction may pull a pilot's rough figure down, and up.
_MOST_PULL = (-2, 3)

_Candidate: TypeAlias = tuple[Settings, Task]


def _total(rates: Array) -> Array:
    return np.asarray(np.logaddexp2.reduce(rates, axis=0, initial=-np.inf))


@dataclass(frozen=True)
class _HardSet:
    cause: Cause
    instances: Array
    anchor_failed: Array
    # Only for an anchor that lost. Its set counts what a candidate adds to the leader's rate.
    leader_failed: Array | None
    leader_log2_rate: float  # of this cause

    def log2_rates(self, failures: Array, size: int) -> Array:
        anchor = self.anchor_failed[:size].sum()
        rates = self.cause.predicted(anchor, failures, size)
        if self.leader_failed is None:
            return rates
        known = self.cause.predicted(anchor, self.leader_failed[:size].sum(), size)
        # Far from its anchor the model is too high, as the leader's own rate may show.
        excess = np.maximum(known - self.leader_log2_rate, 0)
        with np.errstate(divide="ignore"):
            return np.asarray(rates - excess + np.log2(np.maximum(1 - np.exp2(known - rates), 0)))


@dataclass
class DeepSearch(Stage):
    depth: Depth
    steering: Steering

    def _meets_aim(self, log2_rate: float) -> bool:
        return bool(self.goal.target and log2_rate <= log2_aim(self.goal.target))

    # ---- Races ----

    def _causes(self, rated: Rated) -> list[Cause]:
        task = self.scope.task_for(rated.decoder)
        stored = self.steering.pilots(task, self.state.decodings) or []
        return [
            Cause(task, each.name, each.pilot.plan, rated.log2_rates[each.name])
            for each in stored
            if each.name in rated.log2_rates and each.pilot and each.pilot.plan
        ]

    def _wanted(self, leader: Rated) -> list[tuple[Rated, Cause, int]]:
        def size(cause: Cause) -> int:
            return next(n for bits, n in _SET_SIZES if leader.log2_total - cause.log2_rate <= bits)

        return [
            (leader, cause, size(cause) << self.depth.idle) for cause in self._causes(leader)
        ] + [
            (anchor, cause, _SIZE_FOR_A_LOSER)
            for anchor in self.depth.losers
            for cause in self._causes(anchor)
            if anchor.log2_total - cause.log2_rate <= _BITS_OF_A_LOSING_CAUSE
        ]

    def _hard_sets(
        self, leader: Rated, wanted: Sequence[tuple[Rated, Cause, int]], random: np.random.Generator
    ) -> list[_HardSet]:
        own = self.scope.task_for(leader.decoder)
        sizes = [(cause, size) for _, cause, size in wanted]
        drawn, cost = draw_hard_instances(sizes, random, self.folder, self.resources)
        self.state.decodings += cost
        sets = []
        for (anchor, cause, _), instances in zip(wanted, drawn, strict=True):
            tasks = [own] if anchor is leader else [cause.anchor, own]
            failed = self._decode(tasks, instances).failed
            leader_failed = None if anchor is leader else failed[:, 1]
            rate = leader.log2_rates.get(cause.tilt, leader.log2_total)
            sets.append(_HardSet(cause, instances, failed[:, 0], leader_failed, rate))
        return [each for each in sets if len(each.instances)]

    def _decode_sets(
        self, tasks: Sequence[Task], sets: Sequence[_HardSet], had: Sequence[Array], divisor: int
    ) -> list[Array]:
        """Adds to the iterations that each set had, up to that part of its instances."""
        parts = [
            each.instances[len(own) : math.ceil(len(each.instances) / divisor)]
            for each, own in zip(sets, had, strict=True)
        ]
        if not parts:
            return []
        iterations = self._decode(tasks, np.concatenate(parts)).iterations
        new = np.split(iterations, np.cumsum([len(each) for each in parts[:-1]]))
        return [np.vstack(pair) for pair in zip(had, new, strict=True)]

    def _race(
        self, candidates: Sequence[_Candidate], sets: Sequence[_HardSet], *, saves_iterations: bool
    ) -> tuple[Settings, Array] | None:
        """The candidate that clearly beats the first, if any, with its log2 rate on each set."""
        iterations = [np.zeros((0, len(candidates)), np.int32) for _ in sets]
        ranking = np.arange(1, len(candidates))
        for others, divisor in ROUNDS:
            kept = np.array([0, *ranking[:others]])
            candidates = [candidates[i] for i in kept]
            tasks = [task for _, task in candidates]
            iterations = self._decode_sets(tasks, sets, [e[:, kept] for e in iterations], divisor)
            failed = [each == FAILED for each in iterations]
            rates = _rates(sets, failed, len(tasks))
            if saves_iterations:
                gains, errors = self._saved_iterations(tasks, _total(rates), divisor)
            else:
                gains, errors = _saved_bits(sets, failed, rates)
            ranking = 1 + np.argsort(-gains[1:], kind="stable")
        winners = [int(i) for i in ranking if gains[i] > _STANDARD_ERRORS_TO_WIN * errors[i]]
        return (candidates[winners[0]][0], rates[:, winners[0]]) if winners else None

    def _saved_iterations(
        self, tasks: Sequence[Task], totals: Array, divisor: int
    ) -> tuple[Array, Array]:
        """On plain trials, with their standard errors. Missing the target saves nothing."""
        outcomes = self._decode(tasks, range(_PLAIN_TRIALS // divisor))
        iterations = np.minimum(outcomes.iterations, tasks[0].max_iterations)
        saved = iterations[:, :1] - iterations
        gains = np.where([self._meets_aim(each) for each in totals], saved.mean(axis=0), -np.inf)
        return gains, np.sqrt((saved**2).sum(axis=0)) / len(saved)

    def _lowest_cap(self, leader: Rated, sets: Sequence[_HardSet]) -> tuple[Settings, Array] | None:
        """The leader at the lowest cap that should still meet the target, if below its own."""
        task, nothing = self.scope.task_for(leader.decoder), np.zeros((0, 1), np.int32)
        iterations = self._decode_sets([task], sets, [nothing] * len(sets), 1)
        tried = [each.decoder["max_iterations"] for each in self.depth.losers]
        too_low = max((cap for cap in tried if cap < task.max_iterations), default=0)
        caps = np.arange(too_low + 1, task.max_iterations)
        rates = _rates(sets, [each > caps for each in iterations], len(caps))
        meeting = [i for i, total in enumerate(_total(rates)) if self._meets_aim(total)]
        if not meeting:
            return None
        return self.scope.at_cap(leader.decoder, int(caps[meeting[0]])), rates[:, meeting[0]]

    # ---- Steps ----

    def _best_within_reach(
        self, leader: Rated, sets: Sequence[_HardSet], random: np.random.Generator
    ) -> tuple[Settings, Array] | None:
        best, total = None, leader.log2_total
        # Their pilots and replicas are stored, so they would lose in the same way again.
        lost = {behaviour_key(self.scope.task_for(each.decoder)) for each in self.depth.losers}
        for _ in range(_MOST_RACES):
            first, *others = self.scope.candidates(best[0] if best else leader.decoder, [], random)
            candidates = [first, *(e for e in others if behaviour_key(e[1]) not in lost)]
            winner = self._race(candidates, sets, saves_iterations=self._meets_aim(total))
            best = winner or best
            if not winner or total - _total(winner[1]) > self.depth.reach:
                break
        return best

    def _descend(self, leader: Rated, left: int) -> bool:
        depth, wanted = self.depth, self._wanted(leader)
        cost = _DECODINGS_OF_AN_INSTANCE * sum(size for _, _, size in wanted)
        if depth.is_at_optimum or cost > 8 * left:
            return False
        shrinking = max(2 * cost / left, 1)
        wanted = [(anchor, cause, math.ceil(size / shrinking)) for anchor, cause, size in wanted]
        random = self._random()
        sets = self._hard_sets(leader, wanted, random)
        lowers_cap = self.goal.minimize == "cap" and self._meets_aim(leader.log2_total)
        if lowers_cap:
            best = self._lowest_cap(leader, sets)
        else:
            best = self._best_within_reach(leader, sets, random)
        if best:
            predicted = {
                each.cause.tilt: float(rate)
                for each, rate in zip(sets, best[1], strict=True)
                if each.leader_failed is None
            }
            depth.challenger, depth.idle = Rated(best[0], predicted), 0
        elif lowers_cap and (cap := leader.decoder["max_iterations"]) > 1:
            depth.leader, depth.losers = None, []
            self.state.leader = self.scope.at_cap(leader.decoder, cap - 1)
        elif shrinking == 1:
            depth.idle += 1
        return True

    def _would_lead(self, rated: Rated) -> bool:
        leader, total = self.depth.leader, rated.log2_total
        return self._meets_aim(total) or bool(leader and total < leader.log2_total)

    def _rate(self, expected: Rated, left: int) -> Rated | None:
        """A search finds the decoders on which pilots err most. So a gain must also stand a replica
        of each cause that could undo it, whose longer chains can reach other failures."""
        task = self.scope.task_for(expected.decoder)
        if (tilts := self.steering.pilots(task, left)) is None:
            return None
        rated = _rated_by_pilots(expected, tilts)
        cost = cost_of_pilots(tilts)
        if self._would_lead(rated):
            if (replicas := self.steering.checking_replicas(task, tilts)) is None:
                return None
            cost += sum(each.decodings for each in replicas.values())
            rated = rated.raised_to({name: each.dfr for name, each in replicas.items()})
        self.state.decodings += cost
        return rated

    def _lead(self, rated: Rated) -> None:
        self.depth.leader, self.state.leader = rated, rated.decoder
        self.depth.has_started = True
        if self._meets_aim(rated.log2_total):
            self.state.shown_to_meet = rated.decoder

    def _judge(self, challenger: Rated, leader: Rated) -> None:
        """The loser's causes join the next races, so that the search does not walk back to them."""
        depth, loser = self.depth, challenger
        if self._would_lead(challenger):
            loser = leader
            self._lead(challenger)
            depth.reach = min(1.5 * depth.reach, _MOST_REACH)
        else:
            depth.reach = max(depth.reach / 2, _LEAST_REACH)
        depth.losers, depth.challenger = [*depth.losers, loser][-_MOST_LOSERS:], None

    def step(self, left: int) -> bool:
        """Takes one step, or returns False if the decodings that are `left` do not suffice."""
        leader, challenger = self.depth.leader, self.depth.challenger
        if left <= 0:
            return False
        if not leader:
            if rated := self._rate(Rated(self.state.leader, {}), left):
                self._lead(rated)
            return rated is not None
        if not challenger:
            return self._descend(leader, left)
        if rated := self._rate(challenger, left):
            self._judge(rated, leader)
        return rated is not None


def _rated_by_pilots(expected: Rated, tilts: Sequence[Evidence]) -> Rated:
    """They are rough, so what the races predicted counts a little too."""
    rates = {each.name: math.log2(each.pilot_rate) for each in tilts if each.pilot_rate}
    for name in rates.keys() & expected.log2_rates.keys():
        rates[name] += float(np.clip((expected.log2_rates[name] - rates[name]) / 2, *_MOST_PULL))
    return replace(expected, log2_rates=rates)


def _rates(sets: Sequence[_HardSet], failed: Sequence[Array], decoders: int) -> Array:
    """A row for each set, and a column for each decoder."""
    rows = [
        each.log2_rates(own.sum(axis=0), len(own)) for each, own in zip(sets, failed, strict=True)
    ]
    return np.reshape(rows, (len(sets), decoders))


def _saved_bits(
    sets: Sequence[_HardSet], failed: Sequence[Array], rates: Array
) -> tuple[Array, Array]:
    """Against the first decoder, with the standard errors of these paired differences."""
    if not sets:
        return np.zeros(rates.shape[1]), np.zeros(rates.shape[1])
    totals, variances = _total(rates), np.zeros(rates.shape[1])
    for number, (each, own) in enumerate(zip(sets, failed, strict=True)):
        with_one_more = rates.copy()
        with_one_more[number] = each.log2_rates(np.minimum(own.sum(axis=0) + 1, len(own)), len(own))
        weights = _total(with_one_more) - totals
        variances += weights * weights[0] * (own != own[:, :1]).sum(axis=0)
    return totals[0] - totals - _LEAST_GAIN, np.sqrt(variances)
