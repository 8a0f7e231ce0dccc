"""A user's decoder gives exactly the counts of the built-in decoder that it describes."""

import math
import subprocess

import numpy as np
import pytest
import qcdfr
from plugin_studies import EXAMPLES, LARGEST, TOY_CODE, counted_in_order, counts_of, max_delta
from qcdfr._runs.launch import trace
from qcdfr._runs.resources import Resources
from qcdfr._study.study import read_study
from running import QCDFR, kill_family, needs_mpi, run, started, trials_stored, wait_until

pytestmark = pytest.mark.slow

# Over half of these trials fail.
SMALL_BIKE = {"preset": "bike-l1", "r": 9619}
BGF_IN_C = {"kind": "c", "file": EXAMPLES / "bgf.c", "max_iterations": 5}


def test_a_decoder_in_python_or_c_sweeps_like_the_built_in_one(tmp_path):
    in_python = LARGEST | {"settings": {"gap": [0, 1]}}
    in_c = in_python | {"kind": "c", "file": EXAMPLES / "largest.c"}
    counts = counts_of([in_python, in_c, max_delta([0, 1])], tmp_path, threads=2)
    assert counts[:2] == counts[2:4] == counts[4:]
    assert counts[0] != counts[1]
    assert counts[1][1]


def test_a_killed_run_is_finished_in_shards_with_the_same_counts(cli, tmp_path):
    study = tmp_path / "mine.toml"
    study.write_text(
        f"code = {{ r = 211, d = 11, t = 10 }}\n[[decoder]]\nkind = 'python'\nmax_iterations = 12\n"
        f"file = '{LARGEST['file']}'\nsettings = {{ gap = 1 }}"
    )
    with started([*QCDFR, "run", study, "--trials", "1e9", "--threads", 1], tmp_path) as process:
        wait_until(lambda: trials_stored("results/mine") > 0)
        kill_family(process)
    trials = trials_stored("results/mine") + 500
    for shard in ("0/2", "1/2"):
        run(cli, study, "results/mine", "--trials", trials, "--shard", shard, "--threads", 1)
    assert counted_in_order("results/mine") == counts_of(max_delta(1), "built-in", trials=trials)


def test_bgf_in_c_and_in_python_is_the_preset(tmp_path):
    in_python = BGF_IN_C | {"kind": "python", "file": EXAMPLES / "bgf.py"}
    decoders = ["bgf-l1", BGF_IN_C, in_python]
    built_in, *own = counts_of(decoders, tmp_path, code=SMALL_BIKE, trials=100)
    assert own == [built_in] * 2
    assert 0 < len(built_in[1]) < 100


@pytest.mark.parametrize("noise", [0, 3])
def test_the_hybrid_in_c_is_the_built_in_one(noise, tmp_path):
    flips = [0, 3, 10]
    own = {"kind": "c", "file": EXAMPLES / "hybrid.c", "settings": {"single_flips": flips}}
    built_in = {"kind": "bf-max-hybrid", "single_flips": flips}
    decoders = [each | {"max_iterations": 3} for each in (own, built_in)]
    counts = counts_of(decoders, tmp_path, trials=1000, instances={"syndrome_noise": noise})
    assert counts[:3] == counts[3:]
    assert 0 < len(counts[1][1]) < 1000


def test_a_ready_library_as_a_black_box_fails_on_the_same_trials(tmp_path):
    library = tmp_path / "box.so"
    flags = ["-O1", "-shared", "-fPIC", "-Wall", "-Werror", f"-I{qcdfr.info()['include']}"]
    subprocess.run(["cc", *flags, EXAMPLES / "black_box.c", "-o", library], check=True)
    box = {"kind": "black-box", "library": library, "settings": {"gap": 1, "rounds": 12}}
    own, built_in = counts_of([box, max_delta(1)], tmp_path / "out")
    assert own[1] == built_in[1] != []
    library.unlink()
    explained = qcdfr.failures(tmp_path / "out", task="box", run_code=True)
    assert explained.trial.tolist() == own[1]


@needs_mpi
def test_both_kinds_run_under_mpi(tmp_path):
    hybrid = {"kind": "c", "file": EXAMPLES / "hybrid.c", "settings": {"single_flips": 3}}
    decoders = [hybrid, LARGEST | {"settings": {"gap": 1}}]
    built_in = [{"kind": "bf-max-hybrid", "single_flips": 3, "max_iterations": 100}, max_delta(1)]
    assert counts_of(decoders, tmp_path / "a", ranks=2) == counts_of(built_in, tmp_path / "b")


# A decoder without sense that uses every function of qcdfr.h, and below it the same with NumPy.
EVERY_FUNCTION = """
#include <qcdfr.h>
void qc_step(qc_state *s) {
    const qc_code *code = qc_get_code(s);
    qc_set *a = qc_get_set(s, 0), *b = qc_get_set(s, 1), *c = qc_get_set(s, 2);
    qc_set *seen = qc_get_set(s, QC_SETS - 1);
    int *total = qc_memory(s, sizeof *total), count = 0;
    const int top = qc_largest_counter(s), drawn = (int)qc_random_below(s, code->d + 5) - 2;
    qc_select(s, a, top + (int)qc_random_below(s, 3) - 1, NULL);
    qc_add(s, seen, a);
    qc_flip(s, a);
    qc_select_levels(s, (qc_set *[]){a, b, c}, (int[]){top, drawn, top - 1}, 3);
    qc_select(s, b, top - 2, b);
    qc_subtract(s, b, c);
    qc_subtract(s, b, seen);
    const uint32_t *members = qc_members(s, b, &count);
    *total += count + (count ? members[count / 2] : 0) + qc_counters(s)[code->n - 1];
    *total += qc_key(s)[code->d + 1] + qc_syndrome(s)[code->r - 1] + qc_syndrome_weight(s);
    *total += qc_initial_syndrome_weight(s) + code->t + code->n0 + code->noise;
    qc_select_estimate(s, c);
    qc_select(s, b, drawn, c);
    qc_add(s, b, a);
    qc_add(s, b, b);
    qc_toggle(s, b, *total % code->n);
    qc_flip(s, b);
    if (qc_iteration(s) == qc_setting(s, "last")) qc_give_up(s);
}
"""


def every_function(state, last):
    code, memory, counters = state.code, state.memory, state.counters()
    top, drawn = counters.max(), state.random_below(code.d + 5) - 2
    chosen = counters >= top + state.random_below(3, 1)[0] - 1
    memory["seen"] = memory.get("seen", False) | chosen
    state.flip(chosen)
    counters = state.counters()
    members = np.flatnonzero((counters >= drawn) & (counters == top - 2) & ~memory["seen"])
    total = len(members) + (members[len(members) // 2] if len(members) else 0) + int(counters[-1])
    total += state.key[1, 1] + state.syndrome[-1] + state.syndrome_weight
    total += state.initial_syndrome_weight + code.t + code.n0 + code.noise
    memory["total"] = memory.get("total", 0) + total
    state.flip(np.flatnonzero(state.estimate & (counters >= drawn) | (counters >= top)))
    state.flip(memory["total"] % code.n)
    if state.iteration == last:
        state.give_up()


def test_every_function_does_the_same_on_every_back_end_and_in_python():
    codes = [TOY_CODE, {"n0": 3, "r": 64, "d": 6, "t": 5}, {"r": 4801, "d": 261, "t": 9}]
    both = [{"kind": "c", "source": EVERY_FUNCTION}, {"step": every_function}]
    decoders = [each | {"settings": {"last": 4}} for each in both]
    tasks = read_study(
        {"code": codes, "instances": {"syndrome_noise": 1}, "decoder": decoders}
    ).tasks

    def traced(chosen, backend):
        items = [{"task": task, "trial": trial} for task in range(3) for trial in range(12)]
        return list(trace(chosen, items, Resources(threads=1, backend=backend), steps=True))

    expected = traced(tasks[3:], None)
    assert {line["iterations"] for line in expected} == {4}
    for backend in qcdfr.info()["backends"]:
        assert traced(tasks[:3], backend) == expected, backend


def test_each_thread_has_its_own_global_variables(tmp_path):
    source = (EXAMPLES / "black_box.c").read_text()
    source = source.replace("malloc(code->n * sizeof *counters)", "shared")
    source = "static int shared[422];\n" + source.replace("free(counters);", "")
    box = {"kind": "black-box", "source": source, "settings": {"gap": 1, "rounds": 12}}
    own, built_in = counts_of([box, max_delta(1)], tmp_path, trials=600, threads=3)
    assert own[1] == built_in[1]


def test_a_function_takes_along_what_it_uses(tmp_path):
    gaps = {"usual": np.array([1, math.inf])}

    def threshold(counters: np.ndarray, row="usual", *, table=gaps):
        return np.subtract(counters.max(), math.floor(table[row][0]))

    def mine(state):
        state.flip([j for j, c in enumerate(state.counters() >= threshold(state.counters())) if c])

    own, built_in = counts_of([{"step": mine, "max_iterations": 12}, max_delta(1)], tmp_path)
    assert own == built_in
    first = read_study({"code": TOY_CODE, "decoder": mine})
    assert list(first.labels.values()) == ["mine"]
    gaps["usual"][0] = 2
    assert read_study({"code": TOY_CODE, "decoder": mine}).tasks[0].id != first.tasks[0].id
