"""Bounds the DFR of BIKE-Flip from below by one kind of instance, with NumPy and check_bike.py.

    python check_bike_flip.py l3 24 11 2000

This draws 2000 instances at level 3. One block of the key has 24 separate pairs at one distance,
and 11 errors lie in a row at that distance. Their share of all instances is known exactly.
"""

import sys
from math import comb, floor, log, log2, sqrt

import numpy as np
from check_bike import CODES, bike_flip


def draw_key_block(random, r, d, pairs):
    """Uniform, up to rotation, among the supports with so many runs of 2 and no longer run."""
    runs = d - pairs
    lengths = random.permutation([2] * pairs + [1] * (runs - pairs))
    gaps_before = np.append(0, np.sort(1 + random.choice(r - d - 1, runs - 1, replace=False)))
    starts = gaps_before + np.cumsum(lengths) - lengths
    return np.append(starts, starts[lengths == 2] + 1)


def count_key_blocks(r, d, pairs):
    return r * comb(d - pairs, pairs) * comb(r - d - 1, d - pairs - 1) // (d - pairs)


def is_only_choice(h, error, pairs, length):
    """Whether no other block, distance or row could have given this instance."""
    r = error.shape[1]
    multiplicities = [np.bincount(((block[:, None] - block) % r).ravel())[1:] for block in h]
    errors = np.flatnonzero(error[0])
    rows = error[0][(errors[:, None] + np.arange(length)) % r].all(axis=1)
    return sum(np.sum(each >= pairs) for each in multiplicities) == 2 and rows.sum() == 1


def fails(random, r, d, t, pairs, length):
    """The row has no error next to it. A block and a distance are one of r - 1 equal choices."""
    h = np.array([draw_key_block(random, r, d, pairs), random.choice(r, d, replace=False)])
    others = length + 2 + random.choice(2 * r - length - 2, t - length, replace=False)
    error = np.isin(np.arange(2 * r), [*range(1, length + 1), *others]).reshape(2, r)
    return is_only_choice(h, error, pairs, length) and bike_flip(h, error, d).any()


def main(level, pairs, length, draws):
    (r, d, t), random = CODES[level], np.random.default_rng(1)
    of_keys = (r - 1) * count_key_blocks(r, d, pairs) / comb(r, d)
    of_errors = r * comb(2 * r - length - 2, t - length) / comb(2 * r, t)
    failures = sum(fails(random, r, d, t, pairs, length) for _ in range(draws))
    print(f"Such instances are 2^{log2(of_keys * of_errors):.2f} of all.")
    print(f"{failures} of {draws} draws fail.")
    if (share := failures / draws - sqrt(log(20) / 2 / draws)) > 0:  # Hoeffding's inequality
        bound = floor(10 * log2(of_keys * of_errors * share)) / 10
        print(f"At 95 % confidence, the DFR is at least 2^{bound}.")


if __name__ == "__main__":
    main(sys.argv[1], *map(int, sys.argv[2:]))
