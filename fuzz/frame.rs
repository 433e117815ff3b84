//! A coded frame whose packets pass their checksums: every instruction set must decode the same.
#![no_main]

mod forge;

use upsweep_codec::Decoder;

/// A clip's first frame follows its head.
const HEAD_LEN: usize = 16;

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let Some((stream, stream_crc, rest)) = forge::stream(input) else { return };
    let given = rest.get(HEAD_LEN..).unwrap_or_default();
    let mut coded = given.to_vec();
    for packet in stream.packets(given).filter(|packet| !packet.is_empty()) {
        let start = packet.as_ptr().addr() - given.as_ptr().addr();
        forge::append_crc(&mut coded[start..][..packet.len()], stream_crc);
    }
    let devices = upsweep::runtime::cpu::instruction_sets();
    let decode = |device| Decoder::new(device, &stream).decode(&coded).unwrap();
    assert!(decode(&devices[0]) == decode(&devices[given.len() % devices.len()]));
});
