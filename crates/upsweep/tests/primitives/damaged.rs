//! Truncated, corrupt, foreign and newer files.

use std::io::Cursor;

use upsweep::{CompressOptions, CompressedInfo, Damage, Device, Error, Method};

use crate::compress::{BLOCK, METHODS, geometric, mixed};
use crate::compress_numbers::small_arrays;
use crate::format_reader::crc32;
use crate::harness::paths;
use crate::inputs::{Pattern, hash};

/// Small files of each coding, with what they hold.
pub fn small_files(checksums: bool) -> Vec<(Vec<u8>, Vec<u8>)> {
    let runs: Vec<_> = (0..701).map(|index| (index / 64) as u8).collect();
    let inputs = [geometric(900, 0.3), runs.clone(), runs.clone(), runs];
    let compress = |(input, options): (Vec<u8>, CompressOptions)| {
        let options = if checksums { options } else { options.without_checksums() };
        (Device::cpu().compress(&input, options).unwrap(), input)
    };
    let of_bytes = inputs.into_iter().zip(METHODS.map(CompressOptions::new));
    of_bytes.chain(small_arrays()).map(compress).collect()
}

/// The error, which is the same from every path and every way of reading.
fn refusal(file: &[u8]) -> Error {
    let error = CompressedInfo::read(file).unwrap_err();
    for path in paths::<u8>() {
        assert_eq!(path.device.decompress(file), Err(error.clone()), "{}", path.name);
    }
    assert_eq!(Device::cpu().decompress_stream(file, Vec::new()), Err(error.clone()));
    error
}

fn cause(file: &[u8]) -> (Damage, Option<u64>) {
    match refusal(file) {
        Error::Damaged { damage, block, .. } => (damage, block),
        other => panic!("{other}"),
    }
}

#[test]
fn a_file_cut_anywhere_is_truncated() {
    for (file, _) in small_files(true) {
        for len in 1..file.len() {
            assert_eq!(cause(&file[..len]).0, Damage::Truncated, "{len} of {}", file.len());
            assert!(Device::cpu().decompress_range(Cursor::new(&file[..len]), 0..1).is_err());
        }
    }
}

#[test]
fn no_flipped_bit_goes_unnoticed() {
    for (file, _) in small_files(true) {
        for bit in 0..8 * file.len() {
            let mut flipped = file.clone();
            flipped[bit / 8] ^= 1 << (bit % 8);
            assert!(
                matches!(Device::cpu().decompress(&flipped), Err(Error::Damaged { .. })),
                "bit {bit}"
            );
            assert!(
                Device::cpu().decompress_range(Cursor::new(&flipped), 0..1).is_err(),
                "bit {bit}"
            );
            if bit % 97 == 0 {
                refusal(&flipped);
            }
        }
    }
}

#[test]
fn the_block_at_fault_is_named() {
    let mut file = Device::cpu().compress(&mixed(), Method::Ans).unwrap();
    let in_third_block = file.len() - BLOCK / 2;
    assert_eq!(cause(&file[..in_third_block]), (Damage::Truncated, Some(2)));
    file[in_third_block] ^= 16;
    assert_eq!(
        refusal(&file).to_string(),
        "block 2: the checksum does not match: the data is corrupt"
    );
}

#[test]
fn blocks_that_have_changed_places_are_caught() {
    let mut file =
        Device::cpu().compress(&Pattern::AnyBits.make(2 * BLOCK, 1), Method::Ans).unwrap();
    file[16..][..2 * (BLOCK + 12)].rotate_left(BLOCK + 12);
    assert_eq!(cause(&file), (Damage::Checksum, Some(0)));
}

#[test]
fn foreign_newer_and_overlong_files() {
    let (mut file, _) = small_files(true).remove(0);
    for foreign in [&b""[..], b"\x28\xb5\x2f\xfd", b"\x89PNG\r\n\x1a\n and so on, and so on"] {
        assert_eq!(cause(foreign), (Damage::Foreign, None));
    }
    assert_eq!(cause(&file.repeat(2)), (Damage::Trailing, None));
    file[8] = 3;
    assert!(refusal(&file).to_string().contains("version 3, which needs a newer upsweep"));
}

#[test]
fn a_huge_stated_length_allocates_nothing() {
    let (file, _) = small_files(false).remove(1);
    let (mut in_block, mut in_trailer, end) = (file.clone(), file.clone(), file.len() - 4);
    in_block[20..24].fill(0xff);
    assert_eq!(cause(&in_block), (Damage::Header, Some(0)));
    in_trailer[end - 8..end].fill(0x7f);
    let checksum = crc32(&in_trailer[end - 24..end]);
    in_trailer[end..].copy_from_slice(&checksum.to_le_bytes());
    assert_eq!(cause(&in_trailer), (Damage::Index, None));
    assert!(Device::cpu().decompress_range(Cursor::new(in_trailer), 0..1 << 60).is_err());
}

/// Without checksums, the decoders themselves meet the damage.
#[test]
fn every_path_makes_the_same_of_a_corrupt_payload() {
    for ((file, _), seed) in small_files(false).into_iter().zip(0..) {
        let mut refused = 0;
        for turn in 0..if (1..4).contains(&seed) { 15 } else { 60 } {
            let (mut corrupt, random) = (file.clone(), hash(seed, turn));
            let at = 24 + random as usize % (file.len() - 24 - 32);
            corrupt[at] = if turn % 3 == 0 { 0xff } else { corrupt[at] ^ 1 << (random >> 61) };
            let outcome = Device::cpu().decompress(&corrupt);
            refused += usize::from(matches!(
                outcome,
                Err(Error::Damaged { damage: Damage::Payload, block: Some(0), .. })
            ));
            for path in paths::<u8>() {
                assert!(
                    path.device.decompress(&corrupt) == outcome,
                    "byte {at} of file {seed} on {}",
                    path.name
                );
            }
        }
        assert!(refused > 2, "only {refused} of file {seed}");
    }
}
