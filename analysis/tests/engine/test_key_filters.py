"""Filters with separate limits, against NumPy's view of the same keys."""

import math

import numpy as np
import pytest
import qcdfr
from family_model import drawn
from qcdfr._methods.causes.patterns import key_multiplicities
from qcdfr._study.study import read_study
from qcdfr._theory.densities import share_rejected
from scipy import stats

pytestmark = pytest.mark.slow

CODE = {"r": 1019, "d": 21, "t": 8}
DECODER = {"max_iterations": 3, "threshold": {"rule": "schedule", "values": [14, 12]}}


def study_with(code=CODE, **limits):
    keys = {"family": "filtered", **limits} if limits else "uniform"
    return {"code": code, "instances": {"keys": keys}, "decoder": DECODER}


def signs_of_keys(count, **limits):
    """A row for each key: its largest mu, nu and Fourier coefficient."""
    [task] = read_study(study_with(**limits)).tasks
    keys, r = np.array([each["h"] for each in drawn(task, count)]), task.code.r
    blocks = np.zeros((count, 2, r))
    np.put_along_axis(blocks, keys, 1, axis=2)
    largest = np.abs(np.fft.fft(blocks))[..., 1:].max(axis=(1, 2))
    return np.column_stack([[key_multiplicities(key, r) for key in keys], largest])


@pytest.fixture(scope="module")
def uniform():
    return signs_of_keys(6000)


@pytest.mark.parametrize(
    "limits",
    [{"mu": 4}, {"nu": 5}, {"mu": 6}, {"fourier": 12.5}, {"fourier": 15}, {"mu": 5, "nu": 4}],
    ids=str,
)
def test_a_filter_keeps_the_uniform_keys_that_pass_and_says_how_many_do_not(uniform, limits):
    ends = np.array([limits.get(name, math.inf) for name in ("mu", "nu", "fourier")])
    passing, signs = uniform[(uniform < ends).all(axis=1)], signs_of_keys(600, **limits)
    assert (signs < ends + 0.01 * np.array([0, 0, 1])).all()
    assert (stats.mannwhitneyu(signs, passing).pvalue > 1e-3).all()
    [task] = read_study(study_with(**limits)).tasks
    seen = stats.binomtest(len(uniform) - len(passing), len(uniform)).proportion_ci(0.999)
    assert 0.9 * seen.low < share_rejected(task.code, task.instances["keys"]) < 1.1 * seen.high


@pytest.mark.parametrize(
    ("code", "limits", "cause"),
    [
        (CODE, {"mu": None}, "need a limit"),
        (CODE, {"threshold": 4, "nu": 5}, "stands for both"),
        (CODE, {"fourier": 22}, "from 1 to d = 21"),
        (CODE, {"fourier": 6}, "almost no key"),
        ({"r": 13, "d": 3, "t": 1}, {"fourier": 1.5}, "almost no key"),
        (CODE, {"nu": 2}, "almost no key"),
        (CODE | {"r": 1020}, {"fourier": 14}, "prime"),
    ],
)
def test_a_filter_that_cannot_work_is_refused(code, limits, cause):
    with pytest.raises(qcdfr.InputError, match=cause):
        read_study(study_with(code, **limits))


@pytest.mark.long
def test_an_estimate_under_a_filter_meets_its_count_and_gives_the_keys_rejected(cli):
    study = study_with(CODE | {"t": 28}, mu=5, fourier=13)
    counted = qcdfr.run(study, trials=3e5, seed=2, out="counted", quiet=True).iloc[0]
    row = qcdfr.estimate(study, method="annealing", budget=1e6, out="out", quiet=True).iloc[0]
    low, high = (2 ** sum_of_parts(row, end) for end in ("log2_low", "log2_high"))
    assert counted.failures > 10
    assert low < counted.ci_high
    assert counted.ci_low < high < 3 * low
    assert row.keys_rejected == pytest.approx(1 - row.density)


def sum_of_parts(row, end):
    return np.logaddexp2.reduce([part[end] for part in row.parts if part[end] is not None])
