use std::sync::{Arc, Mutex, Weak};

use crate::device::{Shared, lock};
use crate::plan::{Buffer, Player};
use crate::player::as_wgpu;
use crate::{Gpu, Result};

/// Device memory that several plans work in, one after another. Give it to the `scratch` of each one's builder.
///
/// Plans share the buffers that grow with their capacity and hold nothing between recordings, such as a sort's spare
/// copy. A plan takes those that are large enough and adds others, so build or grow the largest plan first. A buffer is
/// freed with the last plan that uses it. Clones are cheap, and are the same scratch.
#[derive(Clone, Debug, Default)]
pub struct SharedScratch(Arc<Mutex<Vec<Entry>>>);

#[derive(Debug)]
struct Entry {
    buffer: Weak<dyn Buffer>,
    /// Plans of different devices share nothing.
    device: Weak<Shared>,
}

impl SharedScratch {
    /// It starts empty.
    pub fn new() -> Self {
        Self::default()
    }

    /// The device memory that is shared at present.
    pub fn bytes(&self) -> u64 {
        let buffers =
            lock(&self.0).iter().filter_map(|entry| entry.buffer.upgrade()).collect::<Vec<_>>();
        buffers.iter().map(|buffer| as_wgpu(&**buffer).size()).sum()
    }

    /// The smallest buffer of at least `bytes` that is not `taken`, or else a new one.
    pub(crate) fn take(
        &self,
        gpu: &Gpu,
        bytes: u64,
        taken: &[Arc<dyn Buffer>],
    ) -> Result<Arc<dyn Buffer>> {
        let mut entries = lock(&self.0);
        entries.retain(|entry| entry.buffer.strong_count() > 0);
        let size = |buffer: &Arc<dyn Buffer>| as_wgpu(&**buffer).size();
        let of_device =
            entries.iter().filter(|entry| entry.device.as_ptr() == Arc::as_ptr(&gpu.shared));
        let fitting = of_device.filter_map(|entry| entry.buffer.upgrade()).filter(|buffer| {
            size(buffer) >= bytes && !taken.iter().any(|other| Arc::ptr_eq(other, buffer))
        });
        if let Some(buffer) = fitting.min_by_key(size) {
            return Ok(buffer);
        }
        let buffer = gpu.allocate("shared scratch", bytes, &[])?;
        entries
            .push(Entry { buffer: Arc::downgrade(&buffer), device: Arc::downgrade(&gpu.shared) });
        Ok(buffer)
    }
}
