"""Medians, quantiles and partitions, against NumPy."""

import warnings
from typing import get_args

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import upsweep
from support import CPU, EVERY_DTYPE, any_axes, arrays, assert_same, one_axis
from upsweep import _operand
from upsweep._ranks import Method

pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")
SHARES = st.sampled_from([0, 1, 0.5, 0.25, 1 / 3]) | st.floats(0, 1)
RANDOM = np.random.default_rng(1)


def with_gaps(a, data):
    if a.dtype.kind != "f":
        return a
    gaps = np.random.default_rng(data.draw(st.integers(0, 9))).random(a.shape) < 0.3
    return np.where(gaps, np.nan, a).astype(a.dtype)


@given(st.data(), st.booleans())
def test_median(way, data, keepdims):
    a = data.draw(arrays(way.dtypes, min_dims=1))
    way.check("median", a, data.draw(any_axes(a)), keepdims=keepdims)


@given(st.data(), st.booleans())
def test_nanmedian(way, data, keepdims):
    a = with_gaps(data.draw(arrays(way.dtypes, min_dims=1, exact_sums=True)), data)
    way.check("nanmedian", a, data.draw(any_axes(a)), keepdims=keepdims)


@given(
    st.data(),
    SHARES | st.lists(SHARES.map(float), min_size=1, max_size=6),
    st.sampled_from(get_args(Method)),
)
def test_quantile(way, data, q, method):
    a = data.draw(arrays(way.dtypes, min_dims=1))
    way.check("quantile", a, q, data.draw(any_axes(a)), method=method)


@pytest.mark.parametrize("method", get_args(Method))
def test_quantiles_of_big_endian_numbers(method):
    for dtype in ">u2", ">f4":
        for q in 0, 0.4, [0.5]:
            CPU.check("quantile", np.arange(6, dtype=dtype).reshape(2, 3), q, 0, method=method)


@pytest.mark.parametrize("method", get_args(Method))
@pytest.mark.parametrize("name", ["percentile", "nanpercentile"])
def test_every_method_in_lines_of_every_length(name, method):
    a = np.where(np.tri(21, dtype=bool), RANDOM.normal(size=(21, 21)), np.nan)
    for q in 50, 12.5, np.arange(0, 101, 2.5), np.float32([[10, 35], [70, 100]]):
        for line in a:
            CPU.check(name, line[line == line], q, method=method)
        CPU.check(name, a, q, 1, method=method, keepdims=True)


@given(st.data(), SHARES | st.lists(SHARES, min_size=1, max_size=3))
def test_weighted_quantile(data, q):
    a = data.draw(arrays(EVERY_DTYPE, min_dims=1, exact_sums=True).filter(np.size))
    weights = np.random.default_rng(0).integers(1, 4, a.shape) / 4
    axis, options = data.draw(one_axis(a)), {"method": "inverted_cdf", "weights": weights}
    found, expected = (module.quantile(a, q, axis, **options) for module in (upsweep, np))
    native = (np.asarray(it, it.dtype.newbyteorder("=")) for it in (found, expected))
    np.testing.assert_array_equal(*native, strict=True)


@pytest.mark.parametrize("shape", [(9, 700), (300, 37), (2500, 3), (70_001, 1)], ids=str)
def test_lines_of_any_length_and_type(way, shape):
    for dtype in [*way.dtypes, "f8"]:
        a = (
            (RANDOM.normal(size=shape) * 40)
            .astype("i8" if "f" not in dtype else dtype)
            .astype(dtype)
        )
        if "f" in dtype:
            a[RANDOM.random(shape) < 0.1] = np.nan
        for array, axis in (a, 0), (a.T.copy(), 1):
            way.check("nanmedian", array, axis)
            way.check("nanquantile", array, np.linspace(0, 1, 11), axis, method="nearest")


def test_a_line_of_only_nans_warns():
    with warnings.catch_warnings(), pytest.warns(RuntimeWarning, match="All-NaN"):
        assert_same(upsweep.nanmedian([[np.nan, 1], [np.nan, 4]], 0), np.array([np.nan, 2.5]))


def test_an_array_past_a_binding_is_sorted_in_chunks(monkeypatch):
    monkeypatch.setattr(_operand, "_most_elements", lambda device: 20)
    a = RANDOM.normal(size=(2, 23, 3)).astype(np.float32)
    assert_same(upsweep.median(a, 1, device="gpu"), np.median(a, 1))


def check_partition(way, a, kth, axis):
    found, places = (
        np.asarray(way.call(name, a, kth, axis)) for name in ("partition", "argpartition")
    )
    expected, order = np.sort(a, axis), np.argsort(a, axis, kind="stable")
    axis = axis or 0
    cuts = np.unique(np.r_[kth] % expected.shape[axis])
    cuts = np.sort(np.r_[cuts, cuts + 1])
    for own, theirs in (found, expected), (places, order):
        assert own.dtype.newbyteorder("=") == theirs.dtype.newbyteorder("=")
        for part, sorted_part in zip(
            np.split(own, cuts, axis), np.split(theirs, cuts, axis), strict=True
        ):
            np.testing.assert_array_equal(np.sort(part, axis), np.sort(sorted_part, axis))


@given(st.data())
def test_partition(way, data):
    a = data.draw(arrays(way.dtypes, min_dims=1).filter(np.size))
    axis = data.draw(one_axis(a))
    length = a.size if axis is None else a.shape[axis]
    rank = st.integers(-length, length - 1)
    check_partition(way, a, data.draw(rank | st.lists(rank, min_size=1)), axis)


@pytest.mark.parametrize("dtype", EVERY_DTYPE)
def test_partition_of_long_lines_with_ties(dtype):
    a = RANDOM.integers(0, 50, (3000, 5)).astype(dtype)
    if a.itemsize == 8:
        # These differ only in their lowest bits, and two others stretch their range.
        a = (a.astype("u8") + 2**61).view(dtype)
        a[:2] = np.array([[1], [2**63 + 2**61]], "u8").view(dtype)
    for kth in 0, 1500, [7, 8, 2000, -1]:
        check_partition(CPU, a, kth, 0)
        check_partition(CPU, a, kth, None)
