//! Elements in a GPU's memory, and the small kernels that bring them into the shape a plan takes.

use upsweep::primitives::lines::LineKernel;
use upsweep::wgpu::Buffer;
use upsweep::{Gpu, Result, Slice};
use upsweep_gpu::scratch::{Scratch, check_fits};
use upsweep_gpu::span::Span;
use upsweep_gpu::steps::Steps;

use crate::axis::Axis;
use crate::numbers::Number;

/// Clones share the buffer, so one that Python has seen is never written again.
#[derive(Clone)]
pub struct Memory {
    pub gpu: Gpu,
    buffer: Buffer,
    pub len: usize,
    pub dtype: &'static str,
    words: usize,
}

impl Memory {
    pub fn upload<T: Number>(gpu: &Gpu, values: &[T]) -> Result<Self> {
        check_fits(gpu, "an array", size_of_val(values) as u64)?;
        Ok(Self::of::<T>(gpu, gpu.upload(values)?, values.len()))
    }

    fn of<T: Number>(gpu: &Gpu, buffer: Buffer, len: usize) -> Self {
        Self { gpu: gpu.clone(), buffer, len, dtype: T::DTYPE, words: size_of::<T>() / 4 }
    }

    /// `len` zeros on the same GPU.
    pub fn beside<T: Number>(&self, len: usize) -> Result<Self> {
        let scratch = Scratch::new(&self.gpu, "an array", len * size_of::<T>() / 4)?;
        Ok(Self::of::<T>(&self.gpu, scratch.buffer().clone(), len))
    }

    pub fn slice<T>(&self) -> Slice<'_, T> {
        Slice::new(&self.buffer).range(..self.len)
    }

    pub fn download<T: Number>(&self) -> Result<Vec<T>> {
        Ok(self.gpu.download(self.slice())?)
    }

    /// The first `count[0]` elements, in a buffer no larger than they need.
    pub fn trimmed<T: Number>(self, count: &Self) -> Result<Self> {
        Self { len: count.download::<u32>()?[0] as usize, ..self }.copy_as::<T>(Axis(1, 1))
    }

    /// A copy in which each matrix is transposed. Integers may change their width.
    pub fn copy_as<T: Number>(&self, Axis(rows, columns): Axis) -> Result<Self> {
        let output = self.beside::<T>(self.len)?;
        let params = [
            ("rows", rows),
            ("columns", columns),
            ("input_words", self.words),
            ("output_words", output.words),
            ("is_signed", usize::from(self.dtype == i32::DTYPE)),
        ];
        self.for_each(LineKernel::Rearrange, &[("input", self), ("output", &output)], &params)?;
        Ok(output)
    }

    /// [`Memory::copy_as`], unless that would change nothing.
    pub fn lines_as<T: Number>(&self, axis: Axis) -> Result<Self> {
        if self.dtype == T::DTYPE && axis.0.min(axis.1) == 1 {
            Ok(self.clone())
        } else {
            self.copy_as::<T>(axis)
        }
    }

    /// Where the lines of `len` elements start and end.
    pub fn line_offsets(&self, len: usize) -> Result<Self> {
        self.beside::<u32>(self.len / len + 1)?.counting(u32::MAX as usize, len)
    }

    /// Each element's place in its line of `len`.
    pub fn line_places(&self, len: usize) -> Result<Self> {
        self.beside::<u32>(self.len)?.counting(len, 1)
    }

    fn counting(self, period: usize, step: usize) -> Result<Self> {
        self.for_each(
            LineKernel::Count,
            &[("output", &self)],
            &[("period", period), ("step", step)],
        )?;
        Ok(self)
    }

    /// The first place in each line of `len` that holds the line's element of `wanted`.
    pub fn first_places(&self, len: usize, wanted: &Self) -> Result<Self> {
        let places = self.beside::<i64>(wanted.len)?;
        let is_float = usize::from([f32::DTYPE, f64::DTYPE].contains(&self.dtype));
        for round in 0..2 {
            let params =
                [("line", len), ("words", self.words), ("is_float", is_float), ("round", round)];
            self.for_each(
                LineKernel::Locate,
                &[("input", self), ("wanted", wanted), ("places", &places)],
                &params,
            )?;
        }
        Ok(places)
    }

    /// Runs a kernel with a thread for each element.
    fn for_each(
        &self,
        kernel: LineKernel,
        buffers: &[(&'static str, &Self)],
        params: &[(&'static str, usize)],
    ) -> Result<()> {
        let kernel = kernel.compile(&self.gpu)?;
        let mut steps = Steps::default();
        let call = steps
            .call(&kernel, self.len.div_ceil(LineKernel::SHAPE.tile()))
            .set("elements", self.len as u32);
        for &(name, memory) in buffers {
            call.bind(name, Span::new(name, Slice::<u32>::new(&memory.buffer))?);
        }
        call.set_all(params.iter().map(|&(name, value)| (name, value as u32)));
        Ok(steps.submit(&self.gpu)?)
    }
}
