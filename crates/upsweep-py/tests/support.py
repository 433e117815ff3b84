"""Arrays as users have them, and the ways to run a function on one."""

import os
from dataclasses import dataclass

import numpy as np
from hypothesis import strategies as st
from hypothesis.extra import numpy as hnp

import upsweep

FULL = bool(os.environ.get("UPSWEEP_TEST_FULL"))
EVERY_DTYPE = ["?", "u1", "i1", "u2", "i2", "u4", "i4", "u8", "i8", "f2", "f4", "f8"]
# lavapipe takes about a second to compile a kernel for each type.
GPU_DTYPES = EVERY_DTYPE if FULL else ["i2", "f4"]


@dataclass(frozen=True)
class Way:
    name: str
    dtypes: list[str]

    def call(self, function, a, *arguments, **options):
        if self.name == "resident":
            return getattr(upsweep, function)(upsweep.to_gpu(a), *arguments, **options)
        return getattr(upsweep, function)(a, *arguments, device=self.name, **options)

    def check(self, function, a, *arguments, **options):
        """Both give the same, or both raise."""
        try:
            with np.errstate(all="ignore"):
                expected = getattr(np, function)(a, *arguments, **options)
        except (TypeError, ValueError, IndexError) as error:
            with np.testing.assert_raises(type(error)):
                self.call(function, a, *arguments, **options)
        else:
            with np.errstate(all="ignore"):
                assert_same(self.call(function, a, *arguments, **options), expected)


WAYS = [Way("cpu", EVERY_DTYPE), Way("gpu", GPU_DTYPES), Way("resident", GPU_DTYPES)]
CPU = WAYS[0]


def assert_same(found, expected):
    if isinstance(expected, tuple):
        for pair in zip(found, expected, strict=True):
            assert_same(*pair)
        return
    if isinstance(found, upsweep.GpuArray):
        found, expected = found.to_numpy(), expected.astype(expected.dtype.newbyteorder("="))
    assert type(found) is type(expected)
    np.testing.assert_array_equal(found, expected, strict=True)


def read_only(array):
    view = array.view()
    view.flags.writeable = False
    return view


def unaligned(array):
    return np.frombuffer(b"." + array.tobytes(), array.dtype, offset=1).reshape(array.shape)


FORMS = [
    lambda a: a,
    lambda a: a.copy(order="F"),
    lambda a: np.stack([a, a], -1)[..., 0],
    lambda a: np.flip(a) if a.ndim else a,
    lambda a: a.astype(a.dtype.newbyteorder(">")),
    read_only,
    unaligned,
]


def small_numbers(dtype):
    """Few enough to repeat, and to add up exactly in any order."""
    return st.integers(0 if dtype.kind in "bu" else -3, 1 if dtype.kind == "b" else 5)


@st.composite
def arrays(draw, dtypes, *, min_dims=0, max_dims=4, exact_sums=False):
    dtype = np.dtype(draw(st.sampled_from(dtypes)))
    sides = draw(st.sampled_from([(0, 3), (1, 4), (2, 4), (2, 300 ** (1 / max_dims) // 1)]))
    shapes = hnp.array_shapes(
        min_dims=min_dims, max_dims=max_dims, min_side=sides[0], max_side=int(sides[1])
    )
    elements = small_numbers(dtype)
    if not (exact_sums and dtype.kind == "f"):
        elements = draw(st.sampled_from([elements, hnp.from_dtype(dtype)]))
    array = draw(hnp.arrays(dtype, shapes, elements=elements))
    return draw(st.sampled_from(FORMS))(array)


def one_axis(array):
    return st.none() | st.integers(-array.ndim, array.ndim - 1) if array.ndim else st.none()


def any_axes(array):
    return one_axis(array) | hnp.valid_tuple_axes(array.ndim)


def textured(shape, seed=0, dtype=np.uint8):
    """A picture with smooth areas and detail."""
    from scipy.ndimage import gaussian_filter

    noise = np.random.default_rng(seed).normal(size=shape)
    field = gaussian_filter(noise, (2, 2, 0)[: len(shape)], mode="wrap") + 0.02 * noise
    return ((field - field.min()) / np.ptp(field) * np.iinfo(dtype).max).astype(dtype)
