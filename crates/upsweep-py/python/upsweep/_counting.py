"""Histograms."""

import math
import operator
import warnings
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from upsweep import _native
from upsweep._devices import open_device
from upsweep._gpu_array import GpuArray
from upsweep._host import Array
from upsweep._operand import Operand, located, on_host, side_by_side, with_engines
from upsweep._order import searchsorted

Span = tuple[float, float] | None
# The most slots of a table, each of which has a 32-bit index.
MOST_SLOTS = 2**32 - 1


def histogram(
    a: ArrayLike,
    bins: int | str | ArrayLike = 10,
    range: Span = None,
    density: bool | None = None,
    weights: ArrayLike | None = None,
    *,
    device: str = "auto",
) -> tuple[Array, Array]:
    """`numpy.histogram`. NumPy applies rules such as "auto", on the host."""
    operand = Operand(a, device, any_order=weights is None)
    if operand.dtype == bool:
        message = f"Converting input from bool to {np.uint8} for compatibility."
        warnings.warn(message, RuntimeWarning, stacklevel=2)
    if weights is not None:
        if isinstance(bins, str):
            raise TypeError("a rule for the number of bins is not supported with weights")
        if (masses := located(weights)).shape != operand.shape:
            raise ValueError(
                f"weights should have the same shape as a, {operand.shape}, not {masses.shape}"
            )
    edges = _edges(operand, bins, range)
    limits = _as_float64(
        edges if range is None or np.ndim(bins) else _limits(operand, edges, range)
    )
    if weights is not None:
        kind = masses.dtype.kind.replace("b", "i")
        counts = _table([operand.array], [limits], masses, kind, device).astype(masses.dtype)
    elif operand.size and _is_native(limits):
        counts = operand.engine.histogram(limits.astype(np.float64)).view(np.intp)
    else:
        counts = _table([operand.array], [limits], None, "i", device)
    if density:
        return counts / np.array(np.diff(edges), float) / counts.sum(), edges
    return counts, edges


def _edges(operand: Operand, bins: int | str | ArrayLike, span: Span) -> Array:
    """NumPy's edges, from as little of the array as decides them."""
    sample: ArrayLike = []
    if isinstance(bins, str):
        sample = operand.array
    elif span is None and (type(bins) is int or np.ndim(bins) == 0) and operand.size:
        sample = operand.engine.bounds()
    dtype = np.uint8 if operand.dtype == bool else operand.dtype
    return np.histogram_bin_edges(np.asarray(sample, dtype), bins, span)


def _limits(operand: Operand, edges: Array, span: tuple[float, float]) -> Array:
    """Even edges as NumPy counts with them. It compares samples with the range as given."""
    if span[0] == span[1] or operand.dtype.kind != "f":
        return edges
    ends = [np.asarray(end, np.result_type(end, operand.dtype)) for end in span]
    return np.concatenate((ends[0][None], edges[1:-1], ends[1][None]))


def _as_float64(edges: Array) -> Array:
    """Edges of a longer float are rounded inwards, which keeps every sample in its bin."""
    if edges.dtype.kind != "f" or edges.itemsize <= 8:
        return edges
    nearest, inwards = edges.astype(np.float64), np.append(np.full(len(edges) - 1, np.inf), -np.inf)
    is_outside = np.where(inwards > 0, nearest < edges, nearest > edges)
    return np.where(is_outside, np.nextafter(nearest, inwards), nearest)


def _is_native(edges: Array) -> bool:
    """Whether the histogram primitive takes these edges, which it holds as float64."""
    if not 1 < len(edges) <= _native.MAX_BINS + 1 or edges.dtype.kind not in "biuf":
        return False
    if edges.dtype.kind == "f":
        return edges.itemsize <= 8 and not np.count_nonzero(edges != edges)
    return bool(-(2**53) < edges[0] and edges[-1] < 2**53)


def _table(
    samples: list[Array | GpuArray],
    edges: list[Array],
    weights: Array | GpuArray | None,
    kind: str,
    device: str,
) -> Array:
    """A histogram with an axis for each of `samples`. Weights are added as 64 bits of this kind."""
    shape = [len(own) - 1 for own in edges]
    if math.prod(side + 2 for side in shape) > MOST_SLOTS:
        raise ValueError(f"{shape} bins are above the limit of 2^32 in all")
    if samples[0].size == 0 or 0 in shape:
        return np.zeros(shape, f"{kind}8" if weights is not None else np.intp)
    if not all(map(_is_native, edges)):
        return _table_by_search(samples, edges, weights, kind, device)
    given = side_by_side(*samples, *([] if weights is None else [weights]))

    def binned(engines: list[Any]) -> Any:
        axes = list(zip(engines, (own.astype(np.float64) for own in edges), strict=False))
        return engines[0].binned(axes, None if weights is None else (engines[-1], kind))

    flat = with_engines([Operand(array, device) for array in given], binned)
    before = int(isinstance(flat, _native.Resident))
    table = on_host(flat).reshape([before + side + 1 for side in shape])
    return table[(slice(before, -1),) * len(shape)]


def _table_by_search(
    samples: list[Array | GpuArray],
    edges: list[Array],
    weights: Array | GpuArray | None,
    kind: str,
    device: str,
) -> Array:
    """`_table` for edges that are very many, or that float64 would round."""
    slots: Any = 0
    for values, own in zip(
        (np.asarray(array).reshape(-1) for array in samples), edges, strict=True
    ):
        places = searchsorted(own, values, "right", device=device) - (values == own[-1:])
        slots = slots * (len(own) + 1) + places
    shape = [len(own) + 1 for own in edges]
    masses = None if weights is None else np.asarray(weights).reshape(-1)
    return _tally(slots, math.prod(shape), masses, kind, device).reshape(shape)[
        (slice(1, -1),) * len(shape)
    ]


def _tally(
    indices: Array | GpuArray, slots: int, weights: Array | GpuArray | None, kind: str, device: str
) -> Array:
    given = side_by_side(indices, *([] if weights is None else [weights]))

    def summed(engines: list[Any]) -> Any:
        return engines[0].tally((0, slots), None if weights is None else (engines[1], kind), "sum")

    return on_host(with_engines([Operand(array, device) for array in given], summed))


def histogram2d(
    x: ArrayLike,
    y: ArrayLike,
    bins: int | ArrayLike | Sequence[int | ArrayLike] = 10,
    range: Sequence[Span] | None = None,
    density: bool | None = None,
    weights: ArrayLike | None = None,
    *,
    device: str = "auto",
) -> tuple[Array, Array, Array]:
    """`numpy.histogram2d`."""
    samples, masses = [located(x), located(y)], None if weights is None else located(weights)
    if len(samples[0]) != len(samples[1]):
        raise ValueError("x and y must have the same length.")
    if samples[0].ndim != 1 or any(
        own is not None and own.shape != samples[0].shape for own in (samples[1], masses)
    ):
        raise ValueError("x must have one axis, and y and weights the same shape as x")
    if range is not None and len(range) != 2:
        raise ValueError("range argument must have one entry per dimension")
    # NumPy finds both ranges in the type that the two have in common.
    common = np.result_type(samples[0].dtype, samples[1].dtype)
    is_pair = isinstance(bins, Sequence | np.ndarray) and np.iterable(bins) and len(bins) == 2
    pair: Any = bins if is_pair else (bins, bins)
    arguments = zip(samples, pair, (None, None) if range is None else range, strict=True)
    edges = [_edges_of_axis(Operand(own, device), common, *rest) for own, *rest in arguments]
    table = _table(samples, edges, masses, "f", device).astype(np.float64)
    if density:
        table = table / np.diff(edges[0])[:, None] / np.diff(edges[1]) / table.sum()
    return table, edges[0], edges[1]


def _edges_of_axis(operand: Operand, dtype: np.dtype[Any], bins: Any, span: Span) -> Array:
    if np.ndim(bins) != 0:
        edges = np.asarray(bins)
        if edges.ndim != 1 or len(edges) < 2 or (edges[:-1] > edges[1:]).any():
            raise ValueError("`bins` must be a number, or edges that are monotonically increasing")
        return edges
    if operator.index(bins) < 1:
        raise ValueError("`bins` must be positive, when an integer")
    if span is not None:
        low, high = span
    else:
        low, high = operand.engine.bounds().astype(dtype) if operand.size else (0, 1)
    if not (math.isfinite(low) and math.isfinite(high) and low <= high):
        raise ValueError(f"the range of [{low}, {high}] is not finite, or is inverted")
    return np.linspace(*((low - 0.5, high + 0.5) if low == high else (low, high)), bins + 1)


def bincount(
    x: ArrayLike, /, weights: ArrayLike | None = None, minlength: int = 0, *, device: str = "auto"
) -> Array:
    """`numpy.bincount`."""
    found = _native.direct("bincount", x, None, (weights, minlength), open_device(device))
    if found is not None:
        return found  # type: ignore[no-any-return]
    if minlength is None:
        raise TypeError("use 0 instead of None for minlength")
    if operator.index(minlength) < 0:
        raise ValueError("minlength must not be negative")
    operand, masses = Operand(x, device), None if weights is None else located(weights)
    if len(operand.shape) != 1:
        fault = "too deep" if operand.shape else "of too small depth"
        raise ValueError(f"x is an object {fault} for desired array: it must have one axis")
    if masses is not None and masses.shape != operand.shape:
        raise ValueError(f"weights has the shape {masses.shape}, and x {operand.shape}")
    if operand.size == 0:
        return np.bincount(x, masses, minlength)
    if operand.dtype.kind == "f":
        raise TypeError(f"x must hold integers, not {operand.dtype}")
    low, high = map(int, operand.engine.bounds())
    if low < 0:
        raise ValueError("x must have no negative elements")
    if (slots := max(high + 1, operator.index(minlength))) > MOST_SLOTS:
        raise ValueError(f"the length of the result, {slots}, is too large: the limit is 2^32 - 1")
    return _tally(operand.array, slots, masses, "f", device)
