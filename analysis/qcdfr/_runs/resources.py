"""What this installation can run on, and the command that starts the runner there."""

import json
import os
import re
import shlex
import shutil
import subprocess
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from qcdfr._base.errors import InputError, RunError, located
from qcdfr._base.installed import find_runner, include_folder, workflows_folder
from qcdfr._base.reading import read_integer, read_seconds, shown
from qcdfr._study.schema import Settings, read_name

BACKENDS = ["reference", "portable", "avx2", "avx512"]
# It runs on any CPU, but not with every decoder, so `info` does not list it with the others.
CONSTANT_TIME = "constant-time"
_MAX_THREADS = 4096
_MAX_RANKS = MAX_SHARDS = 10**6

# Variables rather than flags, because other MPIs ignore them. Open MPI binds a rank to one core
# by default, and all the rank's threads would then share that core.
_OPEN_MPI = {
    "OMPI_MCA_hwloc_base_binding_policy": "none",
    "OMPI_MCA_rmaps_base_oversubscribe": "1",
    "PRTE_MCA_hwloc_default_binding_policy": "none",
    # Without "slot", Open MPI 5 would put all ranks on the first host.
    "PRTE_MCA_rmaps_default_mapping_policy": "slot:oversubscribe",
    "OMPI_ALLOW_RUN_AS_ROOT": "1",
    "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1",
}
# The ranks talk through shared memory, and reach mpiexec over loopback. Open MPI 5 does the latter
# by itself, and refuses to start if its own setting, prte_if_include, names only loopback.
_OPEN_MPI_ON_ONE_MACHINE = {
    "OMPI_MCA_pml": "ob1",
    "OMPI_MCA_btl": "self,vader",
    "OMPI_MCA_oob_tcp_if_include": "lo",
    "HWLOC_COMPONENTS": "-gl",
}
_SIGNS_OF_A_CLUSTER = ["SLURM_JOB_ID", "PBS_NODEFILE", "LSB_JOBID", "PE_HOSTFILE", "QCDFR_MPIEXEC"]


def runner_path(*, mpi: bool) -> Path:
    if path := find_runner(mpi=mpi):
        return path
    if mpi:
        raise InputError(
            "--ranks: this qcdfr was built without MPI; use --threads or --shard, "
            "or install or load MPI and then reinstall qcdfr"
        )
    raise RunError("the runner is missing from this installation; reinstall qcdfr")


@cache
def _runner_info(*, mpi: bool) -> Settings:
    done = subprocess.run([runner_path(mpi=mpi), "--info"], capture_output=True, text=True)
    if done.returncode:
        raise RunError(f"the runner does not start: {done.stderr.strip()}")
    return dict(json.loads(done.stdout))


@cache
def installed_samplers() -> Mapping[str, int]:
    """The revision of each rare-event sampler that the runner has, by its name."""
    return dict(_runner_info(mpi=False)["samplers"])


def installation_info() -> Settings:
    try:
        mpi = _runner_info(mpi=True)["mpi"]["library"]
    except (InputError, RunError):  # not built, or its MPI is not loaded now
        mpi = None
    info = {name: value for name, value in _runner_info(mpi=False).items() if name != "samplers"}
    folders = {"include": str(include_folder()), "workflows": str(workflows_folder())}
    return info | {"mpi": mpi, "default_backend": info["backends"][-1]} | folders


def _launcher() -> list[str]:
    if own := os.environ.get("QCDFR_MPIEXEC"):
        try:
            candidates = [shlex.split(own)]
        except ValueError as error:
            raise InputError(f"QCDFR_MPIEXEC is no command line: {error}") from None
    else:
        candidates = [[_runner_info(mpi=True)["mpi"]["launcher"]], ["mpiexec"]]
    for candidate in candidates:
        if candidate and shutil.which(candidate[0]):
            return candidate
    raise InputError("--ranks: no mpiexec was found; load MPI, or name one in QCDFR_MPIEXEC")


def _read_backend(value: object) -> str:
    name = read_name(value, [*BACKENDS, CONSTANT_TIME])
    usable = [*_runner_info(mpi=False)["backends"], CONSTANT_TIME]
    if name not in usable:
        raise InputError(f"this CPU cannot run {name}; use one of: {', '.join(usable)}")
    return name


def _read_shard(value: object) -> tuple[int, int]:
    parts = value if isinstance(value, tuple | list) else re.split(r"\s*/\s*", str(value))
    if len(parts) != 2:
        raise InputError(f"{shown(value)} is not I/N, such as 0/8")
    count = read_integer(parts[1], 1, MAX_SHARDS)
    return read_integer(parts[0], 0, count - 1, high_is="shards count from 0"), count


@dataclass(frozen=True)
class Resources:
    """How to run; none of it changes a count. None leaves the choice to the runner."""

    threads: int | None = None
    ranks: int = 1
    backend: str | None = None
    max_seconds: float | None = None
    shard: tuple[int, int] | None = None
    run_code: bool = False  # whether the code of a decoder that came with stored results may run

    @classmethod
    def read(
        cls,
        *,
        threads: object = None,
        ranks: object = None,
        backend: object = None,
        max_time: object = None,
        shard: object = None,
        run_code: object = False,
    ) -> "Resources":
        thread_count = (
            None if threads is None else read_integer(threads, 1, _MAX_THREADS, "--threads")
        )
        rank_count = 1 if ranks is None else read_integer(ranks, 1, _MAX_RANKS, "--ranks")
        with located("--backend"):
            name = None if backend in (None, "auto") else _read_backend(backend)
        with located("--max-time"):
            seconds = None if max_time is None else read_seconds(max_time)
        with located("--shard"):
            part = None if shard is None else _read_shard(shard)
        return cls(thread_count, rank_count, name, seconds, part, run_code is True)

    def command(self) -> list[str]:
        """All but the job file."""
        runner = str(runner_path(mpi=self.ranks > 1))
        command = [*_launcher(), "-n", str(self.ranks), runner] if self.ranks > 1 else [runner]
        flags = {
            "--threads": self.threads,
            "--ranks": self.ranks > 1 and self.ranks,
            "--backend": self.backend,
            "--max-time": self.max_seconds,
            "--shard": self.shard and f"{self.shard[0]}/{self.shard[1]}",
        }
        return [*command, "--events", *(f"{flag}={v}" for flag, v in flags.items() if v)]

    def environment(self) -> dict[str, str]:
        if self.ranks == 1:
            # Threads that wait for their turn to print would otherwise spin.
            return {"OMP_WAIT_POLICY": "passive"} | dict(os.environ)
        on_cluster = any(os.environ.get(name) for name in _SIGNS_OF_A_CLUSTER)
        return _OPEN_MPI | ({} if on_cluster else _OPEN_MPI_ON_ONE_MACHINE) | dict(os.environ)
