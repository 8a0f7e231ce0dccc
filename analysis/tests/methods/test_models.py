"""`qcdfr model`, and models beside counts in reports and plots."""

import math

import pandas as pd
import pytest
import qcdfr
import tomlkit
from qcdfr import InputError
from qcdfr._theory.code import Code
from qcdfr._theory.models.closed_forms import log2_bf_max

CODE = {"r": 211, "d": 7, "t": 6}
BF_MAX = {"kind": "bf-max"}
ORACLE = {"kind": "step-by-step", "threshold": {"rule": "syndrome", "errors": "oracle"}}
LEDACRYPT = {"kind": "ledacrypt", "first_threshold": 5, "correctable": 1}


def step_by_step(**threshold):
    return {"kind": "step-by-step", "threshold": threshold}


MAJORITY = step_by_step(rule="schedule", values=[4])


def study(decoder, instances=None, **code):
    return {"code": CODE | code, "decoder": decoder, "instances": instances or {}}


@pytest.fixture
def model(cli, tmp_path):
    def run(settings, *flags):
        (tmp_path / "study.toml").write_text(tomlkit.dumps(settings))
        return cli("model", "study.toml", *flags)

    return run


@pytest.fixture(scope="module")
def counted(tmp_path_factory):
    folder = tmp_path_factory.mktemp("counted")
    decoders = [BF_MAX | {"max_iterations": 9}, {"kind": "bitflip", "threshold": "gallager"}]
    qcdfr.run(study(decoders, r=[101, 211]), trials=200, out=folder, threads=1, quiet=True)
    return folder


@pytest.mark.slow
def test_each_task_gets_the_model_that_describes_it(model, tmp_path):
    rows = model(study([BF_MAX, ORACLE, MAJORITY, LEDACRYPT]), "--format", "json").json
    assert [row["model"] for row in rows] == ["bf-max", "sendrier-vasseur", "arpin", "ledacrypt"]
    for row in rows:
        assert (row["basis"], row["r"], row["d"], row["t"]) == ("model", 211, 7, 6)
        assert row["dfr"] == pytest.approx(2 ** row["log2_dfr"])
        assert row["model"] in row["assumptions"]
        assert not {"ci_low", "ci_high", "upper", "confidence"} & row.keys()
    assert sum(rows[2]["endings"].values()) == pytest.approx(1, abs=1e-3)
    assert [path.name for path in tmp_path.iterdir()] == ["study.toml"]


def test_the_cutoffs_reach_the_chain(model):
    toy = study(ORACLE, r=587, d=15, t=18)
    [row] = model(toy, "--t-pass", 2, "--t-fail", 40, "--format", "json").json
    assert (row["t_pass"], row["t_fail"], row["dfr"]) == (2, 40, pytest.approx(8.5e-3, abs=5e-5))
    assert "a larger --t-fail" in model(toy, "--t-fail", 19).out.replace("\n", " ")


def smallest_chain(*breakpoints, keys="uniform"):
    decoder = step_by_step(rule="table", breakpoints=list(breakpoints))
    return qcdfr.model(study(decoder, {"keys": keys}, r=53, d=3, t=2)).dfr[0]


@pytest.mark.slow
def test_a_threshold_that_changes_with_the_syndrome_weight():
    # No syndrome weighs more than d * t = 6, and no counter reaches 4.
    usual = smallest_chain([0, 2])
    assert smallest_chain([0, 2], [7, 4]) == usual < smallest_chain([0, 2], [6, 4])
    assert smallest_chain([0, 4]) > 0.99


@pytest.mark.slow
def test_each_block_of_a_fixed_key_counts_half():
    def dfr(*blocks):
        return smallest_chain([0, 2], keys={"family": "fixed", "h": list(blocks)})

    perfect, other = [0, 1, 3], [0, 1, 2]
    usual, unusual = smallest_chain([0, 2]), dfr(other, other)
    assert usual != pytest.approx(unusual, rel=0.01)
    assert dfr(perfect, other) == pytest.approx((usual + unusual) / 2)


def test_the_model_of_ledacrypt_says_which_keys_it_covers():
    def model_is(keys):
        return qcdfr.model({"decoder": "ledacrypt-l1-dfr64", "instances": {"keys": keys}}).model_is[
            0
        ]

    assert model_is({"family": "ledacrypt", "correctable": 10}) == "approximation"
    assert (
        model_is({"family": "ledacrypt", "correctable": 9})
        == "approximation for filtered keys only"
    )
    assert model_is("uniform") == "approximation for filtered keys only"


def test_the_syndrome_weight_needs_no_particular_decoder(model):
    flags = "--model", "syndrome-weight"
    [row] = model({"decoder": "bgf-l1"}, *flags, "--format", "json").json
    assert row["log2_dfr"] is None
    assert 2 ** row["syndrome_law"]["4868"] == pytest.approx(0.015916, abs=5e-7)
    assert "4868.996" in model({"decoder": "bgf-l1"}, *flags).out


def test_a_rate_that_no_double_holds_is_not_shown_as_zero(model):
    deep = study(BF_MAX, r=2**20, d=141, t=3)
    [row] = model(deep, "--format", "json").json
    assert row["dfr"] is None
    assert f"{row['log2_dfr']:.2f}" in model(deep).out


@pytest.mark.parametrize(
    ("settings", "flags", "message"),
    [
        ({"decoder": "bgf-l1"}, [], "no model gives the DFR of the kind black-gray"),
        (study(BF_MAX), ["--model", "arpin"], "needs the kind step-by-step, not bf-max"),
        (study(BF_MAX), ["--model", "arpn"], "did you mean 'arpin'"),
        (study(BF_MAX), ["--t-fail", 9], "are for the chains"),
        (study(BF_MAX | {"max_iterations": 7}), [], "a cap of t = 6, not 7"),
        (study(BF_MAX | {"repair": "near-codeword"}), [], "without `repair`"),
        (study(BF_MAX, {"errors": "split"}), [], "uniform errors"),
        (study(BF_MAX, {"keys": {"family": "weak-1", "f": 4}}), [], "not weak-1 ones"),
        (study(BF_MAX, {"syndrome_noise": 2}), [], "syndrome_noise"),
        (study(BF_MAX, t=0), [], "t between 0 and n/2"),
        (study(LEDACRYPT | {"max_iterations": 1}), [], "a cap of at least 2"),
        (study(ORACLE), ["--model", "arpin"], "depends on S alone"),
        (study(MAJORITY), ["--model", "sendrier-vasseur"], "oracle"),
        (study(step_by_step(rule="syndrome", errors="oracle", minimum=6)), [], "`minimum`"),
        (study(step_by_step(rule="schedule", values=[5, 4])), [], "depends on S alone"),
        (study(step_by_step(rule="schedule", values=[3])), [], "above d/2"),
        (study(MAJORITY | {"max_iterations": 23}), [], "a cap of at least"),
        (study(MAJORITY, n0=3), [], "n0 = 2"),
        (study(MAJORITY, r=210), [], "an odd r"),
        (study(MAJORITY, r=23), [], "r of at least"),
        (study(ORACLE), ["--t-fail", 6], "below t_fail = 6"),
        (study(ORACLE), ["--t-pass", 6], "above t_pass = 6"),
        (study(ORACLE), ["--t-fail", 212], "at most n/2"),
        (study(ORACLE), ["--t-pass", "x"], "--t-pass"),
        (study(ORACLE, r=500009, d=501, t=900), [], "above the limit of 2^35"),
        (study(step_by_step(rule="schedule", values=[52]), r=24659, d=103, t=199), [], "2^35"),
    ],
)
def test_what_no_model_describes_is_refused(model, settings, flags, message):
    finished = model(settings, *flags)
    assert (finished.status, finished.out) == (2, "")
    assert message in finished.err


def test_a_report_puts_a_model_after_its_counts_at_the_cap_that_it_describes(cli, counted):
    finished = cli("report", counted, "--model", "--cap", "5,6,9", "--format", "json")
    rows = [row for row in finished.json if (row["kind"], row["r"]) == ("bf-max", 211)]
    assert [(row["basis"], row["cap"]) for row in rows] == [
        *(("count", cap) for cap in (5, 6, 9)),
        ("model", 6),
    ]
    assert rows[-1]["log2_dfr"] == log2_bf_max(Code(**CODE))
    assert "no model gives the DFR of the kind bitflip" in finished.err
    assert "a cap of t = 6, not 9" in cli("report", counted, "--model").err


@pytest.mark.parametrize("format", ["table", "markdown", "latex"])
def test_a_table_labels_its_models(counted, format):
    text = qcdfr.report(counted, model=True, cap=6, format=format, provenance=True)
    assert text.count("bf-max (bf-max model)") == 2
    assert "is an approximation" in text
    assert "--model" in text
    assert "basis" in qcdfr.report(counted, model="bf-max", cap=6, format=format, columns="r,dfr")


@pytest.mark.slow
def test_a_page_labels_its_models(counted):
    assert "(bf-max model)" in qcdfr.report(counted, model=True, cap=6, format="html")


def test_a_plot_draws_a_model_as_a_labelled_curve_without_an_interval(counted):
    chosen = {"cap": 6, "where": {"kind": "bf-max"}, "x": "r"}
    axes = qcdfr.plot(counted, model=True, **chosen)
    lines = {line.get_label(): line for line in axes.lines}
    curve = lines["bf-max (bf-max model)"]
    assert list(map(math.log2, curve.get_ydata())) == pytest.approx(
        [log2_bf_max(Code(r, 7, 6)) for r in (101, 211)]
    )
    assert curve.get_color() == lines["bf-max"].get_color()
    assert len(axes.collections) == 1
    with pytest.raises(InputError, match="models do not go with"):
        qcdfr.plot(counted, model=True, cap=6, kind="iterations")


def test_a_dataframe_of_models_is_shown_but_never_analysed(counted):
    counts, models = qcdfr.load(counted), qcdfr.model(study(BF_MAX, r=[101, 211, 307]))
    both = pd.concat([counts, models])
    assert list(qcdfr.load(both).basis) == ["count"] * 4 + ["model"] * 3
    assert qcdfr.plot(models).get_ylabel() == "log2 modelled DFR"
    for analysis in (qcdfr.compare, lambda rows: qcdfr.extrapolate(rows, to=500)):
        with pytest.raises(InputError, match="leave out the rows of models"):
            analysis(both)


@pytest.mark.slow
def test_the_chain_of_sendrier_and_vasseur_is_five_times_too_high_on_a_toy_code(tmp_path):
    toy = study(step_by_step(rule="syndrome", errors="oracle", minimum=9), r=587, d=15, t=18)
    [count] = qcdfr.run(toy, trials=10_000, out=tmp_path, threads=1, quiet=True).itertuples()
    assert count.ci_low < 1.7e-3 < count.ci_high < qcdfr.model(toy).dfr[0] / 2
