import base64
import csv
import io
import re
import subprocess
import sys
from html.parser import HTMLParser
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest
import qcdfr
from matplotlib.figure import Figure
from qcdfr._report.selection import select
from qcdfr._views.plots.draw import draw

pytestmark = pytest.mark.slow

LABEL = r'=$\nocommand$ <b>&"50%"|_x_ [#]'
SCHEDULES = {"rule": "schedule", "values": [[9, last] for last in range(17)]}


def study(r, delta, **more):
    threshold = {"rule": "max-delta", "delta": delta}
    decoder = {"name": LABEL, "max_iterations": 8, "threshold": threshold}
    return {"trials": 1000, "code": {"r": r, "d": 11, "t": 8}, "decoder": decoder | more}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("results")
    qcdfr.run(study([211, 251, 331], [1, 3]), out=folder, quiet=True)
    return folder


def own_axes():
    return Figure().add_subplot()


def test_curves_show_rates_intervals_and_upper_limits_on_the_callers_axes(folder):
    table, axes = qcdfr.load(folder), own_axes()
    assert qcdfr.plot(folder, ax=axes) is axes
    assert (axes.get_yscale(), axes.get_xlabel()) == ("log", "block size r")
    [curve] = [line for line in axes.lines if line.get_label() == "delta = 3"]
    assert list(curve.get_ydata()) == table.dfr[table["threshold.delta"] == 3].tolist()
    bars = {tuple(ends[:, 1]) for lines in axes.collections for ends in lines.get_segments()}
    failed = table[table.failures > 0]
    assert set(zip(failed.ci_low, failed.ci_high, strict=True)) <= bars
    limits = [y for drawn in axes.containers for y in drawn.lines[0].get_ydata()]
    assert limits == table.upper[table.failures == 0].tolist() != []


def test_the_cap_plot_and_the_histogram_show_the_stored_counts(folder):
    where = {"r": 211, "delta": 3}
    table = qcdfr.load(folder, where=where, cap="all")
    curve = qcdfr.plot(folder, kind="cap", where=where, ax=own_axes()).lines[0]
    assert list(curve.get_ydata()) == table.dfr.tolist()
    bars = qcdfr.plot(folder, kind="iterations", where=where, ax=own_axes()).patches
    last = table.iloc[-1]
    assert [round(bar.get_height() * 1000) for bar in bars] == [
        *last.histogram.values(),
        last.failures,
    ]


def test_the_heat_map_colours_only_measured_rates(folder):
    table = qcdfr.load(folder).pivot(index="threshold.delta", columns="r", values="dfr")
    axes = qcdfr.plot(folder, x="r", y="delta", ax=own_axes())
    assert np.array_equal(axes.collections[0].get_array().filled(0), table)
    assert sum(text.get_text() == "<3.0e-03" for text in axes.texts) == (table == 0).sum().sum()


@pytest.mark.parametrize(
    ("name", "start"), [("a.PNG", b"\x89PNG"), ("b/a.svg", b"<?xml"), ("a.pdf", b"%PDF")]
)
def test_files_by_suffix_with_labels_as_text(cli, folder, name, start):
    assert cli("plot", folder, "--x", "decoder", "--title", LABEL, "--out", name).status == 0
    assert Path(name).read_bytes().startswith(start)


@pytest.mark.parametrize(
    ("document", "label"),
    [
        (study(211, 3), "iteration cap"),
        (study(2003, 1, update=["parallel", "sequential"]), "iteration cap"),
        (study(211, 1, threshold=SCHEDULES) | {"trials": 5}, "threshold.values"),
        (study(list(range(200, 218)), list(range(17))) | {"trials": 5}, "block size r"),
    ],
)
def test_any_study_has_a_default_plot(tmp_path, document, label):
    qcdfr.run(document, out=tmp_path, quiet=True)
    axes = qcdfr.plot(tmp_path)
    axes.figure.draw_without_rendering()
    assert axes.get_xlabel() == label
    assert 1 <= len(axes.figure.legends[0].texts) <= 3


def test_a_derived_column_may_be_the_axis(folder):
    rows = select([folder])
    for row in rows:
        row.by_name.update(tiny=2.0**-row.r, repeating=row.r // 300)
    for x, scale, style in [("tiny", "log", "-"), ("repeating", "linear", "None")]:
        axes = draw(rows, x=x)
        axes.figure.draw_without_rendering()
        curves = [line for line in axes.lines if line.get_label().startswith("delta")]
        assert [(len(c.get_xdata()), c.get_linestyle()) for c in curves] == [(3, style)] * 2
        assert axes.get_xscale() == scale


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        (["--out", "a.gif"], ".png, .svg or .pdf"),
        (["--x", "treshold.delta"], "did you mean 'threshold.delta'"),
        (["--where", "r=5"], "found: 211, 251, 331"),
        (["--kind", "heatmap", "--where", "r=211"], "two different settings"),
        (["--x", "r", "--y", "d"], "--where threshold.delta="),
    ],
)
def test_refusals_name_the_cause(cli, folder, flags, cause):
    done = cli("plot", folder, *flags)
    assert done.status == 2
    assert cause in done.err


def test_markdown_latex_and_csv_keep_a_label_as_text(folder):
    line = qcdfr.report(folder, format="markdown").splitlines()[2]
    cell = re.split(r"(?<!\\)\|", line)[1].strip()
    assert re.sub(r"\\(.)", r"\1", cell) == LABEL
    assert not set(re.sub(r"\\.", "", cell)) & set("$<>&_[]")

    lines = qcdfr.report(folder, format="latex").splitlines()
    header, first = (lines[lines.index(rule) + 1] for rule in (r"\toprule", r"\midrule"))
    assert first.count(" & ") == header.count(" & ")
    assert first.startswith(r"=\$\textbackslash{}nocommand\$ \textless{}b\textgreater{}\&")
    assert r"50\%" in first
    assert r"\cdot 10^{-3}" in first

    rows = csv.DictReader(io.StringIO(qcdfr.report(folder, format="csv")))
    assert next(rows)["decoder"] == "'" + LABEL


class Page(HTMLParser):
    def __init__(self, text):
        super().__init__()
        self.tags, self.addresses, self.texts = set(), [], []
        self.feed(text)

    def handle_starttag(self, tag, attrs):
        self.tags.add(tag)
        self.addresses += [value for name, value in attrs if name in ("src", "href")]

    def handle_data(self, data):
        self.texts.append(data)


def test_the_page_holds_tables_plots_and_provenance_and_needs_nothing_else(cli, folder):
    page = Page(cli("report", folder, "--format", "html").out)
    assert not page.tags & {"b", "script", "link"}
    assert {LABEL, "Comparisons", "Block sizes", *qcdfr.load(folder).task} <= set(page.texts)
    assert any(qcdfr.info()["cpu"] in text for text in page.texts)
    assert len(page.addresses) == 4
    for address in page.addresses:
        image = base64.b64decode(address.removeprefix("data:image/svg+xml;base64,"), validate=True)
        assert ElementTree.fromstring(image).tag.endswith("svg")


def test_a_plain_report_imports_no_slow_library(folder):
    script = (
        "import sys; from qcdfr._cli import main; main(['report', sys.argv[1]]);"
        "sys.exit(len({'matplotlib', 'pandas', 'scipy.stats'} & set(sys.modules)))"
    )
    assert (
        subprocess.run([sys.executable, "-c", script, folder], capture_output=True).returncode == 0
    )
