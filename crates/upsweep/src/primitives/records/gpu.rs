use upsweep_gpu::kernel::Kernel;
use upsweep_gpu::scratch::Scratch;
use upsweep_gpu::span::Span;
use upsweep_gpu::steps::{Length, Steps};
use upsweep_gpu::tuning::Shape;

use crate::primitives::scan::kernels::{Operator, ScanKernels};
use crate::primitives::segments::gpu::{Index, Segments};
use crate::primitives::select::predicate::Test;
use crate::primitives::select::sifter::{Outputs, Sifter};
use crate::runtime::chunks::{Chunk, chunk_len_of, ranges, words_of};
use crate::runtime::memory;
use crate::runtime::plan::types::plan_types;
use crate::types::element::Kind;
use crate::wgpu::CommandEncoder;
use crate::{
    Element, Error, Gpu, Item, Keep, Len, Op, Predicate, Result, Slice, primitives::segments,
    runtime::plan,
};

const SHAPE: Shape = Shape::new(256, 4);

/// Lists the kept records, scans their sizes, and copies them.
#[derive(Debug)]
struct Packer {
    records: usize,
    sifter: Sifter,
    find_sizes: Kernel,
    scan: ScanKernels,
    index: Index,
    copy: Kernel,
    kept: Scratch,
    sizes: Scratch,
}

impl Packer {
    fn new(gpu: &Gpu, words: usize, records: usize, capacity: usize) -> Result<Self> {
        let program = |name| plan::trusted(gpu, name, SHAPE).buffers(&["old_offsets", "kept"]);
        let sizes = program("size records")
            .buffers(&["sizes", "new_offsets"])
            .params(&["room"])
            .with_length();
        let copy = Index::declare(program("copy records"))
            .buffers(&["input", "output"])
            .constant("WORDS", words as u32);
        Ok(Self {
            records,
            sifter: Sifter::new(gpu, 1, None, records)?,
            find_sizes: sizes.include(include_str!("sizes.wgsl")).compile()?,
            scan: ScanKernels::new(gpu, Operator::new(Kind::Unsigned, Op::Sum), false, records)?,
            index: Index::new(gpu, SHAPE.tile(), capacity)?,
            copy: copy.include(include_str!("copy.wgsl")).compile()?,
            kept: Scratch::new(gpu, "kept records", records.max(1))?,
            sizes: Scratch::new(gpu, "their sizes", records.max(1))?,
        })
    }

    fn steps<'a>(
        &'a self,
        data: Span<'a>,
        records: Segments<'a>,
        test: (Span<'a>, Test),
        [output, new_offsets, count]: [Span<'a>; 3],
    ) -> Steps<'a> {
        let (given, mut steps) =
            ([("old_offsets", records.offsets), ("kept", self.kept.span())], Steps::default());
        self.sifter.add(
            &mut steps,
            None,
            Some(test),
            (Outputs::Indices(self.kept.span()), count),
            records.count,
        );
        let kept = Length { on_gpu: Some(count), ..records.count };
        steps
            .call(&self.find_sizes, kept.bound.div_ceil(SHAPE.workgroup as usize))
            .bind_all(given)
            .bind_all([("sizes", self.sizes.span()), ("new_offsets", new_offsets)])
            .set("room", data.len() as u32)
            .length(kept);
        self.scan.add(&mut steps, self.sizes.span(), new_offsets.skip(1), None, kept);
        let (_, segments) =
            self.index.add(&mut steps, Segments { offsets: new_offsets, count: kept }, data.len());
        steps
            .call(&self.copy, data.len().div_ceil(SHAPE.tile()))
            .bind_all(given)
            .bind_all(segments)
            .bind_all([("input", data), ("output", output)]);
        steps
    }

    fn scratch_bytes(&self) -> u64 {
        self.sifter.scratch_bytes()
            + self.scan.scratch_bytes()
            + self.index.scratch_bytes()
            + self.kept.bytes()
            + self.sizes.bytes()
    }
}

plan_types! {
    /// A plan that packs chosen records of different lengths together, in order, as a renderer packs the draw
    /// commands that survive culling. Its capacity is of elements.
    SelectRecords<T>(Packer), SelectRecordsBuilder(usize)
}

impl<T: Item> SelectRecordsBuilder<T> {
    /// Compiles the kernels and allocates the scratch: two words for each record.
    pub fn build(&self, gpu: &Gpu) -> Result<SelectRecords<T>> {
        let records = plan::checked_capacity::<u32>(gpu, Some(self.settings))?;
        self.finish(gpu, |capacity| Packer::new(gpu, words_of::<T>(), records, capacity))
    }
}

impl<T: Item> SelectRecords<T> {
    /// Starts a plan for at most so many records.
    pub fn builder(records: usize) -> SelectRecordsBuilder<T> {
        SelectRecordsBuilder::with(records)
    }

    /// Records the packing of the kept records into `output`, with their offsets, and the writing of their number
    /// to `count`. The outputs need room for all.
    ///
    /// `records` counts records, and `offsets` has one more, rising. `keep` has an entry for each.
    pub fn record<'a, K: Element>(
        &self,
        encoder: &mut CommandEncoder,
        (data, offsets): (impl Into<Slice<'a, T>>, impl Into<Slice<'a, u32>>),
        keep: Keep<'a, K>,
        (output, new_offsets): (impl Into<Slice<'a, T>>, impl Into<Slice<'a, u32>>),
        count: impl Into<Slice<'a, u32>>,
        records: Len<'a>,
    ) -> Result<()> {
        let (data, mut records) =
            (Span::new("data", data)?.take(self.capacity), Segments::new(offsets.into(), records)?);
        let (len, capacity) = (records.count.bound, self.kernels.records);
        if len > capacity && records.count.on_gpu.is_none() {
            return Err(Error::PastCapacity {
                slice: "offsets",
                setting: "number of records",
                len,
                capacity,
            });
        }
        records.count.bound = len.min(capacity);
        let (tested, test) = keep.for_len(records.count.bound)?;
        let outputs = [
            plan::sized("output", output, data.len())?,
            plan::sized("new_offsets", new_offsets, records.count.bound + 1)?,
            plan::sized("count", count, 1)?,
        ];
        plan::check_disjoint(&outputs, &[data, records.offsets, tested], records.count)?;
        Ok(self.kernels.steps(data, records, (tested, test), outputs).record(&self.gpu, encoder)?)
    }
}

/// A record that crosses into the next chunk is two.
pub(super) async fn in_chunks<T: Item>(
    gpu: &Gpu,
    data: &[T],
    offsets: &[usize],
    mask: &[bool],
    mut output: &mut [T],
) -> Result<()> {
    let len = chunk_len_of(gpu, data.len(), words_of::<T>().max(2));
    let (packer, source, target) = (
        Packer::new(gpu, words_of::<T>(), len, len)?,
        Chunk::of::<T>(gpu, len)?,
        Chunk::of::<T>(gpu, len)?,
    );
    let (starts, flags, new_starts, count) = (
        Chunk::new(gpu, len + 1)?,
        Chunk::new(gpu, len)?,
        Chunk::new(gpu, len + 1)?,
        Chunk::new(gpu, 1)?,
    );
    for part in ranges(data.len(), len) {
        let (records, local) = segments::clipped(offsets, &part)?;
        let kept = memory::collect(records.iter().map(|&record| u8::from(mask[record])))?;
        let (records, test) = (
            Segments::all_of(starts.put(&local).await?),
            (flags.put_packed(&kept).await?, Test::new(Predicate::not_equal(0_u8), true)),
        );
        packer
            .steps(
                source.put(&data[part]).await?,
                records,
                test,
                [target.span(), new_starts.span(), count.span()],
            )
            .submit(gpu)?;
        let written = local
            .windows(2)
            .zip(kept)
            .map(|(pair, kept)| (pair[1] - pair[0]) as usize * usize::from(kept))
            .sum();
        target.get(output.split_off_mut(..written).unwrap_or_default()).await?;
    }
    Ok(())
}
