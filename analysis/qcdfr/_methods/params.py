"""What a block size r offers and costs, apart from its DFR."""

import itertools
from collections.abc import Sequence
from dataclasses import dataclass, field

from qcdfr._base.errors import InputError, located
from qcdfr._base.reading import read_integer, refuse_list
from qcdfr._base.records import Columns, Record
from qcdfr._theory.attacks import (
    attack_model,
    has_estimator,
    key_attack_bits,
    message_attack_bits,
)
from qcdfr._theory.block_sizes import (
    admissible,
    fake_bits,
    order_of_two,
    rejection_rate,
    rough_key_attack_bits,
    rough_message_attack_bits,
)
from qcdfr._theory.code import MAX_BLOCK_SIZE, MAX_BLOCKS, MAX_COLUMN_WEIGHT, SMALLEST_USUAL_R

SMALLEST_R = 3
_NEIGHBOURS = 5
# The estimator takes up to a tenth of a second for each.
MOST_SIZES_WITH_ATTACKS = 100


@dataclass(frozen=True)
class AttackCosts(Record):
    """As log2. None without the estimator, or for a weight that is unknown or out of its range."""

    message_attack_bits: float | None
    key_attack_bits: float | None
    attack_model: str | None

    @property
    def known(self) -> dict[str, float]:
        costs = {"message": self.message_attack_bits, "key": self.key_attack_bits}
        return {name: bits for name, bits in costs.items() if bits is not None}


_NO_COSTS = AttackCosts(None, None, None)


def attack_costs(n0: int, r: int | None, d: int | None, t: int | None) -> AttackCosts:
    if not (r and (d or t) and has_estimator()):
        return _NO_COSTS
    message = message_attack_bits(n0, r, t) if t else None
    return AttackCosts(message, key_attack_bits(n0, r, d) if d else None, attack_model())


@dataclass(frozen=True)
class BlockSize(Record):
    r: int
    prime: bool
    two_is_primitive: bool
    order_of_two: int | None
    public_key_bits: int
    public_key_bytes: int
    # Drucker and Gueron keep one byte a position, and fill 16 or 32 registers at a time.
    padding_avx2_bytes: int
    padding_avx512_bytes: int
    padding_avx2_sliced_bits: int
    padding_avx512_sliced_bits: int
    rejection_rate: float
    error_rejection_rate: float
    # These are columns only if the weight that they need was given.
    fake_bits: int | None
    rough_attack_bits: float | None  # the smaller of the next two
    rough_message_attack_bits: float | None
    rough_key_attack_bits: float | None
    attacks: AttackCosts
    broken: bool | None  # whether an attack costs less than the security level
    security: int = field(repr=False)
    d: int | None = field(repr=False)
    t: int | None = field(repr=False)

    def columns(self) -> Columns:
        absent = []
        if self.d is None:
            absent += ["fake_bits", "rough_key_attack_bits", "key_attack_bits"]
        if self.t is None:
            absent += ["rough_attack_bits", "rough_message_attack_bits", "message_attack_bits"]
        if self.d is None and self.t is None:
            absent += ["attack_model", "broken"]
        return {name: value for name, value in super().columns().items() if name not in absent}


def read_r(value: object) -> int:
    refuse_list(value, SMALLEST_USUAL_R, "{}")
    return read_integer(value, SMALLEST_R, MAX_BLOCK_SIZE)


def read_between(between: Sequence[object]) -> range:
    with located("--between"):
        if len(between) != 2:
            raise InputError("give the first and the last r")
        first, last = sorted(map(read_r, between))
    return range(first, last + 1)


def public_key_bytes(n0: int, r: int) -> int:
    return (n0 - 1) * -(-r // 8)


def _block_size(
    r: int,
    n0: int,
    d: int | None,
    t: int | None,
    fake: int | None,
    security: int,
    attacks: AttackCosts,
) -> BlockSize:
    order = order_of_two(r)
    message = None if t is None else rough_message_attack_bits(n0, r, t)
    key = None if d is None else rough_key_attack_bits(n0, r, d)
    is_cheap = any(bits < security for bits in attacks.known.values())
    return BlockSize(
        r=r,
        prime=order is not None,
        two_is_primitive=order == r - 1,
        order_of_two=order,
        public_key_bits=(n0 - 1) * r,
        public_key_bytes=public_key_bytes(n0, r),
        padding_avx2_bytes=-r % 2**9,
        padding_avx512_bytes=-r % 2**11,
        padding_avx2_sliced_bits=-r % 256,
        padding_avx512_sliced_bits=-r % 512,
        rejection_rate=rejection_rate(r),
        error_rejection_rate=rejection_rate(n0 * r),
        fake_bits=fake if d and fake is not None and fake < r - d else None,
        rough_attack_bits=message if message is None or key is None else min(message, key),
        rough_message_attack_bits=message,
        rough_key_attack_bits=key,
        attacks=attacks,
        broken=is_cheap if is_cheap or len(attacks.known) == 2 else None,
        security=security,
        d=d,
        t=t,
    )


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


def block_sizes(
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
) -> list[BlockSize]:
    blocks = read_integer(n0, 2, MAX_BLOCKS, "--n0")
    weight = None if d is None else read_integer(d, 1, MAX_COLUMN_WEIGHT, "--d")
    errors = None if t is None else read_integer(t, 0, MAX_BLOCKS * MAX_BLOCK_SIZE, "--t")
    level = read_integer(security, 1, 512, "--security")
    fake = None if weight is None else fake_bits(weight, level)
    sizes = _sizes(listed, near, between, prime, primitive)
    are_few = len(sizes) <= MOST_SIZES_WITH_ATTACKS
    costs = {r: attack_costs(blocks, r, weight, errors) if are_few else _NO_COSTS for r in sizes}
    return [_block_size(r, blocks, weight, errors, fake, level, costs[r]) for r in sizes]
