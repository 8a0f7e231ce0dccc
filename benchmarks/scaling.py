"""How runs scale: threads and ranks against independent runs, memory, and the coordinator's cost.

Run it from a checkout, on an otherwise idle Linux machine: .venv/bin/python benchmarks/scaling.py
"""

import argparse
import json
import statistics
import subprocess
import tempfile
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from qcdfr._base.grid import Span
from qcdfr._runs.job import Order, job_text
from qcdfr._runs.resources import Resources, installation_info
from qcdfr._store.requests import Request
from qcdfr._study.study import read_study
from timing import ROOT, built

STUDY = {
    "code": {"r": 587, "d": 15, "t": 18},
    "decoder": {"max_iterations": 20, "threshold": {"rule": "max-delta", "delta": 1}},
}
# As in mid-run. The grid keeps the chunks of the first million trials short, and a rank may then
# wait for its next one.
FIRST_TRIAL = 10**8
FLOOD_CHUNKS, FLOOD_THREADS = 100_000, 128
# Between nodes, a message also costs rank 0 a pass through the network stack.
OVER_TCP = ["env", "OMPI_MCA_btl=self,tcp", "OMPI_MCA_btl_tcp_if_include=lo"]
SIMULATED_CORES, SIMULATED_MESSAGES = 10_000, 200_000
# As in drivers/schedule/queue.c and dispatch_mpi.c.
SHORTEST_FULL_CHUNK_SECONDS, HEARTBEAT_SECONDS = 0.25, 1


@dataclass
class Measured:
    progress: dict[str, Any] = field(default_factory=dict)
    peak_bytes: dict[int, int] = field(default_factory=dict)  # by process


def _runners_under(pid: int) -> list[int]:
    lists = Path(f"/proc/{pid}/task").glob("*/children")
    children = [int(child) for each in lists for child in each.read_text().split()]
    return [runner for child in children for runner in _runners_under(child)] or [pid]


def _peak_bytes(pid: int) -> int:
    return 1024 * int(Path(f"/proc/{pid}/status").read_text().split("VmHWM:")[1].split()[0])


def measure(commands: list[list[str]], windows: list[Span], resources: Resources) -> Measured:
    """Runs one job in a new folder. Several commands are the parts of one mpiexec line."""
    measured = Measured()
    with tempfile.TemporaryDirectory(prefix="qcdfr-") as folder:
        job = Path(folder, "job.json")
        job.write_text(
            job_text([Order(read_study(STUDY).tasks[0], Request(windows=tuple(windows)))])
        )
        line = [word for command in commands for word in [*command, str(job), ":"]][:-1]
        with subprocess.Popen(line, stdout=subprocess.PIPE, env=resources.environment()) as process:
            assert process.stdout
            for text in process.stdout:
                event = json.loads(text)
                if "error" in event:
                    raise SystemExit(event["error"])
                measured.progress = event.get("progress", measured.progress)
                with suppress(OSError, IndexError):  # it has just ended
                    pids = _runners_under(process.pid)
                    if len(pids) == resources.ranks:
                        measured.peak_bytes |= {pid: _peak_bytes(pid) for pid in pids}
        if process.returncode:
            raise SystemExit(f"the runner ended with status {process.returncode}")
    return measured


def run_together(setup: list[Resources], seconds: float) -> list[Measured]:
    def run(resources: Resources) -> Measured:
        command = replace(resources, max_seconds=seconds).command()
        return measure([command], [(FIRST_TRIAL, 2**62)], resources)

    with ThreadPoolExecutor(len(setup)) as pool:
        return list(pool.map(run, setup))


def setups_for(cores: int, *, with_mpi: bool) -> dict[str, list[Resources]]:
    """The runs that each set-up starts together. The first set-up is the baseline."""
    setups = {
        f"{cores} independent runs": [Resources(threads=1)] * cores,
        "1 thread": [Resources(threads=1)],
        f"{cores} threads": [Resources(threads=cores)],
    }
    return setups | ({f"{cores} ranks": [Resources(threads=1, ranks=cores)]} if with_mpi else {})


def compare_speeds(setups: dict[str, list[Resources]], seconds: float, repeats: int) -> None:
    names = list(setups)
    rates: dict[str, list[float]] = {name: [] for name in names}
    peaks = dict.fromkeys(names, 0)
    for repeat in range(repeats):
        # The order turns, so that a drifting machine favours none.
        for name in names[repeat % len(names) :] + names[: repeat % len(names)]:
            runs = run_together(setups[name], seconds)
            rates[name].append(sum(r.progress["computed"] / r.progress["seconds"] for r in runs))
            peaks[name] = max([peaks[name], *(n for r in runs for n in r.peak_bytes.values())])
    print(f"\n{repeats} repeats of {seconds:g} s from trial {FIRST_TRIAL:,}, not counting start-up")
    print(f"{'':20}{'trials/s':>12}{'median ratio':>14}{'range':>16}{'peak MB a process':>19}")
    for name in names:
        ratios = [own / base for own, base in zip(rates[name], rates[names[0]], strict=True)]
        print(
            f"{name:20}{statistics.median(rates[name]):12,.0f}{statistics.median(ratios):14.3f}"
            f"{f'{min(ratios):.3f} to {max(ratios):.3f}':>16}{peaks[name] / 1e6:19.1f}"
        )


def flood_coordinator() -> dict[str, Any]:
    """Chunks of one trial keep it busy, while the slowest back end keeps rank 0 from taking all."""
    resources = Resources(ranks=2)
    command = resources.command()
    at = command.index("-n")
    launcher, runner = command[:at], ["-n", "1", *command[at + 2 :]]
    commands = [
        [*OVER_TCP, *launcher, *runner, "--threads=1", "--backend=reference"],
        [*runner, f"--threads={FLOOD_THREADS}"],
    ]
    return measure(commands, [(i, i + 1) for i in range(FLOOD_CHUNKS)], resources).progress


def simulate_queue() -> dict[str, Any]:
    command = [built("simulate_queue"), SIMULATED_CORES, SIMULATED_MESSAGES]
    return dict(json.loads(subprocess.check_output(list(map(str, command)), cwd=ROOT / "build")))


def report_coordinator() -> None:
    flood, queue = flood_coordinator(), simulate_queue()
    message = flood["service_seconds"] / flood["messages"]
    cost = message + queue["seconds_per_message"]
    # Chunks lengthen to keep results at this rate, so only the heartbeats grow with the ranks.
    results_a_second = SIMULATED_CORES / queue["chunk_seconds"]
    most_cores = max(
        (1 / cost - results_a_second) * HEARTBEAT_SECONDS,
        1 / cost / (1 / SHORTEST_FULL_CHUNK_SECONDS + 1 / HEARTBEAT_SECONDS),
    )
    load = cost * (results_a_second + SIMULATED_CORES / HEARTBEAT_SECONDS)
    print(
        "\nThe coordinator's CPU time\n"
        f"  measured:  {1e6 * message:.1f} us a message, over {flood['messages']:,} MPI messages "
        "within this machine (over TCP, with Open MPI), idle polling included\n"
        f"  simulated: {1e6 * queue['seconds_per_message']:.1f} us a message in the queue, and "
        f"{1e3 * queue['commit_seconds']:.0f} ms a commit, for {SIMULATED_CORES:,} workers\n"
        "Estimated from their sum, with one rank a core, and no cost for holding many connections\n"
        f"  it can feed {most_cores:,.0f} cores\n"
        f"  {SIMULATED_CORES:,} cores, which get chunks of {queue['chunk_seconds']:g} s, "
        f"keep it {100 * load:.0f} % busy"
    )


def main() -> None:
    info = installation_info()
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cores", type=int, default=info["cpus"], help="(default: all)")
    parser.add_argument("--seconds", type=float, default=4, help="of each run (default: 4)")
    parser.add_argument("--repeats", type=int, default=6, help="of each set-up (default: 6)")
    arguments = parser.parse_args()
    if not arguments.seconds >= 1 or arguments.repeats < 1:
        parser.error("--seconds and --repeats must be at least 1")
    if not 2 <= arguments.cores <= info["cpus"]:
        parser.error(f"--cores must be at least 2, and this machine has {info['cpus']}")
    print(f"{info['cpu']}, {info['cpus']} CPUs, {info['default_backend']}; {STUDY['code']}")
    print(info["mpi"] or "Built without MPI: ranks and the coordinator are not measured.")
    setups = setups_for(arguments.cores, with_mpi=bool(info["mpi"]))
    compare_speeds(setups, arguments.seconds, arguments.repeats)
    if info["mpi"]:
        report_coordinator()


if __name__ == "__main__":
    main()
