"""`qcdfr estimate`, as a user meets it."""

import json
import math
import re
import tomllib

import pytest
import qcdfr
from running import TOY_STUDY, extended

pytestmark = pytest.mark.slow

SMALL_STUDY = TOY_STUDY.replace("t = 8", "t = 4")
RARE_STUDY = SMALL_STUDY.replace("r = 211", "r = 347")
BUDGET = 1.5e6
FIGURES = ["log2_dfr", "log2_low", "log2_high", "log2_at_least", "decodings", "methods", "parts"]


@pytest.fixture
def rare(tmp_path):
    path = tmp_path / "rare.toml"
    path.write_text(RARE_STUDY)
    return path


@pytest.fixture(scope="module")
def stored(tmp_path_factory):
    folder = tmp_path_factory.mktemp("stored")
    study = tomllib.loads(RARE_STUDY)
    table = qcdfr.estimate(
        study, budget=BUDGET, method="annealing", out=folder, threads=1, quiet=True
    )
    return folder, table.to_dict("records")[0]


def estimate(cli, study, *flags):
    return cli("estimate", study, "--quiet", "--format", "json", *flags).json


def figures(row):
    return [row[name] for name in FIGURES]


def assert_meets(row, counted):
    assert counted.failures >= 5
    assert max(row["ci_low"], counted.ci_low) < min(row["ci_high"], counted.ci_high)


def test_it_agrees_with_plain_sampling(stored, tmp_path):
    _, row = stored
    study = tomllib.loads(RARE_STUDY) | {"seed": 2}
    [counted] = qcdfr.run(study, trials=1e6, out=tmp_path, quiet=True).itertuples()
    assert_meets(row, counted)
    assert row["ci_high"] < 4 * row["ci_low"]
    assert counted.ci_low / 8 < row["at_least"] < counted.ci_high
    assert counted.ci_low < row["upper"] < 1e-3
    assert sum(2 ** part["log2_dfr"] for part in row["parts"] if part["log2_dfr"]) == pytest.approx(
        row["dfr"]
    )
    assert row["decodings"] <= 1.05 * BUDGET
    assert sum(row["causes"].values()) == pytest.approx(1)
    assert (row["basis"], row["method"], row["trials"]) == ("estimate", "annealing", None)


@pytest.mark.parametrize(
    ("code", "instances"),
    [
        ({"n0": 3}, {"syndrome_noise": 2}),
        ({}, {"errors": {"family": "gathered", "window": 200, "outside": 0}}),
        (
            {"t": 5},
            {
                "errors": {"family": "near-codeword", "overlap": 3},
                "keys": {"family": "filtered", "threshold": 4},
            },
        ),
        ({}, {"keys": {"family": "weak-2", "m": 5}, "errors": "split"}),
    ],
)
@pytest.mark.long
def test_other_instances_agree_with_their_counts(tmp_path, code, instances):
    study = tomllib.loads(SMALL_STUDY)
    study |= {"code": study["code"] | code, "instances": instances}
    [row] = qcdfr.estimate(study, budget=8e5, method="annealing", out=tmp_path, quiet=True).to_dict(
        "records"
    )
    [counted] = qcdfr.run(study, trials=4e5, out=tmp_path / "counts", quiet=True).itertuples()
    # The figure itself may be the estimate's own count.
    summed = sum(2 ** part["log2_dfr"] for part in row["parts"] if part["log2_dfr"])
    assert counted.failures >= 5
    assert counted.ci_low / 2 < summed < 2 * counted.ci_high


def test_a_budget_too_small_keeps_its_work_and_says_what_it_needs(cli, rare, stored):
    flags = ["--method", "annealing", "--out", "a"]
    small = cli("estimate", rare, "--budget", 3000, *flags, "--format", "json", "--quiet")
    assert "budget was too small" in small.err
    [row] = small.json
    assert (row["log2_dfr"], row["converged"]) == (None, False)
    assert {part["state"] for part in row["parts"]} == {"not examined"}
    assert row["budget_needed"] > 3000
    [whole] = estimate(cli, rare, "--budget", BUDGET, *flags, "--backend", "portable")
    assert figures(whole) == figures(stored[1])


def test_subset_simulation_stands_in_while_the_pilots_are_unfinished(cli, rare):
    [row] = estimate(cli, rare, "--budget", 3e5)
    assert "not examined" in [part["state"] for part in row["parts"]]
    assert row["methods"]["subset"]["log2_dfr"]
    assert row["methods"]["subset"]["decodings"] > 0.04 * 3e5
    assert row["decodings"] < 3.3e5


def test_the_text_has_a_line_for_each_part_and_ends_with_what_to_quote(cli, rare, stored):
    folder, row = stored
    text = cli("estimate", rare, "--budget", BUDGET, "--method", "annealing", "--out", folder).out
    for part in row["parts"]:
        assert re.search(rf"^{part['name']} .* {part['state']}", text, re.MULTILINE)
    assert re.search(r"^Quote .*at least 2\^-", text.split("\n\n")[-1], re.MULTILINE)


@pytest.mark.parametrize(("ladder", "is_floor"), [("t-ladder", False), ("overlap-ladder", True)])
def test_the_ladders_names_lead_to_tilts(cli, toy, ladder, is_floor):
    [row] = estimate(cli, toy, "--budget", 5e5, "--method", ladder)
    own = row["methods"][ladder]
    assert own["replicas"] > 0
    assert own["log2_dfr"] < row["log2_high"]
    assert own["floor_only"] or not is_floor


def test_common_failures_are_sampled_plainly(cli, toy):
    [row] = estimate(cli, toy, "--budget", 3e4)
    [counted] = qcdfr.run(toy, trials=1e5, quiet=True).itertuples()
    assert (row["method"], row["converged"]) == ("plain", True)
    assert row["ci_low"] < counted.dfr < row["ci_high"]


def test_without_a_budget_it_stops_once_it_is_precise(cli, toy):
    finished = cli("estimate", toy, "--quiet")
    assert finished.status == 0
    assert "], converged." in finished.out
    assert "not upper bounds" in " ".join(finished.out.split())


def test_a_budget_in_time_ends_well_and_a_time_limit_does_not(cli, rare):
    assert cli("estimate", rare, "--budget", "0.3s", "--quiet").status == 0
    assert cli("estimate", rare, "--budget", 1e12, "--max-time", "0.3s", "--quiet").status == 3


def test_tasks_that_are_explained_together_keep_their_own_causes(cli, toy):
    toy.write_text(TOY_STUDY.replace("t = 8", "t = [0, 8, 40]"))
    together = estimate(cli, toy, "--budget", 300, "--method", "plain")
    for row in together:
        toy.write_text(TOY_STUDY.replace("t = 8", f"t = {row['t']}"))
        [alone] = estimate(cli, toy, "--budget", 300, "--method", "plain", "--out", row["t"])
        assert row["causes"] == alone["causes"]
    assert together[0]["causes"] != together[1]["causes"] != together[2]["causes"]


def test_the_cap_replaces_each_decoder_s_own(cli, toy):
    toy.write_text(TOY_STUDY.replace("max_iterations = 8", "max_iterations = [7, 8]"))
    [row] = estimate(cli, toy, "--budget", 2e4, "--cap", 3)
    [counted] = qcdfr.load(qcdfr.run(toy, trials=1e5, quiet=True).head(1), cap=3).itertuples()
    assert row["cap"] == 3
    assert math.log2(counted.dfr) == pytest.approx(row["log2_dfr"], abs=0.15)


def test_kept_failures_can_be_explained_replayed_and_decoded(cli, rare, stored, tmp_path):
    folder, _ = stored
    lines = cli("failures", folder, "--format", "jsonl").out
    failures = [json.loads(line) for line in lines.splitlines()]
    assert sum(each["share_of_estimate"] for each in failures) == pytest.approx(1)
    assert "kept by its estimate" in cli("failures", folder, "--limit", 2).out
    steps = cli("replay", folder, "--trial", failures[0]["trial"], "--format", "json").json
    assert steps[-1]["residual_weight"] == failures[0]["residual_weight"] > 0
    (tmp_path / "hard.jsonl").write_text(lines)
    decoded = qcdfr.decode(rare, tmp_path / "hard.jsonl")
    assert list(map(len, decoded.residual)) == [each["residual_weight"] for each in failures]


@pytest.mark.parametrize(
    ("instances", "flags", "message"),
    [
        ('errors = { family = "pairs", distance = 1 }', [], "the family 'pairs'"),
        ("", ["--method", "subsets"], "subset"),
        ("", ["--budget", "10M"], "10m for minutes"),
        ("", ["--budget", "0"], "--budget"),
        ("", ["--cap", "0"], "--cap"),
    ],
)
def test_bad_input_is_refused_before_anything_is_stored(
    cli, toy, tmp_path, instances, flags, message
):
    finished = cli("estimate", extended(toy, f"[instances]\n{instances}"), *flags)
    assert finished.status == 2
    assert message in finished.err
    assert not (tmp_path / "results").exists()
