//! The constants of `crc.wgsl`. Polynomials are reflected, as in zlib: the top bit is x^0.

use std::sync::LazyLock;

use upsweep_gpu::program::Program;
use upsweep_gpu::scratch::Scratch;
use upsweep_gpu::tuning::Shape;

use super::WORKGROUP;
use crate::{Gpu, Result};

/// The shape that the constants are made for.
pub const CRC_SHAPE: Shape = super::SHAPE;

const POLYNOMIAL: u32 = 0xedb8_8320;

fn product(a: u32, b: u32) -> u32 {
    (0..32)
        .fold(0, |product, bit| product >> 1 ^ (POLYNOMIAL * (product & 1)) ^ (b * (a >> bit & 1)))
}

/// The table of a stride, and then each thread's last power.
static CONSTANTS: LazyLock<Vec<u32>> = LazyLock::new(|| {
    // x^32 is the polynomial's lower terms.
    let powers = std::iter::successors(Some(POLYNOMIAL), |&power| Some(product(power, POLYNOMIAL)));
    let mut powers: Vec<_> = powers.take(WORKGROUP as usize).collect();
    powers.reverse();
    let strides = (0..1024_u32).map(|at| product((at % 256) << (at / 256 * 8), powers[0]));
    strides.chain(powers.iter().copied()).collect()
});

/// What to bind as `crc_constants`.
pub fn crc_constants(gpu: &Gpu) -> Result<Scratch> {
    Ok(Scratch::with_words(gpu, "CRC constants", &CONSTANTS)?)
}

/// Adds `crc_of()` to a program of [`CRC_SHAPE`].
pub fn with_crc(program: Program) -> Program {
    program
        .constant("CRC_POLYNOMIAL", POLYNOMIAL)
        .buffers(&["crc_constants"])
        .with_workgroup_scan()
        .include(include_str!("crc.wgsl"))
}
