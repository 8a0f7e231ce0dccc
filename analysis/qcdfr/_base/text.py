"""How numbers and settings are written in messages, names and tables."""

import json
from typing import Any


def rate(value: float | None) -> str:
    return "-" if value is None else "0" if value == 0 else f"{value:.3e}"


def count(value: int | None) -> str:
    return "-" if value is None else f"{value:,}"


def percent(share: float) -> str:
    return f"{100 * share:.10g} %"


def setting(value: Any) -> str:
    if value is None:
        return "-"
    text = json.dumps(value, separators=(",", ":")) if isinstance(value, list) else str(value)
    return text if len(text) <= 64 else text[:61] + "..."
