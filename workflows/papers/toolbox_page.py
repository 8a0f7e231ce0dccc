"""Writes the page on Drucker and Gueron's Table 3 into a folder, after running what that lacks."""

import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import pandas as pd
import qcdfr
from page_parts import (
    PAGE_FILE,
    Line,
    Row,
    core_hours,
    estimate_cells,
    markdown_table,
    shipped_study,
    stored,
    with_interval,
    write_page,
)
from published import Figure, read_papers

_CAP = 100
_BEST_STUDY, _BEST_BUDGET = "toolbox-table-3-parallel", "2h"
# These are estimated only at the middle r.
_OTHER_BUDGETS = {
    "toolbox-table-3": "20m",
    "toolbox-table-3-other-readings": "40m",
    "toolbox-table-3-restarts": "40m",
}
_MIDDLE_R, _COUNTED_TRIALS = 32749, 100_000_000


def _printed(reduced_weight: int) -> list[Figure]:
    [table] = [e for paper in read_papers() for e in paper.experiments if e.title == "Table 3"]
    return [figure for figure in table.figures if figure.where["reduced_weight"] == reduced_weight]


def _pooled(figures: Sequence[Figure]) -> Row:
    failures = sum(figure.failures[_CAP].low for figure in figures)
    return qcdfr.bounds(failures, sum(figure.trials for figure in figures))


def verdict(ours: Row, paper: Row) -> str:
    if ours["at_least"] > paper["ci_high"]:
        return "too high"
    low, high = (ours["ci_low"], ours["ci_high"]) if ours["converged"] else (ours["dfr"],) * 2
    word = "too high" if low > paper["ci_high"] else "too low" if high < paper["ci_low"] else "fits"
    return word if ours["converged"] else f"{word}?"


def _line(row: Row, paper: Row) -> Line:
    return {
        "restart after": f"{row['attempt_iterations'] or 'never'}",
        "update": row["update"],
        "`delta`": str(row["threshold.delta"]),
        "r": str(row["r"]),
        **estimate_cells(row),
        "verdict": verdict(row, paper),
    }


def _section(estimates: pd.DataFrame, reduced_weight: int) -> dict[str, object]:
    own = estimates[estimates["reduced_weight"] == reduced_weight]
    own = own.fillna({"attempt_iterations": 0, "dfr": 0}).astype({"attempt_iterations": int})
    own = own.sort_values(["attempt_iterations", "update", "threshold.delta", "r"])
    paper = _pooled(_printed(reduced_weight))
    lines = [_line(row, paper) for row in own.to_dict("records")]
    text = ["restart after", "update", "converged", "verdict"]
    table = markdown_table(lines, list(lines[0]), text)
    return {"table": table, "failures": paper["failures"], "rate": with_interval(paper)}


def _at_the_middle_r(name: str) -> dict[str, Any]:
    study = shipped_study(name)
    return study | {"name": name, "code": study["code"] | {"r": _MIDDLE_R}}


def _run_what_is_missing(folder: Path) -> None:
    studies = set(stored(folder)["study"])
    if _BEST_STUDY not in studies:
        qcdfr.estimate(_BEST_STUDY, budget=_BEST_BUDGET, out=folder)
    for name, budget in _OTHER_BUDGETS.items():
        if name not in studies:
            qcdfr.estimate(_at_the_middle_r(name), budget=budget, out=folder)
    if (name := f"{_BEST_STUDY}-counted") not in studies:
        study = _at_the_middle_r(_BEST_STUDY)
        study["name"] = name
        study["decoder"][0]["reduced_weight"] = 0
        qcdfr.run(study, trials=_COUNTED_TRIALS, out=folder)


def write_toolbox_page(folder: Path) -> None:
    _run_what_is_missing(folder)
    rows = qcdfr.load(folder)
    is_shown = (rows["study"] == _BEST_STUDY) | (rows["r"] == _MIDDLE_R)
    estimates = rows[(rows["basis"] == "estimate") & is_shown]
    [counted] = rows[rows["basis"] == "count"].to_dict("records")
    write_page(
        folder,
        "toolbox.md",
        full=_section(estimates, 0),
        reduced=_section(estimates, 5),
        counted_failures=f"{counted['failures']:.0f}",
        counted_rate=with_interval(counted),
        hours=f"{sum(core_hours(folder).values()):.1f}",
    )


if __name__ == "__main__":
    write_toolbox_page(Path(sys.argv[1]))
    print(Path(sys.argv[1], PAGE_FILE))
