"""Replaying failures keeps to its time, however slow the reference decoder is."""

import pytest
from qcdfr._methods.verify import failures as verify_failures
from qcdfr._runs.recount import runnable
from qcdfr._runs.resources import Resources
from qcdfr._store.folders import read_folders
from running import run


@pytest.fixture
def one_second_a_failure(monkeypatch):
    replayed, trace = [], verify_failures.trace

    def slow_trace(tasks, items, resources):
        replayed.extend(items)
        return trace(tasks, items, resources)

    monkeypatch.setattr(verify_failures, "trace", slow_trace)
    monkeypatch.setattr(verify_failures, "monotonic", lambda: len(replayed))


@pytest.mark.usefixtures("one_second_a_failure")
@pytest.mark.parametrize(("seconds", "expected"), [(0.01, 1), (5.5, 5), (12, 12), (3600, 20)])
def test_as_many_failures_are_replayed_as_fit_the_time(cli, toy, seconds, expected):
    run(cli, toy, "out")
    [stored] = read_folders(["out"])
    failures = [{"trial": trial} for trial in stored.ranges.recorded[:20].tolist()]
    task = runnable(stored, Resources())
    answers = verify_failures.still_failing(task, failures, seconds, Resources())
    assert list(answers) == [True] * expected
