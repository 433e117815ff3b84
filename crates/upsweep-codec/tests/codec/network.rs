use upsweep_codec::{Assembled, Assembler, Device, Encoder, Format, Layout, Preset, Rate, Stream};

use crate::pictures::patchwork;

fn coded_frames(count: usize) -> (Stream, Vec<Vec<u8>>) {
    let frame = patchwork(Format::new(40, 16, Layout::Grey));
    let stream =
        Stream::new(frame.format(), Preset::Fast).unwrap().with_tiles_per_packet(1).unwrap();
    let mut encoder = Encoder::new(&Device::cpu(), &stream);
    (stream, (0..count).map(|_| encoder.encode(&frame, Rate::Quality(20)).unwrap()).collect())
}

fn summary(frames: &[Assembled]) -> Vec<(u32, usize)> {
    frames.iter().map(|frame| (frame.number, frame.missing)).collect()
}

#[test]
fn packets_out_of_order_and_repeated_make_the_same_frames_past_the_wrap_of_numbers() {
    let (stream, frames) = coded_frames(4100);
    let (mut assembler, mut found) = (Assembler::new(&stream), Vec::new());
    for pair in frames.chunks(2) {
        for (frame, packet) in [(1, 2), (0, 1), (0, 1), (1, 0), (0, 2), (0, 0), (0, 2), (1, 1)] {
            found.extend(assembler.push(stream.packets(&pair[frame]).nth(packet).unwrap()));
        }
    }
    assert!(found.iter().map(|frame| &frame.coded).eq(&frames));
    assert_eq!(summary(&found[4095..4098]), [(4095, 0), (0, 0), (1, 0)]);
}

#[test]
fn a_frame_with_a_gap_comes_out_when_it_can_wait_no_longer() {
    let (stream, frames) = coded_frames(6);
    let packet = |frame: usize, index| stream.packets(&frames[frame]).nth(index).unwrap();
    let mut assembler = Assembler::new(&stream);
    let mut push = |bytes: &[u8]| assembler.push(bytes);
    for bytes in [packet(0, 0), packet(0, 2), &packet(0, 1)[4..], b"", packet(1, 0), packet(1, 1)] {
        assert_eq!(push(bytes), []);
    }
    let two = push(packet(1, 2));
    assert_eq!(summary(&two), [(0, 1), (1, 0)]);
    assert!(stream.packets(&two[0].coded).eq([packet(0, 0), &[], packet(0, 2)]));

    for bytes in [packet(0, 1), packet(3, 0), packet(4, 0)] {
        assert_eq!(push(bytes), []);
    }
    assert_eq!(summary(&push(packet(5, 0))), [(3, 2)]);
    assert_eq!(summary(&assembler.flush()), [(4, 2), (5, 2)]);
}
