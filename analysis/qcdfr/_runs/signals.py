"""The signals that ask a command to stop."""

import signal
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager

_STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGUSR1)
_REPEAT_SECONDS = 0.05


class _Stop(KeyboardInterrupt):
    """After a plain KeyboardInterrupt has passed through `exec`, Python exits by SIGINT."""


@contextmanager
def handling_stop_signals(handler: Callable[[int, object], None]) -> Iterator[None]:
    on_main_thread = threading.current_thread() is threading.main_thread()
    before = {each: signal.signal(each, handler) for each in _STOP_SIGNALS if on_main_thread}
    try:
        yield
    finally:
        for each, earlier in before.items():
            signal.signal(each, earlier or signal.SIG_DFL)


@contextmanager
def interrupted_by_stop_signals() -> Iterator[None]:
    """For all the work of a process: a stop signal ends it with a KeyboardInterrupt.

    Raising that once is not enough. Python drops it in a finalizer or a fork hook, and an import
    may turn it into another exception. So the signal is repeated until the work has ended.
    """
    signals: list[int] = []
    show_unraisable = sys.unraisablehook

    def stop(number: int, frame: object) -> None:
        signals.append(number)
        signal.setitimer(signal.ITIMER_REAL, _REPEAT_SECONDS)
        raise _Stop

    def repeat(number: int, frame: object) -> None:
        if sys.exception():  # the work is being wound up, which must not be cut short
            signal.setitimer(signal.ITIMER_REAL, _REPEAT_SECONDS)
        else:
            signal.raise_signal(signals[-1])

    def show_unless_stop(unraisable: "sys.UnraisableHookArgs") -> None:
        if not isinstance(unraisable.exc_value, KeyboardInterrupt):
            show_unraisable(unraisable)

    sys.unraisablehook = show_unless_stop
    signal.signal(signal.SIGALRM, repeat)
    try:
        for each in _STOP_SIGNALS:
            # A shell ignores SIGINT on behalf of a job in the background.
            if each != signal.SIGINT or signal.getsignal(each) != signal.SIG_IGN:
                signal.signal(each, stop)
        yield
    except Exception as error:
        if signals:
            raise _Stop from error
        raise
    finally:
        # Only the exit is left, where a signal would cause a traceback or hide the exit code.
        for each in (signal.SIGALRM, *_STOP_SIGNALS):
            signal.signal(each, signal.SIG_IGN)
