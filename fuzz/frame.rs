//! Coded frames whose indices and packets pass their checksums: every instruction set must decode the same.
#![no_main]

mod forge;

use upsweep_codec::{Decoder, Stream};

/// Each frame of a clip follows a head, whose third word is its length.
const HEAD_LEN: usize = 16;

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let Some((stream, stream_crc, mut rest)) = forge::stream(input) else { return };
    let devices = upsweep::runtime::cpu::instruction_sets();
    let mut decoders =
        [0, rest.len() % devices.len()].map(|at| Decoder::new(&devices[at], &stream));
    for _ in 0..3 {
        let Some(head) = rest.split_off(..HEAD_LEN) else { return };
        let len = rest.len().min(4 * usize::from(u16::from_le_bytes([head[8], head[9]])));
        let coded = forged(&stream, stream_crc, rest.split_off(..len).unwrap());
        let [first, second] = decoders.each_mut().map(|decoder| decoder.decode(&coded).unwrap());
        assert!(first == second);
    }
});

fn forged(stream: &Stream, stream_crc: u32, given: &[u8]) -> Vec<u8> {
    let mut given = given.to_vec();
    let index_head = 4 * (4 + stream.packet_count().div_ceil(32));
    if let Some(head) = given.get_mut(..index_head).filter(|_| stream.refresh() > 1) {
        forge::append_crc(head, stream_crc);
    }
    let mut coded = given.clone();
    for packet in stream.packets(&given).filter(|packet| !packet.is_empty()) {
        let start = packet.as_ptr().addr() - given.as_ptr().addr();
        forge::append_crc(&mut coded[start..][..packet.len()], stream_crc);
    }
    coded
}
