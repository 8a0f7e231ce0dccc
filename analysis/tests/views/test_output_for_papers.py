import math
import shlex
import tomllib
from decimal import Decimal
from pathlib import Path

import pytest
import qcdfr
from hypothesis import given
from hypothesis import strategies as st
from qcdfr._views.style import Style
from running import TOY_STUDY

HEADING = r"50% of $x_1$, a|b \y"


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("paper") / "my results"
    study = folder.with_name("toy.toml")
    study.write_text(
        TOY_STUDY.replace("r = 211", "r = [211, 331]").replace("= 8\nthr", "= 30\nthr")
    )
    qcdfr.run(study, out=folder, quiet=True)
    return folder


@pytest.fixture(scope="module")
def estimates(folder):
    out = folder.with_name("estimated")
    study = tomllib.loads(folder.with_name("toy.toml").read_text())
    for r, method, budget in [(211, "plain", 5000), (601, "subset", 1e5)]:
        own = study | {"name": f"at-{r}", "code": study["code"] | {"r": r}}
        qcdfr.estimate(own, out=out, budget=budget, method=method, quiet=True)
    return out


def cells(markdown):
    lines = [line for line in markdown.splitlines() if line.startswith("|")]
    return [[cell.strip() for cell in line[1:-1].split(" | ")] for line in lines[:1] + lines[2:]]


@given(st.floats(1e-300, 1), st.integers(1, 15))
def test_a_rounded_bound_still_holds_and_is_the_nearest_that_does(value, digits):
    low, high = (Decimal(Style(digits=digits).rate(value, side)) for side in ("low", "high"))
    assert low <= Decimal(repr(value)) <= high
    assert high - low <= Decimal(10) ** (low.adjusted() + 1 - digits)
    style = Style(rates="log2", digits=digits - 1)
    low, high = (Decimal(style.rate(value, side)[2:]) for side in ("low", "high"))
    assert low <= Decimal(repr(math.log2(value))) <= high
    assert high - low <= Decimal(10) ** (1 - digits)


@pytest.mark.parametrize(
    ("flags", "expected"),
    [
        # The upper bound is 4.744e-8, which is 2^-24.33.
        ("--digits 2", r"$1.0\cdot 10^{-8}$ & $4.8\cdot 10^{-8}$ \\"),
        ("--rates log2 --digits 0", r"$2^{-27}$ & $2^{-24}$ \\"),
        ("--rates log2", r"$2^{-26.58}$ & $2^{-24.32}$ \\"),
    ],
)
def test_rates_are_typeset_as_asked(cli, flags, expected):
    done = cli("bounds", 1, "1e8", "--columns", "dfr,upper", "--format", "latex", *flags.split())
    assert expected in done.out


def test_columns_are_chosen_and_renamed_in_every_format(cli, folder):
    columns = ["--columns", f'R,"failures={HEADING}",mean iter.,log2_dfr']
    rows = cli("report", folder, "--format", "json").json
    chosen = cli("report", folder, *columns, "--format", "json").json
    assert [list(row) for row in chosen] == [["r", HEADING, "mean_iterations", "log2_dfr"]] * 2
    assert [row[HEADING] for row in chosen] == [row["failures"] for row in rows]
    assert chosen[0]["log2_dfr"] == math.log2(rows[0]["dfr"])
    for name, heading in {
        "table": HEADING,
        "csv": f'"{HEADING}"',
        "markdown": r"50% of \$x\_1\$, a\|b \\y",
        "latex": r"50\% of \$x\_1\$, a\textbar{}b \textbackslash{}y",
    }.items():
        assert heading in cli("report", folder, *columns, "--format", name).out


@pytest.mark.parametrize("format", ["markdown", "latex", "csv"])
@pytest.mark.parametrize(
    ("command", "function"),
    [
        ("compare --counts 7/1e8 0/1e8", lambda: qcdfr.compare(counts=["7/1e8", "0/1e8"])),
        ("params 101 12323 --d 71", lambda: qcdfr.params(101, 12323, d=71)),
        (
            "extrapolate --point 100:50/100 110:1/100",
            lambda: qcdfr.extrapolate(points=["100:50/100", "110:1/100"]),
        ),
    ],
    ids=["compare", "params", "extrapolate"],
)
def test_python_writes_the_table_of_the_command(cli, command, function, format):
    done = cli(*command.split(), "--format", format)
    assert done.out == qcdfr.table(function(), format=format) + "\n"


def test_an_extrapolation_keeps_its_label_and_its_caveat(cli):
    done = cli("extrapolate", "--point", "100:50/100", "110:1/100", "--format", "markdown")
    assert "extrapolated log2 DFR" in cells(done.out)[0]
    assert "not measured" in done.out


@pytest.mark.slow
def test_an_estimate_cannot_lose_its_label(folder, estimates):
    mixed = cells(qcdfr.report(folder, estimates, columns="r,dfr", format="markdown"))
    assert mixed[0] == ["r", "DFR", "basis", "method", "converged"]
    labels = [["count", "-", "-"]] * 2 + [
        ["estimate", "plain", "yes"],
        ["estimate", "subset", "no"],
    ]
    assert [line[2:] for line in mixed[1:]] == labels
    rows = qcdfr.load(folder, estimates)
    assert cells(qcdfr.table(rows, columns="r,dfr", format="markdown")) == mixed
    assert cells(qcdfr.table(rows, columns="r,trials", format="markdown"))[1] == ["211", "5,000"]


def test_collapsed_caps_stand_for_every_cap_once(cli, folder):
    every = cli("report", folder, "--cap", "all", "--format", "json").json
    collapsed = cli("report", folder, "--cap", "all", "--collapse-caps", "--format", "json").json
    spread = [
        (row["r"], cap, row["failures"])
        for row in collapsed
        for cap in range(row["cap"], row["last_cap"] + 1)
    ]
    assert spread == [(row["r"], row["cap"], row["failures"]) for row in every]
    assert len({(row["r"], row["failures"]) for row in collapsed}) == len(collapsed) < len(every)
    for columns in ([], ["--columns", "cap"]):
        text = cli("report", folder, "--cap", "all", "--collapse-caps", *columns).out
        assert f"{collapsed[-1]['cap']} to 30" in text


@pytest.mark.slow
def test_the_named_commands_remake_the_report(cli, folder):
    text = qcdfr.report(
        folder,
        format="latex",
        where={"r": [211, 331]},
        cap=[2, 9],
        confidence=0.99,
        columns={"cap": "cap", "upper": HEADING + ' "; rm'},
        rates="log2",
        digits=0,
        collapse_caps=True,
        provenance=True,
    )
    assert f"run by qcdfr {qcdfr.__version__}, with seed 1." in text
    verify, report = (shlex.split(c)[2:] for c in text.splitlines() if c.startswith("% qcdfr "))
    assert cli(*verify).status == 0
    assert cli(*report, "--provenance").out == text + "\n"


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("report --columns r,uper", "upper"),
        ("report --columns r,dfr=", "NAME=HEADING"),
        ("report --columns r,R", "twice"),
        ("report --columns r=x,d=x", "both have the heading"),
        ("report --rates ln", "ten or log2"),
        ("report --digits 0", "at least 1"),
        ("report --digits 2 --format csv", "never rounded"),
        ("report --provenance --format json", "--provenance"),
        ("report --cap 3,99", "from 0 to 30"),
        ("plot --width 8", "no length"),
        ("plot --width 1cm", "from 2in"),
        ("plot --cap 0", "at least 1"),
        ("plot --kind iterations --target 0.1", "axis of failure rates"),
    ],
)
def test_a_mistake_is_named(cli, folder, arguments, cause):
    done = cli(*arguments.split(), folder)
    assert (done.status, done.out) == (2, "")
    assert cause in done.err


def test_a_mistake_in_the_style_stops_a_command_before_it_works(cli, toy):
    assert cli("estimate", toy, "--digits", "many").status == 2
    assert not Path("results").exists()


@pytest.mark.slow
def test_a_figure_has_its_caps_its_target_and_its_width(folder):
    axes = qcdfr.plot(folder, cap=[2, 3, 9], rates="log2", target="2^-40", width="8.5cm")
    lines = {line.get_label(): line for line in axes.lines}
    rows = qcdfr.load(folder, cap=3)
    assert list(lines["cap = 3"].get_ydata()) == list(rows.dfr)
    assert {"cap = 2", "cap = 9"} < set(lines)
    assert axes.get_ylim()[0] < lines["target"].get_ydata()[0] == 2**-40
    assert axes.figure.get_figwidth() == pytest.approx(8.5 / 2.54)
    assert axes.get_ylabel().startswith("log2 DFR")
    ticks = {tick.get_text(): tick.get_position()[1] for tick in axes.get_yticklabels()}
    assert ticks["\N{MINUS SIGN}20"] == 2**-20
