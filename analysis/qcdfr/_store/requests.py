"""What was asked for, as counts, estimates and notes store it. docs/format.md has the fields."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path

from qcdfr._base.errors import InputError
from qcdfr._base.grid import Span
from qcdfr._study.schema import Settings
from qcdfr._study.stop import StopRule
from qcdfr._study.study import Study
from qcdfr._study.task import Task


@dataclass(frozen=True, kw_only=True)
class Request:
    """What one command asked of one task."""

    study: str = ""
    label: str = ""
    position: int = 0  # of the task in its study
    time_ns: int = 0
    # The tasks that have left the study, so that no stored file has to change: by id, the time of
    # their last request.
    withdraws: Mapping[str, int] = field(default_factory=dict)
    behaviour: str = ""  # of a user's decoder; see _runs/behaviour.py

    # The rest is only for trials.
    windows: tuple[Span, ...] = ()
    stop: StopRule | None = None
    for_estimate: bool = False  # they are one stage of an estimate, and none is ever missing
    adaptive: bool = False  # earlier results chose their number

    @classmethod
    def from_settings(cls, settings: Settings) -> "Request":
        stop = settings.get("stop")
        return cls(
            study=settings["study"],
            label=settings.get("label", ""),
            position=settings.get("position", 0),
            time_ns=settings.get("time_ns", 0),
            withdraws=settings.get("withdraws", {}),
            behaviour=settings.get("behaviour", ""),
            windows=tuple((first, end) for first, end in settings.get("windows", ())),
            stop=StopRule(**stop, gives_up=settings.get("gives_up", False)) if stop else None,
            for_estimate=settings.get("for_estimate", False),
            adaptive=settings.get("adaptive", False),
        )

    @property
    def undated_settings(self) -> Settings:
        """As a job holds it. The runner adds the time."""
        settings: Settings = {"study": self.study, "label": self.label, "position": self.position}
        if self.windows:
            settings["windows"] = [list(window) for window in self.windows]
            settings["stop"] = self.stop.settings if self.stop else None
        optional = {
            "gives_up": self.stop and self.stop.gives_up,
            "withdraws": dict(sorted(self.withdraws.items())),
            "behaviour": self.behaviour,
            "for_estimate": self.for_estimate,
            "adaptive": self.adaptive,
        }
        return settings | {name: value for name, value in optional.items() if value}

    @property
    def settings(self) -> Settings:
        return self.undated_settings | {"time_ns": self.time_ns}

    @property
    def first_trial(self) -> int:
        return self.windows[0][0]

    @property
    def end_trial(self) -> int:
        return self.windows[-1][1]

    def stands(self, withdrawn: Mapping[str, int]) -> bool:
        """`withdrawn` is what `withdrawal_times` gives for this request's task."""
        return self.time_ns > withdrawn.get(self.study, -1)


def requests_of(
    study: Study, others: Iterable[tuple[str, Task, Request]] = ()
) -> dict[str, Request]:
    """By task id. The first withdraws the stored tasks that have left the study.

    `others` holds the ids, tasks and requests of those that the study lacks, oldest first. Another
    seed, or another dictionary, adds to a study and does not replace it.
    """
    requests = {
        task.id: Request(
            study=study.name,
            label=study.labels[task.id],
            position=position,
            behaviour=study.behaviours.get(task.id, ""),
        )
        for position, task in enumerate(study.tasks)
    }
    first = study.tasks[0]
    withdraws = {
        task_id: request.time_ns
        for task_id, task, request in (others if study.path else [])
        if request.study == study.name and task.seed == first.seed
    }
    return requests | {first.id: replace(requests[first.id], withdraws=withdraws)}


def check_same_behaviour(task_id: str, stored: Iterable[tuple[Path, Request]]) -> None:
    files = {request.behaviour: file for file, request in stored if request.behaviour}
    if len(files) > 1:
        first, second, *_ = files.values()
        raise InputError(
            f"{first} and {second} hold task {task_id}, but its decoder behaved differently for "
            "them, perhaps through a data file, a package or a compiler flag. Their results cannot "
            "be combined; keep them apart"
        )


def withdrawal_times(requests: Iterable[Request]) -> dict[str, dict[str, int]]:
    """By task id and then study: the time of the last request that was withdrawn."""
    times: dict[str, dict[str, int]] = defaultdict(dict)
    for request in requests:
        for task_id, time in request.withdraws.items():
            times[task_id][request.study] = max(time, times[task_id].get(request.study, 0))
    return times
