use upsweep_gpu::plan::{Cover, Indirect, Length, Player, Scratch, Shape, Span, Steps};

use crate::primitives::scan::kernels::ScanKernels;
use crate::primitives::segments::kernels::{SegmentIndex, Segments};
use crate::primitives::select::kernels::{Arguments, Partition};
use crate::primitives::select::predicate::Test;
use crate::runtime::kernels::program;
use crate::shaders::records::{copy, sizes};
use crate::types::custom::Code;
use crate::{Prefix, Result};

const SHAPE: Shape = Shape::new(256, 4);

/// Lists the kept records, scans their sizes, and copies them.
#[derive(Debug)]
pub(crate) struct RecordKernels {
    pub records: usize,
    select: Partition,
    find_sizes: sizes::Kernel,
    scan: ScanKernels,
    index: SegmentIndex,
    copy: copy::Kernel,
    kept: Scratch,
    sizes: Scratch,
    indirect: Indirect,
}

impl RecordKernels {
    pub fn new(gpu: &dyn Player, words: usize, records: usize, capacity: usize) -> Result<Self> {
        Ok(Self {
            records,
            select: Partition::new(gpu, 1, Code::default(), records)?,
            find_sizes: program(gpu, SHAPE).compile()?,
            scan: ScanKernels::sum(gpu, Prefix::Inclusive, records)?,
            index: SegmentIndex::new(gpu, SHAPE.tile(), capacity)?,
            copy: program(gpu, SHAPE).with(copy::Constants { words: words as u32 }).compile()?,
            indirect: Indirect::new(gpu)?,
            kept: Scratch::temporary(gpu, "kept records", records.max(1))?,
            sizes: Scratch::temporary(gpu, "their sizes", records.max(1))?,
        })
    }

    pub fn add<'a>(
        &'a self,
        steps: &mut Steps<'a>,
        input: Span<'a>,
        records: Segments<'a>,
        test: (Span<'a>, Test),
        [output, new_offsets, count]: [Span<'a>; 3],
    ) {
        let (old_offsets, kept, sizes) = (records.offsets, self.kept.span(), self.sizes.span());
        let selection = Arguments {
            test: Some(test),
            output: kept,
            count,
            length: records.count,
            ..Default::default()
        };
        self.select.add(steps, selection);

        let length = Length { on_gpu: Some(count), ..records.count };
        let args = sizes::Args {
            old_offsets,
            kept,
            sizes,
            new_offsets,
            length,
            data_len: input.len() as u32,
        };
        let [groups] = self.indirect.cover(steps, length, [Cover::tiles(SHAPE.workgroup as usize)]);
        steps.dispatch(&self.find_sizes, groups, args);
        self.scan.add(steps, sizes, new_offsets.skip(1), None, length);

        let elements =
            self.index.add(steps, Segments { offsets: new_offsets, count: length }, input.len());
        let args = copy::Args {
            input,
            old_offsets,
            kept,
            offsets: new_offsets,
            tile_segments: self.index.span(),
            output,
        };
        let [tiles] = self.indirect.cover(steps, elements, [Cover::tiles(SHAPE.tile())]);
        steps.dispatch(&self.copy, tiles, args);
    }

    pub fn scratch_bytes(&self) -> u64 {
        let kernels =
            self.select.scratch_bytes() + self.scan.scratch_bytes() + self.index.scratch_bytes();
        kernels + self.kept.bytes() + self.sizes.bytes() + self.indirect.bytes()
    }
}
