"""How well `qcdfr estimate` agrees with rates that others, or plain sampling, have counted.

Run it from a checkout: .venv/bin/python benchmarks/estimates.py [PART ...]
Budgets are in decodings, so the output is the same on every machine.
The work is kept in --out, and a second run resumes.
"""

import argparse
import math
import os
from collections.abc import Sequence
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any, TypeAlias

import qcdfr
from qcdfr._views.tables import aligned

_PLAIN_TRIALS = 3e6
_PUBLISHED = Path(__file__).resolve().parents[1] / "results" / "published"

# It has `dfr`, `ci_low` and `ci_high`.
Rate: TypeAlias = dict[Any, Any]


@dataclass(frozen=True)
class Point:
    name: str
    study: dict[str, Any]
    counted: Rate | None = None  # None if plain sampling is to count it
    budget: float = 2e6
    method: str | None = None


def _bgf(r: int, cap: int, failures: float, trials: float, t: int = 134) -> Point:
    decoder = {"preset": "bgf-l1", "max_iterations": cap}
    study = {"code": {"r": r, "d": 71, "t": t}, "decoder": decoder}
    return Point(f"BGF, cap {cap}, r = {r}, t = {t}", study, qcdfr.bounds(failures, trials))


def _floor(r: int, failures: int, trials: float, budget: float) -> Point:
    study = {"code": {"preset": "error-floor", "r": r}, "decoder": "error-floor-bgf"}
    study["instances"] = {"keys": {"family": "filtered", "threshold": 3}}
    return Point(f"error-floor-bgf, r = {r}", study, qcdfr.bounds(failures, trials), budget)


def _near_codeword(name: str, decoder: Any, overlap: int, failures: int) -> Point:
    errors = {"family": "near-codeword", "set": "N", "overlap": overlap}
    study = {"code": "bike-l1", "decoder": decoder, "instances": {"errors": errors}}
    return Point(f"{name}, overlap {overlap}", study, qcdfr.bounds(failures, 1e8), budget=1e6)


def _chou(row: dict[Any, Any]) -> Point:
    """A row of our own counts of Chou's schedules."""
    threshold = {"rule": "schedule", "values": row["threshold.values"]}
    decoder = {"max_iterations": row["cap"], "threshold": threshold}
    study = {"code": {name: row[name] for name in "rdt"}, "decoder": decoder}
    return Point(f"{row['study']}, cap {row['cap']}", study, row, budget=1e6)


def _kind(kind: str, t: int, r: int = 499, d: int = 15, **settings: Any) -> Point:
    study = {"code": {"r": r, "d": d, "t": t}, "decoder": {"kind": kind, **settings}}
    return Point(f"{kind} at ({r}, {d}, {t})", study, budget=3e6, method="annealing")


_THEIR_BIKE_FLIP = {"preset": "bike-flip-l1", "threshold": {"slope": 0.006354868}}
_GATHERING = {"keys": {"family": "gathering", "window": 4000, "outside": 1, "anchor": "one"}}
_CHOU = qcdfr.load(_PUBLISHED, where={"decoder": "Chou"}, cap="all")
FIGURES = [
    # Paiva and Terada's repository.
    *(_bgf(r, 5, failures, 5e7) for r, failures in [(10051, 1988), (10101, 390), (10151, 59)]),
    _bgf(10201, 4, 102, 5e7),
    *(_bgf(r, 5, failures, 1e6, t=150) for r, failures in [(11901, 37), (12101, 26), (12301, 58)]),
    # qcmdpc_decoder's README, which states no cap.
    _bgf(10037, 7, 66391, 3747161784),
    _bgf(10253, 7, 5, 1445221866),
    # secomms/ride-my-bike and secomms/BF_near_codewords. They use one key, and we use many.
    *(_bgf(r, 3, failures, 1e9) for r, failures in [(10589, 948), (10789, 113), (11027, 12)]),
    *map(partial(_near_codeword, "BGF", "bgf-l1"), range(28, 33), [3, 86, 1330, 17900, 187000]),
    *map(
        partial(_near_codeword, "BIKE-Flip", _THEIR_BIKE_FLIP),
        range(28, 33),
        [2, 99, 1660, 29400, 249000],
    ),
    # Arpin et al.'s 10^8 trials and ours together.
    _floor(587, 128 + 120, 2e8, 2e7),
    _floor(827, 7 + 1, 2e8, 1e8),
    # Wang, Wang and Wang give a rate and no counts.
    Point(
        "bgf-l1, gathering keys",
        {"decoder": "bgf-l1", "instances": _GATHERING},
        dict.fromkeys(["dfr", "ci_low", "ci_high"], 2**-29.33),
        4e6,
    ),
    *(_chou(row) for row in _CHOU.to_dict("records") if row["dfr"] < 1),
]

_SYNDROME = {"rule": "syndrome"}
_MAX_DELTA = {"rule": "max-delta", "delta": 1}
KINDS = [
    _kind(
        "bitflip",
        14,
        threshold=_MAX_DELTA,
        update="sequential",
        reduced_weight=1,
        max_iterations=30,
    ),
    _kind("black-gray", 16, threshold=_SYNDROME, max_iterations=7),
    _kind("backflip", 13, max_iterations=20),
    _kind("pickyfix", 12, threshold=_SYNDROME, fix_flips=4, max_iterations=7),
    _kind("one-round", 12, threshold=_SYNDROME, delta=3, syndrome_stop=50),
    _kind("step-by-step", 11, threshold=_SYNDROME, max_iterations=100),
    _kind("bf-max", 10),
    _kind("bf-max-hybrid", 10, max_iterations=5),
    _kind("ledacrypt", 4, first_threshold=10, correctable=2, max_iterations=3),
    _kind("belief-propagation", 3, r=127, d=7, max_iterations=5),
]


@dataclass(frozen=True)
class Comparison:
    point: Point
    counted: Rate
    estimated: Rate

    @property
    def agrees(self) -> bool:
        ours, theirs = self.estimated, self.counted
        meet = ours["ci_low"] <= theirs["ci_high"] and theirs["ci_low"] <= ours["ci_high"]
        return bool(meet and ours["ci_low"] and theirs["ci_low"])  # without failures, all meet


def compared(out: Path, point: Point) -> Comparison:
    how: dict[str, Any] = {"out": out / point.name, "threads": 1, "quiet": True}
    table = qcdfr.estimate(point.study, budget=point.budget, method=point.method, seed=1, **how)
    [estimated] = table.to_dict("records")
    counted = point.counted
    if not counted:
        # With another seed, the count stays out of the estimate.
        [counted] = qcdfr.run(point.study, trials=_PLAIN_TRIALS, seed=2, **how).to_dict("records")
    return Comparison(point, counted, estimated)


def _log2(rate: Rate) -> str:
    value, low, high = (
        f"{math.log2(rate[name]):.2f}" if rate[name] else "-"
        for name in ("dfr", "ci_low", "ci_high")
    )
    return f"{value} [{low}, {high}]"


def _side_by_side(rows: Sequence[Comparison]) -> str:
    columns = {
        "point": [row.point.name for row in rows],
        "log2 counted": [_log2(row.counted) for row in rows],
        "log2 estimated": [_log2(row.estimated) for row in rows],
        "method": [row.estimated["method"] for row in rows],
        "decodings": [f"{row.estimated['decodings']:,}" for row in rows],
        "converged": ["yes" if row.estimated["converged"] else "no" for row in rows],
        "intervals meet": ["yes" if row.agrees else "NO" for row in rows],
    }
    return aligned(columns, left=["point", "method"])


def main() -> None:
    parts = {"figures": FIGURES, "kinds": KINDS}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=list(parts), help=", ".join(parts))
    parser.add_argument("--out", type=Path, default=Path("results/estimates-benchmark"))
    parser.add_argument("--jobs", type=int, default=len(os.sched_getaffinity(0)))
    arguments = parser.parse_args()
    with ProcessPoolExecutor(arguments.jobs) as pool:
        compare = partial(compared, arguments.out)
        for rows in [pool.map(compare, parts[name]) for name in arguments.parts]:
            print(_side_by_side(list(rows)), end="\n\n", flush=True)


if __name__ == "__main__":
    main()
