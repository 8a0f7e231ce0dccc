import json
from pathlib import Path

import pytest
import qcdfr

HEADER = "-DINDEX=2 -DBLOCK_LENGTH={} -DBLOCK_WEIGHT=11 -DERROR_WEIGHT=8 -DWEAK=0 -DALGO=CLASSIC\n"


@pytest.fixture
def imported(cli):
    def run(text, *flags, encoding="utf-8"):
        Path("counts.txt").write_bytes(text.encode(encoding))
        return cli("import", "counts.txt", "--out", "out", "--format", "json", *flags)

    return run


def fields(rows, *names):
    return [tuple(row[name] for name in names) for row in rows]


def test_qcmdpc_decoder_counts_only_the_last_line_of_each_run(cli, imported):
    text = HEADER.format(211) + "10 3:10\n1000 3:900 4:95 >20:5\n" + HEADER.format(251) + "50 2:50"
    rows = imported(text).json
    assert fields(rows, "r", "cap", "trials", "failures") == [(211, 20, 1000, 5), (251, 20, 50, 0)]
    capped = cli("report", "out", "--cap", 3, "--format", "json").json
    assert fields(capped, "failures", "imported") == [(100, True), (0, True)]
    assert qcdfr.search_cap("out", target=0.07).smallest_cap.tolist() == [4, 2]


def test_rust_bike_decoder_counts_only_the_last_object_of_each_seed(imported):
    run = {"r": 587, "d": 15, "t": 18, "iterations": 7, "key_filter": {"NonWeak": 3}}
    counts = [("a", 1, 100), ("a", 3, 200), ("b", 2, 50)]
    objects = [run | {"seed": s, "num_failures": k, "num_trials": n} for s, k, n in counts]
    for text in ["\n".join(json.dumps(each, indent=1) for each in objects), json.dumps(objects)]:
        assert fields(imported(text).json, "cap", "failures", "trials") == [(7, 3, 200), (7, 2, 50)]
    assert len(qcdfr.load("out")) == 2


@pytest.mark.parametrize(
    "text",
    [
        "r,failures,trials\n9801,1234,1e8\n",
        "r,failures,trials\n9.801,1.234,100.000.000\n",
        "BGF; level 1\r\n\r\nR;FAILURES;Number of trials (N)\r\n9801;1.234;1,00E+08\r\n;;\r\n",
        'sep=,\nr_bits,n_failures,n_tests,dfr\n9801,"1,234","100,000,000",1.2e-5\nTotal,1234,1e8,\n',
        "Trials\tBlock size\tFails\n100\u202f000\u202f000\t9801.0\t1 234\nmeasured in May\n",
        "| r | k | N |\n|---|--:|--:|\n| 9801 | 1234 | 10\u2078 |\n",
    ],
)
@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_csv_as_people_save_it(imported, text, encoding):
    rows = imported(text, encoding=encoding).json
    assert fields(rows, "r", "failures", "trials") == [(9801, 1234, 10**8)]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("r,dfr\n1,2\n", "no header row"),
        ("r;failures;trials\n211;1;100.000\n", "line 2: trials: '100.000' could be"),
        ("r,failures,trials\n211,1,100,000\n", "line 2: has 4 cells"),
        ("r,failures,trials\n211,,100\n", "failures is empty"),
        ("r,failures,trials\n211,0.5,100\n", "not a whole number"),
        ("r,failures,trials\n211,101,100\n", "101 failures in 100"),
        ("r,n,failures\n211,422,1\n", "the code's length"),
        ("r,failures,trials\n", "holds no counts"),
        (HEADER.format(211) + "1000 3:900 4:9", "cut short"),
        ('{"r": 587, "num_tri', "not valid JSON"),
        ('{"r": 587}', "'num_trials' is missing"),
    ],
)
def test_refusals_name_the_cause_and_write_nothing(imported, text, cause):
    done = imported(text)
    assert done.status == 2
    assert cause in done.err
    assert not Path("out").exists()


def test_other_columns_are_settings_and_set_adds_what_is_missing(imported):
    text = "r;Delta;host;failures;trials\n211;0,5;12;1;100\n"
    [row] = imported(text, "--ignore=Host", "--set=d=11", "--set=decoder=mine").json
    assert (row["delta"], row["d"], row["t"], row["decoder"]) == (0.5, 11, None, "mine")
    assert "host" not in row
    assert "the file says r = 211" in imported(text, "--set", "r=5").err


def test_importing_a_file_again_replaces_its_counts(imported):
    imported("r,failures,trials\n211,1,100\n251,1,100\n")
    imported("r,failures,trials\n211,2,300\n")
    assert qcdfr.load("out").trials.tolist() == [300]


def test_imported_counts_stand_beside_ours_and_are_marked(cli, toy, imported):
    imported("r,failures,trials\n211,1,100\n")
    cli("run", toy, "--out", "out")
    assert qcdfr.load("out").imported.tolist() == [False, True]
    for command in (["report"], ["report", "--format=latex"], ["compare"]):
        assert "counts (imported)" in cli(*command, "out").out
    assert qcdfr.compare("out").method[0] == "fisher"


@pytest.mark.parametrize("extra", ["[stop]\nfailures = 50", "[instances]\ntrials_per_key = 50"])
def test_our_own_csv_comes_back_no_surer_than_it_left(cli, toy, imported, extra):
    toy.write_text(toy.read_text() + extra)
    cli("run", toy, "--out", "own")
    [own] = cli("report", "own", "--format", "json").json
    [back] = imported(cli("report", "own", "--format", "csv").out).json
    names = "decoder", "r", "cap", "failures", "trials"
    assert fields([back], *names) == fields([own], *names)
    assert back["ci_low"] <= own["ci_low"] < own["ci_high"] <= back["ci_high"]


def test_what_a_report_works_out_comes_back_as_no_setting(cli, toy, imported):
    errors = 'errors = { family = "near-codeword", overlap = [6, 7] }'
    toy.write_text(f"{toy.read_text()}[instances]\ntrials_per_key = 2\n{errors}")
    cli("run", toy, "--out", "own", "--trials", 100)
    own = cli("report", "own", "--format", "json").json[0]
    back = imported(cli("report", "own", "--format", "csv").out).json[0]
    assert {"floor", "share_low", "key_count"} <= own.keys()
    own, back = (
        names[names.index("kind") : names.index("seed") + 1] for names in map(list, (own, back))
    )
    assert set(back) == set(own) - {"max_iterations"}


def test_a_column_of_cycles_is_skipped(cli, imported):
    [row] = imported("failures,trials,cycles\n1,100,123456\n").json
    assert "cycles" not in row
    assert cli("report", "out").status == 0


def test_a_damaged_file_is_named(cli, imported):
    imported("failures,trials\n1,100\n")
    [file] = Path("out").iterdir()
    file.write_text("{")
    assert f"{file} is damaged" in cli("report", "out").err


def test_merge_carries_imported_counts_along(cli, toy, imported):
    imported("r,failures,trials\n211,1,100\n")
    assert cli("merge", "out", "--out", "alone").status == 0
    assert qcdfr.load("alone").equals(qcdfr.load("out"))
    cli("run", toy, "--out", "own")
    assert cli("merge", "own", "out", "--out", "both").status == 0
    assert qcdfr.load("both").equals(qcdfr.load("own", "out"))


def test_verify_leaves_imported_counts_out(cli, toy, imported):
    imported("r,failures,trials\n211,1,100\n")
    assert "all imported" in cli("verify", "out").err
    cli("run", toy, "--out", "own", "--trials", 10)
    assert cli("verify", "own", "out").status == 0
