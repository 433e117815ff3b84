use crate::runtime::blocking::blocking;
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
        let mut sorted = crate::runtime::memory::allocate(input.len())?;
        crate::runtime::cpu::copy(input, &mut sorted);
        self.sort_with_async(&mut sorted, SortOptions::new()).await?;
        // Runs compare bits, so zeros and NaNs may come as several.
        let Runs { mut values, mut lengths } = self.rle_encode_async(&sorted).await?;
        let mut len = values.len().min(1);
        for run in 1..values.len() {
            if values[run].order_key() == values[len - 1].order_key() {
                lengths[len - 1] += lengths[run];
            } else {
                (values[len], lengths[len]) = (values[run], lengths[run]);
                len += 1;
            }
        }
        values.truncate(len);
        lengths.truncate(len);
        Ok(Runs { values, lengths })
    }
}
