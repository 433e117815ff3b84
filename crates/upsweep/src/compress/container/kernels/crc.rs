//! The constants of `crc.wesl`. Polynomials are reflected, as in zlib: the top bit is x^0.

use std::sync::LazyLock;

use upsweep_gpu::plan::{Player, Scratch, Shape};

use crate::Result;
use crate::shaders::crc::CRC_POLYNOMIAL as POLYNOMIAL;

/// The shape that the constants are made for.
pub const CRC_SHAPE: Shape = super::SHAPE;

fn product(a: u32, b: u32) -> u32 {
    (0..32)
        .fold(0, |product, bit| product >> 1 ^ (POLYNOMIAL * (product & 1)) ^ (b * (a >> bit & 1)))
}

/// The table of a stride, and then each thread's last power.
static CONSTANTS: LazyLock<Vec<u32>> = LazyLock::new(|| {
    // x^32 is the polynomial's lower terms.
    let powers = std::iter::successors(Some(POLYNOMIAL), |&power| Some(product(power, POLYNOMIAL)));
    let mut powers: Vec<_> = powers.take(CRC_SHAPE.workgroup as usize).collect();
    powers.reverse();
    let strides = (0..1024_u32).map(|at| product((at % 256) << (at / 256 * 8), powers[0]));
    strides.chain(powers.iter().copied()).collect()
});

/// What to bind as `crc_constants`.
pub fn crc_constants(gpu: &dyn Player) -> Result<Scratch> {
    Ok(Scratch::with_words(gpu, "CRC constants", &CONSTANTS)?)
}
