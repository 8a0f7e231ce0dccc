"""Progress on standard error: a bar on a terminal or in a notebook, occasional lines in a log."""

import sys
from abc import ABC, abstractmethod
from collections.abc import Callable
from contextvars import ContextVar
from typing import Any, Self

from qcdfr._study.schema import Settings

_FIRST_LINE_SECONDS = 2
# The Python interface sets this, so that warnings name its arguments and not flags.
REWORD_WARNING: ContextVar[Callable[[str], str]] = ContextVar("reword_warning", default=str)


def duration(seconds: float) -> str:
    for unit, length in (("d", 86400), ("h", 3600), ("min", 60)):
        if seconds >= 2 * length:
            return f"{seconds / length:.1f} {unit}"
    return f"{seconds:.0f} s"


def warn(message: str) -> None:
    print(f"qcdfr: warning: {REWORD_WARNING.get()(message)}", file=sys.stderr)


def warn_all(messages: list[str]) -> None:
    for message in dict.fromkeys(messages):
        warn(message)


def _summary(report: Settings) -> str:
    parts = [
        f"{report['computed'] / max(report['seconds'], 1e-9):,.0f} trials/s",
        f"{report['failures']:,} failures",
    ]
    if report["left"] and report["seconds_left"] >= 0:
        parts.append(f"{duration(report['seconds_left'])} left")
    return ", ".join(parts)


class Display:
    def __init__(self, layout: str, *, longest_silence_seconds: float, quiet: bool) -> None:
        self._layout, self._longest_silence_seconds = layout, longest_silence_seconds
        self._quiet = quiet
        self._bar: Any = None
        self._next_line_seconds: float = _FIRST_LINE_SECONDS

    def __enter__(self) -> Self:
        if not self._quiet and (sys.stderr.isatty() or "ipykernel" in sys.modules):
            from tqdm import tqdm

            layout = "{percentage:3.0f}% |{bar}|" + self._layout + "{postfix}"
            self._bar = tqdm(total=1, bar_format=layout, dynamic_ncols=True, leave=False)
        return self

    def __exit__(self, *exception: object) -> None:
        if self._bar is not None:
            self._bar.close()

    def warn(self, message: str) -> None:
        if self._bar is not None:
            self._bar.clear()
        warn(message)

    def show(self, done: float, total: float, seconds: float, *, amount: str, status: str) -> None:
        """In a log, the words `amount` stand for the bar."""
        if self._bar is not None:
            self._bar.n, self._bar.total = done, max(total, 1)
            self._bar.set_postfix_str(status)
        elif not self._quiet and seconds >= self._next_line_seconds:
            print(f"qcdfr: {amount}, {status}", file=sys.stderr)
            self._next_line_seconds = seconds + min(2 * seconds, self._longest_silence_seconds)


class RunnerDisplay(Display, ABC):
    @abstractmethod
    def update(self, report: Settings) -> None:
        """Shows one of the runner's progress events."""


class RunProgress(RunnerDisplay):
    def __init__(self, *, quiet: bool) -> None:
        super().__init__(" {n:,}/{total:,}", longest_silence_seconds=300, quiet=quiet)

    def update(self, report: Settings) -> None:
        done = report["stored"] + report["computed"]
        total = done + report["left"]
        amount = f"{done:,} of {total:,} trials"
        self.show(done, total, report["seconds"], amount=amount, status=_summary(report))
