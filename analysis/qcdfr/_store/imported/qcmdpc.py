"""Reads the logs of qcmdpc_decoder: a header for each run, and cumulative lines of counts."""

import re
from collections import Counter
from dataclasses import dataclass, field, replace
from typing import Any

from qcdfr._base.errors import InputError, located
from qcdfr._store.imported.record import Imported, digest
from qcdfr._store.imported.values import read_field, setting_value

_DEFINE = re.compile(r"-D(\w+)=(\S+)")
# A run that is appended to a line that was cut short has its header on that line.
_HEADER = re.compile(r"^[\d\s:>]*?(-D\w+=.*)")
_COUNTS = re.compile(r"(\d{1,19})((?:\s+\d{1,9}:\d{1,19})*)(?:\s+>(\d{1,9}):(-?\d{1,19}))?")
_CODE_DEFINES = {"INDEX": "n0", "BLOCK_LENGTH": "r", "BLOCK_WEIGHT": "d", "ERROR_WEIGHT": "t"}
_WEAK_KEY_SETTING = {1: "keys.f", 2: "keys.m", 3: "keys.m"}
_NEAR_CODEWORD_SET = {1: "N", 2: "2N", 3: "C"}
# The program prints while its threads count, so a histogram may be ahead of its line's total.
_MOST_AHEAD, _MOST_AHEAD_SHARE = 64, 0.01
_ONE_FILE_EACH = "the lines do not name their job, so write one file for each job"


@dataclass
class _Run:
    header: str
    line: int
    first: Imported | None = None
    last: Imported | None = None
    cut_lines: list[int] = field(default_factory=list)  # those after `last`


def is_qcmdpc_output(text: str) -> bool:
    return bool(re.search(r"^[ \t]*-D\w+=", text, re.MULTILINE))


def _counts(line: str, *, is_ended: bool) -> Imported | None:
    """None for a line that is cut short."""
    if not (counts := _COUNTS.fullmatch(line)):
        return None
    items = (item.split(":") for item in counts[2].split())
    histogram = {str(int(iterations)): int(count) for iterations, count in items}
    stated, failures = int(counts[1]), max(int(counts[4] or 0), 0)
    trials = sum(histogram.values()) + failures
    most_ahead = max(_MOST_AHEAD, _MOST_AHEAD_SHARE * stated) if is_ended else 0
    if not trials or not 0 <= trials - stated <= most_ahead:
        return None
    cap = read_field("cap", counts[3]) if counts[3] else None
    return Imported(read_field("trials", trials), failures, cap=cap, histogram=histogram)


def _continues(earlier: Imported, later: Imported) -> bool:
    if earlier.cap and later.cap and earlier.cap != later.cap:
        return False
    if later.failures + _MOST_AHEAD < earlier.failures:
        return False
    return Counter(earlier.histogram) <= Counter(later.histogram)


def _runs(text: str) -> list[_Run]:
    runs: list[_Run] = []
    lines = text.split("\n")
    for number, whole in enumerate(lines, start=1):
        line = whole.strip().removeprefix("^C")  # copied from a terminal
        if header := _HEADER.match(line):
            runs.append(_Run(header[1], number))
        elif runs and re.fullmatch(r"\d[\d\s:>-]*", line):
            run = runs[-1]
            with located(f"line {number}"):
                counts = _counts(line, is_ended=number < len(lines))
                if not counts:
                    run.cut_lines.append(number)
                    continue
                if run.last and not _continues(run.last, counts):
                    raise InputError(
                        "it has fewer counts than an earlier line of its run, so several jobs "
                        f"seem to have written to this file at once; {_ONE_FILE_EACH}"
                    )
            run.first, run.last, run.cut_lines = run.first or counts, counts, []
    return runs


def _families(settings: dict[str, Any]) -> dict[str, Any]:
    """The instance families, under the names that a study gives them."""
    families: dict[str, Any] = {}
    if name := _WEAK_KEY_SETTING.get(settings.get("weak", 0)):
        families |= {"keys.family": f"weak-{settings['weak']}", name: settings.get("weak_p")}
    if name := _NEAR_CODEWORD_SET.get(settings.get("error_floor", 0)):
        families |= {"errors.family": "near-codeword", "errors.set": name}
        families["errors.overlap"] = settings.get("error_floor_p")
    return families


def _described(counts: Imported, header: str) -> Imported:
    defines = dict(_DEFINE.findall(header))
    if missing := [name for name in _CODE_DEFINES if name not in defines]:
        raise InputError(f"the header lacks -D{missing[0]}")
    code = {name: read_field(name, defines.pop(key)) for key, name in _CODE_DEFINES.items()}
    label = f"qcmdpc_decoder {defines.pop('ALGO', '')}".strip()
    settings = {name.lower(): setting_value(value) for name, value in defines.items()}
    if settings.get("ouroboros") == 1:
        settings["syndrome_noise"] = code["t"] // 2
    settings |= _families(settings)
    return replace(counts, label=label, settings=settings, source_format="qcmdpc_decoder", **code)


def read_qcmdpc(text: str, notes: list[str]) -> list[Imported]:
    """One count for each header: that of its last whole line."""
    runs, records, seen = _runs(text), [], Counter[str]()
    last_counted = max((run.line for run in runs if run.last), default=0)
    for run in runs:
        if run.cut_lines:
            problem = f"line {run.cut_lines[-1]} is cut short, or its counts do not add up"
            if not last_counted:
                raise InputError(problem)
            notes.append(f"{problem}; it is not counted")
        if run.first and run.last:
            # Each run has a random seed, so its first line names it, however much follows.
            start = digest(run.header, run.first.trials, run.first.histogram)
            seen[start] += 1
            with located(f"line {run.line}"):
                counts = replace(run.last, run=digest(start, seen[start]))
                records.append(_described(counts, run.header))
        elif run.line < last_counted and not run.cut_lines:
            raise InputError(
                f"line {run.line}: another header follows before any counts, so several jobs seem "
                f"to have written to this file at once; {_ONE_FILE_EACH}. If this job printed "
                "nothing, delete its header"
            )
        else:
            notes.append(f"the run from line {run.line} on has no counts")
    return records
