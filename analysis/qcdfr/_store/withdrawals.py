"""Tasks that have left their study. No stored file changes: a later request names them."""

from collections import defaultdict
from collections.abc import Iterable, Mapping

from qcdfr._study.schema import Settings
from qcdfr._study.study import Study
from qcdfr._study.task import Task


def withdrawal(study: Study, others: Iterable[tuple[str, Task, Settings]]) -> Settings:
    """What the study adds to its first request, given the stored tasks that it lacks.

    `others` holds their ids, tasks and requests, oldest first. Another seed, or another
    dictionary, adds to a study and does not replace it.
    """
    times = {
        task_id: request["time_ns"]
        for task_id, task, request in (others if study.path else [])
        if request["study"] == study.name and task.seed == study.tasks[0].seed
    }
    return {"withdraws": dict(sorted(times.items()))} if times else {}


def withdrawal_times(requests: Iterable[Settings]) -> dict[str, dict[str, int]]:
    """By task id and then study: the time of the last request that was withdrawn."""
    times: dict[str, dict[str, int]] = defaultdict(dict)
    for request in requests:
        for task_id, time in request.get("withdraws", {}).items():
            times[task_id][request["study"]] = max(time, times[task_id].get(request["study"], 0))
    return times


def stands(request: Settings, withdrawn: Mapping[str, int]) -> bool:
    """`withdrawn` holds the times for the request's own task."""
    return bool(request["time_ns"] > withdrawn.get(request["study"], -1))
