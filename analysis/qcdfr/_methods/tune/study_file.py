"""Writes a task as a study file."""

from collections.abc import Sequence
from dataclasses import asdict
from typing import Any

import tomlkit

from qcdfr._study.kinds import DECODER
from qcdfr._study.schema import without_defaults
from qcdfr._study.study import Study, as_written
from qcdfr._study.task import Task


def _inline(value: Any) -> Any:
    if not isinstance(value, dict):
        return value
    table = tomlkit.inline_table()
    table.update(value)
    return table


def study_text(task: Task, label: str, template: Study, comments: Sequence[str]) -> str:
    """The study has the trials and the stop rule of `template`."""
    document = tomlkit.document()
    for line in comments:
        document.add(tomlkit.comment(line))
    trials = {"trials": template.trials} if template.trials else {}
    document.update({"seed": task.seed, **trials, "code": asdict(task.code)})
    if instances := as_written(task.population)["instances"]:
        document["instances"] = {key: _inline(value) for key, value in instances.items()}
    decoder = {"name": label, "kind": None, "max_iterations": task.max_iterations}
    decoder |= without_defaults(DECODER, task.decoder, task.code)
    table = tomlkit.table()
    table.update({key: _inline(value) for key, value in decoder.items()})
    document.add(tomlkit.nl())
    document["decoder"] = tomlkit.items.AoT([table])
    if template.stop:
        document["stop"] = template.stop.settings
    return tomlkit.dumps(document)
