"""Lets the decoder that `qcdfr tune` wrote, or that of any study with one task, be a preset."""

import os
from collections.abc import Callable
from pathlib import Path
from typing import TypeAlias

from qcdfr._base.errors import InputError
from qcdfr._base.installed import shipped_studies
from qcdfr._study.kinds import DECODER
from qcdfr._study.plugins import is_plugin
from qcdfr._study.presets import DECODERS, DecoderPreset
from qcdfr._study.schema import read_name, without_defaults
from qcdfr._study.task import Task

TUNED_FILE = "tuned.toml"
TaskReader: TypeAlias = Callable[[Path], list[Task]]


def _tuned_by_name() -> dict[str, Path]:
    shipped = {name: path for name, path in shipped_studies().items() if name.startswith("tuned-")}
    return shipped | {path.parent.name: path for path in Path("results").glob(f"*/{TUNED_FILE}")}


def _find(given: str, folder: Path) -> Path:
    for path in (folder / given, folder / given / TUNED_FILE):
        if os.path.isfile(path):  # noqa: PTH113 (never raises)
            return path
    if "/" in given or given.lower().endswith(".toml"):
        raise InputError(f"{folder / given} is neither a study file nor a folder with {TUNED_FILE}")
    tuned = _tuned_by_name()
    return tuned[given if given in tuned else read_name(given, [*DECODERS, *tuned])]


def read_decoder_preset(
    value: object, folder: Path, read_tasks: TaskReader | None
) -> tuple[str, DecoderPreset]:
    """Gives a label too. Paths start from `folder`, and need `read_tasks`."""
    try:
        name = read_name(value, DECODERS)
        return name, DECODERS[name]
    except InputError:
        if not isinstance(value, str | os.PathLike) or not str(value).strip():
            raise
    path = _find(str(value), folder)
    if not read_tasks:
        raise InputError("a study that serves as a preset cannot take its decoder from another")
    tasks = read_tasks(path)
    if len(tasks) != 1:
        raise InputError(f"{path} has {len(tasks)} tasks, and a preset needs a study with one")
    [task] = tasks
    if is_plugin(task.decoder) and path != folder / str(value):
        raise InputError(f"{path} holds the code of a decoder; to run it, name that file itself")
    settings = without_defaults(DECODER, task.decoder, task.code)
    label = path.resolve().parent.name if path.name == TUNED_FILE else path.stem
    return label, DecoderPreset(task.code, str(path), settings)
