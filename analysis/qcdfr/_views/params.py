"""The table of `qcdfr params`."""

from collections.abc import Sequence

from qcdfr._base.text import setting
from qcdfr._methods.params import BlockSize


def _attacked(row: BlockSize) -> str:
    if row.rough_attack_bits is None:
        return "-"
    return "message" if row.rough_attack_bits == row.rough_message_attack_bits else "key"


def size_columns(rows: Sequence[BlockSize]) -> dict[str, list[str]]:
    columns = {
        "r": [str(row.r) for row in rows],
        "prime": ["yes" if row.prime else "no" for row in rows],
        "2 primitive": ["yes" if row.two_is_primitive else "no" for row in rows],
        "key bytes": [str(row.public_key_bytes) for row in rows],
        "pad bytes": [f"{row.padding_avx2_bytes} / {row.padding_avx512_bytes}" for row in rows],
        "pad bits": [
            f"{r.padding_avx2_sliced_bits} / {r.padding_avx512_sliced_bits}" for r in rows
        ],
        "rejected": [f"{100 * row.rejection_rate:.2f} %" for row in rows],
    }
    if rows[0].d is not None:
        columns["fake bits"] = [setting(row.fake_bits) for row in rows]
    if rows[0].t is not None:
        costs = [row.rough_attack_bits for row in rows]
        columns["attack (rough)"] = ["-" if cost is None else f"2^{cost:.0f}" for cost in costs]
        columns["on"] = [_attacked(row) for row in rows]
    return columns


def size_notes(rows: Sequence[BlockSize]) -> list[str]:
    notes = [
        "Padding is for AVX2 / AVX-512: in bytes at one byte a position, in bits when bit-sliced.",
        "`rejected` is the share of ceil(log2 r)-bit draws that are not below r.",
    ]
    if rows[0].t is not None:
        notes.append(
            "The attack cost is rough: it counts Prange's iterations. It is no security claim."
        )
        notes.append(
            "It leaves out the attack on the key, which can be far cheaper; give --d to include it."
            if rows[0].d is None
            else "It is that of the cheaper of two attacks, on the message and on the key."
        )
        if not all(row.prime for row in rows):
            notes.append(
                "Where r is not prime, attacks that fold the code can be far cheaper still."
            )
    return notes
