use std::marker::PhantomData;

use upsweep_gpu::plan::Span;

use super::checked_block_size;
use super::kernels::{DecodeKernel, EncodeKernels};
use crate::runtime::plan::types::plan_types;
use crate::{Error, Gpu, Len, Recorder, Result, Sample, Slice, runtime::plan};

plan_types! {
    /// A plan that finds the runs in each tile of packed elements of type `T`, as
    /// [`TiledRuns`](crate::TiledRuns) describes them.
    ///
    /// ```
    /// use upsweep::{Gpu, Len, Slice, TiledRleDecode, TiledRleEncode};
    ///
    /// let gpu = Gpu::new()?;
    /// let encode = TiledRleEncode::<u32>::builder(3).capacity(5).build(&gpu)?;
    /// let decode = TiledRleDecode::<u32>::builder(3).build(&gpu)?;
    /// let (input, last_tile) = (gpu.upload(&[7_u32, 7, 7, 7, 2])?, gpu.upload(&[0_u32; 2])?);
    /// let (sizes, offsets) = (gpu.upload(&[0_u32; 2])?, gpu.upload(&[0_u32; 3])?);
    /// let pairs = gpu.upload(&[0_u32; 10])?;
    ///
    /// let mut encoder = gpu.device().create_command_encoder(&Default::default());
    /// encode.record(&mut encoder, &input, &sizes, &offsets, &pairs, Len::All)?;
    /// decode.record(&mut encoder, Slice::new(&offsets).range(1..), &pairs, &last_tile, Len::All)?;
    /// gpu.queue().submit([encoder.finish()]);
    /// assert_eq!(gpu.download::<u32>(&offsets)?, [0, 2, 6]);
    /// assert_eq!(gpu.download::<u32>(&last_tile)?, [7, 2]);
    /// # Ok::<(), upsweep::Error>(())
    /// ```
    TiledRleEncode<T>(EncodeKernels), TiledRleEncodeBuilder(usize)
}

impl EncodeKernels {
    fn scratch_bytes(&self) -> u64 {
        self.tile_state.bytes()
    }
}

impl<T: Sample> TiledRleEncodeBuilder<T> {
    /// Compiles the kernels and allocates the scratch.
    pub fn build(&self, gpu: &Gpu) -> Result<TiledRleEncode<T>> {
        self.finish_as(gpu, Self::build, size_of::<T>(), |gpu, capacity| {
            if capacity > plan::MAX_LEN {
                let reason =
                    format!("{capacity} is above the {} runs that a plan can count", plan::MAX_LEN);
                return Err(Error::invalid("capacity", reason));
            }
            EncodeKernels::new(gpu, size_of::<T>(), checked_block_size(self.settings)?, capacity)
        })
    }
}

impl<T: Sample> TiledRleEncode<T> {
    /// Starts a plan for tiles of `block_size` elements, which is 1 to 2^20.
    pub fn builder(block_size: usize) -> TiledRleEncodeBuilder<T> {
        TiledRleEncodeBuilder::with(block_size)
    }

    /// Records the coding of `input`. `sizes` needs a word for each tile and `offsets` one more; tiles
    /// past a length on the GPU are empty.
    ///
    /// Two words of `pairs` for each element are always enough. Pairs that do not fit are left out, and
    /// the last offset still says how many words there are.
    #[plan::labelled]
    pub fn record<'a>(
        &self,
        encoder: &mut dyn Recorder<impl Sized>,
        input: impl Into<Slice<'a, T>>,
        sizes: impl Into<Slice<'a, u32>>,
        offsets: impl Into<Slice<'a, u32>>,
        pairs: impl Into<Slice<'a, u32>>,
        len: Len<'a>,
    ) -> Result<()> {
        let (length, [input]) = plan::resolve(len, self.capacity, [Span::new("input", input)?])?;
        let tiles = length.bound.div_ceil(self.kernels.block_size);
        let pairs = Span::new("pairs", pairs)?.take(2 * length.bound);
        let outputs = [
            plan::sized("sizes", sizes, tiles)?,
            plan::sized("offsets", offsets, tiles + 1)?,
            pairs,
        ];
        plan::check_disjoint(&outputs, &[input], length)?;
        plan::record(&self.gpu, encoder, &[length], |steps| {
            self.kernels.add(steps, input, outputs, length)
        })
    }
}

/// A plan that decodes what a [`TiledRleEncode`] wrote, or any range of its tiles. Its scratch does not
/// grow with the length, so it has no capacity.
#[derive(Debug)]
pub struct TiledRleDecode<T> {
    gpu: plan::Handle,
    kernel: DecodeKernel,
    element: PhantomData<T>,
}

/// The settings of a [`TiledRleDecode`].
#[derive(Clone, Debug)]
#[must_use]
pub struct TiledRleDecodeBuilder<T> {
    block_size: usize,
    label: Option<String>,
    element: PhantomData<T>,
}

impl<T: Sample> TiledRleDecodeBuilder<T> {
    crate::label_setting!();

    /// Compiles the kernel.
    pub fn build(&self, gpu: &Gpu) -> Result<TiledRleDecode<T>> {
        let gpu = plan::Handle::new(gpu, self.label.as_deref());
        let kernel = plan::labelled(&gpu, || {
            DecodeKernel::new(&*gpu, size_of::<T>(), checked_block_size(self.block_size)?)
        })?;
        Ok(TiledRleDecode { gpu, kernel, element: PhantomData })
    }
}

impl<T: Sample> TiledRleDecode<T> {
    /// Starts a plan for tiles of `block_size` elements.
    pub fn builder(block_size: usize) -> TiledRleDecodeBuilder<T> {
        TiledRleDecodeBuilder { block_size, label: None, element: PhantomData }
    }

    /// Records the decoding of `len` elements into `output`, from the tile whose offset comes first in
    /// `offsets`. `pairs` are those of all tiles.
    ///
    /// Offsets or pairs that no encoder wrote give some values in `output`, and touch nothing else.
    #[plan::labelled]
    pub fn record<'a>(
        &self,
        encoder: &mut dyn Recorder<impl Sized>,
        offsets: impl Into<Slice<'a, u32>>,
        pairs: impl Into<Slice<'a, u32>>,
        output: impl Into<Slice<'a, T>>,
        len: Len<'a>,
    ) -> Result<()> {
        let capacity = plan::MAX_LEN * 4 / size_of::<T>();
        let (length, [output]) =
            plan::resolve_within(len, ("fixed limit", capacity), [Span::new("output", output)?])?;
        let tiles = length.bound.div_ceil(self.kernel.block_size);
        let inputs = [plan::sized("offsets", offsets, tiles + 1)?, Span::new("pairs", pairs)?];
        plan::check_disjoint(&[output], &inputs, length)?;
        plan::record(&self.gpu, encoder, &[length], |steps| {
            self.kernel.add(steps, inputs, output, length)
        })
    }
}
