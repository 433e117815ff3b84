//! Every device writes the same bytes, and decodes them as the format says.

use proptest::sample::select;
use upsweep_codec::{Device, Encoder, Format, Frame, Layout, Preset, Rate, Stream, Tune};

use crate::harness::{decode, decode_everywhere, encode, encode_everywhere, property, streams};
use crate::pictures::{LAYOUTS, checkerboard, errors, noise, patchwork, psnr, samples};
use crate::reference;

#[track_caller]
fn round_trip(stream: &Stream, frame: &Frame, rate: Rate) -> Frame {
    let coded = encode_everywhere(stream, frame, rate);
    assert!((stream.min_coded_len()..=stream.max_coded_len()).contains(&coded.len()));
    let decoded = decode_everywhere(stream, &coded);
    assert_eq!(decoded.lost, []);
    for (component, expected) in reference::decode(&stream.to_bytes(), &coded).iter().enumerate() {
        assert!(
            samples(&decoded.frame, component) == *expected,
            "component {component} of {stream:?} at {rate:?}"
        );
    }
    assert!(rate != Rate::Lossless || decoded.frame == *frame, "{stream:?} is not lossless");
    decoded.frame
}

#[test]
fn every_layout_in_both_presets() {
    for (layout, depth) in LAYOUTS.into_iter().zip([8, 10, 8, 12, 8, 10, 12, 8, 8, 10, 8]) {
        let frame = patchwork(Format::new(101, 75, layout).with_depth(depth));
        for stream in streams(frame.format()) {
            let quality = psnr(&round_trip(&stream, &frame, Rate::default()), &frame);
            let least = if stream.tune() == Tune::Psnr { 37.0 } else { 29.0 };
            assert!(quality > least, "{stream:?}: {quality} dB");
            round_trip(&stream, &frame, Rate::Lossless);
        }
    }
}

#[test]
fn frames_at_every_length_of_packet() {
    let rates = select(vec![
        Rate::Lossless,
        Rate::Quality(1),
        Rate::Quality(60),
        Rate::Quality(95),
        Rate::MaxBytes(5000),
    ]);
    let layouts = select(vec![Layout::Yuv420, Layout::Rgb]);
    property(
        20,
        (1..130_u32, 1..330_u32, layouts, 0..4_usize, 1..=32_usize, rates),
        |(width, height, layout, kind, tiles, rate)| {
            let frame = patchwork(Format::new(width, height, layout));
            round_trip(
                &streams(frame.format())[kind].with_tiles_per_packet(tiles).unwrap(),
                &frame,
                rate,
            );
        },
    );
}

#[test]
fn odd_sizes_have_no_coloured_edge() {
    for (width, height) in [(1, 1), (7, 5), (17, 1713), (33, 1)] {
        let frame =
            crate::pictures::draw(Format::new(width, height, Layout::Yuv420), |component, _, _| {
                [50_000, 9000, 61_000][component]
            });
        assert_eq!(
            frame.bytes().len() as u32,
            width * height + 2 * width.div_ceil(2) * height.div_ceil(2)
        );
        for stream in streams(frame.format()) {
            let back = round_trip(&stream, &frame, Rate::default());
            assert!(errors(&back, &frame).iter().all(|&error| error <= 1), "{width}x{height}");
        }
    }
}

#[test]
fn extremes_at_the_finest_quality_do_not_overflow() {
    for format in
        [Format::new(70, 40, Layout::Rgb), Format::new(70, 40, Layout::Rgba).with_depth(12)]
    {
        for frame in [
            noise(format),
            checkerboard(format, 0),
            checkerboard(format, 4),
            checkerboard(format, 5),
        ] {
            for stream in streams(format) {
                let back = round_trip(&stream, &frame, Rate::Quality(100));
                // A busy tile's step is up to 11/4 times the finest.
                let levels = if stream.tune() == Tune::Psnr { 1 } else { 2 };
                let worst = errors(&back, &frame).into_iter().max().unwrap();
                assert!(worst <= levels << (format.depth - 8), "{stream:?} is off by {worst}");
            }
        }
    }
}

#[test]
fn sixteen_bits_are_lossless_at_their_extremes() {
    let format = Format::new(70, 40, Layout::Rgba).with_depth(16);
    for frame in
        [noise(format), checkerboard(format, 0), checkerboard(format, 4), patchwork(format)]
    {
        round_trip(&Stream::new(format, Preset::Fast).unwrap(), &frame, Rate::Lossless);
    }
}

#[test]
fn the_longest_sides_go_there_and_back() {
    for (width, height) in [(16384, 3), (3, 16384)] {
        let frame = patchwork(Format::new(width, height, Layout::Yuv420));
        let stream = Stream::new(frame.format(), Preset::Fast).unwrap();
        assert!(decode(&stream, &encode(&stream, &frame, Rate::Lossless)) == frame);
    }
}

#[test]
#[cfg(feature = "gpu")]
#[ignore = "takes minutes without a real GPU"]
fn the_largest_frames_are_the_same_on_a_gpu() {
    let gpu = Device::gpu().unwrap();
    for (width, height, layout, preset) in
        [(7680, 4320, Layout::Yuv420, Preset::Best), (16384, 16384, Layout::Grey, Preset::Fast)]
    {
        let frame = patchwork(Format::new(width, height, layout));
        let (stream, rate) = (
            Stream::new(frame.format(), preset).unwrap().with_tune(Tune::Visual),
            Rate::MaxBytes(frame.bytes().len() / 10),
        );
        let coded = encode(&stream, &frame, rate);
        assert!(Encoder::new(&gpu, &stream).encode(&frame, rate).unwrap() == coded);
        assert!(
            upsweep_codec::Decoder::new(&gpu, &stream).decode(&coded).unwrap().frame
                == decode(&stream, &coded)
        );
    }
}

#[test]
fn bad_settings_are_refused_by_name() {
    let message = |error: upsweep_codec::Error| error.to_string();
    for (width, height) in [(0, 5), (5, 16385), (u32::MAX, u32::MAX)] {
        let refusal =
            Stream::new(Format::new(width, height, Layout::Rgb), Preset::Fast).unwrap_err();
        assert!(message(refusal).contains("outside 1x1 to 16384x16384"));
    }
    let format = Format::new(20, 20, Layout::Grey);
    let stream = Stream::new(format, Preset::Fast).unwrap();
    assert!(message(stream.with_tiles_per_packet(33).unwrap_err()).contains("1 to 32"));

    let refusal = |stream: &Stream, frame: &Frame, rate| {
        message(Encoder::new(&Device::cpu(), stream).encode(frame, rate).unwrap_err())
    };
    let (frame, deep) = (noise(format), noise(format.with_depth(16)));
    assert!(refusal(&stream, &frame, Rate::Quality(0)).contains("1 to 100"));
    assert!(refusal(&stream, &frame, Rate::MaxBytes(15)).contains("below the 16"));
    assert!(
        refusal(&stream, &deep, Rate::Lossless)
            .contains("at 16 bits, but the stream is 20x20 Grey at 8")
    );
    assert!(
        refusal(&Stream::new(deep.format(), Preset::Fast).unwrap(), &deep, Rate::default())
            .contains("losslessly")
    );
}
