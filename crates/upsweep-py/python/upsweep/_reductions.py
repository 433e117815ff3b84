"""The lowest and highest elements, and their places."""

import operator
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from upsweep import _native
from upsweep._devices import open_device
from upsweep._host import Array, native_order, stored
from upsweep._operand import Axes, Operand, host_only, located


def filled(a: ArrayLike, where: ArrayLike, neutral: Any) -> ArrayLike:
    """`a`, with `neutral` in the places that `where` leaves out."""
    if where is True:
        return a
    mask = np.asarray(where).astype(bool, casting="safe", copy=False)
    return np.where(np.broadcast_to(mask, np.shape(a)), a, neutral)


def _extreme(
    highest: bool,
    a: ArrayLike,
    axis: Axes,
    keepdims: bool,
    initial: Any,
    where: ArrayLike,
    device: str,
) -> Any:
    if initial is None and where is True:
        name = "max" if highest else "min"
        if (found := _native.direct(name, a, axis, keepdims, open_device(device))) is not None:
            return found
    host_only(a, initial=initial is not None, where=where is not True)
    array, pick = located(a), np.maximum if highest else np.minimum
    if initial is not None:
        initial = pick.reduce(np.empty(0, array.dtype), initial=initial)
    elif where is not True:
        raise ValueError("a lowest or highest element with `where` needs `initial`")
    operand = Operand(filled(array, where, initial), device, any_order=True)
    if operand.size == 0:
        reduction: Any = pick.reduce
        return operand.placed(
            reduction(np.asarray(array), axis, keepdims=keepdims, initial=initial)
        )
    dtype = native_order(array.dtype)
    result = operand.reduce(axis, keepdims, dtype, lambda on, lines: on.extreme(lines, highest))
    return result if initial is None else pick(result, initial)


def min(
    a: ArrayLike,
    axis: Axes = None,
    out: Array | None = None,
    keepdims: bool = False,
    initial: Any = None,
    where: ArrayLike = True,
    *,
    device: str = "auto",
) -> Any:
    """`numpy.min`."""
    return stored(_extreme(False, a, axis, keepdims, initial, where, device), out)


def max(
    a: ArrayLike,
    axis: Axes = None,
    out: Array | None = None,
    keepdims: bool = False,
    initial: Any = None,
    where: ArrayLike = True,
    *,
    device: str = "auto",
) -> Any:
    """`numpy.max`."""
    return stored(_extreme(True, a, axis, keepdims, initial, where, device), out)


def _place(
    highest: bool, a: ArrayLike, axis: int | None, out: Array | None, keepdims: bool, device: str
) -> Any:
    if out is None:
        name = "argmax" if highest else "argmin"
        if (found := _native.direct(name, a, axis, keepdims, open_device(device))) is not None:
            return found
    axis = None if axis is None else operator.index(axis)
    if out is not None and not np.can_cast(np.asarray(out).dtype, np.intp):
        raise TypeError("out must hold integers")
    operand = Operand(a, device, any_order=axis is not None)
    if operand.size == 0:
        find = np.argmax if highest else np.argmin
        return stored(operand.placed(find(np.asarray(a), axis, keepdims=keepdims)), out)
    dtype = np.dtype(np.intp)
    result = operand.reduce(axis, keepdims, dtype, lambda on, lines: on.place(lines, highest))
    return stored(result, out)


def argmin(
    a: ArrayLike,
    axis: int | None = None,
    out: Array | None = None,
    *,
    keepdims: bool = False,
    device: str = "auto",
) -> Any:
    """`numpy.argmin`."""
    return _place(False, a, axis, out, keepdims, device)


def argmax(
    a: ArrayLike,
    axis: int | None = None,
    out: Array | None = None,
    *,
    keepdims: bool = False,
    device: str = "auto",
) -> Any:
    """`numpy.argmax`."""
    return _place(True, a, axis, out, keepdims, device)
