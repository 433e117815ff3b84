use std::f64::consts::TAU;

use upsweep_image::{Registrar, Size};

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
fn a_picture_longer_than_a_transform_is_registered_in_two_steps() {
    check(Size::new(2301, 60, 1), 6.0, &[[0.0; 2], [-611.3, 4.6]]);
    check(Size::new(45, 4200, 1), 6.0, &[[2.2, 77.7]]);
}

#[test]
fn the_score_falls_with_noise_and_is_low_for_another_scene_and_zero_for_none() {
    let size = Size::new(128, 101, 1);
    let (reference, moved) = (scene(1, size, 4.0, [0.0; 2]), scene(1, size, 4.0, [3.4, -7.2]));
    let noisy =
        Owned::new(size, |x, y, _| moved.at(x, y, 0) as f32 + 400.0 * noise(5, x, y) as f32);
    for device in DEVICES.iter() {
        let mut registrar = Registrar::new(device, reference.view()).unwrap();
        let found = registrar.register(noisy.view()).unwrap();
        assert!(
            (0.4..0.95).contains(&found.score) && (found.dx - 3.4).hypot(found.dy + 7.2) < 0.3,
            "{found:?}"
        );
        assert!(registrar.register(scene(2, size, 4.0, [0.0; 2]).view()).unwrap().score < 0.35);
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
