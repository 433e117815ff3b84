"""Quantiles with weights. Their ranks follow the weights' running sum, so each line is sorted."""

import math
import warnings
from typing import Any

import numpy as np
from numpy.lib.array_utils import normalize_axis_tuple
from numpy.typing import ArrayLike

from upsweep._host import Array, numbers
from upsweep._operand import Axes
from upsweep._order import argsort


def weighted_quantiles(
    array: Array,
    shares: Array,
    axis: Axes,
    weights: ArrayLike,
    method: str,
    keepdims: bool,
    skips_nan: bool,
    device: str,
) -> Any:
    if method != "inverted_cdf":
        raise ValueError(f"Only method 'inverted_cdf' supports weights. Got: {method}.")
    axes = tuple(range(array.ndim)) if axis is None else normalize_axis_tuple(axis, array.ndim)
    last_axes, masses = range(-len(axes), 0), numbers(weights)
    moved = np.moveaxis(array, axes, last_axes)
    kept, reduced = moved.shape[: array.ndim - len(axes)], moved.shape[array.ndim - len(axes) :]
    if masses.shape == array.shape:
        masses = np.moveaxis(masses, axes, last_axes)
    elif axis is None:
        raise TypeError("Axis must be specified when shapes of a and weights differ.")
    elif masses.shape != reduced:
        raise ValueError(
            "Shape of weights must be consistent with shape of a along specified axis."
        )
    if (masses < 0).any():
        raise ValueError("Weights must be non-negative.")

    lines = moved.reshape(math.prod(kept), -1)
    masses = np.broadcast_to(masses, moved.shape).reshape(lines.shape)
    found = np.empty((*shares.shape, len(lines)), array.dtype)
    for at, order in enumerate(argsort(lines, device=device)):
        found[..., at] = _of_line(lines[at, order], masses[at, order], shares, skips_nan)
    with_ones = [1 if at in axes else side for at, side in enumerate(array.shape)]
    return found.reshape((*shares.shape, *(with_ones if keepdims else kept)))[()]


def _of_line(line: Array, masses: Array, shares: Array, skips_nan: bool) -> Any:
    """The first element of a sorted line whose running weight reaches each share."""
    count = np.count_nonzero(line == line)
    if skips_nan and count == 0:
        warnings.warn("All-NaN slice encountered", RuntimeWarning, stacklevel=5)
        return np.nan
    # These are added in NumPy's order, since the last bit may decide between two elements.
    reached = np.cumsum(masses[:count] if skips_nan else masses, dtype=np.float64)
    if not 0 < reached[-1] < np.inf:
        raise ValueError("Weights included NaN, inf or were all zero.")
    if count < len(reached):
        return np.nan
    reached = (reached / reached[-1]).astype(shares.dtype if shares.dtype.kind == "f" else float)
    weightless = np.searchsorted(reached, 0, "right")
    return line[np.clip(np.searchsorted(reached, shares), weightless, count - 1)]
