//! Puts checksums right, which a fuzzer cannot find.

use upsweep_codec::Stream;

/// The stream that `input` starts with, its stream_crc, and the rest. Its sides are cut to keep a run short.
pub fn stream(input: &[u8]) -> Option<(Stream, u32, &[u8])> {
    let (description, rest) = input.split_first_chunk::<{ Stream::LEN }>()?;
    let _ = Stream::from_bytes(input);
    let mut description = *description;
    description[10..14].iter_mut().zip([255, 3, 63, 0]).for_each(|(byte, mask)| *byte &= mask);
    let (fields, checksum) = description.split_last_chunk_mut()?;
    let stream_crc = crc32fast::hash(fields);
    *checksum = stream_crc.to_le_bytes();
    let mut mastering = rest[..rest.len().min(36)].to_vec();
    append_crc(&mut mastering, stream_crc);
    let stream = Stream::from_bytes(&[&description[..], &mastering].concat()).ok()?;
    Some((stream, stream_crc, &input[stream.to_vec().len()..]))
}

/// Makes the last word of a head or a packet its checksum.
pub fn append_crc(bytes: &mut [u8], stream_crc: u32) {
    if let Some((body, checksum)) = bytes.split_last_chunk_mut() {
        *checksum = (crc32fast::hash(body) ^ stream_crc).to_le_bytes();
    }
}
