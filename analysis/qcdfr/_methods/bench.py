"""Runs qcdfr-bench (drivers/bench) for some codes and decoders."""

import json
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterable, Sequence
from dataclasses import asdict, fields, replace
from functools import cache
from pathlib import Path

from qcdfr._base.errors import InputError, RunError
from qcdfr._base.installed import find_program
from qcdfr._runs.job import Order, job_text
from qcdfr._runs.progress import warn_all
from qcdfr._runs.resources import installation_info
from qcdfr._store.costs import Costs, DecoderCost, Machine, PrimitiveCost, cost_key, costly_settings
from qcdfr._study.schema import Settings
from qcdfr._study.study import read_study
from qcdfr._study.task import Task
from qcdfr._theory.arithmetic import least_auxiliary, least_factor
from qcdfr._theory.code import Code

DECODER_GROUP = "decoder"
_LONGER_CAP = 5
_PASSES = 7
_SECONDS_TO_REPEAT = 10
# The cap of Guimarães's constant-time decryption.
_THESIS_CAP = 11
# Those of its Table 4.1.
_LONGEST_GAPS = [512, 1024, 2048, 4096]
_SECURITY = 128


def _lines(*arguments: str | Path) -> list[Settings]:
    if not (program := find_program("qcdfr-bench")):
        raise RunError("qcdfr-bench is missing from this installation; reinstall qcdfr")
    done = subprocess.run([program, *arguments], capture_output=True, text=True)
    if done.returncode:
        raise RunError(f"the benchmark failed with status {done.returncode}: {done.stderr.strip()}")
    return [json.loads(line) for line in done.stdout.splitlines()]


@cache
def offer() -> Settings:
    """The `backends` and `groups` that can be timed here, and the `clock`."""
    return _lines()[0]


@cache
def _margins(r: int, d: int) -> Settings:
    """What keeps the shortened inversion and the bounded gaps from failing."""
    gaps = [(most, least_auxiliary(r, d, most, _SECURITY)) for most in _LONGEST_GAPS if most <= r]
    return {"shortening": least_factor(r, _SECURITY), "gaps": gaps}


def _timed(
    tasks: Sequence[Task], backend: str, groups: Sequence[str], margins: Settings | None = None
) -> list[Settings]:
    with tempfile.TemporaryDirectory(prefix="qcdfr-") as folder:
        job = Path(folder, "job.json")
        job.write_text(job_text([Order(task, request=margins or {}) for task in tasks]))
        return _lines(job, backend, *groups)


def usual_task(code: Code) -> Task:
    """The decoder inside the primitives. It suits any code, so they depend on the code alone."""
    has_model = 0 < 2 * code.t < code.n
    threshold = {"rule": "syndrome"} if has_model else {"rule": "max-delta", "delta": 0}
    decoder = {"max_iterations": _THESIS_CAP, "threshold": threshold}
    return read_study({"code": asdict(code), "decoder": [decoder]}).tasks[0]


def _primitives(code: Code, backend: str, groups: Sequence[str]) -> list[PrimitiveCost]:
    lines = _timed([usual_task(code)], backend, groups, _margins(code.r, code.d))
    return [
        PrimitiveCost(**asdict(code), **{k: v for k, v in line.items() if k != "task"})
        for line in lines
    ]


def _without_obstacles(labelled: Iterable[tuple[str, Task]]) -> list[tuple[str, Task]]:
    distinct = list({cost_key(task): (label, task) for label, task in labelled}.values())
    lines = _timed([task for _, task in distinct], offer()["backends"][0], [])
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
    return replace(
        costs[0],
        cycles_at_1=min(cost.cycles_at_1 for cost in costs),
        cycles_at_5=min(cost.cycles_at_5 for cost in costs),
    )


def measure(
    labelled: Sequence[tuple[str, Task]],
    backends: Sequence[str],
    groups: Sequence[str],
    announce: Callable[[str], object] = lambda part: None,
) -> Costs:
    """Times the tasks' decoders, and the other groups for each of their codes."""
    decoders = _without_obstacles(labelled) if DECODER_GROUP in groups else []
    others = [group for group in groups if group != DECODER_GROUP]
    codes = dict.fromkeys(task.code for _, task in labelled if others)
    info = installation_info() | offer()
    primitive_passes, decoder_passes = [], []
    end = time.monotonic() + _SECONDS_TO_REPEAT
    # On a shared machine, everything is slower for spells that outlast a row.
    for number in range(1, _PASSES + 1):
        announce(f"pass {number} of at most {_PASSES}")
        primitive_passes.append(
            [
                cost
                for code in codes
                for each in backends
                for cost in _primitives(code, each, others)
            ]
        )
        decoder_passes.append(
            [cost for each in backends if decoders for cost in _decoders(decoders, each)]
        )
        if number > 1 and time.monotonic() > end:
            break
    return Costs(
        Machine(*(info[field.name] for field in fields(Machine))),
        [min(row, key=lambda cost: cost.cycles) for row in zip(*primitive_passes, strict=True)],
        [_least(row) for row in zip(*decoder_passes, strict=True)],
    )
