"""What share of uniform instances a family stands for. Natural logarithms, as they get tiny."""

import math
from typing import Any

from qcdfr._theory.code import Code, word_weight
from qcdfr._theory.spectrum import sample_ledacrypt_pass_rate, sample_pass_rates


def _log_ways(n: int, k: int) -> float:
    return math.lgamma(n + 1) - math.lgamma(k + 1) - math.lgamma(n - k + 1)


def _log_overlap(length: int, marked: int, drawn: int, overlap: int) -> float:
    ways = _log_ways(marked, overlap) + _log_ways(length - marked, drawn - overlap)
    return ways - _log_ways(length, drawn)


def _log_any_of(chances: int, log_each: float) -> float:
    """ln(1 - (1 - p)^K)"""
    if log_each < -600:
        return math.log(chances) + log_each
    if log_each > -1e-9:
        return 0.0
    return math.log(-math.expm1(chances * math.log1p(-math.exp(log_each))))


def _log_key_density(code: Code, keys: dict[str, Any]) -> float | None:
    r, d, scales = code.r, code.d, code.n0 * (code.r // 2)
    match keys:
        case {"family": "uniform"}:
            return 0.0
        case {"family": "filtered", "threshold": threshold}:
            rates = sample_pass_rates(code, threshold, passes=4000)
            density = rates.block**code.n0 * rates.together
            return math.log(density) if density else None
        case {"family": "ledacrypt", "correctable": correctable}:
            density = sample_ledacrypt_pass_rate(code, correctable, passes=1000)
            return math.log(density) if density else None
        case {"family": "weak-1", "f": f}:
            return _log_any_of(r * scales, _log_overlap(r, f, d, f))
        case {"family": "weak-2", "m": m}:
            ways = _log_ways(d - 1, d - m - 1) + _log_ways(r - d - 1, d - m - 1)
            return _log_any_of(scales, math.log(r / (d - m)) + ways - _log_ways(r, d))
        case {"family": "weak-3", "m": m}:
            return _log_any_of(r, _log_overlap(r, d, d, m))
        case {"family": "gathering", "window": window, "outside": outside}:
            # Counting only windows that begin with a one avoids counting a key for each slide.
            begins_with_one = math.log((d - outside) / window)
            # The keys drawn stand for those with the window in any block and under any multiplier.
            log_each = _log_overlap(r, window, d, d - outside) + begins_with_one
            return _log_any_of(r * scales, log_each)
    return None


def _words_and_chance(code: Code, near_codeword_set: str, overlap: int) -> tuple[int, float]:
    words = {"2N": code.r**2, "C": code.r}.get(near_codeword_set, code.n)
    return words, _log_overlap(code.n, word_weight(code, near_codeword_set), code.t, overlap)


def log_expected_words(code: Code, near_codeword_set: str, overlap: int) -> float:
    """ln(K p): how many of the set's words a uniform error overlaps in exactly that many places."""
    words, log_each = _words_and_chance(code, near_codeword_set, overlap)
    return math.log(words) + log_each


def _log_split(code: Code) -> float:
    return code.n0 * _log_ways(code.r, code.t // code.n0) - _log_ways(code.n, code.t)


def log_error_density(code: Code, errors: dict[str, Any]) -> float | None:
    match errors:
        case {"family": "uniform"}:
            return 0.0
        case {"family": "split"}:
            return _log_split(code)
        case {"family": "near-codeword", "set": name, "overlap": overlap}:
            return _log_any_of(*_words_and_chance(code, name, overlap))
        case {"family": "gathered", "window": window, "outside": outside}:
            share = code.t // code.n0
            ways = _log_ways(window - 1, share - outside - 1) + _log_ways(code.r - window, outside)
            gathered = _log_any_of(code.r, ways - _log_ways(code.r, share))
            return gathered + _log_split(code)
        case {"family": "pairs", "distance": distance} if math.gcd(distance, code.r) == 1:
            pairs = code.t // 2
            matchings = math.log(code.r / (code.r - pairs)) + _log_ways(code.r - pairs, pairs)
            return matchings - _log_ways(code.n, code.t)
    return None


def log_density(code: Code, instances: dict[str, Any]) -> float | None:
    """Of keys and errors together. A fixed key counts as given; None if it is unknown."""
    keys = instances["keys"]
    of_keys = 0.0 if keys["family"] == "fixed" else _log_key_density(code, keys)
    of_errors = log_error_density(code, instances["errors"])
    return None if of_keys is None or of_errors is None else of_keys + of_errors
