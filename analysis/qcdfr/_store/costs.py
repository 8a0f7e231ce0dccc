"""The cost file, which docs/format.md describes."""

import json
import os
from dataclasses import asdict, dataclass, fields
from pathlib import Path
from typing import Any, TypeVar, get_origin

from qcdfr._base.errors import InputError
from qcdfr._base.files import replace_keeping_earlier
from qcdfr._base.reading import read_text
from qcdfr._study.kinds import DECODER
from qcdfr._study.schema import Settings, without_defaults
from qcdfr._study.task import Task

FORMAT_VERSION = 1
_VERSION_KEY = "qcdfr_costs"
_MAX_BYTES = 2**26
_MAX_NUMBER = 2**63
_Record = TypeVar("_Record", "Machine", "PrimitiveCost", "DecoderCost")


@dataclass(frozen=True)
class Machine:
    cpu: str
    clock: str
    compiler: str
    version: str


@dataclass(frozen=True)
class PrimitiveCost:
    primitive: str
    variant: str
    n0: int
    r: int
    d: int
    t: int
    backend: str
    cycles: int


@dataclass(frozen=True)
class DecoderCost:
    decoder: str
    n0: int
    r: int
    d: int
    settings: dict[str, Any]
    backend: str
    cycles_at_1: int
    cycles_at_5: int

    def cycles(self, iterations: float) -> int:
        """All iterations after the first do the same work. A mean may stand for a number."""
        each_later = max(self.cycles_at_5 - self.cycles_at_1, 0) / 4
        return round(self.cycles_at_1 * min(iterations, 1) + each_later * max(iterations - 1, 0))

    @property
    def key(self) -> str:
        return _key(self.n0, self.r, self.d, self.settings)


@dataclass(frozen=True)
class Costs:
    machine: Machine
    primitives: list[PrimitiveCost]
    decoders: list[DecoderCost]

    @property
    def document(self) -> Settings:
        return {_VERSION_KEY: FORMAT_VERSION} | asdict(self)


def _key(*parts: object) -> str:
    return json.dumps(parts, sort_keys=True)


def costly_settings(task: Task) -> Settings:
    """Without defaults, so that a new option leaves old files valid; and without the cap."""
    settings = without_defaults(DECODER, task.decoder, task.code)
    return {name: value for name, value in settings.items() if name != "max_iterations"}


def cost_key(task: Task) -> str:
    """Tasks that share it cost the same: in constant time, the instances do not matter."""
    return _key(task.code.n0, task.code.r, task.code.d, costly_settings(task))


def _record(kind: type[_Record], values: Settings) -> _Record:
    for field in fields(kind):
        value = values[field.name]
        is_in_range = not isinstance(value, int) or 0 <= value < _MAX_NUMBER
        if type(value) is not (get_origin(field.type) or field.type) or not is_in_range:
            raise ValueError(f"{field.name} is of the wrong type or size")
    return kind(**{field.name: values[field.name] for field in fields(kind)})


def read_costs(path: str | os.PathLike[str]) -> Costs:
    text = read_text(Path(path), max_bytes=_MAX_BYTES)
    try:
        document = json.loads(text)
        if document[_VERSION_KEY] <= FORMAT_VERSION:
            return Costs(
                _record(Machine, document["machine"]),
                [_record(PrimitiveCost, each) for each in document["primitives"]],
                [_record(DecoderCost, each) for each in document["decoders"]],
            )
    except (ValueError, LookupError, TypeError, RecursionError) as error:
        reason = f"no {error}" if isinstance(error, KeyError) else error
        raise InputError(f"{path} is no cost file ({reason}); `qcdfr bench` writes one") from None
    raise InputError(f"{path} was written by a later version of qcdfr; upgrade to read it")


def check_destination(path: Path) -> None:
    """Before measuring: a cost file may be replaced, and nothing else."""
    if os.path.exists(path):  # noqa: PTH110 (never raises)
        try:
            read_costs(path)
        except InputError:
            raise InputError(f"{path} exists and is no cost file; choose another --out") from None
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(f"cannot write {path}: {error.strerror}; choose another --out") from None


def as_text(costs: Costs) -> str:
    """JSON, with one row on a line."""

    def laid_out(value: object) -> str:
        if not (value and isinstance(value, list)):
            return json.dumps(value)
        return "[\n" + ",\n".join(f"  {json.dumps(row)}" for row in value) + "\n ]"

    parts = (f' "{name}": {laid_out(value)}' for name, value in costs.document.items())
    return "{\n" + ",\n".join(parts) + "\n}"


def write_costs(path: Path, costs: Costs) -> Path | None:
    """Returns where an earlier file of that name is kept."""
    return replace_keeping_earlier(path, as_text(costs) + "\n")
