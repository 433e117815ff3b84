#!/usr/bin/env python3
"""Matching's hard cases at 1080p, beside OpenCV. Prints Markdown.

It takes a photograph of at least that size. Each time includes preparing the template.
"""

import argparse
import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray
from skimage.io import imread

import upsweep

Image = NDArray[Any]
RANDOM = np.random.default_rng(1)


def milliseconds(call: Callable[[], object]) -> float:
    times = []
    for _ in range(3):
        start = time.perf_counter()
        call()
        times.append(time.perf_counter() - start)
    return 1e3 * min(times)


def cases(photo: Image, side: int) -> Iterator[tuple[str, Image, Image | None]]:
    noise = RANDOM.normal(size=photo.shape).astype(np.float32)
    y, x = np.indices(photo.shape)
    yield "noise", noise, None
    yield "a speckled mask", photo, RANDOM.random((side, side)) < 0.5
    has_data = (abs(x - 960 + y / 5 - 100) < 750) & (abs(y - 540) < 480)
    yield "a border of −9999", np.where(has_data, photo / 255, np.float32(-9999)), None
    yield "hot pixels", np.where(RANDOM.random(photo.shape) < 3e-5, np.float32(1e6), noise), None


def worst_error(picture: Image, template: Image, mask: Image | None, scores: Image) -> float:
    """Against f64, at a few hundred places."""
    counts = np.ones(template.shape, bool) if mask is None else mask
    own, errors = template[counts] - template[counts].mean(dtype=np.float64), []
    for y, x in RANDOM.integers(0, scores.shape, (300, 2)):
        window = picture[y:, x:][: len(counts), : len(counts)][counts].astype(np.float64)
        window -= window.mean()
        norms = np.linalg.norm(window) * np.linalg.norm(own)
        errors.append(abs(scores[y, x] - (window @ own / norms if norms else 0)))
    return float(max(errors))


def print_scales(photo: Image, device: str) -> None:
    print("\n| 0.5 to 2 | found of 12 | worst scale | times one match |\n|---|--:|--:|--:|")
    for side in 32, 64, 128:
        errors, ratios = [], []
        for scale in np.geomspace(0.5, 2, 12):
            (top, left), shown = RANDOM.integers(0, 800, 2), round(side * scale)
            kind = cv2.INTER_AREA if scale > 1 else cv2.INTER_CUBIC
            part = photo[top : top + shown, left : left + shown]
            template = cv2.resize(part, (side, side), interpolation=kind)
            scaled = partial(upsweep.find_scaled_template, photo, template, device=device)
            single = partial(upsweep.find_template, photo, template, device=device)
            ratios.append(milliseconds(scaled) / milliseconds(single))
            best = scaled()[0]
            if max(abs(best.y - top), abs(best.x - left)) <= 2:
                errors.append(abs(best.scale * side / shown - 1))
        print(f"| {side} | {len(errors)} | {max(errors):.1%} | {np.median(ratios):.1f} |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("photograph", type=Path)
    parser.add_argument("--device", default="cpu")
    args = parser.parse_args()
    photo = imread(args.photograph)[:1080, :1920, :3].mean(axis=2).astype(np.float32)
    print("| | ms | times noise's | worst error | OpenCV ms |\n|---|--:|--:|--:|--:|")
    for side in 16, 64, 256:
        template, times = photo[400:, 800:][:side, :side].copy(), []
        for name, picture, mask in cases(photo, side):
            ours = partial(upsweep.match_template, picture, template, mask=mask, device=args.device)
            weights = None if mask is None else mask.astype(np.float32)
            peer = partial(cv2.matchTemplate, picture, template, cv2.TM_CCOEFF_NORMED, mask=weights)
            times.append(milliseconds(ours))
            error = worst_error(picture, template, mask, ours())
            cells = f"{times[-1]:.0f} | {times[-1] / times[0]:.1f} | {error:.0e}"
            print(f"| {side}, {name} | {cells} | {milliseconds(peer):.0f} |", flush=True)
    print_scales(photo, args.device)


if __name__ == "__main__":
    main()
