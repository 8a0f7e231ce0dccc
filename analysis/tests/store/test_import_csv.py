from pathlib import Path

import pytest
import qcdfr
from importing import fields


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
        ("\n", "holds no counts"),
        ('r,failures,trials\n"587,659",1,100\n', "could be two values"),
        ("r;failures;trials\n587,659;1;100\n", "could be two values"),
        ("r,failures,trials (M)\n211,1,100\n", "the unit 'm' is unclear"),
        ("r,failures,trials (log2)\n211,1,20\n", "the unit 'log2' is unclear"),
        ("r (bytes),failures,trials\n211,1,20\n", "the unit 'bytes' is unclear"),
        ("failures (per million),trials\n3,1e8\n", "is unclear"),
        ("failures,trials (millions)\n1,1.500\n", "could be a decimal"),
        ("failures (%),trials\n2,5001\n", "too few digits"),
        ("failures,trials,keys\n1,100,200\n", "the trials of all keys"),
        ("x, 211, 1000, 3\n", "--columns"),
        ("rule,r,k,N\na,211,1,9\n,251,1,9\nb,211,2,9\n,251,2,9\n", "lines 3 and 5 leave rule"),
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


@pytest.mark.parametrize(
    ("headings", "cells", "counts"),
    [
        ("failures,trials (millions)", "3,100", (3, 10**8)),
        ("failures;Trials in millions", "3;1,5", (3, 1_500_000)),
        ("failures (thousands),trials [x10^6]", "0.5,2", (500, 2 * 10**6)),
        ("failures,trials_1e6", "3,2", (3, 2 * 10**6)),
        ("failures (%),trials", "2,5000", (100, 5000)),
        ("% failures,trials", "33.33%,300", (100, 300)),
        ("failures (%),failures,trials,DFR (%)", "2,101,5000,2", (101, 5000)),
        ("failures (k),trials (N)", "2,5000", (2, 5000)),
    ],
)
def test_units_in_headings_are_applied(imported, headings, cells, counts):
    assert fields(imported(f"{headings}\n{cells}\n").json, "failures", "trials") == [counts]


@pytest.mark.parametrize("column", ["kind", "source", "study", "upper_threshold", "filter"])
def test_a_column_that_tells_series_apart_is_kept(imported, column):
    rows = "none,500,1000,1e5\nnone,520,100,1e5\nslow,540,5000,1e7\nslow,560,2500,1e7\n"
    imported(f"{column},r,failures,trials\n{rows}")
    lines = qcdfr.extrapolate("out", to=600)
    assert lines.log2_dfr.tolist() == pytest.approx([-23.25, -13.97], abs=0.01)
    assert " none " in qcdfr.report("out")


@pytest.mark.parametrize(
    "column",
    ["upper95", "avg_iters", "CI low", "lower_95", "log2(DFR)", "iterations (mean)", "classic"],
)
def test_a_result_column_is_skipped_with_a_warning(imported, column):
    done = imported(f"r,failures,trials,{column}\n211,9,100,0.25\n211,1,100,0.5\n")
    assert fields(done.json, "failures", "cap") == [(10, None)]
    assert repr(column) in done.err


def test_a_series_split_by_an_unknown_column_names_the_remedy(cli, imported):
    text = "r,failures,trials,effort\n211,9,100,3\n251,1,100,4\n"
    imported(text)
    assert "if effort is no setting" in cli("extrapolate", "out", "--to", 300).err
    imported(text, "--ignore", "effort")
    assert cli("extrapolate", "out", "--to", 300).status == 0


@pytest.mark.parametrize("column", ["upper", "classic", "interval", "method", "verdict"])
def test_a_setting_never_has_the_name_of_a_result(cli, imported, column):
    rows = imported(f"{column},failures,trials\n1,9,100\n2,1,100\n").json
    assert fields(rows, f"setting.{column}") == [(1,), (2,)]
    assert f"setting.{column}" in cli("report", "out").out


@pytest.mark.parametrize(
    ("column", "value"), [("errors_per_key", 1000), ("Samples/key", 1000), ("n_keys", 200)]
)
def test_shared_keys_widen_the_bound(imported, column, value):
    [row] = imported(f"{column},trials,failures\n{value},200000,40\n").json
    # One key in 100 could always fail, and still be missing among 200. One in 50 could hardly.
    assert 1 - 0.05 ** (1 / 200) < row["upper"] < 1 / 50
    assert row["upper_method"] == "over-keys"
    [given] = imported("trials,failures\n200000,40\n", f"--set={column}={value}").json
    assert given["upper"] == row["upper"]


@pytest.mark.parametrize("total", ["Total,", "all,", ",", "BGF,Sum", "BGF total,211", "Mean,"])
def test_a_total_row_is_skipped_with_a_warning(imported, total):
    done = imported(f"decoder,r,k,N\nBGF,211,1,100\nBGF,211,2,200\n{total},3,300\n")
    assert fields(done.json, "failures", "trials") == [(3, 300)]
    assert "skipped as totals: line 4" in done.err


def test_odd_labels_stay_apart(imported):
    labels = ["Sum", "Total", "None", "NA", "", "BGF"]
    rows = "".join(f"{label},211,{10 + at},1000\n" for at, label in enumerate(labels))
    done = imported(f"decoder,r,failures,trials\n{rows}")
    assert [row["decoder"] for row in done.json] == [each or "counts, line 6" for each in labels]
    assert "line 6 is labelled" in done.err


def test_a_blank_label_is_a_merged_cell(imported):
    done = imported("decoder,r,k,N\nA,211,9,100\n,251,2,100\nB,211,5,100\n,251,1,100\n")
    assert fields(done.json, "decoder", "failures") == [("A", 9), ("A", 2), ("B", 5), ("B", 1)]
    assert "line 5 is labelled 'B'" in done.err


def test_tables_under_different_titles_stay_apart(imported):
    text = "BGF\nr,k,N\n211,9,100\n\nPickyFix\nr,k,N\n211,1,100\n"
    assert fields(imported(text).json, "section", "failures") == [("BGF", 9), ("PickyFix", 1)]
    assert fields(imported(text, "--ignore=section").json, "failures") == [(10,)]


@pytest.mark.parametrize(
    "text", ["x, 211, 1000, 3, 0.003\n", "x  211 1000 3 0.003\n", "a;b;c;d;e\nx;211;1000;3;0,003"]
)
def test_columns_can_be_named(imported, text):
    rows = imported(text, "--columns", "decoder,r,trials,failures,_").json
    assert fields(rows, "decoder", "r", "trials", "failures") == [("x", 211, 1000, 3)]


@pytest.mark.parametrize(
    ("text", "flags", "warning"),
    [
        ("decoder,k,N\nBGF,1,9\nbgf.,2,9\n", [], "'BGF' and 'bgf.' look alike"),
        ("slope,k,N\n0.5,1,9\n#DIV/0!,2,9\n", [], "but also '#DIV/0!'"),
        ("slope,r,k,N\n0.5,211,1,9\n,251,2,9\n", [], "slope is blank"),
        ("decoder,k,N\nA,1,9\nB,2,9\n", ["--set=decoder=C"], "they are now added up"),
        ("k,N (approx)\n1,9\n", [], "is read as plain numbers"),
        ("k,N,upper_method\n1,9,x\n,,subset\n0,0,x\n", [], "no trials: line"),
    ],
)
def test_what_may_be_a_mistake_gets_a_warning(imported, text, flags, warning):
    done = imported(text, *flags)
    assert done.status == 0
    assert warning in done.err
