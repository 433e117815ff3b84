"""The compressor as a codec for numcodecs, and so for version 2 of Zarr's format."""

from typing import Any

import numpy as np
from numcodecs.abc import Codec
from numcodecs.compat import ensure_contiguous_ndarray

from upsweep._compress import Method, compress, decompress


class Upsweep(Codec):  # type: ignore[misc]  # numcodecs has no types
    """`upsweep.compress`, on the device that "auto" picks where a chunk is read or written."""

    codec_id = "upsweep"

    def __init__(self, method: Method = "auto", checksums: bool = True) -> None:
        compress(b"", method, checksums=checksums, device="cpu")
        self.method = method
        self.checksums = checksums

    def encode(self, buf: Any) -> bytes:
        # The bytes are taken in the order of memory, so a Fortran array's shape is reversed.
        if isinstance(buf, np.ndarray) and buf.flags.forc:
            buf = buf if buf.flags.c_contiguous else buf.T
        else:
            buf = ensure_contiguous_ndarray(buf).data
        return compress(buf, self.method, checksums=self.checksums)

    def decode(self, buf: Any, out: Any = None) -> Any:
        if out is None:
            return decompress(ensure_contiguous_ndarray(buf))
        decompress(ensure_contiguous_ndarray(buf), out=ensure_contiguous_ndarray(out))
        return out
