use upsweep_gpu::plan::{Length, Span};

use super::kernels::RecordKernels;
use crate::primitives::segments::kernels::Segments;
use crate::runtime::plan::types::plan_types;
use crate::runtime::plan::{Access, Stage};
use crate::types::words::words_of;
use crate::{Error, Gpu, Item, Keep, Len, Recorder, Result, Slice, SortKey, runtime::plan};

plan_types! {
    /// A plan that packs chosen records of different lengths together, in order, as a renderer packs the draw
    /// commands that survive culling. Its capacity is of elements.
    SelectRecords<T>(RecordKernels), SelectRecordsBuilder(usize)
}

impl<T: Item> SelectRecordsBuilder<T> {
    /// Compiles the kernels and allocates the scratch: two words for each record.
    pub fn build(&self, gpu: &Gpu) -> Result<SelectRecords<T>> {
        self.finish(
            gpu,
            Self::build,
            |capacity| [capacity; 2].map(Stage::of_bits::<T>),
            |gpu, capacity| {
                let records = plan::checked_capacity::<u32>(gpu, Some(self.settings))?;
                RecordKernels::new(gpu, words_of::<T>(), records, capacity)
            },
        )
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
    #[plan::labelled]
    pub fn record<'a, K: SortKey>(
        &self,
        encoder: &mut dyn Recorder<impl Sized>,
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
        let ([output, new_offsets, count], all) = (outputs, Length::exactly(data.len()));
        let accesses = [Access::read(data, all), Access::update(output, all)];
        plan::record_staged(
            &self.gpu,
            encoder,
            &[records.count],
            accesses,
            |steps, [data, output]| {
                self.kernels.add(steps, data, records, (tested, test), [output, new_offsets, count])
            },
        )
    }
}
