use std::sync::Arc;

use super::Bitmap;
use crate::runtime::blocking::blocking;
use crate::runtime::cpu::{Cpu, filled};
use crate::types::custom::{Source, on_cpu};
use crate::{Device, Item, Predicate, Result, SortKey};

type Mark<T> = dyn Fn(Cpu, &[T]) -> Result<Bitmap> + Send + Sync;

#[derive(Clone, Debug)]
#[cfg_attr(not(feature = "gpu"), allow(dead_code))]
pub(super) enum OnGpu {
    Predicate(super::predicate::Test),
    Snippet(Source),
}

/// Which elements to keep: a [`Predicate`], or the caller's own test. On a GPU, WGSL stands for the closure:
///
/// ```wgsl
/// fn keep(element: T, index: u32, arguments: A) -> bool  // its last two parameters are optional
/// ```
///
/// Its types may have any names, and are laid out as in a storage buffer. A mistake in it is an error with its line.
/// In a plan, an element that is a 16-bit float is an `f32` there.
///
/// ```
/// use upsweep::{Condition, Device};
///
/// let wgsl = "fn keep(point: vec2f) -> bool { return point.x < point.y; }";
/// let above = Condition::new(wgsl, |[x, y]: [f32; 2], _| x < y);
/// let (kept, rest) = Device::auto().partition(&[[1.0, 2.0], [4.0, 3.0]], above)?;
/// assert_eq!((kept, rest), (vec![[1.0, 2.0]], vec![[4.0, 3.0]]));
/// # Ok::<(), upsweep::Error>(())
/// ```
pub struct Condition<T> {
    mark: Option<Arc<Mark<T>>>,
    pub(super) on_gpu: OnGpu,
}

impl<T: Item> Condition<T> {
    /// `keep` takes an element and its index.
    pub fn new(
        wgsl: impl Into<String>,
        keep: impl Fn(T, usize) -> bool + Send + Sync + 'static,
    ) -> Self {
        let mark = move |cpu, input: &[T]| {
            Bitmap::new(
                cpu,
                input.len(),
                #[inline(always)]
                |start, flags| {
                    for ((flag, &element), index) in
                        flags.iter_mut().zip(&input[start..]).zip(start..)
                    {
                        *flag = keep(element, index).into();
                    }
                },
            )
        };
        Self { mark: Some(Arc::new(mark)), on_gpu: OnGpu::Snippet(Source::new(wgsl)) }
    }

    /// Without a closure, for plans and for a [`Device`] made from a GPU. `auto` and the CPU refuse it.
    #[cfg(feature = "gpu")]
    pub fn from_wgsl(wgsl: impl Into<String>) -> Self {
        Self { mark: None, on_gpu: OnGpu::Snippet(Source::new(wgsl)) }
    }

    /// The buffer whose start `keep` gets as its third parameter, each time that the work runs.
    #[cfg(feature = "gpu")]
    #[must_use]
    pub fn arguments(mut self, buffer: &crate::wgpu::Buffer) -> Self {
        if let OnGpu::Snippet(source) = &mut self.on_gpu {
            source.arguments = Some(buffer.clone());
        }
        self
    }
}

impl<T: SortKey> From<Predicate<T>> for Condition<T> {
    fn from(predicate: Predicate<T>) -> Self {
        let mark = move |cpu, input: &[T]| predicate.bitmap(cpu, input);
        Self {
            mark: Some(Arc::new(mark)),
            on_gpu: OnGpu::Predicate(super::predicate::Test::new(predicate, false)),
        }
    }
}

impl<T: Item> From<&Self> for Condition<T> {
    fn from(condition: &Self) -> Self {
        condition.clone()
    }
}

// A derived one would need `T` to be `Clone`.
impl<T> Clone for Condition<T> {
    fn clone(&self) -> Self {
        Self { mark: self.mark.clone(), on_gpu: self.on_gpu.clone() }
    }
}

impl<T> std::fmt::Debug for Condition<T> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_tuple("Condition").field(&self.on_gpu).finish()
    }
}

/// # Select by any condition, and partition
///
/// Each takes a [`Predicate`] or a [`Condition`], and keeps order.
impl Device {
    /// The elements that pass.
    #[blocking]
    pub async fn select_with_async<T: Item>(
        &self,
        input: &[T],
        condition: impl Into<Condition<T>>,
    ) -> Result<Vec<T>> {
        Ok(self.split_by(input, condition.into(), false).await?.0)
    }

    /// The elements that pass, and the rest.
    #[blocking]
    pub async fn partition_async<T: Item>(
        &self,
        input: &[T],
        condition: impl Into<Condition<T>>,
    ) -> Result<(Vec<T>, Vec<T>)> {
        self.split_by(input, condition.into(), true).await
    }

    async fn split_by<T: Item>(
        &self,
        input: &[T],
        condition: Condition<T>,
        wants_rest: bool,
    ) -> Result<(Vec<T>, Vec<T>)> {
        #[cfg(feature = "gpu")]
        if let Some(gpu) = self.gpu_for(crate::runtime::cost::Job::STREAM, input.len()).await? {
            return super::chunked::partition(gpu, input, &condition, wants_rest).await;
        }
        let marked = on_cpu(condition.mark)?(self.cpu, input)?;
        let pick = |marks: &Bitmap| {
            let indices = marks.indices()?;
            filled(indices.len(), |at| input[indices[at]])
        };
        Ok((
            pick(&marked)?,
            if wants_rest { pick(&marked.inverted(input.len()))? } else { Vec::new() },
        ))
    }
}
