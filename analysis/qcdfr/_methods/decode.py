"""Decodes the user's own instances."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from qcdfr._base.errors import InputError
from qcdfr._base.records import Columns, Record
from qcdfr._runs.launch import trace
from qcdfr._runs.progress import warn_all
from qcdfr._runs.resources import Resources
from qcdfr._study.given_instances import InstanceSource, read_instances
from qcdfr._study.schema import Settings
from qcdfr._study.study import Study
from qcdfr._study.task import Task, settings_of

# Bounds the size of one job.
_BATCH_ITEMS = 2000
# The settings of BGF that other programs' reports state, and our names for them.
_STATED_SETTINGS = {
    "iterations": "max_iterations",
    "gray_threshold_diff": "gray_gap",
    "bf_masked_threshold": "masked_threshold",
    "bf_threshold_min": "threshold.minimum",
}


@dataclass(frozen=True)
class Decoding(Record):
    decoder: str
    success: bool
    iterations: int
    residual: list[int]
    settings: Settings = field(repr=False)  # those that differ between tasks of this decoder

    def columns(self) -> Columns:
        return super().columns() | self.settings


def _swept_settings(tasks: Sequence[Task], labels: dict[str, str]) -> list[Settings]:
    """For each task, what tells it from others of the same label."""
    settings = [settings_of(task) for task in tasks]
    rows = []
    for task, own in zip(tasks, settings, strict=True):
        others = [
            s for t, s in zip(tasks, settings, strict=True) if labels[t.id] == labels[task.id]
        ]
        rows.append({k: v for k, v in own.items() if any(other.get(k) != v for other in others)})
    return rows


def _mismatch(report: Settings, study: Study) -> list[str]:
    """A warning, if the study has black-gray decoders but none with the report's settings."""
    differences = {
        task.id: [
            (theirs, ours)
            for theirs, ours in _STATED_SETTINGS.items()
            if theirs in report and report[theirs] != settings_of(task).get(ours)
        ]
        for task in study.tasks
        if task.decoder["kind"] == "black-gray"
    }
    if not differences or not all(differences.values()):
        return []
    nearest, names = min(differences.items(), key=lambda item: len(item[1]))
    stated = " and ".join(f"{theirs} {report[theirs]}" for theirs, _ in names)
    remedy = " and ".join(f"{ours} = {report[theirs]}" for theirs, ours in names)
    return [
        f"the file's failures were recorded with {stated}, and {study.labels[nearest]!r} differs, "
        f"so they may decode here; to repeat them, set {remedy}"
    ]


def decode_instances(
    study: Study, source: InstanceSource, resources: Resources
) -> Iterator[Decoding]:
    """A row for each instance, and within that for each decoder."""
    warn_all(study.notes)
    tasks = study.tasks
    if any(task.population != tasks[0].population for task in tasks):
        raise InputError(f"{study.name}: decode needs a study with one code and one [instances]")
    given = read_instances(source, tasks[0].code, tasks[0].instances["syndrome_noise"])
    instances = given.items
    warn_all(given.notes + [note for each in given.reports for note in _mismatch(each, study)])
    swept = _swept_settings(tasks, study.labels)
    batch_size = max(_BATCH_ITEMS // len(tasks), 1)
    for start in range(0, len(instances), batch_size):
        batch = instances[start : start + batch_size]
        items = [instance | {"task": index} for index in range(len(tasks)) for instance in batch]
        lines = list(trace(tasks, items, resources))
        for offset in range(len(batch)):
            for task, extra, line in zip(tasks, swept, lines[offset :: len(batch)], strict=True):
                label, success = study.labels[task.id], line["residual_weight"] == 0
                yield Decoding(label, success, line["iterations"], line["residual"], extra)
