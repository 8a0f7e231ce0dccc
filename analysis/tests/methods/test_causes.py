"""`failures` and `replay`, against dense matrices and the decoder models."""

import json
import re
from collections import Counter

import kind_models
import numpy as np
import pytest
import qcdfr
from bitflip_model import checks_of
from family_model import mu, nu, words
from qcdfr._methods.causes.replay import replay_trial
from qcdfr._views.plots.counters import counter_figure
from stream_model import Population

pytestmark = pytest.mark.slow

R, D, T, CAP = 53, 5, 4, 3
DECODER = {"max_iterations": CAP, "threshold": {"rule": "schedule", "values": [5, 4, 3]}}
STUDY = {"code": {"r": R, "d": D, "t": T}, "decoder": DECODER}
TRIALS = 250


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    qcdfr.run(STUDY, trials=TRIALS, out=(out := tmp_path_factory.mktemp("toy")))
    return out


def history(trial, iterations, decoder=DECODER):
    """(threshold, residual, syndrome weight) at the start and after each iteration."""
    population = Population(STUDY)
    state = kind_models.State(population, decoder, population.instance(trial))
    steps, threshold, states = kind_models.bitflip(state), None, []
    while True:
        residual = set(np.flatnonzero(state.error ^ state.estimate).tolist())
        states.append((threshold, residual, state.weight()))
        if state.cleared() or state.iteration == iterations:
            return states
        state.iteration += 1
        threshold = state.threshold()
        next(steps)


def ending_of(states):
    residuals = [residual for _, residual, _ in states]
    if states[-1][2] == 0:
        return (
            ("wrong word", None, None)
            if residuals[-1]
            else ("decodes later", None, len(states) - 1)
        )
    for period in range(1, len(states) // 3 + 1):
        if all(residuals[-i] == residuals[-i - period] for i in range(1, max(2 * period, 17) + 1)):
            return "fixed point" if period == 1 else "cycle", period, None
    return "unsettled", None, None


def test_each_failure_is_explained_as_brute_force_explains_it(cli, folder):
    rows = cli("failures", folder, "--format", "json").json
    assert [row["trial"] for row in rows] == [i for i in range(TRIALS) if history(i, CAP)[-1][1]]
    for row in rows:
        key, states = row["h"], history(row["trial"], CAP + 40)
        _, residual, weight = states[: CAP + 1][-1]
        assert (row["residual_weight"], row["syndrome_weight"]) == (len(residual), weight)
        assert (row["ending"], row["period"], row["decodes_at"]) == ending_of(states)

        columns = np.eye(R, dtype=int)[checks_of(key, R)[sorted(residual)]].sum(axis=1)
        odd = columns.sum(axis=0) % 2
        absorbs = (columns @ odd).max() < (D + 1) // 2
        assert row["absorbing"] == ([len(residual), odd.sum()] if absorbs else None)

        sets = {name: words(key, R, name) for name in ("N", "C")}
        sets["2N"] = [a | b for a in sets["N"][:R] for b in sets["N"][R:]]
        distance = min(len(v ^ residual) for each in sets.values() for v in each)
        assert row["nearest_distance"] == distance
        nearest = min(sets[row["nearest_set"]], key=lambda v: len(v ^ residual))
        assert (len(nearest ^ residual), len(nearest & residual)) == (
            distance,
            row["nearest_overlap"],
        )
        assert row["error_overlap"] == max(len(v & set(row["e"])) for v in sets["N"])
        assert row["largest_mu"] == max(mu(h, R, k) for h in key for k in range(1, R // 2 + 1))
        assert row["largest_nu"] == max(nu(key, R, z) for z in range(R))
        phases = np.exp(2j * np.pi * np.multiply.outer(np.arange(1, R), key) / R)
        assert row["largest_fourier"] == pytest.approx(np.abs(phases.sum(axis=2)).max(), abs=0.01)

        tests = {
            "miscorrection": weight == 0,
            "too few iterations": not states[-1][1],
            "divergence": len(residual) > 2 * max(T, D),
            f"near-codeword ({row['nearest_set']})": distance < len(residual),
            "absorbing set": absorbs,
            "stall": True,
        }
        # At this d, a residual that lies inside a near-codeword is also nearer to it than to zero.
        assert row["cause"] == next(cause for cause, holds in tests.items() if holds)
    assert {row["ending"] for row in rows} >= {"decodes later", "fixed point", "cycle", "unsettled"}
    assert {row["cause"] for row in rows} >= {
        "too few iterations",
        "divergence",
        "near-codeword (N)",
        "absorbing set",
        "stall",
    }
    lines = [" ".join(line.split()) for line in cli("failures", folder).out.splitlines()]
    for cause, count in Counter(row["cause"] for row in rows).items():
        assert any(line.startswith(f"{cause} {count} {count / len(rows):.1%}") for line in lines)


@pytest.mark.parametrize(
    ("inside", "outside", "is_named"),
    [(7, 0, True), (4, 0, True), (6, 2, True), (3, 0, False), (5, 2, False)],
)
def test_a_residual_inside_a_near_codeword_is_named_so(tmp_path, inside, outside, is_named):
    """This decoder flips nothing, so the error is the residual."""
    study = {
        "code": {"r": 907, "d": 15, "t": inside + outside},
        "instances": {"errors": {"family": "near-codeword", "set": "N", "overlap": inside}},
        "decoder": {"max_iterations": 1, "threshold": {"rule": "schedule", "values": [16]}},
    }
    qcdfr.run(study, trials=5, out=tmp_path, quiet=True)
    table = qcdfr.failures(tmp_path)
    assert table.nearest_overlap.tolist() == [inside] * 5
    assert (table.cause == "near-codeword (N)").tolist() == [is_named] * 5


@pytest.mark.parametrize("method", ["subset", "plain"])
def test_the_shares_of_an_estimate_s_causes_do_not_depend_on_the_limit(cli, method):
    study = STUDY | {"code": {"r": 211, "d": D, "t": 3}}
    [causes] = qcdfr.estimate(study, method=method, budget=3e4, out="out", quiet=True).causes
    assert len(causes) > 1
    assert sum(causes.values()) == pytest.approx(1)
    for flags in ([], ["--limit", 3]):
        _, summary, listing, *_ = cli("failures", "out", *flags).out.split("\n\n")
        for cause, share in causes.items():
            assert re.search(rf"^{re.escape(cause)} +[\d,]+ +{share:.1%}", summary, re.MULTILINE)
    assert len(listing.splitlines()) == 2 + 3


def test_a_failure_is_gathered_only_if_the_key_and_its_errors_are(tmp_path):
    def causes(errors):
        instances = {"keys": {"family": "gathering", "window": 150, "outside": 0}, "errors": errors}
        study = {"code": {"r": 1019, "d": 31, "t": 40}, "instances": instances}
        out = tmp_path / str(len(errors))
        qcdfr.run(study | {"decoder": {"threshold": "syndrome"}}, trials=40, out=out, quiet=True)
        return qcdfr.failures(out).cause

    assert set(causes({"family": "gathered", "window": 150, "outside": 0})) == {"gathered"}
    assert (causes({"family": "split"}) == "gathered").mean() < 0.2


def test_a_pause_of_backflip_is_no_fixed_point(cli):
    """Every flip expires after nine iterations, so only an estimate of 0 can last."""
    decoder = {"kind": "backflip", "max_iterations": 5}
    decoder["ttl"] = {"rule": "affine", "intercept": 9, "slope": 0, "max": 9}
    qcdfr.run(STUDY | {"decoder": decoder}, trials=TRIALS, out="out")
    rows = cli("failures", "out", "--format", "json").json
    assert "cycle" in {row["ending"] for row in rows}
    assert {row["residual_weight"] for row in rows if row["ending"] == "fixed point"} <= {T}


def test_miscorrections_are_those_of_the_report(cli):
    study = {"code": {"r": 7, "d": 3, "t": 2}, "decoder": {"kind": "bf-max"}}
    [count] = qcdfr.run(study, trials=100, out="out")["miscorrected"]
    rows = cli("failures", "out", "--format", "json").json
    endings = [row["ending"] for row in rows if row["cause"] == "miscorrection"]
    assert count > 0
    assert endings == ["wrong word"] * count


@pytest.mark.parametrize("noise", [0, 2])
def test_decode_reads_the_export_and_repeats_the_random_choices(cli, tmp_path, noise):
    (tmp_path / "s.toml").write_text(
        f"trials = 200\ncode = {{r = 53, d = 5, t = 5}}\ninstances.syndrome_noise = {noise}\n"
        'decoder = {kind = "step-by-step", threshold = "syndrome"}'
    )
    assert cli("run", "s.toml", "--out", "out").status == 0
    export = cli("failures", "out", "--format", "jsonl", "--limit", 30).out
    (tmp_path / "failures.jsonl").write_text(export)
    rows = [json.loads(line) for line in export.splitlines()]
    decoded = map(
        json.loads, cli("decode", "s.toml", "--instances", "failures.jsonl").out.splitlines()
    )
    assert len(rows) == 30
    assert "gave up" in {row["ending"] for row in rows}
    assert [(each["iterations"], len(each["residual"])) for each in decoded] == [
        (row["iterations"], row["residual_weight"]) for row in rows
    ]


@pytest.mark.parametrize("trial", [0, 1, 2, 10**12])
def test_replay_equals_the_model_also_under_another_decoder(cli, folder, trial):
    rows = cli("replay", folder, "--trial", trial, "--decoder", "classic", "--format", "json").json
    classic = {"threshold": {"rule": "syndrome", "errors": "oracle"}}
    expected = [
        (i, threshold, len(old - new), len(new - old), weight, len(new))
        for states in (history(trial, CAP), history(trial, 100, classic))
        for i, ((_, old, _), (threshold, new, weight)) in enumerate(
            zip([states[0], *states], states, strict=False)
        )
    ]
    fields = ["iteration", "threshold", "right_flips", "wrong_flips"]
    fields += ["syndrome_weight", "residual_weight"]
    assert [tuple(row[field] for field in fields) for row in rows] == expected


def test_the_plot_shows_the_counters(cli, folder, tmp_path):
    population = Population(STUDY)
    state = kind_models.State(population, DECODER, population.instance(1))
    first = counter_figure(replay_trial([folder], trial=1, task=None, decoder=None)).axes[0]
    for patch, where in zip(first.patches, [~state.error, state.error], strict=True):
        expected = np.bincount(state.counters()[where], minlength=D + 1)
        assert patch.get_data().values.tolist() == expected.tolist()
    assert cli("replay", folder, "--trial", 1, "--plot", "counters.svg").status == 0
    assert "<svg" in (tmp_path / "counters.svg").read_text()


def test_replay_warns_of_a_preset_made_for_other_weights(cli, folder):
    assert (
        "were made for r = 12323, d = 71"
        in cli("replay", folder, "--trial", 0, "--decoder", "bgf-l1").err
    )


@pytest.mark.parametrize(
    "arguments",
    [
        ["failures", "--task", "absent"],
        ["failures", "--limit", "0"],
        ["replay", "--trial", "-1"],
        ["replay", "--trial", "0", "--decoder", "absent"],
    ],
)
def test_bad_flags_are_refused(cli, folder, arguments):
    finished = cli(*arguments, folder)
    assert finished.status == 2
    assert arguments[-2] in finished.err
