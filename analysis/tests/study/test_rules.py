"""Every rule's table against its definition, and against published values."""

import math

import pytest
import qcdfr
import rule_model
from qcdfr._base.errors import InputError
from qcdfr._study import models, presets
from qcdfr._study.study import read_study
from qcdfr._study.tables import Input
from qcdfr._theory.code import Code

pytestmark = pytest.mark.slow

CODES = [
    {"n0": n0, "r": r, "d": d, "t": t}
    for n0, r, d, t in [
        (2, 131, 9, 7),
        (2, 64, 6, 14),
        (3, 53, 5, 2),
        (8, 41, 3, 4),
        (2, 23, 1, 3),
        (2, 7, 7, 3),
        (2, 29, 5, 1),
        (2, 17, 7, 33),
        (2, 19, 3, 0),
        (2, 13, 3, 26),
    ]
]
each_code = pytest.mark.parametrize("code", CODES, ids=lambda code: str(tuple(code.values())))
UNCLAMPED = {"minimum": 0}


def reader(code, table="threshold", **decoder):
    """Walks the flattened table that the engine is given."""
    [task] = read_study({"code": code, "decoder": decoder}).tasks
    nodes = task.engine_decoder[table]

    def look_up(**inputs):
        at = 0
        while True:
            value, count = inputs[Input(nodes[at]).name.lower()], nodes[at + 1]
            step = sum(start <= value for start in nodes[at + 2 : at + 2 + count]) - 1
            if (outcome := nodes[at + 2 + count + step]) >= 0:
                return outcome
            at = -outcome

    return lambda iteration=1, **inputs: look_up(iteration=iteration, **inputs)


def weights(code):
    return range(1, code["r"] + 1)


def length(code):
    return code["n0"] * code["r"]


def is_modelled(code, rule):
    """These rules refuse what their model does not cover."""
    if 0 < 2 * code["t"] < length(code):
        return True
    with pytest.raises(InputError, match="between 0 and n/2"):
        reader(code, threshold=rule)
    return False


@each_code
@pytest.mark.parametrize("errors", ["initial", "estimate", "oracle"])
def test_vasseur(code, errors):
    table = reader(code, threshold={"rule": "syndrome", "errors": errors} | UNCLAMPED)
    n, t = length(code), code["t"]
    for count in {"initial": [0], "estimate": range(t + 2), "oracle": [*range(13), n - 1, n]}[
        errors
    ]:
        u = {"initial": t, "estimate": max(1, t - count), "oracle": count}[errors]
        # With no errors, or nothing else, the formulas divide by zero.
        expected = [
            rule_model.vasseur(code, s, u) if 0 < u < n else code["d"] for s in weights(code)
        ]
        assert [
            table(syndrome=s, guess=count, residual=count) for s in weights(code)
        ] == expected, u


@each_code
def test_arpin(code):
    if is_modelled(code, rule := {"rule": "syndrome", "form": "arpin"} | UNCLAMPED):
        table = reader(code, threshold=rule)
        expected = [rule_model.arpin(code, s) for s in weights(code)]
        assert [table(syndrome=s) for s in weights(code)] == expected


@each_code
def test_gallager(code):
    if is_modelled(code, rule := {"rule": "gallager"} | UNCLAMPED):
        table = reader(code, threshold=rule)
        assert [table(i) for i in range(1, 21)] == rule_model.gallager(code, 20)


@each_code
@pytest.mark.parametrize("more", [{}, {"rounding": "floor"}, {"offsets": [0.5, -1.25, 0, 0, 2, 2]}])
def test_bike_flip(code, more):
    rule = {"rule": "bike-flip", "intercept": 1.3, "slope": 0.1, "delta": 1} | more
    table = reader(code, threshold=rule)
    for i in range(1, 7):
        for s0 in weights(code)[::5]:
            for s in weights(code)[::3]:
                expected = rule_model.threshold(rule, code, iteration=i, s=s, s0=s0)
                assert table(i, syndrome=s, initial_syndrome=s0) == expected


@each_code
def test_the_alpha_thresholds_of_backflip(code):
    first, levels = (reader(code, name, kind="backflip") for name in ("threshold", "levels"))
    for estimate in range(code["t"] + 2):
        u = min(max(1, code["t"] - estimate), length(code) - 1)
        for s in weights(code):
            inputs = {"syndrome": s, "guess": estimate}
            found = [first(**inputs), *(levels(stage=i, **inputs) for i in range(4))]
            is_probability = rule_model.vasseur_chances(code, s, u)[0] < 1
            assert found == [
                rule_model.alpha_threshold(code, s, u, 4.0**k) if is_probability else code["d"]
                for k in (1, 0, -1, -2, -3)
            ], (u, s)


@pytest.mark.parametrize(
    ("code", "schedule"),
    [("mdpc-80", [28, 26, 24, 23, 23, 23]), ("mdpc-128", [44, 42, 40, 37, 36, 36])],
)
def test_gallager_gives_chous_schedules(code, schedule):
    table = reader(code, threshold="gallager")
    assert [table(i) for i in (1, 2, 3, 4, 5, 100)] == schedule


def test_vasseur_at_bike_level_1():
    code, table = vars(Code(12323, 71, 134)), reader("bike-l1", threshold="syndrome")
    pi0, pi1 = rule_model.vasseur_chances(code, 4868, 134)
    y = math.log((1 - pi0) / (1 - pi1))
    solution = (math.log((24646 - 134) / 134) + 71 * y) / (math.log(pi1 / pi0) + y)
    assert solution == pytest.approx(41.55013, abs=1e-5)
    assert table(syndrome=4868) == 42
    for s in range(1, 12323, 97):
        assert table(syndrome=s) == max(rule_model.vasseur(code, s, 134), 36)


def test_arpin_at_the_error_floor_code():
    assert rule_model.arpin_excess(vars(Code(587, 15, 18))) == pytest.approx(10.28598, abs=1e-5)
    table = reader("error-floor", threshold={"rule": "syndrome", "form": "arpin", "minimum": 1})
    firsts = [next(s for s in range(1, 588) if table(syndrome=s) >= k) for k in range(8, 14)]
    assert firsts == [80, 111, 144, 176, 207, 235]


@pytest.mark.parametrize("level", [1, 3, 5])
def test_bike_flip_derives_the_published_line(level):
    published = presets.DECODERS[f"bike-flip-l{level}"].settings["threshold"]
    derived = models.bike_flip_line(presets.CODES[f"bike-l{level}"].code)
    assert derived == pytest.approx((published["intercept"], published["slope"]), rel=1e-9)
    tables = [
        read_study({"code": f"bike-l{level}", "decoder": {"threshold": rule}}).tasks[0].tables
        for rule in (published, "bike-flip")
    ]
    assert tables[0] == tables[1]


def test_a_table_in_toml_and_a_python_function_are_one_task(tmp_path):
    def function(iteration, s):
        return 7 if iteration > 1 else 8.5 if 40 <= s < 50 else 6

    (path := tmp_path / "table.toml").write_text(
        "code = { r = 131, d = 9, t = 7 }\n[[decoder]]\nmax_iterations = 4\n"
        'threshold = { rule = "table", breakpoints = [[[0, 6], [40, 9], [50, 6]], [[0, 7]]] }'
    )
    decoder = {"max_iterations": 4, "threshold": function}
    table = reader(CODES[0], **decoder)
    for i in range(1, 5):
        assert all(table(i, syndrome=s) == math.ceil(function(i, s)) for s in weights(CODES[0]))
    rows = [
        qcdfr.run(study, trials=200, out=tmp_path / str(i))[["task", "failures"]].to_dict()
        for i, study in enumerate([path, {"code": CODES[0], "decoder": decoder}])
    ]
    assert rows[0] == rows[1]
