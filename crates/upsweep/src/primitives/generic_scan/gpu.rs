//! The plans over all elements and over segments.

use upsweep_gpu::plan::{Length, Span};

use super::kernels::{Arguments, Bounds, GenericScan, Heads};
use super::word_operator::WordOperator;
use super::{Operator, Prefix};
use crate::primitives::segments::kernels::Segments;
use crate::runtime::plan::types::plan_types;
use crate::runtime::plan::{Access, Stage};
use crate::{Gpu, Item, Len, Recorder, Result, Slice, runtime::plan};

/// Adds `builder` and `build` to a plan of the generic scan. A scan's builder also gets `exclusive`.
macro_rules! generic_builder {
    ($plan:ident, $builder:ident, [$($key:ident)?], $heads:expr, $prefix:expr $(, $exclusive:ident)?) => {
        impl<$($key: $crate::Number,)? I: Item, V: Item> $plan<$($key,)? I, V> {
            /// Starts a plan with an [`Op`](crate::Op) or an [`Operator`].
            pub fn builder(operator: impl Into<Operator<I, V>>) -> $builder<$($key,)? I, V> {
                $builder::with((operator.into(), $prefix))
            }
        }

        impl<$($key: $crate::Number,)? I: Item, V: Item> $builder<$($key,)? I, V> {
            $(
                /// See [`Prefix::Exclusive`].
                pub fn $exclusive(self) -> Self {
                    Self { settings: (self.settings.0, Some(Prefix::Exclusive)), ..self }
                }
            )?

            /// Checks any snippet, compiles the kernels and allocates the scratch.
            pub fn build(&self, gpu: &Gpu) -> Result<$plan<$($key,)? I, V>> {
                let (operator, prefix) = &self.settings;
                let stages = |capacity| {
                    let has_one_result = prefix.is_none() && matches!($heads, Heads::None);
                    let results = Stage::of::<V>(if has_one_result { 1 } else { capacity });
                    [Stage::of::<I>(capacity), results $(, Stage::of::<$key>(capacity), Stage::of::<$key>(capacity))?]
                };
                self.finish(gpu, Self::build, stages, |gpu, capacity| {
                    GenericScan::new(gpu, WordOperator::of(gpu, operator)?, $heads, *prefix, capacity)
                })
            }
        }
    };
}
pub(super) use generic_builder;

/// An operator, and for a scan its prefix.
pub(super) type Settings<I, V> = (Operator<I, V>, Option<Prefix>);

/// Checks that nothing written overlaps anything else, and records the kernel. The plan's stages are for the input, the
/// results, the keys and the first keys.
pub(crate) fn record(
    gpu: &plan::Handle,
    kernels: &GenericScan,
    encoder: &mut dyn Recorder<impl Sized>,
    arguments: Arguments,
) -> Result<()> {
    let Arguments { bounds, input, output, total, unique_keys, .. } = arguments;
    let (length, given) = match bounds {
        Bounds::Whole(length) => (length, Span::default()),
        Bounds::Offsets(segments) => (segments.count, segments.offsets),
        Bounds::Keys(length, keys) => (length, keys),
    };
    let read = [input, given, kernels.operator.code.arguments().unwrap_or_default()];
    plan::check_disjoint(&[output, total, unique_keys], &read, length)?;
    let clamped = (!matches!(bounds, Bounds::Offsets(_))).then_some(length);
    let accesses = accesses(arguments, kernels.scans);
    plan::record_staged(
        gpu,
        encoder,
        clamped.as_slice(),
        accesses,
        |steps, [input, results, keys, unique_keys]| {
            let arguments = Arguments { input, unique_keys, ..arguments };
            kernels.add(
                steps,
                match bounds {
                    Bounds::Whole(_) if !kernels.scans => Arguments { total: results, ..arguments },
                    Bounds::Keys(length, _) => Arguments {
                        bounds: Bounds::Keys(length, keys),
                        output: results,
                        ..arguments
                    },
                    _ => Arguments { output: results, ..arguments },
                },
            );
        },
    )
}

fn accesses(arguments: Arguments<'_>, scans: bool) -> [Access<'_>; 4] {
    let Arguments { bounds, input, output, total, unique_keys, .. } = arguments;
    let (length, keys) = match bounds {
        Bounds::Whole(length) => (length, Span::default()),
        Bounds::Keys(length, keys) => (length, keys),
        // Only the GPU knows where the last segment ends.
        Bounds::Offsets(_) => (Length::exactly(input.len()), Span::default()),
    };
    let results = match (bounds, scans) {
        (Bounds::Offsets(_), true) => Access::update(output, length),
        (_, true) => Access::write(output, length),
        (Bounds::Offsets(segments), false) => Access::write(output, segments.count),
        (Bounds::Keys(..), false) => Access::write_counted(output, total),
        (Bounds::Whole(_), false) => Access::write(total, Length::exactly(1)),
    };
    [
        Access::read(input, length),
        results,
        Access::read(keys, length),
        Access::write_counted(unique_keys, total),
    ]
}

plan_types! {
    /// A plan that reduces elements by the caller's [`Operator`], in order.
    ReduceWith<I, V = I>(GenericScan), ReduceWithBuilder(Settings<I, V>)
}
generic_builder!(ReduceWith, ReduceWithBuilder, [], Heads::None, None);

impl<I: Item, V: Item> ReduceWith<I, V> {
    /// Records the reduction of `input` into the first element of `output`.
    #[plan::labelled]
    pub fn record<'a>(
        &self,
        encoder: &mut dyn Recorder<impl Sized>,
        input: impl Into<Slice<'a, I>>,
        output: impl Into<Slice<'a, V>>,
        len: Len<'a>,
    ) -> Result<()> {
        let (length, [input]) = plan::resolve(len, self.capacity, [Span::new("input", input)?])?;
        let total = plan::sized("output", output, 1)?;
        record(
            &self.gpu,
            &self.kernels,
            encoder,
            Arguments { input, total, ..Arguments::of(Bounds::Whole(length)) },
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
    ScanWith<I, V = I>(GenericScan), ScanWithBuilder(Settings<I, V>)
}
generic_builder!(ScanWith, ScanWithBuilder, [], Heads::None, Some(Prefix::Inclusive), exclusive);

impl<I: Item, V: Item> ScanWith<I, V> {
    /// Records the scan of `input` into `output`.
    #[plan::labelled]
    pub fn record<'a>(
        &self,
        encoder: &mut dyn Recorder<impl Sized>,
        input: impl Into<Slice<'a, I>>,
        output: impl Into<Slice<'a, V>>,
        len: Len<'a>,
    ) -> Result<()> {
        let (length, [input]) = plan::resolve(len, self.capacity, [Span::new("input", input)?])?;
        let output = plan::sized("output", output, length.bound)?;
        record(
            &self.gpu,
            &self.kernels,
            encoder,
            Arguments { input, output, ..Arguments::of(Bounds::Whole(length)) },
        )
    }
}

plan_types! {
    /// A plan that reduces each segment, in one pass, whatever their sizes. See [`crate::Device::segmented_reduce`].
    SegmentedReduce<I, V = I>(GenericScan), SegmentedReduceBuilder(Settings<I, V>)
}
generic_builder!(SegmentedReduce, SegmentedReduceBuilder, [], Heads::Offsets, None);

impl<I: Item, V: Item> SegmentedReduce<I, V> {
    /// Records the reduction of each segment into its element of `output`.
    ///
    /// `segments` counts segments, and `offsets` has one more, rising from 0. They are clamped to `input` and to the capacity.
    /// Where the results are 16-bit floats, the capacity bounds the number of segments too.
    #[plan::labelled]
    pub fn record<'a>(
        &self,
        encoder: &mut dyn Recorder<impl Sized>,
        input: impl Into<Slice<'a, I>>,
        offsets: impl Into<Slice<'a, u32>>,
        output: impl Into<Slice<'a, V>>,
        segments: Len<'a>,
    ) -> Result<()> {
        let (input, segments) = (
            Span::new("input", input)?.take(self.capacity),
            Segments::new(offsets.into(), segments)?,
        );
        let output = plan::sized("output", output, segments.count.bound)?;
        record(
            &self.gpu,
            &self.kernels,
            encoder,
            Arguments { input, output, ..Arguments::of(Bounds::Offsets(segments)) },
        )
    }
}

plan_types! {
    /// A plan that scans each segment, in one pass, whatever their sizes. See [`crate::Device::segmented_scan`].
    SegmentedScan<I, V = I>(GenericScan), SegmentedScanBuilder(Settings<I, V>)
}
generic_builder!(
    SegmentedScan,
    SegmentedScanBuilder,
    [],
    Heads::Offsets,
    Some(Prefix::Inclusive),
    exclusive
);

impl<I: Item, V: Item> SegmentedScan<I, V> {
    /// Records the scan of each segment into `output`. The offsets are those of [`SegmentedReduce::record`].
    #[plan::labelled]
    pub fn record<'a>(
        &self,
        encoder: &mut dyn Recorder<impl Sized>,
        input: impl Into<Slice<'a, I>>,
        offsets: impl Into<Slice<'a, u32>>,
        output: impl Into<Slice<'a, V>>,
        segments: Len<'a>,
    ) -> Result<()> {
        let (input, segments) = (
            Span::new("input", input)?.take(self.capacity),
            Segments::new(offsets.into(), segments)?,
        );
        let output = plan::sized("output", output, input.len())?;
        record(
            &self.gpu,
            &self.kernels,
            encoder,
            Arguments { input, output, ..Arguments::of(Bounds::Offsets(segments)) },
        )
    }
}
