import numpy as np
import pytest
import qcdfr
from qcdfr._runs.launch import trace
from qcdfr._runs.resources import Resources
from qcdfr._study.study import read_study
from scipy import stats

pytestmark = pytest.mark.slow


def study(*, r=211, deltas=(2, 3), **more):
    decoder = {"max_iterations": 8, "threshold": {"rule": "max-delta", "delta": list(deltas)}}
    return {"trials": 1500, "code": {"r": r, "d": 11, "t": 8}, "decoder": decoder} | more


def run(folder, document, **flags):
    return qcdfr.run(document, out=folder, quiet=True, threads=1, **flags)


@pytest.fixture(scope="module")
def iterations():
    """By decoder and trial, from decoding each trial alone; 99 for a failure."""
    items = [{"task": task, "trial": trial} for task in (0, 1) for trial in range(1500)]
    lines = trace(read_study(study()).tasks, items, Resources())
    taken = [99 if line["residual_weight"] else line["iterations"] for line in lines]
    return np.reshape(taken, (2, -1))


def assert_pairs(row, failed):
    assert row.paired
    assert [row.failures_a, row.failures_b] == failed.sum(axis=1).tolist()
    assert (row.both_failed, row.trials_a) == (failed.all(axis=0).sum(), failed.shape[1])


@pytest.mark.parametrize("cap", [8, 3, 1])
def test_decoders_on_one_seed_are_paired_at_any_cap(tmp_path, iterations, cap):
    run(tmp_path, study())
    row = qcdfr.compare(tmp_path, cap=cap).iloc[0]
    assert_pairs(row, iterations > cap)
    assert row.method == "mcnemar"


def test_only_common_trials_are_paired(tmp_path, iterations):
    run(tmp_path, study(deltas=[2]), trials=1100)
    run(tmp_path, study(deltas=[3]), trials=1200, first_trial=300)
    for cap in (8, 3):
        assert_pairs(qcdfr.compare(tmp_path, cap=cap).iloc[0], iterations[:, 300:1100] > cap)


@pytest.mark.parametrize(("first", "trials"), [(1495, 1500), (0, 300)])
def test_a_few_common_trials_do_not_displace_the_rest(tmp_path, first, trials):
    run(tmp_path, study(deltas=[2]))
    run(tmp_path, study(deltas=[3], name="other"), trials=trials, first_trial=first)
    table, row = qcdfr.load(tmp_path), qcdfr.compare(tmp_path).iloc[0]
    assert [row.trials_a, row.trials_b] == table.trials.tolist()
    assert [row.failures_a, row.failures_b] == table.failures.tolist()
    assert (row.paired, row.different, row.p_value < 1e-10) == (False, True, True)


def test_no_trials_are_promised_when_nothing_failed(cli):
    row = qcdfr.compare(counts=["0/2000", "0/2000"]).iloc[0]
    assert row.trials_needed is None
    assert row.upper_a == row.upper_b == pytest.approx(1 - 0.05 ** (1 / 2000))
    printed = cli("compare", "--counts", "0/2000", "0/2000").out
    assert "Neither failed, so no number of trials can be promised" in printed
    assert "1.497e-03" in printed
    assert "80 %" not in printed


def test_more_failures_than_are_recorded_are_rerun(tmp_path):
    whole = run(tmp_path / "all", study(deltas=(3, 4)), trials=24_000)
    assert whole.failures.min() > 10_000
    both = 0
    for first in (0, 8000, 16_000):
        run(tmp_path / str(first), study(deltas=(3, 4)), trials=8000, first_trial=first)
        both += qcdfr.compare(tmp_path / str(first), rerun=False).both_failed[0]
    assert qcdfr.compare(tmp_path / "all").both_failed[0] == both
    assert qcdfr.compare(tmp_path / "all", rerun=False).method[0] == "separate-intervals"


@pytest.mark.parametrize(
    ("document", "method"),
    [
        (study(r=[211, 251], deltas=[3]), "fisher"),
        (study(stop={"failures": 1400}), "paired-sequence"),
        (study(stop={"failures": 200}), "separate-intervals"),  # one stops far earlier
        (study(r=[211, 251], deltas=[3], stop={"failures": 200}), "separate-intervals"),
        (study(instances={"trials_per_key": 20}), "separate-intervals"),
    ],
)
def test_the_method_fits_how_the_trials_were_drawn(tmp_path, document, method):
    table = run(tmp_path, document)
    row = qcdfr.compare(tmp_path).iloc[0]
    assert (row.method, row.different) == (method, True)
    assert row.ratio_low < row.ratio < row.ratio_high
    if method == "separate-intervals":
        assert row.ratio_low < table.ci_low[0] / table.ci_high[1]
        assert row.ratio_high > table.ci_high[0] / table.ci_low[1]


def test_baseline_and_holm(cli):
    run("out", study(r=[211, 212], deltas=(1, 2)))
    rows = cli("compare", "out", "--baseline=r=211", "--baseline=Delta=1", "--format=json").json
    assert [row["b"] for row in rows] == ["r = 211, threshold.delta = 1"] * 3
    rows.sort(key=lambda row: row["p_value"])
    steps = [min(1, factor * row["p_value"]) for factor, row in zip((3, 2, 1), rows, strict=True)]
    assert [row["p_adjusted"] for row in rows] == np.maximum.accumulate(steps).tolist()
    assert "2 tasks match" in cli("compare", "out", "--baseline", "r=211").err


def test_the_suggested_trials_do_tell_the_rates_apart(cli):
    assert "cannot tell them apart; about" in cli("compare", "--counts", "7/1e8", "2/1e8").out
    needed = qcdfr.compare(counts=[(7, 1e8), (2, 1e8)]).trials_needed[0]
    one, other = np.random.default_rng(1).poisson([[7e-8 * needed], [2e-8 * needed]], (2, 4000))
    assert 0.75 < np.mean(2 * stats.binom.cdf(other, one + other, 0.5) < 0.05) < 0.88


@pytest.mark.parametrize("counts", [["0/10", "0/1e9"], ["5/5", "5/5"], ["1e9/2^62", "1/1"]])
def test_extreme_counts_give_valid_json(cli, counts):
    [row] = cli("compare", "--counts", *counts, "--format", "json").json
    assert row["different"] == (counts[1] == "1/1")
    assert (row["trials_needed"] is not None) == (counts[1] == "5/5")


@pytest.mark.parametrize("counts", [["1/10"], ["1/10", "7"], ["11/10", "1/10"]])
def test_bad_counts(cli, counts):
    assert cli("compare", "--counts", *counts).status == 2


@pytest.mark.long
def test_estimates_are_compared_part_by_part(cli):
    threshold = {"rule": "schedule", "values": [[11, 9, 8], [13, 12, 12]]}
    decoder = {"max_iterations": 3, "threshold": threshold}
    study = {"code": {"r": 2003, "d": 15, "t": 6}, "decoder": decoder}
    rows = qcdfr.estimate(study, budget=3e6, method="annealing", out="out", quiet=True)
    [pair] = cli("compare", "out", "--format", "json").json
    first, second = (
        {p["name"]: p["share"] * row.dfr for p in row.parts} for row in rows.itertuples()
    )
    largest = max(first, key=lambda name: abs(first[name] - second[name]))
    assert pair["deciding_part"] == pair["parts"][0]["name"] == largest
    assert sum(part["share"] for part in pair["parts"]) == pytest.approx(1)
    assert pair["ratio_low"] < rows.dfr[0] / rows.dfr[1] < (pair["ratio_high"] or np.inf)
    assert f"The part {largest} makes the most difference" in cli("compare", "out").out
