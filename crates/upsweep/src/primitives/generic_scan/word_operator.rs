//! An operator as the generic scan's kernel takes it, on arrays of words.

use upsweep_gpu::plan::{Player, Program};

use crate::runtime::kernels::operator;
use crate::shaders::elements::operators;
use crate::shaders::generic_scan::operator_words::Constants;
use crate::types::custom::Code;
use crate::types::element::Kind;
use crate::types::words::as_words;
use crate::{Error, Op, Result};

#[derive(Clone, Debug)]
pub struct WordOperator {
    /// The caller's WGSL, if there is any.
    pub code: Code,
    pub constants: Constants,
    built_in: operators::Constants,
    /// How many words of the total are written.
    pub total_words: usize,
}

impl WordOperator {
    /// The words of a built-in operator's identity.
    pub fn identity(kind: Kind, words: usize, op: Op) -> Vec<u32> {
        match (kind, words) {
            (Kind::Unsigned, 1) => as_words(op.identity::<u32>()),
            (Kind::Signed, 1) => as_words(op.identity::<i32>()),
            (Kind::Float, 1) => as_words(op.identity::<f32>()),
            (Kind::Unsigned, _) => as_words(op.identity::<u64>()),
            (Kind::Signed, _) => as_words(op.identity::<i64>()),
            (Kind::Float, _) => as_words(op.identity::<f64>()),
        }
    }

    pub fn built_in(gpu: &dyn Player, kind: Kind, words: usize, op: Op) -> Result<Self> {
        let is_float_sum = (kind, op) == (Kind::Float, Op::Sum);
        let f64_sum = is_float_sum && words == 2;
        if f64_sum && !gpu.profile().has_f64 {
            return Err(Error::UnsupportedOnGpu { element: "f64" });
        }
        let needs_f64_directive = upsweep_gpu::WGPU_VERSION > 30;
        let flags = Constants {
            exact: !is_float_sum,
            f64_sum,
            needs_f64_directive,
            ..Constants::default()
        };
        Ok(Self::new(kind, op, words, Self::identity(kind, words, op), flags))
    }

    /// Of 64-bit elements.
    pub fn wide_sum(gpu: &dyn Player, kind: Kind) -> Result<Self> {
        let flags = Constants { exact: true, sum_128: true, ..Constants::default() };
        match kind {
            Kind::Float => Self::built_in(gpu, kind, 2, Op::Sum),
            _ => Ok(Self::new(kind, Op::Sum, 2, vec![0; 4], flags)),
        }
    }

    /// Of 64-bit elements.
    pub fn index_of(kind: Kind, op: Op) -> Self {
        let flags = Constants { exact: true, arg_extreme: true, ..Constants::default() };
        Self { total_words: 1, ..Self::new(kind, op, 2, vec![u32::MAX; 3], flags) }
    }

    /// The length of each segment.
    pub fn count() -> Self {
        Self::new(
            Kind::Unsigned,
            Op::Sum,
            1,
            vec![0],
            Constants { exact: true, count: true, ..Constants::default() },
        )
    }

    fn new(kind: Kind, op: Op, input_words: usize, identity: Vec<u32>, flags: Constants) -> Self {
        let (total_words, input_words) = (identity.len(), input_words as u32);
        let constants =
            Constants { input_words, value_words: total_words as u32, identity, ..flags };
        Self { code: Code::default(), constants, built_in: operator(kind, op), total_words }
    }

    pub fn add_to<'a>(&self, program: Program<'a>) -> Program<'a> {
        self.code.add_to(program).with(self.constants.clone()).with(self.built_in.clone())
    }
}

#[cfg(feature = "_snippets")]
mod of_caller {
    use upsweep_gpu::snippet::Signature;

    use super::*;
    use crate::primitives::generic_scan::operator::OnGpu;
    use crate::types::custom::Source;
    use crate::types::halves::Half;
    use crate::types::words::words_of;
    use crate::{Item, Operator};

    /// The most words of a value, which is what the kernel's `params.initial` holds.
    const MOST_WORDS: usize = 8;

    impl WordOperator {
        pub fn of<I: Item, V: Item>(gpu: &dyn Player, operator: &Operator<I, V>) -> Result<Self> {
            match &operator.on_gpu {
                OnGpu::BuiltIn(kind, op) => Self::built_in(gpu, *kind, words_of::<V>(), *op),
                OnGpu::Snippet(source) => {
                    let identity = match Half::of::<V>() {
                        Some(half) => as_words(half.value_of(bytemuck::cast(*operator.identity))),
                        None => as_words(*operator.identity),
                    };
                    Self::of_snippet(source, words_of::<I>(), identity)
                }
            }
        }

        pub fn of_snippet(source: &Source, input_words: usize, identity: Vec<u32>) -> Result<Self> {
            let words = identity.len();
            if !(1..=MOST_WORDS).contains(&words) {
                let reason =
                    format!("its values have {} bytes, not 4 to {}", 4 * words, 4 * MOST_WORDS);
                return Err(Error::invalid("operator", reason));
            }
            let combine = Signature {
                name: "combine",
                parameters: &[words; 2],
                needed: 2,
                result: Some(words),
            };
            let code = Code::new(source, ("transform", input_words, Some(words)), Some(combine))?;
            let flags = Constants { snippet_transforms: code.has_visitor, ..Constants::default() };
            Ok(Self { code, ..Self::new(Kind::Unsigned, Op::Sum, input_words, identity, flags) })
        }
    }
}
