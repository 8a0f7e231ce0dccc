"""The streams and the task ids are part of the stored format. No change may move these values."""

import pytest
from qcdfr._study import kinds
from qcdfr._study.study import read_study
from running import traced_instances
from stream_model import ERROR, KEY, Population, Stream, sha256_of

CODE = {"r": 101, "d": 5, "t": 4}
RULE = {"rule": "max-delta", "delta": 1}
DECODER = {"kind": "bitflip", "threshold": RULE}
STUDY = {"code": CODE, "decoder": DECODER}


def task_of(study):
    [task] = read_study(study).tasks
    return task


def drawn_by_engine(study, trials):
    task = task_of(study)
    d = task.code.d
    return [
        {
            "h": [sorted(line["key"][at : at + d]) for at in range(0, len(line["key"]), d)],
            "e": sorted(line["error"]),
            "noise": sorted(line["noise"]),
            "trial": trial,
        }
        for trial, line in zip(trials, traced_instances(task, trials), strict=True)
    ]


def test_the_model_gives_the_known_answer_of_philox():
    stream = Stream(0, KEY, 0)
    assert [stream.word(), stream.word()] == [0xCA36314C, 0x16554D9E]


@pytest.mark.parametrize(
    "changes",
    [
        {},
        {"seed": 2**63 - 1},
        {"code": {"r": 7, "d": 7, "t": 21, "n0": 3}},
        {"code": {"r": 4801, "d": 45, "t": 84}},
        {"instances": {"trials_per_key": 3, "errors": {"family": "split"}, "syndrome_noise": 6}},
    ],
)
def test_instances_follow_the_documented_streams(changes):
    study, trials = STUDY | changes, [0, 1, 2, 3, 1, 2**32, 2**32 + 5, 2**62 - 1]
    assert drawn_by_engine(study, trials) == [Population(study).instance(i) for i in trials]


def test_biased_words_are_rejected():
    code = {"n0": 8, "r": 1_000_003, "d": 1, "t": 5000}
    study = {"code": code, "decoder": DECODER | {"max_iterations": 1}}
    stream = Population(study).stream(ERROR, 0)
    assert drawn_by_engine(study, [0])[0]["e"] == stream.subset(8 * code["r"], code["t"])
    assert stream.rejections > 0


def test_pinned_instances():
    assert task_of(STUDY).philox_key.hex() == "650e0806e6fb1693fcec8fc6051f79b4"
    assert [(each["h"], each["e"]) for each in drawn_by_engine(STUDY, [0, 10**12])] == [
        ([[36, 59, 79, 80, 97], [13, 18, 44, 68, 79]], [45, 154, 158, 159]),
        ([[0, 16, 27, 32, 93], [13, 14, 32, 71, 90]], [13, 91, 122, 187]),
    ]


def test_pinned_task_ids():
    hashed = {"seed": 1, "code": CODE | {"n0": 2}, "instances": {}, "decoder": DECODER}
    assert task_of(STUDY).id == sha256_of(hashed | {"revision": 1}).hex()[:16] == "b34363e995fd7b83"
    affine = {"rule": "affine", "intercept": 13.53, "slope": 0.0069722}
    assert task_of(STUDY | {"decoder": {"threshold": affine}}).id == "927062c7e47ab52a"
    assert [task.id for task in read_study("quickstart").tasks] == [
        "a90a379775ded12c",
        "155c1379dcda3cea",
        "5000659ccdfc15d1",
        "5f276d8bda036cdd",
        "d6d382e5c90ecf81",
        "0a4a30d327986c27",
    ]


@pytest.mark.parametrize(
    "changes",
    [
        {"name": "other", "trials": 77, "seed": "1.0"},
        {"stop": {"failures": 5}},
        {"code": {"t": 4.0, "D": "5", "r": "1.01e2", "n0": 2}},
        {"instances": {"trials_per_key": 1, "keys": "uniform", "errors": {"family": "Uniform"}}},
        {"decoder": DECODER | {"name": "a label", "update": "parallel", "reduced_weight": 0}},
        {"decoder": {"max_iterations": 100, "threshold": RULE | {"minimum": 1, "delta": [1]}}},
        {"code": CODE | {"r": 103}, "decoder": DECODER | {"code": CODE}},
    ],
)
def test_what_changes_no_result_changes_no_id(changes):
    assert task_of(STUDY | changes).id == task_of(STUDY).id


def test_other_instances_have_their_own_id_and_stream():
    changes = [
        {},
        {"seed": 2},
        *({"code": CODE | {name: 6}} for name in ["n0", "r", "d", "t"]),
        {"instances": {"trials_per_key": 2}},
        {"instances": {"errors": "split"}},
        {"instances": {"syndrome_noise": 1}},
    ]
    tasks = [task_of(STUDY | each) for each in changes]
    assert len({task.id for task in tasks}) == len(changes)
    assert len({task.philox_key for task in tasks}) == len(changes)


def test_other_decoders_have_their_own_id_and_the_same_stream():
    changes = [
        {},
        {"update": "sequential"},
        {"reduced_weight": 1},
        {"attempt_iterations": 5},
        {"max_iterations": 99},
        {"threshold": RULE | {"delta": 2}},
        {"threshold": RULE | {"minimum": 2}},
        {"threshold": {"rule": "schedule", "values": [4, 3]}},
        {"threshold": {"rule": "schedule", "values": [3, 4]}},
    ]
    tasks = [task_of(STUDY | {"decoder": DECODER | each}) for each in changes]
    assert len({task.id for task in tasks}) == len(changes)
    assert len({task.philox_key for task in tasks}) == 1


def test_a_new_revision_changes_the_id(monkeypatch):
    before = task_of(STUDY).id
    monkeypatch.setitem(kinds.REVISIONS, "bitflip", kinds.REVISIONS["bitflip"] + 1)
    assert task_of(STUDY).id != before
