"""The default estimate is the same however it is split, planned or interrupted."""

import shlex
import shutil
import sys
import tempfile
from dataclasses import replace
from pathlib import Path

import pytest
import qcdfr
from qcdfr._methods.rare.allocation import SUBSET
from qcdfr._store.estimates import estimate_files, read_estimates, write_estimates
from running import (
    QCDFR,
    TOY_STUDY,
    array,
    completed,
    everything_counted,
    forged,
    needs_mpi,
    report,
    runner_command,
    started,
    trials_computed,
    wait_until,
)

pytestmark = pytest.mark.slow

BASH = shutil.which("bash")
STUDY = TOY_STUDY.replace("t = 8", "t = 3").replace("r = 211", "r = 401")
BUDGET = 1_200_000
FLAGS = ["--budget", BUDGET, "--quiet"]


@pytest.fixture
def study(tmp_path):
    path = tmp_path / "a study' --x.toml"
    path.write_text(STUDY)
    return path


def all_series(folder):
    return [series for stored in read_estimates([folder]) for series in stored.series]


def annealed(folder):
    return [s for s in all_series(folder) if s.plan and s.replicas and s.method != SUBSET]


def results_in(folder):
    return {(s.key, each.index): each.result for s in all_series(folder) for each in s.replicas}


@pytest.fixture(scope="module")
def whole(tmp_path_factory):
    """From one thread that was never interrupted."""
    path = tmp_path_factory.mktemp("whole") / "a study' --x.toml"
    path.write_text(STUDY)
    qcdfr.estimate(path, budget=BUDGET, out=path.with_name("out"), threads=1, quiet=True)
    assert annealed(path.with_name("out"))
    return path.with_name("out")


def assert_same(cli, folder, whole):
    assert results_in(folder) == results_in(whole)
    assert everything_counted(folder) == everything_counted(whole)
    assert trials_computed(folder) == trials_computed(whole)
    assert report(cli, folder) == report(cli, whole)


def test_shards_change_nothing(cli, study, whole):
    for shard in ("1/2", "0/2"):
        assert cli("estimate", study, *FLAGS, "--out", "out", "--shard", shard).status == 0
    assert_same(cli, "out", whole)


@pytest.mark.skipif(sys.platform != "linux", reason="finds its children in /proc")
def test_kills_among_the_pilots_and_among_the_replicas_change_nothing(cli, study, whole, tmp_path):
    def has_checkpoints(folder):
        return any(series.checkpoints for series in all_series(folder))

    def killed_twice():
        """On a busy machine, the estimate may end before the kill."""
        out = Path(tempfile.mkdtemp(dir=tmp_path))
        command = [*QCDFR, "estimate", study, *FLAGS, "--threads", 1, "--out", out]
        with started([*command, "--backend", "reference"], tmp_path):
            wait_until(lambda: has_checkpoints(out), pause=0.02)
        with started(command, tmp_path):
            wait_until(lambda: annealed(out), pause=0.02)
        return out if len(results_in(out)) < len(results_in(whole)) else None

    out = next(filter(None, (killed_twice() for _ in range(10))))
    assert cli("estimate", study, *FLAGS, "--out", out).status == 0
    assert_same(cli, out, whole)


@pytest.mark.long
def test_a_planned_array_gives_the_same_and_repeats_nothing(cli, study, whole, tmp_path):
    out = tmp_path / "it's $(touch injected)"
    assert cli("plan", study, "--out", out, "--sbatch").status == 0
    of_count = {path: path.read_bytes() for path in out.iterdir()}

    done = cli("plan", study, *FLAGS, "--out", out, "--sbatch", "--shards", 2)
    assert "pilots have been run" in done.out
    assert "nodes that have this Python" in done.out
    assert {path: path.read_bytes() for path in of_count} == of_count
    [before] = qcdfr.plan(study, budget=BUDGET, out=out).itertuples()
    assert before.missing_replicas == len(read_estimates([whole])[0].all_replicas)
    assert before.missing_trials == trials_computed(whole)
    assert before.core_hours * 3600 > before.missing_trials * before.seconds_per_trial

    def submit(index):
        status, output = completed(
            [BASH, out / "estimate.sbatch"], tmp_path, **array([0, 1], index)
        )
        assert status == 0, output

    submit(1)
    submit(0)
    assert_same(cli, out, whole)
    files = {*estimate_files(out), *out.glob("*.h5")}
    submit(1)
    assert {*estimate_files(out), *out.glob("*.h5")} == files
    [after] = qcdfr.plan(study, budget=BUDGET, out=out).itertuples()
    assert (after.missing_replicas, after.missing_trials, after.core_hours) == (0, 0, 0)


@needs_mpi
@pytest.mark.long
def test_planned_ranks_change_nothing(cli, study, whole, tmp_path):
    assert cli("plan", study, *FLAGS, "--out", "out", "--sbatch", "--ranks", 2).status == 0
    # So that the ranks compute the pilots too.
    shutil.rmtree("out/estimates")
    slurm = {"SLURM_NTASKS": "2", "QCDFR_MPIEXEC": shlex.quote(runner_command("", ranks=2)[0])}
    status, output = completed([BASH, "out/estimate.sbatch"], tmp_path, **slurm)
    assert status == 0, output
    assert_same(cli, "out", whole)


def test_a_planned_script_keeps_its_flags_and_refuses_an_edited_study(cli, study, tmp_path):
    flags = ["--budget", 3000, "--method", "plain", "--cap", 2, "--seed", 5]
    assert cli("plan", study, *flags, "--out", "out", "--sbatch").status == 0
    assert completed([BASH, "out/estimate.sbatch"], tmp_path)[0] == 0
    cli("estimate", study, *flags, "--out", "direct")
    assert report(cli, "out") == report(cli, "direct")
    study.write_text(TOY_STUDY)
    status, output = completed([BASH, "out/estimate.sbatch"], tmp_path)
    assert (status, "has changed" in output) == (2, True)


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("--budget 10m", "a number of decodings"),
        ("--cap 3", "needs --budget"),
        ("--method subset", "needs --budget"),
        ("--budget 1e6 --trials 100", "does not go with --budget"),
        ("--budget 1e6 --shards 3", "needs --sbatch"),
    ],
)
def test_plan_refuses_before_it_runs_a_pilot(cli, study, flags, message):
    done = cli("plan", study, "--out", "out", *flags.split())
    assert (done.status, message in done.err) == (2, True), done.err
    assert not Path("out").exists()


def test_merge_keeps_the_pilots_the_replicas_and_the_plain_trials(cli, whole):
    assert cli("merge", whole, whole, "--out", "out").status == 0
    assert_same(cli, "out", whole)


def test_verify_recomputes_the_pilots_the_replicas_and_the_plain_trials(whole):
    of_trials, of_replicas = qcdfr.verify(whole, max_time="1h", threads=1).itertuples()
    assert of_trials.recomputed_trials == trials_computed(whole) > 0
    assert of_replicas.recomputed_replicas == len(results_in(whole))


def test_verify_finds_a_forged_replica_and_forged_plain_trials(cli, whole):
    series = annealed(whole)[0]
    first = series.replicas[0]
    false = replace(first, result=first.result | {"decodings": first.decodings + 1})
    [stored] = read_estimates([whole])
    write_estimates("out", [replace(stored, series=(replace(series, replicas=(false,)),))])

    def claim_fewer_iterations(counted):
        counted.ranges.outcomes["iterations"][0] -= 1

    forged(whole, "out", claim_fewer_iterations)
    done = cli("verify", "out", "--max-time", "1h")
    assert done.status == 1
    assert f"{series.method} replica 0 gives another result" in done.err
    assert "give other counts" in done.err
