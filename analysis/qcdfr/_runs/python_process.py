"""The process that runs Python decoders for one thread of the runner (drivers/plugins/python.c).

It is started as a script, and imports nothing of qcdfr, so that it starts quickly. The runner sends
orders, and answers requests. Both begin with four numbers, of which the first says what is meant.
"""

import ast
import ctypes
import functools
import importlib
import inspect
import json
import operator
import os
import re
import signal
import struct
import sys
import tempfile
import traceback
import types
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

_MESSAGE = struct.Struct("=4I")
# (task, bytes of JSON), and (task, iteration, initial syndrome weight) followed by the counters.
_LOAD, _STEP = range(2)
# FAULT has the bytes of its text, FLIP its number of positions, and RANDOM a bound and a count.
_DONE, _FAULT, _FLIP, _GIVE_UP, _COUNTERS, _KEY, _SYNDROME, _GUESS, _RANDOM = range(9)
_PR_SET_PDEATHSIG = 1
_LONGEST_FAULT = 1000
# As _study/helper_files.py writes it.
_HELPER_HEADING = re.compile(r"\n# qcdfr helper file: ((?:[^./\n][^/\n]*/)*[^/\n]+\.py)\n")


@functools.cache
def _scratch() -> tempfile.TemporaryDirectory[str]:
    return tempfile.TemporaryDirectory(prefix="qcdfr-")


class Code(NamedTuple):
    n0: int
    r: int
    d: int
    t: int
    n: int
    noise: int


class _MisuseError(Exception):
    """Its text goes on from the decoder's name, as in "flipped position 7 twice"."""


class _Runner:
    """The connection. A request that has no answer waits in the buffer for the next that has."""

    def __init__(self, descriptor: int) -> None:
        self._from = os.fdopen(descriptor, "rb")
        self._to = os.fdopen(os.dup(descriptor), "wb", buffering=2**18)

    def tell(self, what: int, a: int = 0, b: int = 0, data: bytes = b"") -> None:
        self._to.write(_MESSAGE.pack(what, a, b, 0) + data)

    def read_into(self, room: Any) -> None:
        self._to.flush()
        if self._from.readinto(room) < memoryview(room).nbytes:
            _scratch().cleanup()
            os._exit(0)  # the run is over, also for any threads that a decoder has started

    def read(self, size: int) -> bytearray:
        self.read_into(data := bytearray(size))
        return data

    def array(self, dtype: type[np.generic], count: int) -> NDArray[Any]:
        self.read_into(array := np.empty(count, dtype))
        return array

    def number(self) -> int:
        return int.from_bytes(self.read(4), sys.byteorder)


class State:
    """One decoding, as `step` sees it. docs/python.md lists what is public.

    Its numbers are 64 bits wide and signed, since arithmetic on narrower ones silently wraps.
    """

    __slots__ = ("_counted", "_initial_weight", "_iteration", "_key", "_runner", "code", "memory")

    def __init__(self, runner: _Runner, code: Code, initial_weight: int) -> None:
        self.code = code
        self.memory: dict[Any, Any] = {}
        self._runner, self._initial_weight, self._iteration = runner, initial_weight, 0
        self._key: NDArray[np.int64] | None = None
        self._counted: tuple[int, NDArray[np.int16]] | None = None

    def _read_counters(self) -> tuple[int, NDArray[np.int16]]:
        self._counted = self._runner.number(), self._runner.array(np.int16, self.code.n)
        return self._counted

    def _weight_and_counters(self) -> tuple[int, NDArray[np.int16]]:
        if self._counted:
            return self._counted
        self._runner.tell(_COUNTERS)
        return self._read_counters()

    @property
    def iteration(self) -> int:
        return self._iteration

    @property
    def initial_syndrome_weight(self) -> int:
        return self._initial_weight

    @property
    def syndrome_weight(self) -> int:
        return self._weight_and_counters()[0]

    @property
    def key(self) -> NDArray[np.int64]:
        if self._key is None:
            self._runner.tell(_KEY)
            supports = self._runner.array(np.uint32, self.code.n0 * self.code.d)
            self._key = supports.reshape(self.code.n0, self.code.d).astype(np.int64)
            self._key.flags.writeable = False
        return self._key

    @property
    def syndrome(self) -> NDArray[np.int64]:
        self._runner.tell(_SYNDROME)
        syndrome = self._runner.array(np.uint8, self.code.r).astype(np.int64)
        syndrome.flags.writeable = False
        return syndrome

    @property
    def estimate(self) -> NDArray[np.bool_]:
        self._runner.tell(_GUESS)
        estimate = np.zeros(self.code.n, bool)
        estimate[self._runner.array(np.uint32, self._runner.number())] = True
        estimate.flags.writeable = False
        return estimate

    def counters(self) -> NDArray[np.int64]:
        return self._weight_and_counters()[1].astype(np.int64)

    def flip(self, positions: ArrayLike) -> None:
        listed = _as_positions(np.asarray(positions), self.code.n)
        if len(listed):
            self._counted = None
            self._runner.tell(_FLIP, len(listed), data=listed.astype(np.int32).tobytes())

    def random_below(self, bound: int, count: int | None = None) -> int | NDArray[np.int64]:
        bound, size = operator.index(bound), 1 if count is None else operator.index(count)
        if not (0 < bound < 2**32 and 0 <= size < 2**28):
            raise _MisuseError(f"asked for {size} random numbers below {bound}")
        self._runner.tell(_RANDOM, bound, size)
        drawn = self._runner.array(np.uint32, size).astype(np.int64)
        return int(drawn[0]) if count is None else drawn

    def give_up(self) -> None:
        self._runner.tell(_GIVE_UP)


def _as_positions(given: NDArray[Any], n: int) -> NDArray[Any]:
    if given.dtype == bool:
        if given.shape != (n,):
            raise _MisuseError(f"flipped by a mask of shape {given.shape}, not ({n},)")
        return given.nonzero()[0]
    listed = np.sort(given, axis=None)
    if not len(listed):
        return listed
    if given.dtype.kind not in "iu":
        raise _MisuseError(f"flipped an array of {given.dtype}, not positions or booleans")
    if listed[0] < 0 or listed[-1] >= n:
        wrong = listed[0] if listed[0] < 0 else listed[-1]
        raise _MisuseError(f"flipped position {wrong}, but the positions are 0 to {n - 1}")
    if len(twice := listed[1:][listed[1:] == listed[:-1]]):
        raise _MisuseError(f"flipped position {twice[0]} twice at once (a mask must be boolean)")
    return listed


def _import_submodules(source: str, names: dict[str, Any]) -> None:
    """A notebook may have imported `a.b` in another cell, while the source only says `import a`."""

    def value_of(node: ast.expr) -> object:
        if isinstance(node, ast.Name):
            return names.get(node.id)
        if not isinstance(node, ast.Attribute):
            return None
        package = value_of(node.value)
        if not (isinstance(package, types.ModuleType) and hasattr(package, "__path__")):
            return None
        if node.attr not in vars(package):
            with suppress(ModuleNotFoundError):
                importlib.import_module(f"{package.__name__}.{node.attr}")
        return vars(package).get(node.attr)

    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.Attribute):
            value_of(node)


class _Program:
    """A decoder's source and its helper files. They are real files, which Numba's cache needs."""

    _active: "_Program | None" = None

    def __init__(self, source: str) -> None:
        own, *helpers = _HELPER_HEADING.split(source)
        self._folder = Path(tempfile.mkdtemp(dir=_scratch().name))
        self._names = {re.split(r"[./]", name)[0] for name in helpers[::2]}
        self._modules: dict[str, types.ModuleType] = {}
        module_name = f"qcdfr_decoder_{len(sys.modules)}"
        files = [f"{module_name}.py", own, *helpers]
        for name, text in zip(files[::2], files[1::2], strict=True):
            (self._folder / name).parent.mkdir(parents=True, exist_ok=True)
            (self._folder / name).write_text(text, encoding="utf-8")
        self.activate()
        module = sys.modules[module_name] = types.ModuleType(module_name)
        exec(compile(own, str(self._folder / files[0]), "exec"), vars(module))
        _import_submodules(own, vars(module))
        if not callable(step := getattr(module, "step", None)):
            raise _MisuseError("defines no function `step`")
        self.step: Callable[..., object] = step

    def activate(self) -> None:
        """Two decoders may have different helper files of one name."""
        if (other := _Program._active) is self:
            return
        if other and other._names:
            sys.path.remove(str(other._folder))
            loaded = [name for name in sys.modules if name.partition(".")[0] in other._names]
            other._modules = {name: sys.modules.pop(name) for name in loaded}
        if self._names:
            sys.path.insert(0, str(self._folder))
            sys.modules.update(self._modules)
        _Program._active = self


_program_of = functools.cache(_Program)


def _load(task: dict[str, Any]) -> tuple[_Program, dict[str, Any], Code]:
    program, settings = _program_of(task["source"]), task["settings"]
    try:
        inspect.signature(program.step).bind(None, **settings)
    except TypeError as error:
        raise _MisuseError(f"has a `step` that does not fit its `settings`: {error}") from None
    return program, settings, Code(*task["code"])


def _described(error: BaseException) -> str:
    text = str(error)
    if not isinstance(error, _MisuseError):
        text = f"raised {type(error).__name__}{text and ': '}{text}"
    frames = traceback.extract_tb(error.__traceback__)
    own = [f" at line {f.lineno}, `{f.line}`" for f in frames if "qcdfr_decoder_" in f.filename]
    return " ".join((text[: _LONGEST_FAULT // 2] + "".join(own[-1:])).split())[:_LONGEST_FAULT]


def _follow_orders(runner: _Runner) -> None:
    tasks = {}
    while True:
        runner.tell(_DONE)
        order, task, a, b = _MESSAGE.unpack(runner.read(_MESSAGE.size))
        if order == _LOAD:
            tasks[task] = _load(json.loads(runner.read(a)))
            continue
        program, settings, code = tasks[task]
        program.activate()
        if a == 1:
            state = State(runner, code, initial_weight=b)
        state._iteration = a
        state._read_counters()
        if program.step(state, **settings) is not None:
            raise _MisuseError("returned a value; `step` must call state.flip, and return nothing")


def main() -> None:
    ctypes.CDLL(None).prctl(_PR_SET_PDEATHSIG, int(signal.SIGKILL))
    runner = _Runner(os.dup(0))
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    try:
        _follow_orders(runner)
    except BaseException as error:
        try:
            text = _described(error).encode("ascii", "backslashreplace")
            _scratch().cleanup()
            runner.tell(_FAULT, len(text), data=text)
            runner.read(1)
        finally:
            os._exit(1)


if __name__ == "__main__":
    main()
