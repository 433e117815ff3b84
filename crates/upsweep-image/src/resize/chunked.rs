//! Frames in host memory through a GPU, in bands of rows that fit a binding.

use upsweep::runtime::cost::{Job, Workload};
use upsweep::{Device, Gpu, Result};
use upsweep_gpu::plan::{Player, Scratch, Steps};
use upsweep_gpu::transfer;

use super::Method;
use super::gpu::Resize;
use super::kernels::{PartKernels, Rows};
use crate::{Format, Frame};

/// The most bytes of old rows that go up at once, where bindings are larger.
const LARGEST_UPLOAD: u64 = 128 << 20;

#[derive(Debug)]
pub(super) struct OnGpu {
    device: Device,
    workload: Workload,
    bands: Option<Bands>,
}

impl OnGpu {
    pub fn new(device: &Device) -> Self {
        Self { device: device.clone(), workload: Workload::default(), bands: None }
    }

    /// Fills `to`, or gives `None` if the CPU is to.
    pub async fn resize(
        &mut self,
        from: &Frame<&[u8]>,
        to: &mut Frame,
        method: Method,
    ) -> Result<Option<()>> {
        let (formats, len) = ([from.format(), to.format()], from.bytes().len() + to.bytes().len());
        let Some(gpu) = self.workload.gpu_for(&self.device, Job::RESIZE, len).await? else {
            return Ok(None);
        };
        let known =
            self.bands.take().filter(|bands| (bands.formats, bands.method) == (formats, method));
        let on_gpu = async {
            let bands = known.map_or_else(|| Bands::new(gpu, formats, method), Ok)?;
            self.bands.insert(bands).resize(from, to).await
        };
        self.device.recover(on_gpu.await)
    }
}

#[derive(Debug)]
pub(super) struct Bands {
    gpu: Gpu,
    formats: [Format; 2],
    method: Method,
    plan: Resize,
    samples: Scratch,
    alpha: Scratch,
    output: Scratch,
}

impl Bands {
    fn new(gpu: &Gpu, formats: [Format; 2], method: Method) -> Result<Self> {
        let [from, to] = formats;
        let plan = Resize::builder(from)
            .size(to.width, to.height)
            .filter(method.filter)
            .weigh_by_alpha(method.weighs_by_alpha)
            .build(gpu)?;
        let words = from
            .frame_len()
            .div_ceil(4)
            .min((gpu.profile().max_bytes.min(LARGEST_UPLOAD) / 4) as usize);
        let band_len = |kernels: &PartKernels| {
            kernels.bands().next().map(|band| band.len() * kernels.part.row_len(&kernels.part.to))
        };
        Ok(Self {
            gpu: gpu.clone(),
            formats,
            method,
            samples: Scratch::new(gpu, "rows of the frame", words)?,
            alpha: Scratch::new(
                gpu,
                "rows of alpha",
                if from.layout.is_yuv() && from.layout.has_alpha() { words } else { 0 },
            )?,
            output: Scratch::new(
                gpu,
                "resized rows",
                plan.parts().filter_map(band_len).max().unwrap_or(0).div_ceil(4),
            )?,
            plan,
        })
    }

    pub async fn resize(&self, from: &Frame<&[u8]>, to: &mut Frame) -> Result<()> {
        let [samples, alpha, output] =
            [&self.samples, &self.alpha, &self.output].map(|own| own.span().reinterpret(1));
        for (kernels, band) in
            self.plan.parts().flat_map(|kernels| kernels.bands().map(move |band| (kernels, band)))
        {
            let (part, needed) = (&kernels.part, kernels.rows_for(&band));
            let row_len = part
                .row_len(&part.from)
                .max(part.alpha_bytes(&(0..1)).map_or(0, |bytes| bytes.len()));
            let most = samples.len() / row_len;
            for start in needed.clone().step_by(most) {
                let (rows, mut steps) = (start..needed.end.min(start + most), Steps::default());
                transfer::write(
                    &self.gpu,
                    self.samples.buffer(),
                    &from.bytes()[part.bytes_of(&part.from, rows.clone())],
                )
                .await?;
                if let Some(bytes) = part.alpha_bytes(&rows) {
                    transfer::write(&self.gpu, self.alpha.buffer(), &from.bytes()[bytes]).await?;
                }
                kernels.add(
                    &mut steps,
                    &band,
                    Rows { rows, samples, alpha: Some(alpha) },
                    self.plan.between(),
                    output,
                );
                steps.submit(&self.gpu)?;
            }
            transfer::read(
                &self.gpu,
                self.output.buffer(),
                0,
                &mut to.bytes_mut()[part.bytes_of(&part.to, band)],
            )
            .await?;
        }
        Ok(())
    }
}
