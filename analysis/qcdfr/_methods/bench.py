"""Runs qcdfr-bench (drivers/bench) for some codes and decoders."""

import itertools
import json
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterable, Sequence
from dataclasses import asdict, fields, replace
from functools import cache
from pathlib import Path

from qcdfr._base.errors import InputError, RunError, located
from qcdfr._base.files import Folder
from qcdfr._base.installed import find_program
from qcdfr._base.reading import read_integer
from qcdfr._report.rows import read_sources
from qcdfr._runs.job import Order, job_text
from qcdfr._runs.progress import warn, warn_all
from qcdfr._runs.resources import installation_info
from qcdfr._store.costs import (
    Costs,
    DecoderCost,
    Machine,
    PrimitiveCost,
    check_destination,
    cost_key,
    costly_settings,
    write_costs,
)
from qcdfr._store.estimates import StoredEstimates
from qcdfr._store.results import Result
from qcdfr._study.presets import CODES
from qcdfr._study.schema import Settings, read_name
from qcdfr._study.study import read_study
from qcdfr._study.task import Task
from qcdfr._theory.arithmetic import least_auxiliary, least_factor
from qcdfr._theory.code import MAX_BLOCK_SIZE, MAX_COLUMN_WEIGHT, Code

DECODER_GROUP = "decoder"
_LONGER_CAP = 5
_PASSES = 7
_SECONDS_TO_REPEAT = 10
# The cap of Guimarães's constant-time decryption.
_THESIS_CAP = 11
# Those of its Table 4.1.
_LONGEST_GAPS = [512, 1024, 2048, 4096]
_SECURITY = 128
_PAPERS_CODE = CODES["bike-r1-l5"].code


def _lines(*arguments: str | Path) -> list[Settings]:
    if not (program := find_program("qcdfr-bench")):
        raise RunError("qcdfr-bench is missing from this installation; reinstall qcdfr")
    done = subprocess.run([program, *arguments], capture_output=True, text=True)
    if done.returncode:
        raise RunError(f"the benchmark failed with status {done.returncode}: {done.stderr.strip()}")
    return [json.loads(line) for line in done.stdout.splitlines()]


@cache
def available() -> Settings:
    """The `backends` and `groups` that can be timed here, and the `clock`."""
    return _lines()[0]


@cache
def _margins(r: int, d: int) -> Settings:
    """The settings at which the shortened inversion and the bounded gaps fail rarely enough."""
    gaps = [(most, least_auxiliary(r, d, most, _SECURITY)) for most in _LONGEST_GAPS if most <= r]
    return {"shortening": least_factor(r, _SECURITY), "gaps": gaps}


def _timed(
    tasks: Sequence[Task], backend: str, groups: Sequence[str], margins: Settings | None = None
) -> list[Settings]:
    with tempfile.TemporaryDirectory(prefix="qcdfr-") as folder:
        job = Path(folder, "job.json")
        job.write_text(job_text([Order(task, margins=margins or {}) for task in tasks]))
        return _lines(job, backend, *groups)


def usual_task(code: Code) -> Task:
    """The decoder inside the primitives. It suits any code, so they depend on the code alone."""
    has_model = 0 < 2 * code.t < code.n
    threshold = {"rule": "syndrome"} if has_model else {"rule": "max-delta", "delta": 0}
    decoder = {"max_iterations": _THESIS_CAP, "threshold": threshold}
    return read_study({"code": asdict(code), "decoder": [decoder]}).tasks[0]


def _primitives(code: Code, backend: str, groups: Sequence[str]) -> list[PrimitiveCost]:
    lines = _timed([usual_task(code)], backend, groups, _margins(code.r, code.d))
    measured = [{name: line[name] for name in line.keys() - {"task"}} for line in lines]
    return [PrimitiveCost(**asdict(code), **each) for each in measured]


def _with_constant_time_form(labelled: Iterable[tuple[str, Task]]) -> list[tuple[str, Task]]:
    distinct = list({cost_key(task): (label, task) for label, task in labelled}.values())
    lines = _timed([task for _, task in distinct], available()["backends"][0], [])
    obstacles = {line["task"]: line["obstacle"] for line in lines}
    notes = [f"decoder {distinct[i][0]!r} has no cost: {why}" for i, why in obstacles.items()]
    if len(obstacles) == len(distinct):
        raise InputError(notes[0])
    warn_all(notes)
    return [each for number, each in enumerate(distinct) if number not in obstacles]


def _decoders(labelled: Sequence[tuple[str, Task]], backend: str) -> list[DecoderCost]:
    tasks = [replace(t, decoder=t.decoder | {"max_iterations": _LONGER_CAP}) for _, t in labelled]
    cycles: list[dict[str, int]] = [{} for _ in tasks]
    for line in _timed(tasks, backend, [DECODER_GROUP]):
        cycles[line["task"]][line["variant"]] = line["cycles"]
    return [
        DecoderCost(label, t.code.n0, t.code.r, t.code.d, costly_settings(t), backend, **measured)
        for (label, t), measured in zip(labelled, cycles, strict=True)
    ]


def _least(costs: Sequence[DecoderCost]) -> DecoderCost:
    at_1, at_5 = min(each.cycles_at_1 for each in costs), min(each.cycles_at_5 for each in costs)
    return replace(costs[0], cycles_at_1=at_1, cycles_at_5=at_5)


def measure(
    labelled: Sequence[tuple[str, Task]],
    backends: Sequence[str],
    groups: Sequence[str],
    *,
    quiet: bool = True,
) -> Costs:
    """Times the tasks' decoders, and the other groups for each of their codes."""
    decoders = _with_constant_time_form(labelled) if DECODER_GROUP in groups else []
    others = [group for group in groups if group != DECODER_GROUP]
    codes = dict.fromkeys(task.code for _, task in labelled if others)
    info = installation_info() | available()
    primitive_passes, decoder_passes = [], []
    end = time.monotonic() + _SECONDS_TO_REPEAT
    # Other work on the machine can slow down a whole pass, so each row keeps its fastest pass.
    for number in range(1, _PASSES + 1):
        if not quiet:
            print(f"qcdfr: timing, pass {number} of at most {_PASSES}", file=sys.stderr)
        pairs = itertools.product(codes, backends)
        primitive_passes.append(
            [c for code, each in pairs for c in _primitives(code, each, others)]
        )
        decoder_passes.append(
            [c for each in backends if decoders for c in _decoders(decoders, each)]
        )
        if number > 1 and time.monotonic() > end:
            break
    return Costs(
        Machine(*(info[field.name] for field in fields(Machine))),
        [min(row, key=lambda cost: cost.cycles) for row in zip(*primitive_passes, strict=True)],
        [_least(row) for row in zip(*decoder_passes, strict=True)],
    )


def _chosen(flag: str, text: str | None, known: list[str]) -> list[str]:
    with located(flag):
        chosen = known if text is None else [read_name(n.strip(), known) for n in text.split(",")]
    return [name for name in known if name in chosen]


def _code(size: str, d: object, t: object) -> Code:
    r = read_integer(size.strip(), 3, MAX_BLOCK_SIZE, "--r")
    usual = next((c.code for c in CODES.values() if (c.code.n0, c.code.r) == (2, r)), _PAPERS_CODE)
    d = read_integer(d or usual.d, 1, min(r, MAX_COLUMN_WEIGHT), "--d")
    return Code(r, d, read_integer(t or usual.t, 0, 2 * r, "--t"))


def _tasks_in(folder: Path) -> list[tuple[str, Task]]:
    own = [each for each in read_sources([folder]) if isinstance(each, Result | StoredEstimates)]
    if not own:
        raise InputError(f"{folder} holds only imported counts, whose decoders cannot be timed")
    return [(each.label, each.task) for each in own]


def _tasks_to_time(
    source: str | None, r: str | None, d: object, t: object
) -> tuple[str, list[tuple[str, Task]]]:
    """A name for the cost file, and the tasks with their labels."""
    if not source:
        codes = [_code(size, d, t) for size in (r or str(_PAPERS_CODE.r)).split(",")]
        name = "-".join(dict.fromkeys(f"r{code.r}" for code in (codes[0], codes[-1])))
        return name, [("bitflip", usual_task(code)) for code in codes]
    if r or d or t:
        raise InputError("--r, --d and --t do not go with a study or folder, which has its codes")
    if (folder := Path(source)).is_dir():
        return folder.resolve().name, _tasks_in(folder)
    study = read_study(source)
    return study.default_folder.name, [(study.labels[task.id], task) for task in study.tasks]


def measure_and_store(
    source: str | None,
    r: str | None,
    d: object,
    t: object,
    backend: str | None,
    only: str | None,
    out: Folder | None,
) -> tuple[Costs, Path]:
    """The arguments are those of `qcdfr bench`. Returns the costs, and their file."""
    backends = _chosen("--backend", backend, available()["backends"])
    groups = _chosen("--only", only, available()["groups"])
    name, labelled = _tasks_to_time(source, r, d, t)
    path = Path(out or f"results/costs/{name}.json")
    check_destination(path)
    costs = measure(labelled, backends, groups, quiet=False)
    if kept := write_costs(path, costs):
        warn(f"the earlier {path.name} is kept as {kept}")
    return costs, path
