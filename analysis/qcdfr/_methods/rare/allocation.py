"""Which pilots, replicas and plain trials a number of decodings pays for.

The answer depends on the pilots alone, so that every shard and machine gives the same. A budget in
time, or a search's verdict, also lets the figures so far steer it.
"""

import math
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field

from qcdfr._base.errors import located
from qcdfr._report.estimates import ANNEALING, DECISIVE_FAILURES, Estimate
from qcdfr._report.evidence import PLAIN, Evidence
from qcdfr._runs.resources import installed_samplers
from qcdfr._study.schema import read_name

SUBSET = "subset"
# What the names of the two ladders stand for.
LADDERS = {"t-ladder": ANNEALING, "overlap-ladder": "near-codeword"}

# Shares of a budget. The first two are left to other work where they are not used.
_PILOT_SHARE, _CHECK_SHARE, _LEAST_PLAIN_SHARE = 0.6, 0.04, 0.08
# If a budget in decodings cannot examine every part, subset simulation gets this share of the rest.
_STAND_IN_SHARE = 0.75
# More would not change the figure.
MOST_FAILURES, _MOST_REPLICAS = 10_000, 4096
# A tilt's replicas in the order in which they are bought, as lengths and how many have each so far.
# The first look compares two lengths, and longer chains follow as the budget grows.
_FIRST_LOOK = ((1, 3), (4, 2))
_STAGES = (*_FIRST_LOOK, (4, 16), (16, 40), (64, 48), (256, _MOST_REPLICAS))
_FIRST_LOOK_COST = sum(length * count for length, count in _FIRST_LOOK)
_MOST_OF_A_SHORT_LENGTH = 6
_MOST_FOR_A_GLANCE = 20_000
# Even a small part that is not settled keeps the estimate from converging.
_URGENCY_OF_SETTLING = 0.25


def read_method(value: object) -> str | None:
    """None stands for all methods."""
    with located("--method"):
        known = ["auto", PLAIN, ANNEALING, *installed_samplers(), *LADDERS]
        name = read_name("auto" if value is None else value, known)
    return None if name == "auto" else LADDERS.get(name, name)


@dataclass
class Allocation:
    """What a task should have in all. A pilot gives up past its number of decodings."""

    pilots: dict[str, int] = field(default_factory=dict)
    replicas: dict[str, dict[int, int]] = field(default_factory=dict)  # by method and length
    trials: int = 0


def _installed(evidence: Sequence[Evidence]) -> dict[str, Evidence]:
    revisions = installed_samplers()
    return {each.name: each for each in evidence if revisions.get(each.name) == each.revision}


def _tilts(method: str | None, stored: Mapping[str, Evidence]) -> list[str]:
    """A tilt that was asked for alone gives way to the bulk's, if its region does not exist."""
    if method in (None, ANNEALING):
        return [name for name in installed_samplers() if name != SUBSET]
    if method in (PLAIN, SUBSET):
        return []
    assert method
    own = stored.get(method)
    return [method, *own.partition[-1].methods] if own and not own.region else [method]


def _worth_examining(
    names: Sequence[str], stored: Mapping[str, Evidence], figure: Estimate
) -> list[str]:
    """Until there is a figure, the depth of the bulk's pilot tells which regions can wait."""
    dfr = sum(part.mean.value for part in figure.parts)
    if not dfr and figure.parts and (bulk := figure.parts[-1].evidence) and bulk.pilot:
        dfr = bulk.pilot_rate or 2.0 ** bulk.pilot.result["log2_reached"]
    regions = {name: each.region for name, each in stored.items() if each.region}
    return [n for n in names if n not in regions or not regions[n].is_too_small_beside(dfr)]


def _pilot_limit(finished_costs: Sequence[int], pilots: int, decodings: float) -> int:
    """The one limit at which that many pilots would use up the decodings."""
    for cost in sorted(finished_costs):
        if pilots == 1 or cost > decodings / pilots:
            break
        decodings, pilots = decodings - cost, pilots - 1
    return math.ceil(decodings / pilots)


def _too_short(evidence: Evidence, figure: Estimate) -> list[int]:
    """The lengths of which more replicas would not help."""
    is_rising = any(e.needs_longer_chains and e.method == evidence.name for e in figure.parts)
    return [length for length in evidence.replicas if is_rising or evidence.is_noisy_at(length)]


def _replica_counts(
    evidence: Evidence, decodings: float, too_short: Collection[int]
) -> dict[int, int]:
    assert evidence.pilot and evidence.pilot.plan and evidence.replica_cost
    units = int(decodings // evidence.replica_cost)
    if "length" not in evidence.pilot.plan:
        return {1: min(units, _MOST_REPLICAS)}
    counts: dict[int, int] = {}
    for length, most in _STAGES:
        if length in too_short and length != _STAGES[-1][0]:
            most = min(most, max(_MOST_OF_A_SHORT_LENGTH, len(evidence.replicas[length])))
        had = counts.get(length, 0)
        counts[length] = max(min(had + units // length, most), had)
        units -= (counts[length] - had) * length
        if counts[length] < most:
            break
    return counts


def _cost(evidence: Evidence, counts: Mapping[int, int]) -> int:
    return (evidence.replica_cost or 0) * sum(length * count for length, count in counts.items())


def _urgencies(planned: Sequence[Evidence], figure: Estimate | None) -> list[float]:
    """A part's variance falls fastest if it gets work in proportion to its rate and to the root of
    its cost. A pilot's rate is rough, so it counts only by its root."""
    if not figure:
        return [math.sqrt(each.pilot_rate * (each.replica_cost or 0)) for each in planned]
    parts = {part.name: part for part in figure.parts}
    all_settled = all(part.is_settled for part in figure.parts)

    def urgency(evidence: Evidence) -> float:
        part = parts[evidence.region.name] if evidence.region else None
        if not part:
            return 1.0
        if not part.is_settled:
            return _URGENCY_OF_SETTLING + part.share
        return part.share if all_settled and part.method == evidence.name else 0.0

    return [urgency(each) * math.sqrt(each.replica_cost or 0) for each in planned]


def _share_out(
    planned: Sequence[Evidence], decodings: float, figure: Estimate | None
) -> dict[str, dict[int, int]]:
    """Each gets a first look, the likeliest first, and the rest goes where the variance is."""
    amounts: dict[str, float] = {}
    for each in sorted(planned, key=lambda each: -each.pilot_rate):
        had = _cost(each, {n: len(group) for n, group in each.replicas.items()}) if figure else 0
        first_look = _FIRST_LOOK_COST * (each.replica_cost or 0)
        amounts[each.name] = max(min(first_look, decodings), had)
        decodings = max(decodings - amounts[each.name], 0)
    urgencies = _urgencies(planned, figure)
    counts = {}
    for each, urgency in zip(planned, urgencies, strict=True):
        extra = decodings * urgency / sum(urgencies) if urgency else 0
        too_short = _too_short(each, figure) if figure else []
        counts[each.name] = _replica_counts(each, amounts[each.name] + extra, too_short)
    return counts


def _plain_share(expected_failures: float) -> float:
    """Near the rates that can be counted, a count may show a fault that no tilt leads to."""
    if expected_failures >= DECISIVE_FAILURES:
        return 0.8
    return 0.5 if expected_failures >= 0.05 else _LEAST_PLAIN_SHARE


def _without_tilts(check: Evidence | None, decodings: int) -> Allocation | None:
    """A short pilot of subset simulation comes first. It ends at once if failures are common."""
    limit = min(math.ceil(_CHECK_SHARE * decodings), _MOST_FOR_A_GLANCE)
    pilots = {SUBSET: limit}
    if check and check.pilot and check.pilot.decodings > limit:
        return None
    if not (check and check.is_pilot_finished):
        return Allocation(pilots=pilots)
    if check.pilot_rate * decodings < 4 * DECISIVE_FAILURES:
        return None
    return Allocation(pilots=pilots, trials=decodings - limit)


def _have_given_up(stored: Mapping[str, Evidence], names: Sequence[str], limit: int) -> bool:
    """Whether some of these pilots cannot finish within the limit, and all others have."""
    pilots = [stored[name].pilot if name in stored else None for name in names]
    unfinished = [each for each in pilots if not each or each.gave_up]
    return bool(unfinished) and all(each and each.decodings > limit for each in unfinished)


def _check_work(check: Evidence | None, decodings: int) -> dict[str, dict[int, int]]:
    """The replicas of subset simulation that its pilot leaves room for."""
    if not (check and check.pilot and check.replica_cost):
        return {}
    return {SUBSET: _replica_counts(check, max(decodings - check.pilot.decodings, 0), ())}


def _allocate(
    stored: Mapping[str, Evidence], decodings: int, method: str | None, figure: Estimate | None
) -> Allocation:
    leading = [SUBSET] if method == SUBSET else _tilts(method, stored)
    if not leading:
        return Allocation(trials=decodings)
    if figure and method in (None, ANNEALING):
        leading = _worth_examining(leading, stored, figure)
    if not method and (early := _without_tilts(stored.get(SUBSET), decodings)):
        return early
    finished = [
        stored[name] for name in leading if name in stored and stored[name].is_pilot_finished
    ]
    costs = [each.pilot.decodings for each in finished if each.pilot]
    limit = _pilot_limit(costs, len(leading), _PILOT_SHARE * decodings)
    pilots = dict.fromkeys(leading, limit)
    left = decodings - sum(costs) - limit * (len(leading) - len(finished))
    planned = [each for each in finished if each.replica_cost]
    least_trials = math.ceil(_LEAST_PLAIN_SHARE * decodings)
    if method:
        shared = _share_out(planned, max(left - least_trials, 0), figure)
        return Allocation(pilots=pilots, replicas=shared, trials=least_trials)

    guess = max(sum(each.pilot_rate for each in finished), figure.mean.value if figure else 0)
    trials = max(math.ceil(_plain_share(guess * decodings) * left), least_trials)
    stands_in = not figure and _have_given_up(stored, leading, limit)
    as_stand_in = _STAND_IN_SHARE * (left - trials) if stands_in else 0
    for_check = math.ceil(max(_CHECK_SHARE * decodings, as_stand_in))
    left -= for_check
    shared = _share_out(planned, max(left - trials, 0), figure)
    if not planned or guess * decodings >= 1:
        trials = max(left - sum(_cost(stored[name], n) for name, n in shared.items()), trials)
    return Allocation(
        pilots=pilots | {SUBSET: for_check},
        replicas=_check_work(stored.get(SUBSET), for_check) | shared,
        trials=trials,
    )


def allocate(
    evidence: Sequence[Evidence], decodings: int, method: str | None, figure: Estimate | None = None
) -> Allocation:
    """Ask again once the pilots have run, until their limits no longer change."""
    stored = _installed(evidence)
    allocation = _allocate(stored, decodings, method, figure)
    # Only the pilots that this budget pays for may count, whatever else is stored.
    rates = [
        own.pilot_rate
        for name, limit in allocation.pilots.items()
        if (own := stored.get(name)) and own.pilot and own.pilot.decodings <= limit
    ]
    if any(rates) and not figure:
        allocation.trials = min(allocation.trials, math.ceil(MOST_FAILURES / max(rates)))
    return allocation
