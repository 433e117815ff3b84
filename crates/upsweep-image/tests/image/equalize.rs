use upsweep_image::{Format, Frame, Layout, Range, equalize};

use crate::devices::DEVICES;
use crate::pictures::{LAYOUTS, frame, noise, places};

/// Ranks the samples by sorting them.
fn plain(old: &Frame, [black, white]: [f64; 2]) -> Frame {
    let planes = old.format().planes().take(if old.format().layout.is_rgb() { 3 } else { 1 });
    let indices: Vec<_> = planes
        .flat_map(|plane| places(plane.width, plane.height).map(move |(x, y)| plane.index(x, y)))
        .collect();
    let (mut sorted, mut new) =
        (indices.iter().map(|&index| old.sample(index)).collect::<Vec<_>>(), old.clone());
    sorted.sort();
    let rank = |level| sorted.partition_point(|&other| other <= level) as f64;
    for index in indices {
        let spread = (rank(old.sample(index)) - rank(sorted[0])) * (white - black)
            / (sorted.len() as f64 - rank(sorted[0]));
        new.set_sample(index, (black + spread.round_ties_even()) as u16);
    }
    new
}

#[test]
fn every_layout_depth_and_range_is_spread_by_rank() {
    for (number, layout) in LAYOUTS.into_iter().enumerate() {
        let mut format = Format::new(61, 33, layout).with_depth([8, 10, 8, 16][number % 4]);
        format.colour.range = if number % 3 == 0 { Range::Full } else { Range::Unspecified };
        let (old, unit) = (
            frame(format, |component, x, y| 0.2 + 0.3 * noise(component, x, y).powi(2)),
            f64::from(1 << (format.depth - 8)),
        );
        let ends = if layout.is_yuv() && number % 3 > 0 {
            [16.0 * unit, 235.0 * unit]
        } else {
            [0.0, 256.0 * unit - 1.0]
        };
        for device in DEVICES.iter() {
            assert!(equalize(device, &old).unwrap() == plain(&old, ends), "{layout:?} on {device}");
        }
    }
}

#[test]
fn a_flat_frame_is_kept_and_ties_go_to_even_and_a_large_frame_goes_through() {
    let flat = frame(Format::new(5, 3, Layout::Grey), |_, _, _| 0.4);
    let others = [
        frame(Format::new(7, 1, Layout::Grey), |_, x, _| x as f64 / 50.0),
        frame(Format::new(1100, 1000, Layout::Grey), |_, x, y| noise(1, x, y) / 3.0),
    ];
    let expected = others.each_ref().map(|old| plain(old, [0.0, 255.0]));
    for device in DEVICES.iter() {
        assert!(equalize(device, &flat).unwrap() == flat);
        assert!(
            others.each_ref().map(|old| equalize(device, old).unwrap()) == expected,
            "on {device}"
        );
    }
}
