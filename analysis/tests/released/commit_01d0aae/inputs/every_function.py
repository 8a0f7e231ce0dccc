"""The same as every_function.c."""

import numpy as np


def step(state, last):
    code, memory, counters = state.code, state.memory, state.counters()
    top, drawn = counters.max(), state.random_below(code.d + 5) - 2
    chosen = counters >= top + state.random_below(3, 1)[0] - 1
    memory["seen"] = memory.get("seen", False) | chosen
    state.flip(chosen)
    counters = state.counters()
    members = np.flatnonzero((counters >= drawn) & (counters == top - 2) & ~memory["seen"])
    total = len(members) + (members[len(members) // 2] if len(members) else 0) + int(counters[-1])
    total += state.key[1, 1] + state.syndrome[-1] + state.syndrome_weight
    total += state.initial_syndrome_weight + code.t + code.n0 + code.noise
    memory["total"] = memory.get("total", 0) + total
    state.flip(np.flatnonzero(state.estimate & (counters >= drawn) | (counters >= top)))
    state.flip(memory["total"] % code.n)
    if state.iteration == last:
        state.give_up()
