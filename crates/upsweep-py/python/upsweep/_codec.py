"""Pictures and clips to and from the `.ups` files of the codec."""

import math
from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING, Literal

from numpy.typing import ArrayLike

from upsweep import _native
from upsweep._compress import bytes_of
from upsweep._devices import open_device
from upsweep._host import Array, count
from upsweep._pictures import frame_of

if TYPE_CHECKING:
    from typing_extensions import Buffer

Preset = Literal["fast", "best"]
Tune = Literal["visual", "psnr"]


def encode(
    image: ArrayLike,
    *,
    quality: int | None = None,
    bpp: float | None = None,
    lossless: bool = False,
    preset: Preset = "fast",
    tune: Tune | None = None,
    format: Literal[1, 2] = 2,
    depth: int | None = None,
    device: str = "auto",
) -> bytes:
    """The file for a picture of uint8 or uint16: grey or RGB, with or without alpha.

    `quality` is from 1 to 100, and `bpp` is a cap in bits per pixel. Give either, both, or
    `lossless`. `depth` is the number of bits in use, if not all. `tune` spends the bits on what the
    eye sees, which is the default, or on the least squared error. Every release reads `format=1`,
    which has only the latter.
    """
    return encode_clip(
        [image],
        quality=quality,
        bpp=bpp,
        lossless=lossless,
        preset=preset,
        tune=tune,
        format=format,
        depth=depth,
        device=device,
    )


def encode_clip(
    frames: Iterable[ArrayLike],
    *,
    quality: int | None = None,
    bpp: float | None = None,
    lossless: bool = False,
    preset: Preset = "fast",
    tune: Tune | None = None,
    refresh: int = 1,
    format: Literal[1, 2] = 2,
    depth: int | None = None,
    device: str = "auto",
) -> bytes:
    """As `encode`, for frames of one shape and dtype, which are taken one at a time.

    With a `refresh` above 1, frames are predicted from the ones before, and every block is coded
    afresh at least once in so many.
    """
    if lossless and (quality is not None or bpp is not None):
        raise ValueError("give only one of lossless, and a quality or bpp")
    if bpp is not None and not 0 < bpp < math.inf:
        raise ValueError(f"bpp must be a number above 0, not {bpp}")
    quality = None if quality is None else count("quality", quality, 2**32 - 1)
    if format not in (1, 2):
        raise ValueError(f"format must be 1 or 2, not {format!r}")
    if format == 1 and tune not in (None, "psnr"):
        raise ValueError(f"format 1 has no tune {tune!r}")
    refresh = count("refresh", refresh, 2**32 - 1)
    if format == 1 and refresh > 1:
        raise ValueError("format 1 has no refresh")
    tuned = None if format == 1 else tune or ("psnr" if lossless else "visual")
    encoder = _native.ClipEncoder(
        open_device(device), quality, bpp, lossless, preset, tuned, refresh
    )
    for frame in frames:
        encoder.write(*frame_of(frame, depth))
    return encoder.finish()


def decode(data: "Buffer | Array", *, conceal: bool = False, device: str = "auto") -> Array:
    """The picture in a file of one frame. Grey has two axes, and YUV becomes RGB.

    Damage raises `ValueError`, or with `conceal` is filled in.
    """
    frames = decode_clip(data, conceal=conceal, device=device)
    first = next(frames, None)
    if first is None:
        raise ValueError("the file has no complete frame")
    if next(frames, None) is not None:
        raise ValueError("the file has more than one frame: use decode_clip")
    return first


def decode_clip(
    data: "Buffer | Array", *, conceal: bool = False, device: str = "auto"
) -> Iterator[Array]:
    """As `decode`, a frame at a time. With `conceal`, a truncated file gives the frames it has."""
    file = data if isinstance(data, bytes) else bytes_of(data).tobytes()
    return _frames(_native.ClipDecoder(open_device(device), file), conceal)


def _frames(decoder: _native.ClipDecoder, conceal: bool) -> Iterator[Array]:
    for number, (frame, is_intact) in enumerate(iter(decoder.read, None)):
        if not (is_intact or conceal):
            raise ValueError(f"frame {number} is damaged: conceal=True fills it in")
        yield frame[..., 0] if frame.shape[2] == 1 else frame
    if not (decoder.is_complete() or conceal):
        raise ValueError("the file is truncated: conceal=True reads what it has")
