"""From whatever the caller gave to what the native half takes."""

import operator
from typing import Any, SupportsIndex

import numpy as np
from numpy.typing import ArrayLike, NDArray

Array = NDArray[Any]
DType = np.dtype[Any]


def supported(dtype: DType) -> DType:
    if dtype.kind not in "biuf" or dtype.itemsize > 8:
        raise TypeError(f"{dtype} is not supported: only bool, integers and floats to 64 bits are")
    return dtype


def unmasked(a: ArrayLike) -> Array:
    """An array over the same memory, if `a` offers that."""
    if type(a) is np.ndarray:
        return a
    if isinstance(a, np.ma.MaskedArray):
        raise TypeError("masked arrays are not supported: pass a.compressed() or a.filled()")
    if hasattr(a, "__dlpack__") and not isinstance(a, np.ndarray):
        try:
            return np.from_dlpack(a)  # type: ignore[arg-type]
        except (BufferError, RuntimeError):
            # NumPy cannot take every device and type in this way, but the owner may convert those.
            if not hasattr(a, "__array__"):
                raise
    return np.asarray(memoryview(a) if type(a) is bytes else a)


def numbers(a: ArrayLike) -> Array:
    array = unmasked(a)
    supported(array.dtype)
    return array


def is_half(dtype: DType) -> bool:
    """NumPy has no `bfloat16` of its own. The package `ml_dtypes` adds it."""
    return dtype.name in ("float16", "bfloat16")


def native_order(dtype: DType) -> DType:
    return dtype if dtype.isnative else dtype.newbyteorder("=")


def contiguous(array: Array, dtype: DType | None = None) -> Array:
    """`array` itself if it is aligned, in C order and of that type, and otherwise a copy."""
    dtype = native_order(array.dtype if dtype is None else dtype)
    flags = array.flags
    if array.dtype is dtype and flags.c_contiguous and flags.aligned:
        return array
    return np.require(array, dtype, ["C", "A"])


def zeros_and_ones(array: Array) -> Array:
    """Bools whose bytes are 0 and 1. NumPy takes any other byte as True, and Pillow gives 255."""
    if array.dtype != bool or array.view(np.uint8).max(initial=0) <= 1:
        return array
    return np.asarray(array.view(np.uint8) != 0)


def converted(array: Array, dtype: DType) -> Array:
    """Like `astype`, but bytes become bools and 16-bit words floats by their bits."""
    if (dtype.kind, array.dtype.char) in (("b", "B"), ("f", "H"), ("V", "H")):
        return array.view(native_order(dtype)).astype(dtype, copy=False)
    return array.astype(dtype, copy=False)


def count(name: str, value: SupportsIndex, most: int = 2**63 - 1) -> int:
    whole = operator.index(value)
    if not 0 <= whole <= most:
        raise ValueError(f"{name} must be from 0 to {most}, not {whole}")
    return whole


def stored(result: Any, out: Array | None) -> Any:
    if out is None:
        return result
    if not isinstance(out, np.ndarray):
        raise TypeError("out must be a NumPy array")
    if out.shape != result.shape:
        raise ValueError(f"out has the shape {out.shape}, and the result {result.shape}")
    np.copyto(out, result, casting="unsafe")
    return out
