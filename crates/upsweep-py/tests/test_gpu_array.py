"""What a `GpuArray` does by itself, against NumPy. Its kernels take any type, so all are tried."""

import operator

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra import numpy as hnp

import upsweep
from support import EVERY_DTYPE, arrays, assert_same
from upsweep import GpuArray, _native, to_gpu

COMPARISONS = [operator.lt, operator.le, operator.gt, operator.ge, operator.eq, operator.ne]
RANDOM = np.random.default_rng(1)


def awkward(dtype):
    """Any bits, the ends of the type, and numbers on which conversions tie."""
    dtype = np.dtype(dtype)
    ties = [
        sign * (2**bits + step) for bits in (11, 24, 53) for step in range(4) for sign in (1, -1)
    ]
    small = [
        0.0,
        -0.0,
        0.5,
        -1.5,
        255,
        65504,
        65520,
        2.0**-24,
        2.0**-25,
        3 * 2.0**-150,
        np.inf,
        np.nan,
    ]
    bits = RANDOM.integers(0, 2**64, 2000, np.uint64) >> RANDOM.integers(0, 64, 2000, np.uint64)
    with np.errstate(all="ignore"):
        if dtype.kind != "f":
            return np.concatenate([bits, ~bits, np.array(ties).view("u8")]).astype(dtype)
        parts = [
            RANDOM.integers(0, 256, 8000, "u1").view(dtype),
            ties,
            small,
            RANDOM.normal(size=999) * 99,
        ]
        return np.concatenate([np.asarray(part).astype(dtype) for part in parts])


@pytest.mark.parametrize("source", EVERY_DTYPE)
def test_astype(source):
    a = awkward(source)
    for target in map(np.dtype, EVERY_DTYPE):
        own = a
        # NumPy leaves open what a float becomes that the integer cannot hold.
        if a.dtype.kind == "f" and target.kind in "iu":
            with np.errstate(invalid="ignore"):
                wide = a.astype(float)
            own = a[(wide > np.iinfo(target).min - 1) & (wide < np.iinfo(target).max)]
        with np.errstate(all="ignore"):
            expected = own.astype(target)
        found = to_gpu(own).astype(target)
        assert_same(found, expected)
        assert (np.signbit(found.to_numpy()) == np.signbit(expected))[expected == expected].all()


@pytest.mark.parametrize("left", EVERY_DTYPE)
def test_comparisons_of_any_two_types(left):
    for right in EVERY_DTYPE:
        a = RANDOM.choice(awkward(left), 999)
        with np.errstate(all="ignore"):
            b = np.concatenate([RANDOM.choice(awkward(right), 500), a[500:].astype(right)])
            for compare in COMPARISONS:
                assert_same(compare(to_gpu(a), to_gpu(b)), compare(a, b))


@pytest.mark.parametrize("dtype", ["?", "u1", "i8", "u8", "f2", "f4"])
def test_comparisons_with_scalars(dtype):
    a = np.array([0, 0.1, 1, 2, 100]).astype(dtype)
    huge = [] if dtype in ("?", "f2") else [2**63, -(2**70)]
    for scalar in 0.1, 1, -1, 300, True, np.float64(0.1), np.int8(2), np.nan, *huge:
        for compare in COMPARISONS:
            found = compare(to_gpu(a), scalar)
            assert type(found) is GpuArray
            assert_same(found, compare(a, scalar))


@given(hnp.mutually_broadcastable_shapes(num_shapes=2, min_side=0))
def test_masks_combine_and_broadcast(shapes):
    a, b = (np.asarray(RANDOM.random(shape) < 0.5) for shape in shapes.input_shapes)
    for combine in operator.and_, operator.or_, operator.xor, operator.lt:
        assert_same(combine(to_gpu(a), b), np.asarray(combine(a, b)))
    assert_same(~to_gpu(a), np.asarray(~a))


@given(st.data())
def test_slices(data):
    a = data.draw(arrays(["i2", "f8"]))
    key = data.draw(hnp.basic_indices(a.shape, allow_newaxis=True))
    assert_same(to_gpu(a)[key], a[key])


@given(st.data())
def test_masks_and_arrays_as_indices(data):
    a = data.draw(arrays(["f4", "u8"], min_dims=1))
    axes = data.draw(st.integers(1, a.ndim))
    mask = RANDOM.random(a.shape[:axes]) < 0.5
    assert_same(to_gpu(a)[to_gpu(mask)], a[mask])
    if axes < a.ndim:
        assert_same(to_gpu(a)[mask, ::-2], a[mask, ::-2])
    if len(a):
        places = RANDOM.integers(-len(a), len(a), (2, 3))
        assert_same(to_gpu(a)[places], a[places])


def test_a_filter_a_sort_and_a_histogram_download_only_counts(monkeypatch):
    points = RANDOM.normal(size=(5000, 3)).astype(np.float32)

    def nearest(module, points):
        depths = points[:, 2]
        kept = points[(depths > 0) & ~(depths >= points[:, 0]), 2]
        return module.histogram(module.sort(kept)[:500].astype(np.float16), 8, (0, 1))

    resident = to_gpu(points)
    monkeypatch.setattr(_native.Resident, "download", None)
    assert_same(nearest(upsweep, resident), nearest(np, points))


@pytest.mark.parametrize(
    ("error", "message", "call"),
    [
        (IndexError, "out of bounds", lambda a: a[2]),
        (IndexError, "not within 2", lambda a: a[[0, -3]]),
        (IndexError, "does not fit", lambda a: a[[True]]),
        (IndexError, "first axes", lambda a: a[:, [0]]),
        (IndexError, "integers or bools", lambda a: a[[0.5]]),
        (TypeError, "only masks", lambda a: a & a),
        (TypeError, "not supported", lambda a: a < "text"),
        (ValueError, "broadcast", lambda a: a < [1, 2]),
    ],
)
def test_refusal_names_its_cause(error, message, call):
    with pytest.raises(error, match=message):
        call(to_gpu(np.zeros((2, 3))))
