from dataclasses import dataclass

MAX_BLOCKS = 8
MAX_BLOCK_SIZE = 2**20
# Smaller block sizes are allowed, but nobody who writes "12,323" means r = 12 and r = 323.
SMALLEST_USUAL_R = 100
MAX_COLUMN_WEIGHT = 1023


@dataclass(frozen=True)
class Code:
    """`n0` circulant blocks of size `r` and column weight `d`, and errors of weight `t`."""

    r: int
    d: int
    t: int
    n0: int = 2

    @property
    def n(self) -> int:
        return self.n0 * self.r

    @property
    def row_weight(self) -> int:
        return self.n0 * self.d

    @property
    def majority(self) -> int:
        return (self.d + 1) // 2


def word_weight(code: Code, near_codeword_set: str) -> int:
    return 2 * code.d if near_codeword_set in ("2N", "C") else code.d


def possible_overlaps(code: Code, near_codeword_set: str) -> range:
    weight = word_weight(code, near_codeword_set)
    return range(max(code.t - (code.n - weight), 0), min(weight, code.t) + 1)
