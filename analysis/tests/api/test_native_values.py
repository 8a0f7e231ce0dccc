"""The functions take DataFrames and NumPy values, and their messages name arguments."""

import doctest
import inspect
import io
from datetime import timedelta

import h5py
import numpy as np
import pandas as pd
import pytest
import qcdfr
from matplotlib.figure import Figure
from pandas.testing import assert_frame_equal
from qcdfr._api.arguments import in_python_terms

DECODERS = [
    {"name": name, "max_iterations": 6, "threshold": {"rule": "schedule", "values": values}}
    for name, values in {"a": [9, 8, 7], "b": [8, 7]}.items()
]
STUDY = {"code": {"r": [151, 181], "d": 11, "t": 8}, "decoder": DECODERS, "trials": 300}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    path = tmp_path_factory.mktemp("results")
    qcdfr.run(STUDY, out=path, threads=1)
    return path


@pytest.mark.parametrize(
    ("name", "arguments"),
    [
        ("load", {"cap": 3, "confidence": 0.9}),
        ("compare", {"where": {"r": 181}}),
        ("extrapolate", {"to": 400}),
        ("search_cap", {"target": 0.5}),
        ("failures", {"limit": 1, "task": "a"}),
        ("replay", {"trial": 3}),
    ],
)
def test_a_dataframe_gives_its_folders_answer(folder, name, arguments):
    function, table = getattr(qcdfr, name), qcdfr.load(folder)
    pieces = pd.concat([table[table.decoder == "a"], table[table.decoder == "b"]])
    assert_frame_equal(function(pieces, **arguments), function(folder, **arguments))


def test_a_dataframe_gives_its_folders_report_and_plot(folder):
    table = qcdfr.load(folder)
    assert qcdfr.report(table.set_index("task")) == qcdfr.report(folder)
    given = (qcdfr.load(folder, cap="all"), folder)
    one, other = (qcdfr.plot(each, kind="cap", ax=Figure().subplots()).lines for each in given)
    assert [x.get_xydata().tolist() for x in one] == [x.get_xydata().tolist() for x in other] != []


def test_rows_keep_their_selection_cap_and_new_name(folder):
    every_cap = qcdfr.load(folder, cap="all")
    table = every_cap.query("r == 181 and cap in (3, 4) and decoder == 'a'").assign(decoder="mine")
    assert_frame_equal(qcdfr.load(table), table.reset_index(drop=True))
    assert_frame_equal(
        qcdfr.search_cap(every_cap, target=0.5), qcdfr.search_cap(folder, target=0.5)
    )


def test_a_dataframe_keeps_its_counts_as_its_folder_grows(tmp_path):
    early, late = (qcdfr.run(STUDY, out=tmp_path, trials=n, threads=1) for n in (50, 80))
    assert_frame_equal(qcdfr.load(early), early)
    with pytest.raises(qcdfr.InputError, match="two rows hold different counts"):
        qcdfr.load(early, late)


def test_other_rows_are_plain_counts(folder, tmp_path):
    own = pd.DataFrame({"r": [200, 300], "failures": [100, 1], "trials": 1000})
    assert qcdfr.extrapolate(own, to=400).log2_dfr[0] == pytest.approx(np.log2(1e-5))
    assert qcdfr.import_counts(own, out=tmp_path).failures.tolist() == [100, 1]
    edited = qcdfr.load(qcdfr.load(folder).assign(failures=7))
    assert (set(edited.failures), set(edited.imported)) == ({7}, {True})
    with pytest.raises(qcdfr.InputError, match=r"^DataFrame: "):
        qcdfr.load(own.assign(trials=5))


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda folder: qcdfr.merge([], out=folder), "name at least one"),
        (lambda folder: qcdfr.load(qcdfr.params(587)), "has no column 'failures'"),
        (lambda folder: qcdfr.load(qcdfr.load(folder).head(0)), "has no rows"),
        (lambda folder: qcdfr.load(folder, where="r=151"), "^where: give a dictionary"),
        (lambda folder: qcdfr.load(5), "folders or DataFrames"),
    ],
)
def test_what_is_no_result_is_refused(folder, call, message):
    with pytest.raises(qcdfr.InputError, match=message):
        call(folder)


@pytest.mark.parametrize(
    "extra", [{"stop": {"failures": 20}}, {"instances": {"trials_per_key": 10}}]
)
def test_rows_from_another_process_claim_no_more_than_they_did(tmp_path, extra):
    table = qcdfr.run(STUDY | extra, out=tmp_path, threads=1)
    saved = pd.read_csv(io.StringIO(table.assign(task="unknown").to_csv(index=False)))
    assert (qcdfr.load(saved).upper >= table.upper).all()


def test_merge_takes_the_rows_tasks_from_each_piece(tmp_path):
    pieces = [
        qcdfr.run(STUDY, out=tmp_path / str(first), trials=2, first_trial=first, threads=1)
        for first in (0, 2)
    ]
    merged = qcdfr.merge(pd.concat(pieces).query("r == 181"), out=tmp_path / "both")
    assert merged[["r", "trials"]].to_numpy().tolist() == [[181, 4]] * 2


def test_estimates_stay_apart_from_the_counts_of_their_tasks(tmp_path):
    study = STUDY | {"decoder": DECODERS[0]}
    qcdfr.run(study, out=tmp_path, threads=1)
    estimates = qcdfr.estimate(study, out=tmp_path, budget=2e4, method="plain", threads=1)
    table = qcdfr.load(tmp_path)
    assert_frame_equal(qcdfr.load(table), table)
    merged = qcdfr.merge(estimates.head(1), out=tmp_path / "one")
    assert merged[merged.basis == "estimate"].dfr.tolist() == [estimates.dfr[0]]
    assert set(merged.task) == {estimates.task[0]}


def test_verify_reads_the_rows_files(tmp_path):
    table = qcdfr.run(STUDY, out=tmp_path, trials=7, threads=1).head(1)
    assert qcdfr.verify(table, seed=1).recomputed_trials.tolist() == [7]
    with h5py.File(next(tmp_path.glob("*.h5")), "r+") as file:
        file["tables"][4] = 99
    with pytest.raises((qcdfr.RunError, qcdfr.InputError), match=r"tables|damaged"):
        qcdfr.verify(table, seed=1)


def test_recorded_failures_can_be_decoded_and_replayed(folder):
    failures = qcdfr.failures(qcdfr.load(folder).head(1), limit=2)
    study = {"code": STUDY["code"] | {"r": 151}, "decoder": DECODERS[0]}
    assert qcdfr.decode(study, failures).success.tolist() == [False, False]
    steps = qcdfr.replay(failures, trial=failures.trial[0])
    assert steps.residual_weight.iloc[-1] == failures.residual_weight[0]


@pytest.mark.parametrize("listed", [np.array, pd.Series, pd.Index, set])
def test_arrays_stand_for_lists(folder, listed):
    table = qcdfr.load([folder], where={"r": listed([151, 181]), "decoder": listed(["a"])})
    assert table.r.tolist() == [151, 181]
    assert sorted(qcdfr.params(listed([151, 181])).r) == [151, 181]


def test_numpy_values_stand_for_numbers_and_pairs(tmp_path):
    assert qcdfr.bounds(np.int8(0), np.array(1e8), np.float32(0.95)) == qcdfr.bounds(0, 1e8)
    assert qcdfr.compare(counts=np.array([[7, 1e8], [2, 1e8]])).ratio[0] == 3.5
    points = np.array([[200, 100, 1000], [300, 1, 1000]])
    assert qcdfr.extrapolate(points=points, to=400).log2_dfr[0] == pytest.approx(np.log2(1e-5))
    table = qcdfr.run(STUDY, out=tmp_path, shard=np.array([0, 1]), max_time=timedelta(hours=1))
    assert table.complete.all()


@pytest.mark.parametrize(
    ("flags", "arguments"),
    [
        ("--first-trial: must be from 0", "first_trial: must be from 0"),
        ("give --to or --target, not both", "give `to` or `target`, not both"),
        ("or --point R:FAILURES/TRIALS twice", "or `points` twice"),
        ("--minimize cap needs --target 1e-5", "`minimize='cap'` needs `target=1e-5`"),
        ("as with --where r=211", "as with `where={'r': 211}`"),
        ("--no-rerun gives a weaker test", "`rerun=False` gives a weaker test"),
        ("the task's name 'a --b' in a--b; `qcdfr run S --out D`", None),
    ],
)
def test_flags_become_arguments(flags, arguments):
    assert in_python_terms(flags) == (arguments or flags)


def test_every_error_names_arguments(folder):
    with pytest.raises(qcdfr.InputError, match=r"^cap: must be from 0 to 6"):
        qcdfr.load(folder, cap=99)
    functions = filter(inspect.isfunction, (getattr(qcdfr, name) for name in qcdfr.__all__))
    in_api = [each for each in functions if each.__module__.startswith("qcdfr._api")]
    assert [each for each in in_api if not hasattr(each, "__wrapped__")] == []


def test_the_packages_example_gives_its_version():
    assert doctest.testmod(qcdfr, globs={"qcdfr": qcdfr}) == (0, 1)


def test_editing_a_listed_preset_changes_no_preset():
    qcdfr.presets()["decoders"].settings[0]["threshold"]["values"][0] = 1
    assert qcdfr.presets()["decoders"].settings[0]["threshold"]["values"][0] == 29
