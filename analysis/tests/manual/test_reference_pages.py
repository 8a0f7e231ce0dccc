"""The reference pages name every flag and field, and their code runs."""

import re
from pathlib import Path

import pytest
from qcdfr._base import grid
from qcdfr._cli import parser_for
from qcdfr._methods.bench import offer
from qcdfr._store.results import read_results
from running import run

ROOT = Path(__file__).parents[3]
MANUAL = ROOT / "docs" / "commands.md"
FORMAT_PAGE = ROOT / "docs" / "format.md"


@pytest.mark.parametrize("command", ["run", "report", "bounds", "decode", "info"])
def test_the_manual_has_every_flag(command, capsys):
    with pytest.raises(SystemExit):
        parser_for(command).parse_args([command, "--help"])
    section = MANUAL.read_text().split(f"\n## {command}\n")[1].split("\n## ")[0]
    flags = re.compile(r"--[a-z-]+")
    assert set(flags.findall(capsys.readouterr().out)) - {"--help"} <= set(flags.findall(section))


def test_the_manual_has_every_field(cli, toy):
    assert cli("run", toy).status == 0
    [row] = cli("report", "results/toy", "--format", "json").json
    fields = list(row)[: list(row).index("kind")]
    assert [name for name in fields if f"`{name}`" not in MANUAL.read_text()] == []


def test_the_manual_has_every_flag_and_group(capsys, cli):
    manual = (ROOT / "docs/constant-time.md").read_text()
    with pytest.raises(SystemExit):
        cli("bench", "--help")
    flags = set(re.findall(r"--[a-z][\w-]*", capsys.readouterr().out)) - {"--help"}
    assert not [name for name in [*flags, *offer()["groups"]] if f"`{name}" not in manual]


def documented_code():
    names = {}
    for block in re.findall(r"```python\n(.*?)```", FORMAT_PAGE.read_text(), re.DOTALL):
        exec(block, names)
    return names


def test_the_documented_code_reads_a_file_with_h5py_alone(cli, toy):
    toy.write_text(toy.read_text().replace("r = 211", "r = [211, 223]"))
    run(cli, toy, "out")
    code = documented_code()
    for cap in (2, 8):
        rows = cli("report", "out", "--cap", cap, "--format", "json").json
        expected = {row["task"]: (row["trials"], row["failures"]) for row in rows}
        assert code["read_counts"](next(Path("out").glob("*.h5")), cap) == expected
    [table] = read_results(["out"])[0].stored.tables.values()
    thresholds = [code["look_up"](table, [i, 0, 0, 0, 0, 0, 0]) for i in range(1, 6)]
    assert thresholds == [9, 8, 7, 7, 7]
    for trial, per_key in [(0, 1), (10**6, 1), (10**12, 7), (5, 1000), (10**9, 1000)]:
        assert code["cell"](trial, per_key)[1] == grid.cell_end(trial, per_key)
