"""Python that works in a notebook works as a decoder."""

import functools
import pickle
import sys
import xml.dom.minidom
from pathlib import Path

import numpy as np
import pytest
import qcdfr
from plugin_studies import TOY_CODE, max_delta
from scipy.special import gammaln
from scipy.stats import binom

pytestmark = pytest.mark.slow

FROZEN = binom(2, 0.5)


def failures_of(*decoders):
    capped = [each | {"max_iterations": 8} for each in decoders]
    study = {"code": TOY_CODE, "decoder": capped}
    return qcdfr.run(study, trials=100, threads=1, quiet=True).failures.tolist()


def flip_near_the_top(state, gap):
    counters = state.counters()
    state.flip(counters >= counters.max() - gap)


def with_submodule(state):
    flip_near_the_top(state, xml.dom.minidom.Node.ELEMENT_NODE)


def with_scipy(state):
    flip_near_the_top(state, gammaln(1) + binom.ppf(0.5, 2, 0.5))


def with_object(state):
    flip_near_the_top(state, FROZEN.median())


@functools.cache
def one():
    return 1


def with_decorated_helper(state):
    flip_near_the_top(state, one())


def with_schedule(state, gaps):
    flip_near_the_top(state, gaps[min(state.iteration, len(gaps)) - 1])


def test_submodules_scipys_names_objects_and_decorators(cli):
    steps = [with_submodule, with_scipy, with_object, with_decorated_helper]
    assert failures_of(max_delta(1), *({"step": each} for each in steps)) == [11] * 5
    code = qcdfr.report("results/study", format="code")
    assert "from scipy.special import gammaln\nfrom scipy.stats import binom\n" in code
    assert "@functools.cache\ndef one" in code


def test_a_helper_file_and_a_cell_whose_source_is_gone(cli, tmp_path, monkeypatch):
    Path("beside.py").write_text("def gap():\n    return 1\n")
    monkeypatch.syspath_prepend(tmp_path)
    cell = {"__name__": "__main__"}
    timed = """\
from beside import gap

def step(state):
    counters = state.counters()
    state.flip(counters >= counters.max() - gap())
"""
    exec(compile(timed, "<timed exec>", "exec"), cell)
    try:
        assert failures_of({"step": cell["step"]}) == [11]
    finally:
        del sys.modules["beside"]


def test_numba_may_cache(cli):
    Path("jit.py").write_text("""\
from numba import njit

@njit(cache=True)
def near_the_top(counters):
    return counters >= counters.max() - 1

def step(state):
    state.flip(near_the_top(state.counters()))
""")
    assert failures_of({"kind": "python", "file": "jit.py"}) == [11]


def test_a_list_inside_a_list_is_one_value(cli):
    decoder = {"step": with_schedule, "settings": {"gaps": [[1], [3, 2, 1]]}}
    first, second = failures_of(decoder)
    assert first == 11 != second
    assert qcdfr.load("results/study")["settings.gaps"].tolist() == [[1], [3, 2, 1]]
    assert qcdfr.run("results/study", trials=120, run_code=True).trials.tolist() == [120, 120]


def by_signs(state):
    checks = (state.key[:, None, :] + np.arange(state.code.r)[:, None]) % state.code.r
    scores = (1 - 2 * state.syndrome)[checks].sum(axis=2).ravel()
    assert state.syndrome @ state.syndrome == state.syndrome_weight
    assert (state.counters() * 10**6).max() == 10**6 * (state.code.d - scores.min()) // 2
    state.flip(scores <= scores.min() + 2)


def test_ordinary_arithmetic_on_the_state_is_right(cli):
    assert failures_of({"step": by_signs}) == [11]


def test_an_engine_gives_wide_arrays_and_can_be_pickled():
    engine = qcdfr.Engine({"decoder": "bgf-l1"})
    drawn = engine.instances(range(2))
    syndrome, counters = drawn.syndromes[0], engine.counters(drawn.keys, drawn.syndromes)[0]
    assert syndrome @ syndrome == np.count_nonzero(syndrome) > 4000
    assert counters @ counters == sum(each**2 for each in counters.tolist())
    decoded = engine.decode(drawn.keys, drawn.errors)
    copy = pickle.loads(pickle.dumps(engine))
    assert np.array_equal(copy.instances(range(2)).errors, drawn.errors)
    assert np.array_equal(copy.decode(drawn.keys, drawn.errors).iterations, decoded.iterations)
