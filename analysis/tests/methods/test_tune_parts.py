"""The runner's race mode, and the pool of hard trials."""

import numpy as np
import pytest
from qcdfr._methods.tune import pool as pool_module
from qcdfr._methods.tune.candidates import LINES, starting_points, task_for
from qcdfr._methods.tune.moves import neighbours
from qcdfr._methods.tune.outcomes import FAILED, Outcomes, branches, decode_all
from qcdfr._methods.tune.pool import Pool
from qcdfr._runs.launch import trace
from qcdfr._runs.resources import Resources
from qcdfr._study.study import read_study
from running import needs_mpi

CODE = {"r": 211, "d": 11, "t": 9}
SCHEDULES = [
    [9, 8, 7, 7, 6],
    [9, 8, 7, 7, 8],
    [9, 7, 7, 7, 6],
    [8, 8, 7, 7, 6],
    [9, 7, 7, 8, 6],
    [9, 7, 8],
    [9, 8, 8, 7, 6],
    [9, 7, 7, 8, 7, 6],
]
KINDS = [
    {"kind": "bitflip"},
    {"kind": "bitflip", "update": "sequential", "reduced_weight": 1},
    {"kind": "black-gray", "variant": "BG", "gray_gap": [1, 2]},
    {"kind": "backflip", "ttl": {"rule": "affine", "intercept": 1, "slope": 0.5}},
    {"kind": "pickyfix", "fix_flips": 3},
    {"kind": "bf-max-hybrid"},
    {"kind": "one-round", "delta": 2, "syndrome_stop": 20},
    {"kind": "step-by-step", "max_iterations": 14},
]


def tasks_of(decoder, schedules=SCHEDULES, **instances):
    threshold = {"rule": "schedule", "values": schedules}
    decoder = {"max_iterations": 7, "threshold": threshold} | decoder
    return read_study({"code": CODE, "instances": instances, "decoder": decoder}).tasks


def test_a_task_branches_off_the_first_that_shares_the_most():
    expected = [(0, 0), (0, 4), (0, 1), (0, 0), (2, 3), (2, 2), (0, 2), (4, 4)]
    assert branches(tasks_of({})) == expected
    assert branches(tasks_of({"reduced_weight": [0, 1]}, [[9, 8]])) == [(0, 0), (0, 0)]


@pytest.mark.parametrize("noise", [0, 2])
@pytest.mark.parametrize("decoder", KINDS, ids=lambda decoder: decoder["kind"])
def test_shared_iterations_end_as_separate_reference_decodings_do(decoder, noise, tmp_path):
    tasks = tasks_of(decoder, syndrome_noise=noise)
    trials = np.array([2**40, *range(60, 0, -1)])
    raced = decode_all(tasks, trials, tmp_path, Resources(threads=2))
    items = [{"task": i, "trial": trial} for i in range(len(tasks)) for trial in trials.tolist()]
    alone = list(trace(tasks, items, Resources(threads=1, backend="reference"), steps=True))
    iterations = [FAILED if each["residual_weight"] else each["iterations"] for each in alone]
    effort = [sum(step["residual_weight"] for step in each["steps"][1:]) for each in alone]
    assert raced.iterations.T.ravel().tolist() == iterations
    assert raced.effort.T.ravel().tolist() == effort
    assert 0 < raced.failed.sum() < raced.failed.size


@needs_mpi
def test_ranks_give_the_outcomes_of_one_thread(tmp_path):
    tasks, trials = tasks_of({}), range(17, 3018)
    alone = decode_all(tasks, np.array(trials), tmp_path, Resources(threads=1))
    spread = decode_all(tasks, trials, tmp_path, Resources(threads=2, ranks=3))
    assert np.array_equal(alone.iterations, spread.iterations)
    assert np.array_equal(alone.effort, spread.effort)


def test_a_line_for_each_iteration_decodes_as_the_affine_rule_does(tmp_path):
    rule = {"rule": "affine", "intercept": 3.3, "slope": 0.07, "rounding": "ceil"}
    [start] = tasks_of({"threshold": rule})
    tabulated = task_for(starting_points(start, LINES)[0], start)
    assert tabulated.decoder["threshold"]["rule"] == "table"
    effort = decode_all([start, tabulated], range(2000), tmp_path, Resources()).effort
    assert np.array_equal(effort[:, 0], effort[:, 1])


def test_every_race_moves_all_late_thresholds_together():
    [task] = read_study({"decoder": "bike-flip-l1"}).tasks
    [start] = starting_points(task, "bike-flip")
    moves = neighbours(start, task.code)
    basic = [each["threshold"]["offsets"] for is_basic, each in moves if is_basic]
    assert all([0, 0, 0, *[step] * 4] in basic for step in (-2, -1, 1, 2))


def test_the_pool_estimates_another_decoders_failures(tmp_path, monkeypatch):
    monkeypatch.setattr(pool_module, "LARGEST_SAMPLE", 1500)
    tasks = tasks_of({"kind": "bitflip"}, [[9, 8, 8, 7], [9, 8, 7, 7]], errors="uniform")
    everything = decode_all(tasks, range(12_000), tmp_path, Resources())
    batches = [
        Outcomes(everything.iterations[part], everything.effort[part])
        for part in (slice(2000), slice(2000, None))
    ]
    truth = [len(everything.failed), *everything.failed.sum(axis=0)]
    estimates = {300: [], 1500: []}
    for seed in range(150):
        pool, random = Pool(), np.random.default_rng(seed)
        for batch in batches:
            pool = pool.extended(batch, random)
        for size, found in estimates.items():
            weights = pool.weights(size)
            found.append([weights.sum(), *(weights @ everything.failed[pool.trials[:size]])])
    for found in estimates.values():
        error = np.std(found, axis=0) / np.sqrt(len(found))
        assert np.all(np.abs(np.mean(found, axis=0) - truth) < 4 * error)
    # Failures are the hardest trials, so the pool is richer in them than the screened trials were.
    assert everything.failed[pool.trials[:300], 0].mean() > 2 * everything.failed[:, 0].mean()
