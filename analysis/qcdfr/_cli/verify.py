from argparse import ArgumentParser, Namespace

from qcdfr._base import grid
from qcdfr._cli import flags
from qcdfr._methods.verify import DEFAULT_MAX_TIME, Audit, verify_folders
from qcdfr._methods.verify_estimates import EstimateAudit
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
    flags.add(parser, "--seed S", "chooses the sample (default: at random)")
    flags.add_shared(parser, "run-code", "threads", "backend")


def _table_of_counts(audits: list[Audit]) -> str:
    columns = {
        "task": [a.stored.id for a in audits],
        "decoder": [a.stored.requests[-1]["label"] for a in audits],
        "r": [str(a.task.code.r) for a in audits],
        "ranges recomputed": [f"{len(a.recomputed):,} of {len(a.ranges.first):,}" for a in audits],
        "trials": [f"{grid.size(a.recomputed):,} of {a.ranges.trials:,}" for a in audits],
        "failures replayed": [f"{a.replayed:,} of {len(a.ranges.recorded):,}" for a in audits],
        "verdict": ["WRONG" if a.problems else "ok" for a in audits],
    }
    return aligned(columns, left=["task", "decoder"])


def _table_of_estimates(audits: list[EstimateAudit]) -> str:
    columns = {
        "task": [a.stored.id for a in audits],
        "decoder": [a.stored.label for a in audits],
        "r": [str(a.task.code.r) for a in audits],
        "replicas recomputed": [f"{a.recomputed:,} of {len(a.replicas):,}" for a in audits],
        "failures replayed": [f"{a.replayed:,} of {a.kept_failures:,}" for a in audits],
        "verdict": ["WRONG" if a.problems else "ok" for a in audits],
    }
    return aligned(columns, left=["task", "decoder"])


def main(arguments: Namespace) -> None:
    resources = Resources.read(
        threads=arguments.threads, backend=arguments.backend, run_code=arguments.run_code
    )
    done = verify_folders(
        arguments.folders, resources, max_time=arguments.max_time, seed=arguments.seed
    )
    if done.counts:
        print(_table_of_counts(done.counts), end="\n\n")
    if done.estimates:
        print(_table_of_estimates(done.estimates), end="\n\n")
    audits: list[Audit | EstimateAudit] = [*done.counts, *done.estimates]
    files = len({file for audit in audits for file in audit.stored.files})
    print(f"Checksums hold in {files} file{'s' * (files > 1)}. Sample seed: {done.seed}.")
    left_out = {
        "ranges": sum(audit.too_long for audit in done.counts),
        "replicas": sum(audit.too_long for audit in done.estimates),
    }
    for what, too_long in left_out.items():
        if too_long:
            print(
                f"{too_long:,} {what} were too long to be drawn; a larger --max-time includes them."
            )
    if others := sum(audit.of_other_revisions for audit in done.estimates):
        print(f"{others:,} replicas are of another revision, which this qcdfr cannot recompute.")
    done.raise_problems()
