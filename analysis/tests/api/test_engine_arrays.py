"""`qcdfr.Engine` agrees with the runner, and with sums written out in NumPy."""

import numpy as np
import pytest
import qcdfr
from qcdfr._study.study import read_study
from running import traced_instances

TOY = {"code": {"r": 211, "d": 11, "t": 8}, "decoder": {"kind": "bf-max"}}
STUDIES = [
    TOY | {"seed": 5, "instances": {"syndrome_noise": 3, "trials_per_key": 4}},
    TOY | {"code": {"n0": 3, "r": 128, "d": 6, "t": 9}, "instances": {"errors": "split"}},
    {
        "code": {"r": 601, "d": 599, "t": 3},
        "decoder": {"threshold": {"rule": "max-delta", "delta": 0}},
    },
]


@pytest.mark.parametrize("study", STUDIES)
def test_the_arrays_are_those_of_a_run(study):
    [task] = read_study(study).tasks
    r, trials = task.code.r, [*range(30), 2**62 - 1, 7]
    lines, engine = traced_instances(task, trials, "reference"), qcdfr.Engine(study)
    drawn = engine.instances(trials)
    counters = engine.counters(drawn.keys, drawn.syndromes)
    for row, line in enumerate(lines):
        key = np.sort(np.reshape(line["key"], (task.code.n0, -1)))
        assert drawn.keys[row].tolist() == key.tolist()
        assert drawn.errors[row].tolist() == sorted(line["error"])
        assert drawn.noise[row].tolist() == sorted(line["noise"])
        checks = ((key[:, None] + np.arange(r)[:, None]) % r).reshape(task.code.n, -1)
        syndrome = np.bincount([*checks[line["error"]].flat, *line["noise"]], minlength=r) % 2
        assert drawn.syndromes[row].tolist() == syndrome.tolist()
        assert counters[row].tolist() == syndrome[checks].sum(axis=1).tolist()
    keys = np.asfortranarray(drawn.keys[..., ::-1])
    done = engine.decode(keys, drawn.errors.tolist(), noise=drawn.noise, trials=trials)
    for name in ("iterations", "syndrome_weight", "residual_weight"):
        assert getattr(done, name).tolist() == [line[name] for line in lines]
    assert done.success.tolist() == [not line["residual"] for line in lines]


def test_errors_may_have_another_weight_and_batches_may_be_empty():
    engine = qcdfr.Engine(TOY)
    drawn = engine.instances(range(5))
    assert engine.decode(drawn.keys, drawn.errors[:, :2]).iterations.tolist() == [2] * 5
    none = engine.instances([])
    assert engine.counters(none.keys, none.syndromes).shape == (0, 422)
    assert engine.decode(none.keys, none.errors).success.shape == (0,)


@pytest.mark.parametrize(
    ("call", "text"),
    [
        (lambda e, i: e.instances(5), "such as range"),
        (lambda e, i: e.instances([-1]), "trials: needs values from 0"),
        (lambda e, i: e.instances(range(10**13)), "take fewer"),
        (lambda e, i: e.counters(i.keys[0], i.syndromes), r"keys: needs the shape \(any, 2, 11\)"),
        (lambda e, i: e.counters(i.keys, i.syndromes[:1]), "syndromes: needs the shape"),
        (lambda e, i: e.counters(i.keys, 2 * i.syndromes), "values from 0 to 1"),
        (lambda e, i: e.decode(i.keys + 211, i.errors), "keys: needs values from 0 to 210"),
        (lambda e, i: e.decode(i.keys, i.errors / 1), "errors: needs integers"),
        (lambda e, i: e.decode(i.keys, [[1, 2, 3], [4, 5, 4]]), "row 1 holds an index twice"),
        (lambda e, i: e.decode(i.keys, [[1, 2], [4]]), "differ in length"),
        (lambda e, i: qcdfr.Engine(STUDIES[0]).decode(i.keys, i.errors), "noise: is missing"),
        (lambda e, i: qcdfr.Engine({"code": TOY["code"]}).decode(i.keys, i.errors), "no decoder"),
        (lambda e, i: qcdfr.Engine("quickstart"), "one task"),
    ],
)
def test_bad_arrays_are_refused(call, text):
    engine = qcdfr.Engine(TOY)
    with pytest.raises(qcdfr.InputError, match=text):
        call(engine, engine.instances(range(2)))
