"""The reference pages agree with the program on commands, flags, fields, keys and functions."""

import re
from pathlib import Path

import command_reference
import pytest
import qcdfr
from pages import blocks_of, section_of, text_of
from qcdfr._base import grid
from qcdfr._methods.bench import available
from qcdfr._store.results import read_results
from qcdfr._study.families import ERRORS, INSTANCES, KEYS
from qcdfr._study.kinds import KINDS
from qcdfr._study.rules import RULES
from running import run

REFERENCE = "docs/commands.md"


def not_named_in(text, names):
    return [name for name in names if not re.search(rf"`{re.escape(name)}[`( ]", text)]


def test_the_page_of_commands_is_up_to_date():
    assert text_of(REFERENCE) == command_reference.page(), "run scripts/write-reference"


def test_the_page_of_commands_names_every_flag():
    for name, parser in command_reference.commands():
        section = section_of(REFERENCE, name)
        if "Of the table flags" not in section:
            section += " ".join(f"`{flag}`" for flag in command_reference.TABLE_FLAGS)
        flags = re.findall(r"--[a-z][\w-]*|-[a-gi-z]\b(?= [A-Z])", parser.format_usage())
        assert not_named_in(section, [f"--{flag.lstrip('-')}" for flag in flags]) == []


def test_the_report_has_no_undocumented_field(cli, toy):
    run(cli, toy, "out")
    [row] = cli("report", "out", "--format", "json").json
    fields = list(row)[: list(row).index("kind")]
    assert not_named_in(section_of(REFERENCE, "report"), fields) == []


@pytest.mark.parametrize(
    ("command", "arguments"),
    [
        ("params", {"near": 101, "d": 5, "t": 5}),
        ("compare", {"counts": ["1/10", "2/10"]}),
        ("extrapolate", {"points": ["100:50/100", "110:1/100"], "to": 200}),
    ],
)
def test_an_analysis_has_no_undocumented_field(command, arguments):
    fields = getattr(qcdfr, command)(**arguments).columns
    assert not_named_in(section_of(REFERENCE, command), fields) == []


def test_every_public_name_is_documented():
    assert not_named_in(text_of("docs/python.md"), qcdfr.__all__) == []


def test_every_group_of_bench_is_documented():
    assert not_named_in(text_of("docs/constant-time.md"), available()["groups"]) == []


@pytest.mark.parametrize(
    ("options", "page"),
    [
        (KINDS, "docs/decoders.md"),
        (RULES, "docs/decoders.md"),
        (KEYS.options, "docs/instances.md"),
        (ERRORS.options, "docs/instances.md"),
    ],
    ids=["kinds", "rules", "keys", "errors"],
)
def test_every_choice_of_a_study_is_listed_and_its_settings_defined(options, page):
    assert not_named_in(text_of("docs/studies.md"), INSTANCES) == []
    assert not_named_in(text_of(page), options) == []
    settings = [name for option in options.values() for name in option.fields]
    assert not_named_in(text_of(page) + text_of("docs/python.md"), settings) == []


def test_the_documented_code_reads_a_file_with_h5py_alone(cli, toy):
    toy.write_text(toy.read_text().replace("r = 211", "r = [211, 223]"))
    run(cli, toy, "out")
    code = {}
    for block in blocks_of("docs/format.md", "python"):
        exec(block.text, code)
    for cap in (2, 8):
        rows = cli("report", "out", "--cap", cap, "--format", "json").json
        expected = {row["task"]: (row["trials"], row["failures"]) for row in rows}
        assert code["read_counts"](next(Path("out").glob("*.h5")), cap) == expected
    [table] = read_results(["out"])[0].stored.tables.values()
    thresholds = [code["look_up"](table, [i, 0, 0, 0, 0, 0, 0]) for i in range(1, 6)]
    assert thresholds == [9, 8, 7, 7, 7]
    for trial, per_key in [(0, 1), (10**6, 1), (10**12, 7), (5, 1000), (10**9, 1000)]:
        assert code["cell"](trial, per_key)[1] == grid.cell_end(trial, per_key)
