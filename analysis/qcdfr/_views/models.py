"""The columns and notes that a table of rates gains from the rows of analytic models."""

from collections.abc import Sequence

from qcdfr._report.records import Row
from qcdfr._views.style import Style

MODEL_TEXT_COLUMNS = ["model is", "endings"]


def model_columns(rows: Sequence[Row], style: Style) -> dict[str, list[str]]:
    """For a table that holds only models."""
    models = [row.model for row in rows if row.model]
    predictions = [each.prediction for each in models]
    columns: dict[str, list[str]] = {"model is": [each.model_is for each in models]}
    if any(each.log2_dfr is not None for each in predictions):
        columns["log2 DFR"] = [style.log2(each.log2_dfr) for each in predictions]
    if any(each.endings for each in predictions):
        columns["endings"] = [
            ", ".join(f"{end} {100 * x:.0f} %" for end, x in (p.endings or {}).items() if x > 0.005)
            or "-"
            for p in predictions
        ]
    if any(each.syndrome_law for each in predictions):
        columns["mean S"] = [_weight(each.syndrome_mean) for each in predictions]
        columns["deviation"] = [_weight(each.syndrome_deviation) for each in predictions]
    return columns


def _weight(value: float | None) -> str:
    return "-" if value is None else f"{value:.3f}"


def _too_low(rows: Sequence[Row]) -> list[str]:
    """The names of the models that lie below what a count or a lower bound of their task shows."""
    shown = {
        (row.task, row.cap): row.dfr.at_least or 0 if row.is_sampled else row.dfr.low
        for row in rows
        if not row.model
    }
    modelled = [(row, row.model) for row in rows if row.model and row.dfr.value]
    return sorted(
        {m.model for r, m in modelled if (r.dfr.value or 0) < shown.get((r.task, r.cap), 0)}
    )


def model_notes(rows: Sequence[Row]) -> list[str]:
    models = [row.model for row in rows if row.model]
    notes = list(dict.fromkeys(each.assumptions for each in models))
    notes += [
        f"The data refute the model {name} in some rows, where it is too low."
        for name in _too_low(rows)
    ]
    if any((each.prediction.endings or {}).get("diverged", 0) > 0.5 for each in models):
        notes.append(
            "Most failures of a chain here have `diverged`: they only reached t_fail errors. "
            "`qcdfr model` with a larger --t-fail shows whether they would recover."
        )
    if any(each.prediction.syndrome_law for each in models):
        notes.append("The field `syndrome_law` of the JSON output holds the whole law.")
    return notes
