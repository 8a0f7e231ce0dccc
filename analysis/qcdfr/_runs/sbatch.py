"""Writes Slurm scripts. That of a count starts the runner, with no Python on the nodes."""

import hashlib
import math
import re
import shlex
import sys
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from qcdfr._base.errors import InputError, located
from qcdfr._base.installed import find_runner, workflows_folder
from qcdfr._base.reading import read_integer, read_seconds, shown
from qcdfr._runs.progress import warn
from qcdfr._runs.resources import MAX_SHARDS, Resources, runner_path
from qcdfr._study.study import Study

_DEFAULT_THREADS, _DEFAULT_MINUTES = 16, 240
_WARNING_SECONDS = 60
# Slurm's default MaxArraySize allows the indices 0 to 1000.
_LARGEST_ARRAY = 1000
# Slurm may send its warning a minute earlier than it was asked to.
_FEWEST_MINUTES = 3

_START_RUNNER = """\
# With exec, the warning signal reaches the runner, which commits and exits 3.
((ranks > 1)) || exec "$runner" "${flags[@]}" "$@" -- "$job"
eval "set -- $QCDFR_MPIEXEC" '-n "$ranks" "${mpi_runner:?qcdfr has no MPI}" "${flags[@]}" "$@"'
exec "$@" -- "$job"
"""
# Only Python knows which replicas are stored, so the runner alone would compute them again.
_START_ESTIMATE = """\
if [[ $(sha256sum <"$study") != "$study_sha256 "* ]]; then
    echo "qcdfr: error: $study has changed since this script was written; plan again" >&2
    exit 2
fi
# With exec, the warning signal reaches qcdfr, which commits and exits 3.
exec "$python" -P -m qcdfr estimate "${flags[@]}" "$@" -- "$study"
"""


def _read_minutes(value: object) -> int:
    if re.fullmatch(r"[\d.]+", text := str(value).strip()):
        raise InputError(f"{text} means minutes to Slurm and seconds to qcdfr; write {text}m")
    minutes = math.ceil(read_seconds(value) / 60)
    if minutes < _FEWEST_MINUTES:
        raise InputError(
            f"must be at least {_FEWEST_MINUTES}m, not {shown(value)}: "
            "a job stops one or two minutes before its limit"
        )
    return minutes


@dataclass(frozen=True)
class Allocation:
    """`shards` jobs, each with `ranks` nodes and `threads` CPUs on a node."""

    shards: int
    ranks: int
    threads: int
    minutes: int

    @classmethod
    def read(cls, *, shards: object, ranks: object, threads: object, time: object) -> "Allocation":
        each = Resources.read(threads=threads, ranks=ranks)
        runner_path(mpi=each.ranks > 1)  # refuses ranks without MPI
        jobs = 1 if shards is None else read_integer(shards, 1, MAX_SHARDS, "--shards")
        if jobs > _LARGEST_ARRAY:
            warn(
                f"Slurm allows an array of {_LARGEST_ARRAY:,} jobs by default, so the script has "
                f"as many shards. Where it allows more, submit it as SHARDS={jobs} sbatch --array "
                f"0-{jobs - 1}"
            )
            jobs = _LARGEST_ARRAY
        with located("--time"):
            minutes = _DEFAULT_MINUTES if time is None else _read_minutes(time)
        return cls(jobs, each.ranks, each.threads or _DEFAULT_THREADS, minutes)

    @property
    def cores(self) -> int:
        return self.shards * self.ranks * self.threads

    @property
    def working_seconds(self) -> int:
        return 60 * self.minutes - _WARNING_SECONDS


def _script(
    study_name: str,
    allocation: Allocation,
    *,
    variables: Mapping[str, object],
    flags: Sequence[str],
    start: str,
) -> str:
    hours, minutes = divmod(allocation.minutes, 60)
    directives = {
        "job-name": re.sub(r"[^\w.-]", "_", f"qcdfr-{study_name}"[:64], flags=re.ASCII),
        "nodes": allocation.ranks,
        "ntasks-per-node": 1,
        "cpus-per-task": allocation.threads,
        "time": f"{hours // 24}-{hours % 24:02}:{minutes:02}:00",
        "signal": f"B:USR1@{_WARNING_SECONDS}",
    }
    settings = [f"{name}={shlex.quote(str(value))}" for name, value in variables.items()]
    if allocation.shards > 1:
        directives["array"] = f"0-{allocation.shards - 1}"
        settings.append(f"SHARDS=${{SHARDS:-{allocation.shards}}}")
    if flags:
        settings.append(f'set -- {shlex.join(flags)} "$@"')
    # Its second paragraph turns Slurm's variables into flags and a launcher.
    from_slurm = (workflows_folder() / "study.sbatch").read_text().split("\n\n")[1]
    head = [
        "#!/usr/bin/env bash",
        "# Written by `qcdfr plan`. After the time limit or a crash, submit it again to resume.",
        *(f"#SBATCH --{name}={value}" for name, value in directives.items()),
        "set -euo pipefail",
    ]
    return "\n\n".join(["\n".join(head), "\n".join(settings), from_slurm, start])


def count_script(job: Path, study_name: str, allocation: Allocation, backend: str | None) -> str:
    paths = {
        "job": job.absolute(),
        "runner": runner_path(mpi=False),
        "mpi_runner": find_runner(mpi=True) or "",
    }
    flags = ["--backend", backend] if backend else []
    return _script(study_name, allocation, variables=paths, flags=flags, start=_START_RUNNER)


def estimate_script(study: Study, flags: Sequence[str], allocation: Allocation) -> str:
    assert study.path
    variables = {
        "python": sys.executable,
        "study": study.path.absolute(),
        "study_sha256": hashlib.sha256(study.path.read_bytes()).hexdigest(),
    }
    return _script(study.name, allocation, variables=variables, flags=flags, start=_START_ESTIMATE)
