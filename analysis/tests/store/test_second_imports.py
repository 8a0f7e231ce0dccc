"""One file may be imported more than once, and in the formats of other samplers."""

from pathlib import Path

import pytest
import qcdfr
from scipy.special import rel_entr

SIDE_BY_SIDE = "r,trials,old,new\n587,20000,410,160\n659,20000,0,0\n"
SINTER = """\
     shots,    errors,  discards, seconds,decoder,strong_id,json_metadata,custom_counts
      1000,        12,         0,   0.500,bf,aa11,"{""d"":15,""r"":587,""t"":24}",
      5100,        67,       100,    2.60,bf,aa11,"{""d"":15,""r"":587,""t"":24}",
      8000,         9,         0,    3.00,bf,bb22,"{""d"":15,""r"":659,""t"":24}",
"""


def imported(cli, text, *flags):
    Path("counts.csv").write_text(text)
    finished = cli("import", "counts.csv", *flags)
    assert finished.status == 0, finished.err
    rows = qcdfr.load("results/imported")
    return sorted(zip(rows.decoder, rows.r, rows.failures, rows.trials, strict=True))


def test_other_columns_of_one_file_are_added(cli):
    old = ["--set", "decoder=old", "--columns", "r,trials,failures,_"]
    imported(cli, SIDE_BY_SIDE, *old)
    both = imported(cli, SIDE_BY_SIDE, "--set", "decoder=new", "--columns", "r,trials,_,failures")
    assert [row[:3] for row in both] == [
        ("new", 587, 160),
        ("new", 659, 0),
        ("old", 587, 410),
        ("old", 659, 0),
    ]
    corrected = imported(cli, SIDE_BY_SIDE.replace("410", "411"), *old)
    assert [row[2] for row in corrected] == [160, 0, 411, 0]


def test_a_wrong_choice_of_columns_is_corrected_and_not_added_to(cli):
    imported(cli, SIDE_BY_SIDE, "--columns", "r,trials,failures,_")
    assert [row[2] for row in imported(cli, SIDE_BY_SIDE, "--columns", "r,trials,_,failures")] == [
        160,
        0,
    ]


def test_one_name_can_serve_for_the_files_of_several_decoders(cli):
    imported(cli, "r,trials,failures\n587,100,3\n", "--set", "decoder=a")
    rows = imported(cli, "r,trials,failures\n587,100,5\n", "--set", "decoder=b")
    assert rows == [("a", 587, 3, 100), ("b", 587, 5, 100)]


def test_sinters_rows_add_up_once(cli):
    right = [("bf", 587, 79, 6000), ("bf", 659, 9, 8000)]
    assert imported(cli, SINTER) == imported(cli, SINTER) == right
    grown = SINTER + SINTER.splitlines()[-1].replace("3.00", "3.10") + "\n"
    assert imported(cli, grown) == [right[0], ("bf", 659, 18, 16000)]


def test_rows_that_may_be_running_totals_are_not_added_up_unasked(cli):
    rows = ["587,1000,3", "587,2000,5", "587,3000,9"]
    Path("counts.csv").write_text("\n".join(["r,trials,failures", *rows]))
    assert "may be running totals" in cli("import", "counts.csv").err
    one_run = "\n".join(["seed,r,trials,failures", *(f"1,{row}" for row in rows)])
    assert imported(cli, one_run) == [("counts", 587, 9, 3000)]


def test_totals_over_shared_keys_get_hoeffdings_bound(cli):
    imported(cli, "r,errors_per_key,trials,failures\n587,2000,100000,150\n")
    [upper] = qcdfr.load("results/imported").upper
    assert upper == pytest.approx(0.065, abs=0.001)
    divergence = rel_entr(0.0015, upper) + rel_entr(0.9985, 1 - upper)
    assert 50 * divergence == pytest.approx(2.9957, rel=1e-4)
