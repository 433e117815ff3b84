//! Partition, gather, scatter and records, on elements of any size.

use upsweep::{Condition, Predicate};

use crate::generic_scan::offsets;
use crate::harness::{LONG, paths, paths_for_variants};
use crate::inputs::{Pattern, hash};

fn points(len: usize) -> Vec<[u32; 3]> {
    (0..len).map(|index| [0, 1, 2].map(|axis| hash(axis, index) as u32)).collect()
}

#[test]
fn a_partition_at_every_length_keeps_both_sides_in_order() {
    let keep = |[x, y, _]: [u32; 3], index: usize| x < y && !index.is_multiple_of(7);
    let wgsl = "fn keep(point: array<u32, 3>, index: u32) -> bool { return point[0] < point[1] && index % 7 != 0; }";
    for (path, len) in paths::<u32>()
        .into_iter()
        .flat_map(|path| [0, 1, 64, 2047, 2048, 2049, LONG].map(|len| (path, len)))
    {
        let input = points(len);
        let side = |wanted| {
            input
                .iter()
                .zip(0..)
                .filter(|&(&point, index)| keep(point, index) == wanted)
                .map(|pair| *pair.0)
                .collect::<Vec<_>>()
        };
        assert!(
            path.device.partition(&input, Condition::new(wgsl, keep)).unwrap()
                == (side(true), side(false)),
            "{len} on {}",
            path.name
        );
        assert!(
            path.device.select_with(&input, Condition::new(wgsl, keep)).unwrap() == side(true),
            "{len} on {}",
            path.name
        );
    }
    for path in paths_for_variants::<u32>() {
        let input = Pattern::AnyBits.make::<i16>(5000, 1);
        assert_eq!(
            path.device.partition(&input, Predicate::less(-9)),
            Ok(input.iter().partition(|&&value| value < -9))
        );
    }
}

#[test]
fn gather_and_scatter_follow_their_indices_and_the_last_wins() {
    for (path, (len, count)) in paths::<u32>()
        .into_iter()
        .flat_map(|path| [(1, 0), (5, 3000), (50_000, 30_000)].map(|lens| (path, lens)))
    {
        let (table, given) = (points(len), points(count + 1).split_off(1));
        let indices: Vec<_> = (0..count).map(|at| hash(9, at) as usize % len).collect();
        assert!(
            path.device
                .gather(&table, &indices)
                .unwrap()
                .into_iter()
                .eq(indices.iter().map(|&index| table[index])),
            "{}",
            path.name
        );

        let (mut found, mut expected) = (table.clone(), table.clone());
        indices.iter().zip(&given).for_each(|(&index, &point)| expected[index] = point);
        path.device.scatter(&given, &indices, &mut found).unwrap();
        assert!(found == expected, "{}", path.name);

        let message = path.device.gather(&table, &[0, len]).unwrap_err().to_string();
        assert!(
            message.contains(&format!("entry 1 is {len}"))
                && path.device.scatter(&table[..1], &[len], &mut found).is_err()
        );
    }
}

#[test]
fn kept_records_are_packed_in_order() {
    for (path, (seed, len)) in paths::<u32>()
        .into_iter()
        .flat_map(|path| (0..).zip([0, 5000, 70_000, LONG, 1]).map(move |case| (path, case)))
    {
        let (data, offsets) = (Pattern::AnyBits.make::<u16>(len, seed), offsets(len, seed));
        let mask: Vec<_> =
            (1..offsets.len()).map(|record| !hash(3, record).is_multiple_of(3)).collect();
        let (mut expected, mut ends) = (Vec::new(), vec![0]);
        for (pair, _) in offsets.windows(2).zip(&mask).filter(|(_, kept)| **kept) {
            expected.extend(&data[pair[0]..pair[1]]);
            ends.push(expected.len());
        }
        assert!(
            path.device.select_records(&data, &offsets, &mask).unwrap() == (expected, ends),
            "{len} on {}",
            path.name
        );
    }
}
