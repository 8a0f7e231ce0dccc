import math

import numpy as np
import pytest
import qcdfr
from qcdfr._methods.extrapolate import Line, Point, _floor_at

VASSEUR = ["10037:66391/3747161784", "10253:5/1445221866"]


def test_check_value(cli):
    arguments = ["extrapolate", "--point", VASSEUR[0], "--point", VASSEUR[1], "--to", 12323]
    row = cli(*arguments, "--confidence", 0.99, "--format", "json").json
    figures = [round(row[name], 2) for name in ("log2_dfr", "log2_low", "log2_high")]
    assert figures == [-146.20, -164.21, -130.31]
    assert row["extrapolated"]
    assert all(word in cli(*arguments).out for word in ("not measured", "concave", "error floor"))


def test_the_r_for_a_target_is_the_first_that_reaches_it():
    answer = qcdfr.extrapolate(points=VASSEUR).iloc[0]
    for name, field in {"r": "log2_dfr", "r_high": "log2_high", "r_low": "log2_low"}.items():
        before, at = (qcdfr.extrapolate(points=VASSEUR, to=answer[name] - i) for i in (1, 0))
        assert at[field][0] <= -128 < before[field][0]


@pytest.mark.parametrize("first_failures", [3, 900])
def test_the_interval_is_that_of_sampled_betas(first_failures):
    random = np.random.default_rng(1)
    p1, p2 = (
        random.beta(first_failures + 1, 1001 - first_failures, (400_000,)),
        random.beta(41, 99961, (400_000,)),
    )
    sampled = np.quantile(3 * np.log2(p2) - 2 * np.log2(p1), [0.025, 0.975])
    row = qcdfr.extrapolate(points=[(100, first_failures, 1000), (110, 40, 1e5)], to=130).iloc[0]
    assert [row.log2_low, row.log2_high] == pytest.approx(sampled, abs=0.03)


def test_coverage_on_a_straight_line():
    random = np.random.default_rng(2)
    levels = [
        Line(Point(100, k1, 10**6), Point(110, k2, 10**6)).chance_below(math.log(2e-8), 140)
        for k1, k2 in random.binomial(10**6, [2e-4, 2e-5], (300, 2)).tolist()
    ]
    assert 0.92 <= np.mean([0.025 < level < 0.975 for level in levels]) <= 0.98


def test_a_floor_is_found_in_published_counts_and_not_in_a_waterfall():
    arpin = [(491, 1524, 1e5), (523, 946, 1e6), (557, 177, 1e7), (587, 128, 1e8), (659, 35, 1e8)]
    floor = qcdfr.extrapolate(points=arpin, to=1000).iloc[0]
    assert floor.floor
    assert "error floor" in floor.warnings[0]
    assert not qcdfr.extrapolate(points=arpin[:3], to=1000).floor[0]


def test_a_point_without_failures_can_show_that_the_curve_is_not_concave():
    points = [(100, 5000, 1e5), (110, 0, 1e6), (120, 500, 1e6), (130, 40, 1e6)]
    assert "not concave" in qcdfr.extrapolate(points=points, to=200).warnings[0][0]
    points[1] = (110, 0, 100)
    assert not qcdfr.extrapolate(points=points, to=200).floor[0]


def test_other_pairs_are_shown_even_those_that_where_leaves_out(cli, tmp_path):
    counts = "r,failures,trials\n9701,1357,4000\n9801,236,4000\n9901,26,4000\n"
    (tmp_path / "c.csv").write_text(counts)
    qcdfr.import_counts(tmp_path / "c.csv", out="w")
    last = qcdfr.extrapolate("w", to=12323).iloc[0]
    first = qcdfr.extrapolate("w", to=12323, where={"r": [9701, 9801]}).iloc[0]
    assert [round(first.log2_dfr, 1), round(last.log2_dfr, 1)] == [-67.7, -84.3]
    assert first.other_pairs == [{"r1": 9801, "r2": 9901, "log2_dfr": last.log2_dfr, "r": None}]
    assert "depends on the points chosen" in first.warnings[0]
    [other] = qcdfr.extrapolate("w").other_pairs[0]
    assert other["r"] == qcdfr.extrapolate("w", where={"r": [9701, 9801]}).r[0]
    printed = cli("extrapolate", "w", "--to", 12323).out
    assert "r = 9701 and 9801 would give -67.73" in printed
    assert "sampling error alone" in printed
    straight = [(100, 10**5, 1e6), (110, 10**4, 1e6), (120, 10**3, 1e6)]
    assert qcdfr.extrapolate(points=straight, to=200).warnings[0] == []


@pytest.mark.parametrize(
    ("stored", "cap", "said"),
    [(3, None, "the last iteration still decoded"), (30, 3, "after iteration 3"), (30, None, "")],
)
def test_failures_from_the_cap_get_a_warning(tmp_path, stored, cap, said):
    decoder = {"max_iterations": stored, "threshold": {"rule": "schedule", "values": [9, 8, 7]}}
    study = {"trials": 1000, "code": {"r": [181, 211], "d": 11, "t": 8}, "decoder": decoder}
    qcdfr.run(study, out=tmp_path, quiet=True)
    warnings = " ".join(qcdfr.extrapolate(tmp_path, to=400, cap=cap).warnings[0])
    assert ("come from the cap" in warnings) == bool(said)
    assert said in warnings


def test_folders_give_one_line_for_each_decoder(tmp_path):
    decoder = {"max_iterations": 8, "threshold": {"rule": "max-delta", "delta": [3, 0]}}
    study = {"trials": 2000, "code": {"r": [251, 293], "d": 11, "t": 8}, "decoder": decoder}
    table = qcdfr.run(study, out=tmp_path, quiet=True)
    own = table[table["threshold.delta"] == 3]
    points = list(zip(own.r, own.failures, own.trials, strict=True))
    lines = qcdfr.extrapolate(tmp_path, to=400)
    assert lines.series.tolist() == ["threshold.delta = 3", "threshold.delta = 0"]
    assert lines.log2_high[0] == qcdfr.extrapolate(points=points, to=400).log2_high[0]


def test_shared_keys_widen_the_interval(tmp_path):
    (tmp_path / "c.csv").write_text("r,failures,trials\n100,5000,1e6\n110,500,1e6\n")
    widths = []
    for size in (1, 100):
        qcdfr.import_counts(tmp_path / "c.csv", out=tmp_path, settings={"trials_per_key": size})
        row = qcdfr.extrapolate(tmp_path, to=200).iloc[0]
        widths.append(row.log2_high - row.log2_low)
    assert widths[1] > 8 * widths[0]


@pytest.mark.parametrize(
    ("points", "cause"),
    [
        (["100:5/100"], "two values of r"),
        (["100:5/100", "110:0/100"], "two values of r"),
        (["100:5/100", "100:1/100"], "same r"),
        (["100:5/100", "110:6/100"], "does not fall"),
        (["100:5/100", "300:1/100"], "beyond r = 300"),
        (["100/5", "110:1/100"], "R:FAILURES/TRIALS"),
    ],
)
def test_refusals_name_the_cause(cli, points, cause):
    done = cli("extrapolate", "--to", 200, "--point", *points)
    assert done.status == 2
    assert cause in done.err


def test_the_interval_is_smooth_where_the_beta_inverse_of_scipy_is_not():
    def interval(failures):
        points = [f"100:{failures}/1000000000", "110:5000/1000000000000"]
        return (
            qcdfr.extrapolate(points=points, to=130)
            .iloc[0][["log2_low", "log2_high"]]
            .to_numpy(float)
        )

    assert interval(999) == pytest.approx((interval(998) + interval(1000)) / 2, abs=1e-4)


def test_a_stray_failure_on_a_straight_line_is_seldom_taken_for_a_floor():
    random = np.random.default_rng(3)
    found = [
        _floor_at([Point(100 + 10 * i, k, 10**6) for i, k in enumerate(counts)], 0.05)
        for counts in random.binomial(10**6, [2e-2, 6e-5, 1.8e-7], (1000, 3)).tolist()
    ]
    assert np.mean([r is not None for r in found]) <= 0.05


def test_one_failure_shows_a_floor_only_far_above_the_line():
    waterfall = [(491, 126, 5e4), (523, 6, 5e4)]
    for r, floor in [(555, False), (700, True)]:
        points = [*waterfall, (r, 1, 5e4)]
        assert qcdfr.extrapolate(points=points, to=800).floor[0] == floor
