"""What figure made-up evidence gives, and when it counts as converged."""

import math
from dataclasses import replace

import pytest
from qcdfr._methods.rare.allocation import _share_out, allocate
from qcdfr._report.estimates import figure_of
from qcdfr._report.evidence import Evidence, Region
from qcdfr._runs.resources import installed_samplers
from qcdfr._store.estimates import Replica
from qcdfr._store.results import Counts
from qcdfr._views.estimates import _headline

FLOOR, BULK = PARTITION = Region("floor", "", ("floor",)), Region("bulk", "", ("bulk",))


def replica(index, rate, **more):
    return Replica(index, {"dfr": {"other": rate}, "decodings": 1000} | more, 1)


def steady(rate, count=16):
    return [replica(i, rate * (0.8 if i % 2 else 1.2)) for i in range(count)]


def tilt(region, short, long=None, pilot_rate=None, name=None):
    """`short` and `long` are replicas, or the rate of steady ones."""
    by_length = {1: short, 4: short if long is None else long}
    by_length = {
        n: each if isinstance(each, list) else steady(each) for n, each in by_length.items()
    }
    pilot = replica(0, pilot_rate or by_length[1][0].dfr, plan={"cost": 1000, "length": 1})
    return Evidence(
        name=name or region.name,
        kind="unbiased",
        partition=PARTITION,
        region=region,
        pilot=pilot,
        replicas={length: group for length, group in by_length.items() if group},
    )


def whole(name, replicas, kind="unbiased"):
    pilot = replica(0, 1e-9, plan={"cost": 1000})
    return Evidence(name=name, kind=kind, pilot=pilot, replicas={1: replicas})


def count(failures, trials):
    return Evidence(name="plain", kind="exact", counts=Counts(int(trials), failures, 0, {}, None))


def figure(*evidence):
    return figure_of(evidence, 0.95)


def states(estimate):
    return [part.state for part in estimate.parts]


def test_the_figure_and_its_lower_bound_are_sums_of_the_parts():
    estimate = figure(tilt(FLOOR, 2**-100), tilt(BULK, 3 * 2**-100), count(0, 1e6))
    assert (estimate.converged, estimate.advice, estimate.method) == (True, None, "annealing")
    assert estimate.columns()["log2_dfr"] == pytest.approx(-98)
    assert [part.share for part in estimate.parts] == pytest.approx([0.25, 0.75])
    assert estimate.at_least == sum(part.at_least for part in estimate.parts) > 2**-99
    assert estimate.mean.low < 2**-98 < estimate.mean.high
    assert estimate.upper == pytest.approx(3e-6, rel=0.01)


def unfinished(region, partition, name, depth):
    pilot = Replica(0, {"gave_up": True, "decodings": 3000, "log2_reached": depth}, 1)
    revision = installed_samplers()[name]
    own = {"pilot": pilot, "replicas": {}, "partition": partition, "revision": revision}
    return replace(tilt(region, 1, name=name), **own)


@pytest.mark.parametrize(
    ("log2_size", "log2_dfr", "state"),
    [(-46, -26, "negligible"), (-46, -40, "not examined"), (None, -26, "not examined")],
)
def test_a_region_far_smaller_than_the_dfr_needs_no_pilot(log2_size, log2_dfr, state):
    small = Region("gathered", "", ("gathered",), log2_size)
    partition = (small, Region("bulk", "", ("low-contrast",)))
    waiting = unfinished(small, partition, "gathered", -5)
    climbing = unfinished(partition[1], partition, "low-contrast", log2_dfr)
    done = tilt(BULK, 2.0**log2_dfr)
    bulk = replace(climbing, pilot=done.pilot, replicas=done.replicas)
    estimate = figure(waiting, bulk)
    assert (states(estimate), estimate.converged) == ([state, "converged"], state == "negligible")
    for evidence in ([waiting, climbing], [waiting, bulk]):
        pilots = allocate(evidence, 10**6, "annealing", figure(*evidence)).pilots
        assert ("gathered" in pilots) == (state == "not examined")
        assert "gathered" in allocate(evidence, 10**6, "annealing").pilots


def test_an_unfinished_pilot_settles_nothing():
    pilot = Replica(0, {"gave_up": True, "decodings": 10**7, "log2_reached": -200}, 1)
    estimate = figure(tilt(FLOOR, 2**-106), replace(tilt(BULK, 1), pilot=pilot, replicas={}))
    assert (states(estimate), estimate.converged) == (["converged", "not examined"], False)
    assert estimate.columns()["log2_dfr"] == pytest.approx(-106)
    assert _headline(estimate) == ["The parts examined so far add up to 2^-106.00, NOT converged."]


@pytest.mark.parametrize(("lone", "method"), [(2**-38, "subset"), (2**-36, "annealing")])
def test_a_lone_replica_outranks_several_only_if_it_is_far_higher(lone, method):
    estimate = figure(tilt(BULK, [replica(0, lone)], []), whole("subset", steady(2**-40)))
    assert (estimate.method, estimate.converged) == (method, False)


def test_rates_are_averaged_by_the_length_of_their_chains():
    estimate = figure(tilt(FLOOR, 1e-30), tilt(BULK, 1e-9, 6e-9))
    assert estimate.mean.value == pytest.approx(5e-9, rel=1e-9, abs=0)


def test_one_replica_that_carries_the_mean_prevents_convergence():
    estimate = figure(
        tilt(FLOOR, 2**-200), tilt(BULK, 2**-100, [*steady(2**-100, 15), replica(15, 2**-80)])
    )
    assert math.log2(estimate.mean.value) == pytest.approx(-80 - math.log2(20), abs=0.01)
    assert (estimate.converged, states(estimate)) == (False, ["converged", "not converged"])
    assert estimate.budget_needed > estimate.decodings
    assert (
        f"bulk. It needs a --budget of about {estimate.budget_needed // 10**5}e5" in estimate.advice
    )


@pytest.mark.parametrize("long", [4e-9, []], ids=["rising", "one length"])
def test_a_precise_part_must_have_stopped_rising(long):
    estimate = figure(tilt(FLOOR, 1e-30), tilt(BULK, 1e-9, long))
    assert estimate.effective_replicas > 12
    assert (estimate.converged, states(estimate)[1]) == (False, "not converged")


@pytest.mark.parametrize(
    ("rate", "rise", "state"),
    [(1e-6, 1.5, "converged"), (1e-6, 3, "not converged"), (2**-100, 3, "converged")],
)
def test_a_few_noisy_short_replicas_excuse_only_a_small_rise(rate, rise, state):
    short = [replica(i, rate * factor) for i, factor in enumerate([0.1, 0.4, 2.5])]
    assert states(figure(tilt(FLOOR, 2**-200), tilt(BULK, short, rise * rate)))[1] == state


@pytest.mark.parametrize(
    ("short", "long", "pilot", "state"),
    [
        (2**-111, 2**-110, None, "negligible"),
        (2**-160, 2**-140, None, "negligible"),
        (2**-130, 2**-110, None, "not converged"),  # as much again would carry it past the total
        (2**-111, 2**-110, 2**-102, "not converged"),
        (2**-103, 2**-103, None, "not converged"),
        (2**-106, 2**-106, None, "not converged"),  # a converged part may still rise by more
        (0, 2**-111, 2**-106, "not converged"),  # chains that are far too short
        (0, 2**-140, 2**-135, "negligible"),
    ],
)
def test_a_small_part_need_not_converge_if_it_stays_small(short, long, pilot, state):
    estimate = figure(tilt(FLOOR, steady(short, 3), steady(long, 2), pilot), tilt(BULK, 2**-100))
    assert (states(estimate)[0], estimate.converged) == (state, state == "negligible")


@pytest.mark.parametrize(
    "by_length",
    [
        {4: [-143.9, -144.7], 16: [-143.5, -143.6]},
        {4: [-143.9, -144.7, -144.2], 16: [-142.9, -143.5, -143.6, -143.2]},
        {4: [-163.9, -164.7], 16: [-163.5, -163.6], 64: [-135.7]},
    ],
)
def test_a_few_longer_chains_do_not_settle_a_part_whose_shortest_die_out(by_length):
    """The bulk of BIKE-Flip began with the first case, and a replica of length 64 gave -135.7."""
    longer = {n: [replica(i, 2**x) for i, x in enumerate(each)] for n, each in by_length.items()}
    bulk = tilt(BULK, 2 ** by_length[16][0])
    estimate = figure(tilt(FLOOR, 2**-137.6), replace(bulk, replicas={1: steady(0, 3)} | longer))
    assert states(estimate)[1] == "not converged"


def test_every_part_must_have_been_examined():
    gave_up = replace(tilt(FLOOR, 1e-9), pilot=replica(0, 0, gave_up=True), replicas={})
    for floor, remedy in ([], "without --method"), ([gave_up], "--budget"):
        estimate = figure(*floor, tilt(BULK, 1e-9))
        assert (estimate.converged, states(estimate)) == (False, ["not examined", "converged"])
        assert remedy in estimate.advice
    assert not figure(whole("subset", steady(1e-9, 100))).converged


def without_failure(region):
    return replace(tilt(region, 1e-9), pilot=replica(0, 0, log2_reached=-77), replicas={})


def test_a_part_without_failures_gives_its_depth_and_no_figure():
    estimate = figure(without_failure(FLOOR), tilt(BULK, 1e-9))
    floor = estimate.columns()["parts"][0]
    assert (floor["state"], floor["log2_reached"], floor["log2_dfr"]) == ("no failure", -77, None)
    assert estimate.converged


def test_where_nothing_fails_no_budget_is_advised():
    estimate = figure(without_failure(FLOOR), without_failure(BULK), count(0, 1000))
    columns = estimate.columns()
    assert [columns[f"log2_{name}"] for name in ("dfr", "low", "high", "at_least")] == [None] * 4
    assert (estimate.converged, estimate.budget_needed) == (False, None)
    assert "can only lower `upper`" in estimate.advice


@pytest.mark.parametrize(
    ("failures", "trials", "converged"), [(55, 1e8, True), (8, 1e6, False), (13, 1e9, True)]
)
def test_a_count_that_refutes_the_parts_is_the_figure(failures, trials, converged):
    estimate = figure(tilt(FLOOR, 1e-7), tilt(BULK, 6e-8), count(failures, trials))
    assert (estimate.method, estimate.refuted) == ("plain", ["annealing"])
    assert (estimate.mean.value, estimate.converged) == (failures / trials, converged)


def test_a_count_without_failures_can_refute_them_too():
    estimate = figure(tilt(FLOOR, 1e-7), tilt(BULK, 6e-8), count(0, 1e9))
    assert (estimate.mean.value, estimate.converged, estimate.refuted) == (0, False, ["annealing"])
    assert "count" in estimate.advice


@pytest.mark.parametrize(
    ("failures", "method"), [(1, "annealing"), (16, "annealing"), (160, "plain")]
)
def test_a_count_that_agrees_is_the_figure_once_it_is_decisive(failures, method):
    estimate = figure(tilt(FLOOR, 1e-7), tilt(BULK, 6e-8), count(failures, failures / 1.6e-7))
    assert (estimate.method, estimate.refuted, estimate.converged) == (method, [], True)


@pytest.mark.parametrize(("failures", "method"), [(2, "subset"), (9, "plain")])
def test_a_vague_figure_below_the_interval_of_a_count_gives_way_to_it(failures, method):
    vague = whole("subset", [replica(0, 3e-6), replica(1, 6e-7), replica(2, 0)])
    assert figure(vague, count(failures, 2e6)).method == method


@pytest.mark.parametrize("replicas", [steady(1e-8), steady(1e-6, 1)])
def test_a_check_that_finds_more_prevents_convergence(replicas):
    estimate = figure(tilt(FLOOR, 1e-9), tilt(BULK, 1e-9), whole("subset", replicas))
    assert (estimate.method, estimate.converged) == ("subset", False)
    assert "subset lies above" in estimate.advice


def test_a_check_may_miss_a_cause():
    assert figure(tilt(FLOOR, 1e-9), tilt(BULK, 1e-12), whole("subset", steady(1e-12))).converged


def test_a_figure_is_no_less_than_a_ladder_that_covers_only_some_failures():
    ladder = whole("overlap-ladder", steady(2**-42, 6), kind="lower bound")
    estimate = figure(whole("subset", steady(2**-47)), ladder)
    assert estimate.mean.value == pytest.approx(2**-42, rel=1e-9, abs=0)
    assert estimate.at_least == figure(ladder).at_least > 2**-47


def test_the_higher_of_two_tilts_speaks_for_their_region():
    higher = tilt(BULK, steady(1e-8, 3), steady(1e-8, 2), name="other")
    estimate = figure(tilt(FLOOR, 1e-30), tilt(BULK, 1e-9), higher)
    assert (estimate.parts[1].method, estimate.converged) == ("other", False)


def test_parts_of_another_partition_are_never_added():
    other = Region("floor", "with another limit", ("floor",))
    earlier = replace(tilt(other, 4e-9, name="floor (revision 1)"), partition=(other, BULK))
    estimate = figure(tilt(FLOOR, 3e-9), tilt(BULK, 2e-9), earlier)
    assert estimate.mean.value == pytest.approx(5e-9, rel=1e-9, abs=0)
    assert "floor (revision 1)" in estimate.methods


def test_every_finished_replica_counts_though_others_are_missing():
    estimate = figure(whole("subset", [*steady(1e-9, 4), replica(7, 0), replica(9, 0)]))
    assert estimate.columns()["methods"]["subset"]["replicas"] == 6
    assert estimate.mean.value == pytest.approx(4e-9 / 6, rel=1e-9, abs=0)


def test_an_earlier_revision_does_not_keep_a_part_from_settling():
    latest = [replace(tilt(region, 2**-100), revision=3) for region in PARTITION]
    noisy = tilt(FLOOR, [replica(0, 2**-99.5), replica(1, 2**-99)], name="floor (revision 2)")
    unfinished = Replica(0, {"gave_up": True, "decodings": 10**7, "log2_reached": -200}, 1)
    waiting = replace(tilt(BULK, 1, name="bulk (revision 2)"), pilot=unfinished, replicas={})
    estimate = figure(*latest, replace(noisy, revision=2), replace(waiting, revision=2))
    assert (estimate.converged, estimate.refuted) == (True, [])
    assert estimate.mean == figure(*latest).mean


@pytest.mark.parametrize(("short", "longest"), [(2**-104, 16), (2**-100, 4)])
def test_a_part_that_still_rises_gets_longer_chains_before_more_of_the_same(short, longest):
    bulk = tilt(BULK, steady(short, 3), steady(2**-100, 14))
    estimate = figure(tilt(FLOOR, 2**-200), bulk)
    # That pays for 16 replicas of length 4 and too little for one of 16, or for 14 and one of 16.
    counts = _share_out([bulk], 76_000, estimate)["bulk"]
    assert max(length for length in counts if counts[length]) == longest
