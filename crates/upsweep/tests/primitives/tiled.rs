use upsweep::{Device, Error, Sample, TiledRuns};

use crate::harness::{LONG, Path, for_all_types, paths, property};
use crate::inputs::{Number, Pattern, any_input};
use crate::rle::runs;

/// The offsets and the pairs.
pub fn tiled_runs<T: Number>(input: &[T], block_size: usize) -> (Vec<usize>, Vec<u32>) {
    let bits = |value: &T| {
        bytemuck::bytes_of(value).iter().rev().fold(0, |bits, &byte| bits << 8 | u32::from(byte))
    };
    let (mut offsets, mut pairs) = (vec![0], Vec::new());
    for (values, lengths) in input.chunks(block_size).map(runs) {
        pairs.extend(
            values.iter().zip(lengths).flat_map(|(value, length)| [bits(value), length as u32]),
        );
        offsets.push(pairs.len());
    }
    (offsets, pairs)
}

fn check<T: Number + Sample>(path: &Path, input: &[T], block_size: usize) {
    let (case, (offsets, pairs)) = ((input.len(), block_size), tiled_runs(input, block_size));
    let found = path.device.tiled_rle_encode(input, block_size).unwrap();
    path.assert_indices(found.offsets(), &offsets, case);
    path.assert_same(found.pairs(), &pairs, case);
    assert_eq!(found.sizes().sum::<usize>(), pairs.len());
    assert!(TiledRuns::from_parts(block_size, offsets, pairs).unwrap() == found);

    path.assert_same(&path.device.tiled_rle_decode(&found, ..).unwrap(), input, case);
    let tiles = found.sizes().len();
    let some = &input[tiles / 3 * block_size..tiles / 2 * block_size];
    path.assert_same(
        &path.device.tiled_rle_decode(&found, tiles / 3..tiles / 2).unwrap(),
        some,
        case,
    );
}

#[test]
fn tiles_at_every_length() {
    for path in paths::<u32>() {
        for len in path.lengths() {
            check(path, &Pattern::Runs.make::<u32>(len, 1), 256);
        }
    }
}

#[test]
fn every_width_and_many_block_sizes() {
    fn test<T: Number + Sample>() {
        for path in paths::<T>() {
            for (pattern, len, block_size) in [
                (Pattern::Equal, 3000, 1),
                (Pattern::TwoValued, 20_001, 7),
                (Pattern::AnyBits, 9000, 4099),
                (Pattern::Runs, LONG, 20_001),
                (Pattern::Equal, 30_000, 1 << 20),
            ] {
                check(path, &pattern.make::<T>(len, 2), block_size);
            }
        }
    }
    for_all_types!(test: u8 i16 f32);
}

#[test]
fn tiles_of_any_input() {
    property((any_input(), 1..5000_usize), |((pattern, len, seed), block_size)| {
        for path in paths::<u16>() {
            check(path, &pattern.make::<u16>(len, seed), block_size);
        }
    });
}

#[test]
fn senseless_tiles_are_refused_by_name() {
    let blamed = |error| match error {
        Error::Invalid { setting, .. } => setting,
        other => panic!("{other}"),
    };
    let cases: [(usize, &[usize], &[u32], &str); 8] = [
        (0, &[0], &[], "block_size"),
        (2, &[], &[], "offsets"),
        (2, &[0, 4], &[1, 2], "offsets"),
        (2, &[0, 1, 2], &[1, 2], "pairs"),
        (2, &[0, 2], &[1, 3], "pairs"),
        (2, &[0, 2], &[256, 1], "pairs"),
        (2, &[0, 4], &[1, 0, 1, 2], "pairs"),
        (2, &[0, 2, 4], &[1, 1, 1, 2], "pairs"),
    ];
    for (block_size, offsets, pairs, setting) in cases {
        assert_eq!(
            blamed(
                TiledRuns::<u8>::from_parts(block_size, offsets.into(), pairs.into()).unwrap_err()
            ),
            setting
        );
    }
    let runs = Device::cpu().tiled_rle_encode(&[1_u8; 5], 2).unwrap();
    assert_eq!(blamed(Device::cpu().tiled_rle_decode(&runs, 2..=3).unwrap_err()), "tiles");
}
