import math
import random
import statistics
from pathlib import Path
from types import SimpleNamespace

import pytest
import qcdfr
from hypothesis import given, settings
from hypothesis import strategies as st
from qcdfr._methods.bisection import SizeSearch, smallest_size
from qcdfr._methods.design.candidates import _step_to_aim, find_candidates, series_of
from qcdfr._methods.design.secure_codes import lightest_code
from qcdfr._methods.probes import Reading
from qcdfr._study.study import read_study

DECODER = {"name": "BGF", "kind": "black-gray", "threshold": "syndrome", "max_iterations": 5}
STUDY = {"code": "bike-l1", "decoder": DECODER}
SMALL = {"security": 32, "threads": 1, "quiet": True}


def bisected(shoulder, width, aim, seed):
    """The true log2 DFR at the size that noisy readings lead to, and their number."""

    def log2_dfr(r):
        past = max(r / 8000 - shoulder, 0) / width
        return -200 * past**2 / (0.05 + past) / (1 + past / 2)

    noise, known = random.Random(seed), {}
    found = smallest_size(
        range(8000, 40_000), lambda r: log2_dfr(r) * noise.gauss(1, 0.02) - aim, known, -aim / 48
    )
    return log2_dfr(found), len(known)


def test_a_step_ends_where_the_line_through_two_readings_reaches_the_aim():
    assert 9000 * _step_to_aim((8000, 60), (9000, 20)) == pytest.approx(9500)
    assert _step_to_aim((8000, 20), (9000, 20)) == math.inf


def test_noisy_curves_are_followed_to_the_aim_in_few_readings():
    """A miss costs time and no correctness, since the r that was found is judged afterwards."""
    draw = random.Random(1).uniform
    aims = [-20] * 1000 + [draw(-130, -20) for _ in range(1000)]
    found = [bisected(draw(1, 2), draw(0.15, 1.5), aim, n) for n, aim in enumerate(aims)]
    hits = [log2 == pytest.approx(aim, rel=0.1) for (log2, _), aim in zip(found, aims, strict=True)]
    assert sum(hits) >= 0.99 * len(hits)
    assert statistics.mean(readings for _, readings in found) < 10


@given(st.lists(st.integers(1, 999), min_size=1, unique=True).map(sorted), st.integers(0, 1000))
def test_signs_alone_give_a_plain_bisection(sizes, border):
    known = {}
    found = smallest_size(sizes, lambda r: -math.inf if r >= border else math.inf, known)
    assert found == next((r for r in sizes if r >= border), None)
    assert len(known) <= math.ceil(math.log2(len(sizes) + 1))


@pytest.mark.slow
@settings(max_examples=8)
@given(st.integers(2, 4), st.integers(48, 90))
def test_the_lightest_code_is_secure_and_no_lighter_one_is(n0, security):
    code = lightest_code(n0, security**2, security)
    weights = [(code.d, code.t), (code.d - 2, code.t), (code.d, code.t - 1)]
    rows = [qcdfr.params(code.r, n0=n0, d=d, t=t, security=security) for d, t in weights]
    assert [row.broken[0] for row in rows] == [False, True, True]
    assert code.d % 2


@pytest.mark.slow
def test_a_code_is_never_so_light_that_its_key_can_be_guessed():
    code = lightest_code(8, 523, 32)
    assert not qcdfr.params(523, n0=8, d=1, t=code.t, security=32).broken[0]
    assert math.comb(523, code.d) >= 2**64


@pytest.mark.slow
@pytest.mark.parametrize(("floor_at_13", "best_d"), [(-99, 13), (-22, 15)])
def test_d_is_raised_only_where_an_error_floor_is_in_the_way(floor_at_13, best_d):
    def log2_dfr(code):
        waterfall = min(-60 * (code.r / (code.d * code.t) - 1.5), 0)
        return max(waterfall, floor_at_13 - 4 * (code.d - 13) - math.log2(code.r / 500))

    def read(task, label, budget):
        return Reading(2 ** log2_dfr(task.code), log2_dfr(task.code) + 29, None)

    prober = SimpleNamespace(target=2**-27, read=read, tell=lambda text: None)
    [series] = series_of(read_study(STUDY), 32)
    found = find_candidates(series, lambda own: SizeSearch(prober, "", own.task_at, str), 1)
    best = min((each.series.task_at(each.r).code for each in found), key=lambda code: code.r)
    assert best.d == best_d
    assert -35 < log2_dfr(best) < -28


@pytest.mark.slow
def test_a_setting_that_is_a_default_only_at_bikes_weights_is_kept():
    decoder = {"threshold": {"rule": "bike-flip", "delta": 3}}
    [series] = series_of(read_study(STUDY | {"decoder": decoder}), 32)
    task = series.task_at(509)
    assert task.decoder["threshold"]["delta"] == 3
    assert task.decoder["threshold"]["minimum"] == task.code.majority


@pytest.mark.long
def test_a_counted_design_holds_on_fresh_trials_and_a_rerun_repeats_it(cli):
    study = STUDY | {"decoder": DECODER | {"max_iterations": [2, 5]}}
    codes = qcdfr.search_code(study, target="2^-5", out="out", **SMALL)
    [best] = codes[codes.best].itertuples()
    assert (best.cap, best.verdict, best.rests_on, best.r) == (5, "meets", "count", codes.r.min())
    assert f"({best.r}, {best.d}, {best.t})" in best.summary
    assert f"{best.failures:.0f} of {best.trials:,.0f} trials, which shows" in best.summary
    assert (codes.cycles > 0).all()
    assert Path("out/trade-off.pdf").read_bytes().startswith(b"%PDF")

    checked = qcdfr.params(best.r, d=best.d, t=best.t, security=32).iloc[0]
    assert (checked.two_is_primitive, checked.broken) == (True, False)
    code = {"r": [best.r * 9 // 10, best.r], "d": best.d, "t": best.t}
    fresh = qcdfr.run(STUDY | {"code": code}, trials=4000, seed=2, out="fresh", quiet=True)
    assert fresh.dfr[0] > 2**-5 > fresh.dfr[1]

    assert qcdfr.search_code(study, target="2^-5", out="out", **SMALL).equals(codes)


@pytest.mark.slow
def test_an_estimate_supports_a_design_only_once_it_has_converged(cli, made_up_estimates):
    made_up_estimates(
        lambda budget: 2**-17, lambda code: 2 ** (-code.r / 30 + code.d / 4), converged_from=8e5
    )
    arguments = {"target": "2^-14", "out": "out", **SMALL}
    codes = qcdfr.search_code(STUDY, budget=2e5, **arguments)
    [early] = codes[codes.best].itertuples()
    assert (early.verdict, early.converged) == ("undecided", False)
    assert "has not converged" in early.summary
    assert "not converged" in qcdfr.table(codes, format="latex").partition(r"\toprule")[2]

    codes = qcdfr.search_code(STUDY, budget=8e5, **arguments)
    [late] = codes[codes.best].itertuples()
    assert (late.verdict, late.rests_on, late.converged) == ("supported", "estimate", True)
    assert late.ci_high <= 2**-14
    assert "is no proof" in late.summary


@pytest.mark.slow
def test_a_decoder_that_never_succeeds_finds_no_code(cli):
    hopeless = STUDY | {"decoder": {"kind": "bf-max", "max_iterations": 1}}
    [row] = qcdfr.search_code(hopeless, target=0.1, **SMALL).itertuples()
    assert (row.verdict, row.r, row.best) == ("not found", None, False)
    assert "found no code" in row.summary


@pytest.mark.slow
@pytest.mark.parametrize(
    ("study", "flags", "cause"),
    [
        ("bike-level-1", [], "follow from the code"),
        ("near-codewords", [], "decoder '"),
        ("design-128", ["--security", 8], "--security"),
        ("design-128", ["--target", 1], "--target"),
        ("design-128", ["--plot", "plot.jpg"], ".pdf"),
        ("design-128", ["--width", "wide"], "--width"),
        ("design-128", ["--budget", 100, "--target", "2^-64"], "--budget"),
    ],
)
def test_refusals_name_the_cause(cli, study, flags, cause):
    done = cli("search", "code", study, "--security", 32, "--target", 0.1, *flags)
    assert (done.status, cause in done.err) == (2, True), done.err
