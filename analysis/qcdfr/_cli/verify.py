from argparse import ArgumentParser, Namespace

from qcdfr._base import grid
from qcdfr._base.errors import RunError
from qcdfr._cli import flags
from qcdfr._methods.verify import verify_folders
from qcdfr._runs.resources import Resources
from qcdfr._views.tables import aligned


def configure(parser: ArgumentParser) -> None:
    flags.add_shared(parser, "folders")
    flags.add(parser, "--max-time T", "about how long to take (default: 20s)", default="20s")
    flags.add(parser, "--seed S", "chooses the sample (default: at random)")
    flags.add_shared(parser, "threads", "backend")


def main(arguments: Namespace) -> None:
    resources = Resources.read(threads=arguments.threads, backend=arguments.backend)
    audits, seed = verify_folders(
        arguments.folders, resources, max_time=arguments.max_time, seed=arguments.seed
    )
    columns = {
        "task": [a.stored.id for a in audits],
        "decoder": [a.stored.requests[-1]["label"] for a in audits],
        "r": [str(a.task.code.r) for a in audits],
        "ranges recomputed": [f"{len(a.recomputed):,} of {len(a.ranges.first):,}" for a in audits],
        "trials": [f"{grid.size(a.recomputed):,} of {a.ranges.trials:,}" for a in audits],
        "failures replayed": [f"{a.replayed:,} of {len(a.ranges.recorded):,}" for a in audits],
        "verdict": ["WRONG" if a.problems else "ok" for a in audits],
    }
    print(aligned(columns, left=["task", "decoder"]), end="\n\n")
    files = {file for audit in audits for file in audit.stored.files}
    print(f"Checksums hold in {len(files)} file{'s' * (len(files) > 1)}. Sample seed: {seed}.")
    if too_long := sum(audit.too_long for audit in audits):
        print(f"{too_long:,} ranges were too long to be drawn; a larger --max-time includes them.")
    problems = [f"task {a.stored.id}: {problem}" for a in audits for problem in a.problems[:5]]
    if problems:
        raise RunError("\n  ".join(["verification failed", *problems]))
