import sys
from argparse import ArgumentParser, Namespace
from pathlib import Path

from qcdfr._base.errors import InputError, located
from qcdfr._base.reading import read_integer
from qcdfr._cli import flags
from qcdfr._methods.bench import measure, offer, usual_task
from qcdfr._store.costs import as_text, check_destination, read_costs, write_costs
from qcdfr._store.results import read_results
from qcdfr._study.presets import CODES
from qcdfr._study.schema import read_name
from qcdfr._study.study import read_study
from qcdfr._study.task import Task
from qcdfr._theory.code import MAX_BLOCK_SIZE, MAX_COLUMN_WEIGHT, Code
from qcdfr._views.bench import as_tables, flat_rows
from qcdfr._views.tables import as_csv

_PAPERS_CODE = CODES["bike-r1-l5"].code
_COSTS_FOLDER = Path("results", "costs")


def configure(parser: ArgumentParser) -> None:
    parser.add_argument(
        "source",
        metavar="STUDY|DIR",
        nargs="?",
        help="a study or a results folder, whose codes and decoders are timed",
    )
    parser.add_argument("-r", "--r", metavar="R,...", help="block sizes, in place of a study")
    parser.add_argument("-d", "--d", help="the column weight (default: a preset's, or 137)")
    parser.add_argument("-t", "--t", help="the error weight (default: a preset's, or 264)")
    parser.add_argument("--backend", metavar="B,...", help="default: all that this CPU can run")
    parser.add_argument("--only", metavar="GROUP,...", help="such as decoder (default: all)")
    parser.add_argument("--out", metavar="FILE", help="default: results/costs/NAME.json")
    parser.add_argument("--show", metavar="FILE", help="print a cost file, and measure nothing")
    flags.add_format(parser, "csv", "json")


def _names(flag: str, text: str | None, known: list[str]) -> list[str]:
    with located(flag):
        chosen = known if text is None else [read_name(n.strip(), known) for n in text.split(",")]
    return [name for name in known if name in chosen]


def _code(size: str, arguments: Namespace) -> Code:
    with located("--r"):
        r = read_integer(size.strip(), 3, MAX_BLOCK_SIZE)
    presets = (each.code for each in CODES.values() if each.code.n0 == 2)
    usual = next((code for code in presets if code.r == r), _PAPERS_CODE)
    with located("--d"):
        d = read_integer(arguments.d or usual.d, 1, min(r, MAX_COLUMN_WEIGHT))
    with located("--t"):
        t = read_integer(arguments.t or usual.t, 0, 2 * r)
    return Code(r, d, t)


def _subject(arguments: Namespace) -> tuple[str, list[tuple[str, Task]]]:
    """A name for the file, and the tasks with their labels."""
    if not arguments.source:
        codes = [_code(size, arguments) for size in (arguments.r or str(_PAPERS_CODE.r)).split(",")]
        name = "-".join(dict.fromkeys(f"r{code.r}" for code in (codes[0], codes[-1])))
        return name, [("bitflip", usual_task(code)) for code in codes]
    if arguments.r or arguments.d or arguments.t:
        raise InputError("--r, --d and --t do not go with a study or folder, which has its codes")
    if (folder := Path(arguments.source)).is_dir():
        return folder.resolve().name, [(each.label, each.task) for each in read_results([folder])]
    study = read_study(arguments.source)
    return study.default_folder.name, [(study.labels[task.id], task) for task in study.tasks]


def _announce(part: str) -> None:
    print(f"qcdfr: timing, {part}", file=sys.stderr)


def main(arguments: Namespace) -> None:
    if arguments.show:
        if any(getattr(arguments, n) for n in ("source", "r", "d", "t", "backend", "only", "out")):
            raise InputError("--show measures nothing, so it goes only with --format")
        costs, stored = read_costs(arguments.show), ""
    else:
        backends = _names("--backend", arguments.backend, offer()["backends"])
        groups = _names("--only", arguments.only, offer()["groups"])
        name, labelled = _subject(arguments)
        path = Path(arguments.out or _COSTS_FOLDER / f"{name}.json")
        check_destination(path)
        costs, stored = measure(labelled, backends, groups, _announce), f"\nStored in {path}."
        write_costs(path, costs)
    if arguments.format == "table":
        print(as_tables(costs) + stored)
    else:
        print(as_text(costs) if arguments.format == "json" else as_csv(flat_rows(costs)))
