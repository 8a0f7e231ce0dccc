"""The engine, through `decode` and `run`, against an independent model."""

from collections import Counter

import bitflip_model
import pytest
import qcdfr
from qcdfr._store.results import read_results
from stream_model import Population

pytestmark = pytest.mark.slow

CODE = {"r": 131, "d": 9, "t": 7}
SCHEDULE = {"rule": "schedule", "values": [8, 7, 7, 6]}
MAX_DELTA = {"rule": "max-delta", "delta": 1}
AFFINE = {"rule": "affine", "intercept": 3.1, "slope": 0.1}
SEQUENTIAL = {"update": "sequential"}


def study_with(threshold, code=CODE, instances=None, **settings):
    decoder = {"kind": "bitflip", "max_iterations": 6, "threshold": threshold} | settings
    return {"seed": 5, "code": code, "instances": instances or {}, "decoder": decoder}


STUDIES = {
    "schedule": study_with(SCHEDULE),
    "schedule-sequential": study_with(SCHEDULE, **SEQUENTIAL),
    "schedule-reduced": study_with(SCHEDULE | {"values": [7, 6, 5]}, reduced_weight=2),
    "max-delta": study_with(MAX_DELTA),
    "max-delta-minimum": study_with(MAX_DELTA | {"minimum": 7}),
    "max-delta-reduced": study_with(MAX_DELTA, reduced_weight=1),
    "max-delta-sequential-reduced": study_with(MAX_DELTA, reduced_weight=3, **SEQUENTIAL),
    "restart": study_with(MAX_DELTA | {"delta": 2}, attempt_iterations=4, max_iterations=20),
    "restart-cut-by-cap": study_with(MAX_DELTA | {"delta": 2}, attempt_iterations=4),
    "restart-sequential-reduced": study_with(
        MAX_DELTA, attempt_iterations=3, reduced_weight=1, max_iterations=9, **SEQUENTIAL
    ),
    "affine": study_with(AFFINE),
    "affine-ceil": study_with(AFFINE | {"rounding": "ceil"}),
    "affine-unclamped-sequential": study_with(AFFINE | {"minimum": 1}, **SEQUENTIAL),
    "even-d": study_with(AFFINE, {"r": 128, "d": 10, "t": 6}),
    "three-blocks": study_with(MAX_DELTA, CODE | {"n0": 3, "t": 5}, reduced_weight=1),
    "split-shared-keys": study_with(
        SCHEDULE, CODE | {"t": 6}, {"errors": {"family": "split"}, "trials_per_key": 7}
    ),
    "noise": study_with(SCHEDULE, CODE | {"t": 5}, {"syndrome_noise": 3}),
    "miscorrecting": study_with(MAX_DELTA | {"delta": 0}, {"r": 7, "d": 3, "t": 2}, **SEQUENTIAL),
}
TRIALS = 100


@pytest.fixture(scope="module", params=STUDIES)
def modelled(request):
    study = STUDIES[request.param]
    population = Population(study)
    instances = [population.instance(trial) for trial in range(TRIALS)]
    outcomes = [bitflip_model.decode(population, study["decoder"], each) for each in instances]
    assert 0 < sum(bool(each.residual) for each in outcomes) < TRIALS, "needs both outcomes"
    return study, instances, outcomes


@pytest.mark.parametrize("backend", qcdfr.info()["backends"])
def test_decode_equals_the_model(modelled, backend):
    study, instances, outcomes = modelled
    table = qcdfr.decode(study, instances, backend=backend)
    assert table["residual"].tolist() == [each.residual for each in outcomes]
    assert table["iterations"].tolist() == [each.iterations for each in outcomes]
    assert table["success"].tolist() == [not each.residual for each in outcomes]


def test_run_counts_what_the_model_counts(modelled, tmp_path):
    study, _, outcomes = modelled
    [row] = qcdfr.run(study, trials=TRIALS, out=tmp_path).to_dict("records")
    failing = [trial for trial, each in enumerate(outcomes) if each.residual]
    iterations = [each.iterations for each in outcomes if not each.residual]
    assert (row["trials"], row["failures"]) == (TRIALS, len(failing))
    assert row["miscorrected"] == sum(outcomes[trial].cleared for trial in failing)
    assert row["histogram"] == Counter(map(str, iterations))
    assert row["mean_iterations"] == pytest.approx(sum(iterations) / len(iterations))
    [result] = read_results([tmp_path])
    assert result.ranges.recorded.tolist() == failing


def test_a_codeword_as_the_error_is_a_failure_after_no_iterations():
    h = [[0, 1, 3], [2, 5, 6]]
    codeword = h[1] + [11 + i for i in h[0]]
    study = study_with(MAX_DELTA, {"r": 11, "d": 3, "t": 6})
    [row] = qcdfr.decode(study, [{"h": h, "e": codeword}]).to_dict("records")
    assert (row["success"], row["iterations"], row["residual"]) == (False, 0, codeword)
