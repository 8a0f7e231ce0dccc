"""Published failure counts, simulated again. The presets are what is being tested."""

import json

import pytest
import qcdfr
from qcdfr._study import presets
from qcdfr._study.study import read_study
from scipy import stats

pytestmark = pytest.mark.slow

FILTERED = {"keys": {"family": "filtered", "threshold": 3}}


def measured(folder, preset, r, trials, **instances):
    code = {"preset": presets.DECODERS[preset].code, "r": r}
    qcdfr.run({"code": code, "decoder": preset, "instances": instances}, trials=trials, out=folder)
    return qcdfr.load(folder, cap="all").set_index("cap")


def assert_same_rate(row, failures, trials):
    counts = [[row.failures, row.trials - row.failures], [failures, trials - failures]]
    assert stats.chi2_contingency(counts).pvalue > 1e-3, (row.failures, row.trials)


@pytest.mark.parametrize(
    ("preset", "r", "published"),
    [
        ("bgf-l1", 9801, {2: (476259, 5e5), 3: (162623, 5e5), 4: (58776, 5e5), 5: (30278, 5e5)}),
        ("pickyfix-l1", 9801, {5: (60498, 1e6)}),
        ("pickyfix-l1", 9901, {2: (35510, 1e5), 5: (47651, 1e7)}),
    ],
)
def test_paiva_and_terada(tmp_path, preset, r, published):
    table = measured(tmp_path, preset, r, 10_000)
    for cap, counts in published.items():
        assert_same_rate(table.loc[cap], *counts)


def test_backflip_takes_the_iterations_of_qcmdpc_decoder(tmp_path):
    histogram = measured(tmp_path, "backflip", 9901, 10_000).iloc[-1].histogram
    ours = [histogram[str(i)] for i in (3, 4, 5)]
    counts = [[*ours, 10_000 - sum(ours)], [1837, 73060, 24054, 1010 + 37 + 2]]
    assert stats.chi2_contingency(counts).pvalue > 1e-3


@pytest.mark.parametrize(("share", "steps", "failures"), [(0.4, 3, 8921089), (0.6, 2, 4829405)])
def test_the_hybrid_of_ride_my_bike(tmp_path, share, steps, failures):
    decoder = {"preset": "bf-max-hybrid", "single_flips": int(share * 134), "max_iterations": steps}
    study = {"code": {"preset": "bike-l1", "r": 9011}, "decoder": decoder}
    assert_same_rate(qcdfr.run(study, trials=1500, out=tmp_path).iloc[0], failures, 3e7)


def test_the_repair_of_baldelli_et_al(tmp_path):
    """They give rates, for one key: 93 % of these errors fail, and 0.13 % with the repair."""
    study = {
        "code": {"r": 2003, "d": 11, "t": 100},
        "instances": {"errors": {"family": "near-codeword", "overlap": 7}},
        "decoder": {"kind": "bf-max", "max_iterations": 150, "repair": ["none", "near-codeword"]},
    }
    table = qcdfr.run(study, trials=2000, out=tmp_path)
    for failures, published in zip(table["failures"], [0.9306, 0.0013], strict=True):
        assert stats.binomtest(failures, 2000, published).pvalue > 1e-3


def test_ledacrypt_corrects_what_its_filter_promises(tmp_path):
    """The first step flips nothing, which leaves both errors to the second."""
    study = {
        "code": {"r": 101, "d": 7, "t": 2},
        "instances": {"keys": [{"family": "ledacrypt", "correctable": 2}, "uniform"]},
        "decoder": {"kind": "ledacrypt", "first_threshold": 8, "correctable": 2},
    }
    filtered, uniform = qcdfr.run(study, trials=20_000, out=tmp_path)["failures"]
    assert filtered == 0 < uniform


def test_the_gathered_errors_of_wang_et_al(tmp_path):
    """Of 20,000 instances that their program drew, 131 failed."""
    window = {"window": 4000, "outside": 1}
    keys, errors = {"family": "gathering", "anchor": "one"}, {"family": "gathered"}
    table = measured(tmp_path, "bgf-l1", 12323, 10_000, keys=keys | window, errors=errors | window)
    assert_same_rate(table.loc[5], 131, 20_000)


def test_a_half_codeword_makes_parallel_steps_alternate_between_the_halves(tmp_path):
    errors = {"family": "near-codeword", "set": "half-codeword", "overlap": 71}
    study = {
        "code": {"preset": "bike-l1", "t": 71},
        "instances": {"errors": errors},
        "decoder": {"threshold": {"rule": "schedule", "values": [45]}, "max_iterations": 6},
    }
    assert qcdfr.run(study, trials=5, out=tmp_path)["failures"].tolist() == [5]
    steps = qcdfr.replay(tmp_path, trial=0)[1:]
    assert len(steps) == 6
    assert steps[["right_flips", "wrong_flips"]].isin(range(65, 72)).all(axis=None)


def test_the_waterfall_of_arpin_et_al(tmp_path):
    table = measured(tmp_path, "error-floor-bgf", 491, 10_000, **FILTERED)
    assert_same_rate(table.loc[7], 1524, 1e5)


@pytest.mark.parametrize(("overlap", "failures"), [(6, 333), (7, 6445), (8, 43083)])
def test_the_near_codewords_of_arpin_et_al(tmp_path, overlap, failures):
    errors = {"family": "near-codeword", "overlap": overlap}
    table = measured(tmp_path, "error-floor-bgf", 587, 10_000, errors=errors, **FILTERED)
    assert_same_rate(table.loc[7], failures, 1e5)


def test_every_decoder_preset_decodes_its_own_code(tmp_path):
    table = qcdfr.run({"decoder": {"preset": list(presets.DECODERS)}}, trials=5, out=tmp_path)
    assert dict(zip(table["decoder"], table["failures"], strict=True)) == dict.fromkeys(
        presets.DECODERS, 0
    )


def test_every_code_preset_can_be_decoded(tmp_path):
    decoder = {"update": "sequential", "threshold": {"rule": "max-delta", "delta": 3}}
    study = {"code": {"preset": list(presets.CODES)}, "decoder": decoder}
    table = qcdfr.run(study, trials=3, out=tmp_path)
    assert table["failures"].tolist() == [0] * len(presets.CODES)


def test_the_listed_settings_are_the_preset(cli):
    listed = cli("presets", "--format", "json").json
    assert [each["name"] for each in listed["codes"]] == list(presets.CODES)
    text = cli("presets").out
    assert all(f"\n{name} " in text for name in [*presets.CODES, *presets.DECODERS])
    [bgf] = [each for each in listed["decoders"] if each["name"] == "bgf-l3"]
    spelled = read_study({"code": bgf["code"], "decoder": json.loads(json.dumps(bgf["settings"]))})
    assert spelled.tasks == read_study({"decoder": "bgf-l3"}).tasks


@pytest.mark.parametrize(
    ("code", "decoder", "made_for"),
    [
        ({"preset": "bike-l3", "r": [20011, 24659]}, "bgf-l1", "r = 12323, d = 71, t = 134"),
        ({"preset": "bike-l1", "t": 140}, "bike-flip-l1", "t = 134"),
        ({"preset": "bike-l1", "r": [9901, 10301]}, "bike-flip-l1", "r = 12323"),
        ({"preset": "mdpc-80", "n0": 3}, "qcbits-80", "n0 = 2"),
        (
            {"preset": "bike-l1", "r": 9801},
            {"preset": "bgf-l1", "threshold": {"slope": 0.007}},
            "r = 12323",
        ),
        ("bike-l1", "error-floor-bgf", "d = 15"),
        ({"preset": "ledacrypt-l1-dfr64", "t": 200}, "ledacrypt-l1-dfr64", "t = 130"),
        ({"preset": "error-floor", "r": 659}, "error-floor-bgf", None),
        ("bike-l1", "bgf-l1", None),
        ("bike-l3", "toolbox", None),
        ("bike-l3", {"preset": "bike-flip-l1", "threshold": "bike-flip"}, None),
        ("bike-l3", {"preset": "bgf-l1", "threshold": {"intercept": 15.2, "slope": 0.005}}, None),
    ],
)
def test_thresholds_made_for_another_code_bring_one_warning(code, decoder, made_for):
    notes = read_study({"code": code, "decoder": decoder}).notes
    assert [f"were made for {made_for}, and" in note for note in notes] == [True] * bool(made_for)


def test_a_search_for_r_warns_of_thresholds_made_for_one_r(capsys, tmp_path):
    study = {"decoder": "qcbits-80"}
    qcdfr.search_r(study, target=0.5, between=(601, 602), trials=50, out=tmp_path, quiet=True)
    assert "were made for r = 4801, and" in capsys.readouterr().err
