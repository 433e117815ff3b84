#!/usr/bin/env python3
"""Compares the sizes of screens and clips with x264's at equal luma PSNR, and with PNG's.

`screens.py` makes such files. A figure is the geometric mean of the ratios at 35, 40, 45 and 50 dB,
as far as both curves reach. It needs ffmpeg and optipng.
"""

import argparse
import subprocess
import tempfile
from collections.abc import Sequence
from pathlib import Path

import numpy as np

HERE = Path(__file__).resolve().parent
PSNRS = np.array([35, 40, 45, 50])
QUALITIES = [25, 50, 70, 83, 91]
QUANTISERS = [40, 32, 24, 16]
# For each setting: its luma PSNR, and the logarithm of its bytes.
Curve = list[tuple[float, float]]


def run(*command: str | Path) -> str:
    return subprocess.run(command, capture_output=True, text=True, check=True).stderr


def ffmpeg(*arguments: str | Path) -> str:
    return run("ffmpeg", "-y", *arguments)


def point(clip: Path, coded: Path, decoded: Path) -> tuple[float, float]:
    both: list[str | Path] = ["-r", "1", "-i", decoded, "-r", "1", "-i", clip]
    report = ffmpeg(*both, "-lavfi", "psnr", "-f", "null", "-")
    return float(report.split("PSNR y:")[1].split()[0]), np.log(coded.stat().st_size)


def x264(clip: Path, folder: Path, preset: str, tune: str) -> Curve:
    coded, curve = folder / "coded.264", []
    for quantiser in QUANTISERS:
        options = ["-preset", preset, "-tune", tune, "-qp", str(quantiser)]
        ffmpeg(
            "-i", clip, "-c:v", "libx264", *options, "-bsf:v", "filter_units=remove_types=6", coded
        )
        curve.append(point(clip, coded, coded))
    return curve


def upsweep(program: str, clip: Path, folder: Path, *options: str) -> Curve:
    coded, decoded, curve = folder / "coded.ups", folder / "decoded.y4m", []
    for quality in QUALITIES:
        run(program, "encode", clip, "-o", coded, "--quality", str(quality), *options)
        run(program, "decode", coded, "-o", decoded)
        curve.append(point(clip, coded, decoded))
    return curve


def ratio(curve: Curve, anchor: Curve) -> str:
    own, other = (np.array(sorted(points)).T for points in (curve, anchor))
    shared = PSNRS[
        (PSNRS >= max(own[0, 0], other[0, 0])) & (PSNRS <= min(own[0, -1], other[0, -1]))
    ]
    logs = np.interp(shared, own[0], own[1]) - np.interp(shared, other[0], other[1])
    return f"{np.exp(np.mean(logs)):.2f}"


def screen_row(program: str, path: Path, folder: Path) -> Sequence[str]:
    clip, png, coded = folder / "screen.y4m", folder / "screen.png", folder / "coded.ups"
    ffmpeg("-i", path, "-pix_fmt", "yuv420p", clip)
    run("optipng", "-clobber", path, "-out", png)
    anchor, lossy, lossless = x264(clip, folder, "medium", "psnr"), [], []
    for preset in ("fast", "best"):
        curve = upsweep(program, clip, folder, "--tune", "psnr", "--preset", preset)
        run(program, "encode", path, "-o", coded, "--lossless", "--preset", preset)
        lossy.append(ratio(curve, anchor))
        lossless.append(f"{coded.stat().st_size / png.stat().st_size:.2f}")
    return lossy + lossless


def clip_row(program: str, path: Path, folder: Path) -> Sequence[str]:
    alone, predicted = (
        upsweep(program, path, folder, "--tune", "psnr", "--refresh", n) for n in ("1", "60")
    )
    anchor = x264(path, folder, "veryfast", "zerolatency")
    return ratio(predicted, anchor), ratio(predicted, alone)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="+", type=Path, help="screenshots as .png, and .y4m clips")
    parser.add_argument("--upsweep", default=str(HERE.parent / "target/release/upsweep"))
    arguments = parser.parse_args()
    tables = [
        (".png", screen_row, "`fast` to x264 | `best` | lossless `fast` to PNG | `best`"),
        (".y4m", clip_row, "to x264 | to `--refresh 1`"),
    ]
    for suffix, row_of, heading in tables:
        print(f"\n| size | {heading} |\n|---|{'--:|' * (heading.count('|') + 1)}")
        for path in (path for path in arguments.files if path.suffix == suffix):
            with tempfile.TemporaryDirectory() as folder:
                row = row_of(arguments.upsweep, path, Path(folder))
            print(f"| {path.stem} | {' | '.join(row)} |", flush=True)


if __name__ == "__main__":
    main()
