"""The base of the frozen records that methods return, and their conversion to columns."""

from dataclasses import dataclass, fields
from typing import Any, TypeAlias

# One line of JSON, CSV or a DataFrame: values by column name.
Columns: TypeAlias = dict[str, Any]


@dataclass(frozen=True, eq=False)
class Record:
    """Code reads a record's typed fields. Only output, and selection by name, use its columns."""

    def columns(self) -> Columns:
        """One column for each field, in order. Column names are public.

        A field that is itself a record adds its own columns. A field with the default None is
        optional, and has no column while it is None. One with repr=False never has a column.
        """
        flat: Columns = {}
        for each in fields(self):
            value = getattr(self, each.name)
            if each.repr and not (value is None and each.default is None):
                flat |= value.columns() if isinstance(value, Record) else {each.name: value}
        return flat
