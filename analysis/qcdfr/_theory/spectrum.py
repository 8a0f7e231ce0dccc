"""A key's multiplicities and Fourier coefficients, and how many keys pass a filter on them."""

import itertools
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from qcdfr._base.arrays import Array
from qcdfr._theory.code import Code

# Bounds the time of one sample, in pairs of indices looked at.
_MOST_PAIRS = 2 * 10**7
_PAIRS_A_BATCH = 10**6
# The same for LEDAcrypt's filter, in keys and in the pairs and shifts that they have.
_FEWEST_KEYS, _MOST_KEYS, _MOST_OVERLAPS = 8, 3000, 2 * 10**8
_MOST_FREQUENCIES = 10**7


def distances(blocks: ArrayLike, r: int) -> Array:
    """The cyclic distances within each support, along the last axis."""
    supports = np.asarray(blocks)
    first, second = np.triu_indices(supports.shape[-1], 1)
    apart = np.abs(supports[..., first] - supports[..., second])
    return np.asarray(np.minimum(apart, r - apart))


def shifts(one: ArrayLike, other: ArrayLike, r: int) -> Array:
    """Each z as often as |one & (other + z)|, along the last axis."""
    differences = np.asarray(one)[..., :, None] - np.asarray(other)[..., None, :]
    return np.asarray(differences.reshape(*differences.shape[:-2], -1) % r)


def fourier_sizes(support: ArrayLike, r: int) -> Array:
    """The sizes of a support's Fourier coefficients, at the frequencies 1, 2, ..., r/2."""
    return np.asarray(np.abs(np.fft.rfft(np.bincount(np.asarray(support, int), minlength=r)))[1:])


def _all_fewer(values: Array, threshold: int) -> Array:
    ordered = np.sort(values, axis=1)
    windows = max(ordered.shape[1] - threshold + 1, 0)
    return np.asarray(~(ordered[:, :windows] == ordered[:, threshold - 1 :]).any(axis=1))


def _uniform_blocks(code: Code, count: int, random: np.random.Generator) -> Array:
    blocks = np.zeros((count, code.d), np.int32)
    for i, last in enumerate(range(code.r - code.d, code.r)):
        drawn = random.integers(0, last + 1, count)
        blocks[:, i] = np.where((blocks[:, :i] == drawn[:, None]).any(axis=1), last, drawn)
    return blocks


@dataclass(frozen=True)
class KeyFilter:
    """What a key must stay below. No multiplicity reaches d + 1."""

    mu: int
    nu: int
    fourier: float | None

    @classmethod
    def of(cls, code: Code, keys: Mapping[str, Any]) -> "KeyFilter":
        both = keys.get("threshold", code.d + 1)
        return cls(keys.get("mu", both), keys.get("nu", both), keys.get("fourier"))


@dataclass(frozen=True)
class PassRates:
    block: float  # of one block by itself
    together: float  # of n0 blocks that each passed


@cache
def sample_pass_rates(code: Code, mu: int, nu: int, *, passes: int) -> PassRates:
    """By seeded sampling, until each stage has seen `passes` or has used up its time."""
    random = np.random.default_rng(0)
    batch = min(max(_PAIRS_A_BATCH // code.d**2, 1), 8 * passes)
    batches = max(_MOST_PAIRS // (batch * (code.d**2 + 64)), 1)
    pool, tried = np.zeros((0, code.d), np.int32), 0
    while len(pool) < passes and tried < batch * batches:
        blocks = _uniform_blocks(code, batch, random)
        pool = np.concatenate([pool, blocks[_all_fewer(distances(blocks, code.r), mu)]])
        tried += batch
    if len(pool) < code.n0:
        return PassRates(0.0, 0.0)
    passed = keys = 0
    while passed < passes and keys < batch * batches:
        picks = np.sort(random.integers(0, len(pool) - code.n0 + 1, (batch, code.n0)), axis=1)
        left = pool[picks + np.arange(code.n0)]
        for a, b in itertools.combinations(range(code.n0), 2):
            if len(left):
                left = left[_all_fewer(shifts(left[:, a], left[:, b], code.r), nu)]
        passed, keys = passed + len(left), keys + batch
    return PassRates(len(pool) / tried, passed / keys)


@cache
def sample_fourier_pass_rate(code: Code, limit: float) -> float:
    """Of one block, by seeded sampling."""
    count = min(max(_MOST_FREQUENCIES // code.r, _FEWEST_KEYS), _MOST_KEYS)
    blocks = _uniform_blocks(code, count, np.random.default_rng(0))
    return float(np.mean([fourier_sizes(block, code.r).max() < limit for block in blocks]))


def passes_ledacrypt_filter(key: Array, r: int, correctable: int) -> bool:
    """m(z) + m(z - 1) < d, for m(z) the largest sum of one column's overlaps with z others."""
    sums = []
    for block, support in enumerate(key):
        overlaps = np.bincount((shifts(support, key, r) + r * np.arange(len(key))[:, None]).ravel())
        overlaps[block * r] = 0  # the column itself
        at_least = np.cumsum(np.bincount(overlaps)[:0:-1])
        sums.append([np.minimum(at_least, z).sum() for z in (correctable, correctable - 1)])
    return bool(np.max(sums, axis=0).sum() < key.shape[1])


@cache
def sample_ledacrypt_pass_rate(code: Code, correctable: int, *, passes: int) -> float:
    """By seeded sampling, until it has seen `passes` or has used up its time."""
    random = np.random.default_rng(0)
    affordable = _MOST_OVERLAPS // (code.n0**2 * (code.d**2 + code.r))
    passed = keys = 0
    while passed < passes and keys < min(max(affordable, _FEWEST_KEYS), _MOST_KEYS):
        key = np.array([random.choice(code.r, code.d, replace=False) for _ in range(code.n0)])
        passed, keys = passed + passes_ledacrypt_filter(key, code.r, correctable), keys + 1
    return passed / keys
