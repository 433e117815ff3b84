//! Known answers through every family of this crate's kernels.

use upsweep::CheckReport;
use upsweep::check::{Case, check_more, scrambled};

use crate::{
    Device, Extent, Filter, FindOptions, Format, Frame, Intensity, Layout, MatchMethod, Matcher,
    Picture, Registrar, Resizer, Result, Shift, Size, Template, correlate, equalize,
};

/// [`Device::check`], and known answers for correlation, matching, registration, resizing and equalisation.
#[inline]
pub fn check(device: &Device) -> Result<CheckReport> {
    let cases: [Case; 11] = [
        ("correlation with a small mask", |device| correlates(device, 5)),
        ("correlation through transforms", |device| correlates(device, 24)),
        ("matching in bytes", |device| matches(device, 12, 1, |level| level)),
        ("matching under a speckled mask", |device| matches(device, 36, 3, |level| level)),
        ("matching in floats", |device| matches(device, 40, 1, |level| f32::from(level) / 255.0)),
        ("registration", |device| registers(device, Size::new(320, 240, 1))),
        ("registration of a small picture", |device| registers(device, Size::new(90, 64, 1))),
        ("resizing by Lanczos", |device| resizes(device, Layout::Rgb, Filter::Lanczos, [77, 131])),
        ("resizing by area", |device| resizes(device, Layout::Yuv420, Filter::Area, [60, 40])),
        ("resizing to the nearest", |device| {
            resizes(device, Layout::Rgba, Filter::Nearest, [240, 160])
        }),
        ("equalisation", |device| {
            let frame = frame(Format::new(120, 80, Layout::Rgb))?;
            Ok(equalize(device, &frame)? == equalize(&Device::cpu(), &frame)?)
        }),
    ];
    Ok(check_more(device.check()?, &cases))
}

/// A part of one endless grey scene, which has detail at two scales.
fn view([left, top]: [usize; 2], size: Size) -> Vec<u8> {
    let level =
        |x: usize, y: usize| scrambled(y << 12 | x) % 64 + scrambled((y / 5) << 20 | (x / 5)) % 128;
    (0..size.samples())
        .map(|at| level(left + at % size.width, top + at / size.width) as u8)
        .collect()
}

/// A frame of that scene, in any format of 8 bits.
pub fn frame(format: Format) -> Result<Frame> {
    let (width, len) = (format.width as usize, format.frame_len());
    let mut bytes = view([0; 2], Size::new(width, len.div_ceil(width), 1));
    bytes.truncate(len);
    Frame::new(format, bytes)
}

#[inline]
fn correlates(device: &Device, side: usize) -> Result<bool> {
    let (size, small) = (Size::new(100, 70, 1), Size::new(side, side, 1));
    let (base, mask) = (view([0; 2], size), view([500; 2], small));
    let found =
        correlate(device, Picture::new(&base, size)?, Picture::new(&mask, small)?, Extent::Valid)?;
    let is_right = |(at, &value): (usize, &f32)| {
        let corner = at / found.width * size.width + at % found.width;
        let product = |own: usize| {
            f64::from(mask[own]) * f64::from(base[corner + own / side * size.width + own % side])
        };
        let exact: f64 = (0..side * side).map(product).sum();
        (f64::from(value) - exact).abs() <= 1e-4 * exact
    };
    Ok(found.values.iter().enumerate().all(is_right))
}

/// The picture has a nearly flat part, whose windows a GPU must compute again from their samples. One in `stride` of
/// the template's pixels counts.
#[inline]
fn matches<T: Intensity>(
    device: &Device,
    side: usize,
    stride: usize,
    sample: fn(u8) -> T,
) -> Result<bool> {
    let (size, small) = (Size::new(160, 120, 1), Size::new(side, side, 1));
    let mut levels = view([0; 2], size);
    levels[60 * size.width..]
        .iter_mut()
        .for_each(|level| *level = 250 + u8::from(*level % 32 == 0));
    let picture: Vec<_> = levels.into_iter().map(sample).collect();
    let patch: Vec<_> = view([37, 11], small).into_iter().map(sample).collect();
    let mask = Vec::from_iter((0..patch.len()).map(|at| (at + at / side).is_multiple_of(stride)));
    let (picture, template) =
        (Picture::new(&picture, size)?, Template::masked(Picture::new(&patch, small)?, &mask)?);

    let matcher = |device| Matcher::new(device, &template, MatchMethod::Zncc);
    let (mut own, expected) = (matcher(device), matcher(&Device::cpu()).scores(picture)?);
    let (scores, best) = (own.scores(picture)?, own.find(picture, FindOptions::new())?);
    Ok(scores.values.iter().zip(expected.values).all(|(own, other)| (own - other).abs() <= 2e-3)
        && best.first().is_some_and(|best| [best.column, best.row] == [37, 11]))
}

#[inline]
fn registers(device: &Device, size: Size) -> Result<bool> {
    let [reference, moved] = [[10, 10], [7, 15]].map(|corner| view(corner, size));
    let mut registrar = Registrar::new(device, Picture::new(&reference, size)?)?;
    let is_right =
        |shift: Shift| (shift.dx - 3.0).hypot(shift.dy + 5.0) < 0.05 && shift.score > 0.9;
    #[cfg(feature = "gpu")]
    if let Ok(gpu) = &upsweep::check::gpu_of(device) {
        let plan = crate::Register::<u8>::builder(size).build(gpu)?;
        let (reference, moved, shift) =
            (gpu.upload(&reference)?, gpu.upload(&moved)?, gpu.upload(&[Shift::default()])?);
        upsweep_gpu::submission::submit(gpu, |encoder| {
            plan.record_reference(encoder, &reference)?;
            plan.record(encoder, &moved, &shift)
        })?;
        if !is_right(gpu.download(&shift)?[0]) {
            return Ok(false);
        }
    }
    Ok(is_right(registrar.register(Picture::new(&moved, size)?)?))
}

#[inline]
fn resizes(
    device: &Device,
    layout: Layout,
    filter: Filter,
    [width, height]: [u32; 2],
) -> Result<bool> {
    let frame = frame(Format::new(120, 80, layout))?;
    let resized = |device| Resizer::new(device, filter).resize(&frame, width, height);
    let (found, expected) = (resized(device)?, resized(&Device::cpu())?);
    Ok(found.bytes().iter().zip(expected.bytes()).all(|(own, other)| own.abs_diff(*other) <= 1))
}
