"""Where records become DataFrames, and where DataFrames stand for results again."""

import os
import tempfile
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import TypeAlias

import pandas as pd

from qcdfr._base.errors import InputError
from qcdfr._base.files import Folder
from qcdfr._base.reading import shown
from qcdfr._base.records import Columns, Record
from qcdfr._methods.importing import import_rows
from qcdfr._report.models import Modelled
from qcdfr._report.records import Loaded, Origin, Row, Source, stored_records
from qcdfr._report.rows import row_for
from qcdfr._stats.bounds import DEFAULT_CONFIDENCE
from qcdfr._store.estimates import StoredEstimates
from qcdfr._store.folders import TasksInFile
from qcdfr._store.imported.record import Imported
from qcdfr._store.results import Result
from qcdfr._views.fields import is_real

Results: TypeAlias = Folder | pd.DataFrame

# By task id: what the latest DataFrames were made from. A row lacks much of that, such as which
# trials failed, and DataFrame.attrs would lose it in pd.concat.
_sources: dict[str, list[Source]] = {}
_SOURCES_PER_TASK = 16
# A row stands for a source only while it agrees with it in those of these columns that it has.
_CHECKED = ("n0", "r", "d", "t", "trials", "failures", "upper_method", "decodings")
_CHECKED_OF_MODELS = ("model", "t_pass", "t_fail")


def frame(records: Iterable[Record]) -> pd.DataFrame:
    return pd.DataFrame([record.columns() for record in records])


def _is_reread(one: Source, other: Source) -> bool:
    if not (isinstance(one, Result) and isinstance(other, Result)):
        return one is other
    same_files = one.stored.files == other.stored.files
    return same_files and (one.ranges.spans, one.stop, one.adaptive) == (
        other.ranges.spans,
        other.stop,
        other.adaptive,
    )


def remember(sources: Iterable[tuple[str, Source]]) -> None:
    """Lets rows with these task ids be given in place of a folder."""
    for task, source in {id(source): (task, source) for task, source in sources}.values():
        others = [each for each in _sources.get(task, []) if not _is_reread(each, source)]
        _sources[task] = [source, *others][:_SOURCES_PER_TASK]


def frame_of_rows(rows: Sequence[Row]) -> pd.DataFrame:
    remember((row.task, row.source) for row in rows)
    return frame(rows)


def records_of(table: pd.DataFrame) -> list[Columns]:
    """Each row, without its empty cells."""
    rows = table.to_dict("records")
    return [{str(k): v for k, v in row.items() if pd.isna(v) is not True} for row in rows]


def _renamed(source: Source, label: str) -> Source:
    if label == source.label:
        return source
    if isinstance(source, StoredEstimates):
        return replace(source, request=replace(source.request, label=label))
    return replace(source, label=label)


def _is_model(cells: Columns) -> bool:
    return cells.get("basis") == "model" or "model_is" in cells


def _candidates(cells: Columns) -> Iterator[Loaded]:
    """What a row can have been made from, the latest first."""
    cap = int(cells["cap"]) if isinstance(cells.get("cap"), int | float) else None
    checked = [name for name in _CHECKED if name in cells]
    checked += [name for name in _CHECKED_OF_MODELS if _is_model(cells) and name in cells]
    if isinstance(cells.get("histogram"), dict):  # CSV turns it into text
        checked.append("histogram")
    for source in _sources.get(str(cells.get("task")), []):
        if isinstance(source, Modelled) != _is_model(cells):
            continue
        own = row_for(source, cap, DEFAULT_CONFIDENCE).columns()
        if all(cells[name] == own.get(name) for name in checked):
            yield Loaded(_renamed(source, str(cells.get("decoder", source.label))), cap)


@contextmanager
def as_files(given: Iterable[Results]) -> Iterator[list[Folder]]:
    """With a temporary CSV file in place of each DataFrame."""
    with tempfile.TemporaryDirectory() as scratch:
        files: list[Folder] = []
        for each in given:
            if isinstance(each, pd.DataFrame):
                files.append(path := Path(tempfile.mkdtemp(dir=scratch), "DataFrame.csv"))
                _as_table(each).to_csv(path, index=False)
            else:
                files.append(each)
        try:
            yield files
        except InputError as error:
            message = str(error)
            for file in map(str, files):
                message = message.replace(file, "DataFrame") if scratch in file else message
            raise InputError(message) from None


def _as_imported(table: pd.DataFrame) -> list[Loaded]:
    if missing := [name for name in ("failures", "trials") if name not in table]:
        raise InputError(
            f"the DataFrame has no column {missing[0]!r}; give one that `load` returns"
        )
    # pd.read_csv gives this name to an index that was saved as a column.
    with as_files([table.drop(columns="Unnamed: 0", errors="ignore")]) as [file]:
        rows = import_rows([file], Path(file).parent, settings=None, ignore=None, columns=None)
    return [Loaded(row.source, row.cap) for row in rows]


def _as_table(given: object) -> pd.DataFrame:
    if not isinstance(given, pd.DataFrame):
        raise InputError(f"give results folders or DataFrames, not {shown(given)}")
    if given.empty:
        raise InputError("the DataFrame has no rows")
    return given.reset_index() if set(given.index.names) - {None, *given.columns} else given


def fields_of(given: object) -> list[Columns]:
    """With None in the empty cells, beside which pandas has made floats of whole numbers."""
    table = _as_table(given)
    floats = table.select_dtypes(float)
    gappy = [name for name in floats if table[name].hasnans and not is_real(str(name))]
    table = table.astype(object).assign(**table[gappy].convert_dtypes().astype(object))
    rows = table.where(table.notna(), None).to_dict("records")
    return [{str(name): value for name, value in row.items()} for row in rows]


def origins(given: Iterable[Results], *, models: bool = False) -> list[Origin]:
    """Folders as they are, and DataFrames row by row. Unknown rows are read as `import` would.

    Only with `models` may a row be a model's.
    """
    found: list[Origin] = []
    for each in given:
        if isinstance(each, str | os.PathLike):
            found.append(each)
            continue
        table = _as_table(each)
        records = records_of(table)
        if not models and any(map(_is_model, records)):
            raise InputError("this needs counts or estimates; leave out the rows of models")
        loaded = [next(_candidates(cells), None) for cells in records]
        found += filter(None, loaded)
        if not all(loaded):
            found += _as_imported(table[[row is None for row in loaded]])
    return found


def stored_files(given: Iterable[Results]) -> list[Folder]:
    """Folders as they are, and for a DataFrame the files that hold its tasks."""
    folders: list[Folder] = []
    tasks_in: dict[Path, set[str]] = defaultdict(set)
    for each in given:
        if isinstance(each, str | os.PathLike):
            folders.append(each)
            continue
        for cells in records_of(_as_table(each)):
            # Copies of a folder give equal rows. All are taken, so that the right one is.
            sources = [row.source for row in _candidates(cells)]
            measured = [one for one in sources if not isinstance(one, Imported | Modelled)]
            own = [stored for one in measured for stored in stored_records(one)]
            intact = [one for one in own if all(map(Path.exists, one.files))]
            if not intact:
                raise InputError(
                    f"no file is known for the rows of {cells.get('decoder', 'this table')}; "
                    "leave them out, or give their folder"
                )
            for stored in intact:
                for file in stored.files:
                    tasks_in[file].add(stored.id)
    if not folders and not tasks_in:
        raise InputError("name at least one results folder")
    return [*folders, *(TasksInFile(file, tasks) for file, tasks in tasks_in.items())]
