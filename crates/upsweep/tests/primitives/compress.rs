//! What is written: the same on every path, as the format says, and small enough.

use std::io::Cursor;

use upsweep::{CompressOptions, CompressedInfo, Device, Error, Method, max_compressed_len};

use crate::format_reader;
use crate::harness::{paths, property};
use crate::inputs::{Pattern, any_input, hash};

pub const BLOCK: usize = 128 << 10;
pub const METHODS: [Method; 4] = [Method::Ans, Method::Rle, Method::Rle16, Method::Rle32];

/// Each value is `ratio` times as likely as the one before it.
pub fn geometric(len: usize, ratio: f64) -> Vec<u8> {
    let byte = |index| (((hash(7, index) >> 32) as f64 + 1.0) / 2_f64.powi(32)).log(ratio) as u8;
    (0..len).map(byte).collect()
}

/// A block of each coding: skewed, constant, noise, and runs that end within an element.
pub fn mixed() -> Vec<u8> {
    let runs = (0..5003).map(|index| (index / 100 * 7) as u8).collect();
    [geometric(BLOCK, 0.8), vec![9; BLOCK], Pattern::AnyBits.make(BLOCK, 1), runs].concat()
}

/// Returns the file, and the coding of each block.
pub fn check(input: &[u8], options: impl Into<CompressOptions>) -> (Vec<u8>, Vec<usize>) {
    let options = options.into();
    let file = Device::cpu().compress(input, options).unwrap();
    let (content, codings) = format_reader::read(&file);
    assert!(
        content == input && file.len() <= max_compressed_len(input.len()),
        "{} bytes by {options:?}",
        input.len()
    );
    for path in paths::<u8>() {
        path.assert_same(
            &path.device.compress(input, options).unwrap(),
            &file,
            (input.len(), options),
        );
        path.assert_same(&path.device.decompress(&file).unwrap(), input, (input.len(), options));
    }
    (file, codings)
}

#[test]
fn lengths_around_a_row_a_stream_and_a_block() {
    for len in [
        0,
        1,
        2,
        5,
        127,
        128,
        400,
        1001,
        16_383,
        16_384,
        16_385,
        32_768 + 130,
        BLOCK - 1,
        BLOCK,
        BLOCK + 1,
    ] {
        check(&geometric(len, 0.6), Method::Ans);
    }
}

/// A GPU takes a CRC in tiles of 2,048 words, counted from the end, and a head has two.
#[test]
fn checksums_around_a_tile() {
    for words in [2047, 2048, 2049, 2048 + 290, 2048 + 601, 4096, 4097] {
        assert_eq!(check(&Pattern::AnyBits.make(4 * (words - 2), 1), Method::Ans).1, [1]);
    }
}

#[test]
fn each_block_has_its_own_coding() {
    let codings = METHODS.map(|method| check(&mixed(), method).1);
    assert_eq!(codings, [[2, 3, 1, 2], [1, 3, 1, 3], [1, 4, 1, 4], [1, 5, 1, 5]]);
    check(&mixed(), CompressOptions::default().without_checksums());
}

#[test]
fn version_2_has_coarse_tables_where_they_cost_little() {
    let options = CompressOptions::new(Method::Ans).version(2);
    let is_coarse = |file: &[u8]| {
        let present: u32 = file[24..56].iter().map(|byte| byte.count_ones()).sum();
        file[56..].iter().step_by(2).take(present as usize).all(|low| low % 4 == 0)
    };
    for len in [1001, 16_384, 40_000, BLOCK + 700] {
        assert!(is_coarse(&check(&geometric(len, 0.875), options).0), "{len}");
    }
    let mut sparse = vec![0; BLOCK];
    sparse[..200].copy_from_slice(&Vec::from_iter(0..200));
    assert!(!is_coarse(&check(&sparse, options).0));
}

#[test]
fn runs_at_awkward_lengths() {
    for method in &METHODS[1..] {
        for len in [1, 9, 14, 4096, 4097, 8194, 16_387, 16_388] {
            check(&(0..len).map(|index| (index / 4096) as u8 * 3).collect::<Vec<_>>(), *method);
        }
    }
}

#[test]
fn one_rare_symbol_among_a_million() {
    let mut input = vec![200; 1_000_000];
    input[654_321] = 3;
    assert!(check(&input, Method::Ans).0.len() < 1500);
}

#[test]
fn a_stream_of_rare_symbols_grows_while_its_block_shrinks() {
    let mut input = vec![0; BLOCK];
    input[..7000].copy_from_slice(&Pattern::AnyBits.make(7000, 2));
    input[32_768..49_152]
        .iter_mut()
        .zip(0..)
        .for_each(|(byte, index)| *byte = (index % 255) as u8 + 1);
    assert_eq!(check(&input, Method::Ans).1, [2]);
}

#[test]
fn blocks_at_the_edge_of_being_worth_coding() {
    for symbols in [236, 240, 244, 248, 252] {
        check(
            &(0..BLOCK).map(|index| (hash(3, index) % symbols) as u8).collect::<Vec<_>>(),
            Method::Ans,
        );
    }
}

#[test]
fn any_input_by_any_method() {
    property((any_input(), 0..4_usize), |((pattern, len, seed), method)| {
        let words = pattern.make::<i16>(len, seed);
        check(&bytemuck::cast_slice(&words)[..2 * len - len % 2], METHODS[method]);
    });
}

#[test]
fn size_is_near_the_entropy_and_noise_barely_grows() {
    let size = |input: &[u8]| Device::cpu().compress(input, Method::Ans).unwrap().len() as f64;
    let (len, entropy_bytes) = (1 << 22, 4.3485 / 8.0);
    let low = geometric(len, 0.875);
    assert!(size(&low) < 1.02 * entropy_bytes * len as f64);
    // One table for both halves would cost another bit for each byte.
    let changing: Vec<_> = low.iter().copied().chain(low.iter().map(|byte| !byte)).collect();
    assert!(size(&changing) < 1.02 * entropy_bytes * changing.len() as f64);
    assert!(size(&Pattern::AnyBits.make(len, 1)) < 1.001 * len as f64);
}

#[test]
fn many_buffers_in_one_call() {
    let mut inputs: Vec<_> = (0..90).map(|index| geometric(index * index % 1500, 0.5)).collect();
    inputs[40] = mixed();
    let files: Vec<_> =
        inputs.iter().map(|input| Device::cpu().compress(input, Method::Ans).unwrap()).collect();
    let mut damaged = files.clone();
    damaged[77][30] ^= 1;
    for path in paths::<u8>() {
        assert!(path.device.compress_many(&inputs, Method::Ans).unwrap() == files, "{}", path.name);
        assert!(path.device.decompress_many(&files).unwrap() == inputs, "{}", path.name);
        assert!(matches!(
            path.device.decompress_many(&damaged),
            Err(Error::InBuffer { index: 77, .. })
        ));
    }
}

#[test]
fn any_range_decodes_without_the_rest() {
    let input = mixed();
    let mut file = Device::cpu().compress(&input, Method::Ans).unwrap();
    file[100] ^= 1;
    for path in paths::<u8>() {
        let read = |range: std::ops::Range<usize>| {
            path.device.decompress_range(Cursor::new(&file), range.start as u64..range.end as u64)
        };
        for range in
            [5..5, BLOCK..BLOCK + 1, 2 * BLOCK - 3..3 * BLOCK + 9, input.len() - 1..input.len()]
        {
            path.assert_same(&read(range.clone()).unwrap(), &input[range], "a range");
        }
        assert!(matches!(read(0..1), Err(Error::Damaged { block: Some(0), .. })));
        assert!(matches!(read(0..input.len() + 1), Err(Error::Invalid { setting: "range", .. })));
    }
}

#[test]
fn encoding_into_a_slice_gives_the_same_file_and_needs_room_for_the_longest() {
    for input in [vec![], mixed(), Pattern::AnyBits.make(2 * BLOCK, 3)] {
        let file = Device::cpu().compress(&input, Method::Ans).unwrap();
        let longest = max_compressed_len(input.len());
        for path in paths::<u8>() {
            let mut output = vec![7; longest + 1];
            let len = path.device.compress_into(&input, &mut output, Method::Ans).unwrap();
            path.assert_same(&output[..len], &file, "the file");
            assert!(output[len..].iter().all(|&byte| byte == 7));
            assert!(matches!(
                path.device.compress_into(&input, &mut output[..longest - 1], Method::Ans),
                Err(Error::TooShort { needed, .. }) if needed == longest
            ));
        }
    }
}

#[test]
fn decoding_into_a_slice_needs_room() {
    let (device, mut output) = (Device::cpu(), [7; 5]);
    let file = device.compress(b"abcd", Method::Ans).unwrap();
    assert_eq!((device.decompress_into(&file, &mut output), &output), (Ok(4), b"abcd\x07"));
    assert!(matches!(
        device.decompress_into(&file, &mut output[..3]),
        Err(Error::TooShort { needed: 4, .. })
    ));
}

/// These files are a promise: they are never to be made again.
#[test]
fn files_of_format_version_1_still_open() {
    let content: Vec<u8> = (0..BLOCK + 17_000)
        .map(|index| (index.max(BLOCK) / 44).pow(2).trailing_zeros() as u8)
        .collect();
    let files: [&[u8]; 4] = [
        include_bytes!("../data/v1-ans.upz"),
        include_bytes!("../data/v1-rle.upz"),
        include_bytes!("../data/v1-rle16.upz"),
        include_bytes!("../data/v1-rle32.upz"),
    ];
    for (file, method) in files.into_iter().zip(METHODS) {
        assert!(Device::cpu().compress(&content, method).unwrap() == file, "{method:?}");
        let info = CompressedInfo::read(file).unwrap();
        assert_eq!((info.version, info.method, info.stored_blocks), (1, method, 0));
        for path in paths::<u8>() {
            path.assert_same(&path.device.decompress(file).unwrap(), &content, method);
            assert_eq!(
                path.device.decompress(include_bytes!("../data/v1-stored.upz")).unwrap(),
                b"stored\n"
            );
        }
    }
}
