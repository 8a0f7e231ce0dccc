"""The tests for two rates against SciPy's, and the coverage of their intervals."""

from functools import cache

import numpy as np
import pytest
import qcdfr
from hypothesis import given, settings
from hypothesis import strategies as st
from qcdfr._methods.compare import compare_rows
from qcdfr._report.rows import report_rows
from qcdfr._stats.ratios import PairCounts, paired, paired_sequential, unpaired
from qcdfr._store.imported.record import Imported
from scipy import stats

pytestmark = pytest.mark.slow

counts = st.integers(1, 400).flatmap(lambda n: st.tuples(st.integers(0, n), st.just(n)))
few = st.integers(0, 60)


@settings(max_examples=40)
@given(counts, counts)
def test_unpaired_is_fishers_central_test(first, second):
    table = [[k, n - k] for k, n in (first, second)]
    tails = [stats.fisher_exact(table, alternative=side).pvalue for side in ("less", "greater")]
    ratio = unpaired(first, second, 0.05)
    assert ratio.p_value == pytest.approx(min(1, 2 * min(tails)), rel=2e-3, abs=1e-12)
    assert (ratio.low <= 1 <= ratio.high) == (ratio.p_value >= 0.05)


@pytest.mark.parametrize("trials", [10**8, 10**15])
def test_rare_failures_give_the_conditional_binomial_interval(trials):
    exact = stats.binomtest(7, 9, 1 / 4).proportion_ci()
    ratio = unpaired((7, trials), (2, 3 * trials), 0.05)
    assert [ratio.low, ratio.high] == pytest.approx([3 * p / (1 - p) for p in exact], rel=1e-5)


@settings(max_examples=25)
@given(few, few, few)
def test_paired_is_mcnemars_exact_test(both, one, other):
    ratio = paired(PairCounts(1000, both, one, other), 0.05)
    expected = stats.binomtest(one, one + other).pvalue if one + other else 1
    assert ratio.p_value == pytest.approx(expected, rel=1e-9, abs=1e-14)
    assert (ratio.low <= 1 + 1e-8 and ratio.high >= 1 - 1e-8) == (expected >= 0.05)
    if both + other:
        assert ratio.low - 1e-8 <= (both + one) / (both + other) <= ratio.high + 1e-8


@pytest.mark.parametrize(("p1", "p2"), [(0.5, 0.5), (0.9, 0.3), (0.15, 0.6), (0.02, 0.97)])
def test_unpaired_coverage_over_all_outcomes(p1, p2):
    chances = np.outer(stats.binom.pmf(range(8), 7, p1), stats.binom.pmf(range(6), 5, p2))
    covered = [[r.low <= p1 / p2 <= r.high for r in row] for row in _all_unpaired()]
    assert chances[np.array(covered)].sum() >= 0.8


@cache
def _all_unpaired():
    return [[unpaired((one, 7), (other, 5), 0.2) for other in range(6)] for one in range(8)]


@pytest.mark.parametrize("shares", [(0.6, 0.3, 0.1), (0.1, 0.4, 0.5), (0.7, 0.3, 0), (0, 0.2, 0.8)])
def test_paired_coverage_over_all_outcomes(shares):
    truth = (shares[0] + shares[1]) / (shares[0] + shares[2])
    covering = [split for split, r in _all_paired().items() if r.low <= truth <= r.high]
    assert stats.multinomial.pmf(covering, 8, shares).sum() >= 0.8


@cache
def _all_paired():
    splits = [(8 - one - other, one, other) for one in range(9) for other in range(9 - one)]
    return {split: paired(PairCounts(100, *split), 0.2) for split in splits}


def test_the_paired_sequence_holds_at_every_look():
    random, missed = np.random.default_rng(1), 0
    for _ in range(30):
        looks = random.multinomial([10, 30, 200], [0.5, 0.3, 0.2]).cumsum(axis=0).tolist()
        ratios = [paired_sequential(PairCounts(10**6, *look), 0.2) for look in looks]
        missed += any(not ratio.low <= 0.8 / 0.7 <= ratio.high for ratio in ratios)
    assert missed <= 0.2 * 30
    assert paired_sequential(PairCounts(10**6, 500, 300, 150), 0.05).low > 1


@pytest.mark.parametrize("rate", [0.002, 0.0369, 0.2, 0.5, 0.93])
def test_clopper_pearson_coverage_over_all_outcomes(rate):
    rows = [qcdfr.bounds(failures, 100) for failures in range(101)]
    chances = stats.binom.pmf(range(101), 100, rate)
    assert chances @ [row["ci_low"] <= rate <= row["ci_high"] for row in rows] >= 0.95
    assert chances @ [rate <= row["upper"] for row in rows] >= 0.95


def test_the_classic_bound_covers_only_88_percent_at_its_worst():
    covering = [k for k in range(60) if qcdfr.bounds(k, 1e8)["upper_classic"] >= 3.69e-8]
    assert round(stats.poisson.pmf(covering, 3.69).sum(), 2) == 0.88


def test_separate_intervals_cover_where_whole_keys_fail():
    missed = 0
    for bad_keys in np.random.default_rng(3).binomial(200, [0.1, 0.05], (60, 2)).tolist():
        sources = [
            Imported(200 * 50, 50 * bad, name, id=name, trials_per_key=50)
            for name, bad in zip("ab", bad_keys, strict=True)
        ]
        [row] = compare_rows(report_rows(sources), resources=None)
        assert row.method == "separate-intervals"
        missed += not row.ratio_low <= 2 <= (row.ratio_high or np.inf)
    assert missed <= 0.05 * 60
