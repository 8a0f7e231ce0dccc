"""The search where failures can be counted. The leader is the best candidate so far.

The search alternates two steps. Screening decodes new trials with the leader, and keeps the hard
ones in a pool. A race decodes trials of the pool with the leader and its neighbours, and drops the
worst candidates after each round. The last step is a run-off: the leader and the decoder that
screened last both decode new trials, and the one that fails less often wins.
"""

import math

import numpy as np

from qcdfr._methods.rare.estimate import is_estimable
from qcdfr._methods.tune.goals import Loss, failures_by_cap, loss_for
from qcdfr._methods.tune.outcomes import Outcomes
from qcdfr._methods.tune.pool import LARGEST_SAMPLE, Pool
from qcdfr._methods.tune.scope import ROUNDS
from qcdfr._methods.tune.stage import Stage
from qcdfr._methods.tune.state import FIRST_BATCH, Depth, State
from qcdfr._study.schema import Settings

_LARGEST_BATCH = 2**20
_GROWTH_OF_SCREENING = 0.5
# After this many new leaders, more trials are screened, because the pool suits earlier leaders.
_MOST_WINS_IN_A_ROW = 6
_MOST_RIVALS = 20
_RACES_KEPT_FOR_THE_END = 3
# The run-off's share of the budget. It is held if the screened trials outnumber those in a race by
# this ratio.
_SHARE_FOR_RUN_OFF, _SPARSE_POOL_RATIO = 0.2, 16
# With fewer failures than this in such a share of the budget, hard instances take over.
_TOO_FEW_FAILURES, _SHARE_TO_SEE_THEM = 3, 1 / 16
# A target can be counted if the budget pays for this many failures at that rate.
_FAILURES_TO_COUNT_A_TARGET = 32


def _sample_size(state: State) -> int:
    """Rare failures need many screened trials for each one raced; common ones need few."""
    screened = state.pool.screened
    size = max(1024, 6 * math.sqrt(screened), min(20 * state.failures, screened / 40))
    return int(min(size, screened, LARGEST_SAMPLE))


def _most_decodings_in_a_race(size: int) -> int:
    sizes = [0, *(math.ceil(size / divisor) for _, divisor in ROUNDS)]
    return size + sum((n + 1) * (sizes[i + 1] - sizes[i]) for i, (n, _) in enumerate(ROUNDS))


class CountingSearch(Stage):
    def _screen(self, count: int) -> None:
        state, first = self.state, self.state.pool.screened
        outcomes = self._decode([self.scope.task_for(state.leader)], range(first, first + count))
        state.pool = state.pool.extended(outcomes, self._random())
        state.failures += int(outcomes.failed.sum())
        state.last_screener, state.run_off_trials, state.run_off_margin = state.leader, 0, 0

    def _run_off(self, count: int) -> None:
        """A sparse pool favours a new leader, because it seldom holds trials that only it fails."""
        state = self.state
        assert state.last_screener
        tasks = [self.scope.task_for(each) for each in (state.last_screener, state.leader)]
        first = state.pool.screened + state.run_off_trials
        old, new = self._decode(tasks, range(first, first + count)).failed.sum(axis=0)
        state.run_off_trials += count
        state.run_off_margin += int(old - new)

    def _best_candidate(self, size: int, loss: Loss) -> tuple[Settings, float] | None:
        """The candidate that clearly beats the leader, if any, with its estimated failures."""
        pool = self.state.pool
        candidates = self.scope.candidates(self.state.leader, self.state.rivals, self._random())
        outcomes = Outcomes(*np.zeros((2, 0, len(candidates)), np.int32))
        ranking = np.arange(1, len(candidates))
        for others, divisor in ROUNDS:
            kept = np.array([0, *ranking[:others]])
            candidates, end = [candidates[i] for i in kept], math.ceil(size / divisor)
            trials = pool.trials[len(outcomes.effort) : end]
            outcomes = outcomes.of(kept).followed_by(
                self._decode([t for _, t in candidates], trials)
            )
            weights = pool.weights(end)
            losses = loss(outcomes, weights) * weights[:, None]
            gains = losses[:, :1] - losses
            ranking = 1 + np.argsort(-gains.sum(axis=0)[1:], kind="stable")
        # Ahead by more than a standard error.
        for index in ranking:
            if gains[:, index].sum() > math.sqrt((gains[:, index] ** 2).sum()):
                return candidates[index][0], float(weights[outcomes.failed[:, index]].sum())
        return None

    def _lower_cap(self, smallest_met: int) -> None:
        state = self.state
        state.shown_to_meet = self.scope.at_cap(state.leader, smallest_met)
        cap = max(smallest_met - 1, 1)
        state.leader = self.scope.at_cap(state.leader, cap)
        state.rivals = self.scope.starting_points(state.leader)[-_MOST_RIVALS:]

    def _race(self, size: int) -> bool:
        """Runs one race, and returns whether it gave a new leader."""
        state, pool = self.state, self.state.pool
        leader = self.scope.task_for(state.leader)
        own = self._decode([leader], pool.trials[:size])
        by_cap = failures_by_cap(own, pool.weights(size), leader.max_iterations)
        meeting = np.flatnonzero(by_cap[1:] <= self.goal.allowed_failures(pool.screened)) + 1
        if self.goal.minimize == "cap" and len(meeting):
            self._lower_cap(int(meeting[0]))
            by_cap = by_cap[: state.leader["max_iterations"] + 1]
        state.failures = float(by_cap[-1])
        best = self._best_candidate(size, loss_for(self.goal, by_cap, pool.screened))
        if best:
            state.rivals = [*state.rivals, state.leader][-_MOST_RIVALS:]
            state.leader, state.failures = best
            state.run_off_trials = state.run_off_margin = 0
        return best is not None

    def _lacks_failures(self, budget: int) -> bool:
        """Whether too few are seen for the goal, on a task where hard instances could help."""
        can_count_target = (self.goal.target or 0) * budget >= _FAILURES_TO_COUNT_A_TARGET
        is_rare = self.state.failures < _TOO_FEW_FAILURES and not can_count_target
        return is_rare and is_estimable(self.scope.start)

    def _go_deep(self) -> None:
        state = self.state
        state.leader, state.depth, state.pool = state.winner, Depth(), Pool()
        state.rivals, state.shown_to_meet, state.last_screener = [], None, None

    def step(self, left: int) -> bool:
        """Takes one step, or returns False if the decodings that are `left` do not suffice."""
        state, size = self.state, _sample_size(self.state)
        race_cost = _most_decodings_in_a_race(size)
        screened, budget = state.pool.screened, state.decodings + left
        has_run_off = self.goal.minimize == "dfr" and screened > _SPARSE_POOL_RATIO * size
        usable = left - (int(_SHARE_FOR_RUN_OFF * budget) if has_run_off else 0)
        spare = usable - _RACES_KEPT_FOR_THE_END * race_cost
        count = min(state.screen_until - screened, spare, _LARGEST_BATCH)
        is_blind = screened > 0 and self._lacks_failures(budget)
        if is_blind and screened >= _SHARE_TO_SEE_THEM * budget and state.decodings <= left:
            self._go_deep()
        elif is_blind and state.decodings == screened and left > screened:
            # No race has been held, and one without failures would be won by chance.
            self._screen(min(screened, _LARGEST_BATCH))
        # A small batch cannot tell which of its trials are rare ones.
        elif count >= (FIRST_BATCH // 2 if screened else 1):
            self._screen(count)
        elif screened and race_cost <= usable:
            has_new_leader = self._race(size)
            state.wins_in_a_row += 1
            if not has_new_leader or state.wins_in_a_row == _MOST_WINS_IN_A_ROW:
                state.wins_in_a_row = 0
                state.screen_until = screened + int(_GROWTH_OF_SCREENING * screened)
        elif has_run_off and state.leader != state.last_screener and left >= FIRST_BATCH:
            self._run_off(min(left // 2, _LARGEST_BATCH))
        else:
            return False
        return True
