"""Histograms and registers a chunked stack of pictures on two Dask workers.

Each worker process opens its own device. For more machines, give `Client` a scheduler's address.
"""

import tempfile
from pathlib import Path
from typing import Any

import dask
import dask.array
import numpy as np
import zarr
from distributed import Client
from numpy.typing import NDArray

import upsweep
import upsweep.zarr

Array = NDArray[Any]


def drifting_frames(count: int) -> tuple[Array, Array]:
    """Frames of one scene, and how far down and right each has moved."""
    scene = np.random.default_rng(0).binomial(255, 0.4, (128, 128)).astype(np.uint8)
    drift = np.outer(np.arange(count), [1, -2])
    return np.stack([np.roll(scene, shift, (0, 1)) for shift in drift]), drift


def store(frames: Array, folder: Path) -> Path:
    chunks = (2, *frames.shape[1:])
    zarr.create_array(folder, data=frames, chunks=chunks, compressors=upsweep.zarr.Upsweep())
    return folder


def measure(folder: Path) -> tuple[Array, Array]:
    """The count of each grey level, and each frame's dy, dx and score against the first."""
    stack = dask.array.from_zarr(str(folder))
    chunks = stack.to_delayed().ravel()
    counts = sum(dask.delayed(upsweep.histogram)(chunk, 256, (0, 256))[0] for chunk in chunks)
    shifts = [dask.delayed(upsweep.register_stack)(stack[0], chunk) for chunk in chunks]
    with Client(n_workers=2, threads_per_worker=1, dashboard_address=None):
        total, parts = dask.compute(counts, shifts)
    return total, np.concatenate(parts)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        levels, found = measure(store(drifting_frames(8)[0], Path(scratch)))
    print("commonest level:", levels.argmax())
    print("dy, dx, score:", found.round(2), sep="\n")
