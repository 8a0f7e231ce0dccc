"""Runs qcdfr and a peer in turn, and prints the ratio of their CPU time for each trial.

    .venv/bin/python benchmarks/peers.py bgf-12323=PATH classic-4801=PATH ...

Each PATH is a qcmdpc_decoder or a rust_bike_decoder (bike-trials) that was compiled for that case,
or the qcdfr-runner of an earlier commit, which is compared with the same back end of this one.
Both sides use one thread, and draw a new key for each trial.
"""

import argparse
import json
import os
import re
import statistics
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial
from typing import Any

from qcdfr._runs.resources import installation_info
from qcdfr._study.task import Task
from qcdfr._views.tables import aligned
from timing import cpu_seconds_and_output, spread, task_of, time_moves, time_runner, trials_in

# rust_bike_decoder's own thresholds, whatever the code.
RUST_BGF = {"kind": "black-gray", "threshold": {"rule": "syndrome", "form": "arpin"}}
STEP_BY_STEP = {"kind": "step-by-step", "threshold": {"rule": "syndrome", "errors": "oracle"}}
ROUND_1_AFFINE = {"rule": "affine", "intercept": 17.489, "slope": 0.0043536, "rounding": "ceil"}


@dataclass(frozen=True)
class Case:
    code: Any
    decoder: Any
    algorithm: str | None = None  # qcmdpc_decoder's name for it, if it has one
    filtered: bool = False
    as_moves: bool = False  # our side runs `qcdfr estimate`, and its decodings are timed


CASES = {
    "bgf-12323": Case("bike-l1", "bgf-l1", "GRAY_BGF"),
    "bgf-10253": Case({"r": 10253, "d": 71, "t": 134}, "bgf-l1", "GRAY_BGF"),
    "bgf-40973": Case("bike-l5", "bgf-l5", "GRAY_BGF"),
    "classic-4801": Case("mdpc-80", "classic", "CLASSIC"),
    "classic-32749": Case("bike-r1-l5", "classic", "CLASSIC"),
    "backflip-9901": Case({"r": 9901, "d": 71, "t": 134}, "backflip", "BACKFLIP2"),
    "bgf-587": Case("error-floor", "error-floor-bgf", "GRAY_BGF"),
    "bgf-587-filtered": Case("error-floor", "error-floor-bgf", "GRAY_BGF", True),
    "step-by-step-12323": Case("bike-l1", STEP_BY_STEP, "SBS"),
    "belief-propagation-12323": Case("bike-l1", {"kind": "belief-propagation"}, "BP"),
    # The peer has neither rule, so these two meet its CLASSIC.
    "schedule-4801": Case("mdpc-80", "qcbits-80", "CLASSIC"),
    "affine-32749": Case("bike-r1-l5", {"threshold": ROUND_1_AFFINE}, "CLASSIC"),
    # Only an earlier commit runs these.
    "schedule-9857": Case("mdpc-128", "qcbits-128"),
    "bike-flip-12323": Case("bike-l1", "bike-flip-l1"),
    "toolbox-32749": Case("bike-r1-l5", "toolbox"),
    "toolbox-32749-reduced": Case("bike-r1-l5", {"preset": "toolbox", "reduced_weight": 5}),
    "toolbox-32749-parallel": Case("bike-r1-l5", "toolbox-parallel"),
    "step-by-step-initial": Case("bike-l1", STEP_BY_STEP | {"threshold": "syndrome"}),
    "bf-max-12323": Case("bike-l1", {"kind": "bf-max"}),
    "hybrid-12323": Case("bike-l1", "bf-max-hybrid"),
    "one-round-10163": Case("bike-r1-l1", "one-round-l1"),
    "pickyfix-12323": Case("bike-l1", "pickyfix-l1"),
    # Many of these trials fail.
    "bf-max-9001": Case({"r": 9001, "d": 71, "t": 134}, {"kind": "bf-max"}),
    "hybrid-9011": Case({"r": 9011, "d": 71, "t": 134}, "bf-max-hybrid"),
    "step-by-step-8501": Case({"r": 8501, "d": 71, "t": 134}, STEP_BY_STEP),
    "toolbox-26003-parallel": Case({"r": 26003, "d": 137, "t": 264}, "toolbox-parallel"),
    "move-12323": Case("bike-l1", "bgf-l1", as_moves=True),
}


def _program_at(path: str) -> str:
    usage = cpu_seconds_and_output(["sh", "-c", '"$0" -h 2>&1; true', path])[1]
    if "qcdfr-runner" in usage:
        return "qcdfr"
    return "rust_bike_decoder" if "--weak-keys" in usage else "qcmdpc_decoder"


def _time_rust(path: str, case: Case, task: Task, trials: int) -> float:
    command = [path, "-N", str(trials), "-r", "0", f"--weak-keys={-case.filtered}"]
    seconds, output = cpu_seconds_and_output(command)
    report = json.loads(output)
    found = [report[key] for key in ("r", "d", "t", "iterations", "num_trials")]
    if found != [task.code.r, task.code.d, task.code.t, task.max_iterations, trials]:
        raise SystemExit(f"{path} ran r, d, t, iterations, trials = {found}, which is another case")
    return seconds / trials


def _time_qcmdpc(path: str, case: Case, task: Task, trials: int) -> float:
    # It counts BGF's two masked steps as iterations, and each probe of step-by-step.
    caps: dict[str | None, int] = {"GRAY_BGF": task.max_iterations + 2, "SBS": 100_000}
    cap = caps.get(case.algorithm, task.max_iterations)
    seconds, output = cpu_seconds_and_output([path, "-q", "-T1", f"-i{cap}", f"-N{trials}"])
    flags = dict(re.findall(r"-D(\w+)=(\S+)", output))
    found = [flags.get(key) for key in ("BLOCK_LENGTH", "BLOCK_WEIGHT", "ERROR_WEIGHT", "ALGO")]
    if case.filtered or found != [
        *map(str, (task.code.r, task.code.d, task.code.t)),
        case.algorithm,
    ]:
        raise SystemExit(f"{path} was compiled for {found}, which is another case")
    return seconds / trials


def _task_for(case: Case, program: str) -> Task:
    study = {"code": case.code, "decoder": case.decoder}
    if program == "rust_bike_decoder":
        if case.algorithm != "GRAY_BGF":
            raise SystemExit(f"{program} runs BGF only")
        study["decoder"] = RUST_BGF | {"max_iterations": task_of(study).max_iterations}
    if case.filtered:
        study["instances"] = {"keys": {"family": "filtered", "threshold": 3}}
    return task_of(study)


def _time_both_builds(
    path: str, case: Case, task: Task, trials: int, backend: str
) -> tuple[float, float]:
    if case.as_moves:
        return time_runner(task, trials, backend, path).per_trial, time_moves(task, trials, backend)
    # The two share one core at the same time, so that the machine's noise meets both alike.
    core = [min(os.sched_getaffinity(0))]
    with ThreadPoolExecutor(2, initializer=os.sched_setaffinity, initargs=(0, core)) as pool:
        theirs, ours = pool.map(partial(time_runner, task, trials, backend), (path, None))
    if theirs.histogram != ours.histogram:
        raise SystemExit(f"{path} and this build got different counts with {backend}")
    return theirs.per_trial, ours.per_trial


def compare(name: str, path: str, options: argparse.Namespace) -> dict[str, str]:
    case, program = CASES[name], _program_at(path)
    task = _task_for(case, program)
    trials = {backend: trials_in(options.seconds, task, backend) for backend in options.backends}
    # By back end, the peer's time and ours in each round.
    pairs: dict[str, list[tuple[float, float]]] = {backend: [] for backend in trials}
    if program == "qcdfr":
        for backend, times in pairs.items():
            for _ in range(options.repeats):
                times.append(_time_both_builds(path, case, task, trials[backend], backend))
    else:
        time_peer = _time_rust if program == "rust_bike_decoder" else _time_qcmdpc
        first_guess = time_peer(path, case, task, max(trials.values()) // 30 + 1)
        for _ in range(options.repeats):
            peer = time_peer(path, case, task, round(options.seconds / first_guess) + 1)
            for backend, times in pairs.items():
                times.append((peer, time_runner(task, trials[backend], backend).per_trial))
    row = {"case": name, "peer": program}
    for backend, times in pairs.items():
        row[f"{backend}, us"] = f"{1e6 * statistics.median(ours for _, ours in times):.2f}"
        row[backend] = spread([theirs / ours for theirs, ours in times])
    return row


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("peers", metavar="CASE=PATH", nargs="+", help=", ".join(CASES))
    info = installation_info()
    fast = [name for name in ("portable", "avx2", "avx512") if name in info["backends"]]
    parser.add_argument(
        "--backends", metavar="A,B", type=lambda text: text.split(","), default=fast
    )
    parser.add_argument("--seconds", type=float, default=2, help="for each run")
    parser.add_argument("--repeats", type=int, default=5)
    options = parser.parse_args()
    peers = [text.partition("=")[::2] for text in options.peers]
    if any(name not in CASES or not path for name, path in peers):
        parser.error(f"give CASE=PATH, where CASE is one of: {', '.join(CASES)}")
    print(f"{info['cpu']}; the peer's time over ours: median (range)\n")
    rows = [compare(name, path, options) for name, path in peers]
    print(aligned({key: [row[key] for row in rows] for key in rows[0]}, left=["case", "peer"]))


if __name__ == "__main__":
    main()
