"""Shows how far the runs in a folder are (docs/clusters.md#watching-a-run).

- `complete`, `seconds_left`, `command`: whether work is left, for how long, and what finishes
  it.
- `tasks`: each has `trials`, `failures` and `missing_trials`, or `replicas`, and also
  `per_second`, `core_hours_left` and `may_end_sooner`.
- `shards`: each has `shard`, `shard_count`, `state`, `host`, `seconds_since_note` and a
  failure's `reason`.
- `planned`: the jobs that `plan` has written and nobody has begun.
"""

from argparse import ArgumentParser, Namespace

from qcdfr._cli import flags
from qcdfr._methods.status.status import read_status
from qcdfr._views.status import as_status


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("folder", metavar="DIR", help="a results folder")
    flags.add_json(parser)


def main(arguments: Namespace) -> None:
    flags.show(arguments, read_status(arguments.folder), as_status)
