use upsweep_gpu::plan::{Cover, Indirect, Length, Player, Scratch, Shape, Span, Steps};
use upsweep_gpu::shaders::util::input_bytes;

use crate::primitives::generic_scan::kernels::{Arguments, Bounds, ByWidth, Heads};
use crate::primitives::generic_scan::word_operator::WordOperator;
use crate::runtime::kernels::{halves, operator, program};
use crate::shaders::reduce::{accumulator, finish, tiles};
use crate::types::custom::Code;
use crate::types::element::Kind;
use crate::types::halves::Half;
use crate::{Op, Result};

/// What a reduction gives.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Goal {
    Value(Op),
    WideSum,
    IndexOf(Op),
}

#[derive(Debug)]
pub struct ReduceKernels(ByWidth<OfWords>);

#[derive(Debug)]
struct OfWords {
    shape: Shape,
    tiles: tiles::Kernel,
    finish: finish::Kernel,
    partials: Scratch,
    indirect: Indirect,
    when_empty: u32,
}

impl ReduceKernels {
    /// For elements of one word or two.
    pub fn new(
        gpu: &dyn Player,
        kind: Kind,
        words: usize,
        goal: Goal,
        capacity: usize,
    ) -> Result<Self> {
        if words == 2 {
            let operator = match goal {
                Goal::Value(op) => WordOperator::built_in(gpu, kind, 2, op)?,
                Goal::WideSum => WordOperator::wide_sum(gpu, kind)?,
                Goal::IndexOf(op) => WordOperator::index_of(kind, op),
            };
            return ByWidth::wide(gpu, operator, Heads::None, None, capacity).map(Self);
        }
        Self::of_words(gpu, kind, None, goal, &Code::default())
    }

    /// For elements of one word, which `code` may make of a texture's texels, and for packed 16-bit floats.
    pub fn of_words(
        gpu: &dyn Player,
        kind: Kind,
        half: Option<Half>,
        goal: Goal,
        code: &Code,
    ) -> Result<Self> {
        let op = if let Goal::Value(op) | Goal::IndexOf(op) = goal { op } else { Op::Sum };
        let shape = gpu.tuning().reduce;
        let program = code
            .add_to(program(gpu, shape))
            .with(halves(half))
            .with(input_bytes::Constants { item_bytes: 2 })
            .with(operator(kind, op))
            .with(accumulator::Constants { wide_sum: goal == Goal::WideSum });
        Ok(Self(ByWidth::Word(OfWords {
            shape,
            tiles: program.compile()?,
            finish: program
                .with(finish::Constants { wants_index: goal == Goal::IndexOf(op) })
                .compile()?,
            partials: Scratch::new(gpu, "partial results", 4 * shape.groups as usize)?,
            indirect: Indirect::new(gpu)?,
            when_empty: WordOperator::identity(kind, 1, op)[0],
        })))
    }

    pub fn add<'a>(
        &'a self,
        steps: &mut Steps<'a>,
        input: Span<'a>,
        output: Span<'a>,
        length: Length<'a>,
    ) {
        match &self.0 {
            ByWidth::Word(OfWords { shape, tiles, finish, partials, indirect, when_empty }) => {
                let cover = Cover::tiles(shape.tile()).at_most(shape.groups as usize);
                let [groups] = indirect.cover(steps, length, [cover]);
                let (partials, most_partials, when_empty) =
                    (partials.span(), groups.most as u32, *when_empty);
                steps.dispatch(
                    tiles,
                    groups,
                    tiles::Args { input: input.narrow_as_bytes(), partials, length },
                );
                steps.dispatch(
                    finish,
                    1,
                    finish::Args { input, partials, output, length, most_partials, when_empty },
                );
            }
            ByWidth::Wide(kernels) => {
                kernels.add(
                    steps,
                    Arguments { input, total: output, ..Arguments::of(Bounds::Whole(length)) },
                );
            }
        }
    }

    pub fn scratch_bytes(&self) -> u64 {
        self.0.scratch_bytes_by(|own| own.partials.bytes() + own.indirect.bytes())
    }
}
