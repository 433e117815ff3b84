"""Arrays that stay on a GPU between calls."""

import math
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from upsweep import _native
from upsweep._devices import open_device
from upsweep._host import Array, DType, contiguous, native_order, numbers, supported, zeros_and_ones


class GpuArray:
    """An array in a GPU's memory, made by `to_gpu`. It never changes.

    The functions named as in NumPy, and `top_k`, run where it is and leave their arrays there.
    Scalars and the counts of histograms come to the host.
    """

    def __init__(
        self, data: _native.Resident | None, shape: tuple[int, ...], dtype: DType, device: str
    ) -> None:
        self._data = data
        self._shape = shape
        self._dtype = native_order(dtype)
        self._device = device

    @property
    def shape(self) -> tuple[int, ...]:
        return self._shape

    @property
    def dtype(self) -> DType:
        return self._dtype

    @property
    def device(self) -> str:
        """The name that the GPU was asked for by."""
        return self._device

    @property
    def ndim(self) -> int:
        return len(self.shape)

    @property
    def size(self) -> int:
        return math.prod(self.shape)

    def to_numpy(self) -> Array:
        """A copy in host memory."""
        if self._data is None:
            return np.empty(self.shape, self.dtype)
        return self._data.download().astype(self.dtype, copy=False).reshape(self.shape)

    def reshape(self, *shape: Any) -> "GpuArray":
        """The same memory in another shape, as `numpy.ndarray.reshape` takes it."""
        found = np.broadcast_to(False, self.shape).reshape(*shape).shape
        return GpuArray(self._data, found, self.dtype, self.device)

    def astype(self, dtype: DTypeLike) -> "GpuArray":
        """The elements in another type. A conversion goes through the host."""
        wanted = supported(np.dtype(dtype))
        return self if wanted == self.dtype else to_gpu(self.to_numpy().astype(wanted), self.device)

    def take(self, indices: ArrayLike) -> "GpuArray":
        """The elements of the flattened array at `indices`, which must not be negative."""
        places = to_gpu(indices, self.device)
        if places._data is None:
            return GpuArray(None, places.shape, self.dtype, self.device)
        if places.dtype.kind not in "iu":
            raise TypeError(f"indices must be integers, not {places.dtype}")
        low, high = places._data.bounds()
        if self._data is None or low < 0 or high >= self.size:
            raise IndexError(f"indices from {low} to {high} are not within {self.size} elements")
        return GpuArray(self._data.take(places._data), places.shape, self.dtype, self.device)

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> Array:
        if copy is False:
            raise ValueError("a GpuArray comes to the host only as a copy")
        return np.asarray(self.to_numpy(), dtype)

    def __len__(self) -> int:
        return len(np.broadcast_to(False, self.shape))

    def __bool__(self) -> bool:
        return bool(self.to_numpy())

    def __eq__(self, other: object) -> Any:
        """Compares the elements on the host, and gives a NumPy array, as NumPy's own `==` does."""
        return self.to_numpy() == other

    def __ne__(self, other: object) -> Any:
        return self.to_numpy() != other

    __hash__ = object.__hash__

    def __reduce__(self) -> tuple[Any, ...]:
        return to_gpu, (self.to_numpy(), self.device)

    def __repr__(self) -> str:
        return f"GpuArray(shape={self.shape}, dtype={self.dtype}, device={self.device!r})"


def to_gpu(a: ArrayLike, device: str = "gpu") -> GpuArray:
    """Copies `a` to a GPU. Types of under 32 bits take 32 there."""
    opened = open_device(device)
    if opened.adapter is None:
        raise ValueError(f'device must be "gpu" or the name of one, not {device!r}')
    if isinstance(a, GpuArray) and a.device == device:
        return a
    array = zeros_and_ones(numbers(a))
    if array.size == 0:
        return GpuArray(None, array.shape, array.dtype, device)
    kind = array.dtype.kind.replace("b", "i")
    words = contiguous(array, np.dtype(f"{kind}{max(array.itemsize, 4)}"))
    return GpuArray(_native.Resident(opened, words), array.shape, array.dtype, device)
