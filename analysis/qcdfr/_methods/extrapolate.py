"""Extrapolates log DFR along the line through two block sizes."""

import bisect
import itertools
import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from scipy import special

from qcdfr._base.errors import InputError, located
from qcdfr._base.reading import read_confidence, read_target, shown
from qcdfr._base.records import Columns, Record
from qcdfr._methods.compare import read_fraction
from qcdfr._methods.params import read_r
from qcdfr._report.records import Origin, Row, Subject
from qcdfr._report.rows import row_for
from qcdfr._report.selection import (
    Where,
    by_decoder,
    grouped,
    identity_names,
    select,
    setting_names,
    short_names,
    varies,
)
from qcdfr._runs.progress import warn
from qcdfr._stats.beta import Beta, chance_below, solve
from qcdfr._stats.rate import Rate
from qcdfr._store.imported.record import Imported
from qcdfr._theory.code import MAX_BLOCK_SIZE

DEFAULT_TARGET = "2^-128"
CAVEAT = (
    "Extrapolated, not measured. It bounds the DFR only if log DFR is concave in r, "
    "which an error floor breaks."
)
INTERVAL_COVERS = "sampling error alone"
# A point without failures stands for this many, by the Rule of Three, where it must be a limit.
_MOST_UNSEEN_FAILURES = 3


@dataclass(frozen=True)
class Point:
    r: int
    failures: int
    trials: int
    design_effect: float = 1.0
    cap_evidence: str | None = None  # what shows that its failures come from the cap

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

    def steps_beyond(self, r: int) -> float:
        """How far r lies past the second point, in units of the gap between the two points."""
        return (r - self.second.r) / (self.second.r - self.first.r)

    def log_rate(self, r: int) -> float:
        return self.second.log_rate + self.steps_beyond(r) * (
            self.second.log_rate - self.first.log_rate
        )

    def chance_below(self, limit: float, r: int) -> float:
        steps = self.steps_beyond(r)
        return chance_below(limit, 1 + steps, self.second.posterior, steps, self.first.posterior)

    def quantile(self, level: float, r: int) -> float:
        return solve(lambda x: self.chance_below(x, r), level, near=self.log_rate(r))

    def log2_dfr(self, r: int, confidence: float) -> Rate:
        tails = (1 - confidence) / 2, (1 + confidence) / 2
        low, high = (min(self.quantile(tail, r) / math.log(2), 0.0) for tail in tails)
        value = self.log_rate(r) / math.log(2)
        return Rate("extrapolation", "two-point-line", value, low, high, high, confidence)

    def excess(self, point: Point) -> float:
        """How many standard errors a later point lies above the line."""
        steps = self.steps_beyond(point.r)
        terms = [(1.0, point), (-1 - steps, self.second), (steps, self.first)]
        variance = sum(weight**2 * each.posterior.log_variance for weight, each in terms)
        return (point.log_rate - self.log_rate(point.r)) / math.sqrt(variance)

    def is_exceeded_by(self, point: Point, alpha: float) -> bool:
        """Whether a later point lies significantly above the line."""
        if self.excess(point) <= -special.ndtri(alpha):
            return False
        # Standard errors overrate one or two failures, so the binomial tail must be small too.
        failures, trials = point.failures / point.design_effect, point.trials / point.design_effect
        rate = math.exp(self.log_rate(point.r))
        return bool(special.betainc(failures, trials - failures + 1, rate) < alpha)


@dataclass(frozen=True)
class TargetRange(Record):
    """The interval for the r that reaches a target. None stands for an unbounded end."""

    log2_target: float
    r_low: int | None
    r_high: int | None


@dataclass(frozen=True)
class OtherPair(Record):
    """The answer of the line through two other neighbouring points."""

    r1: int
    r2: int
    log2_dfr: float  # at the r of the extrapolation
    r: int | None  # that reaches the target, if there is one and the line does


@dataclass(frozen=True)
class Extrapolation(Record):
    r: int
    target: TargetRange | None
    log2_dfr: Rate  # in logarithms, because the rate itself may be too small for a float
    points: list[str]
    floor: bool
    warnings: list[str]
    other_pairs: list[OtherPair]

    def columns(self) -> Columns:
        return (
            {"extrapolated": True, "r": self.r, **(self.target.columns() if self.target else {})}
            | self.log2_dfr.named("log2_dfr", "log2_low", "log2_high")
            | {"confidence": self.log2_dfr.confidence, "points": self.points, "floor": self.floor}
            | {"warnings": self.warnings, "caveat": CAVEAT, "interval_covers": INTERVAL_COVERS}
            | {"other_pairs": [pair.columns() for pair in self.other_pairs]}
        )


@dataclass(frozen=True)
class Answer(Record):
    """For one series of tasks that differ only in r, or for points that the user typed."""

    series: str | None = None
    subject: Subject | None = None
    extrapolation: Extrapolation | None = None
    refused: str | None = None  # why there is no extrapolation

    def columns(self) -> Columns:
        names = ["imported", "decoder", "n0", "d", "t", "cap"]
        about = {"series": self.series} | {n: getattr(self.subject, n, None) for n in names}
        outcome = self.extrapolation.columns() if self.extrapolation else {"refused": self.refused}
        return about | outcome if self.subject else outcome


def read_point(given: object) -> Point:
    """Takes "10037:66391/3747161784" or (10037, 66391, 3747161784)."""
    with located("--point"):
        if isinstance(given, tuple | list) and len(given) == 3:
            return Point(read_r(given[0]), *read_fraction(given[1:]))
        r, colon, counts = str(given).partition(":")
        if not colon:
            raise InputError(f"{shown(given)} is not R:FAILURES/TRIALS, such as 10253:5/1e9")
        return Point(read_r(r), *read_fraction(counts))


def _lines(points: Sequence[Point]) -> list[Line]:
    """Through neighbours. Further out, the line through any other pair lies between these."""
    return [Line(*pair) for pair in itertools.pairwise(p for p in points if p.failures)]


def _floor_at(points: Sequence[Point], alpha: float) -> int | None:
    """The first r that fails significantly more often than the line through two earlier ones."""
    lines = _lines(points) + [
        Line(first, replace(second, failures=min(unseen, second.trials)))
        for first, second in itertools.pairwise(points)
        if first.failures and not second.failures
        for unseen in [math.ceil(_MOST_UNSEEN_FAILURES * second.design_effect)]
    ]
    checks = [
        (line, later)
        for line in lines
        for later in points
        if later.r > line.second.r and later.failures
    ]
    above = [later.r for line, later in checks if line.is_exceeded_by(later, alpha / len(checks))]
    return min(above, default=None)


def _least_r(line: Line, holds: Callable[[int], bool]) -> int | None:
    sizes = range(line.second.r + 1, MAX_BLOCK_SIZE + 1)
    at = bisect.bisect_left(sizes, True, key=holds)
    return sizes[at] if at < len(sizes) else None


def _r_for(line: Line, target: float, alpha: float) -> tuple[int, TargetRange]:
    limit = math.log(target)
    if line.second.log_rate <= limit:
        raise InputError(
            f"the rate measured at r = {line.second.r} is already below the target; "
            "`qcdfr search r` finds the r for a target that can be measured"
        )
    r = _least_r(line, lambda r: line.log_rate(r) <= limit)
    if r is None:
        raise InputError(f"the line reaches the target only beyond r = {MAX_BLOCK_SIZE}")
    low = _least_r(line, lambda r: line.chance_below(limit, r) >= alpha / 2)
    high = _least_r(line, lambda r: line.chance_below(limit, r) >= 1 - alpha / 2)
    return r, TargetRange(math.log2(target), low, high)


def _other_pair(line: Line, r: int, target: float | None) -> OtherPair:
    reaching = None
    if target and line.second.log_rate > math.log(target):
        reaching = _least_r(line, lambda r: line.log_rate(r) <= math.log(target))
    return OtherPair(line.first.r, line.second.r, min(line.log_rate(r) / math.log(2), 0), reaching)


def _warnings(
    line: Line, points: Sequence[Point], floor: int | None, others: Sequence[OtherPair], dfr: Rate
) -> list[str]:
    warnings = []
    if floor:
        warnings.append(
            f"The data show an error floor: log DFR flattens at r = {floor}, so it is not concave. "
            "Do not take the extrapolation as a bound."
        )
    if not others:
        warnings.append("Two points cannot show an error floor; a third could.")
    if unused := [point.r for point in points if not point.failures]:
        warnings.append(f"Left out for lack of failures: r = {', '.join(map(str, unused))}.")
    if not all(dfr.low <= pair.log2_dfr <= dfr.high for pair in others):
        warnings.append(
            "The answer depends on the points chosen: other pairs give values outside the "
            "interval, which does not allow for a curve that still bends."
        )
    if evidence := line.second.cap_evidence or line.first.cap_evidence:
        warnings.append(
            f"Many failures come from the cap: {evidence}. The line holds for this cap only, "
            "and failures of other kinds may fall more slowly with r."
        )
    return warnings


def _extrapolate(
    chosen: Sequence[Point], unchosen: Sequence[Point], to: int | None, target: float, level: float
) -> Extrapolation:
    """The line uses only `chosen`. The series' other points still show how far to trust it."""
    if len({point.r for point in chosen}) < len(chosen):
        raise InputError("two points have the same r; add their counts, or leave one out")
    usable = sorted((point for point in chosen if point.failures), key=lambda point: point.r)
    if len(usable) < 2:
        raise InputError(
            f"a line needs failures at two values of r, and there are some at {len(usable)}; "
            "run more trials, or smaller r"
        )
    alpha, line = 1 - level, Line(*usable[-2:])
    if line.second.log_rate >= line.first.log_rate:
        raise InputError(
            f"the DFR does not fall from r = {line.first.r} to {line.second.r}, so there is no "
            "line to follow; that is an error floor, or too few failures"
        )
    if to and to <= line.second.r:
        raise InputError(f"--to must lie beyond r = {line.second.r}, which was measured")
    r, reaching = (to, None) if to else _r_for(line, target, alpha)
    log2_dfr = line.log2_dfr(r, level)
    points = sorted([*chosen, *unchosen], key=lambda point: point.r)
    others = [_other_pair(o, r, None if to else target) for o in _lines(points) if o != line]
    floor = _floor_at(points, alpha)
    warnings = _warnings(line, points, floor, others, log2_dfr)
    used = list(map(str, usable[-2:]))
    return Extrapolation(r, reaching, log2_dfr, used, bool(floor), warnings, others)


def _cap_evidence(row: Row) -> str | None:
    """More iterations halve the failures; or, where none were run, the last one did."""
    failures = row.counts.failures
    if not (failures and row.cap and row.histogram):
        return None
    longest = row_for(row.source, None, row.dfr.confidence)
    if longest.cap != row.cap:
        later = failures - longest.counts.failures
        said = f"at r = {row.r}, {later:,} of {failures:,} decode after iteration {row.cap}"
        return said if 2 * later >= failures else None
    last = row.histogram.get(row.cap, 0)
    said = f"at r = {row.r}, the last iteration still decoded {last:,} trials and left {failures:,}"
    return said if last >= failures else None


def _without_possible_copies(rows: Sequence[Row]) -> Sequence[Row]:
    """Version 0.1.0 did not record which run an imported count is, so one file stands for all."""
    sources = {row: row.source for row in rows if isinstance(row.source, Imported)}
    if all(source.run for source in sources.values()):
        return rows
    by_file: dict[str, list[Row]] = {}
    for row, source in sources.items():
        by_file.setdefault(source.source_sha256, []).append(row)
    if len(by_file) > 1:
        warn(
            f"{rows[0].label} at r = {rows[0].r}: counts that version 0.1.0 imported may repeat "
            "those of other files, so only the largest file is used; import them again to add all"
        )
    return max(by_file.values(), key=lambda each: sum(row.counts.trials for row in each))


def _point_of(rows: Sequence[Row]) -> Point:
    """Adds the seeds of one r. Rows of one seed may repeat trials, so only the largest counts."""
    by_size = sorted(_without_possible_copies(rows), key=lambda row: row.counts.trials)
    kept = {row.task if row.imported else row.settings["seed"]: row for row in by_size}.values()
    failures, trials = sum(r.counts.failures for r in kept), sum(r.counts.trials for r in kept)
    effect = max(row.variance_factor for row in kept)
    return Point(rows[0].r or 0, failures, trials, effect, _cap_evidence(by_size[-1]))


def line_beyond(series: Sequence[Row], end: int) -> dict[int, Rate]:
    """For a plot: log2 DFR by r, from the last count up to `end`. Empty if there is no line."""
    counted = [row for row in series if row.dfr.counts]
    points = sorted(map(_point_of, grouped(counted, ["r"])), key=lambda point: point.r)
    for line in _lines(points)[-1:]:
        if line.second.log_rate < line.first.log_rate and line.second.r < end:
            level = counted[0].dfr.confidence
            return {r: line.log2_dfr(r, level) for r in (line.second.r, end)}
    return {}


def _of_series(first: Row, rows: Sequence[Row]) -> list[Row]:
    """Those of the rows, counts or estimates, that differ from `first` only in r and the seed."""
    return by_decoder([first, *rows], _series_names([first, *rows]))[0][1:]


def _answer_for(
    group: Sequence[Row], stored: Sequence[Row], to: int | None, target: float, level: float
) -> Extrapolation:
    """`stored` also has the estimates, and the counts that --where left out."""
    alike, sizes = _of_series(group[0], stored), {row.r for row in group}
    unchosen = [row for row in alike if row.dfr.counts and row.r and row.r not in sizes]
    points = [list(map(_point_of, grouped(rows, ["r"]))) for rows in (group, unchosen)]
    found = _extrapolate(points[0], points[1], to, target, level)
    line = _lines(sorted(points[0], key=lambda point: point.r))[-1]
    refuted = [
        f"An estimate refutes this line: at r = {row.r}, log2 DFR is at least {least:.2f}."
        for row in alike
        if row.dfr.at_least and row.r and row.r > line.second.r
        if (least := math.log2(row.dfr.at_least)) > line.log2_dfr(row.r, level).high
    ]
    return replace(found, warnings=refuted[-1:] + found.warnings)


def _series_names(rows: Sequence[Row]) -> list[str]:
    return [name for name in identity_names(rows) if name not in ("r", "seed")]


def extrapolations(
    folders: Sequence[Origin],
    points: Sequence[object] | None,
    to: object,
    target: object,
    where: Where,
    cap: object,
    confidence: object,
) -> list[Answer]:
    """The DFR at r = `to`, or else the r for `target`: from `points`, or from each series."""
    if bool(folders) == bool(points):
        raise InputError("give either result folders, or --point R:FAILURES/TRIALS twice or more")
    if to is not None and target is not None:
        raise InputError("give --to or --target, not both")
    if points and (where or cap is not None):
        raise InputError("--where and --cap are for result folders, not for --point")
    with located("--to"):
        r = None if to is None else read_r(to)
    goal = r, read_target(DEFAULT_TARGET if target is None else target), read_confidence(confidence)
    if points:
        return [Answer(extrapolation=_extrapolate(list(map(read_point, points)), [], *goal))]
    rows = select(folders, where=where, cap=cap)
    stored = select(folders, cap=cap, earlier="keep") if where else rows
    if not (rows := [row for row in rows if row.dfr.counts]):
        raise InputError(
            "a line is fitted to counts only, and these are estimates; see `qcdfr run`"
        )
    names = _series_names(rows)
    series = grouped([row for row in rows if row.r], names)
    if not series:
        raise InputError("these counts name no r; import them with a column r")
    answers = []
    for group, name in zip(series, short_names([each[0] for each in series], names), strict=True):
        try:
            answers.append(Answer(name, group[0], _answer_for(group, stored, *goal)))
        except InputError as error:
            answers.append(Answer(name, group[0], refused=str(error)))
    if all(answer.refused for answer in answers):
        hint = ". Only tasks that differ in nothing but r form a line" if len(answers) > 1 else ""
        imported = [row for row in rows if row.imported]
        if apart := [name for name in setting_names(imported) if varies(name, imported)]:
            hint += f"; if {', '.join(apart)} is no setting, import the file again with --ignore"
        raise InputError(f"{answers[0].series}: {answers[0].refused}{hint}")
    return answers
