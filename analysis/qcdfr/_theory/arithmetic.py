"""How often the shortened arithmetic of Guimarães's thesis fails: equations 4.1 and 4.5."""

import bisect
import math
from fractions import Fraction

import numpy as np
from scipy import special

from qcdfr._base.errors import InputError, located
from qcdfr._base.reading import read_integer, read_number, shown
from qcdfr._theory.code import MAX_BLOCK_SIZE, MAX_COLUMN_WEIGHT

# Of large integers: a few seconds.
_MOST_PRODUCTS = 5 * 10**6


def log2_inversion_failure(r: int, factor: float) -> float:
    """log2 of the chance that the shortened inversion needs more than `factor` of its 2r steps.

    This is equation 4.1 of Guimarães's thesis, which takes each step to be needed with
    probability 1/2.

    Args:
        r: The block size.
        factor: The share of the 2r steps that the inversion performs, above 0 and at most 1.

    Returns:
        The base-2 logarithm of the failure probability; minus infinity if it cannot fail.

    Example:
        >>> round(qcdfr.log2_inversion_failure(32749, 0.5255), 1)
        -128.2
    """
    steps = 2 * read_integer(r, 3, MAX_BLOCK_SIZE, "r")
    with located("factor"):
        if not 0 < (share := Fraction(read_number(factor))) <= 1:
            raise InputError(f"must be above 0 and at most 1, not {shown(factor)}")
    too_many = np.arange(math.ceil(share * steps) + 1, steps + 1)
    if not len(too_many):
        return -math.inf
    log_ways = -special.betaln(too_many + 1, steps - too_many + 1) - math.log(steps + 1)
    return min(float(special.logsumexp(log_ways)) / math.log(2) - steps, 0.0)


def log2_multiplication_failure(r: int, d: int, longest_gap: int, auxiliary: int) -> float:
    """log2 of the share of supports whose gaps need more than `auxiliary` monomials to bridge.

    This is equation 4.5: of the ways to write r as d positive gaps, those in which the sum of
    floor(gap / longest_gap) exceeds `auxiliary`. It bounds the failures of our constant-time
    multiplication from above.

    Args:
        r: The block size.
        d: The number of ones in the support.
        longest_gap: The longest gap between two ones that the multiplication takes in one step.
        auxiliary: The number of extra monomials that are available to split longer gaps.

    Returns:
        The base-2 logarithm of that share; minus infinity if no support needs more.

    Example:
        >>> round(qcdfr.log2_multiplication_failure(32749, 137, 1024, 21), 1)
        -140.5
    """
    r = read_integer(r, 3, MAX_BLOCK_SIZE, "r")
    d = read_integer(d, 1, min(r, MAX_COLUMN_WEIGHT), "d")
    longest_gap = read_integer(longest_gap, 1, MAX_BLOCK_SIZE, "longest_gap")
    auxiliary = read_integer(auxiliary, 0, MAX_BLOCK_SIZE, "auxiliary")
    if auxiliary >= r // longest_gap:
        return -math.inf
    if not _is_countable(r, d, longest_gap):
        raise InputError(
            f"longest_gap: counting takes too long with {longest_gap} at r = {r}, d = {d}; raise it"
        )
    counts = _compositions_by_violations(r, d, longest_gap)
    failing = sum(counts[auxiliary + 1 :])
    return math.log2(failing) - math.log2(sum(counts)) if failing else -math.inf


def _is_countable(r: int, d: int, longest_gap: int) -> bool:
    spans = r // longest_gap + 1
    return d * spans * min(d, spans) <= _MOST_PRODUCTS


def _compositions_by_violations(r: int, d: int, longest_gap: int) -> list[int]:
    """Entry H is the thesis's C[d, r, H], exactly, but without its table of d * r * H entries.

    With z = x^longest_gap, and y marking violations, a gap has the generating function G - 1,
    where G = (1 - z) / ((1 - x)(1 - yz)). This expands (G - 1)^d by the binomial theorem.
    """
    most = r // longest_gap
    # By the power of z taken so far, from the highest: the exponent of x left to 1 / (1 - x)^i.
    left = np.array([r - longest_gap * s for s in range(most, -1, -1)], dtype=object)
    violations = np.array(range(most + 1), dtype=object)
    of_x, of_y = np.ones(most + 1, dtype=object), np.ones(most + 1, dtype=object)
    counts = np.zeros(most + 1, dtype=object)
    for i in range(1, d + 1):
        signed = [(-1) ** k * math.comb(i, k) for k in range(min(i, most) + 1)]
        with_z = np.convolve(of_x, np.array(signed, dtype=object))[most::-1]
        counts += (-1) ** (d - i) * math.comb(d, i) * of_y * with_z
        of_x, of_y = of_x * (left + i) // i, of_y * (violations + i) // i
    return list(counts)


def least_factor(r: int, security: int) -> float:
    """The least factor, to four places, at which the inversion fails at most once in 2^security."""

    def suffices(parts: int) -> bool:
        return log2_inversion_failure(r, parts / 10_000) <= -security

    return bisect.bisect_left(range(10_001), True, lo=5000, key=suffices) / 10_000


def least_auxiliary(r: int, d: int, longest_gap: int, security: int) -> int:
    """The same for the multiplication; or, where that is too slow to count, what never fails."""
    if not _is_countable(r, d, longest_gap):
        return r // longest_gap
    counts = _compositions_by_violations(r, d, longest_gap)
    total = sum(counts)
    return next(h for h in range(len(counts)) if sum(counts[h + 1 :]) << security <= total)
