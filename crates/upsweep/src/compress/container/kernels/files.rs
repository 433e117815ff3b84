//! Decodes whole files that are on the GPU. A first kernel reads each file's index, and lists its blocks as jobs.

use upsweep_gpu::plan::{Cover, Indirect, Length, Player, Program, Scratch, Span, Steps};

use super::{BLOCK_LEN, Codings, Decoding, SHAPE};
use crate::Result;
use crate::runtime::kernels::tile_count;
use crate::shaders::compress::list_blocks;

#[derive(Debug)]
pub struct FileDecoding {
    capacity: usize,
    list: list_blocks::Kernel,
    decoding: Decoding,
    job_count: Scratch,
    indirect: Indirect,
}

impl FileDecoding {
    /// For so many files, each with up to `capacity` bytes of content.
    pub fn new(gpu: &dyn Player, files: usize, capacity: usize, codings: Codings) -> Result<Self> {
        Ok(Self {
            capacity,
            decoding: Decoding::new(gpu, files * tile_count(capacity, BLOCK_LEN), codings)?,
            list: Program::new(gpu, SHAPE).compile()?,
            job_count: Scratch::new(gpu, "the number of jobs", 1)?,
            indirect: Indirect::new(gpu)?,
        })
    }

    /// There is a file for each report. With more than one, `lists` say where each lies in `input` and in `output`.
    pub fn add<'a>(
        &'a self,
        steps: &mut Steps<'a>,
        input: Span<'a>,
        lists: Option<[Span<'a>; 2]>,
        [output, reports]: [Span<'a>; 2],
        length: Length<'a>,
    ) {
        let [files, ranges] = lists.unwrap_or_default();
        let jobs_per_file = tile_count(self.capacity.min(output.len()), BLOCK_LEN);
        let list = list_blocks::Args {
            jobs: self.decoding.jobs.span(),
            coded: input,
            crc_constants: self.decoding.crc_constants.span(),
            job_count: self.job_count.span(),
            reports,
            files,
            ranges,
            length,
            jobs_per_file: jobs_per_file as u32,
            many: lists.is_some().into(),
            capacity: self.capacity as u32,
            output_len: output.len() as u32,
        };
        steps.dispatch(&self.list, reports.len(), list);
        let on_gpu = (reports.len() == 1).then_some(list.job_count);
        let jobs = Length { bound: reports.len() * jobs_per_file, on_gpu };
        let [groups] = self.indirect.cover(steps, jobs, [Cover::tiles(1)]);
        self.decoding.add(steps, groups, [input, output, reports]);
    }

    pub fn scratch_bytes(&self) -> u64 {
        let own = [&self.decoding.jobs, &self.decoding.crc_constants, &self.job_count];
        own.map(Scratch::bytes).iter().sum::<u64>() + self.indirect.bytes()
    }
}
