"""Equations 4.1 and 4.5 of Guimarães's thesis."""

import itertools
import math

import pytest
import qcdfr
from qcdfr._theory.arithmetic import least_auxiliary, least_factor


def test_the_thesis_inversion_factor_falls_just_short():
    assert qcdfr.log2_inversion_failure(32749, 0.5254) == pytest.approx(-127.1, abs=0.05)
    assert qcdfr.log2_inversion_failure(32749, 0.5255) == pytest.approx(-128.2, abs=0.05)
    assert least_factor(32749, 128) == 0.5255


@pytest.mark.parametrize(
    ("r", "factor", "allowed"), [(50, 0.55, 55), (7, 0.1, 2), (900, 0.99, 1782)]
)
def test_inversion_failure_is_the_binomial_tail(r, factor, allowed):
    tail = sum(math.comb(2 * r, k) for k in range(allowed + 1, 2 * r + 1))
    assert qcdfr.log2_inversion_failure(r, factor) == pytest.approx(math.log2(tail) - 2 * r)


@pytest.mark.parametrize(
    ("longest_gap", "published", "log2_failure", "needed"),
    [(512, 47, -124.3, 48), (1024, 20, -124.5, 21), (2048, 9, -143.5, 9), (4096, 4, -164.6, 4)],
)
def test_the_auxiliary_weights_of_table_4_1(longest_gap, published, log2_failure, needed):
    found = qcdfr.log2_multiplication_failure(32749, 137, longest_gap, published)
    assert found == pytest.approx(log2_failure, abs=0.05)
    assert least_auxiliary(32749, 137, longest_gap, 128) == needed


@pytest.mark.parametrize(("r", "d", "longest"), [(19, 4, 3), (20, 5, 4), (16, 1, 5), (9, 3, 1)])
def test_multiplication_failure_counts_compositions_and_bounds_the_toolbox(r, d, longest):
    def share_above(auxiliary, cut_lists, violations):
        totals = [sum(violations(b - a) for a, b in itertools.pairwise(c)) for c in cut_lists]
        return sum(total > auxiliary for total in totals) / len(totals)

    compositions = [(0, *cuts, r) for cuts in itertools.combinations(range(1, r), d - 1)]
    supports = [(0, *cuts) for cuts in itertools.combinations(range(1, r + 1), d)]
    for auxiliary in range(r // longest + 1):
        rate = 2 ** qcdfr.log2_multiplication_failure(r, d, longest, auxiliary)
        assert rate == pytest.approx(share_above(auxiliary, compositions, lambda g: g // longest))
        assert share_above(auxiliary, supports, lambda g: (g - 1) // longest) <= rate + 1e-12


def test_all_steps_never_fail():
    assert qcdfr.log2_inversion_failure(587, 1) == -math.inf


@pytest.mark.parametrize(
    ("function", "arguments", "field"),
    [
        ("log2_inversion_failure", (587, 0), "factor"),
        ("log2_inversion_failure", (587, math.nan), "factor"),
        ("log2_inversion_failure", (2, 0.5), "r"),
        ("log2_multiplication_failure", (587, 588, 64, 1), "d"),
        ("log2_multiplication_failure", (587, 15, 64, -1), "auxiliary"),
        ("log2_multiplication_failure", (2**20, 1023, 64, 1), "longest_gap"),
    ],
)
def test_bad_input_names_its_field(function, arguments, field):
    with pytest.raises(qcdfr.InputError, match=f"^{field}: "):
        getattr(qcdfr, function)(*arguments)
