"""One signal stops a command cleanly, at whatever moment it comes."""

import sys

import pytest
from running import completed

pytestmark = pytest.mark.slow

# The command, with a signal that comes when it first reads the estimates that it has stored.
BETWEEN_STAGES = """
import signal, sys, weakref
from qcdfr._cli import main
from qcdfr._store import estimates

def stop(*_):
    signal.raise_signal(signal.SIGTERM)

def in_a_finalizer():
    weakref.finalize(set(), stop)

def in_an_import():
    try:
        stop()
    except KeyboardInterrupt as error:
        raise ImportError("initialization failed") from error

def in_generated_code():
    exec("stop()")

def parse_after_a_signal(*arguments):
    estimates._parse = parse
    {moment}()
    return parse(*arguments)

parse, estimates._parse = estimates._parse, parse_after_a_signal
sys.exit(main())
"""
AT_EXIT = """
import atexit, signal, sys
from qcdfr._cli import main

atexit.register(lambda: signal.raise_signal(signal.SIGTERM))
sys.exit(main())
"""
# The signal comes as the runner ends, too late to keep it from finishing.
AS_A_STAGE_ENDS = """
import signal, sys
from qcdfr._cli import main
from qcdfr._runs.progress import RunProgress

RunProgress.__exit__ = lambda *_: signal.raise_signal(signal.SIGTERM)
sys.exit(main())
"""


def run_script(folder, script, *arguments):
    (folder / "script.py").write_text(script)
    return completed([sys.executable, "-m", "script", *arguments], folder)


@pytest.mark.parametrize("moment", ["stop", "in_a_finalizer", "in_an_import", "in_generated_code"])
def test_a_signal_between_two_stages_stops_an_estimate(cli, toy, tmp_path, moment):
    flags = ["--method", "subset", "--budget", "20s", "--threads", 1, "--out", "out"]
    script = BETWEEN_STAGES.format(moment=moment)
    status, output = run_script(tmp_path, script, "estimate", toy, *flags)
    assert (status, "Traceback" in output, "stopped" in output) == (3, False, True), output
    [shard] = cli("status", "out", "--format", "json").json["shards"]
    assert shard["state"] == "stopped"


def test_a_signal_after_the_work_changes_nothing(tmp_path):
    status, output = run_script(tmp_path, AT_EXIT, "presets")
    assert (status, "Traceback" in output) == (0, False), output


def test_a_signal_as_one_run_of_a_search_ends_stops_the_search(toy, tmp_path):
    flags = ["--target", 0.05, "--between", 150, 250, "--threads", 1, "--quiet"]
    assert run_script(tmp_path, AS_A_STAGE_ENDS, "search", "r", toy, *flags) == (
        3,
        "qcdfr: stopped\n",
    )
