"""Decodes the recorded failures again, and explains each (docs/instances.md#why-trials-fail).

- `trial`, `cause`, `ending`, `decodes_at`, `period`: the trial, and why it failed.
- `iterations`, `residual_weight`, `syndrome_weight`: the state at the cap.
- `absorbing`: the positions and unsatisfied checks of an absorbing set.
- `nearest_set`, `nearest_overlap`, `nearest_distance`: the word of N, 2N or C that is nearest
  to the residual.
- `error_overlap`, `largest_mu`, `largest_nu`, `largest_fourier`: the error's largest overlap
  with N, the key's multiplicities, and the size of its largest Fourier coefficient.
- `share_of_estimate`: the part of an estimate that a kept failure stands for.
- `h`, `e`, `noise`: the instance, as `decode` reads it.
"""

import itertools
import json
import statistics
import sys
from argparse import ArgumentParser, Namespace
from collections import Counter
from collections.abc import Iterator

from tqdm import tqdm

from qcdfr._cli import flags
from qcdfr._methods.causes.failures import (
    Failure,
    FailureSource,
    choose_tasks,
    explain_failures,
    read_limit,
    stored_of,
)
from qcdfr._report.kept_failures import kept_failures
from qcdfr._store.results import Result
from qcdfr._views.style import USUAL
from qcdfr._views.tables import aligned

_LISTED = 20


def configure(parser: ArgumentParser) -> None:
    flags.add_shared(parser, "folders", "task", "where")
    flags.add(
        parser,
        "--limit N",
        "explain the first N of each task, or an estimate's largest (default: 10,000)",
    )
    flags.add_shared(parser, "run-code")
    flags.add_format(parser, "jsonl")


def _ending(row: Failure) -> str:
    if row.decodes_at:
        return f"decodes at {row.decodes_at}"
    return f"cycle of {row.period}" if row.ending == "cycle" else str(row.ending)


def _listing(rows: list[Failure]) -> str:
    columns = {
        "trial": [str(row.trial) for row in rows],
        "cause": [row.cause for row in rows],
        "ending": [_ending(row) for row in rows],
        "residual": [str(row.residual_weight) for row in rows],
        "syndrome": [str(row.syndrome_weight) for row in rows],
        "absorbing": [str(tuple(row.absorbing)) if row.absorbing else "-" for row in rows],
        "nearest": [row.nearest_set for row in rows],
        "overlap": [str(row.nearest_overlap) for row in rows],
        "distance": [str(row.nearest_distance) for row in rows],
        "mu": [str(row.largest_mu) for row in rows],
        "nu": [str(row.largest_nu) for row in rows],
        "Fourier": [f"{row.largest_fourier:.1f}" for row in rows],
    }
    return aligned(columns, left=["cause", "ending"])


def _share(group: list[Failure], rows: list[Failure]) -> float:
    if group[0].share_of_estimate is None:
        return len(group) / len(rows)
    return sum(row.share_of_estimate or 0 for row in group)


def _summary(rows: list[Failure]) -> str:
    found = dict.fromkeys(row.cause for row in rows)
    groups = [[row for row in rows if row.cause == cause] for cause in found]
    groups.sort(key=lambda group: _share(group, rows), reverse=True)
    endings = [Counter(row.ending for row in group).most_common() for group in groups]
    columns = {
        "cause": [group[0].cause for group in groups],
        "failures": [f"{len(group):,}" for group in groups],
        "share": [f"{_share(group, rows):.1%}" for group in groups],
        "absorbing": [f"{sum(bool(row.absorbing) for row in group):,}" for group in groups],
        "median residual": [
            f"{statistics.median(row.residual_weight for row in group):g}" for group in groups
        ],
        "endings": [", ".join(f"{n:,} {ending}" for ending, n in each) for each in endings],
    }
    return aligned(columns, left=["cause", "endings"])


def _limit_for_summary(source: FailureSource, limit: int | None) -> int | None:
    """The shares of an estimate's causes need every failure that has a share."""
    if limit is None or isinstance(source, Result):
        return limit
    return max(limit, sum(bool(each.share) for each in kept_failures(source)))


def _section(source: FailureSource, rows: list[Failure], limit: int | None) -> str:
    code = source.task.code
    heading = f"Task {stored_of(source).id}: {source.label} at ({code.r}, {code.d}, {code.t}), "
    if isinstance(source, Result):
        total = source.counts().failures
        heading += f"{total:,} failures in {source.counts().trials:,} trials"
    else:
        total = len(kept_failures(source))
        heading += f"{total:,} failures kept by its estimate, with shares of that estimate"
    if not rows:
        return heading
    if len(rows) < total:
        heading += f"; the first {len(rows):,} are explained"
    listed = rows[:limit]
    blocks = [heading, _summary(rows), _listing(listed[:_LISTED])]
    if len(listed) > _LISTED:
        blocks.append(f"The first {_LISTED} are listed; --format csv lists all.")
    return "\n\n".join(blocks)


def main(arguments: Namespace) -> None:
    limit = read_limit(arguments.limit)
    results = choose_tasks(arguments.folders, arguments.task, arguments.where)

    def explained(result: FailureSource, limit: int | None) -> Iterator[Failure]:
        total = None
        if isinstance(result, Result):
            total = min(result.counts().failures, limit or len(result.ranges.recorded))
        yield from tqdm(
            explain_failures(result, limit, run_code=arguments.run_code),
            total=total,
            disable=None,
            leave=False,
            delay=1,
        )

    if arguments.style == USUAL:
        sections = (
            _section(result, list(explained(result, _limit_for_summary(result, limit))), limit)
            for result in results
        )
        print("\n\n".join(sections))
        return
    rows: Iterator[Failure] = (row for result in results for row in explained(result, limit))
    if first := next(rows, None):
        rows = itertools.chain([first], rows)
    else:
        print("qcdfr: there are no failures to list", file=sys.stderr)
    if arguments.format == "jsonl":
        for row in rows:
            print(json.dumps(row.columns()))
    else:
        flags.show(arguments, list(rows), str)
