"""When an estimate counts as converged, on made-up replicas."""

import math
import tomllib

import pytest
from qcdfr._report.estimates import estimate_of
from qcdfr._store.estimates import Replica, Series, StoredEstimates
from qcdfr._store.requests import Request
from qcdfr._study.study import read_study
from running import TOY_STUDY

[TASK] = read_study(tomllib.loads(TOY_STUDY)).tasks
PLAN = {"top_rung": 9, "cost": 1000, "levels": [[64], [64]]}


def replica(index, terms=(1, 0.1), **classes):
    dfr = {"near_codeword": 0, "diverged": 0, "other": 0} | classes
    return Replica(index, {"dfr": dfr, "decodings": 1000, "terms": terms, "failures": []}, 1)


def steady(count=20, terms=(1, 0.1), **classes):
    def scaled(factor):
        return {name: factor * value for name, value in classes.items()}

    return [replica(i, terms, **scaled(0.9 if i % 2 else 1.1)) for i in range(count)]


def estimate(subset=None, t=None, overlap=None):
    series = []
    for name, replicas in {"subset": subset, "t-ladder": t, "overlap-ladder": overlap}.items():
        if replicas is not None:
            pilot = Replica(0, replica(0, other=1e-9).result | {"plan": PLAN}, 1)
            series.append(Series(name, 1, None, (pilot,)))
            series.append(Series(name, 1, PLAN, tuple(replicas)))
    return estimate_of(StoredEstimates(TASK.id, TASK, "", Request(), tuple(series)), 0.95)


def test_methods_that_agree_converge():
    result = estimate(steady(other=2**-100), t=steady(other=2**-100))
    assert result.converged
    assert result.advice is None
    columns = result.columns()
    assert columns["log2_at_least"] <= columns["log2_low"] < -100 < columns["log2_high"]
    assert columns["log2_dfr"] == pytest.approx(-100)


def test_the_estimates_are_averaged_and_not_their_logarithms():
    result = estimate([*steady(31, other=2**-100), replica(31, other=2**-80)])
    assert math.log2(result.mean.value) == pytest.approx(-85, abs=0.01)
    assert not result.converged
    assert "rests on 1 effective" in result.advice


@pytest.mark.parametrize("ladder", [steady(other=1e-8), steady(other=1e-10), steady(1, other=1e-6)])
def test_a_ladder_that_disagrees_is_named(ladder):
    result = estimate(steady(other=1e-9), t=ladder)
    assert result.mean.value == pytest.approx(1e-9, rel=1e-9, abs=0)
    assert not result.converged
    assert "t-ladder disagrees" in result.advice


def test_the_ladder_in_t_may_miss_a_cause_that_it_does_not_follow():
    assert estimate(steady(other=1e-6, diverged=1e-8), t=steady(diverged=1e-8)).converged


def test_a_floor_that_subset_simulation_misses_is_added():
    result = estimate(steady(other=1e-9, near_codeword=1e-12), overlap=steady(near_codeword=3e-9))
    assert result.mean.value == pytest.approx(4e-9, rel=1e-9, abs=0)
    assert result.rate.method == "subset + overlap-ladder"
    assert result.class_shares == pytest.approx({"near_codeword": 0.75, "other": 0.25})


@pytest.mark.parametrize(
    "floor", [steady(2, near_codeword=1e-6), steady(terms=(1, 2), near_codeword=1e-6)]
)
def test_a_higher_floor_that_is_too_unsure_to_add_prevents_convergence(floor):
    result = estimate(steady(other=1e-9), overlap=floor)
    assert result.rate.method == "subset"
    assert "overlap-ladder disagrees" in result.advice


def test_a_ladder_alone_never_converges():
    result = estimate(t=steady(other=1e-9))
    assert result.mean.value == pytest.approx(1e-9, rel=1e-9, abs=0)
    assert "one cause of failure" in result.advice


def test_the_ladders_give_the_figure_where_subset_simulation_found_nothing():
    ladders = {"t": steady(diverged=2**-151), "overlap": steady(near_codeword=2**-151)}
    result = estimate(steady(), **ladders)
    assert result.columns()["log2_dfr"] == pytest.approx(-150)
    assert result.rate.method == "t-ladder + overlap-ladder"
    assert 2**-153 < result.at_least < 2**-151
    assert not result.converged
    assert "has found none" in result.advice


def test_replicas_that_found_nothing_give_no_figure():
    columns = estimate(steady()).columns()
    assert [columns[f"log2_{name}"] for name in ("dfr", "low", "high", "at_least")] == [None] * 4
    assert "does not show that there is none" in columns["advice"]


def test_replicas_that_died_out_ahead_of_their_turn_wait():
    finished = steady(4, other=1e-9)
    assert estimate([*finished, replica(7), replica(8)]).methods["subset"].replicas == 4
    assert estimate([*finished, replica(4), replica(5)]).methods["subset"].replicas == 6
