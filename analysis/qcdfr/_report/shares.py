"""What an instance family adds to the average DFR, and the error floor that such shares sum to."""

import math
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from qcdfr._study.task import Task
from qcdfr._theory.code import possible_overlaps
from qcdfr._theory.densities import log_density, log_error_density, log_expected_words
from qcdfr._theory.spectrum import distances

# An overlap is summed only if a uniform error has it with fewer words than this, on average.
RARE = 0.01
_Row = dict[str, Any]


def family_fields(task: Task, statistics: _Row) -> _Row:
    keys, errors = task.instances["keys"], task.instances["errors"]
    fields: _Row = {}
    if keys["family"] == "fixed" and errors["family"] == "pairs":
        fields["multiplicity"] = int(
            np.sum(distances(keys["h"][0], task.code.r) == errors["distance"])
        )
    is_plain = keys["family"] in ("uniform", "fixed") and errors["family"] == "uniform"
    if not is_plain and (logarithm := log_density(task.code, task.instances)) is not None:
        density = math.exp(logarithm)
        fields |= {
            "density": density,
            "log2_density": logarithm / math.log(2),
            "share": None if statistics["dfr"] is None else density * statistics["dfr"],
            "share_low": density * statistics["ci_low"],
            "share_high": density * statistics["ci_high"],
        }
    return fields


def _rare_overlaps(task: Task) -> list[int]:
    """From the largest possible down to the first that is not rare."""
    name, rare = task.instances["errors"]["set"], []
    for overlap in reversed(possible_overlaps(task.code, name)):
        if log_expected_words(task.code, name, overlap) >= math.log(RARE):
            break
        rare.append(overlap)
    return rare[::-1]


def _floor_of(task: Task, row_at: dict[int, Callable[[float], _Row]], confidence: float) -> _Row:
    rare = _rare_overlaps(task)
    summed = [overlap for overlap in rare if overlap in row_at]
    if not summed:
        return {}
    estimate = low = high = 0.0
    for overlap in rare[rare.index(summed[0]) :]:
        logarithm = log_error_density(task.code, task.instances["errors"] | {"overlap": overlap})
        density = math.exp(logarithm or 0.0)
        if overlap not in row_at:
            high += density
            continue
        # Bonferroni: all the intervals hold together.
        row = row_at[overlap](1 - (1 - confidence) / len(summed))
        estimate += density * (row["dfr"] or 0)
        low, high = low + density * row["ci_low"], high + density * row["ci_high"]
    return {
        "floor": estimate,
        "floor_low": low,
        "floor_high": min(high, 1.0),
        "floor_overlaps": summed,
        "floor_rare_from": rare[0],
    }


def floor_fields(
    measured: Sequence[tuple[Task, int, Callable[[float], _Row]]], confidence: float
) -> list[_Row]:
    """For each (task, cap, its row at a confidence): the sum over its sweep of overlaps, if any."""
    sweeps: dict[str, dict[int, int]] = defaultdict(dict)
    for index, (task, cap, _) in enumerate(measured):
        errors = task.instances["errors"]
        if errors["family"] == "near-codeword":
            rest = replace(task, instances=task.instances | {"errors": errors | {"overlap": 0}})
            sweeps[f"{rest.id} {cap}"][errors["overlap"]] = index
    fields: list[_Row] = [{} for _ in measured]
    for sweep in sweeps.values():
        if len(sweep) > 1:
            rows = {overlap: measured[index][2] for overlap, index in sweep.items()}
            floor = _floor_of(measured[next(iter(sweep.values()))][0], rows, confidence)
            for index in sweep.values():
                fields[index] = floor
    return fields
