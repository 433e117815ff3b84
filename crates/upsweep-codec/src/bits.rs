//! Strings of bits, the first in the lowest place of the first half.

#[derive(Default)]
pub(crate) struct BitString {
    pub halves: Vec<u16>,
    /// The bits of the last half that are free.
    free: u32,
}

impl BitString {
    pub fn clear(&mut self) {
        self.halves.clear();
        self.free = 0;
    }

    /// `count` is at most 16.
    pub fn push(&mut self, bits: u32, count: u32) {
        if let Some(last) = self.halves.last_mut() {
            *last |= (bits << 16 >> self.free) as u16;
        }
        if count > self.free {
            self.halves.push((bits >> self.free) as u16);
            self.free += 16;
        }
        self.free -= count;
    }

    pub fn push_exp_golomb(&mut self, value: u32) {
        let zeros = (value + 1).ilog2();
        self.push(1 << zeros, zeros + 1);
        self.push(value + 1 - (1 << zeros), zeros);
    }

    /// It is padded to a byte.
    pub fn to_bytes(&self) -> Vec<u8> {
        let bytes = self.halves.iter().flat_map(|half| half.to_le_bytes());
        bytes.take(2 * self.halves.len() - self.free as usize / 8).collect()
    }
}

/// 16 bits of a string from `bit` on, with zeros past its end.
#[inline(always)]
pub(crate) fn peek(halves: &[u16], bit: usize) -> u32 {
    let half = |at| halves.get(at).copied().map_or(0, u32::from);
    (half(bit / 16) | half(bit / 16 + 1) << 16) >> (bit % 16) & 0xffff
}

/// Reads a string in order. Zeros follow its end.
pub(crate) struct BitReader<'a> {
    pub bytes: &'a [u8],
    pub bit: usize,
}

impl BitReader<'_> {
    pub fn take(&mut self, count: u32) -> u32 {
        let mut bits = 0;
        for place in 0..count {
            let byte = self.bytes.get(self.bit / 8).unwrap_or(&0);
            bits |= u32::from(byte >> (self.bit % 8) & 1) << place;
            self.bit += 1;
        }
        bits
    }

    /// No code has more than 12 zeros, so the bit after those ends them whatever it is.
    pub fn take_exp_golomb(&mut self) -> u32 {
        let mut zeros = 0;
        while self.take(1) == 0 && zeros < 12 {
            zeros += 1;
        }
        (1 << zeros) - 1 + self.take(zeros)
    }
}
