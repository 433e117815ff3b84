use std::ops::Range;

use upsweep::runtime::plan::labelled;
use upsweep::{Gpu, Recorder, Result, Slice};
use upsweep_gpu::plan::{ALIGNMENT, Scratch, Span, Steps, check_disjoint};

use super::geometry::Part;
use super::kernels::{PartKernels, Rows};
use super::{Filter, Method, levels_below};
use crate::Format;
use crate::gpu::frames_in;

/// A plan that resizes frames which are on the GPU, to one size or to a whole pyramid. See [`crate::Resizer`].
///
/// ```
/// use upsweep_image::{Filter, Format, Gpu, Layout, Resize};
///
/// let gpu = Gpu::new()?;
/// let plan = Resize::builder(Format::new(4, 2, Layout::Grey)).pyramid(2).filter(Filter::Area).build(&gpu)?;
/// let frame = gpu.upload(&[0_u8, 2, 10, 10, 4, 6, 20, 20])?;
/// let output = gpu.upload(&vec![0_u8; plan.output_len()])?;
///
/// let mut encoder = gpu.device().create_command_encoder(&Default::default());
/// plan.record(&mut encoder, &frame, &output)?;
/// gpu.queue().submit([encoder.finish()]);
/// let (bytes, starts) = (gpu.download::<u8>(&output)?, plan.outputs().map(|(_, bytes)| bytes.start));
/// assert_eq!(starts.map(|start| bytes[start]).collect::<Vec<_>>(), [3, 9]);
/// # Ok::<(), upsweep_image::Error>(())
/// ```
#[derive(Debug)]
pub struct Resize {
    gpu: Gpu,
    from: Format,
    /// Each is made from the one before.
    levels: Vec<(Format, Vec<PartKernels>)>,
    between: Scratch,
}

/// The settings of a [`Resize`]. Without a size or a pyramid, it copies.
#[derive(Clone, Debug)]
#[must_use]
pub struct ResizeBuilder {
    label: Option<String>,
    from: Format,
    targets: Vec<Format>,
    method: Method,
}

impl ResizeBuilder {
    upsweep::label_setting!();

    /// Makes one frame of these sides.
    pub fn size(self, width: u32, height: u32) -> Self {
        Self { targets: vec![Format { width, height, ..self.from }], ..self }
    }

    /// Makes the frames of [`crate::Resizer::pyramid`].
    pub fn pyramid(self, levels: usize) -> Self {
        Self { targets: levels_below(self.from, levels), ..self }
    }

    /// The default is [`Filter::Lanczos`].
    pub fn filter(self, filter: Filter) -> Self {
        Self { method: Method { filter, ..self.method }, ..self }
    }

    /// As [`crate::Resizer::weigh_by_alpha`].
    pub fn weigh_by_alpha(self, weighs_by_alpha: bool) -> Self {
        Self { method: Method { weighs_by_alpha, ..self.method }, ..self }
    }

    /// Compiles the kernels and allocates the scratch. The weights go up through the queue.
    pub fn build(&self, gpu: &Gpu) -> Result<Resize> {
        let gpu = &gpu.for_plan(self.label.as_deref());
        self.from.check()?;
        let (mut levels, mut last) = (Vec::new(), self.from);
        for target in &self.targets {
            let parts =
                Part::all(&last, &Part::target(last, target.width, target.height)?, self.method);
            levels.push((
                *target,
                parts
                    .into_iter()
                    .map(|part| PartKernels::new(gpu, part))
                    .collect::<Result<Vec<_>>>()?,
            ));
            last = *target;
        }
        let words =
            levels.iter().flat_map(|(_, parts)| parts).map(PartKernels::between_words).max();
        let between = Scratch::new(gpu, "a band of the frame", words.unwrap_or(0))?;
        Ok(Resize { gpu: gpu.clone(), from: self.from, levels, between })
    }
}

impl Resize {
    /// For frames of this format.
    pub fn builder(format: Format) -> ResizeBuilder {
        let method = Method { filter: Filter::default(), weighs_by_alpha: true };
        ResizeBuilder { label: None, from: format, targets: vec![format], method }
    }

    /// The format of each frame that it makes, and its bytes in the output. Each starts at a multiple of 256,
    /// and at least that far after the last, as a browser needs.
    pub fn outputs(&self) -> impl Iterator<Item = (Format, Range<usize>)> {
        self.levels.iter().scan(0_usize, |next, &(format, _)| {
            let bytes = *next..*next + format.frame_len();
            *next = bytes.end.next_multiple_of(ALIGNMENT as usize) + ALIGNMENT as usize;
            Some((format, bytes))
        })
    }

    /// The bytes that the output needs.
    pub fn output_len(&self) -> usize {
        self.outputs().last().map_or(0, |(_, bytes)| bytes.end)
    }

    /// Records the resizing of `frame` into `output`. Above 8 bits, both start at an even byte.
    #[labelled]
    pub fn record<'a>(
        &self,
        encoder: &mut dyn Recorder<impl Sized>,
        frame: impl Into<Slice<'a, u8>>,
        output: impl Into<Slice<'a, u8>>,
    ) -> Result<()> {
        let mut source = frames_in("frame", frame.into(), &self.from, self.from.frame_len())?;
        let (output, mut steps) =
            (frames_in("output", output.into(), &self.from, self.output_len())?, Steps::default());
        check_disjoint(&[output], [source])?;
        for ((_, parts), (_, bytes)) in self.levels.iter().zip(self.outputs()) {
            let target = cut(output, bytes);
            for (kernels, band) in
                parts.iter().flat_map(|kernels| kernels.bands().map(move |band| (kernels, band)))
            {
                let (part, rows) = (&kernels.part, kernels.rows_for(&band));
                let (samples, alpha) =
                    (part.bytes_of(&part.from, rows.clone()), part.alpha_bytes(&rows));
                let old = Rows {
                    rows,
                    samples: cut(source, samples),
                    alpha: alpha.map(|bytes| cut(source, bytes)),
                };
                kernels.add(
                    &mut steps,
                    &band,
                    old,
                    self.between.span(),
                    cut(target, part.bytes_of(&part.to, band.clone())),
                );
            }
            source = target;
        }
        Ok(steps.record(&self.gpu, encoder)?)
    }

    /// The device memory that the plan holds.
    pub fn scratch_bytes(&self) -> u64 {
        self.parts().map(PartKernels::scratch_bytes).sum::<u64>() + self.between.bytes()
    }

    pub(super) fn parts(&self) -> impl Iterator<Item = &PartKernels> {
        self.levels.iter().flat_map(|(_, parts)| parts)
    }

    pub(super) fn between(&self) -> Span<'_> {
        self.between.span()
    }
}

fn cut(span: Span, bytes: Range<usize>) -> Span {
    span.skip(bytes.start).take(bytes.len())
}
