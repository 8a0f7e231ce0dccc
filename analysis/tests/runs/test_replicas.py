"""Pilots and replicas are run, stored, resumed, merged and audited like counts."""

import itertools
import re
import shutil
import sys
import tomllib
from dataclasses import replace
from pathlib import Path

import h5py
import pytest
from qcdfr._base.errors import InputError, RunError
from qcdfr._runs import progress, replicas
from qcdfr._runs.replicas import PilotRequest, ReplicaRequest, run_replicas
from qcdfr._runs.resources import Resources, installed_samplers
from qcdfr._store.estimates import estimate_files, read_estimates, write_estimates
from qcdfr._store.requests import Request
from qcdfr._study.study import read_study
from running import TOY_STUDY, needs_mpi, run, started, trials_stored, wait_until

pytestmark = pytest.mark.slow

# Fewer errors than the toy study has, so that an estimate takes several levels.
STUDY = tomllib.loads(TOY_STUDY.replace("t = 8", "t = 4"))
[TASK] = read_study(STUDY).tasks
PILOT = PilotRequest(TASK, "subset", most_decodings=10**9, request=Request(label="toy"))
REVISION = installed_samplers()["subset"]
COUNT = 5


def launch(folder, *requests, **resources):
    return run_replicas(requests, Path(folder), Resources(**resources), quiet=True)


def stored_in(*folders):
    [stored] = read_estimates(folders)
    return stored


def results_in(*folders):
    return {
        (series.key, replica.index): replica.result
        for series in stored_in(*folders).series
        for replica in series.replicas
    }


def wanted(plan, *bounds):
    return ReplicaRequest(TASK, "subset", plan, range(*bounds), request=Request(label="toy"))


@pytest.fixture(scope="module")
def whole(tmp_path_factory):
    """The pilot and a few replicas, from one thread that was never interrupted."""
    folder = tmp_path_factory.mktemp("whole")
    launch(folder, PILOT, threads=1)
    plan = stored_in(folder).pilot("subset", REVISION).plan
    outcome = launch(folder, wanted(plan, COUNT), threads=1)
    done = stored_in(folder).replicas("subset", REVISION, plan)
    assert outcome.finished
    assert outcome.progress["rechecks"] == sum(len(each.result["failures"]) for each in done) > 0
    return folder


@pytest.fixture
def plan(whole):
    return stored_in(whole).pilot("subset", REVISION).plan


@pytest.mark.parametrize("ranks", [1, pytest.param(2, marks=needs_mpi)])
def test_threads_and_ranks_change_no_replica(whole, plan, tmp_path, ranks):
    assert launch(tmp_path, PILOT, wanted(plan, COUNT), threads=2, ranks=ranks).finished
    assert results_in(tmp_path) == results_in(whole)
    assert (stored_in(tmp_path).task, stored_in(tmp_path).label) == (TASK, "toy")
    assert [path.name for path in tmp_path.iterdir()] == ["estimates"]


def test_shards_split_the_replicas_and_each_has_the_pilot(whole, plan, tmp_path):
    for shard, indices in enumerate([[0, 3], [1, 4], [2]]):
        launch(tmp_path / str(shard), PILOT, wanted(plan, COUNT), shard=(shard, 3))
        stored = stored_in(tmp_path / str(shard))
        assert [replica.index for replica in stored.replicas("subset", REVISION, plan)] == indices
        assert stored.pilot("subset", REVISION).plan == plan
    assert results_in(*tmp_path.iterdir()) == results_in(whole)


def test_only_what_is_missing_is_computed(whole, plan, tmp_path):
    launch(tmp_path, PILOT, wanted(plan, 1, COUNT), shard=(0, 2))
    outcome = launch(tmp_path, PILOT, wanted(plan, 3), wanted(plan, 1, COUNT))
    assert outcome.progress["computed"] == 3
    assert results_in(tmp_path) == results_in(whole)
    files = estimate_files(tmp_path)
    assert launch(tmp_path, PILOT, wanted(plan, COUNT)).finished
    assert estimate_files(tmp_path) == files
    launch(tmp_path, replace(PILOT, request=Request(label="renamed")))
    assert stored_in(tmp_path).label == "renamed"


def test_a_pilot_that_gives_up_keeps_its_work(whole, tmp_path):
    finished = stored_in(whole).pilot("subset", REVISION)
    small = replace(PILOT, most_decodings=finished.decodings * 3 // 4)
    assert launch(tmp_path, small).finished
    attempt = stored_in(tmp_path).pilot("subset", REVISION)
    assert attempt.gave_up
    assert attempt.plan is None
    assert small.most_decodings < attempt.decodings < finished.decodings
    assert not launch(tmp_path, small).progress
    assert launch(tmp_path, PILOT).progress["decodings"] < finished.decodings
    assert stored_in(tmp_path).pilot("subset", REVISION).result == finished.result


def test_a_time_limit_shares_the_work_among_many_series(whole, tmp_path):
    """Counting takes only 16 tasks at a time, which would starve the rest here."""
    tasks = [replace(TASK, seed=seed, code=replace(TASK.code, t=12)) for seed in range(20)]
    launch(tmp_path, *(PilotRequest(task, "subset", 10**9) for task in tasks))
    plans = {each.id: each.pilot("subset", REVISION).plan for each in read_estimates([tmp_path])}
    endless = [ReplicaRequest(task, "subset", plans[task.id], range(2**60)) for task in tasks]
    for _ in range(100):
        assert not launch(tmp_path, *endless, max_seconds=0.3, threads=1).finished
        stored = read_estimates([tmp_path])
        done = [each.replicas("subset", REVISION, plans[each.id]) for each in stored]
        if max(map(len, done)) > 1:
            break
    assert all([replica.index for replica in own] == list(range(len(own))) != [] for own in done)


def late_checkpoints(folder, plan):
    series = [each for stored in read_estimates([folder]) for each in stored.series]
    return [c for each in series for c in each.checkpoints if c.decodings > plan["cost"] / 3]


def assert_goes_on_from_checkpoints(folder, plan):
    index = late_checkpoints(folder, plan)[0].index
    outcome = launch(folder, wanted(plan, index, index + 1))
    launch(folder / "afresh", wanted(plan, index, index + 1))
    [(key, result)] = results_in(folder / "afresh").items()
    assert results_in(folder)[key] == result
    assert outcome.progress["decodings"] < result["decodings"]


def test_a_halt_stores_a_checkpoint(plan, tmp_path, monkeypatch):
    monkeypatch.setenv("QCDFR_COMMIT_INTERVAL", "1d")

    # On a busy machine, a short limit passes before the first level ends.
    limits = (0.1 * 1.5**attempt for attempt in itertools.count())

    def halted_late():
        launch(tmp_path, wanted(plan, 2**60), backend="reference", max_seconds=next(limits))
        return late_checkpoints(tmp_path, plan)

    wait_until(halted_late)
    assert_goes_on_from_checkpoints(tmp_path, plan)


@pytest.mark.skipif(sys.platform != "linux", reason="finds its children in /proc")
@pytest.mark.parametrize("ranks", [1, pytest.param(2, marks=needs_mpi)])
def test_a_replica_survives_a_kill(plan, tmp_path, ranks):
    script = f"""if True:
        from pathlib import Path
        from qcdfr._runs.replicas import ReplicaRequest, Resources, run_replicas
        from qcdfr._study.study import read_study
        request = ReplicaRequest(read_study({STUDY}).tasks[0], "subset", {plan}, range(2**60))
        resources = Resources(threads=1, ranks={ranks}, backend="reference")
        run_replicas([request], Path("."), resources)"""

    def killed_late():
        with started([sys.executable, "-c", script], tmp_path, QCDFR_COMMIT_INTERVAL="0.002"):
            # On two ranks, this waits for a checkpoint that came over MPI as well.
            wait_until(lambda: len(late_checkpoints(tmp_path, plan)) >= ranks)
        return late_checkpoints(tmp_path, plan)

    wait_until(killed_late)
    assert_goes_on_from_checkpoints(tmp_path, plan)


def test_progress_shows_the_level_and_the_time_left(plan, tmp_path, capsys, monkeypatch):
    monkeypatch.setattr(progress, "_FIRST_LINE_SECONDS", 0)
    run_replicas([wanted(plan, 1)], tmp_path, Resources())
    levels = len(plan["levels"])
    line = rf"[\d,]+ decodings, toy subset: level \d+ of {levels}, at 2\^-\d+, \d+ s left"
    assert re.search(line, capsys.readouterr().err)


def test_a_runner_of_another_revision_refuses(tmp_path, monkeypatch):
    monkeypatch.setattr(replicas, "installed_samplers", lambda: {"subset": REVISION + 1})
    with pytest.raises(RunError, match="different versions"):
        launch(tmp_path, PILOT)


def test_merge_keeps_each_replica_once_beside_the_counts(cli, toy, whole, plan):
    run(cli, toy, "counts")
    launch("counts", wanted(plan, 2))
    for out, folders in {"both": ["counts", whole], "alone": [whole, whole]}.items():
        done = cli("merge", *folders, "--out", out)
        assert done.status == 0, done.err
        assert results_in(out) == results_in(whole)
        [path] = estimate_files(out)
        with h5py.File(path) as file:
            assert file["records"][()].tobytes().count(b"\n") == 1 + COUNT
    assert trials_stored("both") == trials_stored("counts")


def test_verify_recomputes_replicas_and_replays_their_failures(cli, whole):
    done = cli("verify", whole, "--max-time", "1h")
    assert done.status == 0, done.err
    assert re.search(rf"{1 + COUNT} of {1 + COUNT} +([1-9]\d*) of \1 +ok", done.out)


def forged(whole, folder, *, revision=None, **changes):
    """The pilot alone, with valid checksums and a changed result."""
    stored = stored_in(whole)
    series = stored.series_of("subset", REVISION, None)
    pilot = replace(series.replicas[0], result=series.replicas[0].result | changes)
    series = replace(series, replicas=(pilot,), revision=revision or series.revision)
    return write_estimates(folder, [replace(stored, series=(series,))])


def test_a_forged_replica_is_found(cli, whole):
    [failure, *_] = stored_in(whole).pilot("subset", REVISION).result["failures"]
    path = forged(whole, "forged", failures=[failure | {"error": [0, 100, 250, 400]}])
    done = cli("verify", path, "--max-time", "1h")
    assert done.status == 1
    assert "subset pilot gives another result than stored" in done.err
    assert "subset pilot keeps a failure that decodes" in done.err
    with pytest.raises(InputError, match="disagree on the pilot"):
        read_estimates([whole, "forged"])


def test_replicas_of_another_revision_are_kept_but_not_used(cli, whole):
    forged(whole, "old", revision=-1, decodings=1)
    assert stored_in("old").pilot("subset", REVISION) is None
    assert cli("merge", whole, "old", "--out", "merged").status == 0
    assert len(results_in("merged")) == len(results_in(whole)) + 1
    audit = cli("verify", "old", "--max-time", "1h").out
    assert "1 replicas are of another revision" in audit
    assert re.search(r"0 of 1 +([1-9]\d*) of \1 +ok", audit)


def test_shards_share_a_pilot_that_settled_without_a_plan(whole, tmp_path):
    stored = stored_in(whole)
    pilot = replace(stored.pilot("subset", REVISION), result={"decodings": 7})
    series = replace(stored.series_of("subset", REVISION, None), replicas=(pilot,))
    write_estimates(tmp_path, [replace(stored, series=(series,))], "own-shard-0-of-2-0.h5")
    for shard in range(2):
        assert not launch(tmp_path, PILOT, shard=(shard, 2)).progress


def test_a_damaged_or_later_file_is_named(cli, whole):
    path = forged(whole, "out")
    with h5py.File(path, "r+") as file:
        file.attrs["qcdfr_estimates_format"] = 2
    assert f"{path} was written by a later version" in cli("verify", "out").err

    shutil.copy(estimate_files(whole)[0], path)
    with h5py.File(path) as file:
        offset = file["records"].id.get_chunk_info(0).byte_offset
    content = bytearray(path.read_bytes())
    content[offset + 20] ^= 1
    path.write_bytes(content)
    assert f"{path} is damaged" in cli("verify", "out").err
