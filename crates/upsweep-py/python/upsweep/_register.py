"""Registration: how pictures have moved from a reference, and the pictures moved back."""

from collections.abc import Iterable, Sequence
from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from upsweep import _native
from upsweep._devices import open_device
from upsweep._host import Array, contiguous, numbers
from upsweep._pictures import picture_of

Model = Literal["shift", "rigid", "similarity"]


class Shift(NamedTuple):
    """How far the content has moved down and right. The score is 1 for a clean shift."""

    dy: float
    dx: float
    score: float


class Motion(NamedTuple):
    """A turn in degrees anticlockwise and a scale, about the reference's centre, then a shift."""

    dy: float
    dx: float
    score: float
    angle: float
    scale: float


class _Registrar:
    """A prepared reference, with the mask for all pictures of its shape."""

    def __init__(
        self,
        reference: ArrayLike,
        mask: ArrayLike | None,
        model: Model,
        max_shift: float | None,
        device: str,
    ) -> None:
        picture = picture_of(reference)
        self.mask = None if mask is None else contiguous(numbers(mask) != 0)
        if self.mask is not None and self.mask.shape != picture.shape[:2]:
            raise ValueError(f"mask has the shape {self.mask.shape}, not {picture.shape[:2]}")
        self.native = _native.Registrar(open_device(device), picture, self.mask, model, max_shift)

    def mask_for(self, picture: Array) -> Array | None:
        return self.mask if self.mask is None or self.mask.shape == picture.shape[:2] else None

    def motion_of(self, moving: ArrayLike) -> Motion:
        picture = picture_of(moving)
        return Motion(*self.native.register(picture, self.mask_for(picture)))

    def mean_of(self, stack: Iterable[ArrayLike], shape: tuple[int, ...]) -> Array:
        """Of the pictures moved back. It is NaN where none has anything."""
        sums, counts = np.zeros(shape), np.zeros(shape)
        for picture in map(picture_of, stack):
            _, aligned = self.native.align(picture, self.mask_for(picture), True)
            counts += (is_there := ~np.isnan(aligned.reshape(shape)))
            np.add(sums, aligned.reshape(shape), out=sums, where=is_there)
        return np.asarray(np.divide(sums, counts, out=np.full(shape, np.nan), where=counts > 0))


def register(
    reference: ArrayLike,
    moving: ArrayLike,
    *,
    mask: ArrayLike | None = None,
    max_shift: float | None = None,
    device: str = "auto",
) -> Shift:
    """How far `moving` is shifted from `reference`, to a fraction of a pixel.

    The two may differ in size. Pixels that are NaN do not count, and nor do those where `mask` is 0
    in a picture of the reference's shape. Do not trust a result whose score is under 0.3.
    scikit-image's `phase_cross_correlation` gives the opposite: the shift that moves it back.
    """
    return Shift(*_Registrar(reference, mask, "shift", max_shift, device).motion_of(moving)[:3])


def find_motion(
    reference: ArrayLike,
    moving: ArrayLike,
    model: Model = "similarity",
    *,
    mask: ArrayLike | None = None,
    max_shift: float | None = None,
    device: str = "auto",
) -> Motion:
    """`register`, also for any turn, and with "similarity" a change of scale of up to 1.5 times."""
    return _Registrar(reference, mask, model, max_shift, device).motion_of(moving)


def register_stack(
    reference: ArrayLike,
    stack: Iterable[ArrayLike],
    *,
    mask: ArrayLike | None = None,
    max_shift: float | None = None,
    device: str = "auto",
) -> Array:
    """A row of dy, dx and score for each picture, as float32. The reference is prepared once."""
    registrar = _Registrar(reference, mask, "shift", max_shift, device)
    shifts = [registrar.motion_of(moving)[:3] for moving in stack]
    return np.array(shifts, np.float32).reshape(-1, 3)


def align_stack(
    stack: Sequence[ArrayLike] | Array,
    model: Model = "shift",
    *,
    against: Literal["first", "mean"] = "first",
    mask: ArrayLike | None = None,
    max_shift: float | None = None,
    device: str = "auto",
) -> tuple[Array, list[Motion]]:
    """The pictures moved back onto the first, in its dtype and shape, and how each had moved.

    Against the "mean", a second pass registers them to the mean of the first pass's results, which
    has less noise. Where a picture has nothing, floats are NaN and integers are 0.
    """
    if against not in ("first", "mean"):
        raise ValueError(f'against must be "first" or "mean", not {against!r}')
    if len(stack) == 0:
        raise ValueError("the stack is empty")
    first = numbers(stack[0])
    registrar = _Registrar(first, mask, model, max_shift, device)
    if against == "mean":
        mask, mean = registrar.mask, registrar.mean_of(stack, first.shape)
        registrar = _Registrar(mean, None, model, max_shift, device)
        registrar.mask = mask
    steady, motions = np.empty((len(stack), *first.shape), first.dtype), []
    for page, picture in zip(steady, map(picture_of, stack), strict=True):
        motion, aligned = registrar.native.align(picture, registrar.mask_for(picture), False)
        motions.append(Motion(*motion))
        page[...] = _rounded(aligned, first.dtype).reshape(first.shape)
    return steady, motions


def _rounded(floats: Array, dtype: np.dtype[np.generic]) -> Array:
    """Floats that `dtype` can hold. It may reuse their memory."""
    if dtype.kind not in "biu":
        return floats
    low, high = (0, 1) if dtype.kind == "b" else (np.iinfo(dtype.str).min, np.iinfo(dtype.str).max)
    floats[np.isnan(floats)] = 0
    # A float32 may round the largest integer up, out of the type.
    top = np.float32(high) if high < 2**24 else np.nextafter(np.float32(high), np.float32(0))
    return np.clip(np.rint(floats, out=floats), np.float32(low), top, out=floats)
