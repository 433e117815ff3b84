"""Arrays that stay on a GPU between calls."""

import math
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from upsweep import _native
from upsweep._devices import open_device
from upsweep._host import (
    Array,
    DType,
    contiguous,
    native_order,
    numbers,
    supported,
    unmasked,
    zeros_and_ones,
)
from upsweep._views import first_of, is_basic, outline, sliced

# The outcomes of a comparison.
_LESS, _EQUAL, _GREATER, _UNORDERED = 1, 2, 4, 8


class GpuArray:
    """An array in a GPU's memory, made by `to_gpu`. It never changes.

    The functions named as in NumPy, and `top_k`, run where it is and leave their arrays there.
    Scalars and the counts of histograms come to the host. Comparisons, `&`, `|`, `^` and `~` on
    their masks, indexing and `astype` stay on the GPU too.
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
        """The elements in another type, as NumPy converts them."""
        wanted = native_order(supported(np.dtype(dtype)))
        if wanted == self.dtype:
            return self
        bits = 1 if wanted.kind == "b" else 8 * wanted.itemsize
        data = self._data and self._data.converted(_stored_as(wanted).name, bits)
        return GpuArray(data, self.shape, wanted, self.device)

    def take(self, indices: ArrayLike) -> "GpuArray":
        """The elements of the flattened array at `indices`, which must not be negative."""
        return self.reshape(-1)._taken(to_gpu(indices, self.device), outline((self.size,)), 0)

    def __getitem__(self, key: Any) -> Any:
        """Takes NumPy's slices and integers, after which a single element comes to the host.

        The first axes may instead have a mask of their shape, or the first an array of indices.
        """
        keys, whole = key if isinstance(key, tuple) else (key,), outline(self.shape)
        if not keys or is_basic(keys[0]):
            found = self._copy_of(sliced(whole, keys))
            return found if found.shape or any(key is ... for key in keys) else found.to_numpy()[()]
        index = to_gpu(keys[0], self.device)
        if index.dtype == bool:
            if index.shape != self.shape[: index.ndim]:
                raise IndexError(f"a mask of shape {index.shape} does not fit {self.shape}")
            whole = outline((index.size, *self.shape[index.ndim :]))
            places = index._data and index._data.flatnonzero() or None
            index = GpuArray(places, (len(places or ()),), np.dtype(np.intp), self.device)
        elif index.size and index.dtype.kind == "f":
            raise IndexError(f"indices must be integers or bools, not {index.dtype}")
        view = sliced(whole, (slice(None), *keys[1:]))
        return self._taken(index, view, -len(view))

    def _taken(self, places: "GpuArray", view: Array, lowest: int) -> "GpuArray":
        """Takes `places` along the first axis of a view of the outline."""
        shape = (*places.shape, *view.shape[1:])
        if places._data is not None:
            if places.dtype.kind not in "iu":
                raise TypeError(f"indices must be integers, not {places.dtype}")
            low, high = map(int, places._data.bounds())
            if low < lowest or high >= len(view):
                raise IndexError(
                    f"indices from {low} to {high} are not within {len(view)} elements"
                )
        if places._data is None or self._data is None or 0 in shape:
            return GpuArray(None, shape, self.dtype, self.device)
        axes = list(zip((places.size, *view.shape[1:]), view.strides, strict=True))
        data = self._data.view(first_of(view), axes, (places._data, len(view)))
        return GpuArray(data, shape, self.dtype, self.device)

    def _copy_of(self, view: Array) -> "GpuArray":
        """The elements of a view of the outline."""
        data = self._data if view.size else None
        if data is not None and (view.size, view.strides) != (
            self.size,
            outline(view.shape).strides,
        ):
            axes = list(zip(view.shape, view.strides, strict=True))
            data = data.view(first_of(view), axes or [(1, 0)], None)
        return GpuArray(data, view.shape, self.dtype, self.device)

    def _transposed(self, order: list[int]) -> "GpuArray":
        return self._copy_of(outline(self.shape).transpose(order))

    def _paired(self, other: "GpuArray", method: str, truths: int) -> "GpuArray":
        """Broadcasts the two, and applies `Resident.compared` or `Resident.logic`."""
        shape = np.broadcast_shapes(self.shape, other.shape)
        left, right = (
            side._copy_of(np.broadcast_to(outline(side.shape), shape)) if is_spread else side
            for side, is_spread in ((self, True), (other, other.size > 1))
        )
        data = left._data and getattr(left._data, method)(right._data, truths)
        return GpuArray(data, shape, np.dtype(bool), self.device)

    def _compared(self, other: Any, outcomes: int) -> Any:
        if type(other) is int and not -(2**63) <= other < 2**64:
            other = float(other) if self.dtype.kind == "f" else math.inf if other > 0 else -math.inf
        if type(other) in (int, float) and self.dtype.kind == "f":
            # As in NumPy, a Python number takes the array's type.
            other = np.asarray(other, self.dtype)
        elif not isinstance(other, GpuArray):
            other = unmasked(other)
            if other.dtype.kind not in "biuf":
                return NotImplemented
        left, right = self, to_gpu(other, self.device)
        # Integers of any two types are compared exactly as they are.
        if "f" in (left.dtype.kind, right.dtype.kind):
            common = np.result_type(left.dtype, right.dtype)
            left, right = left.astype(common), right.astype(common)
        return left._paired(right, "compared", outcomes)

    def __lt__(self, other: ArrayLike) -> Any:
        return self._compared(other, _LESS)

    def __le__(self, other: ArrayLike) -> Any:
        return self._compared(other, _LESS | _EQUAL)

    def __gt__(self, other: ArrayLike) -> Any:
        return self._compared(other, _GREATER)

    def __ge__(self, other: ArrayLike) -> Any:
        return self._compared(other, _GREATER | _EQUAL)

    def __eq__(self, other: object) -> Any:
        return self._compared(other, _EQUAL)

    def __ne__(self, other: object) -> Any:
        return self._compared(other, _LESS | _GREATER | _UNORDERED)

    def _logic(self, other: ArrayLike, sums: int) -> "GpuArray":
        """`sums` has a bit for each number of true operands that gives True."""
        mask = to_gpu(other, self.device)
        if self.dtype != bool or mask.dtype != bool:
            raise TypeError(f"only masks of bool combine, not {self.dtype} and {mask.dtype}")
        return self._paired(mask, "logic", sums)

    def __and__(self, other: ArrayLike) -> "GpuArray":
        return self._logic(other, 0b100)

    def __or__(self, other: ArrayLike) -> "GpuArray":
        return self._logic(other, 0b110)

    def __xor__(self, other: ArrayLike) -> "GpuArray":
        return self._logic(other, 0b010)

    def __invert__(self) -> "GpuArray":
        return self ^ True

    __rand__, __ror__, __rxor__ = __and__, __or__, __xor__

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> Array:
        if copy is False:
            raise ValueError("a GpuArray comes to the host only as a copy")
        return np.asarray(self.to_numpy(), dtype)

    def __len__(self) -> int:
        return len(np.broadcast_to(False, self.shape))

    def __bool__(self) -> bool:
        return bool(self.to_numpy())

    __hash__ = object.__hash__

    def __reduce__(self) -> tuple[Any, ...]:
        return to_gpu, (self.to_numpy(), self.device)

    def __repr__(self) -> str:
        return f"GpuArray(shape={self.shape}, dtype={self.dtype}, device={self.device!r})"


def _stored_as(dtype: DType) -> DType:
    return np.dtype(f"{dtype.kind.replace('b', 'i')}{max(dtype.itemsize, 4)}")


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
    words = contiguous(array, _stored_as(array.dtype))
    return GpuArray(_native.Resident(opened, words), array.shape, array.dtype, device)
