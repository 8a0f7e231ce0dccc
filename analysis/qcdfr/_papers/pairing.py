"""Pairs each published figure with the stored task that repeats it."""

from collections.abc import Mapping
from dataclasses import dataclass

from qcdfr._base.errors import InputError
from qcdfr._papers.figures import Experiment, Figure
from qcdfr._report.records import Row
from qcdfr._report.rows import row_for
from qcdfr._report.selection import matching, short_names
from qcdfr._stats.bounds import DEFAULT_CONFIDENCE
from qcdfr._store.results import Result
from qcdfr._study.study import read_study


@dataclass(frozen=True)
class Pairing:
    name: str  # what sets the task apart in its experiment; empty if it is alone
    result: Result
    figure: Figure

    def row(self, cap: int) -> Row:
        return row_for(self.result, cap, DEFAULT_CONFIDENCE)


def _stored(study: str, results: Mapping[str, Result]) -> list[Result]:
    found = [results.get(task.id) for task in read_study(study).tasks]
    stored = [each for each in found if each and each.ranges.trials]
    if len(stored) < len(found):
        raise InputError(f"counts of {study} are missing; add them with `qcdfr run {study} --out`")
    return stored


def pairings(experiment: Experiment, results: Mapping[str, Result]) -> list[Pairing]:
    stored = [result for study in experiment.studies for result in _stored(study, results)]
    rows = [row_for(result, None, DEFAULT_CONFIDENCE) for result in stored]
    names = short_names(rows) if len(rows) > 1 else [""]
    figures = {
        row.task: figure for figure in experiment.figures for row in matching(rows, figure.where)
    }
    return [
        Pairing(name, result, figures[result.task.id])
        for name, result in zip(names, stored, strict=True)
        if result.task.id in figures
    ]
