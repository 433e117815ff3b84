//! The plans over all elements and over segments.

use upsweep_gpu::span::Span;
use upsweep_gpu::steps::Steps;

use super::kernels::{Arguments, Bounds, Carry, FoldKernels, Heads};
use super::recipe::Recipe;
use super::{Operator, Prefix};
use crate::primitives::segments::gpu::Segments;
use crate::runtime::plan::types::plan_types;
use crate::wgpu::CommandEncoder;
use crate::{Gpu, Item, Len, Result, Slice, runtime::plan};

/// Adds `builder` and `build` to a plan of the fold kernel. A scan's builder also gets `exclusive`.
macro_rules! fold_builder {
    ($plan:ident, $builder:ident, [$($key:ident)?], $heads:expr, $prefix:expr $(, $exclusive:ident)?) => {
        impl<$($key: $crate::Word,)? I: Item, V: Item> $plan<$($key,)? I, V> {
            /// Starts a plan with an [`Op`](crate::Op) or an [`Operator`].
            pub fn builder(operator: impl Into<Operator<I, V>>) -> $builder<$($key,)? I, V> {
                $builder::with((operator.into(), $prefix))
            }
        }

        impl<$($key: $crate::Word,)? I: Item, V: Item> $builder<$($key,)? I, V> {
            $(
                /// See [`Prefix::Exclusive`].
                pub fn $exclusive(self) -> Self {
                    Self { settings: (self.settings.0, Some(Prefix::Exclusive)), ..self }
                }
            )?

            /// Checks any snippet, compiles the kernels and allocates the scratch.
            pub fn build(&self, gpu: &Gpu) -> Result<$plan<$($key,)? I, V>> {
                let (operator, prefix) = &self.settings;
                self.finish(gpu, |capacity| FoldKernels::new(gpu, Recipe::of(gpu, operator)?, $heads, *prefix, capacity))
            }
        }
    };
}
pub(super) use fold_builder;

/// An operator, and for a scan its prefix.
pub(super) type Settings<I, V> = (Operator<I, V>, Option<Prefix>);

/// Checks that nothing written overlaps anything else, and records the fold.
pub(crate) fn record(
    gpu: &Gpu,
    kernels: &FoldKernels,
    encoder: &mut CommandEncoder,
    arguments: Arguments,
) -> Result<()> {
    let (length, given, firsts) = match arguments.bounds {
        Bounds::Whole(length) => (length, None, None),
        Bounds::Offsets(segments) => (segments.count, Some(segments.offsets), None),
        Bounds::Keys(length, keys, firsts) => (length, Some(keys), firsts),
    };
    let written: Vec<_> =
        [arguments.output, arguments.total, firsts].into_iter().flatten().collect();
    let read: Vec<_> =
        [arguments.input, given, kernels.recipe.code.arguments()].into_iter().flatten().collect();
    plan::check_disjoint(&written, &read, length)?;
    let mut steps = Steps::default();
    kernels.add(&mut steps, arguments, &Carry::default());
    Ok(steps.record(gpu, encoder)?)
}

plan_types! {
    /// A plan that reduces elements by the caller's [`Operator`], in order.
    ReduceWith<I, V = I>(FoldKernels), ReduceWithBuilder(Settings<I, V>)
}
fold_builder!(ReduceWith, ReduceWithBuilder, [], Heads::None, None);

impl<I: Item, V: Item> ReduceWith<I, V> {
    /// Records the reduction of `input` into the first element of `output`.
    pub fn record<'a>(
        &self,
        encoder: &mut CommandEncoder,
        input: impl Into<Slice<'a, I>>,
        output: impl Into<Slice<'a, V>>,
        len: Len<'a>,
    ) -> Result<()> {
        let (length, [input]) = plan::resolve(len, self.capacity, [Span::new("input", input)?])?;
        let total = Some(plan::sized("output", output, 1)?);
        record(
            &self.gpu,
            &self.kernels,
            encoder,
            Arguments { input: Some(input), bounds: Bounds::Whole(length), output: None, total },
        )
    }
}

plan_types! {
    /// A plan that scans elements by the caller's [`Operator`], in one pass.
    ///
    /// ```
    /// use upsweep::{Gpu, Len, Operator, ScanWith};
    ///
    /// let gpu = Gpu::new()?;
    /// let product = Operator::<u32>::from_wgsl("fn combine(a: u32, b: u32) -> u32 { return a * b; }", 1);
    /// let scan = ScanWith::builder(product).capacity(4).build(&gpu)?;
    /// let (input, output) = (gpu.upload(&[1_u32, 2, 3, 4])?, gpu.upload(&[0_u32; 4])?);
    ///
    /// let mut encoder = gpu.device().create_command_encoder(&Default::default());
    /// scan.record(&mut encoder, &input, &output, Len::All)?;
    /// gpu.queue().submit([encoder.finish()]);
    /// assert_eq!(gpu.download::<u32>(&output)?, [1, 2, 6, 24]);
    /// # Ok::<(), upsweep::Error>(())
    /// ```
    ScanWith<I, V = I>(FoldKernels), ScanWithBuilder(Settings<I, V>)
}
fold_builder!(ScanWith, ScanWithBuilder, [], Heads::None, Some(Prefix::Inclusive), exclusive);

impl<I: Item, V: Item> ScanWith<I, V> {
    /// Records the scan of `input` into `output`.
    pub fn record<'a>(
        &self,
        encoder: &mut CommandEncoder,
        input: impl Into<Slice<'a, I>>,
        output: impl Into<Slice<'a, V>>,
        len: Len<'a>,
    ) -> Result<()> {
        let (length, [input]) = plan::resolve(len, self.capacity, [Span::new("input", input)?])?;
        let output = Some(plan::sized("output", output, length.bound)?);
        record(
            &self.gpu,
            &self.kernels,
            encoder,
            Arguments { input: Some(input), bounds: Bounds::Whole(length), output, total: None },
        )
    }
}

plan_types! {
    /// A plan that reduces each segment, in one pass, whatever their sizes. See [`crate::Device::segmented_reduce`].
    SegmentedReduce<I, V = I>(FoldKernels), SegmentedReduceBuilder(Settings<I, V>)
}
fold_builder!(SegmentedReduce, SegmentedReduceBuilder, [], Heads::Offsets, None);

impl<I: Item, V: Item> SegmentedReduce<I, V> {
    /// Records the reduction of each segment into its element of `output`.
    ///
    /// `segments` counts segments, and `offsets` has one more, rising from 0. They are clamped to `input` and to the capacity.
    pub fn record<'a>(
        &self,
        encoder: &mut CommandEncoder,
        input: impl Into<Slice<'a, I>>,
        offsets: impl Into<Slice<'a, u32>>,
        output: impl Into<Slice<'a, V>>,
        segments: Len<'a>,
    ) -> Result<()> {
        let (input, segments) = (
            Span::new("input", input)?.take(self.capacity),
            Segments::new(offsets.into(), segments)?,
        );
        let output = Some(plan::sized("output", output, segments.count.bound)?);
        record(
            &self.gpu,
            &self.kernels,
            encoder,
            Arguments {
                input: Some(input),
                bounds: Bounds::Offsets(segments),
                output,
                total: None,
            },
        )
    }
}

plan_types! {
    /// A plan that scans each segment, in one pass, whatever their sizes. See [`crate::Device::segmented_scan`].
    SegmentedScan<I, V = I>(FoldKernels), SegmentedScanBuilder(Settings<I, V>)
}
fold_builder!(
    SegmentedScan,
    SegmentedScanBuilder,
    [],
    Heads::Offsets,
    Some(Prefix::Inclusive),
    exclusive
);

impl<I: Item, V: Item> SegmentedScan<I, V> {
    /// Records the scan of each segment into `output`. The offsets are those of [`SegmentedReduce::record`].
    pub fn record<'a>(
        &self,
        encoder: &mut CommandEncoder,
        input: impl Into<Slice<'a, I>>,
        offsets: impl Into<Slice<'a, u32>>,
        output: impl Into<Slice<'a, V>>,
        segments: Len<'a>,
    ) -> Result<()> {
        let (input, segments) = (
            Span::new("input", input)?.take(self.capacity),
            Segments::new(offsets.into(), segments)?,
        );
        let output = Some(plan::sized("output", output, input.len())?);
        record(
            &self.gpu,
            &self.kernels,
            encoder,
            Arguments {
                input: Some(input),
                bounds: Bounds::Offsets(segments),
                output,
                total: None,
            },
        )
    }
}
