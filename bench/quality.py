#!/usr/bin/env python3
"""Codes pictures with upsweep and with ffmpeg's mjpeg, ProRes and x264, and compares their sizes.

Each picture becomes 8-bit 4:2:2. The BD-rate against mjpeg is taken where mjpeg spends 0.5 to 4
bits a pixel, for each picture, and then averaged. Needs ffmpeg, NumPy, SciPy and Matplotlib.
"""

import argparse
import subprocess
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np
from numpy.typing import NDArray
from scipy.interpolate import PchipInterpolator

HERE = Path(__file__).resolve().parent
LUMA = np.array([1.0, 0.0, 0.0])
SIX_ONE_ONE = np.array([6.0, 1.0, 1.0]) / 8
GENERATIONS = 10

# A row for each setting: bits a pixel, then the PSNR of Y, Cb and Cr.
Curve = NDArray[np.float64]


def run(*command: str | Path, given: bytes = b"") -> bytes:
    return subprocess.run(command, input=given, stdout=subprocess.PIPE, check=True).stdout


def ffmpeg(*arguments: str | Path, given: bytes = b"") -> bytes:
    return run("ffmpeg", "-v", "error", *arguments, "-", given=given)


@dataclass
class Picture:
    """Its planes are full-range. No codec is told so, and none converts them."""

    path: Path
    width: int
    height: int
    planes: bytes

    @classmethod
    def load(cls, path: Path) -> "Picture":
        even = "crop=trunc(iw/2)*2:ih"
        clip = ffmpeg("-i", path, "-vf", even, "-pix_fmt", "yuvj422p", "-f", "yuv4mpegpipe")
        header, _, planes = clip.split(b"\n", 2)
        width, height = (int(word[1:]) for word in header.split()[1:3])
        return cls(path, width, height, planes)

    @property
    def size(self) -> str:
        return f"{self.width}x{self.height}"

    def point(self, coded_bytes: int, decoded: bytes) -> list[float]:
        errors = np.frombuffer(decoded, np.uint8).astype(float) - np.frombuffer(
            self.planes, np.uint8
        )
        pixels = self.width * self.height
        planes = np.split(errors, [pixels, pixels * 3 // 2])
        psnrs = [float(10 * np.log10(255**2 / max(np.mean(plane**2), 1e-6))) for plane in planes]
        return [8 * coded_bytes / pixels, *psnrs]


def through_ffmpeg(picture: Picture, samples: str, container: str, *options: str) -> list[float]:
    raw = ["-f", "rawvideo", "-pix_fmt", samples]
    coded = ffmpeg(
        *raw, "-s", picture.size, "-i", "-", *options, "-f", container, given=picture.planes
    )
    # The packet alone, without its container.
    packet = ffmpeg("-i", "-", "-map", "0", "-c", "copy", "-f", "data", given=coded)
    return picture.point(len(packet), ffmpeg("-i", "-", "-sws_dither", "none", *raw, given=coded))


def mjpeg(picture: Picture, quality: int) -> list[float]:
    options = ["-c:v", "mjpeg", "-huffman", "optimal", "-qmin", "1", "-q:v", str(quality)]
    return through_ffmpeg(picture, "yuvj422p", "nut", *options)


def prores(picture: Picture, quality: int) -> list[float]:
    options = ["-c:v", "prores_ks", "-profile:v", "hq", "-q:v", str(quality)]
    return through_ffmpeg(picture, "yuv422p", "matroska", *options)


def x264(picture: Picture, quality: int) -> list[float]:
    options = ["-c:v", "libx264", "-preset", "medium", "-tune", "psnr", "-qp", str(quality)]
    without_its_banner = ["-bsf:v", "filter_units=remove_types=6"]
    return through_ffmpeg(picture, "yuv422p", "h264", *options, *without_its_banner)


@dataclass
class Upsweep:
    """Sizes are those of whole files."""

    program: str
    preset: str

    def round_trip(self, picture: Picture, planes: bytes, quality: int) -> tuple[int, bytes]:
        raw = ["--size", picture.size, "--layout", "i422"]
        options = ["--preset", self.preset, "--quality", str(quality)]
        coded = run(self.program, "encode", "-", "-o", "-", *raw, *options, given=planes)
        return len(coded), run(self.program, "decode", "-", "-o", "-", given=coded).split(b"\n", 2)[
            2
        ]

    def __call__(self, picture: Picture, quality: int) -> list[float]:
        return picture.point(*self.round_trip(picture, picture.planes, quality))

    def generation_loss(self, picture: Picture, quality: int) -> float:
        """The luma PSNR lost from the first generation to the last."""
        planes, psnrs = picture.planes, []
        for _ in range(GENERATIONS):
            size, planes = self.round_trip(picture, planes, quality)
            psnrs.append(picture.point(size, planes)[1])
        return psnrs[0] - psnrs[-1]

    def lossless_share(self, picture: Picture) -> float:
        coded = run(
            self.program, "encode", picture.path, "-o", "-", "--lossless", "--preset", self.preset
        )
        return len(coded) / picture.path.stat().st_size


def log_rate(curve: Curve, weights: Curve, psnrs: Curve) -> Curve:
    own, order = np.unique(curve[:, 1:] @ weights, return_index=True)
    return np.asarray(PchipInterpolator(own, np.log(curve[order, 0]))(psnrs))


def bd_rate(reference: Curve, curve: Curve, weights: Curve) -> float:
    rising, own = reference[np.argsort(reference[:, 0])], curve[:, 1:] @ weights
    low, high = np.interp(np.log([0.5, 4]), np.log(rising[:, 0]), rising[:, 1:] @ weights)
    psnrs = np.linspace(max(low, own.min()), min(high, own.max()), 100)
    gaps = log_rate(curve, weights, psnrs) - log_rate(reference, weights, psnrs)
    return float(np.exp(gaps.mean()) - 1)


def plot(curves: dict[str, list[Curve]], path: Path) -> None:
    figure, axes = plt.subplots(figsize=(7, 4.5), layout="constrained")
    for name, each in curves.items():
        mean = np.mean(each, axis=0)
        axes.plot(mean[:, 0], mean[:, 1], ".-" if "upsweep" in name else ".--", label=name)
    axes.set(xlim=(0.25, 4), ylim=(28, 48), xlabel="bits a pixel", ylabel="luma PSNR, dB")
    axes.grid(alpha=0.3)
    axes.legend()
    figure.savefig(path, dpi=100)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("pictures", nargs="+", type=Path)
    parser.add_argument("--upsweep", default=str(HERE.parent / "target/release/upsweep"))
    parser.add_argument("--plot", type=Path, help="draw the mean curves into this file")
    arguments = parser.parse_args()
    pictures = [Picture.load(path) for path in arguments.pictures]
    ours = {f"upsweep {preset}": Upsweep(arguments.upsweep, preset) for preset in ("fast", "best")}
    codecs: dict[str, tuple[Callable[[Picture, int], list[float]], Sequence[int]]] = {
        "mjpeg": (mjpeg, [1, 2, 3, 4, 6, 9, 13, 20, 31]),
        "ProRes": (prores, [2, 4, 7, 12, 20, 32, 64]),
        "x264 medium": (x264, [12, 17, 22, 27, 32, 37, 43]),
        **{name: (codec, [94, 89, 83, 75, 65, 52, 30]) for name, codec in ours.items()},
    }

    def curve_of(name: str) -> Callable[[Picture], Curve]:
        codec, qualities = codecs[name]
        return lambda picture: np.array([codec(picture, quality) for quality in qualities])

    with ThreadPoolExecutor() as pool:
        curves = {name: list(pool.map(curve_of(name), pictures)) for name in codecs}
    print("| against mjpeg | luma | 6:1:1 | loss in ten generations | lossless against the file |")
    print("|---|--:|--:|--:|--:|")
    for name in list(codecs)[1:]:
        pairs = list(zip(curves["mjpeg"], curves[name], strict=True))
        rates = [
            np.mean([bd_rate(*pair, weights) for pair in pairs]) for weights in (LUMA, SIX_ONE_ONE)
        ]
        loss = share = ""
        if codec := ours.get(name):
            losses = [codec.generation_loss(each, q) for each in pictures for q in (60, 80, 90)]
            loss = f"at most {max(losses):.2f} dB"
            shares = [codec.lossless_share(each) for each in pictures]
            share = f"{np.mean(shares):.0%}, at most {max(shares):.0%}"
        print(f"| {name} | {rates[0]:+.1%} | {rates[1]:+.1%} | {loss} | {share} |")
    if arguments.plot:
        plot(curves, arguments.plot)


if __name__ == "__main__":
    main()
