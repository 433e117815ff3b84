//! Counts or combines values in a table, each in the slot that its index names.
//!
//! On the CPU, each thread has a table of its own. A GPU has no atomics on floats, so it sorts the values by their
//! indices and reduces each run, which also gives the same bits on every run.

use crate::runtime::blocking::checkpoint;
use crate::runtime::cpu::BLOCK;
use crate::runtime::memory::allocate;
use crate::runtime::threads::{OnThreads, thread_count};
use crate::{Bins, Device, Op, Result, SortOptions, Word};

/// Indices and values that are worked out at a time.
const BATCH: usize = 512;
/// The most tables of a reduction. It does not depend on the number of threads, so neither do sums of floats.
const MOST_TABLES: usize = 32;

/// Fills a slice with the elements from some index on. A pointer for each batch costs nothing, and lets one compiled loop
/// serve all types.
pub type Source<'a, T> = &'a (dyn Fn(usize, &mut [T]) + Sync);

/// It takes a table, and the start and the indices of a batch.
type AddBatch<'a, V> = &'a (dyn Fn(&mut [V], usize, &[u32]) + Sync);

/// A reduction by index, which is also known as a scatter-reduce or a generalised histogram.
#[derive(Clone, Copy)]
pub struct ByIndex<'a> {
    /// The number of elements.
    pub len: usize,
    /// Every index is under this.
    pub slots: usize,
    /// The slot of each element.
    pub indices: Source<'a, u32>,
}

/// It goes four at a time, since a loop of one takes 45% longer if it spans two cache lines.
pub(crate) fn count_slots(table: &mut [u64], indices: &[u32]) {
    let (groups, rest) = indices.as_chunks::<4>();
    let mut add = |indices: &[u32]| indices.iter().for_each(|&index| table[index as usize] += 1);
    groups.iter().for_each(|group| add(group));
    add(rest);
}

fn gathered<T: Word>(source: Source<T>, len: usize) -> Result<Vec<T>> {
    let mut all = allocate(len)?;
    all.chunks_mut(BLOCK).enumerate().for_each_on_threads(|(at, block)| source(at * BLOCK, block));
    Ok(all)
}

impl ByIndex<'_> {
    /// How many elements each slot has.
    pub async fn count(self, device: &Device) -> Result<Vec<u64>> {
        if device.keeps_light_work().await? {
            return self.count_on_cpu();
        } else if self.slots > Bins::MAX {
            return self.reduce(device, &|_, ones| ones.fill(1), Op::Sum).await;
        }
        let bins = Bins::even(self.slots, 0.0, self.slots as f64);
        Ok(device
            .histogram_async(&gathered(self.indices, self.len)?, bins)
            .await?
            .counts()
            .to_vec())
    }

    /// The values of each slot combined, or the identity.
    pub async fn reduce<V: Word>(
        self,
        device: &Device,
        values: Source<'_, V>,
        op: Op,
    ) -> Result<Vec<V>> {
        if device.keeps_light_work().await? {
            return self.reduce_on_cpu(values, op);
        }
        let (mut indices, mut values) =
            (gathered(self.indices, self.len)?, gathered(values, self.len)?);
        let options = SortOptions::new().bits(0..(self.slots.ilog2() + 1).min(32));
        device.sort_pairs_with_async(&mut indices, &mut values, options).await?;
        let (indices, values) = device.reduce_by_key_async(&indices, &values, op).await?;
        let mut table = self.table(op)?;
        indices.into_iter().zip(values).for_each(|(index, value)| table[index as usize] = value);
        Ok(table)
    }

    fn count_on_cpu(self) -> Result<Vec<u64>> {
        self.in_tables(thread_count(), Op::Sum, &|table, _, indices| count_slots(table, indices))
    }

    fn reduce_on_cpu<V: Word>(self, values: Source<'_, V>, op: Op) -> Result<Vec<V>> {
        self.in_tables(MOST_TABLES, op, &|table: &mut [V], start, indices| {
            let batch = &mut [V::zeroed(); BATCH][..indices.len()];
            values(start, batch);
            let pairs = indices.iter().map(|&index| index as usize).zip(batch);
            match op {
                Op::Sum => {
                    pairs.for_each(|(index, value)| table[index] = table[index].plus(*value))
                }
                _ => {
                    pairs.for_each(|(index, value)| table[index] = op.combine(table[index], *value))
                }
            }
        })
    }

    fn table<V: Word>(self, op: Op) -> Result<Vec<V>> {
        let mut table = allocate(self.slots)?;
        if op != Op::Sum {
            table.fill(op.identity());
        }
        Ok(table)
    }

    fn in_tables<V: Word>(self, most: usize, op: Op, add: AddBatch<V>) -> Result<Vec<V>> {
        let count = (self.len / self.slots.saturating_mul(4).max(BLOCK / 2)).clamp(1, most);
        let share = self.len.div_ceil(count);
        let tables = (0..count).map_on_threads(|piece| {
            let (mut table, mut indices, end) =
                (self.table(op)?, [0; BATCH], self.len.min((piece + 1) * share));
            for start in (piece * share..end).step_by(BATCH) {
                checkpoint();
                let indices = &mut indices[..BATCH.min(end - start)];
                (self.indices)(start, indices);
                add(&mut table, start, indices);
            }
            Ok(table)
        });
        let mut tables = tables.into_iter();
        let first = tables.next().expect("there is a table");
        tables.try_fold(first?, |mut totals: Vec<V>, table: Result<Vec<V>>| {
            totals.iter_mut().zip(table?).for_each(|(total, own)| *total = op.combine(*total, own));
            Ok(totals)
        })
    }
}
