//! The best places of a surface, none overlapping a better one. `pick.wesl` is the twin.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use rayon::prelude::*;
use upsweep::Result;
use upsweep::runtime::blocking::checkpoint;
use upsweep::runtime::cpu::Cpu;
use upsweep::runtime::memory::{allocate, check_available, extend};

use super::template::Prepared;
use super::{FindOptions, MatchMethod, Place};
use crate::Surface;
use crate::subpixel::subpixel_peak;

/// Places of a row that share a word of hidden bits, and an entry in the heap.
const SEGMENT: usize = 64;

/// An integer in the order of a float that is a number, with −0 as +0.
#[inline(always)]
fn key(value: f32) -> i32 {
    let bits = (value + 0.0).to_bits() as i32;
    bits ^ ((bits >> 31) & i32::MAX)
}

pub(super) fn best(
    cpu: Cpu,
    scores: &Surface,
    template: &Prepared,
    method: MatchMethod,
    options: FindOptions,
) -> Result<Vec<Place>> {
    let (&Surface { width, height, .. }, sign) = (scores, method.sign());
    let (across, least) = (width.div_ceil(SEGMENT), key(options.least(method)));
    let values_of = |segment: usize| {
        let start = segment % across * SEGMENT;
        &scores.values[segment / across * width..][start..width.min(start + SEGMENT)]
    };
    // Each is the best that a segment had when it was last looked at. Of equals, the first comes out first.
    let highest = |segment| {
        let keys = values_of(segment).iter().map(|value| key(sign * value));
        (
            cpu.vectorized(
                #[inline(always)]
                || keys.fold(i32::MIN, i32::max),
            ),
            Reverse(segment),
        )
    };
    check_available(16 * across * height)?;
    let entries: Vec<_> =
        (0..across * height).into_par_iter().with_min_len(1024).map(highest).collect();
    let (mut heap, mut hidden) = (BinaryHeap::from(entries), allocate::<u64>(across * height)?);

    let (mut places, [perfect, slack]) = (Vec::new(), method.perfect(template));
    while let Some((claimed, Reverse(segment))) =
        heap.pop().filter(|top| top.0 >= least && places.len() < options.top)
    {
        let shown =
            values_of(segment).iter().enumerate().filter(|(at, _)| hidden[segment] >> at & 1 == 0);
        let Some((own, Reverse(at))) =
            shown.map(|(at, value)| (key(sign * value), Reverse(at))).max()
        else {
            continue;
        };
        heap.push((own, Reverse(segment)));
        if own < claimed {
            continue;
        }
        let (column, row) = (segment % across * SEGMENT + at, segment / across);
        let (score, around) =
            (scores.values[row * width + column], neighbours(scores, column, row, sign));
        let [dx, dy] =
            if (score - perfect).abs() <= slack { [0.0; 2] } else { subpixel_peak(around, 0.5) };
        checkpoint();
        extend(
            &mut places,
            [Place {
                column: column as u32,
                row: row as u32,
                x: column as f32 + dx,
                y: row as f32 + dy,
                score,
            }],
        )?;

        let overlapping =
            |at: usize, side: usize, end: usize| (at + 1).saturating_sub(side)..end.min(at + side);
        for y in overlapping(row, template.size.height, height) {
            for x in overlapping(column, template.size.width, width) {
                hidden[y * across + x / SEGMENT] |= 1 << (x % SEGMENT);
            }
        }
    }
    Ok(places)
}

/// Mirrored at the edges, so that a top there stays there.
fn neighbours(scores: &Surface, column: usize, row: usize, sign: f32) -> [[f32; 3]; 3] {
    let around = |at: usize, len: usize| {
        let (before, after) = (at.checked_sub(1), Some(at + 1).filter(|&after| after < len));
        [before.or(after), Some(at), after.or(before)].map(|place| place.unwrap_or(at))
    };
    around(row, scores.height)
        .map(|y| around(column, scores.width).map(|x| sign * scores.values[y * scores.width + x]))
}
