use upsweep_codec::{Assembled, Assembler, Device, Encoder, Format, Layout, Preset, Rate, Stream};

use crate::harness::decode_everywhere;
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

#[test]
fn a_sender_that_starts_again_is_followed() {
    let (stream, frames) = coded_frames(2100);
    let send = |assembler: &mut Assembler, numbers: std::ops::Range<usize>, lost: usize| {
        let packets = frames[numbers].iter().flat_map(|frame| stream.packets(frame).skip(lost));
        summary(&packets.flat_map(|packet| assembler.push(packet)).collect::<Vec<_>>())
    };
    for sent in [3, 50, 2000, 2100] {
        for first in [0, 1].into_iter().filter(|first| first + 2 < sent) {
            let mut assembler = Assembler::new(&stream);
            send(&mut assembler, 0..sent, 0);
            assert_eq!(
                send(&mut assembler, first..first + 2, 0),
                [(first as u32, 0), (first as u32 + 1, 0)]
            );
        }
    }
    let mut assembler = Assembler::new(&stream);
    send(&mut assembler, 0..50, 0);
    assert_eq!(send(&mut assembler, 45..50, 0), [], "repeats are no new start");
    assert_eq!(send(&mut assembler, 0..1, 0), [], "nor is one stray frame");
    assert_eq!(send(&mut assembler, 50..51, 0), [(50, 0)]);
    assert_eq!(send(&mut assembler, 0..4, 1), [(0, 1), (1, 1)]);
}

#[test]
fn a_packet_that_an_earlier_frame_left_behind_is_lost() {
    let (stream, frames) = coded_frames(4097);
    for (earlier, later) in [(0, 1), (7, 20), (4095, 4096)] {
        for stale in [&[0][..], &[2], &[0, 1]] {
            let mut coded = frames[later].clone();
            for &index in stale {
                let [old, new] = [earlier, later]
                    .map(|frame| stream.packets(&frames[frame]).nth(index).unwrap());
                let start = new.as_ptr().addr() - frames[later].as_ptr().addr();
                coded[start..][..new.len()].copy_from_slice(old);
            }
            let areas: Vec<_> = stale.iter().flat_map(|&index| stream.areas_of(index)).collect();
            let decoded = decode_everywhere(&stream, &coded);
            assert_eq!(decoded.lost, areas);
            #[cfg(feature = "gpu")]
            for gpu in crate::harness::GPUS.iter() {
                let plan = upsweep_codec::Decode::builder(&stream).build(gpu).unwrap();
                let [coded, frame, lost] =
                    [&coded[..], &[0; 40 * 16], &[7; 12]].map(|it| gpu.upload(it).unwrap());
                crate::plans::submit(gpu, |encoder| plan.record(encoder, &coded, &frame, &lost))
                    .unwrap();
                assert_eq!(
                    gpu.download::<u32>(&lost).unwrap(),
                    [0, 1, 2].map(|it| u32::from(stale.contains(&it)))
                );
                assert_eq!(gpu.download::<u8>(&frame).unwrap(), decoded.frame.bytes());
            }
        }
    }
}
