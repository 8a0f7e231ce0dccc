import re
import shlex
import tomllib
from pathlib import Path

import pytest
import qcdfr
from qcdfr._cli import main

ROOT = Path(__file__).parents[3]
WALK_THROUGH = (ROOT / "docs/comparing-r.md").read_text()
MANUAL = (ROOT / "docs/analysis.md").read_text()


def test_the_walk_through_prints_what_it_shows(cli):
    sessions = "".join(re.findall(r"```console\n(.*?)```", WALK_THROUGH, re.DOTALL))
    steps = [step.split("\n", 1) for step in sessions.split("$ qcdfr ")[1:]]
    assert len(steps) >= 8
    for line, shown in steps:
        command, redirected, _ = line.partition(" > ")
        done = cli(*shlex.split(command))
        assert done.status == 0, done.err
        if redirected:
            assert "Block sizes" in done.out
        elif shown.endswith("...\n"):
            assert done.out.startswith(shown.removesuffix("...\n"))
        else:
            assert done.out == shown


def test_the_walk_through_shows_the_shipped_study():
    [shown] = re.findall(r"```toml\n(.*?)```", WALK_THROUGH, re.DOTALL)
    assert tomllib.loads(shown) == tomllib.loads((ROOT / "configs/r-comparison.toml").read_text())


@pytest.mark.parametrize(
    "command",
    [
        "params",
        "compare",
        "search cap",
        "search trials",
        "search r",
        "extrapolate",
        "plot",
        "import",
    ],
)
def test_the_manual_has_every_flag(command, capsys):
    with pytest.raises(SystemExit):
        main([*command.split(), "--help"])
    flags = set(re.findall(r"--[a-z][\w-]*", capsys.readouterr().out)) - {"--help"}
    assert flags <= set(re.findall(r"--[a-z][\w-]*", MANUAL))


def test_the_manual_has_every_field():
    tables = [
        qcdfr.params(101, d=5, t=5),
        qcdfr.compare(counts=["1/10", "2/10"]),
        qcdfr.extrapolate(points=["100:50/100", "110:1/100"], to=200),
    ]
    missing = {name for table in tables for name in table if f"`{name}`" not in MANUAL}
    assert missing <= {"confidence"}
