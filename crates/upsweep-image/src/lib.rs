//! Correlation, template matching, registration, resizing and equalisation, on any GPU or CPU; and the frames
//! that they and the codec work on.
//!
//! | | in host memory | on the GPU, in your encoder |
//! |---|---|---|
//! | cross-correlation | [`correlate`] | `Correlate` |
//! | template matching | [`Matcher`] | `Match` |
//! | registration | [`Registrar`] | `Register` |
//! | resizing and pyramids | [`Resizer`] | `Resize` |
//! | histogram equalisation | [`equalize`] | `Equalize` |
//!
//! The first three take a [`Picture`] of any samples. The others take a [`Frame`], which knows what its
//! samples mean:
//!
//! ```
//! use upsweep_image::{Format, Frame, Layout};
//!
//! let white = Frame::new(Format::new(2, 2, Layout::Rgb), vec![255; 12])?;
//! let video = white.convert(Format::new(2, 2, Layout::Yuv420))?;
//! assert_eq!(video.bytes(), [235, 235, 235, 235, 128, 128]);
//! # Ok::<(), upsweep::Error>(())
//! ```
//!
//! # Features
//!
//! Those of [`upsweep`]: `wgpu-30`, on by default, or `wgpu-31` brings in the plans. With neither, all runs on the CPU.

mod affine;
mod check;
mod colour;
mod convert;
mod correlate;
mod equalize;
mod fft;
mod format;
mod frame;
mod matching;
mod picture;
mod register;
mod resize;
mod subpixel;

#[cfg(feature = "_planning")]
#[doc(hidden)]
pub mod gpu;

#[cfg(feature = "_planning")]
upsweep_gpu::shaders!();

pub use check::check;
#[doc(hidden)]
pub use check::frame as test_frame;
pub use colour::{Colour, Matrix, Primaries, Range, Siting, Transfer};
pub use correlate::{Extent, correlate, correlate_async};
pub use equalize::{equalize, equalize_async};
pub use format::{Format, Interlacing, Layout, MAX_SIDE, Plane, Ratio};
pub use frame::Frame;
pub use matching::{
    FindOptions, MAX_TEMPLATE_SIDE, MatchMethod, Matcher, Place, ScaledPlace, Template,
};
pub use picture::{Intensity, MAX_MAGNITUDE, MAX_SAMPLES, Picture, Size, Surface};
pub use register::{MaskedPicture, Model, Motion, RegisterOptions, Registrar, Shift};
pub use resize::{Filter, Resizer};
pub use upsweep::{Device, Error, Result};
#[cfg(feature = "gpu")]
pub use {
    correlate::gpu::{Correlate, CorrelateBuilder},
    equalize::gpu::{Equalize, EqualizeBuilder},
    matching::gpu::{Match, MatchBuilder},
    register::gpu::{Register, RegisterBuilder},
    resize::gpu::{Resize, ResizeBuilder},
    upsweep::{Gpu, Recorder, Recording, Slice, wgpu},
};
