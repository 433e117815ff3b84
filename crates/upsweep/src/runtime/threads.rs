//! Sharing parts of a job among rayon's threads.
//!
//! rayon's own adaptors are compiled anew for every closure and element type, which was half of a
//! program's build. Parts are large, so one call through a pointer for each costs nothing.

use std::sync::{Mutex, PoisonError};

use rayon::prelude::*;

/// For an iterator whose items are each worth a task.
pub trait OnThreads: Iterator<Item: Send> + Sized {
    /// The result of `work` for each item, in order.
    fn map_on_threads<R: Send>(self, work: impl Fn(Self::Item) -> R + Sync) -> Vec<R> {
        let slots: Vec<_> = self.map(|part| Mutex::new((Some(part), None))).collect();
        for_each_index(slots.len(), &|index| {
            let mut slot = slots[index].lock().unwrap_or_else(PoisonError::into_inner);
            slot.1 = slot.0.take().map(&work);
        });
        slots.into_iter().filter_map(|slot| slot.into_inner().ok()?.1).collect()
    }

    /// Runs `work` on each item.
    fn for_each_on_threads(self, work: impl Fn(Self::Item) + Sync) {
        self.map_on_threads(work);
    }
}

impl<Parts: Iterator<Item: Send>> OnThreads for Parts {}

fn for_each_index(count: usize, work: &(dyn Fn(usize) + Sync)) {
    (0..count).into_par_iter().for_each(|index| {
        crate::runtime::blocking::checkpoint();
        work(index)
    });
}
