"""Finds what the build put beside the package."""

import sys
from pathlib import Path


def _installed(pattern: str) -> list[Path]:
    # An editable install has two folders: the sources, and what CMake installed.
    folders = sys.modules["qcdfr"].__path__
    return sorted(path for folder in folders for path in Path(folder).glob(pattern))


def shipped_studies() -> dict[str, Path]:
    return {path.stem: path for path in _installed("configs/*.toml")}


def find_program(name: str) -> Path | None:
    return next(iter(_installed(f"bin/{name}")), None)


def engine_library() -> Path | None:
    return next(iter(_installed("lib/libqcdfr.so")), None)


def include_folder() -> Path:
    """The folder of the header for decoders in C."""
    return _installed("include/qcdfr.h")[0].parent


def workflows_folder() -> Path:
    """The folder of the Snakemake workflows and the Slurm script."""
    return _installed("workflows/Snakefile")[0].parent


def find_runner(*, mpi: bool) -> Path | None:
    return find_program("qcdfr-runner-mpi" if mpi else "qcdfr-runner")
