//! Pictures in host memory through a GPU, in blocks whose integrals fit a binding.

use upsweep::runtime::cost::{Job, Workload};
use upsweep::{Device, Gpu, Result, Slice};
use upsweep_gpu::plan::{Player, Scratch, Steps};
use upsweep_gpu::transfer;

use super::gpu::kernels::{Scorer, WIDE_ENTRY};
use super::gpu::picker::Picker;
use super::{FindOptions, MatchMethod, Place, Template};
use crate::gpu::picture::Source;
use crate::{Intensity, Picture, Size, Surface};

/// The most bytes of a block's integrals, where bindings are larger.
const LARGEST_INTEGRALS: u64 = 1 << 30;
/// Places are picked one after another. For more than this, the host is faster.
const MOST_PLACES: usize = 256;
/// The space of so many places holds their count. A browser needs the two in different blocks of 256 bytes.
const HEAD: usize = 64;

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
    ) -> Result<Option<&Blocks>> {
        let kind = (picture.size(), size_of::<T>());
        let Some(gpu) = self.workload.gpu_for(device, Job::CORRELATE, kind.0.samples()).await?
        else {
            return Ok(None);
        };
        if self.blocks.as_ref().is_none_or(|blocks| blocks.kind != kind) {
            self.blocks = None;
            self.blocks = device.recover(Blocks::new(gpu, template, method, kind))?;
        }
        Ok(self.blocks.as_ref())
    }
}

pub(super) struct Blocks {
    gpu: Gpu,
    /// The pictures' size, and the bytes of a sample.
    kind: (Size, usize),
    block: Size,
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
            scorer,
            picker: Picker::new(gpu, template, method, places)?,
            samples: Scratch::new(gpu, "picture", (block.samples() * sample_len).div_ceil(4))?,
            scores: Scratch::new(gpu, "scores", places[0] * places[1])?,
            found: Scratch::new(gpu, "places", (HEAD + MOST_PLACES) * size_of::<Place>() / 4)?,
        })
    }

    /// Uploads a block, and gives the steps that score it.
    async fn score<T: Intensity>(
        &self,
        picture: Picture<'_, T>,
        corner: [usize; 2],
    ) -> Result<Steps<'_>> {
        let (samples, mut steps) = (picture.cut(corner, self.block.sides())?, Steps::default());
        transfer::write(&self.gpu, self.samples.buffer(), bytemuck::cast_slice(&samples)).await?;
        self.scorer.add(
            &mut steps,
            Source::of(self.samples.span(), self.block, self.kind.1),
            self.scores.span(),
        );
        Ok(steps)
    }

    pub async fn scores<T: Intensity>(&self, picture: Picture<'_, T>) -> Result<Surface> {
        let (places, last) = (self.scorer.places(), self.block.places_in("block", picture.size())?);
        let mut surface = Surface::zeroed([0, 1].map(|axis| places[axis] + last[axis] - 1))?;
        for tile in surface.tiles(places)? {
            // A block at an edge moves back, so that all are of one size.
            let corner = [0, 1].map(|axis| tile.corner[axis].min(last[axis] - 1));
            self.score(picture, corner).await?.submit(&self.gpu)?;
            let scores = self.gpu.download_async::<f32>(self.scores.buffer()).await?;
            let rows = scores.chunks(places[0]).skip(tile.corner[1] - corner[1]);
            for (row, scores) in tile.rows.into_iter().zip(rows) {
                row.copy_from_slice(&scores[tile.corner[0] - corner[0]..]);
            }
        }
        Ok(surface)
    }

    /// `None` where the places are better found on the host.
    pub async fn find<T: Intensity>(
        &self,
        picture: Picture<'_, T>,
        options: FindOptions,
    ) -> Result<Option<Vec<Place>>> {
        if self.block != picture.size() || options.top > MOST_PLACES {
            return Ok(None);
        }
        let (mut steps, found) = (self.score(picture, [0; 2]).await?, self.found.span());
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
