"""Medians and quantiles. Only the elements that they need are selected, and nothing is sorted."""

import math
import warnings
from typing import Any

import numpy as np
from numpy.lib.array_utils import normalize_axis_tuple
from numpy.typing import ArrayLike

from upsweep import _native, _ranks
from upsweep._devices import open_device
from upsweep._gpu_array import GpuArray
from upsweep._host import Array, converted, native_order, stored
from upsweep._operand import Axes, Operand, host_only, located, on_host
from upsweep._ranks import Method
from upsweep._sums import sum
from upsweep._weighted_quantiles import weighted_quantiles


def _stored(result: Any, out: Array | None) -> Any:
    """As in NumPy, a single result fills an `out` of any shape."""
    if isinstance(out, np.ndarray) and result.ndim == 0:
        result = np.broadcast_to(result, out.shape)
    return stored(result, out)


class _Lines:
    """An array whose reduced axes are next to each other in memory, so that they make lines."""

    def __init__(self, array: Array | GpuArray, axis: Axes, skips_nan: bool, device: str) -> None:
        every = range(array.ndim)
        axes = every if axis is None else sorted(normalize_axis_tuple(axis, array.ndim))
        self.kept = [side for at, side in enumerate(array.shape) if at not in axes]
        self.with_ones = [1 if at in axes else side for at, side in enumerate(array.shape)]
        if axes and axes[-1] - axes[0] >= len(axes):
            order = [*(at for at in every if at not in axes), *axes]
            array = (
                array._transposed(order) if isinstance(array, GpuArray) else array.transpose(order)
            )
            axes = every[-len(axes) :]
        self.operand = Operand(array, device, any_order=True)
        sides = array.shape[: axes[0]] if axes and self.operand.is_mirrored else ()
        sides = array.shape[axes[-1] + 1 :] if axes and not self.operand.is_mirrored else sides
        self.length, self.inner = array.size // math.prod(self.kept), math.prod(sides)
        self.has_floats, self.skips_nan = array.dtype.kind == "f", skips_nan
        # The elements that count: one number for all lines, or a column with one for each.
        self.counts: Any = self.length
        if skips_nan and self.has_floats:
            self._count_numbers()

    def _count_numbers(self) -> None:
        array = self.operand.in_memory_order().reshape(-1, self.length, self.inner)
        counts = np.asarray(sum(array == array, 1, device=self.operand.device)).reshape(-1, 1)
        if (fewest := counts.min()) == self.length:
            return
        for _ in range(0 if fewest else np.count_nonzero(counts == 0)):
            warnings.warn("All-NaN slice encountered", RuntimeWarning, stacklevel=5)
        self.counts = np.maximum(counts, 1) if counts.size > 1 else max(int(fewest), 1)

    def at(self, ranks: Array) -> Array:
        """A row for each line, with its elements at a row of `ranks`, or NaN if a NaN wins."""
        nan_wins = self.has_floats and not self.skips_nan
        if nan_wins:
            ranks = np.concatenate((ranks, [self.length - 1]))
        lines, count = (self.length, self.inner), ranks.shape[-1]
        flat = self.operand.select(lines, ranks.astype(np.uintp).reshape(-1), count)
        dtype = native_order(self.operand.dtype)
        found = converted(on_host(flat), dtype).reshape(-1, count)
        if not nan_wins:
            return found
        found, last = found[:, :-1], found[:, -1:]
        if np.count_nonzero(has_nan := last != last):
            np.copyto(found, last, where=has_nan)
        return found

    def result(
        self, found: Array, shape: tuple[int, ...], keepdims: bool, out: Array | None
    ) -> Any:
        """`found` has a row for each line, and `shape` is that of a row."""
        if self.operand.is_mirrored:
            found = found.reshape(*self.kept[::-1], -1)
        shaped = found.T.reshape((*shape, *(self.with_ones if keepdims else self.kept)))
        return _stored(self.operand.placed(shaped[()]), out)


def _median(
    a: ArrayLike, axis: Axes, out: Array | None, keepdims: bool, skips_nan: bool, device: str
) -> Any:
    name = "nanmedian" if skips_nan else "median"
    if (found := _native.direct(name, a, axis, keepdims, open_device(device))) is not None:
        return _stored(found, out)
    host_only(a, out=out is not None)
    array = located(a)
    if array.size == 0:
        return Operand(array, device).placed(
            getattr(np, name)(np.asarray(array), axis, out, False, keepdims)
        )
    lines = _Lines(array, axis, skips_nan, device)
    middles = ((lines.counts - 1) // 2, lines.counts // 2)
    dtype = native_order(array.dtype) if lines.has_floats else np.float64
    if isinstance(lines.counts, int) and lines.counts % 2:
        return lines.result(lines.at(np.array(middles[:1])).astype(dtype), (), keepdims, out)
    found = lines.at(np.array(middles) if isinstance(lines.counts, int) else np.hstack(middles))
    low, high = found[:, :1], found[:, 1:]
    means = np.add(low, high, dtype=np.float32 if array.dtype.char == "e" else dtype)
    means /= 2
    if not isinstance(lines.counts, int):
        # The sum of a middle element with itself may have overflowed.
        np.copyto(means, low, where=lines.counts % 2 == 1)
    return lines.result(means.astype(dtype, copy=False), (), keepdims, out)


def _quantile(
    a: ArrayLike,
    q: ArrayLike,
    axis: Axes,
    out: Array | None,
    method: Method,
    keepdims: bool,
    weights: ArrayLike | None,
    device: str,
    *,
    name: str,
) -> Any:
    """`name` is that of NumPy's function."""
    host_only(a, out=out is not None, weights=weights is not None)
    array, shares = located(a), _ranks.shares_of(q, is_percent=name.endswith("percentile"))
    if array.size == 0 or shares.size == 0:
        found = getattr(np, name)(
            np.asarray(array), q, axis, out, False, method, keepdims, weights=weights
        )
        return Operand(array, device).placed(found)
    skips_nan = name.startswith("nan")
    if weights is not None:
        arguments = (np.asarray(array), shares, axis, weights, method)
        return _stored(weighted_quantiles(*arguments, keepdims, skips_nan, device), out)
    lines = _Lines(array, axis, skips_nan, device)
    ranks, fractions = _ranks.ranks_of(method, shares.reshape(-1), lines.counts)
    found = lines.at(ranks)
    if fractions is not None:
        # A Python number leaves the array's type as it is.
        if type(q) in (int, float):
            dtype = np.result_type(found.dtype, 0.5)
            rests, fractions = (part.astype(dtype) for part in (1 - fractions, fractions))
        else:
            rests = 1 - fractions
        found = _between(found[:, : shares.size], found[:, shares.size :], fractions, rests)
    elif not skips_nan:
        # As in NumPy, elements that are only picked keep their byte order.
        found = found.astype(array.dtype, copy=False)
    return lines.result(found, shares.shape, keepdims, out)


def _between(low: Array, high: Array, fractions: Array, rests: Array) -> Array:
    """It starts from the nearer end, so that the result never passes either."""
    span = high - low
    is_nearer_high = fractions >= 0.5
    steps = span * np.where(is_nearer_high, -rests, fractions)
    return np.asarray(np.where(is_nearer_high, high, low) + steps)


def median(
    a: ArrayLike,
    axis: Axes = None,
    out: Array | None = None,
    overwrite_input: bool = False,
    keepdims: bool = False,
    *,
    device: str = "auto",
) -> Any:
    """`numpy.median`. It never overwrites its input."""
    return _median(a, axis, out, keepdims, False, device)


def nanmedian(
    a: ArrayLike,
    axis: Axes = None,
    out: Array | None = None,
    overwrite_input: bool = False,
    keepdims: bool = False,
    *,
    device: str = "auto",
) -> Any:
    """`numpy.nanmedian`. It never overwrites its input."""
    return _median(a, axis, out, keepdims, True, device)


def quantile(
    a: ArrayLike,
    q: ArrayLike,
    axis: Axes = None,
    out: Array | None = None,
    overwrite_input: bool = False,
    method: Method = "linear",
    keepdims: bool = False,
    *,
    weights: ArrayLike | None = None,
    device: str = "auto",
) -> Any:
    """`numpy.quantile`. It never overwrites its input."""
    return _quantile(a, q, axis, out, method, keepdims, weights, device, name="quantile")


def nanquantile(
    a: ArrayLike,
    q: ArrayLike,
    axis: Axes = None,
    out: Array | None = None,
    overwrite_input: bool = False,
    method: Method = "linear",
    keepdims: bool = False,
    *,
    weights: ArrayLike | None = None,
    device: str = "auto",
) -> Any:
    """`numpy.nanquantile`. It never overwrites its input."""
    return _quantile(a, q, axis, out, method, keepdims, weights, device, name="nanquantile")


def percentile(
    a: ArrayLike,
    q: ArrayLike,
    axis: Axes = None,
    out: Array | None = None,
    overwrite_input: bool = False,
    method: Method = "linear",
    keepdims: bool = False,
    *,
    weights: ArrayLike | None = None,
    device: str = "auto",
) -> Any:
    """`numpy.percentile`. It never overwrites its input."""
    return _quantile(a, q, axis, out, method, keepdims, weights, device, name="percentile")


def nanpercentile(
    a: ArrayLike,
    q: ArrayLike,
    axis: Axes = None,
    out: Array | None = None,
    overwrite_input: bool = False,
    method: Method = "linear",
    keepdims: bool = False,
    *,
    weights: ArrayLike | None = None,
    device: str = "auto",
) -> Any:
    """`numpy.nanpercentile`. It never overwrites its input."""
    return _quantile(a, q, axis, out, method, keepdims, weights, device, name="nanpercentile")
