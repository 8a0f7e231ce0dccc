"""Prepares users' decoders for a job (drivers/plugins/)."""

import base64
import os
import shlex
import subprocess
import sys
import tempfile
from functools import lru_cache
from pathlib import Path

from qcdfr._base.errors import InputError, located
from qcdfr._base.installed import include_folder
from qcdfr._study.schema import Settings

# No flag may depend on this machine's CPU, since the library travels to other nodes in the job.
# Symbolic binding keeps a function named like one of the C library's, such as `step`, the file's.
_FLAGS = "-O2 -fPIC -shared -ffp-contract=off -Werror=implicit-function-declaration -Wl,-Bsymbolic"
_MOST_LINES_SHOWN = 30


def python_command() -> list[str]:
    """Without the current folder on its path: a decoder's source holds the modules from there."""
    one_thread = ["OMP_NUM_THREADS=1", "OPENBLAS_NUM_THREADS=1", "MKL_NUM_THREADS=1"]
    # Otherwise the order of a set of texts, and what depends on it, would differ between processes.
    variables = [*one_thread, "PYTHONHASHSEED=0"]
    script = Path(__file__).with_name("python_process.py")
    return ["/usr/bin/env", *variables, sys.executable, "-P", "-u", str(script)]


@lru_cache(maxsize=64)
def _compiled(source: str, compiler: str) -> bytes:
    """In an empty folder, so that the source includes no file that the task's id leaves out."""
    with tempfile.TemporaryDirectory(prefix="qcdfr-") as folder:
        Path(folder, "decoder.c").write_text(source, encoding="utf-8")
        files = [f"-I{include_folder()}", "decoder.c", "-o", "decoder.so", "-lm"]
        try:
            command = [*shlex.split(compiler), *_FLAGS.split(), *files]
            done = subprocess.run(command, cwd=folder, capture_output=True, errors="replace")
        except (OSError, ValueError) as error:
            raise InputError(
                f"no C compiler runs ({error}); install one, or name it in CC"
            ) from None
        if done.returncode:
            lines = done.stderr.splitlines()[:_MOST_LINES_SHOWN]
            raise InputError("\n  ".join(["its source does not compile:", *lines]))
        return Path(folder, "decoder.so").read_bytes()


def code_for_runner(decoder: Settings, label: str) -> str:
    """Python source, or a shared library in hexadecimal."""
    if decoder["kind"] == "python":
        return str(decoder["source"])
    if "binary" in decoder:
        return base64.b64decode(decoder["binary"]).hex()
    with located(f"decoder {label!r}"):
        return _compiled(decoder["source"], os.environ.get("CC") or "cc").hex()
