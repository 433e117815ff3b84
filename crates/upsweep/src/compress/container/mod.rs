//! Lossless compression: blocks of rANS, run lengths or numbers, in one container.

mod block;
mod coder;
pub(crate) mod format;
mod info;
mod options;
mod pack;
mod runs;
mod seek;
mod stream;
mod walk;

#[cfg(feature = "gpu")]
mod chunked;
#[cfg(feature = "gpu")]
pub(crate) mod gpu;
#[cfg(feature = "_planning")]
pub(crate) mod kernels;

use self::block::Coded;
use self::coder::{BATCH, Coder};
use self::format::BLOCK_LEN;
pub use self::format::max_compressed_len;
pub use self::info::CompressedInfo;
pub use self::options::{CompressOptions, Method};
use self::pack::Packer;
use self::walk::{InMemory, Walk};
use crate::runtime::blocking::blocking;
use crate::runtime::memory;
use crate::runtime::memory::allocate;
use crate::{Damage, Device, Error, Result};

/// # Compression
///
/// Every device writes the same bytes, and reads what any other wrote. The result is never longer than
/// [`max_compressed_len`].
///
/// ```
/// use upsweep::{Device, Method};
///
/// let (device, text) = (Device::auto(), b"abracadabra ".repeat(1000));
/// let compressed = device.compress(&text, Method::Ans)?;
/// assert!(compressed.len() < text.len() / 3);
/// assert_eq!(device.decompress(&compressed)?, text);
/// # Ok::<(), upsweep::Error>(())
/// ```
impl Device {
    /// `input` as a whole compressed file.
    #[blocking]
    pub async fn compress_async(
        &self,
        input: &[u8],
        options: impl Into<CompressOptions>,
    ) -> Result<Vec<u8>> {
        Ok(self.compress_many_async(&[input], options).await?.remove(0))
    }

    /// The content of a compressed file.
    #[blocking]
    pub async fn decompress_async(&self, compressed: &[u8]) -> Result<Vec<u8>> {
        self.decode_all(&blocks_of(compressed)?).await.map_err(|(_, error)| error)
    }

    /// [`Device::compress`] into the start of `output`, which must have at least
    /// [`max_compressed_len`] bytes. Returns the file's length.
    #[blocking]
    pub async fn compress_into_async(
        &self,
        input: &[u8],
        output: &mut [u8],
        options: impl Into<CompressOptions>,
    ) -> Result<usize> {
        let output = room_for(max_compressed_len(input.len()), output)?;
        let mut packer = Packer::new(self, std::iter::once(input), options.into().checked()?);
        packer.next_file(input.len(), output).await
    }

    /// [`Device::decompress`] into the start of `output`. Returns the content's length.
    #[blocking]
    pub async fn decompress_into_async(
        &self,
        compressed: &[u8],
        output: &mut [u8],
    ) -> Result<usize> {
        let blocks = blocks_of(compressed)?;
        let needed = content_len(&blocks);
        let output = room_for(needed, output)?;
        self.decode_into(&blocks, output).await.map(|()| needed).map_err(|(_, error)| error)
    }

    /// [`Device::compress`] for each input. Small ones share threads and dispatches.
    #[blocking]
    pub async fn compress_many_async(
        &self,
        inputs: &[impl AsRef<[u8]>],
        options: impl Into<CompressOptions>,
    ) -> Result<Vec<Vec<u8>>> {
        let inputs = inputs.iter().map(AsRef::as_ref);
        let mut packer = Packer::new(self, inputs.clone(), options.into().checked()?);
        let mut files = Vec::new();
        for input in inputs {
            let mut file = allocate(max_compressed_len(input.len()))?;
            let len = packer.next_file(input.len(), &mut file).await?;
            file.truncate(len);
            file.shrink_to_fit();
            files.push(file);
        }
        Ok(files)
    }

    /// [`Device::decompress`] for each file. Damage comes as an [`Error::InBuffer`].
    #[blocking]
    pub async fn decompress_many_async(&self, files: &[impl AsRef<[u8]>]) -> Result<Vec<Vec<u8>>> {
        let in_buffer = |index, cause| Error::InBuffer { index, cause: Box::new(cause) };
        let (mut blocks, mut owners, mut lens) = (Vec::new(), Vec::new(), Vec::new());
        for (index, file) in files.iter().enumerate() {
            let own = blocks_of(file.as_ref()).map_err(|cause| in_buffer(index, cause))?;
            lens.push(content_len(&own));
            blocks.extend(own);
            owners.resize(blocks.len(), index);
        }
        let all = self.decode_all(&blocks).await.map_err(|(at, cause)| match at {
            Some(at) => in_buffer(owners[at], cause),
            None => cause,
        })?;
        let mut rest = &all[..];
        let contents = lens.into_iter().filter_map(|len| rest.split_off(..len));
        contents.map(|content| memory::collect(content.iter().copied())).collect()
    }

    async fn decode_all(
        &self,
        blocks: &[Coded<'_>],
    ) -> std::result::Result<Vec<u8>, coder::Failure> {
        let mut content = allocate(content_len(blocks)).map_err(|error| (None, error))?;
        self.decode_into(blocks, &mut content).await.map(|()| content)
    }

    async fn decode_into(
        &self,
        blocks: &[Coded<'_>],
        content: &mut [u8],
    ) -> std::result::Result<(), coder::Failure> {
        let (mut coder, job_len, mut done, mut filled) = (Coder::new(self), content.len(), 0, 0);
        for batch in batches(blocks, BATCH * BLOCK_LEN, |block| block.head.len) {
            let output = &mut content[filled..][..content_len(batch)];
            coder
                .decode(batch, output, job_len)
                .await
                .map_err(|(at, error)| (at.map(|at| done + at), error))?;
            (done, filled) = (done + batch.len(), filled + output.len());
        }
        Ok(())
    }
}

fn room_for(needed: usize, output: &mut [u8]) -> Result<&mut [u8]> {
    let len = output.len();
    output.get_mut(..needed).ok_or(Error::TooShort { slice: "output", len, needed })
}

fn blocks_of(file: &[u8]) -> Result<Vec<Coded<'_>>> {
    let source = &mut InMemory(file, 0);
    let found = Walk::start(source)?.blocks(source, usize::MAX)?;
    Ok(found.iter().map(|block| block.within(file)).collect())
}

/// The bytes that a compressed file holds.
pub fn content_len_of(file: &[u8]) -> Result<usize> {
    Ok(content_len(&blocks_of(file)?))
}

fn content_len(blocks: &[Coded]) -> usize {
    blocks.iter().fold(0, |len, block| len.saturating_add(block.head.len))
}

/// Cuts `blocks` into runs whose weights add up to at most `most`, or else of one block.
fn batches<T>(
    mut blocks: &[T],
    most: usize,
    weight: impl Fn(&T) -> usize,
) -> impl Iterator<Item = &[T]> {
    std::iter::from_fn(move || {
        let sums = blocks.iter().scan(0, |sum, block| {
            *sum += weight(block);
            Some(*sum)
        });
        let fitting = sums.take_while(|&sum| sum <= most).count();
        blocks.split_off(..fitting.max(1))
    })
}
