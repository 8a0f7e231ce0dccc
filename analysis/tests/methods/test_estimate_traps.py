"""Small tasks on which an estimate can be confidently wrong."""

import math

import pytest
import qcdfr
from qcdfr._store.estimates import read_estimates

pytestmark = pytest.mark.slow

MAX_DELTA = {"rule": "max-delta", "delta": 1}
# It gives up in one of 2^16 trials, and nothing in an instance leads there.
RARE_FAULT = """#include <qcdfr.h>
void qc_step(qc_state *s) {
    if (qc_iteration(s) == 1 && qc_random_below(s, 1 << 16) == 0) { qc_give_up(s); return; }
    qc_set *flips = qc_get_set(s, 0);
    qc_select(s, flips, qc_largest_counter(s) - 1, NULL);
    qc_flip(s, flips);
}
"""


def study(r, d, t, cap, threshold=MAX_DELTA):
    return {
        "code": {"r": r, "d": d, "t": t},
        "decoder": {"threshold": threshold, "max_iterations": cap},
    }


@pytest.fixture
def estimate(tmp_path):
    def run(study, **options):
        return qcdfr.estimate(study, out=tmp_path / "out", quiet=True, **options).to_dict(
            "records"
        )[0]

    return run


@pytest.mark.long
def test_a_wrong_flip_is_found_beside_hidden_errors(estimate):
    """55 of 10^8 trials fail, three quarters of them by one wrong flip."""
    two_causes = study(661, 15, 2, 1, {"rule": "schedule", "values": [10]})
    row = estimate(two_causes, method="annealing", budget=3e6)
    counted = qcdfr.bounds(55, 1e8)
    assert row["ci_low"] < counted["ci_high"]
    assert counted["ci_low"] < row["ci_high"] < 4 * row["ci_low"]
    assert max(row["parts"], key=lambda part: part["share"])["name"] == "decoy"


@pytest.mark.long
def test_plain_trials_find_a_fault_that_no_tilt_leads_to(estimate, tmp_path):
    (tmp_path / "rare.c").write_text(RARE_FAULT)
    decoder = {"kind": "c", "file": str(tmp_path / "rare.c"), "max_iterations": 10}
    row = estimate({"code": {"r": 307, "d": 11, "t": 4}, "decoder": decoder}, budget=2e6)
    assert row["ci_low"] < 2**-16 < row["ci_high"] < 2**-14


def regions_in(folder):
    pilot = next(series for series in read_estimates([folder])[0].series if not series.plan)
    return {each["name"]: each for each in pilot.replicas[0].result["regions"]}


@pytest.mark.long
@pytest.mark.parametrize(
    "name", ["gathered", "near-codeword", "multiplicity", "progression", "cross-multiplicity"]
)
def test_a_region_is_no_larger_than_it_says(estimate, tmp_path, name):
    """This decoder always fails, so each part is the size of its region."""
    hopeless = study(2003, 45, 50, 1, {"rule": "schedule", "values": [45]})
    row = estimate(hopeless, method=name, budget=2e5)
    assert (
        -12 < row["methods"][name]["log2_dfr"] - regions_in(tmp_path / "out")[name]["log2_size"] < 1
    )


@pytest.mark.parametrize(
    ("r", "instances", "has_sizes"),
    [
        (307, {}, True),
        (309, {}, False),
        (307, {"keys": {"family": "weak-1", "f": 3}}, False),
        (307, {"errors": {"family": "near-codeword", "set": "N", "overlap": 2}}, False),
    ],
)
def test_sizes_are_given_only_where_their_model_holds(estimate, tmp_path, r, instances, has_sizes):
    estimate(study(r, 11, 4, 3) | {"instances": instances}, method="decoy", budget=100)
    regions = regions_in(tmp_path / "out")
    assert any("log2_size" in each for each in regions.values()) == has_sizes
    assert "log2_size" not in regions.get("decoy", {})


def test_a_later_method_does_not_spoil_a_figure(estimate):
    """4 * 10^6 trials give 0.1194 [0.1191, 0.1198]."""
    tiny = study(61, 5, 4, 5, {"rule": "max-delta", "delta": 0})
    estimate(tiny, method="subset", budget=1e5)
    row = estimate(tiny, method="overlap-ladder", budget=2e5)
    assert 0.11 < row["ci_low"] < 0.1194 < row["ci_high"] < 0.13
    assert not row["refuted"]


@pytest.mark.long
def test_the_floor_of_a_larger_code_is_found(estimate):
    """The ladder in overlap of 01d0aae proves a DFR of at least 2^-32.73."""
    floor = study(1427, 21, 34, 7, {"rule": "bike-flip", "delta": 1})
    row = estimate(floor, method="annealing", budget=1.5e6)
    assert row["log2_high"] > -32.73 > row["log2_at_least"] > -38
    assert all(part["log2_dfr"] < row["log2_dfr"] for part in row["parts"] if part["log2_dfr"])


def test_where_nothing_can_fail_it_stops_and_asks_for_no_budget(estimate, monkeypatch):
    monkeypatch.setattr("qcdfr._methods.rare.budget._DEFAULT_SECONDS", 60)
    row = estimate(study(211, 11, 0, 5))
    assert {part["state"] for part in row["parts"]} == {"no failure"}
    assert "--budget" not in row["advice"]
    assert math.isnan(row["dfr"] or math.nan)
    assert row["upper"] < 1e-3


def test_a_shard_shows_its_own_replicas(estimate):
    row = estimate(study(211, 11, 0, 5), method="subset", budget=1e5, shard="1/2")
    whole = estimate(study(211, 11, 0, 5), method="subset", budget=1e5)
    assert 0 < row["methods"]["subset"]["replicas"] <= whole["methods"]["subset"]["replicas"] / 2


@pytest.mark.long
def test_the_study_s_precision_is_the_goal_or_a_warning_says_so(estimate, capsys):
    precise = study(211, 11, 8, 10) | {"stop": {"relative_error": 0.05}}
    row = estimate(precise)
    assert 0.95 * row["dfr"] <= row["ci_low"] < row["ci_high"] <= 1.05 * row["dfr"]
    assert "[stop]" not in capsys.readouterr().err
    estimate(precise, budget=1e4)
    assert "[stop]: this estimate ignores relative_error" in capsys.readouterr().err
