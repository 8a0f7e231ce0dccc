"""Adds up the imported runs of each point, so that every run counts once."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from pathlib import Path

from qcdfr._base.files import Folder
from qcdfr._store.imported.record import Imported, digest, imported_files, read_imported


def groups_of(
    records: Iterable[Imported], key: Callable[[Imported], str]
) -> dict[str, list[Imported]]:
    groups = defaultdict(list)
    for record in records:
        groups[key(record)].append(record)
    return dict(groups)


def with_common_cap(records: Sequence[Imported], key: Callable[[Imported], str]) -> list[Imported]:
    """A log without failures names no cap. It gets the one cap that others with its key name."""
    caps = {
        name: {each.cap for each in group if each.cap and each.histogram}
        for name, group in groups_of(records, key).items()
    }

    def capped(record: Imported) -> Imported:
        if record.cap is None and record.histogram and not record.failures:
            cap, *others = caps[key(record)] or [0]
            if not others and record.max_iterations <= cap:
                return replace(record, cap=cap)
        return record

    return list(map(capped, records))


def by_point(records: Sequence[Imported]) -> dict[str, list[Imported]]:
    capped = with_common_cap(records, lambda each: each.point_at_any_cap)
    return groups_of(capped, lambda each: each.point)


def each_run_once(of_one_point: Sequence[Imported]) -> list[Imported]:
    by_size = sorted(of_one_point, key=lambda each: (each.trials, each.failures, each.source))
    return list({each.run: each for each in by_size}.values())


def added_up(of_one_point: Sequence[Imported]) -> Imported:
    runs = each_run_once(of_one_point)
    histogram: Counter[str] = Counter()
    for run in runs:
        histogram.update(run.histogram or {})
    in_order = {name: histogram[name] for name in sorted(histogram, key=int)}
    miscorrected = [run.miscorrected for run in runs if run.miscorrected is not None]
    files = sorted({(run.source, run.source_format, run.source_sha256) for run in runs})
    names, formats, checksums = (", ".join(dict.fromkeys(p)) for p in zip(*files, strict=True))
    return replace(
        runs[0],
        id=f"imported-{runs[0].point}",
        trials=sum(run.trials for run in runs),
        failures=sum(run.failures for run in runs),
        histogram=None if runs[0].histogram is None else in_order,
        miscorrected=sum(miscorrected) if len(miscorrected) == len(runs) else None,
        sequential=any(run.sequential for run in runs),
        runs=len(runs),
        source=names,
        source_format=formats,
        source_sha256=checksums,
    )


def _counts_of(record: Imported) -> str:
    return digest(record.r, record.d, record.t, record.trials, record.failures)


def _of_format_1(files: Sequence[Sequence[Imported]], later: Sequence[Imported]) -> list[Imported]:
    """Leaves out those that were imported twice: from another path, or by a later version."""

    def reading(record: Imported) -> str:
        return digest(record.source_sha256, record.point, _counts_of(record))

    again = groups_of(later, _counts_of)
    kept: dict[tuple[str, int], Imported] = {}
    for records in files:
        for name, equal in groups_of((each for each in records if not each.run), reading).items():
            for number, old in enumerate(equal):
                if not any(_restates(new, old) for new in again.get(_counts_of(old), [])):
                    kept.setdefault((name, number), old)
    return list(kept.values())


def _restates(new: Imported, old: Imported) -> bool:
    """Of two records with equal counts. A later version keeps more settings, and fewer results."""
    shared = new.settings.keys() & old.settings.keys()
    if old.cap not in (None, new.cap) or any(new.settings[n] != old.settings[n] for n in shared):
        return False
    # Format 1 named a row after its file if the label was blank, None or NA.
    is_same_label = old.label in (new.label, Path(old.source).stem)
    return (new.source_sha256 == old.source_sha256 and is_same_label) or new.point == old.point


def read_points(folders: Iterable[Folder]) -> list[Imported]:
    """One count for each point that the folders' imported counts measure."""
    files = [read_imported(file) for folder in folders for file in imported_files(folder)]
    runs = [record for records in files for record in records if record.run]
    points = [*_of_format_1(files, runs), *map(added_up, by_point(runs).values())]
    return sorted(points, key=lambda each: (each.label, each.r or 0, each.source))
