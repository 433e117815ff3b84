//! A `.ups` file, read in order and by seeking, and the same bytes as packets off a network.
#![no_main]

mod forge;

use std::io::Cursor;

use upsweep_codec::{Assembler, ClipReader, Stream};

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let _ = ClipReader::new(input);
    let Some((stream, stream_crc, rest)) = forge::stream(input) else { return };
    read(&stream, stream_crc, rest.to_vec());
    assemble(&stream, stream_crc, rest);
});

fn read(stream: &Stream, stream_crc: u32, mut frames: Vec<u8>) {
    for start in 0..frames.len().saturating_sub(15) {
        if frames[start..].starts_with(b"\xf7FRM") {
            forge::append_crc(&mut frames[start..][..16], stream_crc);
        }
    }
    let mut reader = ClipReader::new(Cursor::new([stream.to_vec(), frames].concat())).unwrap();
    let mut count = 0;
    while let Ok(Some(frame)) = reader.read() {
        assert!(frame.number == count && frame.coded.len() <= stream.max_coded_len());
        count += 1;
    }
    for number in [0, count / 2, count, 70_000, u32::MAX] {
        if let Ok(Some(frame)) = reader.seek(number).and_then(|()| reader.read()) {
            assert_eq!(frame.number, number);
        }
    }
}

/// Each packet follows a byte that gives its length.
fn assemble(stream: &Stream, stream_crc: u32, mut bytes: &[u8]) {
    let mut assembler = Assembler::new(stream).with_window(bytes.len() % 5);
    let mut frames = Vec::new();
    while let Some(packet) =
        bytes.split_off_first().and_then(|&len| bytes.split_off(..usize::from(len)))
    {
        let mut packet = packet.to_vec();
        forge::append_crc(&mut packet, stream_crc);
        frames.extend(assembler.push(&packet));
    }
    for frame in frames.into_iter().chain(assembler.flush()) {
        assert_eq!(stream.lost_packets(&frame.coded).len(), frame.missing);
        assert!(frame.coded.len() <= stream.max_coded_len());
    }
}
