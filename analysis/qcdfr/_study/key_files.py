"""Reads the files that hold a study's fixed keys."""

import re
import struct
from pathlib import Path
from typing import Any

from qcdfr._base.errors import InputError, located
from qcdfr._base.reading import read_integer, read_text
from qcdfr._study.given_instances import in_own_terms, json_objects, listed_failures
from qcdfr._study.schema import swept_values

_KNOWN_ANSWER = re.compile(r"^\s*pk\s*=\s*(\w*)\s*^\s*sk\s*=\s*(\w*)", re.MULTILINE)
# BIKE's secret key ends with the value that replaces the message when decoding fails.
_SIGMA_BYTES = 32


def _known_answer_key(public: str, secret: str) -> list[list[int]]:
    """The secret key is both blocks as bits, and sigma.

    awslabs/bike-kem puts their 32-bit indices before the blocks, and the public key after them.
    """
    try:
        size, data = len(bytes.fromhex(public)), bytes.fromhex(secret)
    except ValueError:
        raise InputError("pk and sk must be whole bytes in hexadecimal") from None
    is_short = len(data) == 2 * size + _SIGMA_BYTES
    start = 0 if is_short else max(len(data) - 3 * size - _SIGMA_BYTES, 0)
    blocks = [data[at : at + size] for at in (start, start + size)]
    key = [[i for i in range(8 * len(b)) if b[i // 8] >> i % 8 & 1] for b in blocks]
    indices = struct.unpack_from(f"<{start // 4}I", data)
    d = len(key[0])
    if not is_short and (not start or [sorted(indices[:d]), sorted(indices[d:])] != key):
        raise InputError("sk is cut short, or is not laid out as a secret key of BIKE")
    return key


def _json_keys(text: str) -> list[Any]:
    keys = []
    for where, record in json_objects(text):
        with located(where):
            given = in_own_terms(record)
            holders = [given.get("fixed_key") or given]
            if holders == [given] and "decoding_failures" in given:
                holders = listed_failures(given)
            keys += [in_own_terms(holder).get("h") for holder in holders]
    if not keys or None in keys:
        raise InputError('must hold one key, as {"h": [[...], [...]]}')
    return keys


def _chosen(entry: Any, count: int) -> list[int]:
    with located("entry"):
        wanted = [0] if entry is None else swept_values(entry)
        last = "the file's last key, counted from 0"
        return [read_integer(each, 0, count - 1, high_is=last) for each in wanted]


def read_key_file(path: Path, entry: Any = None) -> list[Any]:
    """The supports of a file's key, or of each key that `entry` numbers."""
    text = read_text(path)
    with located(path):
        if answers := _KNOWN_ANSWER.findall(text):
            return [_known_answer_key(*answers[at]) for at in _chosen(entry, len(answers))]
        if "{" in text:
            keys = _json_keys(text)
        else:
            blocks = re.findall(r"\[([^][]*)\]", text) or text.splitlines()
            keys = [[re.findall(r"[^\s,;]+", block) for block in blocks if block.strip(" \t,;")]]
        if entry is None and any(key != keys[0] for key in keys):
            raise InputError(
                f"must hold one key, but lists {len(keys):,}; choose with `entry`, as in entry = 0"
            )
        return [keys[at] for at in _chosen(entry, len(keys))]
