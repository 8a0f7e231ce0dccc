"""Follows each page from top to bottom, as a reader would, in an empty folder.

A block that names a file is saved as that file. A `console` block runs as written and must print
what it shows, where a line "..." stands for any lines. The `qcdfr` lines of an `sh` block run with
few trials. The lines for `sbatch` and `snakemake` have miniature runs in test_workflows.py.
"""

import re
import shlex
import tomllib
from pathlib import Path

import pytest
import qcdfr
from pages import PAGES, ROOT, blocks_of
from qcdfr._cli import parser_for
from qcdfr._study.study import read_study

pytestmark = pytest.mark.slow

# Of two values for one flag, the last one counts.
SCALED_DOWN = {
    "run": "--trials 200",
    "estimate": "--budget 3000",
    "search r": "--trials 200",
    "search code": "--security 32 --target 0.1 --threads 1",
    "tune": "--trials 200 --budget 0.01s",
    "verify": "--max-time 0.1s",
    "bench": "--backend portable",
}
# One range of these counts takes many seconds to recompute, and so do these pilots.
ONLY_PARSED = [
    "verify results/published",
    "plan study.toml --budget 1e9 --sbatch --shards 10 --threads 8",
]


def is_recipe(block):
    return block.language in ("console", "python") or re.search("^qcdfr ", block.text, re.MULTILINE)


# The code on the page of formats defines functions, which another test calls.
RECIPE_PAGES = [
    page for page in PAGES if any(map(is_recipe, blocks_of(page))) and page != "docs/format.md"
]


def execute(cli, line, extra_flags=""):
    command, _, file_name = line.partition(" #")[0].partition(" > ")
    done = cli(*shlex.split(f"{command} {extra_flags}"))
    assert done.status == 0, f"qcdfr {line}\n{done.err}"
    assert done.out, f"qcdfr {line}"
    if file_name:
        Path(file_name.strip()).write_text(done.out)
    return "" if file_name else done.out


def follow_console(cli, text):
    for step in text.split("$ qcdfr ")[1:]:
        line, _, shown = step.partition("\n")
        printed = execute(cli, line)
        pattern = "(?:.*\n)*".join(map(re.escape, re.split(r"(?m)^\.\.\.\n", shown)))
        assert re.fullmatch(pattern, printed), f"qcdfr {line} prints:\n{printed}"


def follow_shell(cli, text):
    for line in re.findall("^qcdfr (.*)", text, re.MULTILINE):
        if line in ONLY_PARSED or ("--ranks" in line and not qcdfr.info()["mpi"]):
            parser_for(line.split()[0]).parse_args(shlex.split(line, comments=True))
        else:
            flags = [flags for name, flags in SCALED_DOWN.items() if line.startswith(f"{name} ")]
            execute(cli, re.sub(r"--threads \d+", "--threads 1", line), *flags)


@pytest.mark.parametrize("page", RECIPE_PAGES)
def test_the_recipes_of_a_page_work_in_order(page, cli):
    Path("results").mkdir()
    Path("results/published").symlink_to(ROOT / "results/published")
    variables = {}
    for block_number, block in enumerate(blocks_of(page)):
        if block.file_name:
            Path(block.file_name).write_text(block.text)
        elif block.language == "console":
            follow_console(cli, block.text)
        elif block.language == "sh":
            follow_shell(cli, block.text)
        elif block.language == "python":
            # As in a notebook, the source of a function can be found again.
            cell = Path(f"cell-{block_number}.py").resolve()
            cell.write_text(block.text)
            exec(compile(block.text, cell, "exec"), variables)


@pytest.mark.parametrize("page", [page for page in PAGES if blocks_of(page, "toml")])
def test_every_study_and_part_of_one_is_valid(page, monkeypatch):
    monkeypatch.chdir(ROOT / "examples")
    for block in blocks_of(page, "toml"):
        shown = tomllib.loads(block.text)
        if "threshold" in shown:
            shown = {"decoder": shown}
        rest = {"trials": 1, "code": "bike-l1", "decoder": {"kind": "bf-max"}}
        assert read_study(rest | shown).tasks


def test_the_page_on_python_shows_the_examples():
    shown = {each.file_name: each.text for each in blocks_of("docs/python.md") if each.file_name}
    assert len(shown) == 5
    assert shown == {name: (ROOT / "examples" / name).read_text() for name in shown}
