//! Host memory that may not be there. Whatever grows with the input is allocated here, because the standard
//! library's own way of failing is to abort the process.

use bytemuck::Zeroable;

use crate::{Error, Result};

/// A job also makes small allocations, for threads' stacks and tables, and those would abort. So a large one
/// succeeds only if it leaves this much free. It is above the largest size that glibc ever takes from its
/// heap, so asking for it touches no page and changes how nothing else is allocated.
const HEADROOM: usize = if cfg!(target_family = "wasm") { 0 } else { 33 << 20 };
const LARGE: usize = 1 << 20;

/// Checks that `bytes` could be allocated now, for scratch that is then allocated in the usual way.
pub fn check_available(bytes: usize) -> Result<()> {
    let mut probe = Vec::<u8>::new();
    let outcome = probe.try_reserve_exact(bytes.saturating_add(HEADROOM));
    std::hint::black_box(probe);
    outcome.map_err(|_| out_of_memory::<u8>(bytes.max(HEADROOM)))
}

fn out_of_memory<T>(len: usize) -> Error {
    Error::OutOfMemory { bytes: len as u128 * size_of::<T>() as u128 }
}

fn check_headroom_after<T>(len: usize) -> Result<()> {
    if len * size_of::<T>() < LARGE {
        return Ok(());
    }
    check_available(0).map_err(|_| out_of_memory::<T>(len))
}

/// `len` zeros, whose pages are first touched by the threads that fill them.
pub fn allocate<T: Zeroable>(len: usize) -> Result<Vec<T>> {
    let mut memory = bytemuck::try_zeroed_vec(len).map_err(|()| out_of_memory::<T>(len))?;
    check_headroom_after::<T>(len)?;
    prefer_huge_pages(&mut memory);
    Ok(memory)
}

/// [`Vec::reserve`], with an error in place of an abort.
pub fn reserve<T>(vector: &mut Vec<T>, more: usize) -> Result<()> {
    if vector.capacity() - vector.len() >= more {
        return Ok(());
    }
    // Doubling may ask for more than there is, where a smaller step would still fit.
    let grown =
        vector.try_reserve(more).or_else(|_| vector.try_reserve_exact(more.max(vector.len() / 8)));
    grown.map_err(|_| out_of_memory::<T>(vector.len().saturating_add(more)))?;
    check_headroom_after::<T>(vector.capacity())
}

/// [`Vec::extend`], with an error in place of an abort.
pub fn extend<T>(vector: &mut Vec<T>, items: impl IntoIterator<Item = T>) -> Result<()> {
    let mut items = items.into_iter();
    let (least, most) = items.size_hint();
    reserve(vector, least)?;
    if most == Some(least) {
        vector.extend(items);
        return Ok(());
    }
    items.try_for_each(|item| reserve(vector, 1).map(|()| vector.push(item)))
}

/// [`extend`] with a whole vector, which is not copied if it is the first.
#[cfg(feature = "gpu")]
pub fn append<T>(vector: &mut Vec<T>, more: Vec<T>) -> Result<()> {
    if !vector.is_empty() {
        return extend(vector, more);
    }
    *vector = more;
    Ok(())
}

/// [`Iterator::collect`], with an error in place of an abort.
pub fn collect<T>(items: impl IntoIterator<Item = T>) -> Result<Vec<T>> {
    let mut vector = Vec::new();
    extend(&mut vector, items).map(|()| vector)
}

/// [`Vec::resize`] with zeros, and with an error in place of an abort.
pub fn resize<T: Zeroable + Clone>(vector: &mut Vec<T>, len: usize) -> Result<()> {
    reserve(vector, len.saturating_sub(vector.len()))?;
    vector.resize(len, T::zeroed());
    Ok(())
}

/// Faulting in a large result 4 KiB at a time takes longer than computing most of them.
#[cfg(target_os = "linux")]
pub fn prefer_huge_pages<T>(memory: &mut [T]) {
    const HUGE_PAGE: usize = 2 << 20;
    let start = memory.as_mut_ptr().cast::<u8>();
    let skipped = start.align_offset(HUGE_PAGE);
    let len = size_of_val(memory).saturating_sub(skipped) / HUGE_PAGE * HUGE_PAGE;
    if len > 0 {
        // SAFETY: the range lies within `memory`, and this advice never changes what it holds.
        unsafe { libc::madvise(start.add(skipped).cast(), len, libc::MADV_HUGEPAGE) };
    }
}

/// Only Linux takes this advice.
#[cfg(not(target_os = "linux"))]
pub fn prefer_huge_pages<T>(_: &mut [T]) {}
