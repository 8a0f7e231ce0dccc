"""Expands a study's tables, with their presets and sweeps, into tasks."""

import itertools
import os
import unicodedata
from collections.abc import Callable, Iterator, Mapping
from decimal import Decimal
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

from qcdfr._base.errors import InputError, located
from qcdfr._base.reading import shown
from qcdfr._study import presets
from qcdfr._study.families import INSTANCES
from qcdfr._study.key_files import read_key_file
from qcdfr._study.kinds import DECODER
from qcdfr._study.plugins import with_code_read
from qcdfr._study.presets import Fit
from qcdfr._study.rules import tabulate
from qcdfr._study.schema import (
    Fields,
    Settings,
    as_list,
    check_sweep_size,
    expand,
    expand_choice,
    integer,
    read_name,
    read_table,
    swept_values,
)
from qcdfr._study.task import Task
from qcdfr._study.tuned import TaskReader, read_decoder_preset
from qcdfr._theory.code import MAX_BLOCK_SIZE, MAX_BLOCKS, MAX_COLUMN_WEIGHT, SMALLEST_USUAL_R, Code

_Preset = TypeVar("_Preset")
_CODE: Fields = {
    "n0": integer(2, MAX_BLOCKS, 2),
    "r": integer(3, MAX_BLOCK_SIZE, smallest_usual=SMALLEST_USUAL_R),
    "d": integer(1, MAX_COLUMN_WEIGHT),
    "t": integer(0, MAX_BLOCKS * MAX_BLOCK_SIZE),
}


def read_label(value: object) -> str:
    text = str(value) if isinstance(value, str | int | Decimal) else ""
    if not text.strip() or any(unicodedata.category(c) in ("Cc", "Cs") for c in text):
        raise InputError(f"name: {shown(value)} is not one line of text")
    return text


def _numbered(key: str, tables: object) -> Iterator[tuple[str, Any]]:
    listed = as_list(tables)
    if not listed or tables is None:
        raise InputError(f"there is no [{key}] table; add one")
    for number, table in enumerate(listed, start=1):
        yield (f"{key} {number}" if len(listed) > 1 else key), table


def _split_presets(
    table: object, read: Callable[[object], _Preset]
) -> tuple[list[_Preset | None], Settings]:
    """The presets that a table names, and the rest of it. A bare name is a preset."""
    given = {"preset": table} if isinstance(table, str | os.PathLike) else read_table(table)
    if "preset" not in given:
        return [None], given
    with located("preset"):
        return [read(name) for name in swept_values(given.pop("preset"))], given


def _expand_code(table: object) -> Iterator[tuple[Code, int]]:
    """Each code, with the syndrome noise of its preset."""
    names, given = _split_presets(table, partial(read_name, names=presets.CODES))
    if "w" in given:
        raise InputError(
            "'w' is the column weight in some papers and the row weight in others; "
            "give d, the column weight (the row weight is n0 * d)"
        )
    read_table(given, [*_CODE, "preset"])
    for name in names:
        preset = presets.CODES[name] if name else None
        # No limit of these fields depends on the code.
        for settings in expand(_CODE, (vars(preset.code) if preset else {}) | given, Code(3, 1, 0)):
            code = Code(**settings)
            if code.d > code.r:
                raise InputError(f"d = {code.d} exceeds r = {code.r}; a column has only r entries")
            if code.t > code.n:
                raise InputError(f"t = {code.t} exceeds the length n0 * r = {code.n}")
            yield code, preset.noise * code.t // preset.code.t if preset else 0


def _expand_codes(tables: object) -> list[tuple[Code, int]]:
    codes: list[tuple[Code, int]] = []
    for where, table in _numbered("code", tables):
        with located(where):
            codes += _expand_code(table)
            check_sweep_size(len(codes))
    return codes


def _with_key_files_read(instances: object, folder: Path) -> Settings:
    """A task holds its key itself, so that its id does not depend on a file's name."""

    def read(keys: Any) -> Any:
        if not isinstance(keys, Mapping) or "file" not in (given := read_table(keys)):
            return keys
        paths = as_list(given.pop("file"))
        if "h" in given or not all(isinstance(path, str | os.PathLike) for path in paths):
            raise InputError("keys: give either `h`, or a path as `file`")
        entry = given.pop("entry", None)
        return given | {"h": [key for path in paths for key in read_key_file(folder / path, entry)]}

    table = read_table(instances)
    return table | (
        {"keys": [read(keys) for keys in as_list(table["keys"])]} if table.get("keys") else {}
    )


def _overriding(preset: Settings, given: Settings) -> Settings:
    """A threshold that names no rule changes the preset's."""
    threshold = given.get("threshold")
    if isinstance(threshold, Mapping) and "rule" not in (changes := read_table(threshold)):
        given = given | {"threshold": preset.get("threshold", {}) | changes}
    return preset | given


def _expand_decoder(decoder: Settings, code: Code) -> list[Settings]:
    def expand_with(threshold: Any) -> list[Settings]:
        return expand_choice(DECODER, decoder | {"threshold": threshold}, code)

    threshold = decoder.get("threshold")
    if callable(threshold):
        threshold = {"rule": "table", "breakpoints": threshold}
    if isinstance(threshold, Mapping) and callable(function := threshold.get("breakpoints")):
        caps = [
            each["max_iterations"] for each in expand_with({**threshold, "breakpoints": [[0, 1]]})
        ]
        with located("threshold"):
            breakpoints = tabulate(function, code, max(caps))
        return expand_with({**threshold, "breakpoints": breakpoints})
    return expand_choice(DECODER, decoder, code)


def _decoder_tables(
    tables: object, folder: Path, read_tasks: TaskReader | None
) -> Iterator[tuple[str, str | None, Fit | None, Settings]]:
    """Each decoder's place in the file, its label, what it keeps of a preset, and its settings."""
    read_preset = partial(read_decoder_preset, folder=folder, read_tasks=read_tasks)
    for where, table in _numbered("decoder", tables):
        with located(where):
            table = {"step": table} if callable(table) else table
            found, given = _split_presets(table, read_preset)
            label = read_label(given.pop("name")) if "name" in given else None
            names = [read_label(each[0]) if each else None for each in found]
            fits = [presets.fit_of(*each, given) if each else None for each in found]
            merged = [
                _overriding(each[1].settings, given) if each else dict(given) for each in found
            ]
        for name, fit, settings in zip(names, fits, merged, strict=True):
            with located(where):
                decoders = with_code_read(settings, folder)
                labels = [label or name or (own and read_label(own)) for own, _ in decoders]
            for own_label, (_, decoder) in zip(labels, decoders, strict=True):
                yield where, own_label, fit, decoder


def expand_tasks(
    document: Settings, seed: int, folder: Path, read_tasks: TaskReader | None
) -> Iterator[tuple[str, str, Fit | None, Task]]:
    """Each task, after its decoder's place in the file, its label and what it keeps of a preset.

    The files of keys and decoders lie in `folder`. `read_tasks` reads studies that are presets.
    """
    shared_codes = _expand_codes(document["code"]) if "code" in document else None
    with located("instances"):
        instances = _with_key_files_read(document.get("instances", {}), folder)
    for where, label, fit, decoder in _decoder_tables(document.get("decoder"), folder, read_tasks):
        with located(where):
            codes = _expand_codes(decoder.pop("code")) if "code" in decoder else shared_codes
        for code, noise in codes or _expand_codes(fit and fit.code_table):
            with located("instances"):
                families = expand(INSTANCES, {"syndrome_noise": noise} | instances, code)
            with located(where):
                decoders = _expand_decoder(decoder, code)
            for family, settings in itertools.product(families, decoders):
                yield where, label or settings["kind"], fit, Task(seed, code, family, settings)
