//! What the kernels of all primitives are planned with.

use upsweep_gpu::plan::{Player, Program, Shape};
use upsweep_gpu::same_constants;

use crate::shaders::elements::{halves, keys, operators, order, payload};
use crate::types::element::{Kind, Ordered};
use crate::types::halves::Half;
use crate::types::order::Order;
use crate::types::words::words_of;
use crate::{Error, Op, Result, SortOptions};

same_constants!(order: UNSIGNED = Kind::Unsigned, SIGNED = Kind::Signed, FLOAT = Kind::Float);
same_constants!(operators: SUM = Op::Sum, MIN = Op::Min, MAX = Op::Max);

/// Starts any of this crate's kernels.
pub(crate) fn program(gpu: &dyn Player, shape: Shape) -> Program<'_> {
    // SAFETY: each loop in this crate's kernels counts to a bound that is fixed before it starts, or halves a range.
    // The look-back ends by computing what it does not find. Kernels with a caller's loop are made `fully_checked`, and so
    // are decoders, unless they check or clamp all that their loops' bounds come from.
    unsafe { Program::trusted(gpu, shape) }
}

/// Tiles of `tile` words in `len` words. Empty input has one, which writes the count or total.
pub(crate) fn tile_count(len: usize, tile: usize) -> usize {
    len.div_ceil(tile).max(1)
}

/// The constants of a built-in operator.
pub(crate) fn operator(kind: Kind, op: Op) -> operators::Constants {
    operators::Constants { op: op as u32, value_kind: kind as u32 }
}

/// The constants of elements that may be 16-bit floats.
pub(crate) fn halves(half: Option<Half>) -> halves::Constants {
    halves::Constants { halves: half.is_some(), bf16: half == Some(Half::Bf16) }
}

/// The constants of values that have so many words, which may be none.
pub(crate) fn payload(words: usize) -> payload::Constants {
    payload::Constants { with_values: words > 0, wide_values: words == 2 }
}

/// A type of key as it lies on a GPU, and an order of it.
#[derive(Clone, Copy, Debug)]
pub struct Keys {
    pub kind: Kind,
    /// The words of a key in a register, where a narrow one lies in the top bits.
    pub words: usize,
    /// In the top of a word a `bf16` is an `f32`, but an `f16` has fewer bits of exponent.
    pub is_f16: bool,
    /// Whether two keys share each word of the buffers.
    pub is_packed: bool,
    pub order: Order,
}

impl Keys {
    /// Each key has whole words, as it does when a host slice is uploaded.
    pub fn of<K: Ordered>(order: Order) -> Self {
        let order = Order { first_bit: order.first_bit + K::SPARE_BITS, ..order };
        let is_f16 = Half::of::<K>() == Some(Half::F16);
        Self { is_f16, order, ..Self::plain(K::KIND, words_of::<K>()) }
    }

    /// The keys lie as in a slice of `K`, as they do in a caller's buffer.
    pub fn in_buffer<K: Ordered>(options: SortOptions) -> Result<Self> {
        if K::WIDTH < 16 {
            let reason = format!("a plan takes keys of 16 bits or more, not `{}`", K::NAME);
            return Err(Error::invalid("element", reason));
        }
        Ok(Self { is_packed: K::WIDTH == 16, ..Self::of::<K>(Order::new::<K>(options)?) })
    }

    /// Ascending, by all bits.
    pub fn plain(kind: Kind, words: usize) -> Self {
        let order = Order { flip: 0, first_bit: 0, bits: 32 * words as u32 };
        Self { kind, words, is_f16: false, is_packed: false, order }
    }

    /// The size of a key in a buffer.
    pub fn bytes(self) -> usize {
        if self.is_packed { 2 } else { 4 * self.words }
    }

    /// For a kernel that takes the bits that count as parameters, so that sorts by different bits share it.
    pub fn by_all_bits(self) -> Self {
        Self { order: Order { first_bit: 0, bits: 32 * self.words as u32, ..self.order }, ..self }
    }

    /// The bits of a radix key that count, with the low word first.
    pub fn mask(self) -> [u32; 2] {
        let mask = u64::MAX >> (64 - self.order.bits) << self.order.first_bit;
        [mask as u32, (mask >> 32) as u32]
    }

    pub fn constants(self) -> keys::Constants {
        let [mask_low, mask_high] = self.mask();
        keys::Constants {
            wide_keys: self.words == 2,
            packed_keys: self.is_packed,
            f16_keys: self.is_f16,
            key_words: self.words as u32,
            key_kind: self.kind as u32,
            flip: self.order.flip as u32,
            mask_low,
            mask_high,
        }
    }
}
