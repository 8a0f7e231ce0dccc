"""How often a search calls a target `supported` that the true rate only just meets.

Run it from a checkout: .venv/bin/python benchmarks/false_support.py
It counts the DFR of two small tasks, and takes each count as the target. Each task is then searched
with many seeds, at a budget too small to count that rate well. It is kept in --out, and resumes.
"""

import argparse
import os
from collections import Counter
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path
from typing import Any

import qcdfr

_FAILURES, _BUDGET = 400, 2e6
_STUDIES: dict[str, dict[str, Any]] = {
    "waterfall": {
        "code": {"r": 1019, "d": 15, "t": 16},
        "decoder": {"threshold": {"rule": "schedule", "values": [13, 11, 10]}, "max_iterations": 4},
    },
    "error floor": {
        "code": {"r": 587, "d": 15, "t": 18},
        "decoder": {"kind": "black-gray", "threshold": "syndrome", "max_iterations": 7},
    },
}


def verdict(study: dict[str, Any], target: float, out: Path, seed: int) -> str:
    r, folder = study["code"]["r"], out / str(seed)
    found = qcdfr.search_r(
        study,
        target=target,
        between=(r, r),
        budget=_BUDGET,
        seed=seed,
        out=folder,
        threads=1,
        quiet=True,
    )
    return str(found["probes"][0][-1]["verdict"])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=50)
    parser.add_argument("--out", type=Path, default=Path("results/false-support"))
    parser.add_argument("--jobs", type=int, default=len(os.sched_getaffinity(0)))
    arguments = parser.parse_args()
    for name, study in _STUDIES.items():
        out, stopped = arguments.out / name, study | {"stop": {"failures": _FAILURES}}
        counted = qcdfr.run(stopped, trials=1e10, out=out, threads=arguments.jobs, quiet=True)
        target, seeds = float(counted["dfr"][0]), range(2, 2 + arguments.seeds)
        with ProcessPoolExecutor(arguments.jobs) as pool:
            verdicts = Counter(pool.map(partial(verdict, study, target, out), seeds))
        print(f"{name}, counted at {target:.3g}: {dict(verdicts)}", flush=True)


if __name__ == "__main__":
    main()
