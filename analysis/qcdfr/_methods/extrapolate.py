"""Extrapolates log DFR along the line through two block sizes."""

import bisect
import itertools
import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property

from scipy import special

from qcdfr._base.errors import InputError, located
from qcdfr._base.reading import read_confidence, read_probability, shown
from qcdfr._methods.compare import read_counts
from qcdfr._methods.params import read_r
from qcdfr._report.rows import Row
from qcdfr._report.selection import grouped, identity_names, short_names
from qcdfr._stats.beta import Beta, chance_below, solve
from qcdfr._theory.code import MAX_BLOCK_SIZE

DEFAULT_TARGET = "2^-128"
CAVEAT = (
    "Extrapolated, not measured. It bounds the DFR only if log DFR is concave in r, "
    "which an error floor breaks."
)


@dataclass(frozen=True)
class Point:
    r: int
    failures: int
    trials: int
    design_effect: float = 1.0

    @property
    def log_rate(self) -> float:
        return math.log(self.failures / self.trials)

    @cached_property
    def posterior(self) -> Beta:
        successes = self.trials - self.failures
        return Beta(self.failures / self.design_effect + 1, successes / self.design_effect + 1)

    def __str__(self) -> str:
        return f"{self.r}:{self.failures}/{self.trials}"


@dataclass(frozen=True)
class Line:
    first: Point
    second: Point

    def reach(self, r: int) -> float:
        return (r - self.second.r) / (self.second.r - self.first.r)

    def log_rate(self, r: int) -> float:
        return self.second.log_rate + self.reach(r) * (self.second.log_rate - self.first.log_rate)

    def chance_below(self, limit: float, r: int) -> float:
        reach = self.reach(r)
        return chance_below(limit, 1 + reach, self.second.posterior, reach, self.first.posterior)

    def quantile(self, level: float, r: int) -> float:
        return solve(lambda x: self.chance_below(x, r), level, near=self.log_rate(r))

    def excess(self, point: Point) -> float:
        """How many standard errors a later point lies above the line."""
        reach = self.reach(point.r)
        terms = [(1.0, point), (-1 - reach, self.second), (reach, self.first)]
        variance = sum(weight**2 * each.posterior.log_variance for weight, each in terms)
        return (point.log_rate - self.log_rate(point.r)) / math.sqrt(variance)


def read_point(given: object) -> Point:
    """Takes "10037:66391/3747161784" or (10037, 66391, 3747161784)."""
    with located("--point"):
        if isinstance(given, tuple | list) and len(given) == 3:
            return Point(read_r(given[0]), *read_counts(given[1:]))
        r, colon, counts = str(given).partition(":")
        if not colon:
            raise InputError(f"{shown(given)} is not R:FAILURES/TRIALS, such as 10253:5/1e9")
        return Point(read_r(r), *read_counts(counts))


def _floor_at(points: Sequence[Point], alpha: float) -> int | None:
    """The first r that fails significantly more often than the line through two earlier ones."""
    checks = [
        (later.r, Line(first, second).excess(later))
        for first, second in itertools.pairwise(points)
        for later in points
        if later.r > second.r
    ]
    limit = -special.ndtri(alpha / max(len(checks), 1))
    return min((r for r, excess in checks if excess > limit), default=None)


def _least_r(line: Line, holds: Callable[[int], bool]) -> int | None:
    sizes = range(line.second.r + 1, MAX_BLOCK_SIZE + 1)
    at = bisect.bisect_left(sizes, True, key=holds)
    return sizes[at] if at < len(sizes) else None


def _r_for(line: Line, target: float, alpha: float) -> tuple[int, Row]:
    limit = math.log(target)
    if line.second.log_rate <= limit:
        raise InputError(
            f"the rate measured at r = {line.second.r} is already below the target; "
            "`qcdfr search r` finds the r for a target that can be measured"
        )
    r = _least_r(line, lambda r: line.log_rate(r) <= limit)
    if r is None:
        raise InputError(f"the line reaches the target only beyond r = {MAX_BLOCK_SIZE}")
    return r, {
        "log2_target": math.log2(target),
        "r_low": _least_r(line, lambda r: line.chance_below(limit, r) >= alpha / 2),
        "r_high": _least_r(line, lambda r: line.chance_below(limit, r) >= 1 - alpha / 2),
    }


@dataclass(frozen=True)
class Question:
    """The DFR at r = `to`, or else the r for `target`."""

    to: int | None
    target: float
    confidence: float

    @classmethod
    def read(cls, to: object, target: object, confidence: object) -> "Question":
        if to is not None and target is not None:
            raise InputError("give --to or --target, not both")
        with located("--to"):
            r = None if to is None else read_r(to)
        with located("--target"):
            rate = read_probability(DEFAULT_TARGET if target is None else target)
        return cls(r, rate, read_confidence(confidence))


def extrapolate_points(points: Sequence[Point], question: Question) -> Row:
    if len({point.r for point in points}) < len(points):
        raise InputError("two points have the same r; add their counts, or leave one out")
    usable = sorted((point for point in points if point.failures), key=lambda point: point.r)
    if len(usable) < 2:
        raise InputError(
            f"a line needs failures at two values of r, and there are some at {len(usable)}; "
            "run more trials, or smaller r"
        )
    alpha, line = 1 - question.confidence, Line(*usable[-2:])
    floor, warnings = _floor_at(usable, alpha), []
    if floor:
        warnings.append(
            f"The data show an error floor: log DFR flattens at r = {floor}. "
            "Do not take the extrapolation as a bound."
        )
    if line.second.log_rate >= line.first.log_rate:
        raise InputError(
            f"the DFR does not fall from r = {line.first.r} to {line.second.r}, so there is no "
            "line to follow; that is an error floor, or too few failures"
        )
    if len(usable) == 2:
        warnings.append("Two points cannot show an error floor; a third could.")
    if unused := [point.r for point in points if not point.failures]:
        warnings.append(f"Left out for lack of failures: r = {', '.join(map(str, unused))}.")
    if question.to and question.to <= line.second.r:
        raise InputError(f"--to must lie beyond r = {line.second.r}, which was measured")
    r, reverse = (question.to, {}) if question.to else _r_for(line, question.target, alpha)
    return {
        "extrapolated": True,
        "r": r,
        **reverse,
        "log2_dfr": line.log_rate(r) / math.log(2),
        "log2_low": min(line.quantile(alpha / 2, r) / math.log(2), 0.0),
        "log2_high": min(line.quantile(1 - alpha / 2, r) / math.log(2), 0.0),
        "confidence": question.confidence,
        "points": [str(line.first), str(line.second)],
        "floor": floor is not None,
        "warnings": warnings,
        "caveat": CAVEAT,
    }


def _point_of(rows: Sequence[Row]) -> Point:
    """Adds the seeds of one r. Rows of one seed may repeat trials, so only the largest counts."""
    by_seed = {row["seed"]: row for row in sorted(rows, key=lambda row: row["trials"])}.values()
    # Where too few keys failed to estimate it, the clustering is taken at its worst.
    effect = max(max(row.get("design_effect") or row["trials_per_key"], 1) for row in by_seed)
    failures, trials = (sum(row[name] for row in by_seed) for name in ("failures", "trials"))
    return Point(rows[0]["r"], failures, trials, effect)


def extrapolate_rows(rows: Sequence[Row], question: Question) -> list[Row]:
    """One answer for each set of tasks that differ only in r, or the reason why it has none."""
    names = [name for name in identity_names(rows) if name not in ("r", "seed")]
    series = grouped([row for row in rows if row["r"]], names)
    if not series:
        raise InputError("these counts name no r; import them with a column r")
    answers = []
    for group, name in zip(series, short_names([each[0] for each in series], names), strict=True):
        answer = {"series": name, "imported": group[0]["imported"]}
        answer |= {key: group[0][key] for key in ("decoder", "n0", "d", "t", "cap")}
        try:
            answer |= extrapolate_points(list(map(_point_of, grouped(group, ["r"]))), question)
        except InputError as error:
            answer["refused"] = str(error)
        answers.append(answer)
    if all("refused" in answer for answer in answers):
        hint = ". Only tasks that differ in nothing but r form a line" * (len(answers) > 1)
        raise InputError(f"{answers[0]['series']}: {answers[0]['refused']}{hint}")
    return answers
