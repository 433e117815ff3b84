use upsweep_gpu::chain::Chain;
use upsweep_gpu::kernel::Kernel;
use upsweep_gpu::span::Span;
use upsweep_gpu::steps::{Length, Steps};
use upsweep_gpu::tuning::Tuning;

use super::parts::with_tails;
use crate::primitives::fold::kernels::{Arguments, Bounds, ByWidth, Heads};
use crate::primitives::fold::recipe::Recipe;
use crate::runtime::chunks::words_of;
use crate::runtime::plan::keys::Keys;
use crate::runtime::plan::types::plan_types;
use crate::types::element::Kind;
use crate::{Gpu, Len, Result, Slice, Word, runtime::plan, wgpu};

plan_types! {
    /// A plan that finds the runs of bit-equal elements of type `T`, in one pass.
    ///
    /// ```
    /// use upsweep::{Gpu, Len, RleEncode};
    ///
    /// let gpu = Gpu::new()?;
    /// let encode = RleEncode::<u32>::builder().capacity(3).build(&gpu)?;
    /// let (input, count) = (gpu.upload(&[7_u32, 7, 2])?, gpu.upload(&[0_u32])?);
    /// let (values, lengths) = (gpu.upload(&[0_u32; 3])?, gpu.upload(&[0_u32; 3])?);
    ///
    /// let mut encoder = gpu.device().create_command_encoder(&Default::default());
    /// encode.record(&mut encoder, &input, &values, &lengths, &count, Len::All)?;
    /// gpu.queue().submit([encoder.finish()]);
    /// assert_eq!(gpu.download::<u32>(&count)?, [2]);
    /// assert_eq!(gpu.download::<u32>(&lengths)?, [2, 1, 0]);
    /// # Ok::<(), upsweep::Error>(())
    /// ```
    RleEncode<T>(EncodeKernels), RleEncodeBuilder(())
}

impl<T: Word> RleEncodeBuilder<T> {
    /// Compiles the kernels and allocates the scratch.
    pub fn build(&self, gpu: &Gpu) -> Result<RleEncode<T>> {
        self.finish(gpu, |capacity| EncodeKernels::new(gpu, words_of::<T>(), capacity))
    }
}

impl<T: Word> RleEncode<T> {
    /// Starts a plan.
    pub fn builder() -> RleEncodeBuilder<T> {
        RleEncodeBuilder::with(())
    }

    /// Records the writing of each run's element to `values`, its length to `lengths`, and the
    /// number of runs to `count`. Both outputs need room for every element to be a run; the rest of
    /// them stays as it was.
    pub fn record<'a>(
        &self,
        encoder: &mut wgpu::CommandEncoder,
        input: impl Into<Slice<'a, T>>,
        values: impl Into<Slice<'a, T>>,
        lengths: impl Into<Slice<'a, u32>>,
        count: impl Into<Slice<'a, u32>>,
        len: Len<'a>,
    ) -> Result<()> {
        let (length, [input]) = plan::resolve(len, self.capacity, [Span::new("input", input)?])?;
        let outputs = [
            plan::sized("values", values, length.bound)?,
            plan::sized("lengths", lengths, length.bound)?,
            plan::sized("count", count, 1)?,
        ];
        plan::check_disjoint(&outputs, &[input], length)?;
        let mut steps = Steps::default();
        self.kernels.add(&mut steps, input, outputs, length);
        Ok(steps.record(&self.gpu, encoder)?)
    }
}

#[derive(Debug)]
pub(super) struct EncodeKernels(ByWidth<OfWords>);

impl EncodeKernels {
    fn scratch_bytes(&self) -> u64 {
        self.0.scratch_bytes_by(|own| own.chain.bytes())
    }

    pub fn new(gpu: &Gpu, words: usize, capacity: usize) -> Result<Self> {
        // Unsigned keys are equal when their bits are.
        Ok(Self(match words {
            1 => ByWidth::Word(OfWords::new(gpu, capacity)?),
            _ => ByWidth::wide(
                gpu,
                Recipe::count(),
                Heads::Keys(Keys::plain(Kind::Unsigned, words)),
                None,
                capacity,
            )?,
        }))
    }

    pub fn add<'a>(
        &'a self,
        steps: &mut Steps<'a>,
        input: Span<'a>,
        outputs: [Span<'a>; 3],
        length: Length<'a>,
    ) {
        let [values, output, total] = outputs.map(Some);
        match &self.0 {
            ByWidth::Word(kernels) => kernels.add(steps, input, outputs, length),
            ByWidth::Wide(kernels) => {
                kernels.add(
                    steps,
                    Arguments {
                        input: None,
                        bounds: Bounds::Keys(length, input, values),
                        output,
                        total,
                    },
                    &Default::default(),
                );
            }
        }
    }
}

#[derive(Debug)]
struct OfWords {
    tile: usize,
    chain: Chain,
    encode: Kernel,
}

impl OfWords {
    pub fn new(gpu: &Gpu, capacity: usize) -> Result<Self> {
        let shape = Tuning::of(gpu).single_pass(|row| row.rle_encode, capacity);
        let encode = plan::trusted(gpu, "encode runs", shape)
            .buffers(&["values", "lengths", "count"])
            .quads("input");
        let encode = with_tails(encode.with_tile_of("input").with_look_back())
            .include(include_str!("whole_runs.wgsl"))
            .include(include_str!("encode.wgsl"))
            .compile()?;
        let chain = Chain::new(gpu, plan::tile_count(capacity, shape.tile()))?;
        Ok(Self { tile: shape.tile(), chain, encode })
    }

    pub fn add<'a>(
        &'a self,
        steps: &mut Steps<'a>,
        input: Span<'a>,
        [values, lengths, count]: [Span<'a>; 3],
        length: Length<'a>,
    ) {
        let tiles = plan::tile_count(length.bound, self.tile);
        self.chain
            .call(steps, &self.encode, tiles, length)
            .bind("input", input)
            .bind("values", values)
            .bind("lengths", lengths)
            .bind("count", count);
    }
}
