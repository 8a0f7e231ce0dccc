"""What settings cost beside each other, counting against the CPU's peak, moves, and core-hours.

Run it from a checkout, on an otherwise idle machine: .venv/bin/python benchmarks/costs.py
"""

import argparse
import json
import statistics
import tempfile
from collections import defaultdict
from pathlib import Path
from typing import Any

from peers import ROUND_1_AFFINE
from qcdfr._base.installed import shipped_studies
from qcdfr._runs.job import Order, job_text
from qcdfr._runs.resources import installation_info
from qcdfr._runs.timing import seconds_per_trial
from qcdfr._study.study import read_study
from qcdfr._views.tables import aligned
from timing import built, cpu_seconds_and_output, spread, task_of, time_runner, trials_in

MAX_DELTA = {"rule": "max-delta", "delta": 5}
# BIKE level 5's coefficients make every trial at r = 32749 diverge.
MISFIT_AFFINE = {"rule": "affine", "intercept": 17.8785, "slope": 0.00402312}
# The fewest known: 4.5 two-input gates for each counter input, or 2 with ternary logic.
GATES_PER_INPUT = {"portable": 4.5, "avx2": 4.5, "avx512": 2}


def _study(
    threshold: Any = ROUND_1_AFFINE,
    *,
    r: int = 32749,
    d: int = 137,
    t: int = 264,
    per_key: int = 1,
    **decoder: Any,
) -> dict[str, Any]:
    return {
        "code": {"r": r, "d": d, "t": t},
        "instances": {"trials_per_key": per_key},
        "decoder": {"threshold": threshold, **decoder},
    }


STUDIES = {
    "affine": _study(),
    "max-delta": _study(MAX_DELTA),
    "sequential max-delta": _study(MAX_DELTA, update="sequential"),
    "sequential affine": _study(update="sequential"),
    "10,000 trials a key": _study(per_key=10_000),
    "r = 32771": _study(r=32771),
    "every trial fails": _study(MISFIT_AFFINE, max_iterations=10),
    "syndrome rule": _study("syndrome"),
    # Weights grow with the root of r, as real codes' do; t so that iterations stay near four.
    "3 r": _study("syndrome", r=98251, d=237, t=520),
    "10 r": _study("syndrome", r=327491, d=433, t=1080),
    "10 r, same d": _study("syndrome", r=327491, t=2640),
}
COMPARISONS = [
    ("max-delta", "affine", "iteration"),
    ("sequential max-delta", "max-delta", "iteration"),
    ("sequential affine", "affine", "iteration"),
    ("every trial fails", "affine", "iteration"),
    ("10,000 trials a key", "affine", "trial"),
    ("r = 32771", "affine", "trial"),
    ("3 r", "syndrome rule", "iteration, over r d"),
    ("10 r", "syndrome rule", "iteration, over r d"),
    ("10 r, same d", "syndrome rule", "iteration, over r d"),
]


def print_ratios(options: argparse.Namespace) -> None:
    tasks = {name: task_of(study) for name, study in STUDIES.items()}
    trials = {
        name: trials_in(options.seconds, task, options.backend) for name, task in tasks.items()
    }
    rounds = [
        {name: time_runner(task, trials[name], options.backend) for name, task in tasks.items()}
        for _ in range(options.repeats)
    ]

    def costs(name: str, unit: str) -> list[float]:
        size = tasks[name].code.r * tasks[name].code.d if "over" in unit else 1
        timings = [each[name] for each in rounds]
        return [
            (each.per_trial if unit == "trial" else each.per_iteration) / size for each in timings
        ]

    columns: dict[str, list[str]] = {
        "this": [name for name, _, _ in COMPARISONS],
        "over this": [base for _, base, _ in COMPARISONS],
        "time for each": [unit for _, _, unit in COMPARISONS],
        "DFR": [f"{rounds[0][name].failure_rate:.2g}" for name, _, _ in COMPARISONS],
        "ratio: median (range)": [
            spread([a / b for a, b in zip(costs(name, unit), costs(base, unit), strict=True)])
            for name, base, unit in COMPARISONS
        ],
    }
    print(aligned(columns, left=["this", "over this", "time for each"]), end="\n\n")


def print_peak_shares(backends: list[str], repeats: int) -> None:
    programs = {backend: built(f"counting_{backend}") for backend in backends}
    rounds = [
        {name: json.loads(cpu_seconds_and_output([path])[1]) for name, path in programs.items()}
        for _ in range(repeats)
    ]
    each_lane = {
        name: [each[name]["seconds_per_input"] / each[name]["lanes"] for each in rounds]
        for name in backends
    }
    rows = []
    for name, before in zip(backends, backends[:1] + backends, strict=False):
        runs = [(r[name]["seconds_per_operation"], r[name]["seconds_per_input"]) for r in rounds]
        operation, each = map(statistics.median, zip(*runs, strict=True))
        ratios = [a / b for a, b in zip(each_lane[name], each_lane[before], strict=True)]
        rows.append(
            {
                "back end": name,
                "peak, G operations/s": f"{1e-9 / operation:.1f}",
                "ns for an input": f"{1e9 * each:.3f}",
                "share of the peak": spread([GATES_PER_INPUT[name] * a / b for a, b in runs]),
                "time of the loads alone, as a share": spread(
                    [r[name]["seconds_per_load"] / r[name]["seconds_per_input"] for r in rounds]
                ),
                "time for a position, over the row above": (
                    spread(ratios) if name != before else ""
                ),
            }
        )
    print(aligned({key: [row[key] for row in rows] for key in rows[0]}), end="\n\n")


def print_moves(repeats: int) -> None:
    with tempfile.TemporaryDirectory(prefix="qcdfr-") as folder:
        job = Path(folder, "job.json")
        job.write_text(job_text([Order(task_of({"decoder": "bgf-l1"}))]))
        command = [built("moves"), job]
        lines = "".join(cpu_seconds_and_output(command)[1] for _ in range(repeats)).splitlines()
    rounds = defaultdict(list)
    for tilt, *seconds in map(str.split, lines):
        rounds[tilt].append(list(map(float, seconds)))
    columns = {"tilt": list(rounds)} | {
        f"proposals to a trial of bgf-l1, with {tries} for a slot": [
            spread([each[0] / each[at] for each in own]) for own in rounds.values()
        ]
        for at, tries in ((1, 1), (2, 4))
    }
    print(aligned(columns, left=["tilt"]), end="\n\n")


def print_core_hours(backend: str) -> None:
    columns: dict[str, list[str]] = {
        "study": [],
        "tasks": [],
        "core-hours for 10^8 trials of each task": [],
    }
    for name in shipped_studies():
        tasks = read_study(name).tasks
        hours = sum(seconds for seconds, _ in seconds_per_trial(tasks, backend)) * 1e8 / 3600
        for cells, cell in zip(columns.values(), [name, len(tasks), f"{hours:.3g}"], strict=True):
            cells.append(str(cell))
    print(aligned(columns, left=["study"]))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    info = installation_info()
    parser.add_argument("--backend", choices=info["backends"][1:], default=info["default_backend"])
    parser.add_argument("--seconds", type=float, default=1, help="for each run")
    parser.add_argument("--repeats", type=int, default=5)
    parser.add_argument("--only", choices=["ratios", "peak", "moves", "hours"])
    options = parser.parse_args()
    print(f"{info['cpu']}, back end {options.backend}\n")
    if options.only in (None, "ratios"):
        print_ratios(options)
    if options.only in (None, "peak"):
        print_peak_shares(info["backends"][1:], options.repeats)
    if options.only in (None, "moves"):
        print_moves(options.repeats)
    if options.only in (None, "hours"):
        print_core_hours(options.backend)


if __name__ == "__main__":
    main()
