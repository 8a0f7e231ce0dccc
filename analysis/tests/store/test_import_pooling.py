"""Each imported run is counted once, in whichever files and folders it turns up."""

import itertools
import shutil
from pathlib import Path

import qcdfr
from importing import fields, qcmdpc_header
from qcdfr._store.imported.record import Imported, write_imported

RELEASED = Path(__file__).parents[1] / "released"
HEADINGS = "decoder,r,failures,trials\n"


def counts(*folders):
    table = qcdfr.load(*folders)
    return list(zip(table.r, table.failures, table.trials, strict=True))


def test_the_rows_of_one_point_add_up_in_any_order(imported):
    for rows in itertools.permutations(["500,1,1000,1e5\n", "520,1,10,1e5\n", "520,2,190,1e5\n"]):
        imported("r,seed,failures,trials\n" + "".join(rows))
        assert counts("out") == [(500, 1000, 10**5), (520, 200, 2 * 10**5)]
    assert round(qcdfr.extrapolate("out", to=600).log2_dfr[0], 2) == -23.25


def test_equal_rows_of_one_file_are_separate_jobs(imported):
    assert fields(imported(HEADINGS + "A,211,0,100\n" * 3).json, "trials") == [(300,)]


def test_rows_of_one_seed_are_one_run(imported):
    done = imported("seed,failures,trials\n7,3,200\n7,1,100\n")
    assert fields(done.json, "failures", "trials") == [(3, 200)]
    assert "1 in 100 for counts is taken for a copy or a part" in done.err


def test_a_copied_table_counts_once_unless_it_has_its_own_seed(imported):
    text = HEADINGS + "A,211,0,100\n"
    [first] = imported(text).json
    moved = imported(text + "A,211,1,50\n", name="moved/other.csv")
    assert fields(moved.json, "task", "trials") == [(first["task"], 150)]
    assert "is not added" in moved.err
    imported(text, out="elsewhere")
    assert counts("out", "elsewhere") == [(211, 1, 150)]
    assert fields(imported(text, "--set=seed=2", name="job2.csv").json, "trials") == [(250,)]


def test_a_log_that_has_grown_counts_once_and_a_new_run_is_added(imported):
    start = qcmdpc_header() + "100 3:100\n"
    imported(start)
    imported(start + "200 3:199 >9:1\n", name="moved/log")
    assert counts("out") == [(211, 1, 200)]
    imported(start + "200 3:199 >9:1\n300 3:298 >9:2\n")
    imported(qcmdpc_header() + "50 3:46 >9:4\n")
    assert counts("out") == [(211, 6, 350)]


def test_importing_a_changed_table_sets_its_old_rows_aside(imported):
    imported(HEADINGS + "A,211,1,100\nA,251,1,100\n")
    done = imported(HEADINGS + "A,211,1,100\nA,257,2,300\n")
    assert counts("out") == [(211, 1, 100), (257, 2, 300)]
    assert counts("out/replaced") == [(251, 1, 100)]
    assert "1 in 100 for A at r = 251" in done.err


def test_merge_keeps_all_counts_that_came_from_one_path(cli, imported):
    imported(HEADINGS + "A,211,1,100\n", out="a")
    imported(HEADINGS + "A,211,2,100\nA,251,3,100\n", out="b")
    both = [(211, 3, 200), (251, 3, 100)]
    assert counts("a", "b") == both
    for _ in range(2):
        assert cli("merge", "b", "--out", "a").status == 0
        assert counts("a") == both


def test_counts_of_the_first_format_count_once_when_imported_again(cli):
    shutil.copytree(RELEASED / "stored/imported", "out")
    before = counts("out")
    for file in Path("out").glob("*.json"):
        shutil.copy(file, file.with_stem(f"{file.stem}-moved"))
    assert counts("out") == before
    qcdfr.import_counts(
        *(RELEASED / "inputs" / name for name in ["counts.csv", "qcmdpc.txt", "rust.json"]),
        out="out",
    )
    assert counts("out") == before


def test_a_line_adds_counts_of_the_first_format_only_within_one_file(cli):
    files = {"a": [(500, 1000), (520, 10), (520, 190)], "b": [(520, 50)]}
    for name, rows in files.items():
        records = [
            Imported(10**5, k, "old", r=r, id=f"{name}{k}", source_sha256=name) for r, k in rows
        ]
        write_imported(Path(f"imported-{name}.json"), records)
    done = cli("extrapolate", ".", "--to", 600)
    assert "520:200/200000" in done.out
    assert "import them again" in done.err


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
