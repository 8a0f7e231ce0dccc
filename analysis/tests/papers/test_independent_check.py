"""examples/check_bike.py and check_bike_flip.py, which share no code with qcdfr."""

import itertools
import math
import re
import runpy
from collections import Counter
from pathlib import Path

import numpy as np
import pytest
import qcdfr
from scipy import stats

pytestmark = pytest.mark.slow

ROOT = Path(__file__).parents[3]
CHECK = runpy.run_path(ROOT / "examples/check_bike.py")
PUBLISHED = ROOT / "results/published/bike"


def printed_bound(capsys):
    [bound] = re.findall(r"at least 2\^(-[\d.]+\d)", capsys.readouterr().out)
    return float(bound)


def published(preset):
    return qcdfr.load(
        PUBLISHED, where={"decoder": preset, "study": f"bike-level-{preset[-1]}"}
    ).iloc[0]


@pytest.mark.parametrize("level", [1, 3, 5])
@pytest.mark.parametrize("name", ["bgf", "pickyfix", "bike-flip"])
def test_its_decoders_leave_the_residuals_of_the_published_failures(name, level, cli, capsys):
    preset = f"{name}-l{level}"
    task = published(preset).task
    lines = cli("failures", PUBLISHED, "--task", task, "--limit", 8, "--format", "jsonl")
    Path("failures.jsonl").write_text(lines.out)
    CHECK["main"](preset, "failures.jsonl")
    printed = re.findall(r"(\d+) positions", capsys.readouterr().out)
    assert printed == re.findall(r'"residual_weight": (\d+)', lines.out) != []


@pytest.mark.parametrize("blocks", [1, 2])
def test_its_weights_have_the_mean_1(blocks):
    random = np.random.default_rng(1)
    draws = [CHECK["draw_gathered"](random, 101, 1.0, 6, blocks) for _ in range(1500)]
    weights = np.exp([log_weight for _, log_weight in draws])
    assert weights.mean() == pytest.approx(1, abs=4 * weights.std() / math.sqrt(len(weights)))
    assert weights.std() < 3


@pytest.mark.long
@pytest.mark.parametrize("preset", ["bgf-l1", "pickyfix-l1"])
def test_its_bound_lies_between_the_target_and_the_published_estimate(preset, capsys):
    CHECK["main"](preset, "3000")
    assert -128 < printed_bound(capsys) < published(preset).log2_dfr


@pytest.fixture
def check_flip(monkeypatch):
    monkeypatch.syspath_prepend(ROOT / "examples")
    return runpy.run_path(ROOT / "examples/check_bike_flip.py")


def test_its_key_blocks_are_counted_and_drawn_as_an_enumeration_has_them(check_flip):
    r, d, pairs, random = 13, 5, 2, np.random.default_rng(1)

    def up_to_rotation(block):
        return min(tuple(sorted((x - first) % r for x in block)) for first in block)

    def starts_of_runs(block, length):
        return sum(all((x + i) % r in block for i in range(length)) for x in block)

    blocks = [
        block
        for block in itertools.combinations(range(r), d)
        if (starts_of_runs(block, 2), starts_of_runs(block, 3)) == (pairs, 0)
    ]
    assert check_flip["count_key_blocks"](r, d, pairs) == len(blocks)
    drawn = Counter(
        up_to_rotation(check_flip["draw_key_block"](random, r, d, pairs)) for _ in range(4000)
    )
    assert set(drawn) == set(map(up_to_rotation, blocks))
    assert stats.chisquare(list(drawn.values())).pvalue > 0.001


def test_an_instance_that_two_choices_give_counts_for_neither(check_flip):
    def is_only_choice(second_block, errors):
        error = np.isin(np.arange(202), errors).reshape(2, 101)
        return check_flip["is_only_choice"](
            np.array([[0, 1, 9, 10, 30, 31], second_block]), error, 3, 3
        )

    spread, paired = [0, 1, 4, 10, 12, 17], [0, 7, 20, 27, 50, 57]
    assert is_only_choice(spread, [1, 2, 3, 50, 51])
    assert not is_only_choice(spread, [1, 2, 3, 50, 51, 52])
    assert not is_only_choice(paired, [1, 2, 3, 50, 51])


@pytest.mark.long
@pytest.mark.parametrize(("level", "pairs", "least"), [("l1", 17, -146), ("l3", 24, -192)])
def test_rows_of_errors_give_a_few_bits_less_than_the_published_estimate(
    level, pairs, least, check_flip, capsys
):
    """Most of the rate has a shorter row or a gap in it, and few such draws fail."""
    check_flip["main"](level, pairs, 11, 600)
    assert least < printed_bound(capsys) < published(f"bike-flip-{level}").log2_dfr < least + 12
