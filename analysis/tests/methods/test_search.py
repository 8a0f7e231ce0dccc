from pathlib import Path

import pytest
import qcdfr
from hypothesis import given, settings
from hypothesis import strategies as st
from qcdfr._theory.block_sizes import is_prime

pytestmark = pytest.mark.slow

DECODER = {"max_iterations": 8, "threshold": {"rule": "max-delta", "delta": 3}}
STUDY = {"trials": 20_000, "code": {"r": [5000, 6000], "d": 11, "t": 8}, "decoder": DECODER}


@settings(max_examples=30)
@given(st.floats(1e-9, 0.5), st.integers(0, 50))
def test_the_trials_are_the_fewest_that_show_the_target(target, failures):
    trials = qcdfr.search_trials(target, failures=failures)
    uppers = [qcdfr.bounds(failures, trials - less)["upper"] for less in (0, 1)]
    assert uppers[0] <= target < uppers[1]


def test_a_target_out_of_reach_points_to_extrapolation(cli):
    done = cli("search", "trials", "--target", "2^-128")
    assert (done.status, "extrapolate" in done.err) == (2, True)


def test_the_smallest_cap_is_the_first_in_the_table_that_meets_the_target(cli, toy):
    cli("run", toy, "--out", "out")
    table = qcdfr.load("out", cap="all")
    for target in [0.999, *table.upper[table.upper < 1]]:
        found = qcdfr.search_cap("out", target=target).iloc[0]
        assert found.smallest_cap == table.cap[table.upper <= target].min()
    last = table.iloc[-1]
    for target, verdict in [(last.dfr, "undecided"), (last.ci_low * 0.99, "misses")]:
        [row] = cli("search", "cap", "out", "--target", target, "--format", "json").json
        assert (row["verdict"], row["smallest_cap"]) == (verdict, None)
    assert "misses" in cli("search", "cap", "out", "--target", 1e-9).out


@pytest.mark.long
def test_the_search_brackets_the_target_and_spends_trials_near_it(tmp_path):
    arguments = {"target": 0.03, "between": (200, 400), "prime": True, "threads": 1, "quiet": True}
    [answer] = qcdfr.search_r(STUDY, out=tmp_path / "search", **arguments).to_dict("records")
    probes = answer["probes"]
    assert all(is_prime(probe["r"]) for probe in probes)
    assert 1 - answer["confidence"] >= sum(1 - probe["confidence"] for probe in probes) - 1e-12
    assert max(p["trials"] for p in probes) >= 4 * min(p["trials"] for p in probes)
    assert set(qcdfr.load(tmp_path / "search").upper_method) == {"confidence-sequence"}

    [found] = (probe for probe in probes if probe["r"] == answer["r"])
    assert f"r = {answer['r']} is the smallest" in answer["summary"]
    assert f"{found['failures']} of {found['trials']:,} trials, which shows" in answer["summary"]

    code = STUDY["code"] | {"r": [answer["largest_r_that_misses"], answer["r"]]}
    fresh = qcdfr.run(STUDY | {"code": code}, seed=2, out=tmp_path / "fresh", quiet=True)
    assert fresh.dfr[0] > 0.03 > fresh.dfr[1]
    again = qcdfr.search_r(STUDY, out=tmp_path / "search", **arguments)
    assert again.to_dict("records") == [answer]


def test_a_search_by_estimates_meets_a_target_that_its_plain_trials_show(cli, monkeypatch):
    # The search shows no causes, so it must not spend time on them.
    monkeypatch.delattr("qcdfr._methods.rare.estimate.with_causes")
    arguments = {"target": 0.03, "between": (200, 400), "step": 50, "threads": 1, "quiet": True}
    [counted] = qcdfr.search_r(STUDY, out="counted", **arguments).to_dict("records")
    [answer] = qcdfr.search_r(STUDY, budget=5e4, out="estimated", **arguments).to_dict("records")
    assert (answer["r"], answer["rests_on"]) == (counted["r"], "count")
    *smaller, last = (probe["verdict"] for probe in answer["probes"])
    assert (last, set(smaller) - {"misses"}) == ("meets", set())
    assert "trials, which shows" in answer["summary"]
    [fresh] = qcdfr.load("estimated").itertuples()
    steering = qcdfr.load(*Path("estimated/steering").iterdir())
    assert (fresh.r, fresh.seed in set(steering.seed)) == (answer["r"], False)


def test_a_size_that_its_fresh_replicas_refute_gives_way_to_a_larger(made_up_estimates, tmp_path):
    def reading_at(code):
        return 2 ** (-code.r / 25)

    figures = iter([2.0**-30, *[2.0**-44] * 7])
    made_up_estimates(lambda budget: next(figures), reading_at)
    arguments = {"target": "2^-40", "between": (900, 1500), "budget": 1600, "quiet": True}
    [answer] = qcdfr.search_r(STUDY, out=tmp_path, **arguments).to_dict("records")
    refuted, supported = answer["probes"][-2:]
    assert answer["largest_r_that_misses"] == refuted["r"]
    assert (refuted["verdict"], supported["verdict"]) == ("misses", "supported")
    assert 1025 <= refuted["r"] < supported["r"] == answer["r"] < 1300


@pytest.mark.parametrize(
    ("early", "last", "verdict"),
    [
        (1e-12, 1e-12, "supported"),
        (1e-12, 1e-10, "undecided"),
        (1e-9, 1e-12, "supported"),
        (1e-12, 1e-9, "doubtful"),
        (1e-6, None, "misses"),
    ],
)
def test_a_wide_interval_is_judged_only_at_the_whole_budget(
    made_up_estimates, tmp_path, early, last, verdict
):
    budgets = made_up_estimates(lambda budget: last if budget == 1600 else early, lambda _: 1e-12)
    arguments = {"target": 1e-10, "between": (900, 900), "budget": 1600, "quiet": True}
    [answer] = qcdfr.search_r(STUDY, out=tmp_path, **arguments).to_dict("records")
    assert [probe["verdict"] for probe in answer["probes"]] == [verdict]
    assert (1600 in budgets) == (verdict != "misses")
    assert (answer["rests_on"] == "estimate") == (verdict == "supported")
    assert ("converged estimate" in answer["summary"]) == (verdict == "supported")
    assert ("is no proof" in answer["summary"]) == (verdict == "supported")


@pytest.mark.parametrize(("converged_from", "judged_at"), [(0, 400), (700, 800), (1300, 1600)])
@pytest.mark.parametrize(("figure", "verdict"), [(1e-12, "supported"), (1e-10, "undecided")])
def test_a_narrow_interval_is_judged_once_it_has_converged_wherever_it_lies(
    made_up_estimates, tmp_path, converged_from, judged_at, figure, verdict
):
    budgets = made_up_estimates(lambda _: figure, lambda _: 1e-12, converged_from, factor=1.2)
    arguments = {"target": 1e-10, "between": (900, 900), "budget": 1600, "quiet": True}
    [answer] = qcdfr.search_r(STUDY, out=tmp_path, **arguments).to_dict("records")
    assert (answer["probes"][-1]["verdict"], budgets[-1]) == (verdict, judged_at)


@pytest.mark.parametrize(("target", "between"), [(0.01, (200, 1400)), (0.115, (180, 300))])
def test_a_search_by_estimates_ends_near_the_size_that_counts_give(cli, target, between):
    arguments = {"target": target, "between": between, "step": 40, "threads": 1, "quiet": True}
    counted = qcdfr.search_r(STUDY, out="counted", **arguments).r[0]
    estimated = qcdfr.search_r(STUDY, budget=5e4, out="estimated", **arguments).r[0]
    assert counted <= estimated <= counted + 40


def test_a_size_that_the_budget_cannot_read_is_not_taken_as_too_small(cli, toy):
    done = cli("search", "r", toy, "--target", "2^-40", "--between", 900, 999, "--budget", 100)
    assert (done.status, "does not pay for the pilots" in done.err) == (2, True)


def test_a_budget_too_small_for_any_estimate_finds_no_r(cli, toy):
    done = cli("search", "r", toy, "--target", "2^-128", "--between", 900, 900, "--budget", 100)
    assert "there is no r up to 900" in done.out
    assert "a larger --budget" in done.out


def test_any_r_may_be_tried_and_none_may_meet_the_target(cli, toy):
    done = cli("search", "r", toy, "--target", 0.01, "--between", 100, 120, "--step", 10)
    assert "no r up to 120" in done.out
    assert "r = 120: misses" in done.err


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        (["--target", 1e-6, "--between", 200, 300], "--trials"),
        (["--target", 0.1, "--between", 200, 210, "--prime"], "widen"),
        (["--target", 0.1, "--between", 5, 300], "at r = 5"),
        (["--target", 2, "--between", 200, 300], "between 0 and 1"),
    ],
)
def test_refusals_name_the_cause(cli, toy, flags, cause):
    done = cli("search", "r", toy, *flags)
    assert done.status == 2
    assert cause in done.err
