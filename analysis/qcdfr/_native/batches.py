"""Instances, counters and decodings of one task, as arrays with one row for each instance.

They are 64 bits wide and signed, since arithmetic on narrower ones silently wraps.
"""

import os
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from qcdfr._base.arrays import Array
from qcdfr._base.errors import InputError, located
from qcdfr._base.reading import MAX_TRIALS
from qcdfr._native.library import Population, Spec, call, population_of, spec_of
from qcdfr._study.plugins import is_plugin
from qcdfr._study.task import Task

_MEMORY_BYTES = os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES")


@dataclass(frozen=True)
class Instances:
    keys: Array
    errors: Array
    noise: Array
    syndromes: Array


@dataclass(frozen=True)
class Decodings:
    success: Array
    iterations: Array
    syndrome_weight: Array
    residual_weight: Array


def _check_fits_in_memory(rows: int, bytes_of_a_row: int) -> None:
    if rows * bytes_of_a_row > _MEMORY_BYTES // 2:
        size = f"{rows * bytes_of_a_row / 2**30:,.0f} GiB"
        raise InputError(
            f"{rows:,} rows need {size}, over half of the memory; take fewer at a time"
        )


def _integers(name: str, given: Any, shape: tuple[int | None, ...], bound: int) -> Array:
    """An array of that shape with values below `bound`, where None stands for any length."""
    with located(name):
        try:
            array = np.asarray(given)
        except ValueError:
            raise InputError("its rows differ in length") from None
        wanted = f"({', '.join('any' if size is None else str(size) for size in shape)})"
        if array.ndim != len(shape) or any(
            size not in (None, actual) for size, actual in zip(shape, array.shape, strict=True)
        ):
            raise InputError(f"needs the shape {wanted}, not {array.shape}")
        if array.size and array.dtype.kind not in ("biu" if bound == 2 else "iu"):
            raise InputError(f"needs integers, not {array.dtype}")
        if array.size and not (array.min() >= 0 and int(array.max()) < bound):
            raise InputError(f"needs values from 0 to {bound - 1}")
    return array


def _supports(name: str, given: Any, shape: tuple[int | None, ...], bound: int) -> Array:
    supports = _integers(name, given, shape, bound).astype(np.int32, order="C")
    if not (supports[..., 1:] > supports[..., :-1]).all():
        supports.sort()
        if len(repeats := np.argwhere(supports[..., 1:] == supports[..., :-1])):
            raise InputError(f"{name}: row {repeats[0][0]} holds an index twice")
    return supports


def _trials(given: Any, count: int | None) -> Array:
    return _integers("trials", given, (count,), MAX_TRIALS).astype(np.uint64, order="C")


@dataclass(frozen=True)
class Batches:
    task: Task

    def __reduce__(self) -> tuple[type["Batches"], tuple[Task]]:
        """The engine's structures hold pointers, so a copy builds its own."""
        return Batches, (self.task,)

    @cached_property
    def _population(self) -> Population:
        return population_of(self.task, self.task.code.t)

    @cached_property
    def _decoder(self) -> Spec:
        if is_plugin(self.task.decoder):
            raise InputError("a decoder of your own runs in another process; use `qcdfr.decode`")
        return spec_of(self.task.decoder["kind"], self.task.engine_decoder)

    def _keys(self, given: Any) -> Array:
        code = self.task.code
        return _supports("keys", given, (None, code.n0, code.d), code.r)

    def instances(self, trials: Any) -> Instances:
        code, noise = self.task.code, self.task.instances["syndrome_noise"]
        if self.task.instances["keys"]["family"] == "qcbits":
            raise InputError("keys: only a run can draw qcbits keys; use uniform keys")
        if not hasattr(trials, "__len__"):
            raise InputError("trials: needs the trials' indices, such as range(1000)")
        _check_fits_in_memory(
            len(trials), 9 * code.r + 12 * (code.n0 * code.d + code.t + noise + 16)
        )
        indices = _trials(trials, None)
        shapes = [(code.n0, code.d), (code.t,), (noise,)]
        supports = [np.empty((len(indices), *shape), np.int32) for shape in shapes]
        syndromes = np.empty((len(indices), code.r), np.uint8)
        call("qcdfr_draw_batch", self._population, [indices, *supports])
        call("qcdfr_batch_syndromes", self._population, [indices, *supports], syndromes)
        for each in supports:
            each.sort()
        keys, errors, noises = (each.astype(np.int64) for each in supports)
        return Instances(keys, errors, noises, syndromes.astype(np.int64))

    def counters(self, keys: Any, syndromes: Any) -> Array:
        code, keys = self.task.code, self._keys(keys)
        _check_fits_in_memory(len(keys), 10 * code.n)
        checks = _integers("syndromes", syndromes, (len(keys), code.r), 2)
        counters = np.empty((len(keys), code.n), np.int16)
        batch = [np.empty(len(keys), np.uint64), keys]
        checks = np.ascontiguousarray(checks, np.uint8)
        call("qcdfr_batch_counters", self._population, batch, checks, counters)
        return counters.astype(np.int64)

    def decode(self, keys: Any, errors: Any, noise: Any, trials: Any) -> Decodings:
        code, keys = self.task.code, self._keys(keys)
        count, noise_weight = len(keys), self.task.instances["syndrome_noise"]
        errors = _supports("errors", errors, (count, None), code.n)
        if noise is None and noise_weight:
            raise InputError(f"noise: is missing, and the study's syndrome_noise is {noise_weight}")
        noise = np.empty((count, 0)) if noise is None else noise
        batch = [
            _trials(np.arange(count) if trials is None else trials, count),
            keys,
            errors,
            _supports("noise", noise, (count, noise_weight), code.r),
        ]
        weight = errors.shape[1]
        population = self._population if weight == code.t else population_of(self.task, weight)
        outcomes = np.empty((count, 3), np.int32)
        call("qcdfr_decode_batch", population, batch, self._decoder, outcomes)
        iterations, syndrome_weight, residual_weight = outcomes.T.astype(np.int64)
        return Decodings(residual_weight == 0, iterations, syndrome_weight, residual_weight)
