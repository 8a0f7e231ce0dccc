"""Where a search starts, and how its candidates become tasks.

A candidate is a decoder's settings. It may use one rule that studies lack, `affine-per-iteration`,
which becomes a `table`.
"""

from dataclasses import replace
from functools import lru_cache

import numpy as np

from qcdfr._base.errors import InputError, located
from qcdfr._study import models
from qcdfr._study.kinds import DECODER
from qcdfr._study.lifetimes import TTL
from qcdfr._study.rules import affine
from qcdfr._study.schema import Settings, expand_choice, read_name
from qcdfr._study.tables import Steps, mapped
from qcdfr._study.task import Task
from qcdfr._theory.code import Code

LINES = "affine-per-iteration"
RULES = ["schedule", "affine", LINES, "max-delta"]
# Later iterations repeat the last entry.
MOST_ENTRIES = 32
# What stands in for a rule that has no numbers to tune.
_IN_PLACE_OF = {"gallager": "schedule", "syndrome": "affine", "table": LINES}
_USUAL_DELTA = 5
_USUAL_TTL = {"alpha": "alpha", "affine": {"rule": "affine", "intercept": 1.1, "slope": 0.45}}


def expected_syndrome_weight(code: Code) -> float:
    """Of independent errors, which is close enough for a pivot and a start; at least 1."""
    return max(code.r * (1 - (1 - 2 * code.t / code.n) ** code.row_weight) / 2, 1)


def rule_to_tune(decoder: Settings, wanted: object) -> str | None:
    """None is for Backflip with its usual threshold: only the ttl is tuned."""
    kind = decoder["kind"]
    if "threshold" not in decoder:
        raise InputError(
            f"a {kind} decoder has no thresholds to tune; name a setting with --vary NAME=LOW:HIGH"
        )
    own = str(decoder["threshold"]["rule"])
    if wanted is None:
        return None if (kind, own) == ("backflip", "syndrome") else _IN_PLACE_OF.get(own, own)
    with located("--rule"):
        rule = read_name(wanted, RULES)
        if kind == "backflip" and decoder["ttl"]["rule"] == "alpha":
            raise InputError("the alpha ttl sets its own thresholds; leave this out")
        if "attempt_iterations" in decoder and rule != own:
            raise InputError("a decoder with attempt_iterations needs max-delta")
    return rule


def analytic_line(code: Code) -> list[float]:
    intercept, slope = models.bike_flip_line(code) or (code.majority, 0)
    return [round(float(intercept), 4), round(float(slope), 9)]


def _analytic_schedules(code: Code, length: int) -> list[list[int]]:
    """Gallager's, and ramps to the majority from the likelihood threshold, with margins."""
    intercept, slope = analytic_line(code)
    first = max(intercept + slope * expected_syndrome_weight(code), code.majority)
    ramps = [
        np.interp(range(length), [0, max(reach * (length - 1), 1)], [first + margin, code.majority])
        for margin in np.linspace(0, code.d / 10, 5)
        for reach in (0.5, 0.75, 1)
    ]
    schedules = [np.minimum(np.ceil(ramp), code.d).astype(int).tolist() for ramp in ramps]
    if 0 < 2 * code.t < code.n:
        schedules.insert(0, list(models.gallager_schedule(code, length)))
    return schedules


def _starting_thresholds(own: Settings, rule: str, code: Code, length: int) -> list[Settings]:
    given = [own] if own["rule"] == rule else []
    if rule == "schedule":
        schedules = _analytic_schedules(code, length)
        return given + [{"rule": rule, "values": each, "minimum": 1} for each in schedules]
    if rule == "max-delta":
        return given or [{"rule": rule, "delta": min(_USUAL_DELTA, code.d // 8), "minimum": 1}]
    if rule not in ("affine", LINES):
        return given
    intercept, slope = analytic_line(code)
    usual = {"rule": "affine", "slope": slope, "rounding": "ceil", "minimum": code.majority}
    lines = [own] if own["rule"] == "affine" else []
    lines += [usual | {"intercept": round(intercept + margin, 4)} for margin in range(4)]
    if rule == "affine":
        return lines
    return [
        {"rule": LINES, "lines": [[each["intercept"], each["slope"]]]}
        | {key: each[key] for key in ("rounding", "minimum")}
        for each in lines
    ]


def with_cap(decoder: Settings, cap: int) -> Settings:
    """Lists get an entry for each iteration, so that each can move."""
    threshold = dict(decoder["threshold"])
    if threshold["rule"] == "bike-flip":
        threshold.setdefault("offsets", [0.0])
    for key in {"values", "lines", "offsets"} & threshold.keys():
        entries = threshold[key][:cap]
        threshold[key] = entries + entries[-1:] * (min(cap, MOST_ENTRIES) - len(entries))
    return decoder | {"max_iterations": cap, "threshold": threshold}


def starting_points(task: Task, rule: str | None) -> list[Settings]:
    """The study's own decoder, if it has the rule's form, and then the analytic ones."""
    cap = task.max_iterations
    if rule is None:
        usual = expand_choice(TTL, _USUAL_TTL[task.decoder["ttl"]["rule"]], task.code)
        return [task.decoder, *(task.decoder | {"ttl": ttl} for ttl in usual)]
    own = task.decoder["threshold"]
    thresholds = _starting_thresholds(own, rule, task.code, min(cap, MOST_ENTRIES))
    return [with_cap(task.decoder | {"threshold": each}, cap) for each in thresholds]


@lru_cache(maxsize=4096)
def _breakpoints(
    code: Code, intercept: float, slope: float, rounding: str, minimum: int
) -> list[list[int]]:
    line = affine(code, intercept=intercept, slope=slope, rounding=rounding)
    # No counter exceeds d, so all higher thresholds act alike.
    table = mapped(line, lambda value: min(max(value, minimum), code.d + 1))
    if isinstance(table, Steps):
        pairs = zip(table.starts, table.outcomes, strict=True)
        return [[start, value] for start, value in pairs if isinstance(value, int)]
    return [[0, table]]


def task_for(candidate: Settings, template: Task) -> Task:
    """Raises InputError if a study could not hold the candidate."""
    threshold = candidate.get("threshold", {})
    if threshold.get("rule") == LINES:
        rounding, minimum = threshold["rounding"], threshold["minimum"]
        rows = [_breakpoints(template.code, a, b, rounding, minimum) for a, b in threshold["lines"]]
        table = {"rule": "table", "breakpoints": rows, "minimum": minimum}
        candidate = candidate | {"threshold": table}
    [decoder] = expand_choice(DECODER, candidate, template.code)
    task = replace(template, decoder=decoder)
    _ = task.engine_decoder
    return task
