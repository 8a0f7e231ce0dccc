"""Runs qcdfr and a peer in turn, and prints the ratio of their CPU time for each trial.

    .venv/bin/python benchmarks/peers.py bgf-12323=PATH classic-4801=PATH ...

Each PATH is a qcmdpc_decoder or a rust_bike_decoder (bike-trials) that was compiled for that case.
Both sides use one thread, and draw a new key for each trial.
"""

import argparse
import json
import re
import statistics
from dataclasses import dataclass
from typing import Any

from qcdfr._runs.resources import installation_info
from qcdfr._study.task import Task
from qcdfr._views.tables import aligned
from timing import cpu_seconds_and_output, spread, task_of, time_runner, trials_in

# rust_bike_decoder's own thresholds, whatever the code.
RUST_BGF = {"kind": "black-gray", "threshold": {"rule": "syndrome", "form": "arpin"}}
ROUND_1_AFFINE = {"rule": "affine", "intercept": 17.489, "slope": 0.0043536, "rounding": "ceil"}


@dataclass(frozen=True)
class Case:
    code: Any
    decoder: Any
    algorithm: str  # qcmdpc_decoder's name for it
    filtered: bool = False


CASES = {
    "bgf-12323": Case("bike-l1", "bgf-l1", "GRAY_BGF"),
    "bgf-40973": Case("bike-l5", "bgf-l5", "GRAY_BGF"),
    "classic-4801": Case("mdpc-80", "classic", "CLASSIC"),
    "classic-32749": Case("bike-r1-l5", "classic", "CLASSIC"),
    "backflip-9901": Case({"r": 9901, "d": 71, "t": 134}, "backflip", "BACKFLIP2"),
    "bgf-587": Case("error-floor", RUST_BGF | {"max_iterations": 7}, "GRAY_BGF"),
    "bgf-587-filtered": Case("error-floor", RUST_BGF | {"max_iterations": 7}, "GRAY_BGF", True),
    # The peer has neither rule, so these two meet its CLASSIC.
    "schedule-4801": Case("mdpc-80", "qcbits-80", "CLASSIC"),
    "affine-32749": Case("bike-r1-l5", {"threshold": ROUND_1_AFFINE}, "CLASSIC"),
}


def _is_rust(path: str) -> bool:
    return "--weak-keys" in cpu_seconds_and_output(["sh", "-c", '"$0" -h 2>&1; true', path])[1]


def _time_rust(path: str, case: Case, task: Task, trials: int) -> float:
    command = [path, "-N", str(trials), "-r", "0", f"--weak-keys={-case.filtered}"]
    seconds, output = cpu_seconds_and_output(command)
    report = json.loads(output)
    found = [report[key] for key in ("r", "d", "t", "iterations", "num_trials")]
    if found != [task.code.r, task.code.d, task.code.t, task.max_iterations, trials]:
        raise SystemExit(f"{path} ran r, d, t, iterations, trials = {found}, which is another case")
    return seconds / trials


def _time_qcmdpc(path: str, case: Case, task: Task, trials: int) -> float:
    # It counts BGF's two masked steps as iterations.
    cap = task.max_iterations + 2 * (case.algorithm == "GRAY_BGF")
    seconds, output = cpu_seconds_and_output([path, "-q", "-T1", f"-i{cap}", f"-N{trials}"])
    flags = dict(re.findall(r"-D(\w+)=(\S+)", output))
    found = [flags.get(key) for key in ("BLOCK_LENGTH", "BLOCK_WEIGHT", "ERROR_WEIGHT", "ALGO")]
    if case.filtered or found != [
        *map(str, (task.code.r, task.code.d, task.code.t)),
        case.algorithm,
    ]:
        raise SystemExit(f"{path} was compiled for {found}, which is another case")
    return seconds / trials


def compare(name: str, path: str, options: argparse.Namespace) -> dict[str, str]:
    case, is_rust = CASES[name], _is_rust(path)
    study = {"code": case.code, "decoder": case.decoder}
    if is_rust:
        if case.algorithm != "GRAY_BGF":
            raise SystemExit(f"{path} runs BGF only")
        study["decoder"] = RUST_BGF | {"max_iterations": task_of(study).max_iterations}
    if case.filtered:
        study["instances"] = {"keys": {"family": "filtered", "threshold": 3}}
    task, time_peer = task_of(study), _time_rust if is_rust else _time_qcmdpc
    trials = {backend: trials_in(options.seconds, task, backend) for backend in options.backends}
    first_guess = time_peer(path, case, task, max(trials.values()) // 30 + 1)
    peer_trials = round(options.seconds / first_guess) + 1
    peer: list[float] = []
    own: dict[str, list[float]] = {backend: [] for backend in trials}
    for _ in range(options.repeats):
        peer.append(time_peer(path, case, task, peer_trials))
        for backend, times in own.items():
            times.append(time_runner(task, trials[backend], backend).per_trial)
    row = {"case": name, "peer": "rust_bike_decoder" if is_rust else "qcmdpc_decoder"}
    row["peer, us"] = f"{1e6 * statistics.median(peer):.2f}"
    for backend, times in own.items():
        row[f"{backend}, us"] = f"{1e6 * statistics.median(times):.2f}"
        row[backend] = spread([theirs / ours for ours, theirs in zip(times, peer, strict=True)])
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
