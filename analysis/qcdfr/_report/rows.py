"""Turns stored counts into the rows of a report: one for each task and cap."""

import itertools
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial

from qcdfr._base.errors import InputError
from qcdfr._base.files import Folder
from qcdfr._base.reading import read_confidence, read_integer
from qcdfr._report.estimates import figure_of
from qcdfr._report.evidence import evidence_of
from qcdfr._report.models import Modelled
from qcdfr._report.records import Loaded, Origin, Row, Source
from qcdfr._report.shares import floors, multiplicity_of, share_of
from qcdfr._stats.bounds import DEFAULT_CONFIDENCE, counted_rate, rate_from_totals
from qcdfr._stats.rate import Rate
from qcdfr._store.estimates import StoredEstimates, read_estimates, with_counts
from qcdfr._store.imported.pooling import read_points
from qcdfr._store.imported.record import Imported, measured_folders
from qcdfr._store.results import Result, read_results

# The fields and headings that other rows, tables and commands show beside a row's settings.
_OTHER_RESULT_NAMES = frozenset(
    {"seed", "trials_per_key", "max_iterations", "basis", "multiplicity", "last_cap"}
    | {"interval", "classic", "binomial", "method", "missing", "uniform"}
    | {"key_count", "failing_keys", "design_effect", "upper_over_keys"}
    | {"density", "log2_density", "share", "share_low", "share_high", "keys_rejected"}
    | {"floor", "floor_low", "floor_high", "floor_overlaps", "floor_rare_from"}
    | {"floor_is_lower_bound", "rests_on"}
    | {"cycles", "uniform_cycles", "cost_backend", "cost_cpu", "pareto"}
    | {"target", "verdict", "smallest_cap", "lower_caps_known", "trials_needed"}
    | {"log2_dfr", "log2_low", "log2_high", "log2_at_least", "at_least", "converged", "advice"}
    | {"effective_replicas", "decodings", "methods", "causes"}
    | {"parts", "refuted", "budget_needed"}
)


def read_sources(folders: Iterable[Folder]) -> list[Source]:
    """The measured results of the folders, then their estimates, and then their imported counts."""
    folders = list(folders)
    measured = measured_folders(folders)
    results = read_results(measured) if measured or not folders else []
    estimates = with_counts(read_estimates(folders), results)
    estimated = {each.id for each in estimates}
    # Trials that only an estimate asked for are part of that estimate.
    own = [r for r in results if not (r.stored.is_only_for_estimates and r.stored.id in estimated)]
    return [*own, *estimates, *read_points(folders)]


def _imported_row(record: Imported, cap: int | None, confidence: float) -> Row:
    histogram, failures, per_key = None, record.failures, record.trials_per_key
    if record.histogram is None or cap is None:
        cap = record.cap
    if record.histogram is not None:
        histogram = {int(i): n for i, n in record.histogram.items() if cap is None or int(i) <= cap}
        failures = record.trials - sum(histogram.values())
    row = Row(
        task=record.id,
        decoder=record.label,
        n0=record.n0,
        r=record.r,
        d=record.d,
        t=record.t,
        cap=cap,
        imported=True,
        settings={},
        source=record,
        study=record.source,
        dfr=rate_from_totals(failures, record.trials, per_key, confidence, record.sequential),
        histogram=histogram,
        miscorrected=record.miscorrected,
    )
    # A file may call a setting anything, so one that has the name of a result is renamed.
    taken = _OTHER_RESULT_NAMES.union(row.by_name)
    own = {("setting." if name in taken else "") + name: v for name, v in record.settings.items()}
    return replace(
        row, settings={"kind": "imported", **own, "trials_per_key": per_key, "seed": None}
    )


def _estimated_row(stored: StoredEstimates, cap: int, confidence: float) -> Row:
    estimate = figure_of(evidence_of(stored, cap), confidence)
    if cap < own_cap(stored) and not estimate.converged:
        advice = (
            f"Its replicas hold for cap {own_cap(stored)} only; run `qcdfr estimate --cap {cap}`."
        )
        estimate = replace(estimate, advice=advice, budget_needed=None)
    row = Row.of(stored.task, stored.label, source=stored, study=stored.study, dfr=estimate.rate)
    return replace(
        row,
        task=stored.id,
        cap=cap,
        current=stored.current,
        estimate=estimate,
        share=share_of(stored.task, row.dfr),
    )


def own_cap(source: Source) -> int:
    return source.max_iterations if isinstance(source, Imported) else source.task.max_iterations


def row_for(source: Source, cap: int | None, confidence: float) -> Row:
    """The row at `cap` iterations, or at the decoder's own cap if that is lower or cap is None."""
    if isinstance(source, Imported):
        return _imported_row(source, cap and min(cap, source.cap or cap), confidence)
    if isinstance(source, Modelled):
        dfr = source.rate(confidence)
        row = Row.of(source.task, source.label, source=source, study=source.study, dfr=dfr)
        return replace(row, cap=source.cap, current=source.current)
    cap = own_cap(source) if cap is None else min(cap, own_cap(source))
    if isinstance(source, StoredEstimates):
        return _estimated_row(source, cap, confidence)
    counts, is_stopped = source.counts(cap), source.is_sequential
    dfr = counted_rate(
        counts.failures, counts.trials, confidence, by_key=counts.by_key, sequential=is_stopped
    )
    row = Row.of(source.task, source.label, source=source, study=source.study, dfr=dfr)
    return replace(
        row,
        task=source.stored.id,
        cap=cap,
        histogram=counts.histogram,
        miscorrected=counts.miscorrected,
        missing_trials=source.missing_trials,
        current=source.current,
        multiplicity=multiplicity_of(source.task),
        share=share_of(source.task, dfr),
    )


def _every_cap(source: Source) -> Sequence[int | None]:
    if isinstance(source, StoredEstimates | Modelled) or (
        isinstance(source, Imported) and source.histogram is None
    ):
        return [None]
    return range(1, own_cap(source) + 1)


def _with_floors(rows: list[Row], confidence: float) -> list[Row]:
    def dfr_at(row: Row, level: float) -> Rate:
        return row_for(row.source, row.cap, level).dfr

    measured = {row: row.source.task for row in rows if isinstance(row.source, Result)}
    sums = floors([(task, r.cap, partial(dfr_at, r)) for r, task in measured.items()], confidence)
    floor_of = {row: floor for row, floor in zip(measured, sums, strict=True) if floor}
    return [replace(row, floor=floor_of[row]) if row in floor_of else row for row in rows]


def _read_caps(given: object, most: int) -> list[int]:
    def read(one: object) -> int:
        return read_integer(
            one, 0, most, "--cap", high_is="the largest max_iterations that was run"
        )

    if isinstance(given, str) and "," in given:
        with suppress(InputError):  # "1,000" is one cap, if it can be
            return [read(given)]
        given = given.split(",")
    caps = sorted(set(map(read, given if isinstance(given, list | tuple | range) else [given])))
    if not caps:
        raise InputError("--cap: the list is empty")
    return caps


def report_rows(
    sources: Sequence[Source], *, cap: object = None, confidence: object = DEFAULT_CONFIDENCE
) -> list[Row]:
    """`cap` is a number, several, "all" for every cap, or None for each decoder's own."""
    level = read_confidence(confidence)
    if str(cap).lower() == "all":
        rows = [row_for(source, each, level) for source in sources for each in _every_cap(source)]
        return _with_floors(rows, level)
    caps = [None] if cap is None else _read_caps(cap, max(map(own_cap, sources), default=0))
    # Caps above a decoder's own all give the same row.
    by_cap = ({(r := row_for(source, each, level)).cap: r for each in caps} for source in sources)
    return _with_floors([row for rows in by_cap for row in rows.values()], level)


def with_caps_collapsed(rows: Sequence[Row]) -> list[Row]:
    """Joins a task's neighbouring rows that have equal counts. The caps between have them too."""

    def counts_of(row: Row) -> object:
        return id(row.source), row.dfr, row.miscorrected, row.floor

    groups = (list(group) for _, group in itertools.groupby(rows, counts_of))
    by_cap = (sorted(group, key=lambda row: row.cap or 0) for group in groups)
    return [replace(group[0], last_cap=group[-1].cap) for group in by_cap]


def read_origins(origins: Sequence[Origin]) -> list[Loaded]:
    """What the folders hold, each at its own cap, and then the rows that were read earlier."""
    loaded = [each for each in origins if isinstance(each, Loaded)]
    folders = [each for each in origins if not isinstance(each, Loaded)]
    sources = read_sources(folders) if folders or not loaded else []
    return [*(Loaded(source, None) for source in sources), *loaded]


def rows_at_their_caps(loaded: Sequence[Loaded], *, cap: object, confidence: object) -> list[Row]:
    """Like `report_rows`, with each row once. Without `cap`, a row keeps the cap that it had."""
    level = read_confidence(confidence)
    rows: dict[object, Row] = {}
    for each in loaded:
        row = row_for(each.source, each.cap if cap is None else None, level)
        first = rows.setdefault((row.identity, type(row.source), row.cap), row)
        if first is not row and first.dfr != row.dfr:
            raise InputError(
                f"two rows hold different counts of task {row.task}, which may share trials; "
                "keep one, or load their folders in one call, which counts each trial once"
            )
    if cap is None:
        return _with_floors(list(rows.values()), level)
    return report_rows([row.source for row in rows.values()], cap=cap, confidence=confidence)
