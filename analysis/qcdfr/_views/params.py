"""The table of `qcdfr params`."""

from collections.abc import Sequence

from qcdfr._base.text import setting
from qcdfr._report.rows import Row


def size_columns(rows: Sequence[Row]) -> dict[str, list[str]]:
    columns = {
        "r": [str(row["r"]) for row in rows],
        "prime": ["yes" if row["prime"] else "no" for row in rows],
        "2 primitive": ["yes" if row["two_is_primitive"] else "no" for row in rows],
        "key bytes": [str(row["public_key_bytes"]) for row in rows],
    }
    for heading, unit in {"pad bytes": "bytes", "pad bits": "sliced_bits"}.items():
        columns[heading] = [
            f"{row[f'padding_avx2_{unit}']} / {row[f'padding_avx512_{unit}']}" for row in rows
        ]
    columns["rejected"] = [f"{100 * row['rejection_rate']:.2f} %" for row in rows]
    if "fake_bits" in rows[0]:
        columns["fake bits"] = [setting(row["fake_bits"]) for row in rows]
    if "rough_attack_bits" in rows[0]:
        costs = [row["rough_attack_bits"] for row in rows]
        columns["attack (rough)"] = ["-" if cost is None else f"2^{cost:.0f}" for cost in costs]
    return columns


def size_notes(rows: Sequence[Row]) -> list[str]:
    notes = [
        "Padding is for AVX2 / AVX-512: in bytes at one byte a position, in bits when bit-sliced.",
        "`rejected` is the share of ceil(log2 r)-bit draws that are not below r.",
    ]
    if "rough_attack_bits" in rows[0]:
        notes.append(
            "The attack cost is rough: Prange's iterations over sqrt(r). It is no security claim."
        )
    return notes
