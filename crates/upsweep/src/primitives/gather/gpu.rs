use upsweep_gpu::plan::Span;

use super::kernels::{GatherKernel, ScatterKernel};
use crate::runtime::plan::types::plan_types;

use crate::types::words::words_of;
use crate::{Error, Gpu, Item, Len, Recorder, Result, Slice, runtime::plan};

plan_types! {
    /// A plan that copies the element at each index. Its capacity is of indices.
    Gather<T>(GatherKernel), GatherBuilder(())
}

impl<T: Item> GatherBuilder<T> {
    /// Compiles the kernel.
    pub fn build(&self, gpu: &Gpu) -> Result<Gather<T>> {
        self.finish_as(gpu, Self::build, 4 * words_of::<T>(), |gpu, _| {
            GatherKernel::new(gpu, words_of::<T>(), plan::moved_as::<T>()?)
        })
    }
}

impl<T: Item> Gather<T> {
    /// Starts a plan.
    pub fn builder() -> GatherBuilder<T> {
        GatherBuilder::with(())
    }

    /// Records `output[i] = input[indices[i]]`. An index past `input` leaves its output as it was.
    #[plan::labelled]
    pub fn record<'a>(
        &self,
        encoder: &mut dyn Recorder<impl Sized>,
        input: impl Into<Slice<'a, T>>,
        indices: impl Into<Slice<'a, u32>>,
        output: impl Into<Slice<'a, T>>,
        len: Len<'a>,
    ) -> Result<()> {
        let (length, [indices]) =
            plan::resolve(len, self.capacity, [Span::new("indices", indices)?])?;
        let (input, output) =
            (Span::new("input", input)?, plan::sized("output", output, length.bound)?);
        plan::check_disjoint(&[output], &[input, indices], length)?;
        plan::record(&self.gpu, encoder, &[length], |steps| {
            self.kernels.add(steps, [input, indices, output], length)
        })
    }
}

plan_types! {
    /// A plan that puts each element at its index. Its capacity is of the input and of the output.
    Scatter<T>(ScatterKernel), ScatterBuilder(())
}

impl<T: Item> ScatterBuilder<T> {
    /// Compiles the kernel and allocates the scratch: a word for each element.
    pub fn build(&self, gpu: &Gpu) -> Result<Scatter<T>> {
        self.finish_as(gpu, Self::build, 4 * words_of::<T>(), |gpu, capacity| {
            ScatterKernel::new(gpu, words_of::<T>(), plan::moved_as::<T>()?, capacity)
        })
    }
}

impl<T: Item> Scatter<T> {
    /// Starts a plan.
    pub fn builder() -> ScatterBuilder<T> {
        ScatterBuilder::with(())
    }

    /// Records `output[indices[i]] = input[i]`. The last of equal indices wins, and one past `output` is passed over.
    #[plan::labelled]
    pub fn record<'a>(
        &self,
        encoder: &mut dyn Recorder<impl Sized>,
        input: impl Into<Slice<'a, T>>,
        indices: impl Into<Slice<'a, u32>>,
        output: impl Into<Slice<'a, T>>,
        len: Len<'a>,
    ) -> Result<()> {
        let (length, [input, indices]) = plan::resolve(
            len,
            self.capacity,
            [Span::new("input", input)?, Span::new("indices", indices)?],
        )?;
        let output = Span::new("output", output)?;
        if output.len() > self.capacity {
            return Err(Error::PastCapacity {
                slice: "output",
                setting: "capacity",
                len: output.len(),
                capacity: self.capacity,
            });
        }
        plan::check_disjoint(&[output], &[input, indices], length)?;
        plan::record(&self.gpu, encoder, &[length], |steps| {
            self.kernels.add(steps, [input, indices, output], length)
        })
    }
}
