"""Backflip's ttl rules. A flip lives for one iteration, and one more for each level it reaches."""

import math
from dataclasses import dataclass

from qcdfr._base.errors import InputError
from qcdfr._study import models
from qcdfr._study.rules import as_written, by_column_weight, check_table_size
from qcdfr._study.schema import Choice, Option, integer, list_of, real
from qcdfr._study.tables import Table
from qcdfr._theory.code import Code

_LONGEST_TTL = 16


@dataclass(frozen=True)
class Lifetimes:
    levels: list[Table]
    # None if the decoder's own threshold holds; the levels are then heights above it.
    threshold: Table | None = None


def _check_affine(code: Code, *, slope: float, **_: float) -> None:
    if slope < 0:
        raise InputError("slope: must not be negative")


def _affine(code: Code, *, intercept: float, slope: float, max: int) -> Lifetimes:
    ttls = [math.floor(as_written(intercept) + as_written(slope) * h) for h in range(code.d + 1)]
    return Lifetimes([sum(ttl < wanted for ttl in ttls) for wanted in range(2, max + 1)])


def _check_alpha(code: Code, *, alphas: list[float]) -> None:
    check_table_size(code.t * code.d, "t * d")


def _alpha(code: Code, *, alphas: list[float]) -> Lifetimes:
    threshold, *levels = (models.alpha_table(code, alpha) for alpha in alphas)
    return Lifetimes(levels, threshold)


_AFFINE = {
    "intercept": real(by_column_weight(1.1, 1.41, 1.0)),
    "slope": real(by_column_weight(0.45, 0.36, 0.45)),
    "max": integer(1, _LONGEST_TTL, 5, is_tuned=True),
}
_ALPHAS = list_of(real(positive=True), [4, 1, 0.25, 0.0625, 0.015625], longest=_LONGEST_TTL)
TTL = Choice(
    "rule",
    {
        "affine": Option(_AFFINE, _affine, _check_affine),
        "alpha": Option({"alphas": _ALPHAS}, _alpha, _check_alpha),
    },
    default="alpha",
)
