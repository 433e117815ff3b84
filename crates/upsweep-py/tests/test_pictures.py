"""Against SciPy and scikit-image."""

import numpy as np
import pytest
import scipy.ndimage
import scipy.signal
import skimage
from hypothesis import given
from hypothesis import strategies as st

import upsweep
from support import FORMS, assert_same, textured

SIDES = st.tuples(st.integers(8, 50), st.integers(8, 50))
SMALL = st.tuples(st.integers(2, 8), st.integers(2, 8))


@given(SIDES, SMALL, st.sampled_from(["full", "same", "valid"]), st.sampled_from(FORMS))
def test_correlate(device, shape, mask_shape, mode, form):
    random = np.random.default_rng(0)
    base, mask = form(random.normal(size=shape)), random.normal(size=mask_shape)
    found = upsweep.correlate(base, mask, mode, device=device)
    assert found.dtype == np.float32
    np.testing.assert_allclose(found, scipy.signal.correlate(base, mask, mode), atol=1e-4)


def test_forward_correlation_sums_the_channels():
    base, mask = textured((20, 30, 3)) / 255, textured((20, 30, 3), 1) / 255
    full = sum(scipy.signal.correlate(base[..., c], mask[..., c]) for c in range(3))
    found = upsweep.correlate(base, mask, "forward", offsets=(5, 7))
    np.testing.assert_allclose(found, full[19:24, 29:36], rtol=1e-5)


@given(SIDES, SMALL, st.sampled_from(FORMS))
def test_match_template(device, shape, template_shape, form):
    image, template = form(textured(shape)), textured(template_shape, 1)
    expected = skimage.feature.match_template(image.astype(float), template.astype(float))
    found = upsweep.match_template(image, template, device=device)
    np.testing.assert_allclose(found, expected, atol=1e-3)


def test_find_template_lists_every_copy_and_heeds_the_mask():
    image, icon = textured((60, 90, 3)), textured((9, 12, 3), 1)
    image[5:14, 70:82] = image[40:49, 8:20] = icon
    places = upsweep.find_template(image, icon, threshold=0.99)
    assert {place[:2] for place in places} == {(5, 70), (40, 8)}
    assert len(upsweep.find_template(image, icon, top=3)) == 3
    mask = np.ones((9, 12), bool)
    mask[:4], image[40:44, 8:20], image[13, 70] = False, 0, 0
    (best,) = upsweep.find_template(image, icon, "ssd", mask=mask)
    assert (best.row, best.column) == (40, 8) and best.score < 1


@given(st.tuples(st.floats(-9, 9), st.floats(-9, 9)))
def test_register(shift):
    reference = textured((96, 128)).astype(float)
    moving = np.fft.ifft2(scipy.ndimage.fourier_shift(np.fft.fft2(reference), shift)).real
    back = skimage.registration.phase_cross_correlation(reference, moving, upsample_factor=50)[0]
    np.testing.assert_allclose(upsweep.register(reference, moving)[:2], -back, atol=0.1)


@pytest.mark.parametrize(("shape", "dtype"), [((24, 36), np.uint16), ((24, 36, 3), np.uint8)])
def test_resize_by_area_takes_means(shape, dtype):
    image = textured(shape, dtype=dtype)
    found = upsweep.resize(image, (12, 12), "area")
    assert found.dtype == dtype
    means = skimage.transform.downscale_local_mean(image, (2, 3, 1)[: len(shape)])
    np.testing.assert_allclose(found, means, atol=1)


def test_equalize():
    image = textured((80, 100)) // 3
    expected = 255 * skimage.exposure.equalize_hist(image)
    np.testing.assert_allclose(upsweep.equalize(image), expected, atol=1)


@given(
    SIDES,
    st.sampled_from([(), (2,), (3,), (4,)]),
    st.sampled_from([np.uint8, np.uint16]),
    st.sampled_from(FORMS),
)
def test_lossless_pictures_come_back(shape, channels, dtype, form):
    image = form(textured(shape + channels, dtype=dtype))
    assert_same(upsweep.decode(upsweep.encode(image, lossless=True)), image.astype(dtype))


def test_quality_and_cap_set_the_size():
    image = textured((128, 192, 3))
    rough, fine = (upsweep.encode(image, quality=quality) for quality in (30, 90))
    psnr = [
        skimage.metrics.peak_signal_noise_ratio(image, upsweep.decode(f)) for f in (rough, fine)
    ]
    assert len(rough) < len(fine) and 22 < psnr[0] < psnr[1] - 3
    assert 0.7 < 8 * len(upsweep.encode(image, bpp=1, preset="best")) / (128 * 192) < 1.05


def test_the_tune_and_the_format_are_the_callers_to_choose():
    image = textured((128, 192, 3))
    visual, psnr, old = (
        upsweep.encode(image, bpp=2, **options) for options in ({}, {"tune": "psnr"}, {"format": 1})
    )
    assert [file[8] for file in (visual, psnr, old)] == [2, 2, 1]
    assert_same(upsweep.decode(old), upsweep.decode(psnr))
    error = [np.var(upsweep.decode(file).astype(int) - image) for file in (psnr, visual)]
    assert error[0] < error[1]
    with pytest.raises(ValueError, match="format 1 has no tune"):
        upsweep.encode(image, format=1, tune="visual")


def test_frames_that_repeat_cost_little_with_a_refresh():
    page = textured((160, 96))
    frames = [page[2 * top : 2 * top + 128] for top in range(8)]
    alone, predicted = (upsweep.encode_clip(frames, lossless=True, refresh=n) for n in (1, 60))
    assert len(predicted) < len(alone) / 2
    assert_same(tuple(upsweep.decode_clip(predicted)), tuple(frames))
    capped, both = (upsweep.encode_clip(frames, bpp=3, quality=q, refresh=60) for q in (None, 50))
    assert len(both) < len(capped) <= 3 * 8 * 128 * 96 / 8
    starved = upsweep.encode_clip(frames, bpp=0.09, refresh=60)
    assert len(list(upsweep.decode_clip(starved))) == 8
    for wrong, cause in (({"refresh": 0}, "outside 1 to"), ({"refresh": 9, "format": 1}, "has no")):
        with pytest.raises(ValueError, match=cause):
            upsweep.encode_clip(frames, **wrong)


def test_clips_and_their_damage():
    frames = [textured((32, 48), seed, np.uint16) >> 6 for seed in range(3)]
    file = upsweep.encode_clip(iter(frames), lossless=True, depth=10)
    assert_same(tuple(upsweep.decode_clip(file)), tuple(frames))
    with pytest.raises(ValueError, match="decode_clip"):
        upsweep.decode(file)
    damaged = bytearray(file)
    damaged[len(file) // 2] ^= 1
    for bad, cause in ((damaged, "frame 1 is damaged"), (file[: len(file) // 2], "damaged|trunc")):
        with pytest.raises(ValueError, match=cause):
            list(upsweep.decode_clip(bad))
        assert_same(next(upsweep.decode_clip(bad, conceal=True)), frames[0])


def test_register_takes_gaps_other_sizes_and_a_bound():
    scene = skimage.data.camera().astype("f4")[100:300, 150:400]
    part = scene[40:120, 70:190].copy()
    part[20:40, 30:60] = np.nan
    np.testing.assert_allclose(upsweep.register(scene, part), (-40, -70, 1), atol=0.05)
    assert upsweep.register(scene, part, max_shift=10).score < 0.3
    assert upsweep.register(scene, scene, mask=np.zeros(scene.shape)).score == 0


def test_a_turn_is_anticlockwise_as_in_numpy():
    scene = skimage.data.camera()[100:228, 200:328]
    found = upsweep.find_motion(scene, np.rot90(scene))
    np.testing.assert_allclose(found, (0, 0, 1, 90, 1), atol=0.05)


@pytest.mark.parametrize("against", ["first", "mean"])
@pytest.mark.parametrize("dtype", ["u1", "i4", "f8"])
def test_a_stack_comes_back_steady_in_its_own_dtype(against, dtype):
    scene = skimage.data.camera().astype(dtype)
    stack = np.array([scene[100 + dy :, 200 + dx :][:90, :120] for dy, dx in [(0, 0), (4, -7)]])
    steady, motions = upsweep.align_stack(stack, against=against)
    assert (steady.dtype, steady.shape) == (stack.dtype, stack.shape)
    np.testing.assert_allclose(motions[1][:2], (-4, 7), atol=0.02)
    np.testing.assert_allclose(steady[1, 8:, :-10], stack[0, 8:, :-10], atol=2)
    np.testing.assert_equal(steady[1, 0, 0], np.nan if dtype == "f8" else 0)


def test_a_template_is_found_at_half_its_size():
    scene = skimage.data.camera()
    template = scene[120:160, 240:290].repeat(2, axis=0).repeat(2, axis=1)
    (found,) = upsweep.find_scaled_template(scene, template, (0.4, 1.5))
    assert (found.row, found.column, found.scale) == (120, 240, pytest.approx(0.5))
