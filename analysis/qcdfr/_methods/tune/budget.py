"""A search's budget, and the display of how much of it is spent."""

import re
from dataclasses import dataclass

from qcdfr._base.errors import InputError
from qcdfr._base.reading import MAX_TRIALS, read_integer, read_seconds, shown
from qcdfr._methods.tune.state import State
from qcdfr._runs.progress import Display

_ONE_RACE = 25_000


@dataclass(frozen=True)
class Budget:
    amount: float
    is_time: bool  # seconds, or else decodings: one trial by one candidate

    @classmethod
    def read(cls, value: object) -> "Budget":
        try:
            if re.search("[smhd:]", str(value).lower()):
                return cls(read_seconds(value), is_time=True)
            return cls(read_integer(value, _ONE_RACE, MAX_TRIALS), is_time=False)
        except InputError:
            raise InputError(
                f"--budget: {shown(value)} is neither a time such as 10m, "
                f"nor a number of trials from {_ONE_RACE:,} to 2^62 such as 1e7"
            ) from None

    def share_spent(self, state: State) -> float:
        return (state.seconds if self.is_time else state.decodings) / self.amount

    def decodings_left(self, state: State) -> int:
        if not self.is_time:
            return int(self.amount) - state.decodings
        if not state.seconds:
            return MAX_TRIALS
        return int((self.amount - state.seconds) * state.decodings / state.seconds)


class SearchProgress(Display):
    def __init__(self, budget: Budget, *, quiet: bool) -> None:
        super().__init__("", longest_silence_seconds=60, quiet=quiet)
        self._budget = budget

    def update(self, state: State) -> None:
        spent = min(self._budget.share_spent(state), 1)
        self.show(
            spent, 1, state.seconds, amount=f"{spent:.0%} of the budget", status=_status(state)
        )


def _status(state: State) -> str:
    values = state.leader.get("threshold", {}).get("values")
    leader = f"at cap {state.leader['max_iterations']} the leader{f' {values}' if values else ''}"
    if not state.depth:
        screened = f"{state.pool.screened:,} trials screened"
        return f"{screened}; {leader} fails about {state.failures:,.0f} of them"
    if not (rated := state.depth.leader):
        return f"failures are too rare to count; {leader} gets its pilots"
    return f"{leader} is at roughly 2^{rated.log2_total:.0f}"
