use crate::{Error, Result};

/// Where the samples of each channel lie.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Layout {
    pub channels: usize,
    /// Pixels in a row, and samples from one row to the next.
    pub rows: Option<(usize, usize)>,
}

impl Layout {
    pub const FLAT: Self = Self { channels: 1, rows: None };

    pub fn check(self) -> Result<()> {
        let channels = self.channels;
        if !(1..=4).contains(&channels) {
            return Err(Error::invalid(
                "channels",
                format!("there must be 1 to 4, not {channels}"),
            ));
        }
        match self.rows {
            Some((0, _)) => Err(Error::invalid("rows", "their width is 0")),
            Some((width, stride)) if width > stride / channels => {
                let reason =
                    format!("{width} pixels of {channels} channels overrun a stride of {stride}");
                Err(Error::invalid("rows", reason))
            }
            _ => Ok(()),
        }
    }

    /// Checks that `len` samples do not end within a pixel.
    pub fn check_whole_pixels(self, len: usize) -> Result<()> {
        let (row_len, stride) = self.row_and_stride();
        let channels = self.channels;
        if !(len % stride).min(row_len).is_multiple_of(channels) {
            let reason = format!("{len} samples end within a pixel of {channels} channels");
            return Err(Error::invalid("channels", reason));
        }
        Ok(())
    }

    /// Samples in a row, and from one row to the next. Flat input is one endless row.
    pub fn row_and_stride(self) -> (usize, usize) {
        self.rows
            .map_or((usize::MAX, usize::MAX), |(width, stride)| (width * self.channels, stride))
    }

    /// The rows of `samples`, without their padding.
    pub fn rows_of<T>(self, samples: &[T]) -> impl Iterator<Item = &[T]> {
        let (row_len, stride) = self.row_and_stride();
        samples.chunks(stride).map(move |row| &row[..row_len.min(row.len())])
    }

    /// Cuts `samples` into pieces that have this layout themselves, each of at most `most` samples
    /// or else of one pixel.
    pub fn pieces<T>(self, samples: &[T], most: usize) -> Vec<&[T]> {
        let (_, stride) = self.row_and_stride();
        if stride <= most {
            return samples.chunks(most / stride * stride).collect();
        }
        let whole_pixels = (most / self.channels).max(1) * self.channels;
        self.rows_of(samples).flat_map(|row| row.chunks(whole_pixels)).collect()
    }
}
