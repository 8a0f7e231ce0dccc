"""Tuning where failures are too rare to count."""

import itertools
import math
from pathlib import Path

import numpy as np
import pytest
import qcdfr
from qcdfr._methods.steering import Steering, steering_task
from qcdfr._methods.tune.deep import DeepSearch, _HardSet
from qcdfr._methods.tune.goals import Goal
from qcdfr._methods.tune.hard import Cause, draw_hard_instances
from qcdfr._methods.tune.outcomes import decode_all
from qcdfr._methods.tune.scope import Scope
from qcdfr._methods.tune.state import Depth, Rated, State, saved_state
from qcdfr._report.evidence import Evidence
from qcdfr._runs.launch import trace
from qcdfr._runs.resources import Resources
from qcdfr._study.study import read_study

pytestmark = pytest.mark.slow

CODE = {"r": 1019, "d": 15, "t": 8}


def study_with(values, cap=3, **others):
    decoder = {"max_iterations": cap, "threshold": {"rule": "schedule", "values": values}}
    return {"code": CODE, "decoder": decoder} | others


def test_hard_instances_are_decoded_as_given_and_do_not_depend_on_the_threads(tmp_path):
    tasks = read_study(study_with([[10], [8]], instances={"syndrome_noise": 1})).tasks
    tilts = Steering(tmp_path, Resources()).pilots(tasks[0], 10**7)
    [bulk] = (each for each in tilts if each.name == "low-contrast")
    wanted = [(Cause(tasks[0], bulk.name, bulk.pilot.plan, -20), 256)]
    one, other = (
        draw_hard_instances(wanted, np.random.default_rng(1), tmp_path, resources)[0][0]
        for resources in (Resources(threads=1), Resources(threads=2))
    )
    assert np.array_equal(one, other)
    rows = [np.frombuffer(bytes.fromhex(each.decode()), ">u4").tolist() for each in one]
    items = [
        {"task": task, "trial": 0, "key": row[:30], "error": row[30:38], "noise": row[38:]}
        for row, task in itertools.product(rows, range(2))
    ]
    alone = trace(tasks, items, Resources(threads=1, backend="reference"))
    failed = decode_all(tasks, one, tmp_path, Resources()).failed
    assert failed.ravel().tolist() == [each["residual_weight"] > 0 for each in alone]
    assert 0.01 < failed[:, 0].mean() < 0.5


def test_the_model_is_exact_for_a_normal_margin():
    def below(x):
        return math.erfc(-x / math.sqrt(2)) / 2

    instances, tilt = 10**9, 11
    cause = Cause(None, "", {}, math.log2(below(-13)))
    failures = instances * np.array([below(tilt - 12), below(tilt - 14)])
    predicted = cause.predicted(instances * below(tilt - 13), failures, instances)
    assert predicted == pytest.approx(np.log2([below(-12), below(-14)]), abs=0.01)


def test_a_losers_cause_counts_only_what_a_candidate_adds_to_the_leaders_own_rate():
    cause, failed = Cause(None, "", {}, -100), np.arange(10_000)
    leader, worse = cause.predicted(1000, np.array([100, 300]), 10_000)
    hard = _HardSet(cause, failed, failed < 1000, failed < 100, leader_log2_rate=leader - 10)
    rates = hard.log2_rates(np.array([50, 100, 300]), 10_000)
    assert rates == pytest.approx([-np.inf, -np.inf, math.log2(2**worse - 2**leader) - 10])


@pytest.mark.parametrize("pilots_err_by", [1, 2**-40])
def test_a_challenger_wins_neither_by_a_missing_cause_nor_by_low_pilots(
    pilots_err_by, tmp_path, monkeypatch
):
    good, bad = read_study(study_with([[11, 9, 8], [8]])).tasks
    scope = Scope(good, "schedule")
    depth = Depth(challenger=Rated(bad.decoder, dict.fromkeys(["low-contrast", "decoy"], -200.0)))
    state = State({}, good.decoder, [], depth=depth)
    steering = Steering(tmp_path, Resources())
    search = DeepSearch(scope, Goal("dfr", None), state, tmp_path, Resources(), depth, steering)
    assert search.step(10**7)
    true_rate = Evidence.pilot_rate.fget
    monkeypatch.setattr(Evidence, "pilot_rate", property(lambda e: pilots_err_by * true_rate(e)))
    assert search.step(10**7)
    assert state.winner == good.decoder
    assert [each.decoder for each in depth.losers] == [bad.decoder]
    steered = {each.name for each in (tmp_path / "steering").iterdir()}
    assert steered == {steering_task(each).id for each in (good, bad)}


def test_a_decoder_that_lost_does_not_challenge_again(tmp_path):
    [start] = read_study(study_with([8])).tasks
    scope, depth = Scope.read(start, None, ["threshold.minimum=1:9"]), Depth(reach=0)
    state = State({}, scope.starting_points(start.decoder)[0], [], depth=depth)
    steering = Steering(tmp_path, Resources())
    search = DeepSearch(scope, Goal("dfr", None), state, tmp_path, Resources(), depth, steering)
    assert search.step(10**7)
    assert search.step(10**7)
    assert depth.challenger.decoder["threshold"]["minimum"] == 9
    depth.losers, depth.challenger = [Rated(depth.challenger.decoder, {})], None
    assert search.step(10**7)
    assert not depth.challenger


def test_a_counted_gain_is_kept_where_the_budget_does_not_pay_for_pilots(cli):
    study = study_with([10], cap=10) | {"code": {"r": 887, "d": 11, "t": 14}, "trials": 1000}
    table = qcdfr.tune(study, budget=3e5, out="out", quiet=True)
    assert saved_state(Path("out"), {}).depth == Depth()
    assert list(table.kept) == [False, True]
    assert table.failures[0] > 500 > 5 > table.failures[1]


def test_a_search_that_sees_no_failure_keeps_the_users_decoder(cli):
    study = {"code": "bike-l1", "decoder": {"preset": "bike-flip-l1", "max_iterations": 5}}
    table = qcdfr.tune(study, budget=25_000, out="out", quiet=True)
    assert list(table.kept) == [True]
    assert read_study("out/tuned.toml").tasks == read_study(study).tasks


@pytest.mark.long
def test_it_finds_a_gain_that_no_count_of_its_budget_sees(cli):
    Path("start.toml").write_text(START)
    finished = cli("tune", "start.toml", "--budget", "5e6", "--out", "out", "--quiet")
    assert "hard instances steered it" in finished.out
    assert "[tuned] is kept" in finished.out
    rows = qcdfr.load("out").set_index("decoder")
    assert rows.ci_high["tuned"] < rows.at_least["start"] / 4
    assert rows.dfr["start"] < 1 / 5e6
    assert not set(rows.task) & {each.name for each in Path("out/steering").iterdir()}


@pytest.mark.long
def test_interruptions_change_nothing(cli, monkeypatch):
    def searched(out):
        flags = ["--budget", "2e6", "--out", out, "--quiet"]
        while cli("tune", "start.toml", *flags).status == 3:
            pass
        return vars(saved_state(Path(out), {})) | {"seconds": None, "pool": None}

    def save_or_stop(state, folder):
        if next(saves) % 2 == 0:
            raise KeyboardInterrupt
        save(state, folder)

    Path("start.toml").write_text(START)
    whole, save, saves = searched("whole"), State.save, itertools.count(1)
    monkeypatch.setattr(State, "save", save_or_stop)
    assert searched("parts") == whole
    assert whole["depth"].leader.decoder != read_study("start.toml").tasks[0].decoder


@pytest.mark.long
@pytest.mark.parametrize("goal", ["cap", "iterations"])
def test_the_other_goals_keep_a_target_that_cannot_be_counted(goal, tmp_path):
    study = study_with([13, 12, 11, 10, 9, 8], cap=9) | {"code": {"r": 4001, "d": 13, "t": 4}}
    table = qcdfr.tune(study, budget=4e6, minimize=goal, target="2^-26", out=tmp_path, quiet=True)
    assert list(table.kept) == [False, True]
    assert table.ci_high[1] < 2**-26
    assert (table.cap[1] < 9) == (goal == "cap")


START = """\
code = { r = 4001, d = 13, t = 4 }
[[decoder]]
name = "start"
max_iterations = 3
threshold = { rule = "schedule", values = [8] }
"""
