//! From the samples that a TIFF stores to those that it stands for.
//!
//! Grey and RGB samples are data, and stay as they are, with every band. Other colour spaces become RGB.

use anyhow::{Context, Result, bail};
use oxiarc_tiff::{
    ExtraSamples, ImageInfo, PhotometricInterpretation as Photometric, Samples, colour,
};

use crate::array::{Array, Data};
use crate::files::pages::{Alpha, Page};

/// The samples of a pixel that hold its colour, as it is stored and as it is given.
fn colour_samples(info: &ImageInfo) -> (usize, usize) {
    match info.photometric {
        Photometric::Palette => (1, 3),
        Photometric::Separated if is_cmyk(info) => (4, 3),
        Photometric::YCbCr | Photometric::CieLab | Photometric::IccLab | Photometric::Rgb
            if info.samples_per_pixel >= 3 =>
        {
            (3, 3)
        }
        _ => (1, 1),
    }
}

fn is_cmyk(info: &ImageInfo) -> bool {
    usize::from(info.samples_per_pixel) == 4 + info.extra_samples.len()
}

/// The channels of the page that [`interpret`] gives.
pub fn channels(info: &ImageInfo) -> usize {
    let (stored, given) = colour_samples(info);
    usize::from(info.samples_per_pixel) - stored + given
}

pub fn interpret(info: &ImageInfo, Array { mut data, mut shape }: Array) -> Result<Page> {
    let (bands, bits) = (shape[2], u32::from(info.bits_per_sample[0]));
    let mut largest = u64::MAX >> (64 - bits);
    if let (Data::U8(samples), Some(1), (1, 1)) =
        (&mut data, info.uniform_bit_depth(), colour_samples(info))
    {
        // Black and white is 0 and 255, as from every other format.
        samples.iter_mut().for_each(|sample| *sample *= u8::MAX);
        largest = u8::MAX.into();
    }
    match (info.photometric, colour_samples(info)) {
        (Photometric::WhiteIsZero, _) => invert(&mut data, bands, largest),
        (Photometric::Palette, _) => (data, largest) = (look_up(info, &data, bands)?.into(), 255),
        (_, (4, 3)) => data = cmyk_to_rgb(&data, bands, largest)?,
        (Photometric::Rgb, _) | (_, (1, 1)) => {}
        (Photometric::YCbCr, _) => ycbcr_to_rgb(info, &mut data, bands, largest as f32)?,
        _ => (data, largest) = (lab_to_rgb(info, data, bands)?.into(), 255),
    }
    shape[2] = channels(info);

    let has_one_extra = bands == colour_samples(info).0 + 1;
    let alpha = match info.extra_samples.first() {
        Some(ExtraSamples::AssociatedAlpha) if has_one_extra => Alpha::Premultiplied,
        // Many writers leave the tag out.
        Some(ExtraSamples::UnassociatedAlpha) | None if has_one_extra => Alpha::Straight,
        _ => Alpha::None,
    };
    let white = matches!(data, Data::U8(_) | Data::U16(_)).then_some(largest as u16);
    let array = Array { data, shape }.oriented(info.orientation.to_u16())?;
    Ok(Page { array, white, alpha })
}

/// Floats and signed integers have no white to count from, so they stay as they are.
fn invert(data: &mut Data, bands: usize, largest: u64) {
    // Taking a number from one whose bits are all set flips its bits.
    match data {
        Data::U8(all) => all.iter_mut().step_by(bands).for_each(|grey| *grey ^= largest as u8),
        Data::U16(all) => all.iter_mut().step_by(bands).for_each(|grey| *grey ^= largest as u16),
        Data::U32(all) => all.iter_mut().step_by(bands).for_each(|grey| *grey ^= largest as u32),
        Data::U64(all) => all.iter_mut().step_by(bands).for_each(|grey| *grey ^= largest),
        _ => {}
    }
}

fn look_up(info: &ImageInfo, data: &Data, bands: usize) -> Result<Vec<u8>> {
    let map = info.color_map.as_deref().context("its palette is missing")?;
    // Entries have 16 bits, but some writers store 8, which libtiff too recognises by their size.
    let shift = if map.iter().all(|&level| level < 256) { 0 } else { 8 };
    let (entries, mut rgb) = (map.len() / 3, Vec::new());
    rgb.try_reserve_exact(data.len() / bands * (bands + 2))?;
    let mut push = |index: usize, extra: &[u8]| {
        anyhow::ensure!(
            index < entries,
            "a pixel is {index}, and its palette has {entries} colours"
        );
        rgb.extend([0, 1, 2].map(|channel| (map[channel * entries + index] >> shift) as u8));
        rgb.extend(extra);
        Ok(())
    };
    match data {
        Data::U8(all) => {
            all.chunks(bands).try_for_each(|pixel| push(pixel[0].into(), &pixel[1..]))?
        }
        Data::U16(all) if bands == 1 => {
            all.iter().try_for_each(|&index| push(index.into(), &[]))?
        }
        _ => bail!("a palette with samples of {:?} bits is not supported", info.bits_per_sample),
    }
    Ok(rgb)
}

fn cmyk_to_rgb(data: &Data, bands: usize, largest: u64) -> Result<Data> {
    fn convert<T: Copy + Default + Into<u64> + TryFrom<u64>>(
        inks: &[T],
        bands: usize,
        largest: u64,
    ) -> Result<Vec<T>> {
        let mut rgb = Vec::new();
        rgb.try_reserve_exact(inks.len() / bands * (bands - 1))?;
        for pixel in inks.chunks(bands) {
            let light = |ink: T| largest.saturating_sub(ink.into());
            let level =
                |&ink| T::try_from(light(ink) * light(pixel[3]) / largest).unwrap_or_default();
            rgb.extend(pixel[..3].iter().map(level).chain(pixel[4..].iter().copied()));
        }
        Ok(rgb)
    }
    Ok(match data {
        Data::U8(inks) => convert(inks, bands, largest)?.into(),
        Data::U16(inks) => convert(inks, bands, largest)?.into(),
        _ => bail!("CMYK of {} is not supported", data.dtype().name()),
    })
}

/// By section 21 of TIFF 6.0. The library's own conversion rounds down, and takes only 8 bits.
fn ycbcr_to_rgb(info: &ImageInfo, data: &mut Data, bands: usize, largest: f32) -> Result<()> {
    let middle = (largest + 1.0) / 2.0;
    let codes = info
        .reference_black_white
        .map_or([0.0, largest, middle, largest, middle, largest], |codes| {
            codes.map(|code| code.as_f64().unwrap_or(0.0) as f32)
        });
    let ([red, green, blue], spans) =
        (info.ycbcr_coefficients.map(|it| it as f32), [largest, middle - 1.0, middle - 1.0]);
    let convert = |coded: [f32; 3]| {
        let [y, cb, cr] = [0, 1, 2].map(|at| {
            (coded[at] - codes[2 * at]) * spans[at] / (codes[2 * at + 1] - codes[2 * at])
        });
        let (r, b) = (y + cr * (2.0 - 2.0 * red), y + cb * (2.0 - 2.0 * blue));
        [r, (y - red * r - blue * b) / green, b].map(|level| level.clamp(0.0, largest) + 0.5)
    };
    match data {
        Data::U8(all) => {
            all.chunks_mut(bands).filter_map(<[_]>::first_chunk_mut).for_each(|pixel| {
                *pixel = convert(pixel.map(f32::from)).map(|level| level as u8);
            })
        }
        Data::U16(all) => {
            all.chunks_mut(bands).filter_map(<[_]>::first_chunk_mut).for_each(|pixel| {
                *pixel = convert(pixel.map(f32::from)).map(|level| level as u16);
            })
        }
        _ => bail!("YCbCr of {} is not supported", data.dtype().name()),
    }
    Ok(())
}

fn lab_to_rgb(info: &ImageInfo, data: Data, bands: usize) -> Result<Vec<u8>> {
    match data {
        Data::U8(samples) if bands == 3 => {
            upsweep::runtime::memory::check_available(3 * samples.len())?;
            Ok(colour::to_rgb8(info, &Samples::U8(samples))?)
        }
        _ => bail!(
            "L*a*b* is supported as three samples of 8 bits, and this has {:?}",
            info.bits_per_sample
        ),
    }
}
