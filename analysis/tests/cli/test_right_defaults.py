"""Ordinary use gives the right figure, and loses nothing."""

import json
import math
import re
from bisect import bisect
from pathlib import Path

import pytest
import qcdfr
from qcdfr._study.rules import syndrome
from qcdfr._study.study import read_study, reread_task
from qcdfr._theory.code import Code
from scipy import stats

pytestmark = pytest.mark.slow

CODE = {"r": 211, "d": 11, "t": 5}
MAX_DELTA = {"threshold": {"rule": "max-delta", "delta": 1}, "max_iterations": 8}


def test_what_systems_leave_in_a_folder_is_no_result(cli, toy):
    cli("run", toy, "--out", "a", "--trials", 300)
    cli("estimate", toy, "--out", "a", "--budget", 2000, "--method", "subset", "--quiet")
    before = cli("report", "a").out
    for file in [*Path("a").rglob("*.h5"), *Path("a").rglob("*.json")]:
        for name in (f"._{file.name}", f".#{file.name}", f"{file.name}~"):
            file.with_name(name).write_bytes(b"\0\5\x16\7Mac OS X")
    assert cli("report", "a").out == before
    assert cli("status", "a").status == cli("run", toy, "--out", "a", "--trials", 5000).status == 0


def test_a_script_runs_the_job_that_it_was_written_for(cli, toy):
    cli("run", toy, "--out", "a", "--trials", 100)
    cli("plan", toy, "--out", "a", "--trials", 1e8, "--sbatch", "--shards", 10_000)
    cli("plan", toy, "--out", "a", "--trials", 1000, "--seed", 5)
    script = Path("a/job.sbatch").read_text()
    job = json.loads(Path(re.search("^job=(.*)", script, re.MULTILINE)[1]).read_text())
    assert job["tasks"][0]["windows"] == [[0, 10**8]]
    assert "--array=0-999\n" in script

    status = cli("status", "a", "--format", "json").json
    assert (status["complete"], status["command"]) == (False, "sbatch a/job.sbatch")
    assert status["planned"][0]["missing_trials"] == 10**8 - 100
    assert "Nothing is left" not in cli("status", "a").out


def test_a_plan_is_done_once_its_trials_are_counted(cli, toy):
    cli("plan", toy, "--out", "a", "--trials", 200, "--sbatch")
    assert "plans 200 more trials" in cli("status", "a").out
    cli("run", toy, "--out", "a", "--trials", 300)
    assert "Nothing is left" in cli("status", "a").out


def test_a_script_is_still_advised_once_one_of_its_shards_has_run(cli, toy):
    cli("plan", toy, "--out", "a", "--trials", 2000, "--sbatch", "--shards", 4)
    cli("run", toy, "--out", "a", "--trials", 2000, "--shard", "1/4")
    assert qcdfr.status("a")["command"] == "sbatch --array=0,2-3 a/job.sbatch"
    cli("run", toy, "--out", "a", "--trials", 4000, "--shard", "1/4")
    assert "sbatch" not in qcdfr.status("a")["command"]

    estimate = [toy, "--out", "b", "--method", "subset", "--quiet", "--budget"]
    cli("plan", *estimate, 5000, "--sbatch", "--shards", 2)
    cli("estimate", *estimate, 5000, "--shard", "0/2")
    assert qcdfr.status("b")["command"] == "sbatch --array=1 b/estimate.sbatch"
    cli("estimate", *estimate, 6000, "--shard", "0/2")
    assert "sbatch" not in qcdfr.status("b")["command"]


def test_a_plot_replaces_no_file_that_was_not_named_but_its_own(cli, toy):
    cli("run", toy, "--out", "a", "--trials", 100)
    Path("dfr.png").write_bytes(b"a photograph")
    cli("plot", "a")
    cli("plot", "a", "--title", "again")
    assert sorted(path.name for path in Path().glob("*.png")) == ["dfr.1.png", "dfr.png"]
    assert Path("dfr.1.png").read_bytes() == b"a photograph"


def test_a_model_that_counts_refute_is_not_called_a_bound(cli):
    """Two errors that share two checks both miss a threshold of d - 1."""
    decoder = {"kind": "ledacrypt", "first_threshold": 10, "correctable": 1}
    instances = {"keys": {"family": "ledacrypt", "correctable": 1}}
    study = {"code": {"r": 401, "d": 11, "t": 2}, "instances": instances, "decoder": decoder}
    qcdfr.run(study, trials=2000, out="a", quiet=True)
    count, model = cli("report", "a", "--model", "--format", "json").json
    assert model["dfr"] < count["ci_low"]
    assert model["model_is"] == "approximation"
    assert "refute the model ledacrypt" in cli("report", "a", "--model").out


def test_chosen_columns_do_not_turn_a_bound_into_zero(cli):
    instances = {"keys": {"family": "weak-2", "m": 6}}
    study = {"code": CODE | {"r": 3001}, "instances": instances, "decoder": MAX_DELTA}
    [row] = qcdfr.run(study, trials=100, out="a", quiet=True).itertuples()
    assert row.failures == 0
    flags = ["report", "a", "--columns", "m,share"]
    bound = math.ceil(100 * math.log2(row.share_high)) / 100
    assert f"$<2^{{{bound:.2f}}}$" in cli(*flags, "--format", "latex", "--rates", "log2").out
    assert cli(*flags, "--format", "json").json[0]["share_high"] == row.share_high


def test_gathering_keys_follow_the_papers_law_and_stored_tasks_keep_theirs():
    def task(**anchor):
        keys = {"family": "gathering", "window": 60, "outside": 1, **anchor}
        return read_study({"code": CODE, "instances": {"keys": keys}, "decoder": MAX_DELTA}).tasks[
            0
        ]

    unanchored = task(anchor="none")
    assert task().id == task(anchor="one").id != unanchored.id
    assert "anchor" not in unanchored.instances["keys"]
    assert reread_task(unanchored).id == unanchored.id


@pytest.mark.parametrize("errors", [3, 12, 40])
def test_both_forms_of_backflips_threshold(errors):
    code = Code(r=2003, d=31, t=errors)
    later, earlier = (syndrome(code, form=f, errors="initial") for f in ("vasseur", "vasseur-2019"))
    w, n, d = code.row_weight, code.n, code.d
    rho = {k: stats.hypergeom.pmf(k, n, w, errors) for k in range(1, min(10, errors), 2)}
    x = sum((k - 1) * each for k, each in rho.items()) / sum(rho.values())
    differing = 0
    for weight in range(1, code.r, 7):
        wrong, right = weight * (1 + x) / (d * errors), weight * (w - 1 - x) / (d * (n - errors))
        by_form = [table.outcomes[bisect(table.starts, weight) - 1] for table in (later, earlier)]
        if wrong < 1 or right >= 1:
            assert by_form[1] == max(by_form[0], code.majority + 1)
            continue
        common = [k for k in range(d + 1) if (n - errors) * stats.binom.pmf(k, d, right) > 1]
        assert by_form == [d, min(max([*common, code.majority]) + 1, d)]
        differing += by_form[0] != by_form[1]
    assert differing


def test_a_label_stays_text_in_a_summary(cli):
    decoder = 'name = "<img src=x> *b*"\nthreshold = { rule = "max-delta", delta = 1 }'
    Path("odd.toml").write_text(
        f"trials = 1e4\n[code]\nr = 211\nd = 11\nt = 9\n[decoder]\n{decoder}"
    )
    flags = ["--target", 0.3, "--between", 211, 212, "--format", "markdown", "--quiet"]
    text = cli("search", "r", "odd.toml", *flags).out
    assert r"For the decoder \<img src=x\> \*b\*" in text
    assert not re.search(r"(?<!\\)<img", text)


def test_a_search_says_which_sizes_it_did_not_try(cli, toy, made_up_estimates):
    made_up_estimates(lambda budget: 2**-30, lambda code: 2**-30, converged_from=1000)
    flags = ["--target", "2^-21.5", "--budget", 100, "--between", 300, 303, "--quiet"]
    text = " ".join(cli("search", "r", toy, *flags).out.split())
    assert re.search(r"no r up to \d+ .* No larger r was tried", text)


def test_flags_work_where_the_manual_says(cli, toy):
    [row] = cli("run", toy, "--out", "a", "--trials", 2000, "--format", "json").json
    table = cli("run", "a", "--columns", "r,dfr,log2_interval", "--rates", "log2").out
    low, high = map(float, re.search(r"\[(\S+), (\S+)\]", table).groups())
    assert (low, high) == pytest.approx(
        [math.log2(row[f"ci_{end}"]) for end in ("low", "high")], abs=0.01
    )
    where = ["--where", f"r={row['r']}"]
    assert cli("failures", "a", *where, "--limit", 1).status == 0
    assert cli("replay", "a", *where, "--trial", 0).status == 0
    assert "no task has r = 5" in cli("failures", "a", "--where", "r=5").err
    [needed] = cli(
        "search", "trials", "--target", "2^-21.5", "--columns", "trials", "--format", "json"
    ).json
    assert needed["trials"] == pytest.approx(-math.log(0.05) * 2**21.5, rel=1e-5)
