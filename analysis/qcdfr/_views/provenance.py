"""What a reader needs to make a report again: the version, the seeds and the commands."""

import os
import shlex
from collections.abc import Mapping, Sequence
from importlib.metadata import version
from typing import Any

from qcdfr._report.models import Modelled
from qcdfr._report.records import Origin, Row, stored_records
from qcdfr._report.rows import read_sources
from qcdfr._stats.bounds import DEFAULT_CONFIDENCE
from qcdfr._store.imported.record import Imported
from qcdfr._study.plugins import is_plugin
from qcdfr._views.style import Style


def provenance_notes(rows: Sequence[Row]) -> list[str]:
    versions: dict[str, set[str]] = {}
    seeds: dict[str, set[int]] = {}
    notes = [f"This table was written by qcdfr {version('qcdfr')}."]
    for source in {row.identity: row.source for row in rows}.values():
        if isinstance(source, Modelled):
            continue
        if isinstance(source, Imported):
            notes.append(f"Imported from {source.source}, text SHA-256 {source.source_sha256}.")
            continue
        runs = [run for stored in stored_records(source) for run in stored.runs]
        versions.setdefault(source.study, set()).update(run["version"] for run in runs)
        seeds.setdefault(source.study, set()).add(source.task.seed)
    notes += [
        f"The study {study} was run by qcdfr {' and '.join(sorted(versions[study]))}, "
        f"with seed {' and '.join(map(str, sorted(seeds[study])))}."
        for study in versions
    ]
    return list(dict.fromkeys(notes))


def _listed(value: object) -> list[Any]:
    return list(value) if isinstance(value, list | tuple | set | range) else [value]


def _as_flags(options: Mapping[str, Any], style: Style) -> list[str]:
    def quoted(item: str) -> str:
        return '"{}"'.format(item.replace('"', '""')) if "," in item else item

    where = options.get("where") or {}
    flags = [f"--where={name}={each}" for name, value in where.items() for each in _listed(value)]
    columns = [quoted(f"{n}={heading}" if heading else n) for n, heading in style.columns.items()]
    values = {name: value for name, value in options.items() if name != "where"}
    values |= {**vars(style), "columns": columns or None}
    if values["confidence"] == DEFAULT_CONFIDENCE:
        del values["confidence"]
    for name, value in values.items():
        if value is not None and value is not False:
            given = "" if value is True else "=" + ",".join(map(str, _listed(value)))
            flags.append(f"--{name.replace('_', '-')}{given}")
    return flags


def remaking_commands(
    origins: Sequence[Origin], options: Mapping[str, Any], style: Style
) -> list[str]:
    """`verify` computes the stored work again, from the settings that are stored with it.

    No command can name a DataFrame.
    """
    folders = [os.fspath(each) for each in origins if isinstance(each, str | os.PathLike)]
    if len(folders) < len(origins):
        return []
    folders = [("./" if each.startswith("-") else "") + each for each in folders]
    verify = ["verify", *folders, "--max-time=365d"]
    # It covers every task of the folders, also those that the table leaves out.
    stored = [each for each in read_sources(folders) if not isinstance(each, Imported)]
    if any(is_plugin(each.task.decoder) for each in stored):
        verify.append("--run-code")
    commands = [verify] if stored else []
    commands.append(["report", *folders, *_as_flags(options, style)])
    return [shlex.join(["qcdfr", *command]) for command in commands]
