//! Templates at another scale, icons of one colour, and pictures that would make each window costly.

use upsweep_image::{FindOptions, Intensity, MatchMethod, Matcher, Size, Template};

use crate::devices::DEVICES;
use crate::pictures::{Owned, noise};
use crate::refusals::refused;

/// Waves of several lengths, at any place.
fn pattern(x: f64, y: f64) -> f32 {
    let wave = |at| {
        ((noise(1, at, 0) - 0.5) * x + (noise(1, at, 1) - 0.5) * y + 9.0 * noise(1, at, 2)).sin()
    };
    (0..30).map(wave).sum::<f64>() as f32
}

#[test]
fn a_template_is_found_at_another_scale() {
    let template =
        Owned::new(Size::new(40, 32, 1), |x, y, _| pattern(x as f64 + 0.5, y as f64 + 0.5));
    let template = Template::new(template.view()).unwrap();
    for (scale, device) in [0.5, 0.75, 1.0, 1.25, 2.0].into_iter().zip(DEVICES.iter().rev().cycle())
    {
        let picture = Owned::new(Size::new(190, 130, 1), |x, y, _| {
            pattern((x as f64 - 60.5) / scale, (y as f64 - 36.5) / scale)
        });
        let matcher = Matcher::new(device, &template, MatchMethod::Zncc);
        let found = matcher
            .find_scaled(picture.view(), 0.5..=2.0, FindOptions::new().top(3).threshold(0.95))
            .unwrap();
        let [found] = found[..] else { panic!("{found:?}") };
        assert!(
            (found.place.column, found.place.row) == (61, 37)
                && (f64::from(found.scale) - scale).abs() < 0.01,
            "{found:?}"
        );
        refused(
            matcher.find_scaled(picture.view(), 2.0..=f32::NAN, FindOptions::new()),
            "must rise",
        );
        refused(
            matcher.find_scaled(picture.view(), 8.0..=9.0, FindOptions::new()),
            "larger than the picture",
        );
        let unscaled = Matcher::new(device, &template, MatchMethod::Ssd);
        refused(unscaled.find_scaled(picture.view(), 1.0..=2.0, FindOptions::new()), "normalised");
    }
}

#[test]
fn an_icon_of_one_colour_is_found_by_its_outline_on_any_ground() {
    let colour = [200, 60, 90];
    let opacity = |x: usize, y: usize| {
        let ring = 2.0 - ((x as f32 - 9.0).hypot(y as f32 - 9.0) - 6.0).abs();
        if x < 24 && y < 24 {
            ring.max(f32::from(x > 13 && x.abs_diff(y) < 2)).clamp(0.0, 1.0)
        } else {
            0.0
        }
    };
    let icon = Owned::new(Size::new(24, 24, 4), |x, y, channel| {
        // As an editor saves it: multiplied by alpha, rounded, and divided again.
        let alpha = (255.0 * opacity(x, y)).floor();
        let saved = |&level: &u8| (f32::from(level) * alpha / 255.0).round() * 255.0 / alpha;
        colour.get(channel).map_or(alpha, saved) as u8
    });
    let icon = Template::masked_by_alpha(icon.view()).unwrap();
    for ground in [[245; 3], [25; 3], [60, 200, 90]] {
        let screen = Owned::new(Size::new(120, 70, 3), |x, y, channel| {
            // A square of the same colour matches every pixel that the mask counts.
            let cover = if x < 30 && y < 30 {
                1.0
            } else {
                opacity(x.wrapping_sub(71), y.wrapping_sub(33))
            };
            (cover * f32::from(colour[channel])
                + (1.0 - cover) * ground[channel] as f32
                + 6.0 * noise(2, x, y) as f32) as u8
        });
        for device in DEVICES.iter() {
            let mut matcher = Matcher::new(device, &icon, MatchMethod::Zncc);
            let best = matcher.find(screen.view(), FindOptions::new()).unwrap()[0];
            assert!(
                (best.column, best.row) == (71, 33) && best.score > 0.98,
                "{best:?} on {device}"
            );
        }
        let scaled = Matcher::new(&DEVICES[0], &icon, MatchMethod::Zncc).find_scaled(
            screen.view(),
            0.7..=1.5,
            FindOptions::new(),
        );
        assert_eq!(scaled.unwrap()[0].place.column, 71);
    }
}

/// Compares with the definition in f64, at every seventh place. `share` of the template's pixels count.
#[track_caller]
fn check_accuracy<T: Intensity>(picture: &Owned<T>, side: usize, share: f64) {
    let channels = picture.size.channels;
    let own = Owned::new(Size::new(side, side, channels), |x, y, channel| {
        noise(3 + channel, x, y) as f32
    });
    let mask = Vec::from_iter((0..side * side).map(|at| noise(9, at, 0) < share));
    let template = Template::masked(own.view(), &mask).unwrap();
    let centred = |sample: &dyn Fn(usize, usize, usize) -> f64| {
        Vec::from_iter((0..channels).flat_map(|channel| {
            let counted = (0..mask.len()).filter(|&at| mask[at]);
            let samples = Vec::from_iter(counted.map(|at| sample(at % side, at / side, channel)));
            let mean = samples.iter().map(|sample| sample - samples[0]).sum::<f64>()
                / samples.len() as f64;
            Vec::from_iter(samples.iter().map(|sample| sample - samples[0] - mean))
        }))
    };
    let dot = |a: &[f64], b: &[f64]| a.iter().zip(b).map(|(a, b)| a * b).sum::<f64>();
    let weights = centred(&|x, y, channel| own.at(x, y, channel));
    let [across, down] = [picture.size.width, picture.size.height].map(|length| length - side + 1);
    let expected = Vec::from_iter((0..across * down).step_by(7).map(|at| {
        let window =
            centred(&|x, y, channel| picture.at(at % across + x, at / across + y, channel));
        dot(&window, &weights)
            / (dot(&window, &window) * dot(&weights, &weights)).sqrt().max(1e-300)
    }));
    let compare = |scores: Vec<f32>, how: &dyn std::fmt::Display| {
        assert_eq!(scores.len(), across * down);
        for (score, expected) in scores.into_iter().step_by(7).zip(&expected) {
            assert!(
                (f64::from(score) - expected).abs() < 1e-4,
                "{score} is not {expected} on {how}"
            );
        }
    };
    for device in DEVICES.iter() {
        let mut matcher = Matcher::new(device, &template, MatchMethod::Zncc);
        compare(matcher.scores(picture.view()).unwrap().values, device);
    }
    #[cfg(feature = "gpu")]
    {
        let gpu = &crate::devices::GPUS[0];
        let plan = upsweep_image::Match::<T>::builder(&template, picture.size)
            .expect_outliers()
            .build(gpu)
            .unwrap();
        let (samples, scores) = (
            gpu.upload(&picture.samples).unwrap(),
            gpu.upload(&vec![0.0_f32; across * down]).unwrap(),
        );
        let mut encoder = gpu.device().create_command_encoder(&Default::default());
        plan.record(&mut encoder, &samples, &scores).unwrap();
        gpu.queue().submit([encoder.finish()]);
        compare(gpu.download(&scores).unwrap(), &"a plan");
    }
}

#[test]
fn outliers_cost_no_accuracy() {
    let no_data = |x, y| if x + y / 3 < 40 { -9999.0 } else { 0.01 * noise(1, x, y) };
    let plateaus = |x: usize, y| [0.0, 1e4, -3e5, 0.0][x / 50] + noise(1, x, y);
    let hot = |x, y| if noise(2, x, y) < 2e-4 { 1e20 } else { noise(1, x, y) };
    for level in [&no_data as &dyn Fn(usize, usize) -> f64, &plateaus, &hot] {
        for (channels, share) in [(1, 1.0), (1, 0.5), (3, 0.5)] {
            let picture = Owned::new(Size::new(200, 90, channels), |x, y, channel| {
                level(x, y + 2 * channel) as f32
            });
            check_accuracy(&picture, 30, share);
        }
    }
}

/// The sums are largest, and their difference is least, where the picture is nearly white.
#[test]
fn a_large_speckled_mask_has_exact_sums() {
    let size = Size::new(150, 140, 2);
    let dip = |x, y, channel| noise(channel, x, y) < 0.01;
    check_accuracy(
        &Owned::new(size, |x, y, channel| u8::MAX - u8::from(dip(x, y, channel))),
        128,
        0.5,
    );
    check_accuracy(
        &Owned::new(size, |x, y, channel| u16::MAX - u16::from(dip(x, y, channel))),
        90,
        0.5,
    );
}
