"""Making folders, and the one way in which results are written."""

import itertools
import os
import secrets
from contextlib import suppress
from pathlib import Path
from typing import TypeAlias

from qcdfr._base.errors import InputError

Folder: TypeAlias = str | os.PathLike[str]


def make_folder(folder: Folder) -> Path:
    path = Path(folder)
    try:
        path.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        cause = "it is a file" if isinstance(error, FileExistsError) else error.strerror
        raise InputError(f"cannot use {path} for results: {cause}; choose another --out") from None
    return path


def replace_file(path: Path, content: str | bytes, *, raises: type[Exception] = InputError) -> None:
    """Writes a file atomically: a reader, or a crash, finds the old content or all of the new."""
    temporary = path.with_name(f".{secrets.token_hex(8)}.tmp")
    try:
        with temporary.open("wb") as file:
            file.write(content.encode() if isinstance(content, str) else content)
            file.flush()
            os.fsync(file.fileno())
        temporary.replace(path)
    except OSError as error:
        raise raises(f"cannot write {path}: {error.strerror}; choose another --out") from None
    finally:
        with suppress(OSError):
            temporary.unlink()


def replace_keeping_earlier(path: Path, content: str | bytes) -> Path | None:
    """For what cannot be made again. Another file of that name moves to NAME.1.ext, or the like."""
    kept, content = None, content.encode() if isinstance(content, str) else content
    if path.is_file() and (earlier := path.read_bytes()) != content:
        names = (path.with_stem(f"{path.stem}.{number}") for number in itertools.count(1))
        kept = next(name for name in names if not os.path.lexists(name))
        replace_file(kept, earlier)
    replace_file(path, content)
    return kept
