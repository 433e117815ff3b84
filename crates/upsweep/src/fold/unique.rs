use crate::blocking::block_on;
use crate::element::Scalar;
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
    pub fn unique<T: Element>(&self, input: &[T]) -> Result<Runs<T>> {
        block_on(self.unique_async(input))
    }

    /// [`Device::unique`] without blocking.
    pub async fn unique_async<T: Element>(&self, input: &[T]) -> Result<Runs<T>> {
        let mut sorted = crate::cpu::allocate(input.len())?;
        sorted.copy_from_slice(input);
        self.sort_with_async(&mut sorted, SortOptions::new()).await?;
        // Runs compare bits, so zeros and NaNs may come as several.
        let (runs, mut unique) = (
            self.rle_encode_async(&sorted).await?,
            Runs { values: Vec::new(), lengths: Vec::new() },
        );
        for (value, length) in runs.values.into_iter().zip(runs.lengths) {
            match (unique.values.last().copied().map(Scalar::order_key), unique.lengths.last_mut())
            {
                (Some(last), Some(count)) if last == value.order_key() => *count += length,
                _ => {
                    unique.values.push(value);
                    unique.lengths.push(length);
                }
            }
        }
        Ok(unique)
    }
}
