"""Folders whose only counts are an estimate's plain trials, and estimates at a lower cap."""

import csv
import io
import json
import tomllib
from dataclasses import replace
from pathlib import Path

import pytest
import qcdfr
from qcdfr._store.estimates import read_estimates, write_estimates
from running import TOY_STUDY, everything_counted

pytestmark = pytest.mark.slow

TOY = tomllib.loads(TOY_STUDY)
STUDY = TOY | {"code": TOY["code"] | {"r": [211, 251]}}
TRIALS = TOY["trials"]
OF_01D0AAE = Path(__file__).parents[1] / "released/commit_01d0aae/stored/methods"
FORMATS = ["table", "csv", "json", "markdown", "latex", "html"]


@pytest.fixture(scope="module")
def estimated(tmp_path_factory):
    out = tmp_path_factory.mktemp("estimated")
    qcdfr.estimate(STUDY, method="plain", budget=TRIALS, out=out, threads=1, quiet=True)
    return out


@pytest.fixture(scope="module")
def counted(tmp_path_factory):
    qcdfr.run(STUDY, out=(out := tmp_path_factory.mktemp("counted")), threads=1, quiet=True)
    return out


def test_a_figure_from_plain_trials_is_shown_as_a_count(estimated, counted):
    text = qcdfr.report(estimated, where={"r": 211})
    count = qcdfr.load(counted).iloc[0]
    assert text.splitlines()[2].split()[:5] == f"toy (plain trials) 5,000 {count.failures}".split()
    assert "neither a count" not in text
    assert "neither a count" not in qcdfr.table(qcdfr.load(estimated))
    assert qcdfr.load(estimated).upper.tolist() == qcdfr.load(counted).upper.tolist()


@pytest.mark.parametrize("columns", [[], ["--columns", "r,dfr"]])
@pytest.mark.parametrize("name", FORMATS)
def test_a_lower_cap_never_shows_the_figure_of_a_higher_one(cli, estimated, counted, name, columns):
    def shown(rate):
        return repr(float(rate)) if name in ("csv", "json") else f"{rate:.3e}".partition("e")[0]

    def report(folder, *flags):
        done = cli("report", folder, "--where", "r=211", "--format", name, *columns, *flags)
        assert done.status == 0, done.err
        return done.out.partition("<img")[0]

    own, lower = (qcdfr.load(counted, cap=cap).dfr[0] for cap in (8, 2))
    at_cap_2 = report(estimated, "--cap", 2)
    assert (shown(lower) in at_cap_2, shown(own) in at_cap_2) == (True, False)

    old = shown(qcdfr.load(OF_01D0AAE).dfr[0])
    assert old in report(OF_01D0AAE)
    assert old not in (at_cap_2 := report(OF_01D0AAE, "--cap", 2))
    assert name in ("csv", "json") or "only its plain trials" in at_cap_2


def test_a_plot_at_a_lower_cap_has_that_figure_or_none(cli, estimated, counted):
    lines = {line.get_label(): line for line in qcdfr.plot(estimated, cap=2).lines}
    assert list(lines["toy (plain trials)"].get_ydata()) == qcdfr.load(counted, cap=2).dfr.tolist()
    done = cli("plot", OF_01D0AAE, "--cap", 2)
    assert (done.status, "with that --cap" in done.err) == (2, True)


def test_the_failures_are_those_of_the_trials(cli, estimated, counted):
    def failures(folder):
        rows = cli("failures", folder, "--limit", 5, "--format", "json").json
        return [(row["r"], row["trial"], row["cause"], row["e"]) for row in rows]

    assert failures(estimated) == failures(counted)
    flags = ["--trial", failures(counted)[0][1], "--format", "json"]
    assert cli("replay", estimated, *flags).json == cli("replay", counted, *flags).json


def test_searches_and_comparisons_rest_on_the_count(estimated, counted):
    names = ["verdict", "rests_on", "smallest_cap"]
    for target in (0.5, 0.05, qcdfr.load(counted).dfr[0], 1e-3):
        own, expected = (qcdfr.search_cap(each, target=target) for each in (estimated, counted))
        assert own[names].equals(expected[names])
    [pair] = qcdfr.compare(estimated).itertuples()
    assert "r = 251] fails less often" in pair.conclusion


def test_provenance_names_what_ran_the_trials(cli, estimated):
    version = qcdfr.info()["version"]
    assert f"was run by qcdfr {version}," in cli("report", estimated, "--provenance").out
    assert "backend: " in qcdfr.report(estimated, format="html")


def test_rows_stand_for_their_plain_trials(estimated, tmp_path):
    table = qcdfr.load(estimated)
    assert qcdfr.load(table).equals(table)
    qcdfr.merge(table, out=tmp_path)
    assert everything_counted(tmp_path) == everything_counted(estimated)


@pytest.mark.parametrize(
    ("command", "advice"), [("run", "holds estimates and no run"), ("extrapolate", "qcdfr run")]
)
def test_what_needs_a_run_says_so(cli, estimated, command, advice):
    done = cli(command, estimated)
    assert (done.status, advice in done.err) == (2, True)


@pytest.fixture
def refuted(tmp_path):
    """Its replicas say a hundredth of what its count shows."""
    options = {"out": tmp_path / "honest", "threads": 1, "quiet": True}
    qcdfr.estimate(TOY, method="subset", budget=40_000, **options)
    [stored] = read_estimates([options["out"]])

    def lowered(replica):
        dfr = {name: rate / 100 for name, rate in replica.result["dfr"].items()}
        return replace(replica, result=replica.result | {"dfr": dfr})

    series = [replace(each, replicas=tuple(map(lowered, each.replicas))) for each in stored.series]
    write_estimates(tmp_path / "out", [replace(stored, series=tuple(series))])
    qcdfr.run(TOY, **options | {"out": tmp_path / "out"})
    return tmp_path / "out"


def test_a_count_that_refutes_an_estimate_wins_and_every_format_says_so(cli, refuted):
    for name in ("table", "markdown", "latex", "html"):
        text = " ".join(qcdfr.report(refuted, format=name).split())
        assert "the count refutes the result of subset" in text
    [_, row] = csv.DictReader(io.StringIO(qcdfr.report(refuted, format="csv")))
    assert (json.loads(row["refuted"]), json.loads(row["parts"])) == (["subset"], [])
    assert qcdfr.load(refuted).refuted[1] == ["subset"]
    [answer] = cli("search", "cap", refuted, "--target", 1e-3, "--format", "json").json
    assert answer["verdict"] == "misses"
