import array
import json

import ml_dtypes
import numcodecs
import numpy as np
import pytest
import zarr
from hypothesis import given
from hypothesis import strategies as st

import upsweep
import upsweep.zarr
from support import EVERY_DTYPE, arrays, assert_same

SKEWED = np.random.default_rng(0).geometric(0.2, (300, 400)).astype(np.uint8)
# Columns that differ widely, so that only the row above predicts a number.
COLUMNS = np.random.default_rng(0).integers(0, 100, 70) + np.arange(20)[:, None].repeat(9, axis=0)


@given(
    st.binary(), st.sampled_from(["auto", "numbers", "ans", "rle", "rle16", "rle32"]), st.booleans()
)
def test_bytes_come_back(data, method, checksums):
    assert upsweep.decompress(upsweep.compress(data, method, checksums=checksums)) == data


def test_devices_write_the_same_file():
    file = upsweep.compress(SKEWED, device="gpu")
    assert file == upsweep.compress(SKEWED, device="cpu")
    assert len(file) < SKEWED.size / 2
    assert upsweep.decompress(file, device="gpu") == SKEWED.tobytes()


@pytest.mark.parametrize(
    "data",
    [bytearray(b"abc"), memoryview(b"abcdef")[::2], array.array("i", [1, 2]), SKEWED.T[::3]],
    ids=lambda data: type(data).__name__,
)
def test_any_buffer_gives_its_bytes(data):
    assert upsweep.decompress(upsweep.compress(data)) == memoryview(data).tobytes()


def test_out_must_have_the_size_of_the_content():
    file, out = upsweep.compress(SKEWED), np.empty_like(SKEWED)
    assert upsweep.decompress(file, out=out) is out
    assert_same(out, SKEWED)
    for size in (SKEWED.size - 1, SKEWED.size + 1):
        with pytest.raises(ValueError, match=str(SKEWED.size)):
            upsweep.decompress(file, out=np.empty(size, np.uint8))


def test_damage_raises():
    file = bytearray(upsweep.compress(SKEWED))
    for damaged in (file[:-9], file[:900] + bytes([file[900] ^ 1]) + file[901:], b"", b"text" * 9):
        with pytest.raises(ValueError):
            upsweep.decompress(damaged)


@given(arrays(EVERY_DTYPE))
def test_run_lengths(a):
    values, lengths = upsweep.rle_encode(a)
    bits = a.ravel().view(f"u{a.itemsize}")
    starts = np.flatnonzero(np.append(True, bits[1:] != bits[:-1])[: a.size])
    assert_same((values, lengths), (a.ravel()[starts], np.diff(starts, append=a.size)))
    assert upsweep.rle_decode(values, lengths).tobytes() == a.tobytes()


def test_numcodecs_finds_the_codec_by_its_name():
    config = {"id": "upsweep", "method": "rle", "checksums": False}
    codec = numcodecs.get_codec(config)
    assert codec.get_config() == config
    out = np.empty_like(SKEWED)
    assert_same(codec.decode(codec.encode(SKEWED), out), SKEWED)


@pytest.mark.parametrize("version", [2, 3])
def test_zarr_stores_and_reopens_an_array(tmp_path, version):
    codec = upsweep.zarr.Upsweep() if version == 3 else numcodecs.get_codec({"id": "upsweep"})
    zarr.create_array(
        tmp_path, data=SKEWED, chunks=(200, 400), compressors=codec, zarr_format=version
    )
    assert_same(zarr.open_array(tmp_path)[...], SKEWED)
    chunk = tmp_path / ("c/0/0" if version == 3 else "0.0")
    assert upsweep.decompress(chunk.read_bytes()) == SKEWED[:200].tobytes()


def test_zarr_metadata_of_the_first_release_is_read():
    stored = '{"name": "upsweep", "configuration": {"method": "rle16", "checksums": false}}'
    codec = upsweep.zarr.Upsweep.from_dict(json.loads(stored))
    assert codec == upsweep.zarr.Upsweep("rle16", False)
    assert codec.to_dict() == json.loads(stored)


@pytest.mark.parametrize(
    "dtype", ["u1", "i2", ">u2", "f2", ml_dtypes.bfloat16, ">f4", "c8", "f8", "m8[s]"]
)
def test_an_array_is_compressed_by_its_type_and_shape(dtype):
    a = COLUMNS.astype(dtype)
    file = upsweep.compress(a)
    assert upsweep.decompress(file) == a.tobytes()
    assert len(file) < len(upsweep.compress(a.ravel())) / 2
    assert upsweep.compress(a, "ans") == upsweep.compress(a.tobytes())


@given(arrays(EVERY_DTYPE))
def test_any_array_comes_back(a):
    assert upsweep.decompress(upsweep.compress(a)) == a.tobytes()


def test_format_1_takes_an_array_as_bytes():
    assert upsweep.compress(COLUMNS, format=1)[8:11] == bytes([1, 0, 0])
    with pytest.raises(ValueError, match="version 1"):
        upsweep.compress(COLUMNS, "numbers", format=1)


@pytest.mark.parametrize(("version", "order"), [(2, "C"), (2, "F"), (3, "C")])
def test_zarr_tells_the_codec_its_chunks_type_and_shape(tmp_path, version, order):
    codec = upsweep.zarr.Upsweep() if version == 3 else numcodecs.get_codec({"id": "upsweep"})
    a, keywords = COLUMNS.astype("f4"), {"order": order} if version == 2 else {}
    zarr.create_array(
        tmp_path, data=a, chunks=a.shape, compressors=codec, zarr_format=version, **keywords
    )
    assert_same(zarr.open_array(tmp_path)[...], a)
    chunk = tmp_path / ("c/0/0" if version == 3 else "0.0")
    assert chunk.read_bytes() == upsweep.compress(a if order == "C" else a.T)


def test_zarr_may_put_another_codec_first(tmp_path):
    zarr.create_array(
        tmp_path, data=COLUMNS, compressors=[zarr.codecs.Crc32cCodec(), upsweep.zarr.Upsweep()]
    )
    assert_same(zarr.open_array(tmp_path)[...], COLUMNS)
