"""What the scripts of the result pages share. Their rates come from qcdfr's public interface."""

import math
import tempfile
import tomllib
from collections import defaultdict
from collections.abc import Callable, Collection, Mapping, Sequence
from functools import cache
from pathlib import Path
from typing import Any, TypeAlias

import pandas as pd
import qcdfr
from jinja2 import Environment, FileSystemLoader, StrictUndefined
from qcdfr._store.estimates import read_estimates
from tabulate import tabulate

HERE = Path(__file__).parent
PAGE_FILE = "README.md"
Row: TypeAlias = dict[Any, Any]
Line: TypeAlias = Mapping[str, str]


def shipped_study(name: str) -> dict[str, Any]:
    return tomllib.loads((HERE.parents[1] / "configs" / f"{name}.toml").read_text("utf-8"))


@cache
def task_ids(study: str) -> list[str]:
    with tempfile.TemporaryDirectory() as folder:
        return list(qcdfr.run(study, trials=1, out=folder, threads=1, quiet=True)["task"])


def stored(folder: Path) -> pd.DataFrame:
    if not any(folder.rglob("*.h5")):
        return pd.DataFrame(columns=["task", "study", "basis", "decoder", "r", "cap"])
    return qcdfr.load(folder)


def core_hours(folder: Path) -> dict[str, float]:
    """By task, the time of its pilots and replicas, unfinished ones included."""
    hours: dict[str, float] = defaultdict(float)
    for task in read_estimates([folder]):
        for series in task.series:
            hours[task.id] += sum(each.seconds for each in series.replicas) / 3600
            hours[task.id] += sum(each.seconds for each in series.checkpoints) / 3600
    return hours


def markdown_table(lines: Sequence[Line], headings: Sequence[str], text: Collection[str]) -> str:
    """Columns without any entry are left out. Those that are not `text` go to the right."""
    shown = [heading for heading in headings if any(line.get(heading) for line in lines)]
    cells = [[line.get(heading, "") for heading in shown] for line in lines]
    sides = ["left" if heading in text else "right" for heading in shown]
    return tabulate(cells, shown, "pipe", colalign=sides, disable_numparse=True)


def log2(rate: float, rounding: Callable[[float], int] = round) -> str:
    """To one decimal. The ends of intervals are rounded outwards."""
    if not rate > 0:
        return "none"
    return f"{rounding(10 * math.log2(rate)) / 10:.1f}".replace("-", "\N{MINUS SIGN}")


def with_interval(row: Row) -> str:
    low, high = log2(row["ci_low"], math.floor), log2(row["ci_high"], math.ceil)
    if not row["dfr"]:
        return f"below {high}"
    # One replica alone gives no interval.
    return f"{log2(row['dfr'])} [{low}, {high}]" if row["ci_low"] else log2(row["dfr"])


def estimate_cells(row: Row) -> Line:
    return {
        "log2 DFR, estimated": with_interval(row),
        "at least": log2(row["at_least"], math.floor),
        "converged": "yes" if row["converged"] else "no",
    }


def write_page(folder: Path, template: str, **values: object) -> None:
    environment = Environment(
        loader=FileSystemLoader(HERE / "templates"),
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    (folder / PAGE_FILE).write_text(environment.get_template(template).render(values), "utf-8")
