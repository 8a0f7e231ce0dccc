import itertools
import math

import pytest
import qcdfr
from matplotlib.figure import Figure
from qcdfr._report.shares import floors
from qcdfr._stats.rate import Rate
from qcdfr._study.study import read_study

R, D, T = 587, 15, 18
DECODER = {"name": "BGF", "kind": "black-gray", "max_iterations": 7, "threshold": "syndrome"}


def near_codewords(folder, overlaps, *, trials=2000, keys="uniform"):
    errors = {"family": "near-codeword", "overlap": overlaps}
    study = {"code": "error-floor", "instances": {"keys": keys, "errors": errors}}
    return qcdfr.run(study | {"decoder": DECODER}, out=folder, trials=trials, quiet=True)


def density(overlap):
    chance = math.comb(D, overlap) * math.comb(2 * R - D, T - overlap) / math.comb(2 * R, T)
    return -math.expm1(2 * R * math.log1p(-chance))


def test_the_floor_sums_the_shares_of_rare_overlaps(tmp_path, cli):
    table = near_codewords(tmp_path, range(3, 10))
    assert table["density"].tolist() == pytest.approx([density(i) for i in range(3, 10)])
    assert table["share"].tolist() == pytest.approx((table["density"] * table["dfr"]).tolist())
    assert density(4) > 0.01 > density(5)
    first, rare = table.iloc[0], table[2:]
    assert first["floor_overlaps"] == [5, 6, 7, 8, 9]
    assert first["floor"] == pytest.approx(rare["share"].sum())
    wide = [qcdfr.bounds(failures, 2000, 0.99) for failures in rare["failures"]]
    ends = [
        sum(density(i) * row[end] for i, row in enumerate(wide, start=5))
        for end in ("ci_low", "ci_high")
    ]
    ends[1] += sum(density(i) for i in range(10, D + 1))
    assert [first["floor_low"], first["floor_high"]] == pytest.approx(ends, rel=1e-9)
    printed = " ".join(cli("report", tmp_path).out.split())
    assert printed.count("Error-floor estimate") == 1
    assert f"{first['floor']:.3e}" in printed
    assert "other causes of failure are left out" in printed


def test_an_overlap_that_was_skipped_counts_as_certain_failure(tmp_path):
    [high] = set(near_codewords(tmp_path, [6, 8])["floor_high"])
    assert density(5) + density(7) < high < density(5) + density(7) + density(6) / 20


def test_a_sum_whose_terms_still_rise_is_a_lower_bound_that_meets_the_longer_sum(tmp_path, cli):
    short, long = (near_codewords(tmp_path / str(i), range(i, 12), trials=200) for i in (9, 7))
    assert short.floor_is_lower_bound.all()
    assert long.floor_low[0] > 100 * short.floor[0]
    assert short.floor_high[0] > long.floor[0]
    said = f"only a lower bound, at least {short.floor_low[0]:.3e}"
    assert said in " ".join(cli("report", tmp_path / "9").out.split())


@pytest.mark.parametrize(
    ("terms", "is_lower_bound"),
    [
        ({5: 1, 6: 10, 7: 1}, False),
        ({5: 10, 6: 3, 7: 1}, True),
        ({5: 1, 6: 3, 7: 10}, True),
        ({5: 9, 6: 10, 7: 1}, True),
        ({5: 1, 7: 10, 8: 1}, True),
        ({5: 0, 6: 0, 7: 0}, True),
    ],
)
def test_a_floor_is_an_estimate_once_its_terms_fall_on_both_sides(terms, is_lower_bound):
    def measured(overlap, term):
        errors = {"family": "near-codeword", "overlap": overlap}
        study = {"code": "error-floor", "instances": {"errors": errors}, "decoder": DECODER}
        dfr = 1e-9 * term / density(overlap)
        rate = Rate("count", "", dfr, dfr / 1.2, dfr * 1.2, dfr * 1.2, 0.95)
        return read_study(study).tasks[0], 7, lambda _: rate

    [floor, *_] = floors([measured(*each) for each in terms.items()], 0.95)
    assert floor.is_lower_bound == is_lower_bound


def test_each_cap_has_a_floor_of_its_own(tmp_path):
    near_codewords(tmp_path, [6, 7])
    sums = qcdfr.load(tmp_path, cap="all").groupby("cap")["floor"].first().tolist()
    assert sums == sorted(sums, reverse=True)
    assert sums[0] > 2 * sums[-1] > 0


def test_a_floor_on_filtered_keys_is_theirs_alone(tmp_path):
    table = near_codewords(
        tmp_path, [7, 8], trials=300, keys={"family": "filtered", "threshold": 3}
    )
    assert table["floor"][0] == pytest.approx(sum(density(7 + i) * table["dfr"][i] for i in (0, 1)))
    assert table["density"][0] / density(7) == pytest.approx(0.004, rel=0.1)


def test_plain_instances_have_no_density_and_an_oracle_is_flagged(tmp_path, cli):
    table = qcdfr.run({"code": "error-floor", "decoder": "classic"}, out=tmp_path, trials=10)
    assert "density" not in table
    assert "oracle" in cli("report", tmp_path).out


def test_pairs_fail_less_at_the_distances_of_the_key(tmp_path):
    table = qcdfr.run("reaction-attack", out=tmp_path, trials=100, quiet=True)
    r, h = table["r"][0], table["keys.h"][0][0]
    spectrum = [min(b - a, r - b + a) for a, b in itertools.combinations(h, 2)]
    assert table["multiplicity"].tolist() == [spectrum.count(x) for x in table["errors.distance"]]
    sums = table.groupby("multiplicity")[["failures", "trials"]].sum()
    absent, present = (qcdfr.bounds(*sums.loc[count]) for count in (0, 1))
    assert present["ci_high"] < absent["ci_low"]

    axes = Figure().subplots()
    qcdfr.plot(tmp_path, ax=axes)
    assert "multiplicity" in axes.get_xlabel()
    assert list(axes.lines[0].get_ydata()[:2]) == [absent["dfr"], present["dfr"]]


def test_failures_and_replay_from_python(tmp_path, toy, cli):
    failures = qcdfr.run(toy, out=tmp_path / "out")["failures"][0]
    explained = qcdfr.failures(tmp_path / "out")
    assert len(explained) == failures
    trial = explained["trial"][0]
    replayed = qcdfr.replay(tmp_path / "out", trial=trial)
    assert replayed["residual_weight"].iloc[-1] == explained["residual_weight"][0]
    printed = cli("replay", "out", "--trial", trial, "--format", "json").json
    assert replayed["right_flips"].tolist() == [row["right_flips"] for row in printed]
