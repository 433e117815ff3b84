//! A plain decoder that follows `docs/codec-format.md`, and shares only its tables with the crate.

use std::f64::consts::{PI, SQRT_2};

use crate::tables::{ENDS, FIRST_TOKENS, SIZES, TOKENS, WEIGHTS};
use crate::visual_tables as visual;

const BASES: [i32; 16] = [0, 1, 2, 3, 4, 6, 8, 12, 16, 32, 64, 128, 256, 512, 1024, 2048];
const BITS: [usize; 16] = [0, 1, 1, 1, 2, 2, 3, 3, 5, 6, 7, 8, 9, 10, 11, 16];
const END_GROUPS: [(i32, i32, i32); 7] =
    [(0, 0, 4), (1, 7, 4), (9, 7, 4), (17, 7, 4), (25, 15, 3), (41, 0, 4), (42, 7, 4)];

const GAINS: [[i32; 4]; 3] = [[4, 6, 8, 11], [4, 5, 6, 7], [4, 4, 4, 4]];

type Block = [[i32; 8]; 8];

struct Cell {
    plane: usize,
    lower: bool,
    side: usize,
    is_chroma: bool,
}

#[derive(Clone, Default)]
struct Tile {
    state: Option<u32>,
    is_visual: bool,
    adaptation: usize,
    average: Block,
    average_end: i32,
    /// For each cell, each block's values and the side of its transform.
    cells: Vec<Vec<(Block, usize)>>,
}

fn wrap(value: i32, bits: usize) -> i32 {
    value << (32 - bits) >> (32 - bits)
}

fn bits_of(bytes: &[u8]) -> Vec<u32> {
    bytes.iter().flat_map(|byte| (0..8).map(move |bit| u32::from(byte >> bit & 1))).collect()
}

fn take(bits: &mut &[u32], count: usize) -> u32 {
    bits.split_off(..count).unwrap().iter().rev().fold(0, |number, bit| number << 1 | bit)
}

fn symbol(state: &mut u32, table: &[u16; 16], halves: &mut Vec<u32>) -> i32 {
    let (mut symbol, mut start) = (0, 0);
    while start + u32::from(table[symbol]) <= *state % 4096 {
        start += u32::from(table[symbol]);
        symbol += 1;
    }
    *state = u32::from(table[symbol]) * (*state / 4096) + *state % 4096 - start;
    if *state < 1 << 15 {
        *state = *state << 16 | halves.pop().unwrap();
    }
    symbol as i32
}

fn token_table(
    kind: usize,
    tokens: &Block,
    Tile { average, is_visual, .. }: &Tile,
    end: i32,
    x: i32,
    y: i32,
) -> &'static [u16; 16] {
    let sum = |block: &Block, places: &[(i32, i32)]| {
        let at = |&(down, across): &(i32, i32)| {
            block.get((y + down) as usize)?.get((x + across) as usize)
        };
        places.iter().filter_map(at).sum::<i32>()
    };
    let terms = [
        sum(tokens, &[(0, -1), (-1, 0)]),
        sum(tokens, &[(0, -2), (-2, 0), (-1, -1), (-1, 1)]),
        sum(average, &[(0, 0)]),
        sum(average, &[(0, -1), (0, 1), (-1, 0), (1, 0)]),
        end - x - y,
        if end - x - y == 1 { 24 / end.min(16 - end) } else { 0 },
        1,
    ];
    let weights = if *is_visual && kind < 5 { visual::WEIGHTS[kind] } else { WEIGHTS[kind] };
    let weights = weights[usize::from(x > 0) + usize::from(y > 0)];
    let score =
        terms.iter().zip(weights).map(|(term, weight)| term * weight).sum::<i32>().max(0) as usize;
    match x + y {
        0 if *is_visual => &visual::FIRST_TOKENS[(score >> 10).min(15)],
        0 => &FIRST_TOKENS[(score >> 10).min(15)],
        _ => &TOKENS[(score >> 6).min((score >> 8) + 12).min((score >> 9) + 20).min(47)],
    }
}

fn read_block(
    tiles: &mut [Tile],
    cell: &Cell,
    index: usize,
    sized: bool,
    lossless: bool,
    halves: &mut Vec<u32>,
) {
    let starts_square =
        |side: usize| side <= cell.side && index.is_multiple_of((side / 8).pow(2).max(1));
    let (mut sides, mut kinds) = (vec![8; tiles.len()], vec![0; tiles.len()]);
    for (lane, tile) in tiles.iter_mut().enumerate().rev() {
        let before = tile.cells.last().unwrap().last().map_or(8, |block| block.1);
        let is_sibling = !starts_square(before);
        kinds[lane] = match (lossless, index) {
            (true, _) => 5 + usize::from(index > 0),
            (_, 0) if !cell.is_chroma => 0,
            (_, 0) => 1 + usize::from(cell.plane > 1 || cell.lower),
            _ => 3 + usize::from(is_sibling),
        };
        if is_sibling {
            sides[lane] = before;
        } else if let Some(state) = tile.state.as_mut().filter(|_| sized) {
            let largest = (0..3).rfind(|m| starts_square(8 << m)).unwrap();
            sides[lane] = 4 << symbol(state, &SIZES[largest], halves);
        }
    }
    let mut ends = vec![0; tiles.len()];
    for (lane, tile) in tiles.iter_mut().enumerate().rev() {
        let (first, more, shift) = END_GROUPS[kinds[lane]];
        let at = (first + ((tile.average_end + (1 << (shift - 1))) >> shift).min(more)) as usize;
        let table = if tile.is_visual && at < 41 { &visual::ENDS[at] } else { &ENDS[at] };
        ends[lane] = tile.state.as_mut().map_or(0, |state| symbol(state, table, halves));
    }
    let mut blocks = vec![Block::default(); tiles.len()];
    for (x, y) in (0..64).map(|place| (place % 8, place / 8)) {
        for (lane, tile) in
            tiles.iter_mut().enumerate().rev().filter(|(lane, _)| x + y < ends[*lane])
        {
            let table = token_table(kinds[lane], &blocks[lane], tile, ends[lane], x, y);
            blocks[lane][y as usize][x as usize] =
                symbol(tile.state.as_mut().unwrap(), table, halves);
        }
    }
    for (lane, tile) in tiles.iter_mut().enumerate() {
        let averages = tile.average.as_flattened_mut().iter_mut().chain([&mut tile.average_end]);
        for (average, value) in
            averages.zip(blocks[lane].as_flattened().iter().chain([&ends[lane]]))
        {
            *average = if index == 0 { 8 * value } else { (5 * *average + 24 * value + 4) >> 3 };
        }
        tile.cells.last_mut().unwrap().push((blocks[lane], sides[lane]));
    }
}

/// The step, and the tiles with their values.
fn read_packet(
    body: &[u8],
    count: usize,
    cells: &[Cell],
    best: bool,
    is_visual: bool,
) -> (i32, Vec<Tile>) {
    let all_bits = bits_of(body);
    let mut bits = &all_bits[32..];
    let step = take(&mut bits, 16) as i32;
    let classes: Vec<_> =
        (0..count.next_multiple_of(4)).map(|_| take(&mut bits, 4) as usize).collect();
    let state = |&class: &usize| match class {
        0 => None,
        1 => Some(take(&mut bits, 17)),
        _ => Some(1 << (15 + class) | take(&mut bits, 15 + class)),
    };
    let mut tiles: Vec<_> = classes[..count]
        .iter()
        .map(state)
        .map(|state| Tile { state, is_visual, ..Tile::default() })
        .collect();
    let mut halves: Vec<_> =
        bits[bits.len() % 16..].chunks(16).map(|mut half| take(&mut half, 16)).collect();
    for tile in tiles.iter_mut().rev().filter(|_| is_visual && step > 0) {
        let take = |state| symbol(state, &visual::ADAPTATIONS, &mut halves) as usize;
        tile.adaptation = tile.state.as_mut().map_or(0, take);
    }
    for cell in cells {
        tiles.iter_mut().for_each(|tile| tile.cells.push(Vec::new()));
        for index in 0..(cell.side / 8).pow(2) {
            read_block(&mut tiles, cell, index, best && step > 0, step == 0, &mut halves);
        }
    }

    let carried = tiles.iter().filter_map(|tile| tile.state).map(|state| state - (1 << 15));
    let raw: Vec<_> =
        carried.chain(halves).flat_map(|half| u16::try_from(half).unwrap().to_le_bytes()).collect();
    let (raw, mut means) = (bits_of(&raw), vec![0; cells.len()]);
    let mut raw = &raw[..];
    for (blocks, cell) in tiles.iter_mut().flat_map(|tile| tile.cells.iter_mut().zip(0..)) {
        for value in blocks.iter_mut().flat_map(|block| block.0.as_flattened_mut()) {
            let bits = take(&mut raw, BITS[*value as usize]) as i32;
            *value = wrap((BASES[*value as usize] + bits / 2) * (1 - 2 * (bits % 2)), 16);
        }
        means[cell] = wrap(means[cell] + blocks[0].0[0][0], 16);
        blocks[0].0[0][0] = means[cell];
    }
    (step, tiles)
}

fn block_place(index: usize) -> (usize, usize) {
    (index % 2 + index / 4 % 2 * 2, index / 2 % 2 + index / 8 * 2)
}

fn inverse(line: &[i32], shift: u32) -> Vec<i32> {
    let cosine = |k: usize, n: usize| {
        (1024.0 * SQRT_2 * (((2 * n + 1) * k) as f64 * PI / (2 * line.len()) as f64).cos()).round()
            as i32
    };
    let term = |k: usize, n| line[k].wrapping_mul(if k == 0 { 1024 } else { cosine(k, n) });
    let sum = |n| {
        (0..line.len())
            .filter(|&k| line[k] != 0)
            .fold(1 << (shift - 1), |sum: i32, k| sum.wrapping_add(term(k, n)))
    };
    (0..line.len()).map(|n| sum(n) >> shift).collect()
}

fn synthesise(square: &mut [Vec<i32>], blocks: &[(Block, usize)], x: usize, y: usize, side: usize) {
    let block = (0..blocks.len()).find(|&index| block_place(index) == (x / 8, y / 8)).unwrap();
    if blocks[block].1 < side {
        let corners = [(x, y), (x + side / 2, y), (x, y + side / 2), (x + side / 2, y + side / 2)];
        let means = corners.map(|(x, y)| square[y][x]);
        for ((x, y), signs) in
            corners.into_iter().zip([[1, 1, 1, 1], [1, -1, 1, -1], [1, 1, -1, -1], [1, -1, -1, 1]])
        {
            square[y][x] = means
                .iter()
                .zip(signs)
                .fold(1, |sum: i32, (mean, sign)| sum.wrapping_add(mean.wrapping_mul(sign)))
                >> 1;
            synthesise(square, blocks, x, y, side / 2);
        }
        return;
    }
    for column in x..x + side {
        let line: Vec<_> = square[y..y + side].iter().map(|row| row[column]).collect();
        square[y..].iter_mut().zip(inverse(&line, 10)).for_each(|(row, value)| row[column] = value);
    }
    for row in &mut square[y..y + side] {
        let line = inverse(&row[x..x + side], 10 + side.ilog2());
        row[x..].iter_mut().zip(line).for_each(|(place, value)| *place = wrap(value, 16));
    }
}

/// `factors` are what the values are multiplied by: at each place, and at a first place. Lossless has none.
fn cell_values(
    blocks: &[(Block, usize)],
    side: usize,
    factors: Option<([i32; 64], i32)>,
    depth: usize,
) -> Vec<Vec<i32>> {
    let mut square = vec![vec![0; side]; side];
    for (index, (block, size)) in blocks.iter().enumerate() {
        let position = |b: usize, p: usize| match size / 8 {
            0 => 8 * b + 4 * (p % 2) + p / 2,
            r => 8 * (b - b % r) + r * p + b % r,
        };
        for (place, value) in block.as_flattened().iter().enumerate() {
            let own = if *size == 4 { place / 16 * 16 + place % 8 / 2 * 2 } else { place };
            let scale =
                factors.map_or(1, |(usual, first)| if place == 0 { first } else { usual[own] });
            square[position(block_place(index).1, place / 8)]
                [position(block_place(index).0, place % 8)] = value.wrapping_mul(scale);
        }
    }
    if factors.is_some() {
        synthesise(&mut square, blocks, 0, 0, side);
        return square;
    }
    for (x, y) in (0..side * side).map(|at| (at % side, at / side)) {
        let prediction = match (x, y) {
            (0, 0) => 0,
            (_, 0) => square[y][x - 1],
            (0, _) => square[y - 1][x],
            _ => {
                let mut three = [
                    square[y][x - 1],
                    square[y - 1][x],
                    square[y][x - 1] + square[y - 1][x] - square[y - 1][x - 1],
                ];
                three.sort();
                three[1]
            }
        };
        square[y][x] = wrap(square[y][x] + prediction, depth);
    }
    square
}

/// Each component's samples in rows. It panics on a frame that is not sound.
pub fn decode(stream: &[u8], coded: &[u8]) -> Vec<Vec<i32>> {
    let number =
        |bytes: &[u8]| bytes.iter().rev().fold(0, |number, &byte| number << 8 | usize::from(byte));
    let [width, height] = [10, 12].map(|at| number(&stream[at..at + 2]));
    let [layout, depth, preset, per_packet, chroma_scale] =
        [14, 15, 16, 17, 18].map(|at| usize::from(stream[at]));
    let (planes, tile, is_rgb) =
        ([1, 2, 3, 4, 3, 3, 3, 4, 4, 4, 3][layout], 16 << preset, matches!(layout, 2 | 3));
    let is_visual = stream[25] == 1;
    let is_chroma = |plane| planes > 2 && matches!(plane, 1 | 2);
    let divisors = |plane| match layout {
        4 | 7 | 10 if is_chroma(plane) => (2, 2),
        5 | 8 if is_chroma(plane) => (2, 1),
        _ => (1, 1),
    };
    let cells_of = |plane| {
        let (across, down) = divisors(plane);
        (0..across / down).map(move |cell| Cell {
            plane,
            lower: cell > 0,
            side: tile / across,
            is_chroma: is_chroma(plane),
        })
    };
    let cells: Vec<_> = (0..planes).flat_map(cells_of).collect();
    let size = |plane| (width.div_ceil(divisors(plane).0), height.div_ceil(divisors(plane).1));
    let mut samples: Vec<_> =
        (0..planes).map(|plane| vec![0; size(plane).0 * size(plane).1]).collect();

    let across = width.div_ceil(tile);
    let tiles: Vec<_> = (0..across * height.div_ceil(tile)).collect();
    let packets: Vec<_> =
        tiles.chunks(8 * across).flat_map(|strip| strip.chunks(per_packet)).collect();
    let mut start = 4 * packets.len();
    for (index, numbers) in packets.iter().enumerate() {
        let end = 4 * number(&coded[4 * index..][..4]);
        let (body, checksum) =
            coded[std::mem::replace(&mut start, end)..end].split_last_chunk::<4>().unwrap();
        assert_eq!(crc32fast::hash(body) as usize ^ number(&stream[44..48]), number(checksum));
        assert_eq!(number(&body[..4]) % (1 << 20), index);
        let (step, tiles) = read_packet(body, numbers.len(), &cells, preset == 1, is_visual);
        for (own, &at) in tiles.iter().zip(*numbers) {
            let values = |(cell, blocks): (&Cell, &Vec<_>)| {
                let is_alpha = cell.plane > 0 && !cell.is_chroma;
                let step_of = |place: usize| {
                    let weight = match is_alpha {
                        true => 51,
                        false => {
                            visual::QUANTISATION_MATRICES[preset][usize::from(cell.is_chroma)]
                                [place]
                        }
                    };
                    let scale = i64::from(step) + i64::from(step).pow(2) / 4096;
                    let weighted = (scale * i64::from(weight) / 256).clamp(4, 65535) as i32;
                    let q = if is_visual { weighted } else { step };
                    if cell.is_chroma { q * chroma_scale as i32 / 16 } else { q }
                };
                let (q, d) = (step_of(0), depth - 8);
                let first = q.min(if is_alpha { 64 >> d } else { (q >> d).max(128 >> d) });
                let gain =
                    GAINS[if is_alpha { 2 } else { usize::from(cell.is_chroma) }][own.adaptation];
                let factors = (std::array::from_fn(|place| gain * step_of(place)), 4 * first);
                cell_values(blocks, cell.side, (step > 0).then_some(factors), depth)
            };
            let squares: Vec<_> = cells.iter().zip(&own.cells).map(values).collect();
            for (cell, square) in cells.iter().zip(&squares) {
                let (width, height) = size(cell.plane);
                let (left, top) = (
                    at % across * cell.side,
                    at / across * tile / divisors(cell.plane).1
                        + cell.side * usize::from(cell.lower),
                );
                for (x, y) in (0..cell.side.pow(2)).map(|at| (at % cell.side, at / cell.side)) {
                    let mut value = square[y][x];
                    if is_rgb && cell.plane < 3 {
                        let [l, u, v] = [0, 1, 2].map(|plane| squares[plane][y][x]);
                        let red = wrap(l + u, depth);
                        value = if step > 0 {
                            [l + u - v, l + v, l - u - v]
                        } else {
                            [red, l, wrap(v + ((red + l) >> 1), depth)]
                        }[cell.plane];
                    }
                    if step > 0 {
                        value = (value + (1 << (13 - depth))) >> (14 - depth);
                    }
                    if left + x < width && top + y < height {
                        samples[cell.plane][(top + y) * width + left + x] =
                            (value + (1 << (depth - 1))).clamp(0, (1 << depth) - 1);
                    }
                }
            }
        }
    }
    assert_eq!(start, coded.len());
    samples
}
