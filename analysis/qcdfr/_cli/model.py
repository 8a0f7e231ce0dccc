"""Computes the analytic models of a study's tasks (docs/models.md), and stores nothing.

- `model`, `log2_dfr`, `dfr`, `model_is`, `assumptions`: the model, its rate and its standing.
- `t_pass`, `t_fail`, `endings`: a chain's limits, and how its failures end.
- `syndrome_mean`, `syndrome_deviation`, `syndrome_law`: the law of S0, the last as log2.
"""

from argparse import ArgumentParser, Namespace

from qcdfr._cli import flags
from qcdfr._methods.models.catalogue import MODELS
from qcdfr._methods.models.predict import model_study
from qcdfr._study.study import read_study
from qcdfr._views.dfr_table import as_table


def configure(parser: ArgumentParser) -> None:
    flags.add_shared(parser, "study")
    meaning = f"only one of {', '.join(MODELS)} (default: those that give a task's DFR)"
    flags.add(parser, "--model NAME", meaning)
    meaning = "a chain succeeds at N errors or fewer (default: 2, but 0 for arpin)"
    flags.add(parser, "--t-pass N", meaning)
    flags.add(parser, "--t-fail N", "a chain fails at N errors (default: twice the larger of t, d)")
    flags.add_format(parser)


def main(arguments: Namespace) -> None:
    rows = model_study(read_study(arguments.study), **flags.given(arguments, without="study"))
    flags.show(arguments, rows, as_table)
