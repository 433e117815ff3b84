"""The compressor as a codec for version 3 of Zarr's format."""

import asyncio
import math
from dataclasses import asdict, dataclass
from typing import Any, Self

import numpy as np
from zarr.abc.codec import BytesBytesCodec
from zarr.core.array_spec import ArraySpec
from zarr.core.buffer import Buffer

from upsweep._compress import Method, compress, decompress
from upsweep._host import Array, DType


def as_chunk(content: Array, spec: ArraySpec) -> Array | memoryview:
    """The bytes as an array of the chunk's type and shape, unless an earlier codec resized them."""
    # Zarr 3.0 gives NumPy's own dtype, and later versions a wrapper.
    native: Any = getattr(spec.dtype, "to_native_dtype", lambda: spec.dtype)()
    dtype: DType = np.dtype(native)
    if dtype.hasobject or content.nbytes != dtype.itemsize * math.prod(spec.shape):
        return np.ascontiguousarray(content).view(np.uint8).data
    # The serializer is little-endian unless told otherwise. A wrong guess would only cost size.
    return np.ascontiguousarray(content).view(dtype.newbyteorder("<")).reshape(spec.shape)


@dataclass(frozen=True)
class Upsweep(BytesBytesCodec):
    """`upsweep.compress`, on the device that "auto" picks where a chunk is read or written."""

    is_fixed_size = False

    method: Method = "auto"
    checksums: bool = True

    def __post_init__(self) -> None:
        compress(b"", self.method, checksums=self.checksums, device="cpu")

    @classmethod
    def from_dict(cls, data: dict[str, Any]) -> Self:
        return cls(**data.get("configuration", {}))

    def to_dict(self) -> dict[str, Any]:
        return {"name": "upsweep", "configuration": asdict(self)}

    async def _encode_single(self, input_data: Buffer, chunk_spec: ArraySpec) -> Buffer:
        content = as_chunk(input_data.as_numpy_array(), chunk_spec)
        file = await asyncio.to_thread(compress, content, self.method, checksums=self.checksums)
        return chunk_spec.prototype.buffer.from_bytes(file)

    async def _decode_single(self, input_data: Buffer, chunk_spec: ArraySpec) -> Buffer:
        content = await asyncio.to_thread(lambda: decompress(input_data.as_numpy_array()))
        return chunk_spec.prototype.buffer.from_bytes(content)

    def compute_encoded_size(self, input_byte_length: int, chunk_spec: ArraySpec) -> int:
        raise NotImplementedError("the size depends on the content")
