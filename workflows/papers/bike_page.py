"""Writes the page on BIKE's decoders at level 1 into a folder, after running what that lacks."""

import math
import subprocess
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd
import qcdfr
from matplotlib.figure import Figure
from page_parts import PAGE_FILE, Line, Row, log2, markdown_table, stored, with_interval, write_page

_TARGET = 2.0**-128
_REFUTING_BOUND = 2.0**-127.9  # the first that the table shows as above the target
_LEVEL_1 = {"r": 12323, "d": 71, "t": 134}
_CURVE_BUDGET = 4e6
_TUNED = ["tuned-l1-lowest-dfr", "tuned-l1-lowest-cap", "tuned-l1-smallest-r"]
_COSTS_FILE = "costs.json"


@dataclass(frozen=True)
class _Decoder:
    preset: str
    cap: int
    delta: int | None = None
    # The way to r = 12323.
    counted_sizes: Sequence[int] = (9601, 9701, 9801, 9901, 10001)
    trials: int = 50_000
    estimated_sizes: Sequence[int] = (10253, 10501, 11003)

    @property
    def name(self) -> str:
        return f"{self.preset}, cap {self.cap}" + (f", delta {self.delta}" if self.delta else "")

    @property
    def curve_study(self) -> str:
        return f"{self.preset}-cap-{self.cap}-curve"

    def study(self, name: str, sizes: Sequence[int]) -> dict[str, Any]:
        decoder: dict[str, Any] = {"preset": self.preset, "max_iterations": self.cap}
        if self.delta:
            decoder["threshold"] = {"delta": self.delta}
        return {"name": name, "code": _LEVEL_1 | {"r": list(sizes)}, "decoder": decoder}

    def rows_in(self, rows: pd.DataFrame) -> pd.DataFrame:
        own = rows.reindex(columns=rows.columns.union(["decoder", "cap", "r", "threshold.delta"]))
        is_own = (own["decoder"] == self.preset) & (own["cap"] == self.cap)
        return own[is_own & (own["threshold.delta"].fillna(0) == (self.delta or 0))]


_DECODERS = [
    _Decoder("bgf-l1", 5, trials=200_000, estimated_sizes=(10101, 10253, 10501, 11003, 11597)),
    _Decoder("bgf-l1", 7),
    _Decoder("pickyfix-l1", 5),
    _Decoder("bike-flip-l1", 7, 3, (10201, 10301, 10401, 10501, 10601), estimated_sizes=[11003]),
    _Decoder("bike-flip-l1", 7, 4, counted_sizes=(), estimated_sizes=()),
]


def _run_what_is_missing(folder: Path) -> None:
    rows = stored(folder)
    for each in _DECODERS:
        sizes = set(each.rows_in(rows)["r"])
        if not sizes >= set(each.counted_sizes):
            study = each.study(each.curve_study, each.counted_sizes)
            qcdfr.run(study, trials=each.trials, out=folder)
        if not sizes >= set(each.estimated_sizes):
            study = each.study(each.curve_study, each.estimated_sizes)
            qcdfr.estimate(study, method="subset", budget=_CURVE_BUDGET, out=folder)
        if _LEVEL_1["r"] not in sizes:
            name = f"{each.preset}-cap-{each.cap}-delta-{each.delta or 0}"
            qcdfr.estimate(each.study(name, [_LEVEL_1["r"]]), out=folder)
    for name in _TUNED:
        if name not in set(rows["study"]):
            qcdfr.estimate(name, out=folder)
    if not (folder / _COSTS_FILE).exists():
        bench = ["bench", str(folder), "--only", "decoder", "--out", str(folder / _COSTS_FILE)]
        subprocess.run([sys.executable, "-m", "qcdfr", *bench], check=True)


def _causes(folder: Path, row: Row) -> str:
    failures = qcdfr.failures(folder, task=row["task"], where={"basis": "estimate"})
    shares = failures.groupby("cause")["share_of_estimate"].sum().sort_values(ascending=False)
    return ", ".join(
        f"{cause} {100 * each:.0f} %" for cause, each in shares.items() if each >= 0.01
    )


def _estimate_cells(row: Row) -> Line:
    return {
        "log2 DFR, estimated": with_interval(row),
        "at least": log2(row["at_least"], math.floor),
        "converged": "yes" if row["converged"] else "no",
    }


def _headline(name: str, row: Row, folder: Path) -> Line:
    return {"decoder": name, **_estimate_cells(row), "how the failures end": _causes(folder, row)}


def _cycles(row: Row) -> str:
    return f"{round(row['cycles'], -3):,.0f}"


def _tuned_line(row: Row, standard: Row) -> Line:
    return {
        "preset": f"`{row['decoder']}`",
        "r": str(row["r"]),
        "cap": str(row["cap"]),
        **_estimate_cells(row),
        "cycles": _cycles(row),
        "against BIKE-Flip": f"{row['cycles'] / standard['cycles']:.2f}",
    }


def _part_cell(part: Row) -> str:
    if part.get("log2_reached"):
        return f"none to {log2(2 ** part['log2_reached'])}"
    if part["log2_dfr"] is None:
        return "?"
    figure = log2(2 ** part["log2_dfr"])
    return {"converged": f"**{figure}**", "negligible": figure}.get(part["state"], f"{figure} ?")


def _save_curves(rows: pd.DataFrame, path: Path) -> None:
    figure = Figure((9, 7.5), dpi=150, layout="constrained")
    marks: dict[str, Any] = {}
    for number, each in enumerate(_DECODERS[:4], 1):
        own, axes = each.rows_in(rows), figure.add_subplot(2, 2, number)
        own = own[
            own["dfr"].notna() & ((own["basis"] == "count") | (own["r"] > max(each.counted_sizes)))
        ]
        qcdfr.plot(own.assign(decoder="DFR"), x="r", title=each.name, target=_TARGET, ax=axes)
        axes.set_ylim(2.0**-170, 2.0**4)
        axes.set_yticks([2.0**-power for power in range(0, 170, 32)])
        if legend := axes.get_legend():
            names = [text.get_text() for text in legend.get_texts()]
            marks |= dict(zip(names, legend.legend_handles, strict=True))
            legend.remove()
    figure.legend(marks.values(), marks.keys(), loc="outside lower center", ncols=3, frameon=False)
    figure.savefig(path)


def write_bike_page(folder: Path) -> None:
    _run_what_is_missing(folder)
    rows = qcdfr.load(folder, costs=folder / _COSTS_FILE)
    _save_curves(rows, folder / "curves.png")
    estimates = rows[(rows["r"] == _LEVEL_1["r"]) & (rows["basis"] == "estimate")]
    by_name = {each.name: each.rows_in(estimates).to_dict("records")[0] for each in _DECODERS}
    headlines = [_headline(name, row, folder) for name, row in by_name.items()]
    tuned = {name: rows[rows["study"] == name].to_dict("records")[0] for name in _TUNED}
    standard = by_name[_DECODERS[3].name]
    tuned_lines = [_tuned_line(row, standard) for row in tuned.values()]
    unexamined = {part["name"]: "?" for row in by_name.values() for part in row["parts"]}
    parts = [
        {"decoder": name} | unexamined | {part["name"]: _part_cell(part) for part in row["parts"]}
        for name, row in (by_name | tuned).items()
    ]
    earlier = standard["methods"].get("low-contrast (revision 3)")
    text = ["decoder", "preset", "converged", "how the failures end"]
    write_page(
        folder,
        "bike.md",
        headline=markdown_table(headlines, list(headlines[0]), text),
        parts=markdown_table(parts, list(parts[0]), text),
        earlier_bulk=earlier and log2(2 ** earlier["log2_dfr"]),
        tuned=markdown_table(tuned_lines, list(tuned_lines[0]), text),
        standard_cycles=_cycles(standard),
        task=by_name[_DECODERS[0].name]["task"],
        refuted=[name for name, row in by_name.items() if row["at_least"] > _REFUTING_BOUND],
        decodings=f"{rows['decodings'].sum():,.0f}",
    )


if __name__ == "__main__":
    write_bike_page(Path(sys.argv[1]))
    print(Path(sys.argv[1], PAGE_FILE))
