"""One imported count, and the JSON files that hold such counts in a results folder."""

import hashlib
import json
import os
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

from qcdfr._base.errors import InputError
from qcdfr._base.files import Folder, replace_file
from qcdfr._store.estimates import estimate_files
from qcdfr._store.folders import count_files

FORMAT_VERSION = 3
UNKNOWN = "unknown"
_VERSION_KEY = "qcdfr_imported"


def digest(*values: object) -> str:
    text = json.dumps(values if len(values) > 1 else values[0], sort_keys=True)
    return hashlib.sha256(text.encode()).hexdigest()[:16]


@dataclass(frozen=True)
class Imported:
    """The counts of one run, or of the runs of one point. None is what the source does not say."""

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
    miscorrected: int | None = None
    # Counts of one point with the same `run` share trials, so only the largest is counted.
    # Format 1 has none. It dropped what told some series apart, so its counts stay apart.
    run: str = ""
    runs: int = 1  # how many were added up
    # Digests of where the user said that a table's counts stand, and of what `--set` added. They
    # tell one import of a file from another. Formats 1 and 2 have neither.
    count_columns: str = ""
    given_values: str = ""

    def __post_init__(self) -> None:
        if not 0 <= self.failures <= self.trials or self.trials < 1:
            raise InputError(f"{self.failures:,} failures in {self.trials:,} trials cannot be")
        if self.histogram is not None:
            counted = sum(self.histogram.values()) + self.failures
            if counted != self.trials:
                raise InputError(f"the counts add up to {counted:,}, not to {self.trials:,}")

    def __str__(self) -> str:
        at = f" at r = {self.r}" if self.r else ""
        return f"{self.failures:,} in {self.trials:,} for {self.label}{at}"

    @property
    def point(self) -> str:
        """Names what was measured. Counts that agree in it may be added up."""
        return digest(self.point_at_any_cap, self.cap)

    @cached_property
    def point_at_any_cap(self) -> str:
        code = self.n0, self.r, self.d, self.t
        # Runs whose errors are unknown may each have had other ones.
        apart = (self.source, self.run) if self.settings.get("errors.family") == UNKNOWN else None
        has_histogram = self.histogram is not None
        return digest(self.label, code, self.trials_per_key, self.settings, has_histogram, apart)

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


def add_imported(path: Path, records: Sequence[Imported]) -> None:
    """Keeps all that the file holds already."""
    held = read_imported(path) if path.exists() else []
    known = {digest(asdict(each)) for each in held}
    write_imported(path, held + [each for each in records if digest(asdict(each)) not in known])


def copy_imported(folders: Sequence[Folder], out: Path) -> None:
    read = [(file, read_imported(file)) for each in folders for file in imported_files(each)]
    for file, records in read:
        add_imported(out / file.name, records)
