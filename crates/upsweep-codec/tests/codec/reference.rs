//! A plain decoder that follows `docs/codec-format.md`, and shares only its tables with the crate.

use std::f64::consts::{PI, SQRT_2};

use crate::reference_screen::{Decisions, read_group};
use crate::tables::{ENDS, FIRST_TOKENS, SIZES, TOKENS, WEIGHTS};
use crate::visual_tables as visual;

const BASES: [i32; 16] = [0, 1, 2, 3, 4, 6, 8, 12, 16, 32, 64, 128, 256, 512, 1024, 2048];
const BITS: [usize; 16] = [0, 1, 1, 1, 2, 2, 3, 3, 5, 6, 7, 8, 9, 10, 11, 16];
const END_GROUPS: [(i32, i32, i32); 7] =
    [(0, 0, 4), (1, 7, 4), (9, 7, 4), (17, 7, 4), (25, 15, 3), (41, 0, 4), (42, 7, 4)];

const GAINS: [[i32; 4]; 3] = [[4, 6, 8, 11], [4, 5, 6, 7], [4, 4, 4, 4]];

const TAPS: [[i32; 6]; 5] = [
    [0, 0, 64, 0, 0, 0],
    [1, -5, 62, 8, -2, 0],
    [2, -9, 57, 17, -4, 1],
    [2, -9, 49, 28, -7, 1],
    [2, -9, 39, 39, -9, 2],
];

#[derive(Clone, Copy, PartialEq)]
enum Mode {
    Intra,
    Inter([i32; 2]),
    Screen,
}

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

/// The step, and the tiles with their values, from the step on.
fn read_packet(
    body: &[u8],
    modes: &[Mode],
    cells: &[Cell],
    best: bool,
    is_visual: bool,
) -> (i32, Vec<Tile>) {
    // A packet that ends at its step has only tiles of class 0.
    let (all_bits, count) =
        (bits_of(&[body, &[0; 14][..if body.len() == 4 { 14 } else { 0 }]].concat()), modes.len());
    let mut bits = &all_bits[..];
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
    let all_cells = tiles
        .iter_mut()
        .zip(modes)
        .flat_map(|(tile, mode)| tile.cells.iter_mut().zip(0..).map(move |own| (own, mode)));
    for ((blocks, cell), &mode) in all_cells {
        for value in blocks.iter_mut().flat_map(|block| block.0.as_flattened_mut()) {
            let bits = take(&mut raw, BITS[*value as usize]) as i32;
            *value = wrap((BASES[*value as usize] + bits / 2) * (1 - 2 * (bits % 2)), 16);
        }
        if mode == Mode::Intra {
            means[cell] = wrap(means[cell] + blocks[0].0[0][0], 16);
            blocks[0].0[0][0] = means[cell];
        }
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

fn number(bytes: &[u8]) -> usize {
    bytes.iter().rev().fold(0, |number, &byte| number << 8 | usize::from(byte))
}

fn exp_golomb(bits: &mut &[u32]) -> i32 {
    let zeros = (0..).find(|&zeros| take(bits, 1) == 1 || zeros == 12).unwrap();
    (1 << zeros) - 1 + take(bits, zeros) as i32
}

#[derive(Default)]
struct Extension<'a> {
    modes: Vec<Mode>,
    bytes: Vec<&'a [u8]>,
    background: Vec<i32>,
}

/// A plane's samples by row and column, padded to whole tiles.
type Plane = Vec<Vec<i32>>;

/// It panics on a frame that is not sound.
pub struct Decoder {
    stream: Vec<u8>,
    layout: usize,
    depth: usize,
    side: usize,
    across: usize,
    is_inter: bool,
    planes: Vec<Plane>,
}

impl Decoder {
    pub fn new(stream: &[u8]) -> Self {
        let [layout, depth, preset] = [14, 15, 16].map(|at| usize::from(stream[at]));
        let (side, is_inter) = (16 << preset, number(&stream[26..28]) > 0);
        let [across, down] = [10, 12].map(|at| number(&stream[at..at + 2]).div_ceil(side));
        let mut decoder = Self {
            stream: stream[..48].to_vec(),
            layout,
            depth,
            side,
            across,
            is_inter,
            planes: Vec::new(),
        };
        for plane in 0..[1, 2, 3, 4, 3, 3, 3, 4, 4, 4, 3][layout] {
            let [width, height] = decoder.tile_size(plane);
            decoder.planes.push(vec![vec![1 << (depth - 1); across * width]; down * height]);
        }
        decoder
    }

    fn is_chroma(&self, plane: usize) -> bool {
        self.layout > 1 && matches!(plane, 1 | 2)
    }

    fn tile_size(&self, plane: usize) -> [usize; 2] {
        let divisors = match self.layout {
            4 | 7 | 10 if self.is_chroma(plane) => [2, 2],
            5 | 8 if self.is_chroma(plane) => [2, 1],
            _ => [1, 1],
        };
        divisors.map(|divisor| self.side / divisor)
    }

    /// The part of a packet before its CRC, once that is checked.
    fn checked<'a>(&self, bytes: &'a [u8]) -> &'a [u8] {
        let (body, checksum) = bytes.split_last_chunk::<4>().unwrap();
        assert_eq!(crc32fast::hash(body) as usize ^ number(&self.stream[44..]), number(checksum));
        body
    }

    /// Each component's samples in rows.
    pub fn decode(&mut self, coded: &[u8]) -> Vec<Vec<i32>> {
        let tiles: Vec<_> = (0..self.across * self.planes[0].len() / self.side).collect();
        let packets: Vec<_> = tiles
            .chunks(8 * self.across)
            .flat_map(|strip| strip.chunks(self.stream[17].into()))
            .collect();
        let (mut is_sent, mut global, mut entry) = (vec![1; packets.len()], [0; 2], 0);
        if self.is_inter {
            entry = 4 * (4 + packets.len().div_ceil(32));
            let head = self.checked(&coded[..entry]);
            (is_sent, global) = (bits_of(&head[12..]), [4, 8].map(|at| number(&head[at..at + 4])));
        }
        let (mut start, before) =
            (entry + 4 * is_sent.iter().sum::<u32>() as usize, self.planes.clone());
        for (index, tiles) in packets.iter().enumerate() {
            let default = |&tile: &usize| {
                let mut axes = global.iter().zip([tile % self.across, tile / self.across]);
                let is_inside =
                    axes.all(|(word, at)| (word >> 12 & 1023..=word >> 22).contains(&at));
                global.map(|word| if is_inside { wrap(word as i32, 12) } else { 0 })
            };
            let defaults: Vec<_> = tiles.iter().map(default).collect();
            if is_sent[index] == 0 {
                for (&tile, &vector) in tiles.iter().zip(&defaults) {
                    self.update(tile, |own, plane, place, _| {
                        own.predict(&before, plane, place, vector)
                    });
                }
                continue;
            }
            let end = 4 * number(&coded[entry..entry + 4]);
            let body = self.checked(&coded[start..end]);
            assert_eq!(number(&body[..4]) % (1 << 20), index);
            self.decode_packet(body, tiles, &defaults, &before);
            (start, entry) = (end, entry + 4);
        }
        assert_eq!(start, coded.len());
        let cropped = |(plane, rows): (usize, &Plane)| {
            let [width, height] = [0, 1].map(|axis| {
                number(&self.stream[10 + 2 * axis..][..2])
                    .div_ceil(self.side / self.tile_size(plane)[axis])
            });
            rows[..height].iter().flat_map(|row| &row[..width]).copied().collect()
        };
        self.planes.iter().enumerate().map(cropped).collect()
    }

    /// Sets each sample of a tile from its plane, its place in that, and its place in the tile.
    fn update(
        &mut self,
        tile: usize,
        sample: impl Fn(&Self, usize, [usize; 2], [usize; 2]) -> i32,
    ) {
        for plane in 0..self.planes.len() {
            let [width, height] = self.tile_size(plane);
            for within in (0..width * height).map(|at| [at % width, at / width]) {
                let [x, y] = [
                    tile % self.across * width + within[0],
                    tile / self.across * height + within[1],
                ];
                self.planes[plane][y][x] =
                    sample(self, plane, [x, y], within).clamp(0, (1 << self.depth) - 1);
            }
        }
    }

    fn predict(&self, before: &[Plane], plane: usize, place: [usize; 2], vector: [i32; 2]) -> i32 {
        let [columns, rows] = [0, 1].map(|axis| {
            let eighths = 8 * place[axis] as i32
                + 2 * vector[axis] * self.tile_size(plane)[axis] as i32 / self.side as i32;
            let (fraction, len) =
                ((eighths & 7) as usize, [before[plane][0].len(), before[plane].len()][axis]);
            let tap = |at: usize| {
                if fraction > 4 { TAPS[8 - fraction][5 - at] } else { TAPS[fraction][at] }
            };
            [0, 1, 2, 3, 4, 5].map(|at| {
                (((eighths >> 3) + at as i32 - 2).clamp(0, len as i32 - 1) as usize, tap(at))
            })
        });
        let row = |y: usize| columns.iter().map(|&(x, tap)| tap * before[plane][y][x]).sum::<i32>();
        ((rows.iter().map(|&(y, tap)| tap * row(y)).sum::<i32>() + 2048) >> 12)
            .clamp(0, (1 << self.depth) - 1)
    }

    fn read_extension<'a>(&self, bytes: &'a [u8], defaults: &[[i32; 2]]) -> Extension<'a> {
        let (all_bits, mut modes, mut lengths) = (bits_of(bytes), Vec::new(), Vec::new());
        let (bits, mut last) = (&mut &all_bits[..], None);
        for &default in defaults {
            let mode = if self.is_inter && take(bits, 1) == 0 {
                Mode::Inter(default)
            } else if self.is_inter && take(bits, 1) == 0 {
                let change = |code: i32| if code % 2 == 1 { code / 2 + 1 } else { -code / 2 };
                Mode::Inter(
                    last.unwrap_or(default).map(|part| wrap(part + change(exp_golomb(bits)), 12)),
                )
            } else {
                [Mode::Intra, Mode::Screen][take(bits, 1) as usize]
            };
            if let Mode::Inter(vector) = mode {
                last = Some(vector);
            }
            modes.push(mode);
            lengths.push(if mode == Mode::Screen {
                16 * exp_golomb(bits) as usize + take(bits, 4) as usize
            } else {
                0
            });
        }
        let components = if modes.contains(&Mode::Screen) { self.planes.len() } else { 0 };
        let background = (0..components).map(|_| take(bits, self.depth) as i32).collect();
        let mut rest = &bytes[bytes.len() - bits.len() / 8..];
        Extension {
            modes,
            bytes: lengths.iter().map(|&len| rest.split_off(..len).unwrap()).collect(),
            background,
        }
    }

    fn decode_packet(
        &mut self,
        body: &[u8],
        tiles: &[usize],
        defaults: &[[i32; 2]],
        before: &[Plane],
    ) {
        let (marker, is_visual) = (number(&body[4..6]), self.stream[25] % 2 == 1);
        let (mut extension, mut rest) = (
            Extension { modes: vec![Mode::Intra; tiles.len()], ..Extension::default() },
            &body[4..],
        );
        if matches!(marker, 1 | 2) {
            let end = 8 + 4 * number(&body[6..8]);
            (extension, rest) = (
                self.read_extension(&body[if self.is_inter { 20 } else { 8 }..end], defaults),
                &body[end..],
            );
        }
        let cells_of = |plane| {
            let ([side, height], is_chroma) = (self.tile_size(plane), self.is_chroma(plane));
            (0..height / side).map(move |cell| Cell { plane, lower: cell > 0, side, is_chroma })
        };
        let cells: Vec<_> = (0..self.planes.len()).flat_map(cells_of).collect();
        let (step, coded) = read_packet(rest, &extension.modes, &cells, self.side == 32, is_visual);
        for ((own, &tile), mode) in coded.iter().zip(tiles).zip(&extension.modes) {
            let mut values = vec![Plane::new(); self.planes.len()];
            for (cell, blocks) in cells.iter().zip(&own.cells) {
                let factors = (step > 0).then(|| self.factors(cell, step, own));
                values[cell.plane].extend(cell_values(blocks, cell.side, factors, self.depth));
            }
            self.update(tile, |own, plane, place, within| {
                let sample = own.sample(&values, plane, within, step > 0);
                match *mode {
                    Mode::Inter(vector) => {
                        sample - (1 << (own.depth - 1)) + own.predict(before, plane, place, vector)
                    }
                    _ => sample,
                }
            });
        }
        let flat = if is_visual { 5 * step / 16 } else { step };
        self.decode_screen_tiles(
            &extension,
            tiles,
            if marker == 2 { 16 } else { (flat << (self.depth - 8)).max(16) },
        );
    }

    fn decode_screen_tiles(&mut self, extension: &Extension, tiles: &[usize], step: i32) {
        let blank =
            |plane| vec![vec![0; tiles.len() * self.tile_size(plane)[0]]; self.tile_size(plane)[1]];
        let (whole, halved): (Vec<_>, Vec<_>) =
            (0..self.planes.len()).partition(|&plane| self.tile_size(plane)[0] == self.side);
        let groups = [whole, halved];
        let mut samples =
            groups.clone().map(|planes| Vec::from_iter(planes.into_iter().map(blank)));
        for lane in (0..tiles.len()).filter(|&lane| extension.modes[lane] == Mode::Screen) {
            let mut coder = Decisions::new(extension.bytes[lane]);
            for (group, planes) in
                groups.iter().enumerate().filter(|(_, planes)| !planes.is_empty())
            {
                let (width, background) = (
                    self.tile_size(planes[0])[0],
                    Vec::from_iter(planes.iter().map(|&plane| extension.background[plane])),
                );
                read_group(
                    &mut coder,
                    [group as i32, self.depth as i32, step],
                    &background,
                    lane * width..(lane + 1) * width,
                    &mut samples[group],
                );
            }
            self.update(tiles[lane], |own, plane, _, [x, y]| {
                let group = usize::from(!groups[0].contains(&plane));
                let at = groups[group].iter().position(|&other| other == plane).unwrap();
                samples[group][at][y][lane * own.tile_size(plane)[0] + x]
            });
        }
    }

    /// What a cell's values are multiplied by: at each place, and at a first place.
    fn factors(&self, cell: &Cell, step: i32, tile: &Tile) -> ([i32; 64], i32) {
        let is_alpha = cell.plane > 0 && !cell.is_chroma;
        let step_of = |place: usize| {
            let matrix = visual::QUANTISATION_MATRICES[self.side / 32][usize::from(cell.is_chroma)];
            let scale = i64::from(step) + i64::from(step).pow(2) / 4096;
            let weighted = (scale * if is_alpha { 51 } else { i64::from(matrix[place]) } / 256)
                .clamp(4, 65535) as i32;
            let q = if tile.is_visual { weighted } else { step };
            if cell.is_chroma { q * i32::from(self.stream[18]) / 16 } else { q }
        };
        let (q, d) = (step_of(0), self.depth - 8);
        let first = q.min(if is_alpha { 64 >> d } else { (q >> d).max(128 >> d) });
        let gain = GAINS[if is_alpha { 2 } else { usize::from(cell.is_chroma) }][tile.adaptation];
        (std::array::from_fn(|place| gain * step_of(place)), 4 * first)
    }

    fn sample(&self, values: &[Plane], plane: usize, [x, y]: [usize; 2], is_lossy: bool) -> i32 {
        let (mut value, depth) = (values[plane][y][x], self.depth);
        if matches!(self.layout, 2 | 3) && plane < 3 {
            let [l, u, v] = [0, 1, 2].map(|plane| values[plane][y][x]);
            let red = wrap(l + u, depth);
            value = if is_lossy {
                [l + u - v, l + v, l - u - v]
            } else {
                [red, l, wrap(v + ((red + l) >> 1), depth)]
            }[plane];
        }
        if is_lossy {
            value = (value + (1 << (13 - depth))) >> (14 - depth);
        }
        (value + (1 << (depth - 1))).clamp(0, (1 << depth) - 1)
    }
}

/// One frame of an intra stream.
pub fn decode(stream: &[u8], coded: &[u8]) -> Vec<Vec<i32>> {
    Decoder::new(stream).decode(coded)
}
