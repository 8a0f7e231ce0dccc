"""Tunes a study's decoder, writes the winner as a study, and measures both on fresh trials."""

from dataclasses import dataclass, replace
from pathlib import Path

from qcdfr._base.errors import InputError
from qcdfr._base.files import Folder, make_folder
from qcdfr._methods.compare import compare_rows
from qcdfr._methods.targets import cap_rows
from qcdfr._methods.tune.budget import Budget
from qcdfr._methods.tune.candidates import rule_to_tune, task_for, with_cap
from qcdfr._methods.tune.goals import Goal
from qcdfr._methods.tune.search import search
from qcdfr._methods.tune.state import State
from qcdfr._methods.tune.study_file import study_text
from qcdfr._report.rows import Row, report_rows
from qcdfr._report.selection import Selection
from qcdfr._runs.resources import Resources
from qcdfr._runs.run import orders_for, run_study
from qcdfr._study.study import Study, read_study

DEFAULT_BUDGET = "10m"
STUDY_FILE, PLOT_FILE = "tuned.toml", "dfr-against-cap.png"


@dataclass(frozen=True)
class Tuning:
    folder: Path
    search: State
    # On the fresh trials: the study's decoder, then the winner unless it is the same.
    rows: list[Row]
    comparison: Row | None
    selection: Selection

    @property
    def table(self) -> list[Row]:
        """The rows, with the comparison in the winner's."""
        names = ["method", "ratio", "ratio_low", "ratio_high", "p_value", "conclusion"]
        compared = {name: self.comparison[name] for name in names if self.comparison}
        return [self.rows[0] | dict.fromkeys(names), *(row | compared for row in self.rows[1:])]


def _comments(state: State) -> list[str]:
    lines = state.winner["threshold"].get("lines", [])
    harder = [f"Failures were too rare to see, so it ended at t + {state.extra_errors}."]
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
    unmoved = task_for(with_cap(start.decoder, start.max_iterations), start)
    if task.engine_decoder == unmoved.engine_decoder:
        task, label = start, own_label
    path.write_text(study_text(task, label, study, _comments(state)), encoding="utf-8")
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
    if len(study.tasks) != 1:
        raise InputError(
            f"{study.name} has {len(study.tasks)} tasks, and tuning starts from one; "
            "give it one code and one decoder, without sweeps"
        )
    [start] = study.tasks
    # Whatever would stop the fresh run must do so before the search.
    orders_for(study)
    goal, allowance = Goal.read(minimize, target), Budget.read(budget)
    tuned_rule = rule_to_tune(start.decoder, rule)
    folder = make_folder(out or f"{study.default_folder}-tune")

    state = search(
        start, tuned_rule, goal, allowance, folder=folder, resources=resources, quiet=quiet
    )
    both = _with_winner(study, state, folder / STUDY_FILE)
    results, outcome = run_study(both, resources, out=folder, quiet=quiet)
    if not outcome.finished:
        raise KeyboardInterrupt

    rows = report_rows(results)
    selection = Selection(rows, {result.task.id: result for result in results})
    winner_first = replace(selection, rows=rows[::-1])
    comparison = compare_rows(winner_first, resources=resources)[0] if len(rows) > 1 else None
    if goal.target:
        judged = cap_rows(selection, goal.target)
        names = ["target", "verdict", "smallest_cap"]
        rows = [row | {n: each[n] for n in names} for row, each in zip(rows, judged, strict=True)]
    return Tuning(folder, state, rows, comparison, selection)
