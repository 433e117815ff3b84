//! Operators as a kernel takes them.

use upsweep_gpu::snippet::Signature;
use upsweep_gpu::wgpu::Features;

use super::Operator;
use super::operator::OnGpu;
use crate::runtime::chunks::{as_words, words_of};
use crate::types::custom::Code;
use crate::types::element::Kind;
use crate::{Error, Gpu, Item, Op, Result, runtime::plan};

/// The most words of a value.
pub(super) const MOST_WORDS: usize = 8;

const BUILT_IN: &str = include_str!("built_in.wgsl");
const UNCHANGED: &str = include_str!("unchanged.wgsl");

#[derive(Clone, Debug)]
pub(crate) struct Recipe {
    pub code: Code,
    /// 0 if elements are not read.
    pub input_words: usize,
    pub identity: Vec<u32>,
    /// How many words of the total are written.
    pub total_words: usize,
    /// Whether regrouping leaves every bit the same.
    pub is_exact: bool,
    pub uses_f64: bool,
}

impl Recipe {
    pub fn of<I: Item, V: Item>(gpu: &Gpu, operator: &Operator<I, V>) -> Result<Self> {
        let (input_words, words) = (words_of::<I>(), words_of::<V>());
        let source = match &operator.on_gpu {
            OnGpu::BuiltIn(kind, op) => return Self::built_in(gpu, *kind, words, *op),
            OnGpu::Snippet(source) => source,
        };
        plan::check_whole_words::<I>().and(plan::check_whole_words::<V>())?;
        if !(1..=MOST_WORDS).contains(&words) {
            return Err(Error::invalid(
                "operator",
                format!("its values have {} bytes, not 4 to {}", 4 * words, 4 * MOST_WORDS),
            ));
        }
        let combine =
            Signature { name: "combine", parameters: &[words; 2], needed: 2, result: Some(words) };
        let code = Code::new(source, ("transform", input_words, Some(words)), |snippet| {
            Ok(snippet.wrap(combine)?)
        })?;
        Ok(Self {
            code,
            input_words,
            identity: as_words(operator.identity),
            total_words: words,
            is_exact: false,
            uses_f64: false,
        })
    }

    pub fn built_in(gpu: &Gpu, kind: Kind, words: usize, op: Op) -> Result<Self> {
        let identity = match (kind, words) {
            (Kind::Unsigned, 1) => as_words(op.identity::<u32>()),
            (Kind::Signed, 1) => as_words(op.identity::<i32>()),
            (Kind::Float, 1) => as_words(op.identity::<f32>()),
            (Kind::Unsigned, _) => as_words(op.identity::<u64>()),
            (Kind::Signed, _) => as_words(op.identity::<i64>()),
            (Kind::Float, _) => as_words(op.identity::<f64>()),
        };
        let is_float_sum = (kind, op) == (Kind::Float, Op::Sum);
        let uses_f64 = is_float_sum && words == 2;
        let combine = if uses_f64 { include_str!("sum_f64.wgsl") } else { BUILT_IN };
        if uses_f64
            && !gpu.device().features().contains(Features::SHADER_F64 | Features::SHADER_INT64)
        {
            return Err(Error::UnsupportedOnGpu { element: "f64" });
        }
        Ok(Self {
            is_exact: !is_float_sum,
            uses_f64,
            ..Self::new(kind, op, &[combine, UNCHANGED], words, identity)
        })
    }

    /// Of 64-bit elements.
    pub fn wide_sum(gpu: &Gpu, kind: Kind) -> Result<Self> {
        match kind {
            Kind::Float => Self::built_in(gpu, kind, 2, Op::Sum),
            _ => Ok(Self::new(kind, Op::Sum, &[include_str!("sum_128.wgsl")], 2, vec![0; 4])),
        }
    }

    /// Of 64-bit elements.
    pub fn index_of(kind: Kind, op: Op) -> Self {
        Self {
            total_words: 1,
            ..Self::new(kind, op, &[include_str!("index_of.wgsl")], 2, vec![u32::MAX; 3])
        }
    }

    /// The length of each segment.
    pub fn count() -> Self {
        Self::new(Kind::Unsigned, Op::Sum, &[BUILT_IN, include_str!("count.wgsl")], 0, vec![0])
    }

    fn new(kind: Kind, op: Op, files: &[&str], input_words: usize, identity: Vec<u32>) -> Self {
        let constants = [
            ("VALUE_KIND", kind as u32),
            ("OP", op as u32),
            ("SUM", Op::Sum as u32),
            ("MAX", Op::Max as u32),
        ];
        let text = constants.map(|(name, value)| format!("const {name} = {value}u;\n")).concat()
            + &files.concat();
        Self {
            code: Code::built_in(&text),
            input_words,
            total_words: identity.len(),
            identity,
            is_exact: true,
            uses_f64: false,
        }
    }
}
