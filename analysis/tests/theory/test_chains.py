"""The Markov chains, against the values that their authors' programs give."""

import itertools
import math
from collections import Counter

import mpmath
import numpy as np
import pytest
from qcdfr._base.errors import InputError
from qcdfr._theory.code import Code
from qcdfr._theory.models.arpin import Arpin, degrees_of, perfect_degrees
from qcdfr._theory.models.chain import FAILURES, End, Start, deep_enough, follow
from qcdfr._theory.models.sendrier_vasseur import SendrierVasseur

TOY, LARGER, BIKE = Code(587, 15, 18), Code(1723, 17, 30), Code(12323, 71, 134)


def close_to(value, digits):
    return pytest.approx(value, rel=5 * 10.0**-digits, abs=0)


def with_majority(code, t_fail, degrees=None):
    thresholds = np.full(code.r + 1, code.majority)
    return Arpin(code, 0, t_fail, degrees or perfect_degrees(code), thresholds)


def failure_from(chain, s, t, depth=1000):
    return follow(chain, [Start(s, t, 0, 1)], depth)[FAILURES].sum()


def test_sendrier_vasseur_on_a_toy_code():
    assert failure_from(SendrierVasseur(TOY, 2, 40), 180, 18) == close_to(1.02392891766e-2, 11)
    assert failure_from(SendrierVasseur(TOY, 5, 40), 180, 18) == close_to(9.767e-3, 5)
    ended = deep_enough(SendrierVasseur(TOY, 2, 40).from_uniform_errors)
    assert ended[FAILURES].sum() == pytest.approx(8.5e-3, abs=5e-5)
    assert ended.sum() == pytest.approx(1, abs=1e-12)


@pytest.mark.long
def test_sendrier_vasseur_at_bike_level_1():
    chain = SendrierVasseur(BIKE, 5, 150)
    assert failure_from(chain, 4868, 134, depth=85) == close_to(3.34521286739e-11, 11)
    ended = deep_enough(chain.from_uniform_errors)
    assert math.log2(ended[FAILURES].sum()) == pytest.approx(-34.50, abs=0.005)
    # This figure is an effect of the low t_fail.
    assert ended[End.DIVERGED] > 10**6 * ended[End.BLOCKED]


@pytest.mark.parametrize(
    ("code", "t_fail", "state", "near_codeword", "blocked"),
    [
        (TOY, 40, (180, 18, 4), 1.16907688e-4, 0.764111153),
        pytest.param(
            LARGER, 50, (400, 30, 4), 7.19651884e-5, 8.85863362e-8, marks=pytest.mark.slow
        ),
        pytest.param(
            LARGER, 60, (400, 30, 4), 7.19656508e-5, 6.72124916e-10, marks=pytest.mark.slow
        ),
    ],
)
def test_arpin_with_a_perfect_key(code, t_fail, state, near_codeword, blocked):
    ended = follow(with_majority(code, t_fail), [Start(*state, 1)], 80)
    assert ended[End.NEAR_CODEWORD] == close_to(near_codeword, 9)
    assert ended[End.BLOCKED] + ended[End.DIVERGED] == close_to(blocked, 9)


@pytest.mark.slow
def test_arpin_with_an_imperfect_key():
    chain = with_majority(LARGER, 60, {0: 1577, 1: 17, 2: 122, 4: 7})
    assert follow(chain, [Start(400, 30, 4, 1)], 40)[End.NEAR_CODEWORD] == close_to(2.679e-4, 4)


def test_the_degrees_of_a_block():
    assert degrees_of([0, 1, 3, 7], 31) == perfect_degrees(Code(31, 4, 1))
    # 0 + 3 = 1 + 2, and 0 + 2 = 1 + 1, and 1 + 3 = 2 + 2.
    assert degrees_of([0, 1, 2, 3], 31) == {0: 24, 1: 2, 2: 2, 3: 2, 4: 1}


def test_arpin_starts_from_the_largest_overlap_and_from_possible_weights():
    r, d, t = 31, 4, 5
    overlaps = Counter()
    for s, _, u, probability in with_majority(Code(r, d, t), 10).starts(60):
        assert (d * t - s) % 2 == 0
        assert d * (2 * u - t) <= s + u * (u - 1) <= d * t
        overlaps[u] += probability

    def at_most(u, errors):
        ways = sum(
            math.comb(d, k) * math.comb(r - d, errors - k) for k in range(min(u, errors) + 1)
        )
        return (ways / math.comb(r, errors)) ** r

    either = [
        sum(
            math.comb(r, k) * math.comb(r, t - k) * at_most(u, k) * at_most(u, t - k)
            for k in range(6)
        )
        for u in range(d + 1)
    ]
    expected = [(b - a) / (either[-1] - either[0]) for a, b in itertools.pairwise(either)]
    assert [overlaps[u] for u in range(1, d + 1)] == pytest.approx(expected, rel=1e-9)


def backwards(chain, s, t):
    """F(S, t) by its recursion, without limits on the exponent."""
    known = {}

    def failure(s, t):
        if end := chain.ends(s, np.array([t]), np.array([0]))[0]:
            return int(end != End.SUCCESS)
        if (s, t) not in known:
            [threshold], classes = chain.step(s, np.array([t]), np.array([0]))
            blocked, moves = 1, []
            for each in (each for each in classes if each.size[0]):
                law = np.array(list(map(mpmath.mpf, each.counters[0])))
                law /= law.sum()
                blocked *= law[:threshold].sum() ** int(each.size[0])
                for k in (k for k in range(threshold, len(law)) if law[k]):
                    after = failure(s + chain.code.d - 2 * k, int(each.t[0]))
                    moves.append((k * int(each.size[0]) * law[k], after))
            mean = sum(w * f for w, f in moves) / sum(w for w, _ in moves) if moves else 1
            known[s, t] = blocked + (1 - blocked) * mean
        return known[s, t]

    return failure(s, t)


def test_a_chain_keeps_its_precision_below_2_to_the_minus_256():
    chain = SendrierVasseur(Code(20011, 41, 4), 2, 5)
    expected = float(backwards(chain, 164, 4))
    ended = deep_enough(lambda depth: follow(chain, [Start(164, 4, 0, 1)], depth))
    assert 0 < expected < 2**-256
    assert ended[FAILURES].sum() == close_to(expected, 6)


def test_a_rate_beyond_the_range_of_doubles_is_refused():
    chain = SendrierVasseur(Code(2**20, 101, 3), 2, 4)
    with pytest.raises(InputError, match=r"below 2\^-900"):
        deep_enough(lambda depth: follow(chain, [Start(303, 3, 0, 1)], depth))
