"""Prints the table of one or more folders, also during a run. The format `html` is one page
with plots and comparisons, and `code` is the source of users' decoders. Every setting is a
field too, such as `threshold.delta`.

- `task`, `decoder`, `study`, `n0`, `r`, `d`, `t`, `cap`: the task's id, label, study, code and
  cap.
- `basis`: `count`, `estimate` or `model`.
- `trials`, `failures`, `dfr`, `miscorrected`: the counts.
- `upper`, `upper_method`, `ci_low`, `ci_high`, `confidence`, `upper_exact`, `upper_classic`,
  `classic_method`: the bounds (docs/statistics.md).
- `mean_iterations`, `histogram`: the iterations of the successes.
- `complete`, `missing_trials`: whether the latest run's trials are all counted.
- `current`, `imported`: whether the task is still in its study, and came from `import`.
"""

from argparse import ArgumentParser, Namespace

from qcdfr._cli import flags
from qcdfr._views.formats import FORMATS, report_text


def configure(parser: ArgumentParser) -> None:
    flags.add_shared(parser, "folders")
    flags.add(parser, "--cap K,...|all", "give a row for each of these caps")
    flags.add(parser, "--collapse-caps", "give one row for a task's caps that have equal counts")
    flags.add_shared(parser, "where", "model", "costs", "confidence")
    flags.add(parser, "--all", "also show the tasks that have left their study")
    flags.add(parser, "--provenance", "name the version, seeds and commands that remake the table")
    flags.add_format(parser, *FORMATS)


def main(arguments: Namespace) -> None:
    print(report_text(style=arguments.style, **flags.given(arguments)))
