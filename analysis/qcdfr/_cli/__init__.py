"""The command line. A command is a module here, with `configure(parser)` and `main(arguments)`.

Its docstring and its flags are its --help, from which scripts/write-reference writes its page.
"""

import argparse
import importlib
import io
import itertools
import os
import sys
from collections.abc import Sequence
from typing import NoReturn

from qcdfr._base.errors import InputError, RunError, suggestion
from qcdfr._runs.signals import interrupted_by_stop_signals

EXIT_FAILED, EXIT_BAD_INPUT, EXIT_STOPPED = 1, 2, 3

COMMANDS = {
    "run": "run what a study's folder still lacks, then print the DFR table",
    "estimate": "estimate a DFR that is too small to sample",
    "model": "compute the analytic models of a study's DFR or syndrome weight",
    "plan": "list a study's tasks and core-hours, and write job.json for mpirun or srun",
    "status": "show how far a folder's runs and shards are, and the command that finishes them",
    "report": "print the DFR table of stored results",
    "merge": "merge result folders, counting each trial once",
    "verify": "audit stored results by recomputing them",
    "plot": "draw the DFR against a setting or the cap, iterations, or a heat map",
    "compare": "test whether failure rates differ, with an interval for their ratio",
    "extrapolate": "extrapolate the DFR to a larger r, or find the r for a target",
    "search": "find the smallest cap, number of trials, r or code that meets a target DFR",
    "tune": "search for better thresholds, and measure the winner on fresh trials",
    "params": "show the algebraic conditions and the costs of block sizes r",
    "bench": "measure the cycles of constant-time decoders and their primitives",
    "import": "add counts from other programs or from CSV to a results folder",
    "failures": "explain each recorded failure",
    "replay": "show one trial iteration by iteration",
    "presets": "list the named codes and decoders",
    "bounds": "print the bounds for any counts",
    "decode": "decode your own keys and errors",
    "info": "show the version, MPI, HDF5 and the usable back ends",
}


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise InputError(f"{message}; see `{self.prog} --help`")


def parser_for(command: str | None) -> argparse.ArgumentParser:
    """Only `command` gets its arguments, so that only its libraries are imported."""
    parser = _Parser(
        prog="qcdfr", description="Measures the decoding failure rate of QC-MDPC decoders."
    )
    parser.add_argument("--version", action="store_true", help="show the version and exit")
    commands = parser.add_subparsers(metavar="COMMAND")
    for name, summary in COMMANDS.items():
        subparser = commands.add_parser(name, help=summary, allow_abbrev=False)
        if name == command:
            module = importlib.import_module(f"qcdfr._cli.{name}")
            importlib.import_module("qcdfr._cli.flags").describe(subparser, module)
            module.configure(subparser)
            subparser.set_defaults(main=module.main)
    return parser


def _dispatch(argv: Sequence[str]) -> int:
    command = argv[0] if argv and not argv[0].startswith("-") else None
    if command and command not in COMMANDS:
        raise InputError(f"unknown command {command!r}; {suggestion(command, COMMANDS)}")
    for before, argument in itertools.pairwise(argv):
        # It would be taken for an argument that was left out, or for the current folder.
        if not argument and before not in ("--out", "--title"):
            raise InputError(f"the argument after {before} is empty; is a shell variable not set?")
    parser = parser_for(command)
    arguments = parser.parse_args(argv)
    if arguments.version:
        from importlib.metadata import version

        print("qcdfr", version("qcdfr"))
        return 0
    if not command:
        parser.print_help(sys.stderr)
        return EXIT_BAD_INPUT
    importlib.import_module("qcdfr._cli.flags").read_style(arguments)
    status = arguments.main(arguments) or 0
    sys.stdout.flush()
    return status


def main(argv: Sequence[str] | None = None) -> int:
    if argv is None:
        # Idle BLAS threads would only take cores from the runner.
        os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
        if isinstance(sys.stdout, io.TextIOWrapper):
            # A label must not end a command in a locale that lacks one of its letters.
            sys.stdout.reconfigure(errors="backslashreplace")
    try:
        if argv is not None:
            return _dispatch(argv)
        with interrupted_by_stop_signals():
            return _dispatch(sys.argv[1:])
    except KeyboardInterrupt:
        print("qcdfr: stopped", file=sys.stderr)
        return EXIT_STOPPED
    except BrokenPipeError:
        # The reader has had enough; this keeps Python from complaining as it exits.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return EXIT_FAILED
    except MemoryError:
        print("qcdfr: error: out of memory; stored results are intact", file=sys.stderr)
        return EXIT_FAILED
    except (InputError, RunError, OSError) as error:
        print(f"qcdfr: error: {error}", file=sys.stderr)
        return EXIT_BAD_INPUT if isinstance(error, InputError) else EXIT_FAILED
