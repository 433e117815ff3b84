use std::f64::consts::TAU;

use upsweep_image::{MaskedPicture, Model, Motion, RegisterOptions, Registrar, Size};

use crate::devices::{DEVICES, property};
use crate::pictures::{Owned, noise};

/// Spots of all sizes up to `largest`, moved by any amount without resampling, on a slope with an offset.
pub fn scene(seed: usize, size: Size, largest: f64, [dx, dy]: [f64; 2]) -> Owned<u16> {
    let (width, height) = (size.width as f64, size.height as f64);
    let mut levels = vec![0.0; size.width * size.height];
    for spot in 0..(4.0 * (width + 8.0) * (height + 8.0) / (2.0 * largest * largest)) as usize {
        let [x, y, radius, angle] = [0, 1, 2, 3].map(|which| noise(seed, spot, which));
        let (left, top) =
            ((2.0 * x - 0.5) * (width + 8.0) + dx, (2.0 * y - 0.5) * (height + 8.0) + dy);
        let radius = 1.2 * (largest / 1.2).powf(radius);
        let near = |middle: f64, side: f64| {
            (middle - 4.5 * radius).max(0.0) as usize
                ..(middle + 4.5 * radius).min(side).max(0.0) as usize
        };
        for (x, y) in near(top, height).flat_map(|y| near(left, width).map(move |x| (x, y))) {
            let away = (x as f64 - left).hypot(y as f64 - top) / radius;
            levels[y * size.width + x] += 300.0 * (TAU * angle).cos() * (-0.5 * away * away).exp();
        }
    }
    Owned::new(size, |x, y, channel| {
        (30_000.0 + x as f64 - dx + levels[y * size.width + x] / (1 + channel) as f64).round()
            as u16
    })
}

#[track_caller]
fn check(size: Size, largest: f64, shifts: &[[f64; 2]]) {
    let reference = scene(1, size, largest, [0.0; 2]);
    let stack: Vec<_> =
        shifts.iter().map(|&shift| (shift, scene(1, size, largest, shift))).collect();
    for device in DEVICES.iter() {
        let mut registrar = Registrar::new(device, reference.view()).unwrap();
        for ([dx, dy], moving) in &stack {
            let found = registrar.register(moving.view()).unwrap();
            let (error, slack) = (
                (f64::from(found.dx) - dx).hypot(f64::from(found.dy) - dy),
                if [*dx, *dy] == [0.0; 2] { 1e-4 } else { 0.05 },
            );
            assert!(
                error < slack && found.score > 0.95,
                "{found:?} is not {dx}, {dy}: {size:?} on {device}"
            );
        }
    }
}

#[test]
fn a_stack_of_any_size_is_registered_to_a_twentieth_of_a_pixel() {
    property(
        8,
        (40_usize..200, 40_usize..140, 1_usize..=3, -0.3..0.3, -0.3..0.3),
        |(width, height, channels, across, down)| {
            check(
                Size::new(width, height, channels),
                4.0,
                &[[0.0; 2], [across * width as f64, down * height as f64], [0.5, -0.5]],
            );
        },
    );
}

#[test]
fn long_and_narrow_pictures_are_registered() {
    check(Size::new(2301, 60, 1), 6.0, &[[0.0; 2], [-611.3, 4.6]]);
    check(Size::new(45, 4200, 1), 6.0, &[[2.2, 77.7]]);
}

#[test]
fn the_score_outlasts_noise_and_is_low_for_another_scene_and_zero_for_none() {
    let size = Size::new(128, 101, 1);
    let (reference, moved) = (scene(1, size, 4.0, [0.0; 2]), scene(1, size, 4.0, [3.4, -7.2]));
    let noisy =
        Owned::new(size, |x, y, _| moved.at(x, y, 0) as f32 + 400.0 * noise(5, x, y) as f32);
    for device in DEVICES.iter() {
        let mut registrar = Registrar::new(device, reference.view()).unwrap();
        let found = registrar.register(noisy.view()).unwrap();
        assert!(found.score > 0.4 && (found.dx - 3.4).hypot(found.dy + 7.2) < 0.3, "{found:?}");
        assert!(registrar.register(scene(2, size, 4.0, [0.0; 2]).view()).unwrap().score < 0.3);
        assert_eq!(
            registrar.register(Owned::new(size, |_, _, _| 0.3).view()).unwrap(),
            Default::default()
        );
    }
}

#[test]
fn tiny_pictures_and_single_rows_have_not_moved_from_themselves() {
    for (device, (width, height)) in DEVICES
        .iter()
        .flat_map(|device| [(1, 1), (2, 3), (90, 1), (1, 9)].map(|sides| (device, sides)))
    {
        let picture =
            Owned::new(Size::new(width, height, 1), |x, y, _| (1e25 * noise(1, x, y)) as f32);
        let found =
            Registrar::new(device, picture.view()).unwrap().register(picture.view()).unwrap();
        assert!(found.dx.hypot(found.dy) < 1e-4, "{found:?} for {width}x{height} on {device}");
    }
}

/// The motion on the CPU, after checking that every device finds the same.
fn motion(
    reference: MaskedPicture<f32>,
    moving: MaskedPicture<f32>,
    options: RegisterOptions,
) -> Motion {
    let on = |device| {
        Registrar::with_options(device, reference, options).unwrap().motion_of(moving).unwrap()
    };
    let found = on(&DEVICES[0]);
    for other in DEVICES[1..].iter().map(on) {
        assert!((other.dx - found.dx).hypot(other.dy - found.dy) < 0.02, "{other:?} and {found:?}");
    }
    found
}

#[track_caller]
fn assert_shift(reference: &Owned<f32>, moving: &Owned<f32>, [dx, dy]: [f64; 2], slack: f64) {
    let [reference, moving] =
        [reference, moving].map(|own| MaskedPicture::new(&own.samples, own.size).unwrap());
    let found = motion(reference, moving, RegisterOptions::default());
    let error = (f64::from(found.dx) - dx).hypot(f64::from(found.dy) - dy);
    assert!(error < slack && found.score > 0.3, "{found:?} is not {dx}, {dy}");
}

/// A view of one scene through a sensor, which takes x, y and the scene's level there.
fn view(
    sides: [usize; 2],
    shift: [f64; 2],
    sensor: impl Fn(usize, usize, f64) -> f64,
) -> Owned<f32> {
    let whole = scene(1, Size::new(300, 260, 1), 5.0, shift);
    Owned::new(Size::new(sides[0], sides[1], 1), |x, y, _| sensor(x, y, whole.at(x, y, 0)) as f32)
}

fn plain(sides: [usize; 2], shift: [f64; 2]) -> Owned<f32> {
    view(sides, shift, |_, _, level| level)
}

#[test]
fn hot_pixels_dust_and_vignetting_do_not_hold_a_dim_scene_in_place() {
    let hot = |x: usize, y: usize, level: f64| if (x, y) == (77, 40) { 1e7 } else { level };
    let dusty = |x: usize, y: usize, level: f64| {
        let away = |left: f64, top: f64| (x as f64 - left).hypot(y as f64 - top);
        let speck = |at| {
            1.0 - 0.5
                * (-(away(200.0 * noise(1, at, 0), 160.0 * noise(1, at, 1)) / 3.0).powi(2)).exp()
        };
        level * (1.0 - (away(100.0, 80.0) / 170.0).powi(2)) * (0..12).map(speck).product::<f64>()
    };
    for sensor in [&hot as &dyn Fn(_, _, _) -> _, &dusty] {
        let [reference, moved] =
            [[0.0; 2], [-5.0, 3.0]].map(|shift| view([200, 160], shift, sensor));
        assert_shift(&reference, &moved, [-5.0, 3.0], 0.1);
    }
}

#[test]
fn noise_that_is_stronger_than_the_scene_costs_a_fraction_of_a_pixel() {
    let noisy = |seed| move |x, y, level| level + 2000.0 * noise(seed, x, y);
    let (reference, moved) =
        (view([256; 2], [0.0; 2], noisy(1)), view([256; 2], [2.3, -4.6], noisy(2)));
    assert_shift(&reference, &moved, [2.3, -4.6], 0.3);
}

#[test]
fn tiles_may_share_a_tenth_and_differ_in_size() {
    let reference = plain([160, 200], [0.0; 2]);
    for shift in [[-106.7, 2.4], [143.6, -3.3], [1.2, 120.5]] {
        assert_shift(&reference, &plain([160, 200], shift), shift, 0.2);
    }
    let part = plain([50, 40], [-70.4, -100.2]);
    assert_shift(&reference, &part, [-70.4, -100.2], 0.1);
    assert_shift(&part, &reference, [70.4, 100.2], 0.1);
}

#[test]
fn pixels_that_are_masked_or_nan_do_not_count() {
    let is_scene = |x: usize, y: usize| x > 100 && noise(3, x, y) > 0.2;
    let still = scene(2, Size::new(160, 120, 1), 5.0, [0.0; 2]);
    let [reference, moved] = [[0.0; 2], [4.4, 6.1]].map(|shift| {
        view(
            [160, 120],
            shift,
            |x, y, level| if is_scene(x, y) { level } else { still.at(x, y, 0) },
        )
    });
    assert_shift(&reference, &moved, [0.0; 2], 0.5);
    let mask = Vec::from_iter((0..160 * 120).map(|at| is_scene(at % 160, at / 160)));
    let [one, other] =
        [&reference, &moved].map(|own| MaskedPicture::from(own.view()).mask(&mask).unwrap());
    let found = motion(one, other, RegisterOptions::default());
    assert!((found.dx - 4.4).hypot(found.dy - 6.1) < 0.1, "{found:?}");

    let with_gaps = |shift| {
        view([160, 120], shift, |x, y, level| if is_scene(x, y) { level } else { f64::NAN })
    };
    assert_shift(&with_gaps([0.0; 2]), &with_gaps([4.4, 6.1]), [4.4, 6.1], 0.1);
    let nothing = MaskedPicture::new(&[f32::NAN; 900], Size::new(30, 30, 1)).unwrap();
    assert_eq!(motion(one, nothing, RegisterOptions::new(Model::Similarity)).score, 0.0);
}

#[test]
fn a_bound_on_the_shift_keeps_out_a_stronger_match_beyond_it() {
    let (near, far) = (plain([128; 2], [4.0, -2.0]), plain([128; 2], [-30.0, 9.0]));
    let both = Owned::new(near.size, |x, y, _| near.sample(x, y, 0) + 2.0 * far.sample(x, y, 0));
    for (most, [dx, dy]) in [(50.0, [-30.0, 9.0]), (8.0, [4.0, -2.0])] {
        let found = motion(
            plain([128; 2], [0.0; 2]).view().into(),
            both.view().into(),
            RegisterOptions::default().max_shift(most),
        );
        assert!((found.dx - dx).hypot(found.dy - dy) < 0.5, "{found:?}");
    }
}

#[test]
fn any_turn_and_scale_is_found_and_undone() {
    let waves = |x: f64, y: f64| {
        let wave = |at| {
            let (direction, frequency) =
                (TAU * noise(1, at, 0), 0.05 * 14_f64.powf(noise(1, at, 1)));
            (frequency * (x * direction.cos() + y * direction.sin()) + TAU * noise(1, at, 2)).sin()
        };
        (0..120).map(wave).sum::<f64>() as f32
    };
    let size = Size::new(141, 121, 1);
    let reference = Owned::new(size, |x, y, _| waves(x as f64 - 70.0, y as f64 - 60.0));
    for (model, angle, scale) in [
        (Model::Rigid, 4.0, 1.0),
        (Model::Rigid, -179.0, 1.0),
        (Model::Similarity, 77.0, 1.45),
        (Model::Similarity, -130.0, 0.7),
    ] {
        // Rows go down, so a turn anticlockwise takes what was on the right to a smaller y.
        let (sine, cosine) = f64::to_radians(angle).sin_cos();
        let moved = Owned::new(size, |x, y, _| {
            let (x, y) = ((x as f64 - 70.0 - 6.3) / scale, (y as f64 - 60.0 + 4.1) / scale);
            waves(x * cosine - y * sine, x * sine + y * cosine)
        });
        let mut registrar = Registrar::with_options(
            &DEVICES[0],
            reference.view().into(),
            RegisterOptions::new(model),
        )
        .unwrap();
        let found = registrar.motion_of(moved.view().into()).unwrap();
        let errors = [
            (f64::from(found.angle) - angle) / 0.05,
            (f64::from(found.scale) / scale - 1.0) / 1e-3,
            f64::from((found.dx - 6.3).hypot(found.dy + 4.1)) / 0.2,
        ];
        assert!(errors.iter().all(|error| error.abs() < 1.0) && found.score > 0.8, "{found:?}");
        let undone = registrar.undo(moved.view().into(), found).unwrap();
        assert!(
            (60 * 141 + 40..60 * 141 + 100)
                .all(|at| (undone[at] - reference.samples[at]).abs() < 0.5)
        );
    }
}

#[test]
fn unrelated_noise_scores_under_the_threshold() {
    for (seed, side) in [(1, 20), (3, 64), (5, 200)] {
        let [one, other] = [seed, seed + 1]
            .map(|seed| Owned::new(Size::new(side, side, 1), |x, y, _| noise(seed, x, y) as f32));
        for model in [Model::Shift, Model::Rigid] {
            let mut registrar = Registrar::with_options(
                &DEVICES[0],
                one.view().into(),
                RegisterOptions::new(model),
            )
            .unwrap();
            assert!(registrar.register(other.view()).unwrap().score < 0.3);
        }
    }
}
