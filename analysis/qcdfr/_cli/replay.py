"""Shows any trial with a row for each iteration: the threshold, the right and wrong flips, and
the weights of the syndrome and the residual.
"""

from argparse import ArgumentParser, Namespace

from qcdfr._base.text import setting
from qcdfr._cli import flags
from qcdfr._methods.causes.replay import Replay, replay_trial
from qcdfr._views.tables import aligned

_SHOWN = [
    "iteration",
    "threshold",
    "right_flips",
    "wrong_flips",
    "syndrome_weight",
    "residual_weight",
]


def configure(parser: ArgumentParser) -> None:
    flags.add_shared(parser, "folders", "where")
    flags.add(parser, "--trial I", "the trial's index", required=True)
    flags.add_shared(parser, "task")
    flags.add(
        parser, "--decoder D", "also decode it with a preset, or with the decoders of a study"
    )
    flags.add(parser, "--plot FILE", "draw histograms of the counters")
    flags.add_shared(parser, "run-code")
    flags.add_format(parser)


def _section(replay: Replay) -> str:
    code, rows = replay.task.code, replay.steps
    columns = {
        name.replace("_", " "): [setting(getattr(row, name)) for row in rows] for name in _SHOWN
    }
    return (
        f"Trial {replay.trial} of task {replay.task.id}: {replay.label} at "
        f"({code.r}, {code.d}, {code.t}), {replay.outcome}\n\n{aligned(columns)}"
    )


def main(arguments: Namespace) -> None:
    replays = replay_trial(**flags.given(arguments, without="plot"))
    if arguments.plot:
        from qcdfr._views.plots.counters import counter_figure
        from qcdfr._views.plots.figures import save_figure

        save_figure(counter_figure(replays), arguments.plot)
    steps = [step for replay in replays for step in replay.steps]
    flags.show(arguments, steps, lambda _: "\n\n".join(map(_section, replays)))
