"""The draws of filtered keys, rebuilt from docs/format.md."""

import itertools
from collections import Counter

import pytest
from qcdfr._runs.resources import installation_info
from qcdfr._study.study import read_study
from running import traced_instances
from stream_model import KEY, Population, Stream


class ShortStream(Stream):
    def __init__(self, *arguments):
        super().__init__(*arguments)
        self._halves = []

    def below(self, bound):
        while True:
            self._halves = self._halves or list(divmod(self.word(), 2**16))
            draw, low = divmod(self._halves.pop() * bound, 2**16)
            if low >= 2**16 % bound:
                return draw


def filtered_key(population, trial, threshold):
    n0, r, d = (population.code[name] for name in ("n0", "r", "d"))
    draws = (ShortStream if r <= 4096 else Stream)(population.philox_key, KEY, trial)

    def reaches(values):
        return max(Counter(values).values()) >= threshold

    kept = []
    while len(kept) < n0:
        block = draws.subset(r, d)
        if not reaches(min(b - a, r - b + a) for a, b in itertools.combinations(block, 2)):
            clash = any(reaches((a - b) % r for a in block for b in other) for other in kept)
            kept = [] if clash else [*kept, block]
    return kept


def study_of(code, threshold):
    keys = {"family": "filtered", "threshold": threshold}
    return {"code": code | {"t": 1}, "instances": {"keys": keys}, "decoder": {"kind": "bf-max"}}


def engine_keys(study, trials, backend=None):
    [task] = read_study(study).tasks
    d = task.code.d
    return [
        [sorted(line["key"][i : i + d]) for i in range(0, len(line["key"]), d)]
        for line in traced_instances(task, range(trials), backend)
    ]


@pytest.mark.parametrize(
    ("code", "threshold"),
    [
        ({"r": 587, "d": 15}, 3),
        ({"r": 491, "d": 13}, 3),
        ({"r": 511, "d": 13}, 3),
        ({"r": 575, "d": 20}, 4),
        ({"r": 769, "d": 14, "n0": 3}, 3),
        ({"r": 100, "d": 4}, 2),
        ({"r": 4096, "d": 27}, 3),
        ({"r": 4099, "d": 27}, 3),
        ({"r": 4801, "d": 66}, 7),
    ],
    ids=str,
)
def test_every_back_end_draws_as_documented(code, threshold):
    study = study_of(code, threshold)
    expected = [filtered_key(Population(study), trial, threshold) for trial in range(8)]
    for backend in installation_info()["backends"]:
        assert engine_keys(study, 8, backend) == expected, backend


def test_a_key_is_pinned():
    assert engine_keys(study_of({"r": 257, "d": 5}, 2), 1) == [
        [[90, 91, 174, 197, 255], [67, 209, 213, 227, 230]]
    ]
