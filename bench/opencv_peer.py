"""OpenCV's side of the image cases, on one thread and on the samples of `upsweep bench`."""

import statistics
import timeit
from collections.abc import Callable
from pathlib import Path

import cv2
import numpy as np

REPEATS = 11


def work_of(samples: Path, case: str) -> tuple[int, Callable[[], object]]:
    """The case's n, and what to time."""
    kind, _, which = case.partition("-")
    if kind == "correlate":
        base, mask = np.fromfile(samples, np.float32).reshape(2, 500, 500, 4)
        padded = cv2.copyMakeBorder(base, 0, 249, 0, 249, cv2.BORDER_CONSTANT)
        return 500 * 500, lambda: cv2.matchTemplate(padded, mask, cv2.TM_CCORR)
    if kind == "match":
        picture, side = np.fromfile(samples, np.uint8).reshape(1080, 1920), int(which)
        middle = picture[(1080 - side) // 2 :, (1920 - side) // 2 :][:side, :side].copy()
        return picture.size, lambda: cv2.matchTemplate(picture, middle, cv2.TM_CCOEFF_NORMED)
    plane = np.fromfile(samples, np.uint8).reshape(2160, 3840)
    how = cv2.INTER_AREA if which == "area" else cv2.INTER_LANCZOS4
    return plane.size, lambda: cv2.resize(plane, (1920, 1080), interpolation=how)


def measure(samples: Path, case: str) -> tuple[int, float]:
    """The case's n, and its median time in ms."""
    cv2.setNumThreads(1)
    n, work = work_of(samples, case)
    return n, 1e3 * statistics.median(timeit.repeat(work, number=1, repeat=REPEATS))
