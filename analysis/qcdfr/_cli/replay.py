from argparse import ArgumentParser, Namespace

from qcdfr._base.text import setting
from qcdfr._cli import flags
from qcdfr._methods.causes.failures import choose_tasks
from qcdfr._methods.causes.replay import Replay, replay_trial
from qcdfr._store.results import read_results
from qcdfr._views.tables import aligned, as_csv, as_json

_SHOWN = [
    "iteration",
    "threshold",
    "right_flips",
    "wrong_flips",
    "syndrome_weight",
    "residual_weight",
]


def configure(parser: ArgumentParser) -> None:
    flags.add_folders(parser)
    parser.add_argument("--trial", metavar="I", required=True, help="the trial's index")
    flags.add_task(parser)
    parser.add_argument(
        "--decoder", metavar="D", help="also under a decoder preset, or the decoders of a study"
    )
    parser.add_argument("--plot", metavar="FILE", help="draw the counters: .png, .svg or .pdf")
    flags.add_format(parser, "csv", "json")


def _section(replay: Replay) -> str:
    code, rows = replay.task.code, replay.rows
    columns = {name.replace("_", " "): [setting(row[name]) for row in rows] for name in _SHOWN}
    return (
        f"Trial {replay.trial} of task {replay.task.id}: {replay.label} at "
        f"({code.r}, {code.d}, {code.t}), {replay.outcome}\n\n{aligned(columns)}"
    )


def main(arguments: Namespace) -> None:
    results = choose_tasks(read_results(arguments.folders), arguments.task)
    replays = replay_trial(results, arguments.trial, arguments.decoder)
    if arguments.plot:
        from qcdfr._views.plots.counters import counter_figure
        from qcdfr._views.plots.figures import save_figure

        save_figure(counter_figure(replays), arguments.plot)
    if arguments.format == "table":
        print("\n\n".join(map(_section, replays)))
    else:
        rows = [row for replay in replays for row in replay.rows]
        print((as_csv if arguments.format == "csv" else as_json)(rows))
