"""One imported count, and the JSON files that hold such counts in a results folder."""

import json
import os
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from qcdfr._base.errors import InputError
from qcdfr._base.files import Folder, replace_file
from qcdfr._store.estimates import estimate_files
from qcdfr._store.folders import count_files

FORMAT_VERSION = 1
_VERSION_KEY = "qcdfr_imported"


@dataclass(frozen=True)
class Imported:
    """None stands for what the source does not say."""

    trials: int
    failures: int
    label: str = ""
    n0: int = 2
    r: int | None = None
    d: int | None = None
    t: int | None = None
    cap: int | None = None
    trials_per_key: int = 1
    sequential: bool = False  # a stop rule chose the number of trials
    histogram: dict[str, int] | None = None  # iterations -> successes
    settings: dict[str, Any] = field(default_factory=dict)
    id: str = ""
    source: str = ""  # the file's name
    source_format: str = ""
    source_sha256: str = ""

    def __post_init__(self) -> None:
        if not 0 <= self.failures <= self.trials or self.trials < 1:
            raise InputError(f"{self.failures:,} failures in {self.trials:,} trials cannot be")
        if self.histogram is not None:
            counted = sum(self.histogram.values()) + self.failures
            if counted != self.trials:
                raise InputError(
                    f"the counts add up to {counted:,}, not to the {self.trials:,} trials; "
                    "is the line cut short?"
                )

    @property
    def max_iterations(self) -> int:
        """The largest cap that the counts speak of."""
        return self.cap or max([1, *map(int, self.histogram or {})])


def imported_files(folder: Folder) -> list[Path]:
    return sorted(Path(folder).glob("imported-*.json")) if os.path.isdir(folder) else []  # noqa: PTH112 (never raises)


def measured_folders(folders: Sequence[Folder]) -> list[Folder]:
    """All but those that hold only imported counts or estimates."""
    return [
        each
        for each in folders
        if set(count_files(each)) - set(estimate_files(each))
        or not (imported_files(each) or estimate_files(each))
    ]


def read_imported(path: Path) -> list[Imported]:
    try:
        document = json.loads(path.read_bytes())
        if document[_VERSION_KEY] <= FORMAT_VERSION:
            return [Imported(**record) for record in document["counts"]]
    except (OSError, ValueError, LookupError, TypeError, AttributeError) as error:
        raise InputError(f"{path} is damaged ({error}); delete it and import again") from None
    raise InputError(f"{path} was written by a later version of qcdfr; upgrade to read it")


def write_imported(path: Path, records: Sequence[Imported]) -> None:
    document = {_VERSION_KEY: FORMAT_VERSION, "counts": [asdict(each) for each in records]}
    replace_file(path, json.dumps(document, indent=1) + "\n")
