#!/usr/bin/env python3
"""Fills fuzz/corpus with small valid inputs for each target."""

import io
import re
import struct
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from PIL import Image

ROOT = Path(__file__).resolve().parent.parent
RANDOM = np.random.default_rng(1)


def upsweep(data: bytes, command: str, *flags: str) -> bytes:
    line = [sys.argv[1], "--device", "cpu", command, "-", "-o", "-", *flags]
    return subprocess.run(line, input=data, capture_output=True, check=True).stdout


def y4m_clips() -> Iterator[bytes]:
    for sampling, samples in [("420", 1.5), ("422", 2), ("444alpha", 4), ("mono", 1)]:
        frame = b"FRAME\n" + bytes(at // 9 % 40 for at in range(int(36 * 20 * samples)))
        yield f"YUV4MPEG2 W36 H20 F25:1 A1:1 C{sampling} XCOLORRANGE=FULL\n".encode() + 3 * frame
    yield b"YUV4MPEG2 W1023 H33 Cmono\nFRAME\n" + bytes(at // 99 % 40 for at in range(1023 * 33))
    noise = RANDOM.integers(0, 1024, 3 * 64, "<u2").tobytes()
    yield b"YUV4MPEG2 W8 H8 It C444p10\nFRAME\n" + noise


def coded_clips() -> Iterator[bytes]:
    for clip in y4m_clips():
        for flags in ["--lossless", "--quality 40", "--preset best", "--format 1", "--max-cll 9,4"]:
            yield upsweep(clip, "encode", *flags.split())
    rows, columns = np.mgrid[:40, :96]
    page = np.where((rows % 9 < 6) & (columns * 5 % 13 < 4), 20 + columns % 3 * 40, 235).astype(
        "u1"
    )
    frames = (
        b"FRAME\n" + page[top : top + 32].tobytes() + 2 * page[:16, :48].tobytes()
        for top in (0, 3, 3)
    )
    scrolling = b"YUV4MPEG2 W96 H32 C420jpeg\n" + b"".join(frames)
    for flags in ["--tune psnr", "--lossless --refresh 9", "--refresh 4 --tiles-per-packet 3"]:
        yield upsweep(scrolling, "encode", *flags.split())


def compressed_files() -> Iterator[bytes]:
    skewed = RANDOM.geometric(0.3, 900).astype("u1").tobytes()
    walk = RANDOM.integers(-9, 10, 1500).cumsum()
    cases = [
        (skewed, "--method ans"),
        (bytes(9000) + b"a", "--method ans"),
        (bytes(140_000), "--method rle"),
        (walk.astype("u1").tobytes(), "--dtype u8 --channels 3"),
        ((walk * 6).astype("i2").tobytes(), "--dtype i16 --row 50"),
        (np.where(walk % 50, walk / 100, walk / 7).tobytes(), "--dtype f64"),
        (np.sin(walk % 9, dtype="f4").tobytes(), "--dtype f32"),
        (RANDOM.normal(size=1500).astype("f4").tobytes(), "--dtype f32"),
    ]
    for data, flags in cases:
        file = upsweep(data, "compress", *flags.split())
        yield file
        # The coding, the length and the payload of its first block.
        yield file[19:23] + file[24:][: 4 * int.from_bytes(file[16:19], "little")]
    for coding in [4, 5]:
        yield struct.pack("<BHx4I", coding, 64, 7, 15, 9, 0)


def arrays() -> Iterator[bytes]:
    cube = np.arange(24).reshape(2, 3, 4)
    for array in [cube.astype("u1"), cube.T.astype(">f4"), cube > 3, np.ones(()), cube[:0]]:
        file = io.BytesIO()
        np.save(file, array)
        yield file.getvalue()


def pictures() -> Iterator[bytes]:
    for mode in ["L", "LA", "RGB", "RGBA", "I", "F"]:
        page = Image.linear_gradient("L").resize((9, 7)).convert(mode)
        for compression in ["raw", "tiff_lzw", "packbits", "tiff_adobe_deflate"]:
            file = io.BytesIO()
            page.save(file, "TIFF", save_all=True, append_images=[page], compression=compression)
            yield file.getvalue()
    file = io.BytesIO()
    page.convert("RGB").save(file, "JPEG", comment=b"\xff\xd9")
    yield file.getvalue()


def snippets() -> Iterator[bytes]:
    for source in ROOT.glob("crates/upsweep/**/*.rs"):
        yield from re.findall(rb'"([^"]*fn (?:combine|keep)\([^"]*)"', source.read_bytes())
    yield b"""/* a /* b */ */ struct P { m: mat2x2f, a: array<u32, 2> } alias Q = P; // c
        const K = 1u; fn combine(a: Q, b: P) -> P { return P(a.m * b.m, array(K, b.a[1])); }"""


SEEDS = {
    "clip": [*coded_clips()],
    "frame": [*coded_clips()],
    "compressed": [*compressed_files()],
    "files": [*arrays(), *y4m_clips()],
    "pictures": [*pictures()],
    "snippet": [*snippets()],
    "linker": [file.read_bytes() for file in ROOT.glob("crates/**/*.wesl")],
}
for target, inputs in SEEDS.items():
    folder = ROOT / "fuzz/corpus" / target
    folder.mkdir(parents=True, exist_ok=True)
    for number, data in enumerate(inputs):
        (folder / f"seed-{number}").write_bytes(data)
