//! Streams whose frames are predicted from the ones before.

use upsweep_codec::{
    Area, Assembler, Decoded, Decoder, Device, Encoder, Format, Frame, Layout, Preset, Rate,
    Stream, Tune,
};

use crate::harness::*;
use crate::pictures::*;
use crate::reference;

fn inter(format: Format, preset: Preset, refresh: u32) -> Stream {
    Stream::new(format, preset).unwrap().with_tune(Tune::Psnr).with_refresh(refresh).unwrap()
}

fn pan(format: Format, number: usize, [across, down]: [f64; 2]) -> Frame {
    let moved = |at: usize, speed: f64| at as f64 + number as f64 * speed;
    draw_pixels(format, |component, x, y| landscape(component, moved(x, across), moved(y, down)))
}

/// A page that scrolls both ways and rests, beside a landscape that drifts, under a square that moves.
fn desktop(format: Format, number: usize) -> Frame {
    let top = 40 + [0, 6, 13, 13, 13, 4, 0][number % 7];
    draw_pixels(format, |component, x, y| match x < format.width as usize * 3 / 5 {
        _ if x.abs_diff(20 + 9 * number) < 4 && y.abs_diff(30) < 5 => 65_535,
        true => page(component, x, y + top),
        false => {
            landscape(component, x as f64 + 1.3 * number as f64, y as f64 - 0.6 * number as f64)
        }
    })
}

fn encode_all(device: &Device, stream: &Stream, frames: &[Frame], rates: &[Rate]) -> Vec<Vec<u8>> {
    let mut encoder = Encoder::new(device, stream);
    frames
        .iter()
        .zip(rates.iter().cycle())
        .map(|(frame, &rate)| encoder.encode(frame, rate).unwrap())
        .collect()
}

fn decode_all(device: &Device, stream: &Stream, coded: &[Vec<u8>]) -> Vec<Decoded> {
    let mut decoder = Decoder::new(device, stream);
    coded.iter().map(|coded| decoder.decode(coded).unwrap()).collect()
}

/// What a receiver makes of a frame's packets, if those for which `is_lost` holds do not come.
fn received(stream: &Stream, coded: &[u8], is_lost: impl Fn(usize) -> bool) -> Vec<u8> {
    let (mut assembler, mut frames) = (Assembler::new(stream), Vec::new());
    for (_, packet) in stream.packets(coded).enumerate().filter(|&(index, _)| !is_lost(index)) {
        frames.extend(assembler.push(packet));
    }
    frames.extend(assembler.flush());
    frames.pop().map_or(Vec::new(), |frame| frame.coded)
}

fn pixels(areas: &[Area]) -> u32 {
    areas.iter().map(|area| area.width * area.height).sum()
}

#[track_caller]
fn assert_wrong_only_where_in_doubt(found: &Decoded, expected: &Frame) {
    let width = expected.format().width;
    for (at, _) in (0..)
        .zip(samples(&found.frame, 0).into_iter().zip(samples(expected, 0)))
        .filter(|(_, (a, b))| a != b)
    {
        let holds = |area: &Area| {
            (area.x..area.x + area.width).contains(&(at % width))
                && (area.y..area.y + area.height).contains(&(at / width))
        };
        assert!(found.in_doubt.iter().any(holds), "{}, {}", at % width, at / width);
    }
}

#[test]
fn every_layout_is_coded_alike_everywhere_and_as_specified() {
    let capped = Rate::Capped { quality: 70, max_bytes: 2500 };
    let (lossy, small, large) = (Rate::Quality(75), Rate::MaxBytes(900), Rate::MaxBytes(30_000));
    for (number, layout) in LAYOUTS.into_iter().enumerate() {
        let format = Format::new(139, 75, layout).with_depth([8, 10, 8, 16, 8][number % 5]);
        let stream = inter(format, PRESETS[number % 2], [6, 40, 3][number % 3]);
        let stream = stream.with_tune([Tune::Psnr, Tune::Visual][number / 2 % 2]);
        let stream = stream.with_tiles_per_packet([5, 32, 2][number / 2 % 3]).unwrap();
        let least = Rate::MaxBytes(stream.min_coded_len());
        let mut rates = vec![lossy, lossy, small, capped, large, Rate::Lossless, least];
        rates.rotate_left(number % 7);
        let rates = if format.depth > 12 { vec![Rate::Lossless] } else { rates };
        let frames = Vec::from_iter((0..7).map(|number| desktop(format, number)));
        let coded =
            agreed(("encoding", stream), |device| encode_all(device, &stream, &frames, &rates));
        let decoded = agreed(("decoding", stream), |device| decode_all(device, &stream, &coded));
        let mut reference = reference::Decoder::new(&stream.to_bytes());
        for (number, (coded, decoded)) in coded.iter().zip(&decoded).enumerate() {
            let planes =
                (0..layout.components()).map(|component| samples(&decoded.frame, component));
            assert!(planes.eq(reference.decode(coded)), "{stream:?}, frame {number}");
            match rates[number % rates.len()] {
                Rate::Lossless => {
                    assert!(decoded.frame == frames[number], "{stream:?}, frame {number}")
                }
                Rate::MaxBytes(most) | Rate::Capped { max_bytes: most, .. } => {
                    assert!(coded.len() <= most)
                }
                _ => assert!(
                    psnr(&decoded.frame, &frames[number]) > 29.0,
                    "{stream:?}, frame {number}"
                ),
            }
            assert_eq!(received(&stream, coded, |_| false), *coded);
        }
    }
}

#[test]
fn what_repeats_costs_little() {
    let format = Format::new(512, 256, Layout::Yuv420);
    let scroll =
        |number: usize| draw_pixels(format, |component, x, y| page(component, x, y + 6 * number));
    let clips: [(&dyn Fn(usize) -> Frame, usize); 3] =
        [(&|_| screen(format), 20), (&scroll, 3), (&|number| pan(format, number, [5.25, -1.5]), 2)];
    for (preset, (clip, times)) in
        PRESETS.into_iter().flat_map(|preset| clips.map(|clip| (preset, clip)))
    {
        let (stream, frames) = (inter(format, preset, 60), Vec::from_iter((0..12).map(clip)));
        let coded = encode_all(&Device::cpu(), &stream, &frames, &[Rate::default()]);
        let mean = coded[1..].iter().map(Vec::len).sum::<usize>() / 11;
        assert!(mean * times < coded[0].len(), "{preset:?}: {mean} after {}", coded[0].len());
        let decoded = decode_all(&Device::cpu(), &stream, &coded);
        assert!(psnr(&decoded[11].frame, &frames[11]) > psnr(&decoded[0].frame, &frames[0]) - 2.0);
    }
}

#[test]
fn a_still_picture_sharpens_under_a_cap_and_then_costs_only_its_refresh() {
    let format = Format::new(192, 128, Layout::Yuv420);
    let (frames, max_bytes) = (vec![desktop(format, 0); 60], 2400);
    for (preset, tune, tiles) in [(Preset::Fast, Tune::Visual, 4), (Preset::Best, Tune::Psnr, 1)] {
        let stream =
            inter(format, preset, 40).with_tune(tune).with_tiles_per_packet(tiles).unwrap();
        let asked =
            psnr(&decode(&stream, &encode(&stream, &frames[0], Rate::Quality(85))), &frames[0]);
        for (rate, least) in [
            (Rate::MaxBytes(max_bytes), f64::INFINITY),
            (Rate::Capped { quality: 85, max_bytes }, asked - 1.0),
        ] {
            let coded = encode_all(&Device::cpu(), &stream, &frames, &[rate]);
            let psnrs = Vec::from_iter(
                decode_all(&Device::cpu(), &stream, &coded)
                    .iter()
                    .map(|own| psnr(&own.frame, &frames[0])),
            );
            assert!(coded.iter().all(|coded| coded.len() <= max_bytes));
            assert!(psnrs[0] < asked - 5.0 && psnrs[59] >= least, "{rate:?}: {psnrs:?}");
            assert_eq!(
                coded[55..].iter().map(Vec::len).min(),
                Some(stream.min_coded_len()),
                "{rate:?}"
            );
        }
    }
}

#[test]
fn a_loss_is_gone_within_a_period_whichever_way_the_picture_moves() {
    let format = Format::new(96, 160, Layout::Yuv420);
    let scroll = |top: usize| draw_pixels(format, |component, x, y| page(component, x, y + top));
    let clips: [&dyn Fn(usize) -> Frame; 5] = [
        &|_| scroll(0),
        &|number| scroll(5 * number),
        &|number| scroll(400 - 10 * number.saturating_sub(9)),
        &|number| pan(format, number, [2.5, -3.25]),
        &|number| desktop(format, number),
    ];
    for (clip, period) in clips.into_iter().zip([8, 7, 8, 9, 2]) {
        let stream = inter(format, Preset::Fast, period as u32).with_tiles_per_packet(3).unwrap();
        let coded = encode_all(
            &Device::cpu(),
            &stream,
            &Vec::from_iter((0..26).map(clip)),
            &[Rate::default()],
        );
        let whole = decode_all(&Device::cpu(), &stream, &coded);
        assert!(whole.iter().all(|decoded| decoded.in_doubt.is_empty()));
        for number in 0..26 - period {
            let mut arrived = coded[..=number + period].to_vec();
            arrived[number] = received(&stream, &coded[number], |packet| {
                hash(packet + 50 * number) % 4 < [1, 4][number % 2]
            });
            let decoded = decode_all(&Device::cpu(), &stream, &arrived);
            decoded
                .iter()
                .zip(&whole)
                .for_each(|(own, whole)| assert_wrong_only_where_in_doubt(own, &whole.frame));
            assert!(
                decoded.last() == Some(&whole[number + period]),
                "period {period}, lost in {number}"
            );
            let joined = decode_all(&Device::cpu(), &stream, &coded[number..number + period]);
            assert!(
                joined.last() == Some(&whole[number + period - 1]),
                "period {period}, joined at {number}"
            );
        }
    }
}

#[test]
fn the_refresh_of_a_still_picture_is_spread_over_its_period() {
    let frames = vec![pan(Format::new(256, 256, Layout::Yuv420), 0, [0.0; 2]); 33];
    let stream = inter(frames[0].format(), Preset::Fast, 16).with_tiles_per_packet(8).unwrap();
    let sizes = Vec::from_iter(
        encode_all(&Device::cpu(), &stream, &frames, &[Rate::default()]).iter().map(Vec::len),
    );
    assert!(
        sizes[1..].iter().all(|size| (sizes[0] / 20..sizes[0] / 11).contains(size)),
        "{sizes:?}"
    );
}

#[test]
fn one_lost_packet_among_skipped_ones_puts_only_itself_in_doubt() {
    let format = Format::new(128, 128, Layout::Grey);
    let stream = inter(format, Preset::Fast, 1000).with_tiles_per_packet(4).unwrap();
    let marked = draw(format, |_, x, y| if (x, y) == (70, 70) { 0 } else { page(0, x, y) });
    let coded = encode_all(&Device::cpu(), &stream, &[screen(format), marked], &[Rate::Lossless]);
    let sent = Vec::from_iter(
        stream
            .packets(&coded[1])
            .enumerate()
            .filter(|(_, own)| !own.is_empty())
            .map(|(index, _)| index),
    );
    assert_eq!((sent, stream.lost_packets(&coded[1])), (vec![0, 9], vec![]));
    // With none after it, nothing says that the last ones were skipped.
    for (lost, unknown) in [(0, 0..1), (9, 9..16)] {
        let arrived = received(&stream, &coded[1], |packet| packet == lost);
        assert_eq!(stream.lost_packets(&arrived), Vec::from_iter(unknown));
    }
}

#[test]
fn an_encoder_mends_what_a_receiver_reports_in_the_next_frame() {
    let format = Format::new(160, 128, Layout::Yuv420);
    let stream = inter(format, Preset::Fast, 1000).with_tiles_per_packet(2).unwrap();
    let run = |device: &Device, lag: usize| {
        let (mut encoder, mut sizes) = (Encoder::new(device, &stream), Vec::new());
        let (mut whole, mut decoder) =
            (Decoder::new(&Device::cpu(), &stream), Decoder::new(device, &stream));
        let (mut reports, mut doubts) = (Vec::new(), Vec::new());
        for number in 0..lag + 4 {
            if number == lag + 3 {
                reports
                    .iter()
                    .zip(0..)
                    .for_each(|(packets, lost): (&Vec<_>, _)| encoder.report_loss(lost, packets));
            }
            let coded = encoder.encode(&pan(format, number, [1.25, 0.0]), Rate::default()).unwrap();
            let arrived = received(&stream, &coded, |packet| {
                number == 1 && packet == 31 || number == 2 && packet < 10 && packet % 2 == 0
            });
            reports.push(stream.lost_packets(&arrived));
            let decoded = decoder.decode(&arrived).unwrap();
            assert_wrong_only_where_in_doubt(&decoded, &whole.decode(&coded).unwrap().frame);
            doubts.push(pixels(&decoded.in_doubt));
            sizes.push(coded.len());
        }
        (sizes, doubts)
    };
    for lag in [0, 3] {
        let (sizes, doubts) = agreed(lag, |device| run(device, lag));
        assert!(doubts[lag + 2] > 0 && doubts[lag + 3] == 0, "{doubts:?}");
        assert!(sizes[lag + 3] < sizes[0] * 3 / 4, "{sizes:?}");
    }
    let (sizes, doubts) = run(&Device::cpu(), 20);
    assert!(doubts[23] == 0 && sizes[23] > sizes[0] * 9 / 10, "{sizes:?}, {doubts:?}");
}

#[test]
fn a_key_frame_lets_a_receiver_join_at_once() {
    let format = Format::new(96, 64, Layout::Nv12);
    let stream = inter(format, Preset::Fast, 100);
    let doubts = agreed("joining", |device| {
        let (mut encoder, mut decoder) =
            (Encoder::new(device, &stream), Decoder::new(device, &stream));
        let doubts = (0..5).map(|number| {
            if number == 3 {
                encoder.request_key_frame();
            }
            let coded = encoder.encode(&desktop(format, number), Rate::default()).unwrap();
            (number > 1).then(|| decoder.decode(&coded).unwrap().in_doubt.is_empty())
        });
        Vec::from_iter(doubts.flatten())
    });
    assert_eq!(doubts, [false, true, true]);
}

#[test]
fn forged_frames_decode_alike_everywhere() {
    for (preset, layout, refresh) in [
        (Preset::Fast, Layout::Yuv420, 30),
        (Preset::Best, Layout::Rgba, 30),
        (Preset::Fast, Layout::Yuva422, 1),
    ] {
        let format = Format::new(150, 70, layout);
        let stream = inter(format, preset, refresh).with_tiles_per_packet(6).unwrap();
        let stream_crc = crc32fast::hash(&stream.to_bytes()[..44]);
        let frames = Vec::from_iter((0..24).map(|number| desktop(format, number)));
        let mut clip =
            encode_all(&Device::cpu(), &stream, &frames, &[Rate::default(), Rate::Lossless]);
        for (number, coded) in clip.iter_mut().enumerate().skip(1) {
            let range_of = |packet: &[u8]| {
                packet.as_ptr().addr() - coded.as_ptr().addr()
                    ..packet.as_ptr_range().end.addr() - coded.as_ptr().addr()
            };
            let mut ranges =
                Vec::from_iter(stream.packets(coded).filter(|own| !own.is_empty()).map(range_of));
            ranges.extend((refresh > 1 && number % 4 == 0).then_some(0..20));
            for range in ranges {
                let (random, (body, checksum)) = (
                    hash(1000 * number + range.start) as usize,
                    coded[range].split_last_chunk_mut().unwrap(),
                );
                // Most changes are near the start, where the extension's modes are.
                body[random / 24 % body.len().min([48, 200, 9999][random / 8 % 3])] ^=
                    1 << (random % 8);
                *checksum = (crc32fast::hash(body) ^ stream_crc).to_le_bytes();
            }
        }
        clip[20].truncate(12);
        clip[22] = clip[21].clone();
        let decoded = agreed(stream, |device| decode_all(device, &stream, &clip));
        let lost = decoded.iter().map(|own| pixels(&own.lost)).sum::<u32>();
        assert!((1..23 * 150 * 70).contains(&lost));
    }
}

#[test]
fn a_refresh_is_checked_and_stored() {
    let stream = Stream::new(Format::new(16384, 16384, Layout::Grey), Preset::Fast).unwrap();
    assert_eq!((stream.refresh(), stream.with_refresh(1).unwrap().version()), (1, 1));
    assert!(
        [0, Stream::MAX_REFRESH + 1].iter().all(|&frames| stream.with_refresh(frames).is_err())
    );
    let longest = stream.with_refresh(Stream::MAX_REFRESH).unwrap();
    assert_eq!((longest.version(), Stream::from_bytes(&longest.to_vec())), (2, Ok(longest)));
    assert!(longest.with_tiles_per_packet(16).is_ok());
    assert!(longest.with_tiles_per_packet(15).unwrap_err().to_string().contains("65536"));
}
