"""The chain on (S, t, u) of Arpin, Lau, Mesnard, Perlner, Robinson, Tillich and Vasseur, "Error
floor prediction with Markov models for QC-MDPC codes" (CRYPTO 2025)."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TypeAlias

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from qcdfr._base.arrays import Array
from qcdfr._theory.code import Code
from qcdfr._theory.models import laws
from qcdfr._theory.models.chain import (
    Chain,
    End,
    Positions,
    Start,
    binomials,
    follow,
    possible_only,
)
from qcdfr._theory.models.syndrome import law_for_checks

# For each D, the number of checks that hold D positions of a near-codeword.
Degrees: TypeAlias = Mapping[int, int]


def perfect_degrees(code: Code) -> Degrees:
    """Of a block in which no two pairs of indices have the same sum."""
    pairs = code.d * (code.d - 1) // 2
    return {0: code.r - code.d - pairs, 1: code.d, 2: pairs}


def degrees_of(block: Sequence[int], r: int) -> Degrees:
    square = np.bincount(np.add.outer(block, block).ravel() % r, minlength=r)
    return {degree: count for degree, count in enumerate(np.bincount(square).tolist()) if count}


def _convolved(short: Array, long: Array, length: int) -> Array:
    """The first `length` terms of the convolution of each pair of rows."""
    width = short.shape[1]
    padded = np.zeros((len(long), width - 1 + length))
    padded[:, width - 1 : width - 1 + long.shape[1]] = long
    windows = sliding_window_view(padded, width, axis=1)
    return np.asarray(np.einsum("skj,sj->sk", windows, np.ascontiguousarray(short[:, ::-1])))


def _log_nearest_overlap(code: Code) -> Array:
    """The law of the error's largest overlap with a near-codeword of two blocks."""
    largest = np.full((code.t + 1, code.d + 1), -np.inf)
    for errors in range(code.t + 1):
        one = laws.log_hypergeometric(code.r, code.d, errors)
        largest[errors, : len(one)] = laws.log_largest(one, code.r)
    other = largest[::-1]
    # By symmetry, twice the probability that block 0 has it, with a tie counting half.
    beaten = np.logaddexp.accumulate(other, axis=1)
    beaten = np.logaddexp(beaten, np.insert(beaten[:, :-1], 0, -np.inf, axis=1))
    split = laws.log_hypergeometric(code.n, code.r, code.t)
    law = laws.log_sum((split[:, None] + largest + beaten).T)
    law[0] = -np.inf  # every error lies in some near-codeword
    return np.asarray(law - laws.log_sum(law))


@dataclass(frozen=True)
class Arpin(Chain):
    degrees: Degrees  # of the block that holds the near-codeword
    thresholds: Array  # by S

    @property
    def overlaps(self) -> int:
        return self.code.d + 1

    @cached_property
    def preference(self) -> Array:
        return np.ones(self.code.d + 1)

    def _unsatisfied(self, degree: int, inside: int, outside: int, wrong: int) -> Array:
        """By t and u, the probability that a check of that degree is unsatisfied.

        We know `inside` of its positions in the near-codeword, or else `outside` of its others.
        Of the known positions, `wrong` are errors.
        """
        n, d, w = self.code.n, self.code.d, self.code.row_weight
        t, u = np.arange(self.t_fail), np.arange(d + 1)
        near = laws.log_hypergeometric(d - inside, degree - inside, u - (wrong if inside else 0))
        far = laws.log_hypergeometric(n - d - outside, w - degree - outside, t - wrong * outside)
        near_by_parity = np.exp(laws.log_even_and_odd(near))
        far_by_parity = np.exp(laws.log_even_and_odd(far))[:, np.maximum(t[:, None] - u, 0)]
        partners = far_by_parity if wrong % 2 else far_by_parity[::-1]
        return np.asarray((near_by_parity[:, None] * partners).sum(axis=0))

    @cached_property
    def _rates(self) -> Array:
        """A_0, A_1, B_0, B_1, B_2, C_0 and C_1 of docs/models.md, by t and u, divided by S."""
        n, d, w = self.code.n, self.code.d, self.code.row_weight
        rates = np.zeros((7, self.t_fail, d + 1))
        for degree, count in self.degrees.items():
            shares = [
                *((degree % 2 / d, 1, 0, wrong) for wrong in range(2)),
                *((degree // 2 * 2 / (d * (d - 1)), 2, 0, wrong) for wrong in range(3)),
                *(((w - degree) / (d * (n - d)), 0, 1, wrong) for wrong in range(2)),
            ]
            for rate, (share, *known) in zip(rates, shares, strict=True):
                rate += count * share * self._unsatisfied(degree, *known)
        t, u = np.arange(self.t_fail)[:, None], np.arange(d + 1)
        edges = [d - u, u, (d - u) * (d - u - 1), 2 * u * (d - u), u * (u - 1)]
        edges += [d * (n - d - t + u), d * (t - u)]
        total = sum(count * rate for count, rate in zip(edges, rates, strict=True))
        return np.divide(w * rates, total, out=np.zeros_like(rates), where=total > 0)

    def _weight_range(self, t: Array, u: Array) -> tuple[Array, Array]:
        """The least and the largest S that a state can have."""
        d, cancelled = self.code.d, u * (u - 1)
        return np.maximum(d * (2 * u - t) - cancelled, 0), d * t - cancelled

    def _inside(self, single: Array, *groups: tuple[Array, Array]) -> Array:
        """The counter of a position in the near-codeword, from two groups of (checks, rate)."""
        short, long = sorted(
            (binomials(np.maximum(checks, 0), rate) for checks, rate in groups),
            key=lambda law: law.shape[1],
        )
        length = self.code.d + 1
        counters = _convolved(short, long[:, :length], length)
        raised = counters * np.minimum(single, 1)[:, None]
        counters -= raised
        counters[:, 1:] += raised[:, :-1]
        return counters

    def ends(self, s: int, t: Array, u: Array) -> Array:
        d = self.code.d
        # The near-codewords have the least S of all residuals up to their weight.
        decoded = (t <= self.t_pass) | ((t <= d) & (s < t * (d - t + 1))) | ((t < 2 * d) & (s == 0))
        ends = np.where(t >= self.t_fail, End.DIVERGED, np.where(decoded, End.SUCCESS, End.NOT_YET))
        return np.where((t == d) & (u == d) & (s == d), End.NEAR_CODEWORD, ends)

    def step(self, s: int, t: Array, u: Array) -> tuple[Array, Sequence[Positions]]:
        n, d = self.code.n, self.code.d
        a0, a1, b0, b1, b2, c0, c1 = s * self._rates[:, t, u]

        def positions(size: Array, counters: Array, t: Array, u: Array) -> Positions:
            possible = possible_only(counters, s, *self._weight_range(t, u))
            return Positions(size * ((u > 0) | (t == 0)), possible, t, np.clip(u, 0, d))

        return np.full(len(t), self.thresholds[s]), [
            positions(u, self._inside(a1, (u - 1, b2), (d - u, b1)), t - 1, u - 1),
            positions(d - u, self._inside(a0, (d - u - 1, b0), (u, b1)), t + 1, u + 1),
            positions(t - u, binomials(d, c1), t - 1, u),
            positions(n - d - t + u, binomials(d, c0), t + 1, u),
        ]

    def _errors_in_checks(self, u: int) -> Array:
        """For each degree, the law of a check's errors."""
        n, d, w, t = self.code.n, self.code.d, self.code.row_weight, self.code.t
        log_laws = np.full((len(self.degrees), min(w, t) + 1), -np.inf)
        for law, degree in zip(log_laws, self.degrees, strict=True):
            far = laws.log_hypergeometric(n - d, w - degree, t - u)
            for errors, near in enumerate(laws.log_hypergeometric(d, degree, u)):
                part = law[errors : errors + len(far)]
                np.logaddexp(part, near + far, out=part)
        return log_laws

    def starts(self, depth: float) -> Iterator[Start]:
        """The states of a uniform error, given that its nearest near-codeword is in this block."""
        d, t, counts = self.code.d, self.code.t, list(self.degrees.values())
        for u, log_chance in enumerate(_log_nearest_overlap(self.code)):
            if (remaining := depth + log_chance / math.log(2)) < 0:
                continue
            law = law_for_checks(counts, self._errors_in_checks(u), d * t, remaining)
            least, most = self._weight_range(np.array(t), np.array(u))
            possible = (law.weights >= least) & (law.weights <= most)
            logs = law.log_probabilities[possible]
            chances = np.exp(log_chance + logs - laws.log_sum(logs))
            for s, chance in zip(law.weights[possible].tolist(), chances.tolist(), strict=True):
                yield Start(s, t, u, chance)

    def from_uniform_errors(self, depth: float) -> Array:
        return follow(self, self.starts(depth), depth)
