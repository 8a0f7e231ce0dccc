"""Chou's iteration histograms (QcBits, section 6), simulated again with a new key each trial."""

import numpy as np
import pytest
import qcdfr
from scipy import stats

pytestmark = pytest.mark.slow

SMALL, LARGE = {"r": 4801, "d": 45, "t": 84}, {"r": 9857, "d": 71, "t": 134}
LONG_SCHEDULE = [48, 47, 46, 45, 44, 43, 42, 42, 41, 41, 40, 40, 39, 39, 38, 38, 37, 37, 36]
LONG_COUNTS = [142, 78876, 578963, 290615, 43180, 6363, 1309, 336, 108, 54, 27, 7, 4, 4]
# The code, the schedule, the successes after 1, 2, ... iterations, the failures, and our trials.
ROWS = [
    (SMALL, [29, 27, 25, 24, 23, 23], [0, 752, 69732674, 30232110, 34417, 47], 0, 20_000),
    (
        SMALL,
        [28, 26, 24] + [23] * 7,
        [0, 9794, 87815060, 12079266, 51387, 3833, 519, 70, 10, 1],
        40060,
        40_000,
    ),
    (
        LARGE,
        [44, 42, 40, 37] + [36] * 8,
        [0, 0, 86592, 53307303, 42797368, 2856446, 235479, 24501, 2651, 333, 26, 3],
        689298,
        15_000,
    ),
    (LARGE, LONG_SCHEDULE, [0] * 5 + LONG_COUNTS, 12, 10_000),
]
# His trials share keys, which gives his counts about this many times the binomial variance.
OVERDISPERSION = 9
LEVEL = 1e-3


def p_value(code, schedule, successes, failures, trials, folder):
    """A two-sample chi-square test, in which rare outcomes are pooled."""
    threshold = {"rule": "schedule", "values": schedule}
    study = {"code": code, "decoder": {"max_iterations": len(schedule), "threshold": threshold}}
    [row] = qcdfr.run(study, trials=trials, out=folder, quiet=True).to_dict("records")
    by_iterations = [row["histogram"].get(str(i + 1), 0) for i in range(len(schedule))]
    ours, his = np.array([*by_iterations, row["failures"]]), np.array([*successes, failures])
    assert ours.sum() == trials
    assert his.sum() in (10**6, 10**8)
    expected = his / his.sum() * trials
    rare = expected < 5
    rare[np.argmin(np.where(rare, np.inf, expected))] |= expected[rare].sum() < 5
    ours, expected = (np.append(each[~rare], each[rare].sum()) for each in (ours, expected))
    widening = 1 + OVERDISPERSION * trials / his.sum()
    return stats.chi2.sf(((ours - expected) ** 2 / expected).sum() / widening, len(ours) - 1)


@pytest.mark.parametrize("row", ROWS, ids=lambda row: f"{row[0]['r']}-from-{row[1][0]}")
def test_histogram_agrees(row, tmp_path):
    assert p_value(*row, tmp_path) > LEVEL


@pytest.mark.parametrize("shift", [-1, 1])
@pytest.mark.parametrize(("row", "iteration"), [(0, 0), (0, 1), (0, 2), (2, 3), (3, 5)])
@pytest.mark.long
def test_one_threshold_off_by_one_is_noticed(row, iteration, shift, tmp_path):
    code, schedule, successes, failures, trials = ROWS[row]
    wrong = [value + shift * (i == iteration) for i, value in enumerate(schedule)]
    assert p_value(code, wrong, successes, failures, trials, tmp_path) < LEVEL
