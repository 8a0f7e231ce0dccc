"""Writes the page on Drucker and Gueron's Table 3 into a folder, after running what that lacks."""

import sys
from collections.abc import Sequence
from pathlib import Path

import pandas as pd
import qcdfr
from page_parts import (
    PAGE_FILE,
    Line,
    Row,
    log2,
    markdown_table,
    shipped_study,
    stored,
    task_ids,
    with_interval,
    write_page,
)
from published import Figure, read_papers
from verdicts import judge_failures

_CAP = 100
_OPEN_SETTINGS = ["attempt_iterations", "update", "threshold.delta"]
_BEST_STUDY = "toolbox-table-3-parallel"
_STUDIES = [
    _BEST_STUDY,
    "toolbox-table-3",
    "toolbox-table-3-other-readings",
    "toolbox-table-3-restarts",
]
_BUDGET, _COUNTED_R, _COUNTED_TRIALS = 5e5, 32749, 100_000_000


def _printed(**where: int) -> list[Figure]:
    [table] = [e for paper in read_papers() for e in paper.experiments if e.title == "Table 3"]
    return [figure for figure in table.figures if where.items() <= figure.where.items()]


def _pooled(figures: Sequence[Figure]) -> Row:
    failures = sum(figure.failures[_CAP].low for figure in figures)
    return qcdfr.bounds(failures, sum(figure.trials for figure in figures))


def verdict(figures: Sequence[float], paper: Row) -> str:
    """There is one only if all our figures lie on the same side of the paper's interval."""
    sides = {
        "too low" if x < paper["ci_low"] else "too high" if x > paper["ci_high"] else "**fits**"
        for x in figures
    }
    return sides.pop() if len(sides) == 1 else "undecided"


def _reading(rows: Sequence[Row], paper: Row) -> Line:
    """One row for each r."""
    return {
        "restart after": f"{rows[0]['attempt_iterations'] or 'never'}",
        "update": rows[0]["update"],
        "`delta`": str(rows[0]["threshold.delta"]),
        "replicas": str(rows[0]["methods"]["subset"]["replicas"]),
        **{f"r = {row['r']}": log2(row["dfr"]) for row in rows},
        "verdict": verdict([row["dfr"] for row in rows], paper),
    }


def _section(estimates: pd.DataFrame, reduced_weight: int) -> dict[str, object]:
    own = estimates[estimates["reduced_weight"] == reduced_weight].sort_values("r")
    own = own.fillna({"attempt_iterations": 0, "dfr": 0}).astype({"attempt_iterations": int})
    paper = _pooled(_printed(reduced_weight=reduced_weight))
    lines = [_reading(rows.to_dict("records"), paper) for _, rows in own.groupby(_OPEN_SETTINGS)]
    table = markdown_table(lines, list(lines[0]), text=["restart after", "update", "verdict"])
    return {"table": table, "failures": paper["failures"], "rate": with_interval(paper)}


def _counted_section(rows: pd.DataFrame) -> dict[str, str]:
    [ours] = rows[rows["trials"] == _COUNTED_TRIALS].to_dict("records")
    [figure] = _printed(r=_COUNTED_R, reduced_weight=0)
    lines = [
        {
            "source": source,
            "trials": f"{row['trials']:,.0f}",
            "failures": f"{row['failures']:.0f}",
            "log2 DFR": with_interval(row),
        }
        for source, row in {"the paper": _pooled([figure]), "qcdfr": ours}.items()
    ]
    counts = int(ours["failures"]), _COUNTED_TRIALS, figure.failures[_CAP], figure.trials
    table = markdown_table(lines, list(lines[0]), text=["source"])
    return {"table": table, "verdict": judge_failures(*counts, widening=1).word}


def _run_what_is_missing(folder: Path) -> None:
    rows = stored(folder)
    for name in _STUDIES:
        if not set(task_ids(name)) <= set(rows[rows["basis"] == "estimate"]["task"]):
            qcdfr.estimate(name, method="subset", budget=_BUDGET, out=folder)
    if "trials" not in rows or _COUNTED_TRIALS not in set(rows["trials"]):
        study = shipped_study(_BEST_STUDY)
        study["name"] = f"{_BEST_STUDY}-counted"
        study["code"]["r"], study["decoder"][0]["reduced_weight"] = _COUNTED_R, 0
        qcdfr.run(study, trials=_COUNTED_TRIALS, out=folder)


def write_toolbox_page(folder: Path) -> None:
    _run_what_is_missing(folder)
    rows = qcdfr.load(folder)
    estimates = rows[rows["basis"] == "estimate"]
    write_page(
        folder,
        "toolbox.md",
        full=_section(estimates, 0),
        reduced=_section(estimates, 5),
        counted=_counted_section(rows),
        decodings=f"{estimates['decodings'].sum():,.0f}",
    )


if __name__ == "__main__":
    write_toolbox_page(Path(sys.argv[1]))
    print(Path(sys.argv[1], PAGE_FILE))
