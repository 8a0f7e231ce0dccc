"""What run, report, decode and info print, and the same from Python."""

import csv
import io
import json
import re
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest
import qcdfr
from running import TOY_STUDY
from stream_model import Population

TOY_TRIALS = Population({"code": {"r": 211, "d": 11, "t": 8}})


@pytest.fixture
def row(cli, toy):
    assert cli("run", toy).status == 0
    [only] = cli("report", "results/toy", "--format", "json").json
    return only


def test_json_has_the_counts_their_bounds_and_the_settings(row):
    expected = {"decoder": "toy", "n0": 2, "r": 211, "d": 11, "t": 8, "cap": 8, "trials": 5000}
    expected |= {"complete": True, "threshold.values": [9, 8, 7], "keys.family": "uniform"}
    expected |= qcdfr.bounds(5000 - sum(row["histogram"].values()), 5000)
    assert {name: row[name] for name in expected} == expected


def test_csv_holds_the_same_as_json(cli, row):
    [record] = csv.DictReader(io.StringIO(cli("report", "results/toy", "--format", "csv").out))
    assert record == {k: v if isinstance(v, str) else json.dumps(v) for k, v in row.items()}


def test_run_and_report_print_the_same_table(cli, toy, row):
    table = cli("report", "results/toy").out
    assert table == cli("run", toy, "--quiet").out
    headings, _, cells = (re.split(r"\s{2,}", line) for line in table.splitlines()[:3])
    shown = dict(zip(headings, cells, strict=True))
    assert (shown["trials"], shown["failures"]) == ("5,000", f"{row['failures']:,}")
    for heading, name in {"DFR": "dfr", "upper": "upper", "classic": "upper_classic"}.items():
        assert float(shown[heading]) == pytest.approx(row[name], rel=1e-3)


def test_every_cap_comes_from_one_histogram(cli, row):
    rows = cli("report", "results/toy", "--cap", "all", "--format", "json").json
    assert [each["cap"] for each in rows] == list(range(1, 9))
    for each in rows:
        successes = sum(n for i, n in row["histogram"].items() if int(i) <= each["cap"])
        assert each["failures"] == 5000 - successes
    assert rows[-1] == row


def test_confidence_reaches_the_bounds(cli, row):
    [strict] = cli("report", "results/toy", "--confidence", "0.999", "--format", "json").json
    assert strict["upper"] == qcdfr.bounds(row["failures"], 5000, 0.999)["upper"] > row["upper"]


def test_flags_override_the_study(cli, toy):
    finished = cli("run", toy, "--trials", "1e2", "--seed", 0, "--out", "elsewhere", "--quiet")
    assert (finished.status, finished.err) == (0, "")
    assert qcdfr.load("elsewhere")[["trials", "seed"]].to_numpy().tolist() == [[100, 0]]


def test_python_returns_the_same_rows(toy, row):
    for table in (qcdfr.run(toy), qcdfr.load("results/toy")):
        assert isinstance(table, pd.DataFrame)
        assert table.to_dict("records") == [row]


def test_every_public_name_exists():
    assert {"run", "load", "bounds", "decode", "info", "InputError"} <= set(qcdfr.__all__)
    assert all(callable(getattr(qcdfr, name)) for name in qcdfr.__all__)


def test_quickstart_compares_three_sizes_with_and_without_reduced_weight(tmp_path):
    table = qcdfr.run("quickstart", trials=20, out=tmp_path)
    assert table[["r", "reduced_weight", "trials", "failures"]].to_numpy().tolist() == [
        [r, left_out, 20, 0] for r in (32719, 32749, 32771) for left_out in (0, 5)
    ]


def test_decode_prints_each_decoder_for_each_instance(cli, toy, tmp_path, monkeypatch):
    monkeypatch.setattr("qcdfr._methods.decode._BATCH_ITEMS", 14)
    toy.write_text(TOY_STUDY.replace("[9, 8, 7]", "[[9, 8, 7], [12]]"))
    instances = [{key: TOY_TRIALS.instance(i)[key] for key in "he"} for i in range(30)]
    (tmp_path / "own.jsonl").write_text("\n".join(map(json.dumps, instances)))
    lines = [*map(json.loads, cli("decode", toy, "--instances", "own.jsonl").out.splitlines())]
    assert lines == qcdfr.decode(toy, instances).to_dict("records")
    idle = {"decoder": "toy", "success": False, "iterations": 8, "threshold.values": [12]}
    assert lines[1::2] == [idle | {"residual": each["e"]} for each in instances]
    failures = sum(not line["success"] for line in lines[::2])
    assert qcdfr.run(toy, trials=30)["failures"].tolist() == [failures, 30]


def test_decode_reads_standard_input(toy):
    instance = TOY_TRIALS.instance(0)
    command = [sys.executable, "-m", "qcdfr", "decode", toy, "--instances", "-"]
    printed = subprocess.check_output(command, input=json.dumps(instance), text=True)
    assert [json.loads(printed)] == qcdfr.decode(toy, [instance]).to_dict("records")


def test_info_names_the_back_ends_of_this_cpu(cli):
    info = cli("info", "--format", "json").json
    assert info == qcdfr.info()
    flags = set(Path("/proc/cpuinfo").read_text().split())
    needs = {"reference": set(), "portable": set(), "avx2": {"avx2", "bmi2"}}
    needs["avx512"] = {"avx512f", "avx512bw"}
    assert info["backends"] == [name for name, features in needs.items() if features <= flags]
    assert ", ".join(info["backends"]) in cli("info").out
