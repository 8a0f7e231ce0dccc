"""Spends a budget on a local search, which counts failures for as long as it sees enough.

A step is a function of the state and the budget that is left, so a budget in decodings gives the
same winner on any machine, however often the search is interrupted.
"""

import math
import time
from pathlib import Path

from qcdfr._methods.steering import Steering
from qcdfr._methods.tune.budget import Budget, SearchProgress
from qcdfr._methods.tune.counting import CountingSearch
from qcdfr._methods.tune.deep import DeepSearch
from qcdfr._methods.tune.goals import Goal
from qcdfr._methods.tune.scope import Scope
from qcdfr._methods.tune.state import State, saved_state
from qcdfr._runs.resources import Resources
from qcdfr._runs.signals import handling_stop_signals

# Raise it when a saved search can no longer be continued.
_SEARCH_VERSION = 1


def _first_state(scope: Scope, goal: Goal, folder: Path) -> State:
    varied = [[*each.place, each.low, each.high] for each in scope.ranges]
    question = {"version of qcdfr": _SEARCH_VERSION, "study or seed": scope.start.id}
    question |= {"rule": scope.rule, "--vary": varied or None}
    question |= {"objective": goal.minimize, "target": goal.target}
    leader, *rivals = scope.starting_points(scope.start.decoder)
    return saved_state(folder, question) or State(question, leader, rivals)


def search(
    scope: Scope, goal: Goal, budget: Budget, *, folder: Path, resources: Resources, quiet: bool
) -> State:
    """Spends what is left of the budget, saving the state in the folder after each step."""
    state = _first_state(scope, goal, folder)
    origin = time.monotonic() - state.seconds
    deadline = origin + budget.amount if budget.is_time else math.inf
    steering = Steering(folder, resources, deadline=deadline)
    signals: list[int] = []

    def stop(number: int, frame: object) -> None:
        # Python drops an exception that is raised in a fork hook, so the signal is noted too.
        signals.append(number)
        raise KeyboardInterrupt

    def step(left: int) -> bool:
        if state.depth:
            deep = DeepSearch(scope, goal, state, folder, resources, state.depth, steering)
            return deep.step(left)
        return CountingSearch(scope, goal, state, folder, resources).step(left)

    with handling_stop_signals(stop), SearchProgress(budget, quiet=quiet) as progress:
        while not signals and step(budget.decodings_left(state)):
            state.steps += 1
            state.seconds = time.monotonic() - origin
            state.save(folder)
            progress.update(state)
    if signals:
        raise KeyboardInterrupt
    state.seconds = time.monotonic() - origin if state.depth else state.seconds
    return state
