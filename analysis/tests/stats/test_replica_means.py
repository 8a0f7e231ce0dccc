"""The interval and the lower bound of a mean of replicas, on laws whose mean is known."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from qcdfr._stats.replicas import lower_bound, summed_means


def lognormal(random, count, spread):
    return np.exp(spread * random.normal(size=count) - spread**2 / 2)


def test_the_interval_covers_the_mean_of_skewed_replicas():
    random = np.random.default_rng(1)
    means = [summed_means([2.0**-300 * lognormal(random, 60, 1.3)], 0.95) for _ in range(500)]
    trusted = [mean for mean in means if mean.effective_count >= 12]
    assert len(trusted) > 300
    assert 0.9 < np.mean([mean.low <= 2.0**-300 <= mean.high for mean in trusted]) < 0.995


def test_series_of_different_lengths_add_their_means():
    mean = summed_means([[0.01, 0.03], [0.1, 0.2, 0.3, 0.4]], 0.95)
    assert mean.value == pytest.approx(0.27)
    assert mean.low < mean.value < mean.high


def test_one_replica_that_carries_the_mean_counts_as_one():
    assert summed_means([[1e-9] * 99 + [1e-3]], 0.95).effective_count == pytest.approx(1, abs=0.01)


@pytest.mark.parametrize("chance", [0.5, 0.05, 0.002])
def test_the_lower_bound_holds_for_replicas_that_are_mostly_zero(chance):
    random = np.random.default_rng(2)
    draws = (random.random((100, 40)) < chance) * 1e-6 / chance
    assert np.mean([lower_bound(range(40), each, 0.9) > 1e-6 for each in draws]) <= 0.1


def test_the_lower_bound_nears_the_mean_of_steady_replicas():
    assert 0.85e-20 < lower_bound(range(100), [1e-20] * 100, 0.95) < 1e-20


@settings(max_examples=20)
@given(st.lists(st.floats(1e-30, 1), min_size=1, max_size=8), st.integers(2, 30))
def test_missing_replicas_count_as_zeros(values, stride):
    padded = np.zeros(stride * len(values))
    padded[stride - 1 :: stride] = values
    indices = np.flatnonzero(padded)
    whole = lower_bound(range(len(padded)), padded, 0.95)
    assert lower_bound(indices, values, 0.95) == pytest.approx(whole, rel=1e-3, abs=0)


def test_equal_replicas_still_have_an_interval():
    mean = summed_means([[1e-9] * 20], 0.95)
    assert 0.9e-9 < mean.low < 0.99e-9 < 1.01e-9 < mean.high


def test_a_lone_replica_gives_no_interval_unless_others_carry_the_sum():
    assert not summed_means([[1e-9], [1e-12] * 5], 0.95).has_interval
    assert summed_means([[1e-12], [1e-9] * 5], 0.95).has_interval
