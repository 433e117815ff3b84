#!/usr/bin/env python3
"""Codes pictures with upsweep, libjpeg-turbo and x264, and compares their sizes at equal quality.

Each picture is cut to 1920x1080 at most, and becomes 8-bit 4:2:0. A BD-rate is taken where both
curves lie between 0.25 and 3 bits a pixel, for each picture, and then averaged. It needs ffmpeg,
libjxl's `ssimulacra2`, and `pip install matplotlib pillow psnr_hvsm scipy`.
"""

import argparse
import functools
import io
import subprocess
import tempfile
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np
from numpy.typing import NDArray
from PIL import Image
from psnr_hvsm import psnr_hvs_hvsm
from scipy.interpolate import PchipInterpolator

HERE = Path(__file__).resolve().parent
MEASURES = ["PSNR-HVS-M", "SSIMULACRA2", "luma PSNR", "chroma PSNR"]
RATES = (0.25, 3.0)
GENERATIONS = 10
JPEG, FIRST = "libjpeg-turbo", "fast, psnr"

# A row for each setting: bits a pixel, and then the measures.
Curve = NDArray[np.float64]
Plane = NDArray[np.uint8]
# The bytes that a setting took, and the planes that came back.
Coded = tuple[int, bytes]


def run(*command: str | Path, given: bytes = b"") -> bytes:
    return subprocess.run(command, input=given, stdout=subprocess.PIPE, check=True).stdout


def ffmpeg(*arguments: str | Path, given: bytes = b"") -> bytes:
    return run("ffmpeg", "-v", "error", *arguments, "-", given=given)


def psnr(given: Plane, found: Plane) -> float:
    return float(10 * np.log10(255**2 / max(np.mean((given - found.astype(float)) ** 2), 1e-6)))


class Picture:
    """Its planes are full-range, as JPEG's are, and no codec converts them."""

    def __init__(self, path: Path) -> None:
        whole = Image.open(path).convert("RGB")
        width, height = min(whole.width, 1920) // 8 * 8, min(whole.height, 1080) // 8 * 8
        self.path, self.rgb = path, whole.crop((0, 0, width, height))
        self.size = f"{width}x{height}"
        luma, *chroma = self.rgb.convert("YCbCr").split()
        self.planes = luma.tobytes() + b"".join(plane.reduce(2).tobytes() for plane in chroma)

    def split(self, planes: bytes) -> list[Plane]:
        width, height = self.rgb.size
        luma, chroma = np.split(np.frombuffer(planes, np.uint8), [width * height])
        return [luma.reshape(height, width), *chroma.reshape(2, height // 2, width // 2)]

    def merged(self, planes: bytes, upsampling: Image.Resampling) -> Image.Image:
        bands = [
            Image.fromarray(own).resize(self.rgb.size, upsampling) for own in self.split(planes)
        ]
        return Image.merge("YCbCr", bands)

    def ssimulacra2(self, planes: bytes) -> float:
        """It is measured against the RGB picture, so it also sees what 4:2:0 loses."""
        found = self.merged(planes, Image.Resampling.BILINEAR).convert("RGB")
        with tempfile.TemporaryDirectory() as folder:
            paths = [Path(folder, name) for name in ("given.ppm", "found.ppm")]
            self.rgb.save(paths[0])
            found.save(paths[1])
            return float(run("ssimulacra2", *paths))

    def point(self, size: int, planes: bytes) -> list[float]:
        given, found = self.split(self.planes), self.split(planes)
        luma, *chroma = map(psnr, given, found)
        # It divides by the variance of flat blocks, and then discards the result.
        with np.errstate(invalid="ignore"):
            _, masked = psnr_hvs_hvsm(given[0] / 255, found[0] / 255)
        perceptual = [float(masked), self.ssimulacra2(planes)]
        return [8 * size / given[0].size, *perceptual, luma, float(np.mean(chroma))]


def jpeg(picture: Picture, quality: int) -> Coded:
    """Chroma that is repeated comes out of the library's downsampling as it was."""
    file = io.BytesIO()
    whole = picture.merged(picture.planes, Image.Resampling.NEAREST)
    whole.save(file, "JPEG", quality=quality, optimize=True, subsampling="4:2:0")
    return file.tell(), ffmpeg("-i", "-", "-f", "rawvideo", given=file.getvalue())


def x264(picture: Picture, quality: int) -> Coded:
    raw = ["-f", "rawvideo", "-pix_fmt", "yuv420p"]
    options = ["-c:v", "libx264", "-preset", "medium", "-tune", "psnr", "-qp", str(quality)]
    without_its_banner = ["-bsf:v", "filter_units=remove_types=6", "-f", "h264"]
    source = [*raw, "-s", picture.size, "-i", "-"]
    coded = ffmpeg(*source, *options, *without_its_banner, given=picture.planes)
    return len(coded), ffmpeg("-i", "-", *raw, given=coded)


@dataclass
class Upsweep:
    """Sizes are those of whole files."""

    program: str
    preset: str
    tune: str

    def round_trip(self, picture: Picture, planes: bytes, *rate: str) -> Coded:
        raw = ["--size", picture.size, "--layout", "i420"]
        options = ["--preset", self.preset, "--tune", self.tune, *rate]
        coded = run(self.program, "encode", "-", "-o", "-", *raw, *options, given=planes)
        clip = run(self.program, "decode", "-", "-o", "-", given=coded)
        return len(coded), clip.split(b"\n", 2)[2]

    def __call__(self, picture: Picture, hundredths: int) -> Coded:
        return self.round_trip(picture, picture.planes, "--bpp", str(hundredths / 100))

    def generation_loss(self, picture: Picture) -> float:
        """The luma PSNR lost from the first generation to the last, at the default quality."""
        planes, psnrs = picture.planes, []
        for _ in range(GENERATIONS):
            _, planes = self.round_trip(picture, planes)
            psnrs.append(psnr(picture.split(picture.planes)[0], picture.split(planes)[0]))
        return psnrs[0] - psnrs[-1]

    def lossless_share(self, picture: Picture) -> float:
        options = ["--lossless", "--preset", self.preset]
        coded = run(self.program, "encode", picture.path, "-o", "-", *options)
        return len(coded) / picture.path.stat().st_size


def bd_rate(anchor: Curve, curve: Curve, measure: int) -> float:
    curves = [own[np.argsort(own[:, 1 + measure])] for own in (anchor, curve)]
    ends = [np.interp(np.log(RATES), np.log(own[:, 0]), own[:, 1 + measure]) for own in curves]
    scores = np.linspace(max(low for low, _ in ends), min(high for _, high in ends), 100)
    logs = [PchipInterpolator(own[:, 1 + measure], np.log(own[:, 0]))(scores) for own in curves]
    return float(np.exp(np.mean(logs[1] - logs[0])) - 1)


def plot(curves: dict[str, list[Curve]], path: Path) -> None:
    figure, panels = plt.subplots(1, 2, figsize=(10, 4), layout="constrained")
    rates = np.geomspace(*RATES, 40)
    for measure, axes in enumerate(panels):
        for name, each in curves.items():
            logs = [(np.log(own[:, 0]), own[:, 1 + measure]) for own in each]
            mean = np.mean([PchipInterpolator(*own)(np.log(rates)) for own in logs], axis=0)
            axes.plot(rates, mean, "-" if "," in name else "--", label=name)
        axes.set(xlabel="bits a pixel", ylabel=MEASURES[measure], xscale="log")
        axes.set_xticks([0.25, 0.5, 1, 2, 3], ["0.25", "0.5", "1", "2", "3"])
        axes.minorticks_off()
        axes.grid(alpha=0.3)
    panels[0].legend()
    figure.savefig(path, dpi=100)


def curve_of(
    codec: Callable[[Picture, int], Coded], settings: Sequence[int], picture: Picture
) -> Curve:
    return np.array([picture.point(*codec(picture, setting)) for setting in settings])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("pictures", nargs="+", type=Path)
    parser.add_argument("--upsweep", default=str(HERE.parent / "target/release/upsweep"))
    parser.add_argument("--plot", type=Path, help="draw the mean curves into this file")
    arguments = parser.parse_args()
    pictures = [Picture(path) for path in arguments.pictures]
    ours = {
        f"{preset}, {tune}": Upsweep(arguments.upsweep, preset, tune)
        for tune in ("psnr", "visual")
        for preset in ("fast", "best")
    }
    codecs: dict[str, tuple[Callable[[Picture, int], Coded], Sequence[int]]] = {
        JPEG: (jpeg, [5, 12, 30, 60, 85, 95, 99]),
        "x264 medium": (x264, [45, 37, 29, 22, 16, 10, 5]),
        **{name: (codec, [25, 45, 85, 160, 310]) for name, codec in ours.items()},
    }
    with ThreadPoolExecutor() as pool:
        curves = {
            name: list(pool.map(functools.partial(curve_of, *codec), pictures))
            for name, codec in codecs.items()
        }

    def mean_rate(anchor: str, name: str, measure: int) -> str:
        pairs = zip(curves[anchor], curves[name], strict=True)
        return f"{np.mean([bd_rate(*pair, measure) for pair in pairs]):+.1%}"

    print(f"| against {JPEG} | {' | '.join(MEASURES)} | {MEASURES[0]} against {FIRST} |")
    print("|---|" + "--:|" * (len(MEASURES) + 1))
    for name in list(codecs)[1:]:
        rates = [mean_rate(JPEG, name, measure) for measure in range(len(MEASURES))]
        print(f"| {name} | {' | '.join(rates)} | {mean_rate(FIRST, name, 0)} |")
    for name, codec in ours.items():
        loss = max(map(codec.generation_loss, pictures))
        share = np.mean([codec.lossless_share(picture) for picture in pictures])
        print(
            f"{name}: {loss:.2f} dB lost in ten generations; lossless is {share:.0%} of the files"
        )
    if arguments.plot:
        plot(curves, arguments.plot)


if __name__ == "__main__":
    main()
