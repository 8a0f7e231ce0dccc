"""The state of a search between two steps. The names of its fields are stored in search.npz."""

import io
import json
import math
import zipfile
from dataclasses import asdict, dataclass, field
from pathlib import Path

import numpy as np

from qcdfr._base.errors import InputError, RunError
from qcdfr._base.files import replace_file
from qcdfr._methods.tune.pool import Pool
from qcdfr._study.schema import Settings

FILE_NAME = "search.npz"
FIRST_BATCH = 2**12
_MOST_IDLE_DESCENTS = 3


@dataclass(frozen=True)
class Rated:
    decoder: Settings
    log2_rates: dict[str, float]  # rough ones, by tilt

    @property
    def log2_total(self) -> float:
        return float(np.logaddexp2.reduce([-np.inf, *self.log2_rates.values()]))

    def raised_to(self, rates: dict[str, float]) -> "Rated":
        higher = {n: max(self.log2_rates[n], math.log2(rate)) for n, rate in rates.items() if rate}
        return Rated(self.decoder, self.log2_rates | higher)


@dataclass
class Depth:
    """What the search by hard instances adds to the state."""

    leader: Rated | None = None  # None until its pilots have run
    challenger: Rated | None = None  # with the rates that the races predict
    losers: list[Rated] = field(default_factory=list)  # the latest few
    reach: float = 12  # in bits, the predicted gain at which a challenger must be checked
    has_started: bool = False  # the pilots of a first leader have finished
    idle: int = 0  # descents in a row that found no challenger

    @property
    def is_at_optimum(self) -> bool:
        return self.idle >= _MOST_IDLE_DESCENTS

    @classmethod
    def read(cls, stored: Settings) -> "Depth":
        return cls(
            leader=stored["leader"] and Rated(**stored["leader"]),
            challenger=stored["challenger"] and Rated(**stored["challenger"]),
            losers=[Rated(**each) for each in stored["losers"]],
            reach=stored["reach"],
            has_started=stored["has_started"],
            idle=stored["idle"],
        )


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
    depth: Depth | None = None  # once failures are too rare to count
    screen_until: int = FIRST_BATCH
    wins_in_a_row: int = 0
    failures: float = 0  # the leader's, among the screened trials, as the pool estimates them
    steps: int = 0
    decodings: int = 0
    seconds: float = 0

    @property
    def winner(self) -> Settings:
        earlier = self.last_screener if self.run_off_margin < 0 else None
        return self.shown_to_meet or earlier or self.leader

    @property
    def is_deep(self) -> bool:
        return bool(self.depth and self.depth.has_started)

    def save(self, folder: Path) -> None:
        pool = self.pool
        facts = json.dumps(vars(self) | {"pool": pool.screened}, default=asdict)
        image = io.BytesIO()
        np.savez(image, facts=facts, trials=pool.trials, shares=pool.shares, keys=pool.keys)
        replace_file(folder / FILE_NAME, image.getvalue(), raises=RunError)


def _state_of(facts: Settings, pool: Pool) -> State:
    depth = Depth.read(facts["depth"]) if facts.get("depth") else None
    facts.pop("decodings_before_pool", None)
    if facts.pop("extra_errors", 0):
        # Version 0.1 raised t where it saw no failure, so nothing has checked its leader yet.
        depth, pool = Depth(), Pool()
    facts |= {"pool": pool, "depth": depth}
    return State(**facts)


def saved_state(folder: Path, question: Settings) -> State | None:
    path = folder / FILE_NAME
    if not path.exists():
        return None
    try:
        with path.open("rb") as file, np.load(file) as stored:
            facts = json.loads(str(stored["facts"]))
            pool = Pool(facts["pool"], stored["trials"], stored["shares"], stored["keys"])
            state = _state_of(facts, pool)
    except (OSError, ValueError, KeyError, TypeError, EOFError, zipfile.BadZipFile):
        raise InputError(f"{path} is damaged; delete it to search afresh") from None
    if differing := [key for key in question if state.question.get(key) != question[key]]:
        raise InputError(
            f"{path} holds a search with another {differing[0]}; choose another --out, or delete it"
        )
    return state
