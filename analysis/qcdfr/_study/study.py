"""Reads a study, and checks its tasks."""

import os
import re
import tomllib
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, replace
from decimal import Decimal
from pathlib import Path
from typing import Any, TypeAlias

from qcdfr._base.errors import InputError, located, suggestion
from qcdfr._base.installed import shipped_studies
from qcdfr._base.reading import MAX_TRIALS, read_integer, read_text
from qcdfr._study.expansion import expand_tasks, read_label
from qcdfr._study.families import instances_as_written
from qcdfr._study.kinds import DECODER
from qcdfr._study.plugins import is_plugin, with_size_of_code
from qcdfr._study.presets import Fit
from qcdfr._study.schema import Settings, as_list, check_sweep_size, read_table
from qcdfr._study.stop import StopRule, read_stop_rule
from qcdfr._study.task import Task
from qcdfr._study.tuned import TaskReader
from qcdfr._theory.code import Code

MAX_STUDY_BYTES = 2**20
MAX_SEED = 2**63 - 1
StudySource: TypeAlias = str | os.PathLike[str] | Mapping[str, Any]
# What comes along when a study is copied from a web page: code fences and no-break spaces.
# Quoted text is matched so that it can be kept as it is.
_COPIED = re.compile(r"""("[^"\n]*"|'[^'\n]*')|^```\w*$|\xa0""", re.MULTILINE)
# What a line that is not TOML may hold, and the fix.
_COMMON_MISTAKES = {
    r"=\s*[\d.*]+(\^|\*\*)": 'write a power in quotes, as "10^8"',
    r"=\s*\d+[, ]\d": "write a number as 1_000_000 or 0.5, and several in [brackets]",
    "[\u2018\u2019\u201c\u201d]": "use plain quotes, not a word processor's",
    r"[=,[]\s*-?(\.\d|0\d|\d+\.(?![\d.]))": "write a number as 0.5 or 5.0, with no leading zeros",
    r"\d\s*(\.\.|-|:)\s*\d": "write a range as { from = 1, to = 9, step = 2 }",
    r'=.*".*\\': "write a path with / between its folders",
    r"^\s*[\w-]+\s*:": "write key = value, with an equals sign",
    r"(?i)^\s*\[\s*(code|decoder)\s*\]": "give each of several tables two brackets, as [[decoder]]",
    r"=\s*\{[^}]*$": "keep a table in { braces } on one line",
    r"=[\s[]*[A-Za-z]": 'write a name in quotes, as "bitflip"',
}


@dataclass(frozen=True)
class Study:
    name: str
    trials: int | None
    stop: StopRule | None
    tasks: list[Task] = field(default_factory=list)
    labels: dict[str, str] = field(default_factory=dict)  # by task id
    fits: dict[str, Fit] = field(default_factory=dict)  # by task id, for decoders with a preset
    repeats: list[str] = field(default_factory=list)  # a warning for each task given twice
    path: Path | None = None  # None for a dictionary
    behaviours: Mapping[str, str] = field(default_factory=dict)  # by task id, once they are known

    @property
    def notes(self) -> list[str]:
        """The warnings for running the study as it is."""
        return self.notes_on(lambda code: [code])

    def notes_on(self, codes_for: Callable[[Code], Iterable[Code]]) -> list[str]:
        """The warnings for running each decoder on other codes in place of its own."""
        codes: dict[Fit, list[Code]] = defaultdict(list)
        for task in self.tasks:
            if task.id in self.fits:
                codes[self.fits[task.id]] += codes_for(task.code)
        return [*self.repeats, *filter(None, (fit.warning(used) for fit, used in codes.items()))]

    @property
    def default_folder(self) -> Path:
        return Path("results", re.sub(r"[/\\]|^\.+", "-", self.name))


def _build(
    document: Settings,
    name: str,
    trials: int | None,
    seed: int | None,
    folder: Path,
    read_tasks: TaskReader | None,
) -> Study:
    document = read_table(
        document, ["name", "seed", "trials", "code", "instances", "decoder", "stop"]
    )
    for table in (each for value in document.values() for each in as_list(value)):
        for key in ("trials", "seed"):
            if isinstance(table, Mapping) and key in table:
                raise InputError(f"{key!r} is for the whole study; put it above the first [table]")
    own_seed = read_integer(document.get("seed", 1), 0, MAX_SEED, "seed")
    own_trials = (
        read_integer(document["trials"], 1, MAX_TRIALS, "trials") if "trials" in document else None
    )
    with located("stop"):
        stop = read_stop_rule(document["stop"]) if "stop" in document else None
    study = Study(read_label(document.get("name", name)), trials or own_trials, stop)

    expanded, bytes_of_code = [], 0
    for entry in expand_tasks(document, own_seed if seed is None else seed, folder, read_tasks):
        expanded.append(entry)
        check_sweep_size(len(expanded))
        bytes_of_code = with_size_of_code(bytes_of_code, entry[-1].decoder)
    for where, label, fit, task in expanded:
        if task.id in study.labels:
            if label != study.labels[task.id]:
                study.repeats.append(
                    f"decoder {label!r} repeats a task of {study.labels[task.id]!r}, "
                    "and is shown under that name"
                )
            continue
        with located(where):
            DECODER.check(task.decoder, task.code)
        if stop:
            with located("stop"):
                stop.check_fits(task.trials_per_key)
        study.tasks.append(task)
        study.labels[task.id] = label
        if fit:
            study.fits[task.id] = fit
    # These come last, because checking a filter on keys takes a sample.
    for task in study.tasks:
        with located("instances"):
            _ = task.engine_families
    return study


def _find(source: str | os.PathLike[str]) -> Path:
    path, shipped = Path(source), shipped_studies()
    for candidate in (path, Path(f"{path}.toml")):
        if os.path.exists(candidate) and not candidate.is_dir():  # noqa: PTH110 (never raises)
            return candidate
    name = str(source).lower().removesuffix(".toml")
    if name in shipped:
        return shipped[name]
    raise InputError(
        f"{source} is neither a study file nor a shipped study; {suggestion(name, shipped)}"
    )


def _syntax_hint(text: str, error: Exception) -> str:
    place = re.search(r"at line (\d+)", str(error))
    line = text.split("\n")[int(place[1]) - 1] if place else text.rpartition("\n")[2]
    hints = (
        hint
        for pattern, hint in _COMMON_MISTAKES.items()
        if re.search(pattern, line.partition("#")[0])
    )
    return next((f"; {hint}" for hint in hints), "")


def _read_file(
    path: Path, trials: int | None, seed: int | None, read_tasks: TaskReader | None
) -> Study:
    text = read_text(path, max_bytes=MAX_STUDY_BYTES)
    text = _COPIED.sub(lambda found: found[1] or " ", text)
    with located(path):
        try:
            document = tomllib.loads(text, parse_float=Decimal)
        except (ValueError, RecursionError) as error:
            raise InputError(f"not valid TOML: {error}{_syntax_hint(text, error)}") from None
        return replace(
            _build(document, path.stem, trials, seed, path.parent, read_tasks), path=path
        )


def _tasks_of_preset(path: Path) -> list[Task]:
    return _read_file(path, None, None, None).tasks


def read_study(source: StudySource, *, trials: object = None, seed: object = None) -> Study:
    """Reads a path, the name of a shipped study, or a dictionary shaped like the file."""
    trials = None if trials is None else read_integer(trials, 1, MAX_TRIALS, "--trials")
    seed = None if seed is None else read_integer(seed, 0, MAX_SEED, "--seed")
    if isinstance(source, Mapping):
        return _build(dict(source), "study", trials, seed, Path(), _tasks_of_preset)
    study = _read_file(_find(source), trials, seed, _tasks_of_preset)
    # Both may have come from someone else, and the user may have meant the folder.
    if os.path.isdir(source) and any(is_plugin(task.decoder) for task in study.tasks):  # noqa: PTH112 (never raises)
        raise InputError(
            f"{source} is a folder; to run the code that the study {study.path} names, give that "
            "file's whole name"
        )
    return study


def as_written(settings: Settings) -> Settings:
    """A study that gives the task with these settings again."""
    return settings | {"instances": instances_as_written(settings["instances"])}


def reread_task(stored: Task) -> Task:
    """Checks a task that came from a file, and fills in the defaults of options added since."""
    [task] = _build(as_written(stored.settings), "stored", None, None, Path(), None).tasks
    return task
