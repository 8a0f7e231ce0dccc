"""examples/check_bike.py, which shares no code with qcdfr."""

import math
import re
import runpy
from pathlib import Path

import numpy as np
import pytest
import qcdfr

pytestmark = pytest.mark.slow

ROOT = Path(__file__).parents[3]
CHECK = runpy.run_path(ROOT / "examples/check_bike.py")
PUBLISHED = ROOT / "results/published/bike"


def level_1(name):
    rows = qcdfr.load(PUBLISHED, where={"decoder": f"{name}-l1", "r": 12323}).sort_values("cap")
    return rows.iloc[0] if name != "bike-flip" else rows[rows["threshold.delta"] == 3].iloc[0]


@pytest.mark.parametrize("name", ["bgf", "pickyfix", "bike-flip"])
def test_its_decoders_leave_the_residuals_of_the_published_failures(name, cli, capsys):
    lines = cli(
        "failures", PUBLISHED, "--task", level_1(name).task, "--limit", 20, "--format", "jsonl"
    )
    Path("failures.jsonl").write_text(lines.out)
    CHECK["main"](name, "failures.jsonl")
    printed = re.findall(r"(\d+) positions", capsys.readouterr().out)
    assert printed == re.findall(r'"residual_weight": (\d+)', lines.out) != []


@pytest.mark.parametrize("blocks", [1, 2])
def test_its_weights_have_the_mean_1(blocks):
    random = np.random.default_rng(1)
    weights = np.exp([CHECK["draw_gathered"](random, 1.0, 6, blocks)[1] for _ in range(1500)])
    assert weights.mean() == pytest.approx(1, abs=4 * weights.std() / math.sqrt(len(weights)))
    assert weights.std() < 3


@pytest.mark.long
@pytest.mark.parametrize("name", ["bgf", "pickyfix"])
def test_its_bound_lies_between_the_target_and_the_published_estimate(name, capsys):
    CHECK["main"](name, "3000")
    [bound] = re.findall(r"at least 2\^(-[\d.]+\d)", capsys.readouterr().out)
    assert -128 < float(bound) < level_1(name).log2_dfr


def planted_progression(random, mu):
    """A key with mu separate pairs at distance 1, and errors in a row, with the chance of both."""
    r, d, t, runs, length, share = 12323, 71, 134, 71 - mu, 12, 0.85
    lengths = random.permutation([2] * mu + [1] * (runs - mu))
    starts = np.sort(random.choice(r - d, runs, replace=False)) + np.cumsum(lengths) - lengths
    h = [np.r_[starts, starts[lengths == 2] + 1], random.choice(r, d, replace=False)]
    of_key = r * math.comb(runs, mu) * math.comb(r - d - 1, runs - 1) / runs / math.comb(r, d)
    # The row begins with an error, and the two positions before it have none.
    row = np.r_[0, 0, 1, random.random(length - 1) < share].astype(bool)
    count, error = int(row.sum()), np.zeros(2 * r, bool)
    error[: len(row)] = row
    error[len(row) + random.choice(2 * r - len(row), t - count, replace=False)] = True
    of_error = r * math.comb(2 * r - len(row), t - count) / math.comb(2 * r, t)
    drawn = share ** (count - 1) * (1 - share) ** (length - count)
    return np.array(h), error.reshape(2, r), (r - 1) * of_key * of_error / drawn


@pytest.mark.long
def test_an_estimate_finds_what_planted_progressions_add_to_bike_flip(tmp_path):
    random, draws = np.random.default_rng(1), 1000
    instances = (planted_progression(random, mu) for mu in (17, 18) for _ in range(draws))
    planted = sum(w for h, error, w in instances if CHECK["bike_flip"](h, error).any()) / draws
    study = {"decoder": "bike-flip-l1"}
    rows = qcdfr.estimate(study, method="progression", budget=1.5e6, out=tmp_path, quiet=True)
    # Most of the rate has 10 errors in the row. Only one such draw in 10,000 fails, so this sample
    # holds just the longer rows, which are some 5 bits rarer.
    assert 3 < rows.log2_dfr[0] - math.log2(planted) < 7
