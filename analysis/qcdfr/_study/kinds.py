"""Decoder kinds: their settings, and what the engine is told of them."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any, TypeAlias

from qcdfr._base.errors import InputError
from qcdfr._study.beliefs import belief_tables
from qcdfr._study.lifetimes import TTL
from qcdfr._study.plugins import C_FIELDS, PYTHON_FIELDS, check_c_settings
from qcdfr._study.rules import MAX_ITERATIONS, THRESHOLD, by_column_weight, threshold_with
from qcdfr._study.schema import (
    Choice,
    Field,
    Option,
    Settings,
    expand_choice,
    integer,
    name_or_none,
    one_of,
    real,
)
from qcdfr._study.tables import LARGEST_THRESHOLD, Input, Table, flattened, steps
from qcdfr._theory.code import MAX_BLOCK_SIZE, MAX_COLUMN_WEIGHT, Code

# By name: a number, or a flattened table.
EngineSettings: TypeAlias = dict[str, int | tuple[int, ...]]
_Kind = Callable[..., EngineSettings]

KINDS: dict[str, Option[EngineSettings]] = {}
DECODER = Choice("kind", KINDS, default_option="bitflip")
# Part of every task id. Raise a kind's number when its results are corrected.
REVISIONS: dict[str, int] = {}
_USUAL_GRAY_GAP = 3
_MOST_EDGES = 2**28
_REPAIR = name_or_none("near-codeword")
CORRECTABLE = integer(1, lambda code: code.d, high_is="d")


def kind(
    name: str,
    *,
    revision: int,
    cap: Any = 100,
    check: Callable[..., None] | None = None,
    **fields: Field | Choice[Any],
) -> Callable[[_Kind], _Kind]:
    """Registers a kind, and gives it `repair`, and `max_iterations` with the default `cap`."""

    def register(function: _Kind) -> _Kind:
        def build(
            code: Code, *, max_iterations: int, repair: str = "", **settings: Any
        ) -> EngineSettings:
            repairs = {"repair": 1} if repair else {}
            return {"max_iterations": max_iterations, **repairs, **function(code, **settings)}

        own = {"max_iterations": integer(1, MAX_ITERATIONS, cap), **fields, "repair": _REPAIR}
        KINDS[name] = Option(own, build, check)
        REVISIONS[name] = revision
        return function

    return register


def _table_for(threshold: Settings, code: Code) -> Table:
    return THRESHOLD.build(threshold, code)


def _check_bitflip(code: Code, *, threshold: Settings, **others: Any) -> None:
    if "attempt_iterations" in others and threshold["rule"] != "max-delta":
        raise InputError("attempt_iterations: a restart lowers delta, so it needs max-delta")


@kind(
    "bitflip",
    revision=1,
    check=_check_bitflip,
    threshold=THRESHOLD,
    update=one_of("parallel", "sequential", default="parallel"),
    reduced_weight=integer(0, lambda code: code.d - 1, 0, high_is="d - 1"),
    attempt_iterations=integer(1, MAX_ITERATIONS, None),
)
def bitflip(
    code: Code,
    *,
    threshold: Settings,
    update: str,
    reduced_weight: int,
    attempt_iterations: int = 0,
) -> EngineSettings:
    attempts = [threshold]
    if attempt_iterations:
        attempts = [threshold | {"delta": delta} for delta in range(threshold["delta"], -1, -1)]
    table = steps(Input.STAGE, enumerate(_table_for(each, code) for each in attempts))
    return {
        "threshold": flattened(table),
        "sequential": int(update == "sequential"),
        "reduced_weight": reduced_weight,
        "attempt_iterations": attempt_iterations,
        "attempts": len(attempts),
    }


# The rounds that have a black step, and those that have a gray one.
_VARIANTS = {
    "B": (MAX_ITERATIONS, 0),
    "BG": (MAX_ITERATIONS, MAX_ITERATIONS),
    "BGB": (MAX_ITERATIONS, 1),
    "BGF": (1, 1),
}


def _check_black_gray(code: Code, *, variant: str, gray_gap: int, **_: Any) -> None:
    if variant == "B" and gray_gap != _USUAL_GRAY_GAP:
        raise InputError("gray_gap: variant B has no gray step")


@kind(
    "black-gray",
    revision=1,
    check=_check_black_gray,
    variant=one_of(*_VARIANTS, default="BGF"),
    threshold=THRESHOLD,
    gray_gap=integer(0, MAX_COLUMN_WEIGHT, _USUAL_GRAY_GAP, is_tuned=True),
    masked_threshold=integer(1, LARGEST_THRESHOLD, lambda code: code.majority + 1, is_tuned=True),
)
def black_gray(
    code: Code, *, variant: str, threshold: Settings, gray_gap: int, masked_threshold: int
) -> EngineSettings:
    return {
        "threshold": flattened(_table_for(threshold, code)),
        "gray_gap": gray_gap,
        "masked_threshold": masked_threshold,
        "black_rounds": _VARIANTS[variant][0],
        "gray_rounds": _VARIANTS[variant][1],
    }


_BY_GUESS = threshold_with("syndrome", default="syndrome", errors="estimate")


def _check_backflip(code: Code, *, ttl: Settings, threshold: Settings, **_: Any) -> None:
    if ttl["rule"] == "alpha" and [threshold] != expand_choice(_BY_GUESS, "syndrome", code):
        raise InputError("threshold: the alpha ttl sets its own thresholds; leave this out")


@kind("backflip", revision=1, check=_check_backflip, ttl=TTL, threshold=_BY_GUESS)
def backflip(code: Code, *, ttl: Settings, threshold: Settings) -> EngineSettings:
    lifetimes = TTL.build(ttl, code)
    table = _table_for(threshold, code) if lifetimes.threshold is None else lifetimes.threshold
    return {
        "threshold": flattened(table),
        "levels": flattened(steps(Input.STAGE, enumerate(lifetimes.levels or [0]))),
        "level_count": len(lifetimes.levels),
        "levels_are_relative": int(lifetimes.threshold is None),
    }


@kind(
    "pickyfix",
    revision=1,
    threshold=THRESHOLD,
    fix_flips=integer(
        0, lambda code: code.n, by_column_weight(55, 65, 100), high_is="n0 * r", is_tuned=True
    ),
)
def pickyfix(code: Code, *, threshold: Settings, fix_flips: int) -> EngineSettings:
    return {"threshold": flattened(_table_for(threshold, code)), "fix_flips": fix_flips}


@kind(
    "one-round",
    revision=1,
    cap=MAX_ITERATIONS,
    threshold=threshold_with("affine", rounding="ceil"),
    delta=integer(1, MAX_COLUMN_WEIGHT, by_column_weight(10, 8, 10), is_tuned=True),
    syndrome_stop=integer(0, MAX_BLOCK_SIZE, by_column_weight(3000, 7000, 12000)),
)
def one_round(code: Code, *, threshold: Settings, **numbers: int) -> EngineSettings:
    return {"threshold": flattened(_table_for(threshold, code)), **numbers}


@kind("step-by-step", revision=1, cap=MAX_ITERATIONS, threshold=THRESHOLD)
def step_by_step(code: Code, *, threshold: Settings) -> EngineSettings:
    return {"threshold": flattened(_table_for(threshold, code))}


@kind("bf-max", revision=1, cap=lambda code: min(max(code.t, 1), MAX_ITERATIONS))
def bf_max(code: Code) -> EngineSettings:
    return {}


@kind(
    "bf-max-hybrid",
    revision=1,
    threshold=replace(
        THRESHOLD, default=lambda code: {"rule": "schedule", "values": [code.majority]}
    ),
    single_flips=integer(0, MAX_ITERATIONS, lambda code: min(2 * code.t // 5, MAX_ITERATIONS)),
)
def bf_max_hybrid(code: Code, *, threshold: Settings, single_flips: int) -> EngineSettings:
    return {"threshold": flattened(_table_for(threshold, code)), "single_flips": single_flips}


@kind(
    "ledacrypt",
    revision=1,
    cap=2,
    first_threshold=integer(1, LARGEST_THRESHOLD),
    correctable=CORRECTABLE,
)
def ledacrypt(code: Code, **numbers: int) -> EngineSettings:
    return dict(numbers)


def _check_beliefs(code: Code, *, scale: float, **_: Any) -> None:
    if scale > 1:
        raise InputError(f"scale: must be at most 1, not {scale}")
    if code.n * code.d > _MOST_EDGES:
        raise InputError("belief propagation keeps n0 * r * d messages; the limit is 2^28")


@kind("belief-propagation", revision=1, check=_check_beliefs, scale=real(0.4, positive=True))
def belief_propagation(code: Code, *, scale: float) -> EngineSettings:
    return dict(belief_tables(code, scale))


def _users_decoder(code: Code, **_: Any) -> EngineSettings:
    """Its code and its own settings reach the runner beside these (qcdfr/_runs/job.py)."""
    return {}


kind("python", revision=1, check=None, **PYTHON_FIELDS)(_users_decoder)
kind("c", revision=1, check=check_c_settings, **C_FIELDS)(_users_decoder)
kind(
    "black-box",
    revision=1,
    check=check_c_settings,
    max_iterations=integer(1, 1, 1, high_is="a black box's whole decoding is one iteration"),
    **C_FIELDS,
)(_users_decoder)
