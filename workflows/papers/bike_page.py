"""Writes the page on BIKE's decoders into a folder, after running what that lacks."""

import subprocess
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd
import qcdfr
from matplotlib.figure import Figure
from page_parts import (
    PAGE_FILE,
    Line,
    Row,
    core_hours,
    estimate_cells,
    log2,
    markdown_table,
    stored,
    write_page,
)

# By study: the bits of its target, and the time that its estimates get.
_STANDARD = {
    "bike-level-1": (128, "80m"),
    "bike-level-3": (192, "90m"),
    "bike-level-5": (256, "3h"),
}
_TUNED = {f"tuned-l1-{aim}": (128, "20m") for aim in ("lowest-dfr", "lowest-cap", "smallest-r")}
_STUDIES = _STANDARD | _TUNED
_LEVEL_1 = {"r": 12323, "d": 71, "t": 134}
_COUNTING = {"trials": 2 * 10**6, "stop": {"failures": 1000}}
_SECONDS_FOR_A_POINT = 210
_COSTS_FILE = "costs.json"
_TEXT_COLUMNS = ["decoder", "preset", "converged", "verdict", "most failures end in"]


@dataclass(frozen=True)
class _Curve:
    preset: str
    cap: int
    counted_sizes: Sequence[int]
    estimated_sizes: Sequence[int]  # beside that of level 1

    def study(self, sizes: Sequence[int]) -> dict[str, Any]:
        code = _LEVEL_1 | {"r": list(sizes)}
        return {"name": f"{self.preset}-cap-{self.cap}-curve", "code": code, "decoder": self.preset}

    def rows_in(self, rows: pd.DataFrame) -> pd.DataFrame:
        return rows[(rows["decoder"] == self.preset) & (rows["cap"] == self.cap)]


_CURVES = [
    _Curve("bgf-l1", 5, range(9601, 10002, 100), (10253, 10501, 11003, 11597, 14011)),
    _Curve("pickyfix-l1", 5, range(9601, 10002, 100), (10253, 10501, 11003, 11597, 14011)),
    _Curve("bike-flip-l1", 7, range(10201, 10602, 100), (11003, 11597, 14011)),
]


def _run_what_is_missing(folder: Path) -> None:
    rows = stored(folder)
    for name, (_, budget) in _STUDIES.items():
        if name not in set(rows["study"]):
            qcdfr.estimate(name, budget=budget, out=folder)
    for curve in _CURVES:
        sizes = set(curve.rows_in(rows)["r"])
        if not sizes >= set(curve.counted_sizes):
            qcdfr.run(curve.study(curve.counted_sizes) | _COUNTING, out=folder)
        if not sizes >= set(curve.estimated_sizes):
            budget = f"{_SECONDS_FOR_A_POINT * len(curve.estimated_sizes)}s"
            study = curve.study(curve.estimated_sizes)
            qcdfr.estimate(study, method="annealing", budget=budget, out=folder)
    if not (folder / _COSTS_FILE).exists():
        bench = ["bench", str(folder), "--only", "decoder", "--out", str(folder / _COSTS_FILE)]
        subprocess.run([sys.executable, "-m", "qcdfr", *bench], check=True)


def _name_cells(row: Row) -> Line:
    return {"decoder": f"`{row['decoder']}`", "cap": str(row["cap"])}


def _main_cause(folder: Path, row: Row) -> str:
    failures = qcdfr.failures(folder, task=row["task"], where={"basis": "estimate"})
    return str(failures.groupby("cause")["share_of_estimate"].sum().idxmax())


def _headline(folder: Path, row: Row) -> Line:
    target = 2.0 ** -_STUDIES[row["study"]][0]
    own = {"task": row["task"], "basis": "estimate"}
    [verdict] = qcdfr.search_cap(folder, target=target, where=own)["verdict"]
    lacks_bulk = row["parts"][-1]["state"] == "not examined"
    return {
        **_name_cells(row),
        "target": log2(target).removesuffix(".0"),
        **estimate_cells(row),
        **({"converged": "no, lacks the bulk"} if lacks_bulk else {}),
        "verdict": f"**{verdict}**" if verdict == "misses" else verdict,
        "most failures end in": _main_cause(folder, row),
    }


def _part_cell(part: Row) -> str:
    if part.get("log2_reached"):
        return f"none to {log2(2 ** part['log2_reached']).partition('.')[0]}"
    if part["log2_dfr"] is None:
        return "none" if part["state"] == "negligible" else "?"
    figure = log2(2 ** part["log2_dfr"])
    return {"converged": f"**{figure}**", "negligible": figure}.get(part["state"], f"{figure} ?")


def _parts_line(row: Row) -> Line:
    return {**_name_cells(row), **{part["name"]: _part_cell(part) for part in row["parts"]}}


def _cycles_line(row: Row, standard: Row) -> Line:
    return {
        **_name_cells(row),
        "r": str(row["r"]),
        "cycles": f"{round(row['cycles'], -3):,.0f}",
        "against BIKE-Flip": f"{row['cycles'] / standard['cycles']:.2f}",
    }


def _table(lines: Sequence[Line]) -> str:
    return markdown_table(lines, list(lines[0]), _TEXT_COLUMNS)


def _save_curves(rows: pd.DataFrame, path: Path) -> None:
    figure = Figure((8, 11.5), dpi=150, layout="constrained")
    marks: dict[str, Any] = {}
    for curve, axes in zip(_CURVES, figure.subplots(len(_CURVES), sharex=True), strict=True):
        own, title = curve.rows_in(rows).assign(decoder="DFR"), f"{curve.preset}, cap {curve.cap}"
        qcdfr.plot(own, kind="parts", title=title, target="2^-128", ax=axes)
        axes.set_ylim(2.0**-272, 2.0**6)
        axes.set_yticks([2.0**-power for power in range(0, 257, 32)])
        axes.axvline(_LEVEL_1["r"], color="0.85", linewidth=0.8, zorder=0)
        axes.label_outer()
        legend = axes.get_legend()
        names = [text.get_text() for text in legend.get_texts()]
        marks |= dict(zip(names, legend.legend_handles, strict=True))
        legend.remove()
    figure.legend(marks.values(), marks.keys(), loc="outside lower center", ncols=3, frameon=False)
    figure.savefig(path)


def write_bike_page(folder: Path) -> None:
    _run_what_is_missing(folder)
    rows = qcdfr.load(folder, costs=folder / _COSTS_FILE)
    _save_curves(rows, folder / "curves.png")
    main = [row for name in _STUDIES for row in rows[rows["study"] == name].to_dict("records")]
    [standard] = [row for row in main if row["decoder"] == "bike-flip-l1"]
    timed = [standard, *(row for row in main if row["study"] in _TUNED)]
    hours = core_hours(folder)
    write_page(
        folder,
        "bike.md",
        headline=_table([_headline(folder, row) for row in main]),
        parts=_table([_parts_line(row) for row in main]),
        cycles=_table([_cycles_line(row, standard) for row in timed]),
        task=main[0]["task"],
        decodings=f"{rows['decodings'].sum():,.0f}",
        hours=f"{sum(hours.values()):.1f}",
        hours_by_level=[
            f"{sum(hours[row['task']] for row in main if row['study'] == name):.1f}"
            for name in _STANDARD
        ],
    )


if __name__ == "__main__":
    write_bike_page(Path(sys.argv[1]))
    print(Path(sys.argv[1], PAGE_FILE))
