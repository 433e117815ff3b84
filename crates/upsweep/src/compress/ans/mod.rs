//! Static order-0 rANS, after Duda (2013) and Giesen (2014). `docs/format.md` defines the bytes.
//!
//! A block of bytes has one table, and is cut into streams. A stream has [`LANES`] states that share
//! one sequence of 16-bit words. Each lane codes every 32nd word of the input, a byte at a time, so a
//! GPU thread or a vector lane moves whole words and needs no shuffles.

mod decode;
mod encode;
mod planes;
mod slots;
pub mod step;
mod stream;
mod table;

pub(crate) use decode::decode;
pub(crate) use encode::{Outcome, encode};
pub(crate) use slots::{Slots, pop_slot};
pub(crate) use stream::{Stream, write_stream};
pub(crate) use table::{Counts, Table, count, log2_fixed, present_in};

/// Frequencies add up to 2^PRECISION.
pub(crate) const PRECISION: u32 = 12;
/// The sum of a table's frequencies.
pub const SLOTS: usize = 1 << PRECISION;
/// The frequencies of a coarse table are multiples of this.
pub(crate) const COARSE_UNIT: u32 = 4;
pub(crate) const SYMBOLS: usize = 256;

/// A state is at least this, and below 2^31 so that signed vector instructions can work on it.
pub const LOWEST_STATE: u32 = 1 << 15;
/// The states that share one sequence of words.
pub const LANES: usize = 32;
/// The most vectors that a stream's lanes take on a CPU.
pub const MOST_VECTORS: usize = LANES / 4;
/// The bytes that all lanes code from one word each.
pub(crate) const ROW_LEN: usize = 4 * LANES;
/// Its states cost a stream about 100 bytes, which at this length is 1.1% of 4-bit symbols.
pub(crate) const STREAM_LEN: usize = 16 << 10;

pub(crate) const fn stream_count(len: usize) -> usize {
    len.div_ceil(STREAM_LEN)
}
