"""The distinct elements, or slices, of an array."""

import math
from typing import Any

import numpy as np
from numpy.lib.array_utils import normalize_axis_index
from numpy.typing import ArrayLike

from upsweep import _native
from upsweep._devices import open_device
from upsweep._host import Array, numbers
from upsweep._operand import Operand, host_only
from upsweep._order import INDEX, argsort, searchsorted
from upsweep._selection import flatnonzero


def unique(
    ar: ArrayLike,
    return_index: bool = False,
    return_inverse: bool = False,
    return_counts: bool = False,
    axis: int | None = None,
    *,
    equal_nan: bool = True,
    sorted: bool = True,
    device: str = "auto",
) -> Any:
    """`numpy.unique`. The values are sorted even where `sorted=False` leaves their order open."""
    if axis is None and equal_nan and not (return_index or return_inverse or return_counts):
        if (values := _native.direct("unique", ar, None, None, open_device(device))) is not None:
            return values
    host_only(ar, axis=axis is not None, equal_nan=not equal_nan)
    operand = Operand(ar, device, any_order=not (return_index or return_inverse))
    axis = None if axis is None else normalize_axis_index(axis, len(operand.shape))
    if operand.size == 0:
        parts = [*map(operand.placed, np.unique(np.asarray(ar), True, True, True, axis))]
    elif equal_nan and (axis is None or len(operand.shape) == 1):
        parts = _of_elements(operand, return_index, return_inverse, return_counts)
    elif axis is None:
        parts = _of_slices(numbers(operand.array).reshape(-1), 0, device)
        parts[2] = parts[2].reshape(operand.shape)
    else:
        parts = _of_slices(numbers(operand.array), axis, device)
    wanted = (True, return_index, return_inverse, return_counts)
    found = tuple(part for part, is_wanted in zip(parts, wanted, strict=True) if is_wanted)
    return found if len(found) > 1 else found[0]


def _of_elements(
    operand: Operand, needs_index: bool, needs_inverse: bool, needs_counts: bool
) -> list[Any]:
    distinct, runs = operand.engine.unique() if needs_counts else (operand.engine.distinct(), None)
    values, index, inverse = operand.result(distinct, operand.dtype), None, None
    counts = None if runs is None else operand.result(runs, INDEX)
    array, device = operand.array, operand.device
    if needs_index:
        order = argsort(array, None, device=device)
        index = order.take(searchsorted(array.take(order), values, device=device))
    if needs_inverse:
        inverse = searchsorted(values, array if array.ndim else array.reshape(1), device=device)
        inverse = inverse.reshape(array.shape)
    return [values, index, inverse, counts]


def _of_slices(array: Array, axis: int, device: str) -> list[Any]:
    """As in NumPy, a slice with a NaN equals no other."""
    slices = np.moveaxis(array, axis, 0)
    rows = slices.reshape(len(slices), math.prod(slices.shape[1:]))
    order = argsort(_keys(rows, device), device=device)
    ordered = rows[order]
    is_first = np.append(True, (ordered[1:] != ordered[:-1]).any(axis=1))
    starts, inverse = flatnonzero(is_first, device=device), np.empty_like(order)
    inverse[order] = np.cumsum(is_first) - 1
    index = order[starts]
    return [array.take(index, axis), index, inverse, np.diff(starts, append=len(rows))]


def _keys(rows: Array, device: str) -> Array:
    """A number for each row that sorts as it does. Each round halves the columns."""
    while rows.shape[1] > 1:
        values, ranks = unique(rows, return_inverse=True, device=device)
        if len(values) > 2**31:
            raise ValueError("along an axis, unique takes up to 2^31 different values")
        ranks = np.pad(ranks, ((0, 0), (0, rows.shape[1] % 2)))
        rows = ranks[:, ::2] * len(values) + ranks[:, 1::2]
    return rows[:, 0]
