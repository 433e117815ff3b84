//! What is lost or damaged spoils its own area, is reported, and comes out the same on every device.

use upsweep_codec::{
    Area, Concealment, Damage, Decoder, Error, Format, Frame, Layout, Preset, Rate, Stream,
};

use crate::harness::{agreed, decode, decode_everywhere, encode, streams};
use crate::pictures::{draw, errors, hash, noise, patchwork, samples};

/// A coded frame, with each packet changed by `change`.
pub fn altered(stream: &Stream, coded: &[u8], change: impl Fn(usize, &mut Vec<u8>)) -> Vec<u8> {
    let (mut index, mut body) = (Vec::new(), Vec::new());
    for (number, mut packet) in stream.packets(coded).map(Vec::from).enumerate() {
        change(number, &mut packet);
        body.extend(packet);
        index.extend(((stream.packet_count() + body.len() / 4) as u32).to_le_bytes());
    }
    [index, body].concat()
}

/// Appends the checksum that makes a packet pass.
pub fn append_crc(stream: &Stream, packet: &mut Vec<u8>) {
    let stream_crc = u32::from_le_bytes(*stream.to_bytes().last_chunk().unwrap());
    packet.extend((crc32fast::hash(packet) ^ stream_crc).to_le_bytes());
}

/// Checks that `found` is `inside` within the areas, if that is given, and `outside` elsewhere.
#[track_caller]
pub fn assert_patched(found: &Frame, areas: &[Area], inside: Option<&Frame>, outside: &Frame) {
    let format = found.format();
    for (component, plane) in format.planes().enumerate() {
        let [across, down] = format.layout.subsampling(component);
        for (x, y) in (0..plane.height).flat_map(|y| (0..plane.width).map(move |x| (x, y))) {
            let holds = |area: &Area| {
                ((x as u32) << across).wrapping_sub(area.x) < area.width
                    && ((y as u32) << down).wrapping_sub(area.y) < area.height
            };
            let expected = if areas.iter().any(holds) { inside } else { Some(outside) };
            let at = plane.index(x, y);
            assert!(
                expected.is_none_or(|frame| frame.sample(at) == found.sample(at)),
                "component {component} at {x},{y}"
            );
        }
    }
}

#[test]
fn a_lost_or_flipped_packet_spoils_only_its_own_area() {
    for (layout, preset, rate) in [
        (Layout::Yuv420, Preset::Fast, Rate::default()),
        (Layout::Rgb, Preset::Best, Rate::Lossless),
    ] {
        let frame = patchwork(Format::new(117, 301, layout));
        let stream = Stream::new(frame.format(), preset).unwrap().with_tiles_per_packet(3).unwrap();
        let coded = encode(&stream, &frame, rate);
        let (clean, hit) = (decode(&stream, &coded), [0, 4, 5, 6, 9, stream.packet_count() - 1]);
        let damaged = altered(&stream, &coded, |number, packet| {
            match hit.iter().position(|&at| at == number) {
                Some(place) if place % 2 == 0 => packet.clear(),
                Some(place) => packet[2 * place] ^= 4,
                None => {}
            }
        });
        let decoded = decode_everywhere(&stream, &damaged);
        assert_eq!(decoded.lost, hit.map(|packet| stream.areas_of(packet)).concat());
        assert_patched(&decoded.frame, &decoded.lost, None, &clean);

        let before = noise(frame.format());
        let kept = agreed("keeping", |device| {
            let mut frame = before.clone();
            assert_eq!(
                Decoder::new(device, &stream)
                    .decode_into(&damaged, &mut frame, Concealment::Keep)
                    .unwrap(),
                decoded.lost
            );
            frame
        });
        assert_patched(&kept, &decoded.lost, Some(&before), &clean);
    }
}

#[test]
fn the_packets_cover_each_pixel_once() {
    let stream = Stream::new(Format::new(117, 301, Layout::Grey), Preset::Fast)
        .unwrap()
        .with_tiles_per_packet(11)
        .unwrap();
    let mut covered = vec![0; 117 * 301];
    for Area { x, y, width, height } in
        (0..=stream.packet_count()).flat_map(|packet| stream.areas_of(packet))
    {
        (y..y + height)
            .for_each(|y| (x..x + width).for_each(|x| covered[(y * 117 + x) as usize] += 1));
    }
    assert!(covered.iter().all(|&times| times == 1));
}

#[test]
fn a_gap_in_a_gradient_is_bridged() {
    let frame = draw(Format::new(64, 100, Layout::Yuv420), |_, x, y| (500 * y + 90 * x) as u16);
    let stream =
        Stream::new(frame.format(), Preset::Fast).unwrap().with_tiles_per_packet(4).unwrap();
    let damaged = altered(&stream, &encode(&stream, &frame, Rate::Lossless), |number, packet| {
        packet.truncate(if matches!(number, 2 | 3) { 0 } else { usize::MAX })
    });
    assert!(
        errors(&decode_everywhere(&stream, &damaged).frame, &frame).iter().all(|&error| error <= 1)
    );
}

#[test]
fn any_bytes_decode_and_are_reported() {
    let frame = patchwork(Format::new(90, 70, Layout::Yuv420));
    let stream =
        Stream::new(frame.format(), Preset::Fast).unwrap().with_tiles_per_packet(4).unwrap();
    let (coded, foreign) = (
        encode(&stream, &frame, Rate::default()),
        stream.with_frame_rate(upsweep_codec::Ratio(1, 1)),
    );
    let everything: Vec<_> =
        (0..stream.packet_count()).flat_map(|packet| stream.areas_of(packet)).collect();
    for bytes in [
        vec![],
        vec![0xff; 3],
        vec![0xff; 5000],
        vec![0; 5000],
        frame.bytes().to_vec(),
        encode(&foreign, &frame, Rate::default()),
    ] {
        let decoded = decode_everywhere(&stream, &bytes);
        assert_eq!(decoded.lost, everything);
        assert!(samples(&decoded.frame, 0).iter().all(|&sample| sample == 128));
    }
    let clean = decode(&stream, &coded);
    let mut wrong_index = coded.clone();
    wrong_index[9] ^= 0x40;
    for bytes in [&coded[..coded.len() - 1], &coded[..coded.len() / 2], &wrong_index] {
        let decoded = decode_everywhere(&stream, bytes);
        assert!(!decoded.lost.is_empty() && decoded.lost != everything);
        assert_patched(&decoded.frame, &decoded.lost, None, &clean);
    }
}

/// These get past the checksum, to the decoders themselves.
#[test]
fn forged_packets_give_the_same_on_every_device() {
    let frame = patchwork(Format::new(128, 640, Layout::Yuv420));
    for (seed, rate) in
        [Rate::Lossless, Rate::Quality(30), Rate::Quality(90)].into_iter().enumerate()
    {
        for stream in streams(frame.format()) {
            let stream = stream.with_tiles_per_packet(1 + seed).unwrap();
            let forged = altered(&stream, &encode(&stream, &frame, rate), |number, packet| {
                let random = |turn: usize| hash(1000 * (number + 1000 * seed) + turn) as usize;
                packet.truncate(packet.len() - 4);
                let len = packet.len();
                match number % 5 {
                    0 => packet[4 + random(0) % (len - 4)] ^= 1 << (random(1) % 8),
                    1 => packet[4..]
                        .iter_mut()
                        .zip(0..)
                        .for_each(|(byte, turn)| *byte = random(turn) as u8),
                    2 => packet.truncate(random(0) % len / 4 * 4),
                    3 => packet.extend((0..4 * (random(0) % 900)).map(|turn| random(turn) as u8)),
                    _ => packet[4..6]
                        .copy_from_slice(&(random(0) as u16 >> (number % 16)).to_le_bytes()),
                }
                append_crc(&stream, packet);
            });
            assert!(!decode_everywhere(&stream, &forged).lost.is_empty());
        }
    }
}

#[test]
fn a_bad_description_is_refused_by_its_cause() {
    let bytes = Stream::new(Format::new(9, 9, Layout::Rgb), Preset::Best).unwrap().to_bytes();
    let cause = |bytes: &[u8]| match Stream::from_bytes(bytes) {
        Err(Error::Damaged { damage, .. }) => damage,
        other => panic!("{other:?}"),
    };
    assert_eq!(cause(b"GIF89a"), Damage::Foreign);
    (1..bytes.len()).for_each(|len| assert_eq!(cause(&bytes[..len]), Damage::Truncated));
    for at in 8..bytes.len() {
        let mut changed = bytes;
        changed[at] ^= 0x82;
        assert!(
            matches!((at, cause(&changed)), (8 | 9, Damage::Newer { .. }) | (10.., Damage::Header)),
            "byte {at}"
        );
    }
}
