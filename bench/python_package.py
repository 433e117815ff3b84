"""The CPU cases through the Python package, on the inputs of `upsweep bench`."""

from collections.abc import Callable

import numpy as np

import numpy_peer
import upsweep


def measure(n: int) -> dict[str, float]:
    """Each case's milliseconds."""
    words, skewed = numpy_peer.uniform(n), numpy_peer.geometric(n)
    floats = (words >> 8).astype(np.float32) / np.float32(1 << 24)
    file, restored = upsweep.compress(skewed, "ans"), np.empty_like(skewed)
    cases: dict[str, Callable[[numpy_peer.Words], object]] = {
        "reduce-u32": lambda x: upsweep.sum(x, dtype=np.uint32, device="cpu"),
        "scan-u32": lambda x: upsweep.cumsum(x, dtype=np.uint32, device="cpu"),
        "histogram-u8": lambda x: upsweep.bincount(x.view(np.uint8), device="cpu"),
        "histogram-f32": lambda _: upsweep.histogram(floats, 1024, (0, 1), device="cpu"),
        "sort-u32": lambda x: upsweep.sort(x, device="cpu"),
        "argsort-u32": lambda x: upsweep.argsort(x, device="cpu"),
        "top-100-u32": lambda x: upsweep.top_k(x, 100, largest=False, device="cpu"),
        "ans-encode": lambda _: upsweep.compress(skewed, "ans", device="cpu"),
        "ans-decode": lambda _: upsweep.decompress(file, out=restored, device="cpu"),
    }
    return {name: numpy_peer.median_ms(work, words) for name, work in cases.items()}
