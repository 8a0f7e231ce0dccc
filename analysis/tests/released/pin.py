"""Writes `stored/` and `answers.jsonl`. Run it with the Python of the release; see README.md."""

import shutil
import tempfile
from contextlib import chdir
from pathlib import Path

import qcdfr

from .questions import (
    HERE,
    IMPORT,
    STUDIES,
    TUNE,
    all_questions,
    command_names,
    output,
    presets,
    write_answers,
)

STORING = [
    *(f"run inputs/{name}.toml --out stored/{name} --threads 1" for name in STUDIES),
    *(f"run inputs/toy.toml --out stored/shard-{i} --shard {i}/2 --threads 1" for i in (0, 1)),
    "run inputs/toy.toml --out stored/later-trials --first-trial 1536 --trials 1000 --threads 1",
    f"{IMPORT} --out stored/imported",
    "bench inputs/sweep.toml --only decoder,inversion --backend portable --out stored/costs.json",
    f"{TUNE} stored/tune --budget 1e5",
]


def released_names():
    studies = [path for folder in qcdfr.__path__ for path in Path(folder).glob("configs/*.toml")]
    return {
        "commands": [*command_names(), "search cap", "search trials", "search r"],
        "functions": qcdfr.__all__,
        "studies": sorted(path.stem for path in studies),
        **{group: list(names) for group, names in presets().items()},
    }


if not (HERE / "stored").exists():
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        shutil.copytree(HERE / "inputs", "inputs")
        for line in STORING:
            output(line)
        shutil.copytree("stored", HERE / "stored", ignore=shutil.ignore_patterns("*.png"))

names = released_names()
write_answers(HERE, names, all_questions(names))
