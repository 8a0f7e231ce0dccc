"""Whether annealing alone finds the counted DFR of random small tasks.

Run it from a checkout: .venv/bin/python benchmarks/random_tasks.py
It draws codes, kinds, rules and caps, raises r until the counted DFR lies between 1e-6 and 1e-4,
and then estimates that DFR with the plain trials left out. All work is in trials and decodings, so
the output is the same on every machine. It is kept in --out, and a second run resumes.
"""

import argparse
import itertools
import math
import os
import random
from collections.abc import Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import qcdfr
from qcdfr._methods.rare.estimation import Estimation
from qcdfr._report.estimates import ANNEALING, Estimate, figure_of
from qcdfr._runs.resources import Resources
from qcdfr._stats.bounds import DEFAULT_CONFIDENCE
from qcdfr._study.study import read_study
from qcdfr._views.tables import aligned

_LOWEST, _HIGHEST = 1e-6, 1e-4
_FAILURES, _MOST_TRIALS, _LARGEST_R = 40, 10_000_000, 1500
_MOST_DECODINGS = 60_000_000


def _threshold(draw: random.Random, d: int) -> dict[str, Any]:
    first = draw.randint(d // 2 + 1, d - 2)
    schedule = [max(first - step, d // 2 + 1) for step in range(3)]
    rules: list[dict[str, Any]] = [
        {"rule": "max-delta", "delta": draw.randint(0, 2)},
        {"rule": "schedule", "values": schedule},
        {"rule": "syndrome"},
        {"rule": "bike-flip", "delta": draw.randint(0, 1)},
    ]
    return draw.choice(rules)


def _study(seed: int) -> dict[str, Any]:
    draw = random.Random(seed)
    d, t = draw.choice([9, 11, 13, 15, 17, 21]), draw.choice([2, 3, 4, 5, 6, 8, 10, 12, 16])
    cap = {"max_iterations": draw.choice([1, 2, 3, 5, 7, 12])}
    threshold = {"threshold": _threshold(draw, d)}
    decoders = [
        {"kind": "bitflip", **threshold, **cap},
        {"kind": "bitflip", "update": "sequential", **threshold, **cap},
        {"kind": "black-gray", **threshold, **cap},
        {"kind": "pickyfix", "fix_flips": max(t // 3, 1), **threshold, **cap},
        {"kind": "backflip", "max_iterations": 2 * cap["max_iterations"]},
        {"kind": "bf-max"},
        {"kind": "bf-max-hybrid", **cap},
    ]
    [decoder] = draw.choices(decoders, [6, 2, 3, 2, 1, 1, 1])
    instances = draw.choices([{}, {"syndrome_noise": 2}, {"errors": "split"}], [8, 1, 1])[0]
    code = {"n0": draw.choices([2, 3], [6, 1])[0], "r": 3 * d * t // 2 + 30, "d": d, "t": t}
    return {"seed": seed, "code": code, "instances": instances, "decoder": decoder}


def _at(study: dict[str, Any], factor: float) -> dict[str, Any]:
    return study | {"code": study["code"] | {"r": math.ceil(study["code"]["r"] * factor)}}


def _count(study: dict[str, Any], trials: float, out: Path) -> dict[Any, Any]:
    stopped = study | {"stop": {"failures": _FAILURES}}
    return qcdfr.run(stopped, trials=trials, out=out, threads=1, quiet=True).to_dict("records")[0]


@dataclass(frozen=True)
class Counted:
    study: dict[str, Any]
    failures: int
    trials: int


def counted_task(out: Path, seed: int) -> Counted | None:
    """None if that seed gives no task in the range."""
    study, folder = _study(seed), out / "counts" / str(seed)
    try:
        while (rate := _count(study, 20_000, folder)["dfr"]) > 2.5 * _HIGHEST:
            study = _at(study, 1.5 if rate > 0.03 else 1.2)
            if study["code"]["r"] > _LARGEST_R:
                return None
        study = _at(study, random.Random(-seed).uniform(1.05, 1.5))
        if not _count(study, _MOST_TRIALS / 20, folder)["failures"]:
            return None
        row = _count(study, _MOST_TRIALS, folder)
    except qcdfr.InputError:  # such as a split error whose t is odd
        return None
    is_in_range = _LOWEST <= row["dfr"] <= _HIGHEST
    return Counted(study, row["failures"], row["trials"]) if is_in_range else None


@dataclass(frozen=True)
class Comparison:
    task: Counted
    counted: dict[str, Any]
    estimate: Estimate

    @property
    def covers(self) -> bool:
        """The count has only some 40 failures, so it is an interval too."""
        mean = self.estimate.mean
        return bool(mean.low <= self.counted["ci_high"] and self.counted["ci_low"] <= mean.high)

    @property
    def factor_off(self) -> float:
        """Beyond the count's own interval."""
        value = self.estimate.mean.value or 1e-300
        return float(max(self.counted["ci_low"] / value, value / self.counted["ci_high"], 1))


def compared(out: Path, task: Counted) -> Comparison:
    """Spends as `qcdfr estimate` does by default, until convergence or a number of decodings."""
    study, folder = read_study(task.study), out / "estimates" / str(task.study["seed"])
    work = Estimation(study, folder, Resources(threads=1), method=ANNEALING, quiet=True)
    work.read_folder()
    while True:
        work.spend_round(study.tasks)
        replicas = [each for each in work.evidence(study.tasks[0]) if each.kind != "exact"]
        estimate = figure_of(replicas, DEFAULT_CONFIDENCE)
        if estimate.converged or work.rounds[study.tasks[0].id] > _MOST_DECODINGS:
            break
    return Comparison(task, qcdfr.bounds(task.failures, task.trials), estimate)


def _name(study: dict[str, Any]) -> str:
    decoder, code = study["decoder"], study["code"]
    rule = decoder.get("threshold", {}).get("rule", "")
    sizes = ", ".join(str(code[name]) for name in ("n0", "r", "d", "t"))
    cap = decoder.get("max_iterations", "-")
    return f"{study['seed']}: {decoder['kind']} {rule} ({sizes}), cap {cap}"


def _table(rows: Sequence[Comparison]) -> str:
    def log2(rate: float) -> str:
        return f"{math.log2(rate):.2f}" if rate else "-"

    columns = {
        "task": [_name(row.task.study) for row in rows],
        "log2 counted": [log2(row.counted["dfr"]) for row in rows],
        "estimated": [log2(row.estimate.mean.value) for row in rows],
        "decodings": [f"{row.estimate.decodings:,}" for row in rows],
        "converged": ["yes" if row.estimate.converged else "no" for row in rows],
        "covers": ["yes" if row.covers else "NO" for row in rows],
        "factor off": [f"{min(row.factor_off, math.inf):.3g}" for row in rows],
    }
    return aligned(columns, left=["task"])


def _summary(rows: Sequence[Comparison]) -> str:
    converged = [row for row in rows if row.estimate.converged]
    bounded = sum(row.estimate.at_least <= row.counted["ci_high"] for row in rows)
    return (
        f"{len(converged)} of {len(rows)} converge, and {sum(row.covers for row in converged)} of "
        f"those cover the count. The worst of them is off by a factor of "
        f"{max((row.factor_off for row in converged), default=1):.2f} beyond the count's interval. "
        f"No count refutes the lower bound of {bounded}."
    )


def _tasks(pool: ProcessPoolExecutor, out: Path, first_seed: int) -> Iterator[Counted]:
    for first in itertools.count(first_seed, 16):
        yield from filter(None, pool.map(partial(counted_task, out), range(first, first + 16)))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tasks", type=int, default=100)
    parser.add_argument("--first-seed", type=int, default=1)
    parser.add_argument("--out", type=Path, default=Path("results/random-tasks"))
    parser.add_argument("--jobs", type=int, default=len(os.sched_getaffinity(0)))
    arguments = parser.parse_args()
    with ProcessPoolExecutor(arguments.jobs) as pool:
        tasks = list(
            itertools.islice(_tasks(pool, arguments.out, arguments.first_seed), arguments.tasks)
        )
        rows = list(pool.map(partial(compared, arguments.out), tasks))
    print(_table(rows), _summary(rows), sep="\n\n")


if __name__ == "__main__":
    main()
