use std::f64::consts::PI;

use proptest::prelude::*;
use upsweep_image::{Filter, Format, Frame, Layout, Range, Resizer, Siting};

use crate::devices::{DEVICES, property};
use crate::pictures::{LAYOUTS, frame, noise, places, samples};

const FILTERS: [Filter; 4] = [Filter::Nearest, Filter::Area, Filter::Bilinear, Filter::Lanczos];

/// What every device gives, once it is checked to be within a level of the CPU's.
#[track_caller]
fn everywhere(frame: &Frame, filter: Filter, width: u32, height: u32) -> Vec<Frame> {
    let all: Vec<_> = DEVICES
        .iter()
        .map(|device| Resizer::new(device, filter).resize(frame, width, height).unwrap())
        .collect();
    let mut format = frame.format();
    (format.width, format.height) = (width, height);
    for (own, device) in all.iter().zip(DEVICES.iter()) {
        assert_eq!(own.format(), format);
        let pairs = samples(own).into_iter().zip(samples(&all[0]));
        let differing = pairs.enumerate().find(|(_, (own, first))| own.abs_diff(*first) > 1);
        assert_eq!(
            differing,
            None,
            "{filter:?} from {:?} to {width}x{height} on {device}",
            frame.format()
        );
    }
    all
}

/// What each old sample weighs in a new one.
fn weights(filter: Filter, from: usize, to: usize, new: usize) -> Vec<f64> {
    let scale = from as f64 / to as f64;
    let (start, end) = (new as f64 * scale, (new + 1) as f64 * scale);
    let weight = |old: usize| {
        let away = ((old as f64 + 0.5 - (start + end) / 2.0) / scale.max(1.0)).abs();
        match filter {
            Filter::Nearest => f64::from(old == (2 * new + 1) * from / (2 * to)),
            Filter::Area => (end.min(old as f64 + 1.0) - start.max(old as f64)).max(0.0),
            Filter::Bilinear => (1.0 - away).max(0.0),
            _ if away < 1e-9 => 1.0,
            _ => {
                f64::from(away < 3.0) * 3.0 * (PI * away).sin() * (PI * away / 3.0).sin()
                    / (PI * away).powi(2)
            }
        }
    };
    let total: f64 = (0..from).map(weight).sum();
    (0..from).map(|old| weight(old) / total).collect()
}

#[test]
fn each_filter_gives_its_plain_weighted_sums() {
    let sides = (1_u32..50, 1_u32..40, 1_u32..70, 1_u32..50);
    property(
        24,
        (sides, 0_usize..4, 0_usize..3, any::<bool>()),
        |((width, height, wide, high), filter, layout, is_deep)| {
            let format =
                Format::new(width, height, [Layout::Grey, Layout::Rgb, Layout::Yuv444][layout])
                    .with_depth(if is_deep { 12 } else { 8 });
            // Far enough from black and white that nothing is clamped.
            let (old, filter) = (
                frame(format, |component, x, y| 0.35 + 0.3 * noise(component, x, y)),
                FILTERS[filter],
            );
            for new in everywhere(&old, filter, wide, high) {
                for (from, to) in format.planes().zip(new.format().planes()) {
                    for (x, y) in places(to.width, to.height).step_by(7) {
                        let (across, down) = (
                            weights(filter, from.width, to.width, x),
                            weights(filter, from.height, to.height, y),
                        );
                        let sum: f64 = places(from.width, from.height)
                            .map(|(x, y)| {
                                across[x] * down[y] * f64::from(old.sample(from.index(x, y)))
                            })
                            .sum();
                        let slack = if filter == Filter::Nearest { 0.0 } else { 1.3 };
                        assert!(
                            (f64::from(new.sample(to.index(x, y))) - sum).abs() <= slack,
                            "{sum} at {x}, {y}"
                        );
                    }
                }
            }
        },
    );
}

#[test]
fn devices_agree_on_every_layout_and_depth() {
    for (number, layout) in LAYOUTS.into_iter().enumerate() {
        for (depth, [width, height, wide, high]) in [
            (8, [37, 23, 290, 9]),
            ([10, 16][number % 2], [301, 14, 17, 31]),
            (8, [40, 24, 20, 12]),
            (12, [56, 24, 14, 6]),
        ] {
            let mut format = Format::new(width, height, layout).with_depth(depth);
            format.colour.siting =
                [Siting::Centre, Siting::Left, Siting::TopLeft][(number + depth as usize + 1) % 3];
            let level = |component, x, y| match noise(component, x, y) {
                level
                    if depth > 8 && layout.has_alpha() && component + 1 == layout.components() =>
                {
                    0.4 + 0.6 * level
                }
                level => (3.0 * level - 1.0).clamp(0.0, 1.0),
            };
            let filter = if width % wide == 0 {
                Filter::Area
            } else {
                FILTERS[(number + depth as usize) % 4]
            };
            everywhere(&frame(format, level), filter, wide, high);
            if depth == 8 {
                everywhere(&frame(format, level), Filter::Lanczos, wide, high);
            }
        }
    }
}

#[test]
fn halving_and_quartering_give_the_rounded_means() {
    let old = frame(Format::new(52, 20, Layout::Grey), noise);
    for side in [2, 4] {
        let sum = |(x, y)| {
            places(side, side)
                .map(|(right, down)| {
                    usize::from(old.bytes()[(y * side + down) * 52 + x * side + right])
                })
                .sum::<usize>()
        };
        let means: Vec<_> = places(52 / side, 20 / side)
            .map(|place| (sum(place) as f64 / (side * side) as f64).round() as u8)
            .collect();
        for new in everywhere(&old, Filter::Area, 52 / side as u32, 20 / side as u32) {
            assert_eq!(new.bytes(), means);
        }
    }
}

#[test]
fn chroma_does_not_shift_whatever_its_siting() {
    for (siting, offsets) in
        [(Siting::Left, [0.5, 1.0]), (Siting::Centre, [1.0; 2]), (Siting::TopLeft, [0.5; 2])]
    {
        for (old_side, side, filter) in [
            (128, 64, Filter::Area),
            (128, 32, Filter::Lanczos),
            (127, 43, Filter::Bilinear),
            (33, 90, Filter::Bilinear),
        ] {
            // Cb rises across the picture, and Cr down it.
            let ramps = |side: u32| {
                let mut format = Format::new(side, side, Layout::Yuv420).with_depth(12);
                (format.colour.siting, format.colour.range) = (siting, Range::Full);
                frame(format, |component, x, y| {
                    0.9 * (2.0 * [0, x, y][component] as f64 + offsets[component / 2])
                        / f64::from(side)
                        * f64::from(component > 0)
                })
            };
            let expected = ramps(side);
            for new in everywhere(&ramps(old_side), filter, side, side) {
                for plane in new.format().planes().skip(1) {
                    for index in places(plane.width - 8, plane.height - 8)
                        .map(|(x, y)| plane.index(x + 4, y + 4))
                    {
                        assert!(
                            new.sample(index).abs_diff(expected.sample(index)) <= 2,
                            "{siting:?} to {side}"
                        );
                    }
                }
            }
        }
    }
}

#[test]
fn an_opaque_edge_beside_transparent_black_has_no_fringe() {
    for layout in [Layout::Rgba, Layout::GreyAlpha, Layout::Yuva444] {
        let is_alpha = |component| component + 1 == layout.components();
        let old = frame(Format::new(40, 32, layout), |component, x, y| {
            f64::from(x + y / 3 > 20) * if is_alpha(component) { 1.0 } else { 0.8 }
        });
        for (filter, (width, height)) in
            FILTERS.into_iter().flat_map(|filter| [(20, 16), (13, 50)].map(|sides| (filter, sides)))
        {
            for new in everywhere(&old, filter, width, height) {
                let planes: Vec<_> = new.format().planes().collect();
                let seen = places(width as usize, height as usize)
                    .filter(|&(x, y)| new.sample(planes[planes.len() - 1].index(x, y)) > 0);
                assert!(seen.clone().count() > 100);
                assert!(
                    seen.into_iter()
                        .all(|(x, y)| new.sample(planes[0].index(x, y)).abs_diff(204) <= 1),
                    "{layout:?}, {filter:?}"
                );
            }
        }
    }
}

#[test]
fn the_same_size_is_a_copy_and_a_pyramid_ends_at_one_pixel() {
    let old = frame(Format::new(21, 6, Layout::Rgba), |component, x, y| {
        (noise(component, x, y) - 0.3).max(0.0)
    });
    assert!(everywhere(&old, Filter::Lanczos, 21, 6).iter().all(|new| *new == old));
    for device in DEVICES.iter() {
        let mut resizer = Resizer::new(device, Filter::Area);
        let levels = resizer.pyramid(&old, 9).unwrap();
        let sides: Vec<_> =
            levels.iter().map(|level| (level.format().width, level.format().height)).collect();
        assert_eq!(sides, [(11, 3), (6, 2), (3, 1), (2, 1), (1, 1)]);
        assert_eq!(levels[1], resizer.resize(&levels[0], 6, 2).unwrap());
    }
}

#[test]
fn frames_above_a_binding_go_in_bands_even_to_one_pixel() {
    let old = frame(Format::new(1400, 1000, Layout::Yuva420), |component, x, y| {
        0.3 + 0.6 * noise(component, x / 3, y / 3)
    });
    for (filter, width, height) in
        [(Filter::Lanczos, 1, 1), (Filter::Area, 700, 500), (Filter::Bilinear, 90, 1100)]
    {
        everywhere(&old, filter, width, height);
    }
}
