"""Instance families: which keys and errors the trials draw (engine/src/instances)."""

import math

from qcdfr._base.errors import InputError
from qcdfr._study.given_instances import read_key
from qcdfr._study.kinds import CORRECTABLE, EngineSettings
from qcdfr._study.schema import (
    Choice,
    Field,
    Fields,
    Option,
    Settings,
    integer,
    name_or_none,
    one_of,
    real,
)
from qcdfr._theory.block_sizes import is_prime
from qcdfr._theory.code import MAX_COLUMN_WEIGHT, Code, possible_overlaps, word_weight
from qcdfr._theory.densities import fourier_pass_rate
from qcdfr._theory.spectrum import KeyFilter, sample_ledacrypt_pass_rate, sample_pass_rates

MAX_TRIALS_PER_KEY = 10**6
NEAR_CODEWORD_SETS = ["N", "2N", "C", "half-codeword"]
# Pairs of indices that a filter may look at for one key: about a tenth of a second.
_MOST_FILTER_PAIRS = 2**28
_FREQUENCIES_TO_A_PAIR = 16
# Drawing disjoint pairs succeeds about once in e^this attempts.
_MOST_EXPECTED_CLASHES = 6
# Encryption takes time t^2 to draw an error.
_MOST_QCBITS_ERRORS = 16384


def _as_given(code: Code, **numbers: int) -> EngineSettings:
    return dict(numbers)


def _fixed(code: Code, *, h: list[list[int]]) -> EngineSettings:
    return {"h": tuple(index for block in h for index in block)}


def _check_filtered(code: Code, **settings: float) -> None:
    if not settings:
        raise InputError("filtered keys need a limit: `threshold`, `mu`, `nu` or `fourier`")
    if "threshold" in settings and settings.keys() & {"mu", "nu"}:
        raise InputError("`threshold` stands for both `mu` and `nu`; give either it or them")
    limits = KeyFilter.of(code, settings)
    if limits.fourier and (code.r == 2 or not is_prime(code.r)):
        raise InputError(f"fourier: this limit needs an odd prime r, not {code.r}")
    if limits.fourier and not 1 <= limits.fourier <= code.d:
        raise InputError(f"fourier: must be from 1 to d = {code.d}, not {limits.fourier:g}")
    rates = sample_pass_rates(code, limits.mu, limits.nu, passes=64)
    work = code.n0 * (code.d**2 + 64) / (rates.block * rates.together or math.ulp(1))
    if limits.fourier:
        work += code.n0 * code.d * code.r / _FREQUENCIES_TO_A_PAIR
    if work > _MOST_FILTER_PAIRS * fourier_pass_rate(code, limits.fourier):
        named = " and ".join(f"{name} = {value:g}" for name, value in settings.items())
        raise InputError(
            f"almost no key at r = {code.r}, d = {code.d} passes a filter with {named}, "
            f"so sampling would hardly end; raise {' or '.join(f'`{name}`' for name in settings)}"
        )


def _filtered(code: Code, **settings: float) -> EngineSettings:
    limits = KeyFilter.of(code, settings)
    cross = {"cross_threshold": limits.nu} if limits.nu != limits.mu else {}
    fourier = {"fourier": round(1000 * limits.fourier)} if limits.fourier else {}
    return {"threshold": limits.mu, **cross, **fourier}


def _check_ledacrypt(code: Code, *, correctable: int) -> None:
    if not sample_ledacrypt_pass_rate(code, correctable, passes=1):
        raise InputError(
            f"almost no key at r = {code.r}, d = {code.d} is proved to correct {correctable} "
            "errors, so sampling would hardly end; lower `correctable`"
        )


def _check_window(code: Code, weight: int, weight_is: str, *, window: int, outside: int) -> None:
    if not weight - outside <= window <= code.r - outside:
        raise InputError(
            f"window: must be from {weight_is} - outside = {weight - outside} "
            f"to r - outside = {code.r - outside}, not {window}"
        )


def _check_gathering(code: Code, *, window: int, outside: int, **_: str) -> None:
    _check_window(code, code.d, "d", window=window, outside=outside)


def _gathering(code: Code, *, window: int, outside: int, anchor: str = "") -> EngineSettings:
    return {"window": window, "outside": outside, **({"anchor": 1} if anchor else {})}


def _check_qcbits(code: Code) -> None:
    if code.d % 2 == 0 or code.d == code.r:
        raise InputError(
            f"qcbits inverts h_0, which needs an odd d below r, not d = {code.d} at r = {code.r}"
        )
    if code.t > _MOST_QCBITS_ERRORS:
        raise InputError(f"qcbits takes t up to {_MOST_QCBITS_ERRORS}, not {code.t}")


def _check_split(code: Code) -> None:
    if code.t % code.n0:
        raise InputError(f"split errors need t = {code.t} to be a multiple of n0 = {code.n0}")


def _check_gathered(code: Code, *, window: int, outside: int) -> None:
    share, rest = divmod(code.t, code.n0)
    if rest:
        raise InputError(f"gathered errors need t = {code.t} to be a multiple of n0 = {code.n0}")
    if outside >= share:
        raise InputError(f"outside: must be below t/n0 = {share}, not {outside}")
    _check_window(code, share, "t/n0", window=window, outside=outside)


def _check_near_codeword(code: Code, *, set: str, overlap: int) -> None:
    if set != "N" and code.n0 != 2:
        raise InputError(f"set: {set} is defined for n0 = 2 only")
    if overlap not in (possible := possible_overlaps(code, set)):
        raise InputError(
            f"overlap: must be from {possible[0]} to {possible[-1]}, not {overlap}: "
            f"t = {code.t}, and a word of {set} has weight {word_weight(code, set)}"
        )


def _near_codeword(code: Code, *, set: str, overlap: int) -> EngineSettings:
    return {"set": NEAR_CODEWORD_SETS.index(set), "overlap": overlap}


def _check_pairs(code: Code, *, distance: int) -> None:
    if code.t % 2:
        raise InputError(f"pairs need an even t, not {code.t}")
    pairs, cycles = code.t // 2, math.gcd(distance, code.r)
    fit = pairs <= cycles * (code.r // cycles // 2)
    if not fit or pairs**2 > _MOST_EXPECTED_CLASHES * (code.r - 2 * pairs + 1):
        raise InputError(f"{pairs} pairs almost always overlap in a block of {code.r}; lower t")


def _forced_overlap(code: Code) -> int:
    return max(2 * code.d - code.r, 0)


_FILTERED = {
    **dict.fromkeys(["threshold", "mu", "nu"], integer(1, MAX_COLUMN_WEIGHT + 1, None)),
    "fourier": real(None, positive=True),
}
_GATHERING = {
    "window": integer(1, lambda code: code.r, high_is="r"),
    "outside": integer(0, lambda code: code.d - 1, high_is="d - 1"),
}
_GATHERED = _GATHERING | {"outside": integer(0, lambda code: code.r, high_is="r")}
_NEAR_CODEWORD = {
    "set": one_of(*NEAR_CODEWORD_SETS, default="N"),
    "overlap": integer(0, 2 * MAX_COLUMN_WEIGHT),
}
_KEY_FAMILIES: dict[str, Option[EngineSettings]] = {
    "uniform": Option({}, _as_given),
    "fixed": Option({"h": Field(read_key, depth=2)}, _fixed),
    "filtered": Option(_FILTERED, _filtered, _check_filtered),
    "weak-1": Option({"f": integer(1, lambda code: code.d, high_is="d")}, _as_given),
    "weak-2": Option(
        {"m": integer(_forced_overlap, lambda code: code.d - 1, high_is="d - 1")}, _as_given
    ),
    "weak-3": Option({"m": integer(_forced_overlap, lambda code: code.d, high_is="d")}, _as_given),
    "gathering": Option(
        _GATHERING | {"anchor": name_or_none("one", when_omitted="one")},
        _gathering,
        _check_gathering,
    ),
    "ledacrypt": Option({"correctable": CORRECTABLE}, _as_given, _check_ledacrypt),
    "qcbits": Option({}, _as_given, _check_qcbits),
}
_ERROR_FAMILIES: dict[str, Option[EngineSettings]] = {
    "uniform": Option({}, _as_given),
    "split": Option({}, _as_given, _check_split),
    "near-codeword": Option(_NEAR_CODEWORD, _near_codeword, _check_near_codeword),
    "gathered": Option(_GATHERED, _as_given, _check_gathered),
    "pairs": Option(
        {"distance": integer(1, lambda code: code.r // 2, high_is="r/2")}, _as_given, _check_pairs
    ),
}
KEYS = Choice("family", _KEY_FAMILIES, default="uniform")
ERRORS = Choice("family", _ERROR_FAMILIES, default="uniform")
INSTANCES: Fields = {
    "trials_per_key": integer(1, MAX_TRIALS_PER_KEY, 1),
    "keys": KEYS,
    "errors": ERRORS,
    "syndrome_noise": integer(0, lambda code: code.r, 0, high_is="r"),
}


def instances_as_written(instances: Settings) -> Settings:
    """A task leaves `anchor` out where it has none, and a study where it has one."""
    if instances.get("keys", {}).get("family") != "gathering":
        return instances
    return instances | {
        "keys": instances["keys"] | {"anchor": instances["keys"].get("anchor", "none")}
    }
