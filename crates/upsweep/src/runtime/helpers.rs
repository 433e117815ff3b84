//! Short jobs that stay on the caller's thread.
//!
//! A thread outside a rayon pool hands its job over and sleeps. Waking a worker, then another, and then the caller again
//! can take 100 µs, which is as long as sorting 10^5 keys. Here the caller starts at once, and a pool's threads take
//! whatever parts are left when they wake. Nobody waits for one that has not.

use std::any::Any;
use std::cell::Cell;
use std::iter::repeat_with;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex, PoisonError, RwLock};

use rayon::ThreadPool;
use rayon::prelude::*;

/// How often the caller yields while the helpers finish their parts, before it sleeps.
const PATIENCE: u32 = 500;

type Work<'a> = &'a (dyn Fn(usize) + Sync);

thread_local! {
    /// It is set while this thread is in [`on_this_thread`].
    static HELPERS: Cell<Option<Option<&'static ThreadPool>>> = const { Cell::new(None) };
}

/// Runs `work` here, with the help of a pool's threads or of none.
pub fn on_this_thread<R>(helpers: Option<&'static ThreadPool>, work: impl FnOnce() -> R) -> R {
    struct Restore(Option<Option<&'static ThreadPool>>);

    impl Drop for Restore {
        fn drop(&mut self) {
            HELPERS.set(self.0);
        }
    }

    let _restore = Restore(HELPERS.replace(Some(helpers)));
    work()
}

pub(super) fn pool() -> Option<&'static ThreadPool> {
    HELPERS.get().flatten()
}

/// The caller takes the place of one of the pool's threads.
pub(super) fn thread_count() -> Option<usize> {
    HELPERS.get().map(|pool| pool.map_or(1, ThreadPool::current_num_threads))
}

struct Job {
    /// A helper holds this for reading while it works. It is empty once the caller has left.
    work: RwLock<Option<Work<'static>>>,
    /// The next part and the end of each thread's range. Threads that took neighbouring parts would fault on the same
    /// huge page of the output, and so clear its pages no faster than one thread.
    ranges: Vec<(AtomicUsize, usize)>,
    panic: Mutex<Option<Box<dyn Any + Send>>>,
}

impl Job {
    /// A thread starts with its own range, and then takes what is left of the others'.
    fn take_parts(&self, thread: usize, work: Work) {
        let (before, from_own) = self.ranges.split_at(thread);
        let indices = from_own.iter().chain(before).flat_map(|(next, end)| {
            repeat_with(|| next.fetch_add(1, Ordering::Relaxed))
                .take_while(move |index| index < end)
        });
        if let Err(panic) = catch_unwind(AssertUnwindSafe(|| indices.for_each(work))) {
            *self.panic.lock().unwrap_or_else(PoisonError::into_inner) = Some(panic);
        }
    }

    fn help(&self, thread: usize) {
        // The lock is refused only when the caller has found no part left.
        if let Ok(Some(work)) = self.work.try_read().as_deref() {
            self.take_parts(thread, *work);
        }
    }

    /// Waits for the helpers that have begun, and turns away the others.
    fn close(&self) {
        let soon = (0..PATIENCE)
            .find_map(|_| self.work.try_write().inspect_err(|_| std::thread::yield_now()).ok());
        *soon.unwrap_or_else(|| self.work.write().unwrap_or_else(PoisonError::into_inner)) = None;
    }
}

/// Runs `work` on each index under `count`.
pub(super) fn share(pool: &ThreadPool, count: usize, work: Work) {
    // SAFETY: helpers reach the reference only under the lock, and `close` takes it away before this returns. Nothing in
    // between unwinds, since `take_parts` catches panics.
    let lent = unsafe { std::mem::transmute::<Work<'_>, Work<'static>>(work) };
    let threads = count.clamp(1, pool.current_num_threads());
    let start = |thread: usize| thread * count / threads;
    let job = Arc::new(Job {
        work: RwLock::new(Some(lent)),
        ranges: (0..threads).map(|thread| (start(thread).into(), start(thread + 1))).collect(),
        panic: Mutex::new(None),
    });
    if threads > 1 {
        let shared = job.clone();
        // The first helper wakes the others, so the caller pays for only one.
        pool.spawn(move || (1..threads).into_par_iter().for_each(|thread| shared.help(thread)));
    }
    job.take_parts(0, work);
    job.close();
    let panic = job.panic.lock().unwrap_or_else(PoisonError::into_inner).take();
    if let Some(panic) = panic {
        resume_unwind(panic);
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::runtime::threads::OnThreads;

    fn three_threads() -> &'static ThreadPool {
        Box::leak(Box::new(rayon::ThreadPoolBuilder::new().num_threads(3).build().unwrap()))
    }

    #[test]
    fn nested_jobs_do_each_part_once() {
        let pool = three_threads();
        for helpers in [None, Some(pool)] {
            for count in 0..300_usize {
                let row = |row: usize| {
                    (0..row % 7).map_on_threads(|column| row * column).iter().sum::<usize>()
                };
                let expected =
                    (0..count).map(|row| (0..row % 7).map(|column| row * column).sum::<usize>());
                assert!(
                    on_this_thread(helpers, || (0..count).map_on_threads(row))
                        .into_iter()
                        .eq(expected)
                );
            }
        }
    }

    #[test]
    fn a_helpers_panic_reaches_the_caller() {
        let both = std::sync::Barrier::new(2);
        let outcome = catch_unwind(AssertUnwindSafe(|| {
            share(three_threads(), 2, &|_| {
                both.wait();
                assert!(rayon::current_thread_index().is_none(), "on a helper");
            })
        }));
        assert_eq!(outcome.unwrap_err().downcast_ref(), Some(&"on a helper"));
    }
}
