//! Tiled runs from their parts: what is taken must decode as the plain loop does.
#![no_main]

use std::iter::repeat_n;

use upsweep::{Device, TiledRuns};

libfuzzer_sys::fuzz_target!(|input: (u16, Vec<u8>, Vec<u32>, [u8; 2])| {
    let (block_size, offsets, pairs, [first, end]) = input;
    let (block_size, offsets) = (block_size.into(), offsets.into_iter().map(usize::from).collect());
    let Ok(runs) = TiledRuns::<u16>::from_parts(block_size, offsets, pairs) else { return };
    let plain = runs.pairs().chunks(2).flat_map(|run| repeat_n(run[0] as u16, run[1] as usize));
    let plain: Vec<_> = plain.collect();
    assert!(Device::cpu().tiled_rle_decode(&runs, ..).unwrap() == plain);
    let tiles = usize::from(first)..usize::from(end);
    if let Ok(part) = Device::cpu().tiled_rle_decode(&runs, tiles.clone()) {
        let [start, end] = [tiles.start, tiles.end].map(|tile| plain.len().min(tile * block_size));
        assert!(part == plain[start..end]);
    }
});
