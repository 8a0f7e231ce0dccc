"""Version 0.1.0 (commit c080159) is released. Later versions may add fields, columns, flags and
optional arguments. They may never drop or change one, and they must open what it stored."""

from pathlib import Path

import h5py
import pytest
import qcdfr

from .compatibility import assert_kept, broken_promises
from .questions import (
    HERE,
    STUDIES,
    all_questions,
    ask,
    command,
    copy_files,
    execute,
    output,
    read_answers,
)

ANSWERS = read_answers(HERE)
QUESTIONS = all_questions(ANSWERS.pop("names"))


@pytest.fixture
def released_files(tmp_path, monkeypatch):
    copy_files(tmp_path)
    monkeypatch.chdir(tmp_path)


def files_in(folder):
    return {path: path.read_bytes() for path in Path(folder).iterdir()}


def trials_computed(folder):
    """Unlike a report, this counts a trial twice if it was run twice."""
    total = 0
    for path in Path(folder).glob("*.h5"):
        with h5py.File(path) as file:
            total += int((file["ranges"]["end"] - file["ranges"]["first"]).sum())
    return total


@pytest.mark.parametrize("title", ANSWERS)
@pytest.mark.slow
def test_the_released_answer_still_holds(title, released_files):
    assert_kept(ANSWERS[title], ask(QUESTIONS[title]))


@pytest.mark.parametrize("study", STUDIES)
def test_a_new_run_gives_the_released_counts(study, released_files, capsys):
    # The changelog's upgrade step for `gathering` keys.
    file = Path(f"inputs/{study}.toml")
    file.write_text(file.read_text().replace('"gathering",', '"gathering", anchor = "none",'))
    status, _ = execute(f"run inputs/{study}.toml --out new --threads 1")
    if "built without" in capsys.readouterr().err:
        pytest.skip("built without OpenSSL and libsodium")
    assert status == 0
    released = ANSWERS[f"qcdfr report stored/{study} --format json"]
    assert_kept(released, command("report new --format json"))
    # Reading both together refuses equal ranges with different counts or threshold tables.
    assert_kept(released, command(f"report new stored/{study} --format json"))


@pytest.mark.parametrize(
    ("folder", "study", "trials"),
    [("shard-0", "toy", 2000), ("sweep", "sweep", 1500), ("shared-keys", "shared-keys", 2400)],
)
def test_a_stored_run_resumes_without_repeating_a_trial(folder, study, trials, released_files):
    stored = files_in(f"stored/{folder}")
    for out in [f"stored/{folder}", "uninterrupted"]:
        output(f"run inputs/{study}.toml --out {out} --trials {trials} --threads 1")
    assert qcdfr.load(f"stored/{folder}").equals(qcdfr.load("uninterrupted"))
    assert trials_computed(f"stored/{folder}") == trials_computed("uninterrupted")
    assert stored.items() <= files_in(f"stored/{folder}").items()


def test_a_stored_run_that_met_its_stop_rule_stays_stopped(released_files):
    before = trials_computed("stored/stop")
    output("run inputs/stop.toml --out stored/stop --threads 1")
    assert trials_computed("stored/stop") == before


def test_the_stored_search_decides_the_tuners_answer(released_files):
    """So the pinned answers of `tune` on the stored folder show that its state was read."""
    Path("stored/tune/search.npz").unlink()
    assert list(broken_promises(ANSWERS["tuned study"], ask(QUESTIONS["tuned study"])))


@pytest.mark.parametrize(
    ("released", "now", "is_kept"),
    [
        ({"a": 1}, {"b": 2, "a": 1}, True),
        ({"a": 1, "b": 2}, {"a": 1}, False),
        ({"a": 1}, {"a": 1.0}, False),
        ({"a": 1e-30}, {"a": 1.000001e-30}, False),
        ([{"a": 1}], [{"a": 1}, {"a": 2}], False),
        ({"histogram": {"1": 5}}, {"histogram": {"1": 5, "2": 1}}, False),
        ({"columns": ["a"], "rows": [[1]]}, {"columns": ["b", "a"], "rows": [[2, 1]]}, True),
        ({"columns": ["a"], "rows": [[1]]}, {"columns": ["a", "b"], "rows": [[2, 1]]}, False),
        ({"columns": ["a", "b"], "rows": []}, {"columns": ["b", "a"], "rows": []}, False),
        ({"lines": ["r  DFR", "7  0.5"]}, {"lines": ["r  d  DFR", "7  3  0.5", "Note."]}, True),
        ({"lines": ["r  DFR", "7  0.5"]}, {"lines": ["r  DFR", "7  0.55"]}, False),
        ({"lines": ["a", "b"]}, {"lines": ["b", "a"]}, False),
    ],
)
def test_only_additions_keep_the_promise(released, now, is_kept):
    assert (not list(broken_promises(released, now))) == is_kept
