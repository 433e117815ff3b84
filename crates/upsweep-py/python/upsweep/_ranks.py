"""Which elements of a sorted line make a quantile.

The methods are those of Hyndman and Fan, "Sample quantiles in statistical packages" (1996), and
NumPy's four older ones.
"""

from typing import Any, Literal, get_args

import numpy as np
from numpy.typing import ArrayLike

from upsweep._host import Array, numbers

Method = Literal[
    "inverted_cdf",
    "averaged_inverted_cdf",
    "closest_observation",
    "interpolated_inverted_cdf",
    "hazen",
    "weibull",
    "linear",
    "median_unbiased",
    "normal_unbiased",
    "lower",
    "higher",
    "midpoint",
    "nearest",
]
METHODS = get_args(Method)

# Their α and β, for the methods that place the kth of n elements at (k − α) / (n + 1 − α − β).
_PLOTTING_POSITIONS = {
    "interpolated_inverted_cdf": (0, 1),
    "hazen": (0.5, 0.5),
    "weibull": (0, 0),
    "median_unbiased": (1 / 3, 1 / 3),
    "normal_unbiased": (3 / 8, 3 / 8),
}
_ROUNDINGS = {"lower": np.floor, "higher": np.ceil, "nearest": np.rint}


def shares_of(q: ArrayLike, is_percent: bool) -> Array:
    shares = np.asarray(numbers(q) / 100) if is_percent else numbers(q)
    if not all(0 <= share <= 1 for share in shares.reshape(-1).tolist()):
        name, most = ("Percentiles", 100) if is_percent else ("Quantiles", 1)
        raise ValueError(f"{name} must be in the range [0, {most}]")
    if shares.ndim > 2:
        raise ValueError("q must be a scalar or 1d")
    return shares


def ranks_of(method: Method, shares: Array, count: Any) -> tuple[Array, Array | None]:
    """The rank for each share, or the lower ranks and then the higher, and the way between them.

    `count` is the length of every line, or a column with that of each, which each get a row.
    """
    if method not in METHODS:
        names = ", ".join(map(repr, METHODS))
        raise ValueError(f"{method!r} is not a valid method. Use one of: {names}")
    if shares.dtype.char == "e":
        # A float16 cannot count the elements of a long line.
        ranks, between = ranks_of(method, shares.astype(np.float64), count)
        return ranks, None if between is None else between.astype(np.float16)
    last = count - 1
    # NumPy works in the type of the shares.
    n = count if isinstance(count, int) or shares.dtype.kind != "f" else count.astype(shares.dtype)

    def within(ranks: Array) -> Array:
        return np.asarray(np.minimum(np.maximum(ranks, 0).astype(np.intp), last))

    if method in _ROUNDINGS or (method == "linear" and shares.dtype.kind != "f"):
        return within(_ROUNDINGS.get(method, np.floor)((n - 1) * shares)), None
    if method == "inverted_cdf":
        return within(np.ceil(n * shares - 1)), None
    if method == "closest_observation":
        # A tie goes to the even element, counting from 1.
        place = n * shares - 1 - 0.5
        return within(np.floor(place) + (place % 2 != 1)), None

    if method in _PLOTTING_POSITIONS:
        alpha, beta = _PLOTTING_POSITIONS[method]
        place = n * shares + (alpha + shares * (1 - alpha - beta)) - 1
    else:
        place = n * shares - 1 if method == "averaged_inverted_cdf" else (n - 1) * shares
    lower = np.floor(place)
    fractions = place - lower
    if method == "averaged_inverted_cdf":
        fractions = np.where(fractions == 0, 0.5, 1).astype(np.result_type(place, 0.5))
    elif method == "midpoint":
        fractions = np.where(fractions == 0, 0, 0.5).astype(np.result_type(place, 0.5))
    return within(np.concatenate((lower, lower + 1), -1)), fractions
