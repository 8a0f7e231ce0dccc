"""Commit 01d0aae is released too, with estimates, users' decoders and a new format of imports."""

import json
from pathlib import Path

import h5py
import pytest
import qcdfr

from ..compatibility import assert_kept
from ..questions import ask, command, copy_files, output, read_answers
from .questions import HERE, all_questions

pytestmark = pytest.mark.slow

ANSWERS = read_answers(HERE)
QUESTIONS = all_questions(ANSWERS.pop("names"))


@pytest.fixture(autouse=True)
def released_files(tmp_path, monkeypatch):
    copy_files(tmp_path, HERE)
    monkeypatch.chdir(tmp_path)


def subset_results(folder):
    """By revision, plan and index, read as docs/format.md describes them."""
    results = {}
    for path in Path(folder).glob("estimates/*.h5"):
        with h5py.File(path) as file:
            all_series = json.loads(file["about"][()].tobytes())["series"]
            records = map(json.loads, file["records"][()].tobytes().splitlines())
        for record in records:
            series, result = all_series[record["series"]], record.get("result")
            if series["method"] == "subset" and result and "gave_up" not in result:
                plan = json.dumps(series["plan"], sort_keys=True)
                results[series["revision"], plan, record["index"]] = result
    return results


def estimate_by_subset(study, budget, out):
    output(
        f"estimate inputs/{study}.toml --method subset --budget {budget} --threads 1 --out {out}"
    )


@pytest.mark.parametrize("title", ANSWERS)
def test_the_released_answer_still_holds(title):
    assert_kept(ANSWERS[title], ask(QUESTIONS[title]))


@pytest.mark.parametrize(("study", "folder"), [("rare", "methods"), ("near-codeword",) * 2])
def test_subset_simulation_gives_the_released_replicas(study, folder):
    estimate_by_subset(study, "4e5", "new")
    stored, new = subset_results(f"stored/{folder}"), subset_results("new")
    assert len(stored) > 2
    assert stored == {key: new.get(key) for key in stored}


def test_verify_recomputes_the_stored_replicas_of_subset_simulation():
    table = qcdfr.verify("stored/shard-0", "stored/shard-1", max_time="1h", threads=1)
    assert table.recomputed_replicas.tolist() == table.replicas.tolist() != [0]


def test_a_pilot_that_gave_up_goes_on_to_the_released_plan():
    assert not subset_results("stored/gave-up")
    estimate_by_subset("rare", "1e5", "stored/gave-up")
    resumed, whole = subset_results("stored/gave-up"), subset_results("stored/methods")
    assert len(resumed) > 1
    assert resumed.items() <= whole.items()


def test_a_users_decoder_gives_the_released_counts():
    output("run inputs/decoders.toml --out new --threads 1")
    released = ANSWERS["qcdfr report stored/decoders --format json"]
    assert_kept(released, command("report new --format json"))


def test_a_stored_run_of_users_decoders_resumes():
    output("run stored/decoders --run-code --trials 300 --threads 1")
    output("run inputs/decoders.toml --trials 300 --threads 1 --out uninterrupted")
    assert qcdfr.load("stored/decoders").equals(qcdfr.load("uninterrupted"))
