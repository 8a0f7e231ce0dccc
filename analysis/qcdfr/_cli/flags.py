"""Arguments that several commands share. Values stay text: the methods validate them."""

from argparse import Action, ArgumentParser, Namespace
from collections.abc import Callable
from typing import Any

from qcdfr._base.errors import InputError
from qcdfr._stats.bounds import DEFAULT_CONFIDENCE
from qcdfr._views.tables import as_csv, as_json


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
    unwanted = ["main", "version", "format", *without.split()]
    return {name: value for name, value in vars(arguments).items() if name not in unwanted}


def show(arguments: Namespace, records: Any, as_text: Callable[[Any], str]) -> None:
    """Prints in the format that --format names."""
    print({"table": as_text, "csv": as_csv, "json": as_json}[arguments.format](records))


def add_named_values(parser: ArgumentParser, flag: str, meaning: str) -> None:
    parser.add_argument(flag, metavar="NAME=VALUE", action=_NamedValues, help=meaning)


def add_study(parser: ArgumentParser) -> None:
    parser.add_argument("study", metavar="STUDY", help="a study file, or a shipped study's name")


def add_seed(parser: ArgumentParser) -> None:
    parser.add_argument("--seed", metavar="S", help="in place of the study's seed")


def add_study_to_run(parser: ArgumentParser) -> None:
    add_study(parser)
    parser.add_argument("--out", metavar="DIR", help="the results folder (default: results/NAME)")
    parser.add_argument("--trials", metavar="N", help="trials for each task, such as 1e8")
    add_seed(parser)
    parser.add_argument(
        "--first-trial", metavar="I", help="run the N trials from index I on (default: 0)"
    )


def add_folders(parser: ArgumentParser) -> None:
    parser.add_argument("folders", metavar="DIR", nargs="+", help="a results folder")


def add_task(parser: ArgumentParser) -> None:
    parser.add_argument("--task", metavar="ID", help="a decoder's name, or the start of a task id")


def add_backend(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--backend",
        metavar="B",
        help="reference, portable, avx2, avx512 or constant-time (default: the fastest)",
    )


def add_threads(parser: ArgumentParser) -> None:
    parser.add_argument("--threads", metavar="N", help="threads a rank (default: its CPUs)")


def add_how_to_run(parser: ArgumentParser) -> None:
    add_threads(parser)
    parser.add_argument("--ranks", metavar="N", help="MPI ranks (default: 1, without MPI)")
    add_backend(parser)
    parser.add_argument("--quiet", action="store_true", help="show no progress")


def add_confidence(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--confidence", metavar="C", default=DEFAULT_CONFIDENCE, help="default: %(default)s"
    )


def add_format(parser: ArgumentParser, *others: str) -> None:
    parser.add_argument("--format", type=str.lower, choices=["table", *others], default="table")


def add_where(parser: ArgumentParser) -> None:
    meaning = "keep only such tasks; repeat it for more names, or for more values of one"
    add_named_values(parser, "--where", meaning)


def add_costs(parser: ArgumentParser) -> None:
    parser.add_argument("--costs", metavar="FILE", help="join the cycles that `qcdfr bench` stored")


def add_cap(parser: ArgumentParser) -> None:
    parser.add_argument("--cap", metavar="K", help="the DFR after at most K iterations")


def add_conditions_on_r(parser: ArgumentParser) -> None:
    parser.add_argument("--prime", action="store_true", help="only prime r")
    parser.add_argument(
        "--primitive", action="store_true", help="only prime r modulo which 2 is primitive"
    )
