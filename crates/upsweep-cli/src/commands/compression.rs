//! Any file, as bytes, through the compressor.

use std::fs::File;
use std::io::{self, IsTerminal, Read, Write};
use std::path::Path;

use anyhow::{Context, Result, ensure};
use clap::ValueEnum;
use upsweep::{CompressOptions, CompressedInfo, Device, Error, Method};

use super::devices::DeviceName;
use crate::args::{CompressArgs, InfoArgs, MethodName, Streams};
use crate::files::output::Outputs;
use crate::files::{input_name, is_standard_stream};
use crate::progress;

type Reader = Box<dyn Read + Send>;

pub fn compress(device: &DeviceName, args: &CompressArgs) -> Result<()> {
    let to_terminal = is_standard_stream(&args.streams.output) && io::stdout().is_terminal();
    ensure!(!to_terminal, "standard output is a terminal: redirect it, or name a file with -o");
    let options = CompressOptions::new(args.method.into());
    let options = if args.no_checksums { options.without_checksums() } else { options };
    stream(device, &args.streams, "compressing", |device, reader, writer| {
        device.compress_stream(reader, writer, options)
    })
}

pub fn decompress(device: &DeviceName, streams: &Streams) -> Result<()> {
    stream(device, streams, "decompressing", |device, reader, writer| {
        device.decompress_stream(reader, writer)
    })
}

fn stream(
    device: &DeviceName,
    Streams { input, output }: &Streams,
    doing: &str,
    work: impl FnOnce(&Device, Reader, &mut (dyn Write + Send)) -> upsweep::Result<u64>,
) -> Result<()> {
    let (reader, device) = (open(input, doing)?, device.open()?);
    // A failure to write is the output's, and any other the input's.
    let (mut outputs, mut failure) = (Outputs::default(), None);
    outputs.write_quietly(output, |writer| {
        match work(&device, reader, writer) {
            Err(Error::Write { kind, message, .. }) => {
                return Err(io::Error::new(kind, message).into());
            }
            outcome => failure = outcome.err(),
        }
        Ok(())
    })?;
    failure.map_or(Ok(()), Err).with_context(|| input_name(input))?;
    outputs.commit()
}

/// A reader that shows its progress.
fn open(path: &Path, doing: &str) -> Result<Reader> {
    if is_standard_stream(path) {
        return Ok(Box::new(progress::bytes(doing, None).wrap_read(io::stdin())));
    }
    let file = File::open(path).with_context(|| input_name(path))?;
    let size = file.metadata().ok().filter(|about| about.is_file()).map(|about| about.len());
    Ok(Box::new(progress::bytes(doing, size).wrap_read(file)))
}

pub fn info(args: &InfoArgs) -> Result<()> {
    let info = CompressedInfo::read(open(&args.file, "checking")?)
        .with_context(|| input_name(&args.file))?;
    let named =
        MethodName::value_variants().iter().find(|&&name| Method::from(name) == info.method);
    let method = named.and_then(ValueEnum::to_possible_value).context("its method has no name")?;
    let fields = serde_json::json!({
        "kind": "compressed",
        "version": info.version,
        "method": method.get_name(),
        "checksums": info.checksums,
        "original_bytes": info.len,
        "compressed_bytes": info.compressed_len,
        "ratio": (info.len as f64 / info.compressed_len as f64 * 1e3).round() / 1e3,
        "blocks": info.blocks,
        "stored_blocks": info.stored_blocks,
    });
    if args.json {
        return Ok(writeln!(io::stdout(), "{fields}")?);
    }
    for (name, value) in fields.as_object().into_iter().flatten() {
        writeln!(
            io::stdout(),
            "{:<18}{}",
            name.replace('_', " "),
            value.to_string().trim_matches('"')
        )?;
    }
    Ok(())
}

impl From<MethodName> for Method {
    fn from(name: MethodName) -> Self {
        match name {
            MethodName::Ans => Self::Ans,
            MethodName::Rle => Self::Rle,
            MethodName::Rle16 => Self::Rle16,
            MethodName::Rle32 => Self::Rle32,
        }
    }
}
