use std::sync::Arc;

use super::Prefix;
use crate::types::custom::Source;
use crate::types::element::{Kind, Widened};
use crate::types::halves::Half;
use crate::{Element, Error, Item, Number, Op, Result, bf16, f16};

/// Combines elements, whose first has this index, starting from a value. It may write a result for each.
type Run<I, V> = dyn Fn(&[I], usize, V, Option<(&mut [V], Prefix)>) -> V + Send + Sync;

/// Combines an earlier value with each of these.
type Prepend<V> = dyn Fn(V, &mut [V]) + Send + Sync;

pub(super) struct Closures<I, V> {
    pub run: Box<Run<I, V>>,
    pub prepend: Box<Prepend<V>>,
}

#[derive(Clone, Debug)]
#[cfg_attr(not(feature = "gpu"), allow(dead_code))]
pub(super) enum OnGpu {
    BuiltIn(Kind, Op),
    Snippet(Source),
}

/// How elements of type `I` become values of type `V`, and how those combine: an [`Op`], or the caller's own.
///
/// It must be associative, and need not commute. A value has at most 32 bytes on a GPU. There, WGSL stands for the
/// closures:
///
/// ```wgsl
/// fn combine(earlier: V, later: V) -> V
/// fn transform(element: I, index: u32, arguments: A) -> V  // optional, as are its last two parameters
/// ```
///
/// Its types may have any names, and are laid out as in a storage buffer. A mistake in it is an error with its line.
/// In a plan, an element or a value that is a 16-bit float is an `f32` there.
///
/// ```
/// use upsweep::{Device, Operator};
///
/// let wgsl = "
///     fn transform(x: f32) -> vec2f { return vec2(x, x); }
///     fn combine(a: vec2f, b: vec2f) -> vec2f { return vec2(min(a.x, b.x), max(a.y, b.y)); }";
/// let both_ends = |a: [f32; 2], b: [f32; 2]| [a[0].min(b[0]), a[1].max(b[1])];
/// let range = Operator::with_transform(wgsl, [f32::MAX, f32::MIN], |x: f32, _| [x, x], both_ends);
/// assert_eq!(Device::auto().reduce_with(&[2.0, -1.0, 7.0], &range)?, [-1.0, 7.0]);
/// # Ok::<(), upsweep::Error>(())
/// ```
pub struct Operator<I, V = I> {
    pub(super) identity: Arc<V>,
    pub(super) closures: Option<Arc<Closures<I, V>>>,
    pub(super) on_gpu: OnGpu,
}

/// Sums in `Sum`, which for floats is wider than `V`.
fn closures<I: Item, V: Item, Sum: Copy + From<V>>(
    take: impl Fn(Sum, I, usize) -> Sum + Send + Sync + 'static,
    narrow: impl Fn(Sum) -> V + Send + Sync + 'static,
    combine: impl Fn(V, V) -> V + Send + Sync + 'static,
) -> Option<Arc<Closures<I, V>>> {
    let run = move |elements: &[I], first: usize, start: V, output: Option<(&mut [V], Prefix)>| {
        let elements = elements.iter().zip(first..);
        narrow(match output {
            None => {
                elements.fold(start.into(), |total, (&element, index)| take(total, element, index))
            }
            Some((output, prefix)) => {
                elements.zip(output).fold(start.into(), |before, ((&element, index), result)| {
                    let total = take(before, element, index);
                    *result = narrow(if prefix == Prefix::Exclusive { before } else { total });
                    total
                })
            }
        })
    };
    let prepend = move |earlier, values: &mut [V]| {
        values.iter_mut().for_each(|later| *later = combine(earlier, *later));
    };
    Some(Arc::new(Closures { run: Box::new(run), prepend: Box::new(prepend) }))
}

impl<V: Item> Operator<V> {
    /// Combines the elements as they are. Combining with `identity` changes nothing.
    pub fn new(
        wgsl: impl Into<String>,
        identity: V,
        combine: impl Fn(V, V) -> V + Send + Sync + 'static,
    ) -> Self {
        Self::with_transform(wgsl, identity, |element, _| element, combine)
    }
}

impl<I: Item, V: Item> Operator<I, V> {
    /// First makes a value of each element and its index, in the same pass.
    pub fn with_transform(
        wgsl: impl Into<String>,
        identity: V,
        transform: impl Fn(I, usize) -> V + Send + Sync + 'static,
        combine: impl Fn(V, V) -> V + Send + Sync + 'static,
    ) -> Self {
        let own = Arc::new(combine);
        let other = own.clone();
        let take = move |total, element, index| own(total, transform(element, index));
        let closures = closures(take, |total| total, move |earlier, later| other(earlier, later));
        Self { identity: Arc::new(identity), closures, on_gpu: OnGpu::Snippet(Source::new(wgsl)) }
    }

    /// Without closures, for plans and for a [`Device`](crate::Device) made from a GPU. `auto` and the CPU refuse it.
    #[cfg(feature = "gpu")]
    pub fn from_wgsl(wgsl: impl Into<String>, identity: V) -> Self {
        Self {
            identity: Arc::new(identity),
            closures: None,
            on_gpu: OnGpu::Snippet(Source::new(wgsl)),
        }
    }

    /// The buffer whose start `transform` gets as its third parameter, each time that the work runs.
    #[cfg(feature = "gpu")]
    #[must_use]
    pub fn arguments(mut self, buffer: &crate::wgpu::Buffer) -> Self {
        if let OnGpu::Snippet(source) = &mut self.on_gpu {
            source.arguments = Some(buffer.clone());
        }
        self
    }

    pub(super) fn check_takes_slices(&self) -> Result<()> {
        if matches!(self.on_gpu, OnGpu::BuiltIn(..)) && Half::of::<V>().is_some() {
            let reason = "an `Op` takes 16-bit floats only in a plan: convert the slice to `f32`";
            return Err(Error::invalid("element", reason));
        }
        Ok(())
    }
}

impl<T: Element> From<Op> for Operator<T> {
    fn from(op: Op) -> Self {
        let combine = move |earlier, later| op.combine::<T>(earlier, later);
        let closures = match op {
            Op::Sum => closures(
                |total: T::Sum, element: T, _| total + element.into(),
                Widened::narrow,
                combine,
            ),
            _ => closures(move |total, element, _| combine(total, element), |total| total, combine),
        };
        Self { identity: Arc::new(op.identity()), closures, on_gpu: OnGpu::BuiltIn(T::KIND, op) }
    }
}

/// For plans only.
impl From<Op> for Operator<f16> {
    fn from(op: Op) -> Self {
        Self::of_halves(op)
    }
}

/// For plans only.
impl From<Op> for Operator<bf16> {
    fn from(op: Op) -> Self {
        Self::of_halves(op)
    }
}

impl<T: Number> Operator<T> {
    fn of_halves(op: Op) -> Self {
        Self {
            identity: Arc::new(op.identity()),
            closures: None,
            on_gpu: OnGpu::BuiltIn(Kind::Float, op),
        }
    }
}

impl<I: Item, V: Item> From<&Self> for Operator<I, V> {
    fn from(operator: &Self) -> Self {
        operator.clone()
    }
}

// A derived one would need `I` and `V` to be `Clone`.
impl<I, V> Clone for Operator<I, V> {
    fn clone(&self) -> Self {
        let Self { identity, closures, on_gpu } = self;
        Self { identity: identity.clone(), closures: closures.clone(), on_gpu: on_gpu.clone() }
    }
}

impl<I, V> std::fmt::Debug for Operator<I, V> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_tuple("Operator").field(&self.on_gpu).finish()
    }
}
