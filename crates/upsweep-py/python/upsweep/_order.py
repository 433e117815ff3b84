"""Sorting, and searching what is sorted."""

from typing import Any, Literal

import numpy as np
from numpy.lib.array_utils import normalize_axis_index
from numpy.typing import ArrayLike

from upsweep import _native
from upsweep._devices import open_device
from upsweep._gpu_array import GpuArray
from upsweep._host import Array, DType, count, is_half, native_order, numbers, unmasked
from upsweep._operand import Operand, host_only, located, side_by_side

Kind = Literal["quicksort", "mergesort", "heapsort", "stable"] | None
INDEX = np.dtype(np.intp)
# NumPy checks the options of a call on this, and raises as it would.
_NOTHING = np.empty(0)


class Keys(Operand):
    """What is sorted. On the host, it may also be `bfloat16`."""

    @staticmethod
    def located(a: ArrayLike) -> Array | GpuArray:
        if isinstance(a, GpuArray):
            return a
        array = unmasked(a)
        return array if is_half(array.dtype) else numbers(array)


def _mirror_images(a: ArrayLike, out: Array | None = None) -> Any:
    """Keys in the opposite order, whose own images are the elements again. A NaN stays one."""
    host_only(a, descending=True)
    array = np.asarray(Keys.located(a))
    mirror = np.invert if array.dtype.kind in "biu" else np.negative
    return mirror(array, out=np.empty_like(array) if out is None else out)


def sort(
    a: ArrayLike,
    axis: int | None = -1,
    kind: Kind = None,
    order: None = None,
    *,
    stable: bool | None = None,
    descending: bool | None = None,
    device: str = "auto",
) -> Any:
    """`numpy.sort`. It is stable for every `kind`, and NaNs go last in either order."""
    if kind is not None or order is not None:
        _NOTHING.sort(kind=kind, order=order, stable=stable)
    if descending:
        keys = sort(_mirror_images(a), axis, device=device)
        return _mirror_images(keys, out=keys)
    if (found := _native.direct("sort", a, axis, None, open_device(device))) is not None:
        return found
    operand = Keys(a, device, any_order=axis is not None)
    if operand.size == 0:
        return operand.placed(np.sort(np.asarray(a), axis))
    keys = operand.engine.sort(operand.lines(axis))
    return operand.result(keys, operand.dtype, None if axis is None else operand.shape)


def argsort(
    a: ArrayLike,
    axis: int | None = -1,
    kind: Kind = None,
    order: None = None,
    *,
    stable: bool | None = None,
    descending: bool | None = None,
    device: str = "auto",
) -> Any:
    """`numpy.argsort`. It is stable for every `kind`, and NaNs go last in either order."""
    if kind is not None or order is not None:
        _NOTHING.argsort(kind=kind, order=order, stable=stable)
    if descending:
        return argsort(_mirror_images(a), axis, device=device)
    if (found := _native.direct("argsort", a, axis, None, open_device(device))) is not None:
        return found
    array = Keys.located(a)
    operand = Keys(array if array.ndim else array.reshape(1), device, any_order=axis is not None)
    if operand.size == 0:
        return operand.placed(np.argsort(np.asarray(array), axis))
    places = operand.engine.argsort(operand.lines(axis))
    return operand.result(places, INDEX, None if axis is None else operand.shape)


def _partition(name: str, a: ArrayLike, kth: ArrayLike, axis: int | None, device: str) -> Any:
    if (found := _native.direct(name, a, axis, kth, open_device(device))) is not None:
        return found
    array, ranks = Keys.located(a), np.asarray(kth)
    if array.size == 0:
        return Keys(array, device).placed(getattr(np, name)(np.asarray(array), kth, axis))
    if ranks.dtype == bool or ranks.ndim > 1:
        raise ValueError("kth must be an integer or a sequence of them, and not Booleans")
    if ranks.dtype.kind not in "iu":
        raise TypeError("Partition index must be integer")
    is_scalar = array.ndim == 0 and name == "argpartition"
    operand = Keys(array.reshape(1) if is_scalar else array, device, any_order=axis is not None)
    lines, wanted = operand.lines(axis), ranks.reshape(-1).tolist()
    if outside := [rank for rank in wanted if not -lines[0] <= rank < lines[0]]:
        raise ValueError(f"kth(={outside[0]}) out of bounds ({lines[0]})")
    # What a GPU sorts is partitioned at every rank.
    options = {"ranks": sorted({rank % lines[0] for rank in wanted})}
    options = options if isinstance(operand.engine, _native.Host) else {}
    shape = None if axis is None else operand.shape
    if name == "partition":
        return operand.result(operand.engine.sort(lines, **options), operand.dtype, shape)
    return operand.result(operand.engine.argsort(lines, **options), INDEX, shape)


def partition(
    a: ArrayLike,
    kth: ArrayLike,
    axis: int | None = -1,
    kind: Literal["introselect"] = "introselect",
    order: None = None,
    descending: bool | None = None,
    *,
    device: str = "auto",
) -> Any:
    """`numpy.partition`. As there, the order on either side of a `kth` element is left open."""
    if kind != "introselect" or order is not None:
        _NOTHING.partition(0, kind=kind, order=order)
    if descending:
        keys = _partition("partition", _mirror_images(a), kth, axis, device)
        return _mirror_images(keys, out=keys)
    return _partition("partition", a, kth, axis, device)


def argpartition(
    a: ArrayLike,
    kth: ArrayLike,
    axis: int | None = -1,
    kind: Literal["introselect"] = "introselect",
    order: None = None,
    descending: bool | None = None,
    *,
    device: str = "auto",
) -> Any:
    """`numpy.argpartition`. Of equal elements, the earlier ones come before a `kth` place."""
    if kind != "introselect" or order is not None:
        _NOTHING.argpartition(0, kind=kind, order=order)
    return _partition("argpartition", _mirror_images(a) if descending else a, kth, axis, device)


def top_k(
    a: ArrayLike, k: int, *, axis: int | None = None, largest: bool = True, device: str = "auto"
) -> tuple[Any, Any]:
    """The `k` largest or smallest elements along `axis`, in order, and their indices.

    With no axis, the array is flattened. NaN counts as largest, and of equal elements the earlier
    comes first. Where there are fewer than `k`, it gives them all. A `GpuArray` takes only its last
    axis, and if it has several rows, a `k` of up to 1,024.
    """
    array = Keys.located(a)
    if axis is not None and normalize_axis_index(axis, array.ndim) != array.ndim - 1:
        if isinstance(array, GpuArray):
            raise ValueError(f"top_k of a GpuArray takes only its last axis, not axis {axis}")
        found = top_k(np.moveaxis(array, axis, -1), k, axis=-1, largest=largest, device=device)
        return np.moveaxis(found[0], -1, axis), np.moveaxis(found[1], -1, axis)

    operand = Keys(array, device)
    *rows, row_len = (operand.size,) if axis is None else operand.shape
    top = min(count("k", k), row_len)
    shape = (*rows, top)
    if 0 in shape:
        no_values, no_places = np.empty(shape, operand.dtype), np.empty(shape, INDEX)
        return operand.placed(no_values), operand.placed(no_places)
    values, places = operand.engine.top_k(top, bool(largest), row_len)
    return operand.result(values, operand.dtype, shape), operand.result(places, INDEX, shape)


def _compared_as(dtype: DType, queries: Array | GpuArray) -> DType:
    """NumPy's common type, or the sorted array's own if that gives the same order with no copy."""
    common = np.result_type(dtype, queries.dtype)
    is_rounded = dtype.kind in "iu" and dtype.itemsize == 8 and common.kind == "f"
    if common == dtype or is_rounded or isinstance(queries, GpuArray):
        return common
    with np.errstate(all="ignore"):
        fits = np.array_equal(queries.astype(dtype), queries)
    return dtype if fits else common


def searchsorted(
    a: ArrayLike,
    v: ArrayLike,
    side: Literal["left", "right"] = "left",
    sorter: ArrayLike | None = None,
    *,
    device: str = "auto",
) -> Any:
    """`numpy.searchsorted`. If `a` or `v` is a `GpuArray`, the other is sent to its GPU."""
    if side not in ("left", "right"):
        _NOTHING.searchsorted([], side)
    if (
        sorter is None
        and (found := _native.direct(side, a, None, v, open_device(device))) is not None
    ):
        return found
    array, queries = located(a), located(v)
    if array.ndim != 1:
        raise ValueError(f"a must have one axis, not {array.ndim}")
    if sorter is not None:
        array = _ordered(array, located(sorter))
    dtype = _compared_as(native_order(array.dtype), queries)
    array, queries = (
        side if side.dtype == dtype else side.astype(dtype) for side in (array, queries)
    )
    array, queries = side_by_side(array, queries)
    within, sought = Operand(array, device), Operand(queries, device, any_order=True)
    if within.size == 0 or sought.size == 0:
        return sought.placed(np.zeros(sought.shape, INDEX)[()])
    engine: Any = within.engine
    return sought.result(engine.search(sought.engine, side == "right"), INDEX, sought.shape)


def _ordered(array: Array | GpuArray, sorter: Array | GpuArray) -> Array | GpuArray:
    if sorter.shape != array.shape:
        raise ValueError(f"sorter has the shape {sorter.shape}, and a {array.shape}")
    if array.size == 0:
        return array
    if sorter.dtype.kind not in "iu":
        raise TypeError(f"sorter must hold integers, not {sorter.dtype}")
    if isinstance(array, GpuArray):
        return array.take(sorter)
    places = numbers(sorter)
    if places.min() < 0 or places.max() >= array.size:
        raise ValueError("an index in sorter is out of range")
    return array[places]
