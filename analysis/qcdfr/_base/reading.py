"""Files and numbers as people write them."""

import numbers
import re
from decimal import Decimal, InvalidOperation
from pathlib import Path

from bs4 import UnicodeDammit

from qcdfr._base.errors import InputError, located

MAX_TRIALS = 2**62
_POWER = re.compile(
    r"(?:([\d.]+)\s*[*x]\s*)?(\d{1,9})\s*(?:\^|\*\*)\s*[{(]?([+-]?\d{1,3}(?:\.\d{1,20})?)[)}]?"
)
# A single dot may be a decimal point, so it takes two to mark thousands.
_THOUSANDS = re.compile(r"[1-9]\d{0,2}(?:([,\s'])\d{3}(?:\1\d{3})*|(?:\.\d{3}){2,})")
# What a number that was copied from a paper has in place of - and *.
_TYPESET = str.maketrans("\u2212\u00d7\u00b7", "-**")
_LONGEST_SECONDS = 1e9  # three decades: as good as no limit
_SECONDS_IN = {"s": 1, "m": 60, "min": 60, "h": 3600, "d": 86400}


def read_text(path: Path, *, max_bytes: int | None = None) -> str:
    """Reads UTF-8, UTF-16 or Windows-1252, with any line endings."""
    try:
        with path.open("rb") as file:
            data = file.read(-1 if max_bytes is None else max_bytes + 1)
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from None
    if max_bytes is not None and len(data) > max_bytes:
        raise InputError(f"{path} is larger than the limit of {max_bytes / 2**20:g} MiB")
    text = UnicodeDammit(data, user_encodings=["utf-8", "windows-1252"]).unicode_markup or ""
    if "\0" in text:
        raise InputError(f"{path} is not a text file; save it as UTF-8")
    return text.replace("\r\n", "\n").replace("\r", "\n")


def shown(value: object) -> str:
    text = repr(value) if isinstance(value, str) else str(value)
    return text if len(text) <= 60 else text[:57] + "..."


def read_number(value: object) -> Decimal:
    """Takes 100000000, 1e8, "100_000_000", "100,000,000", "10^8", "2^-128" and "5*10^7"."""
    if not isinstance(value, bool) and isinstance(value, str | Decimal | numbers.Real):
        text = str(value).strip().translate(_TYPESET)
        if _THOUSANDS.fullmatch(text):
            text = re.sub(r"\D", "", text)
        try:
            power = _POWER.fullmatch(text)
            number = (
                Decimal(power[1] or 1) * Decimal(power[2]) ** Decimal(power[3])
                if power
                else Decimal(text)
            )
            if number.is_finite() and (not number or abs(number.adjusted()) < 300):
                return number
        except InvalidOperation:
            pass
    raise InputError(f"{shown(value)} is not a usable number; write it as in 1000, 0.5 or 1e8")


def read_real(value: object) -> float:
    if isinstance(value, str) and re.fullmatch(r"\s*[+-]?\d+,\d+\s*", value):
        raise InputError(f"{shown(value)} has a comma; write a decimal point, or no separator")
    return float(read_number(value))


def refuse_list(value: object, smallest_usual: int, layout: str) -> None:
    """Where several values may be given, "587,659" could be two. `layout` is how to list them."""
    if isinstance(value, str) and re.fullmatch(r"\d+([, ]+[1-9]\d*)+", value.strip()):
        parts = re.findall(r"\d+", value)
        is_one_number = bool(_THOUSANDS.fullmatch(value.strip()))
        if not is_one_number or int(parts[0]) >= smallest_usual:
            several = layout.format((", " if "[" in layout else " ").join(parts))
            one = f", or {''.join(parts)} for one" if is_one_number else ""
            raise InputError(f"{shown(value)} is unclear; write {several} for several values{one}")


def read_integer(value: object, low: int, high: int, name: str = "", *, high_is: str = "") -> int:
    """An error begins with `name`, and explains the upper limit with `high_is`."""
    if name:
        with located(name):
            return read_integer(value, low, high, high_is=high_is)
    number = read_number(value)
    if isinstance(value, str | Decimal) and re.fullmatch(
        r"[1-9]\d{0,2}\.\d{3}", str(value).strip()
    ):
        raise InputError(
            f"the dot in {shown(value)} could mark thousands or decimals; "
            f"write a whole number without it, such as {int(number * 1000)}"
        )
    if number != number.to_integral_value():
        raise InputError(f"{shown(value)} is not a whole number")
    if not low <= number <= high:
        limit = f"2^{high.bit_length() - 1}" if high > 10**6 and high.bit_count() == 1 else high
        raise InputError(
            f"must be from {low} to {limit}{f' ({high_is})' if high_is else ''}, not {shown(value)}"
        )
    return int(number)


def read_probability(value: object) -> float:
    number = float(read_number(value))
    if not 0 < number < 1:
        raise InputError(f"must lie between 0 and 1, not {shown(value)}")
    return number


def read_seconds(value: object) -> float:
    """Takes 90, "90s", "30m", "1h30m", and Slurm's M:S, H:M:S, D-H, D-H:M and D-H:M:S."""
    text = str(value).strip().lower()
    part = r"(\d+\.?\d*|\.\d+)\s*(min|[smhd])\s*"
    seconds = 0.0
    if clock := (
        re.fullmatch(r"(\d+)-(\d+)(?::(\d+))?(?::(\d+))?", text)
        or re.fullmatch(r"()(?:(\d+):)?(\d+):(\d+)", text)
    ):
        fields = zip(clock.groups(), "dhms", strict=True)
        seconds = sum(float(n or 0) * _SECONDS_IN[unit] for n, unit in fields)
    elif re.fullmatch(f"({part})+", text):
        seconds = sum(float(n) * _SECONDS_IN[unit] for n, unit in re.findall(part, text))
    elif re.fullmatch(r"\d+\.?\d*|\.\d+", text):
        seconds = float(text)
    if seconds <= 0:
        raise InputError(
            f"{shown(value)} is no duration such as 90s, 30m, 2h, 1:30:00 or 1-12:00:00"
        )
    return min(seconds, _LONGEST_SECONDS)


def read_confidence(value: object) -> float:
    with located("--confidence"):
        try:
            level = read_probability(value)
            if level > 1 - 1e-15:  # a float cannot hold what is left to 1
                raise InputError(f"must be at most 1 - 10^-15, not {shown(value)}")
        except InputError as error:
            raise InputError(f"{error}; write 95 % as 0.95") from None
    return level


def read_target(value: object) -> float:
    with located("--target"):
        return read_probability(value)
