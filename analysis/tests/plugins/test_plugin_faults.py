"""Whatever a user's decoder does wrong gives one message, and loses nothing."""

import re
import threading
from pathlib import Path

import pytest
import qcdfr
from plugin_studies import EXAMPLES, LARGEST, TOY_CODE, counted_in_order, counts_of, max_delta
from qcdfr import InputError, RunError
from qcdfr._study.study import read_study
from running import needs_mpi, traced_instances

pytestmark = pytest.mark.slow

# Each fault happens only in the trial that has the key whose indices add up to `key_sum`.
FAULTS_IN_C = """
#include <qcdfr.h>
#include <stdio.h>
#include <stdlib.h>
static int deeper(volatile int *up) { volatile int own[99] = {*up}; return deeper(own) + *own; }
static int fault_of(qc_state *s) {
    int sum = 0;
    for (int i = 0; i < 22; i++) sum += qc_key(s)[i];
    return sum == qc_setting(s, "key_sum") ? qc_setting(s, "fault") : -1;
}
void qc_step(qc_state *s) {
    static int calls;
    qc_set *set = qc_get_set(s, 0);
    const int fault = fault_of(s);
    qc_select(s, set, qc_largest_counter(s) - 1, NULL);
    if (fault == 0) *(volatile int *)8 = 1;
    if (fault == 1) deeper(&calls);
    if (fault == 2) abort();
    if (fault == 3) exit(0);
    while (fault == 4) {}
    if (fault == 5) qc_toggle(s, set, 422);
    if (fault == 6) qc_flip(s, NULL);
    if (fault == 7) qc_get_set(s, QC_SETS);
    if (fault == 8) qc_setting(s, "gap");
    if (fault == 9) qc_memory(s, 1), qc_memory(s, 2);
    if (fault == 10) qc_random_below(s, 0);
    if (fault == 11) printf("no line's end");
    if (qc_setting(s, "fault") == 12 && ++calls % 7 == 0) qc_clear(s, set);
    qc_flip(s, set);
}
void qc_decode(qc_state *s, const uint32_t *key, const uint8_t *syndrome, uint8_t *error) {
    if (fault_of(s) == 0) error[422] = 1;
    if (fault_of(s) == 1) error[421] = 2;
}
"""
TRIAL = 37


@pytest.fixture(scope="module")
def key_sum():
    [task] = read_study({"code": TOY_CODE, "decoder": max_delta(1)}).tasks
    sums = [sum(line["key"]) for line in traced_instances(task, range(100))]
    assert sums.count(sums[TRIAL]) == 1
    return sums[TRIAL]


def in_c(fault, key_sum, kind="c"):
    settings = {"fault": fault, "key_sum": key_sum}
    return {"name": "mine", "kind": kind, "source": FAULTS_IN_C, "settings": settings}


def in_python(statement, key_sum):
    source = f"import os, random\n{LARGEST['file'].read_text()}"
    source += f"    if state.key.sum() == {key_sum}:\n        {statement}\n"
    return {"name": "mine", "kind": "python", "source": source, "settings": {"gap": 1}}


def assert_one_message(decoder, text, folder, **resources):
    with pytest.raises(RunError) as caught:
        counts_of(decoder, folder, trials=100, **resources)
    start = rf"decoder 'mine' \(task \w+\), in iteration 1 of trial {TRIAL}, "
    assert re.fullmatch(f"{start}{re.escape(text)}.*", str(caught.value))


@pytest.mark.parametrize(
    ("kind", "fault", "text"),
    [
        ("c", 0, "crashed (Segmentation fault)"),
        ("c", 1, "crashed (Segmentation fault)"),
        ("c", 2, "crashed (Aborted)"),
        ("c", 3, "called exit"),
        ("c", 5, "named position 422, but the positions are 0 to 421"),
        ("c", 6, "passed a set that is not from qc_get_set"),
        ("c", 7, "asked for set 32"),
        ("c", 8, "asked for the setting 'gap'"),
        ("c", 9, "asked for 2 bytes of memory, after 1"),
        ("c", 10, "asked for a random number below 0"),
        ("black-box", 0, "named position 422"),
        ("black-box", 1, "wrote 2 to error[421]"),
    ],
)
def test_a_fault_in_c_names_its_trial(kind, fault, text, key_sum, tmp_path):
    assert_one_message(in_c(fault, key_sum, kind), text, tmp_path, threads=2)


@pytest.mark.parametrize(
    ("statement", "text"),
    [
        ("1 / 0", "raised ZeroDivisionError: division by zero at line 7, `1 / 0`"),
        ("os.abort()", "crashed (Aborted)"),
        ("state.flip([3, -1])", "flipped position -1, but the positions are 0 to 421 at line 7"),
        ("state.flip(1 * (counters > 5))", "flipped position 0 twice at once"),
        ("return counters > 5", "returned a value"),
    ],
)
def test_a_fault_in_python_names_its_trial(statement, text, key_sum, tmp_path):
    assert_one_message(in_python(statement, key_sum), text, tmp_path)


def test_a_decoder_that_hangs_is_ended(key_sum, tmp_path, monkeypatch):
    monkeypatch.setenv("QCDFR_DECODER_TIMEOUT", "0.5")
    for decoder in (in_c(4, key_sum), in_python("while True: os.sched_yield()", key_sum)):
        assert_one_message(decoder, "has not returned after 0.5 s", tmp_path)


@needs_mpi
def test_a_crash_under_mpi_names_its_trial(key_sum, tmp_path):
    assert_one_message(in_c(0, key_sum), "crashed", tmp_path, ranks=2)


def test_a_crash_loses_no_committed_counts(key_sum, tmp_path):
    decoder = in_c(0, key_sum) | {"max_iterations": 12}
    before = counts_of(decoder, tmp_path / "own", trials=TRIAL)
    assert_one_message(decoder, "crashed", tmp_path / "own")
    assert counted_in_order(tmp_path / "own") == before
    assert before == counts_of(max_delta(1), tmp_path / "built-in", trials=TRIAL)


def test_what_a_decoder_prints_goes_to_standard_error(key_sum, tmp_path, capfd):
    counts_of([in_c(11, key_sum), in_python("print('from Python')", key_sum)], tmp_path, trials=40)
    printed = capfd.readouterr()
    assert not printed.out
    assert "no line's end" in printed.err
    assert "from Python" in printed.err


def test_a_decoder_that_is_not_deterministic_is_caught(tmp_path):
    message = "'mine' .* decoded trial \\d+ in two different ways"
    source = "import random\ndef step(state):\n    state.flip(random.randrange(state.code.n))"
    random_flips = {"name": "mine", "kind": "python", "source": source, "max_iterations": 5}
    for decoder, backend in [
        (in_c(12, -1), None),
        (in_c(12, -1), "reference"),
        (random_flips, None),
    ]:
        with pytest.raises(RunError, match=message):
            counts_of(decoder, tmp_path, backend=backend)
    with pytest.raises(RunError, match=message):
        study = {"code": TOY_CODE, "decoder": random_flips}
        qcdfr.estimate(study, budget=1000, out=tmp_path, threads=1, quiet=True)


@pytest.mark.parametrize(
    ("decoder", "text"),
    [
        ({"kind": "python", "source": "import nothing_such"}, "ModuleNotFoundError.* at line 1"),
        (LARGEST | {"settings": {"gaps": 1}}, "'largest' .*does not fit its `settings`.*'gap'"),
        ({"kind": "c", "source": "\nvoid qc_step(x y)"}, "(?s)does not compile.*decoder.c:2"),
        ({"kind": "c", "source": "void qc_step(void *s) {}"}, "does not include qcdfr.h"),
        ({"kind": "c", "source": "const int qc_version = 2;"}, "version 2 of qcdfr.h"),
        ({"kind": "black-box", "file": EXAMPLES / "hybrid.c"}, 'write kind = "c"'),
    ],
)
def test_a_decoder_that_cannot_be_loaded_is_refused(decoder, text, tmp_path):
    with pytest.raises(InputError, match=text):
        counts_of(decoder, tmp_path)


def make_step(value):
    def step(state):
        state.flip(value)

    return step


@pytest.mark.parametrize(
    ("decoder", "text"),
    [
        ({"kind": "python"}, "needs either `file` or `step`"),
        ({"kind": "c", "file": "a.c", "library": "a.so"}, "needs either `file` or `library`"),
        ({"kind": "python", "file": "absent.py"}, "cannot read absent.py"),
        ({"kind": "python", "file": "broken.py"}, "broken.py, line 2"),
        ({"kind": "c", "file": "broken.py"}, "another language"),
        ({"kind": "c", "library": "broken.py"}, "is no shared library"),
        ({"kind": "c", "source": "x", "settings": {"a": "b"}}, "takes numbers"),
        ({"kind": "black-box", "source": "x", "max_iterations": 5}, "one iteration"),
        (LARGEST | {"settings": {"a-b": 1}}, "cannot name a variable"),
        (LARGEST | {"settings": {"a": [[1, {}]]}}, "must be a number"),
        (LARGEST | {"settings": {"a": range(200), "b": range(200)}}, "10,000 tasks"),
        ({"kind": "c", "source": "x" * 10**6, "settings": {"a": range(40)}}, "limit of 32 MiB"),
        ({"step": 7}, "must be a function"),
        ({"step": make_step(threading.Lock())}, "`value` cannot go to another process"),
    ],
)
def test_a_bad_decoder_table_is_refused(decoder, text, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("broken.py").write_text("x = 1\ndef step(:\n")
    with pytest.raises(InputError, match=text):
        read_study({"code": TOY_CODE, "decoder": decoder})
