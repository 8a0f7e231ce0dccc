"""How often a search calls a target `supported` that the true rate only just meets.

Run it from a checkout: .venv/bin/python benchmarks/false_support.py
It counts the DFR of a small task, and takes that count as the target. The task is then searched
with many seeds, at a budget too small to count that rate. The same work is also judged against a
higher target, to show that it can give a verdict. It is kept in --out, and resumes.
"""

import argparse
import os
from collections import Counter
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path
from typing import Any

import qcdfr

_R, _BUDGET, _FACTORS = 1019, 2e7, (1, 2)
_STUDY: dict[str, Any] = {
    "code": {"r": _R, "d": 15, "t": 12},
    "decoder": {"threshold": {"rule": "schedule", "values": [12, 10, 9]}, "max_iterations": 3},
}


def verdict(target: float, out: Path, seed: int) -> str:
    found = qcdfr.search_r(
        _STUDY,
        target=target,
        between=(_R, _R),
        budget=_BUDGET,
        seed=seed,
        out=out / str(seed),
        threads=1,
        quiet=True,
    )
    probe = found["probes"][0][-1]
    return f"{probe['verdict']}, {'converged' if probe['converged'] else 'not converged'}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=100)
    parser.add_argument("--failures", type=int, default=400, help="of the count")
    parser.add_argument("--out", type=Path, default=Path("results/false-support"))
    parser.add_argument("--jobs", type=int, default=len(os.sched_getaffinity(0)))
    arguments = parser.parse_args()
    stopped = _STUDY | {"stop": {"failures": arguments.failures}}
    counted = qcdfr.run(stopped, trials=1e11, out=arguments.out, threads=arguments.jobs, quiet=True)
    rate, seeds = float(counted["dfr"][0]), range(2, 2 + arguments.seeds)
    print(f"counted: {rate:.3g}, from {counted['failures'][0]} failures", flush=True)
    for factor in _FACTORS:
        with ProcessPoolExecutor(arguments.jobs) as pool:
            verdicts = Counter(pool.map(partial(verdict, factor * rate, arguments.out), seeds))
        print(f"target {factor} times that: {dict(verdicts)}", flush=True)


if __name__ == "__main__":
    main()
