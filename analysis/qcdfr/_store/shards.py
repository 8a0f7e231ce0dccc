"""The part of a folder that one shard needs, told by file names (drivers/store/names.h)."""

import os
import re
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import TypeAlias

from qcdfr._base.files import Folder

# Shard I of N.
Shard: TypeAlias = tuple[int, int]
WHOLE: Shard = (0, 1)
# Such a file holds what the shards of one request share, and no trial or replica.
REQUEST_PREFIX = "request-"
# Up to this many shards, each reads the whole folder for the table that it prints.
FEW_SHARDS = 32

_END_OF_NAME = re.compile(r"([0-9]+)-of-([0-9]+)-[0-9]+\.h5")


def shard_in_name(name: str) -> Shard:
    found = _END_OF_NAME.fullmatch(name.partition("-shard-")[2])
    index, count = (int(found[1]), int(found[2])) if found else WHOLE
    return (index, count) if index < count else WHOLE


@dataclass(frozen=True)
class PartOfFolder:
    """A results folder, of which only the files with certain names are read."""

    path: Path
    keeps: Callable[[str], bool]

    def __fspath__(self) -> str:
        return str(self.path)

    def __str__(self) -> str:
        return str(self.path)


def hdf5_files(directory: Path, folder: Folder) -> list[Path]:
    """Those in `directory`, which is `folder` or its subfolder."""
    with os.scandir(directory) as entries:
        return sorted(
            directory / entry.name
            for entry in entries
            if entry.name.endswith(".h5")
            and not entry.name.startswith(".")  # such as the ._NAME that macOS puts beside a file
            and (not isinstance(folder, PartOfFolder) or folder.keeps(entry.name))
            and not entry.is_dir()
        )


def part_for(shard: Shard | None, folder: Path) -> Folder:
    """All but the files of the other shards of the same number."""
    if not shard or shard == WHOLE:
        return folder
    return PartOfFolder(
        folder, lambda name: (own := shard_in_name(name)) == shard or own[1] != shard[1]
    )


def only_files_of(shard: Shard, folder: Path) -> Folder:
    return PartOfFolder(
        folder, lambda name: shard_in_name(name) == shard or name.startswith(REQUEST_PREFIX)
    )


def is_one_of_many(shard: Shard | None) -> bool:
    return shard is not None and shard[1] > FEW_SHARDS


def common_bytes(files: list[Path], shards: int) -> int:
    """The size of the results that each of that many shards reads. It shows when they change."""
    return sum(
        file.stat().st_size
        for file in files
        if shard_in_name(file.name)[1] != shards and not file.name.startswith(REQUEST_PREFIX)
    )
