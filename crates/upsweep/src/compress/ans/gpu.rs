//! The WGSL of rANS, in parts that other kernels are made of.

use upsweep_gpu::program::Program;

use super::{LANES, LOWEST_STATE, PRECISION, ROW_LEN, SLOTS, STREAM_LEN, SYMBOLS};

/// The streams of a full block, a team of threads for each.
pub(crate) const STREAMS: usize = SYMBOLS / LANES;
/// The most words of a table.
pub(crate) const TABLE_WORDS: usize = SYMBOLS / 32 + (SYMBOLS + STREAMS) / 2;

/// The most words of a stream of a block of `len` bytes. A symbol takes at most [`PRECISION`] bits and
/// a fraction, which is under 13.
pub(crate) const fn stream_words(len: usize) -> usize {
    let symbols = if len < STREAM_LEN { len.next_multiple_of(ROW_LEN) } else { STREAM_LEN };
    LANES + (symbols * (PRECISION as usize + 1)).div_ceil(32)
}

/// Adds the coding step, and what a team needs to share one sequence of words.
pub fn with_step(program: Program) -> Program {
    program
        .constant("SLOTS", SLOTS as u32)
        .constant("LOWEST_STATE", LOWEST_STATE)
        .constant("LANES", LANES as u32)
        .with_team_votes()
        .include(include_str!("step.wgsl"))
}

fn with_streams(program: Program) -> Program {
    with_step(program)
        .constant("SYMBOLS", SYMBOLS as u32)
        .constant("ROW_LEN", ROW_LEN as u32)
        .constant("STREAM_LEN", STREAM_LEN as u32)
        .with_workgroup_scan()
        .include(include_str!("streams.wgsl"))
}

/// Adds the `main` that codes a block, for a workgroup with a thread for each symbol.
pub(crate) fn encoder(program: Program) -> Program {
    with_streams(program)
        .with_lane_barrier()
        .with_bytes_in(1)
        .constant("COUNTED", SYMBOLS as u32)
        .constant("COPIES", 8)
        .include(crate::primitives::histogram::kernels::LOCAL_COUNTERS)
        .include(include_str!("normalize.wgsl"))
        .include(include_str!("encode.wgsl"))
}

/// Adds the `main` that decodes a block.
pub(crate) fn decoder(program: Program) -> Program {
    with_streams(program)
        .constant("BYTES", 4)
        .constant("SYMBOL_BITS", 8)
        .with_bytes_out()
        .include(include_str!("decode.wgsl"))
}
