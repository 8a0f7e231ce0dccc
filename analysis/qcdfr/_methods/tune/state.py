"""The state of a search between two steps. The names of its fields are stored in search.npz."""

import io
import json
import zipfile
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from qcdfr._base.errors import InputError, RunError
from qcdfr._base.files import replace_file
from qcdfr._methods.tune.pool import Pool
from qcdfr._study.schema import Settings

FILE_NAME = "search.npz"


@dataclass
class State:
    question: Settings  # what is being tuned, and for what
    leader: Settings
    rivals: list[Settings]  # also in every race: the other starting points, and earlier leaders
    shown_to_meet: Settings | None = None  # the last leader that met the target
    last_screener: Settings | None = None  # the leader when trials were last screened
    run_off_trials: int = 0
    run_off_margin: int = 0  # the last screener's failures in them, less the leader's
    pool: Pool = field(default_factory=Pool)
    extra_errors: int = 0  # in the pool's trials, beyond the study's t
    decodings_before_pool: int = 0
    screen_until: int = 0
    wins_in_a_row: int = 0
    failures: float = 0  # the leader's, among the screened trials, as the pool estimates them
    steps: int = 0
    decodings: int = 0
    seconds: float = 0

    @property
    def winner(self) -> Settings:
        earlier = self.last_screener if self.run_off_margin < 0 else None
        return self.shown_to_meet or earlier or self.leader

    def save(self, folder: Path) -> None:
        pool = self.pool
        facts = json.dumps(vars(self) | {"pool": pool.screened})
        image = io.BytesIO()
        np.savez(image, facts=facts, trials=pool.trials, shares=pool.shares, keys=pool.keys)
        replace_file(folder / FILE_NAME, image.getvalue(), raises=RunError)


def saved_state(folder: Path, question: Settings) -> State | None:
    path = folder / FILE_NAME
    if not path.exists():
        return None
    try:
        with path.open("rb") as file, np.load(file) as stored:
            facts = json.loads(str(stored["facts"]))
            pool = Pool(facts["pool"], stored["trials"], stored["shares"], stored["keys"])
            state = State(**facts | {"pool": pool})
    except (OSError, ValueError, KeyError, TypeError, EOFError, zipfile.BadZipFile):
        raise InputError(f"{path} is damaged; delete it to search afresh") from None
    if differing := [key for key in question if state.question.get(key) != question[key]]:
        raise InputError(
            f"{path} holds a search with another {differing[0]}; choose another --out, or delete it"
        )
    return state
