"""A run ends when it is told to, in every mode, although one trial would take hours."""

import signal
import sys
from contextlib import suppress
from pathlib import Path

import pytest
from qcdfr._runs.job import job_text
from qcdfr._runs.replicas import PilotRequest, run_replicas
from qcdfr._runs.resources import Resources
from qcdfr._runs.run import orders_for
from qcdfr._study.study import read_study
from running import (
    QCDFR,
    completed,
    ending_of,
    family_of,
    needs_mpi,
    runner_command,
    started,
    wait_until,
)

pytestmark = [
    pytest.mark.slow,
    pytest.mark.skipif(sys.platform != "linux", reason="finds its children in /proc"),
]

LONG_TRIAL = """\
trials = 8
code = { r = 40973, d = 137, t = 2000 }
decoder = [{ kind = "belief-propagation", max_iterations = 10000 }]
"""
MODES = {
    "race": {"branches": [[0, 0]], "first": 0, "count": 1},
    "trace": {"items": [{"task": 0, "trial": 0}]}
    | dict.fromkeys(["instance", "steps", "step_residuals"], False),
}


@pytest.fixture
def study(tmp_path):
    (tmp_path / "long.toml").write_text(LONG_TRIAL)
    return tmp_path / "long.toml"


def is_decoding(pid):
    """Whether it is a runner that has used more CPU time than starting takes."""
    with suppress(OSError):
        name, _, fields = Path(f"/proc/{pid}/stat").read_text().rpartition(")")
        return "qcdfr-runner" in name and int(fields.split()[11]) > 30
    return False


def wait_for_decoding(process, runners=1):
    wait_until(lambda: sum(map(is_decoding, family_of(process))) == runners, pause=0.02)


def test_the_time_limit_ends_a_count(study, tmp_path):
    status, output = completed([*QCDFR, "run", study, "--max-time", "0.1s"], tmp_path)
    assert status == 3, output
    assert "run again to resume" in output


def test_the_time_limit_ends_an_estimate(study, tmp_path):
    pilot = PilotRequest(read_study(study).tasks[0], "subset", most_decodings=10**9)
    outcome = run_replicas([pilot], tmp_path, Resources(max_seconds=0.2), quiet=True)
    assert not outcome.finished
    assert outcome.progress["left"] == 1


@pytest.mark.parametrize("mode", MODES)
def test_a_signal_ends_a_mode_that_stores_nothing(study, tmp_path, mode):
    job = tmp_path / "job.json"
    job.write_text(job_text(orders_for(read_study(study)), **{mode: MODES[mode]}))
    with started(runner_command(job, threads=1), tmp_path) as process:
        wait_for_decoding(process)
        process.send_signal(signal.SIGTERM)
        status, output = ending_of(process)
    assert status == 3
    assert "stopped before it had decoded everything" in output


@pytest.mark.parametrize(
    ("ranks", "number"),
    [
        (1, signal.SIGKILL),
        pytest.param(2, signal.SIGKILL, marks=needs_mpi),
        pytest.param(2, signal.SIGTERM, marks=needs_mpi),
    ],
)
@pytest.mark.long
def test_nothing_outlives_the_command(study, tmp_path, ranks, number):
    with started([*QCDFR, "run", study, "--threads", 1, "--ranks", ranks], tmp_path) as process:
        wait_for_decoding(process, ranks)
        process.send_signal(number)
        wait_until(lambda: not family_of(process), pause=0.02)
        assert process.wait() == (3 if number == signal.SIGTERM else -number)
