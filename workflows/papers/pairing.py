"""Pairs each published figure with the stored task that repeats it."""

from dataclasses import dataclass
from functools import cached_property

import pandas as pd
import qcdfr
from page_parts import Row, task_ids
from published import Experiment, Figure

# What sets the tasks of one decoder apart.
_SETTINGS = ["r", "threshold.delta", "update", "reduced_weight", "errors.overlap"]


@dataclass(frozen=True)
class Pairing:
    name: str  # empty if the task is alone in its experiment
    by_cap: pd.DataFrame  # the task's rows, from cap 1 up
    figure: Figure

    @cached_property
    def rows(self) -> list[Row]:
        return self.by_cap.to_dict("records")


def _names(tasks: pd.DataFrame) -> list[str]:
    if tasks["decoder"].nunique() > 1:
        return list(tasks["decoder"])
    varying = [name for name in _SETTINGS if name in tasks and tasks[name].nunique() > 1]
    rows = tasks[varying].convert_dtypes().to_dict("records")
    return [", ".join(f"{name} = {value}" for name, value in row.items()) for row in rows] or [""]


def pairings(experiment: Experiment, by_cap: pd.DataFrame) -> list[Pairing]:
    counted = by_cap[by_cap["trials"] > 0].drop_duplicates("task", keep="last").set_index("task")
    for study in experiment.studies:
        if not set(task_ids(study)) <= set(counted.index):
            raise qcdfr.InputError(
                f"counts of {study} are missing; add them with `qcdfr run {study} --out`"
            )
    tasks = counted.loc[[task for s in experiment.studies for task in task_ids(s)]].reset_index()
    figures = {
        task: figure
        for figure in experiment.figures
        for task in qcdfr.load(tasks, where=figure.where)["task"]
    }
    return [
        Pairing(name, by_cap[by_cap["task"] == task], figures[task])
        for name, task in zip(_names(tasks), tasks["task"], strict=True)
        if task in figures
    ]
