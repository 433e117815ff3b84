"""Strided views of an array in C order, worked out by NumPy with no elements behind them."""

import math
from typing import Any

import numpy as np
from numpy.lib.stride_tricks import as_strided

from upsweep._host import Array

# Its elements have no bytes, so no stride can lead to a read out of bounds.
_ORIGIN = np.empty(1, np.dtype([]))


def outline(shape: tuple[int, ...]) -> Array:
    """An array whose strides count elements. It may be sliced, transposed and broadcast."""
    return as_strided(_ORIGIN, shape, [math.prod(shape[at + 1 :]) for at in range(len(shape))])


def first_of(view: Array) -> int:
    """The index of the first element in a view of an `outline`."""
    return int(view.ctypes.data - _ORIGIN.ctypes.data)


def is_basic(key: Any) -> bool:
    """Whether this part of an index gives a view, and so reads nothing."""
    is_integer = isinstance(key, int | np.integer) and not isinstance(key, bool)
    return is_integer or key is None or key is ... or isinstance(key, slice)


def sliced(view: Array, keys: tuple[Any, ...]) -> Array:
    if not all(map(is_basic, keys)):
        raise IndexError("a GpuArray takes a mask or an array of indices only on its first axes")
    # Without an ellipsis, NumPy would read a single element.
    return view[keys if any(key is ... for key in keys) else (*keys, ...)]
