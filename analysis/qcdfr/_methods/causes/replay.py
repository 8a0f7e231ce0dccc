"""Decodes one trial again, iteration by iteration."""

import itertools
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from qcdfr._base.errors import located
from qcdfr._base.reading import MAX_TRIALS, read_integer
from qcdfr._base.records import Record
from qcdfr._methods.causes.failures import FailureSource, Instance, choose_tasks, stored_of
from qcdfr._report.kept_failures import kept_failures
from qcdfr._report.records import Origin, Subject
from qcdfr._report.selection import Where
from qcdfr._runs.launch import trace
from qcdfr._runs.progress import warn_all
from qcdfr._runs.recount import runnable
from qcdfr._runs.resources import Resources
from qcdfr._store.estimates import StoredEstimates
from qcdfr._study import presets
from qcdfr._study.schema import Settings
from qcdfr._study.study import StudySource, as_written, read_study
from qcdfr._study.task import Task


@dataclass(frozen=True)
class Step(Record):
    """Iteration 0 is the start. Flips are net: a position flipped twice counts as neither."""

    subject: Subject
    trial: int
    iteration: int
    threshold: int | None
    right_flips: int
    wrong_flips: int
    syndrome_weight: int
    residual_weight: int


@dataclass(frozen=True)
class Replay:
    label: str
    task: Task
    trial: int
    instance: Instance
    states: list[Settings]  # before the first iteration, and after each

    @property
    def outcome(self) -> str:
        last = self.states[-1]
        if last["residual_weight"] == 0:
            return "success"
        cleared = last["syndrome_weight"] <= self.task.instances["syndrome_noise"]
        return "miscorrection" if cleared else "failure"

    @property
    def steps(self) -> list[Step]:
        subject, steps = Subject.of(self.task, self.label), []
        for before, after in itertools.pairwise([self.states[0], *self.states]):
            old, new = set(before["residual"]), set(after["residual"])
            step = Step(
                subject=subject,
                trial=self.trial,
                iteration=after["iterations"],
                threshold=after["threshold"] or None,
                right_flips=len(old - new),
                wrong_flips=len(new - old),
                syndrome_weight=after["syndrome_weight"],
                residual_weight=after["residual_weight"],
            )
            steps.append(step)
        return steps


def _other_decoders(source: StudySource, task: Task) -> list[tuple[str, Task]]:
    """A preset, or a study's decoders, on the task's own instances."""
    is_preset = isinstance(source, str) and source.lower() in presets.DECODERS
    if is_preset and not Path(str(source)).is_file():
        source = {"code": vars(task.code), "decoder": source}
    study = read_study(source)
    warn_all(study.notes_on(lambda _: [task.code]))
    fitting = [each for each in study.tasks if each.code == task.code] or study.tasks
    others = [(study.labels[each.id], replace(task, decoder=each.decoder)) for each in fitting]
    checked = [(label, read_study(as_written(other.settings)).tasks[0]) for label, other in others]
    return list({other.id: (label, other) for label, other in checked}.values())


def _instance_and_its_tasks(
    sources: list[FailureSource], index: int
) -> tuple[Settings, list[FailureSource]]:
    """The index of a failure that a replica kept stands for that instance, not for a trial."""
    for stored in (each for each in sources if isinstance(each, StoredEstimates)):
        for kept in kept_failures(stored):
            if kept.item["trial"] == index and "key" in kept.item:
                return kept.item, [stored]
    return {"trial": index}, sources


def replay_trial(
    folders: Sequence[Origin],
    *,
    trial: object,
    task: str | None,
    decoder: StudySource | None,
    where: Where = None,
    run_code: bool = False,
) -> list[Replay]:
    results, resources = choose_tasks(folders, task, where), Resources.read(run_code=run_code)
    index = read_integer(trial, 0, MAX_TRIALS - 1, "--trial")
    instance, results = _instance_and_its_tasks(results, index)
    chosen: dict[str, tuple[str, Task]] = {}
    for result in results:
        own = runnable(stored_of(result), resources)
        chosen.setdefault(own.id, (result.label, own))
        if decoder is not None:
            with located("--decoder"):
                for label, other in _other_decoders(decoder, own):
                    chosen.setdefault(other.id, (label, other))
    tasks = [task for _, task in chosen.values()]
    items = [instance | {"task": number} for number in range(len(tasks))]
    lines = trace(tasks, items, resources, instance=True, steps=True, step_residuals=True)
    return [
        Replay(label, task, index, Instance.traced(line, task), line["steps"])
        for (label, task), line in zip(chosen.values(), lines, strict=True)
    ]
