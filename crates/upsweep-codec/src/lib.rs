//! A video codec that runs whole on any GPU, and gives the same bytes and pixels on a CPU.
//!
//! # Frames in host memory
//!
//! ```
//! use upsweep_codec::{Decoder, Device, Encoder, Format, Frame, Layout, Preset, Rate, Stream, Tune};
//!
//! let format = Format::new(64, 48, Layout::Rgb);
//! let frame = Frame::new(format, (0..64 * 48 * 3).map(|at| (at / 40) as u8).collect())?;
//! let device = Device::auto();
//! let stream = Stream::new(format, Preset::Fast)?.with_tune(Tune::Visual);
//!
//! let coded = Encoder::new(&device, &stream).encode(&frame, Rate::MaxBytes(600))?;
//! assert!(coded.len() <= 600);
//!
//! let decoded = Decoder::new(&device, &stream).decode(&coded)?;
//! assert!(decoded.lost.is_empty());
//! # Ok::<(), upsweep_codec::Error>(())
//! ```
//!
//! | for | use |
//! |---|---|
//! | frames that are on the GPU | the plans `Encode` and `Decode` |
//! | a network | [`Stream::packets`] and [`Assembler`] |
//! | screens and other frames that repeat | [`Stream::with_refresh`] |
//! | files and pipes | [`ClipWriter`] and [`ClipReader`] |
//!
//! # Features
//!
//! Those of [`upsweep`]: `wgpu-30`, on by default, or `wgpu-31` brings in the plans. With neither, all runs on the CPU.

mod assembler;
mod basis;
mod bits;
mod check;
mod clip;
mod coder;
mod cpu;
mod extension;
mod geometry;
#[cfg(feature = "_planning")]
mod gpu;
mod index;
mod losses;
mod mastering;
mod model;
mod modes;
mod motion;
mod packet;
mod quantiser;
mod rate;
mod refresh;
mod screen_tables;
mod search;
mod stream;
mod survey;
mod tables;
mod visual_tables;

#[cfg(feature = "_planning")]
upsweep_gpu::shaders!();

/// The planning of both directions, for a player other than wgpu's. None of it is stable.
#[cfg(feature = "_planning")]
#[doc(hidden)]
pub mod planning {
    pub use crate::gpu::decoding::{Arguments as DecodeArguments, Decoding};
    pub use crate::gpu::encoding::{Arguments as EncodeArguments, Encoding};
    pub use crate::gpu::programs::Band;
    pub use crate::losses::Losses;
}

pub use assembler::{Assembled, Assembler};
pub use check::check;
pub use clip::{ClipReader, ClipWriter, StoredFrame};
pub use coder::{Concealment, Decoded, Decoder, Encoder};
pub use mastering::Mastering;
pub use rate::Rate;
pub use stream::{Area, Preset, Stream, Tune};
pub use upsweep::{Damage, Device, Error, Result};
pub use upsweep_image::{
    Colour, Format, Frame, Interlacing, Layout, MAX_SIDE, Matrix, Plane, Primaries, Range, Ratio,
    Siting, Transfer,
};
#[cfg(feature = "gpu")]
pub use {
    gpu::{Decode, DecodeBuilder, Encode, EncodeBuilder},
    upsweep::{Gpu, Recorder, Recording, Slice, wgpu},
};
