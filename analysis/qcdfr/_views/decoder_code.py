"""The code of the users' decoders in a report, for reading it before it is allowed to run."""

from collections import defaultdict
from collections.abc import Sequence

from qcdfr._base.errors import InputError
from qcdfr._report.records import Row
from qcdfr._store.imported.record import Imported
from qcdfr._study.plugins import CODE_KEYS


def _visible(text: str) -> str:
    """A terminal would obey control characters, which could then hide part of the code."""
    return "".join(c if c.isprintable() or c in "\n\t" else ascii(c)[1:-1] for c in text)


def as_code(rows: Sequence[Row]) -> str:
    """One source is printed as it is, so that it can be saved. Several get a heading each."""
    users: dict[tuple[str, str], list[Row]] = defaultdict(list)
    for row in rows:
        decoder = {} if isinstance(row.source, Imported) else row.source.task.decoder
        for key in decoder.keys() & CODE_KEYS:
            users[key, decoder[key]].append(row)
    if not users:
        raise InputError("these results hold no code, because no decoder in them is a user's own")
    parts = []
    for (key, code), (first, *_) in users.items():
        heading = (
            f"==> {first.decoder}, {key} = {first.settings[key]} <==\n" if len(users) > 1 else ""
        )
        text = code if key == "source" else "This is a compiled library, which has no source here."
        parts.append(_visible(heading + text.removesuffix("\n")))
    return "\n\n".join(parts)
