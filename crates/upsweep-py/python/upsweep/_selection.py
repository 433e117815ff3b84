"""Where elements are not zero, and where they repeat."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from upsweep import _native
from upsweep._devices import open_device
from upsweep._host import Array, contiguous, numbers, zeros_and_ones
from upsweep._operand import Operand


def flatnonzero(a: ArrayLike, *, device: str = "auto") -> Any:
    """`numpy.flatnonzero`."""
    if (found := _native.direct("flatnonzero", a, None, None, open_device(device))) is not None:
        return found
    operand = Operand(a, device)
    if operand.size == 0:
        return operand.placed(np.empty(0, np.intp))
    return operand.result(operand.engine.flatnonzero(), np.dtype(np.intp))


def _bits(array: Array, device: str) -> _native.Host:
    bits = zeros_and_ones(array).view(f"u{array.itemsize}")
    return _native.Host(open_device(device), contiguous(bits))


def rle_encode(a: ArrayLike, *, device: str = "auto") -> tuple[Array, Array]:
    """The value and the length of each run of equal elements in the flattened array.

    Bits are compared, so `rle_decode` restores every NaN and -0.0.
    """
    array = numbers(a)
    values, lengths = _bits(array, device).rle_encode()
    return values.view(array.dtype), lengths


def rle_decode(values: ArrayLike, lengths: ArrayLike, *, device: str = "auto") -> Array:
    """Each of `values`, as many times as its element of `lengths` says."""
    array, repeats = numbers(values), numbers(lengths)
    if array.ndim != 1 or array.shape != repeats.shape:
        raise ValueError(f"values and lengths have the shapes {array.shape} and {repeats.shape}")
    if repeats.size and repeats.dtype.kind not in "iu":
        raise TypeError(f"lengths must be integers, not {repeats.dtype}")
    if repeats.size and repeats.min() < 0:
        raise ValueError("a length is negative")
    words = contiguous(repeats, np.dtype(np.intp)).view(np.uintp)
    return _bits(array, device).rle_decode(words).view(array.dtype)
