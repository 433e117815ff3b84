"""PyTorch's side of top K on a GPU: the inputs of `upsweep bench`, timed as `peer.cuh` does."""

import statistics
import time
from collections.abc import Iterator

import numpy as np
import torch

import numpy_peer

REPEATS = 21
# The name, the rows, the keys in each, and K.
CASES = [
    ("top-50", 1, 1 << 17, 50),
    ("top-1000", 1, 1 << 24, 1000),
    ("top-50-rows", 128, 1 << 17, 50),
]


def median_ms(graph: torch.cuda.CUDAGraph) -> float:
    """The median of the last repeats, after a second of them. Large copies hold the clock up."""
    ballast = torch.zeros((2, 1 << 25), dtype=torch.int32, device="cuda")
    spans = [[torch.cuda.Event(enable_timing=True) for _ in range(2)] for _ in range(REPEATS)]
    warm_until = time.perf_counter() + 1
    while time.perf_counter() < warm_until:
        for _ in range(200):
            ballast[1].copy_(ballast[0])
        for start, end in spans:
            start.record()
            graph.replay()
            end.record()
        torch.cuda.synchronize()
    return float(statistics.median(start.elapsed_time(end) for start, end in spans))


def measure() -> Iterator[tuple[str, int, float]]:
    """Each case's name, keys and milliseconds. A CUDA graph spares PyTorch its launches."""
    for name, rows, row_len, top in CASES:
        depths = 0.1 + 99.9 * (numpy_peer.uniform(rows * row_len) >> 8) / (1 << 24)
        keys = torch.from_numpy(depths.astype(np.float32)).cuda().reshape(rows, row_len)
        # The first call loads the kernels, which a capture cannot do.
        torch.topk(keys, top, largest=False)
        graph = torch.cuda.CUDAGraph()
        with torch.cuda.graph(graph):
            torch.topk(keys, top, largest=False)
        yield name, rows * row_len, median_ms(graph)
