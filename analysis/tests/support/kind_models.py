"""The other decoder kinds in NumPy, from their definitions. A model is one call per iteration."""

from math import floor

import numpy as np
import rule_model
from bitflip_model import Outcome, checks_of
from family_model import largest_overlap_sum, words
from rule_model import exact, majority
from stream_model import DECODER


class State:
    def __init__(self, population, decoder, instance):
        self.code, self.decoder = population.code, decoder
        self.d, self.h = self.code["d"], instance["h"]
        self.draws_of = lambda iteration: population.stream(DECODER, instance["trial"], iteration)
        self.checks = checks_of(self.h, self.code["r"])
        self.error, self.estimate = np.zeros((2, len(self.checks)), bool)
        self.syndrome = np.zeros(self.code["r"], np.int64)
        self.syndrome[instance["noise"]] = 1
        self.noise = len(instance["noise"])
        self.flip(instance["e"])
        self.error, self.estimate = self.estimate, self.error
        self.first_weight, self.iteration = self.weight(), 0

    def flip(self, positions):
        for j in positions:
            self.estimate[j] ^= True
            self.syndrome[self.checks[j]] ^= 1

    def flip_where(self, mask):
        if not self.cleared():
            self.flip(np.flatnonzero(mask))

    def probe(self, j, threshold):
        reached = not self.cleared() and self.syndrome[self.checks[j]].sum() >= threshold
        self.flip([j] if reached else [])
        return reached

    def weight(self):
        return int(self.syndrome.sum())

    def cleared(self):
        return self.weight() <= self.noise

    def counters(self):
        return self.syndrome[self.checks].sum(axis=1)

    def on_check(self, check):
        r = self.code["r"]
        return [k * r + (check - a) % r for k, h in enumerate(self.h) for a in sorted(h)]

    def threshold(self, rule=None):
        return rule_model.threshold(
            rule or self.decoder["threshold"],
            self.code,
            iteration=self.iteration,
            s=self.weight(),
            s0=self.first_weight,
            estimate=int(self.estimate.sum()),
            residual=int((self.estimate ^ self.error).sum()),
            largest=int(self.counters().max()),
        )


def bitflip(state):
    while True:
        yield state.flip_where(state.counters() >= state.threshold())


def black_gray(state):
    variant, gap = state.decoder.get("variant", "BGF"), state.decoder.get("gray_gap", 3)
    masked = state.decoder.get("masked_threshold", majority(state.d) + 1)
    first, later = {"B": (1, 1), "BG": (2, 2), "BGB": (2, 1), "BGF": (2, 0)}[variant]
    while True:
        counters, threshold = state.counters(), state.threshold()
        black = counters >= threshold
        gray = ~black & (counters >= threshold - gap)
        state.flip_where(black)
        for mask in (black, gray)[: first if state.iteration == 1 else later]:
            state.flip_where(mask & (state.counters() >= masked))
        yield


def backflip(state):
    ttl, expiry = state.decoder["ttl"], {}
    while True:
        counters = state.counters()
        if ttl["rule"] == "alpha":
            u = max(1, state.code["t"] - int(state.estimate.sum()))
            threshold, *later = (
                rule_model.alpha_threshold(state.code, state.weight(), u, alpha)
                for alpha in ttl.get("alphas", [4, 1, 0.25, 0.0625, 0.015625])
            )
        else:
            threshold = state.threshold({"rule": "syndrome", "errors": "estimate"})
        for j in np.flatnonzero(counters >= threshold):
            if state.estimate[j]:
                del expiry[j]
            elif ttl["rule"] == "alpha":
                expiry[j] = state.iteration + 1 + sum(counters[j] >= each for each in later)
            else:
                line = exact(ttl["intercept"]) + exact(ttl["slope"]) * int(counters[j] - threshold)
                expiry[j] = state.iteration + min(ttl.get("max", 5), max(1, floor(line)))
            state.flip([j])
        if not state.cleared():
            for j in [j for j, when in expiry.items() if when == state.iteration]:
                state.flip([j])
                del expiry[j]
        yield


def pickyfix(state):
    def picky():
        needed = np.where(state.estimate, majority(state.d), state.threshold())
        state.flip_where(state.counters() >= needed)

    state.flip(np.argsort(-state.counters(), kind="stable")[: state.decoder["fix_flips"]])
    picky()
    while True:
        yield picky()


def random_unsatisfied_check(state, draws):
    while not state.syndrome[check := draws.below(state.code["r"])]:
        pass
    return check


def one_round(state):
    threshold, counters = state.threshold(), state.counters()
    probe_at, delta = state.d // 2 + 1, state.decoder["delta"]
    listed = np.flatnonzero(counters > threshold - delta)
    listed = sorted(listed, key=lambda j: max(0, threshold - counters[j]))
    yield state.flip(j for j in listed if counters[j] >= threshold)
    while state.weight() > state.decoder["syndrome_stop"]:
        if not sum(state.probe(j, probe_at) for j in listed):
            return
        yield
    for j in np.flatnonzero(state.estimate):
        state.probe(j, probe_at)
    yield
    while state.counters().max() >= probe_at:
        draws = state.draws_of(state.iteration)
        while not any(
            state.probe(j, probe_at) for j in state.on_check(random_unsatisfied_check(state, draws))
        ):
            pass
        yield


def step_by_step(state):
    while True:
        draws, threshold = state.draws_of(state.iteration), state.threshold()
        if state.counters().max() < threshold:
            return
        while True:
            positions = state.on_check(random_unsatisfied_check(state, draws))
            if state.probe(positions[draws.below(len(positions))], threshold):
                break
        yield


def bf_max(state):
    while True:
        counters = state.counters()
        ties = np.flatnonzero(counters == counters.max())
        yield state.flip([ties[state.draws_of(state.iteration).below(len(ties))]])


def bf_max_hybrid(state):
    for _ in range(state.decoder.get("single_flips", floor(0.4 * state.code["t"]))):
        state.flip([] if state.cleared() else [state.counters().argmax()])
    while True:
        yield state.flip_where(state.counters() >= state.threshold())


def ledacrypt(state):
    yield state.flip_where(state.counters() >= state.decoder["first_threshold"])
    threshold = largest_overlap_sum(state.h, state.code["r"], state.decoder["correctable"]) + 1
    while True:
        yield state.flip_where(state.counters() >= threshold)


def belief_propagation(state):
    """Textbook sum-product in doubles, with tanh where the engine has tables."""
    n, r, t = len(state.checks), state.code["r"], state.code["t"]
    prior, scale = np.log((n - t) / t), state.decoder.get("scale", 0.4)
    sign = 1 - 2 * state.syndrome
    edges = np.argsort(state.checks.ravel(), kind="stable").reshape(r, -1)
    to_check = np.full(state.checks.shape, prior)
    while True:
        tanh = np.tanh(to_check.ravel()[edges].clip(-16, 16) / 2)
        before, after = np.ones((2, *tanh.shape))
        before[:, 1:] = np.cumprod(tanh[:, :-1], axis=1)
        after[:, :-1] = np.cumprod(tanh[:, :0:-1], axis=1)[:, ::-1]
        others = sign[:, None] * before * after
        to_position = np.empty(state.checks.shape)
        to_position.ravel()[edges] = scale * 2 * np.arctanh(others)
        belief = prior + to_position.sum(axis=1)
        to_check = belief[:, None] - to_position
        yield state.flip_where((belief < 0) != state.estimate)


def repair(state):
    if state.weight() != state.d or state.cleared():
        return
    for word in words(state.h, state.code["r"], "N"):
        checks = np.bincount(state.checks[list(word)].ravel(), minlength=state.code["r"])
        if np.array_equal(checks % 2, state.syndrome):
            state.flip(word)
            return


def decode(population, decoder, instance):
    state = State(population, decoder, instance)
    iterations = globals()[decoder["kind"].replace("-", "_")](state)
    while not state.cleared() and state.iteration < decoder["max_iterations"]:
        state.iteration += 1
        gave_up = next(iterations, True)
        if "repair" in decoder:
            repair(state)
        if gave_up:
            break
    residual = np.flatnonzero(state.estimate ^ state.error).tolist()
    return Outcome(state.iteration, residual, state.cleared())
