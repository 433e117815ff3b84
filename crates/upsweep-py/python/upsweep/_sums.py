"""Sums and running sums."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from upsweep import _native
from upsweep._devices import open_device
from upsweep._gpu_array import GpuArray
from upsweep._host import Array, DType, native_order, stored, supported
from upsweep._operand import Axes, Operand, host_only, located
from upsweep._reductions import filled


def _terms(
    a: ArrayLike, dtype: DTypeLike | None, out: Array | None
) -> tuple[Array | GpuArray, DType]:
    """What to add, and the type of its sum. Integers wrap, so their sums can be cut afterwards."""
    array = located(a)
    if dtype is None and isinstance(out, np.ndarray):
        dtype = np.result_type(array.dtype, out.dtype)
    total = supported(np.sum(np.zeros(1, array.dtype), dtype=dtype).dtype)
    is_ready = array.dtype.kind in "biu" and total.kind in "iu"
    return array if is_ready or native_order(array.dtype) == total else array.astype(total), total


def _summed_in(total: DType, a: Array | GpuArray) -> DType:
    """A `GpuArray` must be of the type that its memory holds."""
    if not isinstance(a, GpuArray):
        return total
    kind = a.dtype.kind.replace("b", "i")
    return np.dtype(f"f{max(total.itemsize, 4)}" if kind == "f" else f"{kind}8")


def _cut(result: Any, total: DType) -> Any:
    return result if result.dtype == total else result.astype(total)


def sum(
    a: ArrayLike,
    axis: Axes = None,
    dtype: DTypeLike | None = None,
    out: Array | None = None,
    keepdims: bool = False,
    initial: Any = None,
    where: ArrayLike = True,
    *,
    device: str = "auto",
) -> Any:
    """`numpy.sum`. Floats are added in another order, so the last digits may differ."""
    if dtype is None and out is None and initial is None and where is True:
        if (found := _native.direct("sum", a, axis, keepdims, open_device(device))) is not None:
            return found
    host_only(a, out=out is not None, initial=initial is not None, where=where is not True)
    terms, total = _terms(a, dtype, out)
    operand = Operand(filled(terms, where, terms.dtype.type(0)), device, any_order=True)
    if operand.size == 0:
        result = operand.placed(np.sum(np.asarray(terms), axis, total, keepdims=keepdims))
    else:
        kept = _summed_in(total, terms)
        result = operand.reduce(axis, keepdims, kept, lambda engine, lines: engine.sum(lines))
    result = _cut(result, total)
    if initial is not None:
        result = np.add(result, np.sum(np.empty(0, total), dtype=total, initial=initial))
    return stored(result, out)


def cumsum(
    a: ArrayLike,
    axis: int | None = None,
    dtype: DTypeLike | None = None,
    out: Array | None = None,
    *,
    device: str = "auto",
) -> Any:
    """`numpy.cumsum`. Floats are added in another order, which is at least as accurate."""
    if dtype is None and out is None:
        if (found := _native.direct("cumsum", a, axis, None, open_device(device))) is not None:
            return found
    host_only(a, out=out is not None)
    terms, total = _terms(a, dtype, out)
    operand = Operand(terms if terms.ndim else terms.reshape(1), device, any_order=axis is not None)
    if operand.size == 0:
        return stored(operand.placed(np.cumsum(np.asarray(terms), axis, total)), out)
    lines = operand.lines(axis)
    keeps_type = total.kind != "b" and native_order(terms.dtype) == total and total.itemsize >= 4
    widen = total.kind != "f" and (total.itemsize == 8 or not keeps_type)
    sums = operand.along(lines, lambda engine, lines: engine.cumsum(lines, widen))
    kept = total if keeps_type else _summed_in(total, terms)
    return stored(
        _cut(operand.result(sums, kept, None if axis is None else operand.shape), total), out
    )
