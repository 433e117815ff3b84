use proptest::prelude::*;
use upsweep_image::{Device, FindOptions, Intensity, MatchMethod, Matcher, Size, Template};

use crate::devices::{DEVICES, property};
use crate::pictures::{Owned, noise, noisy_bytes, places};

pub const METHODS: [MatchMethod; 6] = {
    use MatchMethod::*;
    [Ssd, SsdNormed, Ccorr, CcorrNormed, Ccoeff, Zncc]
};

/// For each method: the score of one place, and the error that it may have.
fn plain<T: Intensity>(
    picture: &Owned<T>,
    template: &Owned<T>,
    mask: &[bool],
    left: usize,
    top: usize,
) -> [(f64, f64); 6] {
    let Size { width, height, channels, .. } = template.size;
    let pixels = places(width, height).filter(|&(x, y)| mask[y * width + x]);
    let [
        mut distance,
        mut product,
        mut covariance,
        mut energy,
        mut own_energy,
        mut variation,
        mut own_variation,
    ] = [0.0; 7];
    for channel in 0..channels {
        let pairs: Vec<_> = pixels
            .clone()
            .map(|(x, y)| [picture.at(left + x, top + y, channel), template.at(x, y, channel)])
            .collect();
        let mean = |side: usize| {
            pairs[0][side]
                + pairs.iter().map(|pair| pair[side] - pairs[0][side]).sum::<f64>()
                    / pairs.len() as f64
        };
        let means = [mean(0), mean(1)];
        for [i, t] in pairs {
            distance += (i - t) * (i - t);
            product += i * t;
            (energy, own_energy) = (energy + i * i, own_energy + t * t);
            let (i, t) = (i - means[0], t - means[1]);
            covariance += i * t;
            (variation, own_variation) = (variation + i * i, own_variation + t * t);
        }
    }
    let (scale, spread) = ((energy * own_energy).sqrt(), (variation * own_variation).sqrt());
    let share =
        |part: f64, whole: f64, otherwise| if whole > 0.0 { part / whole } else { otherwise };
    let relative = share(distance, scale, f64::from(distance > 0.0));
    [
        (distance, 2e-4 * (distance + spread) + 1e-6 * (distance * scale).sqrt()),
        (relative, 1e-4 * relative.max(1.0)),
        (product, 1e-4 * scale),
        (share(product, scale, 0.0), 1e-4),
        (covariance, 1e-4 * spread),
        (share(covariance, spread, 0.0), 1e-4),
    ]
}

/// The last GPU's bindings are smaller than a large template's integrals.
fn devices_for(template: Size) -> &'static [Device] {
    &DEVICES[..DEVICES.len() - usize::from(cfg!(feature = "gpu") && template.samples() > 50_000)]
}

/// Checks as many places as a plain loop can afford, and `also`.
#[track_caller]
fn check<T: Intensity>(
    picture: &Owned<T>,
    template: &Owned<T>,
    mask: Option<&[bool]>,
    methods: &[MatchMethod],
    also: [usize; 2],
) {
    let (size, own) = (picture.size, template.size);
    let all = vec![true; own.width * own.height];
    let prepared = Template::masked(template.view(), mask.unwrap_or(&all)).unwrap();
    let (width, height) = (size.width - own.width + 1, size.height - own.height + 1);
    let sampled = places(width, height)
        .step_by((width * height * own.samples() / 10_000_000) | 1)
        .chain([also.into()]);
    let expected: Vec<_> = sampled
        .map(|(x, y)| (x, y, plain(picture, template, mask.unwrap_or(&all), x, y)))
        .collect();
    for (device, &method) in devices_for(own)
        .iter()
        .flat_map(|device| methods.iter().map(move |method| (device, method)))
    {
        let scores = Matcher::new(device, &prepared, method).scores(picture.view()).unwrap();
        let case = format!("{method:?} of {own:?} in {size:?} on {device}");
        assert_eq!((scores.width, scores.height), (width, height), "{case}");
        let is_cosine = matches!(method, MatchMethod::Zncc | MatchMethod::CcorrNormed);
        assert!(
            scores.values.iter().all(|score| score.abs() <= if is_cosine { 1.0 } else { f32::MAX }),
            "{case}"
        );
        for (x, y, values) in &expected {
            let (value, slack) = values[METHODS.iter().position(|&known| known == method).unwrap()];
            let found = f64::from(scores.values[y * width + x]);
            assert!((found - value).abs() <= slack, "{found} at {x}, {y} is not {value}: {case}");
        }
    }
}

fn disc(side: usize) -> Vec<bool> {
    let away = |at: usize| (2 * at + 1).abs_diff(side).pow(2);
    places(side, side).map(|(x, y)| away(x) + away(y) <= side * side).collect()
}

/// With templates cut from around `middle`: small and large, whole and round.
#[track_caller]
fn check_cuts<T: Intensity>(picture: &Owned<T>, middle: [usize; 2]) {
    for (side, is_round) in [(7, false), (9, true), (24, false), (21, true)] {
        let (corner, mask) = (middle.map(|at| at - side / 2), is_round.then(|| disc(side)));
        let methods = [
            MatchMethod::Zncc,
            if is_round { MatchMethod::SsdNormed } else { MatchMethod::CcorrNormed },
        ];
        check(picture, &picture.cut(corner, [side; 2]), mask.as_deref(), &methods, corner);
    }
}

#[test]
fn every_method_type_and_mask_gives_the_plain_scores() {
    fn case<T: Intensity>(size: Size, sides: [usize; 2], is_masked: bool, level: fn(f64) -> T) {
        // Patches of black, of flat colour, and of faint and strong noise.
        let patchwork = |x: usize, y: usize, channel| match (4.0 * noise(9, x / 23, y / 17)) as u32
        {
            0 => 0.0,
            1 => noise(channel, x / 23, y / 17),
            2 => 0.9 + 0.01 * noise(channel, x, y),
            _ => noise(channel, x, y),
        };
        let picture = Owned::new(size, |x, y, channel| level(patchwork(x, y, channel)));
        let template = Owned::new(Size::new(sides[0], sides[1], size.channels), |x, y, channel| {
            level(noise(channel, x + 5, y))
        });
        let mask: Vec<_> = places(sides[0], sides[1])
            .map(|(x, y)| (x, y) == (sides[0] / 2, 0) || noise(7, x / 2, y) > 0.4)
            .collect();
        check(&picture, &template, is_masked.then_some(&mask), &METHODS, [0; 2]);
    }
    let sizes = (0_usize..90, 0_usize..50, 1_usize..30, 1_usize..25, 1_usize..=4);
    property(
        15,
        (sizes, 0..3, any::<bool>()),
        |((across, down, width, height, channels), kind, is_masked)| {
            let (size, sides) =
                (Size::new(width + across, height + down, channels), [width, height]);
            match kind {
                0 => case(size, sides, is_masked, |level| (256.0 * level) as u8),
                1 => case(size, sides, is_masked, |level| (65536.0 * level) as u16),
                _ => case(size, sides, is_masked, |level| (level * (level - 0.3)) as f32),
            }
        },
    );
}

const SIZE: Size = Size::new(130, 90, 1);

#[test]
fn one_odd_pixel_or_one_patch_in_a_flat_picture_scores_rightly() {
    check_cuts(&Owned::new(SIZE, |x, y, _| 254 + u8::from((x, y) == (70, 40))), [70, 40]);
    let in_patch = |x: usize, y: usize| x.abs_diff(70) < 15 && y.abs_diff(40) < 15;
    check_cuts(
        &Owned::new(
            SIZE,
            |x, y, _| if in_patch(x, y) { (256.0 * noise(1, x, y)) as u8 } else { 255 },
        ),
        [70, 40],
    );
    check_cuts(
        &Owned::new(SIZE, |x, y, _| if in_patch(x, y) { noise(1, x, y) as f32 } else { 0.3 }),
        [70, 40],
    );
}

#[test]
fn large_offsets_lose_no_accuracy() {
    check_cuts(&Owned::new(SIZE, |x, y, _| 30_000 + (16.0 * noise(1, x, y)) as u16), [50, 50]);
    check_cuts(&Owned::new(SIZE, |x, y, _| (292.95 + 0.1 * noise(1, x, y)) as f32), [50, 50]);
    check_cuts(
        &Owned::new(SIZE, |x, y, _| {
            if x > 100 {
                0
            } else {
                65_534 + u16::from((x, y) == (50, 50) || noise(1, x, y) > 0.98)
            }
        }),
        [50, 50],
    );
}

#[test]
fn faint_noise_beside_a_huge_pixel_or_at_any_scale_loses_no_accuracy() {
    let size = Size::new(60, 44, 1);
    for faint in [1e-3, 300.0] {
        check_cuts(
            &Owned::new(size, |x, y, _| {
                if (x, y) == (50, 8) { 1e6 } else { (faint * noise(1, x, y)) as f32 }
            }),
            [20, 25],
        );
    }
    for scale in [1e-25, 1e28] {
        check_cuts(&Owned::new(size, |x, y, _| (scale * noise(1, x, y)) as f32), [20, 25]);
    }
}

#[test]
fn windows_of_every_faintness_beside_loud_ones_lose_no_accuracy() {
    let fading = |x: usize, y: usize| noise(1, x, y) * 0.5_f64.powf(x as f64 / 12.0);
    check_cuts(
        &Owned::new(Size::new(200, 40, 1), |x, y, _| (1.0 + 65_000.0 * fading(x, y)) as u16),
        [30, 20],
    );
    check_cuts(
        &Owned::new(Size::new(200, 40, 1), |x, y, _| (fading(x, y) + f64::from(y > 33)) as f32),
        [30, 20],
    );
}

#[test]
fn flat_and_black_templates_score_as_stated() {
    let picture =
        Owned::new(
            Size::new(40, 30, 2),
            |x, y, channel| if x < 20 { 0.0 } else { noise(channel, x, y) as f32 },
        );
    for level in [0.0, 0.7] {
        check(&picture, &Owned::new(Size::new(5, 4, 2), |_, _, _| level), None, &METHODS, [0; 2]);
    }
}

#[test]
fn the_normalised_squared_difference_is_not_clipped() {
    let [picture, template] = [[9_u8, 1, 1, 6], [1, 7, 8, 2]]
        .map(|samples| Owned { samples: samples.to_vec(), size: Size::new(2, 2, 1) });
    for device in DEVICES.iter() {
        let mut matcher =
            Matcher::new(device, &Template::new(template.view()).unwrap(), MatchMethod::SsdNormed);
        assert!((matcher.scores(picture.view()).unwrap().values[0] - 1.3924).abs() < 1e-4);
    }
}

#[test]
fn a_picture_above_a_binding_goes_in_blocks_and_bright_bytes_get_wide_sums() {
    let picture = noisy_bytes(1, Size::new(420, 330, 1));
    check(&picture, &picture.cut([390, 300], [30, 30]), None, &[MatchMethod::Zncc], [390, 300]);

    let bright = Owned::new(Size::new(300, 280, 1), |x, y, _| 255 - u8::from(noise(1, x, y) > 0.9));
    let template = Template::new(bright.cut([7, 9], [270, 260]).view()).unwrap();
    for device in devices_for(template.size()) {
        let best = Matcher::new(device, &template, MatchMethod::Zncc)
            .find(bright.view(), FindOptions::new())
            .unwrap()[0];
        assert!((best.x, best.y) == (7.0, 9.0) && best.score > 0.9999, "{best:?} on {device}");
    }
}

#[test]
fn alpha_masks_a_template_that_serves_frames_of_any_size() {
    let (icon, round) = (noisy_bytes(1, Size::new(12, 12, 3)), disc(12));
    let with_alpha = Owned::new(Size::new(12, 12, 4), |x, y, channel| {
        if channel < 3 { icon.sample(x, y, channel) } else { 9 * u8::from(round[y * 12 + x]) }
    });
    let template = Template::masked_by_alpha(with_alpha.view()).unwrap();
    for device in DEVICES.iter() {
        let mut matcher = Matcher::new(device, &template, MatchMethod::Ssd);
        for (width, left) in [(50, 3), (50, 38), (70, 58)] {
            let frame = Owned::new(Size::new(width, 30, 3), |x, y, channel| {
                match [x.wrapping_sub(left), y.wrapping_sub(10)] {
                    [x @ 0..12, y @ 0..12] if round[y * 12 + x] => icon.sample(x, y, channel),
                    _ => 255,
                }
            });
            let best = matcher.find(frame.view(), FindOptions::new()).unwrap()[0];
            assert!(
                (best.x, best.y) == (left as f32, 10.0) && best.score < 20.0,
                "{best:?} on {device}"
            );
        }
    }
}

#[test]
#[ignore = "minutes on a software adapter"]
fn a_large_template_is_found_in_a_large_picture_even_if_every_place_is_in_doubt() {
    let picture = noisy_bytes(1, Size::new(4000, 3000, 1));
    check(
        &picture,
        &picture.cut([3001, 2002], [512, 512]),
        None,
        &[MatchMethod::Zncc],
        [3001, 2002],
    );
    let spiked = Owned::new(Size::new(900, 700, 1), |x, y, _| {
        if (x, y) == (0, 0) { 1e9 } else { noise(1, x, y) as f32 }
    });
    check(&spiked, &spiked.cut([301, 202], [128, 128]), None, &[MatchMethod::Zncc], [301, 202]);
}
