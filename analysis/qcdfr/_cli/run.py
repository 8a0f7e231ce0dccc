import sys
from argparse import ArgumentParser, Namespace

from qcdfr._cli import EXIT_STOPPED, flags
from qcdfr._report.rows import report_rows
from qcdfr._runs.resources import Resources
from qcdfr._runs.run import run_study
from qcdfr._study.study import read_study
from qcdfr._views.dfr_table import as_table


def configure(parser: ArgumentParser) -> None:
    flags.add_study_to_run(parser)
    flags.add_how_to_run(parser)
    parser.add_argument("--max-time", metavar="T", help="commit and exit 3 after T, such as 30m")
    parser.add_argument("--shard", metavar="I/N", help="run only shard I of N, counted from 0")


def main(arguments: Namespace) -> int:
    study = read_study(arguments.study, trials=arguments.trials, seed=arguments.seed)
    resources = Resources.read(
        threads=arguments.threads,
        ranks=arguments.ranks,
        backend=arguments.backend,
        max_time=arguments.max_time,
        shard=arguments.shard,
    )
    results, outcome = run_study(
        study,
        resources,
        out=arguments.out,
        first_trial=arguments.first_trial,
        quiet=arguments.quiet,
    )
    if results:
        print(as_table(report_rows(results)))
    if outcome.finished:
        return 0
    print("qcdfr: stopped early, with the counts committed; run again to resume", file=sys.stderr)
    return EXIT_STOPPED
