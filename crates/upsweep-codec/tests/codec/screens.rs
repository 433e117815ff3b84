//! Text and flat colour within a frame.

use upsweep_codec::{Format, Frame, Layout, Preset, Rate, Stream, Tune};

use crate::harness::*;
use crate::pictures::*;
use crate::reference;

fn has_extension(packet: &[u8]) -> bool {
    matches!(packet[4..6], [1 | 2, 0])
}

fn assert_as_specified(stream: &Stream, coded: &[u8], frame: &Frame) {
    let planes = reference::decode(&stream.to_bytes(), coded);
    for (component, plane) in planes.iter().enumerate() {
        assert!(*plane == samples(frame, component), "{stream:?}, component {component}");
    }
}

#[test]
fn screens_of_every_layout_are_coded_alike_everywhere_and_as_specified() {
    let rates = [Rate::Lossless, Rate::Quality(70), Rate::MaxBytes(3500), Rate::Quality(97)];
    for (number, layout) in LAYOUTS.into_iter().enumerate() {
        let format = Format::new(251, 53, layout).with_depth([8, 10, 8, 12][number % 4]);
        let tune = [Tune::Psnr, Tune::Visual][number / 2 % 2];
        let stream = Stream::new(format, PRESETS[number % 2]).unwrap().with_tune(tune);
        let stream = stream.with_tiles_per_packet([32, 32, 7][number % 3]).unwrap();
        for rate in [rates[number % 4], rates[(number + 1) % 4]] {
            let coded = encode_everywhere(&stream, &screen(format), rate);
            assert!(stream.packets(&coded).any(has_extension), "{stream:?}, {rate:?}");
            let decoded = decode_everywhere(&stream, &coded).frame;
            assert_as_specified(&stream, &coded, &decoded);
            assert!(rate != Rate::Lossless || decoded == screen(format));
        }
    }
}

/// These take the most decisions that a tile can, and some are too long to be screen tiles.
#[test]
fn noise_between_lines_of_the_deepest_text_is_lossless() {
    let format = Format::new(130, 40, Layout::Rgba).with_depth(16);
    let frame = draw(format, |component, x, y| match y % 32 < [32, 22, 16, 9, 9][x / 32] {
        true => page(component, x, y + 6),
        false => hash((y * 200 + x) * 4 + component) as u16,
    });
    let stream = Stream::new(format, Preset::Best).unwrap().with_tune(Tune::Psnr);
    let coded = encode_everywhere(&stream, &frame, Rate::Lossless);
    assert!(stream.packets(&coded).any(has_extension));
    assert!(decode_everywhere(&stream, &coded).frame == frame);
}

#[test]
fn text_is_far_smaller_than_in_version_1_and_its_colours_stay_sharp() {
    let frame = screen(Format::new(640, 128, Layout::Yuv444));
    for preset in PRESETS {
        let first = Stream::new(frame.format(), preset).unwrap();
        let second = first.with_tune(Tune::Psnr);
        let [before, after] =
            [first, second].map(|stream| encode(&stream, &frame, Rate::Lossless).len());
        assert!(after < before / 2, "{after} against {before}");
        let [before, after] = [first, second].map(|stream| {
            psnr(&decode(&stream, &encode(&stream, &frame, Rate::MaxBytes(30_000))), &frame)
        });
        assert!(after > before + 6.0, "{after} dB against {before}");
    }
}

#[test]
fn a_photograph_has_the_packets_of_version_1() {
    let frame = draw(Format::new(200, 90, Layout::Yuv420), |component, x, y| {
        landscape(component, x as f64, y as f64)
    });
    for (preset, rate) in PRESETS.into_iter().zip([Rate::default(), Rate::Lossless]) {
        let first = Stream::new(frame.format(), preset).unwrap();
        let [before, after] = [first, first.with_tune(Tune::Psnr)].map(|stream| {
            let coded = encode(&stream, &frame, rate);
            Vec::from_iter(stream.packets(&coded).map(|packet| packet[..packet.len() - 4].to_vec()))
        });
        assert!(before == after);
    }
}
