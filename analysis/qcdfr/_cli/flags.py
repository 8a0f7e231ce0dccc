"""Arguments that several commands share. Values stay text: the methods validate them."""

import inspect
from argparse import Action, ArgumentParser, Namespace, RawDescriptionHelpFormatter
from collections.abc import Callable
from typing import Any

from qcdfr._base.errors import InputError
from qcdfr._base.records import Record
from qcdfr._stats.bounds import DEFAULT_CONFIDENCE
from qcdfr._views.style import RATES, Style
from qcdfr._views.tables import as_json

_SHARED = {
    "--out DIR": "the results folder (default: results/NAME)",
    "--trials N": "the trials for each task (default: the study's)",
    "--seed S": "the seed of the keys and errors (default: the study's)",
    "--first-trial I": "run the trials from index I on (default: 0)",
    "--task ID": "keep only the tasks with this label, or this start of an id",
    "--threads N": "the threads of each rank (default: its CPUs)",
    "--ranks N": "the MPI ranks (default: 1, without MPI)",
    "--backend B": "reference, portable, avx2, avx512 or constant-time (default: the fastest)",
    "--run-code": "allow the code of a user's decoder in the results to run",
    "--quiet": "show no progress",
    "--where NAME=VALUE": "keep only such tasks, as in r=9801 or delta=4; repeat it for more",
    "--costs FILE": "add the cycles that `qcdfr bench` stored",
    "--cap K": "give the DFR after at most K iterations",
    "--max-time T": "save and exit with 3 after T, such as 30m or 1-12:00:00",
    "--shard I/N": "run only shard I of N, counted from 0",
    "--prime": "keep only prime r",
    "--primitive": "keep only prime r modulo which 2 is primitive",
}
_FORMAT = "the output's form (default: table)"


class _NamedValues(Action):
    """Gathers repeated NAME=VALUE arguments into a list of values for each name."""

    def __call__(self, _: object, arguments: Namespace, item: Any, flag: str | None = None) -> None:
        name, equals, value = item.partition("=")
        if not equals or not name.strip():
            raise InputError(f"{flag}: {item!r} is not NAME=VALUE, such as r=12323")
        values = getattr(arguments, self.dest) or {}
        values.setdefault(name.strip(), []).append(value.strip())
        setattr(arguments, self.dest, values)


def given(arguments: Namespace, *, without: str = "") -> dict[str, Any]:
    """The arguments as keywords for a method. `without` lists, with spaces, those to leave out."""
    unwanted = ["main", "version", "format", "style", *without.split()]
    return {name: value for name, value in vars(arguments).items() if name not in unwanted}


def to_run(arguments: Namespace, *, without: str = "") -> dict[str, Any]:
    """Like `given`, with a `study` and `resources` in place of the flags that describe them."""
    from qcdfr._runs.resources import Resources  # not needed by most commands
    from qcdfr._study.study import read_study

    rest = given(arguments, without=without)
    study = read_study(rest.pop("study"), trials=rest.pop("trials", None), seed=rest.pop("seed"))
    names = rest.keys() & {"threads", "ranks", "backend", "max_time", "shard"}
    return {"study": study, "resources": Resources.read(**{n: rest.pop(n) for n in names}), **rest}


def show(arguments: Namespace, records: Any, as_text: Callable[[Any], str]) -> None:
    """Prints one record or a list. `as_text` writes the output that no flag has asked to change."""
    style: Style = arguments.style
    if style in (Style("table"), Style("json")):
        print((as_text if style.format == "table" else as_json)(records))
        return
    from qcdfr._report.records import Row  # not needed by most commands
    from qcdfr._views.formats import formatted, formatted_records

    listed = records if isinstance(records, list) else [records]
    if listed and all(isinstance(each, Row) for each in listed):
        print(formatted(listed, style))
    else:
        print(
            formatted_records([e.columns() if isinstance(e, Record) else e for e in listed], style)
        )


def read_style(arguments: Namespace) -> None:
    """Replaces the flags of `add_format` by one `style`, so that a mistake stops no work."""
    if "format" in arguments:
        options = (vars(arguments).pop(f"style_{n}", None) for n in ("columns", "rates", "digits"))
        arguments.style = Style.read(arguments.format, *options)


def describe(parser: ArgumentParser, documented: object) -> None:
    parser.description = inspect.getdoc(documented)
    parser.formatter_class = RawDescriptionHelpFormatter


def add(parser: ArgumentParser, usage: str, meaning: str, **options: Any) -> None:
    """Adds a flag as --help shows it: "--quiet", "--out DIR" or "--between A B"."""
    flag, *values = usage.split()
    if len(values) > 1:
        options |= {"metavar": tuple(values), "nargs": len(values)}
    elif values == ["NAME=VALUE"]:
        options |= {"metavar": values[0], "action": _NamedValues}
    else:
        options |= {"metavar": values[0]} if values else {"action": "store_true"}
    parser.add_argument(flag, help=meaning, **options)


def add_shared(parser: ArgumentParser, *names: str) -> None:
    for name in names:
        if name == "study":
            parser.add_argument(
                name, metavar="STUDY", help="a study file, or a shipped study's name"
            )
        elif name == "folders":
            parser.add_argument(name, metavar="DIR", nargs="+", help="a results folder")
        elif name == "model":
            meaning = "add each task's analytic models, or only one; write it after the folders"
            add(parser, "--model NAME", meaning, nargs="?", const="all")
        elif name == "confidence":
            meaning = "the level of every bound (default: %(default)s)"
            add(parser, "--confidence C", meaning, default=DEFAULT_CONFIDENCE)
        else:
            usage = next(usage for usage in _SHARED if usage.split()[0] == f"--{name}")
            add(parser, usage, _SHARED[usage])


def add_json(parser: ArgumentParser) -> None:
    """For a command whose output is no table of results."""
    parser.add_argument(
        "--format", type=str.lower, choices=["table", "json"], default="table", help=_FORMAT
    )


def add_format(parser: ArgumentParser, *others: str) -> None:
    """The flags for tables of results. `others` are the formats that only this command has."""
    formats = dict.fromkeys(["table", "csv", "json", "markdown", "latex", *others])
    parser.add_argument(
        "--format", type=str.lower, choices=list(formats), default="table", help=_FORMAT
    )
    meaning = "the fields to show, each with any heading of its own, as in r,dfr,upper=bound"
    add(parser, "--columns NAMES", meaning, dest="style_columns")
    meaning = "write rates as powers of ten or of two (default: ten)"
    add(parser, f"--rates {'|'.join(RATES)}", meaning, dest="style_rates")
    meaning = "a rate's significant digits, or with log2 its decimals (default: 4, or 2)"
    add(parser, "--digits N", meaning, dest="style_digits")
