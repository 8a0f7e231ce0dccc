"""Reads the JSON reports of rust_bike_decoder and of the BIKE-error-floor data."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from qcdfr._base.errors import InputError, located
from qcdfr._base.reading import shown
from qcdfr._store.imported.record import UNKNOWN, Imported, digest
from qcdfr._store.imported.values import listed, read_field
from qcdfr._study.given_instances import json_objects

_RUST, _ERROR_FLOOR = "rust_bike_decoder", "BIKE-error-floor"
_FIELDS = {"r": "r", "d": "d", "t": "t", "iterations": "cap"}
_RUST_COUNTS = {"num_trials": "trials", "num_failures": "failures"}
_RUST_SETTINGS = [
    "gray_threshold_diff",
    "bf_threshold_min",
    "bf_masked_threshold",
    "key_filter",
    "fixed_key",
]


def _fields(report: Any, wanted: Mapping[str, str]) -> dict[str, Any]:
    if missing := [key for key in wanted if not isinstance(report, dict) or key not in report]:
        raise InputError(
            f"{missing[0]!r} is missing, so these are no counts of {_RUST} or {_ERROR_FLOOR}"
        )
    return {name: read_field(name, report[key]) for key, name in wanted.items()}


def _plain(value: Any) -> int | str:
    return value if isinstance(value, int | str) else json.dumps(value, separators=(",", ":"))


def _keys(family: str, threshold: Any) -> dict[str, Any]:
    return {"keys.family": family, "keys.threshold": _plain(threshold)}


def _near_codewords(name: Any, overlap: Any) -> dict[str, Any]:
    family = {"errors.family": "near-codeword", "errors.set": _plain(name)}
    return family | {"errors.overlap": _plain(overlap)}


def _rust_keys(report: dict[str, Any]) -> dict[str, Any]:
    match report:
        case {"fixed_key": dict()}:
            return {"keys.family": "fixed"}
        case {"key_filter": {"NonWeak": threshold}}:
            return _keys("filtered", threshold)
        case {"key_filter": {"Weak": [kind, threshold]}}:
            return _keys(f"weak-{str(kind).removeprefix('Type')}", threshold)
    return {}


def _rust_errors(failures: Sequence[dict[str, Any]]) -> dict[str, Any]:
    """Only the listed failures reveal how the errors were drawn."""
    found = []
    for failure in failures:
        match failure.get("e_source"):
            case {"NearCodeword": {"class": name, "l": overlap}}:
                found.append(_near_codewords(name, overlap))
    if any(each != found[0] for each in found):
        # Without -l, the program draws an overlap for each trial.
        return found[0] | {"errors.overlap": "mixed"}
    return found[0] if found else {} if failures else {"errors.family": UNKNOWN}


def _listed_failures(report: dict[str, Any]) -> list[dict[str, Any]]:
    failures = report.get("decoding_failures")
    return [each for each in failures if isinstance(each, dict)] if type(failures) is list else []


def _rust_save(report: Any) -> Imported:
    fields, failures = _fields(report, _RUST_COUNTS | _FIELDS), _listed_failures(report)
    settings = {name: _plain(v) for name in _RUST_SETTINGS if (v := report.get(name)) is not None}
    settings |= _rust_keys(report) | _rust_errors(failures)
    # One seed has a random stream for each thread, and --seed-index runs one of them alone.
    stream = failures[0].get("thread", 0) if failures and not report.get("thread_count") else 0
    run = digest(report.get("seed"), stream)
    return Imported(label=_RUST, source_format=_RUST, settings=settings, run=run, **fields)


def _read_rust(reports: Sequence[tuple[str, Any]]) -> list[Imported]:
    """One count for each run. Its saves are cumulative, and all list the same failure first."""
    runs: dict[tuple[str, str], Imported] = {}
    for where, report in reports:
        with located(where):
            save = _rust_save(report)
        job = digest([report.get(name) for name in ["seed", *_FIELDS, *_RUST_SETTINGS]])
        key, before_failing = (job, digest(_listed_failures(report)[:1])), (job, digest([]))
        early = runs.get(before_failing)
        if early and not early.failures and early.trials < save.trials:
            del runs[before_failing]
        if key not in runs or save.trials >= runs[key].trials:
            runs[key] = save
    return list(runs.values())


def _error_floor_counts(triples: Sequence[Any]) -> dict[str, Any]:
    for triple in triples:
        if not isinstance(triple, list) or len(triple) != 3:
            raise InputError(f"{shown(triple)} is not [miscorrections, failures, trials]")
    miscorrected, failures, trials = (
        sum(read_field("failures", triple[at]) for triple in triples) for at in range(3)
    )
    return {"miscorrected": miscorrected, "failures": failures, "trials": trials}


def _read_error_floor(report: dict[str, Any]) -> list[Imported]:
    fields, keys = _fields(report, _FIELDS), {}
    if "weak_key_threshold" in report:
        # Type 0 stands for random keys that are weak in any way.
        kind = report.get("weak_key_type")
        family = "filtered" if kind is None else f"weak-{kind}" if kind else "weak"
        keys = _keys(family, report["weak_key_threshold"])
    points: list[tuple[list[Any], dict[str, Any]]] = []
    if "dfr" in report:
        points.append(([report["dfr"]], {}))
    elif type(report["dfrs"]) is not list or any(type(e) is not dict for e in report["dfrs"]):
        raise InputError("dfrs: must list a table of counts by distance for each overlap")
    else:
        # The program draws the overlap, and the distance follows by chance, so distances add up.
        points = [
            (list(by_distance.values()), _near_codewords(report.get("set", "N"), overlap))
            for overlap, by_distance in enumerate(report["dfrs"])
            if by_distance
        ]
    return [
        Imported(
            label=_ERROR_FLOOR,
            source_format=_ERROR_FLOOR,
            settings=keys | errors,
            run=digest(triples, report.get("runtime")),
            **fields | _error_floor_counts(triples),
        )
        for triples, errors in points
    ]


def read_reports(text: str) -> list[Imported]:
    records, others = [], []
    for where, report in json_objects(text):
        if isinstance(report, dict) and "num_trials" not in report and {"dfr", "dfrs"} & {*report}:
            with located(where):
                records += _read_error_floor(report)
        else:
            others.append((where, report))
    return records + _read_rust(others)


def with_error_families(records: Sequence[Imported], notes: list[str]) -> list[Imported]:
    """Takes errors that a report does not name as uniform, unless others are near-codewords."""
    families = [
        each.source_format == _RUST and each.settings.get("errors.family") for each in records
    ]
    unknown = [each for each, name in zip(records, families, strict=True) if name == UNKNOWN]
    is_doubtful = "near-codeword" in families
    if unknown:
        notes.append(
            f"{listed(dict.fromkeys(each.source for each in unknown))}: a run that lists no "
            "failure does not say how its errors were drawn, so they are "
            f"{'marked as unknown' if is_doubtful else 'taken as uniform'}; "
            "--set errors.family=NAME says what they were"
        )

    def settled(record: Imported, family: object) -> Imported:
        if family != "uniform" and (family != UNKNOWN or is_doubtful):
            return record
        others = {name: v for name, v in record.settings.items() if name != "errors.family"}
        return replace(record, settings=others)

    return list(map(settled, records, families))
