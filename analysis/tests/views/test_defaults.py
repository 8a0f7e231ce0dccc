"""What `plot` and `report` show when no flag says."""

from pathlib import Path

import pytest
import qcdfr

STORED = Path(__file__).parents[1] / "released" / "stored"
PUBLISHED = Path(__file__).parents[3] / "results" / "published"
CODE = {"r": 211, "d": 11, "t": 10}
SYNDROME = {"name": "syndrome", "max_iterations": 7, "threshold": "syndrome"}
MAX_DELTA = {"name": "max-delta", "threshold": {"rule": "max-delta", "delta": 1}}
WEAK = [{"family": "weak-1", "f": [4, 6, 8]}, {"family": "weak-2", "m": [4, 6]}]
OVERLAPS = {"errors": {"family": "near-codeword", "overlap": [5, 6, 7]}}


def run(folder, **study):
    document = {"trials": 50, "code": CODE, "decoder": SYNDROME} | study
    return qcdfr.run(document, out=folder, quiet=True, threads=1)


@pytest.mark.parametrize(
    ("study", "axis", "points"),
    [
        (
            {"code": [CODE, {"r": 307, "d": 15, "t": 14}], "decoder": [SYNDROME, MAX_DELTA]},
            "block size r (changing with d and t)",
            {"syndrome": 2, "max-delta": 2},
        ),
        (
            {"code": [CODE | {"r": [181, 211]}, {"r": [293, 307], "d": 15, "t": 14}]},
            "block size r",
            {"d = 11, t = 10": 2, "d = 15, t = 14": 2},
        ),
        ({"code": CODE | {"d": [9, 11, 13]}}, "column weight d", {"syndrome": 3}),
        ({"instances": {"keys": WEAK}}, "keys.f or keys.m", {"weak-1": 3, "weak-2": 2}),
        ({"instances": {"keys": ["uniform", WEAK[0]]}}, "keys.f", {"syndrome": 3}),
    ],
)
def test_the_axis_is_what_the_study_swept(tmp_path, study, axis, points):
    run(tmp_path, **study)
    axes = qcdfr.plot(tmp_path)
    curves = {line.get_label(): len(line.get_xdata()) for line in axes.lines}
    assert axes.get_xlabel() == axis
    assert {name: n for name, n in curves.items() if not name.startswith("_")} == points


@pytest.mark.parametrize(("folder", "axis"), [("keys", "iteration cap"), ("decoders", "task")])
def test_a_number_that_differs_only_between_rules_or_families_is_no_sweep(folder, axis):
    axes = qcdfr.plot(STORED / folder)
    assert axes.get_xlabel() == axis
    labels = [text.get_text() for text in axes.get_xticklabels() + axes.figure.legends[0].texts]
    assert len(set(labels)) == len(labels)
    assert max(map(len, labels)) < 70


def test_a_task_outside_the_sweep_is_a_level(tmp_path):
    table = run(tmp_path, instances={"keys": ["uniform", WEAK[0]]})
    axes = qcdfr.plot(tmp_path)
    assert list(axes.lines[-1].get_ydata()) == [table.dfr[0]] * 2
    assert [text.get_text() for text in axes.figure.legends[0].texts][-1] == "uniform keys"


@pytest.mark.parametrize("y", ["share", "dfr", "mean_iterations"])
def test_a_result_as_y_gives_a_curve(tmp_path, y):
    table = run(tmp_path, instances=OVERLAPS, trials=300)
    axes = qcdfr.plot(tmp_path, y=y)
    assert axes.lines[0].get_xydata().tolist() == table[["errors.overlap", y]].to_numpy().tolist()


@pytest.mark.parametrize(
    "folder",
    [*(STORED / name for name in ["decoders", "keys", "errors", "shared-keys"]), PUBLISHED],
    ids=lambda folder: folder.name,
)
def test_the_table_fits_a_terminal_and_keeps_every_count_and_bound(folder):
    text = qcdfr.report(folder)
    assert max(map(len, text.splitlines())) <= 120
    lines = iter(text.splitlines())
    for row in qcdfr.load(folder).itertuples():
        wanted = {f"{row.trials:,}", f"{row.failures:,}", f"{row.upper:.3e}"}
        assert any(wanted <= set(line.split()) for line in lines)


def test_shared_settings_and_those_that_follow_from_others_leave_the_table(tmp_path):
    rules = [{"rule": "syndrome"}, MAX_DELTA["threshold"]]
    table = run(tmp_path, decoder={"threshold": rules}, instances={"keys": WEAK[0] | {"f": 4}})
    assert table["threshold.minimum"].tolist() == [6, 1]
    text = qcdfr.report(tmp_path)
    assert text.split()[:4] == ["decoder", "rule", "delta", "trials"]
    assert "For every row: r = 211, d = 11, t = 10, cap = 100, keys.family = weak-1," in text
