"""The models that need no chain, against published values and against exact arithmetic."""

import math
from collections import Counter
from fractions import Fraction

import mpmath
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from qcdfr._theory.code import Code
from qcdfr._theory.models.closed_forms import log2_bf_max, log2_ledacrypt
from qcdfr._theory.models.syndrome import law_for_checks, syndrome_law
from qcdfr._theory.spectrum import sample_ledacrypt_pass_rate

BIKE = Code(12323, 71, 134)


def hypergeometric(items, marked, draws):
    ways = [
        math.comb(marked, k) * math.comb(items - marked, draws - k)
        for k in range(min(marked, draws) + 1)
    ]
    return [Fraction(each, sum(ways)) for each in ways]


def binomial(trials, chance, most):
    return [
        math.comb(trials, k) * chance**k * (1 - chance) ** (trials - k) for k in range(most + 1)
    ]


def counter_laws(code, errors):
    right = sum(hypergeometric(code.n - 1, code.row_weight - 1, errors)[1::2])
    wrong = sum(hypergeometric(code.n - 1, code.row_weight - 1, errors - 1)[::2])
    return [
        binomial(code.d, mpmath.mpf(p.numerator) / p.denominator, code.d) for p in (right, wrong)
    ]


@mpmath.workprec(1400)
def published_bf_max(code):
    product = 1
    for u in range(1, code.t + 1):
        right, wrong = ([0, *np.cumsum(law)] for law in counter_laws(code, u))
        product *= sum(
            (right[k + 1] ** (code.n - u) - right[k] ** (code.n - u)) * (1 - wrong[k + 1] ** u)
            for k in range(code.d)
        )
    return float(mpmath.log(1 - product, 2))


@mpmath.workprec(1400)
def published_ledacrypt(code, threshold, correctable):
    right, wrong = counter_laws(code, code.t)
    missed = binomial(code.t, sum(wrong[:threshold]), min(correctable, code.t))
    added = binomial(code.n - code.t, sum(right[threshold:]), correctable)
    corrected = sum(p * sum(added[: correctable - i + 1]) for i, p in enumerate(missed))
    return float(mpmath.log(1 - corrected, 2))


def exact_syndrome_law(laws, total):
    """For one check of each law, in whole numbers."""
    ways = Counter({(0, 0): 1})
    for law in laws:
        ways, before = Counter(), ways
        for (errors, weight), count in before.items():
            for k, each in enumerate(law[: total - errors + 1]):
                ways[errors + k, weight + k % 2] += count * each
    found = {weight: count for (errors, weight), count in ways.items() if errors == total and count}
    return {weight: math.log(n) - math.log(sum(found.values())) for weight, n in found.items()}


def as_dictionary(law):
    return dict(zip(law.weights.tolist(), law.log_probabilities.tolist(), strict=True))


def test_the_syndrome_weight_at_bike_level_1():
    law = syndrome_law(BIKE, 100)
    assert (law.mean, law.deviation) == pytest.approx((4868.996, 50.120), abs=5e-4)
    assert math.exp(as_dictionary(law)[4868]) == pytest.approx(0.015916, abs=5e-7)


@settings(max_examples=8)
@given(st.integers(2, 25), st.integers(1, 6), st.integers(1, 7), st.integers(2, 3))
def test_the_syndrome_law_is_exact_for_small_codes(r, d, t, n0):
    code = Code(r, min(d, r), min(t, r), n0)
    rest = code.n - code.row_weight
    ways = [math.comb(code.row_weight, k) * math.comb(rest, code.t - k) for k in range(code.t + 1)]
    exact = exact_syndrome_law([ways] * r, code.d * code.t)
    assert as_dictionary(syndrome_law(code, 1000)) == pytest.approx(exact, abs=1e-8)


def test_the_syndrome_law_is_precise_in_its_farthest_tail():
    # With at most two errors, the numbers of checks with 0, 1 and 2 of them are multinomial.
    code = Code(40009, 301, 2)
    none, one, two = (math.log(p) for p in hypergeometric(code.n, code.row_weight, 2))
    logs = {}
    for pairs in range(code.d + 1):
        counts = {none: code.r - 2 * code.d + pairs, one: 2 * (code.d - pairs), two: pairs}
        logs[counts[one]] = sum(n * log - math.lgamma(n + 1) for log, n in counts.items())
    total = np.logaddexp.reduce(list(logs.values()))
    exact = {s: log - total for s, log in logs.items() if log - total > -1000 * math.log(2)}
    found = as_dictionary(syndrome_law(code, 1000))
    assert min(exact.values()) < -900 * math.log(2)
    assert {s: found[s] for s in exact} == pytest.approx(exact, abs=1e-6)


def test_checks_may_have_different_laws():
    ways, counts = [[60, 30, 9, 1], [10, 70, 10, 10], [1, 1, 97, 1]], [20, 5, 10]
    total = round(np.dot(counts, np.dot(ways, range(4))) / 100)
    logs = np.log(np.divide(ways, 100))
    exact = exact_syndrome_law(np.repeat(ways, counts, axis=0).tolist(), total)
    assert as_dictionary(law_for_checks(counts, logs, total, 1000)) == pytest.approx(
        exact, abs=1e-8
    )


def test_the_published_rates_of_bf_max():
    assert 2 ** log2_bf_max(Code(1000, 17, 18)) == pytest.approx(2.12165726e-5, rel=1e-8)
    assert 2 ** log2_bf_max(Code(2000, 17, 18)) == pytest.approx(9.8331526e-11, rel=1e-8, abs=0)
    assert log2_bf_max(BIKE) == pytest.approx(-10.68, abs=0.005)


@pytest.mark.parametrize(
    ("code", "below"),
    [(Code(31, 9, 12), 0), (Code(499, 8, 5, 3), -9), (Code(2**20, 91, 2), -1074)],
)
def test_bf_max_equals_the_published_product(code, below):
    assert log2_bf_max(code) == pytest.approx(published_bf_max(code), abs=1e-5)
    assert log2_bf_max(code) <= below


@pytest.mark.parametrize(
    ("code", "threshold", "correctable", "log2_bound", "passing"),
    [(Code(23371, 71, 130), 39, 10, -64.03, 0.86), (Code(28277, 69, 129), 38, 11, -128.28, 0.70)],
)
def test_the_published_bounds_of_ledacrypt(code, threshold, correctable, log2_bound, passing):
    assert log2_ledacrypt(code, threshold, correctable) == pytest.approx(log2_bound, abs=0.005)
    share = sample_ledacrypt_pass_rate(code, correctable, passes=100)
    assert share == pytest.approx(passing, abs=0.1)


@pytest.mark.parametrize(
    ("code", "threshold", "correctable", "below"),
    [
        (Code(101, 7, 3), 5, 7, -4),
        (Code(101, 7, 9), 8, 2, 0),
        (Code(83579, 135, 260), 72, 18, -256),
        (Code(200003, 135, 260), 72, 18, -1074),
    ],
)
def test_ledacrypt_equals_the_published_sum(code, threshold, correctable, below):
    found = log2_ledacrypt(code, threshold, correctable)
    assert found == pytest.approx(published_ledacrypt(code, threshold, correctable), abs=1e-5)
    assert found <= below
