//! Sharing parts of a job among rayon's threads.
//!
//! rayon's own adaptors are compiled anew for every closure and element type, which was half of a
//! program's build. Parts are large, so one call through a pointer for each costs nothing.

use std::sync::{Mutex, PoisonError};

use rayon::prelude::*;

use super::helpers;

/// How many threads share a job.
pub fn thread_count() -> usize {
    helpers::thread_count().unwrap_or_else(rayon::current_num_threads)
}

/// For an iterator whose items are each worth a task.
pub trait OnThreads: Iterator<Item: Send> + Sized {
    /// The result of `work` for each item, in order.
    fn map_on_threads<R: Send>(mut self, work: impl Fn(Self::Item) -> R + Sync) -> Vec<R> {
        if self.size_hint().1 == Some(1) || helpers::thread_count() == Some(1) {
            return self.map(work).collect();
        }
        let parts = Slots::filled(&mut || self.next());
        let results = Slots::empty(parts.0.len());
        for_each_index(parts.0.len(), &|index| results.put(index, work(parts.take(index))));
        results.into_vec()
    }

    /// Runs `work` on each item.
    fn for_each_on_threads(self, work: impl Fn(Self::Item) + Sync) {
        self.map_on_threads(work);
    }
}

impl<Parts: Iterator<Item: Send>> OnThreads for Parts {}

/// Values that threads put and take, each at its own index. It is compiled once for each type, whatever the closures are.
struct Slots<T>(Vec<Mutex<Option<T>>>);

impl<T> Slots<T> {
    fn filled(next: &mut dyn FnMut() -> Option<T>) -> Self {
        let mut slots = Vec::new();
        while let Some(value) = next() {
            slots.push(Mutex::new(Some(value)));
        }
        Self(slots)
    }

    fn empty(len: usize) -> Self {
        Self((0..len).map(|_| Mutex::new(None)).collect())
    }

    fn put(&self, index: usize, value: T) {
        *self.0[index].lock().unwrap_or_else(PoisonError::into_inner) = Some(value);
    }

    fn take(&self, index: usize) -> T {
        let value = self.0[index].lock().unwrap_or_else(PoisonError::into_inner).take();
        value.expect("each slot is filled before it is taken")
    }

    fn into_vec(self) -> Vec<T> {
        (0..self.0.len()).map(|index| self.take(index)).collect()
    }
}

fn for_each_index(count: usize, work: &(dyn Fn(usize) + Sync)) {
    if let Some(pool) = helpers::pool() {
        return helpers::share(pool, count, work);
    }
    (0..count).into_par_iter().for_each(|index| {
        crate::runtime::blocking::checkpoint();
        work(index)
    });
}
