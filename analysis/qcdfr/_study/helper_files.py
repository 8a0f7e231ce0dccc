"""Appends the user's own modules that a Python decoder imports to its source.

So a task's id covers them, and they travel with it. _runs/python_process.py takes them apart again.
"""

import ast
import json
import subprocess
import sys
from collections.abc import Iterator, Sequence
from functools import cache
from pathlib import Path

from qcdfr._base.errors import InputError
from qcdfr._base.reading import read_text

_HEADING = "# qcdfr helper file: "
_MOST_BYTES = 4 * 2**20


@cache
def _installed_folders() -> set[Path]:
    """Where the process of a decoder finds modules by itself."""
    command = [sys.executable, "-P", "-c", "import json, sys; print(json.dumps(sys.path))"]
    return {Path(each).resolve() for each in json.loads(subprocess.check_output(command))}


def own_folders() -> list[Path]:
    """Where a notebook or a script finds modules besides those."""
    return [path for each in sys.path if (path := Path(each).resolve()) not in _installed_folders()]


def _imported_names(source: str, name: str) -> Iterator[str]:
    try:
        tree = ast.parse(source)
    except SyntaxError as error:
        raise InputError(f"{name}, line {error.lineno}: {error.msg}") from None
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            yield from (alias.name.partition(".")[0] for alias in node.names)
        elif isinstance(node, ast.ImportFrom) and node.module and not node.level:
            yield node.module.partition(".")[0]


def _files_of(module: str, folders: Sequence[Path]) -> dict[str, Path]:
    """By their paths from the folder. A package comes whole."""
    for folder in folders:
        if (folder / module / "__init__.py").is_file():
            files = sorted((folder / module).rglob("[!.]*.py"))
            return {file.relative_to(folder).as_posix(): file for file in files}
        if (file := folder / f"{module}.py").is_file():
            return {file.name: file}
    return {}


def with_helpers(source: str, folders: Sequence[Path], own_file: Path | None = None) -> str:
    """A decoder's file may have the name of a package that it imports."""
    if f"\n{_HEADING}" in source:  # as `report --format code` prints it
        return source
    helpers: dict[str, str] = {}
    waiting, size = list(_imported_names(source, "the decoder")), 0
    for module in waiting:
        for name, file in _files_of(module, folders).items():
            if name in helpers or file == own_file or module in sys.stdlib_module_names:
                continue
            helpers[name] = read_text(file, max_bytes=_MOST_BYTES)
            if (size := size + len(helpers[name])) > _MOST_BYTES:
                raise InputError(f"the files that it imports, such as {file}, exceed 4 MiB")
            waiting += _imported_names(helpers[name], str(file))
    return source + "".join(f"\n{_HEADING}{name}\n{helpers[name]}" for name in sorted(helpers))
