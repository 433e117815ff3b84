//! A `.upz` file: every way of reading it, on every instruction set, must agree.
#![no_main]

use std::io::Cursor;

use upsweep::{CompressedInfo, Device};

const MAGIC: &[u8] = b"\x89UPZ\r\n\x1a\n";

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    if input.starts_with(&MAGIC[..1]) {
        read(input);
    } else if let Some((head, payload)) = input.split_first_chunk() {
        read(&file_around(*head, payload));
    }
});

/// A file without checksums whose one block has this payload, so that the decoders meet it.
fn file_around([coding, len @ ..]: [u8; 4], payload: &[u8]) -> Vec<u8> {
    let with_crc = |bytes: Vec<u8>| [&bytes[..], &crc32fast::hash(&bytes).to_le_bytes()].concat();
    let (words, len) = (payload.len() / 4, u32::from_le_bytes([len[0], len[1], len[2], 0]));
    [
        with_crc([MAGIC, &[2, 0, 0, 0]].concat()),
        [words as u32 | u32::from(coding) << 24, len].map(u32::to_le_bytes).concat(),
        [&payload[..4 * words], &[0; 4]].concat(),
        with_crc([0, 16, u64::from(len)].map(u64::to_le_bytes).concat()),
    ]
    .concat()
}

fn read(file: &[u8]) {
    let (device, mut streamed) = (Device::cpu(), Vec::new());
    let content = device.decompress(file).ok();
    for other in upsweep::runtime::cpu::instruction_sets() {
        assert!(other.decompress(file).ok() == content, "{other}");
    }
    assert!(device.decompress_stream(file, &mut streamed).ok().map(|_| streamed) == content);
    let len = content.as_ref().map_or(1, Vec::len);
    let part = device.decompress_range(Cursor::new(file), len as u64 / 3..len as u64);
    let info = CompressedInfo::read(file);
    if let Some(content) = content {
        assert!(part.unwrap() == content[len / 3..]);
        assert_eq!(info.unwrap().len, len as u64);
    }
}
