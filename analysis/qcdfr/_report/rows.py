"""The DFR table as records: one for each task and cap."""

from collections.abc import Iterable, Sequence
from dataclasses import asdict
from functools import partial
from typing import Any, TypeAlias

from qcdfr._base.errors import located
from qcdfr._base.files import Folder
from qcdfr._base.reading import MAX_TRIALS, read_confidence, read_integer
from qcdfr._report.shares import family_fields, floor_fields
from qcdfr._stats.bounds import DEFAULT_CONFIDENCE, bounds_for, clopper_pearson, confidence_sequence
from qcdfr._store.imported.record import Imported, imported_files, measured_folders, read_imported
from qcdfr._store.results import Result, read_results
from qcdfr._study.task import Task, dotted, settings_of

Row: TypeAlias = dict[str, Any]
Source: TypeAlias = Result | Imported


def read_sources(folders: Iterable[Folder]) -> list[Source]:
    """The measured results of the folders, and then their imported counts."""
    folders = list(folders)
    measured = measured_folders(folders)
    files = [file for folder in folders for file in imported_files(folder)]
    imported = {record.id: record for file in files for record in read_imported(file)}
    in_order = sorted(imported.values(), key=lambda each: (each.label, each.r or 0, each.source))
    return [*(read_results(measured) if measured or not folders else []), *in_order]


def identity_of(task_id: str, label: str, task: Task) -> Row:
    code = asdict(task.code)
    return {"task": task_id, "decoder": label} | {key: code[key] for key in ("n0", "r", "d", "t")}


def _imported_bounds(record: Imported, failures: int, confidence: float) -> Row:
    statistics = bounds_for(failures, record.trials, confidence, sequential=record.sequential)
    if (size := record.trials_per_key) == 1:
        return statistics
    # Totals do not say how many keys failed, so each end takes its worst case.
    method = confidence_sequence if record.sequential else clopper_pearson
    keys = -(-record.trials // size)
    fewest = method(-(-failures // size), keys, confidence)
    most = method(min(failures, keys), keys, confidence)
    return statistics | {
        "ci_low": fewest.low * keys / record.trials,
        "ci_high": most.high,
        "upper": most.upper,
        "upper_method": "over-keys",
    }


def _imported_row(record: Imported, cap: int | None, confidence: float) -> Row:
    histogram, failures, mean = record.histogram, record.failures, None
    if histogram is None or cap is None:
        cap = record.cap
    if histogram is not None:
        histogram = {i: n for i, n in histogram.items() if cap is None or int(i) <= cap}
        failures = record.trials - sum(histogram.values())
        if successes := record.trials - failures:
            mean = sum(int(i) * n for i, n in histogram.items()) / successes
    return {
        "task": record.id,
        "decoder": record.label,
        **{name: getattr(record, name) for name in ("n0", "r", "d", "t")},
        "cap": cap,
        **_imported_bounds(record, failures, confidence),
        "miscorrected": None,
        "mean_iterations": mean,
        "histogram": histogram,
        "complete": True,
        "missing_trials": 0,
        "study": record.source,
        "imported": True,
        "kind": "imported",
        **record.settings,
        "trials_per_key": record.trials_per_key,
        "seed": None,
    }


def own_cap(source: Source) -> int:
    return source.max_iterations if isinstance(source, Imported) else source.task.max_iterations


def row_for(result: Source, cap: int | None, confidence: float) -> Row:
    """No cap is raised past the decoder's own, for which None stands."""
    if isinstance(result, Imported):
        return _imported_row(result, cap and min(cap, result.cap or cap), confidence)
    cap = own_cap(result) if cap is None else min(cap, own_cap(result))
    counts = result.counts(cap)
    successes = counts.trials - counts.failures
    iterations = sum(i * count for i, count in counts.histogram.items())
    statistics = bounds_for(
        counts.failures,
        counts.trials,
        confidence,
        by_key=counts.by_key,
        sequential=result.stop is not None,
    )
    return {
        **identity_of(result.stored.id, result.label, result.task),
        "cap": cap,
        **statistics,
        "miscorrected": counts.miscorrected,
        "mean_iterations": iterations / successes if successes else None,
        "histogram": {str(i): count for i, count in counts.histogram.items()},
        "complete": result.missing_trials == 0,
        "missing_trials": result.missing_trials,
        "study": result.study,
        "imported": False,
        **family_fields(result.task, statistics),
        **settings_of(result.task),
        **dotted(result.stop.settings if result.stop else {}, "stop."),
    }


def _every_cap(source: Source) -> Sequence[int | None]:
    if isinstance(source, Imported) and source.histogram is None:
        return [None]
    return range(1, own_cap(source) + 1)


def _rows_with_floors(wanted: Sequence[tuple[Source, int | None]], confidence: float) -> list[Row]:
    rows = [row_for(source, cap, confidence) for source, cap in wanted]
    own = [
        (source, row)
        for (source, _), row in zip(wanted, rows, strict=True)
        if isinstance(source, Result)
    ]
    measured = [
        (source.task, row["cap"], partial(row_for, source, row["cap"])) for source, row in own
    ]
    for (_, row), fields in zip(own, floor_fields(measured, confidence), strict=True):
        row |= fields
    return rows


def report_rows(
    results: Sequence[Source], *, cap: object = None, confidence: object = DEFAULT_CONFIDENCE
) -> list[Row]:
    """`cap` is None for each decoder's own, "all", or a number; none is raised past its own."""
    level = read_confidence(confidence)
    if str(cap).lower() == "all":
        return _rows_with_floors(
            [(each, cap) for each in results for cap in _every_cap(each)], level
        )
    wanted = None
    if cap is not None:
        with located("--cap"):
            wanted = read_integer(
                cap,
                0,
                max(map(own_cap, results)),
                high_is="the largest max_iterations that was run",
            )
    return _rows_with_floors([(each, wanted) for each in results], level)


def bounds_row(failures: object, trials: object, confidence: object) -> Row:
    with located("trials"):
        total = read_integer(trials, 1, MAX_TRIALS)
    with located("failures"):
        failed = read_integer(failures, 0, total, high_is="the trials")
    return bounds_for(failed, total, read_confidence(confidence))
