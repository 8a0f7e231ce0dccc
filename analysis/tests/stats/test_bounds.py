import math

import mpmath
import pytest
import qcdfr
from hypothesis import given
from hypothesis import strategies as st

mpmath.mp.dps = 50


@pytest.mark.parametrize(
    ("failures", "method", "classic", "exact", "ci_high"),
    [
        (0, "rule-of-three", 3, 2.99573, 3.68888),
        (1, "chi-square", 3.68888, 4.74386, 5.57164),
        (2, "chi-square", 5.57164, 6.29579, 7.22469),
        (4, "chi-square", 8.76727, 9.15352, 10.24159),
        (7, "chi-square", 13.05947, 13.14811, 14.42267),
    ],
)
def test_check_values(cli, failures, method, classic, exact, ci_high):
    row = cli("bounds", failures, "10^8", "--format", "json").json
    assert row == qcdfr.bounds(failures, 1e8)
    scaled = [1e8 * row[name] for name in ("dfr", "upper_classic", "upper_exact", "ci_high")]
    assert scaled == pytest.approx([failures, classic, exact, ci_high], abs=1e-5)
    assert (row["classic_method"], row["upper_method"]) == (method, "clopper-pearson")
    assert row["upper"] == row["upper_exact"]


def at_most(failures, trials, rate):
    """P[Bin(trials, rate) <= failures], summed downward until the terms no longer matter."""
    p = mpmath.mpf(rate)
    term = mpmath.binomial(trials, failures) * p**failures * (1 - p) ** (trials - failures)
    total = term
    for k in range(failures, 0, -1):
        term *= k * (1 - p) / ((trials - k + 1) * p)
        total += term
        if term < total * 1e-15:
            break
    return total


@pytest.mark.parametrize("confidence", [0.95, 0.999999])
@pytest.mark.parametrize("trials", [2000, 10**6, 10**9, 10**12, 10**15, 2**62])
@pytest.mark.parametrize("failures", [0, 1, 2, 19, 20, 100, 999, 1000, 1001])
def test_exact_bounds_solve_the_binomial_equation(failures, trials, confidence):
    row, alpha = qcdfr.bounds(failures, trials, confidence), 1 - confidence
    equations = [("upper_exact", failures, alpha), ("ci_high", failures, alpha / 2)]
    if failures:
        equations.append(("ci_low", failures - 1, 1 - alpha / 2))
    for name, k, target in equations:
        above, below = (at_most(k, trials, row[name] * (1 + by)) for by in (-1e-6, 1e-6))
        assert above > target > below, name


@pytest.mark.parametrize(("failures", "trials"), [(10**9, 10**15), (10**14, 10**15)])
def test_with_many_failures_the_interval_is_gaussian(failures, trials):
    row, rate = qcdfr.bounds(failures, trials), failures / trials
    deviation = math.sqrt(rate * (1 - rate) / trials)
    scores = [(row[name] - rate) / deviation for name in ("ci_low", "upper", "ci_high")]
    assert scores == pytest.approx([-1.959964, 1.644854, 1.959964], abs=1e-3)


@pytest.mark.parametrize("trials", [1000, 10**15])
def test_classic_bounds_at_another_level(trials):
    def classic(failures):
        row = qcdfr.bounds(failures, trials, 0.99)
        return row["classic_method"], row["upper_classic"] * trials

    assert classic(0) == ("rule-of-three", pytest.approx(math.log(100)))
    mean = mpmath.findroot(lambda x: mpmath.gammainc(19, x, regularized=True) - 0.005, 30)
    assert classic(19) == ("chi-square", pytest.approx(float(mean)))
    score = float(mpmath.sqrt(2) * mpmath.erfinv(0.99))
    assert classic(20) == ("gaussian", pytest.approx(20 + score * (20 - 400 / trials) ** 0.5))


@given(st.data(), st.integers(1, 10**15), st.floats(0.6, 0.9999))
def test_bounds_are_ordered(data, trials, confidence):
    failures = data.draw(st.integers(0, trials))
    row = qcdfr.bounds(failures, trials, confidence)
    assert 0 <= row["ci_low"] <= row["dfr"] <= row["upper"] <= row["ci_high"] <= 1
    assert row["dfr"] <= row["upper_classic"] <= 1


def test_the_table_names_the_bound_to_quote(cli):
    lines = dict(line.split(maxsplit=1) for line in cli("bounds", 1, "1e8").out.splitlines())
    assert lines["upper"].startswith("4.744e-08")
    assert lines["classic"] == "3.689e-08 (chi-square)"
