"""Lossless compression, in the format of the command."""

import io
from typing import TYPE_CHECKING, Literal, overload

import numpy as np

from upsweep import _native
from upsweep._devices import open_device
from upsweep._gpu_array import GpuArray
from upsweep._host import Array, unmasked

if TYPE_CHECKING:
    from typing_extensions import Buffer

Method = Literal["auto", "numbers", "ans", "rle", "rle16", "rle32"]


def array_of(data: "Buffer | Array | GpuArray") -> Array:
    is_array = isinstance(data, GpuArray) or hasattr(data, "__dlpack__")
    array = unmasked(data if is_array else memoryview(data))  # type: ignore[arg-type]
    if array.dtype.hasobject:
        raise TypeError(f"an array of {array.dtype} holds references, not its data")
    return array


def bytes_of(data: "Buffer | Array | GpuArray") -> Array:
    return np.ascontiguousarray(array_of(data)).reshape(-1).view(np.uint8)


def compress(
    data: "Buffer | Array | GpuArray",
    method: Method = "auto",
    *,
    checksums: bool = True,
    format: int = 2,
    device: str = "auto",
) -> bytes:
    """Compresses bytes, or an array's bytes in C order. Its shape and dtype are not given back.

    "auto" takes an array of numbers as "numbers", which predicts them by their type and shape, and
    anything else as "ans". That suits bytes of uneven frequency, and the others suit runs of equal
    8-, 16- or 32-bit elements. Version 1 of the `format` has no "numbers".
    """
    opened, array = open_device(device), array_of(data)
    dtype, content = array.dtype, bytes_of(array)
    kind = "E" if dtype.name == "bfloat16" else dtype.kind
    # Bytes say nothing of what they hold, though NumPy takes them for an array of uint8.
    if not isinstance(data, np.ndarray | GpuArray) and array.ndim == 1 and dtype == np.uint8:
        kind = "V"
    elements = (kind, dtype.itemsize, dtype.str.startswith(">"), array.shape)
    # A BytesIO is the one way to fill a `bytes` and then shorten it with no copy.
    file = io.BytesIO(bytes(_native.max_compressed_len(content.size)))
    length = _native.compress_into(
        opened, content, bytes_of(file.getbuffer()), method, (checksums, format), elements
    )
    file.truncate(length)
    return file.getvalue()


@overload
def decompress(data: "Buffer | Array", *, out: None = None, device: str = "auto") -> bytes: ...
@overload
def decompress(data: "Buffer | Array", *, out: Array, device: str = "auto") -> Array: ...
def decompress(
    data: "Buffer | Array", *, out: Array | None = None, device: str = "auto"
) -> bytes | Array:
    """The bytes that were compressed, or `out`, a contiguous array of their size, filled with them.

    Damaged data raises `ValueError`.
    """
    opened, file = open_device(device), bytes_of(data)
    if out is None:
        return _native.decompress(opened, file)
    if not isinstance(out, np.ndarray):
        raise TypeError("out must be a NumPy array")
    if not (out.flags.c_contiguous and out.flags.writeable) or np.may_share_memory(out, file):
        raise ValueError("out must be writable, in C order, and apart from data")
    _native.decompress_into(opened, file, bytes_of(out))
    return out
