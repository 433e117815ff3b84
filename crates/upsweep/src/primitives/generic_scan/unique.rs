use crate::runtime::blocking::blocking;
use crate::runtime::cpu::copy;
use crate::runtime::memory::allocate;
use crate::{Device, Element, Result, Runs, SortOptions};

/// # Unique
///
/// ```
/// let found = upsweep::Device::auto().unique(&[7, 2, 7, 7])?;
/// assert_eq!((found.values, found.lengths), (vec![2, 7], vec![1, 3]));
/// # Ok::<(), upsweep::Error>(())
/// ```
impl Device {
    /// The different elements in ascending order, and how often each occurs. All zeros are one, and so are all
    /// NaNs; the first of each stands for them.
    #[blocking]
    pub async fn unique_async<T: Element>(&self, input: &[T]) -> Result<Runs<T>> {
        let mut values = self.sorted(input).await?;
        // Each run's start becomes its length, and its first element moves to the front.
        let mut lengths = self.runs_of(&values)?;
        for run in 0..lengths.len() - 1 {
            (values[run], lengths[run]) = (values[lengths[run]], lengths[run + 1] - lengths[run]);
        }
        lengths.pop();
        values.truncate(lengths.len());
        values.shrink_to_fit();
        Ok(Runs { values, lengths })
    }

    /// [`Device::unique`] with no counts.
    #[doc(hidden)]
    #[blocking]
    pub async fn distinct_async<T: Element>(&self, input: &[T]) -> Result<Vec<T>> {
        let sorted = self.sorted(input).await?;
        self.heads_of(&sorted)?.values(&sorted)
    }

    async fn sorted<T: Element>(&self, input: &[T]) -> Result<Vec<T>> {
        let mut sorted = allocate(input.len())?;
        copy(input, &mut sorted);
        self.sort_with_async(&mut sorted, SortOptions::new()).await.map(|()| sorted)
    }
}
