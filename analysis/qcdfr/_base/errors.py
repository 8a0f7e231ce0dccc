import difflib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager


class InputError(ValueError):
    """A study, argument or file is at fault. The message names it, and the fix."""


class RunError(RuntimeError):
    """Computing or writing failed. Committed counts are intact."""


@contextmanager
def located(where: object) -> Iterator[None]:
    """Puts `where` before the message of any InputError."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{where}: {error}") from None


def suggestion(wrong: str, known: Iterable[str]) -> str:
    known = list(known)
    nearest = difflib.get_close_matches(wrong, known, n=1, cutoff=0.6)
    return f"did you mean {nearest[0]!r}?" if nearest else f"use one of: {', '.join(known)}"
