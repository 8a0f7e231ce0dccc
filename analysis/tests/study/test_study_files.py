"""Sweeps, spellings and limits of study files."""

import contextlib
import itertools

import numpy as np
import pytest
import qcdfr
from hypothesis import given, settings
from hypothesis import strategies as st
from qcdfr._base.installed import shipped_studies
from qcdfr._study.study import read_study
from qcdfr._study.task import Task
from running import TOY_STUDY

pytestmark = pytest.mark.slow

CODE = {"r": 211, "d": 11, "t": 8}
DECODER = {"threshold": {"rule": "max-delta", "delta": 1}}
STUDY = {"code": CODE, "decoder": DECODER}


def tasks_of(**changes):
    return read_study(STUDY | changes).tasks


def thresholds_of(**rule):
    return [task.decoder["threshold"] for task in tasks_of(decoder={"threshold": rule})]


def some(low, high):
    return st.lists(st.integers(low, high), min_size=1, max_size=3, unique=True)


@settings(max_examples=30)
@given(some(20, 500), some(0, 40), some(0, 10), some(0, 9))
def test_lists_sweep_every_combination_in_order(sizes, weights, deltas, left_out):
    decoder = {"threshold": {"rule": "max-delta", "delta": deltas}, "reduced_weight": left_out}
    swept = [
        (t.code.r, t.code.t, t.decoder["threshold"]["delta"], t.decoder["reduced_weight"])
        for t in tasks_of(code=CODE | {"r": sizes, "t": weights}, decoder=decoder)
    ]
    assert swept == list(itertools.product(sizes, weights, deltas, left_out))


@given(st.integers(300, 400), st.integers(0, 30), st.integers(1, 12), st.sampled_from([1, -1]))
def test_a_range_includes_both_ends(first, length, step, sign):
    last = first + sign * length
    tasks = tasks_of(code=CODE | {"r": {"from": first, "to": last, "step": sign * step}})
    assert [task.code.r for task in tasks] == list(range(first, last + sign, sign * step))


def test_a_range_of_decimals_does_not_drift():
    rules = thresholds_of(rule="affine", intercept=3, slope={"from": 0.1, "to": 0.3, "step": 0.1})
    assert [rule["slope"] for rule in rules] == [0.1, 0.2, 0.3]


def test_a_schedule_sweeps_only_as_a_list_of_lists():
    assert [rule["values"] for rule in thresholds_of(rule="schedule", values=[9, 8])] == [[9, 8]]
    rules = thresholds_of(rule="schedule", values=[[9, 8], [7]])
    assert [rule["values"] for rule in rules] == [[9, 8], [7]]


def test_a_decoder_meets_every_code_unless_it_has_its_own():
    codes = [CODE, CODE | {"r": 223}]
    tasks = tasks_of(code=codes, decoder=[DECODER, DECODER | {"code": CODE | {"r": 227}}])
    assert [task.code.r for task in tasks] == [211, 223, 227]


def test_a_repeated_task_is_run_once():
    study = read_study(STUDY | {"decoder": [DECODER | {"name": "a"}, DECODER | {"name": "b"}]})
    assert list(study.labels.values()) == ["a"]
    assert "'b' repeats a task of 'a'" in study.notes[0]


def test_numpy_values_and_python_ranges_are_read():
    code = {"r": np.array([211, 223]), "d": np.int64(11), "t": range(7, 9)}
    plain = tasks_of(code={"r": [211, 223], "d": 11, "t": [7, 8]})
    assert [task.id for task in tasks_of(code=code)] == [task.id for task in plain]


@pytest.mark.parametrize(
    ("spelling", "trials"),
    [
        *((each, 10**8) for each in ["1e8", "100_000_000", '"10^8"', '"100,000,000"', '"1E8"']),
        *((f'"{mark.join(["1", "000", "000"])}"', 10**6) for mark in ".' \u00a0\u202f"),
        ("100.0", 100),
        ('"5\u00d710^{7}"', 5 * 10**7),
        ('"2^20"', 2**20),
        ('"5*10^7"', 5 * 10**7),
        ('"2^62"', 2**62),
        ("4.611686018427387903e18", 2**62 - 1),
    ],
)
def test_spellings_of_a_number(toy, spelling, trials):
    toy.write_text(TOY_STUDY.replace("5000", spelling))
    assert read_study(toy).trials == trials


@pytest.mark.parametrize(
    "saved",
    [
        TOY_STUDY.encode("utf-8-sig"),
        TOY_STUDY.replace("\n", "\r\n").encode(),
        TOY_STUDY.replace("\n", "\r\n").encode("utf-16"),
        ("# Guimarães\n" + TOY_STUDY).encode("cp1252"),
        f"```toml\n{TOY_STUDY}```\n".encode(),
        TOY_STUDY.replace(" ", "\u00a0").encode(),
        TOY_STUDY.upper().encode(),
        TOY_STUDY.replace("max_iterations", "Max-Iterations").encode(),
        TOY_STUDY.replace("[code]", "[[code]]").replace("[[decoder]]", "[decoder]").encode(),
    ],
    ids=["bom", "crlf", "utf-16", "cp1252", "fence", "nbsp", "upper-case", "hyphens", "brackets"],
)
def test_ways_of_saving_a_file(toy, saved):
    plain = read_study(toy)
    toy.write_bytes(saved)
    study = read_study(toy)
    assert (study.name, study.trials, study.tasks) == ("toy", 5000, plain.tasks)


@pytest.mark.parametrize("name", ["../up", "/absolute", "..", "a/b"])
def test_a_name_stays_inside_the_results_folder(name, tmp_path):
    folder = tmp_path / read_study(STUDY | {"name": name}).default_folder
    assert folder.resolve().parent == tmp_path.resolve() / "results"


@pytest.mark.parametrize("name", shipped_studies())
def test_shipped_studies_are_valid(name):
    assert read_study(name).trials > 0


ANY_VALUE = st.recursive(
    st.booleans() | st.integers() | st.floats() | st.text(max_size=5) | st.none(),
    lambda inner: (
        st.lists(inner, max_size=3)
        | st.dictionaries(st.sampled_from(["from", "to", "rule", "family", "r"]), inner)
    ),
    max_leaves=4,
)
PLACES = [
    *["name", "seed", "trials", "code", "instances", "decoder", "stop", "code.r", "code.t"],
    *["instances.keys", "instances.trials_per_key", "decoder.kind", "decoder.name", "decoder.code"],
    *["decoder.update", "decoder.threshold", "decoder.threshold.values", "stop.below"],
]


@settings(max_examples=400)
@given(st.sampled_from(PLACES), ANY_VALUE)
def test_any_value_gives_tasks_or_an_input_error(place, value):
    schedule = {"rule": "schedule", "values": [9]}
    table = study = {"code": dict(CODE), "decoder": {"threshold": schedule}}
    *parents, key = place.split(".")
    for parent in parents:
        table = table.setdefault(parent, {})
    table[key] = value
    tasks = None
    with contextlib.suppress(qcdfr.InputError):
        tasks = read_study(study).tasks
    assert tasks is None or all(task.engine_decoder for task in tasks[:3])


@pytest.mark.parametrize(
    ("changes", "limit"),
    [
        ({"code": CODE | {"r": 2**20 + 1}}, "3 to 2\\^20"),
        ({"code": {"r": 2, "d": 1, "t": 1}}, "3 to 2\\^20"),
        ({"code": CODE | {"n0": 9}}, "2 to 8"),
        ({"code": CODE | {"r": 2000, "d": 1024}}, "1 to 1023"),
        ({"code": CODE | {"t": 423}}, "422"),
        ({"decoder": DECODER | {"max_iterations": 10_001}}, "1 to 10000"),
        ({"trials": 2**62 + 1}, "1 to 2\\^62"),
        ({"code": CODE | {"r": {"from": 100, "to": 10**18}}}, "10,000 tasks"),
        ({"code": CODE | {"r": range(100, 10**12)}}, "10,000 tasks"),
        ({"code": CODE | {"r": range(100, 201), "t": range(100)}}, "10,000 tasks"),
    ],
)
def test_past_a_limit_the_refusal_states_it(changes, limit):
    with pytest.raises(qcdfr.InputError, match=limit):
        tasks_of(**changes)


def test_a_block_size_may_have_a_thousands_separator():
    assert [task.code.r for task in tasks_of(code=CODE | {"r": "12,323"})] == [12323]


@pytest.mark.parametrize(
    ("wrong", "message"),
    [
        ({"kind": "backflip", "ttl": {"rule": "affine", "slope": -1}}, "ttl: slope"),
        ({"kind": "backflip", "threshold": "gallager"}, "threshold: the alpha ttl"),
        ({"kind": "belief-propagation", "scale": 2}, "scale: must be at most 1"),
        ({"preset": "bgf-l1", "variant": "B", "gray_gap": 1}, "gray_gap"),
        ({"preset": "classic", "attempt_iterations": 2}, "attempt_iterations"),
        ({"preset": "classic", "code": {"r": 2**20, "d": 9, "t": 9}}, "threshold: n0 \\* r"),
        ({"preset": "backflip", "code": {"r": 9999, "d": 999, "t": 9999}}, "ttl: t \\* d"),
        ({"threshold": {"rule": "bike-flip", "slope": 1}}, "threshold: give both"),
        ({"threshold": "gallager", "code": CODE | {"t": 0}}, "threshold: this rule models"),
    ],
)
def test_a_study_is_refused_before_any_table_is_built(monkeypatch, wrong, message):
    monkeypatch.setattr(Task, "engine_decoder", property(lambda _: pytest.fail("it was built")))
    with pytest.raises(qcdfr.InputError, match=f"decoder 2: {message}"):
        read_study({"code": "bike-l5", "decoder": ["backflip", wrong]})


def test_a_file_may_hold_one_mebibyte(toy):
    toy.write_text(TOY_STUDY.ljust(2**20, "#"))
    assert len(read_study(toy).tasks) == 1
    toy.write_text(TOY_STUDY.ljust(2**20 + 1, "#"))
    with pytest.raises(qcdfr.InputError, match="1 MiB"):
        read_study(toy)


@pytest.mark.parametrize(
    ("code", "histogram"),
    [
        ({"n0": 8, "r": 2**20, "d": 1023, "t": 3}, {"1": 2}),
        ({"n0": 8, "r": 2**20, "d": 1023, "t": 0}, {"0": 2}),
        ({"r": 3, "d": 1, "t": 0}, {"0": 2}),
        # Every check is touched n0 * d times, so this error is a codeword.
        ({"n0": 8, "r": 2**16, "d": 3, "t": 2**19}, {}),
    ],
)
def test_codes_at_the_limits_run(code, histogram, tmp_path):
    study = {"code": code, "decoder": {"threshold": {"rule": "schedule", "values": [900]}}}
    [row] = qcdfr.run(study, trials=2, out=tmp_path).to_dict("records")
    assert (row["trials"], row["histogram"]) == (2, histogram)
    assert row["failures"] == row["miscorrected"] == 2 - sum(histogram.values())


def test_the_last_iteration_and_the_last_trial_can_be_reached(tmp_path):
    waiting = {"rule": "schedule", "values": [12] * 9999 + [11]}
    study = {"code": CODE | {"t": 1}, "decoder": {"max_iterations": 10_000, "threshold": waiting}}
    table = qcdfr.run(study, trials=3, first_trial=2**62 - 3, out=tmp_path)
    assert table["histogram"].tolist() == [{"10000": 3}]
