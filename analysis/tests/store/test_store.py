"""The files: their layout, their two writers, and what happens when one is wrong."""

import json
import random
import subprocess
from dataclasses import replace
from pathlib import Path

import h5py
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from qcdfr._base import grid
from qcdfr._base.errors import InputError
from qcdfr._store.ranges import OUTCOME, Ranges
from qcdfr._store.results import read_results
from running import (
    everything_counted,
    forged,
    report,
    run,
    runner_command,
    trials_computed,
    with_shared_keys,
    write_job,
)

pytestmark = pytest.mark.slow


def only_file(folder):
    [path] = Path(folder).glob("*.h5")
    return path


def truncate(path):
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])


def flip_a_count(path):
    with h5py.File(path) as file:
        chunk = file["outcomes"].id.get_chunk_info(0)
    data = bytearray(path.read_bytes())
    data[chunk.byte_offset + chunk.size // 2] ^= 1
    path.write_bytes(data)


def make_foreign(path):
    with h5py.File(path, "w") as file:
        file["ranges"] = [1, 2, 3]


def set_later_version(path):
    with h5py.File(path, "r+") as file:
        file.attrs["qcdfr_format"] = np.int64(2)


@pytest.mark.parametrize(
    "spoil",
    [
        truncate,
        flip_a_count,
        make_foreign,
        set_later_version,
        pytest.param(lambda path: path.write_bytes(b""), id="empty"),
        pytest.param(lambda path: path.write_text("notes"), id="text"),
    ],
)
def test_every_command_names_a_bad_file_and_changes_nothing(cli, toy, spoil):
    run(cli, toy, "out", "--trials", 2000)
    bad = only_file("out")
    run(cli, toy, "out", "--trials", 3000)
    spoil(bad)
    before = {path: path.read_bytes() for path in Path("out").iterdir()}
    for command in (
        ["run", toy, "--out", "out"],
        ["plan", toy, "--out", "out"],
        ["report", "out"],
        ["verify", "out"],
        ["merge", "out", "--out", "merged"],
    ):
        done = cli(*command)
        assert (done.status, done.out) == (2, ""), command
        assert bad.name in done.err
    assert {path: path.read_bytes() for path in Path("out").iterdir()} == before


@pytest.mark.parametrize("writer", ["runner", "merge"])
def test_no_flipped_bit_changes_a_count_unnoticed(cli, toy, writer):
    run(cli, toy, "runner")
    cli("merge", "runner", "--out", "merge")
    path, expected = only_file(writer), everything_counted(writer)
    job, intact, places = write_job(toy, Path(writer), 5000), path.read_bytes(), random.Random(1)
    refusals = 0
    for attempt in range(100):
        data = bytearray(intact)
        data[places.randrange(len(data))] ^= 1 << places.randrange(8)
        path.write_bytes(data)
        try:
            assert everything_counted(writer) == expected
            refused = False
        except InputError as error:
            assert path.name in str(error)
            refused = True
        refusals += refused
        if attempt % 20 == 0:
            done = subprocess.run(runner_command(job), capture_output=True, text=True)
            assert (done.returncode, path.name in done.stderr) == (2 * refused, refused)
    assert refusals > 25


def test_files_that_disagree_are_both_named(cli, toy):
    run(cli, toy, "out")

    def lose_an_iteration(stored):
        stored.ranges.outcomes["iterations"][0] -= 1

    wrong = forged("out", "other", lose_an_iteration)
    done = cli("report", "out", "other")
    assert done.status == 2
    assert all(text in done.err for text in (wrong.name, only_file("out").name, "disagree"))


def test_counts_made_with_other_tables_are_never_added(cli, toy):
    run(cli, toy, "out")
    forged("out", "other", lambda stored: replace(stored, tables_digest="0" * 32))
    for command in (["report", "out", "other"], ["run", toy, "--out", "other"]):
        done = cli(*command)
        assert done.status == 2
        assert "threshold tables" in done.err


@pytest.mark.parametrize("per_key", [1, 3, 256, 1000])
def test_the_runner_keeps_to_the_grid_that_python_computes(cli, toy, per_key):
    study = with_shared_keys(toy, per_key)
    trials = 200_000 // per_key * per_key
    run(cli, study, "out", "--trials", trials)
    assert read_results(["out"])[0].ranges.end.tolist() == grid.checkpoints(trials, per_key)
    for power in (32, 47, 61):
        edge = grid.cell_end(2**power + 12345, per_key)
        run(cli, study, power, "--first-trial", edge - 2 * per_key, "--trials", 4 * per_key)
        spans = read_results([str(power)])[0].ranges.spans
        assert spans == [(edge - 2 * per_key, edge), (edge, edge + 2 * per_key)]


def test_both_writers_produce_the_same_layout(cli, toy):
    toy.write_text(toy.read_text().replace("r = 211", "r = [211, 223]"))
    run(cli, with_shared_keys(toy, 7), "c")
    cli("merge", "c", "--out", "python")
    with h5py.File(only_file("c")) as c, h5py.File(only_file("python")) as python:
        assert dict(c.attrs) == dict(python.attrs) == {"qcdfr_format": 1}
        assert set(c) == set(python) == {"about", "ranges", "outcomes", "failures", "tables"}
        assert json.loads(c["about"][()].tobytes()) == json.loads(python["about"][()].tobytes())
        for name in c:
            assert c[name].dtype == python[name].dtype
            assert c[name].fletcher32
            assert python[name].fletcher32
            assert name == "about" or np.array_equal(c[name][()], python[name][()])
    run(cli, with_shared_keys(toy, 7), "python")
    assert trials_computed("python") == 2 * 5000


@given(st.lists(st.tuples(st.integers(0, 30), st.integers(1, 8)), min_size=1, max_size=8))
def test_the_chosen_ranges_cover_as_much_as_any_without_overlap(pieces):
    spans = [(first, first + size) for first, size in pieces]
    firsts, ends = np.array(spans).T
    chosen = Ranges(firsts, ends, np.zeros(0, OUTCOME), np.zeros(0, np.int64)).without_overlap()
    subsets = (
        [span for i, span in enumerate(spans) if mask >> i & 1] for mask in range(2 ** len(spans))
    )
    best = max(
        grid.size(each)
        for each in subsets
        if grid.size(each) == sum(end - first for first, end in each)
    )
    assert chosen.trials == grid.size(chosen.spans) == best


def test_a_left_over_temporary_file_is_ignored(cli, toy):
    run(cli, toy, "out")
    before = report(cli, "out")
    Path("out/killed-0.h5.tmp").write_text("half a file")
    run(cli, toy, "out")
    assert report(cli, "out") == before
