//! The floats of 16 bits, which plans compute with as `f32`.

use std::any::TypeId;

use half::{bf16, f16};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[doc(hidden)]
pub enum Half {
    F16,
    Bf16,
}

impl Half {
    /// Which of them `T` is, if either.
    pub fn of<T: 'static>() -> Option<Self> {
        let known = [(TypeId::of::<f16>(), Self::F16), (TypeId::of::<bf16>(), Self::Bf16)];
        known.into_iter().find_map(|(id, half)| (id == TypeId::of::<T>()).then_some(half))
    }

    /// The value of the float that has these bits.
    #[cfg(feature = "_snippets")]
    pub fn value_of(self, bits: u16) -> f32 {
        match self {
            Self::F16 => f16::from_bits(bits).into(),
            Self::Bf16 => bf16::from_bits(bits).into(),
        }
    }
}
