"""Checks, with NumPy alone, that BIKE's decoders fail more often than 2^-128 at level 1.

    python check_bike.py bgf 20000           draws so many instances, and prints a lower bound
    python check_bike.py bgf failures.jsonl  decodes the lines of `qcdfr failures --format jsonl`

A key is two supports h, and position j of block b lies in the checks j + h[b] modulo R.
"""

import json
import sys
from math import ceil, floor, log, log2
from pathlib import Path

import numpy as np

R, D, T, MAJORITY = 12323, 71, 134, 36
# How strongly block 0 of the key, and its errors, are each drawn towards an arc.
KEY_PULL, ERROR_PULL = 4.0, 1.4
COSINES = np.cos(2 * np.pi * np.arange(R) / R)


def counters(h, wrong):
    """The unsatisfied checks of each position, and the syndrome's weight."""
    block, index = np.nonzero(wrong)
    syndrome = (np.bincount(((index[:, None] + h[block]) % R).ravel(), minlength=R) % 2).astype(
        "u1"
    )
    twice = np.tile(syndrome, 2)
    return np.array([sum(twice[a : a + R] for a in support) for support in h]), int(syndrome.sum())


def bgf(h, error):
    """Black-Gray-Flip of specifications 4.0 to 5.1. Returns the positions that are still wrong."""
    wrong = error.copy()
    for iteration in range(5):
        counts, weight = counters(h, wrong)
        threshold = max(floor(13.53 + 0.0069722 * weight), MAJORITY)
        black = counts >= threshold
        gray = ~black & (counts >= threshold - 3)
        wrong ^= black
        for mask in (black, gray) if iteration == 0 else ():
            wrong ^= mask & (counters(h, wrong)[0] >= MAJORITY + 1)
    return wrong


def pickyfix(h, error):
    """Paiva and Terada's decoder, with ties broken by the lowest index."""
    wrong = error.copy()
    wrong.flat[np.argsort(D - counters(h, wrong)[0].ravel(), kind="stable")[:55]] ^= True
    for _ in range(6):
        counts, weight = counters(h, wrong)
        threshold = max(floor(13.53 + 0.0069722 * weight), MAJORITY)
        wrong ^= counts >= np.where(wrong != error, MAJORITY, threshold)
    return wrong


def bike_flip(h, error):
    """The decoder of specification 5.2."""
    wrong, line = error.copy(), np.poly1d([0.006254868353074983, 11.101432337243956])
    first = line(counters(h, wrong)[1])
    for share in (1, 2 / 3, 1 / 3, 0, 0, 0, 0):
        counts, weight = counters(h, wrong)
        wrong ^= counts >= ceil(max(line(weight), share * first + (1 - share) * MAJORITY + 3))
    return wrong


def draw_gathered(random, pull, size, blocks):
    """Independent positions that favour an arc of block 0, and the logarithm of their weight: their
    chance as distinct uniform draws, over their chance here. The arc lies anywhere."""
    odds = np.append(np.exp(pull * np.roll(COSINES, random.integers(R))), np.ones((blocks - 1) * R))
    drawn = random.choice(blocks * R, size, p=odds / odds.sum())
    if len(set(drawn)) < size:
        return drawn, -np.inf
    phase_sum = np.exp(2j * np.pi * drawn[drawn < R] / R).sum()
    by_arc = pull * abs(phase_sum) * np.cos(np.angle(phase_sum) - 2 * np.pi * np.arange(R) / R)
    log_chance = by_arc.max() + log(np.exp(by_arc - by_arc.max()).mean()) - size * log(odds.sum())
    return drawn, -np.log(blocks * R - np.arange(size)).sum() - log_chance


def weighted_failure(random, decode):
    """Its mean is at most the DFR. A block and a frequency are one of R - 1 equal choices, and an
    instance counts only for the choice at which its key has the largest Fourier coefficient."""
    first, of_key = draw_gathered(random, KEY_PULL, D, 1)
    positions, of_error = draw_gathered(random, ERROR_PULL, T, 2)
    if of_key + of_error == -np.inf:
        return 0.0
    h = np.array([first, random.choice(R, D, replace=False)])
    scale, swap = random.integers(1, R), random.integers(2)
    error = np.zeros((2, R), bool)
    error[positions // R ^ swap, positions * scale % R] = True
    if not decode(np.roll(h, swap, axis=0) * scale % R, error).any():
        return 0.0
    sizes = np.abs(np.fft.rfft([np.bincount(support, minlength=R) for support in h]))[:, 1:]
    return (R - 1) * np.exp(of_key + of_error) if sizes.argmax() == 0 else 0.0


def main(name, given):
    decode = {"bgf": bgf, "pickyfix": pickyfix, "bike-flip": bike_flip}[name]
    if given.isdigit():
        random = np.random.default_rng(1)
        values = np.array([weighted_failure(random, decode) for _ in range(int(given))])
        print(f"{np.count_nonzero(values)} of {len(values)} draws fail.")
        if values.any():  # By Markov's inequality, a mean is seldom 20 times its expectation.
            bound = floor(10 * log2(values.mean() / 20)) / 10
            print(f"At 95 % confidence, the DFR is at least 2^{bound}.")
        return
    for line in map(json.loads, Path(given).read_text().splitlines()):
        error = np.isin(np.arange(2 * R), line["e"]).reshape(2, R)
        print(f"{decode(np.array(line['h']), error).sum()} positions are still wrong.")


if __name__ == "__main__":
    main(*sys.argv[1:])
