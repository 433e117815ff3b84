//! Frames of pictures and video, what their samples mean, and conversions between them.
//!
//! ```
//! use upsweep_image::{Format, Frame, Layout};
//!
//! let white = Frame::new(Format::new(2, 2, Layout::Rgb), vec![255; 12])?;
//! let video = white.convert(Format::new(2, 2, Layout::Yuv420))?;
//! assert_eq!(video.bytes(), [235, 235, 235, 235, 128, 128]);
//! # Ok::<(), upsweep::Error>(())
//! ```

mod affine;
mod colour;
mod convert;
mod format;
mod frame;

#[cfg(feature = "gpu")]
#[doc(hidden)]
pub mod gpu;

pub use colour::{Colour, Matrix, Primaries, Range, Siting, Transfer};
pub use format::{Format, Interlacing, Layout, MAX_SIDE, Plane, Ratio};
pub use frame::Frame;
