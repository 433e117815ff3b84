use upsweep_gpu::plan::Span;

use super::kernels::{Goal, ReduceKernels};
use crate::runtime::plan::texture;
use crate::runtime::plan::types::plan_types;
use crate::types::halves::Half;
use crate::types::words::words_of;
use crate::wgpu::TextureView;
use crate::{Element, Gpu, Len, Number, Op, Recorder, Result, Slice, runtime::plan};

plan_types! {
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
    Reduce<T, R = T>(ReduceKernels), ReduceBuilder(Settings)
}

#[derive(Clone, Debug)]
struct Settings {
    goal: Goal,
    texture: Option<String>,
}

impl<T: Number> Reduce<T> {
    /// Starts a plan, which sums unless told otherwise.
    pub fn builder() -> ReduceBuilder<T> {
        ReduceBuilder::with(Settings { goal: Goal::Value(Op::Sum), texture: None })
    }
}

impl<T: Number, R> ReduceBuilder<T, R> {
    /// Gives the sum, the minimum or the maximum, in the elements' own type.
    pub fn op(self, op: Op) -> ReduceBuilder<T> {
        self.with_goal(Goal::Value(op))
    }

    /// Gives the sum in a type that it cannot overflow. That is [`Element::Sum`], or `f64` for a 16-bit float. Only
    /// a sum of `f64` needs 64-bit features.
    pub fn wide_sum(self) -> ReduceBuilder<T, <T::Promoted as Element>::Sum> {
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

    /// Reads a texture in place of a slice, and so needs no capacity. `wgsl` makes an element of each texel, as for
    /// [`HistogramBuilder::texture`](crate::HistogramBuilder::texture). An index counts texels along the rows.
    pub fn texture(mut self, wgsl: impl Into<String>) -> Self {
        self.settings.texture = Some(wgsl.into());
        self.capacity(0)
    }

    /// Compiles the kernels and allocates the scratch.
    pub fn build(&self, gpu: &Gpu) -> Result<Reduce<T, R>> {
        self.finish_as(gpu, Self::build, size_of::<T>(), |gpu, capacity| {
            let (goal, code) =
                (self.settings.goal, texture::code::<T>(self.settings.texture.as_deref())?);
            if T::WIDTH <= 32 {
                return ReduceKernels::of_words(gpu, T::KIND, Half::of::<T>(), goal, &code);
            }
            ReduceKernels::new(gpu, T::KIND, words_of::<T>(), goal, capacity)
        })
    }

    fn with_goal<Q>(self, goal: Goal) -> ReduceBuilder<T, Q> {
        ReduceBuilder {
            common: self.common,
            ..ReduceBuilder::with(Settings { goal, ..self.settings })
        }
    }
}

impl<T: Number, R> Reduce<T, R> {
    /// Records the reduction of `input` into the first element of `output`.
    #[plan::labelled]
    pub fn record<'a>(
        &self,
        encoder: &mut dyn Recorder<impl Sized>,
        input: impl Into<Slice<'a, T>>,
        output: impl Into<Slice<'a, R>>,
        len: Len<'a>,
    ) -> Result<()> {
        texture::check_input(self.builder.settings.texture.is_some(), false)?;
        let (length, [input]) = plan::resolve(len, self.capacity, [Span::new("input", input)?])?;
        let output = plan::sized("output", output, 1)?;
        plan::check_disjoint(&[output], &[input], length)?;
        plan::record(&self.gpu, encoder, &[length], |steps| {
            self.kernels.add(steps, input, output, length)
        })
    }

    /// The same for the texels of `view`, in a plan that was built with [`ReduceBuilder::texture`].
    #[plan::labelled]
    pub fn record_texture<'a>(
        &self,
        encoder: &mut dyn Recorder<impl Sized>,
        view: &TextureView,
        output: impl Into<Slice<'a, R>>,
    ) -> Result<()> {
        texture::check_input(self.builder.settings.texture.is_some(), true)?;
        let output = plan::sized("output", output, 1)?;
        texture::record(&self.gpu, encoder, view, |steps, length| {
            self.kernels.add(steps, Span::default(), output, length)
        })
    }
}
