"""The output of other simulators, written here in their formats."""

import json
from pathlib import Path

import pytest
import qcdfr
from importing import fields, qcmdpc_header

HEADER = qcmdpc_header()
CODE = {"r": 587, "d": 15, "t": 18, "iterations": 7}


def rust_report(failures, trials, overlaps=(), seed="a", thread=0):
    listed = [
        {"e_supp": [at], "thread": thread}
        | {"e_source": "Random" if n is None else {"NearCodeword": {"class": "N", "l": n}}}
        for at, n in enumerate(overlaps)
    ]
    counts = {"num_failures": failures, "num_trials": trials, "decoding_failures": listed}
    return json.dumps(CODE | counts | {"seed": seed, "thread_count": None}) + "\n"


def test_qcmdpc_decoder_counts_only_the_last_line_of_each_run(cli, imported):
    text = HEADER + "10 3:10\n1000 3:900 4:95 >20:5\n" + qcmdpc_header(251) + "50 2:50"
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
        assert fields(imported(text).json, "cap", "failures", "trials") == [(7, 5, 250)]
    assert qcdfr.load("out").trials.tolist() == [250]


@pytest.mark.parametrize(
    ("end", "counts"),
    [
        ("400 3:376 >9:25\n", (25, 401)),
        ("400 3:375 >9:25", (25, 400)),
        ("400 3:375 >9:2", (10, 200)),
        ("400 3:375 >9:2\n", (10, 200)),
        ("400 3:375 >", (10, 200)),
        ("4", (10, 200)),
        (f"400 3:37{HEADER}100 3:99 >9:1\n", (11, 300)),
        (f"{HEADER}100 3:100\n", (10, 300)),
        (f"{HEADER}100 3:101 >9:-1\n", (10, 301)),
        (f"{HEADER}200 3:190 >9:10\n", (20, 400)),
        (HEADER, (10, 200)),
    ],
)
def test_killed_and_appended_runs(imported, end, counts):
    done = imported(f"{HEADER}200 3:190 >9:10\n{end}")
    assert fields(done.json, "failures", "trials") == [counts]
    assert done.json[0]["histogram"] == {"3": counts[1] - counts[0]}
    assert counts != (10, 200) or "warning" in done.err


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (HEADER + "1000 3:900 4:9", "cut short"),
        (HEADER + qcmdpc_header(251) + "10 3:10\n20 3:20\n", "one file for each job"),
        (HEADER + "10 3:10\n" + HEADER + "20 3:20\n30 3:5 4:25\n", "one file for each job"),
        ('{"r": 587, "num_tri', "not valid JSON"),
        ('{"r": 587}', "'num_trials' is missing"),
        (json.dumps(CODE | {"dfr": 0.5}), "is not [miscorrections, failures, trials]"),
        (json.dumps(CODE | {"dfrs": [[0, 1, 2]]}), "for each overlap"),
    ],
)
def test_refusals_name_the_cause_and_write_nothing(imported, text, cause):
    done = imported(text)
    assert (done.status, Path("out").exists()) == (2, False)
    assert cause in done.err


def test_the_table_shows_the_families_of_a_log(cli, imported):
    headers = [
        HEADER,
        qcmdpc_header(251, WEAK=1, WEAK_P=6),
        qcmdpc_header(257, ERROR_FLOOR=2, ERROR_FLOOR_P=5),
    ]
    imported("".join(header + "10 3:9 >9:1\n" for header in headers))
    names, _, *rows = map(
        str.split, cli("report", "out", "--format=markdown").out.replace("|", "").splitlines()[:5]
    )
    assert names[4:9] == ["keys.family", "keys.f", "errors.family", "errors.set", "errors.overlap"]
    assert [row[6:11] for row in rows] == [
        ["-", "-", "-", "-", "-"],
        ["weak-1", "6", "-", "-", "-"],
        ["-", "-", "near-codeword", "2N", "5"],
    ]
    assert all(family in cli("report", "out").out for family in ["weak-1", "near-codeword"])


def test_a_define_cannot_overwrite_a_result(imported):
    [row] = imported(qcmdpc_header(UPPER=0, SEED=4) + "1000 3:970 >5:30\n").json
    assert row["upper"] == pytest.approx(4.047e-2, rel=1e-3)
    assert (row["setting.upper"], row["setting.seed"]) == (0, 4)


def test_runs_that_share_a_seed_differ_in_their_errors(imported):
    saves = [(1, 6000, [None]), (0, 5), (9, 100, [7]), (17, 200, [7, 7]), (22, 50, [8])]
    rows = imported("".join(rust_report(*save) for save in [*saves, (5, 40, [9, 3])])).json
    found = [(row["failures"], row["trials"], row.get("errors.overlap")) for row in rows]
    assert found == [(1, 6000, None), (17, 200, 7), (22, 50, 8), (5, 40, "mixed")]


def test_messages_between_the_saves_are_skipped(imported):
    first, last = (rust_report(k, 100 * k, [None]).replace(" ", "") for k in (1, 2))
    text = f"Starting:\n    r = 587\nKey: {{h0: [1]}}\n{first}Found 2\n{last}slurmstepd: error\n"
    assert fields(imported(text).json, "failures", "trials") == [(2, 200)]


def test_runs_with_another_seed_index_add_up(imported):
    text = rust_report(1, 100, [None], thread=1) + rust_report(2, 100, [None], thread=2)
    assert fields(imported(text).json, "failures", "trials") == [(3, 200)]


def test_a_run_without_failures_among_near_codewords_is_not_taken_as_uniform(imported):
    text = rust_report(1, 100, [None]) + rust_report(0, 100, seed="b") + rust_report(9, 99, [7])
    done = imported(text)
    assert [row.get("errors.family") for row in done.json] == [None, "unknown", "near-codeword"]
    assert "--set errors.family" in done.err


def test_the_counts_of_the_error_floor_data(imported):
    report = CODE | {"weak_key_threshold": 3, "keys": 400}
    by_overlap = [{"48": [0, 1, 300], "46": [0, 2, 100]}, {"46": [7, 28, 400]}]
    texts = [{"dfr": [0, 39, 3000], "weak_key_type": 2}, {"set": "2N", "dfrs": by_overlap}]
    weak, *near = imported("".join(json.dumps(report | each) for each in texts)).json
    assert fields([weak], "failures", "trials", "keys.family") == [(39, 3000, "weak-2")]
    assert fields(near, "errors.overlap", "miscorrected", "failures", "trials", "keys.family") == [
        (0, 0, 3, 400, "filtered"),
        (1, 7, 28, 400, "filtered"),
    ]
