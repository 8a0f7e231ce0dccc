"""The intervals for stop rules and for shared keys cover the true rate, by seeded simulation."""

from functools import cache

import mpmath
import numpy as np
import pytest
from qcdfr._base.grid import checkpoints
from qcdfr._stats.bounds import (
    KeyCounts,
    clopper_pearson,
    confidence_sequence,
    counted_rate,
    design_effect,
    is_ruled_out,
)
from qcdfr._study.stop import StopRule
from scipy import special

pytestmark = pytest.mark.slow

RUNS = 1000
# The nominal 95 %, less three standard errors of the simulation.
LEAST_COVERAGE = 0.95 - 3 * (0.95 * 0.05 / RUNS) ** 0.5


def failures_so_far(rate, trials):
    steps = np.diff(trials, prepend=0)
    return np.random.default_rng(1).binomial(steps, rate, (RUNS, len(steps))).cumsum(axis=1)


@pytest.mark.parametrize("rate", [0.3, 1e-3, 1e-6])
def test_the_sequence_covers_at_all_checkpoints_at_once(rate):
    trials = np.array(checkpoints(int(300 / rate) + 10**4, 1))
    failures = failures_so_far(rate, trials)
    assert (~is_ruled_out(rate, failures, trials, 0.95)).all(axis=1).mean() >= 0.95
    # Looking as often at the fixed-size interval does not.
    too_few = special.bdtr(failures[:200], trials, rate) < 0.025
    too_many = special.bdtrc(failures[:200] - 1, trials, rate) < 0.025
    assert (~(too_few | too_many)).all(axis=1).mean() < 0.85


@pytest.mark.parametrize(
    "rule", [StopRule(failures=3), StopRule(relative_error=0.5), StopRule(below=1e-5)], ids=str
)
def test_the_reported_interval_covers_where_a_rule_stops(rule):
    rate = 1.01e-5
    trials, low, high = np.array(rule.limits(10**7, 1)).T
    failures = failures_so_far(rate, trials)[:300]
    stops = (failures < low) | (failures >= high)
    stops[:, -1] = True
    rows = [
        counted_rate(int(path[at]), int(trials[at]), sequential=True)
        for path, at in zip(failures, stops.argmax(axis=1), strict=True)
    ]
    assert np.mean([row.low <= rate <= row.high for row in rows]) >= 0.95


@pytest.mark.parametrize(("k", "n"), [(1, 10), (100, 10**8), (7, 10**15), (10**6, 10**11)])
def test_the_sequence_ends_where_the_martingale_reaches_20(k, n):
    interval = confidence_sequence(k, n, 0.95)
    with mpmath.workdps(50):
        shape = mpmath.mpf(1) / 20
        for rate in map(mpmath.mpf, (interval.low, interval.high)):
            value = shape * mpmath.beta(k + shape, n - k + 1) / (rate**k * (1 - rate) ** (n - k))
            assert float(value) == pytest.approx(20, rel=1e-2)


@pytest.mark.parametrize(("k", "n"), [(0, 0), (0, 1), (1, 1), (0, 10**8), (500, 500), (3, 2**62)])
def test_the_sequence_holds_the_fixed_interval_at_the_extremes(k, n):
    wide, narrow = confidence_sequence(k, n, 0.95), clopper_pearson(k, n, 0.95)
    assert 0 <= wide.low <= narrow.low <= narrow.upper <= wide.high <= 1


def by_key(failures, size):
    failures = [int(count) for count in failures]
    return KeyCounts(
        keys=len(failures),
        failing_keys=np.count_nonzero(failures),
        size_squares=len(failures) * size**2,
        size_times_failures=size * sum(failures),
        failure_squares=sum(count**2 for count in failures),
    )


# Each is the mean rate, and a function that draws the rates of keys.
KEY_RATES = {
    "alike": (1e-3, lambda random, keys: np.full(keys, 1e-3)),
    "spread": (1e-3, lambda random, keys: random.beta(0.5, 499.5, keys)),
    "skewed": (1e-3, lambda random, keys: random.beta(0.1, 99.9, keys)),
    "weak keys": (0.01, lambda random, keys: 0.2 * (random.random(keys) < 0.05)),
    "rare weak keys": (1e-3, lambda random, keys: 0.5 * (random.random(keys) < 0.002)),
}


@cache
def simulated_rows(model, keys=300, size=1000):
    random = np.random.default_rng(2)
    samples = (random.binomial(size, KEY_RATES[model][1](random, keys)) for _ in range(RUNS))
    return [
        counted_rate(int(each.sum()), keys * size, by_key=by_key(each, size)) for each in samples
    ]


@pytest.mark.parametrize("model", KEY_RATES)
def test_the_interval_for_shared_keys_covers(model):
    rate, rows = KEY_RATES[model][0], simulated_rows(model)
    assert np.mean([row.low <= rate <= row.high for row in rows]) >= LEAST_COVERAGE
    assert np.mean([rate <= row.upper for row in rows]) >= LEAST_COVERAGE
    assert (
        np.mean([rate <= row.counts.clustering.upper_over_keys for row in rows]) >= LEAST_COVERAGE
    )


@pytest.mark.parametrize("model", ["skewed", "weak keys", "rare weak keys"])
def test_the_binomial_bound_does_not_cover_where_failures_cluster(model):
    rate = KEY_RATES[model][0]
    assert np.mean([rate <= row.counts.upper_exact for row in simulated_rows(model)]) < 0.8


def test_keys_that_are_alike_cost_little_width():
    assert np.mean([row.upper / row.counts.upper_exact for row in simulated_rows("alike")]) < 1.01


def test_the_design_effect_is_the_ratio_of_variances():
    failures, size = np.array([0, 3, 0, 9, 1, 0, 4]), 20
    rate = failures.mean() / size
    expected = failures.var(ddof=1) / (size * rate * (1 - rate))
    assert design_effect(17, 140, by_key(failures, size)) == pytest.approx(expected)
