//! What a receiver has asked an encoder to mend.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use crate::packet::NUMBERS;

/// An encoder remembers the vectors of so many frames. An older loss takes a key frame.
pub(crate) const REMEMBERED_FRAMES: usize = 16;

/// The requests since the last frame.
#[derive(Debug, Default)]
pub struct Losses {
    /// The packets of each frame number.
    lost: BTreeMap<u32, BTreeSet<usize>>,
    wants_key_frame: bool,
}

impl Losses {
    /// Packets past the `count` that a frame has are ignored.
    pub fn add(&mut self, number: u32, packets: &[usize], count: usize) {
        for &packet in packets.iter().filter(|&&packet| packet < count) {
            self.lost.entry(number % NUMBERS).or_default().insert(packet);
        }
    }

    /// It makes all the others needless.
    pub fn request_key_frame(&mut self) {
        self.wants_key_frame = true;
    }

    /// Forgets all, and gives the runs of lost packets in each frame before frame `number`, the latest first.
    pub(crate) fn take(&mut self, number: u32, count: usize) -> Vec<Vec<Range<usize>>> {
        let (Self { lost, wants_key_frame }, mut frames) = (std::mem::take(self), Vec::new());
        let lag_of = |lost: u32| (number.wrapping_sub(lost + 1) % NUMBERS) as usize;
        if wants_key_frame || lost.keys().any(|&lost| lag_of(lost) >= REMEMBERED_FRAMES) {
            return vec![vec![Range { start: 0, end: count }]];
        }
        for (lost, packets) in lost {
            frames.resize(frames.len().max(lag_of(lost) + 1), Vec::new());
            let packets = Vec::from_iter(packets);
            let runs = packets.chunk_by(|before, after| before + 1 == *after);
            frames[lag_of(lost)] = runs.map(|run| run[0]..run[0] + run.len()).collect();
        }
        frames
    }
}
