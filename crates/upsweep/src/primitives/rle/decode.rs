use std::marker::PhantomData;

use upsweep_gpu::kernel::Kernel;
use upsweep_gpu::scratch::Scratch;
use upsweep_gpu::span::Span;
use upsweep_gpu::steps::{Length, Steps};
use upsweep_gpu::tuning::{Shape, Tuning};

use crate::primitives::scan::kernels::{Operator, ScanKernels};
use crate::runtime::chunks::words_of;
use crate::runtime::plan::keys::type_of;
use crate::{Gpu, Len, Result, Slice, Word, runtime::plan, wgpu};

/// A plan that expands runs of elements of type `T`. Every workgroup has the same amount to do,
/// however uneven the runs.
///
/// ```
/// use upsweep::{Gpu, Len, RleDecode};
///
/// let gpu = Gpu::new()?;
/// let decode = RleDecode::<u32>::builder().capacity(4).build(&gpu)?;
/// let (values, lengths) = (gpu.upload(&[7_u32, 5, 2])?, gpu.upload(&[2_u32, 0, 1])?);
/// let (output, count) = (gpu.upload(&[0_u32; 4])?, gpu.upload(&[0_u32])?);
///
/// let mut encoder = gpu.device().create_command_encoder(&Default::default());
/// decode.record(&mut encoder, &values, &lengths, &output, &count, Len::All)?;
/// gpu.queue().submit([encoder.finish()]);
/// assert_eq!(gpu.download::<u32>(&output)?, [7, 7, 2, 0]);
/// assert_eq!(gpu.download::<u32>(&count)?, [3]);
/// # Ok::<(), upsweep::Error>(())
/// ```
#[derive(Debug)]
pub struct RleDecode<T> {
    gpu: Gpu,
    capacity: usize,
    run_capacity: usize,
    kernels: DecodeKernels,
    element: PhantomData<T>,
}

/// The settings of an [`RleDecode`].
#[derive(Clone, Debug)]
#[must_use]
pub struct RleDecodeBuilder<T> {
    capacity: Option<usize>,
    run_capacity: Option<usize>,
    element: PhantomData<T>,
}

impl<T: Word> RleDecodeBuilder<T> {
    /// The most elements that one recording writes. It must be set.
    pub fn capacity(self, capacity: usize) -> Self {
        Self { capacity: Some(capacity), ..self }
    }

    /// The most runs that one recording takes, each of which needs a word of scratch. By default it
    /// is the capacity.
    pub fn run_capacity(self, runs: usize) -> Self {
        Self { run_capacity: Some(runs), ..self }
    }

    /// Compiles the kernels and allocates the scratch.
    pub fn build(&self, gpu: &Gpu) -> Result<RleDecode<T>> {
        let capacity = plan::checked_capacity::<T>(gpu, self.capacity)?;
        let run_capacity = plan::checked_capacity::<T>(gpu, self.run_capacity.or(self.capacity))?;
        let kernels = DecodeKernels::new(gpu, words_of::<T>(), capacity, run_capacity)?;
        Ok(RleDecode { gpu: gpu.clone(), capacity, run_capacity, kernels, element: PhantomData })
    }
}

impl<T: Word> RleDecode<T> {
    /// Starts a plan.
    pub fn builder() -> RleDecodeBuilder<T> {
        RleDecodeBuilder { capacity: None, run_capacity: None, element: PhantomData }
    }

    /// Records the expansion of `len` runs into the start of `output`.
    ///
    /// `count` gets the sum of their lengths, or `u32::MAX` if it is larger. What lies past the end
    /// of `output` or past the capacity is left out, which shows as a `count` above those.
    pub fn record<'a>(
        &self,
        encoder: &mut wgpu::CommandEncoder,
        values: impl Into<Slice<'a, T>>,
        lengths: impl Into<Slice<'a, u32>>,
        output: impl Into<Slice<'a, T>>,
        count: impl Into<Slice<'a, u32>>,
        len: Len<'a>,
    ) -> Result<()> {
        let inputs = [Span::new("values", values)?, Span::new("lengths", lengths)?];
        let (length, inputs) =
            plan::resolve_within(len, ("run_capacity", self.run_capacity), inputs)?;
        let output = Span::new("output", output)?.take(self.capacity);
        let outputs = [output, plan::sized("count", count, 1)?];
        plan::check_disjoint(&outputs, &inputs, length)?;
        let mut steps = Steps::default();
        self.kernels.add(&mut steps, inputs, outputs, length);
        Ok(steps.record(&self.gpu, encoder)?)
    }

    /// The device memory that the plan holds.
    pub fn scratch_bytes(&self) -> u64 {
        let kernels = &self.kernels;
        kernels.scan.scratch_bytes() + kernels.ends.bytes() + kernels.cuts.bytes()
    }
}

/// Scans the lengths into ends, cuts runs and elements together into equal tiles, and expands each.
#[derive(Debug)]
pub(super) struct DecodeKernels {
    shape: Shape,
    scan: ScanKernels,
    cut: Kernel,
    expand: Kernel,
    ends: Scratch,
    cuts: Scratch,
}

impl DecodeKernels {
    pub fn new(gpu: &Gpu, words: usize, capacity: usize, runs: usize) -> Result<Self> {
        let shape = Tuning::of(gpu).rle_decode;
        let saturating_sum = Operator::custom(include_str!("saturating_sum.wgsl"), 0);
        Ok(Self {
            shape,
            scan: ScanKernels::new(gpu, saturating_sum, false, runs)?,
            cut: plan::trusted(gpu, "cut runs", shape)
                .buffers(&["ends", "cuts"])
                .params(&["tiles", "room"])
                .with_length()
                .include(include_str!("cut.wgsl"))
                .compile()?,
            expand: plan::trusted(gpu, "expand runs", shape)
                .buffers(&["ends", "cuts"])
                .typed("values", type_of(words))
                .typed("output", type_of(words))
                .include(include_str!("expand.wgsl"))
                .compile()?,
            ends: Scratch::new(gpu, "run ends", runs.max(1))?,
            cuts: Scratch::new(
                gpu,
                "cuts",
                2 * (plan::tile_count(capacity + runs, shape.tile()) + 1),
            )?,
        })
    }

    pub fn add<'a>(
        &'a self,
        steps: &mut Steps<'a>,
        [values, lengths]: [Span<'a>; 2],
        [output, count]: [Span<'a>; 2],
        runs: Length<'a>,
    ) {
        let (ends, cuts) = (self.ends.span(), self.cuts.span());
        self.scan.add(steps, lengths, ends, Some(count), runs);
        let tiles = plan::tile_count(output.len() + runs.bound, self.shape.tile());
        steps
            .call(&self.cut, (tiles + 1).div_ceil(self.shape.workgroup as usize))
            .bind("ends", ends)
            .bind("cuts", cuts)
            .set("tiles", tiles as u32)
            .set("room", output.len() as u32)
            .length(runs);
        steps
            .call(&self.expand, tiles)
            .bind("ends", ends)
            .bind("cuts", cuts)
            .bind("values", values)
            .bind("output", output);
    }
}
