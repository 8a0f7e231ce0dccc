"""What the search by counts and the search by hard instances share."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from qcdfr._base.arrays import Array
from qcdfr._methods.steering import search_seed
from qcdfr._methods.tune.goals import Goal
from qcdfr._methods.tune.outcomes import Outcomes, decode_all
from qcdfr._methods.tune.scope import Scope
from qcdfr._methods.tune.state import State
from qcdfr._runs.resources import Resources
from qcdfr._study.task import Task


@dataclass
class Stage:
    scope: Scope
    goal: Goal
    state: State
    folder: Path
    resources: Resources

    def _decode(self, tasks: Sequence[Task], trials: range | Array) -> Outcomes:
        self.state.decodings += len(tasks) * len(trials)
        return decode_all(tasks, trials, self.folder, self.resources)

    def _random(self) -> np.random.Generator:
        return np.random.default_rng([search_seed(self.scope.start.seed), self.state.steps])
