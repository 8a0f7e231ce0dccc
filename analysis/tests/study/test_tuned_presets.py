"""A tuned decoder, or that of any study with one task, as the preset of another study."""

from pathlib import Path

import pytest
import qcdfr
from qcdfr._study.study import read_study

TUNED = """
seed = 5
code = { r = 211, d = 11, t = 8 }
instances = { errors = "split" }
decoder = { name = "tuned", max_iterations = 4, threshold = { rule = "schedule", values = [9, 7] } }
"""


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("results/first").mkdir(parents=True)
    Path("results/first/tuned.toml").write_text(TUNED)


def test_the_winner_of_a_search_is_measured_under_its_own_task_id(cli, toy):
    assert cli("tune", toy, "--budget", 3e4, "--trials", 50, "--out", "results/mine").status == 0
    [winner] = read_study("results/mine/tuned.toml").tasks
    table = qcdfr.run({"decoder": "mine"}, seed=winner.seed, trials=50, out="other")
    assert table[["decoder", "task"]].to_numpy().tolist() == [["mine", winner.id]]


@pytest.mark.parametrize(
    "given", ["first", "results/first", "results/first/tuned.toml", Path("results/first")], ids=repr
)
def test_only_the_decoder_and_its_code_are_taken(given):
    study, [source] = read_study({"decoder": given}), read_study("results/first/tuned.toml").tasks
    [task] = study.tasks
    assert (task.decoder, task.code, study.labels[task.id]) == (
        source.decoder,
        source.code,
        "first",
    )
    assert (task.seed, task.instances["errors"], study.notes) == (1, {"family": "uniform"}, [])


def test_a_path_is_relative_to_the_study_and_mixes_with_other_presets():
    Path("studies").mkdir()
    Path("studies/mine.toml").write_text(TUNED)
    Path("studies/all.toml").write_text(
        'decoder = { preset = ["mine.toml", "tuned-qcbits-128", "qcbits-128"] }'
    )
    labels = read_study("studies/all.toml").labels
    assert list(labels.values()) == ["mine", "tuned-qcbits-128", "qcbits-128"]


def test_it_is_overridden_and_warns_like_any_preset():
    decoder = {"preset": "first", "max_iterations": 9, "threshold": {"minimum": 8}}
    study = read_study({"code": {"r": 223, "d": 11, "t": 8}, "decoder": decoder})
    [task], [note] = study.tasks, study.notes
    assert task.max_iterations == 9
    assert task.decoder["threshold"] == {"rule": "schedule", "values": [9, 7], "minimum": 8}
    assert "preset 'first' were made for r = 211, and" in note


@pytest.mark.parametrize(
    ("given", "text", "message"),
    [
        ("frist", "", "did you mean 'first'"),
        ("bgf-1", "", "did you mean 'bgf-l"),
        ("results/second", "", "results/second is neither a study file nor a folder with"),
        ("x" * 5000 + "/\0", "", "is neither a study file"),
        (3, "", "unknown name 3"),
        ("other.toml", TUNED.replace("211", "[211, 223]"), "other.toml has 2 tasks"),
        ("other.toml", TUNED.replace("schedule", "shedule"), "preset: other.toml: decoder: "),
        ("other.toml", 'decoder = "other.toml"', "cannot take its decoder from another"),
    ],
    ids=range(8),
)
def test_what_cannot_be_a_preset_is_refused(given, text, message):
    Path("other.toml").write_text(text)
    with pytest.raises(qcdfr.InputError, match=message):
        read_study({"decoder": {"preset": given}})
