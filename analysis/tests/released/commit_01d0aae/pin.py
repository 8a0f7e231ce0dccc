"""Writes `stored/` and `answers.jsonl`. Run it with the Python of 01d0aae; see ../README.md."""

import json
import shutil
import tempfile
from contextlib import chdir
from pathlib import Path

import qcdfr

from ..questions import command_names, output, write_answers
from .questions import HERE, IMPORT, SHARD, all_questions, listed_failures

BUDGETS = {"subset": "2e5", "t-ladder": "4e5", "overlap-ladder": "6e6", "plain": "1e5"}
STORING = [
    *(
        f"estimate inputs/rare.toml --method {method} --budget {budget} --out stored/methods"
        for method, budget in BUDGETS.items()
    ),
    "estimate inputs/rare.toml --method subset --budget 1e4 --out stored/gave-up",
    *(
        f"estimate inputs/near-codeword.toml --method {method} --budget 1e5 "
        "--out stored/near-codeword"
        for method in ["subset", "overlap-ladder"]
    ),
    *(f"{SHARD} {index}/2 --out stored/shard-{index}" for index in (0, 1)),
    *(f"run inputs/{name}.toml --out stored/{name}" for name in ["decoders", "every-function"]),
    f"{IMPORT} --out stored/imported",
]


def store():
    shutil.copytree(HERE / "inputs", "inputs")
    for line in STORING:
        output(line)
    # A note names its host, and its study by an absolute path.
    for path in Path("stored").rglob(".status-*.json"):
        note = json.loads(path.read_text().replace(f"{Path.cwd()}/", ""))
        path.write_text(json.dumps(note | {"host": "host"}))
    shutil.copytree("stored", HERE / "stored")


def released_names():
    return {
        "commands": [*command_names(), "search cap", "search trials", "search r", "search code"],
        "functions": qcdfr.__all__,
        "trials": [
            [name, min(each["trial"] for each in listed_failures(f"stored/{name}"))]
            for name in ["methods", "near-codeword"]
        ],
    }


if not (HERE / "stored").exists():
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        store()
with chdir(HERE):
    names = released_names()
write_answers(HERE, names, all_questions(names))
