def step(state, gap):
    """Flips the positions whose counter is within `gap` of the largest."""
    counters = state.counters()
    state.flip(counters >= counters.max() - gap)
