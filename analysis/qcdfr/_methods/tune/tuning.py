"""Tunes a study's decoder, judges the winner against it on fresh work, and keeps the better."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from qcdfr._base.errors import InputError
from qcdfr._base.files import Folder, make_folder, replace_keeping_earlier
from qcdfr._base.records import Columns
from qcdfr._methods.compare import Comparison, compare_rows
from qcdfr._methods.rare import budget as estimate_budget
from qcdfr._methods.rare.estimate import estimate_study
from qcdfr._methods.targets import CapAnswer, smallest_caps
from qcdfr._methods.tune.budget import Budget
from qcdfr._methods.tune.candidates import task_for
from qcdfr._methods.tune.goals import Goal
from qcdfr._methods.tune.judging import is_shown_better
from qcdfr._methods.tune.scope import Scope, behaviour_key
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
PLOT_FILE, CANDIDATE_FILE = "dfr-against-cap.png", "candidate.toml"
_SHARE_WITHOUT_A_WINNER = 1 / 8


@dataclass(frozen=True)
class Tuning:
    folder: Path
    search: State
    # On the fresh work: the study's decoder, then the winner unless it is the same.
    rows: list[Row]
    comparison: Comparison | None
    caps: list[CapAnswer]  # for each row, if there is a target
    is_improved: bool  # the winner is shown to be better, and so is the one that is kept

    def table(self) -> list[Columns]:
        """The columns of the rows. The winner's also hold its comparison with the first."""
        table = [
            row.columns() | {"kept": at == int(self.is_improved)}
            for at, row in enumerate(self.rows)
        ]
        for line, cap in zip(table, self.caps, strict=False):
            line |= {"target": cap.target, "verdict": cap.verdict, "smallest_cap": cap.smallest_cap}
        names = ["method", "ratio", "ratio_low", "ratio_high", "p_value", "conclusion"]
        table[0] |= dict.fromkeys(names)
        if self.comparison:
            table[1] |= {name: getattr(self.comparison, name) for name in names}
        return table


def _write(path: Path, study: Study, comments: Sequence[str]) -> None:
    """Writes the study's last task."""
    task = study.tasks[-1]
    text = study_text(task, study.labels[task.id], study, comments)
    if kept := replace_keeping_earlier(path, text):
        warn(f"the earlier {path.name} is kept as {kept}")


def _origin(state: State) -> list[str]:
    lines = state.winner.get("threshold", {}).get("lines", [])
    return [
        f"Found by `qcdfr tune` in {state.decodings:,} decodings, none of this study's trials.",
        *(f"Iteration {i}: intercept {a}, slope {b}." for i, (a, b) in enumerate(lines, start=1)),
    ]


def _with_winner(study: Study, state: State, path: Path) -> Study:
    """Writes the winner's study. What is measured is what that file says."""
    [start] = study.tasks
    task = task_for(state.winner, start)
    if behaviour_key(task) == behaviour_key(start):
        return study
    label = "tuned again" if study.labels[start.id] == "tuned" else "tuned"
    _write(path, replace(study, tasks=[task], labels={task.id: label}), _origin(state))
    [written] = read_study(path).tasks
    return replace(study, tasks=[start, written], labels=study.labels | {written.id: label})


def _fresh_rows(
    both: Study, state: State, budget: Budget, folder: Path, resources: Resources, *, quiet: bool
) -> list[Row]:
    """Counts or estimates, as the search did. Estimates get the search's budget once more."""
    if state.is_deep:
        total = budget.amount * (1 if len(both.tasks) > 1 else _SHARE_WITHOUT_A_WINNER)
        amount: object = int(total) // len(both.tasks)
        if budget.is_time:
            amount = estimate_budget.Budget(seconds=total, stops_when_precise=True)
        rows, outcome = estimate_study(both, resources, budget=amount, out=folder, quiet=quiet)
    else:
        counted = replace(both, trials=both.trials or state.decodings // 2)
        results, outcome = run_study(counted, resources, out=folder, quiet=quiet)
        rows = report_rows(results)
    if not outcome.finished or outcome.stop_signal:
        raise KeyboardInterrupt
    return rows


def tune_study(
    study: Study,
    resources: Resources,
    *,
    budget: object,
    rule: object,
    vary: object,
    minimize: object,
    target: object,
    out: Folder | None,
    quiet: bool,
) -> Tuning:
    """Raises KeyboardInterrupt if it is stopped; the same call then resumes."""
    scope = Scope.read(study.tasks[0], rule, vary)
    if len(study.tasks) != 1:
        raise InputError(
            f"{study.name} has {len(study.tasks)} tasks, and tuning starts from one; "
            "give it one code and one decoder, without sweeps"
        )
    if study.trials:
        # Checks the study now, so that a long search does not end in a run that is refused.
        orders_for(study)
    goal, allowance = Goal.read(minimize, target), Budget.read(budget)
    warn_all(study.notes)
    study = replace(study, fits={})  # so that the fresh run does not warn again
    folder = make_folder(out or f"{study.default_folder}-tune")
    for written in (folder / TUNED_FILE, folder / CANDIDATE_FILE):
        if study.path and written.exists() and study.path.samefile(written):
            raise InputError(
                f"the winner would replace {study.path}, its input; choose another --out"
            )

    state = search(scope, goal, allowance, folder=folder, resources=resources, quiet=quiet)
    both = _with_winner(study, state, folder / CANDIDATE_FILE)
    rows = _fresh_rows(both, state, allowance, folder, resources, quiet=quiet)
    comparison = compare_rows(rows[::-1], resources=resources)[0] if len(rows) > 1 else None
    caps = smallest_caps(rows, goal.target) if goal.target else []
    is_improved = comparison is not None and is_shown_better(goal, rows, comparison, caps)
    if is_improved:
        _write(folder / TUNED_FILE, both, _origin(state))
    else:
        _write(folder / TUNED_FILE, study, ["`qcdfr tune` showed nothing to be better than this."])
    return Tuning(folder, state, rows, comparison, caps, is_improved)
