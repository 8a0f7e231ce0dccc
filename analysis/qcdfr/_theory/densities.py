"""What share of uniform instances a family stands for. Natural logarithms, as they get tiny."""

import math
from typing import Any

from scipy import special

from qcdfr._theory.code import Code, word_weight
from qcdfr._theory.spectrum import (
    KeyFilter,
    sample_fourier_pass_rate,
    sample_ledacrypt_pass_rate,
    sample_pass_rates,
)

# A sample of keys would not see a filter that rejects fewer.
_RARE_REJECTION = 0.02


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


def _log_multiplicity(code: Code, m: int) -> float:
    """That one distance has exactly that multiplicity in one block."""
    r, d = code.r, code.d
    ways = _log_ways(d - 1, d - m - 1) + _log_ways(r - d - 1, d - m - 1)
    return math.log(r / (d - m)) + ways - _log_ways(r, d)


def _chance_of_coefficient(d: int, size: float) -> float:
    """That a sum of d random phases is that large, by the saddle-point approximation."""

    def mean_cosine(tilt: float) -> float:
        return float(special.i1e(tilt) / special.i0e(tilt))

    mean = min(size / d, 0.999)
    tilt = 2 * mean
    for _ in range(40):
        variance = 1 - mean_cosine(tilt) / tilt - mean_cosine(tilt) ** 2
        tilt += (mean - mean_cosine(tilt)) / variance
    exponent = d * (math.log(special.i0e(tilt)) + tilt * (1 - mean))
    return math.exp(exponent) * math.sqrt(mean / (tilt * variance))


def fourier_pass_rate(code: Code, limit: float | None) -> float:
    if not limit or _large_coefficients(code, limit) < _RARE_REJECTION:
        return math.exp(-_large_coefficients(code, limit))
    return sample_fourier_pass_rate(code, limit) ** code.n0


def _large_coefficients(code: Code, limit: float | None) -> float:
    return code.n0 * (code.r // 2) * _chance_of_coefficient(code.d, limit) if limit else 0.0


def _frequent_distances(code: Code, limits: KeyFilter) -> float:
    """How many distances and shifts of a uniform key reach the limits, on average."""
    r, d, forced = code.r, code.d, 2 * code.d - code.r
    within = (_log_multiplicity(code, m) for m in range(max(limits.mu, forced), d))
    between = (_log_overlap(r, d, d, m) for m in range(max(limits.nu, forced), d + 1))
    distances, shifts = code.n0 * (r // 2), math.comb(code.n0, 2) * r
    return distances * sum(map(math.exp, within)) + shifts * sum(map(math.exp, between))


def _filter_density(code: Code, limits: KeyFilter) -> float:
    if (frequent := _frequent_distances(code, limits)) < _RARE_REJECTION:
        return math.exp(-frequent) * fourier_pass_rate(code, limits.fourier)
    rates = sample_pass_rates(code, limits.mu, limits.nu, passes=4000)
    return rates.block**code.n0 * rates.together * fourier_pass_rate(code, limits.fourier)


def share_rejected(code: Code, keys: dict[str, Any]) -> float | None:
    """Of uniform keys. None unless the family is a filter."""
    if keys["family"] == "filtered":
        limits = KeyFilter.of(code, keys)
        reaching = _frequent_distances(code, limits) + _large_coefficients(code, limits.fourier)
        if reaching < _RARE_REJECTION:
            return -math.expm1(-reaching)
    elif keys["family"] != "ledacrypt":
        return None
    logarithm = _log_key_density(code, keys)
    return 1.0 if logarithm is None else 1 - math.exp(logarithm)


def _log_key_density(code: Code, keys: dict[str, Any]) -> float | None:
    r, d, scales = code.r, code.d, code.n0 * (code.r // 2)
    match keys:
        case {"family": "uniform"}:
            return 0.0
        case {"family": "filtered"}:
            density = _filter_density(code, KeyFilter.of(code, keys))
            return math.log(density) if density else None
        case {"family": "ledacrypt", "correctable": correctable}:
            density = sample_ledacrypt_pass_rate(code, correctable, passes=1000)
            return math.log(density) if density else None
        case {"family": "weak-1", "f": f}:
            return _log_any_of(r * scales, _log_overlap(r, f, d, f))
        case {"family": "weak-2", "m": m}:
            return _log_any_of(scales, _log_multiplicity(code, m))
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
