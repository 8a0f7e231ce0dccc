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
