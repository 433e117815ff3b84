//! The module `upsweep._native`. The Python half checks arguments and shapes, and hands over
//! contiguous arrays of the machine's byte order.

mod axis;
mod bytes;
mod codec;
mod device;
mod host;
mod numbers;
mod pictures;
mod pool;
mod resident;
mod transpose;
mod warnings;

#[pyo3::pymodule]
mod _native {
    #[pymodule_export]
    use crate::{
        bytes::{compress_into, decompress, decompress_into, max_compressed_len},
        codec::{ClipDecoder, ClipEncoder},
        device::{Device, adapters},
        host::{Host, direct::direct},
        pictures::{Matcher, Registrar, correlate, equalize, resize},
        resident::Resident,
    };

    #[pymodule_export]
    const MAX_BINS: usize = upsweep::Bins::MAX;
    #[pymodule_export]
    const VERSION: &str = env!("CARGO_PKG_VERSION");
}
