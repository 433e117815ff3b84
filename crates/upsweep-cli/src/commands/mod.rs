//! What each subcommand does.

pub mod arrays;
pub mod check;
pub mod compression;
pub mod correlation;
pub mod decode;
pub mod demo;
pub mod devices;
pub mod encode;
pub mod frames;
pub mod histogram;
pub mod info;
pub mod kernels;
mod mastering;
pub mod matching;
pub mod register;

use std::fs::File;
use std::io::{self, IsTerminal};
use std::path::Path;

use anyhow::{Context, Result, anyhow, ensure};
use upsweep::{Damage, Device, Error};

use self::devices::DeviceName;
use crate::args::Input;
use crate::array::Array;
use crate::files::output::Outputs;
use crate::files::pages::{self, Otherwise, Wanted};
use crate::{files, progress};

const TEXT: Otherwise = Otherwise::Text { hint: ": give --dtype to read it as raw bytes" };

/// Reads `input` and does `work` on it. An error names the file.
fn work_on<R>(
    device: &DeviceName,
    input: &Input,
    doing: &str,
    work: impl FnOnce(&Device, Array) -> Result<R>,
) -> Result<R> {
    let array = pages::read(
        &input.path,
        input.dtype.map_or(TEXT, Otherwise::Raw),
        input.pages.or(Wanted::First),
    )?;
    let _progress = progress::spinner(doing);
    let outcome = device.open().and_then(|device| work(&device, array));
    outcome.with_context(|| files::input_name(&input.path))
}

/// Adds which command takes which file, to the error for a file of another kind.
pub fn with_advice(error: anyhow::Error) -> anyhow::Error {
    match error.downcast_ref() {
        Some(Error::Damaged { damage: Damage::Foreign, .. }) => anyhow!(
            "{error:#} in this way: `decompress` undoes `compress`, and `decode` undoes `encode`"
        ),
        _ => error,
    }
}

/// To the four decimals that a position is good for, and never −0.
fn decimals(value: f32) -> f64 {
    (f64::from(value) * 1e4).round() / 1e4 + 0.0
}

fn refuse_terminal(output: &Path) -> Result<()> {
    let to_terminal = files::is_standard_stream(output) && io::stdout().is_terminal();
    ensure!(!to_terminal, "standard output is a terminal: redirect it, or name a file with -o");
    Ok(())
}

/// Lets `work` write `output` as it reads `input`. A failure to write names the one, and any other the other.
fn write_from<R>(
    input: &Path,
    output: &Path,
    mut outputs: Outputs,
    work: impl FnOnce(&mut File) -> Result<R>,
) -> Result<R> {
    let outcome = outputs.write_quietly(output, |writer| {
        let outcome = work(writer);
        match outcome.as_ref().err().and_then(|error| error.downcast_ref()) {
            Some(Error::Write { kind, message, .. }) => {
                Err(io::Error::new(*kind, message.clone()).into())
            }
            _ => Ok(outcome),
        }
    })?;
    let result = outcome.with_context(|| files::input_name(input))?;
    outputs.commit().map(|()| result)
}
