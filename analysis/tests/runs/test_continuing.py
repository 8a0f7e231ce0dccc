"""A results folder is enough to go on with its runs."""

import shutil
from pathlib import Path

import pytest
import qcdfr
from running import ENDLESS, TOY_STUDY, extended, report, run, trials_computed, with_shared_keys

pytestmark = pytest.mark.slow

RELEASED = Path(__file__).parents[1] / "released"


def go_on(cli, *arguments):
    done = cli("run", *arguments, "--threads", 1, "--quiet")
    assert done.status == 0, done.err
    return done


def test_more_trials_need_no_study_file(cli, toy):
    toy.write_text(TOY_STUDY.replace("r = 211", "r = [223, 211]"))
    study = with_shared_keys(toy, 7)
    whole = run(cli, study, "whole")
    run(cli, study, "out", "--trials", 700)
    study.unlink()
    assert go_on(cli, "out", "--trials", 5000).out == whole.out
    assert report(cli, "out") == report(cli, "whole")
    assert trials_computed("out") == 2 * 5000
    assert qcdfr.run("out", trials=5600, quiet=True).trials.tolist() == [5600, 5600]


def test_without_flags_it_finishes_every_current_piece_and_study(cli, toy):
    for r in (199, 211):
        toy.write_text(TOY_STUDY.replace("r = 211", f"r = {r}"))
        run(cli, toy, "out", "--trials", 512, "--shard", "0/2")
    run(cli, toy, "out", "--trials", 512, "--first-trial", 2048, "--shard", "0/2")
    run(cli, toy, "out", "--trials", 256, "--seed", 2, "--shard", "0/2")

    def stored():
        return {(r["r"], r["seed"]): (r["trials"], r["current"]) for r in report(cli, "out")}

    assert "1,024" in go_on(cli, "out").out
    assert stored() == {(199, 1): (256, False), (211, 1): (1024, True), (211, 2): (256, True)}
    go_on(cli, "out", "--trials", 768)
    assert stored() == {(199, 1): (256, False), (211, 1): (1280, True), (211, 2): (768, True)}
    go_on(cli, "out", "--trials", 256, "--first-trial", 4096)
    assert stored() == {(199, 1): (256, False), (211, 1): (1536, True), (211, 2): (1024, True)}


def test_the_stop_rule_is_kept(cli, toy):
    study = extended(toy, "[stop]\nfailures = 40")
    run(cli, study, "whole", "--trials", ENDLESS)
    run(cli, study, "out", "--trials", 300)
    go_on(cli, "out", "--trials", ENDLESS)
    assert report(cli, "out") == report(cli, "whole")
    assert "[stop]" in cli("run", "out", "--first-trial", 256).err


def test_shards_of_the_release_are_finished(cli):
    shutil.copytree(RELEASED / "stored/shard-0", "out")
    go_on(cli, "out")
    assert report(cli, "out") == report(cli, *RELEASED.glob("stored/shard-?"))


def test_a_users_decoder_in_the_folder_runs_only_when_allowed(cli):
    study = Path(__file__).parents[3] / "examples/versus.toml"
    run(cli, study, "out", "--trials", 2, "--shard", "1/2")
    refused = cli("run", "out")
    assert (refused.status, "--run-code" in refused.err) == (2, True)
    assert "qcdfr run out --run-code --shard 0/2" in cli("status", "out").out
    go_on(cli, "out", "--run-code")
    assert [row["trials"] for row in report(cli, "out")] == [2, 2]


def test_a_folder_comes_before_a_study_of_its_name(cli, toy):
    run(cli, toy, "toy", "--trials", 256)
    assert "write toy.toml" in go_on(cli, "toy", "--trials", 512).err
    go_on(cli, "toy.toml", "--trials", 300)
    assert [report(cli, each)[0]["trials"] for each in ("results/toy", "toy")] == [300, 512]


@pytest.mark.parametrize(
    "flags", [["--seed", 2], ["--out", "other"], ["--trials", 0], ["--first-trial", "2^62"]]
)
def test_a_flag_that_cannot_apply_is_named_and_changes_nothing(cli, toy, flags):
    run(cli, toy, "out", "--trials", 10)
    before = set(Path().rglob("*"))
    done = cli("run", "out", *flags)
    assert (done.status, flags[0] in done.err) == (2, True)
    assert set(Path().rglob("*")) == before
