"""Shows the algebraic conditions of block sizes, their costs, and the costs of attacks.

- `r`, `prime`, `two_is_primitive`, `order_of_two`, `public_key_bits`, `public_key_bytes`: the
  block size.
- `padding_avx2_bytes`, `padding_avx512_bytes`, `padding_avx2_sliced_bits`,
  `padding_avx512_sliced_bits`: up to a multiple of 512 or 2048 bytes, and of 256 or 512 bits.
- `rejection_rate`, `error_rejection_rate`: in drawing a position below r, or n0·r.
- `fake_bits`: the least w with C(d + w, d) > 2^(2·security), which hides a block.
- `rough_message_attack_bits`, `rough_key_attack_bits`, `rough_attack_bits`: log2 of the
  iterations of Prange's algorithm. They are no security claim.
- `message_attack_bits`, `key_attack_bits`, `attack_model`, `broken`: log2 of the bit operations
  of Stern's algorithm, with free memory and for a primitive r. Later algorithms are a few bits
  cheaper. These need the extra `attacks`, at most 100 sizes, and weights up to 1,500.
"""

import sys
from argparse import ArgumentParser, Namespace

from qcdfr._cli import flags
from qcdfr._methods.params import BlockSize, block_sizes
from qcdfr._views.params import size_columns, size_notes
from qcdfr._views.tables import aligned
from qcdfr._views.terminal import wrapped


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("listed", metavar="R", nargs="*", help="a block size")
    flags.add(parser, "--near R", "list R, and the five primes on each side of it")
    flags.add(parser, "--between A B", "list the primes from A to B")
    flags.add_shared(parser, "prime", "primitive")
    flags.add(parser, "--n0 N0", "the number of blocks (default: 2)", default=2)
    parser.add_argument("-d", "--d", help="the column weight")
    parser.add_argument("-t", "--t", help="the error weight")
    flags.add(parser, "--security BITS", "the level to check (default: 128)", default=128)
    flags.add_format(parser)


def _as_table(rows: list[BlockSize]) -> str:
    if not rows:
        return "No such r."
    return "\n".join([aligned(size_columns(rows)), "", *wrapped(size_notes(rows))])


def main(arguments: Namespace) -> None:
    rows = block_sizes(**flags.given(arguments))
    if not rows and arguments.format == "csv":
        print("qcdfr: no such r", file=sys.stderr)
    flags.show(arguments, rows, _as_table)
