//! Between the pages of a file and the frames that the codec and the resizer take.

use anyhow::{Result, bail};
use upsweep_image::{Format, Frame, Layout, Range, Size};

use super::images::size_of;
use super::pages::{Alpha, Page};
use crate::array::{Array, Data, Dtype};

/// For one to four channels.
pub const LAYOUTS: [Layout; 4] = [Layout::Grey, Layout::GreyAlpha, Layout::Rgb, Layout::Rgba];

/// Unchecked.
pub fn format_of(size: Size) -> Format {
    let [width, height] = [size.width, size.height].map(|side| side.try_into().unwrap_or(u32::MAX));
    Format::new(width, height, LAYOUTS[size.channels.max(1) - 1])
}

/// What matters of a picture whose white is not the largest sample of any depth, or whose alpha is premultiplied.
#[derive(Clone, Copy, PartialEq)]
pub enum Keep {
    /// The numbers, for an output that holds data.
    Samples,
    /// How it looks, for an output that is shown.
    Appearance,
}

/// The frame has the fewest bits that hold the page's white, and at least 8.
pub fn to_frame(
    Page { array: Array { data, shape }, white, alpha }: Page,
    keep: Keep,
) -> Result<Frame> {
    let (size, dtype) = (size_of(&shape)?, data.dtype());
    let (bytes, depth) = match data {
        Data::U8(bytes) => (bytes, 8),
        Data::U16(samples) => {
            let mut bytes = Vec::new();
            bytes.try_reserve_exact(2 * samples.len())?;
            bytes.extend(samples.iter().flat_map(|sample| sample.to_le_bytes()));
            (bytes, white.map_or(16, |white| white.ilog2() + 1).max(9))
        }
        _ => bail!(
            "its samples are {}, and a frame has unsigned integers of 8 or 16 bits",
            dtype.name()
        ),
    };
    let mut format = format_of(size).with_depth(depth);
    format.colour.range = Range::Full;
    let mut frame = Frame::new(format, bytes)?;
    let largest = u16::MAX >> (16 - depth);
    let white = white.unwrap_or(largest);
    if keep == Keep::Appearance && (white != largest || alpha == Alpha::Premultiplied) {
        for pixel in (0..size.width * size.height).map(|pixel| pixel * size.channels) {
            let last = pixel + size.channels - 1;
            for index in pixel..=last {
                let is_weighted = alpha == Alpha::Premultiplied && index < last;
                let full = u32::from(if is_weighted { frame.sample(last) } else { white }).max(1);
                let level = (u32::from(frame.sample(index)) * u32::from(largest) + full / 2) / full;
                frame.set_sample(index, level.min(largest.into()) as u16);
            }
        }
    }
    Ok(frame)
}

/// The samples of a frame of grey or RGB. Grey has no axis of channels.
pub fn to_array(frame: &Frame) -> Result<Array> {
    let Format { width, height, layout, depth, .. } = frame.format();
    let channels = Some(layout.components()).filter(|&channels| channels > 1);
    let shape: Vec<_> = [height as usize, width as usize].into_iter().chain(channels).collect();
    let dtype = if depth > 8 { Dtype::U16 } else { Dtype::U8 };
    let len = shape.iter().product::<usize>() as u64;
    Ok(Array { data: super::read_elements(frame.bytes(), dtype, len, false)?, shape })
}
