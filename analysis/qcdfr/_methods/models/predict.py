"""Finds the models that describe each task, and turns what they say into rows."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from qcdfr._base.errors import InputError, located
from qcdfr._base.reading import read_integer
from qcdfr._methods.models.catalogue import MODELS, Calculation, Cutoffs
from qcdfr._report.models import Modelled
from qcdfr._report.records import Cost, Row
from qcdfr._report.rows import row_for
from qcdfr._runs.progress import warn, warn_all
from qcdfr._stats.bounds import DEFAULT_CONFIDENCE
from qcdfr._store.imported.record import Imported
from qcdfr._study.schema import read_name
from qcdfr._study.study import Study
from qcdfr._study.task import Task
from qcdfr._theory.code import MAX_BLOCK_SIZE

_OF_THE_DFR = [name for name, model in MODELS.items() if model.kind]
# Chains of this size in all take about a minute.
_SLOW_SIZE = 2**31


@dataclass(frozen=True)
class _Question:
    task: Task
    caps: list[int]  # a model answers for the largest of them that it describes
    label: str
    study: str
    current: bool = True


def _prepared(name: str, question: _Question, cutoffs: Cutoffs) -> tuple[int, Calculation]:
    model, task = MODELS[name], question.task
    if model.kind not in (None, task.decoder["kind"]):
        raise InputError(f"it needs the kind {model.kind}, not {task.decoder['kind']}")
    # Any other cap is described only if one of these two is.
    *lower, largest = sorted({max(question.caps), *{task.code.t}.intersection(question.caps)})
    try:
        return largest, model.prepare(task, largest, cutoffs)
    except InputError:
        if not lower:
            raise
        return lower[0], model.prepare(task, lower[0], cutoffs)


def _names_for(task: Task, chosen: str) -> list[str]:
    if chosen != "all":
        return [chosen]
    return [name for name in _OF_THE_DFR if MODELS[name].kind == task.decoder["kind"]]


def _answers(questions: Sequence[_Question], chosen: str, cutoffs: Cutoffs) -> list[Modelled]:
    """Warns of the tasks that get no answer, and refuses if none gets one."""
    accepted, refusals = [], []
    for question in questions:
        reasons = []
        for name in (names := _names_for(question.task, chosen)):
            try:
                accepted.append((question, name, *_prepared(name, question, cutoffs)))
            except InputError as error:
                reasons.append(f"the model {name} does not describe {question.label!r}: {error}")
        if not names:
            kinds = ", ".join(dict.fromkeys(str(MODELS[name].kind) for name in _OF_THE_DFR))
            kind = question.task.decoder["kind"]
            reasons = [f"no model gives the DFR of the kind {kind}, only those of {kinds}"]
        if len(reasons) >= len(names):
            refusals.append("; ".join(reasons))
    refusals = list(dict.fromkeys(refusals))
    if not accepted:
        raise InputError("; ".join(refusals[:3]))
    warn_all(refusals)
    if sum(calculation.size for *_, calculation in accepted) > _SLOW_SIZE:
        warn("Markov chains of this size can take minutes")
    answers, failures = [], []
    for question, name, cap, calculation in accepted:
        try:
            prediction = calculation.compute()
        except InputError as error:
            where = f"{question.label!r} at r = {question.task.code.r}"
            failures.append(f"the model {name} has no figure for {where}: {error}")
            continue
        answers.append(
            Modelled(
                task=question.task,
                cap=cap,
                label=question.label,
                study=question.study,
                current=question.current,
                model=name,
                model_is=calculation.model_is,
                prediction=prediction,
                assumptions=calculation.assumptions,
            )
        )
    if not answers:
        raise InputError(failures[0])
    warn_all(failures)
    return answers


def _read_choice(given: object, names: Sequence[str]) -> str:
    with located("--model"):
        return "all" if given is True else read_name(given, ["all", *names])


def model_study(
    study: Study, *, model: object = None, t_pass: object = None, t_fail: object = None
) -> list[Row]:
    """A row for each task and each model that describes it. "all" are the models of the DFR."""
    chosen = _read_choice("all" if model is None else model, list(MODELS))
    cutoffs = Cutoffs(
        None if t_pass is None else read_integer(t_pass, 1, MAX_BLOCK_SIZE, "--t-pass"),
        None if t_fail is None else read_integer(t_fail, 2, MAX_BLOCK_SIZE, "--t-fail"),
    )
    kinds = {MODELS[name].kind for task in study.tasks for name in _names_for(task, chosen)}
    if cutoffs != Cutoffs() and "step-by-step" not in kinds:
        raise InputError("--t-pass and --t-fail are for the chains of step-by-step decoders")
    warn_all(study.notes)
    questions = [
        _Question(task, [task.max_iterations], study.labels[task.id], study.name)
        for task in study.tasks
    ]
    return [
        row_for(each, None, DEFAULT_CONFIDENCE) for each in _answers(questions, chosen, cutoffs)
    ]


def with_models(rows: Sequence[Row], model: object) -> list[Row]:
    """Puts the models of each task after its last row. `model` is a name, "all", or None."""
    if model is None or model is False:
        return list(rows)
    chosen = _read_choice(model, _OF_THE_DFR)
    questions: dict[str, _Question] = {}
    last_rows = {}
    for row in rows:
        if not isinstance(row.source, Imported | Modelled):
            task = row.source.task
            question = _Question(task, [], row.decoder, row.study, row.current)
            questions.setdefault(task.id, question).caps.append(row.cap or 0)
            last_rows[task.id] = row
    if not questions:
        raise InputError(
            "--model needs qcdfr's own counts or estimates; `qcdfr model` takes a study"
        )
    after: dict[Row, list[Row]] = {row: [] for row in rows}
    for each in _answers(list(questions.values()), chosen, Cutoffs()):
        last = last_rows[each.task.id]
        no_cost = last.cost and Cost(last.cost.file, None, None, None, None, None)
        after[last].append(replace(row_for(each, None, last.dfr.confidence), cost=no_cost))
    return [each for row in rows for each in (row, *after[row])]
