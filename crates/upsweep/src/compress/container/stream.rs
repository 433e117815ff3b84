//! Files and pipes of any size.
//!
//! A few workers each read a batch, code it, and write it when its turn comes, so that one's reading
//! and writing overlap another's transfers and coding.

use std::io::{Read, Write};
use std::sync::{Condvar, Mutex, PoisonError};

use super::block::Plain;
use super::coder::{BATCH, Coder};
use super::format::{self, BLOCK_LEN};
use super::walk::{Buffering, Index, Source, Walk};
use super::{CompressOptions, content_len};
use crate::runtime::blocking::block_on;
use crate::runtime::memory;
use crate::{Device, Error, Result};

const WORKERS: usize = 3;

/// # Compression of streams
///
/// Three batches of 16 MiB are under way at a time, and the index takes 8 bytes for each block of
/// 128 KiB. The bytes are those of [`Device::compress`]. After an error, what has been written is right as far as it goes.
///
/// ```
/// let (device, mut file, mut text) = (upsweep::Device::auto(), Vec::new(), Vec::new());
/// device.compress_stream(&b"any reader"[..], &mut file, upsweep::Method::Ans)?;
/// assert_eq!(device.decompress_stream(&file[..], &mut text)?, 10);
/// # Ok::<(), upsweep::Error>(())
/// ```
impl Device {
    /// Compresses all that `reader` has. Returns the number of bytes written.
    pub fn compress_stream(
        &self,
        mut reader: impl Read + Send,
        mut writer: impl Write + Send,
        options: impl Into<CompressOptions>,
    ) -> Result<u64> {
        let options = options.into().checked()?;
        let (mut header, mut index) = (format::header(options), Index::new());
        let (mut next_block, mut ended) = (0, false);
        self.in_order(
            |content| {
                // A terminal gives more after its end, and only the last block may be short.
                let len = Buffering(&mut reader, content)
                    .take(if ended { 0 } else { BATCH * BLOCK_LEN })?
                    .len();
                (ended, next_block) = (len < BATCH * BLOCK_LEN, next_block + BATCH as u64);
                Ok((len > 0).then_some(next_block - BATCH as u64))
            },
            |coder, content, first, coded| {
                let blocks: Vec<_> = Plain::numbered(first, content).collect();
                block_on(coder.encode(&blocks, options, content_before(first), coded))
            },
            |content, coded| {
                writer.write_all(&std::mem::take(&mut header))?;
                coded.iter().zip(content.chunks(BLOCK_LEN)).try_for_each(|(block, content)| {
                    index.push(block.len(), content.len());
                    writer.write_all(block)
                })
            },
        )?;
        let trailer = index.trailer();
        let finish =
            writer.write_all(&[&header[..], &trailer].concat()).and_then(|()| writer.flush());
        finish.map_err(Error::writing).map(|()| index.end + trailer.len() as u64)
    }

    /// Decompresses all that `reader` has. Returns the number of bytes written.
    pub fn decompress_stream(
        &self,
        mut reader: impl Read + Send,
        mut writer: impl Write + Send,
    ) -> Result<u64> {
        let mut walk = Walk::start(&mut Buffering(&mut reader, &mut Vec::new()))?;
        self.in_order(
            |stored| {
                let found = walk.blocks(&mut Buffering(&mut reader, stored), BATCH)?;
                Ok(Some(found).filter(|found| !found.is_empty()))
            },
            |coder, stored, found, content: &mut Vec<u8>| {
                let blocks: Vec<_> = found.iter().map(|block| block.within(stored)).collect();
                memory::resize(content, content_len(&blocks))?;
                block_on(coder.decode(&blocks, content, content_before(blocks[0].number)))
                    .map_err(|(_, error)| error)
            },
            |_, content| writer.write_all(content),
        )?;
        writer.flush().map_err(Error::writing).map(|()| walk.index.len)
    }

    /// `read` fills a worker's input buffer, or gives `None` at the end. `code` fills its output
    /// buffer. `write` gets the batches in the order read, and the first error in that order is returned.
    fn in_order<Batch, Output: Default>(
        &self,
        read: impl FnMut(&mut Vec<u8>) -> Result<Option<Batch>> + Send,
        code: impl Fn(&mut Coder, &[u8], Batch, &mut Output) -> Result<()> + Sync,
        write: impl FnMut(&[u8], &Output) -> std::io::Result<()> + Send,
    ) -> Result<()> {
        let (reading, turns) = (Mutex::new((Some(read), 0)), Turns::new(write));
        let work = || {
            let _others_stop_if_this_panics = turns.watch();
            let (mut coder, mut input, mut output) =
                (Coder::new(self), Vec::new(), Output::default());
            loop {
                input.clear();
                let Ok(mut guard) = reading.lock() else { return };
                let (Some(read), ticket) = &mut *guard else { return };
                let (batch, own) = (read(&mut input), std::mem::replace(ticket, *ticket + 1));
                if !matches!(batch, Ok(Some(_))) {
                    guard.0 = None;
                }
                drop(guard);
                let Some(batch) = batch.transpose() else { return };
                let done = batch.and_then(|batch| code(&mut coder, &input, batch, &mut output));
                if !turns.take(own, |write| {
                    done.and_then(|()| write(&input, &output).map_err(Error::writing))
                }) {
                    return;
                }
            }
        };
        std::thread::scope(|scope| {
            for _ in 1..WORKERS {
                // Where there are no threads to be had, this one does it all.
                let _ = std::thread::Builder::new().spawn_scoped(scope, work);
            }
            work();
        });
        turns.state.into_inner().unwrap_or_else(PoisonError::into_inner).stopped.unwrap_or(Ok(()))
    }
}

/// A stream's length is not known, so a GPU is opened once the work so far would have paid for it.
fn content_before(block: u64) -> usize {
    usize::try_from(block * BLOCK_LEN as u64).unwrap_or(usize::MAX)
}

/// Lends out a writer in the order of tickets.
struct Turns<W> {
    state: Mutex<Turn<W>>,
    changed: Condvar,
}

struct Turn<W> {
    writer: W,
    ticket: u64,
    stopped: Option<Result<()>>,
}

impl<W> Turns<W> {
    fn new(writer: W) -> Self {
        Self {
            state: Mutex::new(Turn { writer, ticket: 0, stopped: None }),
            changed: Condvar::new(),
        }
    }

    /// Waits for the ticket's turn, and says whether to go on.
    fn take(&self, ticket: u64, write: impl FnOnce(&mut W) -> Result<()>) -> bool {
        let waiting = |turn: &mut Turn<W>| turn.ticket != ticket && turn.stopped.is_none();
        let Ok(mut turn) =
            self.state.lock().and_then(|turn| self.changed.wait_while(turn, waiting))
        else {
            return false;
        };
        if turn.stopped.is_none() {
            turn.stopped = write(&mut turn.writer).err().map(Err);
            turn.ticket += 1;
        }
        self.changed.notify_all();
        turn.stopped.is_none()
    }

    fn watch(&self) -> impl Drop {
        struct Watch<'a, W>(&'a Turns<W>);
        impl<W> Drop for Watch<'_, W> {
            fn drop(&mut self) {
                if std::thread::panicking() {
                    self.0.state.lock().unwrap_or_else(PoisonError::into_inner).stopped =
                        Some(Ok(()));
                    self.0.changed.notify_all();
                }
            }
        }
        Watch(self)
    }
}
