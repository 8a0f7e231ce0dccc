"""A stop rule ends a task at one trial index, however the run was scheduled."""

from pathlib import Path

import numpy as np
import pytest
from qcdfr._base import grid
from qcdfr._stats.bounds import confidence_sequence
from qcdfr._store.results import read_results
from qcdfr._study.stop import StopRule
from running import ENDLESS, extended, needs_mpi, report, run, with_shared_keys

pytestmark = pytest.mark.slow

RULES = [{"failures": 100}, {"relative_error": 0.3}, {"below": 0.018}]


def stopping(study, rule):
    [(name, value)] = rule.items()
    return extended(study, f"[stop]\n{name} = {value}")


def is_met(rule, failures, trials):
    interval, rate = confidence_sequence(failures, trials, 0.95), failures / trials
    if "failures" in rule:
        return failures >= rule["failures"]
    if "below" in rule:
        return interval.high <= rule["below"]
    return max(interval.high - rate, rate - interval.low) <= rule["relative_error"] * rate


@pytest.mark.parametrize("rule", RULES, ids=str)
def test_a_task_stops_at_the_first_checkpoint_that_meets_its_rule(cli, toy, rule):
    run(cli, toy, "fixed", "--trials", 60_000)
    ranges = read_results(["fixed"])[0].ranges
    prefixes = zip(np.cumsum(ranges.failures).tolist(), ranges.end.tolist(), strict=True)
    expected = next(prefix for prefix in prefixes if is_met(rule, *prefix))

    study = stopping(toy, rule)
    run(cli, study, "one", "--trials", ENDLESS, "--threads", 1)
    [row] = report(cli, "one")
    assert (row["failures"], row["trials"]) == expected
    assert (row["complete"], row["upper_method"]) == (True, "confidence-sequence")

    run(cli, study, "threads", "--trials", ENDLESS, "--threads", 7)
    for ceiling in (100, 1000, ENDLESS):
        run(cli, study, "resumed", "--trials", ceiling)
    run(cli, toy, "gaps", "--trials", 60_000, "--shard", "1/3")
    run(cli, study, "gaps", "--trials", ENDLESS)
    run(cli, study, "fixed", "--trials", ENDLESS)
    cli("merge", "threads", "--out", "merged")
    for folder in ("threads", "gaps", "fixed", "merged"):
        assert report(cli, folder) == [row], folder
    assert report(cli, "resumed") == [row]


@needs_mpi
def test_ranks_stop_where_one_thread_does(cli, toy):
    toy.write_text(toy.read_text().replace("r = 211", "r = [211, 223, 251]"))
    study = stopping(with_shared_keys(toy, 7), {"failures": 300})
    run(cli, study, "one", "--trials", ENDLESS, "--threads", 1)
    run(cli, study, "ranks", "--trials", ENDLESS, "--ranks", 3, "--threads", 2)
    assert report(cli, "ranks") == report(cli, "one")
    assert len({row["trials"] for row in report(cli, "one")}) == 3


def test_a_stopped_task_is_not_run_again(cli, toy):
    study = stopping(toy, {"failures": 20})
    run(cli, study, "out")
    files = set(Path("out").iterdir())
    run(cli, study, "out")
    assert set(Path("out").iterdir()) == files


def test_trials_stay_the_ceiling(cli, toy):
    run(cli, stopping(toy, {"failures": 10**6}), "out")
    [row] = report(cli, "out")
    assert (row["trials"], row["complete"]) == (5000, True)


def test_merge_keeps_the_table_of_a_lowered_ceiling(cli, toy):
    study = stopping(toy, {"failures": 10**6})
    run(cli, study, "out")
    run(cli, study, "out", "--trials", 1000)
    cli("merge", "out", "--out", "merged")
    assert report(cli, "merged") == report(cli, "out")
    assert report(cli, "merged")[0]["trials"] == 1000


@pytest.mark.parametrize("rule", [*RULES, {"below": 1e-7}, {"relative_error": 0.9}], ids=str)
def test_the_integer_limits_are_the_edges_of_the_reported_interval(rule):
    limits = StopRule(**rule).limits(10**10, 1)
    assert [trials for trials, _, _ in limits] == grid.checkpoints(10**10, 1)
    for trials, low, high in limits[::53]:
        for failures in {low - 1, low, high - 1, high}:
            if 0 <= failures <= trials:
                assert is_met(rule, failures, trials) == (not low <= failures < high)


def test_rules_that_need_independent_trials_refuse_shared_keys(cli, toy):
    done = cli("run", stopping(with_shared_keys(toy, 7), {"below": 0.5}))
    assert done.status == 2
    assert "trials_per_key" in done.err
