"""The compressor as a codec for version 3 of Zarr's format."""

import asyncio
from dataclasses import asdict, dataclass
from typing import Any, Self

from zarr.abc.codec import BytesBytesCodec
from zarr.core.array_spec import ArraySpec
from zarr.core.buffer import Buffer

from upsweep._compress import Method, compress, decompress


@dataclass(frozen=True)
class Upsweep(BytesBytesCodec):
    """`upsweep.compress`, on the device that "auto" picks where a chunk is read or written."""

    is_fixed_size = False

    method: Method = "ans"
    checksums: bool = True

    def __post_init__(self) -> None:
        compress(b"", self.method, checksums=self.checksums, device="cpu")

    @classmethod
    def from_dict(cls, data: dict[str, Any]) -> Self:
        return cls(**data.get("configuration", {}))

    def to_dict(self) -> dict[str, Any]:
        return {"name": "upsweep", "configuration": asdict(self)}

    async def _encode_single(self, input_data: Buffer, chunk_spec: ArraySpec) -> Buffer:
        content = input_data.as_numpy_array()
        file = await asyncio.to_thread(compress, content, self.method, checksums=self.checksums)
        return chunk_spec.prototype.buffer.from_bytes(file)

    async def _decode_single(self, input_data: Buffer, chunk_spec: ArraySpec) -> Buffer:
        content = await asyncio.to_thread(lambda: decompress(input_data.as_numpy_array()))
        return chunk_spec.prototype.buffer.from_bytes(content)

    def compute_encoded_size(self, input_byte_length: int, chunk_spec: ArraySpec) -> int:
        raise NotImplementedError("the size depends on the content")
