"""The functions named as in NumPy, against NumPy."""

import ml_dtypes
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import upsweep
from support import CPU, EVERY_DTYPE, any_axes, arrays, assert_same, one_axis


@given(st.data())
def test_sort(way, data):
    a = data.draw(arrays(way.dtypes))
    way.check("sort", a, data.draw(one_axis(a)))


@given(st.data())
def test_argsort(way, data):
    a = data.draw(arrays(way.dtypes))
    way.check("argsort", a, data.draw(one_axis(a)), kind="stable")


@given(st.data(), st.booleans())
def test_sum(way, data, keepdims):
    a = data.draw(arrays(way.dtypes, exact_sums=True))
    way.check("sum", a, data.draw(any_axes(a)), keepdims=keepdims)


@pytest.mark.parametrize("shape", [(3, 1), (3, 70_000), (3000, 200)])
def test_the_cpu_adds_float32_in_float64(shape):
    a = np.ones(shape, np.float32)
    a[0], a[-1] = 1e8, -1e8
    assert (upsweep.sum(a, 0, device="cpu") == len(a) - 2).all()
    assert (upsweep.sum(a.T.copy(), 1, device="cpu") == len(a) - 2).all()


@given(st.data())
def test_cumsum(way, data):
    a = data.draw(arrays(way.dtypes, exact_sums=True))
    way.check("cumsum", a, data.draw(one_axis(a)))


@given(st.data(), st.sampled_from(["sum", "cumsum"]), st.sampled_from(EVERY_DTYPE))
def test_sums_in_another_type(data, function, dtype):
    a = data.draw(arrays(EVERY_DTYPE, exact_sums=True))
    a = np.abs(a % 4) if "f" in (np.dtype(dtype).kind, a.dtype.kind) else a
    CPU.check(function, a, data.draw(one_axis(a)), dtype)


@pytest.mark.parametrize("dtype", ["?", "i1", "u4", "f4"])
def test_sums_of_narrow_types_in_another(way, dtype):
    a = np.array([[100, 0, 100], [7, 0, 100]], np.int16)
    way.check("sum", a, 1, dtype)
    way.check("cumsum", a, 1, dtype)


@given(st.data(), st.sampled_from(["min", "max"]), st.booleans())
def test_min_and_max(way, data, function, keepdims):
    a = data.draw(arrays(way.dtypes))
    way.check(function, a, data.draw(any_axes(a)), keepdims=keepdims)


@given(st.data(), st.sampled_from(["argmin", "argmax"]), st.booleans())
def test_argmin_and_argmax(way, data, function, keepdims):
    a = data.draw(arrays(way.dtypes))
    way.check(function, a, data.draw(one_axis(a)), keepdims=keepdims)


@given(st.data(), st.sampled_from(["sum", "min", "max"]), st.integers(0, 1))
def test_initial_and_where(data, function, initial):
    a = data.draw(arrays(EVERY_DTYPE, exact_sums=True))
    axis = data.draw(any_axes(a))
    CPU.check(function, a, axis, initial=initial)
    CPU.check(function, a, axis, initial=initial, where=a != 1)


@pytest.mark.parametrize("function", ["sum", "cumsum", "min", "max", "argmin", "argmax"])
def test_out_is_filled_and_returned(function):
    a = np.arange(12, dtype=np.int16).reshape(3, 4) * 7 % 5
    expected = getattr(np, function)(a, axis=0).astype(np.int64)
    out = np.zeros_like(expected)
    assert getattr(upsweep, function)(a, axis=0, out=out) is out
    assert_same(out, expected)
    with pytest.raises(ValueError, match="shape"):
        getattr(upsweep, function)(a, axis=0, out=np.zeros(9, np.int64))


@given(st.data(), st.tuples(st.booleans(), st.booleans(), st.booleans()))
def test_unique(way, data, wanted):
    way.check("unique", data.draw(arrays(way.dtypes)), *wanted)


@given(st.data(), st.booleans())
def test_unique_along_an_axis_and_with_unequal_nans(data, equal_nan):
    a = data.draw(arrays(EVERY_DTYPE, min_dims=1))
    CPU.check("unique", a, True, True, True, data.draw(one_axis(a)), equal_nan=equal_nan)


@given(st.data(), st.sampled_from(["left", "right"]))
def test_searchsorted(way, data, side):
    a = data.draw(arrays(way.dtypes, min_dims=1, max_dims=1))
    queries = data.draw(arrays(way.dtypes))
    way.check("searchsorted", np.sort(a), queries, side)
    way.check("searchsorted", a, queries, side, np.argsort(a))


@given(st.data())
def test_flatnonzero(way, data):
    way.check("flatnonzero", data.draw(arrays(way.dtypes)))


@given(st.data(), st.integers(1, 40), st.sampled_from([None, (0, 3), (-2.5, 0.1)]), st.booleans())
def test_histogram_of_equal_bins(way, data, bins, span, density):
    a = data.draw(arrays([dtype for dtype in way.dtypes if dtype != "?"]))
    way.check("histogram", a, bins, span, density)


@given(st.data(), st.lists(st.integers(-4, 6) | st.floats(-1e9, 1e9), min_size=2))
def test_histogram_between_edges(way, data, edges):
    way.check("histogram", data.draw(arrays([d for d in way.dtypes if d != "?"])), sorted(edges))


@pytest.mark.parametrize("bins", ["auto", "sturges", 5000, 100_000, [0, 0.5, np.inf]], ids=str)
def test_histogram_by_rule_or_of_many_bins(bins):
    CPU.check("histogram", np.random.default_rng(0).normal(size=9000), bins)


def test_histogram_of_integers_that_floats_cannot_hold():
    a = 2**60 + np.arange(9)
    CPU.check("histogram", a, a[[1, 2, 7]])


@pytest.mark.parametrize("weights", [np.arange(9) - 3, np.arange(9, dtype=np.float32) / 4], ids=str)
def test_weights(weights):
    a = np.array([3, 1, 4, 1, 5, 9, 2, 6, 5])
    CPU.check("histogram", a, 4, weights=weights)
    CPU.check("bincount", a, weights)


@given(st.data(), st.integers(0, 20))
def test_bincount(way, data, minlength):
    dtypes = [dtype for dtype in way.dtypes if dtype[0] != "f" and dtype != "u8"]
    a = data.draw(arrays(dtypes, min_dims=1, max_dims=1, exact_sums=True))
    way.check("bincount", a if a.itemsize < 4 else a % 100_000, minlength=minlength)


@pytest.mark.parametrize(
    "function",
    "sort argsort cumsum sum min max argmin argmax histogram bincount unique flatnonzero".split(),
)
def test_lists_and_long_arrays(function):
    CPU.check(function, [3, 0, 4, 1])
    CPU.check(function, [])
    options = {"kind": "stable"} if function == "argsort" else {}
    CPU.check(function, np.random.default_rng(1).integers(0, 999, 300_001), **options)


@given(arrays(EVERY_DTYPE, min_dims=1, max_dims=1))
def test_a_descending_sort_is_stable_and_puts_nans_last(a):
    values = a.tolist()
    order = sorted(range(len(a)), key=lambda at: -values[at] if a[at] == a[at] else np.inf)
    order.sort(key=lambda at: a[at] != a[at])
    assert upsweep.argsort(a, descending=True).tolist() == order
    assert upsweep.sort(a, descending=True).tobytes() == a[order].tobytes()
    for kth in range(0, len(a), 7):
        assert upsweep.argpartition(a, kth, descending=True)[kth] == order[kth]
        assert_same(upsweep.partition(a, kth, descending=True)[kth], a[order[kth]])


@pytest.mark.parametrize("dtype", EVERY_DTYPE)
@pytest.mark.parametrize(
    "shape",
    [(70_000, 3), (3, 70_000), (300, 301), (2, 70, 9, 33), (40, 5000), (600_000, 1)],
    ids=str,
)
def test_every_way_that_the_cpu_divides_an_axis(dtype, shape):
    random = np.random.default_rng(1)
    a = random.integers(-1, 2, shape).astype(dtype)
    varied = random.integers(-100, 100, shape).astype(dtype)
    if dtype[0] == "f":
        varied[random.random(shape) < 1e-4] = np.nan
    for axis in range(len(shape) - (shape[-1] == 1)):
        for function in "sum", "cumsum":
            CPU.check(function, a, axis)
        for function in "min", "max", "argmin", "argmax":
            CPU.check(function, varied, axis)
        for function in "sort", "argsort":
            CPU.check(function, varied, axis, kind="stable")


@given(st.data(), st.integers(0, 9), st.booleans())
def test_top_k(way, data, k, largest):
    a = data.draw(arrays(way.dtypes))
    ranks = np.unique(a, return_inverse=True)[1].ravel()
    places = np.argsort(-ranks if largest else ranks, kind="stable")[:k]
    assert_same(way.call("top_k", a, k, largest=largest), (a.ravel()[places], places))


def top_along(a, k, axis, largest):
    ranks = np.unique(a, return_inverse=True)[1].reshape(a.shape)
    order = np.argsort(-ranks if largest else ranks, axis, kind="stable")
    places = order.take(np.arange(min(k, a.shape[axis])), axis)
    return np.take_along_axis(a, places, axis), places


@given(st.data(), st.integers(0, 9), st.booleans())
def test_top_k_of_each_row(way, data, k, largest):
    a = np.atleast_1d(data.draw(arrays(way.dtypes)))
    assert_same(way.call("top_k", a, k, axis=-1, largest=largest), top_along(a, k, -1, largest))


def test_top_k_along_an_earlier_axis():
    a = np.random.default_rng(1).integers(0, 9, (4, 30, 5)).astype(np.float16)
    for axis in (0, -2):
        assert_same(CPU.call("top_k", a, 3, axis=axis), top_along(a, 3, axis, True))


@pytest.mark.parametrize("dtype", [ml_dtypes.bfloat16, np.float16, ">f2"])
def test_half_floats_sort_as_their_values_and_keep_their_bits(device, dtype):
    bits = np.random.default_rng(1).permutation(1 << 16).astype(np.uint16).reshape(512, 128)
    a = bits.view(dtype)
    with np.errstate(invalid="ignore"):
        wide = a.astype(np.float32)
    for axis in (None, 0, 1):
        order = np.argsort(wide, axis, kind="stable")
        assert_same(upsweep.argsort(a, axis, device=device), order)
        found = upsweep.sort(a, axis, device=device)
        assert found.dtype == a.dtype
        assert_same(found.view(np.uint16), np.take_along_axis(bits, order, axis))
    values, places = upsweep.top_k(a, 5, axis=1, device=device)
    assert_same(places, top_along(wide, 5, 1, True)[1])
    assert_same(values.view(np.uint16), np.take_along_axis(bits, places, 1))


def test_bfloat16_is_only_a_key():
    with pytest.raises(TypeError, match="bfloat16 is not supported"):
        upsweep.sum(np.ones(3, ml_dtypes.bfloat16))
