//! The constants of `crc.wgsl`. Polynomials are reflected, as in zlib: the top bit is x^0.

use std::sync::LazyLock;

use upsweep_gpu::program::Program;
use upsweep_gpu::scratch::Scratch;

use super::WORKGROUP;
use crate::{Gpu, Result};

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
pub(super) fn constants(gpu: &Gpu) -> Result<Scratch> {
    Ok(Scratch::with_words(gpu, "CRC constants", &CONSTANTS)?)
}

pub(super) fn with_crc(program: Program) -> Program {
    program
        .constant("CRC_POLYNOMIAL", POLYNOMIAL)
        .buffers(&["crc_constants"])
        .with_workgroup_scan()
        .include(include_str!("crc.wgsl"))
}
