"""Writes docs/commands.md from the parsers of the command line, so that the two cannot disagree."""

import argparse
import re
import textwrap
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from qcdfr._cli import COMMANDS, parser_for

PAGE = Path(__file__).parents[1] / "commands.md"
_FEWEST_USES_OF_A_SHARED_FLAG = 3
TABLE_FLAGS = ["--format", "--columns", "--rates", "--digits"]

_INTRODUCTION = """\
# Commands

This page is generated from `--help`. `STUDY` is a [study file](studies.md) or a shipped study's
name, and `DIR` is a results folder. Results go to standard output, and progress to standard error.
The lists of fields describe `--format json`.

The exit code is 0 on success, 1 if computing or writing failed, and 2 for bad input. It is 3 after
`--max-time` or a signal, and the same command then resumes.

These environment variables are read:

- `QCDFR_MPIEXEC`: the [launcher](clusters.md#threads-and-mpi) for `--ranks`.
- `QCDFR_COMMIT_INTERVAL`: the shortest time between two commits (default: 3s).
- `QCDFR_RANK_TIMEOUT`: the silence after which a rank counts as lost (default: 120s).
- `QCDFR_DECODER_TIMEOUT`: the longest iteration of a user's decoder (default: 60s).

## Shared flags

The first four are the *table flags*, which a command takes unless its section says otherwise.
Threads, ranks and the back end never change a result."""


def _subparsers(parser: argparse.ArgumentParser) -> dict[str, argparse.ArgumentParser]:
    groups = [each for each in parser._actions if isinstance(each, argparse._SubParsersAction)]
    return groups[0].choices if groups else {}


def commands() -> Iterator[tuple[str, argparse.ArgumentParser]]:
    for name in COMMANDS:
        parser = _subparsers(parser_for(name))[name]
        for goal, each in (_subparsers(parser) or {"": parser}).items():
            yield f"{name} {goal}".strip(), each


def _usage(action: argparse.Action) -> str:
    values = action.metavar or "|".join(action.choices or [action.dest.upper()])
    words = [*action.option_strings[-1:]]
    if words and action.nargs == "?":
        values = f"[{values}]"
    if action.nargs != 0:
        words += [values] if isinstance(values, str) else values
    usage = " ".join(words) + ("..." if action.nargs in ("+", "*") else "")
    return f"[{usage}]" if not action.option_strings and action.nargs in ("?", "*") else usage


def _flags(parser: argparse.ArgumentParser) -> dict[str, str]:
    """The list item of each."""
    return {
        each.option_strings[-1]: textwrap.fill(
            f"- `{_usage(each)}`: {(each.help or '') % vars(each)}.",
            width=100,
            subsequent_indent="  ",
            break_on_hyphens=False,
        )
        for each in parser._actions
        if each.option_strings and each.dest != "help"
    }


def _linked(text: str) -> str:
    return re.sub(r"docs/(([\w-]+)\.md(?:#[\w-]+)?)", r"see [\2](\1)", text)


def _sentences_on_flags(flags: dict[str, str], shared: list[str]) -> str:
    sentences = []
    if "--digits" not in flags:
        has_format = "--format" in flags
        sentences.append(
            f"Of the table flags it takes {'only `--format json`' if has_format else 'none'}."
        )
    names = [f"`{f}`" for f, item in flags.items() if item in shared and f not in TABLE_FLAGS]
    if any(item not in shared for item in flags.values()):
        sentences.append(
            f"It takes {', '.join(names)} and these:" if names else "Its flags are these:"
        )
    elif names:
        sentences.append(
            f"It takes {' and '.join(filter(None, [', '.join(names[:-1]), names[-1]]))}."
        )
    return textwrap.fill(" ".join(sentences), width=100, break_on_hyphens=False)


def _section(name: str, parser: argparse.ArgumentParser, shared: list[str]) -> str:
    needed = [_usage(each) for each in parser._actions if each.required or not each.option_strings]
    flags = _flags(parser)
    own = [item for item in flags.values() if item not in shared]
    about, _, fields = _linked(parser.description or "").partition("\n\n")
    parts = [
        f"## {name}",
        f"`{' '.join(['qcdfr', name, *needed])}`",
        about,
        fields,
        _sentences_on_flags(flags, shared),
        "\n".join(own),
    ]
    return "\n\n".join(filter(None, parts))


def page() -> str:
    parsers = dict(commands())
    uses = Counter(item for parser in parsers.values() for item in _flags(parser).values())
    shared = [_flags(parsers["run"])[flag] for flag in TABLE_FLAGS]
    shared += [
        item
        for item, count in uses.items()
        if count >= _FEWEST_USES_OF_A_SHARED_FLAG and item not in shared
    ]
    sections = [_section(name, parser, shared) for name, parser in parsers.items()]
    listed = [item for item in shared if not item.startswith("- `--format table|json`")]
    return "\n\n".join([_INTRODUCTION, "\n".join(listed), *sections]) + "\n"


if __name__ == "__main__":
    PAGE.write_text(page(), "utf-8")
