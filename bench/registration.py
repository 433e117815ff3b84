#!/usr/bin/env python3
"""Registration's hard cases, beside scikit-image and pystackreg. Prints Markdown.

It takes a frame from a microscope as a `.npy` file, and a folder of photographs.
"""

import argparse
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from pystackreg import StackReg
from scipy import ndimage
from skimage.io import imread
from skimage.registration import phase_cross_correlation

import upsweep

Image = NDArray[Any]
# The reference, the moving picture, and how far its content has moved down and right.
Pair = tuple[Image, Image, Image]
RANDOM = np.random.default_rng(1)
TRIES = 8
THRESHOLD = 0.3


def moved(scene: Image, shift: Image) -> Image:
    return np.asarray(ndimage.shift(scene, shift, order=5, mode="mirror"))


def with_noise(scene: Image, photons: float) -> Pair:
    shift = RANDOM.uniform(-6, 6, 2)
    views = (view[8:-8, 8:-8].clip(0) for view in (scene, moved(scene, shift)))
    first, second = (RANDOM.poisson(view * photons / scene.mean()) for view in views)
    return first.astype(np.float32), second.astype(np.float32), shift


def with_sensor_faults(scene: Image, has_dust: bool) -> Pair:
    y, x = np.indices((256, 256))
    gain = 1 - ((y - 128) ** 2 + (x - 128) ** 2) / 50_000 if has_dust else np.ones((256, 256))
    for top, left, radius in RANDOM.uniform([0, 0, 1], [256, 256, 5], (40 * has_dust, 3)):
        gain = gain * (1 - 0.6 * np.exp(-((y - top) ** 2 + (x - left) ** 2) / (2 * radius**2)))
    dim = 1000 + 20 * (scene - scene.mean()) / scene.std()
    views = dim[100:356, 100:356], dim[97:353, 105:361]
    first, second = (view * gain + RANDOM.normal(0, 2, gain.shape) for view in views)
    if not has_dust:
        first[99, 77] = second[99, 77] = 65535
    return first, second, np.array([3, -5])


def tiles(scene: Image, overlap: float) -> Pair:
    side, fraction = 256, RANDOM.uniform(-0.5, 0.5, 2)
    top, down, left = RANDOM.integers(20, 200), RANDOM.integers(-9, 10), round(side * (1 - overlap))
    first = scene[top : top + side, 10 : 10 + side]
    second = moved(scene, fraction)[top + down :, 10 + left :][:side, :side]
    first, second = (view + RANDOM.normal(0, 2, view.shape) for view in (first, second))
    return first, second, fraction - [down, left]


def part(scene: Image) -> Pair:
    corner, fraction = RANDOM.integers(0, 400, 2), RANDOM.uniform(-0.5, 0.5, 2)
    return scene, moved(scene, fraction)[corner[0] :, corner[1] :][:80, :100], fraction - corner


def with_gaps(scene: Image) -> Pair:
    shift = RANDOM.uniform(-20, 20, 2)
    gaps = ndimage.gaussian_filter(RANDOM.normal(size=scene.shape), 6) > 0.015
    gaps |= RANDOM.random(scene.shape) < 0.2
    return np.where(gaps, np.nan, scene), np.where(gaps, np.nan, moved(scene, shift)), shift


def turned(scene: Image, angle: float, scale: float, shift: Image) -> tuple[Image, Image]:
    """Two views of 320 pixels a side. In the second, the content has turned anticlockwise."""
    cosine, sine = np.cos(np.radians(angle)), np.sin(np.radians(angle))
    back, corner = np.array([[cosine, sine], [-sine, cosine]]) / scale, np.array(scene.shape) // 2
    offset = corner - 0.5 - back @ (159.5 + shift)
    second = ndimage.affine_transform(scene, back, offset, (320, 320), order=5, mode="constant")
    return scene[corner[0] - 160 :, corner[1] - 160 :][:320, :320], second


def by_pystackreg(first: Image, second: Image) -> Image:
    return np.asarray(StackReg(StackReg.TRANSLATION).register(first, second)[1::-1, 2])


def by_scikit_image(first: Image, second: Image) -> Image:
    return -np.asarray(phase_cross_correlation(first, second, upsample_factor=50)[0])


def shift_cases(cells: Image, photos: list[Image]) -> Iterator[tuple[str, Callable[[int], Pair]]]:
    def photo(turn: int) -> Image:
        return photos[turn % len(photos)]

    def smooth(_: int) -> Pair:
        waves = ndimage.gaussian_filter(RANDOM.normal(size=(272, 272)), 12)
        return with_noise(waves - waves.min(), 8)

    yield "a dim scene with a hot pixel", lambda turn: with_sensor_faults(photo(turn), False)
    yield "fixed dust and vignetting", lambda turn: with_sensor_faults(photo(turn), True)
    yield "cells at 2 photons a pixel", lambda _: with_noise(cells, 2)
    yield "a smooth scene at 8 photons", smooth
    yield "tiles that share a third", lambda turn: tiles(photo(turn), 1 / 3)
    yield "tiles that share 20%", lambda turn: tiles(photo(turn), 0.2)
    yield "tiles that share 10%", lambda turn: tiles(photo(turn), 0.1)
    yield "a small part of the reference", lambda turn: part(photo(turn))
    yield "NaN in half of the pixels", lambda turn: with_gaps(photo(turn))


def print_shifts(cells: Image, photos: list[Image], device: str) -> list[float]:
    print("| pixels of error: rms; worst | upsweep | lowest score | pystackreg | scikit-image |")
    print("|---|--:|--:|--:|--:|")
    scores: list[float] = []
    for name, make in shift_cases(cells, photos):
        pairs = [make(turn) for turn in range(TRIES)]
        ours = [upsweep.register(first, second, device=device) for first, second, _ in pairs]
        found = [[np.array(shift[:2]) for shift in ours]]
        if pairs[0][0].shape == pairs[0][1].shape and not np.isnan(pairs[0][0]).any():
            found += [[by(*pair[:2]) for pair in pairs] for by in (by_pystackreg, by_scikit_image)]
        errors = np.linalg.norm(np.array(found) - [pair[2] for pair in pairs], axis=2)
        own, *peers = (f"{np.sqrt(np.mean(row**2)):.3f}; {row.max():.3f}" for row in errors)
        lowest = min(shift.score for shift in ours)
        print(f"| {name} | {own} | {lowest:.2f} |", " | ".join(peers or ["", ""]), "|", flush=True)
        scores += [shift.score for shift in ours]
    return scores


def print_turns(photos: list[Image], device: str) -> None:
    print("\n| worst error | degrees | scale | pixels | seconds |\n|---|--:|--:|--:|--:|")
    for model in "rigid", "similarity":
        errors: list[list[Any]] = []
        for turn in range(2 * TRIES):
            angle, shift = RANDOM.uniform(-180, 180), RANDOM.uniform(-20, 20, 2)
            scale = 1 if model == "rigid" else 1.5 ** RANDOM.uniform(-1, 1)
            pair = turned(photos[turn % len(photos)], angle, scale, shift)
            start = time.perf_counter()
            found = upsweep.find_motion(*pair, model, device=device)
            seconds, distance = time.perf_counter() - start, np.linalg.norm(found[:2] - shift)
            turn_error = abs((found.angle - angle + 180) % 360 - 180)
            errors.append([turn_error, abs(found.scale / scale - 1), distance, seconds])
        print("| {} | {:.4f} | {:.4%} | {:.3f} | {:.2f} |".format(model, *np.max(errors, axis=0)))


def print_calibration(right: list[float], photos: list[Image], device: str) -> None:
    def crop(photo: Image, side: int) -> Image:
        top, left = RANDOM.integers(0, np.array(photo.shape) - side)
        return photo[top : top + side, left : left + side]

    wrong = []
    for side in np.repeat([48, 64, 128, 256, 500], 60):
        one, other = (photos[at] for at in RANDOM.choice(len(photos), 2, replace=False))
        wrong.append(upsweep.register(crop(one, side), crop(other, side), device=device).score)
    for name, scores in ("related", right), ("unrelated", wrong):
        above = sum(score >= THRESHOLD for score in scores)
        span = f"{min(scores):.2f} to {max(scores):.2f}"
        print(f"\n{above} of {len(scores)} {name} pairs score {THRESHOLD} or more: {span}")


def print_stack(cells: Image, frames: int) -> None:
    drifts = [moved(cells, shift).clip(0) for shift in RANDOM.uniform(-6, 6, (20, 2))]
    stack = np.array([RANDOM.poisson(drifts[at % 20]) for at in range(frames)], np.uint16)
    start = time.perf_counter()
    upsweep.align_stack(stack, device="cpu")
    middle = time.perf_counter()
    StackReg(StackReg.TRANSLATION).register_transform_stack(stack, reference="first")
    own, peer = middle - start, time.perf_counter() - middle
    print(f"\n{frames} frames of {cells.shape}: {own:.2f} s, and pystackreg {peer:.2f} s")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cells", type=Path)
    parser.add_argument("photographs", type=Path)
    parser.add_argument("--device", default="cpu")
    parser.add_argument("--frames", type=int, default=1000)
    args = parser.parse_args()
    cells = np.load(args.cells).astype(np.float64)
    photos = [imread(path)[..., :3].mean(axis=2) for path in sorted(args.photographs.iterdir())]
    right = print_shifts(cells, photos, args.device)
    print_turns(photos, args.device)
    print_calibration(right, photos, args.device)
    print_stack(cells, args.frames)


if __name__ == "__main__":
    main()
