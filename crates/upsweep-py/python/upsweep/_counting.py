"""Histograms."""

import numpy as np
from numpy.typing import ArrayLike

from upsweep import _native
from upsweep._host import Array, count, numbers
from upsweep._operand import Operand
from upsweep._order import searchsorted
from upsweep._unique import unique


def histogram(
    a: ArrayLike,
    bins: int | str | ArrayLike = 10,
    range: tuple[float, float] | None = None,
    density: bool | None = None,
    weights: ArrayLike | None = None,
    *,
    device: str = "auto",
) -> tuple[Array, Array]:
    """`numpy.histogram`. NumPy applies rules such as "auto", and adds up weights, on the host."""
    operand = Operand(a, device, any_order=True)
    if weights is not None and isinstance(bins, str):
        raise TypeError("a rule for the number of bins is not supported with weights")
    edges = _edges(operand, bins, range)
    if weights is not None:
        counts = _weighted(operand, edges, numbers(weights))
    elif operand.size == 0:
        counts = np.zeros(len(edges) - 1, np.intp)
    elif _is_native(edges):
        counts = operand.engine.histogram(edges.astype(np.float64)).view(np.intp)
    else:
        places = _places(operand, edges)
        counts = bincount(places, minlength=len(edges) + 1, device=operand.device)[1:-1]
    if density:
        return counts / np.array(np.diff(edges), float) / counts.sum(), edges
    return counts, edges


def _edges(
    operand: Operand, bins: int | str | ArrayLike, span: tuple[float, float] | None
) -> Array:
    """NumPy's edges, from as little of the array as decides them."""
    sample: ArrayLike = []
    if isinstance(bins, str):
        sample = operand.array
    elif span is None and np.ndim(bins) == 0 and operand.size:
        sample = operand.engine.bounds()
    dtype = np.uint8 if operand.dtype == bool else operand.dtype
    return np.histogram_bin_edges(np.asarray(sample, dtype), bins, span)


def _is_native(edges: Array) -> bool:
    """Whether the histogram primitive takes these edges, which it holds as float64."""
    is_exact = edges.dtype.kind == "f" or bool(np.all(np.abs(edges.astype(float)) < 2**53))
    return is_exact and not np.isnan(edges).any() and 1 < len(edges) <= _native.MAX_BINS + 1


def _places(operand: Operand, edges: Array) -> Array:
    """Each element's bin, from 1. Those outside get 0 or `len(edges)`."""
    values = np.asarray(operand.array).reshape(-1)
    places: Array = searchsorted(edges, values, "right", device=operand.device)
    places[values == edges[-1:]] = len(edges) - 1
    return places


def _weighted(operand: Operand, edges: Array, weights: Array) -> Array:
    if weights.shape != operand.shape:
        raise ValueError(f"weights has the shape {weights.shape}, and a {operand.shape}")
    totals = np.zeros(len(edges) + 1, float if weights.dtype.kind == "f" else weights.dtype)
    np.add.at(totals, _places(operand, edges), weights.reshape(-1))
    return totals[1:-1].astype(weights.dtype)


def bincount(
    x: ArrayLike, /, weights: ArrayLike | None = None, minlength: int = 0, *, device: str = "auto"
) -> Array:
    """`numpy.bincount`. NumPy adds up weights, on the host."""
    operand, minlength = Operand(x, device), count("minlength", minlength)
    if weights is not None or operand.size == 0:
        return np.bincount(x, None if weights is None else numbers(weights), minlength)
    if len(operand.shape) != 1:
        raise ValueError(f"x must have one axis, not {len(operand.shape)}")
    if operand.dtype.kind == "f":
        raise TypeError(f"x must hold integers, not {operand.dtype}")
    low, high = (0, 255) if operand.dtype == np.uint8 else map(int, operand.engine.bounds())
    if low < 0:
        raise ValueError("x must have no negative elements")
    if high < _native.MAX_BINS:
        found = operand.engine.histogram(np.arange(high + 2.0))
        values = np.flatnonzero(found)
        repeats = found[values]
    else:
        parts = unique(operand.array, return_counts=True, device=device)
        values, repeats = map(np.asarray, parts)
    counts = np.zeros(max(int(values[-1]) + 1, minlength), np.intp)
    counts[values] = repeats
    return counts
