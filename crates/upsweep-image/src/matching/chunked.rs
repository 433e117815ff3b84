//! Pictures in host memory through a GPU, in blocks whose integrals fit a binding.

use upsweep::runtime::cost::{Job, Workload};
use upsweep::{Device, Gpu, Result, Slice};
use upsweep_gpu::plan::{Player, Scratch, Steps};
use upsweep_gpu::transfer;

use super::gpu::pass::WIDE_ENTRY;
use super::gpu::picker::Picker;
use super::gpu::scorer::Scorer;
use super::{FindOptions, MatchMethod, Place, Template};
use crate::gpu::picture::Source;
use crate::{Intensity, Picture, Size, Surface};

/// The most bytes of a block's integrals, where bindings are larger.
const LARGEST_INTEGRALS: u64 = 1 << 30;
/// Places are picked one after another. For more than this, the host is faster.
const MOST_PLACES: usize = 256;
/// The space of so many places holds their count. A browser needs the two in different blocks of 256 bytes.
const HEAD: usize = 64;
/// A pass takes about as long as rescoring windows that cover the picture this many times.
const COVERS_PER_PASS: u64 = 64;
/// If even the second pass leaves more than this many, the CPU takes over. It leaves out outliers tile by tile.
const MOST_COVERS: u64 = 2048;

#[derive(Default)]
pub(super) struct OnGpu {
    workload: Workload,
    blocks: Option<Blocks>,
}

impl OnGpu {
    /// What is prepared for such a picture, or `None` for the CPU.
    pub async fn get<T: Intensity>(
        &mut self,
        device: &Device,
        template: &Template,
        method: MatchMethod,
        picture: Picture<'_, T>,
    ) -> Result<Option<&mut Blocks>> {
        let kind = (picture.size(), size_of::<T>());
        let Some(gpu) = self.workload.gpu_for(device, Job::CORRELATE, kind.0.samples()).await?
        else {
            return Ok(None);
        };
        if self.blocks.as_ref().is_none_or(|blocks| blocks.kind != kind) {
            self.blocks = None;
            self.blocks = device.recover(Blocks::new(gpu, template, method, kind))?;
        }
        Ok(self.blocks.as_mut())
    }
}

pub(super) struct Blocks {
    gpu: Gpu,
    /// The pictures' size, and the bytes of a sample.
    kind: (Size, usize),
    block: Size,
    /// Of the template's pixels that count.
    area: usize,
    scorer: Scorer,
    picker: Picker,
    samples: Scratch,
    scores: Scratch,
    /// Their count, and then the places.
    found: Scratch,
}

impl Blocks {
    fn new(
        gpu: &Gpu,
        template: &Template,
        method: MatchMethod,
        kind: (Size, usize),
    ) -> Result<Self> {
        let ((size, sample_len), own) = (kind, template.size());
        let entries =
            gpu.profile().max_bytes.min(LARGEST_INTEGRALS) as usize / (WIDE_ENTRY * size.channels);
        // Of the template's shape, so that the largest one fits, unless the picture is narrower or lower.
        let like_template = (entries as f64 * own.width as f64 / own.height as f64).sqrt() as usize;
        let width = like_template
            .max(entries / (size.height + 1))
            .saturating_sub(1)
            .clamp(own.width, size.width);
        let height = (entries / (width + 1)).saturating_sub(1).clamp(own.height, size.height);
        let block = size.with_sides([width, height]);
        let scorer = Scorer::new(gpu, template, method, block, sample_len)?;
        let places = scorer.places();
        Ok(Self {
            gpu: gpu.clone(),
            kind,
            block,
            area: template.0.area,
            scorer,
            picker: Picker::new(gpu, template, method, places)?,
            samples: Scratch::new(gpu, "picture", (block.samples() * sample_len).div_ceil(4))?,
            scores: Scratch::new(gpu, "scores", places[0] * places[1])?,
            found: Scratch::new(gpu, "places", (HEAD + MOST_PLACES) * size_of::<Place>() / 4)?,
        })
    }

    fn source(&self) -> Source<'_> {
        Source::of(self.samples.span(), self.block, self.kind.1)
    }

    /// Submits a pass, and says how many times the windows that it left uncertain would cover the block.
    async fn covers_after(&self, pass: Steps<'_>) -> Result<u64> {
        pass.submit(&self.gpu)?;
        let count = Slice::<u32>::new(self.scorer.uncertain.buffer()).range(..1);
        let count = self.gpu.download_async(count).await?[0];
        Ok(u64::from(count) * self.area as u64 / (self.block.width * self.block.height) as u64)
    }

    /// Uploads and scores a block. It says whether that is done, or better left to the CPU.
    async fn score<T: Intensity>(
        &mut self,
        picture: Picture<'_, T>,
        corner: [usize; 2],
    ) -> Result<bool> {
        let samples = picture.cut(corner, self.block.sides())?;
        transfer::write(&self.gpu, self.samples.buffer(), bytemuck::cast_slice(&samples)).await?;
        let mut first = Steps::default();
        self.scorer.add_first_pass(&mut first, self.source(), self.scores.span());
        if self.covers_after(first).await? > COVERS_PER_PASS {
            self.scorer.expect_outliers(&self.gpu)?;
            let mut second = Steps::default();
            self.scorer.add_second_pass(&mut second, self.source(), self.scores.span());
            if self.covers_after(second).await? > MOST_COVERS {
                return Ok(false);
            }
        }
        let mut rest = Steps::default();
        self.scorer.add_rescoring(&mut rest, self.source(), self.scores.span());
        rest.submit(&self.gpu)?;
        Ok(true)
    }

    /// `None` where the CPU is quicker.
    pub async fn scores<T: Intensity>(
        &mut self,
        picture: Picture<'_, T>,
    ) -> Result<Option<Surface>> {
        let (places, last) = (self.scorer.places(), self.block.places_in("block", picture.size())?);
        let mut surface = Surface::zeroed([0, 1].map(|axis| places[axis] + last[axis] - 1))?;
        for tile in surface.tiles(places)? {
            // A block at an edge moves back, so that all are of one size.
            let corner = [0, 1].map(|axis| tile.corner[axis].min(last[axis] - 1));
            if !self.score(picture, corner).await? {
                return Ok(None);
            }
            let scores = self.gpu.download_async::<f32>(self.scores.buffer()).await?;
            let rows = scores.chunks(places[0]).skip(tile.corner[1] - corner[1]);
            for (row, scores) in tile.rows.into_iter().zip(rows) {
                row.copy_from_slice(&scores[tile.corner[0] - corner[0]..]);
            }
        }
        Ok(Some(surface))
    }

    /// `None` where the places are better found on the host.
    pub async fn find<T: Intensity>(
        &mut self,
        picture: Picture<'_, T>,
        options: FindOptions,
    ) -> Result<Option<Vec<Place>>> {
        if self.block != picture.size()
            || options.top > MOST_PLACES
            || !self.score(picture, [0; 2]).await?
        {
            return Ok(None);
        }
        let (mut steps, found) = (Steps::default(), self.found.span());
        self.picker.add(
            &mut steps,
            self.scores.span(),
            options,
            found.skip(HEAD * size_of::<Place>() / 4),
            found.take(1),
        );
        steps.submit(&self.gpu)?;
        let found = self
            .gpu
            .download_async(Slice::<Place>::new(self.found.buffer()).range(..HEAD + options.top))
            .await?;
        Ok(Some(found[HEAD..][..found[0].column as usize].to_vec()))
    }
}
