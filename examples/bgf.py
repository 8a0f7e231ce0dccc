"""BGF at BIKE's level 1. It gives the counts of the preset bgf-l1."""

GRAY_GAP = 3


def step(state):
    majority = (state.code.d + 1) // 2
    threshold = max((135_300_000 + 69_722 * state.syndrome_weight) // 10**7, majority)
    counters = state.counters()
    black = counters >= threshold
    state.flip(black)
    if state.iteration == 1:
        gray = (counters >= threshold - GRAY_GAP) & ~black
        state.flip(black & (state.counters() > majority))
        state.flip(gray & (state.counters() > majority))
