"""One folder with counts, and estimates that are counted, unconverged or without a figure."""

import csv
import io
import json
import math
import re
from dataclasses import replace

import pytest
import qcdfr
from matplotlib.figure import Figure
from qcdfr._methods.targets import smallest_caps
from qcdfr._report.selection import select

pytestmark = pytest.mark.slow
DECODER = {
    "name": "toy",
    "max_iterations": 8,
    "threshold": {"rule": "schedule", "values": [9, 8, 7]},
}


def study(r):
    return {"trials": 5000, "code": {"r": r, "d": 11, "t": 8}, "decoder": DECODER}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    out = tmp_path_factory.mktemp("results")
    qcdfr.run(study([181, 211]), out=out, quiet=True)
    qcdfr.estimate(study([211, 251]), out=out, budget=2e4, method="plain", quiet=True)
    for r, budget in [(601, 1e5), (809, 1000)]:
        qcdfr.estimate(study(r), out=out, budget=budget, method="subset", quiet=True)
    return out


@pytest.fixture(scope="module")
def estimates(folder):
    table = qcdfr.load(folder, where={"basis": "estimate"}).set_index("r").sort_index()
    assert table.converged.to_dict() == {211: True, 251: True, 601: False, 809: False}
    assert table.method.tolist() == ["plain", "plain", "subset", "none"]
    return table


@pytest.fixture(scope="module")
def annealed(tmp_path_factory):
    """A converged sampling estimate, with too few plain trials to count its rate."""
    out, rare = tmp_path_factory.mktemp("annealed"), study(401)
    rare["code"]["t"] = 3
    for budget in (1.5e6, 3e6, 6e6):
        table = qcdfr.estimate(rare, out=out, budget=budget, method="annealing", quiet=True)
        if table.converged[0]:
            break
    assert (table.method[0], table.converged[0]) == ("annealing", True)
    return out


@pytest.mark.parametrize("name", ["table", "markdown", "latex", "html"])
def test_a_table_marks_estimates_and_gives_no_interval_before_convergence(folder, name):
    text = qcdfr.report(folder, format=name, where={"r": [211, 601]})
    lines = re.split(r"\n|<tr>", text)
    unconverged = next(line for line in lines if "not converged" in line and "601" in line)
    assert "toy (estimate)" in unconverged
    assert "[" not in unconverged
    assert "nor an upper bound" in text


def test_an_estimate_s_upper_is_that_of_its_trials_and_a_count_of_its_task_stays(folder, estimates):
    for r, row in estimates.iterrows():
        plain = row.methods["plain"]
        assert row.upper == qcdfr.bounds(plain["failures"], plain["trials"])["upper"]
        assert f"{row.upper:.3e}"[:3] in qcdfr.report(folder, where={"r": r, "basis": "estimate"})
    both = qcdfr.load(folder, where={"r": 211})
    assert (both.basis.tolist(), both.task.nunique()) == (["count", "estimate"], 1)
    assert max(map(len, qcdfr.report(folder).splitlines())) <= 120


def test_one_plot_draws_counts_estimates_and_the_extrapolation_differently(folder, estimates):
    axes = qcdfr.plot(folder)
    lines = {line.get_label(): line for line in axes.lines}
    drawn = [lines[n] for n in ["toy", "toy (plain trials)", "toy (estimate)", "extrapolation"]]
    _, plain, _, line = drawn
    assert len({(n.get_marker(), n.get_linestyle(), n.get_markerfacecolor()) for n in drawn}) == 4
    assert list(plain.get_ydata()) == estimates.dfr[[211, 251]].tolist()
    limits = {each.get_label(): list(each.lines[0].get_ydata()) for each in axes.containers}
    assert limits == {
        "lower limits": [estimates.at_least[601]],
        "upper limits": [estimates.upper[809]],
    }
    legend = [text.get_text() for text in axes.figure.legends[0].texts]
    assert {"rigorous 95 % lower limit", "no failures: 95 % upper limit"} < set(legend)
    [cross] = [each for each in axes.lines if each.get_marker() == "x"]
    assert list(cross.get_ydata()) == [estimates.dfr[601]]
    expected = qcdfr.extrapolate(folder, to=809).log2_dfr[0]
    assert math.log2(line.get_ydata()[-1]) == pytest.approx(expected)
    axes.figure.draw_without_rendering()
    assert axes.get_ylabel().startswith("log2 DFR")
    powers = [int(t.get_text().replace("\N{MINUS SIGN}", "-")) for t in axes.get_yticklabels()]
    assert [2.0**power for power in powers] == list(axes.get_yticks())


@pytest.mark.parametrize("flags", [{"kind": "cap"}, {"x": "task"}, {"x": "r", "y": "basis"}])
def test_other_plots_mark_estimates(folder, flags):
    [legend] = qcdfr.plot(folder, **flags).figure.legends
    assert any("estimate" in text.get_text() for text in legend.texts)


@pytest.mark.long
def test_a_converged_estimate_is_drawn_and_compared_by_its_interval(annealed, folder):
    [row] = qcdfr.load(annealed).itertuples()
    lines = {line.get_label(): line for line in qcdfr.plot(annealed).lines}
    assert list(lines["estimated"].get_ydata()) == [row.dfr]
    [pair] = qcdfr.compare(annealed, qcdfr.load(folder, where={"r": 181})).itertuples()
    assert (pair.method, pair.different) == ("separate-intervals", True)
    assert "is estimated to fail less often" in pair.conclusion


def test_each_part_is_drawn_with_its_interval_and_its_lower_bound(annealed, folder):
    axes = Figure().subplots()
    qcdfr.plot(annealed, kind="parts", ax=axes)
    heights = {y for line in axes.lines for y in line.get_ydata()}
    bars = {  # whether each is solid
        tuple(ends[:, 1]): each.get_alpha() is None
        for each in axes.collections
        for ends in each.get_segments()
    }
    names = {text.get_text() for text in axes.get_legend().get_texts()}
    parts = [p for p in select([annealed])[0].estimate.parts if p.mean.value]
    assert len(parts) > 1
    for part in parts:
        assert f"part {part.name}" in names
        assert part.mean.value in heights
        assert axes.get_ylim()[0] < part.mean.value
        assert bars[part.mean.low, part.mean.high] == (part.state == "converged")
        assert part.at_least in heights
    with pytest.raises(qcdfr.InputError, match="needs estimates with parts"):
        qcdfr.plot(folder, kind="parts", ax=axes)


def test_the_parts_are_in_every_format(annealed):
    [parts] = qcdfr.load(annealed).parts
    [row] = csv.DictReader(io.StringIO(qcdfr.report(annealed, format="csv")))
    assert json.loads(row["parts"]) == parts != []
    assert parts[0]["name"] in qcdfr.report(annealed, format="html", columns="r,parts,refuted")


def test_compare_uses_intervals_and_of_an_unconverged_estimate_only_bounds(folder, estimates):
    pairs = qcdfr.compare(folder, baseline={"r": 211, "basis": "count"})[1:]
    assert not pairs.paired.any()
    assert pairs.trials_needed.isna().all()
    by_task = pairs.set_index("task_a").loc[estimates.task]
    assert by_task.method.tolist() == ["separate-intervals"] * 2 + ["bounds", "none"]
    assert by_task.different.tolist() == [False, True, True, False]
    assert by_task.ratio.isna().tolist() == [False, False, True, True]
    said = ["cannot tell", "251] fails less often", "601] fails less often", "do not tell them"]
    assert all(words in text for words, text in zip(said, by_task.conclusion, strict=True))


def test_a_lower_bound_above_another_decoder_s_upper_decides(cli, folder):
    options = {"out": "out", "quiet": True}
    [worse] = qcdfr.estimate(study(211), budget=1e4, method="subset", **options).itertuples()
    [better] = qcdfr.estimate(study(809), budget=2e4, method="plain", **options).itertuples()
    assert (worse.converged, better.converged) == (False, False)
    assert worse.at_least > better.upper
    printed = cli("compare", "out").out
    assert re.search(r"809\] fails less often than \[.*211\], as the bounds show", printed)


def test_compare_at_a_lower_cap_uses_the_plain_trials(folder):
    [pair] = qcdfr.compare(folder, where={"r": 211}, cap=3).itertuples()
    assert pair.dfr_a == pair.dfr_b == qcdfr.load(folder, where={"r": 211}, cap=3).dfr[0]


@pytest.mark.parametrize(
    ("converged", "target", "verdict", "rests_on"),
    [
        (True, 1e-12, "misses", "lower bound"),
        (True, 1e-10, "doubtful", "estimate"),
        (True, 2e-9, "undecided", None),
        (True, 1e-6, "supported", "estimate"),
        (True, 1e-3, "meets", "count"),
        (False, 1e-12, "misses", "lower bound"),
        (False, 1e-10, "undecided", None),
        (False, 1e-6, "undecided", None),
        (False, 1e-3, "meets", "count"),
    ],
)
def test_an_estimate_refutes_a_target_or_supports_it(folder, converged, target, verdict, rests_on):
    [row] = select([folder], where={"r": 601})
    dfr = replace(row.dfr, value=2e-9, low=1e-9, high=4e-9, at_least=1e-11, converged=converged)
    [answer] = smallest_caps([replace(row, dfr=dfr)], target)
    assert (answer.verdict, answer.rests_on) == (verdict, rests_on)
    assert (answer.smallest_cap is None) == (verdict != "meets")


def test_search_gives_one_verdict_for_a_task_and_says_what_it_rests_on(cli, folder):
    flags = ["--where", "r=211", "--where", "r=601"]
    printed = cli("search", "cap", folder, "--target", 1e-9, *flags).out
    assert re.search(r"toy +211 .* misses .* count", printed)
    assert re.search(r"toy \(estimate\) +601 .* misses .* lower bound", printed)
    assert printed.count("211") == 1


def test_a_line_is_fitted_to_counts_and_an_estimate_can_refute_it(cli, folder):
    counts = qcdfr.load(folder, where={"basis": "count"})
    points = list(zip(counts.r, counts.failures, counts.trials, strict=True))
    [line] = qcdfr.extrapolate(folder, to=1000).itertuples()
    assert line.log2_dfr == qcdfr.extrapolate(points=points, to=1000).log2_dfr[0]
    assert line.warnings[0].startswith("An estimate refutes this line: at r = 601")
    assert "counts only" in cli("extrapolate", folder, "--where", "basis=estimate").err
