"""What one more shard costs in a folder of many, against the first, and what `status` takes there.

Run it from a checkout, on Linux: .venv/bin/python benchmarks/shards.py
"""

import argparse
import json
import shutil
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Callable, Sequence
from pathlib import Path

QCDFR = [sys.executable, "-m", "qcdfr"]
STUDY = """\
[code]
r = 211
d = 11
t = 8

[[decoder]]
max_iterations = 8
threshold = { rule = "schedule", values = [9, 8, 7] }
"""
# A shard that is stopped at once has done little but start.
AT_ONCE, STOPPED_EARLY = ["--max-time", "0.001s"], 3
Command = Sequence[str | Path]


# A process's peak memory starts from that of its parent, so a small one starts each command.
STARTER = """
import os, sys
_, status, usage = os.wait4(os.posix_spawn(sys.argv[1], sys.argv[1:], os.environ), 0)
print(usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024)
sys.exit(os.waitstatus_to_exitcode(status))
"""


def output_of(command: Command) -> str:
    done = subprocess.run(command, capture_output=True, text=True)
    if done.returncode not in (0, STOPPED_EARLY):
        raise SystemExit(f"{command[0]} failed:\n{done.stderr}")
    return done.stdout


def cost_of(command: Command) -> tuple[float, float]:
    """CPU seconds and peak megabytes."""
    *_, seconds, megabytes = output_of([sys.executable, "-IS", "-c", STARTER, *command]).split()
    return float(seconds), float(megabytes)


def cost_leaving_nothing(command: Command, folder: Path) -> tuple[float, float]:
    before = set(folder.rglob("*.*"))
    cost = cost_of(command)
    for path in set(folder.rglob("*.*")) - before:
        path.unlink()
    return cost


def compare(name: str, command: Callable[[Path], Command], folders: list[Path], times: int) -> None:
    pairs = [[cost_leaving_nothing(command(f), f) for f in folders] for _ in range(times)]
    cells = []
    for which, unit in enumerate(["s", "MB"]):
        ratios = [full[which] / empty[which] for empty, full in pairs]
        first = statistics.median(empty[which] for empty, _ in pairs)
        spread = f"({min(ratios):.2f} to {max(ratios):.2f})"
        cells.append(f"{statistics.median(ratios):.2f} {spread} of {first:.3g} {unit}")
    print(f"| {name} | {' | '.join(cells)} |", flush=True)


def planned(study: Path, trials: str, folder: Path) -> str:
    """Returns the runner."""
    plan = [*QCDFR, "plan", str(study), "--trials", trials, "--out", str(folder), "--format=json"]
    return str(json.loads(output_of(plan))["runner"])


def copy_first_shard(folder: Path, shards: int) -> None:
    """Emulates the other shards of an estimate, each of which would take a Python process."""
    own = f"-0-of-{shards + 1}"
    for path in list(folder.glob(f"*{own}*")):
        for index in range(1, shards):
            copy = path.with_name(path.name.replace(own, f"-{index}-of-{shards + 1}"))
            if path.suffix == ".h5":
                shutil.copy(path, copy)
            else:
                note = json.loads(path.read_text()) | {"shard": [index, shards + 1]}
                copy.write_text(json.dumps(note))


def measure(work: Path, shards: int, trials: str, repeats: int) -> None:
    study, empty, counts, estimates = (work / n for n in ("s.toml", "empty", "counts", "estimates"))
    study.write_text(STUDY)
    runner = planned(study, trials, empty)

    def flags(index: int = shards) -> list[str]:
        return ["--threads", "1", "--shard", f"{index}/{shards + 1}"]

    def estimate(folder: Path, index: int = shards) -> Command:
        budget = ["--method", "subset", "--budget", str(50_000 * shards)]
        return [*QCDFR, "estimate", study, *budget, "--out", folder, *flags(index)]

    if not estimates.exists():
        shutil.copytree(empty, counts, dirs_exist_ok=True)
        for index in range(shards):
            output_of([runner, counts / "job.json", *flags(index)])
        output_of(estimate(estimates, 0))
        for folder in (estimates, estimates / "estimates"):
            copy_first_shard(folder, shards)

    print(
        f"| after {shards:,} shards | CPU time against the first | peak memory against the first |"
    )
    print("|---|---|---|")
    compare(
        "the runner, stopped at once",
        lambda f: [runner, f / "job.json", *flags(), *AT_ONCE],
        [empty, counts],
        5 * repeats,
    )
    other = ["--threads", "1", "--shard", "0/2", *AT_ONCE]
    name = "the same for another N, which reads every file"
    compare(name, lambda f: [runner, f / "job.json", *other], [empty, counts], 1)
    run = [*QCDFR, "run", str(study), "--trials", trials, *flags(), "--out"]
    compare("`run`", lambda folder: [*run, folder], [empty, counts], repeats)
    compare("`estimate`, with emulated shards", estimate, [empty, estimates], repeats)
    for folder in (counts, estimates):
        seconds, megabytes = cost_of([*QCDFR, "status", folder])
        print(f"status of the {folder.name}: {seconds:.2f} s of CPU time, {megabytes:.0f} MB")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--shards", type=int, default=2000)
    parser.add_argument("--trials", default="1e7", help="of all shards together")
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument(
        "--keep", type=Path, help="a folder in which the shards stay, to be used again"
    )
    given = parser.parse_args()
    with tempfile.TemporaryDirectory(prefix="qcdfr-") as work:
        measure(given.keep or Path(work), given.shards, given.trials, given.repeats)


if __name__ == "__main__":
    main()
