//! Kernels that compare keys of one or two words.

use upsweep_gpu::program::Program;
use upsweep_gpu::tuning::Shape;

use crate::Gpu;
use crate::runtime::chunks::{spare_bits, words_of};
use crate::types::element::{Kind, Scalar};
use crate::types::order::Order;

/// A type of key as it lies on a GPU, and an order of it.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Keys {
    pub kind: Kind,
    pub words: usize,
    pub order: Order,
}

/// The WGSL type of so many words, one or two.
pub(crate) fn type_of(words: usize) -> &'static str {
    if words == 2 { "vec2<u32>" } else { "u32" }
}

impl Keys {
    pub fn of<K: Scalar>(order: Order) -> Self {
        Self {
            kind: K::KIND,
            words: words_of::<K>(),
            order: Order { first_bit: order.first_bit + spare_bits::<K>(), ..order },
        }
    }

    /// Ascending, by all bits.
    pub fn plain(kind: Kind, words: usize) -> Self {
        Self { kind, words, order: Order { flip: 0, first_bit: 0, bits: 32 * words as u32 } }
    }

    /// A program with `Key`, `rank_of()` and `is_below()`, and with these buffers of keys.
    pub fn program<'a>(
        self,
        gpu: &'a Gpu,
        name: &'static str,
        shape: Shape,
        buffers: &[&'static str],
    ) -> Program<'a> {
        let mask = u64::MAX >> (64 - self.order.bits) << self.order.first_bit;
        let program = super::program(gpu, name, shape, self.kind)
            .constant("KEY_WORDS", self.words as u32)
            .constant("FLIP", self.order.flip as u32)
            .constant("RANK_MASK_LOW", mask as u32)
            .constant("RANK_MASK_HIGH", (mask >> 32) as u32)
            .include(if self.words == 2 {
                include_str!("key_wide.wgsl")
            } else {
                include_str!("key_narrow.wgsl")
            });
        buffers.iter().fold(program, |program, name| program.typed(name, type_of(self.words)))
    }
}
