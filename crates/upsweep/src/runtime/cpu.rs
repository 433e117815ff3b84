//! What the CPU paths share: the instruction set, and the block size.

use fearless_simd::Level;

use crate::runtime::memory::allocate;
use crate::runtime::threads::OnThreads;
use crate::{Device, Result};

/// Elements that a thread takes at a time. It is fixed, so that float sums do not depend on the
/// number of threads.
pub(crate) const BLOCK: usize = 1 << 16;

/// An instruction set that this machine has.
#[derive(Clone, Copy, Debug)]
pub struct Cpu {
    /// What `dispatch!` takes.
    pub level: Level,
}

impl Cpu {
    /// The one that `device` uses.
    pub fn of(device: &Device) -> Self {
        device.cpu
    }

    pub(crate) fn best() -> Self {
        Self { level: Level::new() }
    }

    /// One for each instruction set that this machine has.
    pub(crate) fn all() -> Vec<Self> {
        let best = Level::new();
        #[cfg(any(target_arch = "x86", target_arch = "x86_64"))]
        let levels = [
            best.as_avx512().map(Level::Avx512),
            best.as_avx2().map(Level::Avx2),
            best.as_sse4_2().map(Level::Sse4_2),
            best.as_sse2().map(Level::Sse2),
        ];
        #[cfg(not(any(target_arch = "x86", target_arch = "x86_64")))]
        let levels = [Some(best)];
        levels.into_iter().flatten().map(|level| Self { level }).collect()
    }

    /// The name of the instruction set, such as "AVX2".
    pub fn name(self) -> String {
        let level = format!("{:?}", self.level);
        level.split('(').next().unwrap_or_default().replace('_', ".").to_uppercase()
    }

    /// The width of the vectors that [`with_vectors`] gives.
    #[inline]
    pub(crate) fn vector_bytes(self) -> usize {
        #[cfg(any(target_arch = "x86", target_arch = "x86_64"))]
        if self.level.as_avx512().is_some() {
            return 64;
        } else if self.level.as_avx2().is_some() {
            return 32;
        }
        16
    }

    /// Runs `work` compiled for the instruction set. It and what it calls must be inlined.
    ///
    /// There are hundreds of such loops, so a CPU with no AVX2 gets the baseline's copy, and not one for SSE4.2.
    #[inline(always)]
    pub fn vectorized<R>(self, work: impl FnOnce() -> R) -> R {
        #[cfg(any(target_arch = "x86", target_arch = "x86_64"))]
        if let Some(simd) = self.level.as_avx512() {
            return fearless_simd::Simd::vectorize(simd, work);
        } else if let Some(simd) = self.level.as_avx2() {
            return fearless_simd::Simd::vectorize(simd, work);
        }
        work()
    }
}

/// Evaluates `$body` with the token of AVX-512, AVX2 or NEON, and compiled for it. Any other CPU gets `$plain`, since
/// it would have to imitate the shuffles.
macro_rules! with_vectors {
    ($cpu:expr, $simd:ident => $body:expr, else => $plain:expr) => {
        'found: {
            #[cfg(any(target_arch = "x86", target_arch = "x86_64"))]
            if let Some($simd) = $cpu.level.as_avx512() {
                break 'found fearless_simd::Simd::vectorize(
                    $simd,
                    #[inline(always)]
                    || $body,
                );
            } else if let Some($simd) = $cpu.level.as_avx2() {
                break 'found fearless_simd::Simd::vectorize(
                    $simd,
                    #[inline(always)]
                    || $body,
                );
            }
            #[cfg(target_arch = "aarch64")]
            if let Some($simd) = $cpu.level.as_neon() {
                break 'found fearless_simd::Simd::vectorize(
                    $simd,
                    #[inline(always)]
                    || $body,
                );
            }
            $plain
        }
    };
}
pub(crate) use with_vectors;

/// For tests: the CPU once for each instruction set that it has.
pub fn instruction_sets() -> Vec<Device> {
    Cpu::all().into_iter().map(Device::on_cpu).collect()
}

pub(crate) const CACHE_LINE: usize = 64;

/// Asks for the cache line that `place` is in. Stable Rust can do so only on x86-64.
#[inline(always)]
pub(crate) fn prefetch<T>(place: *const T) {
    #[cfg(target_arch = "x86_64")]
    {
        use std::arch::x86_64::{_MM_HINT_T0, _mm_prefetch};
        // SAFETY: every x86-64 has SSE, and a prefetch may name any address.
        unsafe { _mm_prefetch::<_MM_HINT_T0>(place.cast()) };
    }
    let _ = place;
}

/// Asks for the cache line after the one that `place` is in. Hardware follows a few dozen streams by
/// itself, and a radix sort writes hundreds.
#[inline(always)]
pub(crate) fn prefetch_next_line<T>(place: &T) {
    if size_of::<T>() > 0 {
        prefetch(std::ptr::from_ref(place).wrapping_byte_add(CACHE_LINE));
    }
}

/// Cuts `slice` into consecutive parts of the given lengths, for threads to fill.
pub(crate) fn split_by<T>(
    mut slice: &mut [T],
    lengths: impl IntoIterator<Item = usize>,
) -> Vec<&mut [T]> {
    lengths.into_iter().map_while(|len| slice.split_off_mut(..len)).collect()
}

/// `len` elements, each made from its index.
pub fn filled<T: bytemuck::Pod + Send>(
    len: usize,
    element: impl Fn(usize) -> T + Sync,
) -> Result<Vec<T>> {
    let mut output = allocate(len)?;
    output.chunks_mut(BLOCK).enumerate().for_each_on_threads(|(block, slots)| {
        slots.iter_mut().zip(block * BLOCK..).for_each(|(slot, index)| *slot = element(index));
    });
    Ok(output)
}

/// Copies on all threads, which then share the faulting in of new pages.
pub fn copy<T: Copy + Send + Sync>(from: &[T], to: &mut [T]) {
    let blocks = to.chunks_mut(BLOCK).zip(from.chunks(BLOCK));
    blocks.for_each_on_threads(|(to, from)| to.copy_from_slice(from));
}
