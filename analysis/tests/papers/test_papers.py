"""The published figures, the verdicts, and the counts and the page in results/published."""

import itertools
import re
import shlex
import shutil
from pathlib import Path

import pytest
import qcdfr
import verdicts
from bike_page import write_bike_page
from page_parts import PAGE_FILE
from papers_page import write_papers_page
from published import Count, failures_by_cap, read_papers, study_names
from qcdfr._base.reading import MAX_TRIALS, read_integer
from qcdfr._study.study import read_study
from toolbox_page import verdict, write_toolbox_page
from verdicts import AGREES, DIFFERS, TOO_FEW, judge_failures, judge_mean

pytestmark = pytest.mark.slow

ROOT = Path(__file__).parents[3]
PUBLISHED = ROOT / "results" / "published"


def test_a_histogram_gives_the_failures_at_each_cap():
    assert failures_by_cap(100, [0, 60, 30, 7], None) == {
        2: Count(40, 40),
        3: Count(10, 10),
        4: Count(3, 3),
    }


def test_rounded_counts_give_ranges_that_the_exact_ones_narrow():
    assert failures_by_cap(1000, [5, "6.7e2", "3.2e2", 2], 1) == {
        1: Count(995, 995),
        2: Count(318, 330),
        3: Count(3, 3),
        4: Count(1, 1),
    }


@pytest.mark.parametrize(
    ("ours", "published", "widening", "word"),
    [
        ((1000, 10**6), (10_300, 10_300, 10**7), 1, AGREES),
        ((1000, 10**6), (12_000, 12_000, 10**7), 1, DIFFERS),
        ((1000, 10**6), (12_000, 12_000, 10**7), 9, AGREES),
        ((1000, 10**6), (9_000, 30_000, 10**7), 1, AGREES),
        ((1000, 10**6), (10_000, 10_000, 10**7), None, TOO_FEW),
        ((0, 2 * 10**6), (7, 7, 10**8), 1, TOO_FEW),
        ((5, 2 * 10**6), (7, 7, 10**8), 1, DIFFERS),
        ((0, 10**8), (0, 0, 10**8), 1, AGREES),
        ((10**4, 10**4), (10**8 - 752, 10**8 - 752, 10**8), 1, TOO_FEW),
        ((10**8 - 2000, 10**8), (10**8 - 752, 10**8 - 752, 10**8), 1, DIFFERS),
    ],
)
def test_verdicts_on_failures(ours, published, widening, word):
    low, high, trials = published
    assert judge_failures(*ours, Count(low, high), trials, widening).word == word


@pytest.mark.parametrize(
    ("mean", "error", "word"),
    [(7.9, 0.01, AGREES), (7.4, 0.01, DIFFERS), (7.49, 0.01, TOO_FEW), (8, 1, TOO_FEW)],
)
def test_verdicts_on_a_rounded_mean(mean, error, word):
    assert judge_mean(mean, error, 8).word == word


def test_shared_keys_do_not_make_a_decoder_differ_from_itself(toy, tmp_path):
    toy.write_text(toy.read_text() + "[instances]\ntrials_per_key = 200\n")
    trials = 200 * verdicts.FEWEST_KEYS
    for seed in range(8):
        qcdfr.run(toy, trials=trials, seed=seed, out=tmp_path / "out", quiet=True)
    by_cap = qcdfr.load(tmp_path / "out", cap="all")
    runs = [rows.to_dict("records") for _, rows in by_cap.groupby("task")]

    def words(widening_of):
        for ours, other in itertools.combinations(runs, 2):
            published = Count(*[other[-1]["failures"]] * 2)
            yield judge_failures(
                ours[-1]["failures"], trials, published, trials, widening_of(ours)
            ).word

    assert set(words(lambda rows: verdicts.overdispersion(rows, 8))) == {AGREES}
    assert DIFFERS in words(lambda _: 1)

    few = qcdfr.run(toy, trials=trials // 10, out=tmp_path / "few", quiet=True)
    assert verdicts.overdispersion(few.to_dict("records"), 8) is None


@pytest.mark.parametrize(
    "error", [e for p in read_papers() for e in p.errors if e.command], ids=lambda e: e.command
)
def test_the_command_of_an_error_shows_it(cli, error):
    printed = cli(*shlex.split(error.command)[1:]).out
    assert error.prints
    assert all(re.search(pattern, printed) for pattern in error.prints), printed


def test_the_studies_have_the_papers_size():
    for experiment in (each for paper in read_papers() for each in paper.experiments):
        largest = max(read_study(name).trials for name in experiment.studies)
        assert largest == max(figure.trials for figure in experiment.figures)


def test_the_stored_counts_are_those_that_the_laptop_scale_asks_for():
    yaml = pytest.importorskip("yaml", reason="the `workflows` extra is not installed")
    laptop = yaml.safe_load((ROOT / "workflows" / "papers.yaml").read_text())["laptop"]
    assert list(laptop) == study_names()
    wanted = {}
    for name, trials in laptop.items():
        for task in read_study(name).tasks:
            wanted[task.id] = max(wanted.get(task.id, 0), read_integer(trials, 1, MAX_TRIALS))
    stored = qcdfr.load(PUBLISHED)
    assert dict(zip(stored["task"], stored["trials"], strict=True)) == wanted
    assert stored["complete"].all()


@pytest.mark.parametrize(
    ("name", "write"), [("bike", write_bike_page), ("toolbox", write_toolbox_page)]
)
@pytest.mark.long
def test_a_page_of_estimates_is_what_its_stored_work_gives(tmp_path, name, write):
    folder = shutil.copytree(PUBLISHED / name, tmp_path / name)
    (folder / PAGE_FILE).unlink()
    write(folder)
    assert (folder / PAGE_FILE).read_text() == (PUBLISHED / name / PAGE_FILE).read_text()
    assert len(list(folder.rglob("*.h5"))) == 2, "it computed what the stored folder lacks"


@pytest.mark.parametrize(
    ("interval", "converged", "word"),
    [
        ((1e-8, 1e-7), True, "fits"),
        ((1e-10, 2e-9), True, "too low"),
        ((3e-8, 1e-7), True, "too high"),
        ((1e-8, 1e-7), False, "too high?"),
        ((1e-10, 1e-8), False, "too low?"),
        ((1e-6, 1e-4), False, "too high"),
    ],
)
def test_verdicts_on_a_reading(interval, converged, word):
    low, high = interval
    ours = {"dfr": (low * high) ** 0.5, "ci_low": low, "ci_high": high, "at_least": low / 4}
    # The paper's interval runs from 2.06e-9 to 2.92e-8.
    assert verdict(ours | {"converged": converged}, qcdfr.bounds(3, 3 * 10**8)) == word


def test_the_reading_that_the_page_calls_best_is_the_only_one_that_fits():
    page = (PUBLISHED / "toolbox" / PAGE_FILE).read_text()
    full_weight, reduced = page.split("weight reduced by")
    fitting = [line.split("|")[1:4] for line in full_weight.splitlines() if "| fits" in line]
    assert [list(map(str.strip, cells)) for cells in fitting] == [["never", "parallel", "5"]] * 3
    assert "| fits" not in reduced


def test_the_stored_page_is_what_the_stored_counts_give(tmp_path, monkeypatch):
    # Rendering takes most of the time, and the smoke run of the workflow does it too.
    monkeypatch.setattr("papers_page.save_figure", lambda sections, path: path.touch())
    write_papers_page(PUBLISHED, tmp_path)
    assert (tmp_path / PAGE_FILE).read_text() == (PUBLISHED / PAGE_FILE).read_text()
    drawn, stored = ({path.name for path in each.glob("*.png")} for each in (tmp_path, PUBLISHED))
    assert drawn == stored


@pytest.mark.parametrize("task", read_study("toolbox-table-3").tasks, ids=lambda task: task.id)
@pytest.mark.long
def test_a_restart_mends_a_stored_failure_of_table_3(cli, tmp_path, task):
    stored = [PUBLISHED, "--task", task.id, "--format", "json"]
    [failure] = cli("failures", *stored, "--limit", 1).json
    restarting = tmp_path / "restarting.toml"
    study = (ROOT / "configs" / "toolbox-table-3.toml").read_text()
    restarting.write_text(study + "attempt_iterations = 20\n")

    rows = cli("replay", *stored, "--trial", failure["trial"], "--decoder", restarting).json
    left = {row["task"]: row["residual_weight"] for row in rows}
    assert left.pop(task.id) > 0
    assert set(left.values()) == {0}


def test_a_study_without_counts_is_named(toy, tmp_path):
    qcdfr.run(toy, out=tmp_path / "out", quiet=True)
    with pytest.raises(qcdfr.InputError, match="counts of chou-1 are missing"):
        write_papers_page(tmp_path / "out", tmp_path / "page")
    assert not (tmp_path / "page").exists()
