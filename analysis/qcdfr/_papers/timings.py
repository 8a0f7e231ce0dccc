"""What each study costs at its full size. It is stored, so that a redrawn page does not change."""

import json
from pathlib import Path
from typing import Any

from qcdfr._base.files import replace_file
from qcdfr._papers.figures import study_names
from qcdfr._runs.resources import installation_info
from qcdfr._runs.timing import seconds_per_trial
from qcdfr._study.study import read_study

_FILE = "core-hours.json"


def _core_hours(name: str) -> float:
    study = read_study(name)
    assert study.trials
    seconds = sum(each for each, _ in seconds_per_trial(study.tasks, None))
    return float(f"{seconds * study.trials / 3600:.2g}")


def write_timings(folder: Path) -> None:
    info = installation_info()
    hours = {name: _core_hours(name) for name in study_names()}
    timings = {"cpu": info["cpu"], "backend": info["default_backend"], "core_hours": hours}
    replace_file(folder / _FILE, json.dumps(timings, indent=1) + "\n")


def read_timings(folder: Path) -> dict[str, Any] | None:
    path = folder / _FILE
    return dict(json.loads(path.read_text())) if path.exists() else None
