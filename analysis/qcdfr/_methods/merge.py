"""Merges result folders into one file."""

from collections.abc import Sequence
from dataclasses import replace

from qcdfr._base import grid
from qcdfr._base.errors import RunError
from qcdfr._base.files import Folder, make_folder
from qcdfr._base.reading import MAX_TRIALS
from qcdfr._runs.progress import warn
from qcdfr._runs.recount import recount, runnable
from qcdfr._runs.resources import Resources
from qcdfr._store.countfile import StoredTask, write_countfile
from qcdfr._store.estimates import estimate_files, read_estimates, write_estimates
from qcdfr._store.folders import count_files, read_folders
from qcdfr._store.imported.record import copy_imported, measured_folders
from qcdfr._store.ranges import Ranges
from qcdfr._store.results import result_of

_RECOUNT_SECONDS = 60


def _left_out(stored: StoredTask) -> list[grid.Span]:
    """The trials that lie only in ranges that were dropped for overlapping others in part."""
    chosen = grid.union(stored.ranges.without_overlap().spans)
    per_key = stored.task.trials_per_key
    lost = grid.difference(grid.union(stored.ranges.spans), chosen)
    return [(first - first % per_key, end) for first, end in lost]


def _with_left_out_trials(tasks: list[StoredTask], run_code: bool) -> list[StoredTask]:
    resources = Resources.read(max_time=_RECOUNT_SECONDS, run_code=run_code)
    wanted = [(runnable(each, resources), spans) for each in tasks if (spans := _left_out(each))]
    if not wanted:
        return tasks
    trials = sum(grid.size(spans) for _, spans in wanted)
    warn(
        f"recomputing {trials:,} trials, because stored ranges overlap in part and cannot be split"
    )
    fresh = recount(wanted, resources)
    tasks = [
        replace(
            stored,
            ranges=Ranges.joined([stored.ranges, fresh[stored.id].ranges]),
            runs=stored.runs + fresh[stored.id].runs,
        )
        if stored.id in fresh
        else stored
        for stored in tasks
    ]
    if left := sum(grid.size(_left_out(stored)) for stored in tasks):
        warn(f"{left:,} of them would take too long here; `qcdfr run DIR` adds them")
    return tasks


def _each_trial_once(stored: StoredTask) -> StoredTask:
    """The ranges that the table counts come first, so none past a stop point displaces them."""
    counted = result_of(stored).ranges
    others = stored.ranges.without_overlap(
        grid.difference([(0, MAX_TRIALS)], grid.union(counted.spans))
    )
    parts = [each.coalesced(stored.task.trials_per_key) for each in (counted, others)]
    return replace(stored, ranges=Ranges.joined(parts).without_overlap())


def merge_folders(
    folders: Sequence[Folder], out: Folder, *, current: bool = False, run_code: bool = False
) -> None:
    """Adds one file to `out` that holds each trial once, and one that holds each replica once.

    Imported counts are copied. `current` leaves out the tasks that have left their study.
    """
    measured = measured_folders(folders)
    tasks = read_folders(measured) if measured else []
    estimates = read_estimates(folders)
    folder = make_folder(out)
    # Results that contradict those already there would make the whole folder unreadable.
    if tasks and count_files(folder):
        read_folders([*measured, folder])
    if estimates and estimate_files(folder):
        read_estimates([*folders, folder])
    if current:
        estimates = [stored for stored in estimates if stored.current]
        estimated = {stored.id for stored in estimates}
        # An estimate rests on its task's trials, whoever asked for them.
        tasks = [each for each in tasks if each.standing_requests or each.id in estimated]
    merged = [_each_trial_once(stored) for stored in _with_left_out_trials(tasks, run_code)]
    for stored in merged:
        if not stored.ranges.lists_its_failures:
            raise RunError(
                f"task {stored.id}: without the trials left out, its recorded failures are "
                "incomplete; copy the .h5 files into one folder, and run the study there"
            )
    if merged:
        write_countfile(folder, merged)
    if estimates:
        write_estimates(folder, estimates)
    copy_imported(folders, folder)
