"""What a set of positions looks like, given the key."""

import itertools
import math

import numpy as np

from qcdfr._base.arrays import Array
from qcdfr._theory.code import Code
from qcdfr._theory.spectrum import distances, fourier_sizes, shifts

# An instance is gathered if so few keys have its coefficient, and so few errors theirs there.
_SHARE_OF_GATHERED_KEYS, _SHARE_OF_GATHERED_ERRORS = 1e-3, 1e-2


def _checks_of(positions: Array, key: Array, r: int) -> Array:
    return np.asarray((positions[:, None] + key[positions // r]) % r)


def syndrome_of(positions: Array, key: Array, r: int) -> Array:
    return np.bincount(_checks_of(positions, key, r).ravel(), minlength=r) % 2


def all_counters(syndrome: Array, key: Array) -> Array:
    return np.concatenate([sum(np.roll(syndrome, -a) for a in support) for support in key])


def absorbing_set(positions: Array, key: Array, code: Code) -> list[int] | None:
    """[a, b] if the positions are (a, b)-absorbing."""
    odd = syndrome_of(positions, key, code.r)
    most = odd[_checks_of(positions, key, code.r)].sum(axis=1).max(initial=0)
    return [len(positions), int(odd.sum())] if len(positions) and most < code.majority else None


def largest_overlaps(positions: Array, key: Array, code: Code) -> dict[str, tuple[int, int]]:
    """For each set of near-codewords: the largest overlap with a word, and that word's weight."""

    def by_shift(block: int, support: Array) -> Array:
        own = positions[positions // code.r == block]
        return np.bincount(shifts(own, support, code.r) if len(own) else own, minlength=code.r)

    by_block = [int(by_shift(block, support).max()) for block, support in enumerate(key)]
    overlaps = {"N": (max(by_block), code.d)}
    if code.n0 == 2:
        overlaps["2N"] = (sum(by_block), 2 * code.d)
        overlaps["C"] = (int((by_shift(0, key[1]) + by_shift(1, key[0])).max()), 2 * code.d)
    return overlaps


def nearest_near_codeword(positions: Array, key: Array, code: Code) -> tuple[str, int, int]:
    """The set that holds the nearest word, the overlap with that word, and its distance."""
    overlaps = largest_overlaps(positions, key, code)
    apart = {
        name: len(positions) + weight - 2 * common for name, (common, weight) in overlaps.items()
    }
    name = min(apart, key=lambda each: apart[each])
    return name, overlaps[name][0], apart[name]


def largest_coefficient(key: Array, error: Array, code: Code) -> tuple[float, bool]:
    """The largest Fourier coefficient of a block, and whether that block and its errors gather."""
    sizes = np.array([fourier_sizes(support, code.r) for support in key])
    if not sizes.size:
        return 0.0, False
    block, frequency = np.unravel_index(sizes.argmax(), sizes.shape)
    own = error[error // code.r == block] % code.r
    # The square of a coefficient is about exponential, and its mean is the support's weight.
    of_key, of_error = float(sizes.max()), fourier_sizes(own, code.r)[frequency]
    is_key_rare = of_key**2 > code.d * math.log(sizes.size / _SHARE_OF_GATHERED_KEYS)
    is_error_rare = of_error**2 > -len(own) * math.log(_SHARE_OF_GATHERED_ERRORS)
    return round(of_key, 2), bool(is_key_rare and is_error_rare)


def key_multiplicities(key: Array, r: int) -> tuple[int, int]:
    """The largest multiplicity of a distance within a block, and of a shift between two."""
    within = max(np.bincount(distances(support, r)).max(initial=0) for support in key)
    between = max(np.bincount(shifts(a, b, r)).max() for a, b in itertools.combinations(key, 2))
    return int(within), int(between)
