"""What a block size r offers and costs, apart from its DFR."""

import itertools
from collections.abc import Sequence

from qcdfr._base.errors import InputError, located
from qcdfr._base.reading import read_integer
from qcdfr._report.rows import Row
from qcdfr._theory.block_sizes import (
    admissible,
    fake_bits,
    order_of_two,
    rejection_rate,
    rough_attack_bits,
)
from qcdfr._theory.code import MAX_BLOCK_SIZE, MAX_BLOCKS, MAX_COLUMN_WEIGHT

SMALLEST_R = 3
_NEIGHBOURS = 5
_REGISTER_BITS = {"avx2": 256, "avx512": 512}
# Drucker and Gueron keep one byte a position, and fill 16 or 32 registers at a time.
_CHUNK_BYTES = {"avx2": 2**9, "avx512": 2**11}


def read_r(value: object) -> int:
    return read_integer(value, SMALLEST_R, MAX_BLOCK_SIZE)


def read_between(between: Sequence[object]) -> range:
    with located("--between"):
        if len(between) != 2:
            raise InputError("give the first and the last r")
        first, last = sorted(map(read_r, between))
    return range(first, last + 1)


def _row(r: int, n0: int, t: int | None, fake: int | None, d: int | None) -> Row:
    order = order_of_two(r)
    row = {
        "r": r,
        "prime": order is not None,
        "two_is_primitive": order == r - 1,
        "order_of_two": order,
        "public_key_bits": (n0 - 1) * r,
        "public_key_bytes": (n0 - 1) * -(-r // 8),
        **{f"padding_{name}_bytes": -r % size for name, size in _CHUNK_BYTES.items()},
        **{f"padding_{name}_sliced_bits": -r % size for name, size in _REGISTER_BITS.items()},
        "rejection_rate": rejection_rate(r),
        "error_rejection_rate": rejection_rate(n0 * r),
    }
    if d is not None and fake is not None:
        row["fake_bits"] = fake if fake < r - d else None
    if t is not None:
        row["rough_attack_bits"] = rough_attack_bits(n0, r, t)
    return row


def _sizes(
    listed: Sequence[object],
    near: object,
    between: Sequence[object] | None,
    prime: bool,
    primitive: bool,
) -> list[int]:
    if bool(listed) + (near is not None) + (between is not None) != 1:
        raise InputError("give either values of r, or --near R, or --between A B")
    if listed:
        with located("r"):
            return list(admissible(list(map(read_r, listed)), prime=prime, primitive=primitive))
    if between is not None:
        return list(admissible(read_between(between), prime=True, primitive=primitive))
    with located("--near"):
        centre = read_r(near)
    sides = range(centre - 1, SMALLEST_R - 1, -1), range(centre + 1, MAX_BLOCK_SIZE + 1)
    sizes = list(admissible([centre], prime=prime, primitive=primitive))
    for side in sides:
        sizes += itertools.islice(admissible(side, prime=True, primitive=primitive), _NEIGHBOURS)
    return sorted(sizes)


def block_size_rows(
    listed: Sequence[object],
    *,
    near: object = None,
    between: Sequence[object] | None = None,
    prime: bool = False,
    primitive: bool = False,
    n0: object = 2,
    d: object = None,
    t: object = None,
    security: object = 128,
) -> list[Row]:
    with located("--n0"):
        blocks = read_integer(n0, 2, MAX_BLOCKS)
    with located("--d"):
        weight = None if d is None else read_integer(d, 1, MAX_COLUMN_WEIGHT)
    with located("--t"):
        errors = None if t is None else read_integer(t, 0, MAX_BLOCKS * MAX_BLOCK_SIZE)
    with located("--security"):
        level = read_integer(security, 1, 512)
    fake = None if weight is None else fake_bits(weight, level)
    sizes = _sizes(listed, near, between, prime, primitive)
    return [_row(r, blocks, errors, fake, weight) for r in sizes]
