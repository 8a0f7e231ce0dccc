"""The probability models behind the analytic thresholds. docs/decoders.md gives the formulas."""

import math
from collections.abc import Iterator
from fractions import Fraction
from functools import cache

import numpy as np
from scipy import special

from qcdfr._base.arrays import Array
from qcdfr._study.tables import Input, Table, steps
from qcdfr._theory.code import Code

# Vasseur's form sums over odd numbers of errors in a check up to this.
_MOST_ERRORS_IN_A_CHECK = 9


def gallager_schedule(code: Code, longest: int) -> Iterator[int]:
    d, initial = code.d, code.t / code.n
    odds, rate = math.log((1 - initial) / initial), initial
    for _ in range(longest):
        odd = (1 - (1 - 2 * rate) ** (code.row_weight - 1)) / 2
        if odd <= 0:
            yield code.majority
            return
        evidence = math.log((1 - odd) / odd)
        least = next((b for b in range(d + 1) if odds <= (2 * b - d + 1) * evidence), d + 1)
        yield least
        fixed, broken = (special.bdtrc(min(least, d) - 1, d - 1, p) for p in (1 - odd, odd))
        before, rate = rate, min(max(initial - initial * fixed + (1 - initial) * broken, 0), 0.5)
        if rate == before:
            return


@cache
def _odd_checks(code: Code) -> tuple[float, float]:
    """The expected S0, and the expected errors beyond one in unsatisfied checks."""
    n, w, t = code.n, code.row_weight, code.t
    ways = {k: math.comb(w, k) * math.comb(n - w, t - k) for k in range(1, min(w, t) + 1, 2)}
    total = math.comb(n, t)
    surplus = sum((k - 1) * count for k, count in ways.items())
    return code.r * sum(ways.values()) / total, code.r * surplus / total


def bike_flip_line(code: Code) -> tuple[Fraction, Fraction] | None:
    """The secant of the real threshold at the expected S0, if the model holds there."""
    n, d, t = code.n, code.d, code.t
    expected, surplus = _odd_checks(code)
    if not 0 < t < n or expected < 1:
        return None
    first, ends = math.floor(expected), []
    for weight in (first, first + 1):
        x = weight * surplus / expected
        wrong, right = (weight + x) / (d * t), ((code.row_weight - 1) * weight - x) / (d * (n - t))
        if not 0 < right < wrong < 1:
            return None
        y = math.log((1 - right) / (1 - wrong))
        ends.append(Fraction((math.log((n - t) / t) + d * y) / (math.log(wrong / right) + y)))
    return ends[0] - (ends[1] - ends[0]) * first, ends[1] - ends[0]


def arpin_table(code: Code) -> Table:
    n, d, t = code.n, code.d, code.t
    weights, surplus = np.arange(code.r + 1), _odd_checks(code)[1]
    wrong = (weights + surplus) / (d * t)
    right = (code.row_weight * weights - surplus) / (d * (n - t))

    def signed_log(scale: int, p: Array, k: int) -> tuple[Array, Array]:
        size = math.log(scale) + special.xlogy(k, abs(p)) + special.xlogy(d - k, abs(1 - p))
        return np.sign(p) ** k * np.sign(1 - p) ** (d - k), size

    thresholds = np.full(len(weights), d + 1)
    for k in range(d, 0, -1):
        (sign, size), (other_sign, other) = signed_log(t, wrong, k), signed_log(n - t, right, k)
        by_size = np.where(sign > 0, size >= other, size <= other)
        thresholds[np.where(sign == other_sign, by_size, sign > other_sign)] = k
    starts = np.flatnonzero(np.diff(thresholds, prepend=-1))
    return steps(Input.SYNDROME, zip(starts.tolist(), thresholds[starts].tolist(), strict=True))


def counter_rates(code: Code, errors: Array) -> tuple[Array, Array]:
    """pi1 / S and pi0 / S for each number of errors, which must lie between 0 and n."""
    n, w, u = code.n, code.row_weight, errors.astype(float)
    total, surplus = np.zeros_like(u), np.zeros_like(u)
    # rho_l up to a common factor, by products alone: they round alike on every machine.
    for k in range(1, _MOST_ERRORS_IN_A_CHECK + 1, 2):
        rho = float(math.comb(w, k)) * (k < u) * (u - k <= n - w)
        for j in range(k):
            rho = rho * np.maximum(u - j, 0)
        for j in range(k + 1, _MOST_ERRORS_IN_A_CHECK + 1):
            rho = rho * np.maximum(n - w - u + j, 0)
        total, surplus = total + rho, surplus + (k - 1) * rho
    x = np.divide(surplus, total, out=np.zeros_like(u), where=total > 0)
    return (1 + x) / (code.d * u), (w - 1 - x) / (code.d * (n - u))


def _saturated_pairs(code: Code, errors: int, right: float, limit: int) -> list[tuple[int, int]]:
    """From the S at which pi1 reaches 1: the least T that fewer than one right position is at."""
    by_rate = _alpha_steps(code, code.r / (code.n - errors))
    pairs = [(max(math.ceil(start / right), limit), value) for start, value in by_rate]
    return [pair for pair in dict(pairs).items() if pair[0] <= code.r]


def _vasseur_row(code: Code, errors: int, wrong: float, right: float, *, of_2019: bool) -> Table:
    """k fits where k ln(pi1/pi0) - odds >= (d - k) ln((1-pi0)/(1-pi1)), which is monotone in S."""
    d, odds = code.d, math.log((code.n - errors) / errors)
    # From here on pi1 or pi0 is no probability.
    limit = min(math.ceil((1 - 1e-12) / max(wrong, right)), code.r + 1)
    if right <= 0:
        pairs = [(0, 1)]
    elif wrong <= right:
        # Only k = 0 can fit, once S is large enough.
        ratio = math.exp(-odds / d)
        first = 0 if odds <= 0 else limit
        if odds > 0 and wrong < right:
            first = math.ceil((1 - ratio) / (right - wrong * ratio))
        pairs = [(0, d), (first, 0)]
    else:
        k = np.arange(d)
        excess = np.expm1(np.clip((k * math.log(wrong / right) - odds) / (d - k), 0, 700))
        last_fit = np.floor(excess / (wrong * excess + wrong - right)).astype(int)
        pairs = [(0, 0), *zip((last_fit + 1).tolist(), range(1, d + 1), strict=True)]
    pairs = [pair for pair in pairs if pair[0] < limit]
    if of_2019:
        pairs = [(start, min(max(value, code.majority + 1), d)) for start, value in pairs]
    if of_2019 and 0 < right < wrong:
        pairs += _saturated_pairs(code, errors, right, limit)
    elif limit <= code.r:
        pairs.append((limit, d))
    return steps(Input.SYNDROME, pairs)


def vasseur_rows(code: Code, errors: list[int], *, of_2019: bool = False) -> list[Table]:
    usable = np.clip(errors, 1, code.n - 1)
    wrong, right = (rates.tolist() for rates in counter_rates(code, usable))
    return [
        _vasseur_row(code, u, a, b, of_2019=of_2019) if 0 < u < code.n else code.d
        for u, a, b in zip(errors, wrong, right, strict=True)
    ]


def _alpha_steps(code: Code, alpha: float) -> list[tuple[float, int]]:
    """T(alpha) as a step function of pi0."""
    d, k = code.d, np.arange(code.majority, code.d + 1)
    log_ways = np.array([math.log(math.comb(d, each)) for each in k.tolist()])

    def is_likely(p: Array) -> Array:
        chance = log_ways + special.xlogy(k, p) + special.xlog1py(d - k, -p)
        return np.asarray(chance > math.log(alpha / code.r))

    def edge(inside: Array, outside: Array) -> Array:
        for _ in range(100):
            middle = (inside + outside) / 2
            likely = is_likely(middle)
            inside, outside = np.where(likely, middle, inside), np.where(likely, outside, middle)
        return inside

    # Each k is likely on one interval around its peak, or nowhere.
    ever = is_likely(k / d)
    low, high = edge(k / d, np.zeros(len(k)))[ever], edge(k / d, np.ones(len(k)))[ever]
    pairs = []
    for start in sorted({0.0, *low.tolist(), *high.tolist()} - {1.0}):
        largest = k[ever][(low <= start) & (start < high)].max(initial=code.majority)
        pairs.append((start, min(d, int(largest) + 1)))
    changes = [pair for i, pair in enumerate(pairs) if i == 0 or pair[1] != pairs[i - 1][1]]
    return [*changes, (1.0, d)]


def by_guess(code: Code, rows: list[Table]) -> Table:
    """From rows for errors_left_by_guess(code)."""
    return steps(Input.GUESS, enumerate(rows))


def errors_left_by_guess(code: Code) -> list[int]:
    return list(range(max(code.t, 1), 0, -1))


def alpha_table(code: Code, alpha: float) -> Table:
    by_rate = _alpha_steps(code, alpha)
    rows = []
    for right in counter_rates(code, np.clip(errors_left_by_guess(code), 1, code.n - 1))[
        1
    ].tolist():
        pairs = [(math.ceil(start / max(right, 1e-300)), value) for start, value in by_rate]
        rows.append(steps(Input.SYNDROME, (pair for pair in pairs if pair[0] <= code.r)))
    return by_guess(code, rows)
