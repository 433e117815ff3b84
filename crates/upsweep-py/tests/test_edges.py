"""Unusual bytes, arrays past a GPU's limit, too little memory, and Ctrl-C."""

import signal
import subprocess
import sys
import time

import numpy as np
import pytest

import upsweep
from support import assert_same
from upsweep import _operand

linux_only = pytest.mark.skipif(sys.platform != "linux", reason="needs setitimer and RLIMIT_AS")


@pytest.mark.parametrize(
    "name", "sum cumsum min max argmin argmax sort unique flatnonzero bincount".split()
)
def test_any_byte_but_0_is_true(name, device):
    odd = np.array([2, 0, 255, 1, 0, 255], np.uint8).view(bool)
    expected = getattr(np, name)(odd.view(np.uint8) != 0)
    for a in (odd, upsweep.to_gpu(odd)) if device == "gpu" else (odd,):
        found = np.asarray(getattr(upsweep, name)(a, device=device))
        assert found.tobytes() == np.asarray(expected).tobytes()
    assert upsweep.rle_encode(odd, device=device)[1].tolist() == [1, 1, 2, 1, 1]
    assert upsweep.argsort(odd, device=device).tolist() == [1, 4, 0, 2, 3, 5]


def test_gpu_arrays_compare_their_elements():
    a, b = upsweep.to_gpu([1, 2, 3]), upsweep.to_gpu([1, 5, 3])
    assert (a == b).to_numpy().tolist() == [True, False, True]
    assert (a != 2).to_numpy().tolist() == [True, False, True]
    assert {a: "a", b: "b"}[b] == "b"


@pytest.mark.parametrize("name", "sum cumsum max argmin".split())
@pytest.mark.parametrize("axis", range(3))
def test_lines_go_to_a_gpu_in_chunks(name, axis, monkeypatch):
    monkeypatch.setattr(_operand, "_most_elements", lambda device: 20)
    a = np.random.default_rng(0).integers(-99, 99, (2, 23, 3), np.int16)
    for given in (a, np.asfortranarray(a), upsweep.to_gpu(a)):
        found = getattr(upsweep, name)(given, axis, device="gpu")
        assert type(found) is type(given)
        assert_same(np.asarray(found), getattr(np, name)(a, axis))


def test_a_channel_that_is_not_alpha_weighs_nothing(device):
    flow = np.array([[[100, 0], [200, 10]]], np.uint16)
    assert upsweep.resize(flow, (1, 1), "area", device=device).tolist() == [[[200, 5]]]
    assert upsweep.resize(flow, (1, 1), "area", alpha=False, device=device).tolist() == [[[150, 5]]]


STARVED = """
import resource, numpy as np, upsweep
a = np.arange(1 << 24, dtype=np.uint32)
picture = a.view(np.uint16).reshape(4096, -1)
upsweep.sum(a)
used = int(open("/proc/self/statm").read().split()[0]) * resource.getpagesize()
for spare in (0, 60 << 20):
    resource.setrlimit(resource.RLIMIT_AS, (used + spare, resource.RLIM_INFINITY))
    for work in (upsweep.sort, upsweep.argsort, upsweep.unique, upsweep.cumsum, upsweep.rle_encode,
                 upsweep.equalize, lambda a: upsweep.encode(a, lossless=True),
                 lambda a: upsweep.top_k(a, a.size), lambda a: upsweep.register(a, a)):
        try:
            work(picture)
        except MemoryError:
            print("refused")
"""


@linux_only
def test_too_little_memory_raises():
    done = subprocess.run([sys.executable, "-c", STARVED], capture_output=True, text=True)
    assert (done.returncode, done.stdout.count("refused")) == (0, 18), done.stderr


@linux_only
def test_a_signal_stops_a_long_call_and_the_next_one_works():
    """In faint noise with hot pixels, this match would run for many minutes."""
    picture = np.random.default_rng(0).integers(0, 2, (3000, 3000)).astype(np.float32)
    picture[::500, ::500] = 1e9
    previous = signal.signal(signal.SIGALRM, signal.default_int_handler)
    started = time.process_time()
    try:
        signal.setitimer(signal.ITIMER_REAL, 0.3)
        with pytest.raises(KeyboardInterrupt):
            upsweep.match_template(picture, picture[1:400, 1:400], device="cpu")
    finally:
        signal.signal(signal.SIGALRM, previous)
    assert time.process_time() - started < 30, "the call ran to its end"
    assert upsweep.sort([2, 1]).tolist() == [1, 2]
