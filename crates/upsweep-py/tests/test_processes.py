"""Memory, threads, pickles and other processes."""

import array
import multiprocessing
import pickle
import runpy
import sys
import threading
import tracemalloc
from concurrent.futures import ThreadPoolExecutor
from importlib.resources import files
from pathlib import Path

import numpy as np
import pytest

import upsweep
from support import assert_same

VALUES = np.random.default_rng(0).integers(0, 1000, 1 << 20, np.int32)


def test_results_stay_on_the_gpu():
    resident = upsweep.to_gpu(VALUES[:5000].astype(np.float32))
    sums = upsweep.cumsum(resident.take(upsweep.argsort(resident)).reshape(50, -1), 1)
    assert isinstance(sums, upsweep.GpuArray)
    expected = np.sort(VALUES[:5000]).reshape(50, -1).cumsum(1, np.float32)
    assert_same(np.asarray(sums), expected)
    assert_same(pickle.loads(pickle.dumps(sums)), expected)
    assert_same(resident, VALUES[:5000].astype(np.float32))


@pytest.mark.parametrize("order", "CF")
@pytest.mark.parametrize("function", [upsweep.sum, upsweep.max, upsweep.histogram, upsweep.sort])
def test_contiguous_input_is_not_copied(function, order):
    a = VALUES.reshape(1024, -1).copy(order)
    tracemalloc.start()
    function(a, device="cpu")
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < a.nbytes / 16


def test_the_gil_is_released():
    """No switch is ever forced, so only a call that lets go can let the other thread run."""
    go, ran = threading.Event(), []
    thread = threading.Thread(target=lambda: (go.wait(), ran.append(True)))
    thread.start()
    interval = sys.getswitchinterval()
    sys.setswitchinterval(1e4)
    try:
        go.set()
        assert any(upsweep.sum(VALUES, device="cpu") and ran for _ in range(1000))
    finally:
        sys.setswitchinterval(interval)
        thread.join()


def test_threads_share_a_device(device):
    parts = np.split(VALUES[:40_000].astype(np.float32), 8)
    with ThreadPoolExecutor(4) as pool:
        found = tuple(pool.map(lambda part: upsweep.sort(part, device=device), parts))
    assert_same(found, tuple(map(np.sort, parts)))


@pytest.mark.parametrize("name", sorted(set(upsweep.__all__) - {"__version__"}))
def test_public_names_pickle_and_have_docs(name):
    public = getattr(upsweep, name)
    assert pickle.loads(pickle.dumps(public)) is public
    assert b"upsweep._" not in pickle.dumps(public)
    assert public.__doc__


def test_types_ship():
    assert files("upsweep").joinpath("py.typed").is_file()
    assert files("upsweep").joinpath("_native.pyi").is_file()


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
@pytest.mark.parametrize("method", multiprocessing.get_all_start_methods()[:2])
def test_children_work_after_their_parent_has(method):
    expected = upsweep.sum(VALUES)
    with multiprocessing.get_context(method).Pool(1) as pool:
        assert pool.apply_async(upsweep.sum, (VALUES,)).get(timeout=60) == expected


def test_the_dask_example_on_two_workers(tmp_path):
    example = runpy.run_path(str(Path(__file__).parents[1] / "examples" / "dask_stack.py"))
    frames, drift = example["drifting_frames"](8)
    counts, shifts = example["measure"](example["store"](frames, tmp_path))
    assert_same(counts, np.bincount(frames.ravel(), minlength=256))
    np.testing.assert_allclose(shifts[:, :2], drift, atol=0.1)


class OnlyDlpack:
    def __init__(self, array):
        self.__dlpack__, self.__dlpack_device__ = array.__dlpack__, array.__dlpack_device__


@pytest.mark.parametrize(
    "wrap", [OnlyDlpack, memoryview, lambda a: array.array("i", a.tobytes()), np.ndarray.tobytes]
)
def test_other_arrays_go_in_without_a_copy(wrap):
    given = wrap(VALUES)
    expected = VALUES.view(np.uint8) if isinstance(given, bytes) else VALUES
    tracemalloc.start()
    highest = upsweep.max(given)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert_same(highest, expected.max())
    assert peak < VALUES.nbytes / 16
    assert upsweep.decompress(upsweep.compress(given)) == VALUES.tobytes()
