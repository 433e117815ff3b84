"""NumPy's side of the CPU benchmark: the inputs of `upsweep bench`, timed the same way."""

import statistics
import time
from collections.abc import Callable, Iterator

import numpy as np
from numpy.typing import NDArray

REPEATS = 11

Words = NDArray[np.uint32]


def uniform(n: int) -> Words:
    """The top half of SplitMix64."""
    z = np.arange(1, n + 1, dtype=np.uint64) * np.uint64(0x9E3779B97F4A7C15)
    z = (z ^ (z >> 30)) * np.uint64(0xBF58476D1CE4E5B9)
    z = (z ^ (z >> 27)) * np.uint64(0x94D049BB133111EB)
    return (z >> 32).astype(np.uint32)


def geometric(n: int) -> NDArray[np.uint8]:
    """Each value is 7/8 as likely as the one before it."""
    values: NDArray[np.float64] = np.log((uniform(n) + 1.0) / 2**32) / np.log(0.875)
    return values.astype(np.uint8)


def median_ms(work: Callable[[Words], object], words: Words, in_place: bool = False) -> float:
    """As in `upsweep bench`, one run warms up, and work in place gets a copy that is not timed."""
    times = []
    for _ in range(1 + REPEATS):
        fresh = words.copy() if in_place else words
        start = time.perf_counter()
        result = work(fresh)
        times.append(time.perf_counter() - start)
        del result
    return statistics.median(times[1:]) * 1e3


def measure(n: int) -> Iterator[tuple[str, float]]:
    """Each case's name and milliseconds."""
    words = uniform(n)
    floats = (words >> 8).astype(np.float32) / np.float32(1 << 24)
    cases: dict[str, Callable[[Words], object]] = {
        "reduce-u32": lambda x: x.sum(dtype=np.uint32),
        "scan-u32": lambda x: x.cumsum(dtype=np.uint32),
        "select-u32": lambda x: np.compress((x & 1).astype(bool), x),
        "histogram-f32": lambda _: np.histogram(floats, 1024, (0, 1)),
        "sort-u32": lambda x: x.sort(),
        "argsort-u32": lambda x: x.argsort(kind="stable"),
    }
    for name, work in cases.items():
        yield name, median_ms(work, words, in_place=name == "sort-u32")
