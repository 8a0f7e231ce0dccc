"""The promise to users, as a comparison: an answer may gain parts, but not lose or change one."""

import math
import re

# Rules and column alignments follow from the cells.
_LAYOUT = re.compile(r"[-:| ]*|\\begin\{tabular\}.*")
_BETWEEN_CELLS = re.compile(r"\s{2,}|\s*\|\s*|\s+&\s+|\s*\\\\$")


def _cells(line):
    return [cell for cell in _BETWEEN_CELLS.split(line.strip()) if cell]


def _in_order(wanted, present):
    remaining = iter(present)
    return all(each in remaining for each in wanted)


def _broken_lines(released, now, place):
    """Text may gain lines, and a line may gain cells."""
    present = [_cells(line) for line in now]
    for line in released:
        if not _LAYOUT.fullmatch(line):
            found = [i for i, cells in enumerate(present) if _in_order(_cells(line), cells)]
            if found:
                del present[: found[0] + 1]
            else:
                yield f"{place}: the line {line!r} is gone or changed"


def _is_table(answer):
    return all(isinstance(answer.get(key), list) for key in ["columns", "rows"])


def _as_records(table):
    return [dict(zip(table["columns"], row, strict=True)) for row in table["rows"]]


def broken_promises(released, now, place="answer"):
    """Yields a sentence for each field, flag, column, line or value that is gone or changed."""
    if type(released) is not type(now):
        yield f"{place}: was {released!r}, is {now!r}"
    elif isinstance(released, dict):
        if _is_table(released) and _is_table(now):
            if not _in_order(released["columns"], now["columns"]):
                yield f"{place}: the columns were {released['columns']}, are {now['columns']}"
            released, now = (t | {"columns": [], "rows": _as_records(t)} for t in (released, now))
        for key, value in released.items():
            if key not in now:
                yield f"{place}: {key!r} is gone"
            elif key == "histogram" and value != now[key]:  # its keys are data, not fields
                yield f"{place}: the histogram was {value}, is {now[key]}"
            elif key == "lines":
                yield from _broken_lines(value, now[key], place)
            else:
                yield from broken_promises(value, now[key], f"{place}[{key!r}]")
    elif isinstance(released, list) and len(released) == len(now):
        for index, pair in enumerate(zip(released, now, strict=True)):
            yield from broken_promises(*pair, f"{place}[{index}]")
    elif released != now and not _differs_by_rounding(released, now):
        yield f"{place}: was {released!r}, is {now!r}"


def assert_kept(released, now):
    broken = list(broken_promises(released, now))
    assert not broken, "\n".join([*broken[:20], *now.get("lines", [])])


def _differs_by_rounding(released, now):
    """The last digits of a quantile depend on the version of SciPy."""
    return isinstance(released, float) and math.isclose(released, now, rel_tol=1e-9)
