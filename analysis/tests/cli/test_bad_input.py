"""Bad input gets one message and exit 2, before any computing, and touches no stored result."""

import json
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest
import qcdfr
from qcdfr._runs import resources
from running import TOY_STUDY


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.fixture(scope="module")
def stored(tmp_path_factory):
    folder = tmp_path_factory.mktemp("stored")
    (folder / "toy.toml").write_text(TOY_STUDY)
    qcdfr.run(folder / "toy.toml", trials=100, out=folder / "out")
    return folder / "out"


@pytest.fixture
def refusal(cli, stored, tmp_path):
    def message_of(*arguments):
        before = contents(stored), contents(tmp_path)
        finished = cli(*arguments)
        assert (finished.status, finished.out) == (2, "")
        [message] = finished.err.splitlines()
        assert message.startswith("qcdfr: error: ")
        assert (contents(stored), contents(tmp_path)) == before
        return message

    return message_of


@pytest.mark.parametrize(
    ("right", "wrong", "message"),
    [
        ("trials", "trails", "did you mean 'trials'?"),
        ("max_iterations", "max_iteration", "did you mean 'max_iterations'?"),
        ("values", "valeus", "decoder: threshold: unknown key 'valeus'"),
        ("bitflip", "bitflop", "did you mean 'bitflip'?"),
        ("schedule", "shedule", "did you mean 'schedule'?"),
        ("d = 11", "w = 11", "the row weight"),
        ("d = 11", "d = 212", "d = 212 exceeds r = 211"),
        ("r = 211", "r = [211, 7]", "d = 11 exceeds r = 7"),
        ("r = 211", "r = []", "r: an empty list"),
        ("r = 211", "r = { from = 300, to = 200 }", "never lead from 300 to 200"),
        ("d = 11", "d = 11\nD = 11", "'d' is given twice"),
        ("d = 11", "", "'d' is missing"),
        ("d = 11", "d = true", "d: True is not"),
        ("5000", "-5", "trials: must be from 1"),
        ("5000", "0", "trials: must be from 1"),
        ("5000", "2.5", "trials: 2.5 is not a whole number"),
        ("5000", "nan", "trials: NaN is not"),
        ("5000", "10^8", 'in quotes, as "10^8"'),
        ("5000", "10**8", 'in quotes, as "10^8"'),
        ("5000", "5,000", "as 1_000_000"),
        ("5000", "100.000", "such as 100000"),
        ("r = 211", 'r = "211,223"', "write [211, 223] for several values, or 211223 for one"),
        ("r = 211", 'r = "211, 1223"', "write [211, 1223] for several values"),
        ("t = 8", 't = "8,100"', "write [8, 100] for several values"),
        ("r = 211", "r = { from = 211, to = 2211, step = 1.000 }", "such as 1000"),
        ("r = 211", "r = 211..223", "write a range as"),
        ("r = 211", "r: 211", "write key = value"),
        ("d = 11", "d = 011", "no leading zeros"),
        ("d = 11", "d = 11\n[code]", "two brackets"),
        ('"schedule", values = [9, 8, 7]', '"affine", intercept = "13,530", slope = 0', "a comma"),
        ('"bitflip"', "\u201cbitflip\u201d", "use plain quotes"),
        ('"bitflip"', "bitflip", "write a name in quotes"),
        ("d = 11", "d = 11\nseed = 2", "put it above the first [table]"),
        ("[9, 8, 7]", "[]", "values: needs from 1 to 10000 values"),
        ("[9, 8, 7]", "[9, 7.5]", "7.5 is not a whole number"),
        ("[code]", "[code", "line 3"),
        ('name = "toy"', "reduced_weight = 11", "0 to 10 (d - 1)"),
        ('name = "toy"', "attempt_iterations = 3", "needs max-delta"),
        ("t = 8", 't = 7\n[instances]\nerrors = "split"', "a multiple of n0"),
        (TOY_STUDY, "", "no [decoder] table"),
    ],
    ids=lambda text: text[:20],
)
def test_bad_study(refusal, stored, toy, right, wrong, message):
    toy.write_text(TOY_STUDY.replace(right, wrong))
    said = refusal("run", toy, "--out", stored)
    assert message in said
    assert str(toy) in said


@pytest.mark.parametrize(
    ("flag", "value"),
    [
        *(("--trials", each) for each in ["-5", "2.5", "0", "many", ""]),
        ("--seed", "-1"),
        ("--threads", "0"),
        ("--ranks", "0"),
        ("--backend", "avx3"),
        ("--max-time", "soon"),
        ("--shard", "2/2"),
        ("--first-trial", "2^62"),
        ("--first-trial", ""),
        ("--trails", "5"),
    ],
)
def test_bad_flag(refusal, stored, toy, flag, value):
    assert flag in refusal("run", toy, "--out", stored, flag, value)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("rnu toy", "did you mean 'run'?"),
        ("run quickstrat", "did you mean 'quickstart'?"),
        ("run toy.toml --out toy.toml", "it is a file"),
        ("run toy.toml --out toy.toml/inside", "choose another --out"),
        ("report nowhere", "nowhere"),
        ("report .", "holds no results"),
        ("bounds 5 4", "failures: must be from 0 to 4"),
        ("bounds 3 100.000", "such as 100000"),
        ("params 587,659", "write 587 659 for several values, or 587659 for one"),
        ("bounds 1 10 --confidence 0.9999999999999999", "at most 1 - 10^-15"),
        ("bounds 0 0", "trials: must be from 1"),
        ("bounds 1 10 --confidence 95", "write 95 % as 0.95"),
        ("decode toy.toml --instances nowhere", "cannot read nowhere"),
        ("decode quickstart --instances toy.toml", "one code"),
    ],
)
def test_bad_command(refusal, toy, arguments, message):
    assert message in refusal(*arguments.split())


def test_a_cap_beyond_what_was_run(refusal, stored):
    assert "largest max_iterations" in refusal("report", stored, "--cap", 9)


def test_a_time_limit_of_any_length(cli, stored):
    assert cli("verify", stored, "--max-time", "9" * 400).status == 0


def test_an_empty_listing_says_why(cli, toy):
    toy.write_text(TOY_STUDY.replace("t = 8", "t = 0"))
    cli("run", toy, "--trials", 5, "--out", "none")
    assert "no failures" in cli("failures", "none", "--format", "jsonl").err
    assert "no such r" in cli("params", 4, "--prime", "--format", "csv").err


@pytest.mark.parametrize("level", [0.05, 1 - 1e-13])
def test_an_unusual_confidence_is_taken_as_it_is(cli, level):
    upper = cli("bounds", 0, 1, "--confidence", level, "--format", "json").json["upper"]
    assert upper == pytest.approx(level, abs=1e-14)


@pytest.mark.long
def test_the_largest_counts_can_be_compared(cli):
    [row] = cli("compare", "--counts", "1e16/1e17", "2e16/1e17", "--format", "json").json
    assert row["ratio_low"] < row["ratio"] == 0.5 < row["ratio_high"] < row["ratio_low"] + 1e-7
    assert row["p_value"] < 1e-10


def test_an_unwritable_folder(refusal, toy, tmp_path):
    (tmp_path / "locked").mkdir(mode=0o555)
    # Permissions do not stop root, but nobody can make a file in /proc.
    folder = Path("/proc/self") if os.geteuid() == 0 else tmp_path / "locked"
    assert f"cannot write to {folder}" in refusal("run", toy, "--out", folder)


def test_a_back_end_that_this_cpu_lacks(refusal, stored, toy, monkeypatch):
    plain_cpu = qcdfr.info() | {"backends": ["reference", "portable"]}
    monkeypatch.setattr(resources, "_runner_info", lambda *, mpi: plain_cpu)
    assert "cannot run avx2" in refusal("run", toy, "--out", stored, "--backend", "avx2")


def test_ranks_without_mpi(refusal, stored, toy, monkeypatch):
    find = resources.find_runner
    monkeypatch.setattr(resources, "find_runner", lambda *, mpi: None if mpi else find(mpi=False))
    assert "built without MPI" in refusal("run", toy, "--out", stored, "--ranks", 2)


GOOD = {"h": [list(range(11))] * 2, "e": list(range(8))}


@pytest.mark.parametrize(
    ("line", "message"),
    [
        (json.dumps(GOOD | {"e": [*range(7), 422]}), "0 to 421"),
        (json.dumps(GOOD | {"e": [*range(7), 3]}), "3 is repeated"),
        (json.dumps(GOOD | {"h": [list(range(11))]}), "n0 = 2"),
        (json.dumps(GOOD | {"h": [list(range(11)), [1]]}), "d = 11"),
        (json.dumps({"h": GOOD["h"]}), "'e' is missing"),
        ("{", "not valid JSON"),
    ],
    ids=lambda text: text[-16:],
)
def test_bad_instance(refusal, toy, tmp_path, line, message):
    (tmp_path / "own.jsonl").write_text(f"{json.dumps(GOOD)}\n{line}\n")
    said = refusal("decode", toy, "--instances", "own.jsonl")
    assert message in said
    assert re.search("own.jsonl[,:] line 2", said)


def test_the_process_itself_exits_with_2(tmp_path):
    command = [sys.executable, "-m", "qcdfr", "run", "quickstart", "--trials", "2.5"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert (done.returncode, done.stdout) == (2, "")
    assert done.stderr == "qcdfr: error: --trials: '2.5' is not a whole number\n"
    assert not list(tmp_path.iterdir())
