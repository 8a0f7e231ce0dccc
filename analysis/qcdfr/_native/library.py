"""The structures of engine/include/qcdfr/engine.h, and the functions of engine/library/."""

import ctypes
import struct
from ctypes import POINTER, Structure, c_char_p, c_int32, c_size_t, c_uint32, c_uint64, c_void_p
from functools import cache

import numpy as np

from qcdfr._base.arrays import Array
from qcdfr._base.errors import InputError, RunError
from qcdfr._base.installed import engine_library
from qcdfr._study.kinds import EngineSettings
from qcdfr._study.task import Task


class _Setting(Structure):
    _fields_ = (("name", c_char_p), ("values", POINTER(c_int32)), ("count", c_size_t))


class Spec(Structure):
    _fields_ = (
        ("name", c_char_p),
        ("settings", POINTER(_Setting)),
        ("count", c_size_t),
        ("plugin", c_void_p),
    )


class Population(Structure):
    _fields_ = (
        ("code", c_uint32 * 5),
        ("keys", Spec),
        ("errors", Spec),
        ("trials_per_key", c_uint64),
        ("seed", c_uint64 * 2),
    )


class _Batch(Structure):
    _fields_ = (
        ("count", c_size_t),
        *((name, c_void_p) for name in ("trials", "keys", "errors", "noise")),
    )


class _Error(Structure):
    _fields_ = (("problem", c_char_p), ("subject", c_char_p))


def spec_of(name: str, settings: EngineSettings) -> Spec:
    listed = []
    for key, value in settings.items():
        values = value if isinstance(value, tuple) else (value,)
        listed.append(_Setting(key.encode(), (c_int32 * len(values))(*values), len(values)))
    return Spec(name.encode(), (_Setting * len(listed))(*listed), len(listed))


def population_of(task: Task, error_weight: int) -> Population:
    code, instances = task.code, task.instances
    families = (
        spec_of(instances[key]["family"], task.engine_families[key]) for key in ("keys", "errors")
    )
    sizes = code.n0, code.r, code.d, error_weight, instances["syndrome_noise"]
    return Population(sizes, *families, task.trials_per_key, struct.unpack("<2Q", task.philox_key))


@cache
def _library() -> ctypes.CDLL:
    if not (path := engine_library()):
        raise RunError("the engine's library is missing from this installation; reinstall qcdfr")
    return ctypes.CDLL(str(path))


def call(name: str, population: Population, batch: list[Array], *others: Array | Spec) -> None:
    """`batch` holds the first of the trials, keys, errors and noise. Arrays must be contiguous."""
    function = _library()[name]
    function.restype = _Error
    arguments = [population, _Batch(len(batch[0]), *(each.ctypes.data for each in batch)), *others]
    error = function(
        *(each.ctypes if isinstance(each, np.ndarray) else ctypes.byref(each) for each in arguments)
    )
    if error.problem:
        raise InputError(f"{error.subject.decode()}: {error.problem.decode()}")
