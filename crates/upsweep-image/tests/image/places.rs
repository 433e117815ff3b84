//! The best places of a template.

use upsweep_image::{FindOptions, MatchMethod, Matcher, Size, Surface, Template};

use crate::devices::{DEVICES, property};
use crate::matching::METHODS;
use crate::pictures::{Owned, noise, noisy_bytes, places};

/// Goes through all places from the best, and keeps each that overlaps none kept.
fn plain(
    scores: &Surface,
    template: Size,
    method: MatchMethod,
    threshold: f32,
) -> Vec<(usize, usize)> {
    let sign = if method.is_distance() { -1.0 } else { 1.0 };
    let goodness = |&(x, y): &(usize, usize)| sign * scores.values[y * scores.width + x];
    let mut all: Vec<_> = places(scores.width, scores.height)
        .filter(|place| goodness(place) >= sign * threshold)
        .collect();
    all.sort_by(|a, b| goodness(b).partial_cmp(&goodness(a)).unwrap());
    let mut kept: Vec<(usize, usize)> = Vec::new();
    for (x, y) in all {
        if kept.iter().all(|other| {
            other.0.abs_diff(x) >= template.width || other.1.abs_diff(y) >= template.height
        }) {
            kept.push((x, y));
        }
    }
    kept
}

#[test]
fn the_best_places_at_every_length_are_those_of_a_plain_search() {
    property(
        12,
        (1_usize..140, 1_usize..300, 1_usize..40, 1_usize..8, 0_usize..6, 0_usize..40),
        |(across, down, width, height, method, top)| {
            // Flat stripes make ties.
            let picture = Owned::new(Size::new(across + width, down + height, 1), |x, y, _| {
                if y % 40 > 20 { 7 } else { (256.0 * noise(1, x, y)) as u8 }
            });
            let (template, method) = (
                Template::new(noisy_bytes(2, Size::new(width, height, 1)).view()).unwrap(),
                METHODS[method],
            );
            for device in DEVICES.iter() {
                let mut matcher = Matcher::new(device, &template, method);
                let scores = matcher.scores(picture.view()).unwrap();
                let threshold = scores.values[scores.values.len() / 3];
                for top in [top, usize::MAX] {
                    let options = FindOptions::new().top(top).threshold(threshold);
                    let found = matcher.find(picture.view(), options).unwrap();
                    let expected =
                        plain(&scores, template.size(), method, threshold).into_iter().take(top);
                    assert!(
                        found
                            .iter()
                            .map(|place| (place.column as usize, place.row as usize))
                            .eq(expected),
                        "on {device}"
                    );
                    for (own, other) in found.iter().zip(matcher.find_in(&scores, options).unwrap())
                    {
                        assert_eq!(own.score, other.score);
                        assert!(
                            (own.x - other.x).abs() + (own.y - other.y).abs() < 0.01,
                            "{own:?} is not {other:?} on {device}"
                        );
                    }
                }
            }
        },
    );
}

#[test]
fn a_place_between_pixels_is_found_and_a_perfect_one_is_not_moved() {
    let blobs = |size, left: f64, top: f64| {
        Owned::new(size, move |x, y, _| {
            let blob = |number| {
                (x as f64 - left - 8.0 - 16.0 * noise(1, number, 0))
                    .hypot(y as f64 - top - 8.0 - 16.0 * noise(2, number, 0))
            };
            (0..9).map(|number| (-blob(number).powi(2) / 8.0).exp() as f32).sum::<f32>()
        })
    };
    let template = Template::new(blobs(Size::new(32, 32, 1), 0.0, 0.0).view()).unwrap();
    for (device, method) in DEVICES
        .iter()
        .flat_map(|device| [MatchMethod::Zncc, MatchMethod::Ssd].map(|method| (device, method)))
    {
        let mut matcher = Matcher::new(device, &template, method);
        for (x, y, slack) in [(20.3, 11.6, 0.03), (17.0, 5.0, 0.0), (0.0, 28.0, 0.0)] {
            let best = matcher
                .find(blobs(Size::new(70, 60, 1), x, y).view(), FindOptions::new())
                .unwrap()[0];
            assert!(
                (f64::from(best.x) - x).abs().max((f64::from(best.y) - y).abs()) <= slack,
                "{best:?} on {device}"
            );
        }
    }
}

#[test]
fn identical_windows_come_in_reading_order() {
    let copies = [(300, 10), (20, 50), (200, 50), (100, 150), (350, 250), (5, 280)];
    let template = noisy_bytes(2, Size::new(16, 16, 1));
    // The copies are the template itself, and then all a little unlike it.
    for mask in [0xff, 0xe0] {
        let picture = Owned::new(Size::new(400, 300, 1), |x, y, _| {
            let within =
                copies.iter().map(|&(left, top)| (x.wrapping_sub(left), y.wrapping_sub(top)));
            let mut copied = within
                .filter(|&(x, y)| x < 16 && y < 16)
                .map(|(x, y)| template.samples[16 * y + x] & mask);
            copied.next().unwrap_or((256.0 * noise(1, x, y)) as u8)
        });
        for (device, method) in
            DEVICES.iter().flat_map(|it| [MatchMethod::Zncc, MatchMethod::Ssd].map(|own| (it, own)))
        {
            let mut matcher =
                Matcher::new(device, &Template::new(template.view()).unwrap(), method);
            for top in [1, 4, 6] {
                let found = matcher.find(picture.view(), FindOptions::new().top(top)).unwrap();
                let places: Vec<_> =
                    found.iter().map(|it| (it.column as usize, it.row as usize)).collect();
                assert_eq!(places, copies[..top], "{method:?} on {device}");
                assert!(found.iter().all(|place| place.score == found[0].score));
            }
        }
    }
}
