//! Thousands of damaged frames on a GPU, a GPU that is lost, and one that runs for long.

use upsweep_codec::{Decoder, Device, Encoder, Format, Gpu, Layout, Preset, Rate, Stream};

use crate::damage::{altered, append_crc, assert_patched};
use crate::endurance::{after_a_loss, damage, damaged_streams, soak};
use crate::harness::{GPUS, PRESETS, decode, encode};
use crate::pictures::{hash, noise, patchwork};

/// Every other frame has its checksums put right, so that the decoders meet the damage.
#[test]
fn no_damaged_frame_yields_wrong_samples_unreported() {
    let frame = patchwork(Format::new(70, 50, Layout::Yuv420));
    for preset in PRESETS {
        let stream = Stream::new(frame.format(), preset).unwrap().with_tiles_per_packet(3).unwrap();
        let originals = [Rate::Lossless, Rate::Quality(30), Rate::Quality(90)].map(|rate| {
            let coded = encode(&stream, &frame, rate);
            (decode(&stream, &coded), coded)
        });
        let mut decoders =
            [GPUS[0].clone().into(), Device::cpu()].map(|device| Decoder::new(&device, &stream));
        for number in 0..damaged_streams(&GPUS[0]) {
            let random = |turn: usize| hash(hash(number) as usize / 2 + turn) as usize;
            let ((clean, coded), is_forged) = (&originals[number % 3], number % 2 == 1);
            let mut coded = altered(&stream, coded, |index, packet| {
                if is_forged && index == number / 6 % stream.packet_count() {
                    damage(packet, random);
                    packet.truncate(packet.len().saturating_sub(4) / 4 * 4);
                    append_crc(&stream, packet);
                }
            });
            if !is_forged {
                damage(&mut coded, random);
            }
            let [found, on_cpu] =
                decoders.each_mut().map(|decoder| decoder.decode(&coded).unwrap());
            assert!(found == on_cpu, "frame {number} of {preset:?}");
            if !is_forged {
                assert_patched(&found.frame, &found.lost, None, clean);
            }
        }
    }
}

#[test]
fn auto_finishes_a_clip_on_the_cpu() {
    let frame = patchwork(Format::new(70, 50, Layout::Yuv420));
    let (stream, rate) = (Stream::new(frame.format(), Preset::Fast).unwrap(), Rate::default());
    let gpu = Gpu::new().unwrap();
    let devices = [Device::preferring(gpu.clone()), Device::cpu()];
    let mut encoders = devices.map(|device| Encoder::new(&device, &stream));
    let mut decoder = Decoder::new(&Device::preferring(gpu.clone()), &stream);
    for _ in 0..3 {
        let [coded, on_cpu] = encoders.each_mut().map(|own| own.encode(&frame, rate).unwrap());
        assert!(
            coded == on_cpu && decoder.decode(&coded).unwrap().frame == decode(&stream, &coded)
        );
        gpu.device().destroy();
    }
    let coded = after_a_loss(|device| Encoder::new(device, &stream).encode(&frame, rate));
    assert!(coded.unwrap() == encode(&stream, &frame, rate));
}

#[test]
#[ignore = "takes five minutes; run it alone, on a real GPU"]
fn soak_in_random_frames() {
    soak(|device, seed| {
        let random = |turn: usize| hash(10 * seed as usize + turn) as usize;
        let [width, height] =
            [0, 1].map(|turn| 1 + (random(turn) % (16 << (random(2) % 8))) as u32);
        let layout = [Layout::Yuv420, Layout::Nv12, Layout::Yuv422, Layout::Rgba][random(3) % 4];
        let format = Format::new(width, height, layout).with_depth([8, 10][random(4) % 2]);
        let frame = if random(5) % 4 == 0 { noise(format) } else { patchwork(format) };
        let stream = Stream::new(format, PRESETS[random(6) % 2]).unwrap();
        let cap = Rate::MaxBytes(stream.min_coded_len() + format.frame_len() / 9);
        let rate = [Rate::Lossless, Rate::Quality(20), Rate::Quality(85), cap][random(7) % 4];
        let coded = Encoder::new(device, &stream).encode(&frame, rate).unwrap();
        let decoded = Decoder::new(device, &stream).decode(&coded).unwrap();
        assert!(coded == encode(&stream, &frame, rate), "seed {seed}");
        assert!(decoded.frame == decode(&stream, &coded), "seed {seed}");
    });
}
