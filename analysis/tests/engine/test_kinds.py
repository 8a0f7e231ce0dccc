"""Every decoder kind, through `decode`, against an independent model."""

import kind_models
import pytest
import qcdfr
from family_model import words
from qcdfr._study.study import read_study
from stream_model import Population

pytestmark = pytest.mark.slow

CODE = {"r": 131, "d": 9, "t": 7}
AFFINE = {"rule": "affine", "intercept": 3.1, "slope": 0.1}
SYNDROME = {"rule": "syndrome"}
BIKE_FLIP = {"rule": "bike-flip", "intercept": 2.6, "slope": 0.08, "delta": 1}
AFFINE_TTL = {"rule": "affine", "intercept": 1.1, "slope": 0.9}
BLACK_GRAY = {"kind": "black-gray", "threshold": AFFINE}
DECODERS = {
    "gallager": {"kind": "bitflip", "threshold": {"rule": "gallager"}},
    "oracle": {"kind": "bitflip", "threshold": SYNDROME | {"errors": "oracle"}},
    "bike-flip": {"kind": "bitflip", "threshold": BIKE_FLIP},
    "B": BLACK_GRAY | {"variant": "B"},
    "BG": BLACK_GRAY | {"variant": "BG", "gray_gap": 1},
    "BGB": BLACK_GRAY | {"variant": "BGB"},
    "BGF": BLACK_GRAY,
    "BGF-arpin": BLACK_GRAY | {"threshold": SYNDROME | {"form": "arpin"}, "masked_threshold": 7},
    "backflip-alpha": {"kind": "backflip", "ttl": {"rule": "alpha"}, "max_iterations": 10},
    "backflip-affine": {"kind": "backflip", "ttl": AFFINE_TTL | {"max": 3}, "max_iterations": 10},
    "pickyfix": {"kind": "pickyfix", "threshold": AFFINE, "fix_flips": 4},
    "one-round": {
        "kind": "one-round",
        "threshold": AFFINE | {"rounding": "ceil"},
        "delta": 3,
        "syndrome_stop": 25,
        "max_iterations": 30,
    },
    "step-by-step": {"kind": "step-by-step", "threshold": SYNDROME, "max_iterations": 20},
    "bf-max": {"kind": "bf-max", "max_iterations": 9},
    "hybrid": {"kind": "bf-max-hybrid", "threshold": SYNDROME},
    "hybrid-affine": {"kind": "bf-max-hybrid", "single_flips": 7, "threshold": AFFINE},
    "ledacrypt": {"kind": "ledacrypt", "first_threshold": 7, "correctable": 2},
}
TRIALS = 60


def engine_and_model(code, decoder, noise, trials):
    instances = {"syndrome_noise": noise} if noise else {}
    study = {"code": code, "instances": instances, "decoder": {"max_iterations": 6} | decoder}
    population = Population(study)
    drawn = [population.instance(trial) for trial in range(trials)]
    outcomes = [kind_models.decode(population, study["decoder"], each) for each in drawn]
    assert 0 < sum(bool(each.residual) for each in outcomes) < trials, "needs both outcomes"
    table = qcdfr.decode(study, drawn)
    engine = list(zip(table["iterations"], table["residual"], strict=True))
    return engine, [(each.iterations, each.residual) for each in outcomes]


@pytest.mark.parametrize(
    ("code", "noise"),
    [(CODE, 0), (CODE | {"t": 6}, 4), ({"n0": 3, "r": 160, "d": 10, "t": 7}, 0)],
    ids=["plain", "noise", "three-blocks-even-d"],
)
@pytest.mark.parametrize("name", DECODERS)
def test_decode_equals_the_model(name, code, noise):
    engine, model = engine_and_model(code, DECODERS[name], noise, TRIALS)
    assert engine == model


@pytest.mark.parametrize("code", [CODE, CODE | {"n0": 3, "r": 130}], ids=["odd-r", "even-r"])
@pytest.mark.parametrize("name", ["BGF", "step-by-step", "bf-max"])
def test_the_repair_equals_the_model(name, code):
    plain = {"max_iterations": 6} | DECODERS[name]
    study = {"code": code, "decoder": plain | {"repair": "near-codeword"}}
    population = Population(study)
    drawn = [population.instance(trial) for trial in range(30)]
    for each in drawn:
        word = words(each["h"], code["r"], "N")[each["e"][each["trial"] % code["t"]]]
        each["e"] = sorted(word)[: code["t"]]
    model = [kind_models.decode(population, study["decoder"], each) for each in drawn]
    table = qcdfr.decode(study, drawn)
    assert list(zip(table["iterations"], table["residual"], strict=True)) == [
        (each.iterations, each.residual) for each in model
    ]
    assert model != [kind_models.decode(population, plain, each) for each in drawn]


def test_every_kind_repairs_as_its_reference_does(tmp_path):
    decoders = DECODERS | {"beliefs": {"kind": "belief-propagation"}}
    both = {"repair": ["none", "near-codeword"], "max_iterations": 20}
    study = {
        "code": CODE | {"r": 262, "t": 9},
        "instances": {"errors": {"family": "near-codeword", "overlap": 8}},
        "decoder": [each | both | {"name": name} for name, each in decoders.items()],
    }
    fast = qcdfr.run(study, trials=40, out=tmp_path / "fast")
    reference = qcdfr.run(study, trials=40, out=tmp_path / "reference", backend="reference")
    assert fast["histogram"].tolist() == reference["histogram"].tolist()
    plain, repaired = (fast["failures"].to_numpy()[first::2] for first in (0, 1))
    assert (repaired < plain).all()


def test_no_repair_is_the_task_without_the_setting():
    tasks = [
        read_study({"decoder": {"preset": "bgf-l1", **setting}}).tasks
        for setting in ({}, {"repair": "none"}, {"repair": "near-codeword"})
    ]
    assert tasks[0] == tasks[1]
    assert tasks[0][0].id != tasks[2][0].id


@pytest.mark.parametrize(("scale", "noise"), [(0.4, 0), (0.4, 3), (1, 0)])
def test_belief_propagation_follows_floating_point(scale, noise):
    """Rounding moves a few beliefs across zero, so nearly all outcomes agree, but not all."""
    decoder = {"kind": "belief-propagation", "scale": scale, "max_iterations": 8}
    engine, model = engine_and_model(CODE | {"t": 8}, decoder, noise, 200)
    agreeing = [(a[0], not a[1]) == (b[0], not b[1]) for a, b in zip(engine, model, strict=True)]
    assert sum(agreeing) >= 190
