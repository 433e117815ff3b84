//! What the pictures and the sizes come to.

use std::collections::HashSet;

use upsweep_codec::{Format, Layout, Preset, Rate, Stream, Tune};

use crate::harness::{decode, encode, encode_everywhere, streams};
use crate::pictures::{checkerboard, draw, errors, hash, noise, patchwork, psnr, samples};

const FORMAT: fn() -> Format = || Format::new(200, 280, Layout::Yuv420);

#[test]
fn a_cap_holds_and_is_met_within_five_percent() {
    for frame in [patchwork(FORMAT()), noise(FORMAT())] {
        for stream in streams(FORMAT()) {
            for cap in [1000, 2222, 4000, 7000, 12_000, 19_999, 30_000] {
                let len = encode(&stream, &frame, Rate::MaxBytes(cap)).len();
                assert!((cap - cap / 20..=cap).contains(&len), "{stream:?} took {len} of {cap}");
            }
        }
    }
}

/// All its coefficients vanish at one step, so the cap is met only by giving the packets two.
#[test]
fn a_cap_is_met_where_no_one_step_would_do() {
    let frame = draw(Format::new(256, 512, Layout::Grey), |_, x, _| [30_000, 34_000][x / 4 % 2]);
    for stream in streams(frame.format()) {
        let stream = stream.with_tiles_per_packet(2).unwrap();
        let cap = stream.min_coded_len() + 600;
        let coded = encode_everywhere(&stream, &frame, Rate::MaxBytes(cap));
        assert!((cap - cap / 20..=cap).contains(&coded.len()), "{} of {cap}", coded.len());
        let steps: HashSet<_> = stream.packets(&coded).map(|packet| &packet[4..6]).collect();
        assert_eq!(steps.len(), 2, "{stream:?}");
    }
}

#[test]
fn every_device_meets_a_cap_with_the_same_bytes() {
    let [fast, best, visual_fast, visual_best] = streams(FORMAT());
    for (frame, stream) in [
        (patchwork(FORMAT()), best),
        (patchwork(FORMAT()), visual_best),
        (noise(FORMAT()), fast),
        (noise(FORMAT()), visual_fast),
        (checkerboard(FORMAT(), 0), visual_fast),
    ] {
        for cap in [stream.min_coded_len(), 3000, usize::MAX] {
            let coded = encode_everywhere(&stream, &frame, Rate::MaxBytes(cap));
            assert!(coded.len() <= cap);
            let quality = psnr(&decode(&stream, &coded), &frame);
            assert!(
                cap < usize::MAX || quality > if stream.tune() == Tune::Psnr { 60.0 } else { 56.0 },
                "{quality} dB with no limit"
            );
        }
    }
}

#[test]
fn higher_quality_is_larger_and_closer_and_best_beats_fast() {
    let (frame, fast) = (patchwork(FORMAT()), Stream::new(FORMAT(), Preset::Fast).unwrap());
    let points = [10, 50, 70, 80, 90, 97].map(|quality| {
        let coded = encode(&fast, &frame, Rate::Quality(quality));
        (coded.len(), psnr(&decode(&fast, &coded), &frame))
    });
    assert!(
        points.windows(2).all(|pair| pair[0].0 < pair[1].0 && pair[0].1 < pair[1].1),
        "{points:?}"
    );
    let best = Stream::new(FORMAT(), Preset::Best).unwrap();
    let (len, quality) = points[2];
    assert!(
        psnr(&decode(&best, &encode(&best, &frame, Rate::MaxBytes(len))), &frame) > quality + 0.5
    );
}

/// The upper half is a faint wave, as in a sky, and the lower half is noise.
#[test]
fn the_visual_tune_moves_error_from_smooth_areas_into_texture() {
    let frame = draw(Format::new(256, 128, Layout::Grey), |_, x, y| match y {
        ..64 => (30_000.0 + 1500.0 * (x as f64 / 7.0).sin() * (y as f64 / 9.0).cos()) as u16,
        _ => 20_000 + (hash(256 * y + x) % 20_000) as u16,
    });
    let [fast, best, visual_fast, visual_best] = streams(frame.format());
    let squared_errors = |stream: Stream| {
        let back = decode(&stream, &encode(&stream, &frame, Rate::MaxBytes(4000)));
        let squares: Vec<_> = errors(&back, &frame).iter().map(|error| error * error).collect();
        [0, 1].map(|half| squares[half * 256 * 64..][..256 * 64].iter().sum::<i32>())
    };
    for pair in [[fast, visual_fast], [best, visual_best]] {
        let [flat, visual] = pair.map(squared_errors);
        assert!(2 * visual[0] < flat[0] && visual[1] > flat[1], "{flat:?} and {visual:?}");
    }
}

#[test]
fn the_psnr_tune_is_no_worse_than_version_1() {
    let (frame, rate) = (patchwork(FORMAT()), Rate::MaxBytes(FORMAT().frame_len() / 8));
    for old in &streams(FORMAT())[..2] {
        let [old, new] = [*old, old.with_tune(Tune::Psnr)].map(|stream| {
            (stream.version(), psnr(&decode(&stream, &encode(&stream, &frame, rate)), &frame))
        });
        assert!((old.0, new.0) == (1, 2) && new.1 > old.1 - 0.1, "{new:?} against {old:?}");
    }
}

#[test]
fn ten_generations_lose_under_a_fifth_of_a_decibel() {
    for (layout, preset) in [
        (Layout::Yuv420, Preset::Fast),
        (Layout::Yuv420, Preset::Best),
        (Layout::Rgb, Preset::Best),
    ] {
        let frame = patchwork(Format::new(128, 96, layout));
        let stream = Stream::new(frame.format(), preset).unwrap();
        let next = |before: &_| Some(decode(&stream, &encode(&stream, before, Rate::Quality(75))));
        let psnrs: Vec<_> = std::iter::successors(next(&frame), next)
            .take(10)
            .map(|copy| psnr(&copy, &frame))
            .collect();
        assert!(psnrs[0] - psnrs[9] < 0.2, "{layout:?} {preset:?}: {psnrs:?}");
    }
}

#[test]
fn a_slow_deep_gradient_gains_no_bands() {
    for pixels_per_level in [4, 9, 40] {
        let frame = draw(Format::new(1024, 64, Layout::Grey).with_depth(10), |_, x, _| {
            (300 + x / pixels_per_level) as u16 * 64
        });
        for stream in streams(frame.format()) {
            let back = decode(&stream, &encode(&stream, &frame, Rate::default()));
            let row = &samples(&back, 0)[..1024];
            let highest_step = row.windows(2).map(|pair| (pair[1] - pair[0]).abs()).max().unwrap();
            let worst = errors(&back, &frame).into_iter().max().unwrap();
            // Rounding to 8 bits would make steps of 4.
            assert!(
                highest_step <= 8 / pixels_per_level as i32 + 1 && worst <= 2,
                "{stream:?}: steps of {highest_step}, off by {worst}"
            );
        }
    }
}

#[test]
fn opaque_alpha_stays_opaque_and_flat_tiles_cost_next_to_nothing() {
    let frame = draw(Format::new(512, 256, Layout::Rgba), |component, _, _| {
        [3000, 40_000, 20_000, u16::MAX][component]
    });
    for stream in streams(frame.format()) {
        let coded = encode(&stream, &frame, Rate::Quality(5));
        assert!(coded.len() < 2 * stream.min_coded_len(), "{} bytes", coded.len());
        assert!(samples(&decode(&stream, &coded), 3).iter().all(|&alpha| alpha == 255));
    }
}
