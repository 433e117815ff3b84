"""An array argument, on the host or a GPU, and the way back for what is computed from it."""

import math
from collections.abc import Callable
from functools import cached_property
from itertools import product
from typing import Any

import numpy as np
from numpy.lib.array_utils import normalize_axis_index, normalize_axis_tuple
from numpy.typing import ArrayLike

from upsweep import _native
from upsweep._devices import open_device
from upsweep._gpu_array import GpuArray, to_gpu
from upsweep._host import Array, DType, contiguous, converted, numbers

Axes = int | tuple[int, ...] | None
Engine = _native.Host | _native.Resident
Flat = Array | _native.Resident
# The length of each line, and the distance between its elements.
Lines = tuple[int, int]
Reduction = Callable[[Engine, Lines], Flat]


def located(a: ArrayLike) -> Array | GpuArray:
    return a if isinstance(a, GpuArray) else numbers(a)


def host_only(a: ArrayLike, **is_given: bool) -> None:
    for name in is_given:
        if is_given[name] and isinstance(a, GpuArray):
            raise TypeError(f"{name} is not supported with a GpuArray")


def _most_elements(gpu: _native.Device) -> int:
    """What fits one binding. Sums and places take 8 bytes each, whatever the elements do."""
    return (gpu.largest_array or 0) // 8


def side_by_side(*arrays: Array | GpuArray) -> list[Array | GpuArray]:
    """If one of them is on a GPU, the others are sent there."""
    device = next((array.device for array in arrays if isinstance(array, GpuArray)), None)
    return list(arrays) if device is None else [to_gpu(array, device) for array in arrays]


def on_host(flat: Flat) -> Array:
    return flat.download() if isinstance(flat, _native.Resident) else flat


class Operand:
    """With `any_order`, an array in Fortran order is taken as its transpose, and not copied."""

    located = staticmethod(located)

    def __init__(self, a: ArrayLike, device: str, *, any_order: bool = False) -> None:
        self.array = self.located(a)
        self.shape: tuple[int, ...] = self.array.shape
        self.dtype: DType = self.array.dtype
        self.size = self.array.size
        self.device = device
        self.is_mirrored = False
        if isinstance(self.array, GpuArray):
            self.device = self.array.device
            if device not in ("auto", self.device):
                raise ValueError(f"the array is on {self.device!r}, and device is {device!r}")
        else:
            self.is_mirrored = any_order and self.array.flags.fnc
        self.opened = open_device(self.device)

    @cached_property
    def engine(self) -> Engine:
        """Not for an empty array."""
        if isinstance(self.array, GpuArray):
            assert self.array._data is not None
            return self.array._data
        return _native.Host(self.opened, contiguous(self._on_host()), self.dtype.kind == "V")

    def in_memory_order(self) -> Array | GpuArray:
        return self._on_host() if self.is_mirrored else self.array

    def _on_host(self) -> Array:
        return np.asarray(self.array).T if self.is_mirrored else np.asarray(self.array)

    def _engine_of(self, flat: Flat) -> Engine:
        return flat if isinstance(flat, _native.Resident) else _native.Host(self.opened, flat)

    def along(self, lines: Lines, reduction: Reduction) -> Flat:
        """Applies `reduction` to each line. `Host` reduces several only on the CPU."""
        if lines[0] == self.size or self.opened.adapter is None:
            return reduction(self.engine, lines)
        if self.size > (most := _most_elements(self.opened)):
            return self._in_chunks(lines, reduction, most)
        if isinstance(self.array, GpuArray):
            return reduction(self.engine, lines)
        return reduction(Operand(to_gpu(self._on_host(), self.device), self.device).engine, lines)

    def _in_chunks(self, lines: Lines, reduction: Reduction, most: int) -> Array:
        """Sends whole lines, `most` elements at a time. `Host` cuts up a longer line itself."""
        length, inner = lines
        matrices = self._on_host().reshape(-1, length, inner)
        columns = min(inner, max(most // length, 1))
        count, result = max(most // (length * columns), 1), None
        for first, column in product(range(0, len(matrices), count), range(0, inner, columns)):
            place = np.s_[first : first + count, :, column : column + columns]
            chunk = matrices[place]
            flat = Operand(chunk, self.device).along((length, chunk.shape[2]), reduction)
            found = on_host(flat).reshape(len(chunk), -1, chunk.shape[2])
            if result is None:
                result = np.empty((len(matrices), found.shape[1], inner), found.dtype)
            result[place] = found
        assert result is not None
        return result.reshape(-1)

    def select(self, lines: Lines, ranks: Array, count: int) -> Flat:
        """For each line in turn, its elements at `count` ranks: the same for all, or its own."""
        if self.opened.adapter is None or isinstance(self.array, GpuArray):
            return self.engine.ranked(lines, ranks, count)
        if max(self.size, self.size // lines[0] * count) <= _most_elements(self.opened):
            return Operand(to_gpu(self._on_host(), self.device), self.device).select(
                lines, ranks, count
            )
        # A sort is what can take more than one binding holds.
        rows = (
            on_host(self.engine.sort(lines))
            .reshape(-1, *lines)
            .swapaxes(1, 2)
            .reshape(-1, lines[0])
        )
        return np.take_along_axis(rows, ranks.astype(np.intp).reshape(-1, count), 1).reshape(-1)

    def lines(self, axis: int | None) -> Lines:
        if axis is None:
            return self.size, 1
        at = normalize_axis_index(axis, len(self.shape))
        inner = self.shape[:at] if self.is_mirrored else self.shape[at + 1 :]
        return self.shape[at], math.prod(inner)

    def reduce(self, axis: Axes, keepdims: bool, dtype: DType, reduction: Reduction) -> Any:
        """Reduces each run of neighbouring axes in one call, the innermost first."""
        every = range(len(self.shape))
        is_whole = axis is None or (not every and axis in (0, -1))
        axes = every if is_whole or axis is None else normalize_axis_tuple(axis, len(every))
        runs = [[1, 1]]
        for at in every if self.is_mirrored else reversed(every):
            if at in axes:
                runs[-1][0] *= self.shape[at]
            elif runs[-1][0] == 1:
                runs[-1][1] *= self.shape[at]
            else:
                runs.append([1, runs[-1][1] * self.shape[at]])
        first, *others = ((length, inner) for length, inner in runs)
        result = self.along(first, reduction)
        for lines in others:
            if lines[0] > 1:
                result = reduction(self._engine_of(result), lines)
        kept = [at for at in every if keepdims or at not in axes]
        return self.result(result, dtype, tuple(1 if at in axes else self.shape[at] for at in kept))

    def result(self, flat: Flat, dtype: DType, shape: tuple[int, ...] | None = None) -> Any:
        """Gives `flat` its type and shape, where the operand lives. A scalar comes to the host."""
        shape = (len(flat),) if shape is None else shape
        if isinstance(flat, _native.Resident) and isinstance(self.array, GpuArray) and shape:
            return GpuArray(flat if len(flat) else None, shape, dtype, self.device)
        array = converted(on_host(flat), dtype)
        array = array.reshape(shape[::-1]).T if self.is_mirrored else array.reshape(shape)
        return self.placed(array[()])

    def placed(self, array: Any) -> Any:
        """Moves a result on the host to where the operand lives."""
        is_resident = isinstance(self.array, GpuArray) and array.ndim > 0
        return to_gpu(array, self.device) if is_resident else array


def with_engines(operands: list[Operand], work: Callable[[list[Any]], Flat]) -> Flat:
    """Gives `work` their engines, or the CPU's if a GPU refuses it for want of float64."""
    try:
        return work([operand.engine for operand in operands])
    except TypeError:
        if all(operand.opened.adapter is None for operand in operands):
            raise
        return work([Operand(np.asarray(operand.array), "cpu").engine for operand in operands])
