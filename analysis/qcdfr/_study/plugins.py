"""Users' decoders in a study. A task holds the code itself, so its id and its results cover it.

Nothing here runs that code.
"""

import base64
import binascii
import hashlib
import itertools
import math
import numbers
import os
from collections.abc import Mapping
from decimal import Decimal
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np

from qcdfr._base.errors import InputError, located
from qcdfr._base.reading import read_real, read_text, shown
from qcdfr._study.function_source import source_of
from qcdfr._study.helper_files import own_folders, with_helpers
from qcdfr._study.schema import (
    Field,
    Settings,
    as_list,
    check_sweep_size,
    is_list,
    plain_name,
    swept_values,
)
from qcdfr._theory.code import Code

PLUGIN_KINDS = ("python", "c", "black-box")
# The settings that hold code. `binary` is a shared library in base 64.
CODE_KEYS = ("source", "binary")
_MOST_BYTES_OF_A_FILE = 4 * 2**20
# Every commit writes the code of every task.
_MOST_BYTES_OF_A_STUDY = 32 * 2**20
_LARGEST_EXACT_INTEGER = 2**53


def is_plugin(decoder: Settings) -> bool:
    return decoder["kind"] in PLUGIN_KINDS


@lru_cache(maxsize=64)
def _digest(code: str) -> str:
    return hashlib.sha256(code.encode(errors="replace")).hexdigest()[:12]


def with_code_abridged(decoder: Settings) -> Settings:
    """For tables and labels: a hash stands for the code."""
    if not is_plugin(decoder):
        return decoder
    hashes = {key: _digest(decoder[key]) for key in CODE_KEYS if key in decoder}
    return decoder | hashes | {"settings": own_settings(decoder)}


def with_size_of_code(size: int, decoder: Settings) -> int:
    """Adds to the bytes of a study's code so far, and refuses too many."""
    size += sum(len(decoder.get(key, "")) for key in CODE_KEYS)
    if size > _MOST_BYTES_OF_A_STUDY:
        raise InputError(
            "each task stores its decoder's code, and together they exceed the limit of 32 MiB; "
            "split the study, or strip the library"
        )
    return size


def _read_source(value: Any, code: Code) -> str:
    if not isinstance(value, str) or not value.strip() or "\0" in value:
        raise InputError(f"must be the decoder's source code, not {shown(value)}")
    return value


def _read_binary(value: Any, code: Code) -> str:
    try:
        is_library = base64.b64decode(value).startswith(b"\x7fELF")
    except (binascii.Error, TypeError, ValueError):
        is_library = False
    if not is_library:
        raise InputError("is no shared library in base 64; name the file as `library`")
    return str(value)


def _read_value(value: Any) -> Any:
    if is_list(value):
        return [_read_value(each) for each in value]
    if isinstance(value, bool | np.bool_):
        return bool(value)
    if isinstance(value, str) and value.isprintable():
        return value
    is_whole = isinstance(value, Decimal) and value.as_tuple().exponent == 0
    if is_whole or isinstance(value, numbers.Integral):
        if abs(int(value)) > _LARGEST_EXACT_INTEGER:
            raise InputError(f"{shown(value)} is beyond the limit of 2^53")
        return int(value)
    if not isinstance(value, Decimal | numbers.Real):
        raise InputError(
            f"must be a number, true, false, a line of text, or a list of those, not {shown(value)}"
        )
    return read_real(value) + 0.0


def own_settings(decoder: Settings) -> Settings:
    """The values that the decoder gets."""
    return {
        name: value[0] if isinstance(value, list) else value
        for name, value in decoder["settings"].items()
    }


def _sweep_settings(table: Any) -> list[Settings]:
    """Takes any names, as they are written. A list of tables sweeps, too.

    A value that is a list stays inside a list of one, so that reading it again does not sweep it.
    """
    combinations: list[Settings] = []
    for each in swept_values(table) if not isinstance(table, Mapping) else [table]:
        if not isinstance(each, Mapping):
            raise InputError(f"must be a table such as {{ gap = 3 }}, not {shown(each)}")
        columns = {}
        for name, value in each.items():
            if not (isinstance(name, str) and name.isidentifier()):
                raise InputError(f"{shown(name)} cannot name a variable; use letters and _")
            with located(name):
                values = map(_read_value, swept_values(value))
                columns[name] = [[one] if isinstance(one, list) else one for one in values]
        check_sweep_size(len(combinations) + math.prod(map(len, columns.values())))
        rows = itertools.product(*columns.values())
        combinations += [dict(zip(columns, row, strict=True)) for row in rows]
    return combinations


OWN_SETTINGS = Field(lambda value, code: value, {}, sweep=_sweep_settings)
PYTHON_FIELDS = {"source": Field(_read_source), "settings": OWN_SETTINGS}
C_FIELDS = {
    "source": Field(_read_source, None),
    "binary": Field(_read_binary, None),
    "settings": OWN_SETTINGS,
}


def check_c_settings(code: Code, *, settings: Settings, **_: Any) -> None:
    for name, value in settings.items():
        if isinstance(value, str | list):
            raise InputError(f"settings: {name}: a decoder in C takes numbers, not {shown(value)}")


def _source_in(path: Path, kind: str) -> str:
    if path.suffix == ".so":
        raise InputError(f"name a compiled decoder such as {path} as `library`")
    source = read_text(path, max_bytes=_MOST_BYTES_OF_A_FILE)
    if not source.strip():
        raise InputError(f"{path} is empty")
    if path.suffix in ({".c"} if kind == "python" else {".py"}):
        raise InputError(f'{path} is in another language than that of kind = "{kind}"')
    if kind == "python":
        try:
            compile(source, str(path), "exec", dont_inherit=True)
        except SyntaxError as error:
            raise InputError(f"{path}, line {error.lineno}: {error.msg}") from None
        return with_helpers(source, [path.parent], path)
    return source


def _binary_in(path: Path) -> str:
    try:
        with path.open("rb") as file:
            data = file.read(_MOST_BYTES_OF_A_FILE + 1)
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from None
    if len(data) > _MOST_BYTES_OF_A_FILE:
        raise InputError(f"{path} is larger than the limit of 4 MiB; strip it")
    if not data.startswith(b"\x7fELF"):
        raise InputError(f"{path} is no shared library; name a source file as `file`")
    return base64.b64encode(data).decode()


def _code_at(key: str, place: object, kind: str, folder: Path) -> tuple[str, Settings]:
    if key == "step":
        return getattr(place, "__name__", kind), {
            "source": with_helpers(source_of(place), own_folders())
        }
    if not isinstance(place, str | os.PathLike) or "\0" in str(place):
        raise InputError(f"must be a path, not {shown(place)}")
    path = folder / place
    code = {"source": _source_in(path, kind)} if key == "file" else {"binary": _binary_in(path)}
    return path.stem, code


def with_code_read(decoder: Settings, folder: Path) -> list[tuple[str | None, Settings]]:
    """The decoder for each file or function that it names, with its code, after a name for it."""
    if "step" in decoder:
        decoder = {"kind": "python"} | decoder
    kinds = [plain_name(each) for each in as_list(decoder.get("kind"))]
    kind = next((each for each in PLUGIN_KINDS if plain_name(each) in kinds), None)
    if not kind:
        return [(None, decoder)]
    if len(kinds) > 1:
        raise InputError(f'kind: "{kind}" cannot be swept; give it a [[decoder]] of its own')
    places = ["file", "step" if kind == "python" else "library"]
    given = [key for key in [*places, *CODE_KEYS] if decoder.get(key) is not None]
    if len(given) != 1:
        raise InputError(f"a {kind} decoder needs either `{places[0]}` or `{places[1]}`")
    [key] = given
    if key in CODE_KEYS:
        return [(None, decoder)]
    rest = {name: value for name, value in decoder.items() if name not in places}
    found, size = list[tuple[str | None, Settings]](), 0
    with located(key):
        for place in swept_values(decoder[key]):
            name, code = _code_at(key, place, kind, folder)
            size = with_size_of_code(size, code)
            found.append((name, rest | code))
    return found
