//! Blocks of numbers: every path writes the same bytes, the format's own reader takes them, and each kind of array gets
//! the model that suits it.

use upsweep::NumberType::{self, *};
use upsweep::{
    CompressOptions, CompressedInfo, Device, Error, Method, bf16, f16, max_compressed_len,
};

use crate::compress::BLOCK;
use crate::format_reader;
use crate::harness::{Path, paths, property};
use crate::inputs::{Pattern, any_input, hash};

const TYPES: [NumberType; 12] = [U8, U16, U32, U64, I8, I16, I32, I64, Bf16, F16, F32, F64];
const MULTIPLE: u8 = 0;
const FOLDED: u8 = 1;
const DICTIONARY: u8 = 2;
const SCALED: u8 = 3;
const DIVIDED: u8 = 4;

/// These kernels take lavapipe seconds each to compile, so there only one path with subgroups and one without run them.
fn number_paths() -> impl Iterator<Item = &'static Path> {
    let is_taken = |path: &&Path| {
        !path.is_spared() || path.name.contains("withhold") || path.name.contains("shrunken")
    };
    paths::<u8>().into_iter().filter(is_taken)
}

fn check(input: &[u8], options: CompressOptions) -> Vec<u8> {
    let file = Device::cpu().compress(input, options).unwrap();
    assert!(format_reader::read(&file).0 == input, "{} bytes by {options:?}", input.len());
    assert!(file.len() <= max_compressed_len(input.len()));
    for path in number_paths() {
        path.assert_same(&path.device.decompress(&file).unwrap(), input, (input.len(), options));
        // A whole block's staging area is larger than a shrunken binding.
        if input.len() < BLOCK / 4 || !path.name.contains("shrunken") {
            path.assert_same(
                &path.device.compress(input, options).unwrap(),
                &file,
                (input.len(), options),
            );
        }
    }
    file
}

/// The first block's mapping and orders, and the bits that a number takes.
fn modelled<T: bytemuck::Pod>(numbers: &[T], options: CompressOptions) -> ((u8, [u8; 2]), f64) {
    let file = check(bytemuck::cast_slice(numbers), options);
    assert_eq!(file[19], 6, "it is not coded as numbers");
    let found = ((file[25], [file[26], file[27]]), 8.0 * file.len() as f64 / numbers.len() as f64);
    println!("{found:?}");
    found
}

fn array<T>(len: usize, number: impl FnMut(usize) -> T) -> Vec<T> {
    (0..len).map(number).collect()
}

/// Nearly normal, with a deviation of 1.
fn noise(at: usize) -> f64 {
    (0..3).map(|seed| hash(seed, at) as f64 / 2_f64.powi(63) - 1.0).sum()
}

/// Waves along rows of 100 and across them, between −1 and 1.
fn waves(at: usize) -> f64 {
    ((at % 100) as f64 / 9.0).sin() * ((at / 100) as f64 / 7.0).cos()
}

fn stored_as(number_type: NumberType, value: f64) -> Vec<u8> {
    let bits = match number_type {
        Bf16 => bf16::from_f64(value).to_bits().into(),
        F16 => f16::from_f64(value).to_bits().into(),
        F32 => (value as f32).to_bits().into(),
        F64 => value.to_bits(),
        _ => value as i64 as u64,
    };
    bits.to_le_bytes()[..number_type.size()].to_vec()
}

fn field(number_type: NumberType, len: usize) -> Vec<u8> {
    (0..len).flat_map(|at| stored_as(number_type, 60.0 + 50.0 * waves(at) + noise(at))).collect()
}

/// One for each mapping, some with corrections.
pub fn small_arrays() -> [(Vec<u8>, CompressOptions); 4] {
    let decimal = |at| (waves(at) * 99.0).round() / if at % 70 == 0 { 101.0 } else { 100.0 };
    [
        (field(U16, 1900), CompressOptions::numbers(U16).row(100)),
        (bytemuck::pod_collect_to_vec(&array(400, decimal)), CompressOptions::numbers(F64)),
        (
            bytemuck::pod_collect_to_vec(&array(600, |at| noise(at % 7) as f32)),
            CompressOptions::numbers(F32),
        ),
        (
            (0..900).flat_map(|at| stored_as(Bf16, noise(at))).collect(),
            CompressOptions::numbers(Bf16),
        ),
    ]
}

#[test]
fn every_type_in_either_byte_order_with_a_last_row_cut_short() {
    for number_type in TYPES {
        let (little, options) =
            (field(number_type, 3777), CompressOptions::numbers(number_type).row(100));
        let file = check(&little, options);
        assert_eq!(CompressedInfo::read(&file[..]).unwrap().number_type, Some(number_type));
        assert!(
            file.len() < Device::cpu().compress(&little, Method::Ans).unwrap().len(),
            "{number_type:?}"
        );
        let big = Vec::from_iter(
            little.chunks(number_type.size()).flat_map(|bytes| bytes.iter().rev().copied()),
        );
        assert_eq!(check(&big, options.big_endian()).len(), file.len());
    }
}

#[test]
fn lengths_around_a_row_a_tile_and_a_block() {
    for number_type in [U8, I16, F32, U64] {
        let whole = field(number_type, BLOCK / number_type.size() + 700);
        for len in [0, 1, 8, 1016, 1024, 1032, 1033, 8184, 8200, 50_000, whole.len()] {
            check(&whole[..len], CompressOptions::numbers(number_type).row(100));
        }
    }
}

#[test]
fn any_stride_is_undone() {
    for (number_type, channels, row) in [
        (U8, 3, 101),
        (U8, 1, 8193),
        (U16, 5, 7),
        (U16, 1, 4096),
        (U16, 1, 4099),
        (U32, 2, 3),
        (U64, 3, 350),
    ] {
        let number = |at: usize| {
            let (x, y) = (at / channels % row, at / channels / row);
            hash(1, x * channels + at % channels) as u32 as f64 + (y * (1 + at % channels)) as f64
        };
        let len = (5 * row * channels).max(9000);
        let bytes = Vec::from_iter((0..len).flat_map(|at| stored_as(number_type, number(at))));
        let file = check(&bytes, CompressOptions::numbers(number_type).channels(channels).row(row));
        assert!(
            file[19] == 6 && file[27] > 0 && file.len() < bytes.len() / 2,
            "{channels} × {row}"
        );
    }
    let stereo = array(9000, |at| (9000.0 * (at as f64 / [70.0, 45.0][at % 2]).sin()) as i16);
    assert!(modelled(&stereo, CompressOptions::numbers(I16).channels(2)).1 < 3.0);
}

#[test]
fn each_kind_of_integer_gets_its_model() {
    let (wide, mut time) = (CompressOptions::numbers(I64), 1_700_000_000_000_000_000_i64);
    let times = array(9000, |at| {
        time += 1_000_000 * (hash(1, at) % 64) as i64;
        time
    });
    assert!(matches!(modelled(&times, wide), ((MULTIPLE, [1, 0]), ..6.6)));
    // The few that are not multiples need corrections.
    let nearly = array(9000, |at| (hash(1, at) % 5000 * 64 + u64::from(at % 500 == 0)) as u32);
    assert!(matches!(
        modelled(&nearly, CompressOptions::numbers(U32)),
        ((MULTIPLE, [0, 0]), ..13.2)
    ));
    let ids = array(9000, |at| hash(2, hash(1, at) as usize % 16) as i64);
    assert!(matches!(modelled(&ids, wide), ((DICTIONARY, [0, 0]), ..4.5)));
    let levels = array(30_000, |at| (300.0 + 250.0 * waves(at)).round().powf(1.7) as u16);
    assert!(matches!(
        modelled(&levels, CompressOptions::numbers(U16).row(100)),
        ((DICTIONARY, _), ..3.0)
    ));
    // The few large codes are escaped.
    let codes =
        array(
            9000,
            |at| if at % 900 == 5 { hash(1, at) as i64 } else { (hash(1, at) % 32) as i64 },
        );
    assert!(matches!(modelled(&codes, wide), ((MULTIPLE, [0, 0]), ..5.5)));
    // The few values of a sparse array are not, or each would take 64 bits.
    let sparse =
        array(16_000, |at| if hash(1, at) < u64::MAX / 100 { hash(2, at) >> 52 } else { 0 });
    assert!(matches!(modelled(&sparse, wide), ((MULTIPLE, [0, 0]), ..0.4)));
}

#[test]
fn the_noise_of_arithmetic_goes_to_the_corrections() {
    let disturbed = |at, value: f64| f64::from_bits(value.to_bits() + hash(7, at) % 16 - 8);
    let single = |value: f64| f64::from(value as f32);
    let options = CompressOptions::numbers(F64);
    let levels = array(9000, |at| disturbed(at, single((hash(1, at) % 64) as f64 / 63.0 - 0.3)));
    assert!(matches!(modelled(&levels, options), ((DICTIONARY, [0, 0]), ..11.5)));
    let mut many = array(9000, |at| disturbed(at, single(9.0 + noise(at))));
    assert!(matches!(modelled(&many, options), ((MULTIPLE, [0, 0]), ..27.5)));
    // The keys at both ends of the range cannot be rounded outwards.
    for numbers in [&mut many, &mut levels.clone()] {
        numbers[..3].copy_from_slice(&[
            -0.0,
            f64::from_bits(u64::MAX),
            f64::from_bits(u64::MAX >> 1),
        ]);
        check(bytemuck::cast_slice(numbers), options);
    }
}

#[test]
fn each_kind_of_float_gets_its_model() {
    let (single, double) = (CompressOptions::numbers(F32), CompressOptions::numbers(F64));
    assert!(matches!(
        modelled(&array(9000, |at| noise(at) as f32), single),
        ((FOLDED, [0, 0]), ..27.3)
    ));
    let widened = array(9000, |at| f64::from(noise(at) as f32));
    assert!(matches!(modelled(&widened, double), ((FOLDED, [0, 0]), ..27.3)));
    let rectified = array(9000, |at| noise(at).max(0.0) as f32);
    assert!(modelled(&rectified, single).1 < 14.8);
    let smooth = array(9000, |at| 2.0 + (at as f64 / 900.0).sin());
    assert!(matches!(modelled(&smooth, double), ((MULTIPLE, [4..=5, 0]), ..12.0)));

    let integer = |at| (hash(1, at) % 30_000) as f64 - 9000.0;
    let prices = array(9000, |at| if at % 9 == 0 { f64::NAN } else { integer(at) / 100.0 });
    assert!(matches!(modelled(&prices, double), ((DIVIDED, [0, 0]), ..14.4)));
    assert!(matches!(
        modelled(&array(9000, |at| integer(at) * 0.001), double),
        ((SCALED, [0, 0]), ..15.4)
    ));
    let audio = array(9000, |at| (noise(at) * 99_999.0).round() as f32 / 8_388_608.0);
    assert!(matches!(modelled(&audio, single), ((SCALED, [0, 0]), ..19.2)));
    let unpacked = array(9000, |at| (integer(at) * 0.001_572_7 + 0.004_321) as f32);
    assert!(matches!(modelled(&unpacked, single), ((SCALED, [0, 0]), ..16.8)));
    // Rounding small negative numbers leaves −0.
    let rounded = array(9000, |at| (waves(at).powi(3) * 9000.0).round() as f32 / 10.0);
    assert!(matches!(modelled(&rounded, single.row(100)), ((SCALED, _), ..9.0)));
}

#[test]
fn awkward_numbers_come_back_bit_for_bit() {
    for number_type in [U8, I16, F16, I32, F32, I64, F64] {
        let (size, options) = (number_type.size(), CompressOptions::numbers(number_type).row(64));
        let of = |bits: &dyn Fn(usize) -> u64| {
            Vec::from_iter((0..3000).flat_map(|at| bits(at).to_le_bytes().into_iter().take(size)))
        };
        let top = 1_u64 << (8 * size - 1);
        check(
            &of(&|at| (top - 1 - hash(1, at) % (top / 2048).max(2)) | (top * (at as u64 % 2))),
            options,
        );
        check(&of(&|at| top - at as u64 % 2), options);
        check(&of(&|at| 0_u64.wrapping_sub(at as u64 % 2)), options);
        check(&of(&|at| hash(1, at) >> (hash(2, at) % 64)), options);
        check(&of(&|_| 1)[..size], options);
    }
}

#[test]
fn long_runs_take_no_more_than_in_version_1() {
    for (number_type, method) in
        [(U8, Method::Rle), (U16, Method::Rle16), (F32, Method::Rle32), (I64, Method::Ans)]
    {
        let runs =
            Vec::from_iter((0..20_000).flat_map(|at| stored_as(number_type, (at / 3000) as f64)));
        for (input, method) in [(runs, method), (vec![0; 20_000], Method::Ans)] {
            let before = Device::cpu().compress(&input, method).unwrap().len();
            assert!(
                check(&input, CompressOptions::numbers(number_type)).len() <= before,
                "{number_type:?}"
            );
        }
    }
    assert!(check(&stored_as(F64, 0.1).repeat(9000), CompressOptions::numbers(F64)).len() < 120);
}

#[test]
fn a_dictionary_at_its_limit() {
    for distinct in [4096, 4097] {
        let numbers =
            array(BLOCK / 4, |at| hash(1, if at % 2 == 0 { at / 2 % distinct } else { 0 }) as u32);
        assert_eq!(
            modelled(&numbers, CompressOptions::numbers(U32)).0.0 == DICTIONARY,
            distinct == 4096
        );
    }
}

#[test]
fn any_input_as_any_type() {
    property(
        (any_input(), 0..TYPES.len(), 0..40_usize),
        |((pattern, len, seed), number_type, row)| {
            let words = pattern.make::<f32>(len.min(40_000), seed);
            check(
                bytemuck::cast_slice(&words),
                CompressOptions::numbers(TYPES[number_type]).row(row),
            );
        },
    );
    let noise = Pattern::AnyBits.make(9000, 1);
    assert_eq!(check(&noise, CompressOptions::numbers(F32)).len(), max_compressed_len(9000));
}

#[test]
fn a_shape_gives_the_row_and_the_channels() {
    let options = CompressOptions::numbers(U8);
    assert_eq!(options.shape(&[9, 1]), options);
    assert_eq!(options.shape(&[9, 3]), options.row(3));
    assert_eq!(options.shape(&[7, 9, 5, 1]), options.row(5));
    assert_eq!(options.shape(&[7, 9, 3]), options.row(9).channels(3));
    check(&field(U8, 999), options.row(usize::MAX).channels(usize::MAX));
}

#[test]
fn impossible_options_are_refused() {
    let options = CompressOptions::numbers(U16);
    for (options, name) in [
        (options.version(1), "version"),
        (options.version(3), "version"),
        (options.channels(0), "channels"),
    ] {
        let is_named = |error| matches!(error, Error::Invalid { setting, .. } if setting == name);
        assert!(is_named(Device::cpu().compress(b"ab", options).unwrap_err()));
        assert!(is_named(
            Device::cpu().compress_stream(&b"ab"[..], Vec::new(), options).unwrap_err()
        ));
    }
}

/// These files are a promise: they are never to be made again.
#[test]
fn files_of_format_version_2_still_open() {
    fn bytes<T: bytemuck::Pod>(number: impl Fn(usize, usize) -> T) -> Vec<u8> {
        bytemuck::pod_collect_to_vec(&array(3000, |at| number(at, at * at)))
    }
    let files: [(&[u8], _); 5] = [
        (
            include_bytes!("../data/v2-ans.upz"),
            Device::cpu().decompress(include_bytes!("../data/v1-ans.upz")).unwrap(),
        ),
        (
            include_bytes!("../data/v2-u16.upz"),
            bytes(|at, square| (at % 100 * (at / 100) * 3 + square % 7) as u16),
        ),
        (
            include_bytes!("../data/v2-f16.upz"),
            bytes(|_, square| (square * 31 % 2003 + 0x3000 + square % 2003 % 2 * 0x8000) as u16),
        ),
        (
            include_bytes!("../data/v2-f32.upz"),
            bytes(|_, square| (1.0 / (1 + square % 2003 % 11) as f64) as f32),
        ),
        (
            include_bytes!("../data/v2-f64.upz"),
            bytes(|at, square| {
                ((square % 20_011) as f64 - 900.0) / if at % 97 == 0 { 101.0 } else { 100.0 }
            }),
        ),
    ];
    for (file, content) in files {
        assert_eq!(CompressedInfo::read(file).unwrap().version, 2);
        for path in number_paths() {
            path.assert_same(&path.device.decompress(file).unwrap(), &content, file.len());
        }
    }
}
