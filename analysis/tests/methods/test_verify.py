"""`qcdfr verify` passes honest counts, and catches forgeries whose checksums hold."""

from dataclasses import replace

import numpy as np
import pytest
from qcdfr._methods.verify import ranges
from qcdfr._methods.verify.audit import REPLICAS, Audit, Piece
from qcdfr._methods.verify.verification import _draw_replicas, verify_folders
from qcdfr._runs.resources import Resources
from running import forged, run, with_shared_keys


@pytest.fixture(autouse=True)
def fixed_cost(monkeypatch):
    """What the sample includes must not depend on the load of the machine."""
    monkeypatch.setattr(ranges, "seconds_per_trial", lambda tasks, _: [(1e-5, True)] * len(tasks))


@pytest.mark.parametrize("per_key", [1, 7])
def test_honest_counts_pass(cli, toy, per_key):
    study = with_shared_keys(toy, per_key)
    run(cli, study, "out", "--shard", "0/2")
    run(cli, study, "out", "--trials", 777)
    run(cli, study, "other")
    done = cli("verify", "out", "other", "--seed", 1)
    assert done.status == 0, done.err
    assert "5,000 of 5,000" in done.out


def test_a_short_audit_draws_a_sample_from_its_seed(cli, toy):
    run(cli, toy, "out")

    def sample(seed):
        resources = Resources(threads=1)
        [audit] = verify_folders(["out"], resources, max_time=0.02, seed=seed).audits
        return sorted(piece.content for piece in audit.recomputed)

    assert 0 < len(sample(1)) < 10
    assert sample(1) == sample(1) != sample(2)


@pytest.mark.parametrize(("core_seconds", "expected"), [(1, 1), (25, 2), (400, 40)])
def test_tasks_whose_shares_are_too_short_for_a_replica_pool_them(core_seconds, expected):
    def audit():
        pieces = [Piece("pilot", 0, is_pilot=True), Piece("long", 15)]
        pieces += [Piece("short", 10), Piece("short", 10)]
        return Audit(stored=None, task=None, unit=REPLICAS, pieces=pieces, failures=[])

    audits = [audit() for _ in range(20)]
    _draw_replicas(audits, core_seconds, 14, np.random.default_rng(1))
    drawn = [piece.content for each in audits for piece in each.sample]
    assert sorted(drawn) == ["pilot"] * 20 + ["short"] * expected
    assert {each.too_long for each in audits} == {1}


def test_a_task_without_counts_has_nothing_to_fault(cli, toy):
    run(cli, toy, "out", "--trials", 1, "--shard", "1/2")
    done = cli("verify", "out")
    assert done.status == 0, done.err
    assert "0 of 0" in done.out


def hide_a_failure(stored):
    stored.ranges.outcomes["successes"][0] += 1
    return replace(stored, ranges=replace(stored.ranges, recorded=stored.ranges.recorded[1:]))


def claim_fewer_iterations(stored):
    stored.ranges.outcomes["iterations"][0] -= 1


def record_another_trial(stored):
    recorded = stored.ranges.recorded
    recorded[0] = np.setdiff1d(np.arange(256), recorded)[0]
    recorded.sort()


def add_trials_never_run(stored):
    stored.ranges.end[-1] += 10**6
    stored.ranges.outcomes["successes"][-1] += 10**6


def change_a_threshold(stored):
    next(iter(stored.tables.values()))[-1] += 1


def claim_another_seed(stored):
    return replace(stored, task=replace(stored.task, seed=2))


@pytest.mark.parametrize(
    ("forge", "status", "message"),
    [
        (hide_a_failure, 1, "trials 0 to 255 give other counts"),
        (claim_fewer_iterations, 1, "trials 0 to 255 give other counts"),
        (record_another_trial, 1, "is recorded as a failure, but decodes"),
        (add_trials_never_run, 1, "no range that qcdfr writes"),
        (change_a_threshold, 1, "threshold tables"),
        (claim_another_seed, 2, "does not match its settings"),
    ],
)
def test_a_forgery_is_caught(cli, toy, forge, status, message):
    run(cli, toy, "out", "--trials", 600)
    forged("out", "forged", forge)
    assert cli("report", "forged").status == 0
    done = cli("verify", "forged", "--seed", 1, "--max-time", "10m")
    assert done.status == status
    assert message in done.err
