//! Carries batches of blocks to a GPU and back.

use upsweep_gpu::plan::interface::words_of;
use upsweep_gpu::plan::{Player, Scratch, Steps};
use upsweep_gpu::transfer;

use super::block::{Coded, Plain};
use super::format::{CHECK_BYTES, HEAD_BYTES};
use super::gpu::Report;
use super::kernels::{Codings, Decoding, Encoding, Files, JOB_WORDS, staging_words};
use super::{CompressOptions, Damage, batches};
use crate::runtime::chunks::{Buffer, Host, max_chunk_words};
use crate::runtime::cpu::split_by;
use crate::runtime::memory;
use crate::runtime::threads::OnThreads;
use crate::shaders::compress::job::Job;
use crate::{Error, Gpu, Result};

/// Kernels, with space for so many jobs and words in each of their buffers.
struct Kept<K> {
    kernels: K,
    input: Buffer,
    output: Buffer,
    reports: Buffer,
    jobs: usize,
    words: usize,
}

/// What is kept from one batch to the next, for one GPU and one set of options.
#[derive(Default)]
pub(super) struct Buffers {
    encoding: Option<Kept<Encoding>>,
    decoding: Option<Kept<Decoding>>,
    gathered: Vec<u8>,
}

fn large_enough<'a, K>(
    slot: &'a mut Option<Kept<K>>,
    gpu: &Gpu,
    (jobs, words): (usize, usize),
    kernels: impl FnOnce() -> Result<K>,
) -> Result<&'a Kept<K>> {
    let kept = match slot.take().filter(|kept| jobs <= kept.jobs && words <= kept.words) {
        Some(kept) => kept,
        None => {
            let (input, output, reports) =
                (Buffer::new(gpu, words)?, Buffer::new(gpu, words)?, Buffer::new(gpu, 2 * jobs)?);
            Kept { kernels: kernels()?, input, output, reports, jobs, words }
        }
    };
    Ok(slot.insert(kept))
}

/// Cuts `blocks` so that each part fits the device's bindings and dispatches.
fn parts<'a, T>(
    gpu: &Gpu,
    blocks: &'a [T],
    words: impl Fn(&T) -> usize,
) -> impl Iterator<Item = &'a [T]> {
    let most = max_chunk_words(gpu);
    let least = JOB_WORDS.max(most.div_ceil(gpu.profile().max_groups()));
    batches(blocks, most, move |block| words(block).max(least))
}

fn gather<'a>(gathered: &mut Vec<u8>, pieces: impl Iterator<Item = &'a [u8]>) -> Result<()> {
    let pieces: Vec<_> = pieces.collect();
    memory::resize(gathered, pieces.iter().map(|piece| piece.len()).sum())?;
    let places = split_by(gathered, pieces.iter().map(|piece| piece.len()));
    places
        .into_iter()
        .zip(pieces)
        .for_each_on_threads(|(place, piece)| place.copy_from_slice(piece));
    Ok(())
}

async fn write_jobs(gpu: &Gpu, list: &Scratch, jobs: &[Job]) -> Result<()> {
    let words = Vec::from_iter(jobs.iter().flat_map(words_of));
    Ok(transfer::write(gpu, list.buffer(), bytemuck::cast_slice(&words)).await?)
}

impl Buffers {
    pub async fn encode(
        &mut self,
        gpu: &Gpu,
        blocks: &[Plain<'_>],
        options: CompressOptions,
        mut coded: &mut [Vec<u8>],
    ) -> Result<()> {
        // That is also more than the content, or the packed block, can need.
        let words_for = |block: &Plain| staging_words(options, block.bytes.len());
        for part in parts(gpu, blocks, words_for) {
            let (mut jobs, mut content, mut words) = (Vec::new(), 0, 0);
            for block in part {
                let (len, number, checksums) =
                    (block.bytes.len() as u32, block.number as u32, options.checksums.into());
                jobs.push(Job {
                    content,
                    len,
                    coded: words as u32,
                    number,
                    checksums,
                    ..Job::default()
                });
                (content, words) = (content + len, words + words_for(block));
            }
            let kernels = || Encoding::new(gpu, options, jobs.len(), words);
            let kept = large_enough(&mut self.encoding, gpu, (jobs.len(), words), kernels)?;
            gather(&mut self.gathered, part.iter().map(|block| block.bytes))?;
            let input = kept.input.put(Host::packed(&self.gathered)).await?;
            write_jobs(gpu, &kept.kernels.jobs, &jobs).await?;
            let mut steps = Steps::default();
            kept.kernels.add(
                &mut steps,
                (jobs.len(), jobs.len().into()),
                [input, kept.output.span()],
                Files::default(),
            );
            steps.submit(gpu)?;

            let mut sizes = vec![0_u32; jobs.len()];
            transfer::read(
                gpu,
                kept.kernels.sizes.buffer(),
                0,
                bytemuck::cast_slice_mut(&mut sizes),
            )
            .await?;
            let sizes = sizes.iter().map(|&words| 4 * words as usize);
            memory::resize(&mut self.gathered, sizes.clone().sum())?;
            kept.output.get_packed(&mut self.gathered).await?;
            let outputs = coded.split_off_mut(..part.len()).unwrap_or_default();
            split_by(&mut self.gathered, sizes)
                .into_iter()
                .zip(outputs)
                .for_each_on_threads(|(block, output)| block.clone_into(output));
        }
        Ok(())
    }

    /// Returns the first block that is damaged, and how.
    pub async fn decode(
        &mut self,
        gpu: &Gpu,
        blocks: &[Coded<'_>],
        mut output: &mut [u8],
    ) -> Result<Option<(usize, Damage)>> {
        let words_for = |block: &Coded| (HEAD_BYTES + block.head.len + CHECK_BYTES).div_ceil(4);
        let mut done = 0;
        for part in parts(gpu, blocks, words_for) {
            let (mut jobs, mut content, mut coded) = (Vec::new(), 0, 0);
            for (file, block) in (0..).zip(part) {
                let (len, words) = (block.head.len as u32, block.bytes.len() as u32 / 4);
                let (number, checksums) = (block.number as u32, block.checksums.into());
                jobs.push(Job { content, len, coded, words, number, file, checksums, coding: 0 });
                (content, coded) = (content + len, coded + words);
            }
            let needed = (jobs.len(), part.iter().map(words_for).sum());
            let codings = part.iter().map(Codings::of_block).fold(Codings::default(), Codings::or);
            self.decoding.take_if(|kept| kept.kernels.codings.or(codings) != kept.kernels.codings);
            let kernels = || Decoding::new(gpu, jobs.len(), codings);
            let kept = large_enough(&mut self.decoding, gpu, needed, kernels)?;
            gather(&mut self.gathered, part.iter().map(|block| block.bytes))?;
            let input = kept.input.put(Host::packed(&self.gathered)).await?.reinterpret(4);
            let mut reports = vec![0_u32; 2 * jobs.len()];
            write_jobs(gpu, &kept.kernels.jobs, &jobs).await?;
            let mut steps = Steps::default();
            let spans = [input, kept.output.span(), kept.reports.put(Host::words(&reports)).await?];
            kept.kernels.add(&mut steps, jobs.len().into(), spans);
            steps.submit(gpu)?;

            kept.reports.get(&mut reports).await?;
            for (at, report) in (done..).zip(bytemuck::cast_slice::<_, Report>(&reports)) {
                match report.result() {
                    Err(Error::Damaged { damage, .. }) => return Ok(Some((at, damage))),
                    other => other?,
                };
            }
            kept.output
                .get_packed(output.split_off_mut(..content as usize).unwrap_or_default())
                .await?;
            done += part.len();
        }
        Ok(None)
    }
}
