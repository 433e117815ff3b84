//! Elements in a GPU's memory, and the small kernels that bring them into the shape a plan takes.

use upsweep::shaders::arrays::{find_in_rows, sequence, transpose};
use upsweep::shaders::elements::order::{FLOAT, SIGNED, UNSIGNED};
use upsweep::wgpu::Buffer;
use upsweep::{Gpu, Result, Slice};
use upsweep_gpu::plan::interface::Interface;
use upsweep_gpu::plan::{Kernel, Program, Scratch, Shape, Span, Steps, check_fits};

use crate::axis::Axis;
use crate::numbers::Number;

pub const SHAPE: Shape = Shape::new(256, 1);

/// Clones share the buffer, so one that Python has seen is never written again.
#[derive(Clone)]
pub struct Memory {
    pub gpu: Gpu,
    buffer: Buffer,
    pub len: usize,
    pub dtype: &'static str,
    pub words: usize,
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
        self.for_each(
            &self.kernel::<transpose::Interface>()?,
            transpose::Args {
                input: self.span()?,
                output: output.span()?,
                elements: self.len as u32,
                rows: rows as u32,
                columns: columns as u32,
                input_words: self.words as u32,
                output_words: output.words as u32,
                is_signed: (self.dtype == i32::DTYPE).into(),
            },
        )?;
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

    /// [`Memory::lines_as`], with no transposition.
    pub fn flat_as<T: Number>(&self) -> Result<Self> {
        self.lines_as::<T>(Axis(1, 1))
    }

    /// Whether it is unsigned, signed or of floats, as kernels take that.
    pub fn kind(&self) -> u32 {
        match self.dtype.as_bytes()[0] {
            b'u' => UNSIGNED,
            b'i' => SIGNED,
            _ => FLOAT,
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
        let [elements, period, step] = [self.len, period, step].map(|number| number as u32);
        self.for_each(
            &self.kernel::<sequence::Interface>()?,
            sequence::Args { output: self.span()?, elements, period, step },
        )?;
        Ok(self)
    }

    /// The first place in each line of `len` that holds the line's element of `wanted`.
    pub fn first_places(&self, len: usize, wanted: &Self) -> Result<Self> {
        let places = self.beside::<i64>(wanted.len)?;
        for round in 0..2 {
            self.for_each(
                &self.kernel::<find_in_rows::Interface>()?,
                find_in_rows::Args {
                    input: self.span()?,
                    wanted: wanted.span()?,
                    places: places.span()?,
                    elements: self.len as u32,
                    row_len: len as u32,
                    words: self.words as u32,
                    is_float: (self.kind() == FLOAT).into(),
                    round,
                },
            )?;
        }
        Ok(places)
    }

    pub fn span(&self) -> Result<Span<'_>> {
        Ok(Span::new("an array", Slice::<u32>::new(&self.buffer))?)
    }

    pub fn kernel<I: Interface>(&self) -> Result<Kernel<I>> {
        Ok(Program::new(&self.gpu, SHAPE).compile()?)
    }

    /// Runs a kernel with a thread for each element.
    pub fn for_each<'a, I: Interface>(
        &self,
        kernel: &'a Kernel<I>,
        args: I::Args<'a>,
    ) -> Result<()> {
        let mut steps = Steps::default();
        steps.dispatch(kernel, self.len.div_ceil(SHAPE.tile()), args);
        Ok(steps.submit(&self.gpu)?)
    }
}
