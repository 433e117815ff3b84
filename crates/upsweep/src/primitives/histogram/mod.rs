//! Histograms, with NumPy's edges.

mod bins;
#[cfg(feature = "gpu")]
mod chunked;
mod cpu;
mod finder;
#[cfg(feature = "gpu")]
pub(crate) mod gpu;
#[cfg(feature = "_planning")]
pub(crate) mod kernels;
pub(crate) mod layout;
#[cfg(feature = "_planning")]
mod percentiles;
#[cfg(feature = "_planning")]
pub(crate) mod stages;
#[cfg(feature = "_planning")]
mod table;
pub(crate) mod thresholds;
pub(crate) mod weighted;

pub use self::bins::Bins;
use self::layout::Layout;
use crate::runtime::blocking::blocking;
#[cfg(feature = "gpu")]
use crate::runtime::cost::Job;
use crate::runtime::memory;
use crate::runtime::threads::thread_count;
use crate::{Device, Element, Result};

/// What a histogram counts into, and how its samples are laid out. [`Bins`] converts into this.
#[derive(Clone, Debug, PartialEq)]
#[must_use]
pub struct HistogramOptions {
    bins: Bins,
    layout: Layout,
}

impl HistogramOptions {
    /// One channel, with no padding.
    pub fn new(bins: Bins) -> Self {
        Self { bins, layout: Layout::FLAT }
    }

    /// Counts 1 to 4 interleaved channels apart, all into the same bins.
    pub fn channels(mut self, channels: usize) -> Self {
        self.layout.channels = channels;
        self
    }

    /// Counts only the first `width` pixels of every `stride` samples. The last row needs no padding.
    pub fn rows(mut self, width: usize, stride: usize) -> Self {
        self.layout.rows = Some((width, stride));
        self
    }
}

impl From<Bins> for HistogramOptions {
    fn from(bins: Bins) -> Self {
        Self::new(bins)
    }
}

/// The result of a histogram.
#[derive(Clone, Debug, PartialEq)]
pub struct Counts {
    counts: Vec<u64>,
    edges: Vec<f64>,
}

impl Counts {
    /// The count of each bin, one channel after another.
    pub fn counts(&self) -> &[u64] {
        &self.counts
    }

    /// The counts of each channel.
    pub fn channels(&self) -> impl ExactSizeIterator<Item = &[u64]> {
        self.counts.chunks(self.bins())
    }

    /// The number of bins in a channel.
    pub fn bins(&self) -> usize {
        self.edges.len() - 1
    }

    /// The edges, one more than the bins.
    pub fn edges(&self) -> &[f64] {
        &self.edges
    }

    /// The cumulative distribution: each bin counts itself and all before it in its channel.
    #[must_use]
    pub fn cumulative(mut self) -> Self {
        let bins = self.bins();
        for channel in self.counts.chunks_mut(bins) {
            for bin in 1..bins {
                channel[bin] += channel[bin - 1];
            }
        }
        self
    }
}

/// # Histogram
///
/// ```
/// use upsweep::{Bins, Device, HistogramOptions};
///
/// let device = Device::auto();
/// let found = device.histogram(&[0.0, 1.0, 3.0, 4.0, f32::NAN], Bins::spanning(2))?;
/// assert_eq!(found.edges(), [0.0, 2.0, 4.0]);
/// assert_eq!(found.counts(), [2, 2]);
///
/// let rgb = HistogramOptions::new(Bins::per_value()).channels(3);
/// let found = device.histogram(&[255_u8, 0, 0, 255, 9, 0], rgb)?;
/// assert_eq!(found.channels().map(|counts| counts[0]).collect::<Vec<_>>(), [0, 1, 2]);
/// # Ok::<(), upsweep::Error>(())
/// ```
impl Device {
    /// Counts the samples in each bin. See [`Bins`] for which bin a sample falls in.
    #[blocking]
    pub async fn histogram_async<T: Element>(
        &self,
        input: &[T],
        options: impl Into<HistogramOptions>,
    ) -> Result<Counts> {
        let HistogramOptions { bins, layout } = options.into();
        let bin_count = bins.check::<T>()?;
        layout.check()?;
        layout.check_whole_pixels(input.len())?;
        check_memory_for(bin_count * layout.channels, input.len())?;
        let find_range = || cpu::finite_range(self.cpu, input, layout);
        #[cfg(feature = "gpu")]
        if let Some(gpu) =
            self.gpu_for(Job::HISTOGRAM, size_of_val(input) / size_of::<T>().max(4)).await?
        {
            // The GPU finds the range of words only.
            let bins = match bins.spans_data() && T::WIDTH == 64 {
                true => Bins::edges(bins.edges_for(find_range())),
                false => bins.clone(),
            };
            if let Some(counts) =
                self.recover(chunked::histogram(gpu, input, &bins, layout).await)?
            {
                return Ok(counts);
            }
        }
        let edges = bins.edges_for(bins.spans_data().then(find_range).flatten());
        Ok(Counts { counts: cpu::count(self.cpu, input, &edges, layout), edges })
    }
}

/// Each thread has a set of counts. The result, the edges and the tables that find a bin take as much as five more.
fn check_memory_for(counts: usize, samples: usize) -> Result<()> {
    const MANY: usize = 32 << 10;
    if counts < MANY {
        return Ok(());
    }
    memory::check_available(size_of::<u64>() * counts * (thread_count().min(samples / counts) + 5))
}
