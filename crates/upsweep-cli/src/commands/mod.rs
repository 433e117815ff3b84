//! What each subcommand does.

pub mod arrays;
pub mod compression;
pub mod demo;
pub mod devices;
pub mod histogram;

use anyhow::{Context, Result};
use upsweep::Device;

use self::devices::DeviceName;
use crate::args::Input;
use crate::array::Array;
use crate::files::{self, Otherwise};
use crate::progress;

/// Reads `input` and does `work` on it. An error names the file.
fn work_on<R>(
    device: &DeviceName,
    input: &Input,
    doing: &str,
    work: impl FnOnce(&Device, Array) -> Result<R>,
) -> Result<R> {
    let array = files::read(&input.path, input.dtype.map_or(Otherwise::Picture, Otherwise::Raw))?;
    let _progress = progress::spinner(doing);
    let outcome = device.open().and_then(|device| work(&device, array));
    outcome.with_context(|| files::input_name(&input.path))
}
