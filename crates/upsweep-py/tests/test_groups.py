"""Weights, histograms of two axes, and groups."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import upsweep
from support import CPU, arrays, assert_same

RANDOM = np.random.default_rng(1)


def beside(a, data, dtypes):
    """Small numbers, which add up exactly in any order."""
    return RANDOM.integers(0, 4, a.shape).astype(data.draw(st.sampled_from(dtypes)))


@given(st.data(), st.integers(1, 9) | st.just([-1, 0, 0.5, 4]), st.booleans())
def test_histogram_with_weights(way, data, bins, density):
    dtypes = [dtype for dtype in way.dtypes if dtype not in ("?", "f2")]
    a = data.draw(arrays(dtypes, exact_sums=True))
    way.check("histogram", a, bins, None, density, beside(a, data, dtypes))


@given(st.data(), st.integers(0, 20))
def test_bincount_with_weights(way, data, minlength):
    dtypes = [dtype for dtype in way.dtypes if dtype[0] != "f" and dtype != "u8"]
    a = data.draw(arrays(dtypes, min_dims=1, max_dims=1)) % 100
    way.check("bincount", a, beside(a, data, way.dtypes), minlength)


def test_bincount_of_more_values_than_a_histogram_has_bins(way):
    way.check("bincount", np.array([3, 2_000_000, 3, 0], np.int32))


@given(
    st.data(),
    st.sampled_from([3, (2, 5), [0, 1, 2.5], ([0, 1, 5], 4), np.array([0, 2**60, 2**61])]),
    st.sampled_from([None, [(0, 3), (-1, 2.5)]]),
    st.booleans(),
)
def test_histogram2d(way, data, bins, span, density):
    dtypes = [dtype for dtype in way.dtypes if dtype != "?"]
    x = data.draw(arrays(dtypes, min_dims=1, max_dims=1, exact_sums=True))
    y, weights = (
        beside(x, data, dtypes),
        beside(x, data, dtypes) if data.draw(st.booleans()) else None,
    )
    way.check("histogram2d", x, y, bins, span, density, weights)


def test_long_arrays_are_shared_among_threads():
    x, y, weights = *RANDOM.normal(size=(2, 300_000)), RANDOM.integers(0, 9, 300_000)
    CPU.check("histogram2d", x, y, (30, np.geomspace(0.01, 3, 40)), None, False, weights)
    CPU.check("histogram", x, 70, (-1, 2), False, weights)


def check_groups(groups, keys, values):
    distinct, inverse, counts = np.unique(keys.reshape(-1), False, True, True)
    members = [values.reshape(-1)[inverse == at] for at in range(len(distinct))]
    assert_same(groups.keys, distinct.astype(distinct.dtype.newbyteorder("=")))
    assert_same(groups.count(), counts)
    for name in "sum", "mean", "min", "max":
        function = getattr(np, name)
        expected = np.array([*map(function, members)], function(np.ones(1, values.dtype)).dtype)
        assert_same(getattr(groups, name)(), expected)


@given(st.data())
def test_group_by(way, data):
    keys = data.draw(arrays(way.dtypes))
    values = beside(keys, data, way.dtypes)
    if values.dtype.kind == "f" and values.size:
        values.flat[0] = np.nan
    check_groups(way.call("group_by", keys, values), keys, np.asarray(values))


def test_groups_without_values_only_count():
    groups = upsweep.group_by([-7, 2, -7])
    assert groups.count().tolist() == [2, 1]
    with pytest.raises(ValueError, match="no values"):
        groups.sum()
    with pytest.raises(ValueError, match="shape"):
        upsweep.group_by([1, 2], [1])
