"""Correlation, matching, resizing and equalisation.

A picture is an array of height x width, with up to four channels as a last axis.
"""

import sys
from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from upsweep import _native
from upsweep._devices import open_device
from upsweep._host import Array, contiguous, count, numbers

MatchMethod = Literal["ssd", "ssd-normed", "ccorr", "ccorr-normed", "ccoeff", "zncc"]


class Place(NamedTuple):
    """Where a template's top left corner lies: on a whole pixel, and between pixels."""

    row: int
    column: int
    y: float
    x: float
    score: float


class ScaledPlace(NamedTuple):
    """A `Place`, and the template's size there over its own."""

    row: int
    column: int
    y: float
    x: float
    score: float
    scale: float


def _with_channels(image: ArrayLike) -> Array:
    array = numbers(image)
    if array.ndim not in (2, 3):
        raise ValueError(f"a picture has two or three axes, and this has the shape {array.shape}")
    return np.atleast_3d(array)


def _has_levels(array: Array) -> bool:
    return array.dtype.kind == "u" and array.itemsize <= 2


def picture_of(image: ArrayLike) -> Array:
    array = _with_channels(image)
    return contiguous(array, None if _has_levels(array) else np.dtype(np.float32))


def frame_of(image: ArrayLike, depth: int | None) -> tuple[Array, int]:
    array = _with_channels(image)
    if not _has_levels(array):
        raise TypeError(f"this takes pictures of uint8 or uint16, not {array.dtype}")
    depths = range(8, 9) if array.itemsize == 1 else range(9, 17)
    if depth is not None and depth not in depths:
        raise ValueError(f"depth must be 8 for uint8, and 9 to 16 for uint16, not {depth}")
    if depth is not None and depth < depths[-1] and array.max(initial=0) >> depth:
        raise ValueError(f"the sample {array.max()} does not fit a depth of {depth} bits")
    return contiguous(array), depth or depths[-1]


def correlate(
    base: ArrayLike,
    mask: ArrayLike,
    mode: Literal["full", "same", "valid", "forward"] = "full",
    *,
    offsets: tuple[int, int] | None = None,
    device: str = "auto",
) -> Array:
    """`scipy.signal.correlate` of two pictures, summed over their channels, as float32.

    With "forward", the offsets run from 0, for `offsets` rows and columns or as far as `base` goes.
    """
    if offsets is not None:
        if mode != "forward":
            raise ValueError('offsets needs mode="forward"')
        rows, columns = offsets
        offsets = count("offsets", rows), count("offsets", columns)
    return _native.correlate(open_device(device), picture_of(base), picture_of(mask), mode, offsets)


def _matcher(
    template: ArrayLike, method: MatchMethod, mask: ArrayLike | None, device: str
) -> _native.Matcher:
    picture = picture_of(template)
    counted = None if mask is None else contiguous(numbers(mask) != 0)
    if counted is not None and counted.shape != picture.shape[:2]:
        raise ValueError(f"mask has the shape {counted.shape}, not {picture.shape[:2]}")
    return _native.Matcher(open_device(device), picture, method, counted)


def match_template(
    image: ArrayLike,
    template: ArrayLike,
    method: MatchMethod = "zncc",
    *,
    mask: ArrayLike | None = None,
    device: str = "auto",
) -> Array:
    """The score of every place where the template fits, as float32.

    "zncc" is scikit-image's `match_template` and OpenCV's `TM_CCOEFF_NORMED`. Only the pixels
    where `mask` is not 0 count.
    """
    return _matcher(template, method, mask, device).scores(picture_of(image))


def _most(top: int | None, threshold: float | None) -> int:
    return count("top", top) if top is not None else 1 if threshold is None else sys.maxsize


def find_template(
    image: ArrayLike,
    template: ArrayLike,
    method: MatchMethod = "zncc",
    *,
    mask: ArrayLike | None = None,
    top: int | None = None,
    threshold: float | None = None,
    device: str = "auto",
) -> list[Place]:
    """The best place, the `top` best, or all that reach `threshold`. None overlaps a better one."""
    most = _most(top, threshold)
    found = _matcher(template, method, mask, device).find(picture_of(image), most, threshold)
    return [Place(*place) for place in found]


def find_scaled_template(
    image: ArrayLike,
    template: ArrayLike,
    scales: tuple[float, float] = (0.5, 2.0),
    method: MatchMethod = "zncc",
    *,
    mask: ArrayLike | None = None,
    top: int | None = None,
    threshold: float | None = None,
    device: str = "auto",
) -> list[ScaledPlace]:
    """`find_template`, at any size from the lower to the higher of `scales` times its own."""
    matcher = _matcher(template, method, mask, device)
    found = matcher.find_scaled(picture_of(image), _most(top, threshold), threshold, scales)
    return [ScaledPlace(*place) for place in found]


def resize(
    image: ArrayLike,
    shape: tuple[int, int],
    filter: Literal["nearest", "area", "bilinear", "lanczos"] = "lanczos",
    *,
    depth: int | None = None,
    alpha: bool = True,
    device: str = "auto",
) -> Array:
    """A picture of uint8 or uint16 at `shape`, which is (height, width).

    Of two or four channels the last is alpha, which weighs the others. With `alpha=False` it is
    data like them, as in a flow field. `depth` is the number of bits in use, if not all.
    """
    if len(shape) != 2:
        raise ValueError(f"shape must be (height, width), not {shape}")
    array = numbers(image)
    height, width = (count("a side", side, 2**32 - 1) for side in shape)
    frame = frame_of(array, depth)
    result = _native.resize(open_device(device), *frame, width, height, filter, bool(alpha))
    return result.reshape(height, width, *array.shape[2:])


def equalize(image: ArrayLike, *, depth: int | None = None, device: str = "auto") -> Array:
    """OpenCV's `equalizeHist`, for uint8 or uint16. Colours share one curve, and alpha is kept."""
    array = numbers(image)
    return _native.equalize(open_device(device), *frame_of(array, depth)).reshape(array.shape)
