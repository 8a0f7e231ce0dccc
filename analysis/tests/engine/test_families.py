"""Each sampler against the exact law of its definition, enumerated on a tiny code."""

import itertools
import math
from collections import Counter
from itertools import combinations, product

import numpy as np
import pytest
from family_model import drawn, moved, mu, nu, passes_ledacrypt, words
from qcdfr._study.study import read_study
from qcdfr._theory.densities import log_density, log_expected_words
from qcdfr._theory.spectrum import passes_ledacrypt_filter
from scipy import stats

pytestmark = pytest.mark.slow

KEY = [[0, 1, 3], [0, 2, 6]]
FIXED = {"family": "fixed", "h": KEY}


def task_of(r, d, t, n0=2, **instances):
    code = {"r": r, "d": d, "t": t, "n0": n0}
    return read_study({"code": code, "instances": instances, "decoder": {"kind": "bf-max"}}).tasks[
        0
    ]


def assert_law(samples, ways):
    """`ways` lists each outcome once for every equally likely way to make it."""
    seen, law = Counter(samples), Counter(ways)
    assert seen.keys() == law.keys()
    expected = np.array(list(law.values())) * seen.total() / law.total()
    assert expected.min() >= 5
    assert stats.chisquare([seen[each] for each in law], expected).pvalue > 1e-3


def largest_multiplicity(key, r):
    within = [mu(h, r, distance) for h in key for distance in range(1, r // 2 + 1)]
    return max(within + [nu(pair, r, z) for pair in combinations(key, 2) for z in range(r)])


def key_ways(r, d, keys):
    blocks = list(combinations(range(r), d))
    scales = [k for k in range(1, r // 2 + 1) if math.gcd(k, r) == 1]
    match keys:
        case {"family": "filtered", "threshold": threshold}:
            return [k for k in product(blocks, blocks) if largest_multiplicity(k, r) < threshold]
        case {"family": "weak-3", "m": m}:
            return [k for k in product(blocks, blocks) for z in range(r) if nu(k, r, z) == m]
        case {"family": "ledacrypt", "correctable": z}:
            return [k for k in product(blocks, blocks) if passes_ledacrypt(k, r, z)]
        case {"family": "gathering", "window": window, "outside": outside}:
            gathered = [h for h in blocks if sum(i >= window for i in h) == outside]
            gathered = [h for h in gathered if h[0] == 0 or keys.get("anchor") == "none"]
            return list(product([moved(h, r, z) for h in gathered for z in range(r)], blocks))
        case {"family": "weak-1", "f": f}:
            plain = [moved(h, r, z) for h in blocks if h[f - 1] == f - 1 for z in range(r)]
        case {"family": "weak-2", "m": m}:
            plain = [h for h in blocks if mu(h, r, 1) == m]
    weak = [moved(h, r, scale=scale) for h in plain for scale in scales]
    return [*product(weak, blocks), *product(blocks, weak)]


@pytest.mark.parametrize(
    ("r", "d", "keys"),
    [
        (7, 2, {"family": "filtered", "threshold": 2}),
        (6, 3, {"family": "filtered", "threshold": 3}),
        (7, 3, {"family": "weak-1", "f": 3}),
        (6, 3, {"family": "weak-1", "f": 2}),
        (7, 3, {"family": "weak-2", "m": 2}),
        (7, 4, {"family": "weak-2", "m": 1}),
        (6, 3, {"family": "weak-2", "m": 1}),
        (7, 3, {"family": "weak-3", "m": 3}),
        (5, 3, {"family": "weak-3", "m": 2}),
        (7, 2, {"family": "gathering", "window": 3, "outside": 0, "anchor": "none"}),
        (6, 3, {"family": "gathering", "window": 2, "outside": 1, "anchor": "none"}),
        (6, 3, {"family": "gathering", "window": 3, "outside": 1}),
        (6, 2, {"family": "ledacrypt", "correctable": 1}),
    ],
    ids=str,
)
@pytest.mark.long
def test_keys_follow_their_law(r, d, keys):
    ways = key_ways(r, d, keys)
    count = 15 * len(ways) // min(Counter(ways).values())
    assert_law([tuple(map(tuple, i["h"])) for i in drawn(task_of(r, d, 0, keys=keys), count)], ways)


def error_ways(r, t, errors):
    every = list(combinations(range(2 * r), t))
    match errors:
        case {"family": "split"}:
            return [e for e in every if sum(i < r for i in e) == t // 2]
        case {"family": "near-codeword", "set": name, "overlap": overlap}:
            return [e for v in words(KEY, r, name) for e in every if len(v & set(e)) == overlap]
        case {"family": "gathered", "window": window, "outside": outside}:
            return [
                e
                for e in error_ways(r, t, {"family": "split"})
                for first in e[: t // 2]
                if sum((i - first) % r >= window for i in e[: t // 2]) == outside
            ]
        case {"family": "pairs", "distance": distance}:
            unions = ({*a, *moved(a, r, distance)} for a in combinations(range(r), t // 2))
            return [tuple(sorted(e)) for e in unions if len(e) == t]


def near(name, overlap):
    return {"family": "near-codeword", "set": name, "overlap": overlap}


@pytest.mark.parametrize(
    ("r", "t", "errors"),
    [
        (7, 4, {"family": "split"}),
        (8, 3, near("N", 2)),
        (7, 2, near("N", 0)),
        (7, 3, near("2N", 2)),
        (7, 3, near("C", 3)),
        (8, 3, near("half-codeword", 2)),
        (7, 4, {"family": "gathered", "window": 3, "outside": 0}),
        (11, 6, {"family": "pairs", "distance": 3}),
        (10, 4, {"family": "pairs", "distance": 5}),
    ],
    ids=str,
)
@pytest.mark.long
def test_errors_follow_their_law(r, t, errors):
    ways = error_ways(r, t, errors)
    count = 15 * len(ways) // min(Counter(ways).values())
    instances = drawn(task_of(r, 3, t, keys=FIXED, errors=errors), count)
    assert all(each["h"] == KEY for each in instances)
    assert_law([tuple(each["e"]) for each in instances], ways)


def test_noise_is_uniform():
    instances = drawn(task_of(8, 3, 2, syndrome_noise=3), 1000)
    assert_law([tuple(each["noise"]) for each in instances], combinations(range(8), 3))


@pytest.mark.parametrize("n0", [2, 3])
def test_properties_hold_on_a_larger_code(n0):
    r = 211

    def keys(**family):
        return [each["h"] for each in drawn(task_of(r, 7, 0, n0, keys=family), 20)]

    scales = range(1, r // 2 + 1)
    assert all(largest_multiplicity(k, r) < 3 for k in keys(family="filtered", threshold=3))
    for key in keys(family="weak-1", f=6):
        runs = (({(i + k * s) % r for k in range(6)}, h) for h in key for i in h for s in scales)
        assert any(run <= set(h) for run, h in runs)
    for key in keys(family="weak-2", m=5):
        assert any(mu(h, r, s) == 5 for h in key for s in scales)
    for key in keys(family="weak-3", m=5):
        assert any(nu(key, r, z) == 5 for z in range(r))
    for key in keys(family="gathering", window=12, outside=1):
        assert any(sum(i >= 12 for i in moved(key[0], r, z)) == 1 for z in range(r))
    for each in drawn(task_of(r, 7, 9, n0, errors=near("N", 6)), 20):
        assert any(len(v & set(each["e"])) == 6 for v in words(each["h"], r, "N"))


def density(*code, **instances):
    task = task_of(*code, **instances)
    return math.exp(log_density(task.code, task.instances))


@pytest.mark.parametrize("errors", [{"family": "split"}, {"family": "pairs", "distance": 3}])
def test_exact_densities(errors):
    share = len(set(error_ways(11, 4, errors))) / math.comb(22, 4)
    assert density(11, 3, 4, errors=errors) == pytest.approx(share)


@pytest.mark.parametrize("name", ["N", "2N", "C", "half-codeword"])
def test_near_codeword_densities_follow_from_the_expected_number_of_words(name):
    task, count = task_of(7, 3, 4, errors=near(name, 3)), len(words(KEY, 7, name))
    expected = len(error_ways(7, 4, near(name, 3))) / math.comb(14, 4)
    assert math.exp(log_expected_words(task.code, name, 3)) == pytest.approx(expected)
    assert math.exp(log_density(task.code, task.instances)) == pytest.approx(
        1 - (1 - expected / count) ** count
    )


@pytest.mark.parametrize(
    "keys",
    [
        {"family": "weak-1", "f": 4},
        {"family": "weak-2", "m": 3},
        {"family": "weak-3", "m": 4},
        {"family": "gathering", "window": 6, "outside": 0},
    ],
    ids=str,
)
def test_weak_key_densities_are_near_the_enumerated_share(keys):
    """At d = 4 these families are shifts and multiples of a few shapes, which can be counted."""
    r, shifts = 101, range(101)
    if keys["family"] == "weak-3":
        share = r / math.comb(r, 4)
    else:
        shapes = [(0, *h) for h in combinations(range(1, keys.get("window", 4)), 3)]
        weak = {moved(h, r, z, scale) for h in shapes for z in shifts for scale in range(1, r)}
        share = 1 - (1 - len(weak) / math.comb(r, 4)) ** 2
    assert density(r, 4, 0, keys=keys) == pytest.approx(share, rel=0.01)


def test_the_published_weak_1_density():
    task = task_of(9901, 71, 134, keys={"family": "weak-1", "f": 20})
    assert log_density(task.code, task.instances) / math.log(2) == pytest.approx(
        -120.170447, abs=1e-6
    )


def test_the_published_gathering_density():
    task = task_of(12323, 71, 134, keys={"family": "gathering", "window": 4000, "outside": 1})
    # Wang, Wang and Wang's 2^-87.28 also counts the few keys with nothing outside.
    assert log_density(task.code, task.instances) / math.log(2) == pytest.approx(-87.29, abs=0.005)


def test_the_published_density_of_gathered_errors():
    errors = {"family": "gathered", "window": 4000, "outside": 1}
    # 2^-98.33 with the few errors that have nothing outside.
    assert math.log2(density(12323, 71, 134, errors=errors)) == pytest.approx(-98.345, abs=0.005)


def test_the_published_pass_rate_of_ledacrypt():
    keys = {"family": "ledacrypt", "correctable": 10}
    assert density(23371, 71, 0, keys=keys) == pytest.approx(0.853, abs=0.03)


def test_the_density_and_the_sampler_of_ledacrypt_use_the_same_filter():
    def verdicts(keys):
        instances = drawn(task_of(211, 9, 0, 3, keys=keys), 60)
        found = [passes_ledacrypt_filter(np.array(each["h"]), 211, 2) for each in instances]
        assert found == [passes_ledacrypt(each["h"], 211, 2) for each in instances]
        return set(found)

    assert verdicts("uniform") == {False, True}
    assert verdicts({"family": "ledacrypt", "correctable": 2}) == {True}


def test_the_density_of_a_filter_against_plain_rejection():
    r, d, count = 587, 15, 60_000
    h = np.random.default_rng(1).integers(0, r, (count, 2, d), np.int16)
    h = h[(np.diff(np.sort(h)) > 0).all(axis=(1, 2))]
    passing = h
    for a, b in itertools.combinations_with_replacement(range(2), 2):
        apart = (passing[:, a, :, None] - passing[:, b, None, :]) % r
        apart = np.sort(apart.reshape(len(passing), -1))[:, d if a == b else 0 :]
        passing = passing[(apart[:, 2:] != apart[:, :-2]).all(axis=1)]
    estimate = density(r, d, 18, keys={"family": "filtered", "threshold": 3})
    assert stats.binomtest(len(passing), len(h), estimate).pvalue > 1e-3
