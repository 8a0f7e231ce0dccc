"""No command overwrites, hides or cuts short what a user stored, and old requests do not stick."""

import random
from dataclasses import replace
from pathlib import Path

import pytest
import qcdfr
from qcdfr._base import grid
from qcdfr._methods.causes.failures import failing_trials
from qcdfr._runs.resources import Resources
from qcdfr._runs.run import run_study
from qcdfr._store.results import read_results
from qcdfr._study.study import read_study
from running import ENDLESS, TOY_STUDY, forged, report, run

pytestmark = pytest.mark.slow

FOLDERS = ["a", "b"]
RULES = ["", "", "[stop]\nfailures = 12", "[stop]\nfailures = 9999", "[stop]\nbelow = 0.001"]


def write_study(r, rule=""):
    Path("toy.toml").write_text(TOY_STUDY.replace("r = 211", f"r = {r}") + rule)
    return "toy.toml"


class History:
    """Random commands on two folders, with the trials that each folder must then report."""

    def __init__(self, cli, seed):
        self.cli, self.random = cli, random.Random(seed)
        self.measured = {folder: {} for folder in FOLDERS}  # task -> spans
        self.imported = {folder: {} for folder in FOLDERS}  # job -> trials

    def succeed(self, *arguments):
        done = self.cli(*arguments)
        assert done.status == 0, done.err
        return done

    def add(self, folder, task, spans):
        self.measured[folder][task] = grid.union(self.measured[folder].get(task, []) + spans)

    def run(self, folder):
        rule, trials = self.random.choice(RULES), self.random.randint(1, 3000)
        first = 0 if rule else self.random.choice([0, 0, 4096])
        study = read_study(write_study(self.random.sample([199, 211], 1 + trials % 2), rule))
        results, _ = run_study(
            replace(study, trials=trials), Resources(threads=1), out=folder, first_trial=first
        )
        for result in results:
            self.add(folder, result.stored.id, result.ranges.spans)

    def import_counts(self, folder):
        job, trials = self.random.randrange(10**6), self.random.randint(10, 10**6)
        Path(f"{folder}-{job}").mkdir()
        path = Path(f"{folder}-{job}/counts.csv")
        path.write_text(
            f"r,seed,failures,trials\n{self.random.choice([199, 211])},{job},3,{trials}"
        )
        self.succeed("import", path, "--out", folder)
        self.imported[folder][job] = trials

    def merge(self, folder):
        if sources := [each for each in FOLDERS if Path(each).exists()]:
            source = self.random.choice(sources)
            self.succeed("merge", source, "--out", folder)
            self.imported[folder] |= self.imported[source]
            for task, spans in self.measured[source].items():
                self.add(folder, task, spans)

    def tune(self, folder):
        trials = self.random.randint(1, 3000)
        flags = ["--budget", 25_000, "--trials", trials, "--threads", 1, "--format", "json"]
        for row in self.succeed("tune", write_study(211), "--out", folder, *flags).json:
            self.add(folder, row["task"], [(0, trials)])

    def check(self, folder):
        if Path(folder).exists():
            rows = report(self.cli, folder)
            measured = {row["task"]: row["trials"] for row in rows if not row["imported"]}
            assert measured == {task: grid.size(s) for task, s in self.measured[folder].items()}
            imported = sum(row["trials"] for row in rows if row["imported"])
            assert imported == sum(self.imported[folder].values())
            assert all(row["complete"] for row in rows)


@pytest.mark.parametrize("seed", range(3))
def test_every_stored_trial_is_still_reported_after_any_commands(cli, monkeypatch, seed):
    monkeypatch.setattr("qcdfr._views.tune.save_plot", lambda tuning: None)  # the slowest step
    history = History(cli, seed)
    commands = [history.run] * 9 + [history.merge] * 4 + [history.import_counts] * 2
    for command in history.random.sample([*commands, history.tune], 16):
        folder = history.random.choice(FOLDERS)
        before = {path: path.read_bytes() for path in Path().glob("[ab]/*.h5")}
        command(folder)
        history.check(folder)
        assert all(path.read_bytes() == content for path, content in before.items())


def test_lowering_trials_leaves_none_missing(cli, toy):
    assert cli("run", toy, "--out", "out", "--trials", ENDLESS, "--max-time", "0.1s").status == 3
    [before] = report(cli, "out")
    assert before["missing_trials"] == ENDLESS - before["trials"]
    run(cli, toy, "out", "--trials", 256)
    [row] = report(cli, "out")
    assert (row["trials"], row["complete"]) == (max(before["trials"], 256), True)


def test_a_colleagues_piece_does_not_excuse_what_is_missing_from_mine(cli, toy):
    run(cli, toy, "mine", "--trials", 1024, "--shard", "0/2")
    run(cli, toy, "theirs", "--trials", 1024, "--first-trial", 1024)
    assert report(cli, "mine", "theirs")[0]["missing_trials"] == 512


def current_sizes(cli, *folders):
    return {row["r"] for row in report(cli, *folders) if row["current"]}


def test_the_current_tasks_are_those_of_the_latest_run(cli):
    for sizes in ([199, 211], [199], [211], [199], [211], [211, 199], [211]):
        run(cli, write_study(sizes), "out", "--trials", 300)
        assert current_sizes(cli, "out") == set(sizes)
        assert [row["trials"] for row in report(cli, "out")] == [300, 300]
    files = set(Path("out").iterdir())
    run(cli, "toy.toml", "out", "--trials", 300)
    assert set(Path("out").iterdir()) == files


def test_a_task_that_left_the_study_can_be_seen_and_removed(cli):
    for r in (199, 211):
        run(cli, write_study(r), "out")
    table = cli("report", "out")
    assert ("199" in table.out, "1 stored task" in table.err) == (False, True)
    assert "199" in cli("report", "out", "--where", "current=false").out
    assert all(word in cli("report", "out", "--all").out for word in ("199", "211", "current"))
    assert qcdfr.load("out").current.tolist() == [False, True]
    assert "current=true" in cli("search", "cap", "out", "--target", 0.5).err
    cli("merge", "out", "--out", "all")
    assert report(cli, "all") == report(cli, "out")
    cli("merge", "out", "--out", "new", "--current")
    assert report(cli, "new") == report(cli, "out")[1:]


def test_other_folders_studies_seeds_and_dictionaries_only_add_tasks(cli):
    run(cli, write_study(199), "a")
    run(cli, write_study(211), "b")
    cli("merge", "a", "b", "--out", "out")
    run(cli, write_study(223), "out", "--seed", 2)
    run(cli, Path(write_study(227)).rename("other.toml"), "out")
    for r in (229, 233):
        study = {"code": {"r": r, "d": 11, "t": 8}, "decoder": "classic", "trials": 10}
        qcdfr.run(study, out="out", quiet=True)
    assert current_sizes(cli, "out") == {199, 211, 223, 227, 229, 233}


def test_tuning_keeps_its_input_and_any_other_study_in_its_way(cli, toy, monkeypatch):
    monkeypatch.setattr("qcdfr._views.tune.save_plot", lambda tuning: None)
    Path("out").mkdir()
    Path("out/tuned.toml").write_text(TOY_STUDY)
    flags = ["--out", "out", "--budget", 25_000, "--threads", 1]
    refused = cli("tune", "out/../out/tuned.toml", *flags)
    assert (refused.status, "its input" in refused.err) == (2, True)
    assert "tuned.1.toml" in cli("tune", toy, *flags).err
    assert cli("tune", toy, *flags).status == 0
    assert sorted(path.name for path in Path("out").glob("*.toml")) == [
        "candidate.toml",
        "tuned.1.toml",
        "tuned.toml",
    ]
    assert Path("out/tuned.1.toml").read_text() == TOY_STUDY


def test_a_plan_replaces_no_file_of_the_user(cli, toy):
    Path("job.json").write_text("{}")
    assert cli("plan", toy, "--out", ".").status == 2
    assert Path("job.json").read_text() == "{}"


def test_a_merge_never_makes_its_destination_unreadable(cli, toy):
    run(cli, toy, "out")
    before = report(cli, "out")
    forged("out", "other", lambda stored: replace(stored, tables_digest="0" * 32))
    assert cli("merge", "other", "--out", "out").status == 2
    assert cli("merge", "out", "--out", "out/merged.h5").status == 0
    run(cli, toy, "out")
    assert report(cli, "out") == before


def test_failures_past_the_record_are_announced_and_can_be_found(cli, toy, capsys):
    toy.write_text(TOY_STUDY.replace("max_iterations = 8", "max_iterations = 2"))
    for out, first, trials in [("whole", 0, 20_000), ("one", 0, 10_000), ("two", 10_000, 10_000)]:
        run(cli, toy, out, "--first-trial", first, "--trials", trials)
    [whole], [one], [two] = (read_results([folder]) for folder in ("whole", "one", "two"))
    expected = failing_trials(one, None, Resources()) + failing_trials(two, None, Resources())
    assert not capsys.readouterr().err
    assert len(expected) == whole.counts().failures > 10_005
    assert failing_trials(whole, None, Resources()) == expected[:10_000]
    assert f"10,000 of its {len(expected):,} failures" in capsys.readouterr().err
    assert failing_trials(whole, 10_005, Resources()) == expected[:10_005]
    assert failing_trials(whole, 10**9, Resources()) == expected


def test_estimates_follow_their_study_as_counts_do(cli):
    def estimated(r, *flags):
        budget = ["--method", "plain", "--budget", 20_000, "--threads", 1]
        assert cli("estimate", write_study(r), "--out", "out", *budget, *flags).status == 0
        return {(row["r"], row["cap"]) for row in report(cli, "out") if row["current"]}

    assert estimated(199) == {(199, 8)}
    assert estimated(211) == {(211, 8)}
    assert estimated(199) == {(199, 8)}
    assert estimated(199, "--cap", 3) == {(199, 8), (199, 3)}
    assert "211" not in cli("report", "out").out
    cli("merge", "out", "--out", "all")
    assert report(cli, "all") == report(cli, "out")
    cli("merge", "out", "--out", "new", "--current")
    assert [row["r"] for row in report(cli, "new")] == [199, 199]


def test_counts_that_a_file_no_longer_holds_are_kept_aside(cli):
    for failures in (3, 5):
        Path("job.csv").write_text(f"r,failures,trials\n211,{failures},1000")
        done = cli("import", "job.csv", "--out", "out")
    assert "out/replaced" in done.err
    assert [report(cli, each)[0]["failures"] for each in ("out", "out/replaced")] == [5, 3]
