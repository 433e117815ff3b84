//! A binary range coder with fixed probabilities. `range_encoder.wesl` and `range_decoder.wesl` are its twins.
//!
//! Unlike rANS it writes in the order of reading and ends within a byte, so each screen tile can have a stream of its
//! own, and one function describes both directions.

use crate::screen_tables::PROBABILITIES;

const WHOLE: u32 = 1 << 24;
const LEAST_RANGE: u32 = 1 << 16;

pub(super) trait Coder {
    /// An encoder codes `bit` and returns it. A decoder ignores it, and returns what it reads.
    fn code(&mut self, context: usize, bit: bool) -> bool;
}

#[inline(always)]
fn range_of_zero(range: u32, context: usize) -> u32 {
    (range >> 8) * u32::from(PROBABILITIES[context])
}

pub(super) struct RangeEncoder {
    low: u32,
    range: u32,
    bytes: Vec<u8>,
}

impl RangeEncoder {
    pub fn new() -> Self {
        Self { low: 0, range: WHOLE, bytes: Vec::new() }
    }

    fn put_byte(&mut self) {
        if self.low >= WHOLE {
            for byte in self.bytes.iter_mut().rev() {
                *byte = byte.wrapping_add(1);
                if *byte != 0 {
                    break;
                }
            }
        }
        self.bytes.push((self.low >> 16) as u8);
        (self.low, self.range) = ((self.low % LEAST_RANGE) << 8, self.range << 8);
    }

    /// Gives the bytes, unless there are more than `most`. A decoder reads zeros past the end, so none is stored there.
    pub fn finish(mut self, most: usize) -> Option<Vec<u8>> {
        let round = self.low.next_multiple_of(WHOLE);
        self.low = match round < self.low + self.range {
            true => round,
            false => self.low.next_multiple_of(LEAST_RANGE),
        };
        self.put_byte();
        let fits = self.bytes.len() <= most;
        self.bytes.truncate(self.bytes.iter().rposition(|&byte| byte != 0).map_or(0, |at| at + 1));
        fits.then_some(self.bytes)
    }
}

impl Coder for RangeEncoder {
    #[inline(always)]
    fn code(&mut self, context: usize, bit: bool) -> bool {
        let zero = range_of_zero(self.range, context);
        self.low += if bit { zero } else { 0 };
        self.range = if bit { self.range - zero } else { zero };
        if self.range < LEAST_RANGE {
            self.put_byte();
        }
        bit
    }
}

pub(super) struct RangeDecoder<'a> {
    /// How far the coded number is above the start of the range.
    offset: u32,
    range: u32,
    bytes: std::slice::Iter<'a, u8>,
}

impl<'a> RangeDecoder<'a> {
    pub fn new(bytes: &'a [u8]) -> Self {
        let mut decoder = Self { offset: 0, range: 1, bytes: bytes.iter() };
        (0..3).for_each(|_| decoder.take_byte());
        decoder
    }

    #[inline(always)]
    fn take_byte(&mut self) {
        self.offset = self.offset << 8 | u32::from(*self.bytes.next().unwrap_or(&0));
        self.range <<= 8;
    }
}

impl Coder for RangeDecoder<'_> {
    #[inline(always)]
    fn code(&mut self, context: usize, _: bool) -> bool {
        let zero = range_of_zero(self.range, context);
        let bit = self.offset >= zero;
        self.offset -= if bit { zero } else { 0 };
        self.range = if bit { self.range - zero } else { zero };
        if self.range < LEAST_RANGE {
            self.take_byte();
        }
        bit
    }
}
