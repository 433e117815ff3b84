//! A plain decoder of screen tiles, which follows `docs/codec-format.md`.

use crate::screen_tables::PROBABILITIES;

pub struct Decisions<'a> {
    bytes: &'a [u8],
    range: u64,
    offset: u64,
}

impl<'a> Decisions<'a> {
    pub fn new(bytes: &'a [u8]) -> Self {
        Self { bytes, range: 1, offset: 0 }.refilled(1 << 24)
    }

    fn refilled(mut self, least: u64) -> Self {
        while self.range < least {
            self.offset =
                256 * self.offset + u64::from(*self.bytes.split_off_first().unwrap_or(&0));
            self.range *= 256;
        }
        self
    }

    fn take(&mut self, context: i32) -> bool {
        let zero = self.range / 256 * u64::from(PROBABILITIES[context as usize]);
        let bit = self.offset >= zero;
        let (range, offset) =
            if bit { (self.range - zero, self.offset - zero) } else { (zero, self.offset) };
        *self = Self { bytes: self.bytes, range, offset }.refilled(1 << 16);
        bit
    }

    fn number(&mut self, bits: u32) -> i32 {
        (0..bits).map(|bit| i32::from(self.take(1155)) << bit).sum()
    }
}

struct Ramp {
    background: i32,
    span: i32,
    top: i32,
    bottom: i32,
}

/// One plane of one band of one tile: its levels, by column and row.
struct Levels(Vec<[i32; 8]>);

impl Levels {
    fn at(&self, x: i32, y: i32) -> i32 {
        *self.0.get(x as usize).and_then(|column| column.get(y as usize)).unwrap_or(&0)
    }
}

fn count(flags: &[bool]) -> i32 {
    flags.iter().map(|&flag| i32::from(flag)).sum()
}

fn binary(flags: &[bool]) -> i32 {
    flags.iter().fold(0, |number, &flag| 2 * number + i32::from(flag))
}

fn faint_level(
    coder: &mut Decisions,
    ramp: &Ramp,
    near: impl Fn(i32, i32) -> i32,
    given: i32,
) -> i32 {
    let sums = [
        near(0, -2) + near(-2, 0),
        near(-2, -2) + near(-2, 2),
        near(-1, -1) + near(-1, 1),
        near(0, -1) + near(-1, 0),
        given,
    ];
    if !coder.take(896 + sums.iter().fold(0, |number, sum| 3 * number + sum.signum() + 1)) {
        return 0;
    }
    let is_negative =
        ramp.bottom < 0 && coder.take(1144 + sums.map(i32::signum).iter().sum::<i32>());
    let mut size = 1;
    while size < if is_negative { -ramp.bottom } else { ramp.top }
        && coder.take(
            1150 + count(
                &[near(0, -2), near(-2, 0), near(0, -1), near(-1, 0)].map(|own| own.abs() > size),
            ),
        )
    {
        size += 1;
    }
    if is_negative { -size } else { size }
}

fn halved_level(
    coder: &mut Decisions,
    ramp: &Ramp,
    [guess, north, west]: [i32; 3],
    is_guided: bool,
) -> i32 {
    let is_negative =
        ramp.bottom < 0 && coder.take(440 + binary(&[guess < 0, north < 0, west < 0]));
    let (mut low, mut high) = if is_negative { (ramp.bottom, -1) } else { (1, ramp.top) };
    for halvings in 0.. {
        if low == high {
            break;
        }
        let middle = (low + high) >> 1;
        let side = |level| count(&[level >= low, level > middle, level > high]);
        let distance = (guess - middle).abs();
        let last = if is_guided { 4 + count(&[distance > 1, distance > 8]) } else { side(west) };
        match coder.take(448 + 64 * last + 16 * halvings.min(3) + 4 * side(guess) + side(north)) {
            true => low = middle + 1,
            false => high = middle,
        }
    }
    low
}

fn read_column(coder: &mut Decisions, group: i32, ramps: &[Ramp], planes: &mut [Levels], x: i32) {
    let mut guide: Option<usize> = None;
    for (plane, ramp) in ramps.iter().enumerate().filter(|(_, ramp)| ramp.span != 0) {
        let (top, mut guessed_right) = (ramp.top, false);
        for y in 0..8 {
            let near = |across, down| planes[plane].at(x + across, y + down);
            let (north, west, north_west) = (near(0, -1), near(-1, 0), near(-1, -1));
            let shade = |level: i32| count(&[level != 0, 2 * level > top]);
            let size = count(&[top > 3, top > 12, top > 60]);
            let given = guide.map_or(0, |guide| planes[guide].at(x, y));
            let (guess, likeliest, zero, same) = if let Some(guide) = guide {
                let ratio = (4096 * top + ramps[guide].top / 2) / ramps[guide].top;
                let guess = ((given * ratio + 2048) >> 12).clamp(ramp.bottom, top);
                let zero = 260
                    + 9 * count(&[given != 0, guess != 0, guess.abs() > 2])
                    + 3 * shade(west)
                    + shade(north);
                (guess, guess, zero, 424 + 4 * size + 2 * group + i32::from(guessed_right))
            } else {
                let above = if y == 0 { 9 } else { 3 * shade(north) + shade(north_west) };
                let is_inked = (0..x).any(|left| planes[plane].at(left, y) != 0);
                let zero = 80
                    + 18 * above
                    + 6 * shade(west)
                    + 2 * shade(near(-1, 1))
                    + i32::from(is_inked);
                let alike = [
                    west == north_west,
                    west == 0,
                    north == near(0, -2),
                    north == top,
                    north == west,
                ];
                (
                    (north + west - north_west).clamp(ramp.bottom, top),
                    north,
                    zero,
                    296 + 32 * size + binary(&alike),
                )
            };
            let level = if ramp.span.abs() <= 3 {
                faint_level(
                    coder,
                    ramp,
                    near,
                    given * guide.map_or(0, |guide| (ramp.span * ramps[guide].span).signum()),
                )
            } else if !coder.take(zero) {
                0
            } else if likeliest != 0 && top - ramp.bottom > 1 && coder.take(same) {
                likeliest
            } else {
                halved_level(coder, ramp, [guess, north, west], guide.is_some())
            };
            (planes[plane].0[x as usize][y as usize], guessed_right) = (level, level == guess);
        }
        guide = Some(plane);
    }
}

/// Reads a group of a tile into `columns` of the packet's samples, which are by plane, row and column.
pub fn read_group(
    coder: &mut Decisions,
    [group, depth, step]: [i32; 3],
    background: &[i32],
    columns: std::ops::Range<usize>,
    samples: &mut [Vec<Vec<i32>>],
) {
    let has_own = coder.take(4 * group);
    let read_ramp = |(plane, &usual): (usize, &i32)| {
        let background = if has_own { coder.number(depth as u32) } else { usual };
        let span = if coder.take(4 * group + 1 + i32::from(plane > 0)) {
            coder.number(depth as u32) - background
        } else {
            0
        };
        let top = if span == 0 { 0 } else { ((16 * span.abs() + step / 2) / step).max(1) };
        let bottom = if top > 0 && coder.take(4 * group + 3) {
            -coder.number(top.ilog2() + 1).min(top)
        } else {
            0
        };
        Ramp { background, span, top, bottom }
    };
    let ramps: Vec<_> = background.iter().enumerate().map(read_ramp).collect();
    for band in 0..samples[0].len() / 8 {
        let mut planes: Vec<_> =
            ramps.iter().map(|_| Levels(vec![[0; 8]; columns.len()])).collect();
        let (mut modes, mut distance) = (vec![3], 0);
        for (within, x) in columns.clone().enumerate() {
            let run =
                modes.iter().rev().take_while(|&mode| Some(mode) == modes.last()).count().min(3)
                    as i32
                    - 1;
            let context = 8 + 36 * group + 9 * modes[within] + 3 * run;
            let mode = if ramps.iter().all(|ramp| ramp.span == 0) {
                0
            } else if distance > 0 && coder.take(context) {
                1
            } else if coder.take(context + 1) {
                0
            } else if x > 0 && coder.take(context + 2) {
                distance = (coder.number(x.ilog2() + 1) as usize).clamp(1, x);
                1
            } else {
                read_column(coder, group, &ramps, &mut planes, within as i32);
                2
            };
            modes.push(mode);
            for ((ramp, levels), rows) in ramps.iter().zip(&planes).zip(&mut *samples) {
                for (row, level) in rows[8 * band..].iter_mut().zip(levels.0[within]) {
                    let spacing =
                        (256 * ramp.span.abs() + ramp.top / 2).checked_div(ramp.top).unwrap_or(0);
                    let offset = ((level.abs() * spacing + 128) >> 8)
                        * (level * ramp.span.signum()).signum();
                    row[x] = if mode == 1 {
                        row[x - distance]
                    } else {
                        (ramp.background + offset).clamp(0, (1 << depth) - 1)
                    };
                }
            }
        }
    }
}
