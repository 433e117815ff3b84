use std::marker::PhantomData;

use upsweep_gpu::kernel::Kernel;
use upsweep_gpu::scratch::Scratch;
use upsweep_gpu::span::Span;
use upsweep_gpu::steps::{Length, Steps};
use upsweep_gpu::tuning::{Shape, Tuning};

use crate::primitives::fold::kernels::{Arguments, Bounds, ByWidth, Heads};
use crate::primitives::fold::recipe::Recipe;
use crate::runtime::chunks::to_word;
use crate::types::element::Kind;
use crate::{Gpu, Len, Op, Result, Slice, Word, runtime::plan, wgpu};

/// A plan that reduces elements of type `T` to one result of type `R`.
///
/// For no elements, a sum is 0, a minimum is the type's highest value and a maximum its lowest
/// (infinite for floats), and an index is `u32::MAX`.
///
/// ```
/// use upsweep::{Gpu, Len, Reduce};
///
/// let gpu = Gpu::new()?;
/// let reduce = Reduce::<u32>::builder().wide_sum().capacity(2).build(&gpu)?;
/// let (input, sum) = (gpu.upload(&[u32::MAX, 2])?, gpu.upload(&[0_u64])?);
///
/// let mut encoder = gpu.device().create_command_encoder(&Default::default());
/// reduce.record(&mut encoder, &input, &sum, Len::All)?;
/// gpu.queue().submit([encoder.finish()]);
/// assert_eq!(gpu.download::<u64>(&sum)?, [(1 << 32) + 1]);
/// # Ok::<(), upsweep::Error>(())
/// ```
#[derive(Debug)]
pub struct Reduce<T, R = T> {
    gpu: Gpu,
    capacity: usize,
    kernels: ByWidth<ReduceKernels>,
    when_empty: u32,
    types: PhantomData<(T, R)>,
}

/// The settings of a [`Reduce`]. It sums unless told otherwise.
#[derive(Clone, Debug)]
#[must_use]
pub struct ReduceBuilder<T, R = T> {
    goal: Goal,
    capacity: Option<usize>,
    types: PhantomData<(T, R)>,
}

impl<T: Word> Reduce<T> {
    /// Starts a plan.
    pub fn builder() -> ReduceBuilder<T> {
        ReduceBuilder { goal: Goal::Value(Op::Sum), capacity: None, types: PhantomData }
    }
}

impl<T: Word, R> ReduceBuilder<T, R> {
    /// Gives the sum, the minimum or the maximum, in the elements' own type.
    pub fn op(self, op: Op) -> ReduceBuilder<T> {
        self.with_goal(Goal::Value(op))
    }

    /// Gives the sum in a type that it cannot overflow. Only a sum of `f64` needs 64-bit features.
    pub fn wide_sum(self) -> ReduceBuilder<T, T::Sum> {
        self.with_goal(Goal::WideSum)
    }

    /// Gives the first index of the minimum.
    pub fn argmin(self) -> ReduceBuilder<T, u32> {
        self.with_goal(Goal::IndexOf(Op::Min))
    }

    /// Gives the first index of the maximum.
    pub fn argmax(self) -> ReduceBuilder<T, u32> {
        self.with_goal(Goal::IndexOf(Op::Max))
    }

    /// The most elements that one recording takes. It must be set.
    pub fn capacity(self, capacity: usize) -> Self {
        Self { capacity: Some(capacity), ..self }
    }

    /// Compiles the kernels and allocates the scratch.
    pub fn build(&self, gpu: &Gpu) -> Result<Reduce<T, R>> {
        let capacity = plan::checked_capacity::<T>(gpu, self.capacity)?;
        Ok(Reduce {
            gpu: gpu.clone(),
            capacity,
            kernels: match T::WIDTH {
                32 => ByWidth::Word(ReduceKernels::new(gpu, T::KIND, self.goal)?),
                _ => ByWidth::wide(
                    gpu,
                    self.goal.wide_recipe(gpu, T::KIND)?,
                    Heads::None,
                    None,
                    capacity,
                )?,
            },
            when_empty: match self.goal {
                Goal::Value(op) => to_word(op.identity::<T>()),
                _ => 0,
            },
            types: PhantomData,
        })
    }

    fn with_goal<Q>(self, goal: Goal) -> ReduceBuilder<T, Q> {
        ReduceBuilder { goal, capacity: self.capacity, types: PhantomData }
    }
}

impl<T: Word, R> Reduce<T, R> {
    /// Records the reduction of `input` into the first element of `output`.
    pub fn record<'a>(
        &self,
        encoder: &mut wgpu::CommandEncoder,
        input: impl Into<Slice<'a, T>>,
        output: impl Into<Slice<'a, R>>,
        len: Len<'a>,
    ) -> Result<()> {
        let (length, [input]) = plan::resolve(len, self.capacity, [Span::new("input", input)?])?;
        let output = plan::sized("output", output, 1)?;
        plan::check_disjoint(&[output], &[input], length)?;
        let mut steps = Steps::default();
        match &self.kernels {
            ByWidth::Word(kernels) => {
                kernels.add(&mut steps, input, output, length, self.when_empty)
            }
            ByWidth::Wide(kernels) => {
                let arguments = Arguments {
                    input: Some(input),
                    bounds: Bounds::Whole(length),
                    output: None,
                    total: Some(output),
                };
                kernels.add(&mut steps, arguments, &Default::default());
            }
        }
        Ok(steps.record(&self.gpu, encoder)?)
    }

    /// The device memory that the plan holds.
    pub fn scratch_bytes(&self) -> u64 {
        self.kernels.scratch_bytes_by(|own| own.partials.bytes())
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Goal {
    Value(Op),
    WideSum,
    IndexOf(Op),
}

impl Goal {
    /// For elements of two words.
    pub fn wide_recipe(self, gpu: &Gpu, kind: Kind) -> Result<Recipe> {
        match self {
            Self::Value(op) => Recipe::built_in(gpu, kind, 2, op),
            Self::WideSum => Recipe::wide_sum(gpu, kind),
            Self::IndexOf(op) => Ok(Recipe::index_of(kind, op)),
        }
    }
}

/// Each workgroup reduces its share of the tiles, and then one workgroup reduces their results.
/// No atomics are used, so floats are always added in the same order.
#[derive(Debug)]
pub(super) struct ReduceKernels {
    shape: Shape,
    tiles: Kernel,
    finish: Kernel,
    partials: Scratch,
}

impl ReduceKernels {
    pub fn new(gpu: &Gpu, kind: Kind, goal: Goal) -> Result<Self> {
        let shape = Tuning::of(gpu).reduce;
        let operator = match goal {
            Goal::Value(Op::Sum) => include_str!("sum.wgsl"),
            Goal::WideSum if kind == Kind::Float => include_str!("wide_float_sum.wgsl"),
            Goal::WideSum => include_str!("wide_sum.wgsl"),
            _ => include_str!("extreme.wgsl"),
        };
        let compile = |name, main| {
            plan::program(gpu, name, shape, kind)
                .flag("MAXIMUM", matches!(goal, Goal::Value(Op::Max) | Goal::IndexOf(Op::Max)))
                .flag("WANTS_INDEX", matches!(goal, Goal::IndexOf(_)))
                .buffers(&["results", "output"])
                .quads("input")
                .with_tile_of("input")
                .params(&["result_count", "when_empty"])
                .with_length()
                .with_workgroup_scan()
                .include(operator)
                .include(main)
                .compile()
        };
        Ok(Self {
            shape,
            tiles: compile("reduce tiles", include_str!("reduce.wgsl"))?,
            finish: compile("finish reduce", include_str!("finish.wgsl"))?,
            partials: Scratch::new(gpu, "partial results", 4 * shape.groups as usize)?,
        })
    }

    /// `when_empty` is the minimum or maximum of no elements.
    pub fn add<'a>(
        &'a self,
        steps: &mut Steps<'a>,
        input: Span<'a>,
        output: Span<'a>,
        length: Length<'a>,
        when_empty: u32,
    ) {
        let tiles = plan::tile_count(length.bound, self.shape.tile());
        let groups = tiles.min(self.shape.groups as usize);
        let results = self.partials.span();
        steps
            .call(&self.tiles, groups)
            .bind("input", input)
            .bind("results", results)
            .length(length);
        steps
            .call(&self.finish, 1)
            .bind("input", input)
            .bind("results", results)
            .bind("output", output)
            .set("result_count", groups as u32)
            .set("when_empty", when_empty);
    }
}
