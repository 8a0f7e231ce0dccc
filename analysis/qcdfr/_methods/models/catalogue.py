"""The analytic models: which tasks each describes, what it assumes, and how it is computed."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from qcdfr._base.arrays import Array
from qcdfr._base.errors import InputError
from qcdfr._report.models import Prediction
from qcdfr._study.rules import MAX_ITERATIONS, THRESHOLD
from qcdfr._study.tables import Input, Steps
from qcdfr._study.task import Task
from qcdfr._theory.models.arpin import Arpin, degrees_of, perfect_degrees
from qcdfr._theory.models.chain import FAILURES, Chain, deep_enough
from qcdfr._theory.models.closed_forms import log2_bf_max, log2_ledacrypt
from qcdfr._theory.models.sendrier_vasseur import SendrierVasseur
from qcdfr._theory.models.syndrome import syndrome_law

# The families whose keys have no more structure than uniform ones.
_ORDINARY_KEYS = ["uniform", "filtered", "ledacrypt", "qcbits"]
_LOG2_LARGEST_CHAIN = 35
_SYNDROME_DEPTH = 1000
# A decoding that needs more flips than this many times t has all but surely diverged.
_FLIPS_PER_ERROR = 4


@dataclass(frozen=True)
class Cutoffs:
    """The user's choices for a chain. None stands for the default."""

    t_pass: int | None = None
    t_fail: int | None = None


@dataclass(frozen=True)
class Calculation:
    """A model that has accepted a task."""

    model_is: str
    assumptions: str
    compute: Callable[[], Prediction]
    size: int = 0  # of a chain


@dataclass(frozen=True)
class Model:
    kind: str | None  # of the decoders that it can describe; None for a model that gives no DFR
    # Takes a task and a cap. It is quick, and raises an InputError if it does not describe them.
    prepare: Callable[[Task, int, Cutoffs], Calculation]


def _require(*checks: tuple[object, str]) -> None:
    for holds, what in checks:
        if not holds:
            raise InputError(f"it needs {what}")


def _require_instances(task: Task, keys: Sequence[str] = _ORDINARY_KEYS) -> None:
    key, error = (task.instances[name]["family"] for name in ("keys", "errors"))
    _require(
        (key in keys, f"{', '.join(keys[:-1])} or {keys[-1]} keys, not {key} ones"),
        (error == "uniform", f"uniform errors, not {error} ones"),
        (not task.instances["syndrome_noise"], "a syndrome without syndrome_noise"),
        (0 < 2 * task.code.t < task.code.n, "t between 0 and n/2"),
    )


def _require_no_repair(task: Task) -> None:
    _require((not task.decoder.get("repair"), "a decoder without `repair`"))


def _syndrome_weight(task: Task, cap: int, cutoffs: Cutoffs) -> Calculation:
    _require_instances(task)

    def compute() -> Prediction:
        law = syndrome_law(task.code, _SYNDROME_DEPTH)
        pairs = zip(law.weights, (law.log_probabilities / math.log(2)).tolist(), strict=True)
        return Prediction(
            None,
            syndrome_mean=law.mean,
            syndrome_deviation=law.deviation,
            syndrome_law={str(s): log2 for s, log2 in pairs if log2 > -_SYNDROME_DEPTH},
        )

    return Calculation(
        "approximation",
        "The model syndrome-weight is an approximation. It takes the checks as independent but for "
        "the sum of their errors, and ignores the structure of the key.",
        compute,
    )


def _cutoffs_for(task: Task, cap: int, cutoffs: Cutoffs, usual_t_pass: int) -> tuple[int, int]:
    d, t = task.code.d, task.code.t
    t_pass, t_fail = cutoffs.t_pass or usual_t_pass, cutoffs.t_fail or 2 * max(t, d)
    least_cap = min(_FLIPS_PER_ERROR * t, MAX_ITERATIONS)
    _require_no_repair(task)
    _require(
        (cap >= least_cap, f"a cap of at least 4t = {least_cap}, since the chain has none"),
        (d >= 3, "d of at least 3"),
        (t_pass < t < t_fail, f"t above t_pass = {t_pass} and below t_fail = {t_fail}"),
        (2 * t_fail <= task.code.n, f"t_fail = {t_fail} to be at most n/2"),
    )
    return t_pass, t_fail


def _chain_calculation(chains: Sequence[Chain], formula: str, assumptions: str) -> Calculation:
    """For the mean of the chains, which differ only in the key's block."""
    first = chains[0]
    size = first.code.d**2 * first.overlaps * first.t_fail**2
    if size > 2**_LOG2_LARGEST_CHAIN:
        raise InputError(
            f"its size {formula} is 2^{math.log2(size):.2f}, "
            f"above the limit of 2^{_LOG2_LARGEST_CHAIN}"
        )

    def ends_at(depth: float) -> Array:
        return np.asarray(np.mean([each.from_uniform_errors(depth) for each in chains], axis=0))

    def compute() -> Prediction:
        ended = deep_enough(ends_at)
        failed = float(ended[FAILURES].sum())
        shares = {end: round(float(ended[end]) / failed, 4) for end in FAILURES}
        endings = {end.name.lower().replace("_", "-"): x for end, x in shares.items() if x}
        return Prediction(min(math.log2(failed), 0.0), first.t_pass, first.t_fail, endings)

    return Calculation("approximation", assumptions, compute, size * len(chains))


def _sendrier_vasseur(task: Task, cap: int, cutoffs: Cutoffs) -> Calculation:
    _require_instances(task)
    threshold, majority = task.decoder["threshold"], task.code.majority
    _require(
        (threshold.get("errors") == "oracle", 'the rule `syndrome` with errors = "oracle"'),
        (
            threshold["minimum"] in (majority, majority + 1),
            f"a `minimum` of {majority} or {majority + 1}",
        ),
    )
    return _chain_calculation(
        [SendrierVasseur(task.code, *_cutoffs_for(task, cap, cutoffs, usual_t_pass=2))],
        "(d * t_fail)^2",
        "The model sendrier-vasseur is an approximation, and misses the error floor. It assumes "
        "fresh independent counters after each flip, no cap, and its authors' oracle threshold, "
        "which is always above the majority and differs a little from the rule `syndrome`.",
    )


def _thresholds_by_weight(task: Task) -> Array:
    threshold, code = task.decoder["threshold"], task.code
    needed = "a threshold that depends on S alone"
    # The tables of the other choices depend on more, and can take minutes to build.
    _require((threshold.get("errors", "initial") == "initial", needed))
    table = THRESHOLD.build(threshold, code)
    if not isinstance(table, Steps):
        table = Steps(Input.SYNDROME, (0,), (table,))
    is_flat = not any(isinstance(outcome, Steps) for outcome in table.outcomes)
    _require((table.input == Input.SYNDROME and is_flat, needed))
    steps = np.searchsorted(table.starts, np.arange(code.r + 1), side="right") - 1
    thresholds = np.minimum(np.array(table.outcomes)[steps], code.d + 1)
    _require((2 * thresholds[1:].min() > code.d, "thresholds above d/2, so that flips lower S"))
    return np.asarray(thresholds)


def _arpin(task: Task, cap: int, cutoffs: Cutoffs) -> Calculation:
    _require_instances(task, [*_ORDINARY_KEYS, "fixed"])
    code, key = task.code, task.instances["keys"].get("h")
    thresholds = _thresholds_by_weight(task)
    t_pass, t_fail = _cutoffs_for(task, cap, cutoffs, usual_t_pass=0)
    blocks = [degrees_of(block, code.r) for block in key] if key else [perfect_degrees(code)]
    _require(
        (code.n0 == 2, "n0 = 2"),
        (code.r % 2, "an odd r, without which a near-codeword can have a lighter syndrome"),
        (min(blocks[0].values()) >= 0, "r of at least d(d + 1)/2, or else a fixed key"),
    )
    return _chain_calculation(
        [Arpin(code, t_pass, t_fail, degrees, thresholds) for degrees in blocks],
        "(d + 1)(d * t_fail)^2",
        "The model arpin is an approximation. It assumes fresh independent counters after each "
        "flip, no cap, and a uniform choice among the positions that reach the threshold. It "
        "follows one near-codeword only. "
        + (
            "It sees a fixed key only through that word, and so misses most of a weak key's harm."
            if key
            else "It assumes a perfect key, which is optimistic in the error floor."
        ),
    )


def _bf_max(task: Task, cap: int, cutoffs: Cutoffs) -> Calculation:
    _require_instances(task)
    _require_no_repair(task)
    _require((cap == task.code.t, f"a cap of t = {task.code.t}, not {cap}"))
    return Calculation(
        "approximation",
        "The model bf-max is an approximation, and can be too low as well as too high. It assumes "
        "independent counters and a uniform residual after each flip, and counts a tie between a "
        "right and a wrong position as a failure.",
        lambda: Prediction(log2_bf_max(task.code)),
    )


def _ledacrypt(task: Task, cap: int, cutoffs: Cutoffs) -> Calculation:
    _require_instances(task)
    _require_no_repair(task)
    _require((cap >= 2, "a cap of at least 2"))
    threshold, correctable = task.decoder["first_threshold"], task.decoder["correctable"]
    is_filtered = task.instances["keys"].get("correctable", 0) >= correctable
    return Calculation(
        "approximation" if is_filtered else "approximation for filtered keys only",
        "The model ledacrypt is LEDAcrypt's bound, for the keys that pass its filter. It takes the "
        "flips of the first step as independent. Errors that share checks are missed together, so "
        "counts exceed it where few errors are `correctable`, and it is no bound here.",
        lambda: Prediction(log2_ledacrypt(task.code, threshold, correctable)),
    )


MODELS = {
    "syndrome-weight": Model(None, _syndrome_weight),
    "sendrier-vasseur": Model("step-by-step", _sendrier_vasseur),
    "arpin": Model("step-by-step", _arpin),
    "bf-max": Model("bf-max", _bf_max),
    "ledacrypt": Model("ledacrypt", _ledacrypt),
}
