//! Coding on every device.

use upsweep_codec::{Decoded, Decoder, Device, Encoder, Format, Frame, Preset, Rate, Stream, Tune};

pub use crate::devices::*;

pub const PRESETS: [Preset; 2] = [Preset::Fast, Preset::Best];

/// Both presets, in version 1 and with the visual tune.
pub fn streams(format: Format) -> [Stream; 4] {
    let [fast, best] = PRESETS.map(|preset| Stream::new(format, preset).unwrap());
    [fast, best, fast.with_tune(Tune::Visual), best.with_tune(Tune::Visual)]
}

/// What `work` gives, which must be the same on every device.
#[track_caller]
pub fn agreed<R: PartialEq>(case: impl std::fmt::Debug, work: impl Fn(&Device) -> R) -> R {
    let first = work(&DEVICES[0]);
    for (number, device) in DEVICES.iter().enumerate().skip(1) {
        assert!(work(device) == first, "device {number}, {device}, differs: {case:?}");
    }
    first
}

#[track_caller]
pub fn encode_everywhere(stream: &Stream, frame: &Frame, rate: Rate) -> Vec<u8> {
    agreed(("encoding", stream, rate), |device| {
        Encoder::new(device, stream).encode(frame, rate).unwrap()
    })
}

#[track_caller]
pub fn decode_everywhere(stream: &Stream, coded: &[u8]) -> Decoded {
    agreed(("decoding", stream), |device| Decoder::new(device, stream).decode(coded).unwrap())
}

pub fn encode(stream: &Stream, frame: &Frame, rate: Rate) -> Vec<u8> {
    Encoder::new(&Device::cpu(), stream).encode(frame, rate).unwrap()
}

pub fn decode(stream: &Stream, coded: &[u8]) -> Frame {
    let decoded = Decoder::new(&Device::cpu(), stream).decode(coded).unwrap();
    assert_eq!(decoded.lost, []);
    decoded.frame
}
