use upsweep::runtime::cost::Job;
use upsweep::runtime::plan::labelled;
use upsweep::{Device, Gpu, Histogram, Len, Recorder, Result, Sample, Slice};
use upsweep_gpu::plan::{Player, Scratch, Shape, Steps, check_disjoint, check_fits};
use upsweep_gpu::shaders::util::input_bytes;
use upsweep_gpu::submission::submit;
use upsweep_gpu::transfer;

use super::Levels;
use crate::gpu::{frames_in, program};
use crate::shaders::equalize::{look_up, table};
use crate::{Format, Frame};

const SHAPE: Shape = Shape::new(256, 4);

/// A plan that equalises frames which are on the GPU: a histogram, a scan and a look-up. See [`crate::equalize`].
///
/// ```
/// use upsweep_image::{Equalize, Format, Gpu, Layout};
///
/// let gpu = Gpu::new()?;
/// let plan = Equalize::builder(Format::new(4, 1, Layout::Grey)).build(&gpu)?;
/// let (frame, output) = (gpu.upload(&[50_u8, 51, 52, 60])?, gpu.upload(&[0_u8; 4])?);
///
/// let mut encoder = gpu.device().create_command_encoder(&Default::default());
/// plan.record(&mut encoder, &frame, &output)?;
/// gpu.queue().submit([encoder.finish()]);
/// assert_eq!(gpu.download::<u8>(&output)?, [0, 85, 170, 255]);
/// # Ok::<(), upsweep_image::Error>(())
/// ```
#[derive(Debug)]
pub struct Equalize {
    gpu: Gpu,
    format: Format,
    counter: Counter,
    make_table: table::Kernel,
    look_up: look_up::Kernel,
    counts: Scratch,
    table: Scratch,
}

#[derive(Debug)]
enum Counter {
    Bytes(Histogram<u8>),
    Halves(Histogram<u16>),
}

/// The settings of an [`Equalize`].
#[derive(Clone, Debug)]
#[must_use]
pub struct EqualizeBuilder {
    label: Option<String>,
    format: Format,
}

impl EqualizeBuilder {
    upsweep::label_setting!();

    /// Compiles the kernels and allocates the scratch.
    pub fn build(&self, gpu: &Gpu) -> Result<Equalize> {
        fn histogram<T: Sample>(gpu: &Gpu, levels: Levels) -> Result<Histogram<T>> {
            Histogram::builder()
                .channels(levels.step)
                .cumulative()
                .capacity(levels.samples)
                .build(gpu)
        }
        let gpu = &gpu.for_plan(self.label.as_deref());
        let format = self.format;
        format.check()?;
        check_fits(gpu, "the frame", format.frame_len() as u64)?;
        let (levels, bins) = (Levels::of(&format), 1 << (8 * format.sample_len()));
        let samples = input_bytes::Constants { item_bytes: format.sample_len() as u32 };
        Ok(Equalize {
            gpu: gpu.clone(),
            format,
            counter: match format.sample_len() {
                1 => Counter::Bytes(histogram(gpu, levels)?),
                _ => Counter::Halves(histogram(gpu, levels)?),
            },
            make_table: program(gpu, SHAPE).compile()?,
            look_up: program(gpu, SHAPE).with(samples).compile()?,
            counts: Scratch::new(gpu, "counts", levels.step * bins)?,
            table: Scratch::new(gpu, "new levels", bins)?,
        })
    }
}

impl Equalize {
    /// For frames of this format.
    pub fn builder(format: Format) -> EqualizeBuilder {
        EqualizeBuilder { label: None, format }
    }

    /// Records the equalising of `frame` into `output`. Above 8 bits, both start at an even byte.
    #[labelled]
    pub fn record<'a>(
        &self,
        encoder: &mut dyn Recorder<impl Sized>,
        frame: impl Into<Slice<'a, u8>>,
        output: impl Into<Slice<'a, u8>>,
    ) -> Result<()> {
        let (len, Levels { samples, step, colours, largest, black, white }) =
            (self.format.frame_len(), Levels::of(&self.format));
        let (frame, output) = (
            frames_in("frame", frame.into(), &self.format, len)?,
            frames_in("output", output.into(), &self.format, len)?,
        );
        check_disjoint(&[output], [frame])?;
        match &self.counter {
            Counter::Bytes(plan) => {
                plan.record(encoder, frame.as_slice(), self.counts.buffer(), Len::Exactly(samples))?
            }
            Counter::Halves(plan) => {
                plan.record(encoder, frame.as_slice(), self.counts.buffer(), Len::Exactly(samples))?
            }
        }
        let (mut steps, table) = (Steps::default(), self.table.span());
        let [samples, step, colours, bins] =
            [samples, step, colours, table.len()].map(|size| size as u32);
        let args = table::Args {
            counts: self.counts.span(),
            table,
            samples,
            step,
            colours,
            bins,
            largest,
            black,
            white,
        };
        steps.dispatch(&self.make_table, (bins / SHAPE.workgroup) as usize, args);
        let args =
            look_up::Args { input: frame, table, output, len: len as u32, samples, step, colours };
        steps.dispatch(&self.look_up, len.div_ceil(SHAPE.tile()), args);
        Ok(steps.record(&self.gpu, encoder)?)
    }

    /// The device memory that the plan holds.
    pub fn scratch_bytes(&self) -> u64 {
        let counter = match &self.counter {
            Counter::Bytes(plan) => plan.scratch_bytes(),
            Counter::Halves(plan) => plan.scratch_bytes(),
        };
        counter + self.counts.bytes() + self.table.bytes()
    }
}

/// `None` for the CPU, and for a frame above a binding, of which a GPU takes only the histogram.
pub(super) async fn whole_frame(device: &Device, frame: &Frame<&[u8]>) -> Result<Option<Frame>> {
    let len = frame.bytes().len();
    let gpu = device.gpu_for(Job::RESIZE, len).await?;
    let Some(gpu) = gpu.filter(|gpu| len as u64 <= gpu.profile().max_bytes.min(1 << 30)) else {
        return Ok(None);
    };
    device.recover(round_trip(gpu, frame).await)
}

async fn round_trip(gpu: &Gpu, frame: &Frame<&[u8]>) -> Result<Frame> {
    let (format, len) = (frame.format(), frame.bytes().len());
    let (plan, mut equalized) = (Equalize::builder(format).build(gpu)?, Frame::zeroed(format)?);
    let (input, output) =
        (gpu.upload_async(frame.bytes()).await?, Scratch::new(gpu, "output", len.div_ceil(4))?);
    submit(gpu, |encoder| plan.record(encoder, &input, output.buffer()))?;
    transfer::read(gpu, output.buffer(), 0, equalized.bytes_mut()).await?;
    Ok(equalized)
}
