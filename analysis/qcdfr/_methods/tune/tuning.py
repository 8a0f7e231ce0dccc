"""Tunes a study's decoder, writes the winner as a study, and measures both on fresh trials."""

from dataclasses import dataclass, replace
from pathlib import Path

from qcdfr._base.errors import InputError
from qcdfr._base.files import Folder, make_folder, replace_keeping_earlier
from qcdfr._base.records import Columns
from qcdfr._methods.compare import Comparison, compare_rows
from qcdfr._methods.targets import CapAnswer, smallest_caps
from qcdfr._methods.tune.budget import Budget
from qcdfr._methods.tune.candidates import rule_to_tune, task_for, with_cap
from qcdfr._methods.tune.goals import Goal
from qcdfr._methods.tune.search import search
from qcdfr._methods.tune.state import State
from qcdfr._methods.tune.study_file import study_text
from qcdfr._report.records import Row
from qcdfr._report.rows import report_rows
from qcdfr._runs.progress import warn, warn_all
from qcdfr._runs.resources import Resources
from qcdfr._runs.run import orders_for, run_study
from qcdfr._study.study import Study, read_study
from qcdfr._study.tuned import TUNED_FILE

DEFAULT_BUDGET = "10m"
PLOT_FILE = "dfr-against-cap.png"


@dataclass(frozen=True)
class Tuning:
    folder: Path
    search: State
    # On the fresh trials: the study's decoder, then the winner unless it is the same.
    rows: list[Row]
    comparison: Comparison | None
    caps: list[CapAnswer]  # for each row, if there is a target

    def table(self) -> list[Columns]:
        """The columns of the rows. The winner's also hold its comparison with the first."""
        table = [row.columns() for row in self.rows]
        for line, cap in zip(table, self.caps, strict=False):
            line |= {"target": cap.target, "verdict": cap.verdict, "smallest_cap": cap.smallest_cap}
        names = ["method", "ratio", "ratio_low", "ratio_high", "p_value", "conclusion"]
        table[0] |= dict.fromkeys(names)
        if self.comparison:
            table[1] |= {name: getattr(self.comparison, name) for name in names}
        return table


def _comments(state: State) -> list[str]:
    lines = state.winner["threshold"].get("lines", [])
    harder = [f"Failures were too rare to guide it, so it raised t by {state.extra_errors}."]
    return [
        f"Found by `qcdfr tune` in {state.decodings:,} decodings, none of this study's trials.",
        *(harder if state.extra_errors else []),
        *(f"Iteration {i}: intercept {a}, slope {b}." for i, (a, b) in enumerate(lines, start=1)),
    ]


def _with_winner(study: Study, state: State, path: Path) -> Study:
    """Writes the winner's study. What is measured is what that file says."""
    [start] = study.tasks
    task, own_label = task_for(state.winner, start), study.labels[start.id]
    label = "tuned again" if own_label == "tuned" else "tuned"
    unchanged = task_for(with_cap(start.decoder, start.max_iterations), start)
    if task.engine_decoder == unchanged.engine_decoder:
        task, label = start, own_label
    if kept := replace_keeping_earlier(path, study_text(task, label, study, _comments(state))):
        warn(f"the earlier {path.name} is kept as {kept}")
    [written] = read_study(path).tasks
    if written.id == start.id:
        return study
    return replace(study, tasks=[start, written], labels=study.labels | {written.id: label})


def tune_study(
    study: Study,
    resources: Resources,
    *,
    budget: object,
    rule: object,
    minimize: object,
    target: object,
    out: Folder | None,
    quiet: bool,
) -> Tuning:
    """Raises KeyboardInterrupt if it is stopped; the same call then resumes."""
    tuned_rule = rule_to_tune(study.tasks[0].decoder, rule)
    if len(study.tasks) != 1:
        raise InputError(
            f"{study.name} has {len(study.tasks)} tasks, and tuning starts from one; "
            "give it one code and one decoder, without sweeps"
        )
    [start] = study.tasks
    # Checks the study now, so that a long search does not end in a run that is refused.
    orders_for(study)
    goal, allowance = Goal.read(minimize, target), Budget.read(budget)
    warn_all(study.notes)
    study = replace(study, fits={})  # so that the fresh run does not warn again
    folder = make_folder(out or f"{study.default_folder}-tune")
    if study.path and (folder / TUNED_FILE).exists() and study.path.samefile(folder / TUNED_FILE):
        raise InputError(f"the winner would replace {study.path}, its input; choose another --out")

    state = search(
        start, tuned_rule, goal, allowance, folder=folder, resources=resources, quiet=quiet
    )
    both = _with_winner(study, state, folder / TUNED_FILE)
    results, outcome = run_study(both, resources, out=folder, quiet=quiet)
    if not outcome.finished or outcome.stop_signal:
        raise KeyboardInterrupt

    rows = report_rows(results)
    comparison = compare_rows(rows[::-1], resources=resources)[0] if len(rows) > 1 else None
    caps = smallest_caps(rows, goal.target) if goal.target else []
    return Tuning(folder, state, rows, comparison, caps)
