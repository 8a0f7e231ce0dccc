"""Checks, with NumPy alone, that BIKE's decoders fail more often than their level allows.

    python check_bike.py bgf-l1 20000           draws so many instances, and prints a lower bound
    python check_bike.py bgf-l1 failures.jsonl  decodes the lines of `qcdfr failures --format jsonl`

The decoders are bgf, pickyfix and bike-flip, at the levels l1, l3 and l5. A key is two supports h,
and position j of block b lies in the checks j + h[b] modulo r.
"""

import json
import sys
from math import ceil, floor, log, log2
from pathlib import Path

import numpy as np

CODES = {"l1": (12323, 71, 134), "l3": (24659, 103, 199), "l5": (40973, 137, 264)}  # r, d, t
# By d: each line's slope and intercept, then BIKE-Flip's delta and PickyFix's first flips.
BGF_LINES = {71: (0.0069722, 13.53), 103: (0.005265, 15.2588), 137: (0.00402312, 17.8785)}
FLIP_LINES = {
    71: (0.006254868353074983, 11.101432337243956),
    103: (0.004533882596007288, 13.282669604666431),
    137: (0.0036083738659016262, 15.430866686308178),
}
DELTAS, FIRST_FLIPS = {71: 3, 103: 5, 137: 6}, {71: 55, 103: 65, 137: 100}
# How strongly block 0 of the key, and its errors, are each drawn towards an arc.
KEY_PULL, ERROR_PULL = 4.0, 1.4


def counters(h, wrong):
    """The unsatisfied checks of each position, and the syndrome's weight."""
    r, (block, index) = wrong.shape[1], np.nonzero(wrong)
    syndrome = np.bincount(((index[:, None] + h[block]) % r).ravel(), minlength=r) % 2
    twice = np.tile(syndrome.astype("u1"), 2)
    return np.array([sum(twice[a : a + r] for a in support) for support in h]), int(syndrome.sum())


def bgf(h, error, d):
    """Black-Gray-Flip of specifications 4.0 to 5.1. Returns the positions that are still wrong."""
    wrong, line, majority = error.copy(), np.poly1d(BGF_LINES[d]), (d + 1) // 2
    for iteration in range(5):
        counts, weight = counters(h, wrong)
        threshold = max(floor(line(weight)), majority)
        black = counts >= threshold
        gray = ~black & (counts >= threshold - 3)
        wrong ^= black
        for mask in (black, gray) if iteration == 0 else ():
            wrong ^= mask & (counters(h, wrong)[0] >= majority + 1)
    return wrong


def pickyfix(h, error, d):
    """Paiva and Terada's decoder, with ties broken by the lowest index."""
    wrong, line, majority = error.copy(), np.poly1d(BGF_LINES[d]), (d + 1) // 2
    ranked = np.argsort(d - counters(h, wrong)[0].ravel(), kind="stable")
    wrong.flat[ranked[: FIRST_FLIPS[d]]] ^= True
    for _ in range(6):
        counts, weight = counters(h, wrong)
        wrong ^= counts >= np.where(wrong != error, majority, max(floor(line(weight)), majority))
    return wrong


def bike_flip(h, error, d):
    """The decoder of specification 5.2."""
    wrong, line, majority = error.copy(), np.poly1d(FLIP_LINES[d]), (d + 1) // 2
    first = line(counters(h, wrong)[1])
    for share in (1, 2 / 3, 1 / 3, 0, 0, 0, 0):
        counts, weight = counters(h, wrong)
        least = share * first + (1 - share) * majority + DELTAS[d]
        wrong ^= counts >= ceil(max(line(weight), least))
    return wrong


def draw_gathered(random, r, pull, size, blocks):
    """Independent positions that favour an arc of block 0, and the logarithm of their weight: their
    chance as distinct uniform draws, over their chance here. The arc lies anywhere."""
    angles = 2 * np.pi * np.arange(r) / r
    odds = np.ones(blocks * r)
    odds[:r] = np.exp(pull * np.cos(angles - random.choice(angles)))
    drawn = random.choice(blocks * r, size, p=odds / odds.sum())
    if len(set(drawn)) < size:
        return drawn, -np.inf
    phase_sum = np.exp(1j * angles[drawn[drawn < r]]).sum()
    by_arc = pull * abs(phase_sum) * np.cos(np.angle(phase_sum) - angles)
    log_chance = by_arc.max() + log(np.exp(by_arc - by_arc.max()).mean()) - size * log(odds.sum())
    return drawn, -np.log(blocks * r - np.arange(size)).sum() - log_chance


def weighted_failure(random, decode, r, d, t):
    """Its mean is at most the DFR. A block and a frequency are one of r - 1 equal choices, and an
    instance counts only for the choice at which its key has the largest Fourier coefficient."""
    first, of_key = draw_gathered(random, r, KEY_PULL, d, 1)
    positions, of_error = draw_gathered(random, r, ERROR_PULL, t, 2)
    if of_key + of_error == -np.inf:
        return 0.0
    h = np.array([first, random.choice(r, d, replace=False)])
    scale, swap = random.integers(1, r), random.integers(2)
    error = np.zeros((2, r), bool)
    error[positions // r ^ swap, positions * scale % r] = True
    if not decode(np.roll(h, swap, axis=0) * scale % r, error, d).any():
        return 0.0
    sizes = np.abs(np.fft.rfft([np.bincount(support, minlength=r) for support in h]))[:, 1:]
    return (r - 1) * np.exp(of_key + of_error) if sizes.argmax() == 0 else 0.0


def main(preset, given):
    name, level = preset.rsplit("-", 1)
    decode = {"bgf": bgf, "pickyfix": pickyfix, "bike-flip": bike_flip}[name]
    r, d, t = CODES[level]
    if given.isdigit():
        random = np.random.default_rng(1)
        values = np.array([weighted_failure(random, decode, r, d, t) for _ in range(int(given))])
        print(f"{np.count_nonzero(values)} of {len(values)} draws fail.")
        if values.any():  # By Markov's inequality, a mean is seldom 20 times its expectation.
            bound = floor(10 * log2(values.mean() / 20)) / 10
            print(f"At 95 % confidence, the DFR is at least 2^{bound}.")
        return
    for line in map(json.loads, Path(given).read_text().splitlines()):
        error = np.isin(np.arange(2 * r), line["e"]).reshape(2, r)
        print(f"{decode(np.array(line['h']), error, d).sum()} positions are still wrong.")


if __name__ == "__main__":
    main(*sys.argv[1:])
