"""The draws of docs/format.md and the task ids are part of the stored format."""

import math

import pytest
from family_model import drawn, moved, passes_ledacrypt
from qcdfr._study.study import read_study
from stream_model import ERROR, KEY, Population

R, D, T = 100, 5, 4
CODE = {"r": R, "d": D, "t": T}


def overlapping(draws, word, overlap, length, size):
    word, others = sorted(word), sorted(set(range(length)) - set(word))
    inside = [word[i] for i in draws.subset(len(word), overlap)]
    return sorted(inside + [others[i] for i in draws.subset(len(others), size - overlap)])


def anchored(draws, size, window, outside):
    first = draws.below(R)
    inside = [1 + i for i in draws.subset(window - 1, size - outside - 1)]
    others = [window + i for i in draws.subset(R - window, outside)]
    return list(moved([0, *inside, *others], R, first))


def key_of(draws, family, f=0, m=0, window=0, outside=0, anchor=None, correctable=0):
    if family == "ledacrypt":
        while not passes_ledacrypt(key := [draws.subset(R, D) for _ in range(2)], R, correctable):
            pass
        return key
    if anchor == "one":
        return [draws.subset(R, D), anchored(draws, D, window, outside)][::-1]
    special = {"weak-3": 1, "gathering": 0}.get(family)
    special = draws.below(2) if special is None else special
    other, scale = draws.subset(R, D), 1
    if family == "weak-2":
        ones, zeros = (draws.subset(count - 1, D - m - 1) for count in (D, R - D))
        gaps = [0] + [cut + 1 for cut in zeros]
        support = [i + gaps[sum(cut < i for cut in ones)] for i in range(D)]
    elif family == "weak-3":
        support = overlapping(draws, other, m, R, D)
    else:
        support = overlapping(draws, range(f or window), f or D - outside, R, D)
    if family in ("weak-1", "weak-2"):
        while math.gcd(scale := 1 + draws.below(R // 2), R) > 1:
            pass
    support = list(moved(support, R, draws.below(R), scale))
    return [other, support] if special else [support, other]


def error_of(draws, h, errors):
    if errors["family"] == "gathered":
        first = anchored(draws, T // 2, errors["window"], errors["outside"])
        return first + [R + i for i in draws.subset(R, T // 2)]
    if errors["family"] == "pairs":
        while True:
            firsts = draws.subset(R, T // 2)
            if len(e := {*firsts, *moved(firsts, R, errors["distance"])}) == T:
                return sorted(e)
    z = draws.below(R)
    if errors.get("set") == "2N":
        word = [*moved(h[0], R, z), *(R + i for i in moved(h[1], R, draws.below(R)))]
    elif errors.get("set") == "C":
        word = [*moved(h[1], R, z), *(R + i for i in moved(h[0], R, z))]
    else:
        block = draws.below(2)
        support = h[1 - block if errors.get("set") == "half-codeword" else block]
        word = [block * R + i for i in moved(support, R, z)]
    return overlapping(draws, word, errors["overlap"], 2 * R, T)


# The id with the kind bf-max, and the key or the error of trial 0.
FAMILIES = [
    (
        {"keys": {"family": "weak-1", "f": 3}},
        "6ee2bc77596708d0",
        [[28, 39, 50, 84, 85], [2, 11, 28, 63, 86]],
    ),
    (
        {"keys": {"family": "weak-2", "m": 2}},
        "1096c93d00d50a34",
        [[19, 70, 75, 96, 98], [18, 25, 30, 37, 39]],
    ),
    (
        {"keys": {"family": "weak-3", "m": 3}},
        "56162d26a0d84af0",
        [[0, 2, 3, 78, 82], [8, 10, 23, 32, 34]],
    ),
    (
        {"keys": {"family": "gathering", "window": 10, "outside": 1, "anchor": "none"}},
        "b27dfa210f0beeda",
        [[0, 21, 24, 25, 29], [30, 31, 88, 91, 97]],
    ),
    (
        {"errors": {"family": "near-codeword", "overlap": 3}},
        "2efcde91d981b766",
        [110, 124, 157, 181],
    ),
    (
        {"errors": {"family": "near-codeword", "set": "2N", "overlap": 3}},
        "74f79c116101c34a",
        [11, 43, 76, 199],
    ),
    (
        {"errors": {"family": "near-codeword", "set": "C", "overlap": 3}},
        "09534cdf2775ce65",
        [7, 49, 88, 106],
    ),
    ({"errors": {"family": "pairs", "distance": 7}}, "39e5fd4eaf38ca91", [78, 79, 85, 86]),
    (
        {"keys": {"family": "gathering", "window": 10, "outside": 1, "anchor": "one"}},
        "ae673f4748b42f44",
        [[11, 12, 14, 17, 20], [2, 23, 38, 47, 83]],
    ),
    (
        {"keys": {"family": "ledacrypt", "correctable": 2}},
        "616f84a1de3b8504",
        [[7, 16, 17, 46, 60], [0, 32, 38, 72, 83]],
    ),
    (
        {"errors": {"family": "near-codeword", "set": "half-codeword", "overlap": 3}},
        "428c82156fa0781e",
        [20, 44, 60, 85],
    ),
    (
        {"errors": {"family": "gathered", "window": 10, "outside": 0}},
        "61982b50a77b12fd",
        [7, 8, 144, 181],
    ),
    (
        {"errors": {"family": "gathered", "window": 60, "outside": 1}},
        "32d884dd325e87b3",
        [0, 74, 172, 177],
    ),
]


@pytest.mark.parametrize(("instances", "task_id", "first"), FAMILIES, ids=str)
def test_families_draw_as_documented(instances, task_id, first):
    study = {"code": CODE, "instances": instances, "decoder": {"kind": "bf-max"}}
    [task], population = read_study(study).tasks, Population(study)
    engine = drawn(task, 40)
    assert (task.id, engine[0]["h" if "keys" in instances else "e"]) == (task_id, first)
    for trial, each in enumerate(engine):
        if "keys" in instances:
            assert each["h"] == key_of(population.stream(KEY, trial), **instances["keys"])
        else:
            draws = population.stream(ERROR, trial)
            assert each["e"] == error_of(draws, each["h"], instances["errors"])


@pytest.mark.parametrize(
    ("changes", "task_id"),
    [
        ({}, "9e2076a7cf9b68c4"),
        ({"decoder": "bgf-l1"}, "19a052f25e66f88f"),
        ({"decoder": "bike-flip-l1"}, "b3a919b9a8e627b7"),
        ({"decoder": "pickyfix-l1"}, "de526b1b6c3b798d"),
        ({"decoder": "one-round-l1"}, "609e76b40a872f47"),
        ({"decoder": "backflip"}, "92488c4360a51594"),
        ({"decoder": "classic"}, "cc65078f7800e743"),
        ({"decoder": {"kind": "backflip", "ttl": "affine"}}, "d7f06efb827783f8"),
        ({"decoder": {"kind": "step-by-step", "threshold": "syndrome"}}, "bbdda16122d7c777"),
        ({"decoder": {"kind": "belief-propagation"}}, "7bf175cbcc4760dd"),
        ({"decoder": {"threshold": "gallager"}}, "3484b1d44f44d7fc"),
        (
            {"decoder": {"threshold": {"rule": "table", "breakpoints": [[0, 40]]}}},
            "f9d68e4f852d3362",
        ),
        (
            {"code": "error-floor", "instances": {"keys": {"family": "filtered", "threshold": 3}}},
            "4eedc342a9b28889",
        ),
        (
            {
                "code": {"r": 7, "d": 3, "t": 1},
                "instances": {"keys": {"family": "fixed", "h": [[0, 1, 3], [0, 2, 6]]}},
            },
            "8e7731f74c187f14",
        ),
        ({"code": "bike3-l1"}, "11390cf0c284aee9"),
    ],
    ids=str,
)
def test_task_ids_are_pinned(changes, task_id):
    study = {"code": "bike-l1", "decoder": {"kind": "bf-max"}} | changes
    assert [task.id for task in read_study(study).tasks] == [task_id]
