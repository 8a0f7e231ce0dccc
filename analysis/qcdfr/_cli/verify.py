"""Checks every checksum, recomputes a sample of the counts and replicas, and replays a sample
of the failures with the reference decoder. It exits with 1 on a mismatch. Each task gets
some work, even past `--max-time`, and a long time covers everything.
"""

from argparse import ArgumentParser, Namespace
from typing import Any

from qcdfr._cli import flags
from qcdfr._methods.verify.audit import RANGES, REPLICAS, Audit
from qcdfr._methods.verify.verification import DEFAULT_MAX_TIME, verify_folders
from qcdfr._runs.resources import Resources
from qcdfr._views.tables import aligned


def configure(parser: ArgumentParser) -> None:
    flags.add_shared(parser, "folders")
    flags.add(
        parser,
        "--max-time T",
        "about how long to take (default: %(default)s)",
        default=DEFAULT_MAX_TIME,
    )
    flags.add(parser, "--seed S", "the seed of the sample (default: at random)")
    flags.add_shared(parser, "run-code", "threads", "backend")


def _table(audits: list[Audit[Any]]) -> str:
    """The audits have one unit."""
    unit = audits[0].unit
    columns = {
        "task": [a.stored.id for a in audits],
        "decoder": [a.stored.request.label for a in audits],
        "r": [str(a.task.code.r) for a in audits],
        f"{unit} recomputed": [f"{len(a.recomputed):,} of {a.piece_count:,}" for a in audits],
    }
    if unit == RANGES:
        columns["trials"] = [f"{a.recomputed_size:,} of {a.size:,}" for a in audits]
    columns["failures replayed"] = [f"{a.replayed:,} of {len(a.failures):,}" for a in audits]
    columns["verdict"] = ["WRONG" if a.problems else "ok" for a in audits]
    return aligned(columns, left=["task", "decoder"])


def main(arguments: Namespace) -> None:
    resources = Resources.read(
        threads=arguments.threads, backend=arguments.backend, run_code=arguments.run_code
    )
    done = verify_folders(
        arguments.folders, resources, max_time=arguments.max_time, seed=arguments.seed
    )
    by_unit = {unit: [a for a in done.audits if a.unit == unit] for unit in (RANGES, REPLICAS)}
    for audits in filter(None, by_unit.values()):
        print(_table(audits), end="\n\n")
    files = len({file for audit in done.audits for file in audit.stored.files})
    print(
        f"Checksums hold in {files} {'files' if files > 1 else 'file'}. Sample seed: {done.seed}."
    )
    for unit, audits in by_unit.items():
        if too_long := sum(audit.too_long for audit in audits):
            print(
                f"{too_long:,} {unit} were too long to be drawn; a larger --max-time includes them."
            )
    if others := sum(audit.of_other_revisions for audit in done.audits):
        print(f"{others:,} replicas are of another revision, which this qcdfr cannot recompute.")
    done.raise_problems()
