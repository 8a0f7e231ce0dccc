"""Where records become DataFrames."""

from collections.abc import Iterable

import pandas as pd

from qcdfr._base.records import Record


def frame(records: Iterable[Record]) -> pd.DataFrame:
    return pd.DataFrame([record.columns() for record in records])
