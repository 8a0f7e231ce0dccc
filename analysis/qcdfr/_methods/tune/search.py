"""A local search for a better decoder. The leader is the best candidate so far.

The search alternates two steps. Screening decodes new trials with the leader, and keeps the hard
ones in a pool. A race decodes trials of the pool with the leader and its neighbours, and drops the
worst candidates after each round. The last step is a run-off: the leader and the decoder that
screened last both decode new trials, and the one that fails less often wins.

A step is a function of the state and the budget that is left, so a budget in trials gives the same
winner on any machine, however often the search is interrupted.
"""

import hashlib
import math
import time
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from qcdfr._base.arrays import Array
from qcdfr._base.errors import InputError
from qcdfr._methods.tune.budget import Budget, SearchProgress
from qcdfr._methods.tune.candidates import starting_points, task_for, with_cap
from qcdfr._methods.tune.goals import Goal, Loss, failures_by_cap, loss_for
from qcdfr._methods.tune.moves import neighbours
from qcdfr._methods.tune.outcomes import Outcomes, decode_all
from qcdfr._methods.tune.pool import LARGEST_SAMPLE, Pool
from qcdfr._methods.tune.state import State, saved_state
from qcdfr._runs.resources import Resources
from qcdfr._runs.signals import handling_stop_signals
from qcdfr._study.schema import Settings
from qcdfr._study.study import reread_task
from qcdfr._study.task import Task

# Raise it when a saved search can no longer be continued.
_SEARCH_VERSION = 1
_FIRST_BATCH, _LARGEST_BATCH = 2**12, 2**20
_GROWTH_OF_SCREENING = 0.5
# After this many new leaders, more trials are screened, because the pool suits earlier leaders.
_MOST_WINS_IN_A_ROW = 6
_MOST_RIVALS = 20
# For each round of a race: how many other candidates are left, and the divisor of its trials.
_ROUNDS = [(96, 16), (24, 4), (6, 1)]
_RACES_KEPT_FOR_THE_END = 3
# The run-off's share of the budget. It is held if the screened trials outnumber those in a race by
# this ratio.
_SHARE_FOR_RUN_OFF, _SPARSE_POOL_RATIO = 0.2, 16
# If fewer than 3 failures are seen in an eighth of the budget, the search raises t by 2.5 %.
_TOO_FEW_FAILURES, _SHARE_TO_SEE_THEM, _RISE_OF_T = 3, 1 / 8, 0.025


def search_seed(seed: int) -> int:
    """Keeps the search off the study's own trials, which measure the winner."""
    return int.from_bytes(hashlib.sha256(f"qcdfr tune {seed}".encode()).digest()[:8]) >> 1


def _sample_size(state: State) -> int:
    """Rare failures need many screened trials for each one raced; common ones need few."""
    screened = state.pool.screened
    size = max(1024, 6 * math.sqrt(screened), min(20 * state.failures, screened / 40))
    return int(min(size, screened, LARGEST_SAMPLE))


def _most_decodings_in_a_race(size: int) -> int:
    sizes = [0, *(math.ceil(size / divisor) for _, divisor in _ROUNDS)]
    return size + sum((n + 1) * (sizes[i + 1] - sizes[i]) for i, (n, _) in enumerate(_ROUNDS))


@dataclass
class _Search:
    start: Task
    goal: Goal
    state: State
    folder: Path
    resources: Resources

    @property
    def search_task(self) -> Task:
        """The study's task, with the seed, the t and the instances that the search uses."""
        code = replace(self.start.code, t=self.start.code.t + self.state.extra_errors)
        # A new key for each trial has the same mean DFR as shared keys, with less variance.
        instances = self.start.instances | {"trials_per_key": 1}
        return Task(search_seed(self.start.seed), code, instances, self.start.decoder)

    def _decode(self, tasks: Sequence[Task], trials: range | Array) -> Outcomes:
        self.state.decodings += len(tasks) * len(trials)
        return decode_all(tasks, trials, self.folder, self.resources)

    def _random(self) -> np.random.Generator:
        return np.random.default_rng([self.search_task.seed, self.state.steps])

    def _screen(self, count: int) -> None:
        state, first = self.state, self.state.pool.screened
        outcomes = self._decode(
            [task_for(state.leader, self.search_task)], range(first, first + count)
        )
        state.pool = state.pool.extended(outcomes, self._random())
        state.failures += int(outcomes.failed.sum())
        state.last_screener, state.run_off_trials, state.run_off_margin = state.leader, 0, 0

    def _run_off(self, count: int) -> None:
        """A sparse pool favours a new leader, because it seldom holds trials that only it fails."""
        state = self.state
        assert state.last_screener
        tasks = [task_for(each, self.search_task) for each in (state.last_screener, state.leader)]
        first = state.pool.screened + state.run_off_trials
        old, new = self._decode(tasks, range(first, first + count)).failed.sum(axis=0)
        state.run_off_trials += count
        state.run_off_margin += int(old - new)

    def _candidates(self) -> list[tuple[Settings, Task]]:
        """The leader, its rivals, the basic moves, and other moves at random; no two alike."""
        state, random = self.state, self._random()
        moves = list(neighbours(state.leader, self.search_task.code))
        shuffled = [moves[i] for i in random.permutation(len(moves))]
        shuffled.sort(key=lambda move: not move[0])
        candidates: dict[str, tuple[Settings, Task]] = {}
        for candidate in [state.leader, *state.rivals, *(move for _, move in shuffled)]:
            with suppress(InputError):
                task = task_for(candidate, self.search_task)
                candidates.setdefault(repr(task.engine_decoder), (candidate, task))
            if len(candidates) > _ROUNDS[0][0]:
                break
        return list(candidates.values())

    def _best_candidate(self, size: int, loss: Loss) -> tuple[Settings, float] | None:
        """The candidate that clearly beats the leader, if any, with its estimated failures."""
        pool, candidates = self.state.pool, self._candidates()
        outcomes = Outcomes(*np.zeros((2, 0, len(candidates)), np.int32))
        ranking = np.arange(1, len(candidates))
        for others, divisor in _ROUNDS:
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
        state.shown_to_meet = with_cap(state.leader, smallest_met)
        cap = max(smallest_met - 1, 1)
        state.leader = with_cap(state.leader, cap)
        starts = starting_points(task_for(state.leader, self.search_task), state.question["rule"])
        state.rivals = starts[-_MOST_RIVALS:]

    def _race(self, size: int) -> bool:
        """Runs one race, and returns whether it gave a new leader."""
        state, pool = self.state, self.state.pool
        leader = task_for(state.leader, self.search_task)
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

    def _failures_are_too_rare(self, left: int) -> bool:
        state = self.state
        waited = state.decodings - state.decodings_before_pool
        return (
            self.goal.minimize == "dfr"
            and state.failures < _TOO_FEW_FAILURES
            and waited >= _SHARE_TO_SEE_THEM * (state.decodings + left)
            and left >= state.decodings
        )

    def _add_errors(self) -> None:
        """Starts a new pool with a larger t, if the instance family allows one."""
        state, code = self.state, self.search_task.code
        # Some families need an even t, and some a multiple of n0.
        unit = math.lcm(2, code.n0) if self.start.instances["errors"]["family"] != "uniform" else 1
        rise = unit * math.ceil(_RISE_OF_T * code.t / unit)
        with suppress(InputError):
            reread_task(replace(self.search_task, code=replace(code, t=code.t + rise)))
            state.extra_errors += rise
            state.screen_until = state.pool.screened // 2
            state.pool, state.failures, state.decodings_before_pool = Pool(), 0, state.decodings
            state.rivals = starting_points(self.start, state.question["rule"])

    def step(self, left: int) -> bool:
        """Takes one step, or returns False if the decodings that are `left` do not suffice."""
        state, size = self.state, _sample_size(self.state)
        race_cost = _most_decodings_in_a_race(size)
        screened = state.pool.screened
        has_run_off = self.goal.minimize == "dfr" and screened > _SPARSE_POOL_RATIO * size
        usable = left - (int(_SHARE_FOR_RUN_OFF * (state.decodings + left)) if has_run_off else 0)
        spare = usable - _RACES_KEPT_FOR_THE_END * race_cost
        count = min(state.screen_until - screened, spare, _LARGEST_BATCH)
        # A small batch cannot tell which of its trials are rare ones.
        if count >= (_FIRST_BATCH // 2 if screened else 1):
            self._screen(count)
        elif screened and race_cost <= usable:
            has_new_leader = self._race(size)
            state.wins_in_a_row += 1
            if not has_new_leader or state.wins_in_a_row == _MOST_WINS_IN_A_ROW:
                state.wins_in_a_row = 0
                state.screen_until = screened + int(_GROWTH_OF_SCREENING * screened)
                if self._failures_are_too_rare(left):
                    self._add_errors()
        elif has_run_off and state.leader != state.last_screener and left >= _FIRST_BATCH:
            self._run_off(min(left // 2, _LARGEST_BATCH))
        else:
            return False
        state.steps += 1
        return True


def search(
    start: Task,
    rule: str | None,
    goal: Goal,
    budget: Budget,
    *,
    folder: Path,
    resources: Resources,
    quiet: bool,
) -> State:
    """Spends what is left of the budget, saving the state in the folder after each step."""
    question = {"version of qcdfr": _SEARCH_VERSION, "study or seed": start.id, "rule": rule}
    question |= {"objective": goal.minimize, "target": goal.target}
    leader, *rivals = starting_points(start, rule)
    fresh = State(question, leader, rivals, screen_until=_FIRST_BATCH)
    state = saved_state(folder, question) or fresh
    running = _Search(start, goal, state, folder, resources)
    signals: list[int] = []

    def stop(number: int, frame: object) -> None:
        # Python drops an exception that is raised in a fork hook, so the signal is noted too.
        signals.append(number)
        raise KeyboardInterrupt

    with handling_stop_signals(stop), SearchProgress(budget, quiet=quiet) as progress:
        origin = time.monotonic() - state.seconds
        while not signals and running.step(budget.decodings_left(state)):
            state.seconds = time.monotonic() - origin
            state.save(folder)
            progress.update(state)
    if signals:
        raise KeyboardInterrupt
    return state
